/* Tells the observers of a thread's allocations, as the instructions before each retire. */
#include "core/observed.h"

#include "trace/heap_log.h"

const struct heap_event *core_take_heap_event(struct core *core, uint64_t instructions)
{
    struct heap_log *log = core->thread->stream->heap;
    const struct heap_event *event;
    struct error error;

    log->instructions = instructions;
    if (heap_log_take(log, instructions, &event, &error) != STATUS_OK)
        fabric_fail(core->unit.fabric, &error);
    log->next.is_past_first_pass = core->thread->is_past_first_pass;
    return event;
}

/* An instruction is at least one op, so ops are counted again no later than the next event. */
void core_follow_heap(struct core *core)
{
    const struct thread *thread = core->thread;

    core->ops_to_heap_event = UINT64_MAX;
    if (!core_has_heap_to_follow(core))
        return;
    thread->stream->heap->distance = &core->ops_to_heap_event;
    for (const struct heap_event *event;
         (event = core_take_heap_event(core, thread->instructions_done));)
        outbox_heap(core->uplink.outbox, thread->id - thread->first_sibling, event);
    core->ops_to_heap_event = heap_log_distance(thread->stream->heap, thread->instructions_done);
}
