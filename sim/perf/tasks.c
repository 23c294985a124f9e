/* Threads as the recorder tells of them, and the queue in which each one's calls wait for replay.
 */
#include "perf/model.h"

#include "formats/native/format.h"
#include "perf/client/parcel.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *perf_allocate(struct perf *perf, size_t size)
{
    void *memory = calloc(1, size);

    if (!memory && perf->wiring)
        fabric_fail_for_memory(perf->wiring->workload->fabric);
    return memory;
}

struct perf_task *perf_find_task(const struct perf *perf, uint32_t tid)
{
    for (struct perf_task *task = perf->tasks; task; task = task->next)
        if (task->tid == tid && !task->has_ended)
            return task;
    return NULL;
}

/* `older` may be NULL. */
static struct perf_program *new_program(struct perf *perf, const struct perf_program *older)
{
    struct perf_program *program = perf_allocate(perf, sizeof *program);

    if (!program)
        return NULL;
    program->next = perf->programs;
    perf->programs = program;
    for (size_t i = 0; older && i < older->moves.count; i++)
        if (!LIST_ADD(program->moves, older->moves.items[i]))
            fabric_fail_for_memory(perf->wiring->workload->fabric);
    return program;
}

/* Most of a later program's addresses are its own, in a zone of the trace. */
static uint64_t outside_zone(uint64_t address)
{
    return address >> ZONE_BITS >= FIRST_ZONE ? address & low_bits(ZONE_BITS) : address;
}

uint64_t perf_own_address(const struct perf_task *task, uint64_t address)
{
    for (size_t i = task->program ? task->program->moves.count : 0; i--;) {
        const struct perf_move *move = &task->program->moves.items[i];

        if (address - move->start_in_trace < move->size)
            return address - move->start_in_trace + move->start;
    }
    return outside_zone(address);
}

static void note_move(struct perf *perf, struct perf_program *program, const uint64_t *words)
{
    const struct perf_move move = { words[MAPPING_START], words[MAPPING_SIZE],
                                    words[MAPPING_START_IN_TRACE] };

    if (!program || outside_zone(move.start_in_trace) == move.start)
        return;
    for (size_t i = 0; i < program->moves.count; i++) {
        if (program->moves.items[i].start_in_trace == move.start_in_trace) {
            program->moves.items[i] = move;
            return;
        }
    }
    if (!LIST_ADD(program->moves, move))
        fabric_fail_for_memory(perf->wiring->workload->fabric);
}

void perf_begin_program(struct perf *perf, struct perf_task *task)
{
    struct perf_cpu *cpu = task->context.cpu;

    perf_catch_up(cpu);
    if (cpu)
        perf_deactivate(cpu, &task->context);
    perf_drop_events(perf, task, true);
    FOR_EACH_EVENT (event, &task->context) {
        if (event->awaits_exec && event->state == EVENT_OFF)
            event->state = EVENT_INACTIVE;
        event->awaits_exec = false;
    }
    perf_schedule(cpu);
}

static void serve_slip(struct perf *perf, struct perf_queued *queued)
{
    struct perf_call call;

    if (queued->slip < 0)
        return;
    if (parcel_receive(queued->slip, &call, sizeof call, NULL, MSG_DONTWAIT) == sizeof call)
        perf_serve_call(perf, queued->task, queued->slip, &call);
    else
        close(queued->slip);
}

static uint64_t answer(struct perf *perf, struct perf_queued *queued)
{
    struct perf_task *task = queued->task;
    struct perf_cpu *cpu = task->context.cpu;
    const uint64_t *words = queued->words;

    if (words[0] == ASK_SLIP) {
        serve_slip(perf, queued);
        return 0;
    }
    if (words[0] == ASK_RDPMC)
        return cpu ? perf_read_counter(cpu, words[1]) : 0;
    if (words[0] == ASK_PACE)
        return perf_pace(perf, task);
    if (words[0] == ASK_CHILD_TIME)
        return perf_child_time(perf, task, (uint32_t)words[1]);
    perf_follow_host(perf, task, cpu && !queued->is_paused && perf->wiring->measurement->live);
    if (words[0] == ASK_TSC)
        return perf_present(perf);
    return words[0] == ASK_CLOCK ? perf_read_clock(perf, task, (int)words[1])
                                 : perf_wake(perf, task, (int)words[1], words[2]);
}

