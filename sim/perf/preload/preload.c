/*
 * The library that `pmusim perf` preloads into perf. It gives perf the model's events, the
 * simulated machine's CPUs and its time, and has pmusim run the workload.
 */
#include "perf/client/client.h"
#include "perf/client/parcel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REPLACES __attribute__((visibility("default")))
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum { NANOSECONDS = 1000000000, MILLISECOND = 1000000, MICROSECOND = 1000 };

static int model = -1; /* the socket that slips are posted on */
static pid_t perf_id;
static bool shows_time;
static long cores;
static char folder[PATH_MAX];

/* Its path is the first in the list. */
static void stop_preloading(void)
{
    const char *list = getenv("LD_PRELOAD"), *rest = list ? strchr(list, ':') : NULL;

    if (rest)
        setenv("LD_PRELOAD", rest + 1, 1);
    else
        unsetenv("LD_PRELOAD");
    unsetenv(PERF_SETUP_VARIABLE);
}

/* Some systems put a script before perf, and this waits for perf itself. */
__attribute__((constructor)) static void start(void)
{
    char *setup = getenv(PERF_SETUP_VARIABLE), program[PATH_MAX] = "";

    if (!setup || readlink("/proc/self/exe", program, sizeof program - 1) <= 0 ||
        strncmp(basename(program), "perf", strlen("perf")) != 0)
        return;
    model = (int)strtol(setup, &setup, 10);
    close((int)strtol(setup, &setup, 10));
    shows_time = strtol(setup, &setup, 10);
    cores = strtol(setup, &setup, 10);
    snprintf(folder, sizeof folder, "%s", setup + (*setup == ' '));
    fcntl(model, F_SETFD, FD_CLOEXEC);
    perf_id = getpid();
    stop_preloading();
}

bool client_post(int far_end)
{
    const bool is_sent = parcel_send(model, "", 1, far_end, 0) > 0;

    bare_call(SYS_close, far_end, 0, 0, 0);
    return is_sent;
}

bool client_copy_in(void *bytes, uintptr_t address, size_t size)
{
    return address && memcpy(bytes, (const void *)address, size); /* NOLINT(performance-*) */
}

bool client_copy_out(uintptr_t address, const void *bytes, size_t size)
{
    return address && memcpy((void *)address, bytes, size); /* NOLINT(performance-*) */
}

void client_take_pace(uint64_t pace)
{
    (void)pace;
}

static long with_errno(long result)
{
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : result;
}

static long send_call(enum perf_call_kind kind, uint64_t first, uint64_t second)
{
    return client_send(&(struct perf_call){ kind, .numbers = { first, second } });
}

/* perf's other threads only move records, and do so in the host's time. */
static bool is_main_thread(void)
{
    return model >= 0 && gettid() == perf_id;
}

static bool answers(long number, long *result, uintptr_t a, uintptr_t b, uintptr_t c)
{
    if (model < 0 || !client_answer(number, (const uintptr_t[]){ a, b, c }, result))
        return false;
    *result = with_errno(*result);
    return true;
}

/* The names of the C library's own parameters are reserved. NOLINTBEGIN(readability-inconsistent-*)
 */
