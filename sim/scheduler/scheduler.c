#include "scheduler/scheduler.h"

#include "core/system.h"

#include <stdlib.h>

static const struct stat_info soc_stats[] = { SOC_STATS(STAT_INFO) };
const struct stat_set soc_stat_set = { "soc", soc_stats, SOC_STAT_COUNT };

static uint32_t id_of(const struct scheduler *scheduler, const struct task *task)
{
    return (uint32_t)(task - scheduler->tasks);
}

void scheduler_make_ready(struct scheduler *scheduler, struct task *task)
{
    task->state = TASK_READY;
    task->next = NULL;
    *scheduler->ready_tail = task;
    scheduler->ready_tail = &task->next;
}

void scheduler_tell_core(struct scheduler *scheduler, unsigned core, const struct message *message)
{
    if (scheduler->starting)
        unit_post(scheduler->wiring->cores[core], message, scheduler->unit.now);
    else
        unit_send(&scheduler->unit, scheduler->wiring->cores[core], message, 0);
}

static void seat_task(struct scheduler *scheduler, struct task *task, unsigned core)
{
    struct seat *seat = &scheduler->seats[core];
    struct message run = { .kind = MESSAGE_THREAD_RUN,
                           .thread = id_of(scheduler, task),
                           .state = task->state == TASK_READY ? ARRIVAL_SWITCHED_IN
                                                              : ARRIVAL_KEEPS_TURN };

    scheduler->stats[STAT_context_switches] += seat->last_task && seat->last_task != task;
    *seat = (struct seat){ task, task, scheduler->unit.now + scheduler->slice, 0 };
    task->core = core;
    visits_take_seat(scheduler, task);
    task->state = TASK_RUNNING;
    scheduler_tell_core(scheduler, core, &run);
}

static uint64_t allowed_cores(const struct task *task, uint64_t all)
{
    return task->pinned ? bit(task->core) : task->affinity ? task->affinity : all;
}

/* Ends the slice of a thread that is on one of the `wanted` cores and could use an idle one. */
static void make_room(struct scheduler *scheduler, uint64_t wanted, uint64_t idle)
{
    FOR_EACH_BIT (core, wanted) {
        struct seat *seat = &scheduler->seats[core];

        if (seat->slice_end == NEVER)
            return;
        if (allowed_cores(seat->task, idle) & idle) {
            seat->slice_end = scheduler->unit.now;
            return;
        }
    }
}

/* Returns the cores that the threads still ready could use. */
static uint64_t seat_the_ready(struct scheduler *scheduler)
{
    uint64_t all = low_bits(scheduler->wiring->core_count), idle = 0, wanted = 0;
    struct task **link = &scheduler->ready;

    FOR_EACH_BIT (core, all)
        idle |= scheduler->seats[core].task ? 0 : bit(core);
    while (*link && wanted != all) {
        struct task *task = *link;
        uint64_t allowed = allowed_cores(task, all);
        unsigned core;

        if (!(idle & allowed)) {
            if (task->affinity)
                make_room(scheduler, allowed, idle);
            wanted |= allowed;
            link = &task->next;
            continue;
        }
        core = idle & allowed & bit(task->core) ? task->core : lowest_bit(idle & allowed);
        idle &= ~bit(core);
        *link = task->next;
        if (!*link)
            scheduler->ready_tail = link;
        seat_task(scheduler, task, core);
    }
    return wanted;
}

void scheduler_dispatch(struct scheduler *scheduler)
{
    struct unit *unit = &scheduler->unit;

    unit->next_work = NEVER;
    FOR_EACH_BIT (core, seat_the_ready(scheduler)) {
        struct seat *seat = &scheduler->seats[core];

        if (seat->slice_end <= unit->now) {
            unit_send(unit, scheduler->wiring->cores[core],
                      &(struct message){ .kind = MESSAGE_THREAD_PREEMPT }, 0);
            seat->slice_end = NEVER;
        }
        unit->next_work = min_u64(unit->next_work, seat->slice_end);
    }
}

static uint32_t place_in(const struct barrier *barrier, uint32_t thread)
{
    uint32_t member = 0;

    while (barrier->first_thread + barrier->declared->members[member] != thread)
        member++;
    return member;
}

static struct task *member_of(const struct scheduler *scheduler, const struct barrier *barrier,
                              uint32_t member)
{
    return &scheduler->tasks[barrier->first_thread + barrier->declared->members[member]];
}

