/*
 * Timers, for --clock simulated. They run in the host's time. When one goes off while a thread
 * waits in the kernel, an idle machine's clock skips to the time that it was set for.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

enum { MOST_TIMERS = 64, TIMER_IS_ABSOLUTE = 1 };

/* A setting of a timer, as timerfd_settime() and timer_settime() take it. */
struct setting {
    struct vki_timespec interval, value;
};

/* Both of its times are on the monotonic clock. */
static struct timer {
    UInt number; /* of the call that set it, or 0 if this is free */
    UWord id;
    ULong on_host, deadline, interval;
} timers[MOST_TIMERS];

static UInt timer_count;
static ULong entered_at[WIRE_MAX_THREADS + 1];

static void note_timer(UInt number, UWord id, struct setting setting)
{
    const ULong wait = nanoseconds_in(setting.value);
    struct timer *chosen = NULL;

    for (struct timer *timer = timers; timer < timers + MOST_TIMERS; timer++) {
        if (timer->number == number && timer->id == id) {
            timer->number = 0;
            timer_count--;
        }
        chosen = timer->number ? chosen : timer;
    }
    if (!wait || !chosen)
        return;
    *chosen = (struct timer){ number, id, host_time(VKI_CLOCK_MONOTONIC) + wait,
                              ask_model(ASK_CLOCK, VKI_CLOCK_MONOTONIC, 0) + wait,
                              nanoseconds_in(setting.interval) };
    timer_count++;
}

/* The timer's clock is not known here, but the two kinds are decades apart. */
static struct vki_timespec time_until(struct vki_timespec time)
{
    const ULong deadline = nanoseconds_in(time);
    const Int clock =
        deadline > host_time(VKI_CLOCK_REALTIME) / 2 ? VKI_CLOCK_REALTIME : VKI_CLOCK_MONOTONIC;
    const ULong now = ask_model(ASK_CLOCK, clock, 0);

    return timespec_of(deadline > now ? deadline - now : 1);
}

/* An absolute time is the simulated clock's, so the host is given a relative one. */
Bool timers_answer(const struct call *call, Long *result)
{
    const UWord *given = call->arguments;
    struct setting setting;

    if ((call->number != __NR_timerfd_settime && call->number != __NR_timer_settime) ||
        !(given[1] & TIMER_IS_ABSOLUTE) || !copy_from_guest(&setting, given[2], sizeof setting) ||
        setting.value.tv_sec < 0 || (ULong)setting.value.tv_nsec >= NANOSECONDS ||
        !nanoseconds_in(setting.value))
        return False;
    setting.value = time_until(setting.value);
    note_timer((UInt)call->number, (UInt)given[0], setting);
    *result = KERNEL(call->number, given[0], 0, (UWord)&setting, given[3]);
    return True;
}

void timers_enter_kernel(ThreadId thread)
{
    entered_at[thread] = timer_count ? host_time(VKI_CLOCK_MONOTONIC) : 0;
}

static void note_call(UInt number, const UWord *arguments)
{
    struct setting setting = { .value.tv_sec = (UInt)arguments[0] };

    if (number == __NR_alarm) {
        note_timer(__NR_setitimer, 0, setting);
    } else if (number == __NR_setitimer && arguments[0] == 0 &&
               copy_from_guest(&setting, arguments[1], sizeof setting)) {
        setting.interval.tv_nsec *= 1000;
        setting.value.tv_nsec *= 1000;
        note_timer(number, 0, setting);
    } else if ((number == __NR_timerfd_settime || number == __NR_timer_settime) &&
               copy_from_guest(&setting, arguments[2], sizeof setting)) {
        note_timer(number, (UInt)arguments[0], setting);
    } else if (timer_count && (number == __NR_close || number == __NR_timer_delete)) {
        note_timer(number == __NR_close ? __NR_timerfd_settime : __NR_timer_settime,
                   (UInt)arguments[0], (struct setting){ 0 });
    }
}

/* One that went off while the thread was at work is passed over. */
static void pass_time(struct timer *timer, ULong entered, ULong now)
{
    while (timer->number && timer->on_host <= now) {
        const ULong turns = timer->interval ? (now - timer->on_host) / timer->interval : 0;
        const ULong deadline = timer->deadline + turns * timer->interval;
        const Bool woke = timer->on_host + turns * timer->interval >= entered;

        timer->on_host += (turns + 1) * timer->interval;
        timer->deadline = deadline + timer->interval;
        if (!timer->interval) {
            timer->number = 0;
            timer_count--;
        }
        if (woke)
            ask_model(ASK_WAKE, VKI_CLOCK_MONOTONIC, deadline);
    }
}

void timers_leave_kernel(ThreadId thread, UInt number, const UWord *arguments, SysRes result)
{
    const ULong now = entered_at[thread] ? host_time(VKI_CLOCK_MONOTONIC) : 0;

    for (UInt i = 0; i < MOST_TIMERS && now; i++)
        pass_time(&timers[i], entered_at[thread], now);
    if (!sr_isError(result))
        note_call(number, arguments);
}
