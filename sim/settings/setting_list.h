/*
 * Every setting, declared once. A row is X(name, type, meaning), and then its needs if it has any.
 * A type has its range, or for a CHOICE or SET its words. The values are in presets/jaguar.ini.
 */
#ifndef PMUSIM_SETTINGS_SETTING_LIST_H
#define PMUSIM_SETTINGS_SETTING_LIST_H

#include "op/op_class.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_CORES = 64,
    MAX_CORES_PER_L2 = 16,
    MAX_NODES = 4,
    MAX_WINDOW = 64,
    MAX_STORE_QUEUE = 64,
    MAX_WIDTH = 8, /* these three are the jaguar engine's */
    MAX_WIDE_WINDOW = 1024,
    MAX_WIDE_STORE_QUEUE = 256,
    MAX_BOOKING = 512,
    MAX_FETCH_QUEUE = 64,
    MAX_TAGE_TABLES = 16,
    MAX_TAGE_ENTRIES = 1 << 15,
    MAX_PATH = 511,
    MAX_MISS_BUFFERS = 64,
    MAX_WALKERS = 16,
    MAX_WRITE_BUFFERS = 32,
    MAX_LATENCY = 200,
    MAX_STREAMS = 64,
    MAX_L2_BANKS = 16,
    MAX_L2_TRANSACTIONS = 128,
    MAX_L3_TRANSACTIONS = 512,
    MAX_CONTROLLERS = 16,
    MAX_DRAM_BANKS = 64,
    MAX_RETURN_STACK = 256,
    MAX_WEIGHTS = 1 << 16,
    MAX_EUS = 48,
    MAX_EU_THREADS = 8,
    MAX_GPU_ENTRIES = 256,
    MAX_GPU_REQUESTS = 256,
    MAX_VERTEX_CACHE = 128,
    MAX_PLUGIN_SETTINGS = 64,
};

/* The build makes this from the list in sim/policy/local.am. */
extern const char replacement_names[];

/* A setting that chooses a plug-in's policy has one more than its number above the built-in part.
 */
enum { PLUGIN_SHIFT = 32, PLUGIN_LEVELS = 5 };

static inline bool is_plugin(uint64_t choice)
{
    return choice >> PLUGIN_SHIFT;
}

static inline uint64_t built_in_part(uint64_t choice)
{
    return choice & ((UINT64_C(1) << PLUGIN_SHIFT) - 1);
}

enum coherence { COHERENCE_MOESI, COHERENCE_MESI };
enum snooping { SNOOPING_DIRECTORY, SNOOPING_BUS };
enum engine_kind { ENGINE_JAGUAR, ENGINE_WIDE };
enum scheduler_kind { SCHEDULER_AGU, SCHEDULER_FP };
enum renaming { RENAMING_MOVES, RENAMING_RMW, RENAMING_PREDICTED };
enum predictor_kind { PREDICTOR_PERCEPTRON, PREDICTOR_TAGE };
enum page_size { PAGE_4K, PAGE_2M };
enum l3_placement { L3_AT_MEMORY, L3_IN_CLUSTER };
enum l3_inclusion { L3_VICTIM, L3_INCLUSIVE };
enum prefetcher_kind {
    PREFETCHER_PAGE,
    PREFETCHER_STREAM,
    PREFETCHER_STRIDE,
    PREFETCHER_REGION,
    PREFETCHER_PAIR,
};
enum rdpmc_owner { RDPMC_P6, RDPMC_AMD, RDPMC_AUTO };
enum l2i_scope { L2I_OF_L2, L2I_OF_CLUSTER };

#define OWN_BANKS(X) X(p6) X(amd) X(zen2) X(zen3) X(zen4) X(zen5) X(skylake) X(goldencove)
#define OWN_BANK_WORDS "p6 amd zen2 zen3 zen4 zen5 skylake goldencove"
#define X(name) OWN_BANK_##name,
enum own_bank { OWN_BANKS(X) OWN_BANK_COUNT };
#undef X

enum pipe { PIPE_ALU0, PIPE_ALU1, PIPE_ALU2, PIPE_ALU3, PIPE_FP0, PIPE_FP1, PIPE_COUNT = 13 };

/* Those that core.alu_binding deals ops out to, as a set of pipes. */
enum { BOUND_ALUS = PIPE_ALU3 + 1, ALL_ALUS = (1 << BOUND_ALUS) - 1 };

#define PIPE_WORDS "alu0 alu1 alu2 alu3 fp0 fp1 alu4 alu5 branch fp2 fp3 fp4 fp5"
#define FUSION_WORDS "cmp test add logic inc"
#define JAGUAR_FORMS "jaguar" /* which are in code, not in a file */

/* What must hold for a setting to do anything. A user who changes it in vain gets a notice. */
enum setting_need {
    /* Of the other settings. A prefetcher or second level is that of the setting's own part. */
    IF_L3 = 1 << 0,
    IF_PREFETCHING = 1 << 1,
    IF_TRANSLATING = 1 << 2,
    IF_SMALL_PAGES = 1 << 3,
    IF_LARGE_PAGES = 1 << 4,
    IF_SECOND_LEVEL = 1 << 5,
    IF_NODES = 1 << 6,
    IF_CONTROLLERS = 1 << 7,
    IF_PROFILING = 1 << 8,
    IF_MEMORY_L3 = 1 << 22,
    IF_CLUSTER_L3 = 1 << 23,
    IF_NESTED = 1 << 24,
    IF_BY_PC = 1 << 25,

