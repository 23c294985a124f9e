#include "cache/pages.h"

#include "base/random.h"

enum { LEVEL_SHIFT = 52 };

struct page_map page_map_make(const struct page_settings *settings, uint64_t seed)
{
    return (struct page_map){
        .translating = settings->translation,
        .page_shift = SMALL_PAGE_SHIFT + (has_large_pages(settings) ? BITS_PER_LEVEL : 0),
        .nested = settings->nested,
        .leaf = settings->size == PAGE_2M,
        .host_leaf = settings->host_size == PAGE_2M,
        .colour_bits = (unsigned)settings->colour_bits,
        .seed = seed,
    };
}

/* Adding, multiplying by an odd number and folding down are each one-to-one on `width` bits. */
ALWAYS_INLINE uint64_t permute(uint64_t value, unsigned width, uint64_t key)
{
#pragma GCC unroll 3
    for (unsigned round = 0; round < 3; round++, key >>= 7) {
        value = (value + key) * GOLDEN_RATIO_64 & low_bits(width);
        value ^= value >> width / 2;
    }
    return value;
}

ALWAYS_INLINE uint64_t unpermute(uint64_t value, unsigned width, uint64_t key)
{
    const uint64_t inverse = UINT64_C(0xf1de83e19937733d); /* of GOLDEN_RATIO_64, modulo 2^64 */

#pragma GCC unroll 3
    for (int round = 2; round >= 0; round--) {
        value ^= value >> width / 2 ^ value >> width / 2 * 2;
        value = (value * inverse - (key >> 7 * round)) & low_bits(width);
    }
    return value;
}

ALWAYS_INLINE uint64_t move_page(const struct page_map *map, uint64_t address,
                                 uint64_t (*move)(uint64_t value, unsigned width, uint64_t key))
{
    unsigned kept = map->page_shift + map->colour_bits, width = PROCESS_SHIFT - kept;
    uint64_t moved = low_bits(width) << kept;
    uint64_t colour = (address >> map->page_shift) & low_bits(map->colour_bits);
    uint64_t key = scramble(map->seed ^ (address >> PROCESS_SHIFT << 32 | colour));

    if (!map->translating)
        return address;
    return (address & ~moved) | move((address & moved) >> kept, width, key) << kept;
}

uint64_t physical_address(const struct page_map *map, uint64_t address)
{
    return move_page(map, address, permute);
}

uint64_t virtual_address(const struct page_map *map, uint64_t physical)
{
    return move_page(map, physical, unpermute);
}

uint64_t page_table_entry(uint64_t address, unsigned tables, unsigned level)
{
    uint64_t index =
        (address & low_bits(PROCESS_SHIFT)) >> (SMALL_PAGE_SHIFT + level * BITS_PER_LEVEL);

    return (address & ~low_bits(PROCESS_SHIFT)) | bit(PAGE_TABLE_BIT) |
           (uint64_t)(tables + level) << LEVEL_SHIFT | index * PAGE_ENTRY_SIZE;
}
