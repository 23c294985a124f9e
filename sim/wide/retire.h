/* The part of retirement that runs in every cycle, so that the cycle loop has it inline. */
#ifndef PMUSIM_WIDE_RETIRE_H
#define PMUSIM_WIDE_RETIRE_H

#include "wide/stages.h"

enum { RETIREMENT_BATCH = 128 };

/* Before the first op to retire after a cycle in which none did. */
void wide_end_stall(struct wide *self);

/* Retires the ops before `end`, if one of them is sampled or a locked op may be next. */
void wide_retire_with_care(struct wide *self, uint64_t end);

ALWAYS_INLINE bool wide_retire(struct wide *self)
{
    uint64_t now = self->core.unit.now, end = self->retired, mask = self->ring_mask, freed = 0;
    uint64_t place = end & mask, last;

    if (self->done[place] > now)
        return false;
    do {
        freed += self->held[last = place];
        place = ++end & mask;
    } while (self->done[place] <= now &&
             window_entries(freed) < self->core.settings.core.retire_width);
    self->retire_free += freed;
    self->running_alone = false;
    if (self->stall_cause != STAT_cycles_retiring)
        wide_end_stall(self);
    self->retire_records[last].ends_cycle = true;
    if (UNLIKELY(self->tagged_op < end || self->behind_store.has_any))
        wide_retire_with_care(self, end);
    self->retired = end;
    if (UNLIKELY(end - self->retirements_counted >=
                 min_u64(RETIREMENT_BATCH, self->core.ops_to_heap_event)))
        wide_count_ops(self);
    return true;
}

#endif
