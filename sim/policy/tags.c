#include "policy/tags.h"

#include <string.h>

void tags_init(struct tags *tags, struct pool *pool, uint64_t entries, uint64_t ways)
{
    *tags = (struct tags){
        .ways = POOL_NEW(pool, struct way, entries + FINGERPRINTS_AT_ONCE),
        .fingerprints = POOL_NEW(pool, uint8_t, entries + FINGERPRINTS_AT_ONCE),
        .set_mask = entries / ways - 1,
        .ways_per_set = (uint32_t)ways,
    };
    tags->replacement = (struct replacement){ .policy = lru_replacement,
                                              .ways = tags->ways,
                                              .sets = entries / ways,
                                              .ways_per_set = (uint32_t)ways };
}

void tags_init_cache(struct tags *tags, struct pool *pool, const struct cache_settings *cache,
                     uint64_t line, struct random random)
{
    tags_init(tags, pool, cache->size / line, cache->ways);
    tags->replacement.holds_lines = true;
    tags->replacement.random = random;
    replacement_use(&tags->replacement, replacement_policies[built_in_part(cache->replacement)],
                    pool);
}

void tags_add_hints(struct tags *tags, struct pool *pool)
{
    uint64_t count = 512;

    while (count < 4 * tags_size(tags))
        count *= 2;
    tags->hints = POOL_NEW(pool, way_hint, count);
    tags->hint_mask = count - 1;
}

void tags_clear(struct tags *tags)
{
    if (replacement_has_filled(&tags->replacement))
        memset(tags->ways, 0, tags_size(tags) * sizeof *tags->ways);
    lru_set_time(&tags->replacement, 0);
}
