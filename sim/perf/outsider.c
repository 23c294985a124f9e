#include "perf/model.h"

#include "perf/client/parcel.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* perf is not waited for for ever, since it may be blocked where its library does not see. */
enum { PATIENCE_MS = 2000, SHORTEST_IDLE_ALARM_MS = 500, LONGEST_ARGUMENT = 1 << 17 };

void perf_start_outsider(struct perf *perf)
{
    struct perf_outsider *outsider = &perf->outsider;

    outsider->socket = outsider->alarm_slip = outsider->run_slip = -1;
    outsider->alarm = NEVER;
    outsider->task.context.task = outsider->task.first_thread = &outsider->task;
    outsider->workload.context.task = outsider->workload.first_thread = &outsider->workload;
}

static void shut(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void forget_arguments(struct perf_outsider *outsider)
{
    while (outsider->arguments.count)
        free(outsider->arguments.items[--outsider->arguments.count]);
}

void perf_end_outsider(struct perf *perf)
{
    shut(&perf->outsider.socket);
    shut(&perf->outsider.alarm_slip);
    shut(&perf->outsider.run_slip);
    forget_arguments(&perf->outsider);
    free(perf->outsider.arguments.items);
}

void perf_admit_outsider(struct perf *perf, int socket, pid_t process, bool samples_memory)
{
    perf->outsider.samples_memory = samples_memory;
    perf->outsider.socket = socket;
    perf->outsider.task.pid = perf->outsider.task.tid = (uint32_t)process;
}

/* Events on perf itself, which it opens to try things, are never on a core. */
struct perf_task *perf_outside_task(struct perf *perf, uint32_t id)
{
    struct perf_outsider *outsider = &perf->outsider;
    char path[64];

    snprintf(path, sizeof path, "/proc/%" PRIu32 "/task/%" PRIu32, outsider->task.pid, id);
    if (!access(path, F_OK))
        return &outsider->task;
    if (id != outsider->workload.tid)
        return NULL;
    return perf->wiring ? perf->seats[0].task : &outsider->workload;
}

static bool has_news(int fd, int patience_ms)
{
    int ready;

    while ((ready = poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, patience_ms)) < 0 && errno == EINTR)
        continue;
    return ready > 0;
}

static void set_alarm(struct perf *perf, int slip, uint64_t time)
{
    shut(&perf->outsider.alarm_slip);
    perf->outsider.alarm_slip = slip;
    perf->outsider.alarm = time;
    for (unsigned cpu = 0; cpu < perf->hardware.cores; cpu++)
        perf_set_alarm(&perf->cpus[cpu]);
}

static bool take_argument(struct perf_outsider *outsider, int slip)
{
    static char text[LONGEST_ARGUMENT + 1];
    const long size = parcel_receive(slip, text, LONGEST_ARGUMENT, NULL, 0);
    char *copy = size > 0 ? strndup(text, (size_t)size) : NULL;

    if (copy && LIST_ADD(outsider->arguments, copy))
        return true;
    free(copy);
    return false;
}

static void take_workload(struct perf *perf, int slip, const uint64_t *numbers)
{
    struct perf_outsider *outsider = &perf->outsider;

    if (outsider->run_slip >= 0) {
        close(slip);
        return;
    }
    forget_arguments(outsider);
    while (outsider->arguments.count < numbers[0] && take_argument(outsider, slip))
        continue;
    outsider->writes_to_standard_error = numbers[1];
    outsider->run_slip = slip;
    if (!numbers[0] || outsider->arguments.count < numbers[0])
        shut(&outsider->run_slip);
}

static uint64_t read_clock(struct perf *perf, int clock)
{
    return clock == CLOCK_PROCESS_CPUTIME_ID ? perf_nanoseconds(perf, perf->outsider.last_run_time)
                                             : perf_read_clock(perf, &perf->outsider.task, clock);
}

static void serve(struct perf *perf, int slip, const struct perf_call *call)
{
    struct perf_outsider *outsider = &perf->outsider;

    if (call->kind == CALL_RUN) {
        take_workload(perf, slip, call->numbers);
        return;
    }
    outsider->is_busy = call->kind != CALL_WAIT;
    if (call->kind == CALL_WAIT) {
        set_alarm(perf, slip,
                  call->numbers[0] ? perf_present(perf) + perf_cycles(perf, call->numbers[0])
                                   : NEVER);
    } else if (call->kind == CALL_CLOCK || call->kind == CALL_FORKED) {
        if (call->kind == CALL_FORKED)
            outsider->workload.pid = outsider->workload.tid = (uint32_t)call->numbers[0];
        perf_reply(perf, slip,
                   call->kind == CALL_CLOCK ? (int64_t)read_clock(perf, (int)call->numbers[0]) : 0);
        close(slip);
    } else {
        perf_serve_call(perf, &outsider->task, slip, call);
    }
}

