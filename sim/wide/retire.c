/* Retirement. Most of what follows from it is counted later, in batches. */
#include "wide/retire.h"

NEVER_INLINE void wide_count_ops(struct wide *self)
{
    self->core.stats[STAT_dispatched_instructions] +=
        self->core.dispatched - self->dispatches_counted;
    self->dispatches_counted = self->core.dispatched;
    while (self->retirements_counted < self->retired) {
        size_t place = self->retirements_counted & self->ring_mask;
        const struct prepared *first = prepared_at(self, self->retirements_counted);
        size_t count =
            min_u64(min_u64(self->retired - self->retirements_counted, MOST_FLAG_SUMS),
                    min_u64(self->ring_mask + 1 - place,
                            (size_t)((const struct prepared *)self->cursor.end - first)));

        core_count_retired(&self->core, &first->op, sizeof *first, self->retire_records + place,
                           count);
        self->retirements_counted += count;
    }
    core_count_kernel_work(&self->core);
    core_follow_heap(&self->core);
}

static NEVER_INLINE void retire_tagged_op(struct wide *self, uint64_t number)
{
    const struct op *op = op_at(self, number);
    struct ibs_op_facts *facts = &self->tagged;

    self->core.stats[STAT_ibs_ops_retired]++;
    self->tagged_op = NEVER;
    facts->op = op;
    facts->done_at = *done_at(self, number);
    facts->mispredicted = was_mispredicted(op);
    facts->misaligned =
        (op->address & self->core.piece_mask) + op->size > self->core.piece_mask + 1;
    /* A store is written after it retires, so its sample says what the write is about to find. */
    if ((op->flags & (OP_ACCESS | OP_NON_TEMPORAL)) == OP_STORE)
        facts->store_will_miss = !l1_is_writable(&self->core.l1d, facts->physical);
    facts->was_modified |= facts->forwarded && l1_has_lost(&self->core.l1d, facts->physical);
    wide_count_ops(self); /* for the sample's callers */
    if (ibs_op_finish(&self->core.ibs, facts))
        counters_interrupt(&self->core);
}

NEVER_INLINE void wide_end_stall(struct wide *self)
{
    const struct slot *slot = slot_at(self, self->retired);

    if (self->has_waited_for_memory)
        core_attribute_stall(&self->core,
                             oldest_has_missed(self) ? slot->source : self->last_source);
    self->has_waited_for_memory = false;
    core_end_stall(&self->core, self->retired, op_at(self, self->retired),
                   op_at(self, self->retired - 1),
                   &self->retire_records[self->retired & self->ring_mask]);
}

NEVER_INLINE void wide_retire_with_care(struct wide *self, uint64_t end)
{
    if (self->tagged_op < end) {
        /* An interrupt handler may read the counts, which must end with the sampled op. */
        self->retired = self->tagged_op + 1;
        retire_tagged_op(self, self->tagged_op);
    }
    if (end < self->core.dispatched && (op_at(self, end)->flags & OP_LOCK))
        wide_wake_set(self, &self->behind_store);
}
