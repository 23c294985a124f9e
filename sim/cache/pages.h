/*
 * Where pages live. A frame is a seeded permutation of the page's number, so it needs no table and
 * does not depend on which thread touched the page first.
 */
#ifndef PMUSIM_CACHE_PAGES_H
#define PMUSIM_CACHE_PAGES_H

#include "base/address.h"
#include "settings/setting_list.h"

/* Each level of the page tables takes BITS_PER_LEVEL more of an address. */
enum { SMALL_PAGE_SHIFT = 12, BITS_PER_LEVEL = 9, PAGE_ENTRY_SIZE = 8 };

struct page_map {
    bool translating, nested;
    unsigned page_shift, colour_bits;
    unsigned leaf, host_leaf; /* the levels whose entries map pages */
    uint64_t seed;
};

struct page_map page_map_make(const struct page_settings *settings, uint64_t seed);

/* `address` is from tagged_address(). */
uint64_t physical_address(const struct page_map *map, uint64_t address);

/* The reverse. */
uint64_t virtual_address(const struct page_map *map, uint64_t physical);

enum { MEMO_FRAMES = 256 };

/* Some recent answers of that, for one map. All zeros is an empty one. */
struct frame_memo {
    struct {
        uint64_t tag, translation; /* the frame inverted, and the XOR of the two addresses */
    } frames[MEMO_FRAMES];
};

static inline uint64_t memo_virtual_address(struct frame_memo *memo, const struct page_map *map,
                                            uint64_t physical)
{
    uint64_t frame = physical >> SMALL_PAGE_SHIFT, place = frame % MEMO_FRAMES;

    if (UNLIKELY(memo->frames[place].tag != ~frame)) {
        memo->frames[place].tag = ~frame;
        memo->frames[place].translation = physical ^ virtual_address(map, physical);
    }
    return physical ^ memo->frames[place].translation;
}

enum { OWN_TABLES = 0, HOST_TABLES = 4 };

/*
 * The entry that maps `address`, where level 0 is the table that holds 4K pages. It is yet to go
 * through physical_address(). A guest is taken to give neighbouring pages neighbouring frames, so
 * the host's tables are laid out by the guest's virtual addresses.
 */
uint64_t page_table_entry(uint64_t address, unsigned tables, unsigned level);

#endif
