/* Sound, pictures and geometry, in scalar and in vector code. */
#include "pair.h"

#include <immintrin.h>
#include <stdlib.h>

enum { SAMPLES = 4096, FRAME = 256, BLOCK = 16, RANGE = 32, PIXELS = 1 << 15, POINTS = 1024 };
enum { VIEW = 64, MOST_STEPS = 100 };

static int16_t *voice, *music, *mixed;

static void make_sounds(void)
{
    voice = zeros(SAMPLES * sizeof *voice);
    music = zeros(SAMPLES * sizeof *music);
    mixed = zeros(SAMPLES * sizeof *mixed);
    for (size_t i = 0; i < SAMPLES; i++) {
        voice[i] = (int16_t)((int)random_below(40000) - 20000);
        music[i] = (int16_t)((int)random_below(40000) - 20000);
    }
}

WAY(clamped)
{
    REPEAT(56)
        for (size_t i = 0; i < SAMPLES; i++) {
            int sum = voice[i] + music[i];

            sum = sum > INT16_MAX ? INT16_MAX : sum;
            mixed[i] = (int16_t)(sum < INT16_MIN ? INT16_MIN : sum);
        }
    return (uint16_t)mixed[99];
}

WAY(saturating)
{
    const __m256i *first = (const void *)voice, *second = (const void *)music;
    __m256i *to = (void *)mixed;

    REPEAT(56)
        for (size_t i = 0; i < SAMPLES / 16; i++)
            to[i] = _mm256_adds_epi16(first[i], second[i]);
    return (uint16_t)mixed[99];
}

static uint8_t *picture, *other;

static void make_pictures(void)
{
    picture = (uint8_t *)random_words(PIXELS, UINT32_MAX);
    other = (uint8_t *)random_words(PIXELS, UINT32_MAX);
}

static inline uint32_t difference_by_pixel(const uint8_t *a, const uint8_t *b)
{
    uint32_t sum = 0;

    for (size_t y = 0; y < BLOCK; y++, a += FRAME, b += FRAME)
        for (size_t x = 0; x < BLOCK; x++)
            sum += abs(a[x] - b[x]);
    return sum;
}

static inline uint32_t difference_by_row(const uint8_t *a, const uint8_t *b)
{
    __m128i sums = _mm_setzero_si128();

    for (size_t y = 0; y < BLOCK; y++, a += FRAME, b += FRAME)
        sums = _mm_add_epi32(
            sums, _mm_sad_epu8(_mm_loadu_si128((const void *)a), _mm_loadu_si128((const void *)b)));
    return _mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_srli_si128(sums, 8)));
}

static inline uint64_t best_match(bool by_row)
{
    uint32_t best = UINT32_MAX;

    for (size_t y = 0; y < RANGE; y++)
        for (size_t x = 0; x < RANGE; x++) {
            const uint8_t *place = picture + y * FRAME + x;
            uint32_t cost =
                by_row ? difference_by_row(place, other) : difference_by_pixel(place, other);

            best = cost < best ? cost : best;
        }
    return best;
}

WAY(pixel_by_pixel)
{
    return best_match(false);
}

WAY(row_by_row)
{
    return best_match(true);
}

/* From three bytes a pixel to four, with red and blue swapped. */
WAY(byte_moves)
{
    const uint8_t *from = picture;
    uint8_t *to = other;

    REPEAT(4)
        for (size_t i = 0; i < PIXELS; i++) {
            to[4 * i] = from[3 * i + 2];
            to[4 * i + 1] = from[3 * i + 1];
            to[4 * i + 2] = from[3 * i];
            to[4 * i + 3] = 255;
        }
    return ((const uint32_t *)other)[99];
}

WAY(shuffles)
{
    const __m128i order = _mm_setr_epi8(2, 1, 0, -1, 5, 4, 3, -1, 8, 7, 6, -1, 11, 10, 9, -1);
    const __m128i opaque = _mm_set1_epi32(~0xffffff);
    const uint8_t *from = picture;
    __m128i *to = (void *)other;

    REPEAT(4)
        for (size_t i = 0; i < PIXELS / 4; i++)
            to[i] =
                _mm_shuffle_epi8(_mm_loadu_si128((const void *)(from + 12 * i)), order) | opaque;
    return ((const uint32_t *)other)[99];
}

