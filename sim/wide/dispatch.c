/* Dispatch: renames an op, gives it its entries, and takes it as far as it can go at once. */
#include "wide/dispatch.h"

#include "wide/rules.h"

void wide_dispatch_init(struct wide *self)
{
    const struct core_settings *core = &self->core.settings.core;

    self->issue_free = self->all_issue_free =
        LANE_GUARDS + lane_with(LANE_ALU, core->alu_scheduler) +
        lane_with(LANE_AGU, core->agu_scheduler) + lane_with(LANE_FP, core->fp_scheduler) +
        lane_with(LANE_STORES, core->store_queue) +
        lane_with(LANE_PENDING_LOADS, core->pending_loads) +
        lane_with(LANE_MULTIPLIES, core->mul_scheduler);
    self->retire_free = LANE_GUARDS + lane_with(LANE_WINDOW, core->window) +
                        lane_with(LANE_LOADS, core->load_queue) +
                        lane_with(LANE_INTEGERS, core->integer_registers) +
                        lane_with(LANE_VECTORS, core->vector_registers) +
                        lane_with(LANE_FLAGS, core->flag_registers) +
                        lane_with(LANE_TAKEN, core->taken_branches);
    self->store_queue.oldest = self->store_queue.end = 1;
    self->tagged_op = self->done[0] = NEVER;
    self->binding_turn = self->plans->first_turn;
    calendar_init(&self->calendar, core);
}

ALWAYS_INLINE uint64_t time_of_three(const struct wide *self, const uint8_t *sources)
{
    return max_u64(max_u64(self->ready[sources[0]], self->ready[sources[1]]),
                   self->ready[sources[2]]);
}

ALWAYS_INLINE uint64_t time_of_later_sources(const struct wide *self, const struct op *op)
{
    return has_later_sources(op) ? time_of_three(self, op->sources + OP_ADDRESS_SOURCES) : 0;
}

ALWAYS_INLINE void set_done(struct wide *self, const struct op *op, uint64_t number, uint64_t done)
{
    unsigned first = op->destinations[0], second = op->destinations[1];

    self->done[number & self->ring_mask] = self->ready[first] = self->ready[second] = done;
    self->ready[0] = 0;
}

ALWAYS_INLINE void note_three_sources(const struct wide *self, const struct op *op,
                                      struct slot *slot, unsigned first)
{
#pragma GCC unroll 3
    for (unsigned i = first; i < first + 3; i++)
        slot->sources[i] = self->ready[op->sources[i]];
}

/* Gives the op a slot, at a step that it has reached in cycle `at`. */
ALWAYS_INLINE struct slot *open_slot(struct wide *self, const struct op *op, uint64_t number,
                                     enum step step, uint64_t at)
{
    struct slot *slot = slot_at(self, number);

    slot->at = at;
    slot->addresses_at = self->store_queue.addresses_at;
    slot->progress =
        (struct progress){ .step = (uint8_t)step,
                           .lacks_data = step != STEP_COMPUTE && (op->flags & OP_LOAD) };
    note_three_sources(self, op, slot, 0);
    if (has_later_sources(op))
        note_three_sources(self, op, slot, OP_ADDRESS_SOURCES);
    set_done(self, op, number, NEVER + number);
    return slot;
}

/* For an op that has tried a short cut. If it is a store, it is the youngest. */
static NEVER_INLINE void go_on_in_slot(struct wide *self, uint64_t number, enum step step,
                                       uint64_t at, uint64_t physical)
{
    struct slot *slot = open_slot(self, op_at(self, number), number, step, at);

    slot->physical = physical;
    slot->own_store = self->store_queue.end - 1;
    slot->older_store = slot->feared_store = 0;
    wide_advance_op(self, number, at);
}