    /* Of the run. */
    IF_TIMED = 1 << 9,
    IF_CLOCKED = 1 << 10, /* timed, or with time slices */
    IF_TAKING_TURNS = 1 << 11,
    IF_SHARING_CORES = 1 << 12,
    IF_GPU = 1 << 13,
    IF_PCS = 1 << 14,
    IF_PREDICTING = 1 << 15,
    IF_CLASS_RUNS = 1 << 16,
    IF_EVICTING = 1 << 17,
    IF_MULTIPLEXING = 1 << 18,
    IF_SAMPLING = 1 << 19,
    IF_KERNEL_WORKS = 1 << 20,
    IF_FORMS = 1 << 30,

    /* Of core.engine and branch.predictor. */
    IF_WIDE = 1 << 26,
    IF_JAGUAR = 1 << 27,
    IF_TAGE = 1 << 28,
    IF_PERCEPTRON = 1 << 29,
    IF_WIDE_TIMED = IF_WIDE | IF_TIMED,
};

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define MHZ UINT64_C(1000000)
#define NS UINT64_C(1000)
#define MS (1000000 * NS)
#define GBPS UINT64_C(1000000000)

/* clang-format off */
#define MACHINE_SETTINGS(X)                                                                        \
    X(clock,        FREQUENCY(10 * MHZ, 20000 * MHZ), "Clock of the cores and the L2s", IF_CLOCKED) \
    X(cores,        COUNT(1, MAX_CORES),  "Cores")                                                 \
    X(cores_per_l2, COUNT(1, MAX_CORES_PER_L2), "Cores that share one L2")                         \
    X(cores_per_l3, COUNT(1, MAX_CORES),  "Cores of a cluster, which share one L3", IF_L3 | IF_CLUSTER_L3) \
    X(nodes,        COUNT(1, MAX_NODES),  "Northbridges, each with its own memory and an equal run of the cores") \
    X(line,         BYTES_POWER(8, 1024), "Line size of every cache")                              \
    X(coherence,    CHOICE("moesi mesi"), "The protocol. Under mesi, a dirty line is written back when another cache reads it")

