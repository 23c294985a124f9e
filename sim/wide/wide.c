#include "wide/wide.h"

#include "wide/stages.h"

enum { SMALLEST_RING = 512 };

static struct wide *wide_of(const struct core *core)
{
    return CONTAINER_OF(core, struct wide, core);
}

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
    self->results = POOL_NEW(pool, struct result, size);
    self->slots = POOL_NEW(pool, struct slot, size);
    self->retire_records = POOL_NEW(pool, struct retire_record, size);
    self->alarms = POOL_NEW(pool, struct alarm, size);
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
    struct foresight *foresight =
        wiring->workload->thread_room == 1 ? POOL_NEW(pool, struct foresight, 1) : NULL;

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
    struct lookahead *ahead = lookahead_take(core);
    struct wide *self = wide_of(core);

    if (!ahead)
        return false;
    wide_move_to(self, ahead, ahead->position);
    self->prediction.predicted_at_start = self->predicted;
    self->prediction.range.end = 0;
    return true;
}

static void leave_thread(struct core *core)
{
    struct wide *self = wide_of(core);
    uint64_t position = self->predicted + self->skew;

    wide_move_to(self, NULL, 0);
    lookahead_leave(core, position);
}

static const struct op *next_op(struct core *core)
{
    return wide_peek(wide_of(core));
}

static void pass_directive(struct core *core)
{
    struct wide *self = wide_of(core);

    wide_move_to(self, self->ahead, self->predicted + self->skew + 1);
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

static void catch_up(struct core *core, uint64_t cycle)
{
    wide_catch_up(wide_of(core), cycle);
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
    .catch_up = catch_up,
};
