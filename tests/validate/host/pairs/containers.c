/* Sorting, searching and storing. */
#include "pair.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 16, SORTED = 1 << 13, FEW = 8, SHORT = 32, HEAP = 1 << 16, POPS = 4000 };
enum { CHUNK = 14, RECORDS = 1 << 15, SIEVE = 1 << 20, SEGMENT = 1 << 14 };

static uint32_t *words, *others, *spare;

static void make_words(void)
{
    words = random_words(COUNT, 1 << 24);
    others = zeros((size_t)2 * COUNT * sizeof *others);
    spare = zeros(COUNT * sizeof *spare);
}

WAY(insertion)
{
    for (size_t first = 0; first < COUNT; first += FEW)
        for (size_t i = first; i < first + FEW; i++) {
            size_t at = i;

            for (; at > first && others[at - 1] > words[i]; at--)
                others[at] = others[at - 1];
            others[at] = words[i];
        }
    return others[FEW + 3];
}

static inline void order(uint32_t *low, uint32_t *high)
{
    uint32_t a = *low, b = *high;

    *low = a < b ? a : b;
    *high = a < b ? b : a;
}

WAY(network)
{
    static const uint8_t steps[][2] = { { 0, 2 }, { 1, 3 }, { 4, 6 }, { 5, 7 }, { 0, 4 },
                                        { 1, 5 }, { 2, 6 }, { 3, 7 }, { 0, 1 }, { 2, 3 },
                                        { 4, 5 }, { 6, 7 }, { 2, 4 }, { 3, 5 }, { 1, 4 },
                                        { 3, 6 }, { 1, 2 }, { 3, 4 }, { 5, 6 } };

    for (size_t first = 0; first < COUNT; first += FEW) {
        uint32_t keys[FEW];

#pragma GCC unroll 8
        for (size_t i = 0; i < FEW; i++)
            keys[i] = words[first + i];
#pragma GCC unroll 19
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            order(&keys[steps[i][0]], &keys[steps[i][1]]);
#pragma GCC unroll 8
        for (size_t i = 0; i < FEW; i++)
            others[first + i] = keys[i];
    }
    return others[FEW + 3];
}

static int compare_words(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

WAY(library_sort)
{
    memcpy(others, words, SORTED * sizeof *words);
    qsort(others, SORTED, sizeof *others, compare_words);
    return others[99];
}

static inline void sort_by_byte(uint32_t *to, const uint32_t *from, int shift)
{
    uint32_t places[257] = { 0 };

    for (size_t i = 0; i < SORTED; i++)
        places[(from[i] >> shift & 255) + 1]++;
    for (size_t i = 1; i < 256; i++)
        places[i] += places[i - 1];
    for (size_t i = 0; i < SORTED; i++)
        to[places[from[i] >> shift & 255]++] = from[i];
}

WAY(radix_sort)
{
    sort_by_byte(others, words, 0);
    sort_by_byte(spare, others, 8);
    sort_by_byte(others, spare, 16);
    return others[99];
}

static void make_short_list(void)
{
    make_words();
    for (uint32_t i = 0; i < SHORT; i++)
        others[i] = ((i + 1) << 24) / SHORT;
}

WAY(until_found)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT / 2; i++) {
        size_t at = 0;

        while (others[at] <= words[i])
            at++;
        sum += at;
    }
    return sum;
}

WAY(count_smaller)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT / 2; i++)
#pragma GCC unroll 32
        for (size_t at = 0; at < SHORT; at++)
            sum += others[at] <= words[i];
    return sum;
}

/* A sorted array is a heap of any arity. */
static void make_heap(void)
{
    make_words();
    memcpy(spare, words, HEAP * sizeof *words);
    qsort(spare, HEAP, sizeof *spare, compare_words);
}

static inline uint64_t replace_least(size_t arity)
{
    uint32_t *heap = memcpy(others, spare, HEAP * sizeof *spare);
    uint64_t sum = 0;

    for (size_t i = 0; i < POPS; i++) {
        uint32_t key = heap[0] + words[i];
        size_t at = 0;

        sum += heap[0];
        while (arity * at + arity < HEAP) {
            size_t least = arity * at + 1;

            for (size_t child = least + 1; child <= arity * at + arity; child++)
                least = heap[child] < heap[least] ? child : least;
            if (heap[least] >= key)
                break;
            heap[at] = heap[least];
            at = least;
        }
        heap[at] = key;
    }
    return sum;
}

WAY(two_children)
{
    return replace_least(2);
}

WAY(four_children)
{
    return replace_least(4);
}

/* Each ends with a key that is never taken. */
static void make_runs(void)
{
    make_words();
    for (size_t i = 1; i < COUNT; i++) {
        spare[i] = spare[i - 1] + random_below(100);
        words[i] = (i > 1 ? words[i - 1] : 0) + random_below(100);
    }
    words[0] = 0;
    words[COUNT - 1] = spare[COUNT - 1] = UINT32_MAX;
}

