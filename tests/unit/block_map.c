/* The map of live blocks, against a plain array with an entry for each 8 bytes. */
#include "unit.h"

#include "profile/counting/block_map.h"

enum { UNIT = 8, UNITS = 1 << 16, BASE = 0x10000000 };

static void apply(struct block_map *map, enum heap_change change, uint64_t address, uint64_t size,
                  uint64_t order, uint32_t owner)
{
    block_map_apply(
        map,
        &(struct heap_event){ .change = change, .address = address, .size = size, .order = order },
        owner);
}

START_TEST(each_byte_has_the_owner_that_a_plain_array_gives)
{
    static struct block_byte plain[UNITS];
    struct random random = { (uint64_t)_i };
    struct block_map map = { 0 };

    for (uint32_t step = 1; step < 20000; step++) {
        const uint64_t at = random_below(&random, UNITS), probe = random_below(&random, UNITS);
        const uint64_t wanted = 1 + random_below(&random, bit(random_below(&random, 15)));
        const struct block_byte found = block_map_find(&map, BASE + probe * UNIT);
        const struct block_byte recalled = block_map_recall(&map, BASE + probe * UNIT);
        uint64_t start = at - plain[at].offset / UNIT, end = at;

        ck_assert_uint_eq(found.owner, plain[probe].owner);
        ck_assert_uint_eq(found.offset, plain[probe].offset);
        ck_assert_uint_eq(recalled.owner, found.owner);
        ck_assert_uint_eq(recalled.offset, found.offset);
        if (plain[at].owner) {
            const uint32_t owner = plain[at].owner;

            apply(&map, HEAP_FREE, BASE + start * UNIT, 0, 0, NO_OWNER);
            for (; start < UNITS && plain[start].owner == owner; start++)
                plain[start] = (struct block_byte){ 0 };
            continue;
        }
        for (; end < min_u64(at + wanted, UNITS) && !plain[end].owner; end++)
            plain[end] = (struct block_byte){ (end - at) * UNIT, step };
        apply(&map, HEAP_ALLOCATE, BASE + at * UNIT, (end - at) * UNIT, 0, step);
    }
    block_map_free(&map);
}
END_TEST

/* More blocks than a hint can number, two to a hint, and each new one moves all the others. */
START_TEST(stale_hints_mislead_no_search)
{
    enum { BLOCKS = (1 << BLOCK_PAGE_BITS) / UNIT };
    struct block_map map = { 0 };

    for (uint32_t lowest = BLOCKS; lowest--;) {
        apply(&map, HEAP_ALLOCATE, BASE + lowest * UNIT, UNIT - 1, 0, lowest + 1);
        for (uint32_t block = 0; block < BLOCKS; block++) {
            const uint64_t start = BASE + block * UNIT;

            if (block_map_recall(&map, start + 1).owner !=
                    (block < lowest ? NO_OWNER : block + 1) ||
                block_map_recall(&map, start + UNIT - 1).owner != NO_OWNER)
                ck_abort_msg("block %u, once %u is made", block, lowest);
        }
    }
    block_map_free(&map);
}
END_TEST

START_TEST(its_size_follows_the_live_blocks)
{
    struct block_map map = { 0 };

    apply(&map, HEAP_ALLOCATE, 0, UNIT, 0, 1);
    for (uint64_t page = 1; page < 50000; page++) {
        apply(&map, HEAP_ALLOCATE, page << 12, UNIT, 0, 2);
        apply(&map, HEAP_FREE, page << 12, 0, 0, NO_OWNER);
    }
    ck_assert_uint_lt(map.pages.count, 3000);
    ck_assert_uint_eq(block_map_find(&map, 0).owner, 1);
    block_map_free(&map);
}
END_TEST

START_TEST(a_free_that_is_replayed_late_spares_the_next_block)
{
    struct block_map map = { 0 };

    apply(&map, HEAP_ALLOCATE, BASE, LARGE_BLOCK, 1, 1);
    apply(&map, HEAP_ALLOCATE, BASE, LARGE_BLOCK, 2, 2);
    apply(&map, HEAP_FREE, BASE, 0, 1, NO_OWNER);
    ck_assert_uint_eq(block_map_find(&map, BASE).owner, 2);
    apply(&map, HEAP_FREE, BASE, 0, 2, NO_OWNER);
    ck_assert_uint_eq(block_map_find(&map, BASE).owner, NO_OWNER);
    block_map_free(&map);
}
END_TEST

START_TEST(a_childs_copy_goes_without_its_parents)
{
    const uint64_t zone = bit(47), addresses[] = { BASE, 2UL * BASE, 3UL * BASE };
    struct block_map map = { 0 };

    apply(&map, HEAP_ALLOCATE, addresses[0], UNIT, 0, 1);
    apply(&map, HEAP_ALLOCATE, addresses[1], LARGE_BLOCK, 1, 2);
    apply(&map, HEAP_MAP, addresses[2], UNIT, 2, 3);
    block_map_apply(&map, &(struct heap_event){ .change = HEAP_COPY, .size = zone, .shift = zone },
                    NO_OWNER);
    for (uint32_t i = 0; i < ARRAY_LEN(addresses); i++)
        ck_assert_uint_eq(block_map_find(&map, zone + addresses[i]).owner, i + 1);
    apply(&map, HEAP_DROP, zone, bit(40), 2, NO_OWNER);
    for (uint32_t i = 0; i < ARRAY_LEN(addresses); i++) {
        ck_assert_uint_eq(block_map_find(&map, zone + addresses[i]).owner, NO_OWNER);
        ck_assert_uint_eq(block_map_find(&map, addresses[i]).owner, i + 1);
    }
    block_map_free(&map);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_byte_has_the_owner_that_a_plain_array_gives, 0, 2);
    tcase_add_test(tests, stale_hints_mislead_no_search);
    tcase_add_test(tests, its_size_follows_the_live_blocks);
    tcase_add_test(tests, a_free_that_is_replayed_late_spares_the_next_block);
    tcase_add_test(tests, a_childs_copy_goes_without_its_parents);
}
