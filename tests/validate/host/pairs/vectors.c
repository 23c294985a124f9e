/* Scalar against vector code, and long chains against short ones. The numbers are small and whole,
 * so sums are exact. */
#include "pair.h"

#include <immintrin.h>

enum { COUNT = 2048, LETTERS = 8192 };

static uint32_t *words, *results;
static float *xs, *ys;
static uint8_t *text, *changed;

static void make_arrays(void)
{
    words = random_words(COUNT, COUNT);
    results = zeros(COUNT * sizeof *results);
    xs = zeros(COUNT * sizeof *xs);
    ys = zeros(COUNT * sizeof *ys);
    for (size_t i = 0; i < COUNT; i++) {
        xs[i] = (float)random_below(4);
        ys[i] = (float)random_below(4);
    }
    text = random_text(LETTERS);
    changed = zeros(LETTERS);
}

X86_64_V3 static inline __m256i load(const void *from)
{
    return _mm256_load_si256(from);
}

X86_64_V3 static inline uint32_t sum_lanes(__m256i lanes)
{
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));

    half = _mm_hadd_epi32(half, half);
    return _mm_cvtsi128_si32(_mm_hadd_epi32(half, half));
}

WAY(scalar_sum)
{
    uint32_t sum = 0;

    REPEAT(100)
        for (size_t i = 0; i < COUNT; i++)
            sum += words[i];
    return sum;
}

WAY(vector_sum)
{
    __m256i sum = _mm256_setzero_si256();

    REPEAT(100)
        for (size_t i = 0; i < COUNT; i += 8)
            sum = _mm256_add_epi32(sum, load(words + i));
    return sum_lanes(sum);
}

WAY(one_sum)
{
    float sum = 0;

    REPEAT(30)
        for (size_t i = 0; i < COUNT; i++)
            sum += xs[i] * ys[i];
    return (uint64_t)sum;
}

WAY(four_sums)
{
    float a = 0, b = 0, c = 0, d = 0;

    REPEAT(30)
        for (size_t i = 0; i < COUNT; i += 4) {
            a += xs[i] * ys[i];
            b += xs[i + 1] * ys[i + 1];
            c += xs[i + 2] * ys[i + 2];
            d += xs[i + 3] * ys[i + 3];
        }
    return (uint64_t)(a + b + c + d);
}

WAY(bits_128)
{
    const float *x = xs;
    float *y = ys;

    REPEAT(150)
        for (size_t i = 0; i < COUNT; i += 4)
            _mm_store_ps(y + i,
                         _mm_fmadd_ps(_mm_set1_ps(3), _mm_load_ps(x + i), _mm_load_ps(y + i)));
    return (uint64_t)y[9];
}

WAY(bits_256)
{
    const float *x = xs;
    float *y = ys;

    REPEAT(150)
        for (size_t i = 0; i < COUNT; i += 8)
            _mm256_store_ps(y + i, _mm256_fmadd_ps(_mm256_set1_ps(3), _mm256_load_ps(x + i),
                                                   _mm256_load_ps(y + i)));
    return (uint64_t)y[9];
}

WAY(scalar_count)
{
    uint64_t lines = 0;

    REPEAT(40)
        for (size_t i = 0; i < LETTERS; i++)
            lines += text[i] == '\n';
    return lines;
}

WAY(vector_count)
{
    uint64_t lines = 0;

    REPEAT(40)
        for (size_t i = 0; i < LETTERS; i += 32)
            lines += __builtin_popcount(
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(load(text + i), _mm256_set1_epi8('\n'))));
    return lines;
}

WAY(scalar_loads)
{
    uint32_t sum = 0;

    REPEAT(40)
        for (size_t i = 0; i < COUNT; i++)
            sum += words[words[i]];
    return sum;
}

WAY(gathers)
{
    __m256i sum = _mm256_setzero_si256();

    REPEAT(40)
        for (size_t i = 0; i < COUNT; i += 8)
            sum = _mm256_add_epi32(sum,
                                   _mm256_i32gather_epi32((const int *)words, load(words + i), 4));
    return sum_lanes(sum);
}

/* Each value is the next one's argument, so only latency counts. It settles at a fixed point. */
WAY(horner)
{
    double x = xs[0] / 8;

    REPEAT(10000)
        x = 0.1 +
            x * (0.2 + x * (0.1 + x * (0.05 + x * (0.04 + x * (0.03 + x * (0.02 + x * 0.01))))));
    return (uint64_t)(x * 1e6);
}

WAY(estrin)
{
    double x = xs[0] / 8;

    REPEAT(10000) {
        double square = x * x, low = (0.1 + 0.2 * x) + square * (0.1 + 0.05 * x);

        x = low + square * square * ((0.04 + 0.03 * x) + square * (0.02 + 0.01 * x));
    }
    return (uint64_t)(x * 1e6);
}

WAY(scalar_case)
{
    const uint8_t *from = text;
    uint8_t *to = changed;

    REPEAT(20)
        for (size_t i = 0; i < LETTERS; i++)
            to[i] = from[i] - 32 * ((uint8_t)(from[i] - 'a') < 26);
    return to[5] + to[77];
}

WAY(vector_case)
{
    const uint8_t *from = text;
    uint8_t *to = changed;

    REPEAT(20)
        for (size_t i = 0; i < LETTERS; i += 16) {
            __m128i letters = _mm_load_si128((const void *)(from + i));
            __m128i lower = _mm_and_si128(_mm_cmpgt_epi8(letters, _mm_set1_epi8('a' - 1)),
                                          _mm_cmplt_epi8(letters, _mm_set1_epi8('z' + 1)));

            _mm_store_si128((void *)(to + i),
                            _mm_sub_epi8(letters, _mm_and_si128(lower, _mm_set1_epi8(32))));
        }
    return to[5] + to[77];
}

WAY(scalar_prefix)
{
    REPEAT(40)
        for (uint32_t i = 0, sum = 0; i < COUNT; i++)
            results[i] = sum += words[i];
    return results[COUNT - 1];
}

WAY(vector_prefix)
{
    const uint32_t *from = words;
    uint32_t *to = results;

    REPEAT(40) {
        __m128i carry = _mm_setzero_si128();

        for (size_t i = 0; i < COUNT; i += 4) {
            __m128i sums = _mm_load_si128((const void *)(from + i));

            sums = _mm_add_epi32(sums, _mm_slli_si128(sums, 4));
            sums = _mm_add_epi32(_mm_add_epi32(sums, _mm_slli_si128(sums, 8)), carry);
            _mm_store_si128((void *)(to + i), sums);
            carry = _mm_shuffle_epi32(sums, 0xff);
        }
    }
    return to[COUNT - 1];
}

const struct pair vector_pairs[] = {
    PAIR("sum", make_arrays, scalar_sum, vector_sum),
    PAIR("dot-product", make_arrays, one_sum, four_sums),
    PAIR("saxpy", make_arrays, bits_128, bits_256),
    PAIR("count-lines", make_arrays, scalar_count, vector_count),
    PAIR("gather", make_arrays, scalar_loads, gathers),
    PAIR("polynomial", make_arrays, horner, estrin),
    PAIR("upper-case", make_arrays, scalar_case, vector_case),
    PAIR("prefix-sum", make_arrays, scalar_prefix, vector_prefix),
    { 0 },
};
