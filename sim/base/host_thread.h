#ifndef PMUSIM_BASE_HOST_THREAD_H
#define PMUSIM_BASE_HOST_THREAD_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/* Far enough for a cache line to pass between host cores before it is wanted. */
enum { BYTES_AHEAD = 2560 };

/* Like pthread_create(), for a thread that leaves every signal to the program's own. */
int host_thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

/* A thread for work that pays only on another host CPU. It starts as zeros. */
struct worker {
    enum { WORKER_UNTRIED, WORKER_RUNNING, WORKER_ABSENT } state;
    pthread_t thread;
    pthread_mutex_t lock; /* guards `closing`, and whatever the two sides share */
    pthread_cond_t has_work, has_done;
    bool closing;
};

/* Starts it on the first call. False if the caller must do the work itself. */
bool worker_start(struct worker *worker, void *(*run)(void *context), void *context);

/* Waits for it to see `closing` and return. It may be called again. */
void worker_end(struct worker *worker);

/* Like sem_wait(), but a signal does not end the wait. */
void semaphore_take(sem_t *semaphore);

/*
 * For a buffer that another host core last read: a store that must wait to take its line from there
 * holds up all that follows. A prefetch cannot fault, so it may run past the buffer's end.
 */
static inline void claim_ahead(const void *next)
{
#ifdef __x86_64__
    /* Without -mprfchw, __builtin_prefetch() would only ask to read. */
    __asm__("prefetchw %c1(%0)" : : "r"(next), "i"(BYTES_AHEAD));
#else
    (void)next;
#endif
}

/* Likewise, for reading what another has written. */
static inline void fetch_ahead(const void *next)
{
#ifdef __x86_64__
    __asm__("prefetcht0 %c1(%0)" : : "r"(next), "i"(BYTES_AHEAD));
#else
    (void)next;
#endif
}

#endif
