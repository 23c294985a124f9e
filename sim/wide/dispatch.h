/* The part of dispatch that runs in every cycle: whether any op can go, and if not, why. */
#ifndef PMUSIM_WIDE_DISPATCH_H
#define PMUSIM_WIDE_DISPATCH_H

#include "wide/stages.h"

void wide_dispatch_init(struct wide *self);

/* Once an op has arrived. */
void wide_dispatch_ops(struct wide *self);

static inline bool dispatch_is_held(const struct wide *self)
{
    return self->core.unit.now < self->core.held_until || self->running_alone;
}

static inline enum shortfall why_no_op_came(const struct wide *self)
{
    if (self->follows_misprediction)
        return SHORT_BAD_SPECULATION;
    return self->core.state == CORE_RUNNING || self->core.dispatched != self->predicted
               ? SHORT_FRONT_END
               : SHORT_BACK_END;
}

static inline bool take_arrival(struct wide *self)
{
    const struct arrival *arrival = arrival_at(self, self->arrived);

    if (self->arrived == self->fetched || arrival->cycle > self->core.unit.now)
        return false;
    self->arrived = arrival->end;
    return true;
}

ALWAYS_INLINE bool wide_dispatch(struct wide *self)
{
    uint64_t first = self->core.dispatched;
    const struct plan *awaited = self->awaited;

    self->slots_used = 0;
    if (UNLIKELY(dispatch_is_held(self) || self->core.unit.now < self->flushed_until)) {
        self->stalled = self->draining_stores = false;
        self->awaited = NULL;
        self->shortfall = dispatch_is_held(self) ? SHORT_BACK_END : SHORT_BAD_SPECULATION;
        return false;
    }
    if (first == self->arrived && !take_arrival(self)) {
        self->shortfall = why_no_op_came(self);
        return false;
    }
    if (awaited &&
        is_overdrawn((self->issue_free - awaited->issue) & (self->retire_free - awaited->retire)))
        return false;
    wide_dispatch_ops(self);
    return self->core.dispatched != first;
}

#endif
