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

static bool has_one_cpu(void)
{
    cpu_set_t allowed;

    return !sched_getaffinity(0, sizeof allowed, &allowed) && CPU_COUNT(&allowed) == 1;
}

bool worker_start(struct worker *worker, void *(*run)(void *context), void *context)
{
    if (worker->state == WORKER_UNTRIED) {
        *worker = (struct worker){ .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .has_work = PTHREAD_COND_INITIALIZER,
                                   .has_done = PTHREAD_COND_INITIALIZER };
        worker->state = has_one_cpu() || host_thread_start(&worker->thread, run, context)
                            ? WORKER_ABSENT
                            : WORKER_RUNNING;
    }
    return worker->state == WORKER_RUNNING;
}

void worker_end(struct worker *worker)
{
    if (worker->state != WORKER_RUNNING)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->closing = true;
    pthread_cond_signal(&worker->has_work);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    worker->state = WORKER_ABSENT;
}

void semaphore_take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}
