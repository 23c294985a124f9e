/*
 * Under `pmusim run`, the program's perf events, and maybe its clocks, are the simulated machine's.
 * The tool asks the model in sim/perf, and the thread waits until replay has caught up with it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef PMUSIM_RECORD_TOOL_SYSTEM_PERF_H
#define PMUSIM_RECORD_TOOL_SYSTEM_PERF_H

#include "perf/client/calls.h"
#include "record/tool/encoding.h"
#include "record/tool/system/system.h"

/* perf_calls.c. What the rest of the tool calls is in tool.h. */
void perf_before_exec(void);
/* Around Valgrind's own handler. The first gives the call for that to see. */
struct call *perf_before_handler(ThreadId thread, struct call *call);
void perf_after_handler(ThreadId thread, struct call *call);
const HChar *perf_file_text(const HChar *path); /* NULL if it is none of perf's */

extern Bool serves_events, shows_time, has_mapped_event;

enum { NANOSECONDS = 1000000000 };

static inline ULong ask_model(enum perf_word word, ULong first, ULong second)
{
    SEND(WIRE_PERF, word, first, second);
    return threads_ask(ASK_REFUSED);
}

static inline ULong nanoseconds_in(struct vki_timespec time)
{
    return VG_MIN((ULong)time.tv_sec, ~0ULL / 4 / NANOSECONDS) * NANOSECONDS + (ULong)time.tv_nsec;
}

static inline struct vki_timespec timespec_of(ULong nanoseconds)
{
    return (struct vki_timespec){ (Long)(nanoseconds / NANOSECONDS),
                                  (Long)(nanoseconds % NANOSECONDS) };
}

static inline void set_register(ThreadId thread, Int place, ULong value)
{
    VG_(set_shadow_regs_area)(thread, 0, place, sizeof value, (const UChar *)&value);
}

static inline ULong get_register(ThreadId thread, Int place)
{
    ULong value;

    VG_(get_shadow_regs_area)(thread, (UChar *)&value, 0, place, sizeof value);
    return value;
}

/* clocks.c */
Bool clocks_answer(const struct call *call, Long *result);
ULong host_time(Int clock);
void clocks_leave_kernel(UInt number, const UWord *arguments, UWord result);

/* perf_notes.c */
void notes_start_program(ThreadId thread);
void notes_leave_kernel(UInt number, const UWord *arguments, UWord result);

/* perf_running.c */
void perf_amend_signal(vki_siginfo_t *info);
void running_note_async(Int fd);

/* timeouts.c */
void timeouts_enter_kernel(ThreadId thread, UInt number, const UWord *arguments);
void timeouts_amend(ThreadId thread, struct call *call);
void timeouts_leave_kernel(ThreadId thread, SysRes result);

/* timers.c */
Bool timers_answer(const struct call *call, Long *result);
void timers_enter_kernel(ThreadId thread);
void timers_leave_kernel(ThreadId thread, UInt number, const UWord *arguments, SysRes result);

#endif
