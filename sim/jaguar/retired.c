/* What follows from an op's retiring is counted here, in batches. */
#include "jaguar/stages.h"

static NEVER_INLINE void count_retired(struct jaguar *self, const struct prepared_op *ops,
                                       struct retire_record *records, size_t count)
{
    core_count_retired(&self->core, &ops->op, sizeof *ops, records, count);
}

NEVER_INLINE void count_ops(struct jaguar *self)
{
    self->core.stats[STAT_dispatched_instructions] +=
        self->core.dispatched - self->dispatches_counted;
    self->dispatches_counted = self->core.dispatched;
    while (self->retirements_counted < self->retired) {
        const struct prepared_op *first = op_numbered(self, self->retirements_counted);
        size_t place = self->retirements_counted % OPS_KEPT;
        size_t before_wrap = min_u64(
            OPS_KEPT - place, (size_t)((const struct prepared_op *)self->cursor.end - first));
        size_t count = min_u64(self->retired - self->retirements_counted, before_wrap);

        count_retired(self, first, self->retire_records + place, count);
        self->retirements_counted += count;
    }
    core_count_kernel_work(&self->core);
    core_follow_heap(&self->core);
}
