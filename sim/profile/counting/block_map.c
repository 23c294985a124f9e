/*
 * A small block is listed in each page that it touches. One that is freed keeps its place, since
 * allocators mostly hand the same address out again.
 */
#include "profile/counting/block_map.h"

#include "base/host_thread.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BITS = BLOCK_PAGE_BITS,
    PAGE_BYTES = 1 << PAGE_BITS,
    FIRST_ROOM = 4,
    FEWEST_SWEPT = 1024
};

struct small_block {
    int32_t start, end; /* from the page's start */
    uint32_t owner;     /* NO_OWNER once it is freed */
};

struct page_blocks {
    uint32_t count, room, live;
    struct small_block blocks[]; /* in order, and none overlaps another */
};

static struct page_blocks *page_of(uint64_t value)
{
    return (struct page_blocks *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
}

/* The first that ends after the byte. A page's blocks are mostly spread evenly. */
static inline uint32_t first_past(const struct page_blocks *page, int32_t byte)
{
    uint32_t place = byte > 0 ? (uint32_t)byte * page->count / PAGE_BYTES : 0;

    if (!page->count || page->blocks[page->count - 1].end <= byte)
        return page->count;
    while (page->blocks[place].end <= byte)
        place++;
    while (place && page->blocks[place - 1].end > byte)
        place--;
    return place;
}

/* It has room for one more. NULL when out of memory. */
static struct page_blocks *roomy_page(struct block_map *map, uint64_t number)
{
    uint64_t *value = map_find(&map->pages, number);
    struct page_blocks *old = value ? page_of(*value) : NULL, *page;
    const uint32_t room = old ? old->room + old->room / 2 : FIRST_ROOM;

