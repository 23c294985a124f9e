#include "profile/counting/sites.h"

#include <stdlib.h>
#include <string.h>

#define X(name) #name,
const char *const site_count_names[] = { SITE_COUNTS(X) MISS_KINDS(X) };
#undef X

#define X(name) SITE_cycles_##name,
const enum site_count site_count_of_stall[] = { STALL_CAUSES(X) };
#undef X

const enum site_count site_count_of_miss[] = {
    [MISS_L1D] = SITE_l1d_misses,       [MISS_L1I] = SITE_l1i_misses,
    [MISS_DTLB] = SITE_dtlb_misses,     [MISS_ITLB] = SITE_itlb_misses,
    [MISS_L2_DATA] = SITE_l2_misses,    [MISS_L2_OTHER] = SITE_l2_misses,
    [MISS_BRANCH] = SITE_branch_misses,
};

/* The processes share HOT_SITES out, until each is down to the fewest. */
enum { HOT_SITES = 1 << 16, FEWEST_HOT_SITES = 1 << 12 };

void sites_init(struct sites *sites, size_t limit, size_t processes, struct pool *pool)
{
    size_t distinct = 0, owners = 0;

    for (size_t process = 0; process < processes; process++) {
        distinct += sites->alike[process] == process;
        owners = max_u64(owners, sites->alike[process] + 1U);
    }
    sites->limit = limit;
    sites->count_weight = sites->cycle_weight = 1;
    sites->hot_per_process = max_u64(power_of_two_share(HOT_SITES, distinct), FEWEST_HOT_SITES);
    sites->hot_count = sites->hot_per_process * owners;
    sites->hot = POOL_NEW(pool, struct hot_site, sites->hot_count);
    sites->hot_by_process = POOL_NEW(pool, struct hot_site *, processes);
    for (size_t process = 0; !pool->exhausted && process < processes; process++)
        sites->hot_by_process[process] =
            sites->hot + sites->alike[process] * sites->hot_per_process;
}

enum site_count site_count_named(const char *name)
{
    enum site_count count = 0;

    while (count < SITE_COUNT &&
           (*name != *site_count_names[count] || strcmp(name, site_count_names[count]) != 0))
        count++;
    return count;
}

void site_add(struct site *sum, const struct site *site)
{
#pragma GCC unroll 32
    for (unsigned i = 0; i < SITE_COUNT; i++)
        sum->counts[i] += site->counts[i];
}

bool has_share(const uint64_t *counts, const struct site *total, uint64_t share)
{
    uint64_t whole;

    for (unsigned count = 0; count < SITE_COUNT; count++)
        if (__builtin_mul_overflow(counts[count], share, &whole) || whole > total->counts[count])
            return true;
    return false;
}

static struct site *find_or_add(struct sites *sites, uint64_t key)
{
    uint64_t *place = map_at(&sites->places, key & ~sites->dropped_bits);

    if (UNLIKELY(!place || !*place)) {
        if (!place || !LIST_ADD(sites->list, (struct site){ .key = key & ~sites->dropped_bits })) {
            sites->exhausted = true;
            return &sites->lost;
        }
        *place = sites->list.count;
    }
    return &sites->list.items[*place - 1];
}

/*
 * Halves the resolution. Unlike turning newcomers away, this ends the same in whatever order the
 * cores come, so timed and lockstep runs still agree. The list is rebuilt over itself.
 */
static void merge_neighbours(struct sites *sites)
{
    size_t count = sites->list.count;

    sites->dropped_bits = 2 * sites->dropped_bits + 1;
    sites->list.count = 0;
    map_free(&sites->places);
    for (size_t i = 0; i < sites->hot_count; i++)
        if (sites->hot[i].place) /* or the pages of idle entries would be touched */
            sites->hot[i].place = 0;
    for (size_t i = 0; i < count; i++) {
        struct site old = sites->list.items[i];

        site_add(find_or_add(sites, old.key), &old);
    }
}

struct site *sites_search(struct sites *sites, uint64_t key)
{
    for (;;) {
        struct site *site = find_or_add(sites, key);

        if (LIKELY(sites->list.count < sites->limit))
            return site;
        merge_neighbours(sites);
    }
}

