/*
 * A memory controller: its DRAM channel, its slice of the L3, and the counts of what happens to the
 * lines that live there. The slice stands between the directory and DRAM, so it takes no part in
 * coherence. The L2s' reads and write-backs allocate in it; nothing else does.
 */
#ifndef PMUSIM_MEM_CONTROLLER_H
#define PMUSIM_MEM_CONTROLLER_H

#include "mem/dram.h"
#include "mem/outside.h"
#include "pmu/monitor.h"
#include "policy/tags.h"

enum { CONTROLLER_PORTS = 4, MOST_INVALIDATED = 4, NO_TRANSACTION = UINT16_MAX };

/* In the `cause` of the northbridge's timers, whose `tag` is a controller or a transaction. */
enum home_timer { TIMER_CONTROLLER, TIMER_MEMORY_DONE };

/* clang-format off */
#define L3_STATS(X)                                                                                \
    X(l3_hits,      "lines", HAS_L3 | ACCESSES, "The L2s' reads that the L3 slice served")         \
    X(l3_misses,    "lines", HAS_L3 | ACCESSES, "The L2s' reads that went on to DRAM")             \
    X(l3_evictions, "lines", HAS_L3 | ACCESSES, "Lines displaced from the L3 slice, clean or dirty") \
    X(l3_bypasses,  "lines", HAS_L3 | ACCESSES, "Lines that the replacement policy kept out of the L3 slice") \
    X(l3_shared_hits, "lines", UNLISTED | HAS_L3 | ACCESSES, "The hits on a line that some L2 held")

/* The three forwards are in the order of enum cause. */
#define HOME_STATS(X)                                                                              \
    X(home_port0,           "", UNLISTED | ACCESSES, "Reads, upgrades and writes, by core modulo 4") \
    X(home_port1,           "", UNLISTED | ACCESSES, "")                                           \
    X(home_port2,           "", UNLISTED | ACCESSES, "")                                           \
    X(home_port3,           "", UNLISTED | ACCESSES, "")                                           \
    X(home_reads,           "", UNLISTED | ACCESSES, "The L2s' requests for a line's data")        \
    X(home_uncached_reads,  "", UNLISTED | ACCESSES, "The home_reads of a line in no L2")          \
    X(home_shared_reads,    "", UNLISTED | ACCESSES, "The home_reads of a line with sharers and no owner") \
    X(home_shared_forwards, "", UNLISTED | ACCESSES, "")                                           \
    X(home_forwards,        "", UNLISTED | ACCESSES, "")                                           \
    X(home_flushes,         "", UNLISTED | ACCESSES, "")                                           \
    X(home_shared_supplies, "", UNLISTED | ACCESSES, "Data from an owner that kept a copy")        \
    X(home_final_supplies,  "", UNLISTED | ACCESSES, "Data from an owner that gave the line up")   \
    X(home_invalidations1,  "", UNLISTED | ACCESSES, "Rounds of invalidations, by how many L2s they went to") \
    X(home_invalidations2,  "", UNLISTED | ACCESSES, "")                                           \
    X(home_invalidations3,  "", UNLISTED | ACCESSES, "")                                           \
    X(home_invalidations4,  "", UNLISTED | ACCESSES, "Four or more")                               \
    X(home_atomics,         "", UNLISTED | HAS_L3 | CLASSES | ACCESSES, "Locked operations")
/* clang-format on */

enum {
    LAST_DRAM_STAT = DRAM_STAT_COUNT - 1,
    L3_STATS(STAT_ENUM) HOME_STATS(STAT_ENUM) CONTROLLER_STAT_COUNT
};

extern const struct stat_set controller_stat_set;

/* The same with the L3's unlisted, for a machine whose clusters have statistics of those names. */
extern const struct stat_set sliceless_stat_set;

struct controller {
    struct unit *unit; /* its northbridge */
    unsigned index;    /* among that one's */
    uint64_t *stats;
    struct dram dram;
    bool has_timer;
    struct outside_memory *outside;        /* in place of the DRAM, or NULL */
    unsigned interleave_shift, index_bits; /* where `index` lies in an address */

    struct tags l3; /* keyed by the line's place among this controller's; no ways if it has none */
    unsigned line_shift;
    uint64_t l3_latency, l3_line_time, l3_free_at; /* picoseconds */

    struct monitor monitor;
};

/* `unit`, `index` and `stats` must be set already. */
void controller_init(struct controller *controller, const struct settings *settings,
                     struct pool *pool, struct random random);

/*
 * Reads or writes the line at `offset` among the controller's own bytes. Unless `tag` is
 * NO_TRANSACTION, a TIMER_MEMORY_DONE follows. Returns whether the L3 served an L2's read.
 */
bool controller_access(struct controller *controller, const struct message *request,
                       uint64_t offset, uint16_t tag);

/* For a TIMER_CONTROLLER. */
void controller_run(struct controller *controller);

enum status controller_check_identities(const struct controller *controller, struct error *error);

static inline bool is_unsnooped(unsigned kind)
{
    return kind == MESSAGE_UNSNOOPED_READ || kind == MESSAGE_UNSNOOPED_WRITE;
}

static inline bool is_from_gpu(unsigned kind)
{
    return kind == MESSAGE_SNOOPED_READ || kind == MESSAGE_SNOOPED_WRITE || is_unsnooped(kind);
}

static inline bool writes_memory(unsigned kind)
{
    return kind == MESSAGE_WRITE_UNCACHED || kind == MESSAGE_SNOOPED_WRITE ||
           kind == MESSAGE_UNSNOOPED_WRITE || kind == MESSAGE_EVICT;
}

#endif
