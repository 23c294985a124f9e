/*
 * A function that can stop anywhere, and be carried on later. It has a host thread for the sake of
 * its stack, but never runs at the same time as its caller.
 */
#ifndef PMUSIM_API_COROUTINE_H
#define PMUSIM_API_COROUTINE_H

#include "base/error.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

struct coroutine {
    void (*body)(struct coroutine *coroutine);
    bool started, ended;
    pthread_t thread;
    sem_t resumed, yielded;
};

/* Runs the body until it yields or ends. It holds nothing before it starts or after it ends. */
enum status coroutine_resume(struct coroutine *coroutine, struct error *error);

/* From the body. */
void coroutine_yield(struct coroutine *coroutine);

#endif
