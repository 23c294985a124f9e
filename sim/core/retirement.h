/* The counts that follow from an op alone, which the timed and functional paths share. */
#ifndef PMUSIM_CORE_RETIREMENT_H
#define PMUSIM_CORE_RETIREMENT_H

#include "core/core.h"

void count_unusual(uint64_t *stats, const struct op *op);
void count_misprediction(uint64_t *stats, const struct op *op);
void count_misaligned(uint64_t *stats, const struct op *op);

static inline bool is_floating_point(unsigned op_class)
{
    return op_class >= CLASS_FMOVE && op_class <= CLASS_CRYPTO;
}

static inline void count_access(uint64_t *stats, const struct op *op)
{
    unsigned kind = (op->flags & (OP_LOAD | OP_STORE)) / OP_LOAD;

    stats[STAT_dispatched_loads - 1 + kind]++;
    if (UNLIKELY(op->address % 8 + op->size > 8))
        count_misaligned(stats, op);
}

/* What one op adds to the statistics from `instructions` to `stores`, by its flags. */
typedef uint64_t op_counts
    __attribute__((vector_size(4 * sizeof(uint64_t)), aligned(8), may_alias));
extern const op_counts counts_by_flags[16];

static inline void count_branch(uint64_t *stats, const struct op *op)
{
    stats[STAT_branches]++;
    stats[STAT_conditional_branches - BRANCH_CONDITIONAL + op->branch]++;
    stats[STAT_taken_branches] += (op->flags & OP_TAKEN) != 0;
}

/* All but what count_branch() counts. */
static inline void count_retired(uint64_t *stats, const struct op *op)
{
    unsigned flags = op->flags, op_class = op->op_class;

    *(op_counts *)&stats[STAT_instructions] += counts_by_flags[flags / OP_NOT_LAST % 16];
    stats[STAT_uops_none + op_class]++;
    if (op_class >= CLASS_FMOVE || (flags & (OP_LOCK | OP_X87 | OP_MMX | OP_SSE)))
        count_unusual(stats, op);
}

#endif
