#include "jaguar/jaguar.h"

#include "jaguar/stages.h"

_Static_assert(sizeof(struct prepared_op) == PREPARED_SIZE, "the lookahead makes their ring");

static void start_preparer(struct lookahead *ahead, struct core *core)
{
    preparer_init(ahead->preparer, &core->settings, ahead->ring, ahead->mask + 1);
}

static void prepare(void *preparer, const struct op *ops, size_t count)
{
    prepare_ops(preparer, ops, count);
}

static struct engine *start(const struct wiring *wiring, struct pool *pool)
{
    /* An op may gain waiters until a window of later ones is prepared. */
    static const struct preparation preparation = { sizeof(struct preparer), OPS_KEPT, MAX_WINDOW,
                                                    start_preparer, prepare };

    for (unsigned i = 0; i < wiring->core_count; i++) {
        struct jaguar *self = jaguar_of(core_at(wiring, i));

        front_end_init(self);
        window_init(self);
        load_store_init(self);
    }
    return lookahead_engine_new(&jaguar_engine, wiring, &preparation, pool);
}

static void resume(struct engine *engine)
{
    for (unsigned i = 0; i < engine->wiring->core_count; i++) {
        struct core *core = core_at(engine->wiring, i);

        core->engine = engine;
        core->unit.receive = pipeline_receive;
        core->unit.advance = pipeline_advance;
        core->l1d.must_keep = store_queue_keeps_line;
    }
}

static bool take_thread(struct core *core)
{
    struct jaguar *self = jaguar_of(core);

    if (!cursor_take_thread(&self->cursor, core, self->fetched, self->retired))
        return false;
    self->fetchable = self->fetched;
    self->fetched_at_start = self->fetched;
    self->front_end.range.end = 0;
    return true;
}

static void leave_thread(struct core *core)
{
    struct jaguar *self = jaguar_of(core);

    cursor_leave_thread(&self->cursor, core, self->fetched, self->retired);
    self->front_end.path = FETCH_STOPPED;
    self->front_end.resume_at = NEVER;
}

static const struct op *next_op(struct core *core)
{
    return front_end_peek(jaguar_of(core));
}

static void pass_directive(struct core *core)
{
    struct jaguar *self = jaguar_of(core);

    cursor_pass_directive(&self->cursor, self->retired);
    self->fetchable = self->fetched;
}

static const struct op *retired_op(const struct core *core, uint64_t age)
{
    const struct jaguar *self = jaguar_of(core);

    return &op_numbered(self, self->retired - 1 - age)->op;
}

static void go_on(struct core *core)
{
    front_end_restart(jaguar_of(core));
}

static void count_core_ops(struct core *core)
{
    count_ops(jaguar_of(core));
}

const struct engine_type jaguar_engine = {
    .core_size = sizeof(struct jaguar),
    .start = start,
    .resume = resume,
    .run = lookahead_engine_run,
    .drain = lookahead_engine_drain,
    .stop = lookahead_engine_stop,
    .take_thread = take_thread,
    .next_op = next_op,
    .pass_directive = pass_directive,
    .retired_op = retired_op,
    .leave_thread = leave_thread,
    .go_on = go_on,
    .count_ops = count_core_ops,
    .catch_up = pipeline_catch_up,
};
