/*
 * The calls that read a clock, for --clock simulated.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

enum { TICKS_PER_SECOND = 100, CLOCK_OF_THREAD = 3, CLOCK_OF_PROCESS = 2 };
enum { USAGE_OF_CHILDREN = -1, USAGE_OF_THREAD = 1 };

ULong host_time(Int clock)
{
    struct vki_timespec now = { 0 };

    KERNEL(__NR_clock_gettime, clock, (UWord)&now);
    return nanoseconds_in(now);
}

static struct vki_timeval timeval_of(ULong nanoseconds)
{
    const struct vki_timespec time = timespec_of(nanoseconds);

    return (struct vki_timeval){ time.tv_sec, time.tv_nsec / 1000 };
}

static Long give(Addr place, const void *bytes, SizeT size)
{
    return !place || copy_to_guest(place, bytes, size) ? 0 : -VKI_EFAULT;
}

/* A clock that the model does not have is left to the kernel. */
Bool clocks_answer(const struct call *call, Long *result)
{
    const UWord *given = call->arguments;
    const Word number = call->number;
    struct vki_timespec exact;
    struct vki_timeval rough;
    ULong now;

    if (!shows_time ||
        (number != __NR_clock_gettime && number != __NR_gettimeofday && number != __NR_time))
        return False;
    now = ask_model(ASK_CLOCK, number == __NR_clock_gettime ? given[0] : VKI_CLOCK_REALTIME, 0);
    if (now == ASK_REFUSED)
        return False;
    exact = timespec_of(now);
    rough = timeval_of(now);
    if (number == __NR_clock_gettime)
        *result = given[1] ? give(given[1], &exact, sizeof exact) : -VKI_EFAULT;
    else if (number == __NR_time)
        *result = give(given[0], &exact.tv_sec, sizeof exact.tv_sec) ?: exact.tv_sec;
    else
        *result = KERNEL(number, 0, given[1]) ?: give(given[0], &rough, sizeof rough);
    return True;
}

/* The kernel takes no simulated time. */
static void give_usage(Addr usage, ULong used)
{
    if (used != ASK_REFUSED)
        give(usage, (struct vki_timeval[2]){ timeval_of(used) }, 2 * sizeof(struct vki_timeval));
}

static void give_ticks(Addr pair, ULong used)
{
    if (used != ASK_REFUSED)
        give(pair, (ULong[2]){ used / (NANOSECONDS / TICKS_PER_SECOND) }, 2 * sizeof used);
}

void clocks_leave_kernel(UInt number, const UWord *arguments, UWord result)
{
    const Int whose = (Int)arguments[0];

    if (number == __NR_getrusage && whose == USAGE_OF_CHILDREN) {
        give_usage(arguments[1], ask_model(ASK_CHILD_TIME, 0, 0));
    } else if (number == __NR_getrusage) {
        const Int clock = whose == USAGE_OF_THREAD ? CLOCK_OF_THREAD : CLOCK_OF_PROCESS;

        give_usage(arguments[1], ask_model(ASK_CLOCK, clock, 0));
    } else if (number == __NR_wait4 && result && arguments[3]) {
        give_usage(arguments[3], ask_model(ASK_CHILD_TIME, result, 0));
    } else if (number == __NR_times && arguments[0]) {
        give_ticks(arguments[0], ask_model(ASK_CLOCK, CLOCK_OF_PROCESS, 0));
        give_ticks(arguments[0] + offsetof(struct vki_tms, tms_cutime),
                   ask_model(ASK_CHILD_TIME, 0, 0));
    }
}
