/* Builds the units. */
#include "machine/machine.h"

#include "core/system.h"
#include "functional/functional.h"
#include "ideal/ideals.h"
#include "jaguar/jaguar.h"
#include "machine/mixes.h"
#include "machine/plugins.h"
#include "machine/sampled.h"
#include "pmu/banks/banks.h"
#include "pmu/driver.h"
#include "profile/profile.h"
#include "stats/backlog.h"
#include "wide/wide.h"

#include <stdlib.h>

_Static_assert(3 * MAX_CORES + MAX_NODES + 2 < KERNEL_MAX_UNITS,
               "each core may have an L2 and an L3");

static void set_up_measurement(struct machine *machine, struct trace *const *traces,
                               size_t trace_count, struct sink *sink)
{
    struct measurement *measurement = &machine->measurement;
    bool timed = machine->options.mode != MODE_FUNCTIONAL;

    measurement->sink = sink;
    measurement->on_interrupt = machine->options.on_interrupt;
    measurement->context = machine->options.context;
    measurement->banks = banks_with_own((enum own_bank)machine->settings.pmu.bank);
    measurement->pool = &machine->pool;
    measurement->core_clock = clock_at(machine->settings.machine.clock);
    measurement->interval = machine->options.interval;
    measurement->mux_interval =
        cycle_at_time(&measurement->core_clock, machine->settings.pmu.mux_interval);
    measurement->has = TRACE_EVERYTHING | KERNEL_LOG | (timed ? TIMING : 0);
    for (size_t i = 0; i < trace_count; i++)
        measurement->has &= traces[i]->features | TIMING;
    if (!machine->options.outside_latency)
        measurement->has |= OWN_DRAM;
    if (has_memory_l3(&machine->settings))
        measurement->has |= HAS_L3;
    if (machine->settings.core.engine == ENGINE_WIDE)
        measurement->has |= WIDE_CORE;
    if (cluster_count(&machine->settings))
        measurement->has |= WITH_CLUSTERS;
    if (machine->settings.page.nested)
        measurement->has |= WITH_NESTING;
    if (machine->settings.l1d_prefetch.prefetch_across_pages)
        measurement->has |= WITH_PREFETCH_WALKS;
    measurement->gated = machine->options.region || machine->options.loop;
    if (measurement->gated)
        measurement->regions[measurement->region_count++] =
            machine->options.region ? machine->options.region : "first pass";
}

static struct unit *add_unit(struct machine *machine, struct unit *unit, struct monitor *monitor,
                             uint64_t hertz)
{
    fabric_add(&machine->fabric, unit, hertz);
    machine->monitors[machine->monitor_count++] = monitor;
    return unit;
}

static void add_units(struct machine *machine, unsigned core_count, unsigned l2_count)
{
    const struct settings *settings = &machine->settings;
    struct wiring *wiring = &machine->wiring;
    uint64_t hertz = settings->machine.clock;

    *wiring = (struct wiring){ .core_count = core_count,
                               .l2_count = l2_count,
                               .l3_count = cluster_count(settings),
                               .node_count = (unsigned)settings->machine.nodes,
                               .workload = &machine->workload,
                               .measurement = &machine->measurement };
    for (unsigned i = 0; i < core_count; i++)
        wiring->cores[i] =
            add_unit(machine, &machine->cores[i]->unit, &machine->cores[i]->monitor, hertz);
    for (unsigned i = 0; i < l2_count; i++)
        wiring->l2s[i] = add_unit(machine, &machine->l2s[i].unit, &machine->l2s[i].monitor, hertz);
    for (unsigned i = 0; i < wiring->l3_count; i++)
        wiring->l3s[i] = add_unit(machine, &machine->l3s[i].unit, &machine->l3s[i].monitor, hertz);
    for (unsigned i = 0; i < wiring->node_count; i++)
        wiring->northbridges[i] = add_unit(machine, &machine->northbridges[i].unit,
                                           &machine->northbridges[i].monitor, settings->nb.clock);
    wiring->gpu =
        add_unit(machine, &machine->gpu->unit, &machine->gpu->monitor, settings->gpu.clock);
    wiring->scheduler =
        add_unit(machine, &machine->scheduler.unit, &machine->scheduler.monitor, hertz);
}

static void attach_observers(struct machine *machine, const struct page_map *pages,
                             struct trace *const *traces, size_t trace_count)
{
    struct observer_set *set = machine->measurement.observers = &machine->observers;