/* An op that is known to lack its address is parked at once. */
static NEVER_INLINE void start_any_access(struct wide *self, const struct prepared *in,
                                          uint64_t number, uint64_t address_at)
{
    struct slot *slot = open_slot(self, &in->op, number, STEP_ADDRESS, self->core.unit.now + 1);

    slot->own_store = self->store_queue.end;
    slot->older_store = slot->feared_store = 0;
    if (LIKELY(!(in->op.flags & OP_PREFETCH)))
        count_access(self->core.stats, &in->op);
    if ((in->op.flags & (OP_LOAD | OP_LOCK)) == OP_LOAD)
        wide_find_older_stores(self, in, slot);
    if (in->op.flags & OP_STORE)
        add_store(self, &in->op, number, max_u64(address_at, slot->at));
    if (address_at >= NEVER)
        await_op(self, number, address_at - NEVER);
    else
        wide_advance_op(self, number, slot->at);
}

/* For an op whose computation could not be booked from `start` on. */
static NEVER_INLINE void compute_later(struct wide *self, const struct prepared *in,
                                       uint64_t number, uint64_t cycle, uint64_t start)
{
    if (start < NEVER || in->route == ROUTE_STORE) {
        go_on_in_slot(self, number, STEP_COMPUTE, cycle, 0);
        return;
    }
    open_slot(self, &in->op, number, STEP_COMPUTE, cycle);
    await_op(self, number, start - NEVER);
}

/* The last step of an op that has needed no slot so far. Returns when it issues, or NEVER. */
ALWAYS_INLINE uint64_t compute_quickly(struct wide *self, const struct prepared *in,
                                       uint64_t number, uint64_t cycle, uint64_t sources)
{
    uint64_t start = max_u64(cycle, sources);

    if (UNLIKELY(!book_short_computation(self, in, &start))) {
        compute_later(self, in, number, cycle, start);
        return NEVER;
    }
    set_done(self, &in->op, number, start + in->timing.latency);
    return start;
}

/* A load that has its access booked, and a store to reckon with. */
static NEVER_INLINE void start_load_among_stores(struct wide *self, const struct prepared *in,
                                                 uint64_t number, uint64_t cycle)
{
    const struct op *op = &in->op;
    uint64_t start = time_of_later_sources(self, op);
    struct slot *slot = open_slot(self, op, number, STEP_TRANSLATE, cycle);

    slot->own_store = self->store_queue.end;
    slot->older_store = slot->feared_store = 0;
    wide_find_older_stores(self, in, slot);
    if (LIKELY(translates_at_once(self, op->address, op->pc, &slot->physical))) {
        slot->at = after_refill(self, op->address, cycle);
        slot->progress.step = STEP_ORDER;
        if (!wide_order(self, number))
            return;
    }
    if (slot->progress.step == STEP_COMPUTE) {
        if (slot->progress.lacks_data)
            end_load(self, in, slot);
        start = max_u64(start, slot->at);
        if (LIKELY(book_short_computation(self, in, &start))) {
            set_done(self, op, number, start + in->timing.latency);
            return;
        }
    }
    wide_advance_op(self, number, slot->at);
}

ALWAYS_INLINE void start_load(struct wide *self, const struct prepared *in, uint64_t number,
                              uint64_t cycle)
{
    const struct op *op = &in->op;
    uint64_t physical;

    if (UNLIKELY(!book_access(self, in->plan, in->plan->access_entry, &cycle))) {
        start_any_access(self, in, number, cycle);
        return;
    }
    count_access(self->core.stats, op);
    if (UNLIKELY(meets_recent_store(self, in) || has_met_stores(self, op->pc))) {
        start_load_among_stores(self, in, number, cycle);
    } else if (UNLIKELY(after_refill(self, op->address, cycle) != cycle ||
                        !translates_at_once(self, op->address, op->pc, &physical))) {
        go_on_in_slot(self, number, STEP_TRANSLATE, cycle, 0);
    } else if (UNLIKELY(!l1_quick_hit(&self->core.l1d, physical, false))) {
        go_on_in_slot(self, number, STEP_READ, cycle, physical);
    } else {
        self->core.stats[STAT_l1d_accesses]++;
        count_loads(&self->core, STAT_load_hits, false, 1);
        end_pending(self, cycle, self->store_queue.addresses_at);
        compute_quickly(self, in, number, cycle + load_latency(self, in),
                        time_of_later_sources(self, op));
    }
}

