#include "functional/flow.h"

static NEVER_INLINE void read_kernel_log(struct flow *flow, const struct core *core,
                                         struct transfer *transfer)
{
    const struct thread *thread = core->thread;
    struct kernel_log log =
        thread->stream->kernel ? *thread->stream->kernel : (struct kernel_log){ 0 };
    size_t first = log.queue.first;
    struct kernel_work work;

    if (!flow->is_open) {
        flow->instructions = thread->instructions_done;
        flow->kernel_taken = log.taken;
        flow->is_open = true;
    }
    log.queue.first += flow->bytes_ahead;
    log.taken = flow->kernel_taken;
    while (kernel_log_take(&log, flow->instructions, &work)) {
        transfer->syscalls += work.is_syscall;
        transfer->page_faults += work.page_faults;
    }
    flow->bytes_ahead = log.queue.first - first;
    flow->kernel_taken = log.taken;
    if (kernel_log_take(&log, UINT64_MAX, &work))
        flow->kernel_due = work.instruction;
    else /* a live thread's log grows only while it is refilled */
        flow->kernel_due = thread->trace->live ? 0 : UINT64_MAX;
}

/* A flow's first transfer always comes here, since nothing is due at 0. */
NEVER_INLINE void flow_add_kernel_work(struct flow *flow, const struct core *core,
                                       struct transfer *transfer)
{
    const struct kernel_log *log = core->thread->stream->kernel;

    if (!flow->is_open || !log || log->queue.end - log->queue.first > flow->bytes_ahead)
        read_kernel_log(flow, core, transfer);
}

static void leave_last(struct flow *flow, const struct core *core, struct access_queue *queue,
                       uint64_t pc, uint32_t routine, uint64_t left, const struct queued *out)
{
    struct transfer *transfer = access_queue_add_transfer(queue);

    transfer->from = flow->last;
    flow_transfer(flow, core, transfer, pc, routine, left, out);
}

void flow_reach_op(struct flow *flow, const struct core *core, struct access_queue *queue,
                   uint64_t pc, uint64_t left, const struct queued *out)
{
    if (pc - flow->span.start >= flow->span.size) {
        const struct call_follower *calls = calls_of(core->uplink.outbox);

        flow->span = calls->find(calls, core->thread->process, pc);
    }
    if (flow->span.routine != flow->routine)
        leave_last(flow, core, queue, pc, flow->span.routine, left, out);
}

void flow_close(struct flow *flow, const struct core *core, struct access_queue *queue)
{
    if (!flow->is_open)
        return;
    leave_last(flow, core, queue, 0, NO_ROUTINE, 0, queue->next);
    *flow = (struct flow){ 0 };
}
