/* What an L2 counts. Each count is made on behalf of one of its cores; a probe's, of the first. */
#ifndef PMUSIM_STATS_L2_STATS_H
#define PMUSIM_STATS_L2_STATS_H

#include "stats/prefetch_stats.h"

/* clang-format off */
#define L2_FOUND_STATS(X, kind, needs, what)                                                       \
    X(l2_##kind##_found_i, "lines", needs, what ", L1 prefetches included, that started a fill")   \
    X(l2_##kind##_found_s, "lines", needs, what " that found the line Shared")                     \
    X(l2_##kind##_found_e, "lines", needs, what " that found the line Exclusive")                  \
    X(l2_##kind##_found_m, "lines", needs, what " that found the line Modified or Owned")

#define L2_STATS(X)                                                                                \
    X(l2_time,          "cycles", UNLISTED, "")                                                    \
    X(l2_lookups,       "lines", ACCESSES, "Demand look-ups, page walks included: hits + misses + joins + upgrades") \
    X(l2_hits,          "lines", ACCESSES, "Look-ups that found the line, with the right to use it") \
    X(l2_misses,        "lines", ACCESSES, "Look-ups that started a fill")                         \
    X(l2_joins,         "lines", ACCESSES | OVERLAP, "Look-ups that waited for a fill in flight")  \
    X(l2_upgrades,      "lines", ACCESSES, "Writes that found the line shared with another L2")    \
    X(l2_walk_misses,   "lines", ACCESSES, "The misses that were for page table entries")          \
    L2_FOUND_STATS(X, code,  CODE_PART, "Instruction reads")                                       \
    L2_FOUND_STATS(X, load,  ACCESSES, "Data and page table reads")                                \
    L2_FOUND_STATS(X, store, ACCESSES, "Requests for ownership")                                   \
    PREFETCH_STATS(X, l2_prefetch, ACCESSES, "the L2's own prefetcher")                            \
    X(l2_prefetch_refusals, "lines", ACCESSES, "Prefetches that found no free transaction or way") \
    X(l2_fills,         "lines", ACCESSES, "Lines brought in, for any reason")                     \
    X(l2_fills_m,       "lines", ACCESSES, "Fills for ownership")                                  \
    X(l2_granted_s,     "lines", ACCESSES, "Fills that came Shared")                               \
    X(l2_granted_e,     "lines", ACCESSES, "Fills that came Exclusive")                            \
    X(l2_granted_m,     "lines", ACCESSES, "Fills that came with another L2's dirty data")         \
    X(l2_granted_upgrades, "lines", ACCESSES, "Upgrades that needed no data")                      \
    X(l2_from_other_module, "lines", ACCESSES, "Fills whose data came from another L2 or cluster") \
    X(l2_clean_evictions, "lines", ACCESSES, "Clean lines displaced by fills")                     \
    X(l2_writebacks,    "lines", ACCESSES, "Dirty lines displaced by fills")                       \
    X(l2_invalidations, "lines", ACCESSES, "Lines taken away by probes")                           \
    X(l2_dirty_invalidations, "lines", ACCESSES, "The invalidations of dirty lines")               \
    X(l2_sharing_writebacks, "lines", ACCESSES, "Dirty lines written back because another read them, under MESI") \
    X(l2_probes,        "lines", ACCESSES, "Probes from the northbridge, or the cluster's L3")     \
    X(l2_clean_probes,  "lines", ACCESSES, "Probes that found a clean line")                       \
    X(l2_dirty_probes,  "lines", ACCESSES, "Probes that found a dirty line")                       \
    X(l2_l1_probes,     "lines", ACCESSES, "Probes sent to L1s")                                   \
    X(l2_back_invalidations, "lines", ACCESSES, "Victims that first had to be taken from an L1")   \
    X(l2_l1_writebacks, "lines", ACCESSES, "Dirty victims received from L1s")                      \
    X(l2_full_writes,   "lines", ACCESSES, "Whole lines of non-temporal stores passed on to memory") \
    X(l2_partial_writes, "lines", ACCESSES, "Parts of lines of non-temporal stores passed on")     \
    X(l2_read_cycles,   "cycles", TIMING | ACCESSES, "Bank time spent reading lines for the L1s")  \
    X(l2_write_cycles,  "cycles", TIMING | ACCESSES, "Bank time spent writing lines from the L1s") \
    X(l2_read_wait_cycles, "cycles", TIMING | ACCESSES, "Each cycle adds the data reads waiting on the northbridge") \
    X(l2_transfer_cycles, "cycles", TIMING | ACCESSES, "Time spent moving lines to and from the northbridge") \
    X(l2_bus_lock_cycles, "cycles", TIMING | CLASSES | SIZES | ACCESSES, "Time taken by locked operations that straddle two lines") \
    X(l2_receive_clocks, "northbridge clocks", TIMING | ACCESSES, "Time spent receiving lines")    \
    X(l2_send_clocks,   "northbridge clocks", TIMING | ACCESSES, "Time spent sending lines")       \
    X(l2_supply_cycles,   "", UNLISTED | TIMING | ACCESSES, "The transfer cycles that the receiver counts too") \
    X(l2_shared_forwards, "", UNLISTED | ACCESSES, "Probes from home, in the order of enum cause") \
    X(l2_forwards,        "", UNLISTED | ACCESSES, "")                                             \
    X(l2_flushes,         "", UNLISTED | ACCESSES, "")                                             \
    X(l2_plain_invalidations, "", UNLISTED | ACCESSES, "")                                         \
    X(l2_l1d_invalidations, "", UNLISTED | ACCESSES, "Invalidations sent to L1Ds")                 \
    X(l2_cluster_prefetch_fills, "", UNLISTED | ACCESSES, "Its own prefetches that the cluster served") \
    X(l2_outside_prefetch_fills, "", UNLISTED | ACCESSES, "Its own prefetches served from outside the cluster") \
    X(l2_outside_demand_fills,   "", UNLISTED | ACCESSES, "The other fills from outside")          \
    X(l2_parked,          "", UNLISTED | TIMING | ACCESSES, "Requests and probes that had to queue") \
    X(l2_parked_probes,   "", UNLISTED | TIMING | ACCESSES, "")                                    \
    X(l2_parked_for_way,  "", UNLISTED | TIMING | ACCESSES, "The requests that found every way busy")
/* clang-format on */

enum { L2_STATS(STAT_ENUM) L2_STAT_COUNT };

_Static_assert(STAT_l2_time == 0, "the time base comes first");

/* Its bit in a mask. Where two share one, a core that watches either also hears of the other. */
static inline uint64_t l2_stat_bit(uint64_t stat)
{
    return bit(stat % 64);
}

/* The L2I counters can pick out cores and banks, so counts are also kept by these. */
enum { L2_SLICE_CORES = 4, L2_SLICE_BANKS = 4, L2_SLICES = L2_SLICE_CORES * L2_SLICE_BANKS };

extern const struct stat_set l2_stat_set;

#endif
