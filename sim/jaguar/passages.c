/* The steps that ops have taken in a cycle, for a run whose pipeline is shown. */
#include "core/passage.h"
#include "jaguar/stages.h"

static void look_at_window(const struct jaguar *self, struct passage_watch *watch, uint64_t cycle)
{
    const struct load_store *unit = &self->load_store;
    uint64_t missing = unit->filling | unit->lack_buffer | unit->walking | unit->lack_walker;

    for (uint64_t number = watch->retired; number < watch->dispatched; number++) {
        struct passage *passage = passage_at(watch, number);
        /* The slot of an op that has just retired may already be another's. */
        uint64_t slot = number < self->retired ? 0 : bit(number % MAX_WINDOW);

        passage->has_missed |= (missing & slot) != 0;
        if (!passage->cycles[AT_DONE] && !(self->window.unfinished & slot))
            passage->cycles[AT_DONE] = cycle;
    }
}

static void add_producers(const struct passage_watch *watch, struct passage *passage,
                          uint64_t older_ops)
{
    FOR_EACH_BIT (place, older_ops)
        passage_add_producer(watch, passage, MAX_WINDOW - place);
}

void watch_passages(struct jaguar *self, uint64_t cycle)
{
    struct passage_watch *watch = self->core.passages;

    while (watch->fetched < self->fetched) {
        const struct op *op = &op_numbered(self, watch->fetched)->op;

        passage_fetch(watch, op, self->core.settings.op[op->op_class].latency, cycle);
    }
    passage_count_wrong_fetches(watch);
    look_at_window(self, watch, cycle);
    while (watch->retired < self->retired)
        passage_retire(watch, cycle);
    while (watch->dispatched < self->core.dispatched) {
        const struct prepared_op *op = op_numbered(self, watch->dispatched);
        struct passage *passage = passage_dispatch(watch, cycle);

        add_producers(watch, passage, op->needs);
        passage->address_producer_count = passage->producer_count;
        if (op->op.flags & OP_ACCESS)
            add_producers(watch, passage, op->data_needs);
    }
}
