/* The op that IBS follows through the pipeline. */
#include "jaguar/stages.h"

void tag_op(struct jaguar *self, uint64_t slot)
{
    if (!ibs_op_tag(&self->core.ibs, self->core.settings.core.width))
        return;
    self->core.stats[STAT_ibs_ops_tagged]++;
    self->tagged_slot = bit(slot);
    self->tagged = (struct ibs_op_facts){ .tagged_at = self->core.unit.now };
}

void retire_tagged_op(struct jaguar *self, const struct op *op)
{
    struct ibs_op_facts *facts = &self->tagged;

    self->core.stats[STAT_ibs_ops_retired]++;
    self->tagged_slot = 0;
    facts->op = op;
    facts->mispredicted = was_mispredicted(op);
    facts->misaligned = !is_one_piece(self, op);
    /* A store is written after it retires, so its sample says what the write is about to find. */
    if ((op->flags & (OP_ACCESS | OP_NON_TEMPORAL)) == OP_STORE)
        facts->store_will_miss = !l1_is_writable(&self->core.l1d, facts->physical);
    facts->was_modified |= facts->forwarded && l1_has_lost(&self->core.l1d, facts->physical);
    count_ops(self); /* for the sample's callers */
    if (ibs_op_finish(&self->core.ibs, facts))
        counters_interrupt(&self->core);
}
