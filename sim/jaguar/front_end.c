/*
 * Fetch: one aligned block a cycle, through the ITLB and the L1I, steered by the predictor. The
 * stages between fetch and dispatch are a delay, sized to give the misprediction penalty.
 */
#include "base/host_thread.h"
#include "cache/ideal.h"
#include "jaguar/stages.h"

enum {
    LONGEST_GROUP = 32,
    RING_MARGIN = 8, /* a sample may need the ops just retired */
    MOST_IN_RING = OPS_KEPT - LONGEST_GROUP - RING_MARGIN,
};

void front_end_init(struct jaguar *self)
{
    struct front_end *front_end = &self->front_end;
    const struct settings *settings = &self->core.settings;

    front_end->depth = settings->branch.penalty - 2;
    front_end->capacity = front_end->depth + settings->fetch.queue;
    front_end->path = FETCH_STOPPED;
    front_end->resume_at = self->arrives_at[0] = NEVER;
    cursor_init(&self->cursor, &self->lone_op);
}

/* It stops where `arrives_at` wraps round, so that a run never does. */
static NEVER_INLINE bool reach_further(struct jaguar *self)
{
    self->fetchable =
        min_u64(cursor_reach(&self->cursor, self->fetched), (self->fetched | (OPS_KEPT - 1)) + 1);
    return self->fetchable != self->fetched;
}

const struct op *front_end_peek(struct jaguar *self)
{
    return LIKELY(self->fetched != self->fetchable) || reach_further(self)
               ? &op_numbered(self, self->fetched)->op
               : NULL;
}

void front_end_restart(struct jaguar *self)
{
    self->front_end.path = FETCH_RIGHT;
    self->front_end.resume_at = self->core.unit.now;
}

static bool has_translated(const struct front_end *front_end)
{
    enum fetch_stage stage = front_end->stage;

    return (stage == FETCH_READING || stage == FETCH_FILLING || stage == FETCH_DONE) &&
           !front_end->in_itlb;
}

static NEVER_INLINE void end_attempt(struct jaguar *self, bool completed)
{
    struct front_end *front_end = &self->front_end;

    if (UNLIKELY(front_end->tagged)) {
        front_end->attempt.completed = completed;
        front_end->attempt.translated = has_translated(front_end);
        front_end->attempt.physical = front_end->physical;
        if (ibs_fetch_finish(&self->core.ibs, &front_end->attempt))
            counters_interrupt(&self->core);
    }
    front_end->stage = FETCH_IDLE;
    front_end->in_itlb = false;
}

static void begin_attempt(struct jaguar *self, uint64_t address)
{
    struct front_end *front_end = &self->front_end;

    front_end->stage = FETCH_TRANSLATING;
    front_end->attempt =
        (struct ibs_fetch_facts){ .linear = address, .started = self->core.unit.now };
    front_end->tagged = self->core.stats[STAT_fetches] >= self->core.ibs.fetch.tag_at;
}

static bool translate(struct jaguar *self, uint64_t address)
{
    struct front_end *front_end = &self->front_end;
    enum tlb_result result = tlb_translate(&self->core.itlb, core_address(&self->core, address),
                                           address, &front_end->physical);

    front_end->stage = FETCH_READING;
    if (LIKELY(result == TLB_HIT))
        return true;
    front_end->in_itlb = front_end->attempt.l1_tlb_miss = true;
    if (result == TLB_L2_HIT) {
        front_end->resume_at = self->core.unit.now + self->core.itlb.l2_latency;
        return false;
    }
    front_end->attempt.l2_tlb_miss = true;
    front_end->stage = result == TLB_BUSY ? FETCH_TRANSLATING : FETCH_WALKING;
    front_end->resume_at = NEVER;
    return false;
}