    if (machine->settings.profile.enable)
        machine->profile = profile_new(&machine->settings, pages, traces, trace_count,
                                       machine->monitors, machine->monitor_count, &machine->pool);
    if (machine->profile) {
        observer_set_attach(set, &machine->profile->observer);
        set->follower = &machine->profile->follower;
    }
    /* The caches ask this observer what it has been told, so then none may lag. */
    if (machine->ideals && machine->ideals->of_allocations)
        observer_set_attach(set, &machine->ideals->observer);
    else if (FAST_PATHS && machine->profile)
        set->backlog = backlog_new(set, &machine->pool);
    if (machine->options.observer)
        observer_set_attach(set, machine->options.observer);
}

static void init_units(struct machine *machine, struct trace *const *traces, size_t trace_count)
{
    const struct settings *settings = &machine->settings;
    const struct wiring *wiring = &machine->wiring;
    struct pool *pool = &machine->pool;
    struct random random = { machine->options.seed };
    struct page_map pages = page_map_make(&settings->page, random_next(&random));

    attach_observers(machine, &pages, traces, trace_count);
    for (unsigned i = 0; i < wiring->core_count; i++) {
        core_init(machine->cores[i], i, settings, &pages, pool, random_split(&random), wiring);
        monitor_add_banks(&machine->cores[i]->monitor, HOME_CORE);
        if (machine->ideals)
            machine->cores[i]->uplink.ideal = ideals_for_core(machine->ideals, settings, &pages);
    }
    for (unsigned i = 0; i < wiring->l2_count; i++) {
        struct l2 *l2 = &machine->l2s[i];

        l2_init(l2, i, settings, pool, random_split(&random), &machine->measurement);
        monitor_add_banks(&l2->monitor, HOME_L2);
        l2->cores = wiring->cores;
        l2->homes = wiring->homes;
        l2->l3 = wiring->l3s[l2->first_core / settings->machine.cores_per_l3];
        l2->pages = pages;
    }
    for (unsigned i = 0; i < wiring->l3_count; i++) {
        struct l3 *l3 = &machine->l3s[i];

        l3_init(l3, i, settings, pool, random_split(&random), &machine->measurement);
        l3->l2s = wiring->l2s + l3->first_core / l3->cores_per_l2;
        l3->homes = wiring->homes;
    }
    for (unsigned i = 0; i < wiring->node_count; i++) {
        struct northbridge *nb = &machine->northbridges[i];

        northbridge_init(nb, i, settings, pool, random_split(&random), &machine->measurement);
        monitor_add_banks(&nb->monitor, HOME_NORTHBRIDGE);
        nb->l2s = wiring->l3_count ? wiring->l3s : wiring->l2s;
        for (unsigned c = 0; c < nb->controller_count && machine->outside.least_latency; c++)
            nb->controllers[c].outside = &machine->outside;
    }
    gpu_init(machine->gpu, settings, &pages,
             &(struct gpu_host){ wiring->homes, traces, trace_count, machine->options.stop,
                                 &machine->workload.interrupted },
             &machine->measurement);
    scheduler_init(&machine->scheduler, settings, wiring, pool);
}

/* A process's memory lives on the node of its first thread's first core. */
static void place_memory(struct machine *machine)
{
    for (uint32_t id = 0; id < machine->workload.thread_count; id++) {
        const struct thread *thread = &machine->workload.threads[id];

        if (id == thread->first_sibling) {
            unsigned node = node_of(machine, machine->scheduler.tasks[id].core);
            struct northbridge *nb = &machine->northbridges[node];

            nb->is_home = true;
            machine->wiring.homes[thread->process] = &nb->unit;
            for (unsigned core = 0; core < machine->wiring.core_count; core++)
                if (node_of(machine, core) != node)
                    machine->cores[core]->uplink.far_processes |= bit(thread->process);
        }
    }
}

static void program_counters(struct machine *machine)
{
    for (unsigned i = 0; i < machine->monitor_count; i++) {
        if (i < machine->wiring.core_count)
            core_program_counters(machine->cores[i], &machine->requests);
        else
            driver_start(machine->monitors[i], &machine->requests);
    }
    for (unsigned node = 0; node < machine->wiring.node_count; node++) {
        struct northbridge *nb = &machine->northbridges[node];

        for (unsigned i = 0; i < nb->controller_count && nb->is_home; i++)
            driver_start(&nb->controllers[i].monitor, &machine->requests);
    }
    fabric_settle(&machine->fabric);
}

static const struct engine_type *measuring_engine(const struct machine *machine)
{
    if (machine->options.mode == MODE_FUNCTIONAL)
        return &functional_engine;
    return machine->settings.core.engine == ENGINE_WIDE ? &wide_engine : &jaguar_engine;
}

/* Until the run begins, messages take no time, and the functional engine has the cores. */
static bool start_engines(struct machine *machine)
{
    machine->functional = functional_engine.start(&machine->wiring, &machine->pool);
    if (measuring_engine(machine) != &functional_engine)
        machine->timed = measuring_engine(machine)->start(&machine->wiring, &machine->pool);
    if (machine->pool.exhausted)
        return false;
    functional_engine.resume(machine->functional);
    return true;
}

