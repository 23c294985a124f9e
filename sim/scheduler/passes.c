#include "scheduler/scheduler.h"

#include <string.h>

static const struct thread *end_of_threads(const struct workload *workload)
{
    return workload->threads + workload->thread_count;
}

void passes_init(struct passes *passes, const struct workload *workload)
{
    for (const struct thread *first = workload->threads; first < end_of_threads(workload);
         first += first->trace->thread_count)
        passes->unfinished += !first->trace->is_fed;
}

void passes_free(struct passes *passes)
{
    for (size_t i = 0; i < ARRAY_LEN(passes->traces); i++)
        trace_close(passes->traces[i].reopened);
}

static bool was_cut_short(const struct scheduler *scheduler, const struct thread *first)
{
    for (uint32_t i = 0; i < first->trace->thread_count; i++)
        if (scheduler->tasks[first->id + i].cut_short)
            return true;
    return false;
}

static bool start_again(struct scheduler *scheduler, struct thread *first)
{
    struct workload *workload = first->workload;
    struct trace_passes *passes = &scheduler->passes.traces[first->process];
    struct trace *again;
    struct error error;

    if (workload->reopen(workload->context, first->process, &again, &error) != STATUS_OK) {
        fabric_fail(workload->fabric, &error);
        return false;
    }
    trace_close(passes->reopened);
    passes->reopened = again;
    passes->restarts++;
    for (uint32_t i = 0; i < first->trace->thread_count; i++) {
        first[i].stream = again->threads[i].stream;
        first[i].instructions_done = 0;
        first[i].exhausted = false;
        scheduler->tasks[first->id + i].signals = 0;
    }
    for (uint32_t i = 0; i < first->trace->barrier_count; i++) {
        const struct barrier *barrier = &scheduler->barriers[first->first_barrier + i];

        memset(barrier->arrivals, 0, barrier->declared->member_count * sizeof *barrier->arrivals);
    }
    return true;
}

/* A trace that stopped at --limit goes on from there. */
static void run_on(struct scheduler *scheduler, struct thread *first)
{
    if (!was_cut_short(scheduler, first) && !start_again(scheduler, first))
        return;
    scheduler->passes.traces[first->process].ended_threads = 0;
    for (struct thread *thread = first; thread < first + first->trace->thread_count; thread++) {
        struct task *task = &scheduler->tasks[thread->id];

        if (!thread->is_past_first_pass)
            task->unspent = thread->budget;
        thread->is_past_first_pass = true;
        thread->budget = UINT64_MAX;
        task->cut_short = false;
        scheduler_make_ready(scheduler, task);
    }
}

/* One that has a core ends when it next leaves it. */
static void end_later_passes(struct scheduler *scheduler)
{
    const struct workload *workload = scheduler->wiring->workload;

    scheduler->ready = NULL;
    scheduler->ready_tail = &scheduler->ready;
    for (const struct thread *thread = workload->threads; thread < end_of_threads(workload);
         thread++) {
        struct task *task = &scheduler->tasks[thread->id];

        task->waiters = NULL;
        if (task->state != TASK_RUNNING)
            task->state = TASK_ENDED;
        else
            scheduler_tell_core(scheduler, task->core,
                                &(struct message){ .kind = MESSAGE_THREAD_PREEMPT });
    }
}

void passes_note_end(struct scheduler *scheduler, struct task *task)
{
    const struct workload *workload = scheduler->wiring->workload;
    struct thread *first =
        &workload->threads[workload->threads[task - scheduler->tasks].first_sibling];
    struct trace_passes *passes = &scheduler->passes.traces[first->process];
    const bool loops = workload->reopen && workload->phase.kind == PHASE_MEASURE;

    if (first->trace->is_fed || first->trace->live ||
        ++passes->ended_threads < first->trace->thread_count)
        return;
    if (!passes->has_ended) {
        passes->has_ended = true;
        passes->end_cycle = scheduler->unit.now;
        for (uint32_t i = 0; i < first->trace->thread_count; i++)
            passes->instructions += workload->phase.budget - first[i].budget;
        if (!--scheduler->passes.unfinished && loops)
            end_later_passes(scheduler);
    }
    if (loops && scheduler->passes.unfinished && !workload->interrupted)
        run_on(scheduler, first);
}