bool barrier_lacks(const struct scheduler *scheduler, const struct task *task, uint32_t member)
{
    const struct barrier *barrier = &scheduler->barriers[task->awaited];

    return !member_of(scheduler, barrier, member)->cut_short &&
           barrier->arrivals[member] < barrier->arrivals[place_in(barrier, id_of(scheduler, task))];
}

static void try_barrier(struct scheduler *scheduler, uint64_t index)
{
    const struct barrier *barrier = &scheduler->barriers[index];
    uint32_t count = barrier->declared->member_count;
    uint64_t openings = UINT64_MAX;

    for (uint32_t member = 0; member < count; member++)
        if (!member_of(scheduler, barrier, member)->cut_short)
            openings = min_u64(openings, barrier->arrivals[member]);
    for (uint32_t member = 0; member < count; member++) {
        struct task *task = member_of(scheduler, barrier, member);

        if (task->state == TASK_AT_BARRIER && task->awaited == index &&
            barrier->arrivals[member] <= openings)
            scheduler_make_ready(scheduler, task);
    }
}

static void wake_waiters(struct scheduler *scheduler, struct task *task)
{
    for (struct task **link = &task->waiters; *link;) {
        struct task *waiter = *link;

        if (task->state == TASK_ENDED || waiter->count <= task->signals) {
            *link = waiter->next;
            if (waiter->awaits_work)
                visits_hand_over(scheduler, task, waiter->count, waiter);
            scheduler_make_ready(scheduler, waiter);
        } else {
            link = &waiter->next;
        }
    }
}

static void take_wait(struct scheduler *scheduler, struct task *task, const struct message *wait)
{
    struct task *other = &scheduler->tasks[wait->address];
    struct seat *seat = &scheduler->seats[task->core];
    uint64_t slice_end = seat->slice_end;

    task->state = TASK_WAITING;
    task->awaits_work = wait->state == WAIT_FOR_WORK;
    if (!task->has_spoken && other < task)
        task->starter = other;
    if (slice_end != NEVER && (other->state == TASK_ENDED || other->signals >= wait->value)) {
        if (task->awaits_work)
            visits_hand_over(scheduler, other, wait->value, task);
        seat_task(scheduler, task, task->core); /* it need not wait, so it keeps its turn */
        seat->slice_end = slice_end;
        return;
    }
    task->next = other->waiters;
    other->waiters = task;
    wake_waiters(scheduler, other);
}

/* Cores past the machine's last wrap round. A thread that may stay where it is keeps its turn. */
static void take_affinity(struct scheduler *scheduler, struct task *task, uint64_t cores)
{
    struct seat *seat = &scheduler->seats[task->core];
    uint64_t slice_end = seat->slice_end;

    task->affinity = 0;
    FOR_EACH_BIT (core, cores)
        task->affinity |= bit(core % scheduler->wiring->core_count);
    if (slice_end == NEVER || !(allowed_cores(task, 0) & bit(task->core))) {
        scheduler_make_ready(scheduler, task);
        return;
    }
    seat_task(scheduler, task, task->core);
    seat->slice_end = slice_end;
}

/* A fed thread waits for nothing but to be fed, and a parked one for its program. */
static bool awaits_ops(const struct scheduler *scheduler, const struct message *wait)
{
    const struct trace *trace = scheduler->wiring->workload->threads[wait->thread].trace;

    return trace->is_fed || (trace->live && wait->address == wait->thread);
}

static void take_idleness(struct scheduler *scheduler, struct task *task)
{
    task->state = TASK_IDLE;
    if (task->roused)
        scheduler_make_ready(scheduler, task);
    task->roused = false;
}

/* A live program's new thread may carry on from one that has ended. */
static void rouse(struct scheduler *scheduler, struct task *task)
{
    const struct trace *trace = scheduler->wiring->workload->threads[id_of(scheduler, task)].trace;

    if (task->state == TASK_IDLE || (trace->live && task->state == TASK_ENDED && !task->cut_short))
        scheduler_make_ready(scheduler, task);
    else
        task->roused = true;
}