WAY(by_branch)
{
    const uint32_t *left = words, *right = spare;

    for (size_t i = 0; i < 2 * COUNT - 2; i++)
        if (*left < *right) {
            KEEP_BRANCH();
            others[i] = *left++;
        } else {
            others[i] = *right++;
        }
    return others[COUNT];
}

WAY(by_selection)
{
    const uint32_t *left = words, *right = spare;

    for (size_t i = 0; i < 2 * COUNT - 2; i++) {
        uint32_t a = *left, b = *right;

        others[i] = a < b ? a : b;
        left += a < b;
        right += a >= b;
    }
    return others[COUNT];
}

static void make_bitmap(void)
{
    words = zeros(COUNT / 4 * sizeof *words);
    for (size_t i = 0; i < COUNT; i++)
        words[random_below(COUNT / 4)] |= 1u << random_below(32);
}

WAY(test_each)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT / 4; i++)
        for (unsigned bit = 0; bit < 32; bit++)
            if (words[i] >> bit & 1) {
                KEEP_BRANCH();
                sum += 32 * i + bit;
            }
    return sum;
}

WAY(skip_zeros)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT / 4; i++)
        for (uint32_t rest = words[i]; rest; rest &= rest - 1)
            sum += 32 * i + __builtin_ctz(rest);
    return sum;
}

static struct link {
    struct link *next;
    uint32_t key;
} * first_link;

static struct chunk {
    struct chunk *next;
    uint32_t keys[CHUNK];
} * first_chunk;

static void make_lists(void)
{
    enum { CHUNKS = COUNT / CHUNK, LINKS = CHUNKS * CHUNK };
    const uint32_t *link_order = shuffled(LINKS), *chunk_order = shuffled(CHUNKS);
    struct link *links = zeros(LINKS * sizeof *links);
    struct chunk *chunks = zeros(CHUNKS * sizeof *chunks);

    for (uint32_t i = 0; i < LINKS; i++) {
        links[link_order[i]] = (struct link){ first_link, i };
        first_link = &links[link_order[i]];
        chunks[i / CHUNK].keys[i % CHUNK] = i;
    }
    for (size_t i = 0; i < CHUNKS; i++) {
        chunks[chunk_order[i]].next = first_chunk;
        first_chunk = &chunks[chunk_order[i]];
    }
}

WAY(one_a_node)
{
    uint64_t sum = 0;

    for (const struct link *link = first_link; link; link = link->next)
        sum += link->key;
    return sum;
}

WAY(many_a_node)
{
    uint64_t sum = 0;

    for (const struct chunk *chunk = first_chunk; chunk; chunk = chunk->next)
        for (size_t i = 0; i < CHUNK; i++)
            sum += chunk->keys[i];
    return sum;
}

static struct account {
    uint64_t balance;
    char owner[88];
} * accounts;
static uint64_t *balances;

static void make_accounts(void)
{
    words = random_words(COUNT, RECORDS);
    accounts = zeros(RECORDS * sizeof *accounts);
    balances = zeros(RECORDS * sizeof *balances);
}

WAY(whole_records)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++)
        sum += accounts[words[i]].balance += i;
    return sum;
}

WAY(hot_field_apart)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++)
        sum += balances[words[i]] += i;
    return sum;
}

static uint8_t *marks;

static void make_marks(void)
{
    marks = zeros(SIEVE);
}

static inline uint64_t cross_out(size_t segment)
{
    static const uint32_t primes[] = { 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67 };
    uint8_t *all = marks;

    for (size_t low = 0; low < SIEVE; low += segment)
        for (size_t i = 0; i < sizeof primes / sizeof *primes; i++) {
            const size_t step = primes[i];

            for (size_t at = (low + step - 1) / step * step; at < low + segment; at += step)
                all[at] = 1;
        }
    return all[121] + 2 * all[127];
}

WAY(whole_range)
{
    return cross_out(SIEVE);
}

WAY(in_segments)
{
    return cross_out(SEGMENT);
}

const struct pair container_pairs[] = {
    PAIR("small-sorts", make_words, insertion, network),
    PAIR("sorting", make_words, library_sort, radix_sort),
    PAIR("short-search", make_short_list, until_found, count_smaller),
    PAIR("heap", make_heap, two_children, four_children),
    PAIR("merge", make_runs, by_branch, by_selection),
    PAIR("set-bits", make_bitmap, test_each, skip_zeros),
    PAIR("unrolled-list", make_lists, one_a_node, many_a_node),
    PAIR("hot-fields", make_accounts, whole_records, hot_field_apart),
    PAIR("sieve", make_marks, whole_range, in_segments),
    { 0 },
};
