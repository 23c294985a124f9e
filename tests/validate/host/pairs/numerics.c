/* Small numerical kernels. The numbers are small and whole, so both ways round alike. */
#include "pair.h"

#include <immintrin.h>

enum { COUNT = 1 << 14, SIDE = 200, WINDOW = 9, POWERS = 300 };

#define MODULUS 998244353u
#define MINUS_INVERSE 998244351u /* of MODULUS, modulo 2^32 */

static uint32_t *words, *results;
static float *xs, *ys;
static double *matrix, *vector, *product;

static void make_arrays(void)
{
    words = random_words(COUNT + WINDOW, 1 << 24);
    results = zeros(COUNT * sizeof *results);
    xs = zeros((COUNT + WINDOW) * sizeof *xs);
    ys = zeros(COUNT * sizeof *ys);
    for (size_t i = 0; i < COUNT; i++) {
        xs[i] = (float)random_below(100);
        ys[i] = (float)random_below(100);
    }
}

WAY(roots)
{
    uint64_t near = 0;

    REPEAT(2)
        for (size_t i = 0; i < COUNT; i++)
            near += _mm_cvtss_f32(_mm_sqrt_ss(_mm_set1_ps(xs[i] * xs[i] + ys[i] * ys[i]))) < 60.5f;
    return near;
}

WAY(squares)
{
    uint64_t near = 0;

    REPEAT(2)
        for (size_t i = 0; i < COUNT; i++)
            near += xs[i] * xs[i] + ys[i] * ys[i] < 60.5f * 60.5f;
    return near;
}

static void make_matrix(void)
{
    matrix = zeros(sizeof *matrix * SIDE * SIDE);
    vector = zeros(SIDE * sizeof *vector);
    product = zeros(SIDE * sizeof *product);
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
        matrix[i] = vector[i % SIDE] = random_below(10);
}

WAY(down_columns)
{
    for (size_t x = 0; x < SIDE; x++) {
        double sum = 0;

        for (size_t y = 0; y < SIDE; y++)
            sum += vector[y] * matrix[y * SIDE + x];
        product[x] += sum;
    }
    return (uint64_t)product[9];
}

WAY(along_rows)
{
    for (size_t y = 0; y < SIDE; y++) {
        const double factor = vector[y];

        for (size_t x = 0; x < SIDE; x++)
            product[x] += factor * matrix[y * SIDE + x];
    }
    return (uint64_t)product[9];
}

WAY(each_window)
{
    REPEAT(2)
        for (size_t i = 0; i < COUNT; i++) {
            uint32_t sum = 0;

            for (size_t j = 0; j < WINDOW; j++)
                sum += words[i + j];
            results[i] = sum / WINDOW;
        }
    return results[99];
}

WAY(running_sum)
{
    REPEAT(2) {
        uint32_t sum = 0;

        for (size_t j = 0; j < WINDOW; j++)
            sum += words[j];
        for (size_t i = 0; i < COUNT; i++) {
            results[i] = sum / WINDOW;
            sum += words[i + WINDOW] - words[i];
        }
    }
    return results[99];
}

WAY(remainders)
{
    uint64_t modulus = MODULUS, sum = 0;

    HIDE(modulus);
    for (size_t i = 0; i < POWERS; i++) {
        uint64_t value = words[i];

        for (int step = 0; step < 60; step++)
            value = value * value % modulus;
        sum += value;
    }
    return sum;
}

static inline uint64_t reduce(uint64_t value)
{
    value = (value + (uint64_t)((uint32_t)value * MINUS_INVERSE) * MODULUS) >> 32;
    return value < MODULUS ? value : value - MODULUS;
}

WAY(montgomery)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < POWERS; i++) {
        uint64_t value = ((uint64_t)words[i] << 32) % MODULUS;

        for (int step = 0; step < 60; step++)
            value = reduce(value * value);
        sum += reduce(value);
    }
    return sum;
}

WAY(scalar_stencil)
{
    const float *from = xs;
    float *to = ys;

    REPEAT(8)
        for (size_t i = 0; i < COUNT; i++)
            to[i] = 0.25f * (from[i] + from[i + 2]) + 0.5f * from[i + 1];
    return (uint64_t)(4 * to[99]);
}

WAY(vector_stencil)
{
    const float *from = xs;
    float *to = ys;

    REPEAT(8)
        for (size_t i = 0; i < COUNT; i += 8)
            _mm256_storeu_ps(to + i,
                             0.25f * (_mm256_loadu_ps(from + i) + _mm256_loadu_ps(from + i + 2)) +
                                 0.5f * _mm256_loadu_ps(from + i + 1));
    return (uint64_t)(4 * to[99]);
}

WAY(scalar_maximum)
{
    uint32_t most = 0;

    REPEAT(12)
        for (size_t i = 0; i < COUNT; i++)
            most = words[i] > most ? words[i] : most;
    return most;
}

WAY(vector_maximum)
{
    __m128i most = _mm_setzero_si128();

    REPEAT(12)
        for (size_t i = 0; i < COUNT; i += 4)
            most = _mm_max_epu32(most, _mm_load_si128((const void *)(words + i)));
    most = _mm_max_epu32(most, _mm_srli_si128(most, 8));
    return _mm_cvtsi128_si32(_mm_max_epu32(most, _mm_srli_si128(most, 4)));
}

WAY(floating_point)
{
    const uint8_t *pixels = (const uint8_t *)words;

    REPEAT(2)
        for (size_t i = 0; i < COUNT; i++)
            results[i] = (uint32_t)(int)(77 / 256.f * (float)pixels[4 * i] +
                                         150 / 256.f * (float)pixels[4 * i + 1] +
                                         29 / 256.f * (float)pixels[4 * i + 2]);
    return results[99];
}

WAY(fixed_point)
{
    const uint8_t *pixels = (const uint8_t *)words;

    REPEAT(2)
        for (size_t i = 0; i < COUNT; i++)
            results[i] =
                (77 * pixels[4 * i] + 150 * pixels[4 * i + 1] + 29 * pixels[4 * i + 2]) >> 8;
    return results[99];
}

const struct pair numeric_pairs[] = {
    PAIR("distances", make_arrays, roots, squares),
    PAIR("matrix-vector", make_matrix, down_columns, along_rows),
    PAIR("blur", make_arrays, each_window, running_sum),
    PAIR("modular-power", make_arrays, remainders, montgomery),
    PAIR("stencil", make_arrays, scalar_stencil, vector_stencil),
    PAIR("maximum", make_arrays, scalar_maximum, vector_maximum),
    PAIR("grey", make_arrays, floating_point, fixed_point),
    { 0 },
};
