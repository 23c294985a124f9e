/* The steps that ops have taken in a cycle, for a run whose pipeline is shown. */
#include "core/passage.h"
#include "wide/stages.h"

void wide_watch_passages(struct wide *self, uint64_t cycle)
{
    struct passage_watch *watch = self->core.passages;

    while (watch->fetched < self->fetched) {
        const struct prepared *in = prepared_at(self, watch->fetched);

        passage_fetch(watch, &in->op, in->timing.latency, cycle);
    }
    passage_count_wrong_fetches(watch);
    while (watch->retired < self->retired) {
        struct passage *passage = passage_at(watch, watch->retired);

        passage->cycles[AT_DONE] = *done_at(self, passage->number);
        passage->has_missed =
            self->missed[passage->number & self->ring_mask] == passage->number + 1;
        passage_retire(watch, cycle);
    }
    while (watch->dispatched < self->core.dispatched)
        passage_find_producers(watch, passage_dispatch(watch, cycle));
    passage_note_order_flush(watch, cycle, self->flushed_until);
}
