/* Counts the dispatch slots that each cycle leaves empty, by their cause and for an op. */
#ifndef PMUSIM_CORE_LOSSES_H
#define PMUSIM_CORE_LOSSES_H

#include "core/core.h"
#include "core/cursor.h"

/* In a cycle that retires nothing. They go to the next op to retire, as the cycle does. */
ALWAYS_INLINE void core_lose_in_stall(struct core *core, enum loss loss, uint64_t slots)
{
    core->stats[STAT_lost_speculation + loss] += slots;
    core->losses.untold[loss] += slots;
    core->losses.untold_set |= bit(loss);
}

/* In one that retires ops. They go to the last, whose record is NULL if it has been handed over. */
ALWAYS_INLINE void core_lose_while_retiring(struct core *core, enum loss loss, uint64_t slots,
                                            const struct cursor *cursor, uint64_t last,
                                            struct retire_record *record)
{
    core->stats[STAT_lost_speculation + loss] += slots;
    if (LIKELY(record && (unsigned)loss < COMMON_LOSS_COUNT)) {
        record->lost[loss] += (uint8_t)slots;
    } else if (core->is_observed) {
        const struct op *op = cursor_at(cursor, last);

        outbox_stall(core->uplink.outbox,
                     (struct stall_record){
                         .pc = op->pc, .slots = slots, .position = (uint32_t)last, .loss = loss });
    }
}

/* Fetch is waiting for the op of this number, which dispatch will miss only some cycles later. */
static inline void core_note_late_fetch(struct core *core, uint64_t number, bool in_itlb)
{
    core->losses.late_fetches[number % LATE_FETCHES] =
        (struct late_fetch){ number + 1, in_itlb ? SLOT_lost_itlb : SLOT_lost_l1i };
}

/* When the next op has yet to reach dispatch. */
static inline enum loss front_end_loss(const struct core *core)
{
    const struct late_fetch *late = &core->losses.late_fetches[core->dispatched % LATE_FETCHES];

    return late->end == core->dispatched + 1 ? late->loss : SLOT_lost_bandwidth;
}

/* Once the core knows where the line came from that it has waited for. */
static inline void core_place_losses(struct core *core, enum source source)
{
    static const enum loss by_source[] = { [SOURCE_L2] = SLOT_lost_l2,
                                           [SOURCE_L3] = SLOT_lost_l3,
                                           [SOURCE_SAME_CLUSTER] = SLOT_lost_other_cores,
                                           [SOURCE_OTHER_MODULE] = SLOT_lost_other_cores,
                                           [SOURCE_DRAM] = SLOT_lost_dram };
    struct losses *losses = &core->losses;
    enum loss loss = by_source[source];

    if (losses->for_loads)
        core_lose_in_stall(core, loss, losses->for_loads);
    if (losses->for_stores)
        core_lose_in_stall(core, loss == SLOT_lost_other_cores ? loss : SLOT_lost_stores,
                           losses->for_stores);
    losses->for_loads = losses->for_stores = 0;
}

#endif
