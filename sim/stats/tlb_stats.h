/* What a TLB counts. A core has a run of these for each of its two. */
#ifndef PMUSIM_STATS_TLB_STATS_H
#define PMUSIM_STATS_TLB_STATS_H

#include "stats/stat.h"

/* clang-format off */
#define TLB_STATS(X, tlb, needs)                                                                   \
    X(tlb##_hits,        "look-ups", needs, "Hits in the first level")                             \
    X(tlb##_l2_hits,     "look-ups", needs, "First-level misses that hit in the second")           \
    X(tlb##_misses,      "look-ups", needs, "Misses in both levels that started a page walk")      \
    X(tlb##_joins,       "look-ups", (needs) | OVERLAP, "Misses that joined a walk in flight")     \
    X(tlb##_pde_reads,   "entries",  needs, "Page directory entries that the walker had not kept") \
    X(tlb##_pdpe_reads,  "entries",  needs, "Directory pointer entries that it had not kept")      \
    X(tlb##_pml4e_reads, "entries",  needs, "Top-level entries that it had not kept")             \
    X(tlb##_host_reads,  "entries",  (needs) | WITH_NESTING, "Entries of the hypervisor's tables that it read, with page.nested")

#define DATA_TLB_STATS(X, tlb)                                                                     \
    X(tlb##_prefetch_walks, "look-ups", ACCESSES | WITH_PREFETCH_WALKS, "Page walks that the L1D's prefetcher started")
/* clang-format on */

/* Offsets within one such run. */
enum { TLB_STATS(STAT_ENUM, tlb, ALWAYS) DATA_TLB_STATS(STAT_ENUM, tlb) };

_Static_assert(STAT_tlb_hits == 0, "a core finds the start of a run by this row");

#endif