#define CORE_SETTINGS(X)                                                                           \
    X(engine,             CHOICE("jaguar wide"), "The model of the core", IF_TIMED)                \
    X(width,              COUNT(1, 16),          "Ops dispatched in a cycle", IF_TIMED)            \
    X(retire_width,       COUNT(1, 16),          "Ops retired in a cycle", IF_TIMED)               \
    X(window,             COUNT(1, MAX_WIDE_WINDOW), "Ops in flight", IF_TIMED)                        \
    X(alu_scheduler,      COUNT(1, MAX_WIDE_WINDOW), "Integer ops waiting to issue", IF_TIMED)         \
    X(agu_scheduler,      COUNT(1, MAX_WIDE_WINDOW), "Loads and stores waiting for their address", IF_TIMED) \
    X(fp_scheduler,       COUNT(1, MAX_WIDE_WINDOW), "Floating-point and vector ops waiting to issue", IF_TIMED) \
    X(load_queue,         COUNT(1, MAX_WIDE_WINDOW), "Loads waiting for their data, or in the wide engine to retire", IF_TIMED)         \
    X(store_queue,        COUNT(1, MAX_WIDE_STORE_QUEUE), "Stores not yet written to the L1", IF_TIMED) \
    X(load_pipes,         COUNT(1, 8),                 "Loads that may start in a cycle", IF_TIMED) \
    X(store_pipes,        COUNT(1, 8),                 "Stores that may start, and be written, in a cycle", IF_TIMED) \
    X(write_buffers,      COUNT(1, MAX_WRITE_BUFFERS), "Lines of non-temporal stores in flight")   \
    X(access_width,       BYTES_POWER(4, 64),    "Aligned bytes that a load or store moves in a cycle") \
    X(forward_latency,    COUNT(1, 50),          "Cycles for a load that takes its data from a store", IF_TIMED) \
    X(reissue_latency,    COUNT(1, 50),          "Cycles from a store's write until a load that it blocked goes again", IF_TIMED) \
    X(fp_load_latency,    COUNT(0, 20),          "Extra cycles for a load into the floating-point unit", IF_TIMED) \
    X(lock_latency,       COUNT(0, 100),         "Extra cycles for a locked operation", IF_TIMED)  \
    X(pending_loads,      COUNT(1, 511), "Loads that have been dispatched and are not yet complete", IF_WIDE_TIMED) \
    X(load_hold,          COUNT(0, 50),          "Cycles for which a load stays pending after it issues", IF_WIDE_TIMED) \
    X(passing_hold,       COUNT(0, 50),          "Further cycles if it passed a store, counted from when that store's address is known", IF_WIDE_TIMED) \
    X(shared_scheduler,   SET("agu fp"),         "The kinds of op that wait in the integer scheduler instead of their own", IF_WIDE_TIMED) \
    X(integer_registers,  COUNT(1, 2ULL * MAX_WIDE_WINDOW), "Physical registers for integer results in flight", IF_WIDE_TIMED) \
    X(vector_registers,   COUNT(1, 2ULL * MAX_WIDE_WINDOW), "Physical registers for vector results in flight", IF_WIDE_TIMED) \
    X(flag_registers,     COUNT(0, 511),         "Ops in flight that write the flags; 0 for no limit", IF_WIDE_TIMED | IF_FORMS) \
    X(taken_branches,     COUNT(0, 255),         "Taken branches in flight; 0 for no limit", IF_WIDE_TIMED) \
    X(branch_pipes,       SET(PIPE_WORDS),       "Pipes that can run a branch", IF_WIDE_TIMED)     \
    X(alu_binding,        SWITCH,                "An op for alu0 to alu3 is bound to one of them at dispatch", IF_WIDE_TIMED) \
    X(to_int_port,        SET("alu0 alu1 alu2 alu3"), "The ALUs that lose their cycle to a result from the floating-point unit", IF_WIDE_TIMED) \
    X(mul_scheduler,      COUNT(0, 255),         "Integer multiplies that can wait to issue; 0 for no limit of their own", IF_WIDE_TIMED) \
    X(tlb_refills,        COUNT(0, 80),          "Entries that the DTLB's second level can hand to its first in ten cycles; 0 for no limit", IF_WIDE_TIMED) \
    X(access_pipes,       COUNT(1, 16),          "Loads and stores together that may start in a cycle", IF_WIDE_TIMED) \
    X(vector_load_pipes,  COUNT(1, 8),           "Loads into the floating-point unit that may start in a cycle", IF_WIDE_TIMED) \
    X(vector_store_pipes, COUNT(1, 8),           "Stores from it that may start in a cycle", IF_WIDE_TIMED) \
    X(store_lines,        COUNT(1, 8),           "Aligned pieces of access_width that the stores written in a cycle may move on to", IF_WIDE_TIMED) \
    X(merge_stall,        COUNT(0, 20),          "Cycles that a store waits if it comes back at once to a 4-byte word that was written in part", IF_WIDE_TIMED) \
    X(forward_pipe,       SWITCH,                "A store takes a second cycle of its pipe to hand a load its data", IF_WIDE_TIMED) \
    X(index_latency,      COUNT(0, 20),          "Extra cycles for a load whose address has a scaled index, or three parts", IF_WIDE_TIMED) \
    X(memory_renaming,    SET("moves rmw predicted"), "Pairs of a store and a load that pass their data in a register", IF_WIDE_TIMED) \
    X(dependence_entries, COUNT_POWER(1, 64 * KIB), "Loads that are remembered for having passed a store that they needed", IF_WIDE_TIMED) \
    X(dependence_patience, COUNT(1, 65535),      "Runs without a conflict after which such a load is forgotten", IF_WIDE_TIMED) \
    X(alias_wait,         COUNT(0, 50),          "A load that often reads a store in flight waits for the addresses of all older stores, and so many cycles more; 0 for no wait", IF_WIDE_TIMED) \
    X(early_locks,        SWITCH,                "A locked op need not be the oldest to go to the cache", IF_WIDE_TIMED) \
    X(booking,            COUNT(0, MAX_BOOKING), "Cycles ahead that an op may book its pipe. With 0, issue is ticked, which is slower", IF_WIDE_TIMED)

#define FORM_SETTINGS(X)                                                                           \
    X(forms,            FORMS,             "The ops and timings of each form of x86 instruction")  \
    X(move_elimination, SWITCH,            "A move between registers takes no pipe and no time", IF_FORMS) \
    X(zero_idioms,      SWITCH,            "An idiom such as xor eax, eax does not wait for its register", IF_FORMS) \
    X(stack_engine,     SWITCH,            "Pushes, pops, calls and returns need no op to move rsp", IF_FORMS) \
    X(fusion,           SET(FUSION_WORDS), "Instructions that share a slot with the conditional branch after them", IF_FORMS)

