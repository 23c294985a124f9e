/* Building an L3, and the census of its lines that its identities need. */
#include "mem/l3.h"

#include "base/address.h"
#include "cache/lines.h"

static const struct stat_info l3_stats[] = { CLUSTER_STATS(STAT_INFO) };
const struct stat_set l3_stat_set = { "l3", l3_stats, CLUSTER_STAT_COUNT };

static void expect(const struct unit *unit, uint64_t address)
{
    const struct l3 *l3 = CONTAINER_OF(unit, struct l3, unit);
    const struct unit *home = l3->homes[address >> PROCESS_SHIFT];

    directory_expect(&l3->directory, address >> l3->line_shift);
    tags_expect_set(&l3->tags, address >> l3->line_shift);
    home->expect(home, address);
}

void l3_init(struct l3 *l3, unsigned index, const struct settings *settings, struct pool *pool,
             struct random random, const struct measurement *measurement)
{
    const struct l3_settings *own = &settings->l3;
    uint64_t line = settings->machine.line, transactions = L3_WORK_KINDS * own->transactions;

    l3->unit.receive = l3_receive;
    l3->unit.expect = expect;
    l3->coherence = (enum coherence)settings->machine.coherence;
    l3->snooping = (enum snooping)settings->nb.snooping;
    l3->is_inclusive = own->inclusion == L3_INCLUSIVE;
    l3->line_shift = lowest_bit(line);
    l3->first_core = index * (unsigned)settings->machine.cores_per_l3;
    l3->cores_per_l2 = (unsigned)settings->machine.cores_per_l2;
    tags_init_cache(&l3->tags, pool,
                    &(struct cache_settings){ own->size, own->ways, own->replacement }, line,
                    random);
    l3->used_sets = POOL_NEW(pool, bool, l3->tags.set_mask + 1);
    l3->transactions = POOL_NEW(pool, struct l3_transaction, transactions);
    l3->free_list = POOL_NEW(pool, uint16_t, transactions);
    for (; l3->free_list && l3->free_count < transactions; l3->free_count++)
        l3->free_list[l3->free_count] = (uint16_t)l3->free_count;
    l3->most_in_flight = own->transactions;
    l3->link_busy = own->link_busy;
    l3->spread = own->spread;
    l3->forward_latency = own->forward_latency;
    l3->lifetime = cycle_at_time(&l3->unit.clock, own->lifetime);
    l3->array_line_time = transfer_time(line, own->bandwidth);
    l3->home_line_time = transfer_time(line, settings->nb.write_bandwidth);
    monitor_init(&l3->monitor, measurement, &l3->unit, &l3_stat_set, l3->stats, "l3.%u", index);
    monitor_add_signals(&l3->monitor, (struct signal_group){ .prefix = "", .set = &l3_stat_set });
}

void l3_free(struct l3 *l3)
{
    queue_free(&l3->waiting);
    directory_free(&l3->directory);
}

static struct line_counts count_resident(const struct l3 *l3)
{
    struct line_counts counts = { 0 };

    for (uint64_t set = 0; set <= l3->tags.set_mask; set++)
        for (uint32_t way = 0; l3->used_sets[set] && way < l3->tags.ways_per_set; way++) {
            counts.valid += tags_set(&l3->tags, set)[way].state != INVALID;
            counts.prefetched[BY_HARDWARE] += tags_set(&l3->tags, set)[way].prefetched;
        }
    return counts;
}

void l3_start_measuring(struct l3 *l3)
{
    struct line_counts lines = count_resident(l3);

    l3->resident_at_start = lines.valid;
    inherit_prefetches(l3->stats + CLUSTER_l3_prefetches, lines.prefetched[BY_HARDWARE]);
}

enum status l3_check_identities(const struct l3 *l3, struct error *error)
{
    const uint64_t *n = l3->stats;
    const char *unit = l3->monitor.name;
    struct line_counts lines = count_resident(l3);

    CHECK_IDENTITY(unit, n[CLUSTER_l3_lookups],
                   n[CLUSTER_l3_hits] + n[CLUSTER_l3_forwards] + n[CLUSTER_l3_misses] +
                       n[CLUSTER_l3_upgrades],
                   error);
    CHECK_IDENTITY(unit, n[CLUSTER_l3_fills] + l3->resident_at_start,
                   n[CLUSTER_l3_evictions] + n[CLUSTER_l3_removals] + lines.valid, error);
    TRY(check_prefetches(n + CLUSTER_l3_prefetches, lines.prefetched[BY_HARDWARE], unit, error));
    CHECK_IDENTITY(unit,
                   l3->in_flight[L3_REQUEST] + l3->in_flight[L3_PROBE] + queue_length(&l3->waiting),
                   0, error);
    return STATUS_OK;
}