    if (old && old->count < old->room)
        return old;
    if (!(page = realloc(old, sizeof *page + room * sizeof *page->blocks)))
        return NULL;
    if (!value && !(value = map_at(&map->pages, number))) {
        free(page);
        return NULL;
    }
    page->room = room;
    if (!old) {
        page->count = page->live = 0;
        map->empty_pages++;
        map->plain_pages[number % PLAIN_PAGES].end = 0;
    }
    *value = (uintptr_t)page;
    return page;
}

static void add_to_page(struct block_map *map, uint64_t number, struct small_block block)
{
    struct page_blocks *page = roomy_page(map, number);
    uint32_t first, end;

    if (!page) {
        map->exhausted = true;
        return;
    }
    map->empty_pages -= !page->live++;
    first = end = first_past(page, block.start);
    for (; end < page->count && page->blocks[end].start < block.end; end++)
        page->live -= page->blocks[end].owner != NO_OWNER;
    if (end != first + 1)
        memmove(page->blocks + first + 1, page->blocks + end, (page->count - end) * sizeof block);
    page->blocks[first] = block;
    page->count += first + 1 - end;
}

static void add_small(struct block_map *map, uint64_t start, uint64_t size, uint32_t owner)
{
    int32_t from = (int32_t)(start % PAGE_BYTES), to = from + (int32_t)size;

    for (uint64_t number = start >> PAGE_BITS; to > 0; from -= PAGE_BYTES, to -= PAGE_BYTES)
        add_to_page(map, number++, (struct small_block){ from, to, owner });
}

/* Frees the pages that have no block, or that have a byte between `start` and `end`. */
static void sweep(struct block_map *map, uint64_t start, uint64_t end)
{
    struct map kept = { 0 };

    for (size_t i = 0; i < map->pages.room; i++) {
        const struct map_entry entry = map->pages.entries[i];
        const bool stays = entry.value && page_of(entry.value)->live &&
                           (entry.key < start >> PAGE_BITS || entry.key << PAGE_BITS >= end);
        uint64_t *place = stays ? map_at(&kept, entry.key) : NULL;

        map->exhausted |= stays && !place;
        if (place)
            *place = entry.value;
        else
            free(page_of(entry.value));
    }
    map_free(&map->pages);
    map->pages = kept;
    map->empty_pages = 0;
}

/* Returns the block's end, or 0 if no live one starts there. */
static int32_t free_in_page(struct block_map *map, uint64_t number, int32_t start)
{
    const uint64_t *value = map_find(&map->pages, number);
    struct page_blocks *page = value ? page_of(*value) : NULL;
    const uint32_t place = page ? first_past(page, start) : 0;

    if (!page || place == page->count || page->blocks[place].start != start ||
        page->blocks[place].owner == NO_OWNER)
        return 0;
    page->blocks[place].owner = NO_OWNER;
    map->empty_pages += !--page->live;
    return page->blocks[place].end;
}

static bool free_small(struct block_map *map, uint64_t address)
{
    uint64_t number = address >> PAGE_BITS;
    int32_t start = (int32_t)(address % PAGE_BYTES);
    const int32_t end = free_in_page(map, number, start);

    for (int32_t left = end - PAGE_BYTES; left > 0; left -= PAGE_BYTES)
        free_in_page(map, ++number, start -= PAGE_BYTES);
    if (map->empty_pages > FEWEST_SWEPT + map->pages.count / 2)
        sweep(map, 0, 0);
    return end != 0;
}

/* What was made after the event stays. */
static void clear_earlier(struct block_map *map, struct ranges *ranges, uint64_t start,
                          uint64_t end, uint64_t order)
{
    map->changes++;
    for (const struct range *found; (found = ranges_find(ranges, start, end));) {
        const uint64_t stop = min_u64(found->end, end);

        if (found->shift >> OWNER_BITS <= order)
            map->exhausted |= !ranges_clear(ranges, start, stop);
        start = stop;
    }
}

static void add_range(struct block_map *map, struct ranges *ranges, const struct heap_event *event,
                      uint32_t owner)
{
    map->changes++;
    map->exhausted |=
        !ranges_set(ranges, (struct range){ event->address, event->address + event->size,
                                            .shift = event->order << OWNER_BITS | owner });
}

static void free_block(struct block_map *map, const struct heap_event *event)
{
    const struct range *large;

    if (free_small(map, event->address))
        return;
    large = ranges_find(&map->large, event->address, event->address + 1);
    if (large && large->start == event->address)
        clear_earlier(map, &map->large, large->start, large->end, event->order);
}

static void copy_ranges(struct block_map *map, struct ranges *ranges,
                        const struct heap_event *event)
{
    const uint64_t end = event->address + event->size;
    const struct range *found;

    map->changes++;
    for (uint64_t start = event->address; (found = ranges_find(ranges, start, end));) {
        const struct range copy = { found->start + event->shift, found->end + event->shift,
                                    .shift = found->shift };

        start = found->end;
        if (copy.start - event->address >= event->size)
            map->exhausted |= !ranges_set(ranges, copy);
    }
}

static void copy_all(struct block_map *map, const struct heap_event *event)
{
    LIST(struct map_entry) pages = { 0 };

    for (size_t i = 0; i < map->pages.room; i++) {
        const struct map_entry entry = map->pages.entries[i];

        if (entry.value && (entry.key << PAGE_BITS) - event->address < event->size &&
            (entry.key << PAGE_BITS) + event->shift - event->address >= event->size)
            map->exhausted |= !LIST_ADD(pages, entry);
    }
    for (size_t i = 0; i < pages.count; i++) {
        const struct page_blocks *page = page_of(pages.items[i].value);
        const uint64_t number = ((pages.items[i].key << PAGE_BITS) + event->shift) >> PAGE_BITS;

        for (uint32_t n = 0; n < page->count; n++)
            if (page->blocks[n].owner != NO_OWNER)
                add_to_page(map, number, page->blocks[n]);
    }
    free(pages.items);
    copy_ranges(map, &map->large, event);
    copy_ranges(map, &map->mappings, event);
}

void block_map_apply(struct block_map *map, const struct heap_event *event, uint32_t owner)
{
    const uint64_t end = event->address + event->size;

    switch (event->change) {
    case HEAP_ALLOCATE:
        if (event->size >= LARGE_BLOCK)
            add_range(map, &map->large, event, owner);
        else if (event->size)
            add_small(map, event->address, event->size, owner);
        break;
    case HEAP_FREE:
        free_block(map, event);
        break;
    case HEAP_MAP:
    case HEAP_STACK:
        add_range(map, &map->mappings, event, owner);
        break;
    case HEAP_COPY:
        copy_all(map, event);
        break;
    case HEAP_DROP:
        sweep(map, event->address, end);
        clear_earlier(map, &map->large, event->address, end, event->order);
        /* fall through */
    default:
        clear_earlier(map, &map->mappings, event->address, end, event->order);
    }
}

static struct block_byte find_in_ranges(const struct block_map *map, uint64_t address)
{
    const struct range *range;

