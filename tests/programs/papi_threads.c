/* Each thread counts its own loop with PAPI. It prints what 10,000 more turns for each thread's
 * number add. */
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 3, TURNS = 10000, EVENTS = 2 };

static long long added[THREADS][EVENTS];

static void check(int result)
{
    if (result < 0) {
        fprintf(stderr, "%s\n", PAPI_strerror(result));
        exit(1);
    }
}

/* Three instructions a turn, one of them a branch. */
static void count(int set, long turns, long long *values)
{
    check(PAPI_start(set));
    __asm__ volatile("1: nop; dec %0; jnz 1b" : "+r"(turns));
    check(PAPI_stop(set, values));
}

static void *work(void *argument)
{
    const long number = *(const long *)argument;
    long long values[3][EVENTS];
    int set = PAPI_NULL;

    check(PAPI_create_eventset(&set));
    check(PAPI_add_events(set, (int[]){ PAPI_TOT_INS, PAPI_BR_INS }, EVENTS));
    /* The first time, the dynamic linker has work of its own. */
    for (long i = 0; i < 3; i++)
        count(set, 1 + i * (number + 1) * TURNS, values[i]);
    for (int event = 0; event < EVENTS; event++)
        added[number][event] = values[2][event] - values[1][event];
    return NULL;
}

static unsigned long own_id(void)
{
    return pthread_self();
}

int main(void)
{
    pthread_t threads[THREADS];
    long numbers[THREADS];

    check(PAPI_library_init(PAPI_VER_CURRENT));
    check(PAPI_thread_init(own_id));
    for (long i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, work, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("%lld %lld\n", added[i][0], added[i][1]);
    }
    return 0;
}
