/* Lighter ways to keep shared data safe. */
#include "pair.h"

#include <immintrin.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { COUNT = 1 << 14, OBJECTS = 256, RING = 1024, BATCH = 64 };

static uint32_t *words;

static struct object {
    atomic_uint references;
    uint32_t width, height, rest[13];
} * objects;

static void make_objects(void)
{
    words = random_words(COUNT, OBJECTS);
    objects = zeros(OBJECTS * sizeof *objects);
    for (size_t i = 0; i < OBJECTS; i++) {
        objects[i].references = 1;
        objects[i].width = random_below(100);
        objects[i].height = random_below(100);
    }
}

__attribute__((noinline)) static uint64_t area_of(const struct object *object)
{
    return (uint64_t)object->width * object->height;
}

WAY(counted)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++) {
        struct object *object = &objects[words[i]];

        atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
        sum += area_of(object);
        if (atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1)
            abort();
    }
    return sum;
}

WAY(borrowed)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++)
        sum += area_of(&objects[words[i]]);
    return sum;
}

static struct {
    pthread_rwlock_t lock;
    atomic_uint version; /* odd while a writer is at work */
    atomic_ulong scale, offset;
} rate = { PTHREAD_RWLOCK_INITIALIZER, 0, 3, 7 };

static inline uint64_t at_rate(uint64_t amount)
{
    return amount * atomic_load_explicit(&rate.scale, memory_order_relaxed) +
           atomic_load_explicit(&rate.offset, memory_order_relaxed);
}

WAY(read_lock)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++) {
        pthread_rwlock_rdlock(&rate.lock);
        sum += at_rate(words[i]);
        pthread_rwlock_unlock(&rate.lock);
    }
    return sum;
}

WAY(sequence_lock)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++) {
        uint64_t value;
        unsigned version;

        do {
            version = atomic_load_explicit(&rate.version, memory_order_acquire);
            value = at_rate(words[i]);
            atomic_thread_fence(memory_order_acquire);
        } while (version % 2 ||
                 version != atomic_load_explicit(&rate.version, memory_order_relaxed));
        sum += value;
    }
    return sum;
}

/* Thread 0 writes to it, and thread 1 reads. */
static struct queue {
    _Alignas(128) atomic_size_t written;
    _Alignas(128) atomic_size_t read;
    _Alignas(128) uint64_t total;
    _Alignas(128) uint32_t items[RING];
} * queue;

static void make_queue(void)
{
    words = random_words(COUNT, 1000);
    queue = zeros(sizeof *queue);
    start_helper();
}

static inline void produce(struct queue *to, size_t batch)
{
    for (size_t i = 0, at = to->written; i < COUNT; i += batch) {
        while (at + batch - atomic_load_explicit(&to->read, memory_order_acquire) > RING)
            _mm_pause();
        for (size_t j = 0; j < batch; j++)
            to->items[at++ % RING] = words[i + j];
        atomic_store_explicit(&to->written, at, memory_order_release);
    }
}

static inline void consume(struct queue *from, size_t batch)
{
    uint64_t sum = 0;

    for (size_t i = 0, at = from->read; i < COUNT; i += batch) {
        while (atomic_load_explicit(&from->written, memory_order_acquire) == at)
            _mm_pause();
        for (size_t j = 0; j < batch; j++)
            sum += from->items[at++ % RING];
        atomic_store_explicit(&from->read, at, memory_order_release);
    }
    from->total = sum;
}

static void pass_items(size_t thread)
{
    if (thread)
        consume(queue, 1);
    else
        produce(queue, 1);
}

static void pass_batches(size_t thread)
{
    if (thread)
        consume(queue, BATCH);
    else
        produce(queue, BATCH);
}

WAY(single_items)
{
    on_both_threads(pass_items);
    return queue->total;
}

WAY(batches)
{
    on_both_threads(pass_batches);
    return queue->total;
}

const struct pair lock_pairs[] = {
    PAIR("references", make_objects, counted, borrowed),
    PAIR("readers", make_objects, read_lock, sequence_lock),
    PAIR("queue", make_queue, single_items, batches),
    { 0 },
};