static void take_end(struct scheduler *scheduler, struct task *task, bool cut_short)
{
    const struct thread *thread = &scheduler->wiring->workload->threads[id_of(scheduler, task)];
    const struct live_program *program = thread->trace->live;

    if (program && cut_short) {
        program->dismiss(program, thread->id - thread->first_sibling);
    } else if (program && task->roused) {
        take_idleness(scheduler, task);
        return;
    }
    task->state = TASK_ENDED;
    task->cut_short = cut_short;
    wake_waiters(scheduler, task);
    for (uint32_t index = 0; cut_short && index < scheduler->barrier_count; index++)
        try_barrier(scheduler, index);
    passes_note_end(scheduler, task);
}

static void pause_in_seat(struct scheduler *scheduler, struct task *task)
{
    struct seat *seat = &scheduler->seats[task->core];
    uint64_t now = scheduler->unit.now;

    seat->task = task;
    seat->slice_left = seat->slice_end == NEVER ? 0 : max_u64(seat->slice_end, now) - now;
    seat->slice_end = NEVER;
}

static void take_departure(struct scheduler *scheduler, const struct message *message)
{
    struct task *task = &scheduler->tasks[message->thread];
    struct barrier *barrier;

    scheduler->seats[task->core].task = NULL;
    visits_leave_seat(scheduler, task);
    task->awaited = message->address;
    task->count = message->value;
    if (!scheduler->passes.unfinished &&
        scheduler->wiring->workload->threads[message->thread].is_past_first_pass) {
        task->state = TASK_ENDED;
        return;
    }
    switch (message->kind) {
    case MESSAGE_THREAD_BARRIER:
        barrier = &scheduler->barriers[message->address];
        barrier->arrivals[place_in(barrier, message->thread)]++;
        task->state = TASK_AT_BARRIER;
        try_barrier(scheduler, message->address);
        break;
    case MESSAGE_THREAD_WAIT:
        if (awaits_ops(scheduler, message))
            take_idleness(scheduler, task);
        else
            take_wait(scheduler, task, message);
        break;
    case MESSAGE_THREAD_AFFINITY:
        take_affinity(scheduler, task, message->address);
        break;
    case MESSAGE_THREAD_YIELDED:
        scheduler->stats[STAT_preemptions]++;
        scheduler_make_ready(scheduler, task);
        break;
    case MESSAGE_THREAD_PAUSED:
        task->state = TASK_PAUSED;
        if (scheduler->wiring->workload->phase.keeps_seats)
            pause_in_seat(scheduler, task);
        break;
    default:
        take_end(scheduler, task, message->state);
    }
}

/* A thread that was let through early still takes its work from the signal that it skipped. */
static void take_signal(struct scheduler *scheduler, struct task *task)
{
    struct task *end = scheduler->tasks + scheduler->wiring->workload->thread_count;

    task->signals++;
    wake_waiters(scheduler, task);
    for (struct task *other = scheduler->tasks; scheduler->creditor_count && other < end; other++) {
        if (other->debtor == task && other->owed == task->signals) {
            visits_hand_over(scheduler, task, task->signals, other);
            other->debtor = NULL;
            scheduler->creditor_count--;
        }
    }
}

static void receive(struct unit *unit, const struct message *message)
{
    struct scheduler *scheduler = CONTAINER_OF(unit, struct scheduler, unit);
    struct task *task = &scheduler->tasks[message->thread];

    monitor_note_work(&scheduler->monitor);
    switch (message->kind) {
    case MESSAGE_REGION_ENTER:
        monitor_receive(&scheduler->monitor, message);
        visits_open(scheduler, task, (unsigned)message->address);
        task->has_spoken = true;
        return;
    case MESSAGE_REGION_LEAVE:
        monitor_receive(&scheduler->monitor, message);
        visits_close(scheduler, task, (unsigned)message->address);
        return;
    case MESSAGE_THREAD_SIGNAL:
        take_signal(scheduler, task);
        break;
    case MESSAGE_THREAD_ROUSE:
        rouse(scheduler, task);
        break;
    default:
        take_departure(scheduler, message);
    }
    task->has_spoken |=
        message->kind != MESSAGE_THREAD_ROUSE && message->kind != MESSAGE_THREAD_AFFINITY;
    scheduler_dispatch(scheduler);
}

static void advance(struct unit *unit)
{
    for (uint64_t next; (next = min_u64(unit->next_mail, unit->next_work)) < unit->horizon;) {
        unit->now = next;
        unit_take_mail(unit);
        if (unit->next_work <= next)
            scheduler_dispatch(CONTAINER_OF(unit, struct scheduler, unit));
    }
}

