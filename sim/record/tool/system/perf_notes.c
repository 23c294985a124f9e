/*
 * Tells the model what Linux would know: threads' ids and names, and what is mapped where.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

#include <pub_tool_libcfile.h>
#include <pub_tool_libcproc.h>

enum { LONGEST_NAME = 15, MOST_FIRST_SEGMENTS = 256 };

static Addr heap_start, heap_end;

static void note_name(enum perf_word word, const HChar *name)
{
    output_event(WIRE_PERF, &(ULong){ word }, 1, name, VG_(strlen)(name) + 1);
}

/* `path` is for memory that has no file. */
static void note_mapping(Addr start, SizeT size, UInt sharing, const HChar *path)
{
    const NSegment *segment = VG_(am_find_nsegment)(start);
    const HChar *file = segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    ULong words[MAPPING_PATH] = { NOTE_MAPPING };

    if (!segment)
        return;
    words[MAPPING_START] = start;
    words[MAPPING_SIZE] = VG_PGROUNDUP(size);
    words[MAPPING_OFFSET] = file ? segment->offset + (start - segment->start) : start;
    words[MAPPING_PROTECTION] = (segment->hasR ? VKI_PROT_READ : 0) |
                                (segment->hasW ? VKI_PROT_WRITE : 0) |
                                (segment->hasX && (file || *path == '/') ? VKI_PROT_EXEC : 0);
    words[MAPPING_FLAGS] = sharing;
    words[MAPPING_DEVICE] = file ? segment->dev : 0;
    words[MAPPING_INODE] = file ? segment->ino : 0;
    path = file ? file : path;
    output_event(WIRE_PERF, words, COUNT_OF(words), path, VG_(strlen)(path) + 1);
}

static void note_identity(void)
{
    SEND(WIRE_PERF, NOTE_IDENTITY, VG_(getpid)(), VG_(gettid)());
}

void notes_start_program(ThreadId thread)
{
    const Addr stack_end = VG_PGROUNDUP(VG_(thread_get_stack_max)(thread));
    const Addr stack = VG_PGROUNDDN(VG_(get_SP)(thread));
    const ULong tool = VG_(am_find_nsegment)((Addr)notes_start_program)->ino;
    Addr starts[MOST_FIRST_SEGMENTS];
    const Int count = VG_(am_get_segment_starts)(SkFileC | SkAnonC, starts, COUNT_OF(starts));

    note_identity();
    note_name(NOTE_EXEC, VG_(basename)(exec_program()));
    for (Int i = 0; i < count; i++) {
        const NSegment *segment = VG_(am_find_nsegment)(starts[i]);

        if (segment->start <= stack && stack <= segment->end)
            note_mapping(segment->start, stack_end - segment->start, VKI_MAP_PRIVATE, "[stack]");
        else if (segment->kind != SkFileC || segment->ino != tool)
            note_mapping(segment->start, segment->end + 1 - segment->start, VKI_MAP_PRIVATE,
                         "//anon");
    }
}

static void note_break(Addr end)
{
    if (!heap_start)
        heap_start = heap_end = VG_PGROUNDDN(end);
    if (end > heap_end + VKI_PAGE_SIZE)
        note_mapping(heap_start, (heap_end = end) - heap_start, VKI_MAP_PRIVATE, "[heap]");
}

static void note_new_name(void)
{
    HChar name[LONGEST_NAME + 1] = "";

    KERNEL(__NR_prctl, VKI_PR_GET_NAME, (UWord)name);
    note_name(NOTE_NAME, name);
}

void notes_leave_kernel(UInt number, const UWord *arguments, UWord result)
{
    switch (number) {
    case __NR_clone:
    case __NR_fork:
    case __NR_vfork:
        if (result)
            SEND(WIRE_PERF, NOTE_CHILD, result);
        else
            note_identity();
        break;
    case __NR_mmap:
        note_mapping(result, arguments[1],
                     arguments[3] & VKI_MAP_SHARED ? VKI_MAP_SHARED : VKI_MAP_PRIVATE, "//anon");
        break;
    case __NR_mprotect:
        note_mapping(arguments[0], arguments[1], VKI_MAP_PRIVATE, "//anon");
        break;
    case __NR_nanosleep:
    case __NR_clock_nanosleep:
        SEND(WIRE_PERF, NOTE_SLEPT);
        break;
    case __NR_brk:
        note_break(result);
        break;
    case __NR_prctl:
        if (arguments[0] == VKI_PR_SET_NAME)
            note_new_name();
        break;
    default:
        break;
    }
}
