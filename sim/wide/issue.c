/* An op's steps: its address, its access and its computation. Any of them may park it. */
#include "wide/rules.h"

_Static_assert(NEVER % LARGEST_RING == 0, "an unknown time has its op's place in the ring");

ALWAYS_INLINE uint64_t latest_of_three(struct wide *self, const uint64_t *sources)
{
    uint64_t latest = 0;

#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        uint64_t done = *done_at(self, sources[i]);

        latest = max_u64(latest, sources[i] < NEVER ? sources[i] : done);
    }
    return latest;
}

/* Moves the slot on to the time of its sources. False if that is not known yet. */
ALWAYS_INLINE bool await_sources(struct wide *self, uint64_t number, struct slot *slot,
                                 uint64_t latest)
{
    if (latest >= NEVER) {
        await_op(self, number, latest - NEVER);
        return false;
    }
    slot->at = max_u64(slot->at, latest);
    return true;
}

static bool await_booking(struct wide *self, uint64_t number)
{
    wide_wait_until(self, slot_at(self, number)->at - self->core.settings.core.booking / 2, number);
    return false;
}

/* A locked op goes to the cache once every older store is written, and on most cores only
 * as the oldest. */
static bool await_turn(struct wide *self, uint64_t number)
{
    if ((number == self->retired || self->core.settings.core.early_locks) &&
        slot_at(self, number)->own_store == self->store_queue.oldest) {
        write_buffers_flush(&self->core);
        if (!self->core.write_buffers.in_flight)
            return true;
    }
    wide_wait_in(self, &self->behind_store, number);
    return false;
}

/* Each piece of an access passes through here. */
static bool generate_address(struct wide *self, uint64_t number)
{
    const struct plan *plan = prepared_at(self, number)->plan;
    const struct op *op = op_at(self, number);
    struct slot *slot = slot_at(self, number);

    if (!await_sources(self, number, slot, latest_of_three(self, slot->sources)))
        return false;
    if ((op->flags & OP_STORE) && !slot->progress.offset) {
        store_at(self, slot->own_store)->address_at = slot->at;
        wide_wake_list(self, &slot->progress.first_waiter);
    }
    if (UNLIKELY(op->flags & OP_LOCK) && !slot->progress.offset && !await_turn(self, number))
        return false;
    if (!book_access(self, plan, slot->progress.offset ? 0 : plan->access_entry, &slot->at))
        return await_booking(self, number);
    slot->progress.step = STEP_TRANSLATE;
    return true;
}

/* The calendar does not say who booked what, so the older ops choose again. */
static bool yields_to_older_ops(struct wide *self, uint64_t number, unsigned pipes)
{
    uint64_t now = self->core.unit.now;
    unsigned taken = 0;

    if (pipes & ~(unsigned)day_of(&self->calendar, now)->pipes)
        return false;
    for (uint64_t older = self->retired; older < number; older++) {
        struct op_timing timing = prepared_at(self, older)->timing;

        if (*done_at(self, older) - timing.latency == now && (timing.pipes & ~taken))
            taken |= (unsigned)bit(choose_pipe(timing.pipes & ~taken));
    }
    return !(pipes & ~taken);
}

/* For an op that keeps its pipe, or its divider, for more than a cycle. False if it is parked. */
static NEVER_INLINE bool book_long_computation(struct wide *self, const struct prepared *in,
                                               uint64_t number)
{
    struct calendar *calendar = &self->calendar;
    uint64_t *cycle = &slot_at(self, number)->at;
    unsigned pipe;

    if (in->plan->divides && *cycle == self->core.unit.now)
        *cycle += yields_to_older_ops(self, number, in->timing.pipes);
    pipe = in->plan->divides
               ? calendar_start_divide(calendar, cycle, self->core.unit.now, in->timing)
               : calendar_book_long(calendar, cycle, booking_limit(self), in->timing);

    if (take_pipe(self, in, pipe, *cycle))
        return true;
    if (!in->plan->divides)
        return await_booking(self, number);
    wide_wait_until(self, *cycle, number);
    return false;
}

static NEVER_INLINE bool book_with_ports(struct wide *self, const struct prepared *in,
                                         uint64_t number)
{
    uint64_t *cycle = &slot_at(self, number)->at;
    uint64_t ports = self->core.settings.core.to_int_port;
    unsigned pipe = calendar_book_with_ports(&self->calendar, cycle, booking_limit(self),
                                             in->timing, (unsigned)ports);

    return take_pipe(self, in, pipe, *cycle) || await_booking(self, number);
}

ALWAYS_INLINE bool book_computation(struct wide *self, const struct prepared *in, uint64_t number,
                                    struct slot *slot)
{
    if (UNLIKELY(in->timing.busy > 1) && in->timing.pipes)
        return book_long_computation(self, in, number);
    if (UNLIKELY(in->plan->borrows_ports))
        return book_with_ports(self, in, number);
    return book_short_computation(self, in, &slot->at) || await_booking(self, number);
}

ALWAYS_INLINE void compute(struct wide *self, uint64_t number, struct slot *slot)
{
    const struct prepared *in = prepared_at(self, number);
    const struct op *op = &in->op;
    uint64_t done, latest = latest_of_three(self, slot->sources);

    if (has_later_sources(op))
        latest = max_u64(latest, latest_of_three(self, slot->sources + OP_ADDRESS_SOURCES));
    if (!await_sources(self, number, slot, latest) || !book_computation(self, in, number, slot))
        return;
    *done_at(self, number) = done = slot->at + in->timing.latency;
    if (op->flags & OP_STORE)
        store_at(self, slot->own_store)->data_at = store_data_time(op, slot->at, done);
    for (unsigned i = 0; i < OP_DESTINATIONS; i++) {
        uint64_t *ready = &self->ready[op->destinations[i]];

        *ready = *ready == NEVER + number ? done : *ready;
    }
    wide_wake_list(self, &slot->progress.first_waiter);
}

static NEVER_INLINE bool access_memory(struct wide *self, uint64_t number, const struct slot *slot)
{
    while (slot->progress.step != STEP_COMPUTE)
        if ((slot->progress.step == STEP_ADDRESS && !generate_address(self, number)) ||
            (slot->progress.step == STEP_TRANSLATE && !wide_translate(self, number)) ||
            (slot->progress.step == STEP_ORDER && !wide_order(self, number)) ||
            (slot->progress.step == STEP_READ && !wide_read(self, number)))
            return false;
    return true;
}

void wide_advance_op(struct wide *self, uint64_t number, uint64_t earliest)
{
    struct slot *slot = slot_at(self, number);

    slot->at = max_u64(slot->at, earliest);
    if (slot->progress.step != STEP_COMPUTE && !access_memory(self, number, slot))
        return;
    if (slot->progress.lacks_data)
        end_load(self, prepared_at(self, number), slot);
    compute(self, number, slot);
}
