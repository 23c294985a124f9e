/* Runs a machine, checks it and stores what it counted. */
#include "machine/machine.h"

#include "base/nearest.h"
#include "functional/functional.h"
#include "machine/mixes.h"
#include "machine/notices.h"
#include "machine/plugins.h"
#include "machine/results.h"
#include "machine/sampled.h"
#include "profile/profile.h"
#include "settings/setting_table.h"

#include <inttypes.h>
#include <string.h>

static enum status check_something_is_left(const struct machine *machine, struct error *error)
{
    const struct replay_options *options = &machine->options;
    const struct thread *end = machine->workload.threads + machine->workload.thread_count;

    for (const struct thread *first = machine->workload.threads;
         first < end && (options->skip || options->warmup); first += first->trace->thread_count) {
        bool ran = false;

        for (uint32_t i = 0; i < first->trace->thread_count; i++)
            ran |= first[i].budget != measured_budget(machine);
        if (!ran)
            return bad_input(
                error,
                "%s: nothing is left to measure: no thread is longer than --skip %" PRIu64
                " plus --warmup %" PRIu64 " instructions",
                first->trace->path, options->skip, options->warmup);
    }
    return STATUS_OK;
}

static enum status check_region_was_entered(const struct machine *machine, struct error *error)
{
    const struct measurement *measurement = &machine->measurement;
    struct nearest nearest = { .wanted = machine->options.region };

    if (!machine->options.region || machine->scheduler.monitor.regions[0].measured)
        return STATUS_OK;
    if (machine->scheduler.monitor.regions[0].sums)
        return bad_input(error, "--region %s: it was over before --skip and --warmup were",
                         nearest.wanted);
    for (unsigned region = 1; region < measurement->region_count; region++)
        nearest_offer(&nearest, measurement->regions[region]);
    (void)bad_input(error, "--region %s: no thread entered that region", nearest.wanted);
    if (nearest.best)
        error_append(error, "; the nearest that one did is '%s'", nearest.best);
    return STATUS_BAD_INPUT;
}

static enum status check_identities(const struct machine *machine, struct error *error)
{
    for (unsigned i = 0; i < machine->wiring.core_count; i++)
        TRY(core_check_identities(machine->cores[i], error));
    for (unsigned i = 0; i < machine->wiring.l2_count; i++)
        TRY(l2_check_identities(&machine->l2s[i], error));
    for (unsigned i = 0; i < machine->wiring.l3_count; i++)
        TRY(l3_check_identities(&machine->l3s[i], error));
    for (unsigned i = 0; i < machine->wiring.node_count; i++)
        TRY(northbridge_check_identities(&machine->northbridges[i], error));
    return gpu_check_identities(machine->gpu, error);
}

uint64_t machine_end_of_work(const struct machine *machine)
{
    uint64_t time = 0;

    for (unsigned id = 0; id < machine->fabric.unit_count; id++) {
        const struct unit *unit = machine->fabric.units[id];

        time = max_u64(time, time_of_cycle(&unit->clock, unit->busy_until));
    }
    return cycle_at_time(&machine->measurement.core_clock, time);
}

uint64_t stop_clocks(struct machine *machine)
{
    uint64_t end = machine->options.mode == MODE_FUNCTIONAL ? 0 : machine_end_of_work(machine);

    machine->has_ended = true;
    for (unsigned i = 0; i < machine->monitor_count; i++) {
        if (i < machine->wiring.core_count)
            core_finish(machine->cores[i], end);
        else
            monitor_advance(machine->monitors[i], end);
    }
    return end;
}

/* IBS has rows in `counters` only to say why it could take no samples. */
static void explain_silent_ibs(const struct machine *machine, const char *event,
                               const struct ibs_request *request, unsigned needs)
{
    const char *note = why_not_modelled(needs, machine->measurement.has);

    if (note && request->period && !request->is_default)
        monitor_report_uncounted(&machine->scheduler.monitor, "ibs", event, note);
}

static void store_results(struct machine *machine, uint64_t end)
{
    struct sink *sink = machine->measurement.sink;
    uint64_t interval = machine->options.interval;

    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        struct setting_text key = setting_key(setting);
        struct setting_text value = setting_value(&machine->settings, setting);

        sink->add_row(
            sink, &settings_table,
            (struct value[]){ text_value(key.text), text_value(value.text),
                              integer_or_null(setting_is_number(setting),
                                              setting_number(&machine->settings, setting)) });
    }
    store_plugins(machine);
    for (unsigned i = 0; i < machine->monitor_count; i++) {
        for (unsigned other = 0; other < machine->monitor_count; other++)
            monitor_drop_defaults(machine->monitors[i], machine->monitors[other]);
        for (struct monitor *monitor = machine->monitors[i]; monitor; monitor = monitor->next)
            monitor_report(monitor);
    }
    for (unsigned node = 0; node < machine->wiring.node_count; node++) {
        const struct northbridge *nb = &machine->northbridges[node];

        if (nb->is_home)
            monitor_report_missing_chips(&nb->monitor, &machine->requests, nb->controller_count);
    }
    explain_silent_ibs(machine, "ibs_fetch", &machine->requests.ibs_fetch, TIMING | PCS);
    explain_silent_ibs(machine, "ibs_op", &machine->requests.ibs_op, TIMING);
    for (uint64_t start = 0; interval && start < end; start += min_u64(interval, end))
        sink->add_row(sink, &interval_spans_table,
                      (struct value[]){ integer_value(start / interval), integer_value(start),
                                        integer_value(start + min_u64(interval, end - start)) });
}

/* Naming the code takes memory, so what only the replay needed is given back first. */
static enum status store_profile(struct machine *machine, struct error *error)
{
    machine->functional->type->stop(machine->functional);
    if (machine->timed)
        machine->timed->type->stop(machine->timed);
    for (unsigned i = 0; i < machine->wiring.l3_count && !machine->options.keeps_lines; i++) {
        pool_release(&machine->pool, machine->l3s[i].tags.ways);
        machine->l3s[i].tags.ways = NULL;
    }
    for (size_t i = 0; i < machine->profile->trace_count; i++)
        trace_drop_templates(machine->profile->traces[i]);
    return profile_finish(machine->profile, machine->measurement.sink, error);
}

enum status machine_run(struct machine *machine, struct replay_outcome *outcome,
                        struct error *error)
{
    uint64_t end;

    TRY(run_schedule(machine, error));
    forget_later_passes(machine);
    if (!machine->workload.interrupted) {
        TRY(check_something_is_left(machine, error));
        TRY(check_region_was_entered(machine, error));
        notice_unused_pins(machine);
    }
    end = stop_clocks(machine);
    TRY(check_identities(machine, error));
    if (machine->sampler)
        TRY(sampled_finish(machine, &end, error));
    store_results(machine, end);
    if (!machine->workload.interrupted) {
        store_passes(machine);
        give_notices(machine);
    }
    observer_set_settle(&machine->observers);
    functional_tell_observers(machine->functional);
    if (machine->profile)
        TRY(store_profile(machine, error));
    *outcome = (struct replay_outcome){
        .interrupted = machine->workload.interrupted,
        .lacks_instructions = !(machine->measurement.has & ALL_INSTRUCTIONS),
        .has_cycles = machine->options.mode != MODE_FUNCTIONAL,
        .cycles = monitor_measure(&machine->scheduler.monitor)[STAT_elapsed_cycles],
    };
    for (unsigned i = 0; i < machine->wiring.core_count; i++)
        outcome->instructions += monitor_measure(&machine->cores[i]->monitor)[STAT_instructions];
    return STATUS_OK;
}
