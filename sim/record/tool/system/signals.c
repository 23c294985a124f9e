/*
 * The signals that Valgrind would not treat as the kernel does. It lets nobody handle the last one,
 * and ignores those of job control where they should stop the process.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

#include <pub_tool_libcproc.h>

extern SysRes VG_(do_sys_sigaction)(Int signal, const void *action, vki_sigaction_fromK_t *old);

/* Valgrind tells its debugger of each signal. NOLINTBEGIN(bugprone-reserved-identifier) */
Bool __real_vgPlain_gdbserver_report_signal(vki_siginfo_t *info, ThreadId thread);
__typeof__(__real_vgPlain_gdbserver_report_signal) __wrap_vgPlain_gdbserver_report_signal;
/* NOLINTEND(bugprone-reserved-identifier) */

/* Valgrind's own, while the kernel has the default in its place. */
static struct {
    Bool is_set_aside;
    vki_sigaction_fromK_t action;
} stoppers[VKI_SIGTTOU + 1];

static Bool is_stopper(Int signal)
{
    return signal >= VKI_SIGTSTP && signal <= VKI_SIGTTOU;
}

static void exchange_action(Int signal, const void *action, void *old)
{
    KERNEL(__NR_rt_sigaction, signal, (UWord)action, (UWord)old, sizeof(vki_sigset_t));
}

/* Then a thread that waits in the kernel stops there, and its call goes on afterwards. */
static Bool leave_to_kernel(Int signal)
{
    vki_sigaction_fromK_t action = { .ksa_handler = VKI_SIG_IGN };

    VG_(do_sys_sigaction)(signal, NULL, &action);
    if (action.ksa_handler == VKI_SIG_DFL && !stoppers[signal].is_set_aside) {
        exchange_action(signal, &action, &stoppers[signal].action);
        stoppers[signal].is_set_aside = True;
    }
    return stoppers[signal].is_set_aside;
}

/* The program cannot send it, so the action is only kept to be asked for. */
static Long exchange_last_action(Addr new_place, Addr old_place)
{
    static vki_sigaction_fromK_t action;
    const vki_sigaction_fromK_t old = action;

    if (new_place && !copy_from_guest(&action, new_place, sizeof action))
        return -VKI_EFAULT;
    return !old_place || copy_to_guest(old_place, &old, sizeof old) ? 0 : -VKI_EFAULT;
}

Bool signals_answer(const struct call *call, Long *result)
{
    const Int signal = (Int)call->arguments[0];

    if (call->number != __NR_rt_sigaction)
        return False;
    if (is_stopper(signal) && stoppers[signal].is_set_aside) {
        exchange_action(signal, &stoppers[signal].action, NULL);
        stoppers[signal].is_set_aside = False;
    }
    if (signal != _VKI_NSIG)
        return False;
    *result = exchange_last_action(call->arguments[1], call->arguments[2]);
    return True;
}

void signals_after_call(const struct call *call)
{
    static Bool has_started; /* Valgrind sets its handlers after the tool's start */

    if (!has_started || call->number == __NR_rt_sigaction)
        for (Int signal = VKI_SIGTSTP; is_stopper(signal); signal++)
            leave_to_kernel(signal);
    has_started = True;
}

/* While the program's code runs, signals are blocked, and Valgrind takes them from the queue. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
Bool __wrap_vgPlain_gdbserver_report_signal(vki_siginfo_t *info, ThreadId thread)
{
    const Int signal = info->si_signo;

    perf_amend_signal(info);
    if (is_stopper(signal) && leave_to_kernel(signal)) {
        ULong stopper = 1ULL << (signal - 1), mask = 0;

        KERNEL(__NR_tkill, VG_(gettid)(), signal);
        KERNEL(__NR_rt_sigprocmask, VKI_SIG_UNBLOCK, (UWord)&stopper, (UWord)&mask, sizeof mask);
        KERNEL(__NR_rt_sigprocmask, VKI_SIG_SETMASK, (UWord)&mask, 0, sizeof mask);
    }
    return __real_vgPlain_gdbserver_report_signal(info, thread);
}