ALWAYS_INLINE void start_store(struct wide *self, const struct prepared *in, uint64_t number,
                               uint64_t address_at)
{
    const struct op *op = &in->op;
    uint64_t cycle = address_at;
    struct store *store;

    if (UNLIKELY(!book_access(self, in->plan, in->plan->access_entry, &cycle))) {
        start_any_access(self, in, number, address_at);
        return;
    }
    count_access(self->core.stats, op);
    store = add_store(self, op, number, address_at);
    store->address_at = address_at;
    if (UNLIKELY(after_refill(self, op->address, cycle) != cycle ||
                 !translates_at_once(self, op->address, op->pc, store->physical))) {
        go_on_in_slot(self, number, STEP_TRANSLATE, cycle, 0);
        return;
    }
    cycle = compute_quickly(self, in, number, cycle,
                            time_of_three(self, op->sources + OP_ADDRESS_SOURCES));
    if (cycle != NEVER)
        store->data_at = store_data_time(op, cycle, cycle + in->timing.latency);
}

/* Leaves the op the one ALU that it is dealt. */
ALWAYS_INLINE const struct prepared *bound(struct wide *self, struct prepared *in)
{
    if (are_bound_alus(in->timing.pipes))
        in->timing.pipes = (uint16_t)bind_to_alu(&self->binding_turn, in->timing.pipes);
    return in;
}

/* False if the op has no short cut. */
ALWAYS_INLINE bool start_quickly(struct wide *self, struct prepared *in, uint64_t number)
{
    uint64_t earliest = self->core.unit.now + 1, first_three = time_of_three(self, in->op.sources);

    if (in->route == ROUTE_COMPUTE)
        compute_quickly(self, bound(self, in), number, earliest, first_three);
    else if (in->route == ROUTE_LOAD)
        start_load(self, bound(self, in), number, max_u64(earliest, first_three));
    else if (in->route == ROUTE_STORE)
        start_store(self, bound(self, in), number, max_u64(earliest, first_three));
    else if (in->route == ROUTE_MANY_SOURCES)
        compute_quickly(self, bound(self, in), number, earliest,
                        max_u64(first_three, time_of_later_sources(self, &in->op)));
    else if (in->route == ROUTE_ANY_ACCESS)
        start_any_access(self, bound(self, in), number, first_three);
    else
        return false;
    return true;
}

/* A fence runs alone, once every older store has been written. */
static bool may_run_alone(struct wide *self, uint64_t number)
{
    if (self->retired != number)
        return false;
    if (self->store_queue.oldest == self->store_queue.end)
        write_buffers_flush(&self->core);
    self->draining_stores = !stores_are_done(self);
    return !self->draining_stores;
}

static void tag_op(struct wide *self, uint64_t number)
{
    if (!ibs_op_tag(&self->core.ibs, self->core.settings.core.width))
        return;
    self->core.stats[STAT_ibs_ops_tagged]++;
    self->tagged_op = number;
    self->tagged = (struct ibs_op_facts){ .tagged_at = self->core.unit.now };
}

/* Starts the op with no short cut. False if it cannot go yet. */
static NEVER_INLINE bool start_with_care(struct wide *self, struct prepared *in, uint64_t number)
{
    if (in->plan->runs_alone && !may_run_alone(self, number))
        return false;
    self->running_alone = bound(self, in)->plan->runs_alone;
    self->core.dispatched = number;
    if (*self->core.ibs.op.clock >= self->core.ibs.op.tag_at)
        tag_op(self, number);
    if (in->timing.busy > 1 && !in->timing.pipes)
        self->core.held_until = self->core.unit.now + in->timing.busy;
    if (in->op.flags & OP_ACCESS)
        start_any_access(self, in, number, time_of_three(self, in->op.sources));
    else
        go_on_in_slot(self, number, STEP_COMPUTE, self->core.unit.now + 1, 0);
    return true;
}