#define FETCH_SETTINGS(X)                                                                          \
    X(block,        BYTES_POWER(8, 64), "Aligned bytes fetched in a cycle; at most a line")        \
    X(queue,        COUNT(1, MAX_FETCH_QUEUE), "Blocks that can wait for dispatch, or in the wide engine between prediction and fetch", IF_TIMED)     \
    X(taken_bubble, COUNT(0, 20),       "Cycles without a fetch after a taken branch", IF_TIMED | IF_PREDICTING) \
    X(wrong_path,   SWITCH,             "Go on fetching down a mispredicted path", IF_TIMED | IF_PCS | IF_PREDICTING) \
    X(ahead,        SWITCH,             "During a miss, ask for the lines of the blocks that are predicted next", IF_WIDE_TIMED | IF_PCS) \
    X(groups,       COUNT(1, 4),        "Blocks or taken branches that are predicted, and fetched, in a cycle", IF_WIDE_TIMED) \
    X(width,        COUNT(1, 32),       "Ops fetched in a cycle", IF_WIDE_TIMED)                   \
    X(op_queue,     COUNT(1, 256),      "Fetched ops that can wait for dispatch", IF_WIDE_TIMED)   \
    X(dispatch_blocks, COUNT(2, 32),    "Fetched blocks that the ops dispatched in a cycle may come from", IF_WIDE_TIMED) \
    X(op_cache_entries, COUNT(0, 64 * KIB), "Entries in the op cache; 0 for none", IF_WIDE_TIMED | IF_PCS) \
    X(op_cache_ways, COUNT(1, 64),      "Entries that it can hold for one block", IF_WIDE_TIMED | IF_PCS) \
    X(op_cache_entry, COUNT(1, 32),     "Ops in an entry", IF_WIDE_TIMED)                          \
    X(op_cache_spans, SWITCH,           "An entry with room left goes on into the next block", IF_WIDE_TIMED | IF_PCS) \
    X(decoders,     COUNT(1, 16),       "Instructions decoded in a cycle", IF_WIDE_TIMED)          \
    X(decode_bytes, COUNT(1, 64),       "Bytes decoded in a cycle", IF_WIDE_TIMED)                 \
    X(decode_latency, COUNT(0, 20),     "Cycles that the decoders take beyond the op cache's", IF_WIDE_TIMED)

#define BRANCH_SETTINGS(X)                                                                         \
    X(predictor,        CHOICE("perceptron tage"), "What predicts directions and indirect targets", IF_PREDICTING) \
    X(penalty,          COUNT(3, 64),            "Least cycles that a misprediction costs", IF_TIMED) \
    X(decode_penalty,   COUNT(0, 64),            "Cycles lost when a direct jump or call misses the BTB", IF_TIMED | IF_PREDICTING) \
    X(btb_entries,      COUNT(1, MIB),           "Branch target buffer entries", IF_PREDICTING)    \
    X(btb_ways,         COUNT(1, 64),            "Branches that the BTB can hold for one fetch block", IF_PREDICTING) \
    X(weights,          COUNT_POWER(2, MAX_WEIGHTS), "Weights in each table of the direction predictor", IF_PERCEPTRON | IF_PREDICTING) \
    X(history,          COUNT(0, 63),            "Branch outcomes of global history", IF_PERCEPTRON | IF_PREDICTING) \
    X(indirect_entries, COUNT_POWER(1, 64 * KIB), "Targets remembered for indirect branches", IF_PREDICTING) \
    X(return_stack,     COUNT(1, MAX_RETURN_STACK), "Return stack entries", IF_PREDICTING) \
    X(tage_tables,      COUNT(1, MAX_TAGE_TABLES), "Tagged tables of directions", IF_TAGE | IF_PREDICTING) \
    X(tage_entries,     COUNT(1, MAX_TAGE_ENTRIES), "Entries in each tagged table", IF_TAGE | IF_PREDICTING) \
    X(tage_path,        COUNT(2, MAX_PATH),      "Taken branches in the longest history", IF_TAGE | IF_PREDICTING) \
    X(target_path,      COUNT(1, MAX_PATH),      "Taken branches in the longest history for an indirect target", IF_TAGE | IF_PREDICTING) \
    X(btb1_entries,     COUNT(1, 32 * KIB),      "Branches in the BTB's first level, which costs fetch.taken_bubble", IF_WIDE_TIMED | IF_PREDICTING) \
    X(btb2_entries,     COUNT(0, 32 * KIB),      "Branches in the BTB's middle level; 0 for none", IF_WIDE_TIMED | IF_PREDICTING) \
    X(btb2_bubble,      COUNT(0, 20),            "Cycles without a prediction after a hit in the BTB's middle level", IF_WIDE_TIMED | IF_PREDICTING) \
    X(btb_bubble,       COUNT(0, 20),            "Cycles without a prediction after a hit in the BTB's last level", IF_WIDE_TIMED | IF_PREDICTING) \
    X(call_bubble,      COUNT(0, 20),            "The fewest cycles without a prediction after a call or a return", IF_WIDE_TIMED | IF_PREDICTING) \
    X(indirect_bubble,  COUNT(0, 20),            "The least after an indirect branch that has had several targets", IF_WIDE_TIMED | IF_PREDICTING) \
    X(override_bubble,  COUNT(0, 20),            "The least after a conditional branch that does not go its usual way", IF_WIDE_TIMED | IF_PREDICTING) \
    X(quick_loop,       COUNT(0, 250),           "Passes of the longest steady loop that ends without that bubble", IF_WIDE_TIMED | IF_PREDICTING)

#define OP_SETTINGS(X)                                                                             \
    X(latency, COUNT(0, MAX_LATENCY),              "Cycles until the result")                      \
    X(busy,    COUNT(1, MAX_LATENCY),              "Cycles until its unit, or with no pipe dispatch, takes another op") \
    X(pipes,   SET(PIPE_WORDS), "Pipes that can run it")

#define CACHE_SETTINGS(X)                                                                          \
    X(size,        BYTES(8, 1024 * MIB),      "Capacity")                                          \
    X(ways,        COUNT(1, 4096),            "Associativity")                                     \
    X(replacement, CHOICE(replacement_names), "Which line a fill displaces", IF_EVICTING)

