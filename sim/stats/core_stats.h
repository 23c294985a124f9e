/* What a core counts. */
#ifndef PMUSIM_STATS_CORE_STATS_H
#define PMUSIM_STATS_CORE_STATS_H

#include "op/op.h"
#include "stats/l1_stats.h"
#include "stats/losses.h"
#include "stats/tlb_stats.h"

/* clang-format off */
#define RETIREMENT_STATS(X)                                                                        \
    X(instructions,   "instructions", ALL_INSTRUCTIONS, "Instructions retired")                    \
    X(uops,           "ops", CLASSES, "Ops retired: each takes an entry of the window, unless fused")           \
    X(loads,          "accesses", ACCESSES, "Loads retired; a read-modify-write is one of each")   \
    X(stores,         "accesses", ACCESSES, "Stores retired")                                      \
    X(locked_ops,     "ops", CLASSES | ACCESSES, "Locked operations retired")                      \
    X(branches,       "branches", BRANCHES, "Branches of every kind retired")                      \
    X(branch_misses,  "branches", BRANCHES, "Branches whose direction or target was mispredicted") \
    X(taken_branches, "branches", BRANCHES, "Taken branches")                                      \
    X(taken_branch_misses, "branches", BRANCHES, "Taken branches that were mispredicted")          \
    X(conditional_branches, "branches", BRANCHES, "Conditional branches")                          \
    X(jumps,          "branches", BRANCHES, "Direct jumps")                                        \
    X(indirect_jumps, "branches", BRANCHES, "Indirect jumps")                                      \
    X(calls,          "branches", BRANCHES, "Direct calls")                                        \
    X(indirect_calls, "branches", BRANCHES, "Indirect calls")                                      \
    X(returns,        "branches", BRANCHES, "Returns")                                             \
    X(conditional_misses, "branches", BRANCHES, "Conditional branches mispredicted")               \
    X(indirect_misses, "branches", BRANCHES, "Indirect jumps and calls mispredicted")              \
    X(return_misses,  "branches", BRANCHES, "Returns mispredicted")                                \
    X(x87_instructions, "instructions", CLASSES, "x87 instructions")                               \
    X(mmx_instructions, "instructions", CLASSES, "MMX instructions")                               \
    X(mmx_stores,     "instructions", CLASSES | ACCESSES, "The MMX instructions that store")       \
    X(sse_instructions, "instructions", CLASSES, "SSE and AVX instructions")                       \
    X(sse_scalar_instructions, "instructions", CLASSES, "SSE and AVX instructions with one lane")  \
    X(sse_arithmetic, "instructions", CLASSES, "SSE and AVX adds, multiplies, divides and roots")  \
    X(sse_scalar_arithmetic, "instructions", CLASSES, "The sse_arithmetic with one lane")          \
    X(single_adds,    "lanes", CLASSES, "Single-precision SSE and AVX adds and subtracts")         \
    X(single_multiplies, "lanes", CLASSES, "Single-precision multiplies")                          \
    X(single_divides, "lanes", CLASSES, "Single-precision divides and roots")                      \
    X(double_adds,    "lanes", CLASSES, "Double-precision SSE and AVX adds and subtracts")         \
    X(double_multiplies, "lanes", CLASSES, "Double-precision multiplies")                          \
    X(double_divides, "lanes", CLASSES, "Double-precision divides and roots")                      \
    X(x87_adds,       "ops", CLASSES, "x87 adds and subtracts")                                    \
    X(x87_multiplies, "ops", CLASSES, "x87 multiplies")                                            \
    X(x87_divides,    "ops", CLASSES, "x87 divides and roots")

/* Functional mode's first host thread writes these, so CYCLE_STATS part them from the second's. */
#define PREDICTOR_STATS(X)                                                                         \
    X(predictions,        "branches", BRANCHES, "Branches predicted on the right path")            \
    X(btb_misses,         "branches", BRANCHES, "Taken branches that the BTB did not know")        \
    X(decode_redirects,   "branches", BRANCHES, "The BTB misses that the decoder put right")       \
    X(return_stack_hits,  "branches", BRANCHES, "Returns that found an entry on the return stack") \
    X(return_stack_overflows, "branches", BRANCHES, "Calls that pushed an entry off the return stack")

