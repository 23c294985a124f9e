/* The shares come from timed and sampled runs of some fifteen programs, on both engines. */
#include "sampling/likeness.h"

#include "base/bits.h"

#include <fnmatch.h>

enum { MOST_PATTERNS = 10 };

typedef const char *const name_patterns[MOST_PATTERNS];

/* In each table, the first row that has a pattern for a name holds. */
/* clang-format off */
static const struct row {
    enum dependence dependence;
    double bias;
    name_patterns names;
} rows[] = {
    { ON_GPU,         0,     { "gpu_*", "dram_onion_*", "dram_garlic_*" } },
    { ON_NOTHING,     0,     { "dispatched_*", "l1d_accesses", "misaligned_*", "streaming_stores",
                               "prefetches_t?", "prefetches_nta", "prefetches_write" } },
    { ON_SCHEDULE,    0.2,   { "context_switches", "preemptions" } },
    { ON_PREDICTORS,  0.01,  { "*branch_misses", "conditional_misses", "indirect_misses",
                               "return_misses", "btb_misses", "decode_redirects", "return_stack_*" } },
    { ON_TIMED_STATE, 0.5,   { "btb1_misses" } },
    { ON_TIMED_STATE, 0.2,   { "op_cache_misses", "decoded_ops" } },
    { ON_TIMED_STATE, 0.06,  { "lost_bandwidth", "slots_front_end", "empty_queue_cycles",
                               "renamed_loads" } },
    { ON_ORDER,       0.015, { "l1d_fills", "l1d_evictions", "l1d_evicted_[em]", "l1d_writebacks",
                               "l2_l1_writebacks", "dtlb_hits", "dtlb_l2_hits", "?tlb_p*e_reads" } },
    { ON_ORDER,       0.05,  { "l1d_misses", "?tlb_misses", "dtlb_store_misses", "l1d_granted_e",
                               "l2_fills", "l2_granted_e", "l2_prefetches", "l2_prefetch_hits" } },
    { ON_ORDER,       0.05,  { "*_writebacks", "dram_*", "nb_reads" } },
    { ON_ORDER,       0.5,   { "l1i_misses", "l1i_prefetches", "l1i_prefetch_unused", "itlb_l2_hits",
                               "dtlb_store_l2_hits", "l1d_fills_m", "l1d_granted_m" } },
    { ON_ORDER,       1,     { "fetches", "l1i_lookups", "l1i_hits", "l1i_prefetch_hits", "itlb_hits",
                               "*_prefetch_walks", "*_resident", "*_inherited" } },
    { ON_ORDER,       1,     { "l1d_from_dram", "l1d_from_l3", "l1d_from_same_cluster", "l1d_far_*",
                               "l2_store_found_e", "*_refusals", "locked_misses" } },
};

static const struct {
    struct gain gain;
    name_patterns names;
} gains[] = {
    { { "dtlb_prefetch_walks", 1 }, { "dtlb_misses", "dtlb_store_misses" } },
    { { "l1d_prefetch_hits", 1 },   { "l1d_misses", "l1d_joins", "l1d_prefetch_late", "l2_lookups" } },
    { { "l2_prefetch_hits", 2 },    { "l1d_from_dram", "l1d_from_l3", "l1d_from_same_cluster",
                                      "l1d_far_*", "l2_store_found_e", "*_refusals", "l2_joins",
                                      "l2_prefetch_late" } },
    { { "l2_prefetch_hits", 0.2 },  { "l2_misses" } },
    { { "dram_reads", 1 },          { "dram_row_*" } },
    { { "dram_reads", 30 },         { "cycles_memory", "cycles_dram", "lost_dram", "lost_stores",
                                      "dispatch_stall_cycles" } },
    { { "dram_reads", 200 },        { "l1d_miss_cycles", "l2_read_wait_cycles" } },
};
/* clang-format on */

/* Such as a plug-in's. */
static const struct row any_other = { .dependence = ON_ORDER, .bias = 0.2 };
static const struct row exact = { .dependence = ON_NOTHING };

static name_patterns of_largest_cache = { "l2_*",   "l3_*", "nb_*",   "dram_*",
                                          "*_dram", "*_l3", "*far_*", "l1?_miss_cycles" };
static name_patterns of_full_cache = { "l[23]_writebacks", "nb_writebacks", "dram_writes",
                                       "l[23]_*evictions", "l3_hits",       "l3_removals",
                                       "*_from_l3" };

static bool matches(name_patterns patterns, const char *name)
{
    for (size_t i = 0; i < MOST_PATTERNS && patterns[i]; i++)
        if (!fnmatch(patterns[i], name, 0))
            return true;
    return false;
}

static const struct row *row_for(const char *name, bool may_depend_on_time)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        if (matches(rows[i].names, name))
            return &rows[i];
    return may_depend_on_time ? &any_other : &exact;
}

static struct gain gain_for(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(gains); i++)
        if (matches(gains[i].names, name))
            return gains[i].gain;
    return (struct gain){ NULL, 0 };
}

struct likeness likeness_of(const char *name, bool may_depend_on_time)
{
    const struct row *row = row_for(name, may_depend_on_time);

    return (struct likeness){ row->dependence, row->bias, gain_for(name),
                              matches(of_largest_cache, name), matches(of_full_cache, name) };
}
