#ifndef PMUSIM_BASE_HOST_THREAD_H
#define PMUSIM_BASE_HOST_THREAD_H

#include <pthread.h>

/* Like pthread_create(), for a thread that leaves every signal to the program's own. */
int host_thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

#endif
