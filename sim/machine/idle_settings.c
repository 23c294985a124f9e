/* Tells of settings that the user changed, but which could do nothing in this run. */
#include "machine/notices.h"

#include "base/text.h"
#include "machine/plugins.h"
#include "settings/forms_choice.h"
#include "settings/setting_table.h"

#include <stdio.h>
#include <string.h>

#define UNTIMED_FORMS "x86" /* which leave every timing to the op.* settings */

/* The value of the setting `name` that has the same prefix as `key`. */
static uint64_t sibling(const struct machine *machine, const char *key, const char *name)
{
    struct setting_text other;
    struct error ignored;
    size_t setting = 0;

    snprintf(other.text, sizeof other.text, "%.*s.%s", (int)strcspn(key, "."), key, name);
    (void)setting_find(other.text, &setting, &ignored);
    return setting_number(&machine->settings, setting);
}

/* Why the machine's own settings leave this one nothing to do, or NULL. */
static const char *part_is_off(const struct machine *machine, const char *key, unsigned needs)
{
    const struct settings *settings = &machine->settings;
    bool large_pages = has_large_pages(&settings->page);
    uint64_t predictor = settings->branch.predictor;

    if (needs & IF_L3 && !settings->l3.size)
        return "l3.size is 0, so there is no L3";
    if (needs & IF_MEMORY_L3 && cluster_count(settings))
        return "l3.placement is cluster";
    if (needs & IF_CLUSTER_L3 && !cluster_count(settings))
        return "l3.placement is memory";
    if (needs & IF_PREFETCHING && !sibling(machine, key, "prefetch"))
        return "that cache's prefetch is off";
    if (needs & IF_PREFETCHING && is_plugin(sibling(machine, key, "prefetcher")) &&
        !strstr(key, "prefetcher") && !strstr(key, "across_pages") &&
        (!strstr(key, "prefetch_lines") || sibling(machine, key, "prefetch_lines")))
        return "that cache's prefetcher is a plug-in";
    if (needs & IF_BY_PC &&
        !(sibling(machine, key, "prefetcher") & (bit(PREFETCHER_STRIDE) | bit(PREFETCHER_REGION))))
        return "that cache's prefetcher has neither stride nor region";
    if (needs & IF_TRANSLATING && !settings->page.translation)
        return "page.translation is off";
    if (needs & IF_NESTED && !settings->page.nested)
        return "page.nested is off";
    if (needs & IF_LARGE_PAGES && !large_pages && settings->page.size == PAGE_2M)
        return "page.host_size is 4K";
    if (needs & (large_pages ? IF_SMALL_PAGES : IF_LARGE_PAGES))
        return large_pages ? "page.size is 2M" : "page.size is 4K";
    if (needs & IF_SECOND_LEVEL &&
        !sibling(machine, key, large_pages ? "l2_entries_2m" : "l2_entries"))
        return "that TLB has no second-level entries for this page.size";
    if (needs & (settings->core.engine == ENGINE_WIDE ? IF_JAGUAR : IF_WIDE))
        return needs & IF_WIDE ? "core.engine is jaguar" : "core.engine is wide";
    if (needs & (built_in_part(predictor) == PREDICTOR_TAGE ? IF_PERCEPTRON : IF_TAGE))
        return !(needs & IF_TAGE)     ? "branch.predictor is tage"
               : is_plugin(predictor) ? "branch.predictor is a plug-in"
                                      : "branch.predictor is perceptron";
    if (needs & IF_NODES && settings->machine.nodes == 1)
        return "nodes is 1";
    if (needs & IF_CONTROLLERS && settings->mem.controllers == 1)
        return "mem.controllers is 1";
    if (needs & IF_FORMS && has_jaguar_forms(settings))
        return "core.forms is " JAGUAR_FORMS;
    if (needs & IF_PROFILING && !settings->profile.enable)
        return "profiles are off";
    return NULL;
}

static uint64_t sum_over_cores(const struct machine *machine, unsigned stat)
{
    uint64_t sum = 0;

    for (unsigned i = 0; i < machine->wiring.core_count; i++)
        sum += machine->cores[i]->stats[stat];
    return sum;
}