/* Every cycle is one of the first five. The rest divide the fifth. */
#define CYCLE_STATS(X)                                                                             \
    X(cycles_retiring,        "cycles", TIMING, "Cycles in which an op retired")                   \
    X(cycles_front_end,       "cycles", TIMING, "Cycles with an empty window, waiting for fetch")  \
    X(cycles_bad_speculation, "cycles", TIMING, "Cycles with an empty window after a misprediction") \
    X(cycles_core,            "cycles", TIMING, "Cycles waiting on execution, an L1 hit or a directive") \
    X(cycles_memory,          "cycles", TIMING, "Cycles waiting on data from beyond the L1")       \
    X(cycles_l2,              "cycles", TIMING, "Memory cycles that ended with data from the core's own module") \
    X(cycles_l3,              "cycles", TIMING | WITH_CLUSTERS, "Memory cycles that ended with data from the cluster's L3") \
    X(cycles_same_cluster,    "cycles", TIMING | WITH_CLUSTERS, "Memory cycles that ended with data from another L2 of the cluster") \
    X(cycles_other_module,    "cycles", TIMING, "Memory cycles that ended with data from another module or cluster") \
    X(cycles_dram,            "cycles", TIMING, "Memory cycles that ended with data from DRAM")

#define FRONT_END_STATS(X)                                                                         \
    X(fetches,            "blocks", PCS, "Fetches completed, down wrong paths too")                \
    X(wrong_path_fetches, "blocks", PCS | BRANCHES | TIMING, "The fetches down a mispredicted path") \
    X(fetch_stall_cycles, "cycles", PCS | TIMING, "Cycles in which fetch waited on the L1I or the ITLB") \
    X(itlb_stall_cycles,  "cycles", PCS | TIMING, "Cycles in which fetch waited on the ITLB")      \
    X(l1i_store_invalidations, "lines", PCS | ACCESSES, "L1I lines lost to the core's own stores")

#define EXECUTION_STATS(X)                                                                         \
    X(dispatched_instructions, "instructions", ALL_INSTRUCTIONS, "Instructions dispatched")        \
    X(dispatched_loads,      "ops", ACCESSES, "Ops dispatched that only load")                     \
    X(dispatched_stores,     "ops", ACCESSES, "Ops dispatched that only store")                    \
    X(dispatched_rmws,       "ops", ACCESSES, "Ops dispatched that load and store")                \
    X(dispatch_stall_cycles, "cycles", TIMING, "Cycles in which a full window or queue held dispatch up") \
    X(drain_cycles,          "cycles", TIMING | CLASSES, "Cycles in which a fence or locked op waited for stores") \
    X(fp_scheduler_cycles,   "cycles", TIMING | CLASSES, "Cycles with an op in the floating-point scheduler") \
    X(divider_cycles,        "cycles", TIMING | CLASSES, "Cycles with a divide or root under way") \
    X(alu0_ops, "ops", TIMING | CLASSES, "Ops issued to pipe alu0")                                \
    X(alu1_ops, "ops", TIMING | CLASSES, "Ops issued to pipe alu1")                                \
    X(alu2_ops, "ops", TIMING | CLASSES, "Ops issued to pipe alu2")                                \
    X(alu3_ops, "ops", TIMING | CLASSES, "Ops issued to pipe alu3")                                \
    X(fp0_ops,  "ops", TIMING | CLASSES, "Ops issued to pipe fp0")                                 \
    X(fp1_ops,  "ops", TIMING | CLASSES, "Ops issued to pipe fp1")                                 \
    WIDE_PIPE_STAT(X, alu4) WIDE_PIPE_STAT(X, alu5) WIDE_PIPE_STAT(X, branch)                      \
    WIDE_PIPE_STAT(X, fp2) WIDE_PIPE_STAT(X, fp3) WIDE_PIPE_STAT(X, fp4) WIDE_PIPE_STAT(X, fp5)

