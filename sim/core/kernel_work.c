/* Counts and prices what retired instructions made the kernel do. None of it takes a core's time.
 */
#include "core/system.h"

#include "trace/kernel_log.h"

void core_count_kernel_work(struct core *core)
{
    const struct kernel_settings *prices = &core->settings.kernel;
    struct thread *thread = core->thread;
    struct kernel_work work;

    if (!thread || !thread->stream->kernel)
        return;
    thread->instructions_done += core->stats[STAT_instructions] - core->instructions_credited;
    core->instructions_credited = core->stats[STAT_instructions];
    while (kernel_log_take(thread->stream->kernel, thread->instructions_done, &work)) {
        const struct kernel_record record = {
            .pc = work.pc,
            .syscalls = work.is_syscall,
            .page_faults = work.page_faults,
            .cycles = work.is_syscall * prices->syscall + work.page_faults * prices->page_fault,
            .instructions_since = thread->instructions_done - work.instruction,
        };

        core->stats[STAT_syscalls] += record.syscalls;
        core->stats[STAT_page_faults] += record.page_faults;
        core->stats[STAT_kernel_cycles] += record.cycles;
        if (work.page_faults && thread->trace->system)
            thread->trace->system->on_page_faults(thread->trace->system, core, work.pc,
                                                  work.page_faults);
        if (core->is_observed)
            outbox_kernel(core->uplink.outbox, &record);
    }
}