void note_parts_used(struct machine *machine)
{
    struct parts_used *used = &machine->used;

    used->predictor |= sum_over_cores(machine, STAT_predictions) > 0;
    used->l1i_victims |= sum_over_cores(machine, STAT_l1i_evictions) > 0;
    used->l1d_victims |= sum_over_cores(machine, STAT_l1d_evictions) > 0;
    used->slices |= machine->scheduler.stats[STAT_preemptions] > 0;
    for (const struct l2 *l2 = machine->l2s; l2 < machine->l2s + machine->wiring.l2_count; l2++)
        used->l2_victims |= l2->stats[STAT_l2_clean_evictions] || l2->stats[STAT_l2_writebacks];
    for (unsigned i = 0; i < machine->wiring.l3_count; i++)
        used->l3_victims |= machine->l3s[i].stats[CLUSTER_l3_evictions] > 0;
    for (unsigned node = 0; node < machine->wiring.node_count; node++) {
        const struct northbridge *nb = &machine->northbridges[node];

        for (unsigned i = 0; i < nb->controller_count; i++)
            used->l3_victims |= nb->controllers[i].stats[STAT_l3_evictions] > 0;
    }
}

_Static_assert(CLASS_COUNT <= 64, "each class has a bit");

void take_in_parts_used(struct machine *machine, const struct machine *other)
{
    struct parts_used *used = &machine->used;

    used->predictor |= other->used.predictor;
    used->l1i_victims |= other->used.l1i_victims;
    used->l1d_victims |= other->used.l1d_victims;
    used->l2_victims |= other->used.l2_victims;
    used->l3_victims |= other->used.l3_victims;
    for (unsigned op_class = 0; op_class < CLASS_COUNT; op_class++)
        used->classes |= sum_over_cores(other, uops_stat(op_class)) ? bit(op_class) : 0;
}

static bool has_evicted(const struct parts_used *used, const char *key)
{
    if (!strncmp(key, "l1", 2))
        return key[2] == 'i' ? used->l1i_victims : used->l1d_victims;
    return key[1] == '2' ? used->l2_victims : used->l3_victims;
}

/* A pinatrace has the addresses of only some instructions, and those are fetched all the same. */
static bool has_fetched(const struct machine *machine)
{
    for (uint32_t id = 0; id < machine->workload.thread_count; id++)
        if (machine->workload.threads[id].trace->features & TRACE_PCS)
            return true;
    return sum_over_cores(machine, STAT_fetches) > 0;
}

static bool has_used_gpu(const struct machine *machine)
{
    for (uint32_t id = 0; id < machine->workload.thread_count; id++)
        if (machine->gpu->clients[machine->workload.threads[id].process])
            return true;
    return false;
}

static bool threads_share_a_core(const struct machine *machine)
{
    uint64_t cores = 0;

    for (uint32_t id = 0; id < machine->workload.thread_count; id++)
        cores |= bit(machine->scheduler.tasks[id].core);
    return machine->used.slices || count_bits(cores) < machine->workload.thread_count;
}

static bool has_multiplexed(const struct machine *machine)
{
    for (unsigned i = 0; i < machine->monitor_count; i++) {
        const struct monitor *monitor = machine->monitors[i];

        for (unsigned bank = 0; bank < monitor->bank_count; bank++)
            if (monitor->next_rotation != NEVER || monitor->banks[bank].rotations > 1)
                return true;
    }
    return false;
}

static bool has_sampled(const struct machine *machine)
{
    for (unsigned i = 0; i < machine->requests.count; i++)
        if (machine->requests.counters[i].period)
            return true;
    for (unsigned i = 0; i < machine->wiring.core_count; i++)
        if (machine->cores[i]->ibs.fetch.has_sampled)
            return true;
    return sum_over_cores(machine, STAT_interrupts) > 0;
}

static bool has_run_class(const struct machine *machine, size_t setting)
{
    size_t offset = setting * sizeof(uint64_t) - offsetof(struct settings, op);
    size_t op_class = offset / sizeof(struct op_settings);

    return sum_over_cores(machine, uops_stat(op_class)) > 0 ||
           (op_class < CLASS_COUNT && machine->used.classes & bit(op_class));
}