REPLACES long syscall(long number, ...)
{
    uintptr_t given[6];
    va_list list;
    long result;

    va_start(list, number);
    for (size_t i = 0; i < 6; i++)
        given[i] = va_arg(list, uintptr_t);
    va_end(list);
    if (model >= 0 && client_answer(number, given, &result))
        return with_errno(result);
    return NEXT(syscall)(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

REPLACES ssize_t read(int fd, void *bytes, size_t size)
{
    long result;

    return answers(SYS_read, &result, (uintptr_t)fd, (uintptr_t)bytes, size)
               ? result
               : with_errno(bare_call(SYS_read, fd, (long)bytes, (long)size, 0));
}

REPLACES int ioctl(int fd, unsigned long request, ...)
{
    uintptr_t argument;
    va_list list;
    long result;

    va_start(list, request);
    argument = va_arg(list, uintptr_t);
    va_end(list);
    return answers(SYS_ioctl, &result, (uintptr_t)fd, request, argument)
               ? (int)result
               : NEXT(ioctl)(fd, request, argument);
}

REPLACES int close(int fd)
{
    long result;

    return (int)(answers(SYS_close, &result, (uintptr_t)fd, 0, 0)
                     ? result
                     : with_errno(bare_call(SYS_close, fd, 0, 0, 0)));
}

REPLACES void *mmap64(void *place, size_t size, int protection, int flags, int fd, off64_t offset)
{
    long ring;

    if (flags & MAP_ANONYMOUS || !client_event_of(fd))
        return NEXT(mmap64)(place, size, protection, flags, fd, offset);
    ring = client_open_ring((const uintptr_t[]){ 0, size, (uintptr_t)protection, (uintptr_t)flags,
                                                 (uintptr_t)fd, (uintptr_t)offset });
    if (with_errno(ring) < 0)
        return MAP_FAILED;
    place = NEXT(mmap64)(place, size, protection, flags, (int)ring, 0);
    close((int)ring);
    return place;
}

/* Lets the simulation go on. The slip is readable once so much time has passed, unless that is 0.
 */
static int start_waiting(uint64_t nanoseconds)
{
    return (int)send_call(CALL_WAIT, nanoseconds, 0);
}

static int poll_in_simulated_time(struct pollfd *entries, nfds_t count, uint64_t nanoseconds)
{
    struct pollfd all[count + 1];
    int ready, cause;

    for (nfds_t i = 0; i < count; i++)
        all[i] = entries[i];
    all[count] = (struct pollfd){ start_waiting(nanoseconds), POLLIN, 0 };
    if (all[count].fd < 0)
        return NEXT(poll)(entries, count, (int)(nanoseconds / MILLISECOND));
    ready = NEXT(poll)(all, count + 1, -1);
    cause = errno;
    for (nfds_t i = 0; i < count; i++)
        entries[i] = all[i];
    close(all[count].fd);
    errno = cause;
    return ready > 0 ? ready - (all[count].revents != 0) : ready;
}

REPLACES int poll(struct pollfd *entries, nfds_t count, int milliseconds)
{
    int ready;

    if (is_main_thread() && shows_time && milliseconds > 0) {
        ready = poll_in_simulated_time(entries, count, (uint64_t)milliseconds * MILLISECOND);
    } else {
        if (is_main_thread() && milliseconds)
            close(start_waiting(0));
        ready = NEXT(poll)(entries, count, milliseconds);
    }
    if (ready > 0)
        client_after_poll((uintptr_t)entries, count);
    return ready;
}

/* A fortified perf calls these in place of the two. NOLINTBEGIN(bugprone-reserved-identifier) */
REPLACES ssize_t __read_chk(int fd, void *bytes, size_t size, size_t room)
{
    return read(fd, bytes, size < room ? size : room);
}

REPLACES int __poll_chk(struct pollfd *entries, nfds_t count, int milliseconds, size_t room)
{
    (void)room;
    return poll(entries, count, milliseconds);
}
/* NOLINTEND(bugprone-reserved-identifier) */

REPLACES int usleep(useconds_t microseconds)
{
    if (is_main_thread() && shows_time && microseconds)
        return poll_in_simulated_time(NULL, 0, (uint64_t)microseconds * MICROSECOND);
    if (is_main_thread())
        close(start_waiting(0));
    return NEXT(usleep)(microseconds);
}

REPLACES int clock_gettime(clockid_t clock, struct timespec *time)
{
    const bool is_simulated = is_main_thread() && shows_time && clock != CLOCK_PROCESS_CPUTIME_ID;
    const long now = is_simulated ? client_await(send_call(CALL_CLOCK, (uint64_t)clock, 0)) : -1;

    if (now < 0)
        return NEXT(clock_gettime)(clock, time);
    *time = (struct timespec){ now / NANOSECONDS, now % NANOSECONDS };
    return 0;
}

REPLACES pid_t wait4(pid_t process, int *status, int options, struct rusage *usage)
{
    long used;

    if (is_main_thread() && !(options & WNOHANG))
        close(start_waiting(0));
    process = NEXT(wait4)(process, status, options, usage);
    if (process <= 0 || !usage || !is_main_thread() || !shows_time ||
        (used = client_await(send_call(CALL_CLOCK, CLOCK_PROCESS_CPUTIME_ID, 0))) < 0)
        return process;
    usage->ru_utime = (struct timeval){ used / NANOSECONDS, used % NANOSECONDS / MICROSECOND };
    usage->ru_stime = (struct timeval){ 0 };
    return process;
}

REPLACES pid_t waitpid(pid_t process, int *status, int options)
{
    return wait4(process, status, options, NULL);
}

REPLACES pid_t fork(void)
{
    const pid_t child = NEXT(fork)();

    if (child > 0 && is_main_thread())
        client_await(send_call(CALL_FORKED, (uint64_t)child, 0));
    return child;
}

static bool is_workload(void)
{
    char name[16] = "";

    return model >= 0 && !prctl(PR_GET_NAME, name) && !strcmp(name, "perf-exec");
}

static bool output_is_standard_error(void)
{
    struct stat output, error;

    return !fstat(STDOUT_FILENO, &output) && !fstat(STDERR_FILENO, &error) &&
           output.st_dev == error.st_dev && output.st_ino == error.st_ino;
}

/* perf's child stands in for the workload, and ends as that did. The terminal signals both. */
REPLACES int execvp(const char *program, char *const *arguments)
{
    size_t count = 0;
    long slip, status = 0;

    if (!is_workload())
        return NEXT(execvp)(program, arguments);
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    while (arguments[count])
        count++;
    slip = send_call(CALL_RUN, count, output_is_standard_error());
    for (size_t i = 0; i < count && slip >= 0; i++)
        parcel_send((int)slip, arguments[i], strlen(arguments[i]) + 1, -1, 0);
    close(model);
    if (slip < 0 || parcel_receive((int)slip, &status, sizeof status, NULL, 0) <= 0)
        status = -EIO;
    if (status < 0)
        return (int)with_errno(status);
    _exit(
        (int)status); /* the slip closes only now, which tells pmusim that it is too late to kill */
}

/* The made-up file, if there is one. */
static const char *shown_path(const char *path, char *room)
{
    struct stat facts;

    if (model < 0 || (strncmp(path, "/sys/", 5) != 0 && strncmp(path, "/proc/", 6) != 0) ||
        snprintf(room, PATH_MAX, "%s%s", folder, path) >= PATH_MAX)
        return path;
    return !stat(room, &facts) && S_ISREG(facts.st_mode) ? room : path;
}

REPLACES FILE *fopen64(const char *path, const char *mode)
{
    char room[PATH_MAX];

    return NEXT(fopen64)(shown_path(path, room), mode);
}

REPLACES int open64(const char *path, int flags, ...)
{
    char room[PATH_MAX];
    va_list list;
    mode_t mode;

    va_start(list, flags);
    mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(list, mode_t) : 0;
    va_end(list);
    return NEXT(open64)(shown_path(path, room), flags, mode);
}

REPLACES long sysconf(int name)
{
    return model >= 0 && (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF)
               ? cores
               : NEXT(sysconf)(name);
}

/* perf moves to each CPU before it touches that one's events. */
REPLACES int sched_setaffinity(pid_t process, size_t size, const cpu_set_t *set)
{
    return model >= 0 ? 0 : NEXT(sched_setaffinity)(process, size, set);
}
/* NOLINTEND(readability-inconsistent-*) */
