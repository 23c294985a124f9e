/* A set-associative array with its replacement policy, for caches, TLBs and the BTB. */
#ifndef PMUSIM_CACHE_TAGS_H
#define PMUSIM_CACHE_TAGS_H

#include "base/bits.h"
#include "base/pool.h"
#include "base/random.h"
#include "machine/setting_list.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { PRINTS_AT_ONCE = 16 };

struct way {
    uint64_t tag;  /* the key inverted, so that zeroed memory is an empty array */
    uint64_t used; /* when, on the array's own clock; 0 if empty */
    union {
        uint64_t payload; /* a frame or a branch target */
        struct {
            uint32_t holders; /* L2: the L1s with a copy */
            union {
                struct {
                    union {
                        uint8_t owner; /* L2: one more than the holder that may be newer, or 0 */
                        uint8_t watch; /* L1: non-zero while the profiler wants to see its hits */
                    };
                    bool prefetched; /* and not yet used */
                };
                uint16_t watched_or_prefetched;
            };
            uint8_t state; /* enum line_state */
            uint8_t busy;  /* non-zero keeps a cache line from being a victim */
        };
    };
};

struct tags {
    struct way *ways;
    uint8_t *prints;    /* a byte of each way's key, hashed, so that a set is searched at once */
    struct way **hints; /* by a key's low bits, the way where such a key was last seen */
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

static inline uint8_t key_print(uint64_t key)
{
    return (uint8_t)(key * GOLDEN_RATIO_64 >> 56);
}

/* A bit for each of PRINTS_AT_ONCE prints that equals `print`. */
static inline uint64_t matching_prints(const uint8_t *prints, uint8_t print)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)prints), _mm_set1_epi8((char)print)));
#else
    uint64_t matches = 0;

    for (unsigned i = 0; i < PRINTS_AT_ONCE; i++)
        matches |= (uint64_t)(prints[i] == print) << i;
    return matches;
#endif
}

/* It may look past the set's end. That does no harm, for a key is never in another's set. */
static inline struct way *tags_find(const struct tags *tags, uint64_t key)
{
    uint64_t first = (key & tags->set_mask) * tags->ways_per_set, end = first + tags->ways_per_set;

    do {
        FOR_EACH_BIT (i, matching_prints(tags->prints + first, key_print(key)))
            if (LIKELY(tags->ways[first + i].tag == ~key))
                return &tags->ways[first + i];
        first += PRINTS_AT_ONCE;
    } while (UNLIKELY(first < end));
    return NULL;
}

/* One probe, of the way last hinted under `hash`. NULL does not mean that the key is absent. */
static inline struct way *tags_guess_by(const struct tags *tags, uint64_t key, uint64_t hash)
{
    struct way *way = tags->hints[hash & tags->hint_mask];

    return LIKELY(way->tag == ~key) ? way : NULL;
}

static inline void tags_hint_by(struct tags *tags, struct way *way, uint64_t hash)
{
    tags->hints[hash & tags->hint_mask] = way;
}

static inline struct way *tags_guess(const struct tags *tags, uint64_t key)
{
    return tags_guess_by(tags, key, key);
}

static inline void tags_hint(struct tags *tags, struct way *way)
{
    tags_hint_by(tags, way, way_key(way));
}

static inline void tags_touch(struct tags *tags, struct way *way)
{
    if (LIKELY(tags->replacement == REPLACE_LRU))
        way->used = ++tags->clock;
}

static inline void tags_install(struct tags *tags, struct way *way, uint64_t key, uint64_t payload)
{
    *way = (struct way){ .tag = ~key, .used = ++tags->clock, .payload = payload };
    tags->prints[way - tags->ways] = key_print(key);
    if (tags->hints)
        tags_hint(tags, way);
}

static inline void way_clear(struct way *way)
{
    *way = (struct way){ 0 };
}

#endif
