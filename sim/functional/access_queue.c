#include "functional/access_queue.h"

#include "base/host_thread.h"
#include "functional/routes.h"

/* NULL unless the observers may lag. */
static struct backlog *backlog_of(const struct access_queue *queue)
{
    return queue->wiring->measurement->observers->backlog;
}

static struct queued *open_batch(const struct access_queue *queue)
{
    return queue->batches[queue->open_slot];
}

static void start_batch(struct access_queue *queue)
{
    queue->open_transfers->count = 0;
    queue->next = open_batch(queue);
    queue->limit = queue->next + BATCH_ENTRIES - 1 - MOST_QUEUED_AT_ONCE;
    *queue->next++ = queued_note(NOTE_CORE, queue->core, 0);
}

static struct sent_batch end_batch(struct access_queue *queue)
{
    *queue->next = queued_note(NOTE_CORE, queue->core, 0);
    return (struct sent_batch){ queue->next, queue->open_transfers, false };
}

static void run_slot(const struct access_queue *queue, unsigned slot, struct sent_batch batch)
{
    observer_set_transfers(queue->wiring->measurement->observers, batch.transfers->items,
                           batch.transfers->count);
    functional_memory_run(queue->wiring, queue->routes, queue->batches[slot], batch.last);
}

static bool run_batch(struct host_queue *sent, unsigned slot)
{
    struct access_queue *queue = CONTAINER_OF(sent, struct access_queue, sent);
    struct backlog *backlog = backlog_of(queue);

    if (backlog)
        backlog_open(backlog, queue->sent_batches[slot].may_lag);
    run_slot(queue, slot, queue->sent_batches[slot]);
    if (backlog)
        backlog_close(backlog);
    return true;
}

void access_queue_init(struct access_queue *queue, const struct wiring *wiring, struct pool *pool)
{
    *queue = (struct access_queue){ .wiring = wiring,
                                    .routes = POOL_NEW(pool, struct routes, wiring->core_count),
                                    .batches = pool_alloc(pool, BATCHES, sizeof *queue->batches),
                                    .transfers = POOL_NEW(pool, struct transfers, TRANSFER_LISTS),
                                    .spare_cpus = host_spare_cpus() };
    workers_init(&queue->workers, QUEUES_SHARE_STATE);
    host_queue_init(&queue->sent, &queue->workers, BATCHES, run_batch);
    queue->open_transfers = queue->transfers;
    if (queue->batches && queue->transfers)
        start_batch(queue);
}

static bool back_half_is_behind(struct access_queue *queue)
{
    return backlog_of(queue) && host_queue_length(&queue->sent) >= BATCHES / 2;
}

/* Without a worker, one batch serves again and again, and so stays in the host's cache. */
void access_queue_send(struct access_queue *queue)
{
    if (!workers_start(&queue->workers, queue->spare_cpus)) {
        access_queue_drain(queue);
        return;
    }
    queue->sent_batches[queue->open_slot] = end_batch(queue);
    queue->sent_batches[queue->open_slot].may_lag = back_half_is_behind(queue);
    host_queue_send(&queue->sent);
    while (back_half_is_behind(queue) && backlog_help(backlog_of(queue)))
        continue;
    queue->open_slot = host_queue_reserve(&queue->sent);
    if (++queue->open_transfers == queue->transfers + TRANSFER_LISTS)
        queue->open_transfers = queue->transfers;
    start_batch(queue);
}

/* The open batch is run here, so a trace of many directives never pays for a hand-over. */
void access_queue_drain(struct access_queue *queue)
{
    while (backlog_of(queue) && queue->workers.count && backlog_help(backlog_of(queue)))
        continue;
    if (queue->workers.count)
        host_queue_drain(&queue->sent);
    observer_set_catch_up(queue->wiring->measurement->observers);
    if (queue->next > open_batch(queue) + 1 || queue->open_transfers->count)
        run_slot(queue, queue->open_slot, end_batch(queue));
    start_batch(queue);
}
