#include "policy/replacement.h"

#include <assert.h>

void replacement_use(struct replacement *replacement, const struct replacement_policy *policy,
                     struct pool *pool)
{
    assert(!(policy->hit_renews && policy->hit));
    replacement->policy = *policy;
    if (policy->victim)
        replacement->busy = POOL_NEW(pool, bool, replacement->ways_per_set);
    replacement->state = policy->create ? policy->create(replacement, pool) : NULL;
}

void replacement_call(struct replacement *replacement, replacement_hook *hook,
                      const struct way *way, struct requester by)
{
    uint64_t set = ~way->tag & (replacement->sets - 1);

    replacement->key = ~way->tag;
    replacement->by = by;
    hook(replacement, set, (uint32_t)(way - &replacement->ways[set * replacement->ways_per_set]));
}

struct way *replacement_ask(struct replacement *replacement, struct way *set, uint64_t key,
                            struct requester by)
{
    uint32_t count = replacement->ways_per_set, chosen;
    bool *busy = replacement->busy, all_are_busy = true;

#pragma GCC unroll 8
    for (uint32_t way = 0; way < count; way++) {
        if (UNLIKELY(!set[way].used))
            return set + way;
        all_are_busy &= busy[way] = set[way].busy;
    }
    if (all_are_busy)
        return NULL;
    replacement->key = key;
    replacement->by = by;
    chosen = replacement->policy.victim(replacement, key & (replacement->sets - 1));
    assert(chosen == NO_VICTIM || (chosen < count && !busy[chosen]));
    return chosen == NO_VICTIM ? NULL : set + chosen;
}

bool replacement_oldest_is_busy(const struct replacement *replacement, const struct way *set)
{
    const struct way *oldest = set;

    for (const struct way *way = set; way < set + replacement->ways_per_set; way++)
        oldest = way->used < oldest->used ? way : oldest;
    return oldest->busy;
}

static NEVER_INLINE struct way *oldest_not_busy(const struct replacement *replacement,
                                                struct way *set)
{
    struct way *victim = NULL;
    uint64_t oldest = UINT64_MAX;
    uint8_t busy_mask = replacement->holds_lines ? UINT8_MAX : 0;

    for (struct way *way = set; way < set + replacement->ways_per_set; way++) {
        /* A busy way is made the youngest by a mask, for the host would mispredict a branch. */
        uint64_t ones_if_busy = -(uint64_t)((way->busy & busy_mask) != 0);
        uint64_t used = way->used | ones_if_busy;

        victim = used < oldest ? way : victim;
        oldest = min_u64(used, oldest);
    }
    return victim;
}

/* `count` is a multiple of WAYS_AT_ONCE. */
static struct way *oldest_of_groups(struct way *set, uint32_t count)
{
    struct way *victim = set;
    uint64_t oldest = UINT64_MAX;

    for (struct way *ways = set; ways < set + count; ways += WAYS_AT_ONCE) {
        uint64_t found = oldest_time_and_way(ways, WAYS_AT_ONCE), used = found / WAYS_AT_ONCE;

        victim = used < oldest ? ways + found % WAYS_AT_ONCE : victim;
        oldest = min_u64(used, oldest);
    }
    return victim;
}

struct way *replacement_any_victim(struct replacement *replacement, struct way *set)
{
    if (FAST_PATHS && replacement->ways_per_set % WAYS_AT_ONCE == 0) {
        struct way *oldest = oldest_of_groups(set, replacement->ways_per_set);

        if (oldest_is_victim(replacement, oldest))
            return oldest;
    }
    return oldest_not_busy(replacement, set);
}
