/*
 * Instruction-based sampling (AMD64 APM vol. 2, 13.3). The core tags a fetch or an op when its
 * count is due, and tells this block what became of it.
 *
 * Where sources differ: the fetch counter counts completed fetches, and reloads on any write.
 * The op counter rolls over to a random count below 128, which is why Linux reads no count from it.
 */
#ifndef PMUSIM_PMU_IBS_H
#define PMUSIM_PMU_IBS_H

#include "base/random.h"
#include "op/op.h"
#include "pmu/monitor.h"

/* clang-format off */
#define IBS_FETCH_CTL_FIELDS(X) /* prefix, name, lowest bit, width, column, meaning */             \
    X(FETCH, MAX_CNT,    0, 16, "ibsfetchmaxcnt",  "The period, in sixteens of fetches")           \
    X(FETCH, CNT,       16, 16, "ibsfetchcnt",     "The count, in sixteens of fetches")            \
    X(FETCH, LAT,       32, 16, "ibsfetchlat",     "Cycles from the start of the fetch to its delivery or abort") \
    X(FETCH, EN,        48,  1, "ibsfetchen",      "Sampling is on")                               \
    X(FETCH, VAL,       49,  1, "ibsfetchval",     "The sample is valid")                          \
    X(FETCH, COMP,      50,  1, "ibsfetchcomp",    "The bytes reached the decoder")                \
    X(FETCH, IC_MISS,   51,  1, "ibsicmiss",       "It missed the L1I")                            \
    X(FETCH, PHY_VALID, 52,  1, "ibsphyaddrvalid", "Translation finished")                         \
    X(FETCH, PAGE_SIZE, 53,  2, "ibsl1tlbpgsz",    "0 for a 4K page, 1 for 2M")                    \
    X(FETCH, L1_MISS,   55,  1, "ibsl1tlbmiss",    "It missed the first-level ITLB")               \
    X(FETCH, L2_MISS,   56,  1, "ibsl2tlbmiss",    "It missed the second level too")               \
    X(FETCH, RAND_EN,   57,  1, "ibsranden",       "The count's low four bits start at random")

#define IBS_OP_CTL_FIELDS(X)                                                                       \
    X(OP_CTL, MAX_CNT,       0, 16, "ibsopmaxcnt",    "The period's bits 19 to 4")                 \
    X(OP_CTL, EN,           17,  1, "ibsopen",        "Sampling is on")                            \
    X(OP_CTL, VAL,          18,  1, "ibsopval",       "The sample is valid")                       \
    X(OP_CTL, CNT_CTL,      19,  1, "ibsopcntctl",    "0 counts cycles, 1 dispatched ops")         \
    X(OP_CTL, MAX_CNT_HIGH, 20,  7, "ibsopmaxcntext", "The period's bits 26 to 20")                \
    X(OP_CTL, CUR_CNT,      32, 27, "ibsopcurcnt",    "The count")

#define IBS_OP_DATA_FIELDS(X)                                                                      \
    X(DATA, COMP_TO_RET,  0, 16, "ibscomptoretctr", "Cycles from completion to retirement")        \
    X(DATA, TAG_TO_RET,  16, 16, "ibstagtoretctr",  "Cycles from dispatch to retirement")          \
    X(DATA, RETURN,      34,  1, "ibsopreturn",     "It is a return")                              \
    X(DATA, TAKEN,       35,  1, "ibsopbrntaken",   "It is a taken branch")                        \
    X(DATA, MISPREDICTED, 36, 1, "ibsopbrnmisp",    "It is a mispredicted branch")                 \
    X(DATA, BRANCH,      37,  1, "ibsopbrnret",     "It is a branch")                              \
    X(DATA, RIP_INVALID, 38,  1, "ibsripinvalid",   "The trace gave it no address")

#define IBS_OP_DATA2_FIELDS(X)                                                                     \
    X(DATA2, SOURCE, 0, 3, "nbibsreqsrc", "For a load that missed the L2: 3 is DRAM; the codes of caches differ by pmu.bank")

#define IBS_OP_DATA3_FIELDS(X)                                                                     \
    X(DATA3, LOAD,         0,  1, "ibsldop",           "It loads")                                 \
    X(DATA3, STORE,        1,  1, "ibsstop",           "It stores")                                \
    X(DATA3, L1_TLB_MISS,  2,  1, "ibsdcl1tlbmiss",    "It missed the first-level DTLB")           \
    X(DATA3, L2_TLB_MISS,  3,  1, "ibsdcl2tlbmiss",    "It missed the second level too")           \
    X(DATA3, L1_HIT_2M,    4,  1, "ibsdcl1tlbhit2m",   "It hit a 2M page in the first level")      \
    X(DATA3, L2_HIT_2M,    6,  1, "ibsdcl2tlbhit2m",   "It hit a 2M page in the second level")     \
    X(DATA3, MISS,         7,  1, "ibsdcmiss",         "It missed the L1D")                        \
    X(DATA3, MISALIGNED,   8,  1, "ibsdcmissacc",      "It was misaligned")                        \
    X(DATA3, FORWARDED,   11,  1, "ibsdcsttoldfwd",    "It took its data from a store")            \
    X(DATA3, COMBINED,    13,  1, "ibsdcwcmemacc",     "It is a write-combining store")            \
    X(DATA3, LOCKED,      15,  1, "ibsdclockedop",     "It is locked")                             \
    X(DATA3, JOINED,      16,  1, "ibsdcmabhit",       "Its miss joined one in flight")            \
    X(DATA3, LIN_VALID,   17,  1, "ibsdclinaddrvalid", "The linear address is valid")              \
    X(DATA3, PHY_VALID,   18,  1, "ibsdcphyaddrvalid", "The physical address is valid")            \
    X(DATA3, L2_MISS,     20,  1, "ibsl2miss",         "The load missed the L2")                   \
    X(DATA3, PREFETCH,    21,  1, "ibsswpf",           "It is a software prefetch")                \
    X(DATA3, WIDTH,       22,  4, "ibsopmemwidth",     "n, for an access of up to 2^(n-1) bytes")  \
    X(DATA3, OPEN_MISSES, 26,  6, "ibsopdcmissopenmemreqs", "Misses in flight when it missed")     \
    X(DATA3, MISS_LAT,    32, 16, "ibsdcmisslat",      "Cycles from a load's miss to its data")    \
    X(DATA3, TLB_LAT,     48, 16, "ibstlbrefilllat",   "Cycles spent on a DTLB miss")

