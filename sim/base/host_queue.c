#include "base/host_queue.h"

#include "base/host_thread.h"

/* The static functions other than serve() are called with the lock held. */

static bool wants_work(const struct host_queue *queue)
{
    return !queue->is_busy && !queue->has_ended && queue->done < queue->offered;
}

/* False if it has no work, or was in line already. */
static bool join_line(struct host_queue *queue)
{
    struct workers *workers = queue->workers;

    if (!workers->count || queue->is_in_line || !wants_work(queue))
        return false;
    queue->is_in_line = true;
    queue->next_in_line = NULL;
    if (workers->first_in_line)
        workers->last_in_line->next_in_line = queue;
    else
        workers->first_in_line = queue;
    workers->last_in_line = queue;
    return true;
}

static void call_worker(struct host_queue *queue)
{
    if (join_line(queue))
        pthread_cond_signal(&queue->workers->has_work);
}

/* Lets go of the lock meanwhile. */
static void do_slot(struct host_queue *queue)
{
    struct workers *workers = queue->workers;
    unsigned slot = (unsigned)(queue->done % queue->slot_count);
    bool is_done;

    queue->is_busy = true;
    pthread_mutex_unlock(&workers->lock);
    is_done = queue->work(queue, slot);
    pthread_mutex_lock(&workers->lock);
    queue->is_busy = false;
    queue->has_ended = !is_done;
    queue->done += is_done;
    if (queue->has_ended || queue->done == queue->awaited || !workers->count)
        pthread_cond_signal(&workers->has_done);
    call_worker(queue);
}

static void serve_line_or_wait(struct workers *workers, pthread_cond_t *condition)
{
    struct host_queue *queue = workers->first_in_line;

    if (!queue) {
        pthread_cond_wait(condition, &workers->lock);
        return;
    }
    workers->first_in_line = queue->next_in_line;
    queue->is_in_line = false;
    if (wants_work(queue))
        do_slot(queue);
}

/* Returns once `count` slots are done, or the queue has ended. */
static void await_done(struct host_queue *queue, uint64_t count)
{
    struct workers *workers = queue->workers;

    queue->awaited = count;
    while (queue->done < count && !queue->has_ended) {
        if (workers->count && workers->sharing == QUEUES_SHARE_STATE) {
            call_worker(queue);
            pthread_cond_wait(&workers->has_done, &workers->lock);
        } else if (queue->is_busy) {
            serve_line_or_wait(workers, &workers->has_done);
        } else {
            do_slot(queue);
        }
    }
}

static void *serve(void *context)
{
    struct workers *workers = context;

    pthread_mutex_lock(&workers->lock);
    while (!workers->are_ending)
        serve_line_or_wait(workers, &workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

void workers_init(struct workers *workers, enum queue_sharing sharing)
{
    *workers = (struct workers){ .sharing = sharing,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .has_work = PTHREAD_COND_INITIALIZER,
                                 .has_done = PTHREAD_COND_INITIALIZER };
}

bool workers_start(struct workers *workers, unsigned count)
{
    unsigned most = workers->sharing == QUEUES_SHARE_STATE ? 1 : MAX_WORKERS;

    if (!workers->were_started) {
        workers->were_started = true;
        pthread_mutex_lock(&workers->lock);
        while (workers->count < count && workers->count < most &&
               host_thread_start(&workers->threads[workers->count], serve, workers) == 0)
            workers->count++;
        pthread_mutex_unlock(&workers->lock);
    }
    return workers->count > 0;
}

void workers_end(struct workers *workers)
{
    if (!workers->count)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->are_ending = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->count; i++)
        pthread_join(workers->threads[i], NULL);
    workers->count = 0;
}

void host_queue_init(struct host_queue *queue, struct workers *workers, unsigned slot_count,
                     bool (*work)(struct host_queue *queue, unsigned slot))
{
    *queue = (struct host_queue){ .workers = workers, .work = work, .slot_count = slot_count };
}

bool host_queue_take(struct host_queue *queue, unsigned *slot)
{
    bool has_slot;

    pthread_mutex_lock(&queue->workers->lock);
    queue->offered = queue->taken + queue->slot_count;
    if (2 * (queue->offered - queue->done) >= queue->slot_count)
        call_worker(queue);
    await_done(queue, queue->taken + 1);
    has_slot = queue->done > queue->taken;
    pthread_mutex_unlock(&queue->workers->lock);
    if (has_slot)
        *slot = (unsigned)(queue->taken++ % queue->slot_count);
    return has_slot;
}

unsigned host_queue_reserve(struct host_queue *queue)
{
    pthread_mutex_lock(&queue->workers->lock);
    if (queue->offered - queue->done == queue->slot_count)
        await_done(queue, queue->offered - queue->slot_count / 2);
    pthread_mutex_unlock(&queue->workers->lock);
    return (unsigned)(queue->offered % queue->slot_count);
}

void host_queue_send(struct host_queue *queue)
{
    pthread_mutex_lock(&queue->workers->lock);
    queue->offered++;
    call_worker(queue);
    pthread_mutex_unlock(&queue->workers->lock);
}

unsigned host_queue_length(struct host_queue *queue)
{
    uint64_t length;

    pthread_mutex_lock(&queue->workers->lock);
    length = queue->offered - queue->done;
    pthread_mutex_unlock(&queue->workers->lock);
    return (unsigned)length;
}

bool host_queue_help(struct host_queue *queue)
{
    bool has_work;

    pthread_mutex_lock(&queue->workers->lock);
    has_work = wants_work(queue);
    if (has_work)
        do_slot(queue);
    pthread_mutex_unlock(&queue->workers->lock);
    return has_work;
}

void host_queue_drain(struct host_queue *queue)
{
    pthread_mutex_lock(&queue->workers->lock);
    await_done(queue, queue->offered);
    pthread_mutex_unlock(&queue->workers->lock);
}
