/* Cheaper formulas for the same numbers. */
#include "pair.h"

#include <immintrin.h>

enum { COUNT = 1 << 15, NORMALS = 1024, WIDTH = 200, LETTERS = 8192 };

static uint32_t *words;

/* Of every length alike. */
static void make_numbers(void)
{
    words = zeros(COUNT * sizeof *words);
    for (size_t i = 0; i < COUNT; i++)
        words[i] = 1 + random_below(2u << random_below(31));
}

WAY(by_tens)
{
    uint64_t digits = 0;

    for (size_t i = 0; i < COUNT; i++)
        for (uint32_t rest = words[i]; rest; rest /= 10)
            digits++;
    return digits;
}

WAY(by_leading_zeros)
{
    static const uint32_t powers[] = { 1,      10,      100,      1000,      10000,
                                       100000, 1000000, 10000000, 100000000, 1000000000 };
    uint64_t digits = 0;

    for (size_t i = 0; i < COUNT; i++) {
        const uint32_t guess = (32 - __builtin_clz(words[i])) * 77 / 256; /* times log10(2) */

        digits += guess + (words[i] >= powers[guess]);
    }
    return digits;
}

WAY(from_the_index)
{
    uint64_t across = 0, down = 0;
    uint32_t width = WIDTH;

    HIDE(width);
    for (uint32_t i = 0; i < COUNT; i++) {
        across += (uint64_t)words[i] * (i % width);
        down += (uint64_t)words[i] * (i / width);
    }
    return across ^ down;
}

WAY(by_counting)
{
    uint64_t across = 0, down = 0;
    uint32_t width = WIDTH;

    HIDE(width);
    for (uint32_t i = 0, x = 0, y = 0; i < COUNT; i++) {
        across += (uint64_t)words[i] * x;
        down += (uint64_t)words[i] * y;
        if (++x == width) {
            x = 0;
            y++;
        }
    }
    return across ^ down;
}

static struct direction {
    float x, y, z;
} * directions, *normals;

static void make_directions(void)
{
    directions = zeros(NORMALS * sizeof *directions);
    normals = zeros(NORMALS * sizeof *normals);
    for (size_t i = 0; i < NORMALS; i++)
        directions[i] = (struct direction){ (float)(1 + random_below(99)), (float)random_below(100),
                                            (float)random_below(100) };
}

static inline uint64_t normalise(bool estimates)
{
    REPEAT(20)
        for (size_t i = 0; i < NORMALS; i++) {
            const struct direction from = directions[i];
            const float square = from.x * from.x + from.y * from.y + from.z * from.z;
            float scale;

            if (estimates) {
                scale = _mm_cvtss_f32(_mm_rsqrt_ss(_mm_set1_ps(square)));
                scale *= 1.5f - 0.5f * square * scale * scale;
            } else {
                scale = 1 / _mm_cvtss_f32(_mm_sqrt_ss(_mm_set1_ps(square)));
            }
            normals[i] = (struct direction){ from.x * scale, from.y * scale, from.z * scale };
        }
    return (uint64_t)(1000 * normals[99].x); /* the last bits differ */
}

WAY(root_and_divide)
{
    return normalise(false);
}

WAY(estimate_and_refine)
{
    return normalise(true);
}

#define FACTOR 1000003u

static uint8_t *text;

static void make_text(void)
{
    text = random_text(LETTERS);
}

WAY(letter_by_letter)
{
    uint32_t hash = 0;

    REPEAT(10)
        for (size_t i = 0; i < LETTERS; i++)
            hash = hash * FACTOR + text[i];
    return hash;
}

WAY(four_letters)
{
    uint32_t hash = 0;

    REPEAT(10)
        for (size_t i = 0; i < LETTERS; i += 4)
            hash = hash * (FACTOR * FACTOR * FACTOR * FACTOR) +
                   text[i] * (FACTOR * FACTOR * FACTOR) + text[i + 1] * (FACTOR * FACTOR) +
                   text[i + 2] * FACTOR + text[i + 3];
    return hash;
}

const struct pair formula_pairs[] = {
    PAIR("digit-count", make_numbers, by_tens, by_leading_zeros),
    PAIR("coordinates", make_numbers, from_the_index, by_counting),
    PAIR("normals", make_directions, root_and_divide, estimate_and_refine),
    PAIR("string-hash", make_text, letter_by_letter, four_letters),
    { 0 },
};
