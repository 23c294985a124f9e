/* What follows from an op's kind and the machine's settings, worked out once for each kind. */
#ifndef PMUSIM_WIDE_PLAN_H
#define PMUSIM_WIDE_PLAN_H

#include "base/pool.h"
#include "wide/binding.h"
#include "wide/calendar.h"

/* Entries are counted in the lanes of two words. A lane that runs out clears its top bit. */
enum issue_lane { LANE_ALU, LANE_AGU, LANE_FP, LANE_STORES, LANE_PENDING_LOADS, LANE_MULTIPLIES };
enum retire_lane { LANE_WINDOW, LANE_LOADS, LANE_INTEGERS, LANE_VECTORS, LANE_FLAGS, LANE_TAKEN };

/* The lanes of both words start at bits 0, 12, 23, 34, 45 and 55, and end at 64: a byte for each.
 */
#define LANE_START(lane) (UINT64_C(0x40372d22170c00) >> 8 * (lane)&UINT8_MAX)
#define ENTRY(lane) (UINT64_C(1) << LANE_START(lane))
#define LANE_GUARD(lane) (UINT64_C(1) << (LANE_START((lane) + 1) - 1))
#define LANE_GUARDS \
    (LANE_GUARD(0) | LANE_GUARD(1) | LANE_GUARD(2) | LANE_GUARD(3) | LANE_GUARD(4) | LANE_GUARD(5))
#define LANE_COUNT_BITS(lane) (LANE_GUARD(lane) - ENTRY(lane))

_Static_assert(LANE_WINDOW == 0, "window_entries() takes the lowest lane");
_Static_assert(MAX_WIDE_WINDOW <= LANE_COUNT_BITS(LANE_WINDOW), "that has room for any window");

static inline uint64_t window_entries(uint64_t retire_lanes)
{
    return retire_lanes & LANE_COUNT_BITS(LANE_WINDOW);
}

static inline bool is_overdrawn(uint64_t lanes)
{
    return ~lanes & LANE_GUARDS;
}

/* So many entries, or as many as the lane can count. */
static inline uint64_t lane_with(unsigned lane, uint64_t count)
{
    return min_u64(count, LANE_COUNT_BITS(lane) >> LANE_START(lane)) << LANE_START(lane);
}

struct plan {
    uint64_t issue, retire;               /* all the entries that it takes */
    uint64_t access_entry, compute_entry; /* those that it gives back as each step issues */
    uint32_t access_fields;
    uint8_t load_latency;
    bool runs_alone, divides;
    bool borrows_ports; /* those of core.to_int_port, for its result */
    bool needs_care;    /* it has no short cut */
};

/* A plan's key is these and the op's flags of access and lock. */
enum { KEY_HAS_PIPE = 1, KEY_HAS_RESULT = 8, KEY_FLAGS = OP_ACCESS | OP_LOCK, ONE_BYTE_KEYS = 256 };
enum {
    KEY_WRITES_FLAGS = ONE_BYTE_KEYS,
    KEY_TAKEN = 2 * ONE_BYTE_KEYS,
    PLAN_KEYS = 4 * ONE_BYTE_KEYS
};
enum { KEY_TIMING = TIMING_FUSED | TIMING_NO_REGISTER };

_Static_assert((KEY_HAS_PIPE | KEY_TIMING | KEY_HAS_RESULT | KEY_FLAGS) == ONE_BYTE_KEYS - 1 &&
                   KEY_HAS_PIPE + KEY_TIMING + KEY_HAS_RESULT + KEY_FLAGS == ONE_BYTE_KEYS - 1,
               "the parts of a key neither overlap nor leave a gap");

struct plans {
    const struct plan *by_class[CLASS_COUNT]; /* and then by key. Classes that are alike share */
    struct op_timing class_timings[CLASS_COUNT], branch_timing;
    const struct binding_turn *first_turn;
};

/* Its tables are in the pool. */
void plans_init(struct plans *plans, const struct settings *settings, struct pool *pool);

ALWAYS_INLINE struct op_timing timing_for(const struct plans *plans, const struct op *op)
{
    const void *place = op->branch ? (const void *)&plans->branch_timing : &op->value;
    struct op_timing timing;

    memcpy(&timing, place, sizeof timing);
    return LIKELY(timing.flags) ? timing : plans->class_timings[op->op_class];
}

ALWAYS_INLINE const struct plan *plan_for(const struct plans *plans, const struct op *op,
                                          struct op_timing timing)
{
    return &plans->by_class[op->op_class]
                           [(op->flags & KEY_FLAGS) | (timing.flags & KEY_TIMING) |
                            (timing.pipes ? KEY_HAS_PIPE : 0) |
                            (timing.flags & TIMING_WRITES_FLAGS ? KEY_WRITES_FLAGS : 0) |
                            (op->branch && (op->flags & OP_TAKEN) ? KEY_TAKEN : 0) |
                            (op->destinations[0] ? KEY_HAS_RESULT : 0)];
}

#endif
