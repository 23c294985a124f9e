#include "machine/mixes.h"

#include <inttypes.h>

/* An end this near the last one changes little. */
enum { LATE_PERCENT = 90 };

/* clang-format off */
DEFINE_TABLE(passes, "Each trace of a run that has several, or --loop", 0,
    { "trace", VALUE_INTEGER, "From 0, in the order given" },
    { "instructions", VALUE_INTEGER, "Measured in its first pass" },
    { "cycles", VALUE_INTEGER, "Elapsed when that pass ended; NULL in functional mode" },
    { "restarts", VALUE_INTEGER, "Times that --loop began it again" });
/* clang-format on */

void gate_first_passes(struct machine *machine)
{
    for (uint32_t id = 0; id < machine->workload.thread_count; id++) {
        machine->workload.threads[id].open_region_count = 1;
        for (unsigned i = machine->wiring.core_count; i < machine->monitor_count; i++)
            for (struct monitor *monitor = machine->monitors[i]; monitor; monitor = monitor->next)
                monitor_enter_region(monitor, 0);
    }
}

void forget_later_passes(struct machine *machine)
{
    for (uint32_t id = 0; id < machine->workload.thread_count; id++)
        if (machine->workload.threads[id].is_past_first_pass)
            machine->workload.threads[id].budget = machine->scheduler.tasks[id].unspent;
}

void store_passes(struct machine *machine)
{
    const struct workload *workload = &machine->workload;
    const struct trace_passes *traces = machine->scheduler.passes.traces;
    const bool is_timed = machine->options.mode != MODE_FUNCTIONAL;
    struct sink *sink = machine->measurement.sink;
    uint64_t last_end = 0, ended = 0;

    for (size_t i = 0; i < MAX_PROCESSES; i++) {
        last_end = max_u64(last_end, traces[i].end_cycle);
        ended += traces[i].has_ended;
    }
    if (!workload->phase.is_last || (ended < 2 && !machine->options.loop))
        return;
    for (uint32_t id = 0; id < workload->thread_count;
         id += workload->threads[id].trace->thread_count) {
        const struct thread *first = &workload->threads[id];
        const struct trace_passes *passes = &traces[first->process];
        const uint64_t percent = 100 * passes->end_cycle / max_u64(last_end, 1);

        if (!passes->has_ended)
            continue;
        sink->add_row(sink, &passes_table,
                      (struct value[]){ integer_value(first->process),
                                        integer_value(passes->instructions),
                                        integer_or_null(is_timed, passes->end_cycle),
                                        integer_value(passes->restarts) });
        if (!machine->options.loop && passes->end_cycle < last_end && percent < LATE_PERCENT)
            trace_add_notice(first->trace,
                             "it ended %" PRIu64 "%% of the way through the run, and the rest ran "
                             "without it; --loop keeps up its pressure",
                             percent);
    }
}
