/*
 * The program's system calls on perf events, which perf/client makes in the kernel's place.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

#include "perf/client/client.h"
#include "perf/client/files.h"
#include "record/tool/threads.h"

#include <pub_tool_xarray.h>

#include <pub_tool_clientstate.h>
#include <pub_tool_threadstate.h>

#define OPTION "--perf="

enum { MAP_FD = 4, CALL_EPOLL_PWAIT2 = 441, OPEN_ASYNC = 020000 };
enum { MOST_SWEPT = 1024 };

Bool serves_events, shows_time, has_mapped_event;

static struct {
    Bool is_answered, maps_ring;
    Long result; /* or the ring's descriptor */
} calls[WIRE_MAX_THREADS + 1];

static Int highest_event = -1;

/* The option is a digit for each of three flags. */
Bool perf_take_option(const HChar *option)
{
    const HChar *flags = after_start(option, OPTION);

    if (!flags || VG_(strlen)(flags) != 3)
        return False;
    serves_events = flags[0] == '1';
    shows_time = flags[1] == '1';
    client_has_events = flags[2] == '1';
    return True;
}

/* The next program may be left a descriptor. */
void perf_before_exec(void)
{
    static HChar option[] = OPTION "101";

    option[sizeof OPTION] = shows_time ? '1' : '0';
    for (Word i = 0; client_has_events && i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
        HChar **given = VG_(indexXA)(VG_(args_for_valgrind), i);

        if (after_start(*given, OPTION))
            *given = option;
    }
}

bool client_post(int far_end)
{
    const Bool is_posted = output_post(far_end);

    KERNEL(__NR_close, far_end);
    if (is_posted)
        ask_model(ASK_SLIP, 0, 0);
    return is_posted && !VG_(is_exiting)(VG_(get_running_tid)());
}

bool client_copy_in(void *bytes, uintptr_t address, size_t size)
{
    return copy_from_guest(bytes, address, size);
}

bool client_copy_out(uintptr_t address, const void *bytes, size_t size)
{
    return copy_to_guest(address, bytes, size);
}

static Bool is_poll(UInt number)
{
    return number == __NR_poll || number == __NR_ppoll;
}

static Bool is_other_wait(UInt number)
{
    return number == __NR_select || number == __NR_pselect6 || number == __NR_epoll_wait ||
           number == __NR_epoll_pwait || number == CALL_EPOLL_PWAIT2;
}

static Bool answer(ThreadId thread, const struct call *call, Long *result)
{
    const UWord *given = call->arguments;
    long answered;

    if (client_answer(call->number, given, &answered)) {
        if (call->number == __NR_perf_event_open)
            highest_event = VG_MAX(highest_event, (Int)answered);
        *result = answered;
        return True;
    }
    if (call->number == __NR_mmap && !(given[3] & VKI_MAP_ANONYMOUS) &&
        client_event_of((Int)given[MAP_FD])) {
        *result = client_open_ring(given);
        has_mapped_event |= calls[thread].maps_ring = *result >= 0;
        return *result < 0;
    }
    if (call->number == __NR_fcntl && given[1] == VKI_F_SETFL && given[2] & OPEN_ASYNC &&
        client_event_of((Int)given[0]))
        running_note_async((Int)given[0]);
    return shows_time && (clocks_answer(call, result) || timers_answer(call, result));
}

Bool perf_enter_kernel(ThreadId thread, UInt number, const UWord *arguments)
{
    struct call call = { .number = number };

    if (!serves_events)
        return False;
    VG_(memcpy)(call.arguments, arguments, 6 * sizeof *arguments);
    calls[thread].maps_ring = False;
    if ((calls[thread].is_answered = answer(thread, &call, &calls[thread].result)))
        return True;
    /* Replay has to catch up, or what the thread has done so far could not wake it. */
    if (has_mapped_event && (is_poll(number) || is_other_wait(number)))
        client_take_pace(ask_model(ASK_PACE, True, 0));
    if (shows_time) {
        timeouts_enter_kernel(thread, number, arguments);
        timers_enter_kernel(thread);
    }
    return False;
}

Bool perf_has_answered(ThreadId thread, Long *result)
{
    *result = calls[thread].result;
    return calls[thread].is_answered;
}

/* A copy, since Valgrind may write the arguments back to the program's registers. */
struct call *perf_before_handler(ThreadId thread, struct call *call)
{
    static struct call mapping;

    if (!calls[thread].maps_ring)
        return call;
    mapping = *call;
    mapping.arguments[MAP_FD] = (UWord)calls[thread].result;
    return &mapping;
}

void perf_after_handler(ThreadId thread, struct call *call)
{
    if (calls[thread].maps_ring)
        KERNEL(__NR_close, calls[thread].result);
    calls[thread].maps_ring = False;
    if (shows_time)
        timeouts_amend(thread, call);
}

void perf_leave_kernel(ThreadId thread, UInt number, const UWord *arguments, SysRes result)
{
    if (!serves_events)
        return;
    if (!sr_isError(result))
        notes_leave_kernel(number, arguments, sr_Res(result));
    if (number == __NR_recvmsg && !sr_isError(result))
        client_after_message(arguments[1]);
    if (has_mapped_event && !sr_isError(result) && sr_Res(result)) {
        if (is_poll(number))
            client_after_poll(arguments[0], (UInt)arguments[1]);
        for (Int fd = 0; is_other_wait(number) && fd <= VG_MIN(highest_event, MOST_SWEPT); fd++)
            if (client_event_of(fd))
                client_take_wakeups(fd);
    }
    if (!shows_time)
        return;
    if (!sr_isError(result))
        clocks_leave_kernel(number, arguments, sr_Res(result));
    timers_leave_kernel(thread, number, arguments, result);
    timeouts_leave_kernel(thread, result);
}

const HChar *perf_file_text(const HChar *path)
{
    static const struct shown_file files[] = { PERF_KERNEL_FILES };

    for (UInt i = 0; serves_events && i < COUNT_OF(files); i++)
        if (!VG_(strcmp)(path, files[i].path))
            return files[i].text;
    return NULL;
}