/* Each event takes a descriptor here. Only if it must, since the workload inherits the limit. */
static void allow_more_descriptors(const struct perf *perf)
{
    struct rlimit limit;

    if (!getrlimit(RLIMIT_NOFILE, &limit) && perf->files.count > limit.rlim_cur / 4)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static void take_slip(struct perf *perf)
{
    struct perf_call call;
    int slip;

    allow_more_descriptors(perf);
    if (parcel_receive(perf->outsider.socket, &(char){ 0 }, 1, &slip, 0) <= 0)
        shut(&perf->outsider.socket);
    else if (slip >= 0 && parcel_receive(slip, &call, sizeof call, NULL, 0) == sizeof call)
        serve(perf, slip, &call);
    else
        shut(&slip);
}

/* To end its workload, perf kills the child that stands in for it. */
static void pass_on_killing(struct perf *perf)
{
    const struct perf_task *first = perf->seats[0].task;

    if (perf->outsider.run_slip < 0 || !first || !first->pid ||
        !has_news(perf->outsider.run_slip, 0))
        return;
    shut(&perf->outsider.run_slip);
    raise(SIGTERM); /* which the recorder passes on */
}

void perf_attend(struct perf *perf)
{
    struct perf_outsider *outsider = &perf->outsider;

    while (outsider->socket >= 0 && has_news(outsider->socket, outsider->is_busy ? PATIENCE_MS : 0))
        take_slip(perf);
    outsider->is_busy = false;
    pass_on_killing(perf);
}

/* Functional mode may not have counted what a thread on a core has run. */
void perf_pass_idle_time(struct perf *perf)
{
    bool is_settled = true;

    for (unsigned cpu = 0; cpu < perf->hardware.cores && !perf->hardware.is_timed; cpu++)
        is_settled &= !perf->cpus[cpu].task;
    if (is_settled)
        perf_attend(perf);
    pass_on_killing(perf);
}

void perf_ring_alarm(struct perf *perf)
{
    struct perf_outsider *outsider = &perf->outsider;

    if (outsider->alarm > perf_present(perf))
        return;
    outsider->is_busy = !has_news(outsider->alarm_slip, 0);
    perf_reply(perf, outsider->alarm_slip, 0);
    set_alarm(perf, -1, NEVER);
    if (perf->wiring)
        perf_attend(perf);
}

/* With no workload an alarm rings by the host's clock, though not before one has had time to start.
 */
static int idle_patience(struct perf *perf)
{
    const uint64_t wait = perf->outsider.alarm - min_u64(perf->outsider.alarm, perf_present(perf));

    if (perf->outsider.alarm == NEVER)
        return -1;
    return (int)min_u64(max_u64(perf_nanoseconds(perf, wait) / 1000000, SHORTEST_IDLE_ALARM_MS),
                        INT32_MAX);
}

bool perf_await_workload(struct perf *perf, struct perf_workload *workload)
{
    struct perf_outsider *outsider = &perf->outsider;

    while (outsider->socket >= 0 && outsider->run_slip < 0) {
        if (has_news(outsider->socket, idle_patience(perf)))
            take_slip(perf);
        else if (has_news(outsider->alarm_slip, 0))
            set_alarm(perf, -1, NEVER);
        else
            perf_skip_to(perf, outsider->alarm);
    }
    perf_attend(perf);
    *workload = (struct perf_workload){ { (const char **)outsider->arguments.items,
                                          outsider->arguments.count },
                                        outsider->writes_to_standard_error };
    return outsider->run_slip >= 0;
}

/* perf kills a child that outlives its events, so they are hung up last. */
void perf_finish_workload(struct perf *perf, int exit_status)
{
    struct perf_outsider *outsider = &perf->outsider;

    perf_drop_events(perf, &outsider->workload, false);
    outsider->workload.tid = 0;
    if (outsider->run_slip >= 0) {
        perf_reply(perf, outsider->run_slip, exit_status);
        has_news(outsider->run_slip, PATIENCE_MS);
    }
    shut(&outsider->run_slip);
    for (size_t i = 0; i < perf->files.count; i++)
        perf_hang_up_if_over(perf->files.items[i]);
}
