/* Prediction runs ahead of fetch, a block or a taken branch at a time, and queues its groups. */
#include "cache/ideal.h"
#include "wide/signals.h"
#include "wide/stages.h"

enum { LONGEST_GROUP = 64 };

void wide_prediction_init(struct wide *self, struct pool *pool)
{
    struct prediction_stage *stage = &self->prediction;

    stage->path = PATH_STOPPED;
    stage->resume_at = NEVER;
    stage->quick = quick_predictor_new(&self->core.settings, pool);
    cursor_init(&self->cursor, &self->lone_op);
}

void wide_restart(struct wide *self)
{
    self->prediction.path = PATH_RIGHT;
    self->prediction.resume_at = self->core.unit.now;
}

static NEVER_INLINE bool reach_further(struct wide *self)
{
    self->prediction.ready = cursor_reach(&self->cursor, self->predicted);
    return self->prediction.ready != self->predicted;
}

static inline bool has_next_op(struct wide *self)
{
    return LIKELY(self->predicted != self->prediction.ready) || reach_further(self);
}

const struct op *wide_peek(struct wide *self)
{
    return has_next_op(self) ? op_at(self, self->predicted) : NULL;
}

/* What a worker has foreseen is counted only now, in the cycle that it belongs to. */
ALWAYS_INLINE struct verdict verdict_on(struct wide *self, const struct prepared *branch)
{
    struct prediction_stage *stage = &self->prediction;
    struct foreseen foreseen = branch->foreseen;

    if (!foreseen.is_known)
        return judge_branch(stage->quick, &self->core.predictor, &branch->op, &stage->wrong);
    self->core.stats[STAT_predictions]++;
    FOR_EACH_BIT (i, foreseen.counts)
        self->core.stats[branch_stats[i]]++;
    if (UNLIKELY(foreseen.prediction == MISPREDICTED))
        stage->wrong = stage->foresight->wrong_paths[stage->paths_taken++ % LARGEST_LOOKAHEAD];
    return (struct verdict){ foreseen.prediction, foreseen.bubble };
}

/* True if the group ends here. */
ALWAYS_INLINE bool follow_branch(struct wide *self, struct prepared *branch, struct group *group)
{
    struct prediction_stage *stage = &self->prediction;
    struct verdict verdict = verdict_on(self, branch);
    uint64_t next_cycle = self->core.unit.now + 1;

    if (UNLIKELY(verdict.prediction == MISPREDICTED) &&
        !is_foreseen_ideally(&self->core.uplink, self->core.process_tag, branch->op.pc)) {
        branch->op.detail = MISPREDICTED_MARK;
        stage->path = PATH_WRONG;
        stage->wrong_blocks = 0;
        stage->resume_at = has_wrong_path(&self->core.settings, &branch->op) ? next_cycle : NEVER;
    } else if (!(branch->op.flags & OP_TAKEN)) {
        if (verdict.bubble)
            stage->resume_at = next_cycle + verdict.bubble;
        return verdict.bubble;
    } else if (UNLIKELY(verdict.prediction == REDIRECTED)) {
        group->is_redirected = true;
        stage->resume_at = NEVER;
    } else if (verdict.bubble) {
        stage->resume_at = next_cycle + verdict.bubble;
    }
    group->is_taken = true;
    stage->range.end = 0;
    return true;
}

static struct group *add_group(struct wide *self)
{
    struct group *group = &self->fetch.groups[self->fetch.group_end++ % MAX_FETCH_QUEUE];

    *group = (struct group){ .end = self->predicted };
    return group;
}

static bool must_yield(const struct wide *self, const struct op *op)
{
    return self->core.preempted && !(op->flags & OP_NOT_FIRST) &&
           self->predicted != self->prediction.predicted_at_start && !self->prediction.is_midway;
}

/* Takes the run from `first`, or if that is too much, `first` alone. True if the group ends. */
ALWAYS_INLINE bool take_run(struct wide *self, struct group *group, const struct prepared *first,
                            uint64_t limit)
{
    struct thread *thread = self->core.thread;
    struct run run = first->run;
    struct prepared *last;

    if (UNLIKELY(run.instructions > thread->budget ||
                 self->predicted + run.ops > min_u64(limit, self->prediction.ready)))
        run = (struct run){ 1, !(first->op.flags & OP_NOT_FIRST), 0 };
    thread->budget -= run.instructions;
    self->core.stats[STAT_predictions] += run.passed_branches;
    self->predicted += run.ops;
    last = prepared_at(self, self->predicted - 1);
    note_delivered(&self->prediction.range, &last->op);
    return (last->op.branch && follow_branch(self, last, group)) || self->predicted == limit;
}

/* Prediction is the first to read what the worker wrote. This may run past the ring's end. */
static inline void expect_ops(const struct prepared *next)
{
#pragma GCC unroll 6
    for (unsigned i = 0; i < 6; i++)
        __builtin_prefetch((const char *)next + i * sizeof *next);
}

static inline void predict_group(struct wide *self)
{
    struct prediction_stage *stage = &self->prediction;
    const struct thread *thread = self->core.thread;
    uint64_t first = self->predicted, unused;
    const struct prepared *next = prepared_at(self, first);
    struct group *group;

    if (UNLIKELY(!has_next_op(self) || !op_may_run(&next->op, thread->budget) ||
                 must_yield(self, &next->op))) {
        if (wide_pass_signal(self))
            return;
        stage->path = PATH_STOPPED;
        stage->resume_at = NEVER;
        self->core.state = CORE_DRAINING;
        return;
    }
    group = add_group(self);
    group->needs_block = needs_fetch(&stage->range, &next->op, &group->address);
    if (group->needs_block)
        note_fetched(&stage->range, &next->op, group->address, self->core.block_mask);
    while (!needs_fetch(&stage->range, &next->op, &unused) &&
           !take_run(self, group, next, first + LONGEST_GROUP) && has_next_op(self)) {
        next = prepared_at(self, self->predicted);
        if (UNLIKELY(!op_may_run(&next->op, thread->budget)))
            break;
    }
    expect_ops(prepared_at(self, self->predicted));
    stage->is_midway = self->predicted == first;
    group->end = self->predicted;
    self->block_ends[self->block_count & self->ring_mask] = self->predicted;
    self->block_count += !stage->is_midway;
}

static void predict_wrong_group(struct wide *self)
{
    struct prediction_stage *stage = &self->prediction;
    struct group *group = add_group(self);

    group->address = stage->wrong.blocks[stage->wrong_blocks++];
    group->needs_block = group->is_wrong = true;
    stage->resume_at = stage->wrong_blocks < WRONG_PATH_BLOCKS ? self->core.unit.now + 1 : NEVER;
}

static bool has_room(struct wide *self)
{
    uint64_t most_in_ring = self->ring_mask + 1 - LONGEST_GROUP - RING_MARGIN;

    if (fetch_queue_is_full(self))
        return false;
    if (UNLIKELY(self->predicted - self->retirements_counted > most_in_ring))
        wide_count_ops(self);
    return self->predicted - self->retired <= most_in_ring;
}

bool wide_predict(struct wide *self)
{
    const struct prediction_stage *stage = &self->prediction;
    uint64_t count = 0;

    for (; count < self->core.settings.fetch.groups && self->core.unit.now >= stage->resume_at &&
           has_room(self);
         count++) {
        if (stage->path == PATH_WRONG)
            predict_wrong_group(self);
        else
            predict_group(self);
    }
    return count;
}