enum status machine_check_options(const struct settings *settings,
                                  const struct replay_options *options, struct requests *requests,
                                  struct error *error)
{
    struct bank_set banks = banks_with_own((enum own_bank)settings->pmu.bank);

    if (options->interval && options->mode == MODE_FUNCTIONAL)
        return bad_input(error, "--interval is in cycles, which functional mode does not have");
    if (options->outside_latency && options->mode != MODE_TIMED && options->mode != MODE_LOCKSTEP)
        return bad_input(error, "a memory outside pmusim needs --mode timed or lockstep");
    if (options->loop && options->mode == MODE_SAMPLED)
        return bad_input(error,
                         "--loop cannot be sampled: the traces' speeds decide what they meet");
    for (size_t i = 0; i < options->ideal_count; i++)
        TRY(ideal_parse(options->ideals[i], &(struct ideal){ 0 }, error));
    TRY(requests_parse(requests, &banks, options->events, options->event_count, error));
    return sampled_check_options(options, requests, error);
}

enum status machine_build(struct machine **built, const struct settings *settings,
                          const struct replay_options *options, struct trace *const *traces,
                          size_t trace_count, struct sink *sink, struct error *error)
{
    unsigned cores = (unsigned)settings->machine.cores;
    unsigned l2s = (cores - 1) / (unsigned)settings->machine.cores_per_l2 + 1;
    struct machine *machine = *built = calloc(1, sizeof *machine);

    if (!machine)
        return out_of_memory(error);
    if (!trace_count || trace_count > MAX_TRACES)
        return bad_input(error, "a run takes 1 to %d traces", MAX_TRACES);
    TRY(machine_check_options(settings, options, &machine->requests, error));
    machine->settings = *settings;
    machine->options = *options;
    machine->fraction_done = -1;
    machine->outside.least_latency = options->outside_latency;
    machine->fabric.pace = PACE_INSTANT;
    set_up_measurement(machine, traces, trace_count, sink);
    gather_threads(machine, traces, trace_count);
    for (unsigned i = 0; i < cores; i++)
        machine->cores[i] = pool_alloc(&machine->pool, 1, measuring_engine(machine)->core_size);
    machine->l2s = POOL_NEW(&machine->pool, struct l2, l2s);
    machine->l3s = POOL_NEW(&machine->pool, struct l3, cluster_count(settings));
    machine->northbridges = POOL_NEW(&machine->pool, struct northbridge, settings->machine.nodes);
    machine->gpu = POOL_NEW(&machine->pool, struct gpu, 1);
    if (options->ideal_count)
        machine->ideals = POOL_NEW(&machine->pool, struct ideals, 1);
    if (machine->pool.exhausted)
        return out_of_memory(error);
    if (machine->ideals)
        TRY(ideals_start(machine->ideals, options->ideals, options->ideal_count, traces,
                         trace_count, settings, &machine->pool, error));
    add_units(machine, cores, l2s);
    init_units(machine, traces, trace_count);
    if (machine->pool.exhausted)
        return out_of_memory(error);
    TRY(start_plugins(machine, error));
    if (!start_engines(machine))
        return out_of_memory(error);
    link_units(machine);
    TRY(place_threads(machine, error));
    place_memory(machine);
    program_counters(machine);
    if (options->loop && !options->region)
        gate_first_passes(machine);
    if (traces[trace_count - 1]->system)
        traces[trace_count - 1]->system->on_machine(traces[trace_count - 1]->system,
                                                    &machine->wiring);
    machine->measurement.live = !options->skip && !options->warmup;
    return STATUS_OK;
}

void machine_free(struct machine *machine)
{
    if (!machine)
        return;
    if (machine->functional)
        machine->functional->type->stop(machine->functional);
    if (machine->timed)
        machine->timed->type->stop(machine->timed);
    stop_plugins(machine);
    for (unsigned i = 0; i < machine->wiring.core_count; i++)
        core_free(machine->cores[i]);
    for (unsigned i = 0; i < machine->wiring.l2_count; i++)
        l2_free(&machine->l2s[i]);
    for (unsigned i = 0; i < machine->wiring.l3_count; i++)
        l3_free(&machine->l3s[i]);
    for (unsigned i = 0; i < machine->wiring.node_count; i++)
        northbridge_free(&machine->northbridges[i]);
    if (machine->gpu)
        gpu_free(machine->gpu);
    sampler_free(machine->sampler);
    outside_free(&machine->outside);
    scheduler_free(&machine->scheduler);
    profile_free(machine->profile);
    if (machine->ideals)
        ideals_free(machine->ideals);
    fabric_free(&machine->fabric);
    pool_free(&machine->pool);
    free(machine);
}
