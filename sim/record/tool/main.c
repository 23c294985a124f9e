/*
 * The tool's life cycle, and the events that do not come from instructions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/refusal.h"
#include "record/tool/tool.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_options.h>
#include <pub_tool_vkiscnums.h>
#include <valgrind.h>

#include <pmusim/pix3.h>

/* Valgrind has this, but keeps it out of its headers for tools. */
extern void VG_(discard_translations)(Addr start, ULong size, const HChar *who);

/* The linker sends two calls inside Valgrind here. NOLINTBEGIN(bugprone-reserved-identifier) */
IRSB *__real_do_iropt_BB(IRSB *block, void *specialise, void *is_precise,
                         VexRegisterUpdates updates, Addr address, VexArch architecture);
__typeof__(__real_do_iropt_BB) __wrap_do_iropt_BB;
ULong __wrap_vgPlain_di_notify_mmap(void);

static Bool instrumented, handles_faults;

/* A tool's usual hook comes after the optimiser, which removes loads that nothing uses. */
IRSB *__wrap_do_iropt_BB(IRSB *block, void *specialise, void *is_precise,
                         VexRegisterUpdates updates, Addr address, VexArch architecture)
{
    instrumented = True;
    if (handles_faults)
        updates = VexRegUpdAllregsAtMemAccess;
    return __real_do_iropt_BB(heap_instrument(marks_instrument(instrument(block)), address),
                              specialise, is_precise, updates, address, architecture);
}