/* Why this mode or these traces gave the setting nothing to do, or NULL. */
static const char *part_had_no_work(const struct machine *machine, size_t setting, unsigned needs)
{
    bool timed = machine->options.mode != MODE_FUNCTIONAL;

    if (needs & IF_GPU && !has_used_gpu(machine))
        return "the GPU was given no work";
    if (!timed && (needs & IF_TIMED || (needs & IF_CLOCKED && !threads_share_a_core(machine))))
        return "functional mode has no timing";
    if (needs & IF_TAKING_TURNS && timed && !machine->sampler && !machine->options.warmup &&
        !machine->options.skip)
        return "threads take turns only in functional mode, --skip and --warmup";
    if (needs & IF_SHARING_CORES && !threads_share_a_core(machine))
        return "every thread had a core to itself";
    if (needs & IF_PCS && !has_fetched(machine))
        return "no instruction had an address";
    if (needs & IF_PREDICTING && !machine->used.predictor)
        return "no branch was predicted";
    if (needs & IF_CLASS_RUNS && !has_run_class(machine, setting))
        return "no op of that class was measured";
    if (needs & IF_EVICTING && !has_evicted(&machine->used, setting_key(setting).text))
        return "that cache never evicted a line";
    if (needs & IF_MULTIPLEXING && !has_multiplexed(machine))
        return "every event had a counter to itself";
    if (needs & IF_SAMPLING && !has_sampled(machine))
        return "no sample was taken";
    if (needs & IF_KERNEL_WORKS && !sum_over_cores(machine, STAT_syscalls) &&
        !sum_over_cores(machine, STAT_page_faults))
        return "no system call or page fault was counted";
    return NULL;
}

/* A machine's file serves many runs, so what one run leaves unused of it is not worth telling. */
static const char *why_idle(const struct machine *machine, size_t setting)
{
    const struct settings_origin *origin = machine->options.origin;
    uint64_t value = setting_number(&machine->settings, setting);
    bool was_set = value != setting_number(&origin->described, setting);
    const char *why;

    if (!was_set && value == setting_number(&origin->preset, setting))
        return NULL;
    why = part_is_off(machine, setting_key(setting).text, setting_needs(setting));
    return why || !was_set ? why : part_had_no_work(machine, setting, setting_needs(setting));
}

static void notice_idle_form_timings(const struct machine *machine)
{
    const struct settings *settings = &machine->settings;

    if (settings->core.engine == ENGINE_JAGUAR && machine->options.mode != MODE_FUNCTIONAL &&
        !has_jaguar_forms(settings) && strcmp(settings->forms_name.text, UNTIMED_FORMS) != 0)
        trace_add_notice(machine->workload.threads[0].trace,
                         "the timings and fusion of core.forms did nothing: core.engine is jaguar,"
                         " which times each op by its class");
}

void notice_idle_settings(const struct machine *machine)
{
    enum { MOST_NAMED = 6 };
    const char *reasons[SETTING_COUNT];

    notice_idle_form_timings(machine);
    notice_idle_plugins(machine);
    for (size_t setting = 0; setting < SETTING_COUNT; setting++)
        reasons[setting] = machine->options.origin ? why_idle(machine, setting) : NULL;
    for (size_t first = 0; first < SETTING_COUNT; first++) {
        const char *why = reasons[first];
        char keys[256] = "";
        unsigned count = 0;

        for (size_t setting = first; why && setting < SETTING_COUNT; setting++) {
            if (reasons[setting] != why)
                continue;
            reasons[setting] = NULL;
            if (count++ < MOST_NAMED)
                TEXT_APPEND(keys, "%s%s", *keys ? ", " : "", setting_key(setting).text);
        }
        if (count > MOST_NAMED)
            TEXT_APPEND(keys, " and %u more", count - MOST_NAMED);
        if (why)
            trace_add_notice(machine->workload.threads[0].trace, "%s did nothing: %s", keys, why);
    }
}
