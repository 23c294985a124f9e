/* Times a loop, sleeps and timeouts by every clock, and prints a name and values a line. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

enum { BILLION = 1000000000, MILLION = 1000000 };

static long now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * BILLION + time.tv_nsec;
}

static struct timespec after(clockid_t clock, long nanoseconds)
{
    nanoseconds += now(clock);
    return (struct timespec){ nanoseconds / BILLION, nanoseconds % BILLION };
}

/* Eight dependent additions a turn take eight cycles on any machine. */
static void *chain(void *turns)
{
    __asm__ volatile("1: .rept 8; add %%rax, %%rax; .endr; dec %0; jnz 1b" : "+r"(turns) : : "rax");
    return NULL;
}

static long lap(void)
{
    static long last;
    const long before = last;

    last = now(CLOCK_MONOTONIC);
    return (last - before) / MILLION;
}

static void time_loop(void)
{
    long wall = -now(CLOCK_REALTIME), own = -now(CLOCK_THREAD_CPUTIME_ID);
    struct timeval start, end;
    unsigned cpu;
    uint64_t ticks;

    gettimeofday(&start, NULL);
    ticks = __rdtsc();
    chain((void *)100000);
    ticks = __rdtscp(&cpu) - ticks;
    gettimeofday(&end, NULL);
    own += now(CLOCK_THREAD_CPUTIME_ID);
    wall += now(CLOCK_REALTIME);
    timersub(&end, &start, &end);
    printf("ticks %lu\nwall %ld\nown %ld\nmicroseconds %ld\n", ticks, wall, own, end.tv_usec);
}

static void time_waits(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct timespec deadline;
    uint64_t expirations;
    sem_t never;

    sem_init(&never, 0, 0);
    printf("waits");
    lap();
    usleep(3000);
    printf(" %ld", lap());
    deadline = after(CLOCK_MONOTONIC, 4L * MILLION);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    printf(" %ld", lap());
    deadline = after(CLOCK_REALTIME, 5L * MILLION);
    sem_timedwait(&never, &deadline);
    printf(" %ld", errno == ETIMEDOUT ? lap() : -1);
    poll(NULL, 0, 6);
    printf(" %ld", lap());
    select(0, NULL, NULL, NULL, &(struct timeval){ 0, 7000 });
    printf(" %ld", lap());
    timerfd_settime(timer, TFD_TIMER_ABSTIME,
                    &(struct itimerspec){ .it_value = after(CLOCK_MONOTONIC, 8L * MILLION) }, NULL);
    read(timer, &expirations, sizeof expirations);
    printf(" %ld\n", lap());
}

static volatile int is_done;

static void *nap(void *unused)
{
    while (!is_done)
        usleep(100);
    return unused;
}

/* The host takes far longer over the loop than the naps last. */
static void time_beside_napper(void)
{
    pthread_t napper;
    long wall;

    pthread_create(&napper, NULL, nap, NULL);
    wall = -now(CLOCK_MONOTONIC);
    chain((void *)100000);
    wall += now(CLOCK_MONOTONIC);
    is_done = 1;
    pthread_join(napper, NULL);
    printf("beside_napper %ld\n", wall);
}

/* Two children in turn run the loop, and the second has a child that runs it too. */
static void time_children(void)
{
    struct rusage last, all;
    struct tms ticks;

    for (int child = 0; child < 2; child++) {
        if (!fork()) {
            if (child && fork())
                wait(NULL);
            chain((void *)100000);
            _exit(0);
        }
        wait4(-1, NULL, 0, &last);
    }
    getrusage(RUSAGE_CHILDREN, &all);
    times(&ticks);
    printf("children %ld %ld %ld\n", last.ru_utime.tv_usec / 100, all.ru_utime.tv_usec / 100,
           all.ru_stime.tv_usec + ticks.tms_cutime + ticks.tms_cstime);
}

int main(int count, char **words)
{
    struct rusage usage;

    if (count > 1 && !strcmp(words[1], "children")) {
        time_children();
        return 0;
    }
    time_loop();
    time_waits();
    time_beside_napper();
    getrusage(RUSAGE_SELF, &usage);
    printf("used %ld\n", usage.ru_utime.tv_sec * MILLION + usage.ru_utime.tv_usec);
    return 0;
}