#define L1I_SETTINGS(X)                                                                            \
    X(miss_buffers,   COUNT(1, MAX_MISS_BUFFERS), "Fills in flight")                               \
    X(prefetch,       SWITCH,                     "Ask for the following lines on a miss")         \
    X(prefetcher,     CHOICE("next"),             "Its kind", IF_PREFETCHING)                      \
    X(prefetch_lines, COUNT(1, 8),                "How many following lines", IF_PREFETCHING)

#define L1D_SETTINGS(X)                                                                            \
    X(latency,      COUNT(1, 50),               "Load-to-use cycles for a hit", IF_TIMED)          \
    X(program_order, SWITCH,                    "Accesses to one set look it up in program order, as in functional mode", IF_JAGUAR | IF_TIMED) \
    X(miss_buffers, COUNT(1, MAX_MISS_BUFFERS), "Fills in flight")

#define PREFETCH_SETTINGS(X)                                                                       \
    X(prefetch,          SWITCH,                "The prefetcher")                                  \
    X(prefetcher,        SET("page stream stride region pair"), "Its kinds", IF_PREFETCHING)       \
    X(prefetch_lines,    COUNT(0, 8),           "Following lines that each miss asks for", IF_PREFETCHING) \
    X(prefetch_streams,  COUNT(1, MAX_STREAMS), "Pages or streams that it watches", IF_PREFETCHING) \
    X(prefetch_stride,   COUNT(1, 64),          "Longest step within one, in lines", IF_PREFETCHING) \
    X(prefetch_distance, COUNT(1, 64),          "Lines that it runs ahead of one", IF_PREFETCHING) \
    X(prefetch_pcs,      COUNT_POWER(1, 4096),  "Instructions whose strides or regions it keeps", IF_PREFETCHING | IF_BY_PC) \
    X(prefetch_pc_stride, BYTES(8, 1024 * MIB), "Longest stride of one instruction that it follows", IF_PREFETCHING | IF_BY_PC) \
    X(prefetch_pc_distance, COUNT(1, 64),       "Strides that it runs ahead of one instruction", IF_PREFETCHING | IF_BY_PC) \
    X(prefetch_across_pages, SWITCH,            "It follows virtual addresses, so streams, strides and regions cross pages", IF_PREFETCHING)

#define L2_SETTINGS(X)                                                                             \
    X(latency,      COUNT(3, 1000),               "Load-to-use cycles for a hit", IF_TIMED)        \
    X(banks,        COUNT_POWER(1, MAX_L2_BANKS), "Banks, interleaved by line", IF_TIMED)          \
    X(bank_busy,    COUNT(1, 100),                "Cycles that a bank takes over a line", IF_TIMED) \
    X(set_busy,     COUNT(0, 100),                "Cycles between two lines for one set of an L1D; 0 for no limit", IF_TIMED) \
    X(link_busy,    COUNT(1, 100),                "Cycles that a line takes on the path to a core", IF_TIMED) \
    X(write_busy,   COUNT(0, 100),                "Cycles that a dirty line takes on a path of its own from a core; with 0, it takes its bank", IF_TIMED) \
    X(transactions, COUNT(1, MAX_L2_TRANSACTIONS), "Misses and L1 probes in flight")              \
    X(snoops,       COUNT(1, MAX_L2_TRANSACTIONS), "Probes from the northbridge in flight")

#define L3_SETTINGS(X)                                                                             \
    X(size,        BYTES(0, 1024 * MIB),      "Capacity of each cluster's L3, or of the slice at each memory controller; 0 for no L3") \
    X(placement,   CHOICE("memory cluster"),  "In front of DRAM, or between a cluster's L2s and the northbridge", IF_L3) \
    X(ways,        COUNT(1, 4096),            "Associativity", IF_L3)                              \
    X(replacement, CHOICE(replacement_names), "Which line a fill displaces", IF_L3 | IF_EVICTING)  \
    X(prefetcher,  CHOICE("none"),            "A plug-in's prefetcher, in a cluster's L3", IF_L3)  \
    X(latency,     TIME(0, 10000 * NS),       "Time that a hit in a slice takes, in place of a DRAM access", IF_L3 | IF_MEMORY_L3 | IF_TIMED) \
    X(hit_latency, COUNT(5, 2000),            "Load-to-use cycles for a hit in a cluster's L3", IF_L3 | IF_CLUSTER_L3 | IF_TIMED) \
    X(spread,      COUNT(0, 200),             "Cycles between the nearest of its slices and the furthest; hit_latency is their mean", IF_L3 | IF_CLUSTER_L3 | IF_TIMED) \
    X(forward_latency, COUNT(0, 2000),        "Extra cycles for a line that is in another L2 of the cluster", IF_L3 | IF_CLUSTER_L3 | IF_TIMED) \
    X(lifetime,    TIME(0, 1000 * MS),        "Mean time that an idle line outlasts the traffic of other tenants; 0 if there are none", IF_L3 | IF_CLUSTER_L3 | IF_TIMED) \
    X(inclusion,   CHOICE("victim inclusive"), "Whether it holds what its L2s evict, or all that they hold", IF_L3 | IF_CLUSTER_L3) \
    X(link_busy,   COUNT(1, 100),             "Cycles that a line takes on the path to or from an L2", IF_L3 | IF_CLUSTER_L3 | IF_TIMED) \
    X(transactions, COUNT(1, MAX_L3_TRANSACTIONS), "Misses in flight, and as many probes", IF_L3 | IF_CLUSTER_L3) \
    X(bandwidth,   BANDWIDTH(GBPS / 100, 10000 * GBPS), "Peak of one slice, or of one cluster's L3", IF_L3 | IF_TIMED) \
    X(atomics,     SWITCH,                              "It hears of each locked operation, as the X2's does", IF_L3 | IF_MEMORY_L3)

