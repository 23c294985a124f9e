/* Functional mode's front half: a thread's turn, and the ops that come in no prepared block. */
#include "functional/parts.h"

#include "core/access.h"
#include "core/op_counts.h"
#include "op/block.h"
#include "trace/heap_log.h"

#include <string.h>

static NEVER_INLINE struct queued *follow_branch(struct core *core, const struct op *op,
                                                 struct queued *out)
{
    uint64_t wrong_path;
    bool mispredicted = predictor_run(&core->predictor, op, &wrong_path) == MISPREDICTED;

    range_of(core)->end *= !mispredicted && !(op->flags & OP_TAKEN);
    count_branch(core->stats, op);
    return UNLIKELY(mispredicted) ? queue_misprediction(core, branch_of(&core->predictor, op), out)
                                  : out;
}

static inline struct queued *queue_access(const struct op *op, struct queued *out)
{
    if (LIKELY(is_ordinary_access(op))) {
        *out = queued_access(op);
        return out + 1;
    }
    *out++ = queued_note(NOTE_OP, 0, 0);
    memcpy(out, op, sizeof *op);
    return out + OP_ENTRIES;
}

static inline struct queued *execute(struct core *core, struct pc_counts *counts,
                                     const struct op *op, struct queued *out)
{
    struct fetched_range *range = range_of(core);
    uint64_t address;

    for (; needs_fetch(range, op, &address); *out++ = queued_fetch(op, address))
        note_fetched(range, op, address, core->block_mask);
    note_delivered(range, op);
    if (op->flags & OP_ACCESS)
        out = queue_access(op, out);
    count_class(core->stats, op);
    if (!(op->flags & OP_NOT_LAST) && counts)
        out = pc_counts_add(counts, op->pc, out);
    return op->branch ? follow_branch(core, op, out) : out;
}

/* Takes an op that may run, spending `left` on it if it starts an instruction. */
static inline bool take_op(const struct op *op, uint64_t *left)
{
    if (op->flags & OP_NOT_FIRST)
        return true;
    if (UNLIKELY((op->flags & OP_DIRECTIVE) || !*left))
        return false;
    --*left;
    return true;
}

/* NULL if no one wants them. */
static struct pc_counts *pc_counts_of(const struct core *core)
{
    return core->is_observed ? functional_of(core)->pc_counts[core->index] : NULL;
}

/* Runs at most `most` ops of the span, and returns what is left of the instructions allowed. */
static NEVER_INLINE uint64_t run_ops(struct core *core, size_t most, uint64_t left)
{
    struct access_queue *queue = &functional_of(core)->queue;
    struct stream *stream = core->thread->stream;
    const struct op *op = stream->next, *end = op + min_u64(most, (size_t)(stream->end - op));
    struct pc_counts *counts = pc_counts_of(core);
    bool follows_calls = calls_of(core->uplink.outbox);
    struct flow *flow = flow_of(core);
    struct queued *out;
    uint32_t sums = 0;

    access_queue_make_room(queue);
    flow->mark += left;
    for (out = queue->next; op < end && out < queue->limit && take_op(op, &left); op++) {
        if (follows_calls)
            flow_follow_op(flow, core, queue, op, left + !(op->flags & OP_NOT_FIRST), out);
        claim_ahead(out);
        fetch_ahead(op);
        out = execute(core, counts, op, out);
        sums += flag_sums(op);
    }
    flow->mark -= left;
    count_flag_sums(core->stats, sums);
    queue->next = out;
    stream->next = op;
    return left;
}

static uint64_t skip_ops(struct stream *stream, uint64_t left)
{
    if (stream->stood_for) {
        uint64_t skipped = min_u64(stream->stood_for, left);

        stream->stood_for -= skipped;
        stream->next += !stream->stood_for;
        return left - skipped;
    }
    while (stream->next < stream->end && take_op(stream->next, &left))
        stream->next++;
    return left;
}

void functional_settle(struct functional *functional)
{
    const struct wiring *wiring = functional->engine.wiring;

    for (unsigned i = 0; i < wiring->core_count; i++)
        flow_close(&functional->flows[i], core_at(wiring, i), &functional->queue);
    access_queue_drain(&functional->queue);
    blocks_count(&functional->blocks);
    for (unsigned i = 0; i < wiring->core_count; i++) {
        uint64_t *stats = core_at(wiring, i)->stats;

        stats[STAT_dispatched_instructions] = stats[STAT_instructions];
        core_count_kernel_work(core_at(wiring, i));
        if (core_at(wiring, i)->is_observed)
            pc_counts_tell(functional->pc_counts[i], core_at(wiring, i)->uplink.outbox);
    }
    fabric_settle(wiring->workload->fabric);
}

static void step_counters(struct core *core, const struct op *op)
{
    functional_settle(functional_of(core));
    functional_of(core)->last_ops[core->index] = *op;
    if (core->counters.watching)
        count_work(core->stats, op);
    counters_step(core, 0, 1);
    fabric_settle(core->unit.fabric); /* an interrupt handler may have sent something */
}