/* Carries the fetch of a block as far as it can go in this cycle. True once it has the bytes. */
static NEVER_INLINE bool fetch_block(struct jaguar *self, uint64_t address)
{
    struct front_end *front_end = &self->front_end;

    uplink_set_position(&self->core.uplink, self->fetched);
    if (front_end->stage == FETCH_IDLE)
        begin_attempt(self, address);
    if (front_end->stage == FETCH_TRANSLATING && !translate(self, address))
        return false;
    if (front_end->stage == FETCH_READING) {
        struct access access = { front_end->physical, address,
                                 (uint16_t)(self->core.block_mask + 1) };
        enum l1_result result = l1_access(&self->core.l1i, access, L1_READ, 1);

        front_end->in_itlb = false;
        if (UNLIKELY(result != L1_HIT)) {
            front_end->attempt.cache_miss = true;
            front_end->stage = result == L1_WAIT ? FETCH_FILLING : FETCH_READING;
            front_end->resume_at = NEVER;
            return false;
        }
    }
    return true;
}

/* A whole fetch that hits and is not due to be sampled. If false, nothing happened. */
ALWAYS_INLINE bool quick_fetch(struct jaguar *self, uint64_t address)
{
    return self->front_end.stage == FETCH_IDLE &&
           self->core.stats[STAT_fetches] < self->core.ibs.fetch.tag_at &&
           core_quick_access(&self->core, &self->core.itlb, &self->core.l1i, address, false);
}

void front_end_take_fill(struct jaguar *self, const struct message *fill)
{
    struct front_end *front_end = &self->front_end;
    enum fetch_stage stage = front_end->stage;

    if (fill->port == PORT_CODE_WALK) {
        if (!tlb_continue_walk(&self->core.itlb, fill) ||
            tlb_is_walking(&self->core.itlb,
                           core_address(&self->core, front_end->attempt.linear)) ||
            (stage != FETCH_WALKING && stage != FETCH_TRANSLATING))
            return;
        front_end->stage = stage == FETCH_WALKING ? FETCH_READING : stage;
    } else if (l1_fill(&self->core.l1i, fill) && stage == FETCH_FILLING) {
        front_end->stage = FETCH_DONE;
        front_end->attempt.source = fill->source;
    } else if (stage != FETCH_READING || front_end->in_itlb) {
        return;
    }
    front_end->resume_at = self->core.unit.now;
}

static bool fetch_wrong_path(struct jaguar *self)
{
    struct front_end *front_end = &self->front_end;
    bool quick = quick_fetch(self, front_end->wrong_pc);

    if (UNLIKELY(!quick) && !fetch_block(self, front_end->wrong_pc))
        return true;
    self->core.stats[STAT_fetches]++;
    self->core.stats[STAT_wrong_path_fetches]++;
    if (UNLIKELY(!quick))
        end_attempt(self, true);
    front_end->wrong_pc = predictor_guess_next(&self->core.predictor, front_end->wrong_pc);
    if (++front_end->wrong_blocks == front_end->capacity)
        front_end->resume_at = NEVER;
    return true;
}

/* A fetch that is waiting is aborted. One that was about to start is killed. */
NEVER_INLINE void front_end_redirect(struct jaguar *self)
{
    struct front_end *front_end = &self->front_end;

    if (front_end->stage == FETCH_IDLE && front_end->resume_at != NEVER)
        begin_attempt(self, front_end->wrong_pc);
    if (front_end->stage == FETCH_FILLING)
        l1_forget_waiters(&self->core.l1i);
    if (front_end->stage != FETCH_IDLE)
        end_attempt(self, false);
    front_end_restart(self);
}

/* True if the group ends here. */
static bool follow_branch(struct jaguar *self, struct op *branch)
{
    struct front_end *front_end = &self->front_end;
    enum prediction prediction = predictor_run(&self->core.predictor, branch, &front_end->wrong_pc);

    if (UNLIKELY(prediction == MISPREDICTED) &&
        !is_foreseen_ideally(&self->core.uplink, self->core.process_tag, branch->pc)) {
        branch->detail = MISPREDICTED_MARK;
        front_end->path = FETCH_WRONG;
        front_end->wrong_blocks = 0;
        if (!self->core.settings.fetch.wrong_path || !(branch->flags & OP_HAS_PC))
            front_end->resume_at = NEVER;
    } else if (branch->flags & OP_TAKEN) {
        front_end->resume_at = self->core.unit.now + 1 +
                               (prediction == REDIRECTED ? self->core.settings.branch.decode_penalty
                                                         : self->core.settings.fetch.taken_bubble);
    } else {
        return false;
    }
    return true;
}