static float (*columns)[4], (*points)[4], (*moved)[4];

static void make_points(void)
{
    columns = zeros(4 * sizeof *columns);
    points = zeros(POINTS * sizeof *points);
    moved = zeros(POINTS * sizeof *moved);
    for (size_t i = 0; i < POINTS; i++)
        for (size_t j = 0; j < 4; j++) {
            columns[i % 4][j] = (float)random_below(10);
            points[i][j] = (float)random_below(100);
        }
}

WAY(scalar_transform)
{
    REPEAT(20)
        for (size_t i = 0; i < POINTS; i++) {
            const float x = points[i][0], y = points[i][1], z = points[i][2], w = points[i][3];

#pragma GCC unroll 4
            for (size_t j = 0; j < 4; j++)
                moved[i][j] =
                    x * columns[0][j] + y * columns[1][j] + z * columns[2][j] + w * columns[3][j];
        }
    return (uint64_t)moved[99][2];
}

WAY(vector_transform)
{
    const __m128 a = _mm_load_ps(columns[0]), b = _mm_load_ps(columns[1]);
    const __m128 c = _mm_load_ps(columns[2]), d = _mm_load_ps(columns[3]);
    float(*from)[4] = points, (*to)[4] = moved;

    REPEAT(20)
        for (size_t i = 0; i < POINTS; i++)
            _mm_store_ps(to[i], from[i][0] * a + from[i][1] * b + from[i][2] * c + from[i][3] * d);
    return (uint64_t)moved[99][2];
}

static float *reals, *imaginaries;

static void make_view(void)
{
    reals = zeros(VIEW * sizeof *reals);
    imaginaries = zeros(VIEW * sizeof *imaginaries);
    for (size_t i = 0; i < VIEW; i++) {
        reals[i] = 2.5f * (float)i / VIEW - 2;
        imaginaries[i] = 2.5f * (float)i / VIEW - 1.25f;
    }
}

/* Both ways spell out each fused operation, so that they round alike. */
WAY(one_point)
{
    uint64_t steps = 0;

    for (size_t row = 0; row < VIEW; row++)
        for (size_t column = 0; column < VIEW; column++) {
            const __m128 real = _mm_load_ss(reals + column);
            const __m128 imaginary = _mm_load_ss(imaginaries + row);
            __m128 x = real, y = imaginary;

            for (int step = 0; step < MOST_STEPS; step++, steps++) {
                const __m128 twice_x = _mm_add_ss(x, x);

                if (_mm_cvtss_f32(_mm_fmadd_ss(x, x, _mm_mul_ss(y, y))) > 4)
                    break;
                x = _mm_fmadd_ss(x, x, _mm_fnmadd_ss(y, y, real));
                y = _mm_fmadd_ss(twice_x, y, imaginary);
            }
        }
    return steps;
}

WAY(eight_points)
{
    uint64_t steps = 0;

    for (size_t row = 0; row < VIEW; row++)
        for (size_t column = 0; column < VIEW; column += 8) {
            const __m256 real = _mm256_load_ps(reals + column);
            const __m256 imaginary = _mm256_set1_ps(imaginaries[row]);
            __m256 x = real, y = imaginary;
            unsigned inside = 0xff;

            for (int step = 0; step < MOST_STEPS && inside; step++) {
                const __m256 twice_x = x + x, size = _mm256_fmadd_ps(x, x, y * y);

                inside &= _mm256_movemask_ps(_mm256_cmp_ps(size, _mm256_set1_ps(4), _CMP_LE_OQ));
                steps += __builtin_popcount(inside);
                x = _mm256_fmadd_ps(x, x, _mm256_fnmadd_ps(y, y, real));
                y = _mm256_fmadd_ps(twice_x, y, imaginary);
            }
        }
    return steps;
}

const struct pair media_pairs[] = {
    PAIR("mixing", make_sounds, clamped, saturating),
    PAIR("motion-search", make_pictures, pixel_by_pixel, row_by_row),
    PAIR("pixel-format", make_pictures, byte_moves, shuffles),
    PAIR("transform", make_points, scalar_transform, vector_transform),
    PAIR("mandelbrot", make_view, one_point, eight_points),
    { 0 },
};