/* Zen's, which have no columns. All but L2_FILL and REMOTE came with Zen 4. */
#define IBS_ZEN_FIELDS(X)                                                                          \
    X(FETCH, L2_FILL, 58, 1) X(FETCH, L3_MISSES_ONLY, 59, 1) X(FETCH, OP_CACHE_MISS, 60, 1)        \
    X(FETCH, L3_MISS, 61, 1) X(OP_CTL, L3_MISSES_ONLY, 16, 1) X(DATA2, REMOTE, 4, 1)

enum {
    IBS_ZEN_FIELDS(REG_DECLARE)
    IBS_FETCH_CTL_FIELDS(REG_DECLARE) IBS_OP_CTL_FIELDS(REG_DECLARE) IBS_OP_DATA_FIELDS(REG_DECLARE)
    IBS_OP_DATA2_FIELDS(REG_DECLARE) IBS_OP_DATA3_FIELDS(REG_DECLARE)
};
/* clang-format on */

/* Offsets from MSR_IBS. */
#define MSR_IBS UINT32_C(0xc0011030)
enum ibs_register {
    IBS_FETCH_CTL,
    IBS_FETCH_LINEAR,
    IBS_FETCH_PHYSICAL,
    IBS_OP_CTL,
    IBS_OP_RIP,
    IBS_OP_DATA,
    IBS_OP_DATA2,
    IBS_OP_DATA3,
    IBS_OP_LINEAR,
    IBS_OP_PHYSICAL,
    IBS_CONTROL,
    IBS_BRANCH_TARGET,
    IBS_REGISTER_COUNT
};

enum { IBS_FETCH_COUNTER_BITS = 20, IBS_OP_COUNTER_BITS = 27, IBS_OP_RANDOM_COUNTS = 128 };

struct ibs_fetch_facts {
    uint64_t linear, physical, started;
    enum source source;
    bool completed, translated, cache_miss, l1_tlb_miss, l2_tlb_miss, op_cache_miss;
};

/* The times are cycles; one that is 0 never came. */
struct ibs_op_facts {
    const struct op *op;
    uint64_t tagged_at, done_at, tlb_missed_at, translated_at, missed_at, filled_at;
    uint64_t physical, open_misses;
    enum source source;
    bool was_modified; /* by another core, which sent the line or, if it was forwarded, took it */
    bool l1_tlb_miss, l2_tlb_miss, joined, forwarded, misaligned, mispredicted, store_will_miss;
};

/* One of the two hidden counters. It follows `*clock` while it runs. */
struct ibs_counter {
    const uint64_t *clock;
    uint64_t tag_at; /* the clock's value from which the next fetch or op is tagged, or NEVER */
    uint64_t count, counted_at;
    uint64_t driver_control; /* what -e re-arms it with; 0 if it has no driver */
    struct random random;    /* its own, so that neither kind of sampling moves the other */
    bool has_sampled;        /* in what is measured */
};

struct ibs {
    struct ibs_counter fetch, op;
    uint64_t registers[IBS_REGISTER_COUNT];
    const struct monitor *monitor;
    const uint64_t *dispatched_ops;
    const uint64_t *far_processes; /* a bit for each whose memory is on another node */
    unsigned core;
    uint32_t thread;
    bool large_pages;
    uint64_t ops_to_pass; /* once a count of cycles is up, before the op that is tagged */

    /* What the registers cannot say of the last op. */
    enum source source;
    bool was_modified;
};

extern const struct table ibs_fetch_table, ibs_op_table;
extern const char ibs_fetch_events_view[];

void ibs_init(struct ibs *ibs, const struct monitor *monitor, unsigned core,
              const uint64_t *fetches, const uint64_t *dispatched_ops,
              const uint64_t *far_processes, bool large_pages, struct random random);
void ibs_start(struct ibs *ibs, const struct requests *requests);

/* The trace's RDMSR or WRMSR. It faults if the register is not one of IBS's. */
struct register_result ibs_access(struct ibs *ibs, uint64_t msr, bool write, uint64_t value);

/* Both finishes are false if the sample was filtered out, so that there is no interrupt. */
bool ibs_fetch_finish(struct ibs *ibs, const struct ibs_fetch_facts *facts);

/* For each op that is dispatched once the count is up, until it returns true: that one is tagged.
 */
bool ibs_op_tag(struct ibs *ibs, uint64_t dispatch_width);
bool ibs_op_finish(struct ibs *ibs, const struct ibs_op_facts *facts);

/* Stores the registers as a row. */
void ibs_store_fetch(struct ibs *ibs);
void ibs_store_op(struct ibs *ibs);

#endif