/* Delivers the run that starts at `first`, up to op `limit`. False if the group ends with it. */
static inline bool deliver_run(struct jaguar *self, const struct op *first, uint64_t limit)
{
    uint64_t *arrives_at = &self->arrives_at[self->fetched % OPS_KEPT];
    uint64_t arrival = self->core.unit.now + self->front_end.depth,
             *budget = &self->core.thread->budget;
    uint64_t count = CONTAINER_OF(first, struct prepared_op, op)->traits.run;
    uint64_t room = min_u64(limit, self->fetchable) - self->fetched;
    struct op *last;

    *budget += (first->flags & OP_NOT_FIRST) != 0;
    count = min_u64(count, min_u64(room, *budget));
    *budget -= count;
#pragma GCC unroll 8
    for (unsigned i = 0; i < LONGEST_RUN; i++) {
        arrives_at[i] = arrival;
        fetch_ahead(CONTAINER_OF(first, struct prepared_op, op) + i);
    }
    self->fetched += count;
    last = &op_numbered(self, self->fetched - 1)->op;
    note_delivered(&self->front_end.range, last);
    if (!last->branch || !follow_branch(self, last))
        return true;
    self->front_end.range.end = 0;
    return false;
}

static void deliver_group(struct jaguar *self, const struct op *op)
{
    struct front_end *front_end = &self->front_end;
    uint64_t limit = self->fetched + LONGEST_GROUP, unused;

    while (deliver_run(self, op, limit)) {
        op = front_end_peek(self);
        if (!thread_may_run(self->core.thread, op) || needs_fetch(&front_end->range, op, &unused) ||
            self->fetched == limit)
            break;
    }
    self->arrives_at[self->fetched % OPS_KEPT] = NEVER;
    front_end->group_ends[front_end->group_count++ % GROUP_RING_SIZE] = self->fetched;
}

static bool has_room(struct jaguar *self)
{
    const struct front_end *front_end = &self->front_end;
    uint64_t oldest = (front_end->group_count - front_end->capacity) % GROUP_RING_SIZE;

    if (front_end->group_ends[oldest] > self->core.dispatched)
        return false;
    if (UNLIKELY(self->fetched - self->retirements_counted > MOST_IN_RING)) {
        count_ops(self);
        return self->fetched - self->retired <= MOST_IN_RING;
    }
    return true;
}

static bool must_yield(const struct jaguar *self, const struct op *op)
{
    return self->core.preempted && !(op->flags & OP_NOT_FIRST) &&
           self->front_end.stage == FETCH_IDLE && self->fetched != self->fetched_at_start;
}

bool front_end_fetch(struct jaguar *self)
{
    struct front_end *front_end = &self->front_end;
    const struct op *op;
    uint64_t address;

    if (front_end->path == FETCH_WRONG)
        return fetch_wrong_path(self);
    if (!has_room(self))
        return false;
    op = front_end_peek(self);
    if (UNLIKELY(!thread_may_run(self->core.thread, op) || must_yield(self, op))) {
        front_end->path = FETCH_STOPPED;
        front_end->resume_at = NEVER;
        self->core.state = CORE_DRAINING;
        return true;
    }
    if (needs_fetch(&front_end->range, op, &address)) {
        bool quick = quick_fetch(self, address);

        if (UNLIKELY(!quick) && !fetch_block(self, address))
            return true;
        note_fetched(&front_end->range, op, address, self->core.block_mask);
        self->core.stats[STAT_fetches]++;
        if (UNLIKELY(!quick))
            end_attempt(self, true);
        if (needs_fetch(&front_end->range, op, &address)) /* it runs on into the next block */
            return true;
    }
    deliver_group(self, op);
    return true;
}
