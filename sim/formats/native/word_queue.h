/* A queue of words that grows by slabs. All zeros, but for its store, is an empty one. */
#ifndef PMUSIM_FORMATS_NATIVE_WORD_QUEUE_H
#define PMUSIM_FORMATS_NATIVE_WORD_QUEUE_H

#include <stddef.h>
#include <stdint.h>

enum { SLAB_WORDS = 12 * 1024 };

struct word_slab {
    struct word_slab *next;
    size_t used;
    uint64_t words[SLAB_WORDS];
};

/* What some queues share. The slab that was emptied last is filled first, while the host has it. */
struct word_store {
    struct word_slab *spare;
    size_t waiting; /* words */
};

struct word_queue {
    struct word_store *store;
    struct word_slab *first, *last;
    size_t taken; /* from the first slab */
    size_t waiting;
};

/* Room for so many words side by side, up to SLAB_WORDS. NULL when out of memory. */
uint64_t *word_queue_add(struct word_queue *queue, size_t count);

/* No more than lie side by side. */
void word_queue_take(struct word_queue *queue, size_t count);
void word_queue_clear(struct word_queue *queue);

/* Once its queues are empty. */
void word_store_free(struct word_store *store);

/* These two are for a queue that has words waiting. */
static inline const uint64_t *word_queue_next(const struct word_queue *queue)
{
    return queue->first->words + queue->taken;
}

static inline size_t word_queue_side_by_side(const struct word_queue *queue)
{
    return queue->first->used - queue->taken;
}

#endif