#define TLB_SETTINGS(X)                                                                            \
    X(entries,       COUNT(1, 4096),     "First-level entries for 4K pages, fully associative", IF_SMALL_PAGES) \
    X(entries_2m,    COUNT(1, 4096),     "First-level entries for 2M pages", IF_LARGE_PAGES)       \
    X(l2_entries,    COUNT(0, MIB),      "Second-level entries for 4K pages", IF_SMALL_PAGES)      \
    X(l2_ways,       COUNT(1, 64),       "Their associativity", IF_SMALL_PAGES | IF_SECOND_LEVEL)  \
    X(l2_entries_2m, COUNT(0, MIB),      "Second-level entries for 2M pages", IF_LARGE_PAGES)      \
    X(l2_ways_2m,    COUNT(1, 64),       "Their associativity", IF_LARGE_PAGES | IF_SECOND_LEVEL)  \
    X(l2_latency,    COUNT(1, 100),      "Extra cycles for a hit in the second level", IF_SECOND_LEVEL | IF_TIMED) \
    X(walk_cache,    COUNT(1, 4096),     "Upper-level page table entries that the walkers keep")   \
    X(walkers,       COUNT(1, MAX_WALKERS), "Page walks in flight")                                \
    X(walk_step,     COUNT(0, 200),      "Cycles that a walker adds to each entry that it reads", IF_TIMED)

#define PAGE_SETTINGS(X)                                                                           \
    X(translation, SWITCH,          "Translate addresses through TLBs and page tables")            \
    X(size,        CHOICE("4K 2M"), "Size of every page", IF_TRANSLATING)                          \
    X(nested,      SWITCH,          "Walk a hypervisor's tables too, as in a virtual machine", IF_TRANSLATING) \
    X(host_size,   CHOICE("4K 2M"), "Size of the hypervisor's pages", IF_TRANSLATING | IF_NESTED)  \
    X(colour_bits, COUNT(0, 24),    "Low bits of a page's number that its frame keeps", IF_TRANSLATING)

#define NORTHBRIDGE_SETTINGS(X)                                                                    \
    X(clock,            FREQUENCY(10 * MHZ, 20000 * MHZ),   "Clock of the northbridge", IF_TIMED)  \
    X(latency,          TIME(NS, 10000 * NS),               "One way between an L2, or a cluster, and the northbridge", IF_TIMED) \
    X(node_latency,     TIME(0, 10000 * NS),                "What each way adds when they are on different nodes", IF_NODES | IF_TIMED) \
    X(bandwidth,        BANDWIDTH(GBPS / 100, 10000 * GBPS), "Coherent data, all requesters together", IF_TIMED) \
    X(read_bandwidth,   BANDWIDTH(GBPS / 100, 10000 * GBPS), "Data to one L2 or cluster", IF_TIMED) \
    X(write_bandwidth,  BANDWIDTH(GBPS / 100, 10000 * GBPS), "Data from one L2 or cluster", IF_TIMED) \
    X(acknowledge,      SWITCH,                             "A line that changes owners stays busy until the new one says that it has it", IF_TIMED) \
    X(snooping,         CHOICE("directory bus"),            "Whom a read probes: the line's owner, or every L2 with a copy. On a bus only a dirty copy is supplied")

#define MEMORY_SETTINGS(X)                                                                         \
    X(controllers, COUNT_POWER(1, MAX_CONTROLLERS), "DRAM controllers of a node, one channel each") \
    X(interleave,  BYTES_POWER(8, MIB),             "Bytes in a row that go to one controller; at least a line", IF_CONTROLLERS) \
    X(bandwidth,   BANDWIDTH(GBPS / 100, 10000 * GBPS), "Peak of one channel", IF_TIMED)           \
    X(banks,       COUNT_POWER(1, MAX_DRAM_BANKS),  "Banks on a channel", IF_TIMED)                \
    X(row,         BYTES_POWER(1024, MIB),          "Bytes in a DRAM row", IF_TIMED)               \
    X(latency,     TIME(0, 10000 * NS),             "Time that a read spends in the controller and its pins", IF_TIMED) \
    X(t_cas,       TIME(0, 1000 * NS),              "From a column command to its data", IF_TIMED) \
    X(t_rcd,       TIME(0, 1000 * NS),              "From opening a row to a column command", IF_TIMED) \
    X(t_rp,        TIME(0, 1000 * NS),              "To close a row", IF_TIMED)                    \
    X(t_ras,       TIME(0, 1000 * NS),              "Least time that a row stays open", IF_TIMED)  \
    X(row_timeout, TIME(0, 1000 * MS),              "Idle time after which a row closes; 0 is never", IF_TIMED) \
    X(turnaround,  TIME(0, 1000 * NS),              "Idle time on a channel between reads and writes", IF_TIMED) \
    X(write_queue, COUNT(1, 256),                   "Writes that gather before they go ahead of reads", IF_TIMED)

