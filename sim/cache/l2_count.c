#include "cache/l2_count.h"

static const struct stat_info l2_stats[] = { L2_STATS(STAT_INFO) };
const struct stat_set l2_stat_set = { "l2", l2_stats, L2_STAT_COUNT };

void l2_init_monitor(struct l2 *l2, unsigned index, const struct measurement *measurement)
{
    monitor_init(&l2->monitor, measurement, &l2->unit, &l2_stat_set, l2->stats, "l2.%u", index);
    l2->monitor.outbox = outbox_open(measurement->observers, index, measurement->pool);
    if (l2->monitor.outbox) /* for good: the L2 leaves out by itself what is not measured */
        outbox_switch(l2->monitor.outbox, 0, true);
    monitor_add_signals(&l2->monitor, (struct signal_group){ .prefix = "",
                                                             .set = &l2_stat_set,
                                                             .first = L2_STAT_COUNT,
                                                             .slices = L2_SLICES });
    monitor_add_signals(&l2->monitor,
                        (struct signal_group){ .prefix = "dwords.",
                                               .set = &l2_stat_set,
                                               .scale = (unsigned)bit(l2->line_shift) / 8 });
}

void l2_subscribe(struct l2 *l2, const struct message *subscription)
{
    l2->own_subscription[subscription->core] = subscription->address;
    l2->any_subscription[subscription->core] = subscription->value;
    l2->subscribed = 0;
    l2->any_subscribers |= subscription->value ? bit(subscription->core) : 0;
    for (unsigned core = 0; core < MAX_CORES; core++)
        l2->subscribed |= l2->own_subscription[core] | l2->any_subscription[core];
}

/* A core numbers its signals from the L2s thus: its own statistics, then anyone's. */
void l2_signal(struct l2 *l2, enum message_kind kind, unsigned for_core, unsigned stat,
               uint64_t amount, uint64_t delay)
{
    struct message signal = { .kind = kind, .tag = (uint16_t)stat, .value = amount };

    if (l2->own_subscription[for_core] & l2_stat_bit(stat))
        unit_send(&l2->unit, l2->cores[for_core], &signal, delay);
    signal.tag += L2_STAT_COUNT;
    FOR_EACH_BIT (core, l2->any_subscribers)
        if (l2->any_subscription[core] & l2_stat_bit(stat))
            unit_send(&l2->unit, l2->cores[core], &signal, delay);
}

void l2_count_sending(struct l2 *l2, const struct message *message, uint64_t delay)
{
    l2_count_span(l2, message, STAT_l2_transfer_cycles, delay, l2->sending.cycles);
    l2_count_many(l2, message, STAT_l2_send_clocks, l2->sending.home_clocks);
    if (message->kind == MESSAGE_PROBE_REPLY &&
        (message->cause == CAUSE_SHARED_FORWARD || message->cause == CAUSE_FORWARD))
        l2_count_span(l2, message, STAT_l2_supply_cycles, delay, l2->sending.cycles);
}

void l2_start_measuring(struct l2 *l2)
{
    struct line_counts lines = count_lines(&l2->tags);

    l2->resident_at_start = lines.valid;
    inherit_prefetches(l2->stats + STAT_l2_prefetches, lines.prefetched[BY_HARDWARE]);
}

enum status l2_check_identities(const struct l2 *l2, struct error *error)
{
    const uint64_t *n = l2->stats;
    const char *unit = l2->monitor.name;
    struct line_counts lines = count_lines(&l2->tags);

    CHECK_IDENTITY(unit, n[STAT_l2_lookups],
                   n[STAT_l2_hits] + n[STAT_l2_misses] + n[STAT_l2_joins] + n[STAT_l2_upgrades],
                   error);
    CHECK_IDENTITY(unit, n[STAT_l2_fills] + l2->resident_at_start,
                   n[STAT_l2_clean_evictions] + n[STAT_l2_writebacks] + n[STAT_l2_invalidations] +
                       lines.valid,
                   error);
    CHECK_IDENTITY(unit, n[STAT_l2_fills] + n[STAT_l2_granted_upgrades],
                   n[STAT_l2_code_found_i] + n[STAT_l2_load_found_i] + n[STAT_l2_store_found_i] +
                       n[STAT_l2_prefetches] + n[STAT_l2_upgrades],
                   error);
    TRY(check_prefetches(n + STAT_l2_prefetches, lines.prefetched[BY_HARDWARE], unit, error));
    CHECK_IDENTITY(unit, l2->requests_in_flight + l2->snoops_in_flight + queue_length(&l2->waiting),
                   0, error);
    return STATUS_OK;
}
