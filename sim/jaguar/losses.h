/* Finds the cause of a cycle's empty dispatch slots. It must not change while cycles are skipped.
 */
#ifndef PMUSIM_JAGUAR_LOSSES_H
#define PMUSIM_JAGUAR_LOSSES_H

#include "core/losses.h"
#include "jaguar/stages.h"

static inline bool oldest_is_among(const struct jaguar *self, uint64_t slots)
{
    return slots >> self->retired % MAX_WINDOW & 1;
}

static inline bool waits_for_translation(const struct jaguar *self)
{
    const struct load_store *unit = &self->load_store;

    return oldest_is_among(self, unit->walking | unit->lack_walker | unit->translated_late);
}

/* What holds up the oldest op, unless that is a line. */
ALWAYS_INLINE enum loss back_end_loss(const struct jaguar *self)
{
    const struct window *window = &self->window;
    const struct op *oldest;

    if (UNLIKELY(self->retired == self->core.dispatched))
        return window->stalled && !window->draining_stores ? SLOT_lost_stores
                                                           : SLOT_lost_serialising;
    oldest = op_in_slot(self, self->retired % MAX_WINDOW);
    if (UNLIKELY(class_is(oldest->op_class, IS_DIVIDE)))
        return SLOT_lost_divider;
    if (UNLIKELY(waits_for_translation(self)))
        return SLOT_lost_dtlb;
    if (UNLIKELY(!window->stalled || (op_numbered(self, self->core.dispatched)->traits.resources &
                                      bit(RESOURCE_EMPTY_PIPELINE))))
        return SLOT_lost_serialising;
    if (UNLIKELY(oldest_is_among(self, self->load_store.behind_store) ||
                 (!(window->free & INT8_MAX * STORE_ENTRY) &&
                  self->load_store.oldest_sequence < self->retired)))
        return SLOT_lost_stores;
    if (ready_for(window, STEP_PLAIN_ALU) | ready_for(window, STEP_PIPED))
        return SLOT_lost_ports;
    return oldest->flags & OP_LOAD ? SLOT_lost_l1d : SLOT_lost_dependences;
}

static inline bool back_end_takes_no_more(const struct jaguar *self, uint64_t cycle)
{
    return self->window.stalled || self->window.running_alone || cycle < self->core.held_until ||
           (self->core.state != CORE_RUNNING && self->core.dispatched == self->fetched);
}

ALWAYS_INLINE void count_losses(struct jaguar *self, uint64_t cycle, uint64_t slots)
{
    const struct load_store *unit = &self->load_store;
    struct core *core = &self->core;
    enum loss loss;

    if (!back_end_takes_no_more(self, cycle)) {
        loss = was_mispredicted(&op_numbered(self, core->dispatched - 1)->op)
                   ? SLOT_lost_speculation
                   : front_end_loss(core);
    } else if (self->stall_cause == STAT_cycles_memory && !waits_for_translation(self)) {
        *(oldest_is_among(self, unit->filling | unit->lack_buffer | unit->filled)
              ? &core->losses.for_loads
              : &core->losses.for_stores) += slots;
        return;
    } else {
        loss = back_end_loss(self);
    }
    if (self->stall_cause == STAT_cycles_retiring)
        core_lose_while_retiring(core, loss, slots, &self->cursor, self->retired - 1,
                                 self->retirements_counted < self->retired
                                     ? &self->retire_records[(self->retired - 1) % OPS_KEPT]
                                     : NULL);
    else
        core_lose_in_stall(core, loss, slots);
}

#endif
