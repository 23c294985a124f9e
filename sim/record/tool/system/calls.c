/*
 * Stands in front of Valgrind's table of system calls. Some calls are answered here. Those that
 * Valgrind does not know, and would refuse, go to the kernel as they are: this tool does not need
 * to be told which memory they touch.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

/* These follow Valgrind's priv_types_n_macros.h, which it does not install. */
struct call_state {
    enum { CALL_COMPLETE = 1, CALL_FOR_KERNEL } stage;
    SysRes result;
};

enum call_flag { MAY_BLOCK = 1 << 1, TAKE_SIGNAL_AFTER = 1 << 3 };

struct handlers {
    void (*before)(ThreadId thread, void *layout, struct call *call, struct call_state *state,
                   UWord *flags);
    void (*after)(ThreadId thread, struct call *call, struct call_state *state);
};

/* NOLINTBEGIN(bugprone-reserved-identifier) */
const struct handlers *__real_vgModuleLocal_get_linux_syscall_entry(UInt number);
__typeof__(__real_vgModuleLocal_get_linux_syscall_entry)
    __wrap_vgModuleLocal_get_linux_syscall_entry;
/* NOLINTEND(bugprone-reserved-identifier) */

enum { FUTEX_COMMAND_MASK = 0x7f, FUTEX_LOCK_PI2 = 13 };
enum { FCNTL_DUPFD_QUERY = 1027, FCNTL_CREATED_QUERY = 1028, FCNTL_GET_RW_HINT = 1035 };

static Bool is_beyond_valgrind(const struct call *call)
{
    UInt command = (UInt)call->arguments[1];

    /* Valgrind's handlers for these only list the memory touched, and warn where they cannot. */
    if (call->number == __NR_ioctl || call->number == __NR_bpf)
        return True;
    if (call->number == __NR_futex)
        return (command & FUTEX_COMMAND_MASK) >= FUTEX_LOCK_PI2;
    return call->number == __NR_fcntl &&
           (command == FCNTL_DUPFD_QUERY || command == FCNTL_CREATED_QUERY ||
            command >= FCNTL_GET_RW_HINT);
}

static const struct handlers *valgrind_handlers(const struct call *call)
{
    return is_beyond_valgrind(call)
               ? NULL
               : __real_vgModuleLocal_get_linux_syscall_entry((UInt)call->number);
}

/* What Valgrind's own handler fails to say. */
static UWord missing_flags(Word number)
{
    switch (number) {
    case __NR_io_uring_enter:
    case __NR_io_uring_register:
        return MAY_BLOCK;
    /* Valgrind holds signals back. A timer's last one must come while it still has its handler. */
    case __NR_setitimer:
    case __NR_alarm:
    case __NR_timer_settime:
    case __NR_timer_delete:
        return TAKE_SIGNAL_AFTER;
    default:
        return 0;
    }
}

static void before(ThreadId thread, void *layout, struct call *call, struct call_state *state,
                   UWord *flags)
{
    struct call clone = *call;
    const struct handlers *valgrind;
    Long result;

    /* A copy, since Valgrind may write the arguments back to the program's registers. */
    if ((clone.number = clone3_as_clone((UInt)call->number, clone.arguments)) == __NR_clone)
        call = &clone;
    valgrind = valgrind_handlers(call);
    if (call->number == __NR_execve || call->number == __NR_execveat)
        system_before_exec(thread);
    if (perf_has_answered(thread, &result))
        *flags |= TAKE_SIGNAL_AFTER;
    if (perf_has_answered(thread, &result) || cpus_answer(thread, call, &result) ||
        shown_files_answer(call, &result) || address_space_answer(call, &result) ||
        file_limit_answer(call, &result) || signals_answer(call, &result)) {
        state->stage = CALL_COMPLETE;
        state->result = (SysRes){ ._isError = result < 0, ._val = result < 0 ? -result : result };
    } else if (valgrind) {
        valgrind->before(thread, layout, perf_before_handler(thread, call), state, flags);
        if (state->stage == CALL_FOR_KERNEL)
            *flags |= missing_flags(call->number);
        else if (call == &clone && clone.arguments[0] & VKI_CLONE_THREAD &&
                 !sr_isError(state->result))
            cpus_name_newest_thread((Long)sr_Res(state->result));
    } else {
        *flags |= MAY_BLOCK;
    }
    perf_after_handler(thread, call);
}

static void after(ThreadId thread, struct call *call, struct call_state *state)
{
    const struct handlers *valgrind = valgrind_handlers(call);
    Long result;

    if (perf_has_answered(thread, &result))
        return;
    if (valgrind && valgrind->after)
        valgrind->after(thread, call, state);
    signals_after_call(call);
    if (sr_isError(state->result))
        return;
    result = (Long)sr_Res(state->result);
    random_after_call(thread, call, result);
    shown_files_after_call(call, result);
    newer_code_after_call(call, result);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
const struct handlers *__wrap_vgModuleLocal_get_linux_syscall_entry(UInt number)
{
    static const struct handlers handlers = { before, after };

    (void)number;
    return &handlers;
}
