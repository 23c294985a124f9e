/* A set-associative array with its replacement policy, for caches, TLBs and the BTB. */
#ifndef PMUSIM_CACHE_TAGS_H
#define PMUSIM_CACHE_TAGS_H

#include "base/bits.h"
#include "base/pool.h"
#include "base/random.h"
#include "machine/setting_list.h"

struct way {
    uint64_t tag;  /* the key inverted, so that zeroed memory is an empty array */
    uint64_t used; /* when, on the array's own clock; 0 if empty */
    union {
        uint64_t payload; /* a frame or a branch target */
        struct {
            uint32_t holders; /* L2: the L1s with a copy */
            union {
                uint8_t owner; /* L2: one more than the holder that may have newer data, or 0 */
                uint8_t watch; /* L1: non-zero while the profiler wants to see the line's hits */
            };
            uint8_t state;   /* enum line_state */
            uint8_t busy;    /* non-zero keeps a cache line from being a victim */
            bool prefetched; /* and not yet used */
        };
    };
};

struct tags {
    struct way *ways;
    uint32_t *hints; /* by a key's low bits, the way where such a key was last seen */
    uint64_t hint_mask, set_mask, clock;
    uint32_t ways_per_set;
    enum replacement replacement;
    bool holds_lines; /* so that `busy` has a meaning */
    struct random random;
};

void tags_init(struct tags *tags, struct pool *pool, uint64_t entries, uint64_t ways);
void tags_init_cache(struct tags *tags, struct pool *pool, const struct cache_settings *cache,
                     uint64_t line, struct random random);

/* Allows tags_guess(): worthwhile for a small array that nearly always hits. */
void tags_add_hints(struct tags *tags, struct pool *pool);

/* An empty way if there is one. NULL if every way of the set is busy. */
struct way *tags_victim(struct tags *tags, uint64_t key);

uint64_t tags_count_valid_lines(const struct tags *tags);

static inline uint64_t tags_size(const struct tags *tags)
{
    return (tags->set_mask + 1) * tags->ways_per_set;
}

static inline uint64_t way_key(const struct way *way)
{
    return ~way->tag;
}

static inline struct way *tags_set(const struct tags *tags, uint64_t key)
{
    return tags->ways + (key & tags->set_mask) * tags->ways_per_set;
}

static inline struct way *tags_find(const struct tags *tags, uint64_t key)
{
    struct way *way = tags_set(tags, key);

    for (const struct way *end = way + tags->ways_per_set; way < end; way++)
        if (way->tag == ~key)
            return way;
    return NULL;
}

/* One probe. NULL does not mean that the key is absent. */
static inline struct way *tags_guess(const struct tags *tags, uint64_t key)
{
    struct way *way = tags->ways + tags->hints[key & tags->hint_mask];

    return LIKELY(way->tag == ~key) ? way : NULL;
}

static inline void tags_hint(struct tags *tags, const struct way *way)
{
    tags->hints[way_key(way) & tags->hint_mask] = (uint32_t)(way - tags->ways);
}

static inline void tags_touch(struct tags *tags, struct way *way)
{
    if (LIKELY(tags->replacement == REPLACE_LRU))
        way->used = ++tags->clock;
}

static inline void tags_install(struct tags *tags, struct way *way, uint64_t key, uint64_t payload)
{
    *way = (struct way){ .tag = ~key, .used = ++tags->clock, .payload = payload };
    if (tags->hints)
        tags_hint(tags, way);
}

static inline void way_clear(struct way *way)
{
    *way = (struct way){ 0 };
}

#endif