#define GPU_SETTINGS(X)                                                                            \
    X(clock,           FREQUENCY(10 * MHZ, 20000 * MHZ), "Clock of the GPU", IF_TIMED)             \
    X(eus,             COUNT(1, MAX_EUS),          "Execution units; each four share a math unit") \
    X(eu_threads,      COUNT(1, MAX_EU_THREADS),   "Threads that one holds")                       \
    X(vf_entries,      COUNT(1, MAX_GPU_ENTRIES),  "Vertices that vertex fetch holds")             \
    X(vs_entries,      COUNT(1, MAX_GPU_ENTRIES),  "Vertices that the vertex shader stage holds")  \
    X(gs_entries,      COUNT(1, MAX_GPU_ENTRIES),  "Objects that the geometry stage holds")        \
    X(cl_entries,      COUNT(1, MAX_GPU_ENTRIES),  "Objects that the clipper holds")               \
    X(sf_entries,      COUNT(1, MAX_GPU_ENTRIES),  "Objects that setup holds")                     \
    X(vertex_cache,    COUNT(1, MAX_VERTEX_CACHE), "Indices whose shaded vertices are kept")       \
    X(sampler_cache,   BYTES_POWER(KIB, MIB),      "Capacity of the texture and constant cache")   \
    X(render_cache,    BYTES_POWER(KIB, MIB),      "Capacity of the colour, depth and blit cache") \
    X(requests,        COUNT(1, MAX_GPU_REQUESTS), "Reads of memory in flight, and as many writes") \
    X(setup_cycles,    COUNT(1, 1000),             "GPU cycles that setup takes over an object")   \
    X(sampler_latency, COUNT(1, 1000),             "GPU cycles for a sample or a read that hits")  \
    X(math_latency,    COUNT(1, 1000),             "GPU cycles for a round of math after its last channel") \
    X(blit_width,      BYTES_POWER(1, 64),         "Bytes that a blit moves in a GPU cycle")       \
    X(instructions,    COUNT(0, 65535),            "Length of a shader that no gpu shader directive has described") \
    X(coverage,        COUNT(0, 1 << 26),          "Pixels that a line or polygon with no screen position covers") \
    X(culled,          COUNT(0, 100),              "Percentage of triangles with no screen position that are culled") \
    X(counter_start,   COUNT(0, UINT32_MAX),       "What all 29 counters hold when the run starts") \
    X(memory,          BYTES(4 * KIB, 16384 * MIB), "Most graphics memory that a run may write, in whole pages")

#define SCHEDULER_SETTINGS(X)                                                                      \
    X(latency, COUNT(1, 100000),           "Cycles each way between a core and the thread scheduler", IF_TIMED) \
    X(slice,   TIME(100 * NS, 10000 * MS), "How long a thread runs while another waits for its core", IF_SHARING_CORES) \
    X(turn,    COUNT(1, 1000000),          "Instructions in a thread's turn in functional mode", IF_TAKING_TURNS)

#define KERNEL_SETTINGS(X)                                                                         \
    X(syscall,    COUNT(0, 10000000), "What a system call adds to kernel_cycles", IF_KERNEL_WORKS) \
    X(page_fault, COUNT(0, 10000000), "What a page fault adds, with clearing the page and freeing it later", IF_KERNEL_WORKS)

#define PMU_SETTINGS(X)                                                                            \
    X(access,           SWITCH,                     "Let the Configure calls program counters")    \
    X(bank,             CHOICE(OWN_BANK_WORDS),     "The cores' own bank, which has the default events and perf's generic ones") \
    X(rdpmc,            CHOICE("p6 amd auto"),      "The core bank that RDPMC reads. auto: the last that the trace wrote, or else pmu.bank") \
    X(l2i_scope,        CHOICE("l2 cluster"),       "What the L2I registers treat as one L2", IF_L3 | IF_CLUSTER_L3) \
    X(mux_interval,     TIME(100 * NS, 10000 * MS), "How often multiplexed events rotate", IF_TIMED | IF_MULTIPLEXING) \
    X(skid,             COUNT(0, 10000),            "Instructions between an overflow and its sample", IF_SAMPLING) \
    X(interrupt_cycles, COUNT(0, 1000000),          "Cycles of dispatch that each sample costs", IF_TIMED | IF_SAMPLING)

#define PROFILE_SETTINGS(X)                                                                        \
    X(enable,       SWITCH,                "Attribute counts to code and data; no other result depends on it") \
    X(miss_kinds,   SWITCH,                "Divide L1D misses into cold, capacity, conflict and coherence", IF_PROFILING) \
    X(system_lines, SWITCH,                "Read source lines from /usr/lib/debug too, not just names", IF_PROFILING) \
    X(sites,        COUNT(256, 100000000), "Instruction addresses kept apart; past that, neighbours merge", IF_PROFILING) \
    X(offsets,      COUNT(1, 1000000000000), "Code with no name keeps its offset if it has over one in so many of a count", IF_PROFILING)
