/*
 * Sleeps and timeouts, for --clock simulated. The host waits for as long as the program asks. If
 * the simulated machine is idle by then, its clock skips to the deadline. If other threads are
 * still short of it, the call is made again for the rest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

enum { CALL_EPOLL_PWAIT2 = 441, FUTEX_LOCK_PI2 = 13, FUTEX_COMMAND = 0x7f, TIMER_IS_ABSOLUTE = 1 };
enum { MILLISECOND = 1000000, SYSCALL_LENGTH = 2, SELECT_SETS = 3, SET_BYTES = 128 };

enum time_form { IN_TIMESPEC, IN_TIMEVAL, IN_MILLISECONDS };

static const struct timed_call {
    UInt number, place; /* of the time among its arguments */
    enum time_form form;
    Int error; /* that it gives when the time is up, or 0 */
} timed_calls[] = {
    { __NR_nanosleep, 0, IN_TIMESPEC, 0 },
    { __NR_clock_nanosleep, 2, IN_TIMESPEC, 0 },
    { __NR_futex, 3, IN_TIMESPEC, 110 }, /* ETIMEDOUT */
    { __NR_poll, 2, IN_MILLISECONDS, 0 },
    { __NR_ppoll, 2, IN_TIMESPEC, 0 },
    { __NR_select, 4, IN_TIMEVAL, 0 },
    { __NR_pselect6, 4, IN_TIMESPEC, 0 },
    { __NR_epoll_wait, 3, IN_MILLISECONDS, 0 },
    { __NR_epoll_pwait, 3, IN_MILLISECONDS, 0 },
    { CALL_EPOLL_PWAIT2, 3, IN_TIMESPEC, 0 },
    { __NR_rt_sigtimedwait, 2, IN_TIMESPEC, VKI_EAGAIN },
    { __NR_semtimedop, 3, IN_TIMESPEC, VKI_EAGAIN },
    { __NR_mq_timedsend, 4, IN_TIMESPEC, 110 },
    { __NR_mq_timedreceive, 4, IN_TIMESPEC, 110 },
};

static struct wait {
    const struct timed_call *call; /* NULL if the thread is in no such call */
    Int clock;
    Bool is_absolute, is_replaced;
    ULong deadline;
    Addr again_at; /* the stack pointer of the call that is to be made again, or 0 */
    UWord given;   /* the argument, as the program had it */
    UWord replacement;
    struct vki_timespec for_host;
    Addr sets[SELECT_SETS]; /* which select() empties */
    UInt set_size;
    UChar saved_sets[SELECT_SETS][SET_BYTES];
} waits[WIRE_MAX_THREADS + 1];

static Int argument_register(UInt place)
{
    static const Int registers[] = { GUEST(guest_RDI), GUEST(guest_RSI), GUEST(guest_RDX),
                                     GUEST(guest_R10), GUEST(guest_R8) };

    return registers[place];
}

/* False if this use of the call has no timeout. */
static Bool find_clock(struct wait *wait, UInt number, const UWord *arguments)
{
    const UInt command = arguments[1] & FUTEX_COMMAND;

    wait->clock = VKI_CLOCK_MONOTONIC;
    wait->is_absolute = False;
    if (number == __NR_clock_nanosleep) {
        wait->clock = (Int)arguments[0];
        wait->is_absolute = arguments[1] & TIMER_IS_ABSOLUTE;
        return wait->clock >= 0 && wait->clock != VKI_CLOCK_PROCESS_CPUTIME_ID;
    }
    if (number == __NR_mq_timedsend || number == __NR_mq_timedreceive) {
        wait->clock = VKI_CLOCK_REALTIME;
        wait->is_absolute = True;
    }
    if (number != __NR_futex || command == VKI_FUTEX_WAIT)
        return True;
    if (command == VKI_FUTEX_LOCK_PI || arguments[1] & VKI_FUTEX_CLOCK_REALTIME)
        wait->clock = VKI_CLOCK_REALTIME;
    wait->is_absolute = True;
    return command == VKI_FUTEX_WAIT_BITSET || command == VKI_FUTEX_WAIT_REQUEUE_PI ||
           command == VKI_FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
}