#define WIDE_PIPE_STAT(X, pipe)                                                                    \
    X(pipe##_ops, "ops", WIDE_CORE | TIMING | CLASSES, "Ops issued to pipe " #pipe)

/* The first four add up to core.width for each cycle. */
#define WIDE_STATS(X)                                                                              \
    X(slots_used,         "slots", WIDE_CORE | TIMING, "Dispatch slots that took an op, or a fused pair") \
    X(slots_front_end,    "slots", WIDE_CORE | TIMING, "Slots left empty because no op had been fetched") \
    X(slots_bad_speculation, "slots", WIDE_CORE | TIMING, "Slots lost to a misprediction or a flush") \
    X(slots_back_end,     "slots", WIDE_CORE | TIMING, "Slots left empty because the back end took no op") \
    X(empty_queue_cycles, "cycles", WIDE_CORE | TIMING, "Cycles in which dispatch had room, and got no op at all") \
    X(fused_ops,          "ops", WIDE_CORE | TIMING | CLASSES, "Ops that shared the next op's slot") \
    X(op_cache_hits,      "entries", WIDE_CORE | TIMING | PCS, "Entries read from the op cache")   \
    X(op_cache_misses,    "entries", WIDE_CORE | TIMING | PCS, "Op cache entries that had to come from the decoders") \
    X(decoded_ops,        "ops", WIDE_CORE | TIMING | PCS, "Ops that came from the decoders")      \
    X(btb1_misses,        "branches", WIDE_CORE | TIMING | BRANCHES, "Taken branches that the BTB's first level did not know") \
    X(renamed_loads,      "accesses", WIDE_CORE | TIMING | ACCESSES, "The store_forwards that passed in a register") \
    X(order_flushes,      "accesses", WIDE_CORE | TIMING | ACCESSES, "Loads that ran again for having passed a store that they needed")

#define PREFETCH_KIND_STATS(X, prefix, what)                                                       \
    X(prefix##_t0,    "ops", CLASSES | ACCESSES, "PREFETCHT0s" what)                               \
    X(prefix##_t1,    "ops", CLASSES | ACCESSES, "PREFETCHT1s" what)                               \
    X(prefix##_t2,    "ops", CLASSES | ACCESSES, "PREFETCHT2s" what)                               \
    X(prefix##_nta,   "ops", CLASSES | ACCESSES, "PREFETCHNTAs" what)                              \
    X(prefix##_write, "ops", CLASSES | ACCESSES, "PREFETCHWs" what)

#define MEMORY_STATS(X)                                                                            \
    X(l1d_accesses,      "accesses", ACCESSES, "Loads and stores, once for each aligned piece of core.access_width") \
    X(misaligned_8,      "accesses", SIZES | ACCESSES, "Loads and stores that cross an 8-byte boundary") \
    X(misaligned_16,     "accesses", SIZES | ACCESSES, "Loads and stores that cross a 16-byte boundary") \
    X(misaligned_4k,     "accesses", SIZES | ACCESSES, "Loads and stores that cross a 4K boundary") \
    X(store_forwards,    "accesses", TIMING | ACCESSES, "Loads that took their data from the store queue") \
    X(forward_blocks_start, "accesses", TIMING | SIZES | ACCESSES, "Loads held up by a store that starts elsewhere") \
    X(forward_blocks_size,  "accesses", TIMING | SIZES | ACCESSES, "Loads held up by a narrower store") \
    X(forward_blocks_misaligned, "accesses", TIMING | SIZES | ACCESSES, "Loads held up by a misaligned store") \
    X(locked_misses,     "ops", CLASSES | ACCESSES, "Look-ups by locked operations that did not hit") \
    X(streaming_stores,  "accesses", CLASSES | ACCESSES, "Non-temporal stores")                    \
    X(dtlb_store_l2_hits, "look-ups", ACCESSES, "The stores among dtlb_l2_hits")                   \
    X(dtlb_store_misses, "look-ups", ACCESSES, "The stores among dtlb_misses")                     \
    PREFETCH_KIND_STATS(X, prefetches, " executed")                                                \
    PREFETCH_KIND_STATS(X, far_prefetches, " that missed the L2")                                  \
    X(prefetches_in_l1,  "ops", CLASSES | ACCESSES, "Software prefetches of a line in the L1D")    \
    X(prefetches_joined, "ops", CLASSES | ACCESSES | OVERLAP, "Software prefetches of a line on its way") \
    X(prefetches_dropped, "ops", CLASSES | ACCESSES | OVERLAP, "Software prefetches that found no miss buffer") \
    X(prefetches_in_l2,  "ops", CLASSES | ACCESSES, "Software prefetches served by the L2")

#define KERNEL_STATS(X)                                                                            \
    X(syscalls,      "calls", KERNEL_LOG, "System calls")                                          \
    X(page_faults,   "faults", KERNEL_LOG, "First touches of a 4K page, by a process or since it was released") \
    X(kernel_cycles, "cycles", KERNEL_LOG, "What system calls and page faults cost, at the prices in kernel.*; no part of cycles")

/* These depend on what is being watched, so they are no part of the stored truth. */
#define SAMPLING_STATS(X)                                                                          \
    X(interrupts,      "", UNLISTED, "")                                                           \
    X(ibs_ops_tagged,  "", UNLISTED | TIMING, "")                                                  \
    X(ibs_ops_retired, "", UNLISTED | TIMING, "")

/* For counters only. */
#define LOAD_STATS(X)                                                                              \
    X(load_hits,                "", UNLISTED | ACCESSES, "")                                       \
    X(load_misses,              "", UNLISTED | ACCESSES, "")                                       \
    X(load_joins,               "", UNLISTED | ACCESSES | OVERLAP, "")

/* Likewise, but kept only once a counter has asked for one. */
#define WATCHED_STATS(X)                                                                           \
    X(integer_ops,              "", UNLISTED | CLASSES, "")                                        \
    X(floating_ops,             "", UNLISTED | CLASSES, "")                                        \
    X(other_ops,                "", UNLISTED | CLASSES, "")                                        \
    X(allocating_accesses,      "", UNLISTED | ACCESSES, "")                                       \
    X(address_stall_cycles,     "", UNLISTED | TIMING | CLASSES, "")                               \
    X(integer_stall_cycles,     "", UNLISTED | TIMING | CLASSES, "")                               \
    X(floating_stall_cycles,    "", UNLISTED | TIMING | CLASSES, "")                               \
    X(load_stall_cycles,        "", UNLISTED | TIMING | ACCESSES, "")                              \
    X(store_stall_cycles,       "", UNLISTED | TIMING | ACCESSES, "")                              \
    X(empty_window_cycles,      "", UNLISTED | TIMING, "")                                         \
    X(full_window_cycles,       "", UNLISTED | TIMING, "")                                         \
    X(serialising_cycles,       "", UNLISTED | TIMING | CLASSES, "")                               \
    X(miss_buffer_stall_cycles, "", UNLISTED | TIMING | ACCESSES, "")                              \
    X(blocked_load_cycles,      "", UNLISTED | TIMING | ACCESSES, "")                              \
    X(incomplete_cycles,        "", UNLISTED | TIMING, "")                                         \
    X(retired_slots,            "", UNLISTED | CLASSES, "")                                        \
    X(retired_fused_ops,        "", UNLISTED | CLASSES, "")                                        \
    X(heavy_slots,              "", UNLISTED | CLASSES, "")                                        \
    X(microcoded_ops,           "", UNLISTED | CLASSES, "")                                        \
    X(microcoded_instructions,  "", UNLISTED | CLASSES, "")                                        \
    X(multiply_adds,            "", UNLISTED | CLASSES, "")                                        \
    X(split_loads,              "", UNLISTED | SIZES | ACCESSES, "")                               \
    X(page_split_loads,         "", UNLISTED | SIZES | ACCESSES, "")                               \
    X(split_locks,              "", UNLISTED | CLASSES | SIZES | ACCESSES, "")                     \
    X(decoded_slots,            "", UNLISTED | WIDE_CORE | TIMING | PCS, "")                       \
    X(op_cache_slots,           "", UNLISTED | WIDE_CORE | TIMING | PCS, "")                       \
    X(slots_fetch_latency,      "", UNLISTED | WIDE_CORE | TIMING, "")                             \
    X(slots_memory,             "", UNLISTED | WIDE_CORE | TIMING | ACCESSES, "")                  \
    X(slots_flushed,            "", UNLISTED | WIDE_CORE | TIMING, "")                             \
    X(slots_recovering,         "", UNLISTED | WIDE_CORE | TIMING, "")                             \
    X(recovery_cycles,          "", UNLISTED | WIDE_CORE | TIMING, "")                             \
    X(full_load_queue_cycles,   "", UNLISTED | WIDE_CORE | TIMING | ACCESSES, "")                  \
    X(full_store_queue_cycles,  "", UNLISTED | WIDE_CORE | TIMING | ACCESSES, "")                  \
    X(full_fp_scheduler_cycles, "", UNLISTED | WIDE_CORE | TIMING | CLASSES, "")                   \
    X(full_integer_registers_cycles, "", UNLISTED | WIDE_CORE | TIMING | CLASSES, "")              \
    X(full_vector_registers_cycles,  "", UNLISTED | WIDE_CORE | TIMING | CLASSES, "")

#define CORE_STATS(X)                                                                              \
    X(cycles, "cycles", TIMING, "Cycles not halted; a core halts when it waits for another or has no thread") \
    RETIREMENT_STATS(X) PREDICTOR_STATS(X) CYCLE_STATS(X) LOSSES(LOSS_STAT, X)                     \
    FRONT_END_STATS(X) EXECUTION_STATS(X) WIDE_STATS(X) MEMORY_STATS(X)                            \
    L1_STATS(X, l1i, PCS) L1_STATS(X, l1d, ACCESSES) L1_DATA_STATS(X, l1d)                         \
    TLB_STATS(X, itlb, PCS) TLB_STATS(X, dtlb, ACCESSES) DATA_TLB_STATS(X, dtlb)               \
    KERNEL_STATS(X) SAMPLING_STATS(X)         \
    LOAD_STATS(X) WATCHED_STATS(X)
/* clang-format on */

/* After those comes uops_CLASS for each operation class. */
#define X(id, name, ...) STAT_uops_##name,
enum { CORE_STATS(STAT_ENUM) OP_CLASSES(X) CORE_STAT_COUNT };
#undef X

_Static_assert(STAT_cycles == 0, "the time base comes first");
_Static_assert(STAT_l1d_prefetch_joins - STAT_l1d_lookups == STAT_l1_prefetch_joins,
               "an L1D's two lists make one run");

static inline size_t uops_stat(size_t op_class)
{
    return CORE_STAT_COUNT - CLASS_COUNT + op_class;
}

extern const struct stat_set core_stat_set;

#endif
