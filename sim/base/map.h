/* A growing hash table from one 64-bit number to another. All zeros is an empty one. */
#ifndef PMUSIM_BASE_MAP_H
#define PMUSIM_BASE_MAP_H

#include "base/bits.h"
#include "base/random.h"

struct map_entry {
    uint64_t key, value; /* a value of 0 marks an empty entry */
};

struct map {
    struct map_entry *entries;
    size_t count, room;
};

/* The key's value; a new one is 0 and must be changed at once. NULL when out of memory. */
uint64_t *map_at(struct map *map, uint64_t key);

/* Where the search for a key starts. The map must have room. */
static inline size_t map_home(const struct map *map, uint64_t key)
{
    return hash_to_bits(key, lowest_bit(map->room));
}

/* The key's value, or NULL. */
uint64_t *map_find(const struct map *map, uint64_t key);

/* The value of a key that is at its home, as most are; or else 0. */
static inline uint64_t map_guess(const struct map *map, uint64_t key)
{
    const struct map_entry *entry = LIKELY(map->room) ? &map->entries[map_home(map, key)] : NULL;

    return LIKELY(entry && entry->key == key) ? entry->value : 0;
}

/* Leaves it empty, and fit for use. */
void map_free(struct map *map);

#endif
