/*
 * Simulated time. It is the cores' cycles, and what was skipped while every thread slept. In
 * functional mode each instruction stands for a cycle, which serves only to share the counters out.
 */
#include "perf/model.h"

#define PICOSECONDS_PER_NANOSECOND UINT64_C(1000)
#define LONGEST_TIME (UINT64_C(1) << 52) /* in nanoseconds: 52 days */

/* The id of another's CPU clock is its own id, inverted, and three bits. One marks a thread's. */
enum { CLOCK_ID_SHIFT = 3, CLOCK_OF_THREAD = 4 };

static uint64_t host_time(int clock)
{
    struct timespec now = { 0 };

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void perf_start_clocks(struct perf *perf)
{
    for (int clock = 0; clock < CLOCK_KINDS; clock++)
        perf->epochs[clock] = host_time(clock);
    perf->epochs[CLOCK_REALTIME_COARSE] = perf->epochs[CLOCK_REALTIME];
    perf->host_time_seen = perf->epochs[CLOCK_MONOTONIC_COARSE] = perf->epochs[CLOCK_MONOTONIC];
}

uint64_t perf_nanoseconds(const struct perf *perf, uint64_t cycles)
{
    return time_of_cycle(&perf->hardware.clock, cycles) / PICOSECONDS_PER_NANOSECOND;
}

uint64_t perf_cycles(const struct perf *perf, uint64_t nanoseconds)
{
    return cycle_at_time(&perf->hardware.clock,
                         min_u64(nanoseconds, LONGEST_TIME) * PICOSECONDS_PER_NANOSECOND);
}

uint64_t perf_work_of(const struct perf_cpu *cpu)
{
    if (!cpu->core->wiring->measurement->live)
        return 0;
    return cpu->core->stats[cpu->perf->hardware.is_timed ? STAT_cycles : STAT_instructions];
}

uint64_t perf_present(struct perf *perf)
{
    for (const struct perf_cpu *cpu = perf->cpus; cpu < perf->cpus + perf->hardware.cores; cpu++)
        if (cpu->task)
            perf->latest =
                max_u64(perf->latest, perf->skipped + (perf->hardware.is_timed
                                                           ? cpu->core->accounted
                                                           : cpu->origin + perf_work_of(cpu)));
    return perf->latest;
}

/* perf's alarms ring on the way, each at its own time. */
void perf_skip_to(struct perf *perf, uint64_t time)
{
    while (perf_present(perf) < time) {
        const uint64_t stop = max_u64(min_u64(time, perf->outsider.alarm), perf->latest);

        perf->skipped += stop - perf->latest;
        perf->latest = stop;
        perf_ring_alarm(perf);
    }
    for (unsigned cpu = 0; cpu < perf->hardware.cores; cpu++)
        perf_set_alarm(&perf->cpus[cpu]);
}

static bool others_run(const struct perf *perf, const struct perf_task *caller)
{
    for (unsigned cpu = 0; cpu < perf->hardware.cores; cpu++)
        if (perf->cpus[cpu].task && perf->cpus[cpu].task != caller)
            return perf->wiring->measurement->live;
    return false;
}

/* Instructions that are not timed take the host's time, or a loop that watches a clock would not
 * end. */
void perf_follow_host(struct perf *perf, struct perf_task *caller, bool is_measured)
{
    const uint64_t now = host_time(CLOCK_MONOTONIC);
    const uint64_t passed = perf_cycles(perf, now - perf->host_time_seen);

    perf->host_time_seen = now;
    if (is_measured || others_run(perf, caller))
        return;
    caller->time += passed;
    caller->first_thread->process_time += passed;
    perf_skip_to(perf, perf_present(perf) + passed);
}

static uint64_t cpu_time(struct perf *perf, const struct perf_task *task, bool of_thread)
{
    if (!task)
        return ASK_REFUSED;
    for (unsigned cpu = 0; cpu < perf->hardware.cores; cpu++)
        perf_catch_up(&perf->cpus[cpu]);
    return perf_nanoseconds(perf, of_thread ? task->time : task->first_thread->process_time);
}

/* The child of `ancestor` that a process is or comes from, or NULL. Each is its first thread. */
static const struct perf_task *line_of_descent(const struct perf_task *process,
                                               const struct perf_task *ancestor)
{
    while (process->parent && process->parent->first_thread != ancestor)
        process = process->parent->first_thread;
    return process->parent ? process : NULL;
}

/* A child's time includes that of its own children. */
uint64_t perf_child_time(const struct perf *perf, const struct perf_task *caller, uint32_t pid)
{
    uint64_t cycles = 0;

    for (const struct perf_task *task = perf->tasks; task; task = task->next) {
        const struct perf_task *child =
            task == task->first_thread ? line_of_descent(task, caller->first_thread) : NULL;

        if (child && (pid ? child->pid == pid : child->has_ended))
            cycles += task->process_time;
    }
    return perf_nanoseconds(perf, cycles);
}

uint64_t perf_read_clock(struct perf *perf, const struct perf_task *caller, int clock)
{
    if (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID)
        return cpu_time(perf, caller, clock == CLOCK_THREAD_CPUTIME_ID);
    if (clock < 0) {
        const uint32_t id = ~(uint32_t)clock >> CLOCK_ID_SHIFT;

        return cpu_time(perf, id ? perf_find_task(perf, id) : caller, clock & CLOCK_OF_THREAD);
    }
    if (clock >= CLOCK_KINDS || !perf->epochs[clock])
        return ASK_REFUSED;
    return perf->epochs[clock] + perf_nanoseconds(perf, perf_present(perf));
}

/* A sleep lasts until its time comes. If no other thread is at work, that is at once. */
uint64_t perf_wake(struct perf *perf, const struct perf_task *caller, int clock, uint64_t deadline)
{
    const uint64_t now = perf_read_clock(perf, caller, clock);

    if (now >= deadline)
        return 0;
    if (others_run(perf, caller))
        return deadline - now;
    perf_skip_to(perf, perf->latest + perf_cycles(perf, deadline - now + 1));
    return 0;
}
