/* What a core tells its observers of its cycles. Stalls are read off its own statistics. */
#ifndef PMUSIM_CORE_OBSERVED_H
#define PMUSIM_CORE_OBSERVED_H

#include "core/core.h"
#include "stats/calls.h"

/*
 * Call it after a change of thread or of region, with all ops counted. The stalls that are still
 * untold go to the last op to have retired.
 */
void core_switch_outbox(struct core *core);

/* Once a thread is on the core, and before it runs. */
void core_tell_thread(struct core *core);

/* Before the core acts on a signal. */
void core_tell_signal(struct core *core);

static inline bool core_has_heap_to_follow(const struct core *core)
{
    return core->uplink.outbox && core->thread && core->thread->stream->heap;
}

/* The thread's next event, if it is due once so many of its instructions have run; or NULL. */
const struct heap_event *core_take_heap_event(struct core *core, uint64_t instructions);

/* Tells of the events that are due. Call it after core_count_kernel_work(). */
void core_follow_heap(struct core *core);

/* Tells what the op's record has no room for. Bad speculation goes to `before`, if it is a branch.
 */
void core_tell_stalls(struct core *core, uint64_t number, const struct op *op,
                      const struct op *before);

/* Moves the slots that fit to the record of the op that ends their stall. */
ALWAYS_INLINE void record_losses(struct losses *losses, uint64_t set, struct retire_record *record)
{
    FOR_EACH_BIT (loss, losses->untold_set & set) {
        if (UNLIKELY(losses->untold[loss] > MOST_STALL_SLOTS))
            continue;
        record->lost[loss] = (uint8_t)losses->untold[loss];
        losses->untold[loss] = 0;
        losses->untold_set ^= bit(loss);
    }
}

static inline uint64_t untold_stalls(const struct core *core)
{
    return core->stats[STAT_cycles] - core->stats[STAT_cycles_retiring] - core->told.all_stalls;
}

static inline uint64_t untold_refill(const struct core *core)
{
    return core->stats[STAT_cycles_bad_speculation] - core->told.stalls[STALL_bad_speculation];
}

/* Gives the stalls that led up to a cycle to `op`, the first to retire in it, after `before`. */
ALWAYS_INLINE void core_end_stall(struct core *core, uint64_t number, const struct op *op,
                                  const struct op *before, struct retire_record *record)
{
    uint64_t cycles = untold_stalls(core);
    uint64_t in_core = core->stats[STAT_cycles_core] - core->told.stalls[STALL_core];

    if (!cycles || !core->is_observed)
        return;
    in_core = LIKELY(in_core <= MOST_CORE_STALL) ? in_core : 0;
    record->core_stall = (uint8_t)in_core;
    core->told.stalls[STALL_core] += in_core;
    core->told.all_stalls += in_core;
    record_losses(&core->losses,
                  low_bits(COMMON_LOSS_COUNT) ^
                      (untold_refill(core) ? bit(SLOT_lost_speculation) : 0),
                  record);
    if (UNLIKELY(cycles != in_core || core->losses.untold_set))
        core_tell_stalls(core, number, op, before);
}

static inline void core_tell_misprediction(const struct core *core, uint64_t pc)
{
    if (core->uplink.outbox)
        outbox_miss(core->uplink.outbox, MISS_BRANCH, pc, 0);
}

#endif
