/*
 * pmusim's Valgrind tool: a separate executable, which tells `pmusim record` what a program does.
 *
 * The files in this folder are free software under the GNU General Public License, version 2 or (at
 * your option) any later version, and come with no warranty. See COPYING beside them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef PMUSIM_RECORD_TOOL_H
#define PMUSIM_RECORD_TOOL_H

#include <pub_tool_basics.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_machine.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

#include "formats/native/format.h"
#include "record/wire.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* What follows `start` in the text, or NULL if the text starts otherwise. */
static inline const HChar *after_start(const HChar *text, const HChar *start)
{
    SizeT length = VG_(strlen)(start);

    return VG_(strncmp)(text, start, length) ? NULL : text + length;
}

/* The program shares the tool's address space. */
static inline const UChar *guest_memory(Addr address)
{
    return (const UChar *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* False if the program's pointer is bad. */
static inline Bool read_guest(void *to, Addr from, SizeT size)
{
    if (!VG_(am_is_valid_for_client)(from, size, VKI_PROT_READ))
        return False;
    VG_(memcpy)(to, guest_memory(from), size);
    return True;
}

/* A system call of the tool's own. An error comes back as minus its number. */
static inline Word ask_kernel(UWord call, UWord a, UWord b, UWord c, UWord d, UWord e)
{
    register UWord r10 __asm__("r10") = d, r8 __asm__("r8") = e;

    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
                     : "rcx", "r11", "memory");
    return (Word)call;
}

/* output.c. Generated code writes at the cursor, and flushes first if that is past the limit. */
extern ULong *output_cursor, *output_limit;

void output_open(Int hub_fd);
/* Gets this process a ring of its own. False if nobody is listening. */
Bool output_join(ULong ticket);
ULong output_ticket(UInt fork); /* as wire_ticket() */
Int output_bequeath(void);      /* the hub's descriptor, which now stays open across an exec */
void output_leave(void);        /* sends the last buffer */
Bool output_flush(void);        /* False if nobody is listening. */
Bool output_drain(void);        /* Likewise. Flushes, and waits until all has been read. */
Bool output_post(Int fd);       /* Likewise. Sends a descriptor on this process's line. */
void output_note_running(Bool is_running); /* whether any thread may be */
void output_note_poll(void);
struct wire_mailbox *output_mailbox(ThreadId thread);
void output_event(enum wire_event event, const ULong *words, UInt count, const void *tail,
                  UInt tail_size);

#define SEND(event, ...)                                \
    output_event(event, (const ULong[]){ __VA_ARGS__ }, \
                 sizeof((const ULong[]){ __VA_ARGS__ }) / sizeof(ULong), NULL, 0)

static inline void send_bare(enum wire_event event)
{
    output_event(event, NULL, 0, NULL, 0);
}

/* segment.c: turns a straight run of instructions into a block and the code that reports it. */
void segment_start(IRSB *superblock, Int temp_count);
void segment_follow_arithmetic(IRTemp temp, const IRExpr *value);
void segment_add_instruction(Addr pc, UInt length);
void segment_add_access(enum native_access_kind kind, IRExpr *address, UInt size);
/* `taken` is a 64-bit atom that is 0 or 1, or NULL. With a `guard`, only if that holds. */
void segment_finish(enum native_block_kind kind, IRExpr *taken, IRExpr *guard);
/* The three that follow work on this superblock. segment_start() sets it too. */
void emit_into(IRSB *superblock);
void emit(IRStmt *statement);
IRTemp new_temporary(IRType type);
/* Appends a statement that computes `value`, and gives the atom that holds it. */
IRExpr *compute(IRExpr *value);

static inline IRExpr *constant(ULong value)
{
    return IRExpr_Const(IRConst_U64(value));
}

/* system/ stands in for the kernel and the processor. */
Bool system_take_option(const HChar *option);
void system_start(void);
void system_create_thread(ThreadId parent, ThreadId child);
/* Gives the number of the call to make, and changes the arguments to suit. */
UInt clone3_as_clone(UInt number, UWord *arguments);
UInt cpuid_hash(void); /* of all that CPUID shows */
void cpus_run_thread(ThreadId thread);
void file_limit_pass_on(void); /* to the next program */
Bool vdso_answer(ThreadId thread, const UWord *request, UWord *answer);

struct encoding;

Bool perf_take_option(const HChar *option);
/* The first is True if it has made the call in the kernel's place, and the second if it did. */
Bool perf_enter_kernel(ThreadId thread, UInt number, const UWord *arguments);
Bool perf_has_answered(ThreadId thread, Long *result);
void perf_leave_kernel(ThreadId thread, UInt number, const UWord *arguments, SysRes result);
void perf_start_running(ThreadId thread);
void perf_stop_running(ThreadId thread, ULong blocks);
UInt perf_translate(const struct encoding *encoding); /* its length, or 0. It must end its block */

/* allocators.c */
struct mapped_code {
    Addr start;
    SizeT size;
    ULong offset; /* in its file */
};

void allocators_find(const HChar *path, struct mapped_code place);
void allocators_forget(Addr start, SizeT size);

/* heap.c */
extern Bool heap_is_followed;

IRSB *heap_instrument(IRSB *block, Addr pc);
void heap_create_thread(ThreadId thread);
void heap_run_thread(ThreadId thread);
void heap_leave_kernel(ThreadId thread, UInt call, const UWord *arguments, SysRes result);

/* channels.c */
void channels_enter_kernel(ThreadId thread, UInt call, const UWord *arguments);
void channels_leave_kernel(ThreadId thread, UInt call, const UWord *arguments, SysRes result);
void channels_take_signal(ThreadId thread, Int signal, Bool on_other_stack);
void channels_finish(void);

/* exec.c */
void exec_start(void);
Bool exec_owns_option(const HChar *option);
const HChar *exec_program(void); /* the path that this program was started by */
void exec_note_debugger(void);

/* family.c */
extern Bool has_relatives; /* the recording has, or has had, other processes or programs */
extern Bool shares_memory; /* it has had a shared mapping that it could write */

void family_start(ULong ticket);
void family_finish(void);
void family_enter_kernel(UInt call, const UWord *arguments);
void family_leave_kernel(UInt call, const UWord *arguments, SysRes result);
void family_unmapped(Addr start, SizeT size);
void family_remapping(Addr from, Addr to, SizeT size);

/* spawn.c */
void spawn_enter_kernel(ThreadId thread, UInt call, const UWord *arguments);
void spawn_leave_kernel(UInt call, const UWord *arguments, SysRes result);

/* marks.c. The first two give an HRESULT. */
extern Bool marks_follow_stack;

Int marks_begin(Addr name);
Int marks_begin_formatted(Addr arguments, UWord count);
IRSB *marks_instrument(IRSB *in);

/* paging.c */
void paging_start_process(void); /* or program */
void paging_written(CorePart part, ThreadId thread, Addr start, SizeT size);
void paging_leave_kernel(UInt call, const UWord *arguments, SysRes result);

/* instrument.c */
IRSB *instrument(IRSB *in);

/* threads.c. Generated code adds the instructions of each block to the running thread's clock. */
extern ULong running_clock;
extern ThreadId highest_thread;

/* Whether there is anyone to keep in order with. */
static inline Bool has_company(void)
{
    return highest_thread > 1 || has_relatives;
}

void threads_switch(ThreadId thread);
void threads_create(ThreadId parent, ThreadId child);
void threads_exit(ThreadId thread);
void threads_enter_kernel(ThreadId thread, UInt call, const UWord *arguments);
void threads_leave_kernel(ThreadId thread, UInt call, const UWord *arguments);
void threads_forked(ThreadId survivor);

/* pacing.c */
void threads_start_running(ThreadId thread);
/* Waits for the answer to the event that was sent last. Other threads may run meanwhile. */
ULong threads_ask(ULong fallback);
/* How an atomic instruction makes its value. `lock add` of a register learns nothing of the old. */
enum { BY_EXCHANGE, BY_ARITHMETIC, BY_BLIND_ADDITION };
/* These three are called from generated code. */
ULong threads_must_yield(Addr address, ULong value, ULong arithmetic);
void threads_did_atomic(Addr address, ULong expected, ULong found, ULong value, ULong arithmetic);
void threads_spin(void);

#endif
