/* Says whose block, mapping or stack an address is in. Its size follows what is live. */
#ifndef PMUSIM_PROFILE_COUNTING_BLOCK_MAP_H
#define PMUSIM_PROFILE_COUNTING_BLOCK_MAP_H

#include "base/map.h"
#include "base/ranges.h"
#include "trace/heap_event.h"

enum { NO_OWNER = 0, OWNER_BITS = 24 };

/* All zeros is an empty one. */
struct block_map {
    struct map pages; /* of small blocks, by number: a pointer to that page's list */
    size_t empty_pages;
    struct ranges large, mappings; /* a shift holds the order and the owner */
    bool exhausted;
};

struct block_byte {
    uint64_t offset;
    uint32_t owner;
};

/* `owner` is for what the event makes, if anything. */
void block_map_apply(struct block_map *map, const struct heap_event *event, uint32_t owner);

/* A block comes before the mapping that it lies in. */
struct block_byte block_map_find(const struct block_map *map, uint64_t address);

void block_map_free(struct block_map *map);

#endif