/* No symbols are needed. Reading them is slow, and Valgrind 3.19 aborts on some of clang's. */
ULong __wrap_vgPlain_di_notify_mmap(void)
{
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static Long hub_fd = -1, ticket;

static IRSB *after_optimising(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                              const VexGuestExtents *extents, const VexArchInfo *host,
                              IRType guest_word, IRType host_word)
{
    (void)closure, (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
    tl_assert2(instrumented, "this build of Valgrind does not let its optimiser be wrapped");
    return block;
}

static void mapped(Addr start, SizeT size, Bool readable, Bool writable, Bool executable,
                   ULong debug_handle)
{
    const NSegment *mapping = executable ? VG_(am_find_nsegment)(start) : NULL;
    const HChar *path = mapping && mapping->kind == SkFileC ? VG_(am_get_filename)(mapping) : NULL;

    (void)readable, (void)writable, (void)debug_handle;
    /* The program may run one page of the tool, which is no module of its own. */
    if (path && mapping->ino != VG_(am_find_nsegment)((Addr)mapped)->ino) {
        const ULong words[] = { start, start + size, mapping->offset + (start - mapping->start) };

        output_event(WIRE_MODULE, words, 3, path, VG_(strlen)(path) + 1);
        if (heap_is_followed)
            allocators_find(path, (struct mapped_code){ start, size, words[2] });
    }
}

static void unmapped(Addr start, SizeT size)
{
    allocators_forget(start, size);
    family_unmapped(start, size);
}

/*
 * A handler may go back to the instruction that faulted, so every register must be up to date at
 * each access. That is slower, and so only for programs that have such a handler.
 */
static void note_signal_action(UWord signal, Addr action)
{
    if (handles_faults || !action || (signal != VKI_SIGSEGV && signal != VKI_SIGBUS))
        return;
    handles_faults = True;
    VG_(discard_translations)(0, ~0ULL >> 1, "pmusim");
}

static void before_syscall(ThreadId thread, UInt call, UWord *arguments, UInt count)
{
    (void)count;
    call = clone3_as_clone(call, arguments);
    threads_switch(thread);
    if (perf_enter_kernel(thread, call, arguments))
        return;
    refusal_enter_kernel(call, arguments);
    threads_enter_kernel(thread, call, arguments);
    channels_enter_kernel(thread, call, arguments);
    if (call == __NR_rt_sigaction)
        note_signal_action(arguments[0], arguments[1]);
    family_enter_kernel(call, arguments);
    spawn_enter_kernel(thread, call, arguments);
}

static void after_syscall(ThreadId thread, UInt call, UWord *arguments, UInt count, SysRes result)
{
    (void)count;
    call = clone3_as_clone(call, arguments);
    if (perf_has_answered(thread, &(Long){ 0 }))
        return;
    threads_leave_kernel(thread, call, arguments);
    channels_leave_kernel(thread, call, arguments, result);
    family_leave_kernel(call, arguments, result);
    paging_leave_kernel(call, arguments, result);
    heap_leave_kernel(thread, call, arguments, result);
    spawn_leave_kernel(call, arguments, result);
    perf_leave_kernel(thread, call, arguments, result);
}

static void create_thread(ThreadId parent, ThreadId child)
{
    threads_create(parent, child);
    heap_create_thread(child);
    system_create_thread(parent, child);
}

static void starts_running(ThreadId thread, ULong blocks)
{
    static Bool has_run;

    (void)blocks;
    threads_start_running(thread);
    if (!has_run)
        paging_start_process();
    has_run = True;
    heap_run_thread(thread);
    cpus_run_thread(thread);
    perf_start_running(thread);
}

/* A refused call goes into the trace as well, where the model refuses it again. */
static HRESULT configure(enum wire_bank bank, const UWord *indexes, UWord highest)
{
    HRESULT result = S_OK;

    SEND(WIRE_CONFIGURE, bank, indexes[0], indexes[1], indexes[2], indexes[3]);
    for (UInt i = 0; i < 4; i++)
        if (indexes[i] > highest)
            result = E_INVALIDARG;
    return (HRESULT)threads_ask((UInt)result);
}

static Bool answer_request(ThreadId thread, UWord *request, UWord *answer)
{
    static UWord capture_flags;
    HRESULT result = S_OK;

    threads_switch(thread);
    switch (request[0]) {
    case PMUSIM_REQUEST_BEGIN_EVENT:
        result = marks_begin(request[1]);
        break;
    case PMUSIM_REQUEST_BEGIN_FORMATTED:
        result = marks_begin_formatted(request[1], request[2]);
        break;
    case PMUSIM_REQUEST_END_EVENT:
        send_bare(WIRE_ENDREGION);
        break;
    case PMUSIM_REQUEST_RECORDING:
        SEND(WIRE_RECORDING, request[1] != 0);
        capture_flags = request[2];
        break;
    case PMUSIM_REQUEST_CAPTURE_STATE:
        *answer = capture_flags;
        return True;
    case PMUSIM_REQUEST_PMCS:
        result = configure(BANK_CORE, request + 1, 30);
        break;
    case PMUSIM_REQUEST_NBPMCS:
        result = configure(BANK_NB, request + 1, 9);
        break;
    case PMUSIM_REQUEST_L2IPMCS:
        result = configure(BANK_L2I, request + 1, 8);
        break;
    case PMUSIM_REQUEST_PMC_VALUE:
        SEND(WIRE_READ, request[1]);
        *answer = threads_ask(0);
        return True;
    default:
        return vdso_answer(thread, request, answer);
    }
    *answer = (UInt)result;
    return True;
}

static Bool take_option(const HChar *option)
{
    return VG_INT_CLO(option, "--hub-fd", hub_fd) || VG_INT_CLO(option, "--ticket", ticket) ||
           VG_BOOL_CLO(option, "--follow-stack", marks_follow_stack) ||
           VG_BOOL_CLO(option, "--follow-heap", heap_is_followed) || exec_owns_option(option) ||
           system_take_option(option) || perf_take_option(option);
}

static void print_usage(void)
{
    VG_(printf)("    --hub-fd=<n>  where `pmusim record` listens\n");
}

static void start(void)
{
    HChar version[16];
    ULong processor;

    if (hub_fd < 0) {
        VG_(fmsg)("this tool is started by `pmusim record`\n");
        VG_(exit)(1);
    }
    /* Chasing would run both arms of some branches. */
    VG_(clo_vex_control).guest_chase = False;
    output_open((Int)hub_fd);
    output_join(ticket);
    family_start(ticket);
    exec_start();
    complaints_capture();
    system_start();
    processor = cpuid_hash();
    VG_(sprintf)(version, "%d.%d", __VALGRIND_MAJOR__, __VALGRIND_MINOR__);
    output_event(WIRE_START, &processor, 1, version, VG_(strlen)(version) + 1);
    /* pmusim may have been killed before it had a keeper to end the program. */
    if (!output_flush() && !ticket)
        VG_(exit)(1);
}

static void finish(Int status)
{
    (void)status;
    channels_finish();
    family_finish();
}

static void describe_tool(void)
{
    VG_(details_name)("pmusim");
    VG_(details_description)("the recorder of pmusim");
    VG_(details_copyright_author)("GNU GPL, version 2 or later.");
    VG_(details_bug_reports_to)("the maintainers of pmusim");
    VG_(details_avg_translation_sizeB)(320);

    VG_(basic_tool_funcs)(start, after_optimising, finish);
    VG_(needs_command_line_options)(take_option, print_usage, print_usage);
    VG_(needs_client_requests)(answer_request);
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
    VG_(track_new_mem_startup)(mapped);
    VG_(track_new_mem_mmap)(mapped);
    VG_(track_die_mem_munmap)(unmapped);
    VG_(track_copy_mem_remap)(family_remapping);
    VG_(track_post_mem_write)(paging_written);
    VG_(track_pre_deliver_signal)(channels_take_signal);
    VG_(track_start_client_code)(starts_running);
    VG_(track_stop_client_code)(perf_stop_running);
    VG_(track_pre_thread_ll_create)(create_thread);
    VG_(track_pre_thread_ll_exit)(threads_exit);
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
