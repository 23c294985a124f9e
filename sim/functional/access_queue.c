#include "functional/access_queue.h"

#include "base/host_thread.h"
#include "functional/routes.h"

static struct queued *open_batch(const struct access_queue *queue)
{
    return queue->batches[queue->open_slot];
}

static void start_batch(struct access_queue *queue)
{
    queue->open_transfers = &queue->transfers[queue->open_slot];
    queue->open_transfers->count = 0;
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

static void run_slot(const struct access_queue *queue, unsigned slot, const struct queued *last)
{
    const struct observer_set *set = queue->wiring->measurement->observers;

    if (set && set->calls)
        set->calls->on_transfers(set->calls, set, queue->transfers[slot].items,
                                 queue->transfers[slot].count);
    functional_memory_run(queue->wiring, queue->routes, queue->batches[slot], last);
}

static bool run_batch(struct host_queue *sent, unsigned slot)
{
    struct access_queue *queue = CONTAINER_OF(sent, struct access_queue, sent);

    run_slot(queue, slot, queue->lasts[slot]);
    return true;
}

void access_queue_init(struct access_queue *queue, const struct wiring *wiring, struct pool *pool)
{
    *queue = (struct access_queue){ .wiring = wiring,
                                    .routes = POOL_NEW(pool, struct routes, wiring->core_count),
                                    .batches = pool_alloc(pool, BATCHES, sizeof *queue->batches),
                                    .transfers = POOL_NEW(pool, struct transfers, BATCHES),
                                    .spare_cpus = host_spare_cpus() };
    workers_init(&queue->workers, QUEUES_SHARE_STATE);
    host_queue_init(&queue->sent, &queue->workers, BATCHES, run_batch);
    if (queue->batches && queue->transfers)
        start_batch(queue);
}

/* Without a worker, one batch serves again and again, and so stays in the host's cache. */
void access_queue_send(struct access_queue *queue)
{
    if (!workers_start(&queue->workers, queue->spare_cpus)) {
        access_queue_drain(queue);
        return;
    }
    queue->lasts[queue->open_slot] = end_batch(queue);
    host_queue_send(&queue->sent);
    queue->open_slot = host_queue_reserve(&queue->sent);
    start_batch(queue);
}

/* The open batch is run here, so a trace of many directives never pays for a hand-over. */
void access_queue_drain(struct access_queue *queue)
{
    if (queue->workers.count)
        host_queue_drain(&queue->sent);
    if (queue->next > open_batch(queue) + 1 || queue->open_transfers->count)
        run_slot(queue, queue->open_slot, end_batch(queue));
    start_batch(queue);
}