    if (!(range = ranges_find(&map->large, address, address + 1)) &&
        !(range = ranges_find(&map->mappings, address, address + 1)))
        return (struct block_byte){ 0, NO_OWNER };
    return (struct block_byte){ address - range->start, range->shift & low_bits(OWNER_BITS) };
}

/* `place` is the first in the address's page that ends after it. */
static inline struct block_byte find_at(const struct block_map *map, const struct page_blocks *page,
                                        uint32_t place, uint64_t address)
{
    const int32_t byte = (int32_t)(address % PAGE_BYTES);
    const struct small_block *block = page->blocks + place;

    if (place < page->count && block->start <= byte && block->owner != NO_OWNER)
        return (struct block_byte){ (uint64_t)(byte - block->start), block->owner };
    return find_in_ranges(map, address);
}

struct block_byte block_map_find(const struct block_map *map, uint64_t address)
{
    const uint64_t *value = map_find(&map->pages, address >> PAGE_BITS);

    return value ? find_at(map, page_of(*value),
                           first_past(page_of(*value), (int32_t)(address % PAGE_BYTES)), address)
                 : find_in_ranges(map, address);
}

static inline size_t hint_of(uint64_t address)
{
    return address / HINTED_BYTES % BLOCK_HINTS;
}

void block_map_prefetch(const struct block_map *map, uint64_t address)
{
    const uint64_t *value = map_find(&map->pages, address >> PAGE_BITS);

    if (!value)
        return;
    fetch_soon(page_of(*value));
    fetch_soon((const char *)page_of(*value)->blocks +
               map->hints[hint_of(address)] * sizeof(struct small_block));
}

/* A search takes the host a misprediction or two, which a right hint spares. */
static inline struct block_byte find_by_hint(struct block_map *map, const struct page_blocks *page,
                                             uint64_t address)
{
    const int32_t byte = (int32_t)(address % PAGE_BYTES);
    uint8_t *hint = &map->hints[hint_of(address)];
    uint32_t place = *hint;

    if (UNLIKELY(place >= page->count || page->blocks[place].end <= byte ||
                 (page->blocks[place].start > byte && place && page->blocks[place - 1].end > byte)))
        *hint = (uint8_t)(place = first_past(page, byte));
    return find_at(map, page, place, address);
}

struct block_byte block_map_find_and_note(struct block_map *map, uint64_t address)
{
    const uint64_t number = address >> PAGE_BITS, start = number << PAGE_BITS;
    const uint64_t end = start + PAGE_BYTES, *value = map_find(&map->pages, number);
    struct plain_page *page = &map->plain_pages[number % PLAIN_PAGES];
    const struct range *range;

    if (value)
        return find_by_hint(map, page_of(*value), address);
    if (!(range = ranges_find(&map->large, start, end)))
        range = ranges_find(&map->mappings, start, end);
    if (range && (range->start > start || range->end < end))
        return find_in_ranges(map, address);
    *page = (struct plain_page){ end - 1, map->changes, range ? range->start : 0,
                                 range ? range->shift & low_bits(OWNER_BITS) : NO_OWNER };
    return byte_in_plain_page(page, address);
}

void block_map_free(struct block_map *map)
{
    sweep(map, 0, UINT64_MAX);
    free(map->large.list.items);
    free(map->mappings.list.items);
}
