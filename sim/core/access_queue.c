#include "core/access_queue.h"

#include "base/host_thread.h"

static struct queued *open_batch(const struct access_queue *queue)
{
    return queue->batches[queue->sent % BATCHES];
}

static void start_batch(struct access_queue *queue)
{
    queue->next = open_batch(queue);
    queue->limit = queue->next + BATCH_ENTRIES - 1 - MOST_QUEUED_AT_ONCE;
    *queue->next++ = queued_note(NOTE_CORE, queue->core, 0);
}

/* Returns its last entry. */
static const struct queued *end_batch(struct access_queue *queue)
{
    *queue->next = queued_note(NOTE_CORE, queue->core, 0);
    return queue->next;
}

void access_queue_init(struct access_queue *queue, struct core *cores, struct pool *pool)
{
    *queue = (struct access_queue){ .cores = cores,
                                    .batches = pool_alloc(pool, BATCHES, sizeof *queue->batches),
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .has_work = PTHREAD_COND_INITIALIZER,
                                    .has_done = PTHREAD_COND_INITIALIZER };
    if (queue->batches)
        start_batch(queue);
}

/* Waking a thread is a system call, so each side lets the other get half the ring ahead. */
static void *work(void *context)
{
    struct access_queue *queue = context;

    pthread_mutex_lock(&queue->lock);
    while (!queue->closing) {
        size_t batch = queue->done % BATCHES;

        if (queue->done == queue->sent) {
            pthread_cond_wait(&queue->has_work, &queue->lock);
            continue;
        }
        pthread_mutex_unlock(&queue->lock);
        functional_memory_run(queue->cores, queue->batches[batch], queue->lasts[batch]);
        pthread_mutex_lock(&queue->lock);
        if (queue->sent - ++queue->done <= BATCHES / 2)
            pthread_cond_signal(&queue->has_done);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static bool has_worker(struct access_queue *queue)
{
    if (queue->worker == WORKER_UNTRIED)
        queue->worker =
            host_thread_start_beside(&queue->thread, work, queue) ? WORKER_RUNNING : WORKER_ABSENT;
    return queue->worker == WORKER_RUNNING;
}

static void wait_for_worker(struct access_queue *queue, uint64_t most_outstanding)
{
    while (queue->sent - queue->done > most_outstanding) {
        pthread_cond_signal(&queue->has_work);
        pthread_cond_wait(&queue->has_done, &queue->lock);
    }
}

void access_queue_send(struct access_queue *queue)
{
    if (!has_worker(queue)) {
        access_queue_drain(queue);
        return;
    }
    queue->lasts[queue->sent % BATCHES] = end_batch(queue);
    pthread_mutex_lock(&queue->lock);
    if (++queue->sent - queue->done >= BATCHES / 2)
        pthread_cond_signal(&queue->has_work);
    wait_for_worker(queue, BATCHES - 1);
    pthread_mutex_unlock(&queue->lock);
    start_batch(queue);
}

/* The open batch is run here, so a trace of many directives never pays for a hand-over. */
void access_queue_drain(struct access_queue *queue)
{
    if (queue->worker == WORKER_RUNNING) {
        pthread_mutex_lock(&queue->lock);
        wait_for_worker(queue, 0);
        pthread_mutex_unlock(&queue->lock);
    }
    if (queue->next > open_batch(queue) + 1)
        functional_memory_run(queue->cores, open_batch(queue), end_batch(queue));
    start_batch(queue);
}

void access_queue_free(struct access_queue *queue)
{
    if (queue->worker != WORKER_RUNNING)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
    queue->worker = WORKER_ABSENT;
}