/* clang-format on */

#define X(name, ...) uint64_t name;
struct core_settings {
    CORE_SETTINGS(X)
};
struct form_settings {
    FORM_SETTINGS(X)
};
struct fetch_settings {
    FETCH_SETTINGS(X)
};
struct branch_settings {
    BRANCH_SETTINGS(X)
};
struct op_settings {
    OP_SETTINGS(X)
};
struct cache_settings {
    CACHE_SETTINGS(X)
};
struct l1i_settings {
    L1I_SETTINGS(X)
};
struct l1d_settings {
    L1D_SETTINGS(X)
};
struct prefetch_settings {
    PREFETCH_SETTINGS(X)
};
struct l2_settings {
    L2_SETTINGS(X)
};
struct l3_settings {
    L3_SETTINGS(X)
};
struct tlb_settings {
    TLB_SETTINGS(X)
};
struct page_settings {
    PAGE_SETTINGS(X)
};
struct northbridge_settings {
    NORTHBRIDGE_SETTINGS(X)
};
struct memory_settings {
    MEMORY_SETTINGS(X)
};
struct gpu_settings {
    GPU_SETTINGS(X)
};
struct scheduler_settings {
    SCHEDULER_SETTINGS(X)
};
struct kernel_settings {
    KERNEL_SETTINGS(X)
};
struct pmu_settings {
    PMU_SETTINGS(X)
};
struct profile_settings {
    PROFILE_SETTINGS(X)
};
struct machine_settings {
    MACHINE_SETTINGS(X)
};
#undef X

/* clang-format off */
#define SETTING_GROUPS(X) /* key prefix, list, member of struct settings, needs of all */ \
    X("",       machine,     machine,      0)                       \
    X("core.",  core,        core,         0)                       \
    X("fetch.", fetch,       fetch,        0)                       \
    X("branch.", branch,     branch,       0)                       \
    X("core.",  form,        forms,        0)                       \
    X("l1i.",   cache,       l1i_cache,    IF_PCS)                  \
    X("l1i.",   l1i,         l1i,          IF_PCS)                  \
    X("l1d.",   cache,       l1d_cache,    0)                       \
    X("l1d.",   l1d,         l1d,          0)                       \
    X("l1d.",   prefetch,    l1d_prefetch, 0)                       \
    X("l2.",    cache,       l2_cache,     0)                       \
    X("l2.",    l2,          l2,           0)                       \
    X("l2.",    prefetch,    l2_prefetch,  0)                       \
    X("l3.",    l3,          l3,           0)                       \
    X("itlb.",  tlb,         itlb,         IF_TRANSLATING | IF_PCS) \
    X("dtlb.",  tlb,         dtlb,         IF_TRANSLATING)          \
    X("page.",  page,        page,         0)                       \
    X("nb.",    northbridge, nb,           0)                       \
    X("mem.",   memory,      mem,          0)                       \
    X("gpu.",   gpu,         gpu,          IF_GPU)                  \
    X("sched.", scheduler,   sched,        0)                       \
    X("kernel.", kernel,     kernel,       0)                       \
    X("profile.", profile,   profile,      0)                       \
    X("pmu.",   pmu,         pmu,          0)
/* clang-format on */

struct setting_text {
    char text[256];
};

struct settings {
#define X(prefix, list, member, needs) struct list##_settings member;
    SETTING_GROUPS(X)
#undef X
    struct op_settings op[CLASS_COUNT];
    struct setting_text forms_name; /* the value of core.forms is a hash of what this names */
    const struct plugins *plugins;  /* those that may be chosen, or NULL */
    uint64_t plugin_changes[PLUGIN_LEVELS][MAX_PLUGIN_SETTINGS]; /* each value less its default */
};

/* A TLB's entry covers the smaller of the guest's page and the host's. */
static inline bool has_large_pages(const struct page_settings *page)
{
    return page->size == PAGE_2M && (!page->nested || page->host_size == PAGE_2M);
}

static inline bool has_memory_l3(const struct settings *settings)
{
    return settings->l3.size && settings->l3.placement == L3_AT_MEMORY;
}

/* Each has an L3. 0 if the machine's L2s go straight to the northbridge. */
static inline unsigned cluster_count(const struct settings *settings)
{
    if (!settings->l3.size || settings->l3.placement != L3_IN_CLUSTER)
        return 0;
    return (unsigned)((settings->machine.cores - 1) / settings->machine.cores_per_l3 + 1);
}

/* How many cores the L2I registers treat as those of one L2. */
static inline unsigned cores_per_l2i(const struct settings *settings)
{
    bool spans_cluster = settings->pmu.l2i_scope == L2I_OF_CLUSTER && cluster_count(settings);

    return (unsigned)(spans_cluster ? settings->machine.cores_per_l3
                                    : settings->machine.cores_per_l2);
}

#endif
