/*
 * The calls that read a clock, for --clock simulated.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

enum { TICKS_PER_SECOND = 100, USAGE_OF_THREAD = 1, CLOCK_OF_THREAD = 3, CLOCK_OF_PROCESS = 2 };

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

/* The kernel takes no simulated time. Children's times stay the host's. */
void clocks_leave_kernel(UInt number, const UWord *arguments)
{
    const Int whose = (Int)arguments[0];
    ULong used;

    if (number == __NR_getrusage && whose >= 0) {
        used =
            ask_model(ASK_CLOCK, whose == USAGE_OF_THREAD ? CLOCK_OF_THREAD : CLOCK_OF_PROCESS, 0);
        if (used != ASK_REFUSED)
            give(arguments[1], (struct vki_timeval[2]){ timeval_of(used) },
                 2 * sizeof(struct vki_timeval));
    } else if (number == __NR_times &&
               (used = ask_model(ASK_CLOCK, CLOCK_OF_PROCESS, 0)) != ASK_REFUSED) {
        give(arguments[0], (ULong[2]){ used / (NANOSECONDS / TICKS_PER_SECOND) }, 2 * sizeof used);
    }
}
