/* The counts that follow from an op alone, which the timed and functional paths share. */
#ifndef PMUSIM_CORE_RETIREMENT_H
#define PMUSIM_CORE_RETIREMENT_H

#include "core/stats.h"

void count_floating_point(uint64_t *stats, const struct op *op);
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

static inline void count_retired(uint64_t *stats, const struct op *op, bool mispredicted)
{
    unsigned flags = op->flags;

    stats[STAT_instructions] += !(flags & OP_NOT_LAST);
    stats[STAT_uops]++;
    stats[STAT_uops_none + op->op_class]++;
    stats[STAT_loads] += (flags & OP_LOAD) != 0;
    stats[STAT_stores] += (flags & OP_STORE) != 0;
    if (op->branch) {
        stats[STAT_branches]++;
        stats[STAT_conditional_branches - BRANCH_CONDITIONAL + op->branch]++;
        stats[STAT_taken_branches] += (flags & OP_TAKEN) != 0;
        if (UNLIKELY(mispredicted))
            count_misprediction(stats, op);
    }
    if (UNLIKELY(flags & OP_LOCK))
        stats[STAT_locked_ops]++;
    if (is_floating_point(op->op_class) || (flags & (OP_X87 | OP_MMX | OP_SSE)))
        count_floating_point(stats, op);
}

#endif
