#include "base/host_thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>

int host_thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t all, before;
    int result;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    result = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

bool host_thread_start_beside(pthread_t *thread, void *(*run)(void *context), void *context)
{
    cpu_set_t allowed;
    bool alone = !sched_getaffinity(0, sizeof allowed, &allowed) && CPU_COUNT(&allowed) == 1;

    return !alone && !host_thread_start(thread, run, context);
}

void semaphore_take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}
