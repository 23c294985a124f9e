/* Says whose block, mapping or stack an address is in. Its size follows what is live. */
#ifndef PMUSIM_PROFILE_COUNTING_BLOCK_MAP_H
#define PMUSIM_PROFILE_COUNTING_BLOCK_MAP_H

#include "base/map.h"
#include "base/ranges.h"
#include "trace/heap_event.h"

enum { NO_OWNER = 0, OWNER_BITS = 24, BLOCK_PAGE_BITS = 12, PLAIN_PAGES = 256 };

enum { HINTED_BYTES = 16, BLOCK_HINTS = 1 << 20 };

/* A page that lies all in one large block or mapping, or all in none. */
struct plain_page {
    uint64_t end;     /* its last byte; 0 for no page */
    uint64_t changes; /* the map's, when this was so */
    uint64_t start;   /* of that block */
    uint32_t owner;
};

/* All zeros is an empty one. */
struct block_map {
    struct map pages; /* of small blocks, by number: a pointer to that page's list */
    size_t empty_pages;
    struct ranges large, mappings;              /* a shift holds the order and the owner */
    uint64_t changes;                           /* to those */
    struct plain_page plain_pages[PLAIN_PAGES]; /* lately found */
    bool exhausted;
    uint8_t hints[BLOCK_HINTS]; /* by address: the place in its page's list that was last found */
};

struct block_byte {
    uint64_t offset;
    uint32_t owner;
};

/* `owner` is for what the event makes, if anything. */
void block_map_apply(struct block_map *map, const struct heap_event *event, uint32_t owner);

/* A block comes before the mapping that it lies in. */
struct block_byte block_map_find(const struct block_map *map, uint64_t address);

static inline struct block_byte byte_in_plain_page(const struct plain_page *page, uint64_t address)
{
    return (struct block_byte){ page->owner == NO_OWNER ? 0 : address - page->start, page->owner };
}

/* These two find as that does, and keep plain pages in mind. The first is a part of the second. */
struct block_byte block_map_find_and_note(struct block_map *map, uint64_t address);

static inline struct block_byte block_map_recall(struct block_map *map, uint64_t address)
{
    const struct plain_page *page = &map->plain_pages[(address >> BLOCK_PAGE_BITS) % PLAIN_PAGES];

    if (page->end != (address | low_bits(BLOCK_PAGE_BITS)) || page->changes != map->changes)
        return block_map_find_and_note(map, address);
    return byte_in_plain_page(page, address);
}

/* Starts to bring what such a search will read into the host's cache. */
void block_map_prefetch(const struct block_map *map, uint64_t address);

void block_map_free(struct block_map *map);

#endif
