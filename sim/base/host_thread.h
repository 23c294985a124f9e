#ifndef PMUSIM_BASE_HOST_THREAD_H
#define PMUSIM_BASE_HOST_THREAD_H

#include <pthread.h>
#include <semaphore.h>

/* Like pthread_create(), for a thread that leaves every signal to the program's own. */
int host_thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

/* Like sem_wait(), but a signal does not end the wait. */
void semaphore_take(sem_t *semaphore);

#endif
