/* What an L1 counts. A core has a run of these for each of its two. */
#ifndef PMUSIM_STATS_L1_STATS_H
#define PMUSIM_STATS_L1_STATS_H

#include "kernel/message.h"
#include "stats/prefetch_stats.h"

/* clang-format off */
#define L1_STATS(X, cache, needs)                                                                  \
    X(cache##_lookups,       "lines", needs, "Demand look-ups: hits + misses + joins + upgrades")  \
    X(cache##_hits,          "lines", needs, "Look-ups that found the line, with the right to use it") \
    X(cache##_misses,        "lines", needs, "Look-ups that started a fill")                       \
    X(cache##_joins,         "lines", (needs) | OVERLAP, "Look-ups that joined a fill or upgrade in flight") \
    X(cache##_upgrades,      "lines", needs, "Writes that found the line shared")                  \
    PREFETCH_STATS(X, cache##_prefetch, needs, "the hardware prefetcher")                          \
    X(cache##_fills,         "lines", needs, "Lines brought in, for any reason")                   \
    X(cache##_from_l2,           "lines", needs, "Fills and upgrades served within the module")    \
    X(cache##_from_l3,           "lines", (needs) | WITH_CLUSTERS, "Fills and upgrades served by the cluster's L3") \
    X(cache##_from_same_cluster, "lines", (needs) | WITH_CLUSTERS, "Fills and upgrades served by another L2 of the cluster") \
    X(cache##_from_other_module, "lines", needs, "Fills and upgrades served by another module or cluster, or by the directory") \
    X(cache##_from_dram,         "lines", needs, "Fills and upgrades served by DRAM")              \
    X(cache##_evictions,     "lines", needs, "Lines displaced by fills")                           \
    X(cache##_invalidations, "lines", needs, "Lines taken away by the L2")                         \
    X(cache##_miss_cycles,   "cycles", (needs) | TIMING, "Each cycle adds the miss buffers in use")

/* In the order of enum origin. */
#define ORIGIN_STATS(X, kind, needs)                                                               \
    X(kind##_from_l2,         "lines", UNLISTED | (needs), "")                                     \
    X(kind##_from_cluster,    "lines", UNLISTED | (needs), "")                                     \
    X(kind##_from_near_cache, "lines", UNLISTED | (needs), "")                                     \
    X(kind##_from_near_dram,  "lines", UNLISTED | (needs), "")                                     \
    X(kind##_from_far_cache,  "lines", UNLISTED | (needs), "")                                     \
    X(kind##_from_far_dram,   "lines", UNLISTED | (needs), "")

/* Only a data cache counts these. Runs of states are in the order of enum line_state. */
#define L1_DATA_STATS(X, cache)                                                                    \
    X(cache##_granted_s,     "lines", ACCESSES, "Fills that came Shared")                          \
    X(cache##_granted_e,     "lines", ACCESSES, "Fills that came Exclusive")                       \
    X(cache##_granted_m,     "lines", ACCESSES, "Fills and upgrades that came Modified")           \
    X(cache##_far_granted_s, "lines", ACCESSES, "Fills that came Shared from beyond the L2")       \
    X(cache##_far_granted_e, "lines", ACCESSES, "Fills that came Exclusive from beyond the L2")    \
    X(cache##_far_granted_m, "lines", ACCESSES, "Fills and upgrades that came Modified from beyond the L2") \
    X(cache##_fills_m,       "lines", ACCESSES, "Fills for a store")                               \
    X(cache##_evicted_s,     "lines", ACCESSES, "Shared lines displaced by fills")                 \
    X(cache##_evicted_e,     "lines", ACCESSES, "Exclusive lines displaced by fills")              \
    X(cache##_evicted_o,     "lines", ACCESSES, "Owned lines displaced by fills")                  \
    X(cache##_evicted_m,     "lines", ACCESSES, "Modified lines displaced by fills")               \
    X(cache##_writebacks,    "lines", ACCESSES, "Dirty lines given up, by eviction or to a probe") \
    PREFETCH_STATS(X, cache##_software_prefetch, CLASSES | ACCESSES, "prefetch instructions")      \
    ORIGIN_STATS(X, cache##_load, ACCESSES) ORIGIN_STATS(X, cache##_store, ACCESSES)               \
    ORIGIN_STATS(X, cache##_hardware, ACCESSES) ORIGIN_STATS(X, cache##_software, ACCESSES)        \
    X(cache##_further_writes, "lines", UNLISTED | ACCESSES, "Lines that stores wrote after their first") \
    X(cache##_prefetch_fills, "lines", UNLISTED | ACCESSES, "")                                    \
    X(cache##_prefetch_joins, "lines", ACCESSES | OVERLAP, "Hardware prefetches of a line already on its way")
/* clang-format on */

/* Offsets within one such run. */
enum { L1_STATS(STAT_ENUM, l1, ALWAYS) L1_DATA_STATS(STAT_ENUM, l1) };

_Static_assert(STAT_l1_lookups == 0, "a core finds the start of a run by this row");

/* A fill's source as counters tell it. It is far if the line's memory is on another node. */
enum origin {
    ORIGIN_L2,
    ORIGIN_CLUSTER,
    ORIGIN_NEAR_CACHE,
    ORIGIN_NEAR_DRAM,
    ORIGIN_FAR_CACHE,
    ORIGIN_FAR_DRAM,
    ORIGIN_COUNT
};

static inline enum origin origin_of(enum source source, bool is_far)
{
    if (source < SOURCE_OTHER_MODULE)
        return source == SOURCE_L2 ? ORIGIN_L2 : ORIGIN_CLUSTER;
    if (source == SOURCE_DRAM)
        return is_far ? ORIGIN_FAR_DRAM : ORIGIN_NEAR_DRAM;
    return is_far ? ORIGIN_FAR_CACHE : ORIGIN_NEAR_CACHE;
}

#endif
