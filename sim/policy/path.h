/*
 * The path of taken branches, and hashes of windows on it. A hash is two polynomials modulo 2^16,
 * so that the host works on four windows at once. One chooses an entry, and the other is its tag.
 */
#ifndef PMUSIM_POLICY_PATH_H
#define PMUSIM_POLICY_PATH_H

#include "base/bits.h"
#include "base/random.h"
#include "settings/setting_list.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { PATH_RING = MAX_PATH + 1, WINDOWS_AT_ONCE = 4 };

/* Both are 5 modulo 8, which gives their powers the longest cycle. */
enum { TAG_MULTIPLIER = 0x9e35, PLACE_MULTIPLIER = 0x6c5d };

#define PC_MULTIPLIER UINT64_C(0xd6e8feb86659fd93) /* any odd number with its bits well mixed */

struct path_hash {
    uint16_t tag, place;
};

struct path {
    uint32_t hashes[2 * PATH_RING]; /* of all up to each branch. The ring is there twice over */
    uint32_t *newest;               /* in the second copy, so that no window wraps */
};

/* Each is the last so many taken branches, and indexes a table. The longest comes first. */
struct windows {
    int64_t starts[MAX_TAGE_TABLES];           /* their numbers of branches, negated */
    struct path_hash weights[MAX_TAGE_TABLES]; /* the multipliers to those powers */
};

static inline void path_init(struct path *path)
{
    path->newest = path->hashes + PATH_RING;
}

/* Lengths in a geometric series. */
void windows_init(struct windows *windows, int count, uint64_t shortest, uint64_t longest);

static inline void path_add(struct path *path, uint64_t pc, uint64_t target)
{
    uint64_t mixed = (pc << 7 ^ target) * GOLDEN_RATIO_64;
    uint32_t last = *path->newest, tag = last * TAG_MULTIPLIER + (uint32_t)(mixed >> 32);
    uint32_t place = (last >> 16) * PLACE_MULTIPLIER + (uint32_t)(mixed >> 48);

    if (UNLIKELY(++path->newest == path->hashes + ARRAY_LEN(path->hashes)))
        path->newest -= PATH_RING;
    path->newest[0] = path->newest[-PATH_RING] = (uint16_t)tag | place << 16;
}

static inline uint32_t hash_of_pc(uint64_t pc)
{
    return (uint32_t)(pc * PC_MULTIPLIER >> 32);
}

/* That of the whole path and the branch, less what is too old. The place is below `entries`. */
static inline struct path_hash window_hash(const struct path *path, const struct windows *windows,
                                           int index, uint64_t pc, uint32_t entries)
{
    uint32_t whole = *path->newest, own = hash_of_pc(pc),
             old = path->newest[windows->starts[index]];
    struct path_hash weight = windows->weights[index];
    uint16_t place = (uint16_t)((whole >> 16) + (own >> 16) - (old >> 16) * weight.place);

    return (struct path_hash){ (uint16_t)(whole + own - old * weight.tag),
                               (uint16_t)(place * entries >> 16) };
}

#ifdef __SSE2__
static inline __m128i four_words(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return _mm_unpacklo_epi64(
        _mm_unpacklo_epi32(_mm_cvtsi32_si128((int)a), _mm_cvtsi32_si128((int)b)),
        _mm_unpacklo_epi32(_mm_cvtsi32_si128((int)c), _mm_cvtsi32_si128((int)d)));
}

/* The same for WINDOWS_AT_ONCE of them, but with each place still out of 2^16. */
ALWAYS_INLINE __m128i window_hashes(const struct path *path, const struct windows *windows,
                                    int first, uint64_t pc)
{
    const uint32_t *newest = path->newest;
    const int64_t *starts = windows->starts + first;
    __m128i whole =
        _mm_add_epi16(_mm_set1_epi32((int)*newest), _mm_set1_epi32((int)hash_of_pc(pc)));
    __m128i old =
        four_words(newest[starts[0]], newest[starts[1]], newest[starts[2]], newest[starts[3]]);

    return _mm_sub_epi16(
        whole, _mm_mullo_epi16(old, _mm_loadu_si128((const void *)&windows->weights[first])));
}
#endif

#endif
