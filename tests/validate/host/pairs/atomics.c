/* Locked instructions, alone and between two threads. */
#include "pair.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { COUNT = 1 << 16, SHARED_COUNT = 30000, APART = 64 };

static uint32_t *words;
static atomic_ulong *counters;

static void make_counters(void)
{
    words = random_words(COUNT, 64);
    counters = zeros(sizeof *counters * 2 * APART);
}

WAY(atomic_adds)
{
    for (size_t i = 0; i < COUNT; i++)
        atomic_fetch_add(&counters[words[i]], 1);
    return counters[5];
}

WAY(plain_adds)
{
    for (size_t i = 0; i < COUNT; i++) {
        atomic_ulong *counter = &counters[words[i]];

        atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                              memory_order_relaxed);
    }
    return counters[5];
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* glibc's mutexes leave out the lock prefix until there has been a second thread. */
static void make_threaded(void)
{
    pthread_t thread;

    make_counters();
    if (pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL))
        abort();
}

WAY(mutex)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t total;

    for (size_t i = 0; i < COUNT / 4; i++) {
        pthread_mutex_lock(&lock);
        total += words[i];
        pthread_mutex_unlock(&lock);
    }
    return total;
}

WAY(compare_and_swap)
{
    for (size_t i = 0; i < COUNT / 4; i++) {
        unsigned long seen = atomic_load(counters);

        while (!atomic_compare_exchange_weak(counters, &seen, seen + words[i]))
            continue;
    }
    return *counters;
}

static void make_shared(void)
{
    make_counters();
    start_helper();
}

static size_t distance; /* from the first thread's counter to the second's */

static uint64_t on_both(void (*job)(size_t thread), size_t apart)
{
    distance = apart;
    on_both_threads(job);
    return counters[0] + (distance ? counters[distance] : 0);
}

static void add_each(size_t thread)
{
    atomic_ulong *counter = counters + thread * distance;

    for (size_t i = 0; i < SHARED_COUNT; i++)
        atomic_fetch_add(counter, words[i]);
}

static void add_batches(size_t thread)
{
    atomic_ulong *counter = counters + thread * distance;

    for (size_t i = 0; i < SHARED_COUNT; i += 100) {
        uint64_t sum = 0;

        for (size_t j = i; j < i + 100; j++)
            sum += words[j];
        atomic_fetch_add(counter, sum);
    }
}

WAY(one_line)
{
    return on_both(add_each, 1);
}

WAY(own_lines)
{
    return on_both(add_each, APART);
}

WAY(each_item)
{
    return on_both(add_each, 0);
}

WAY(in_batches)
{
    return on_both(add_batches, 0);
}

const struct pair atomic_pairs[] = {
    PAIR("counting", make_counters, atomic_adds, plain_adds),
    PAIR("locking", make_threaded, mutex, compare_and_swap),
    PAIR("false-sharing", make_shared, one_line, own_lines),
    PAIR("shared-total", make_shared, each_item, in_batches),
    { 0 },
};