bool scheduler_pass_time(struct scheduler *scheduler, uint64_t cycles)
{
    scheduler->unit.now += cycles;
    return scheduler->unit.next_work <= scheduler->unit.now;
}

void scheduler_start(struct scheduler *scheduler, uint64_t cycle)
{
    scheduler->unit.now = cycle;
    scheduler->starting = true;
    for (unsigned core = 0; core < scheduler->wiring->core_count; core++) {
        struct seat paused = scheduler->seats[core];

        if (paused.task) {
            seat_task(scheduler, paused.task, core);
            scheduler->seats[core].slice_end = cycle + paused.slice_left;
        }
    }
    /* Pinned threads go first, so that no other takes the core of one. */
    for (int pinned = 1; pinned >= 0; pinned--)
        for (uint32_t id = 0; id < scheduler->wiring->workload->thread_count; id++)
            if (scheduler->tasks[id].state == TASK_PAUSED && scheduler->tasks[id].pinned == pinned)
                scheduler_make_ready(scheduler, &scheduler->tasks[id]);
    scheduler_dispatch(scheduler);
    scheduler->starting = false;
}

bool scheduler_has_paused(const struct scheduler *scheduler)
{
    for (uint32_t id = 0; id < scheduler->wiring->workload->thread_count; id++)
        if (scheduler->tasks[id].state == TASK_PAUSED)
            return true;
    return false;
}

bool scheduler_excuse_waiters(struct scheduler *scheduler)
{
    struct task *end = scheduler->tasks + scheduler->wiring->workload->thread_count;
    bool any_paused = scheduler_has_paused(scheduler), any_excused = false;

    for (struct task *task = scheduler->tasks; task < end && any_paused; task++) {
        task->waiters = NULL;
        if (task->state == TASK_WAITING && task->awaits_work && !task->debtor) {
            task->debtor = &scheduler->tasks[task->awaited];
            task->owed = task->count;
            scheduler->creditor_count++;
        }
        if (task->state == TASK_AT_BARRIER || task->state == TASK_WAITING) {
            scheduler_make_ready(scheduler, task);
            any_excused = true;
        }
    }
    scheduler_dispatch(scheduler);
    return any_excused;
}

static void add_barriers(struct scheduler *scheduler, const struct thread *first, struct pool *pool)
{
    for (uint32_t i = 0; i < first->trace->barrier_count; i++) {
        const struct trace_barrier *declared = &first->trace->barriers[i];

        scheduler->barriers[first->first_barrier + i] =
            (struct barrier){ declared, first->id,
                              POOL_NEW(pool, uint64_t, declared->member_count) };
    }
}

void scheduler_init(struct scheduler *scheduler, const struct settings *settings,
                    const struct wiring *wiring, struct pool *pool)
{
    const struct workload *workload = wiring->workload;
    const struct thread *last = &workload->threads[workload->thread_count - 1];

    scheduler->unit.receive = receive;
    scheduler->unit.advance = advance;
    passes_init(&scheduler->passes, workload);
    scheduler->wiring = wiring;
    scheduler->ready_tail = &scheduler->ready;
    scheduler->slice = cycle_at_time(&wiring->measurement->core_clock, settings->sched.slice);
    scheduler->tasks = POOL_NEW(pool, struct task, workload->thread_room);
    scheduler->barrier_count = last->first_barrier + last->trace->barrier_count;
    scheduler->barriers = POOL_NEW(pool, struct barrier, scheduler->barrier_count);
    monitor_init(&scheduler->monitor, wiring->measurement, &scheduler->unit, &soc_stat_set,
                 scheduler->stats, "soc", 0);
    for (uint32_t id = 0; id < workload->thread_count && !pool->exhausted; id++) {
        scheduler->tasks[id].state = workload->threads[id].trace->is_fed ? TASK_IDLE : TASK_PAUSED;
        if (workload->threads[id].first_sibling == id)
            add_barriers(scheduler, &workload->threads[id], pool);
    }
}

void scheduler_free(struct scheduler *scheduler)
{
    passes_free(&scheduler->passes);
    for (uint32_t id = 0; scheduler->tasks && id < scheduler->wiring->workload->thread_count;
         id++) {
        free(scheduler->tasks[id].opened.items);
        free(scheduler->tasks[id].joined.items);
    }
}