/* The op after the last of the blocks that one cycle can take from. A fused pair stays whole. */
static inline uint64_t end_of_blocks(struct wide *self, const struct op *op)
{
    uint64_t first = self->core.dispatched, last, end;
    bool spans_two = (op->pc & self->core.block_mask) + op->length > self->core.block_mask + 1 &&
                     !(op->flags & OP_NOT_FIRST);

    while (self->block_ends[self->first_block & self->ring_mask] <= first)
        self->first_block++;
    last = self->first_block + self->core.settings.fetch.dispatch_blocks - 1 - spans_two;
    if (last >= self->block_count)
        return NEVER;
    end = self->block_ends[last & self->ring_mask];
    return end + ((prepared_at(self, end - 1)->timing.flags & TIMING_FUSED) != 0);
}

/* Dispatches ops up to `end`, as far as the width and the room allow. Returns the next. */
ALWAYS_INLINE uint64_t dispatch_up_to(struct wide *self, struct prepared *in, uint64_t end,
                                      bool may_tag)
{
    uint64_t number = self->core.dispatched;
    uint64_t fewest_free = window_entries(self->retire_free) - self->core.settings.core.width;

    do {
        const struct plan *plan = in->plan;
        uint64_t issue_free = self->issue_free - plan->issue;
        uint64_t retire_free = self->retire_free - plan->retire;

        fetch_far_ahead(in);
        if (UNLIKELY(is_overdrawn(issue_free & retire_free))) {
            self->awaited = plan;
            self->stalled = true;
            break;
        }
        self->held[number & self->ring_mask] = plan->retire;
        self->issue_free = issue_free;
        self->retire_free = retire_free;
        if (may_tag || UNLIKELY(!start_quickly(self, in, number))) {
            if (!start_with_care(self, in, number)) {
                self->issue_free += plan->issue;
                self->retire_free += plan->retire;
                self->stalled = true;
                break;
            }
            end = dispatch_is_held(self) ? number + 1 : end;
        }
        if (UNLIKELY(in->op.flags & OP_NOT_LAST))
            self->dispatches_counted++;
        if (UNLIKELY(++in == self->cursor.end))
            in = self->cursor.ring;
    } while (++number < end && window_entries(self->retire_free) != fewest_free);
    return number;
}

static NEVER_INLINE uint64_t dispatch_and_tag(struct wide *self, uint64_t end)
{
    return dispatch_up_to(self, prepared_at(self, self->core.dispatched), end, true);
}

NEVER_INLINE void wide_dispatch_ops(struct wide *self)
{
    uint64_t first = self->core.dispatched, were_free = self->retire_free, end, next;
    struct prepared *in = prepared_at(self, first);

    while (take_arrival(self))
        continue;
    end = min_u64(self->arrived, end_of_blocks(self, &in->op));
    self->stalled = self->draining_stores = false;
    self->awaited = NULL;
    next = UNLIKELY(*self->core.ibs.op.clock + (end - first) > self->core.ibs.op.tag_at)
               ? dispatch_and_tag(self, end)
               : dispatch_up_to(self, in, end, false);
    self->core.dispatched = next;
    *done_at(self, next) = NEVER;
    if (LIKELY(next != first))
        self->binding_turn = self->binding_turn->after_cycle;
    self->slots_used = window_entries(were_free - self->retire_free);
    self->core.stats[STAT_fused_ops] += next - first - self->slots_used;
    self->shortfall = SHORT_BACK_END;
    if (next != end)
        return;
    self->follows_misprediction = was_mispredicted(op_at(self, next - 1));
    if (!dispatch_is_held(self))
        self->shortfall = why_no_op_came(self);
}
