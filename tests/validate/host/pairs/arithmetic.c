/* Division and other slow arithmetic, and what replaces it. */
#include "pair.h"

#include <immintrin.h>

enum { COUNT = 4096, RING = 1024 };

#define CRC_POLYNOMIAL 0x82f63b78u

static uint32_t *words, crc_table[256];
static double *reals, *scaled;

static void make_numbers(void)
{
    words = random_words(COUNT, UINT32_MAX);
    reals = zeros(COUNT * sizeof *reals);
    scaled = zeros(COUNT * sizeof *scaled);
    for (size_t i = 0; i < COUNT; i++)
        reals[i] = words[i];
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;

        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
        crc_table[byte] = crc;
    }
}

static inline uint64_t sum_quotients(uint32_t divisor)
{
    uint64_t sum = 0;

    REPEAT(12)
        for (size_t i = 0; i < COUNT; i++)
            sum += words[i] / divisor;
    return sum;
}

WAY(by_a_variable)
{
    uint32_t divisor = 1000;

    HIDE(divisor);
    return sum_quotients(divisor);
}

WAY(by_a_constant)
{
    return sum_quotients(1000);
}

static inline uint64_t walk_ring(size_t size)
{
    uint64_t sum = 0;

    for (size_t i = 0, at = 0; i < 40000; i++) {
        at = (at + 7) % size;
        sum += words[at];
    }
    return sum;
}

WAY(modulo)
{
    size_t size = RING;

    HIDE(size);
    return walk_ring(size);
}

WAY(mask)
{
    return walk_ring(RING);
}

WAY(divided)
{
    REPEAT(12)
        for (size_t i = 0; i < COUNT; i++)
            scaled[i] = reals[i] / 3.7;
    return (uint64_t)scaled[9];
}

WAY(reciprocal)
{
    REPEAT(12)
        for (size_t i = 0; i < COUNT; i++)
            scaled[i] = reals[i] * (1 / 3.7);
    return (uint64_t)scaled[9];
}

WAY(shifts_and_masks)
{
    uint64_t sum = 0;

    REPEAT(12)
        for (size_t i = 0; i < COUNT; i++) {
            uint32_t bits = words[i] - (words[i] >> 1 & 0x55555555);

            HIDE(bits);
            bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
            sum += ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
        }
    return sum;
}

WAY(popcnt)
{
    uint64_t sum = 0;

    REPEAT(12)
        for (size_t i = 0; i < COUNT; i++)
            sum += __builtin_popcount(words[i]);
    return sum;
}

WAY(euclid)
{
    uint64_t sum = 0;

    for (size_t step = 1; step <= 3; step++)
        for (size_t i = step; i < COUNT; i++) {
            uint32_t a = words[i], b = words[i - step];

            while (b) {
                uint32_t rest = a % b;

                a = b;
                b = rest;
            }
            sum += a;
        }
    return sum;
}

WAY(binary)
{
    uint64_t sum = 0;

    for (size_t step = 1; step <= 3; step++)
        for (size_t i = step; i < COUNT; i++) {
            uint32_t a = words[i], b = words[i - step];
            int twos = __builtin_ctz(a | b);

            for (a >>= __builtin_ctz(a); b;) {
                uint32_t odd = b >> __builtin_ctz(b), least = a < odd ? a : odd;

                b = a + odd - 2 * least;
                a = least;
            }
            sum += a << twos;
        }
    return sum;
}

WAY(crc_by_table)
{
    const uint8_t *bytes = (const uint8_t *)words;
    uint32_t crc = 0;

    REPEAT(5)
        for (size_t i = 0; i < COUNT * sizeof *words; i++)
            crc = crc >> 8 ^ crc_table[(crc ^ bytes[i]) & 0xff];
    return crc;
}

WAY(crc_instruction)
{
    uint32_t crc = 0;

    REPEAT(5)
        for (size_t i = 0; i < COUNT; i++)
            crc = _mm_crc32_u32(crc, words[i]);
    return crc;
}

const struct pair arithmetic_pairs[] = {
    PAIR("division", make_numbers, by_a_variable, by_a_constant),
    PAIR("ring-index", make_numbers, modulo, mask),
    PAIR("scaling", make_numbers, divided, reciprocal),
    PAIR("bit-count", make_numbers, shifts_and_masks, popcnt),
    PAIR("gcd", make_numbers, euclid, binary),
    PAIR("checksum", make_numbers, crc_by_table, crc_instruction),
    { 0 },
};
