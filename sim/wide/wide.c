#include "wide/wide.h"

#include "wide/dispatch.h"

enum { SMALLEST_RING = 512 };

/* A window's entry may hold two ops, and an op may ask after one that was a window before it. */
static uint64_t ring_size(const struct settings *settings)
{
    uint64_t size = SMALLEST_RING;

    while (size < 4 * settings->core.window)
        size *= 2;
    return size;
}

static void make_rings(struct wide *self, struct pool *pool)
{
    uint64_t size = ring_size(&self->core.settings);

    self->ring_mask = size - 1;
    self->arrivals = POOL_NEW(pool, struct arrival, size);
    self->block_ends = POOL_NEW(pool, uint64_t, size);
    self->slots = POOL_NEW(pool, struct slot, size);
    self->retire_records = POOL_NEW(pool, struct retire_record, size);
    self->alarms = POOL_NEW(pool, struct alarm, size);
    self->store_queue.claims = POOL_NEW(
        pool, uint64_t, self->core.settings.l1d_cache.size / self->core.settings.machine.line);
    self->dependences =
        POOL_NEW(pool, struct dependence, self->core.settings.core.dependence_entries);
}

static void start_preparer(struct lookahead *ahead, struct core *core)
{
    struct prediction_stage *stage = &wide_of(core)->prediction;

    wide_preparer_init(ahead, core, wide_of(core)->plans);
    if (ahead->has_worker && stage->foresight)
        wide_preparer_foresee(ahead, stage->foresight, stage->quick, &core->predictor);
}

static struct engine *start(const struct wiring *wiring, struct pool *pool)
{
    const struct settings *settings = &core_at(wiring, 0)->settings;
    const struct preparation preparation = { sizeof(struct wide_preparer), ring_size(settings), 0,
                                             start_preparer, wide_prepare };
    struct plans *plans = POOL_NEW(pool, struct plans, 1);
    /* A plug-in's statistics must not run ahead. */
    bool may_foresee = wiring->workload->thread_room == 1 && !is_plugin(settings->branch.predictor);
    struct foresight *foresight = may_foresee ? POOL_NEW(pool, struct foresight, 1) : NULL;

    if (!plans)
        return NULL;
    plans_init(plans, settings, pool);
    for (unsigned i = 0; i < wiring->core_count; i++) {
        struct wide *self = wide_of(core_at(wiring, i));

        self->plans = plans;
        self->prediction.foresight = foresight;
        make_rings(self, pool);
        wide_prediction_init(self, pool);
        wide_fetch_init(self, pool);
        wide_dispatch_init(self);
    }
    return lookahead_engine_new(&wide_engine, wiring, &preparation, pool);
}

static void resume(struct engine *engine)
{
    for (unsigned i = 0; i < engine->wiring->core_count; i++) {
        struct core *core = core_at(engine->wiring, i);

        core->engine = engine;
        core->unit.receive = wide_receive;
        core->unit.advance = wide_advance;
    }
}

static bool take_thread(struct core *core)
{
    struct wide *self = wide_of(core);

    if (!cursor_take_thread(&self->cursor, core, self->predicted, self->retired))
        return false;
    self->prediction.ready = self->predicted;
    self->prediction.predicted_at_start = self->predicted;
    self->prediction.range.end = 0;
    return true;
}

static void leave_thread(struct core *core)
{
    struct wide *self = wide_of(core);

    cursor_leave_thread(&self->cursor, core, self->predicted, self->retired);
}

static const struct op *next_op(struct core *core)
{
    return wide_peek(wide_of(core));
}

static void pass_directive(struct core *core)
{
    struct wide *self = wide_of(core);

    cursor_pass_directive(&self->cursor, self->retired);
    self->prediction.ready = self->predicted;
}

static const struct op *retired_op(const struct core *core, uint64_t age)
{
    return op_at(wide_of(core), wide_of(core)->retired - 1 - age);
}

static void go_on(struct core *core)
{
    wide_restart(wide_of(core));
}

static void count_ops(struct core *core)
{
    wide_count_ops(wide_of(core));
}

const struct engine_type wide_engine = {
    .core_size = sizeof(struct wide),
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
    .count_ops = count_ops,
    .catch_up = wide_catch_up,
};
