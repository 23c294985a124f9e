#ifndef PMUSIM_BASE_HOST_THREAD_H
#define PMUSIM_BASE_HOST_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Far enough for a cache line to pass between host cores before it is wanted. */
enum { BYTES_AHEAD = 2560, BYTES_FAR_AHEAD = 24 * 1024 };

/* Like pthread_create(), for a thread that leaves every signal to the program's own. */
int host_thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

/* Those that this thread may run on, less the one that it needs itself. */
unsigned host_spare_cpus(void);

/* While set, the calling thread is told that there are none: others of its kind use them. */
void host_forgo_spare_cpus(bool forgoes);

/* Without the asm, gcc may find that a function which only prefetches does nothing, and drop it. */
static inline void fetch_soon(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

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

/* For a reader whose earlier stages are well ahead of `next`. It stops at the host's L2. */
static inline void fetch_far_ahead(const void *next)
{
#ifdef __x86_64__
    __asm__("prefetcht1 %c1(%0)" : : "r"(next), "i"(BYTES_FAR_AHEAD));
#else
    (void)next;
#endif
}

#endif
