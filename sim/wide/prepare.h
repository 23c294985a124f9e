/*
 * All that the wide engine needs to know of an op and that does not depend on time: its plan, the
 * store that it overlaps, and how many ops are predicted along with it. This follows from a
 * thread's ops alone, so it can be worked out ahead, and on another host thread. So can the
 * verdicts on its branches, for as long as no other thread can come between it and one core's
 * predictors.
 */
#ifndef PMUSIM_WIDE_PREPARE_H
#define PMUSIM_WIDE_PREPARE_H

#include "core/lookahead.h"
#include "wide/branches.h"
#include "wide/plan.h"

/* The short cut that dispatch may try. */
enum route {
    ROUTE_COMPUTE, /* with three sources at most */
    ROUTE_LOAD,    /* plain, and of one piece, as is the store */
    ROUTE_STORE,
    ROUTE_MANY_SOURCES,
    ROUTE_ANY_ACCESS,
    ROUTE_WITH_CARE,
};

enum { NO_STORE = UINT16_MAX, STORE_FILTER = 2048 };

/* Besides STAT_predictions, a branch adds one at most to each of these. */
static const uint16_t branch_stats[] = { STAT_return_stack_hits, STAT_btb1_misses, STAT_btb_misses,
                                         STAT_decode_redirects, STAT_return_stack_overflows };

/* Ops that need no further fetch once the first has its bytes. Only the last may end a group. */
struct run {
    uint8_t ops, instructions;
    uint8_t passed_branches; /* before the last op. They add to STAT_predictions, and that is all */
};

struct foreseen {
    uint16_t is_known : 1, prediction : 2, bubble : 8;
    uint16_t counts : 5; /* a bit for each of branch_stats */
};

struct prepared {
    struct op op;
    const struct plan *plan;
    struct op_timing timing;
    uint8_t route;
    struct run run;          /* from this op on, which may be the op alone */
    uint16_t store_distance; /* in stores, back to the youngest that a load overlaps; or NO_STORE */
    struct foreseen foreseen;
};

_Static_assert(sizeof(struct prepared) == PREPARED_SIZE, "the lookahead makes their ring");

/* What a worker needs to run the predictors of the core that has a run's only thread. */
struct foresight {
    struct wrong_path wrong_paths[LARGEST_LOOKAHEAD]; /* a ring, by the count of mispredictions */
    uint64_t mispredictions;
    struct quick_predictor *quick;
    struct predictor *home, predictor; /* the core's, and the worker's copy */
    uint64_t stats[CORE_STAT_COUNT];   /* the copy's */
};

struct prepared_store {
    uint64_t address, size;
};

struct wide_preparer {
    struct prepared *ring; /* by number */
    uint64_t mask, count;
    uint64_t block_mask, piece_mask, store_queue;
    const struct plans *plans;
    struct foresight *foresight; /* NULL if the core is to judge the branches */

    uint16_t store_count; /* which wraps round */
    struct prepared_store stores[MAX_WIDE_STORE_QUEUE];
    uint16_t youngest_store[STORE_FILTER]; /* by address: its count among the stores */
};

void wide_preparer_init(struct lookahead *ahead, const struct core *core,
                        const struct plans *plans);

/* The core must leave its predictors alone until it meets a branch that was not foreseen. */
void wide_preparer_foresee(struct lookahead *ahead, struct foresight *foresight,
                           struct quick_predictor *quick, struct predictor *predictor);

void wide_prepare(void *state, const struct op *ops, size_t count);

/* Whether any source but the first three is a register. */
static inline bool has_later_sources(const struct op *op)
{
    uint32_t last_four;

    memcpy(&last_four, op->sources + OP_SOURCES - sizeof last_four, sizeof last_four);
    return last_four >> 8;
}

#endif
