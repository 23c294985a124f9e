/* A second thread. It spins between jobs, so that no time in the kernel is part of one. */
#include "../clock.h"
#include "pair.h"

#include <immintrin.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static struct {
    _Alignas(128) atomic_int started;
    void (*job)(size_t thread); /* NULL ends the thread */
    _Alignas(128) atomic_int finished;
    _Alignas(128) int cpu;
    bool exists;
    pthread_t thread;
} helper;

static void *help(void *unused)
{
    move_to_cpu(helper.cpu);
    for (int round = 1;; round++) {
        while (helper.started != round)
            _mm_pause();
        if (!helper.job)
            return unused;
        helper.job(1);
        helper.finished = round;
    }
}

void start_helper(void)
{
    cpu_set_t cpus;

    if (sched_getaffinity(0, sizeof cpus, &cpus))
        abort();
    helper.cpu = nth_cpu(&cpus, 1);
    if (pthread_create(&helper.thread, NULL, help, NULL))
        abort();
    helper.exists = true;
    move_to_cpu(nth_cpu(&cpus, 0));
}

void stop_helper(void)
{
    helper.job = NULL;
    helper.started++;
    if (helper.exists)
        pthread_join(helper.thread, NULL);
}

void on_both_threads(void (*job)(size_t thread))
{
    helper.job = job;
    helper.started++;
    job(0);
    while (helper.finished != helper.started)
        _mm_pause();
}

static void do_nothing(size_t thread)
{
    (void)thread;
}

double seconds_to_helper_and_back(void)
{
    enum { TRIPS = 32 };
    double start = seconds_now();

    if (!helper.exists)
        return 0;
    for (int trip = 0; trip < TRIPS; trip++)
        on_both_threads(do_nothing);
    return (seconds_now() - start) / TRIPS;
}
