/* A set-associative array, for caches, TLBs and the BTB. It finds keys, and knows no protocol. */
#ifndef PMUSIM_POLICY_TAGS_H
#define PMUSIM_POLICY_TAGS_H

#include "policy/replacement.h"
#include "settings/setting_list.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { FINGERPRINTS_AT_ONCE = 16 };

/* A way's number, small for the host's cache. In a huge array it is cut short, and only wrong. */
typedef uint16_t way_hint;

struct tags {
    struct way *ways;
    uint8_t *fingerprints; /* a byte of each way's key, hashed, so that a set is searched at once */
    way_hint *hints;       /* by a tag's low bits, the way where such a tag was last seen */
    uint64_t hint_mask, set_mask;
    uint32_t ways_per_set;
    struct replacement replacement;
};

/* Its replacement is LRU. */
void tags_init(struct tags *tags, struct pool *pool, uint64_t entries, uint64_t ways);
void tags_init_cache(struct tags *tags, struct pool *pool, const struct cache_settings *cache,
                     uint64_t line, struct random random);

/* Allows tags_guess(): worthwhile for a small array that nearly always hits. */
void tags_add_hints(struct tags *tags, struct pool *pool);

void tags_clear(struct tags *tags);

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

static inline uint8_t key_fingerprint(uint64_t key)
{
    return (uint8_t)(key * GOLDEN_RATIO_64 >> 56);
}

/* A bit for each of FINGERPRINTS_AT_ONCE fingerprints that equals `fingerprint`. */
static inline uint64_t matching_fingerprints(const uint8_t *fingerprints, uint8_t fingerprint)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)fingerprints),
                                                      _mm_set1_epi8((char)fingerprint)));
#else
    uint64_t matches = 0;

    for (unsigned i = 0; i < FINGERPRINTS_AT_ONCE; i++)
        matches |= (uint64_t)(fingerprints[i] == fingerprint) << i;
    return matches;
#endif
}

/* It may look past the set's end. That does no harm, for a key is never in another's set. */
static inline struct way *tags_find(const struct tags *tags, uint64_t key)
{
    uint64_t first = (key & tags->set_mask) * tags->ways_per_set, end = first + tags->ways_per_set;

    do {
        FOR_EACH_BIT (i, matching_fingerprints(tags->fingerprints + first, key_fingerprint(key)))
            if (LIKELY(tags->ways[first + i].tag == ~key))
                return &tags->ways[first + i];
        first += FINGERPRINTS_AT_ONCE;
    } while (UNLIKELY(first < end));
    return NULL;
}

/* Has the host fetch the way that tags_find() will probably look at. */
ALWAYS_INLINE void tags_expect(const struct tags *tags, uint64_t key)
{
    uint64_t first = (key & tags->set_mask) * tags->ways_per_set;
    uint64_t matches = matching_fingerprints(tags->fingerprints + first, key_fingerprint(key));
    uint64_t spare_way = bit(FINGERPRINTS_AT_ONCE); /* so that a miss needs no branch */

    __builtin_prefetch(&tags->ways[first + lowest_bit(matches | spare_way)]);
}

/* Has it fetch a whole set, as far as that is of a usual size. */
static inline void tags_expect_set(const struct tags *tags, uint64_t key)
{
    uint64_t first = (key & tags->set_mask) * tags->ways_per_set;
    uint64_t bytes = min_u64(tags->ways_per_set, FINGERPRINTS_AT_ONCE) * sizeof *tags->ways;

    __builtin_prefetch(&tags->fingerprints[first]);
    for (uint64_t offset = 0; offset <= bytes; offset += 64)
        __builtin_prefetch((const char *)&tags->ways[first] + offset);
}

/* One probe. NULL does not mean that the key is absent. */
static inline struct way *tags_try(const struct tags *tags, uint64_t key, way_hint hint)
{
    return FAST_PATHS && LIKELY(tags->ways[hint].tag == ~key) ? &tags->ways[hint] : NULL;
}

static inline way_hint hint_at(const struct tags *tags, const struct way *way)
{
    return (way_hint)(way - tags->ways);
}

static inline way_hint *tags_hint_for(const struct tags *tags, uint64_t hash)
{
    return &tags->hints[hash & tags->hint_mask];
}

static inline struct way *tags_guess(const struct tags *tags, uint64_t key)
{
    return tags_try(tags, key, *tags_hint_for(tags, ~key));
}

static inline void tags_hint(struct tags *tags, struct way *way)
{
    *tags_hint_for(tags, way->tag) = hint_at(tags, way);
}

/* An empty way if there is one. NULL if every way is busy, or if the line is to bypass an L3. */
ALWAYS_INLINE struct way *cache_victim(struct tags *tags, uint64_t key, struct requester by)
{
    if (UNLIKELY(tags->replacement.policy.victim))
        return replacement_ask(&tags->replacement, tags_set(tags, key), key, by);
    return replacement_oldest(&tags->replacement, tags_set(tags, key), tags->ways_per_set);
}

/* A hit. The access that installs a way must not also touch it. */
ALWAYS_INLINE void cache_touch(struct tags *tags, struct way *way, struct requester by)
{
    replacement_hit(&tags->replacement, way, by);
}

ALWAYS_INLINE void install_for(struct tags *tags, struct way *way, uint64_t key, uint64_t payload,
                               struct requester by)
{
    way->tag = ~key;
    way->payload = payload;
    if (tags->hints)
        tags_hint(tags, way);
    tags->fingerprints[way - tags->ways] = key_fingerprint(key);
    lru_renew(&tags->replacement, way);
    if (UNLIKELY(tags->replacement.policy.fill))
        replacement_call(&tags->replacement, tags->replacement.policy.fill, way, by);
}

ALWAYS_INLINE void cache_install(struct tags *tags, struct way *way, uint64_t key,
                                 struct requester by)
{
    install_for(tags, way, key, 0, by);
}

/* The same three, for no one in particular. */
ALWAYS_INLINE struct way *tags_victim(struct tags *tags, uint64_t key)
{
    return cache_victim(tags, key, (struct requester){ 0 });
}

ALWAYS_INLINE void tags_touch(struct tags *tags, struct way *way)
{
    cache_touch(tags, way, (struct requester){ 0 });
}

static inline void tags_install(struct tags *tags, struct way *way, uint64_t key, uint64_t payload)
{
    install_for(tags, way, key, payload, (struct requester){ 0 });
}

static inline void way_clear(struct way *way)
{
    *way = (struct way){ 0 };
}

#endif
