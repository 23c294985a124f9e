/* Counts by instruction address. A key is a pc tagged with its process; pc 0 stands for none. */
#ifndef PMUSIM_PROFILE_COUNTING_SITES_H
#define PMUSIM_PROFILE_COUNTING_SITES_H

#include "base/address.h"
#include "base/host_thread.h"
#include "base/list.h"
#include "base/map.h"
#include "base/pool.h"
#include "stats/observer.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Each of the first list is a statistic too, and must add up to it. */
/* clang-format off */
#define SITE_COUNTS(X)                                                                             \
    X(cycles_retiring) X(cycles_front_end) X(cycles_bad_speculation) X(cycles_core)                \
    X(cycles_l2) X(cycles_l3) X(cycles_same_cluster) X(cycles_other_module) X(cycles_dram)         \
    X(cycles)                                                                                      \
    X(instructions) X(branch_misses) X(l1i_misses) X(itlb_misses)                                  \
    X(l1d_misses) X(l2_misses) X(dtlb_misses) X(syscalls) X(page_faults) X(kernel_cycles)     \
    LOSSES(LOSS_NAME, X)
#define MISS_KINDS(X)                                                                              \
    X(l1d_cold_misses) X(l1d_capacity_misses) X(l1d_conflict_misses) X(l1d_coherence_misses)
/* clang-format on */

#define X(name) SITE_##name,
enum site_count { SITE_COUNTS(X) MISS_KINDS(X) SITE_COUNT };
#undef X

extern const char *const site_count_names[SITE_COUNT];
extern const enum site_count site_count_of_stall[STALL_CAUSE_COUNT], site_count_of_miss[];

struct site {
    uint64_t key;
    uint64_t counts[SITE_COUNT];
};

/* The fields of a `struct retire_record`, with room for the sums of 256. */
struct retire_sums {
    uint16_t core_stall, ends_cycle, lost[COMMON_LOSS_COUNT];
};

_Static_assert(sizeof(struct retire_record) == 8 && sizeof(struct retire_sums) == 16,
               "all the fields take one addition");

ALWAYS_INLINE void add_retire_record(struct retire_sums *sums, const struct retire_record *record)
{
#ifdef __SSE2__
    __m128i fields = _mm_unpacklo_epi8(_mm_loadl_epi64((const void *)record), _mm_setzero_si128());

    _mm_storeu_si128((void *)sums, _mm_add_epi16(_mm_loadu_si128((const void *)sums), fields));
#else
    sums->core_stall += record->core_stall;
    sums->ends_cycle += record->ends_cycle;
    for (unsigned loss = 0; loss < COMMON_LOSS_COUNT; loss++)
        sums->lost[loss] += record->lost[loss];
#endif
}

/* What changes with every op is kept in a direct-mapped cache, and written back when displaced. */
struct hot_site {
    uint64_t pc;
    struct retire_sums sums;
    uint8_t ops;         /* when it wraps, the entry is written back before a sum can overflow */
    uint16_t unfinished; /* the ops that ended no instruction */
    uint32_t place;      /* of its site, as `places` has it; 0 until that is needed */
};

enum { PROCESS_TAGS = 1 << (64 - PROCESS_SHIFT) };

struct sites {
    uint8_t alike[PROCESS_TAGS]; /* the first process with the same code, whose sites each uses */
    LIST(struct site) list;
    struct map places; /* by key: one more than its index in the list */
    size_t limit;
    uint64_t dropped_bits; /* the low bits of a key, given up to stay within the limit */
    bool exhausted;
    struct site lost;                 /* takes the counts when out of memory */
    struct hot_site *hot;             /* a power of two of them for each process */
    struct hot_site **hot_by_process; /* where each process's begin */
    size_t hot_count, hot_per_process;
    uint64_t count_weight, cycle_weight; /* of what is in the cache */
    bool has_been_weighed;
    LIST(struct hot_site *) used; /* since it was last weighed */
};

/* `alike` must be filled in. */
void sites_init(struct sites *sites, size_t limit, size_t processes, struct pool *pool);

/* The key that a site is kept under. */
static inline uint64_t shared_key(const struct sites *sites, uint64_t key)
{
    return (uint64_t)sites->alike[key >> PROCESS_SHIFT] << PROCESS_SHIFT |
           (key & low_bits(PROCESS_SHIFT) & ~sites->dropped_bits);
}

/* Takes a shared key. Valid until the next call. */
struct site *sites_search(struct sites *sites, uint64_t key);

/* A part of sites_near(). */
struct site *sites_place(struct sites *sites, struct hot_site *hot, uint64_t key);

/* As sites_search() for any key, and quick for most sites that exist. */
static inline struct site *sites_at(struct sites *sites, uint64_t key)
{
    const uint64_t shared = shared_key(sites, key), place = map_guess(&sites->places, shared);

    return LIKELY(place) ? &sites->list.items[place - 1] : sites_search(sites, shared);
}

/* A table of so many sites is unlikely to stay in the host's cache. */
static inline bool sites_are_many(const struct sites *sites)
{
    return sites->list.count > 1 << 14;
}

/* Starts to bring a count into the host's cache. Several of these in a row overlap. */
static inline void sites_prefetch(const struct sites *sites, uint64_t key, enum site_count count)
{
    const struct map *places = &sites->places;
    const uint64_t place = places->entries[map_home(places, shared_key(sites, key))].value;

    fetch_soon(&sites->list.items[place - (place > 0)].counts[count]);
}

/* The same for an instruction that has lately retired, whose entry spares a look-up. */
static inline struct site *sites_near(struct sites *sites, uint64_t process, uint64_t pc)
{
    struct hot_site *hot = &sites->hot_by_process[process][pc & (sites->hot_per_process - 1)];

    return LIKELY(hot->pc == pc && hot->place)
               ? &sites->list.items[hot->place - 1]
               : sites_place(sites, hot, tagged_address(process, pc));
}

/* Adds the entry, which has had so many ops, to its site. Then it stands empty for `pc`. */
void sites_write_back(struct sites *sites, struct hot_site *hot, unsigned ops, uint64_t pc);

/* Says what each op's instruction and cycles count for from now on. */
void sites_weigh(struct sites *sites, uint64_t count_weight, uint64_t cycle_weight);

/*
 * Writes the cache back and works out `cycles`; no counting may follow. Returns each site's key
 * and index, in order of key, or NULL when out of memory.
 */
const struct map_entry *sites_finish(struct sites *sites, struct pool *pool);

void sites_free(struct sites *sites);

/* SITE_COUNT if there is none of that name. */
enum site_count site_count_named(const char *name);
void site_add(struct site *sum, const struct site *site);

/* Whether it has over one in `share` of some count. */
bool has_share(const uint64_t *counts, const struct site *total, uint64_t share);

static inline bool is_kind_of_miss(enum site_count count)
{
#define X(name) count == SITE_##name ||
    return MISS_KINDS(X) false;
#undef X
}

#endif
