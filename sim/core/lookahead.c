#include "core/lookahead.h"

#include "base/fast_paths.h"
#include "stats/backlog.h"

#include <stdlib.h>

/* In ops. A virtual machine may take milliseconds to wake the worker, and a ring must last. */
enum { BATCH = 1024, ALL_LOOKAHEADS = 2 * LARGEST_LOOKAHEAD };

/* Without a worker, so that the ops are still in the host's cache when they are fetched. */
enum { SMALL_BATCH = 256 };

/* With more, a ring for each would take too much memory, so only those on a core have one. */
enum { FEW_THREADS = 16 };

struct lookahead_engine {
    struct engine engine;
    struct preparation preparation;
    struct workers workers;
    struct lookahead **lookaheads; /* by thread; NULL until it runs */
};

static struct lookahead_engine *owner_of(struct engine *engine)
{
    return CONTAINER_OF(engine, struct lookahead_engine, engine);
}

static void prepare_from_stream(struct lookahead *ahead, uint64_t end)
{
    struct stream *stream = ahead->stream;
    size_t count = min_u64((size_t)(stream->end - stream->next), end - ahead->prepared_end);

    ahead->preparation->prepare(ahead->preparer, stream->next, count);
    ahead->prepared_end += count;
    stream->next += count;
}

static bool prepare_batch(struct host_queue *batches, unsigned slot)
{
    struct lookahead *ahead = CONTAINER_OF(batches, struct lookahead, batches);
    struct stream *stream = ahead->stream;

    (void)slot;
    ahead->worker_end += BATCH;
    while (ahead->prepared_end < ahead->worker_end) {
        if (stream->next == stream->end) {
            ahead->outcome.status = stream->refill(stream, &ahead->outcome);
            if (ahead->outcome.status || stream->next == stream->end)
                return false;
        }
        prepare_from_stream(ahead, ahead->worker_end);
    }
    return true;
}

/* A ring also holds the start of an instruction that a batch cut, the ops kept, and the reach. */
static unsigned spare_batches(const struct preparation *preparation)
{
    return 1 + (unsigned)((preparation->kept + preparation->reach + BATCH - 1) / BATCH);
}

static struct lookahead *start(struct lookahead_engine *owner, struct core *core)
{
    const struct preparation *preparation = &owner->preparation;
    struct thread *thread = core->thread;
    uint32_t threads = thread->workload->thread_count;
    /* What a worker has read cannot be given back for another phase. */
    bool has_worker = FAST_PATHS && thread->workload->phase.is_last && !thread->workload->reopen &&
                      thread->trace->may_be_read_ahead && threads <= FEW_THREADS &&
                      workers_start(&owner->workers, host_spare_cpus());
    uint64_t size = has_worker
                        ? min_u64(power_of_two_share(ALL_LOOKAHEADS, threads), LARGEST_LOOKAHEAD)
                        : 2 * max_u64(preparation->kept, SMALL_BATCH);
    /* Not aligned_alloc(), whose leavings would keep the memory from being used again. */
    struct lookahead *ahead =
        malloc(sizeof *ahead + preparation->preparer_size + (size + 1) * PREPARED_SIZE);
    char *ring;

    if (!ahead)
        return NULL;
    ring = (char *)(ahead + 1) + -(uintptr_t)(ahead + 1) % PREPARED_SIZE;
    *ahead = (struct lookahead){ .ring = ring,
                                 .mask = size - 1,
                                 .has_worker = has_worker,
                                 .thread = thread,
                                 .stream = thread->stream,
                                 .preparation = preparation,
                                 .preparer = ring + size * PREPARED_SIZE };
    preparation->start(ahead, core);
    ahead->position = ahead->ready = ahead->taken_end = ahead->prepared_end = preparation->reach;
    ahead->worker_end = ahead->taken_end + preparation->reach;
    if (has_worker)
        host_queue_init(&ahead->batches, &owner->workers,
                        (unsigned)(size / BATCH) - spare_batches(preparation), prepare_batch);
    return ahead;
}

struct lookahead *lookahead_take(struct core *core)
{
    struct lookahead_engine *owner = owner_of(core->engine);
    struct lookahead **ahead = &owner->lookaheads[core->thread->id];

