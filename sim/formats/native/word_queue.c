#include "formats/native/word_queue.h"

#include <stdlib.h>

uint64_t *word_queue_add(struct word_queue *queue, size_t count)
{
    struct word_store *store = queue->store;

    if (!queue->first || queue->last->used + count > SLAB_WORDS) {
        struct word_slab *slab = store->spare;

        if (slab)
            store->spare = slab->next;
        else if (!(slab = malloc(sizeof *slab)))
            return NULL;
        slab->next = NULL;
        slab->used = 0;
        *(queue->first ? &queue->last->next : &queue->first) = slab;
        queue->last = slab;
    }
    queue->waiting += count;
    store->waiting += count;
    queue->last->used += count;
    return queue->last->words + queue->last->used - count;
}

void word_queue_take(struct word_queue *queue, size_t count)
{
    struct word_slab *slab = queue->first;

    queue->waiting -= count;
    queue->store->waiting -= count;
    queue->taken += count;
    if (queue->taken < slab->used)
        return;
    queue->first = slab->next;
    queue->taken = 0;
    slab->next = queue->store->spare;
    queue->store->spare = slab;
}

void word_queue_clear(struct word_queue *queue)
{
    while (queue->first)
        word_queue_take(queue, word_queue_side_by_side(queue));
}

void word_store_free(struct word_store *store)
{
    for (struct word_slab *slab; (slab = store->spare); free(slab))
        store->spare = slab->next;
}