/* 0 for none, and for one that the kernel will refuse. */
static ULong read_time(enum time_form form, UWord given)
{
    struct vki_timespec time;

    if (form == IN_MILLISECONDS)
        return (Int)given > 0 ? (ULong)(Int)given * MILLISECOND : 0;
    if (!given || !copy_from_guest(&time, given, sizeof time) || time.tv_sec < 0 ||
        (ULong)time.tv_nsec >= NANOSECONDS)
        return 0;
    time.tv_nsec *= form == IN_TIMEVAL ? 1000 : 1;
    return nanoseconds_in(time);
}

static void replace_time(struct wait *wait, enum time_form form, ULong left)
{
    wait->is_replaced = True;
    wait->for_host = timespec_of(left + (wait->is_absolute ? host_time(wait->clock) : 0));
    wait->for_host.tv_nsec /= form == IN_TIMEVAL ? 1000 : 1;
    wait->replacement = form == IN_MILLISECONDS ? left / MILLISECOND + 1 : (UWord)&wait->for_host;
}

static void save_sets(struct wait *wait, UInt number, const UWord *arguments)
{
    const Bool selects = number == __NR_select || number == __NR_pselect6;

    wait->set_size = VG_MIN(((UInt)arguments[0] + 63) / 64 * 8, SET_BYTES);
    for (UInt i = 0; i < SELECT_SETS; i++)
        wait->sets[i] =
            selects && copy_from_guest(wait->saved_sets[i], arguments[1 + i], wait->set_size)
                ? arguments[1 + i]
                : 0;
}

void timeouts_enter_kernel(ThreadId thread, UInt number, const UWord *arguments)
{
    struct wait *wait = &waits[thread];
    const struct timed_call *call = timed_calls;
    ULong asked, now;
    Bool is_again;

    wait->call = NULL;
    while (call < timed_calls + COUNT_OF(timed_calls) && call->number != number)
        call++;
    if (call == timed_calls + COUNT_OF(timed_calls) || !find_clock(wait, number, arguments))
        return;
    /* Valgrind too may start a call again, with the argument that it was last given. */
    is_again =
        wait->again_at == VG_(get_SP)(thread) || arguments[call->place] == (UWord)&wait->for_host;
    wait->again_at = 0;
    wait->given = is_again ? wait->given : arguments[call->place];
    asked = read_time(call->form, wait->given);
    if ((!asked && !is_again) || (now = ask_model(ASK_CLOCK, wait->clock, 0)) == ASK_REFUSED)
        return;
    wait->call = call;
    wait->is_replaced = False;
    if (!is_again)
        wait->deadline = asked + (wait->is_absolute ? 0 : now);
    if (is_again || wait->is_absolute)
        replace_time(wait, call->form, wait->deadline - VG_MIN(wait->deadline, now));
    save_sets(wait, number, arguments);
}

void timeouts_amend(ThreadId thread, struct call *call)
{
    const struct wait *wait = &waits[thread];

    if (wait->call && wait->is_replaced)
        call->arguments[wait->call->place] = wait->replacement;
}

void timeouts_leave_kernel(ThreadId thread, SysRes result)
{
    struct wait *wait = &waits[thread];
    const struct timed_call *call = wait->call;
    ULong left;

    wait->call = NULL;
    if (!call)
        return;
    set_register(thread, argument_register(call->place), wait->given);
    if (sr_isError(result) ? sr_Err(result) != (UWord)call->error : sr_Res(result) || call->error)
        return;
    left = ask_model(ASK_WAKE, wait->clock, wait->deadline);
    if (!left || left == ASK_REFUSED)
        return;
    for (UInt i = 0; i < SELECT_SETS; i++)
        if (wait->sets[i])
            copy_to_guest(wait->sets[i], wait->saved_sets[i], wait->set_size);
    wait->again_at = VG_(get_SP)(thread);
    set_register(thread, GUEST(guest_RAX), call->number);
    set_register(thread, GUEST(guest_RIP), VG_(get_IP)(thread) - SYSCALL_LENGTH);
}
