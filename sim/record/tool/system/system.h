/*
 * The parts of the tool that stand in for the kernel and the processor.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef PMUSIM_RECORD_TOOL_SYSTEM_H
#define PMUSIM_RECORD_TOOL_SYSTEM_H

#include "record/tool/tool.h"
#include "settings/shown_machine.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

/* As Valgrind hands it to its own handlers. */
struct call {
    Word number;
    UWord arguments[8];
};

/* Results are the kernel's: a negative one is an error. */
static inline Long make_call(const struct call *call)
{
    const UWord *given = call->arguments;

    return ask_kernel(call->number, given[0], given[1], given[2], given[3], given[4]);
}

#define KERNEL(number, ...) make_call(&(struct call){ number, { __VA_ARGS__ } })

static inline void *guest_bytes(Addr address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* False if the program could not have written there. */
static inline Bool copy_to_guest(Addr address, const void *bytes, SizeT size)
{
    Bool is_valid = VG_(am_is_valid_for_client)(address, size, VKI_PROT_WRITE);

    if (is_valid)
        VG_(memcpy)(guest_bytes(address), bytes, size);
    return is_valid;
}

static inline Bool copy_from_guest(void *bytes, Addr address, SizeT size)
{
    Bool is_valid = VG_(am_is_valid_for_client)(address, size, VKI_PROT_READ);

    if (is_valid)
        VG_(memcpy)(bytes, guest_bytes(address), size);
    return is_valid;
}

/* system.c. What the rest of the tool calls is in tool.h. */
extern struct shown_machine shown;

void system_before_exec(ThreadId thread);

/* Each NAME_answer() gives True if it has answered the call in the kernel's place. */

/* address_space.c */
enum { STACK_UNIT = 128 << 10 }; /* what arguments and environment take is rounded up to this */

void address_space_move_heap(void);
void address_space_start(void);
Bool address_space_answer(const struct call *call, Long *result);

/* cpu_files.c: the text of the files that describe the machine. */
#define CPU_FOLDER "/sys/devices/system/cpu"
#define NODE_FOLDER "/sys/devices/system/node"

/* The paths are sorted so that those of a folder stand together. NULL past the last. */
const HChar *cpu_files_path(UInt index);
const HChar *cpu_files_text(const HChar *path); /* NULL if it is none of them */

/* cpuid.c */
struct processor {
    const HChar *vendor;
    HChar name[48];
    UInt family, model, stepping;
};

extern Bool shows_all_features; /* that can be run, though Jaguar lacks some */

struct processor cpuid_processor(void);
void cpuid_list_features(HChar *names);

/* cpus.c: where each thread may run. A set of cores is a mask. */
void cpus_start(ULong allowed); /* 0 for all */
void cpus_create_thread(ThreadId parent, ThreadId child);
void cpus_forked(ThreadId thread, Bool is_child);
ULong cpus_all(void);
ULong cpus_allowed(ThreadId thread);
UInt cpus_current(ThreadId thread);
Bool cpus_answer(ThreadId thread, const struct call *call, Long *result);
void cpus_name_newest_thread(Long host_id);

/* file_limit.c */
void file_limit_make_room(void); /* before Valgrind looks */
void file_limit_apply(void);     /* and after */
void file_limit_check_exec(void);
Bool file_limit_answer(const struct call *call, Long *result);

/* image.c */
UWord image_auxiliary_value(UWord type);

/* newer_code.c: programs that were built for a newer processor than the one shown. */
void newer_code_look_at_program(Int fd, ULong data_offset);
void newer_code_admit_program(void);
void newer_code_after_call(const struct call *call, Long result);

/* process_files.c. The first two give NULL for a path that needs no change. */
const HChar *process_files_program(const HChar *path); /* a link that stands in for it */
const HChar *process_files_text(const HChar *path, Word *size);
Bool process_files_list(const struct call *call, Long *result);

/* random.c. With a seed of 0 the host's random bytes are left alone. */
void random_start(ULong seed);
ULong random_next_seed(ThreadId thread);
void random_seed_thread(ThreadId thread, ULong seed);
void random_after_call(ThreadId thread, const struct call *call, Long result);

/* shown_files.c */
Bool shown_files_answer(const struct call *call, Long *result);
void shown_files_after_call(const struct call *call, Long result);

/* signals.c */
Bool signals_answer(const struct call *call, Long *result);
void signals_after_call(const struct call *call);

/* vdso.c */
Addr vdso_map(void);

#endif
