/* The time that an L2's banks and links take. */
#ifndef PMUSIM_CACHE_L2_LINKS_H
#define PMUSIM_CACHE_L2_LINKS_H

#include "cache/l2_count.h"

static inline uint64_t line_of(const struct l2 *l2, const struct message *message)
{
    return message->address >> l2->line_shift;
}

ALWAYS_INLINE uint64_t use_bank(struct l2 *l2, const struct message *cause, unsigned stat)
{
    uint64_t *free_at = &l2->bank_free_at[line_of(l2, cause) & l2->bank_mask];
    uint64_t delay = unit_reserve(&l2->unit, free_at, 0, l2->settings.bank_busy);

    l2_count_span(l2, cause, stat, delay, l2->settings.bank_busy);
    return delay;
}

/* Returns the delay of a fill, which is at least `delay`. */
static inline uint64_t use_l1d_set(struct l2 *l2, const struct message *fill, uint64_t delay)
{
    uint64_t set = (fill->core - l2->first_core) * (l2->l1d_set_mask + 1) +
                   (line_of(l2, fill) & l2->l1d_set_mask);

    if (!l2->settings.set_busy || fill->port != PORT_DATA)
        return delay;
    return unit_reserve(&l2->unit, &l2->set_free_at[set], delay, l2->settings.set_busy);
}

/* All that is left of that when messages take no time. */
ALWAYS_INLINE void use_bank_at_once(struct l2 *l2, const struct message *cause, unsigned stat)
{
    l2_count_span(l2, cause, stat, 0, l2->settings.bank_busy);
}

/* At most one message a cycle reaches a core, so it can use a line before it is probed for it. */
static inline void send_to_core(struct l2 *l2, const struct message *message, uint64_t delay,
                                uint64_t busy)
{
    delay = unit_reserve(&l2->unit, &l2->link_free_at[message->core], delay, busy);
    unit_send(&l2->unit, l2->cores[message->core], message, delay);
}

static inline struct unit *home_of(const struct l2 *l2, uint64_t address)
{
    return l2->l3 ? l2->l3 : l2->homes[address >> PROCESS_SHIFT];
}

/* So that the host's own misses, on the way of a line and of its victim, overlap. */
static inline void warn_home(const struct l2 *l2, uint64_t address)
{
    const struct unit *home = home_of(l2, address);

    if (home->expect)
        home->expect(home, address);
}

static inline void send_home(struct l2 *l2, const struct message *message, bool with_data)
{
    uint64_t delay = unit_reserve_time(&l2->unit, &l2->home_link_free_at, 0,
                                       with_data ? l2->sending.picoseconds : 0);

    if (with_data)
        l2_count_sending(l2, message, delay);
    unit_send(&l2->unit, home_of(l2, message->address), message, delay);
}

static inline struct line_transfer transfer_at(const struct settings *settings, uint64_t bandwidth)
{
    uint64_t line = settings->machine.line;

    /* Not from the time: that is rounded up, which would add a clock to a whole number of them. */
    return (struct line_transfer){ transfer_time(line, bandwidth),
                                   (line * settings->machine.clock + bandwidth - 1) / bandwidth,
                                   (line * settings->nb.clock + bandwidth - 1) / bandwidth };
}

#endif
