/* What follows from ops' retiring. An engine that keeps time counts them here, in batches. */
#ifndef PMUSIM_CORE_RETIRED_H
#define PMUSIM_CORE_RETIRED_H

#include "core/observed.h"
#include "core/op_counts.h"

#include <string.h>

enum { MISPREDICTED_MARK = 0x80 }; /* in the `detail` of an engine's own copy of a branch */

_Static_assert((int)MOST_FLAG_SUMS <= MOST_RETIRED_AT_ONCE, "an outbox takes a whole batch");

static inline bool was_mispredicted(const struct op *own_copy)
{
    return own_copy->branch && (own_copy->detail & MISPREDICTED_MARK);
}

/*
 * Takes at most MOST_FLAG_SUMS ops, and clears their records. Branches are gathered first, so that
 * no host branch hangs on whether an op is one.
 */
ALWAYS_INLINE void core_count_retired(struct core *core, const struct op *first, size_t stride,
                                      struct retire_record *records, size_t count)
{
    const struct op *branches[MOST_FLAG_SUMS + 1], **branch = branches, *op = first;
    struct outbox *outbox = core->uplink.outbox;
    uint32_t sums = 0;

    for (size_t i = 0; i < count; i++, op = op_after(op, stride)) {
        sums += flag_sums(op);
        count_class(core->stats, op);
        *branch = op;
        branch += op->branch != BRANCH_NONE;
    }
    count_flag_sums(core->stats, sums);
    while (branch > branches) {
        count_branch(core->stats, *--branch);
        if (UNLIKELY((*branch)->detail & MISPREDICTED_MARK)) {
            count_misprediction(core->stats, (*branch)->branch, (*branch)->flags & OP_TAKEN);
            if (outbox)
                outbox->position =
                    outbox->retired +
                    (uint32_t)((size_t)((const char *)*branch - (const char *)first) / stride);
            core_tell_misprediction(core, (*branch)->pc);
        }
    }
    for (size_t i = 0; UNLIKELY(core->counters.watching) && i < count; i++)
        count_work(core->stats, op_after(first, i * stride));
    if (outbox)
        outbox_retired(outbox, first, stride, records, count);
    memset(records, 0, count * sizeof *records);
}

#endif
