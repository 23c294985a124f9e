/* When a core has work, and the loop that runs it, which every engine that keeps time shares. */
#ifndef PMUSIM_CORE_WAKING_H
#define PMUSIM_CORE_WAKING_H

#include "core/core.h"

/* Lockstep wakes a halted core too, but its time must not run past the end of the run. */
static inline bool core_was_woken_in_vain(const struct core *core)
{
    const struct unit *unit = &core->unit;

    return core->state == CORE_HALTED && unit->next_mail > unit->now && unit->next_work > unit->now;
}

/* A deadline that has passed wakes no one. */
static inline uint64_t sooner(uint64_t best, uint64_t deadline, uint64_t now)
{
    return deadline > now ? min_u64(best, deadline) : best;
}

/* `pass` counts so many cycles like the last that ran. Timers fire at their own cycles. */
ALWAYS_INLINE void core_pass_to(struct core *core, uint64_t cycle,
                                void (*pass)(struct core *core, uint64_t cycles))
{
    for (;;) {
        uint64_t until = min_u64(cycle, core->monitor.next_timer);

        if (until > core->accounted)
            pass(core, until - core->accounted);
        if (core->monitor.next_timer > cycle)
            return;
        core_count_ops(core);
        monitor_fire_timer(&core->monitor);
    }
}

/*
 * Runs the core to its horizon. `step` runs and counts one cycle, and says whether the next may
 * differ. If not, `deadline` says when one may.
 */
ALWAYS_INLINE void core_advance(struct core *core, bool (*step)(struct core *core),
                                uint64_t (*deadline)(struct core *core),
                                void (*catch_up)(struct core *core, uint64_t cycle))
{
    struct unit *unit = &core->unit;
    uint64_t next = unit->now;

    if (core_was_woken_in_vain(core))
        return;
    do {
        bool acted;

        unit->now = next;
        if (UNLIKELY(next != core->accounted || next >= core->monitor.next_timer))
            catch_up(core, next);
        if (UNLIKELY(unit->next_mail <= next))
            unit_take_mail(unit);
        for (;; unit->now = next) {
            acted = step(core);
            next = core->accounted;
            if (UNLIKELY(!acted || next >= unit->horizon || next >= unit->next_mail ||
                         next >= core->monitor.next_timer))
                break;
        }
        unit->next_work = acted ? next : deadline(core);
        next = min_u64(unit->next_work, unit->next_mail);
    } while (next < unit->horizon);
}

#endif
