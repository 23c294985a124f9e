/*
 * stopwatch plain|sampled OUTPUT PROGRAM [ARGUMENTS]: runs it once, with its output in a file, and
 * prints its exit status, its CPU seconds, the clock rate before and after, its share of time
 * in user mode, and its page faults.
 *
 * Linux knows a process's CPU time exactly, but splits it between the modes by a few ticks. So a
 * sampled run is interrupted every 100 microseconds by perf's software clock, which needs no PMU or
 * root. That slows both modes alike, so such a run gives the share, and a plain run the time. Where
 * perf is forbidden, the share is the kernel's coarse one.
 */
#include "clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEAT_SECONDS 0.005

enum { PERIOD_NS = 100000, RING_PAGES = 32, MOST_CPUS = 2 };

typedef struct perf_event_mmap_page ring;

/* It samples the user mode of children on one CPU, from their exec. NULL if that is refused. */
static ring *start_sampling(int cpu)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = PERIOD_NS,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
    };
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    void *pages = mmap(NULL, (size_t)(RING_PAGES + 1) * getpagesize(), PROT_READ | PROT_WRITE,
                       MAP_SHARED, fd, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

static double sampled_seconds(const ring *samples)
{
    const char *data = (const char *)samples + samples->data_offset;
    struct perf_event_header header;
    unsigned count = 0;

    for (uint64_t at = 0; at < samples->data_head; at += header.size) {
        memcpy(&header, data + at, sizeof header);
        count += header.type == PERF_RECORD_SAMPLE;
    }
    return count * (PERIOD_NS / 1e9);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static bool run(const char *output, char **command, int *status, struct rusage *usage)
{
    posix_spawn_file_actions_t actions;
    pid_t child;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC,
                                     0666);
    return !posix_spawn(&child, command[0], &actions, NULL, command, environ) &&
           wait4(child, status, 0, usage) == child && WIFEXITED(*status);
}

int main(int argc, char **argv)
{
    ring *rings[MOST_CPUS] = { 0 };
    double before, after, total, user = 0;
    struct rusage usage;
    cpu_set_t cpus;
    int status;

    if (argc < 4 || sched_getaffinity(0, sizeof cpus, &cpus) || CPU_COUNT(&cpus) > MOST_CPUS) {
        fputs("Usage, on one or two CPUs: stopwatch plain|sampled OUTPUT PROGRAM...\n", stderr);
        return 2;
    }
    for (int i = 0; i < CPU_COUNT(&cpus) && !strcmp(argv[1], "sampled"); i++)
        rings[i] = start_sampling(nth_cpu(&cpus, i));
    before = clock_hertz();
    heat_core(HEAT_SECONDS);
    if (!run(argv[2], argv + 3, &status, &usage)) {
        fprintf(stderr, "stopwatch: %s did not run to its end\n", argv[3]);
        return 1;
    }
    after = clock_hertz();
    total = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    for (int i = 0; i < MOST_CPUS && rings[i]; i++)
        user += sampled_seconds(rings[i]);
    printf("%d %.7f %.0f %.0f %.4f %ld\n", WEXITSTATUS(status), total, before, after,
           (rings[0] ? user : seconds_of(usage.ru_utime)) / total, usage.ru_minflt);
    return 0;
}
