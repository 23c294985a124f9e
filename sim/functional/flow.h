/*
 * Notes where a core passes from one routine to another, for whoever follows calls. Transfers
 * travel beside the access queue's entries, so the back half's hot loop never meets them.
 */
#ifndef PMUSIM_FUNCTIONAL_FLOW_H
#define PMUSIM_FUNCTIONAL_FLOW_H

#include "core/core.h"
#include "functional/access_queue.h"
#include "trace/kernel_log.h"

/* All zeros, for good, if no one follows calls. */
struct flow {
    uint32_t routine;      /* that the core is in; NO_ROUTINE after a call or a return */
    bool is_open;          /* ops have run since the last flow_close() */
    uint64_t mark;         /* less the engine's `left`: the instructions since the last transfer */
    struct departure last; /* as the last loop over blocks or ops left it */
    struct routine_span span; /* around the last op that came in no block */

    /* The thread's kernel log is read ahead of the core's own reading of it. */
    uint64_t instructions, kernel_due;
    size_t bytes_ahead;
    struct kernel_work kernel_taken;
};

/* Adds the kernel's work for the instructions so far. */
void flow_add_kernel_work(struct flow *flow, const struct core *core, struct transfer *transfer);

/*
 * Ends a stretch, with a new transfer whose `from` is filled in. `left` counts down as instructions
 * start, and `out` is the next entry.
 */
ALWAYS_INLINE void flow_transfer(struct flow *flow, const struct core *core,
                                 struct transfer *transfer, uint64_t pc, uint32_t routine,
                                 uint64_t left, const struct queued *out)
{
    transfer->pc = pc;
    transfer->routine = routine;
    transfer->position = queued_position(out);
    transfer->instructions = flow->mark - left;
    transfer->page_faults = transfer->syscalls = 0;
    transfer->core = (uint8_t)core->index;
    flow->instructions += transfer->instructions;
    flow->mark = left;
    if (UNLIKELY(flow->instructions >= flow->kernel_due))
        flow_add_kernel_work(flow, core, transfer);
}

/* The part of flow_follow_op() for an op that may be in another routine. */
void flow_reach_op(struct flow *flow, const struct core *core, struct access_queue *queue,
                   uint64_t pc, uint64_t left, const struct queued *out);

/* For an op that comes in no block, before it runs. */
ALWAYS_INLINE void flow_follow_op(struct flow *flow, const struct core *core,
                                  struct access_queue *queue, const struct op *op, uint64_t left,
                                  const struct queued *out)
{
    if (UNLIKELY(op->pc - flow->span.start >= flow->span.size ||
                 flow->span.routine != flow->routine))
        flow_reach_op(flow, core, queue, op->pc, left, out);
    flow->last = departure_of(op, op->flags & OP_ACCESS ? op->address : flow->last.slot);
    flow->routine = is_call_or_return(op->branch) ? NO_ROUTINE : flow->span.routine;
}

/* Before the queue is drained. The thread may then leave the core. */
void flow_close(struct flow *flow, const struct core *core, struct access_queue *queue);

#endif
