/*
 * Statistics: the model's exact counts. A unit declares its own as a list of
 * X(name, unit, needs, meaning) rows. The first is always its time base, in core cycles.
 */
#ifndef PMUSIM_STATS_STAT_H
#define PMUSIM_STATS_STAT_H

#include "base/bits.h"
#include "base/error.h"
#include "trace/trace.h"

/* What a statistic needs of the machine, the mode and the trace if it is to mean anything. */
enum stat_need {
    ALWAYS = 0,
    PCS = TRACE_PCS,
    BRANCHES = TRACE_BRANCHES,
    CLASSES = TRACE_CLASSES,
    SIZES = TRACE_SIZES,
    ALL_INSTRUCTIONS = TRACE_INSTRUCTIONS,
    ACCESSES = TRACE_ACCESSES,
    KERNEL_LOG = TRACE_KERNEL_LOG,
    TIMING = 1 << 16,
    HAS_L3 = 1 << 18,
    CODE_PART = 1 << 19, /* needs PCS, but not as one part of a sum whose others do not */
    UNLISTED = 1 << 17,  /* for counters only, and never stored */
    LEVEL = 1 << 20,     /* goes up and down. The statistic before it is its value at the start */
    WIDE_CORE = 1 << 24, /* a machine with another engine stores no row for it */
    OVERLAP = 1 << 21,   /* meets a miss in flight, so it is 0 without timing */

    /* On a machine without these it is 0, and has no row. */
    WITH_CLUSTERS = 1 << 25,
    WITH_NESTING = 1 << 26,
    WITH_PREFETCH_WALKS = 1 << 27,
    OPTIONAL_PARTS = WITH_CLUSTERS | WITH_NESTING | WITH_PREFETCH_WALKS,

    OWN_DRAM = 1 << 30,
    OF_THE_MACHINE =
        TIMING | OWN_DRAM | WIDE_CORE | OPTIONAL_PARTS, /* which no trace can take away */
};

struct stat_info {
    const char *name, *unit;
    unsigned needs;
    const char *meaning;
};

struct stat_set {
    const char *owner; /* the kind of unit */
    const struct stat_info *stats;
    unsigned count;
};

#define STAT_ENUM(name, ...) STAT_##name,
#define STAT_INFO(name, ...) { #name, __VA_ARGS__ },

static inline bool stat_is_stored(unsigned needs, unsigned has)
{
    return !(needs & (UNLISTED | ((WIDE_CORE | OPTIONAL_PARTS) & ~has)));
}

/* NULL if nothing that is needed is missing. */
const char *why_not_modelled(unsigned needs, unsigned has);

/* For the identities that are checked at the end of every run. */
enum status check_identity(const char *unit, const char *identity, uint64_t left, uint64_t right,
                           struct error *error);
#define CHECK_IDENTITY(unit, left, right, error) \
    TRY(check_identity(unit, #left " = " #right, left, right, error))
#define CHECK_AT_MOST(unit, left, right, error) \
    TRY(check_identity(unit, #left " <= " #right, max_u64(left, right), right, error))

#endif
