/* What an L2 counts. Each count is made on behalf of one of its cores; a probe's, of the first. */
#ifndef PMUSIM_CACHE_L2_STATS_H
#define PMUSIM_CACHE_L2_STATS_H

#include "pmu/stat.h"

/* clang-format off */
#define L2_FOUND_STATS(X, kind, needs, what)                                                       \
    X(l2_##kind##_found_i, "lines", needs, what ", L1 prefetches included, that started a fill")   \
    X(l2_##kind##_found_s, "lines", needs, what " that found the line Shared")                     \
    X(l2_##kind##_found_e, "lines", needs, what " that found the line Exclusive")                  \
    X(l2_##kind##_found_m, "lines", needs, what " that found the line Modified or Owned")

#define L2_STATS(X)                                                                                \
    X(l2_time,          "cycles", UNLISTED, "")                                                    \
    X(l2_lookups,       "lines", ALWAYS, "Demand look-ups, page walks included: hits + misses + joins + upgrades") \
    X(l2_hits,          "lines", ALWAYS, "Look-ups that found the line, with the right to use it") \
    X(l2_misses,        "lines", ALWAYS, "Look-ups that started a fill")                           \
    X(l2_joins,         "lines", ALWAYS, "Look-ups that waited for a fill in flight")              \
    X(l2_upgrades,      "lines", ALWAYS, "Writes that found the line shared with another L2")      \
    X(l2_walk_misses,   "lines", ALWAYS, "The misses that were for page table entries")            \
    L2_FOUND_STATS(X, code,  CODE_PART, "Instruction reads")                                       \
    L2_FOUND_STATS(X, load,  ALWAYS, "Data and page table reads")                                  \
    L2_FOUND_STATS(X, store, ALWAYS, "Requests for ownership")                                     \
    X(l2_prefetches,    "lines", ALWAYS, "Fills started by the L2's own prefetcher")               \
    X(l2_prefetch_hits, "lines", ALWAYS, "Prefetched lines that were then used")                   \
    X(l2_fills,         "lines", ALWAYS, "Lines brought in, for any reason")                       \
    X(l2_fills_m,       "lines", ALWAYS, "Fills for ownership")                                    \
    X(l2_granted_s,     "lines", ALWAYS, "Fills that came Shared")                                 \
    X(l2_granted_e,     "lines", ALWAYS, "Fills that came Exclusive")                              \
    X(l2_granted_m,     "lines", ALWAYS, "Fills that came with another L2's dirty data")           \
    X(l2_granted_upgrades, "lines", ALWAYS, "Upgrades that needed no data")                        \
    X(l2_from_other_module, "lines", ALWAYS, "Fills whose data came from another L2")              \
    X(l2_clean_evictions, "lines", ALWAYS, "Clean lines displaced by fills")                       \
    X(l2_writebacks,    "lines", ALWAYS, "Dirty lines displaced by fills")                         \
    X(l2_invalidations, "lines", ALWAYS, "Lines taken away by probes")                             \
    X(l2_dirty_invalidations, "lines", ALWAYS, "The invalidations of dirty lines")                 \
    X(l2_probes,        "lines", ALWAYS, "Probes from the northbridge")                            \
    X(l2_clean_probes,  "lines", ALWAYS, "Probes that found a clean line")                         \
    X(l2_dirty_probes,  "lines", ALWAYS, "Probes that found a dirty line")                         \
    X(l2_l1_probes,     "lines", ALWAYS, "Probes sent to L1s")                                     \
    X(l2_back_invalidations, "lines", ALWAYS, "Victims that first had to be taken from an L1")     \
    X(l2_l1_writebacks, "lines", ALWAYS, "Dirty victims received from L1s")                        \
    X(l2_full_writes,   "lines", ALWAYS, "Whole lines of non-temporal stores passed on to memory") \
    X(l2_partial_writes, "lines", ALWAYS, "Parts of lines of non-temporal stores passed on")                    \
    X(l2_read_cycles,   "cycles", TIMING, "Bank time spent reading lines for the L1s")             \
    X(l2_write_cycles,  "cycles", TIMING, "Bank time spent writing lines from the L1s")            \
    X(l2_read_wait_cycles, "cycles", TIMING, "Each cycle adds the data reads waiting on the northbridge") \
    X(l2_transfer_cycles, "cycles", TIMING, "Time spent moving lines to and from the northbridge") \
    X(l2_bus_lock_cycles, "cycles", TIMING | CLASSES, "Time taken by locked operations that straddle two lines") \
    X(l2_receive_clocks, "northbridge clocks", TIMING, "Time spent receiving lines")               \
    X(l2_send_clocks,   "northbridge clocks", TIMING, "Time spent sending lines")              \
    X(l2_supply_cycles,   "", UNLISTED | TIMING, "The transfer cycles that the receiver counts too") \
    X(l2_shared_forwards, "", UNLISTED, "Probes from home, in the order of enum cause")            \
    X(l2_forwards,        "", UNLISTED, "")                                                        \
    X(l2_flushes,         "", UNLISTED, "")                                                        \
    X(l2_plain_invalidations, "", UNLISTED, "")                                                    \
    X(l2_l1d_invalidations, "", UNLISTED, "Invalidations sent to L1Ds")                            \
    X(l2_parked,          "", UNLISTED | TIMING, "Requests and probes that had to queue")          \
    X(l2_parked_probes,   "", UNLISTED | TIMING, "")                                               \
    X(l2_parked_for_way,  "", UNLISTED | TIMING, "The requests that found every way busy")
/* clang-format on */

enum { L2_STATS(STAT_ENUM) L2_STAT_COUNT };

_Static_assert(L2_STAT_COUNT <= 64, "a core subscribes to L2 statistics with a 64-bit mask");

extern const struct stat_set l2_stat_set;

#endif
