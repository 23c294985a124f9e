#include "core/lookahead.h"

#include "base/host_thread.h"

#include <stdlib.h>

/* In ops. The scout's rings share a budget, and it serves no run of too many threads for that. */
enum {
    SMALL_RING = 2 * OPS_KEPT,
    BATCH = 1024,
    SHORTEST_SCOUTED_RING = 4 * BATCH,
    LONGEST_SCOUTED_RING = 8 * BATCH,
    ALL_SCOUTED_RINGS = 128 * BATCH,
};

static void prepare_from_stream(struct lookahead *ahead, uint64_t end)
{
    struct stream *stream = ahead->stream;
    size_t count = min_u64((size_t)(stream->end - stream->next), end - ahead->preparer.count);

    prepare_ops(&ahead->preparer, stream->next, count);
    stream->next += count;
}

/* False if the stream ended first. */
static bool scout_up_to(struct lookahead *ahead, uint64_t end)
{
    struct stream *stream = ahead->stream;

    while (ahead->preparer.count < end) {
        if (stream->next == stream->end) {
            ahead->outcome.status = stream->refill(stream, &ahead->outcome);
            if (ahead->outcome.status || stream->next == stream->end)
                return false;
        }
        prepare_from_stream(ahead, end);
    }
    return true;
}

static void enqueue(struct scout *scout, struct lookahead *ahead)
{
    ahead->is_queued = true;
    ahead->next_queued = NULL;
    *(scout->first_queued ? &scout->last_queued->next_queued : &scout->first_queued) = ahead;
    scout->last_queued = ahead;
}

static void *scout_ahead(void *context)
{
    struct scout *scout = context;

    pthread_mutex_lock(&scout->lock);
    while (!scout->closing) {
        struct lookahead *ahead = scout->first_queued;
        uint64_t end;
        bool ended;

        if (!ahead) {
            pthread_cond_wait(&scout->has_work, &scout->lock);
            continue;
        }
        scout->first_queued = ahead->next_queued;
        end = min_u64(ahead->preparer.count + BATCH, ahead->room_end);
        pthread_mutex_unlock(&scout->lock);
        ended = !scout_up_to(ahead, end);
        pthread_mutex_lock(&scout->lock);
        /* The last ops may yet gain waiters. */
        ahead->published = ahead->preparer.count - (ended ? 0 : MAX_WINDOW);
        ahead->ended = ended;
        ahead->is_queued = false;
        if (!ended && end + BATCH <= ahead->room_end)
            enqueue(scout, ahead);
        pthread_cond_signal(&scout->has_published);
    }
    pthread_mutex_unlock(&scout->lock);
    return NULL;
}

static bool is_running(struct scout *scout)
{
    if (scout->state == SCOUT_UNTRIED) {
        *scout = (struct scout){ .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .has_work = PTHREAD_COND_INITIALIZER,
                                 .has_published = PTHREAD_COND_INITIALIZER };
        scout->state = host_thread_start_beside(&scout->thread, scout_ahead, scout) ? SCOUT_RUNNING
                                                                                    : SCOUT_ABSENT;
    }
    return scout->state == SCOUT_RUNNING;
}

static uint64_t scouted_ring_size(const struct workload *workload)
{
    uint64_t size = LONGEST_SCOUTED_RING;

    while (size * workload->thread_count > ALL_SCOUTED_RINGS)
        size /= 2;
    return size;
}

bool lookahead_start(struct thread *thread, struct scout *scout, const struct settings *settings)
{
    uint64_t size = scouted_ring_size(thread->workload);
    bool scouted =
        thread->trace->may_be_read_ahead && size >= SHORTEST_SCOUTED_RING && is_running(scout);
    struct lookahead *ahead = calloc(1, sizeof *ahead);

    size = scouted ? size : SMALL_RING;
    if (!ahead || !(ahead->ring = aligned_alloc(sizeof *ahead->ring, size * sizeof *ahead->ring))) {
        free(ahead);
        return false;
    }
    preparer_init(&ahead->preparer, settings, ahead->ring, size);
    ahead->mask = size - 1;
    ahead->position = ahead->ready = ahead->published = ahead->preparer.count;
    ahead->scout = scouted ? scout : NULL;
    ahead->stream = thread->stream;
    thread->lookahead = ahead;
    return true;
}

static uint64_t room_end(const struct lookahead *ahead)
{
    return ahead->ready + ahead->mask + 1 - OPS_KEPT;
}

/* Waking the scout is a system call, so it is left alone until half of the ring is free. */
static uint64_t take_from_scout(struct lookahead *ahead)
{
    struct scout *scout = ahead->scout;
    uint64_t count;

    pthread_mutex_lock(&scout->lock);
    ahead->room_end = room_end(ahead);
    if (!ahead->ended && !ahead->is_queued && ahead->published - ahead->ready <= ahead->mask / 2) {
        enqueue(scout, ahead);
        pthread_cond_signal(&scout->has_work);
    }
    while (ahead->published == ahead->ready && !ahead->ended)
        pthread_cond_wait(&scout->has_published, &scout->lock);
    count = min_u64(ahead->published - ahead->ready, BATCH);
    pthread_mutex_unlock(&scout->lock);
    return count;
}

bool lookahead_refill(struct thread *thread)
{
    struct lookahead *ahead = thread->lookahead;
    uint64_t count;

    if (!ahead->scout) {
        if (!thread_peek(thread))
            return false;
        prepare_from_stream(ahead, room_end(ahead));
        ahead->ready = ahead->preparer.count;
        return true;
    }
    if (thread->exhausted)
        return false;
    count = take_from_scout(ahead);
    if (!count && ahead->outcome.status)
        fabric_fail(thread->workload->fabric, &ahead->outcome);
    if (!thread_take_ops(thread, count))
        return false;
    ahead->ready += count;
    return true;
}

static void free_lookahead(struct thread *thread)
{
    if (thread->lookahead)
        free(thread->lookahead->ring);
    free(thread->lookahead);
    thread->lookahead = NULL;
}

void lookahead_release(struct thread *thread)
{
    if (thread->lookahead && !thread->lookahead->scout)
        free_lookahead(thread);
}

void lookaheads_free(struct scout *scout, struct workload *workload)
{
    if (scout->state == SCOUT_RUNNING) {
        pthread_mutex_lock(&scout->lock);
        scout->closing = true;
        pthread_cond_signal(&scout->has_work);
        pthread_mutex_unlock(&scout->lock);
        pthread_join(scout->thread, NULL);
    }
    scout->state = SCOUT_ABSENT;
    for (uint32_t id = 0; workload->threads && id < workload->thread_count; id++)
        free_lookahead(&workload->threads[id]);
}