struct site *sites_place(struct sites *sites, struct hot_site *hot, uint64_t key)
{
    struct site *site = sites_at(sites, key);

    if (hot->pc == untagged_address(key) && site != &sites->lost)
        hot->place = (uint32_t)(site - sites->list.items) + 1;
    return site;
}

void sites_write_back(struct sites *sites, struct hot_site *hot, unsigned ops, uint64_t pc)
{
    if (ops) {
        uint64_t process = (uint64_t)(hot - sites->hot) >> lowest_bit(sites->hot_per_process);
        uint64_t *counts = sites_near(sites, process, hot->pc)->counts;

        counts[SITE_instructions] += (ops - hot->unfinished) * sites->count_weight;
        counts[SITE_cycles_retiring] += hot->sums.ends_cycle * sites->cycle_weight;
        counts[SITE_cycles_core] += hot->sums.core_stall * sites->cycle_weight;
#pragma GCC unroll 6
        for (unsigned loss = 0; loss < COMMON_LOSS_COUNT; loss++)
            counts[SITE_lost_speculation + loss] += hot->sums.lost[loss] * sites->cycle_weight;
    } else if (sites->has_been_weighed) {
        sites->exhausted |= !LIST_ADD(sites->used, hot);
    }
    *hot = (struct hot_site){ .pc = pc, .place = (pc ^ hot->pc) <= 1 ? hot->place : 0 };
}

/* Gives its pc the wrong last bit, so that its next use comes through sites_write_back(). */
static void vacate(struct sites *sites, struct hot_site *hot)
{
    if (hot->ops)
        sites_write_back(sites, hot, hot->ops, hot->pc);
    hot->pc = (hot->pc | 1) - (uint64_t)(hot - sites->hot) % 2;
}

void sites_weigh(struct sites *sites, uint64_t count_weight, uint64_t cycle_weight)
{
    if (count_weight == sites->count_weight && cycle_weight == sites->cycle_weight)
        return;
    for (size_t i = 0; !sites->has_been_weighed && i < sites->hot_count; i++)
        if (sites->hot[i].pc || i % sites->hot_per_process == 0) /* where pc 0 would lie */
            vacate(sites, &sites->hot[i]);
    for (size_t i = 0; i < sites->used.count; i++)
        vacate(sites, sites->used.items[i]);
    sites->used.count = 0;
    sites->has_been_weighed = true;
    sites->count_weight = count_weight;
    sites->cycle_weight = cycle_weight;
}

/* A radix sort, since qsort() would take as long as a short run. Returns the sorted array. */
static struct map_entry *sort_by_key(struct map_entry *from, struct map_entry *to, size_t count)
{
    uint64_t varying = 0; /* the bits in which keys differ. Other bytes need no pass */

    for (size_t i = 0; i < count; i++)
        varying |= from[i].key ^ from[0].key;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        struct map_entry *spare = from;
        size_t starts[256 + 1] = { 0 };

        if (!(uint8_t)(varying >> shift))
            continue;
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(from[i].key >> shift) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(uint8_t)(from[i].key >> shift)]++] = from[i];
        from = to;
        to = spare;
    }
    return from;
}

const struct map_entry *sites_finish(struct sites *sites, struct pool *pool)
{
    struct map_entry *order;
    size_t count;

    for (struct hot_site *hot = sites->hot; hot < sites->hot + sites->hot_count; hot++)
        if (hot->ops)
            sites_write_back(sites, hot, hot->ops, 0);
    map_free(&sites->places);
    count = sites->list.count;
    order = POOL_NEW(pool, struct map_entry, 2 * count);
    if (!order)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        struct site *site = &sites->list.items[i];

        site->counts[SITE_cycles] = site->counts[SITE_cycles_retiring];
        for (enum stall_cause cause = 0; cause < STALL_CAUSE_COUNT; cause++)
            site->counts[SITE_cycles] += site->counts[site_count_of_stall[cause]];
        order[i] = (struct map_entry){ site->key, i };
    }
    return sort_by_key(order, order + count, count);
}

void sites_free(struct sites *sites)
{
    map_free(&sites->places);
    free(sites->list.items);
    free(sites->used.items);
}
