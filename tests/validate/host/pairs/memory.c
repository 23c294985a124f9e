/* Overlapping misses, and what loads and stores do to each other. */
#include "pair.h"

#include <string.h>

enum { LINKS = 1 << 16, LINE_WORDS = 16, CHAINS = 4, TABLE = 1 << 23, LOOKUPS = 1 << 16 };
enum { AHEAD = 16, STREAM = 1 << 18, SMALL = 4096, BYTES = 1 << 18 };

static uint32_t *words, *others, starts[CHAINS];
static uint8_t *bytes;

static void make_chains(void)
{
    const uint32_t *order = shuffled(LINKS);

    words = zeros(sizeof *words * LINKS * LINE_WORDS);
    for (size_t i = 0; i < LINKS; i++)
        words[(size_t)order[i] * LINE_WORDS] = order[(i + 1) % LINKS] * LINE_WORDS;
    for (size_t i = 0; i < CHAINS; i++)
        starts[i] = order[i * LINKS / CHAINS] * LINE_WORDS;
}

WAY(one_at_a_time)
{
    uint64_t sum = 0;

    REPEAT(3)
        for (size_t chain = 0; chain < CHAINS; chain++)
            for (uint32_t i = 0, at = starts[chain]; i < LINKS / CHAINS; i++)
                sum += at = words[at];
    return sum;
}

WAY(four_at_a_time)
{
    uint64_t sum = 0;

    REPEAT(3) {
        uint32_t a = starts[0], b = starts[1], c = starts[2], d = starts[3];

        for (size_t i = 0; i < LINKS / CHAINS; i++) {
            a = words[a], b = words[b], c = words[c], d = words[d];
            sum += (uint64_t)a + b + c + d;
        }
    }
    return sum;
}

static void make_table(void)
{
    words = zeros(TABLE * sizeof *words);
    others = random_words(LOOKUPS + AHEAD, TABLE);
}

static inline uint64_t mix(uint64_t value)
{
#pragma GCC unroll 8
    for (int round = 0; round < 8; round++)
        value = (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return value;
}

WAY(on_demand)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < LOOKUPS; i++)
        sum += mix(words[others[i]] + i);
    return sum;
}

WAY(prefetched)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < LOOKUPS; i++) {
        __builtin_prefetch(&words[others[i + AHEAD]]);
        sum += mix(words[others[i]] + i);
    }
    return sum;
}

static void make_streams(void)
{
    words = random_words(STREAM, 1000);
    others = zeros(STREAM * sizeof *others);
}

WAY(two_passes)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < STREAM; i++)
        others[i] = 3 * words[i] + 1;
    FORGET_MEMORY();
    for (size_t i = 0; i < STREAM; i++)
        sum += others[i] ^ words[i];
    return sum;
}

WAY(one_pass)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < STREAM; i++) {
        uint32_t word = words[i];

        others[i] = 3 * word + 1;
        sum += (3 * word + 1) ^ word;
    }
    return sum;
}

static void make_buffer(void)
{
    bytes = zeros((size_t)5 * SMALL);
}

static inline uint64_t bump_each_line(uint8_t *first)
{
    uint64_t value = 0;

    REPEAT(200)
        for (uint8_t *at = first; at < first + (size_t)4 * SMALL; at += 64) {
            memcpy(&value, at, sizeof value);
            value++;
            memcpy(at, &value, sizeof value);
        }
    return value;
}

WAY(across_lines)
{
    return bump_each_line(bytes + 60);
}

WAY(within_lines)
{
    return bump_each_line(bytes + 56);
}

static void make_runs(void)
{
    bytes = zeros(BYTES);
    words = zeros(sizeof *words * 4 * 256);
    for (size_t i = 1; i < BYTES; i++)
        bytes[i] = random_below(50) ? bytes[i - 1] : random_below(256);
}

WAY(one_table)
{
    REPEAT(2)
        for (size_t i = 0; i < BYTES; i++)
            words[bytes[i]]++;
    return words[7];
}

WAY(four_tables)
{
    REPEAT(2)
        for (size_t i = 0; i < BYTES; i += 4) {
            words[bytes[i]]++;
            words[256 + bytes[i + 1]]++;
            words[512 + bytes[i + 2]]++;
            words[768 + bytes[i + 3]]++;
        }
    return words[7] + words[256 + 7] + words[512 + 7] + words[768 + 7];
}

static double *terms, *total;

static void make_terms(void)
{
    terms = zeros(SMALL * sizeof *terms);
    total = zeros(sizeof *total);
    for (size_t i = 0; i < SMALL; i++)
        terms[i] = random_below(100);
}

WAY(in_memory)
{
    REPEAT(8)
        for (size_t i = 0; i < SMALL; i++, forget_memory())
            *total += terms[i];
    return (uint64_t)*total;
}

WAY(in_a_register)
{
    double sum = *total;

    REPEAT(8)
        for (size_t i = 0; i < SMALL; i++)
            sum += terms[i];
    *total = sum;
    return (uint64_t)sum;
}

const struct pair memory_pairs[] = {
    PAIR("chases", make_chains, one_at_a_time, four_at_a_time),
    PAIR("look-ups", make_table, on_demand, prefetched),
    PAIR("loop-fusion", make_streams, two_passes, one_pass),
    PAIR("alignment", make_buffer, across_lines, within_lines),
    PAIR("histogram", make_runs, one_table, four_tables),
    PAIR("accumulator", make_terms, in_memory, in_a_register),
    { 0 },
};
