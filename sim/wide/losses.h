/* Finds the cause of a cycle's empty dispatch slots. It must not change while cycles are skipped.
 */
#ifndef PMUSIM_WIDE_LOSSES_H
#define PMUSIM_WIDE_LOSSES_H

#include "core/losses.h"
#include "wide/stages.h"

/* A chain leaves its pipes free between its steps, or leaves some of them free throughout. */
static inline bool pipes_are_booked_up(struct wide *self, unsigned pipes)
{
    uint64_t now = self->core.unit.now;

    return pipes && !(pipes & ~(unsigned)(day_of(&self->calendar, now + 1)->pipes &
                                          day_of(&self->calendar, now + 2)->pipes));
}

static inline bool waits_for_translation(const struct wide *self)
{
    return self->translated_late[self->retired & self->ring_mask] == self->retired + 1;
}

/* What holds up the oldest op, unless that is a line. */
ALWAYS_INLINE enum loss back_end_loss(struct wide *self, bool has_retired)
{
    const struct prepared *oldest = prepared_at(self, self->retired);

    if (UNLIKELY(self->retired == self->core.dispatched))
        return self->awaited ? SLOT_lost_stores : SLOT_lost_serialising;
    if (UNLIKELY(oldest->plan->divides))
        return SLOT_lost_divider;
    if (oldest->op.flags & OP_ACCESS) {
        if (UNLIKELY(waits_for_translation(self)))
            return SLOT_lost_dtlb;
        if (UNLIKELY(oldest->op.flags & OP_LOCK))
            return SLOT_lost_serialising;
    }
    if (UNLIKELY(!self->awaited))
        return SLOT_lost_serialising;
    if (UNLIKELY(self->behind_store.has_any || self->store_queue.end - self->store_queue.oldest ==
                                                   self->core.settings.core.store_queue) &&
        store_has_retired(self, self->store_queue.oldest))
        return SLOT_lost_stores;
    if (has_retired && pipes_are_booked_up(self, oldest->timing.pipes))
        self->op_short_of_pipes = self->retired + 1;
    if (self->op_short_of_pipes == self->retired + 1)
        return SLOT_lost_ports;
    return oldest->op.flags & OP_LOAD ? SLOT_lost_l1d : SLOT_lost_dependences;
}

ALWAYS_INLINE void wide_count_losses(struct wide *self, uint64_t slots)
{
    struct core *core = &self->core;
    bool has_retired = self->stall_cause == STAT_cycles_retiring;
    enum loss loss = SLOT_lost_speculation;

    if (self->shortfall == SHORT_FRONT_END) {
        loss = front_end_loss(core);
    } else if (self->shortfall == SHORT_BACK_END) {
        if (self->stall_cause == STAT_cycles_memory && !waits_for_translation(self)) {
            *(oldest_has_missed(self) ? &core->losses.for_loads : &core->losses.for_stores) +=
                slots;
            return;
        }
        loss = back_end_loss(self, has_retired);
    }
    if (has_retired)
        core_lose_while_retiring(core, loss, slots, &self->cursor, self->retired - 1,
                                 self->retirements_counted < self->retired
                                     ? &self->retire_records[(self->retired - 1) & self->ring_mask]
                                     : NULL);
    else
        core_lose_in_stall(core, loss, slots);
}

#endif
