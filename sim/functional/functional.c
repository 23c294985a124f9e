/* Cores take turns, and the scheduler's clock counts the instructions of one. */
#include "functional/functional.h"

#include "base/fast_paths.h"
#include "functional/parts.h"

enum { LONE_TURN = 1 << 20 }; /* the only thread has no one to take turns with */

static struct functional *self_of(struct engine *engine)
{
    return CONTAINER_OF(engine, struct functional, engine);
}

static struct engine *start(const struct wiring *wiring, struct pool *pool)
{
    struct functional *self = POOL_NEW(pool, struct functional, 1);

    if (!self)
        return NULL;
    self->engine = (struct engine){ &functional_engine, wiring };
    access_queue_init(&self->queue, wiring, pool);
    for (unsigned i = 0; i < wiring->core_count; i++)
        if (core_at(wiring, i)->uplink.outbox)
            self->pc_counts[i] = POOL_NEW(pool, struct pc_counts, 1);
    return pool->exhausted ? NULL : &self->engine;
}

static void resume(struct engine *engine)
{
    const struct wiring *wiring = engine->wiring;

    self_of(engine)->resumed_at = wiring->scheduler->now;
    self_of(engine)->busy_until = wiring->scheduler->busy_until;
    for (unsigned i = 0; i < wiring->core_count; i++) {
        struct core *core = core_at(wiring, i);

        core->engine = engine;
        core->unit.receive = core_receive;
        core->unit.advance = NULL;
        core->l1d.must_keep = NULL;
    }
}

/*
 * How many rounds may pass with nothing between one core's turns. A turn nearly always ends inside
 * a block, which then goes op by op.
 */
static uint64_t joinable_rounds(const struct wiring *wiring, uint64_t turn)
{
    const struct workload *workload = wiring->workload;
    const struct unit *scheduler = wiring->scheduler;
    const struct core *running = NULL;

    if (!FAST_PATHS || workload->phase.total || workload->fabric->until != NEVER ||
        scheduler->next_work <= scheduler->now)
        return 0;
    for (unsigned i = 0; i < wiring->core_count; i++) {
        if (core_at(wiring, i)->state == CORE_HALTED)
            continue;
        if (running)
            return 0;
        running = core_at(wiring, i);
    }
    if (!running || running->preempted || running->counters.every_cycle)
        return 0;
    return min_u64(scheduler->next_work - scheduler->now - 1, LONE_TURN - 1) / turn;
}

/* Returns whether any core had a thread. */
static bool take_turns(struct functional *self)
{
    const struct wiring *wiring = self->engine.wiring;
    struct fabric *fabric = wiring->workload->fabric;
    uint64_t round_cycles = wiring->workload->phase.round_cycles;
    bool is_alone = wiring->workload->thread_count == 1 && fabric->until == NEVER, any = false;
    uint64_t turn = is_alone ? LONE_TURN : core_at(wiring, 0)->settings.sched.turn;
    uint64_t joined = joinable_rounds(wiring, turn);

    for (unsigned i = 0; i < wiring->core_count; i++) {
        struct core *core = core_at(wiring, i);

        if (core->state != CORE_HALTED) {
            run_turn(core, core->thread->turn ? core->thread->turn : turn, joined);
            joined = 0; /* it may have woken another */
            any = true;
        }
    }
    if (scheduler_pass_time(scheduler_of(wiring), round_cycles ? round_cycles : turn)) {
        functional_settle(self);
        scheduler_dispatch(scheduler_of(wiring));
        fabric_settle(fabric);
    }
    return any;
}

static enum status run(struct engine *engine, bool *idle, struct error *error)
{
    struct scheduler *scheduler = scheduler_of(engine->wiring);
    struct fabric *fabric = scheduler->unit.fabric;
    const struct workload *workload = engine->wiring->workload;
    bool measuring = workload->phase.kind == PHASE_MEASURE;
    uint64_t total = workload->phase.total;

    fabric_settle(fabric);
    for (*idle = false; !*idle && !fabric_has_failed(fabric);) {
        if (measuring &&
            time_of_cycle(&scheduler->unit.clock, scheduler->unit.now) >= fabric->until)
            break;
        if (total && workload->run_in_phase >= total)
            break;
        if (take_turns(self_of(engine)))
            continue;
        functional_settle(self_of(engine));
        *idle = measuring || total || !scheduler_excuse_waiters(scheduler);
        fabric_settle(fabric);
    }
    functional_settle(self_of(engine));
    *error = fabric->error;
    return error->status;
}

/* No time has passed. */
static void drain(struct engine *engine)
{
    const struct workload *workload = engine->wiring->workload;

    for (uint32_t id = 0; id < workload->thread_count; id++)
        stream_stop_skipping(workload->threads[id].stream);
    functional_settle(self_of(engine));
    engine->wiring->scheduler->now = self_of(engine)->resumed_at;
    engine->wiring->scheduler->busy_until = self_of(engine)->busy_until;
}

void functional_tell_observers(struct engine *engine)
{
    blocks_tell(&self_of(engine)->blocks, engine->wiring->measurement->observers);
}

static void stop(struct engine *engine)
{
    workers_end(&self_of(engine)->queue.workers);
    blocks_free(&self_of(engine)->blocks);
}

static bool take_thread(struct core *core)
{
    range_of(core)->end = 0;
    return true;
}

static const struct op *next_op(struct core *core)
{
    return thread_peek(core->thread);
}

static void pass_directive(struct core *core)
{
    core->thread->stream->next++;
}

/* Counters see one op at a time, so only the latest is ever asked for. */
static const struct op *retired_op(const struct core *core, uint64_t age)
{
    (void)age;
    return &functional_of(core)->last_ops[core->index];
}

const struct engine_type functional_engine = {
    .core_size = sizeof(struct core),
    .start = start,
    .resume = resume,
    .run = run,
    .drain = drain,
    .stop = stop,
    .take_thread = take_thread,
    .next_op = next_op,
    .pass_directive = pass_directive,
    .retired_op = retired_op,
};
