#include "wide/signals.h"

#include "wide/stages.h"

bool wide_pass_signal(struct wide *self)
{
    struct signal_queue *queue = &self->signals;
    const struct op *op = wide_peek(self);

    if (!op || !(op->flags & OP_DIRECTIVE) || op->directive != DIRECTIVE_SIGNAL ||
        !self->core.thread->budget || self->retired == self->predicted ||
        queue->count == SIGNAL_RING)
        return false;
    queue->next_ops[(queue->first + queue->count++) % SIGNAL_RING] = self->predicted;

    /* The ops before it close the gap, so that they keep their numbers. */
    wide_count_ops(self);
    for (uint64_t i = 0; i < self->predicted - self->retired + RING_MARGIN; i++)
        *prepared_at(self, self->predicted - i) = *prepared_at(self, self->predicted - i - 1);
    self->cursor.skew++;
    self->prediction.ready--;
    return true;
}

void wide_send_signals(struct wide *self)
{
    struct signal_queue *queue = &self->signals;
    uint64_t unfinished = self->retired;

    if (self->store_queue.oldest != self->store_queue.end)
        unfinished = min_u64(unfinished, store_at(self, self->store_queue.oldest)->op_number);
    for (; queue->count && queue->next_ops[queue->first % SIGNAL_RING] <= unfinished;
         queue->first++, queue->count--)
        directive_signal(&self->core);
}