/* While a stream waits, others may read the machine and send it messages. */
static void refill_while_settled(struct core *core)
{
    functional_settle(functional_of(core));
    thread_refill(core->thread);
    fabric_settle(core->unit.fabric);
}

/*
 * Queues the heap events that come before the thread's next instruction, which has `done` before
 * it. Returns how many may run before this is called again. That is exact only while it is
 * measured.
 */
static NEVER_INLINE uint64_t queue_heap_events(struct core *core, uint64_t done)
{
    enum { UNMEASURED_STEP = 1 << 20 };
    struct access_queue *queue = &functional_of(core)->queue;
    const struct thread *thread = core->thread;

    for (const struct heap_event *event; (event = core_take_heap_event(core, done));) {
        access_queue_make_room(queue);
        *queue->next++ = queued_note(NOTE_OP, HOLDS_HEAP_EVENT, thread->id - thread->first_sibling);
        memcpy(queue->next, event, sizeof *event);
        queue->next += HEAP_EVENT_ENTRIES;
    }
    return core->is_observed ? heap_log_distance(thread->stream->heap, done) : UNMEASURED_STEP;
}

/* The thread will have run `end` instructions once `left` is 0. */
static inline uint64_t next_step(struct core *core, uint64_t end, uint64_t left)
{
    return core_has_heap_to_follow(core) ? min_u64(left, queue_heap_events(core, end - left))
                                         : left;
}

/* Returns what is left of the turn, plus one; or 0 if it ran out. */
static uint64_t run_instructions(struct core *core, uint64_t turn)
{
    struct functional *functional = functional_of(core);
    struct thread *thread = core->thread;
    struct stream *stream = thread->stream;
    enum phase_kind phase = thread->workload->phase.kind;
    bool op_by_op = core->counters.every_cycle && phase == PHASE_MEASURE;
    uint64_t allowed = min_u64(turn, thread->budget), left = allowed;
    const uint64_t end = (stream->heap ? stream->heap->instructions : 0) + allowed;
    uint64_t step;
    const struct op *op;

    access_queue_name_core(&functional->queue, core->index);
    stream->is_skipping = FAST_PATHS && phase == PHASE_SKIP;
    for (;;) {
        if (UNLIKELY(stream->next == stream->end)) {
            for (bool goes_on = FAST_PATHS && stream->runs && !op_by_op; goes_on;) {
                const uint64_t ran =
                    blocks_run(&functional->blocks, core, step = next_step(core, end, left));

                left -= ran;
                goes_on = left && ran == step;
            }
            if (thread_refill_may_wait(thread))
                refill_while_settled(core);
        }
        op = thread_peek(thread);
        step = next_step(core, end, left);
        if (UNLIKELY(!op || (op->flags & OP_DIRECTIVE) || (!left && !(op->flags & OP_NOT_FIRST))))
            break;
        left -= step - (phase == PHASE_SKIP ? skip_ops(stream, step)
                                            : run_ops(core, op_by_op ? 1 : MOST_FLAG_SUMS, step));
        if (UNLIKELY(op_by_op))
            step_counters(core, op);
    }
    thread->budget -= allowed - left;
    thread->workload->run_in_phase += allowed - left;
    if (phase == PHASE_SKIP) /* which counts nothing */
        thread->instructions_done += allowed - left;
    return thread_may_run(thread, op) ? 0 : turn - (allowed - left) + 1;
}

/* As run_instructions(), for the last turn that it begins. */
static uint64_t run_joined_turns(struct core *core, uint64_t turn, uint64_t joined)
{
    const uint64_t all = (joined + 1) * turn, rest = run_instructions(core, all);
    const uint64_t ran = rest ? all - (rest - 1) : all, whole_turns = ran ? (ran - 1) / turn : 0;

    (void)scheduler_pass_time(scheduler_of(core->wiring), whole_turns * turn); /* nothing is due */
    return rest ? rest - (joined - whole_turns) * turn : 0;
}

void run_turn(struct core *core, uint64_t instructions, uint64_t joined)
{
    const struct workload *workload = core->wiring->workload;
    const bool was_alone = workload->thread_count == 1;
    uint64_t turn = instructions;

    /* A live program's only thread has long turns, until a directive finds that it has company. */
    while (turn && core->state == CORE_RUNNING && !(was_alone && workload->thread_count > 1)) {
        turn = joined ? run_joined_turns(core, turn, joined) : run_instructions(core, turn);
        joined = 0;
        if (!turn && !core->preempted)
            return;
        functional_settle(functional_of(core));
        write_buffers_flush(core);
        fabric_settle(core->unit.fabric);
        directive_act(core);
        fabric_settle(core->unit.fabric);
        turn -= min_u64(turn, 2); /* a directive counts as one, so that a turn always ends */
    }
}
