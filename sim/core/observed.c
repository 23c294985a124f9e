#include "core/observed.h"

_Static_assert((int)MAX_CORES <= MOST_OUTBOX_CORES && (int)MAX_MISS_BUFFERS <= REQUEST_TAGS &&
                   (int)MAX_WALKERS <= REQUEST_TAGS,
               "each request has a place for its position");

#define X(name) STAT_cycles_##name,
static const unsigned stat_of_stall[STALL_CAUSE_COUNT] = { STALL_CAUSES(X) };
#undef X

/* Slots go where their cycles do, so that an instruction has `core.width` for each of its own. */
static void tell_refill(struct core *core, uint64_t number, uint64_t pc)
{
    uint64_t *lost = &core->losses.untold[SLOT_lost_speculation], cycles = untold_refill(core);
    uint64_t slots = min_u64(cycles * core->settings.core.width, *lost);

    *lost -= slots;
    core->losses.untold_set &= *lost ? UINT64_MAX : ~bit(SLOT_lost_speculation);
    core->told.stalls[STALL_bad_speculation] += cycles;
    outbox_stall(core->uplink.outbox, (struct stall_record){ .pc = pc,
                                                             .cycles = cycles,
                                                             .slots = slots,
                                                             .position = (uint32_t)number,
                                                             .cause = STALL_bad_speculation,
                                                             .loss = SLOT_lost_speculation });
}

/* Each record takes one cause and one loss, and most stalls have no more. */
static void tell_rest(struct core *core, uint64_t number, uint64_t pc, uint64_t address)
{
    uint64_t causes = 0, losses = core->losses.untold_set;

#pragma GCC unroll 8
    for (enum stall_cause cause = 0; cause < STALL_CAUSE_COUNT; cause++)
        causes |= (uint64_t)(core->stats[stat_of_stall[cause]] != core->told.stalls[cause])
                  << cause;
    for (; causes | losses; causes &= causes - 1, losses &= losses - 1) {
        /* Once either set is empty, its last member stands in, with nothing left to tell. */
        unsigned cause = lowest_bit(causes | bit(STALL_CAUSE_COUNT - 1));
        unsigned loss = lowest_bit(losses | bit(LOSS_COUNT - 1));
        uint64_t total = core->stats[stat_of_stall[cause]];

        outbox_stall(core->uplink.outbox,
                     (struct stall_record){ pc, address, total - core->told.stalls[cause],
                                            core->losses.untold[loss], (uint32_t)number,
                                            (uint8_t)cause, (uint8_t)loss });
        core->told.stalls[cause] = total;
        core->losses.untold[loss] = 0;
    }
    core->losses.untold_set = 0;
    core->told.all_stalls += untold_stalls(core);
}

void core_tell_stalls(struct core *core, uint64_t number, const struct op *op,
                      const struct op *before)
{
    if (untold_refill(core))
        tell_refill(core, number - (before->branch != 0), before->branch ? before->pc : op->pc);
    tell_rest(core, number, op->pc, op->flags & OP_ACCESS ? op->address : 0);
}

void core_tell_thread(struct core *core)
{
    struct outbox *outbox = core->uplink.outbox;
    struct phase phase = core->wiring->workload->phase;

    core_follow_heap(core);
    if (!calls_of(outbox))
        return;
    outbox->core = (uint8_t)core->index;
    core->wiring->measurement->observers->of_cores[core->index] = outbox;
    outbox_take_thread(outbox, core->thread->id,
                       (struct thread_taking){ .is_timed = phase.pace != PACE_INSTANT,
                                               .skips = phase.kind == PHASE_SKIP });
}

void core_tell_signal(struct core *core)
{
    if (calls_of(core->uplink.outbox))
        core_count_ops(core);
    outbox_signal(core->uplink.outbox);
}

void core_switch_outbox(struct core *core)
{
    struct op last = { 0 };

    if (!core->uplink.outbox)
        return;
    last.pc = core->engine->type->retired_op(core, 0)->pc;
    uplink_set_position(&core->uplink, core->uplink.outbox->retired - 1);
    core_tell_stalls(core, core->uplink.outbox->position, &last, &last);
    core->is_observed = monitor_is_measuring(&core->monitor);
    outbox_switch(core->uplink.outbox, core->process_tag >> PROCESS_SHIFT, core->is_observed);
}
