/*
 * Which way of a set gives up its place. An empty way always goes first, and a busy one never. Of
 * the rest the oldest goes, unless the policy chooses. That is all that LRU and FIFO need, so they
 * have no hooks and are inlined.
 */
#ifndef PMUSIM_POLICY_REPLACEMENT_H
#define PMUSIM_POLICY_REPLACEMENT_H

#include "base/bits.h"
#include "base/fast_paths.h"
#include "base/pool.h"
#include "base/random.h"
#include "policy/way.h"

struct replacement;

typedef void replacement_hook(struct replacement *replacement, uint64_t set, uint32_t way);

/* From `victim`, only in an L3 that need not hold what passes through it. */
#define NO_VICTIM UINT32_MAX

/* replacement/NAME.c defines one as NAME_replacement. Any member may be left out. */
struct replacement_policy {
    bool hit_renews;      /* in place of `hit`: a way is as old as its last use, and not its fill */
    bool ignores_repeats; /* the array's hints name only ways whose `hit` would do nothing */
    /* Returns its `state`. If the pool fails, no other hook is called. */
    void *(*create)(const struct replacement *replacement, struct pool *pool);
    /* The way has a new line. The access that brought it is not also a hit. */
    replacement_hook *fill;
    replacement_hook *hit;
    /*
     * Chooses a way that is not busy, in a full set that has one. A miss that then has to wait asks
     * again, with no fill in between.
     */
    uint32_t (*victim)(struct replacement *replacement, uint64_t set);
};

extern const struct replacement_policy lru_replacement;

/* By the value of a `replacement` setting. */
extern const struct replacement_policy *const replacement_policies[];

struct replacement {
    uint64_t clock;
    bool holds_lines; /* so that `busy` has a meaning */
    struct replacement_policy policy;
    const struct way *ways;
    uint64_t sets;
    uint32_t ways_per_set;
    struct random random;
    void *state;

    /* For the hook that is being called. */
    uint64_t key;
    struct requester by;
    bool *busy; /* for `victim`: of each way of the set */
};

/* Before the first fill. */
void replacement_use(struct replacement *replacement, const struct replacement_policy *policy,
                     struct pool *pool);

/* Whether the oldest way of the set, which is the proper victim of LRU and FIFO, is busy. */
bool replacement_oldest_is_busy(const struct replacement *replacement, const struct way *set);

/* The parts of what follows that are not inlined. */
void replacement_call(struct replacement *replacement, replacement_hook *hook,
                      const struct way *way, struct requester by);
struct way *replacement_ask(struct replacement *replacement, struct way *set, uint64_t key,
                            struct requester by);
struct way *replacement_any_victim(struct replacement *replacement, struct way *set);

/*
 * Only the order of a set's times matters. So a hot loop over arrays that are all LRU may keep one
 * clock for them in a register: it starts from the latest of their times, and sets them at its end.
 */
static inline uint64_t lru_time(const struct replacement *replacement)
{
    return replacement->clock;
}

static inline void lru_set_time(struct replacement *replacement, uint64_t time)
{
    replacement->clock = time;
}

static inline void lru_renew_at(struct way *way, uint64_t time)
{
    way->used = time;
}

/* replacement_hit(), for an array that is known to be LRU. */
static inline void lru_renew(struct replacement *replacement, struct way *way)
{
    lru_renew_at(way, ++replacement->clock);
}

static inline bool replacement_is_lru(const struct replacement *replacement)
{
    return replacement->policy.hit_renews;
}

static inline bool replacement_has_filled(const struct replacement *replacement)
{
    return replacement->clock != 0;
}

ALWAYS_INLINE void replacement_hit(struct replacement *replacement, struct way *way,
                                   struct requester by)
{
    if (LIKELY(replacement_is_lru(replacement)))
        lru_renew(replacement, way);
    else if (UNLIKELY(replacement->policy.hit))
        replacement_call(replacement, replacement->policy.hit, way, by);
}

enum { WAYS_AT_ONCE = 8 };

/* A way's time above its number, so that one minimum finds both with no branch. */
ALWAYS_INLINE uint64_t oldest_time_and_way(const struct way *ways, unsigned count)
{
    uint64_t oldest = UINT64_MAX;

#pragma GCC unroll 8
    for (unsigned i = 0; i < count; i++)
        oldest = min_u64(oldest, ways[i].used * WAYS_AT_ONCE + i);
    return oldest;
}

static inline bool oldest_is_victim(const struct replacement *replacement, const struct way *oldest)
{
    return LIKELY(!oldest->busy) || !replacement->holds_lines;
}

/* The oldest way that is not busy, or NULL. The usual sizes of set are unrolled. */
ALWAYS_INLINE struct way *replacement_oldest(struct replacement *replacement, struct way *set,
                                             uint32_t ways)
{
    struct way *oldest;

    if (FAST_PATHS && ways == WAYS_AT_ONCE)
        oldest = set + oldest_time_and_way(set, WAYS_AT_ONCE) % WAYS_AT_ONCE;
    else if (FAST_PATHS && ways == 2)
        oldest = set + oldest_time_and_way(set, 2) % WAYS_AT_ONCE;
    else
        return replacement_any_victim(replacement, set);
    return oldest_is_victim(replacement, oldest) ? oldest
                                                 : replacement_any_victim(replacement, set);
}

#endif
