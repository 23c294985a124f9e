/*
 * Eight threads count. Their counters are packed into one cache line (false sharing), padded to a
 * line each, or one and the same atomic counter (true sharing).
 */
#include <pmusim/pix3.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 8, COUNTS = 100000, LINE = 64 };

static _Alignas(LINE) long packed_counters[THREADS];
static _Alignas(LINE) long padded_counters[THREADS][LINE / sizeof(long)];
static _Alignas(LINE) long atomic_counter[LINE / sizeof(long)];

static void *count_alone(void *counter)
{
    PIXBeginEvent(0, "count");
    for (int i = 0; i < COUNTS; i++)
        ++*(volatile long *)counter;
    PIXEndEvent();
    return NULL;
}

static void *count_together(void *counter)
{
    PIXBeginEvent(0, "count");
    for (int i = 0; i < COUNTS; i++)
        __atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED);
    PIXEndEvent();
    return NULL;
}

int main(int argc, char **argv)
{
    const char *layout = argc == 2 ? argv[1] : "";
    int packed = !strcmp(layout, "packed"), atomic = !strcmp(layout, "atomic");
    pthread_t threads[THREADS];
    long total = 0;

    if (!packed && !atomic && strcmp(layout, "padded") != 0) {
        fputs("usage: sharing packed|padded|atomic\n", stderr);
        return 2;
    }
    for (int i = 0; i < THREADS; i++) {
        long *counter = atomic ? atomic_counter : packed ? &packed_counters[i] : padded_counters[i];

        if (pthread_create(&threads[i], NULL, atomic ? count_together : count_alone, counter) != 0)
            return 1;
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        total += packed_counters[i] + padded_counters[i][0];
    printf("%ld\n", total + atomic_counter[0]);
    return 0;
}
