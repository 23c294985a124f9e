/* Numbers the traces' threads and gives each its first core. */
#include "machine/control.h"

#include "core/system.h"
#include "profile/profile.h"

#include <inttypes.h>

_Static_assert((int)MAX_TRACES <= (int)MAX_PROCESSES, "each trace is a process");

/* `first` is the first thread of its trace. */
static struct thread sibling_of(const struct thread *first, uint32_t index)
{
    return (struct thread){ .stream = first->trace->threads[index].stream,
                            .workload = first->workload,
                            .trace = first->trace,
                            .id = first->id + index,
                            .process = first->process,
                            .first_sibling = first->id,
                            .first_barrier = first->first_barrier,
                            .ring = 3 };
}

static void on_live_refill(struct workload *workload)
{
    follow_program(CONTAINER_OF(workload, struct machine, workload));
}

void gather_threads(struct machine *machine, struct trace *const *traces, size_t trace_count)
{
    const struct replay_options *options = &machine->options;
    struct workload *workload = &machine->workload;
    uint32_t id = 0, first_barrier = 0;

    *workload = (struct workload){ .fabric = &machine->fabric,
                                   .stop = options->stop,
                                   .on_progress = options->on_progress,
                                   .context = options->context,
                                   .reopen = options->loop ? options->reopen : NULL,
                                   .on_live_refill = on_live_refill };
    for (size_t i = 0; i < trace_count; i++) {
        workload->thread_count += traces[i]->thread_count;
        workload->thread_room += traces[i]->live ? TRACE_MAX_THREADS : traces[i]->thread_count;
    }
    workload->threads = POOL_NEW(&machine->pool, struct thread, workload->thread_room);
    for (uint32_t process = 0; process < trace_count && workload->threads; process++) {
        const struct trace *trace = traces[process];
        const struct thread first = { .workload = workload,
                                      .trace = trace,
                                      .id = id,
                                      .process = process,
                                      .first_barrier = first_barrier };

        for (uint32_t index = 0; index < trace->thread_count; index++, id++)
            workload->threads[id] = sibling_of(&first, index);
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

        if (pin->thread >= machine->workload.thread_room || pin->core >= machine->wiring.core_count)
            return bad_input(error,
                             "--pin %" PRIu64 "=%" PRIu64 ": threads are 0 to %" PRIu32
                             " and cores 0 to %u",
                             pin->thread, pin->core, machine->workload.thread_room - 1,
                             machine->wiring.core_count - 1);
    }
    return STATUS_OK;
}

/* `first_core` is that of its trace. Past the last core they wrap, and share. */
static void place_thread(struct machine *machine, uint32_t id, int wish, unsigned first_core)
{
    const struct pin *pin = find_pin(&machine->options, id);
    struct task *task = &machine->scheduler.tasks[id];
    unsigned core = wish == ANY_CORE ? machine->next_free_core : first_core + (unsigned)wish;

    machine->next_free_core = (unsigned)max_u64(machine->next_free_core, core + 1);
    task->pinned = pin || wish != ANY_CORE;
    task->core = pin ? (unsigned)pin->core : core % machine->wiring.core_count;
}

/* Each trace starts on the core after the last one's. */
enum status place_threads(struct machine *machine, struct error *error)
{
    unsigned cores = machine->wiring.core_count, first_core = 0;

    TRY(check_pins(machine, error));
    for (uint32_t id = 0; id < machine->workload.thread_count; id++) {
        const struct thread *thread = &machine->workload.threads[id];
        const struct trace_thread *wish = &thread->trace->threads[id - thread->first_sibling];

        if (id == thread->first_sibling)
            first_core = thread->trace->is_fed ? 0 : machine->next_free_core;
        if (wish->core >= (int)cores && !find_pin(&machine->options, id))
            return bad_input(error, "%s:%" PRIu64 ": no core %d: this machine has cores 0 to %u",
                             thread->trace->path, wish->line, wish->core, cores - 1);
        place_thread(machine, id, wish->core, first_core);
    }
    return STATUS_OK;
}

void notice_unused_pins(const struct machine *machine)
{
    const struct workload *workload = &machine->workload;

    for (size_t i = 0; i < machine->options.pin_count; i++) {
        const struct pin *pin = &machine->options.pins[i];

        if (pin->thread >= workload->thread_count)
            trace_add_notice(workload->threads[workload->thread_count - 1].trace,
                             "--pin %" PRIu64 "=%" PRIu64
                             " did nothing: the threads were 0 to %" PRIu32,
                             pin->thread, pin->core, workload->thread_count - 1);
    }
}

bool follow_program(struct machine *machine)
{
    struct workload *workload = &machine->workload;
    const struct thread *last = &workload->threads[workload->thread_count - 1];
    const struct thread *first = &workload->threads[last->first_sibling];
    const struct live_program *program = first->trace->live;
    bool any = false;

    if (first->trace->system)
        first->trace->system->on_pause(first->trace->system);
    if (machine->profile) {
        observer_set_settle(&machine->observers); /* new variables get no earlier misses */
        profile_load_modules(machine->profile);
    }
    while (workload->thread_count < first->id + first->trace->thread_count) {
        uint32_t id = workload->thread_count++;

        workload->threads[id] = sibling_of(first, id - first->id);
        workload->threads[id].budget = workload->phase.budget;
        machine->scheduler.tasks[id].state = TASK_IDLE;
        place_thread(machine, id, ANY_CORE, 0);
    }
    for (uint32_t index; program->take_roused(program, &index); any = true) {
        workload->threads[first->id + index].exhausted = false;
        machine_rouse(machine, first->id + index);
    }
    return any;
}
