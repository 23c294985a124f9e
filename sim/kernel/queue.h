/* A queue of messages that grows as needed. */
#ifndef PMUSIM_KERNEL_QUEUE_H
#define PMUSIM_KERNEL_QUEUE_H

#include "kernel/message.h"

struct queue {
    struct message *items;
    uint32_t head, tail, capacity; /* the messages are items[head] to items[tail - 1] */
};

/* False if memory ran out. */
bool queue_make_room(struct queue *queue);
void queue_remove(struct queue *queue, uint32_t index);
void queue_free(struct queue *queue);

static inline uint32_t queue_length(const struct queue *queue)
{
    return queue->tail - queue->head;
}

static inline bool queue_push(struct queue *queue, const struct message *message)
{
    if (queue->tail == queue->capacity && !queue_make_room(queue))
        return false;
    queue->items[queue->tail++] = *message;
    return true;
}

static inline struct message queue_pop(struct queue *queue)
{
    struct message message = queue->items[queue->head++];

    if (queue->head == queue->tail)
        queue->head = queue->tail = 0;
    return message;
}

#endif
