/* Numbers the traces' threads and gives each its first core. */
#include "machine/machine.h"

#include <inttypes.h>

void gather_threads(struct machine *machine, struct trace *const *traces, size_t trace_count)
{
    const struct replay_options *options = &machine->options;
    struct workload *workload = &machine->workload;
    uint32_t id = 0, first_barrier = 0;

    *workload = (struct workload){ .fabric = &machine->fabric,
                                   .stop = options->stop,
                                   .on_progress = options->on_progress,
                                   .context = options->context };
    for (size_t i = 0; i < trace_count; i++)
        workload->thread_count += traces[i]->thread_count;
    workload->threads = POOL_NEW(&machine->pool, struct thread, workload->thread_count);
    for (uint32_t process = 0; process < trace_count && workload->threads; process++) {
        const struct trace *trace = traces[process];

        for (uint32_t index = 0; index < trace->thread_count; index++, id++)
            workload->threads[id] = (struct thread){ .stream = trace->threads[index].stream,
                                                     .workload = workload,
                                                     .trace = trace,
                                                     .id = id,
                                                     .process = process,
                                                     .first_sibling = id - index,
                                                     .first_barrier = first_barrier,
                                                     .ring = 3 };
        first_barrier += trace->barrier_count;
    }
}

static const struct pin *find_pin(const struct replay_options *options, uint32_t thread)
{
    for (size_t i = options->pin_count; i--;)
        if (options->pins[i].thread == thread)
            return &options->pins[i];
    return NULL;
}

static enum status check_pins(const struct machine *machine, struct error *error)
{
    for (size_t i = 0; i < machine->options.pin_count; i++) {
        const struct pin *pin = &machine->options.pins[i];

        if (pin->thread >= machine->workload.thread_count ||
            pin->core >= machine->wiring.core_count)
            return bad_input(error,
                             "--pin %" PRIu64 "=%" PRIu64 ": threads are 0 to %" PRIu32
                             " and cores 0 to %u",
                             pin->thread, pin->core, machine->workload.thread_count - 1,
                             machine->wiring.core_count - 1);
    }
    return STATUS_OK;
}

/* Each trace starts on the core after the last one's. Past the last core they wrap, and share. */
enum status place_threads(struct machine *machine, struct error *error)
{
    unsigned cores = machine->wiring.core_count, first_core = 0, next_free = 0;

    TRY(check_pins(machine, error));
    for (uint32_t id = 0; id < machine->workload.thread_count; id++) {
        const struct thread *thread = &machine->workload.threads[id];
        const struct trace_thread *wish = &thread->trace->threads[id - thread->first_sibling];
        const struct pin *pin = find_pin(&machine->options, id);
        struct task *task = &machine->scheduler.tasks[id];
        unsigned core;

        if (id == thread->first_sibling)
            first_core = next_free;
        core = wish->core == ANY_CORE ? next_free : first_core + (unsigned)wish->core;
        if (wish->core >= (int)cores && !pin)
            return bad_input(error, "%s:%" PRIu64 ": no core %d: this machine has cores 0 to %u",
                             thread->trace->path, wish->line, wish->core, cores - 1);
        next_free = (unsigned)max_u64(next_free, core + 1);
        task->pinned = pin || wish->core != ANY_CORE;
        task->core = pin ? (unsigned)pin->core : core % cores;
    }
    return STATUS_OK;
}
