/* What a cluster's L3 counts. Its requests are the L2s', prefetches and page walks included. */
#ifndef PMUSIM_STATS_L3_STATS_H
#define PMUSIM_STATS_L3_STATS_H

#include "stats/prefetch_stats.h"

/* clang-format off */
#define CLUSTER_STATS(X)                                                                           \
    X(l3_time,          "cycles", UNLISTED, "")                                                    \
    X(l3_lookups,       "lines", ACCESSES, "Requests from the L2s, prefetches included: hits + forwards + misses + upgrades") \
    X(l3_hits,          "lines", ACCESSES, "Requests that a cluster's L3 served")                  \
    X(l3_forwards,      "lines", ACCESSES, "Requests that another L2 of the cluster served")       \
    X(l3_misses,        "lines", ACCESSES, "Requests that went on to DRAM or another cluster")     \
    X(l3_upgrades,      "lines", ACCESSES, "Requests to write a line that the L2 held already")    \
    X(l3_demand_lookups, "lines", ACCESSES, "The look-ups that were for no prefetch")              \
    X(l3_demand_misses, "lines", ACCESSES, "The misses that were for no prefetch")                 \
    X(l3_fills,         "lines", ACCESSES, "Lines put in the L3")                                  \
    X(l3_bypasses,      "lines", ACCESSES, "Lines that the replacement policy kept out of a cluster's L3") \
    PREFETCH_STATS(X, l3_prefetch, ACCESSES, "the L3's own prefetcher")                            \
    X(l3_evictions,     "lines", ACCESSES, "Lines displaced from a cluster's L3, clean or dirty")  \
    X(l3_removals,      "lines", ACCESSES, "Lines that moved up to an L2, or that a probe took")   \
    X(l3_writebacks,    "lines", ACCESSES, "Dirty lines that left the cluster for memory")         \
    X(l3_probes,        "lines", ACCESSES, "Probes from the northbridge")                          \
    X(l3_l2_probes,     "lines", ACCESSES, "Probes sent to L2s")                                   \
    X(l3_back_invalidations, "lines", ACCESSES, "Victims of an inclusive L3 that had to be taken from an L2")
/* clang-format on */

/* STAT_l3_hits and its kin belong to the memory controllers' slices. */
#define X(name, ...) CLUSTER_##name,
enum { CLUSTER_STATS(X) CLUSTER_STAT_COUNT };
#undef X

extern const struct stat_set l3_stat_set;

#endif
