#include "base/host_thread.h"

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

static _Thread_local bool forgoes_spare_cpus;

void host_forgo_spare_cpus(bool forgoes)
{
    forgoes_spare_cpus = forgoes;
}

unsigned host_spare_cpus(void)
{
    cpu_set_t allowed;

    if (forgoes_spare_cpus)
        return 0;
    /* It fails only on a host with more CPUs than the set holds. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return CPU_SETSIZE;
    return (unsigned)CPU_COUNT(&allowed) - 1;
}