static void act(struct perf *perf, uint32_t thread, struct perf_queued *queued)
{
    const struct workload *workload = perf->wiring->workload;
    const struct trace *trace = workload->threads[workload->thread_count - 1].trace;
    const uint64_t *words = queued->words;
    struct perf_task *task = queued->task;

    if (words[0] == ASK_SLIP && !perf->has_events)
        trace_add_notice(trace, "perf_event_open failed, since sampled mode has no exact counts");
    else if (words[0] == ASK_SLIP && (!task->context.cpu || !perf->wiring->measurement->live))
        trace_add_notice(trace, "its perf events count only what is measured, and it used them "
                                "during --skip or --warmup, or after --limit");
    if (words[0] >= ASK_SLIP) {
        trace->live->answer(trace->live, thread, answer(perf, queued));
    } else if (words[0] == NOTE_SUCCESSION) {
        perf_succeed(perf, &perf->seats[thread], task);
    } else if (words[0] == NOTE_SLEPT) {
        perf_count_sleep(task->context.cpu);
    } else if (words[0] == NOTE_CHILD) {
        if (perf_find_task(perf, (uint32_t)words[1]))
            perf_announce(perf, perf_find_task(perf, (uint32_t)words[1]));
    } else {
        if (words[0] == NOTE_EXEC) {
            task->program = queued->program;
            task->execs_queued--;
            perf_begin_program(perf, task);
        }
        perf_tell_note(perf, task, words);
    }
}

void perf_act_on_next(struct perf *perf, uint32_t thread)
{
    struct perf_seat *seat = &perf->seats[thread];
    struct perf_queued *queued = seat->first;

    if (!queued)
        return;
    seat->first = queued->next;
    act(perf, thread, queued);
    free(queued);
}

static enum perf_entry enqueue(struct perf *perf, uint32_t thread, const uint64_t *words,
                               size_t count, bool is_paused)
{
    struct perf_seat *seat = &perf->seats[thread];
    struct perf_queued *queued = perf_allocate(perf, sizeof *queued + (count + 1) * sizeof *words);

    if (!queued)
        return ENTRY_SETTLED;
    queued->task = seat->newest_task;
    queued->program = queued->task->newest_program;
    queued->task->execs_queued += words[0] == NOTE_EXEC;
    queued->is_paused = is_paused;
    queued->slip = -1;
    if (words[0] == ASK_SLIP)
        parcel_receive(perf->line, &(char){ 0 }, 1, &queued->slip, MSG_DONTWAIT);
    memcpy(queued->words, words, count * sizeof *words);
    *(seat->first ? &seat->last->next : &seat->first) = queued;
    seat->last = queued;
    if (!seat->is_dismissed)
        return words[0] >= ASK_SLIP ? ENTRY_ASKED : ENTRY_QUEUED;
    perf_act_on_next(perf, thread);
    return ENTRY_SETTLED;
}

void perf_use_line(struct perf *perf, int line)
{
    perf->line = line;
}

bool perf_has_pollers(const struct perf *perf)
{
    return perf->has_pollers;
}

/* A note that no event wants never reaches a core, so it costs the program nothing. */
enum perf_entry perf_take_words(struct perf *perf, uint32_t thread, const uint64_t *words,
                                size_t count, bool is_paused)
{
    struct perf_task *task = perf->seats[thread].newest_task, *child;

    if (!task)
        return ENTRY_SETTLED;
    switch (words[0]) {
    case NOTE_IDENTITY:
        task->pid = (uint32_t)words[1];
        task->tid = (uint32_t)words[2];
        return ENTRY_SETTLED;
    case NOTE_CHILD:
        if ((child = task->newest_child)) {
            child->tid = (uint32_t)words[1];
            child->pid = child->first_thread->tid;
        }
        break;
    case NOTE_EXEC:
        task->newest_program = new_program(perf, NULL);
        if (!perf_wants_note(perf, task, words))
            task->program = task->newest_program;
        break;
    case NOTE_MAPPING:
        note_move(perf, task->newest_program, words);
        break;
    case ASK_PACE:
        perf->has_pollers |= words[1] != 0;
        break;
    default:
        break;
    }
    return words[0] >= ASK_SLIP || perf_wants_note(perf, task, words)
               ? enqueue(perf, thread, words, count, is_paused)
               : ENTRY_SETTLED;
}

struct perf_task *perf_new_task(struct perf *perf)
{
    struct perf_task *task = perf_allocate(perf, sizeof *task);

    if (!task)
        return NULL;
    task->context.task = task->first_thread = task;
    task->next = perf->tasks;
    return perf->tasks = task;
}

/* Replay has been through all of the parent's calls so far, since each was awaited. */
enum perf_entry perf_create_thread(struct perf *perf, uint32_t parent, uint32_t child,
                                   bool is_process)
{
    struct perf_task *maker = perf->seats[parent].newest_task;
    struct perf_task *task = maker ? perf_new_task(perf) : NULL;
    struct perf_seat *seat = &perf->seats[child];

    if (!task)
        return ENTRY_SETTLED;
    task->parent = maker;
    task->first_thread = is_process ? task : maker->first_thread;
    task->program = task->newest_program =
        is_process ? new_program(perf, maker->newest_program) : maker->newest_program;
    perf_inherit(perf, maker, task);
    maker->newest_child = seat->newest_task = task;
    if (seat->task)
        return enqueue(perf, child, &(uint64_t){ NOTE_SUCCESSION }, 1, false);
    seat->task = task;
    return ENTRY_SETTLED;
}
