#include "core/observed.h"

#include "stats/calls.h"

_Static_assert((int)MAX_CORES <= MOST_OUTBOX_CORES && (int)MAX_MISS_BUFFERS <= REQUEST_TAGS &&
                   (int)MAX_WALKERS <= REQUEST_TAGS,
               "each request has a place for its position");

#define X(name) STAT_cycles_##name,
static const unsigned stat_of_stall[STALL_CAUSE_COUNT] = { STALL_CAUSES(X) };
#undef X

/* Slots go where their cycles do, so that an instruction has `core.width` for each of its cycles.
 */
static void tell_losses(struct core *core, uint64_t pc, uint64_t branch_pc)
{
    struct losses *losses = &core->losses;
    uint64_t refill =
        core->stats[STAT_cycles_bad_speculation] - core->told.stalls[STALL_bad_speculation];

    if (refill) {
        uint64_t slots =
            min_u64(refill * core->settings.core.width, losses->untold[SLOT_lost_speculation]);

        outbox_lose_slots(core->uplink.outbox, branch_pc, SLOT_lost_speculation, slots);
        losses->untold[SLOT_lost_speculation] -= slots;
    }
    FOR_EACH_BIT (loss, losses->untold_set) {
        outbox_lose_slots(core->uplink.outbox, pc, (enum loss)loss, losses->untold[loss]);
        losses->untold[loss] = 0;
    }
    losses->untold_set = 0;
}

void core_tell_stalls(struct core *core, uint64_t pc, uint64_t branch_pc)
{
    tell_losses(core, pc, branch_pc);
#pragma GCC unroll 8
    for (enum stall_cause cause = 0; cause < STALL_CAUSE_COUNT; cause++) {
        uint64_t cycles = core->stats[stat_of_stall[cause]] - core->told.stalls[cause];

        if (!cycles)
            continue;
        core->told.stalls[cause] += cycles;
        outbox_stall(core->uplink.outbox, cause == STALL_bad_speculation ? branch_pc : pc, cause,
                     cycles);
    }
    core->told.all_stalls += untold_stalls(core);
}

void core_tell_thread(struct core *core)
{
    struct outbox *outbox = core->uplink.outbox;
    struct call_follower *calls = calls_of(outbox);
    struct phase phase = core->wiring->workload->phase;

    core_follow_heap(core);
    if (!calls)
        return;
    outbox->thread = core->thread->id;
    outbox->core = (uint8_t)core->index;
    core->wiring->measurement->observers->of_cores[core->index] = outbox;
    calls->on_take_thread(calls, outbox, phase.pace != PACE_INSTANT, phase.kind == PHASE_SKIP);
}

void core_tell_signal(struct core *core)
{
    struct call_follower *calls = calls_of(core->uplink.outbox);

    if (calls) {
        core_count_ops(core);
        calls->on_signal(calls, core->uplink.outbox);
    }
}

void core_tell_wait(const struct core *core, uint32_t other, uint64_t signals)
{
    struct call_follower *calls = calls_of(core->uplink.outbox);

    if (calls)
        calls->on_wait(calls, core->uplink.outbox, other, signals);
}

void core_switch_outbox(struct core *core)
{
    uint64_t last_pc;

    if (!core->uplink.outbox)
        return;
    last_pc = core->engine->type->retired_op(core, 0)->pc;
    uplink_set_position(&core->uplink, core->uplink.outbox->retired - 1);
    core->uplink.outbox->stalled_address = 0;
    core_tell_stalls(core, last_pc, last_pc);
    core->is_observed = monitor_is_measuring(&core->monitor);
    outbox_switch(core->uplink.outbox, core->process_tag >> PROCESS_SHIFT, core->is_observed);
}
