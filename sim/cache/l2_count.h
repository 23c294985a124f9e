/* How an L2 counts, and passes counts on to the cores whose counters watch it. */
#ifndef PMUSIM_CACHE_L2_COUNT_H
#define PMUSIM_CACHE_L2_COUNT_H

#include "cache/l2.h"

void l2_init_monitor(struct l2 *l2, unsigned index, const struct measurement *measurement);
void l2_subscribe(struct l2 *l2, const struct message *subscription);

void l2_signal(struct l2 *l2, enum message_kind kind, unsigned for_core, unsigned stat,
               uint64_t amount, uint64_t delay);

ALWAYS_INLINE void l2_add(struct l2 *l2, const struct message *cause, unsigned stat,
                          uint64_t amount)
{
    uint64_t bank = (cause->address >> l2->line_shift) & l2->bank_mask;
    uint64_t slice =
        (uint64_t)(cause->core - l2->first_counted_core) % L2_SLICE_CORES * L2_SLICE_BANKS +
        bank % L2_SLICE_BANKS;

    l2->stats[stat] += amount;
    l2->stats[(1 + slice) * L2_STAT_COUNT + stat] += amount;
}

ALWAYS_INLINE void l2_count_many(struct l2 *l2, const struct message *cause, unsigned stat,
                                 uint64_t amount)
{
    l2_add(l2, cause, stat, amount);
    if (UNLIKELY(l2->subscribed & l2_stat_bit(stat)))
        l2_signal(l2, MESSAGE_SIGNAL, cause->core, stat, amount, 0);
}

ALWAYS_INLINE void l2_count(struct l2 *l2, const struct message *cause, unsigned stat)
{
    l2_count_many(l2, cause, stat, 1);
}

/* A line goes to the northbridge, starting after `delay`. */
void l2_count_sending(struct l2 *l2, const struct message *message, uint64_t delay);

/* Watchers see `change` more in every cycle from `delay` on. The statistic itself is not moved. */
ALWAYS_INLINE void l2_change_level(struct l2 *l2, const struct message *cause, unsigned stat,
                                   int change, uint64_t delay)
{
    if (UNLIKELY(l2->subscribed & l2_stat_bit(stat)))
        l2_signal(l2, MESSAGE_SIGNAL_LEVEL, cause->core, stat, (uint64_t)(int64_t)change, delay);
}

/* One in each of `cycles` cycles, starting after `delay`. */
ALWAYS_INLINE void l2_count_span(struct l2 *l2, const struct message *cause, unsigned stat,
                                 uint64_t delay, uint64_t cycles)
{
    l2_add(l2, cause, stat, cycles);
    l2_change_level(l2, cause, stat, 1, delay);
    l2_change_level(l2, cause, stat, -1, delay + cycles);
}

#endif