    return *ahead ? *ahead : (*ahead = start(owner, core));
}

/* Returns the number of ops that are prepared and not yet ready. */
static uint64_t take_batch(struct lookahead *ahead)
{
    unsigned slot;

    if (host_queue_take(&ahead->batches, &slot))
        ahead->taken_end += BATCH;
    else
        ahead->taken_end = ahead->prepared_end;
    return ahead->taken_end - ahead->ready;
}

/* Stops short of an instruction that would be cut, since the user may interrupt the run there. */
static uint64_t whole_instructions(const struct lookahead *ahead, uint64_t count)
{
    for (uint64_t whole = count; whole; whole--) {
        uint64_t place = (ahead->ready + whole - 1) & ahead->mask;

        if (!(op_after(ahead->ring, place * PREPARED_SIZE)->flags & OP_NOT_LAST))
            return whole;
    }
    return count;
}

bool lookahead_refill(struct lookahead *ahead)
{
    struct thread *thread = ahead->thread;
    uint64_t count;

    if (!ahead->has_worker) {
        if (!thread_peek(thread))
            return false;
        ahead->stream = thread->stream; /* each pass of --loop has its own */
        prepare_from_stream(ahead, ahead->ready + SMALL_BATCH);
        ahead->ready = ahead->prepared_end;
        return true;
    }
    if (thread->exhausted)
        return false;
    count = whole_instructions(ahead, take_batch(ahead));
    if (!count && ahead->outcome.status)
        fabric_fail(thread->workload->fabric, &ahead->outcome);
    if (!thread_take_ops(thread, count))
        return false;
    ahead->ready += count;
    return true;
}

/* Without a worker, the ops not yet fetched are all still in the stream's span. */
static void give_back(struct lookahead **ahead)
{
    if ((*ahead)->position < (*ahead)->ready) /* a stream that has ended has no span */
        (*ahead)->stream->next -= (*ahead)->ready - (*ahead)->position;
    free(*ahead);
    *ahead = NULL;
}

void lookahead_leave(struct core *core, uint64_t position)
{
    struct lookahead **ahead = &owner_of(core->engine)->lookaheads[core->thread->id];

    (*ahead)->position = position;
    if (!(*ahead)->has_worker && core->thread->workload->thread_count > FEW_THREADS)
        give_back(ahead);
}

struct engine *lookahead_engine_new(const struct engine_type *type, const struct wiring *wiring,
                                    const struct preparation *preparation, struct pool *pool)
{
    struct lookahead_engine *owner = POOL_NEW(pool, struct lookahead_engine, 1);
    struct lookahead **lookaheads =
        POOL_NEW(pool, struct lookahead *, wiring->workload->thread_room);

    if (!owner || !lookaheads)
        return NULL;
    owner->engine = (struct engine){ type, wiring };
    owner->preparation = *preparation;
    owner->lookaheads = lookaheads;
    workers_init(&owner->workers, QUEUES_SHARE_STATE);
    return &owner->engine;
}

enum status lookahead_engine_run(struct engine *engine, bool *idle, struct error *error)
{
    struct fabric *fabric = engine->wiring->workload->fabric;
    struct backlog *backlog = engine->wiring->measurement->observers->backlog;

    if (backlog && engine->wiring->workload->phase.is_last)
        backlog_give_to(backlog, &owner_of(engine)->workers);
    TRY(fabric_run(fabric, error));
    *idle = !fabric->awake_count;
    return STATUS_OK;
}

void lookahead_engine_drain(struct engine *engine)
{
    struct lookahead **lookaheads = owner_of(engine)->lookaheads;

    for (uint32_t id = 0; id < engine->wiring->workload->thread_count; id++)
        if (lookaheads[id])
            give_back(&lookaheads[id]);
}

void lookahead_engine_stop(struct engine *engine)
{
    struct lookahead_engine *owner = owner_of(engine);

    workers_end(&owner->workers);
    for (uint32_t id = 0; id < engine->wiring->workload->thread_count; id++) {
        free(owner->lookaheads[id]);
        owner->lookaheads[id] = NULL;
    }
}
