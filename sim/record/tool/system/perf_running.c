/*
 * What happens between runs of the program's code. RDPMC and RDTSC end their block, and are carried
 * out once it has been left. A thread whose event sends signals stops often, so that replay keeps
 * up with it and a signal comes within a few instructions of its overflow.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

#include "perf/client/client.h"

#include <pub_tool_threadstate.h>

/* Valgrind has this, but keeps it out of its headers for tools. */
extern void VG_(synth_fault)(ThreadId thread);

enum { RDTSC = MAP_0F | 0x31, RDPMC = MAP_0F | 0x33, GROUP_7 = MAP_0F | 0x01, RDTSCP_BYTE = 0xf9 };
enum { LONGEST_BLOCK = 60, MOST_ASYNC_EVENTS = 64, SIGNAL_POLL_IN = 1, SIGNAL_POLL_HUP = 6 };

static ULong pending_opcode, pending_pc;

static Bool is_paced;
static ULong due_at[WIRE_MAX_THREADS + 1]; /* on each thread's clock */
static Int async_fds[MOST_ASYNC_EVENTS];
static UInt async_count;

void client_take_pace(uint64_t pace)
{
    is_paced = pace && pace != ASK_REFUSED;
    due_at[VG_(get_running_tid)()] = running_clock + pace;
}

static void leave_pending(ULong opcode, ULong pc)
{
    pending_opcode = opcode;
    pending_pc = pc;
}

UInt perf_translate(const struct encoding *encoding)
{
    const Bool is_rdtscp = encoding->opcode == GROUP_7 && *encoding->operands == RDTSCP_BYTE;

    if (encoding->is_vex ||
        !(encoding->opcode == RDPMC || (shows_time && (encoding->opcode == RDTSC || is_rdtscp))))
        return 0;
    emit(IRStmt_Put(GUEST(guest_CMLEN), constant(0)));
    emit(IRStmt_Dirty(
        unsafeIRDirty_0_N(0, "leave_pending", leave_pending,
                          mkIRExprVec_2(constant(encoding->opcode), constant(encoding->pc)))));
    return (UInt)(encoding->operands - guest_memory(encoding->pc)) + is_rdtscp;
}

/* As in Linux, only a process that has mapped an event may use RDPMC. */
static void carry_out(ThreadId thread, ULong opcode, Addr pc)
{
    ULong value = ASK_REFUSED;

    if (opcode != RDPMC)
        value = ask_model(ASK_TSC, 0, 0);
    else if (has_mapped_event)
        value = ask_model(ASK_RDPMC, (UInt)get_register(thread, GUEST(guest_RCX)), 0);
    if (value == ASK_REFUSED && opcode == RDPMC) {
        set_register(thread, GUEST(guest_RIP), pc);
        VG_(synth_fault)(thread);
        return;
    }
    value = value == ASK_REFUSED ? __builtin_ia32_rdtsc() : value;
    set_register(thread, GUEST(guest_RAX), (UInt)value);
    set_register(thread, GUEST(guest_RDX), value >> 32);
    if (opcode == GROUP_7)
        set_register(thread, GUEST(guest_RCX), cpus_current(thread));
}

static UInt blocks_left(ThreadId thread)
{
    return (UInt)get_register(thread, GUEST(host_EvC_COUNTER));
}

void perf_start_running(ThreadId thread)
{
    static Bool has_run;
    UInt blocks;

    if (!has_run && serves_events)
        notes_start_program(thread);
    has_run = True;
    if (!is_paced)
        return;
    blocks = VG_MIN(blocks_left(thread),
                    1 + (due_at[thread] - VG_MIN(due_at[thread], running_clock)) / LONGEST_BLOCK);
    VG_(set_shadow_regs_area)(thread, 0, GUEST(host_EvC_COUNTER), sizeof blocks, (UChar *)&blocks);
}

/* At the end of a slice Valgrind holds nothing of the thread's, and looks for signals next. */
void perf_stop_running(ThreadId thread, ULong blocks)
{
    const ULong opcode = pending_opcode;

    (void)blocks;
    pending_opcode = 0;
    if (opcode)
        carry_out(thread, opcode, pending_pc);
    else if (is_paced && (Int)blocks_left(thread) < 0 && running_clock >= due_at[thread])
        client_take_pace(ask_model(ASK_PACE, False, 0));
}

void running_note_async(Int fd)
{
    for (UInt i = 0; i < VG_MIN(async_count, MOST_ASYNC_EVENTS); i++)
        if (async_fds[i] == fd)
            return;
    async_fds[async_count++ % MOST_ASYNC_EVENTS] = fd;
}

/* The kernel raises it for the wake-up on the socket. Without F_SETSIG it names no descriptor. */
void perf_amend_signal(vki_siginfo_t *info)
{
    const Bool names_fd = info->si_code == SIGNAL_POLL_IN;

    for (UInt i = 0; i < VG_MIN(async_count, MOST_ASYNC_EVENTS); i++)
        if ((names_fd ? info->_sifields._sigpoll._fd == async_fds[i]
                      : info->si_signo == VKI_SIGIO) &&
            client_event_of(async_fds[i]) && client_take_wakeups(async_fds[i]) && names_fd)
            info->si_code = SIGNAL_POLL_HUP;
}
