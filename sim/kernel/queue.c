#include "kernel/queue.h"

#include <stdlib.h>
#include <string.h>

bool queue_make_room(struct queue *queue)
{
    uint32_t length = queue_length(queue), capacity = queue->capacity ? queue->capacity * 2 : 64;
    struct message *items;

    if (queue->head > length) {
        memcpy(queue->items, queue->items + queue->head, length * sizeof *items);
        queue->head = 0;
        queue->tail = length;
        return true;
    }
    items = realloc(queue->items, capacity * sizeof *items);
    if (!items)
        return false;
    queue->items = items;
    queue->capacity = capacity;
    return true;
}

/* Later messages keep their indexes, so a caller can walk forwards while removing. */
void queue_remove(struct queue *queue, uint32_t index)
{
    memmove(queue->items + queue->head + 1, queue->items + queue->head,
            (index - queue->head) * sizeof *queue->items);
    queue->head++;
}

void queue_free(struct queue *queue)
{
    free(queue->items);
    *queue = (struct queue){ 0 };
}
