#include "core/access.h"
#include "core/fetch_range.h"
#include "core/parts.h"
#include "core/system.h"
#include "pmu/driver.h"
#include "policy/tage.h"

static void take_fill(struct core *core, const struct message *fill)
{
    if (fill->port == PORT_DATA)
        (void)core_take_line(core, fill);
    else if (fill->port == PORT_CODE)
        (void)l1_fill(&core->l1i, fill);
    else
        (void)tlb_continue_walk(fill->port == PORT_DATA_WALK ? &core->dtlb : &core->itlb, fill);
}

void core_receive(struct unit *unit, const struct message *message)
{
    struct core *core = CONTAINER_OF(unit, struct core, unit);

    if (message->kind == MESSAGE_SIGNAL || message->kind == MESSAGE_SIGNAL_LEVEL) {
        counters_take_signal(core, message);
        return;
    }
    unit->busy_until = unit->now + 1;
    switch (message->kind) {
    case MESSAGE_FILL:
        take_fill(core, message);
        break;
    case MESSAGE_PROBE_SHARE:
    case MESSAGE_PROBE_INVALIDATE:
        if (l1_probe(message->port == PORT_DATA ? &core->l1d : &core->l1i, message))
            core->stats[STAT_l1i_store_invalidations] += message->cause == CAUSE_OWN_STORE;
        break;
    case MESSAGE_WRITE_DONE:
        core->write_buffers.in_flight--;
        break;
    case MESSAGE_THREAD_RUN:
        core_take_thread(core, message->thread);
        if (core->thread->trace->system)
            core->thread->trace->system->on_arrival(core->thread->trace->system, core,
                                                    message->state);
        break;
    case MESSAGE_THREAD_PREEMPT:
        core->preempted = true;
        break;
    case MESSAGE_GPU_ANSWER:
        gpu_client_take_answer(core, message);
        break;
    case MESSAGE_REGISTER_REPLY:
        registers_take_reply(core, message);
        break;
    default:
        core_count_ops(core);
        monitor_receive(&core->monitor, message);
        core_switch_outbox(core);
    }
}

void core_init(struct core *core, unsigned index, const struct settings *settings,
               const struct page_map *pages, struct pool *pool, struct random random,
               const struct wiring *wiring)
{
    uint64_t *stats = core->stats;

    core->index = index;
    core->wiring = wiring;
    core->settings = *settings;
    core->uplink = (struct uplink){ .from = &core->unit,
                                    .to = wiring->l2s[index / settings->machine.cores_per_l2],
                                    .core = (uint8_t)index };
    l1_init(&core->l1i, PORT_CODE, settings, pool, random_split(&random), &core->uplink,
            stats + STAT_l1i_lookups);
    l1_init(&core->l1d, PORT_DATA, settings, pool, random_split(&random), &core->uplink,
            stats + STAT_l1d_lookups);
    tlb_init(&core->itlb, PORT_CODE_WALK, &settings->itlb, pages, pool, &core->uplink,
             stats + STAT_itlb_hits);
    tlb_init(&core->dtlb, PORT_DATA_WALK, &settings->dtlb, pages, pool, &core->uplink,
             stats + STAT_dtlb_hits);
    l1_use_tlb(&core->l1d, &core->dtlb);
    core->block_mask = fetch_block_mask(settings);
    core->piece_mask = access_piece_mask(settings);
    core->line_mask = settings->machine.line - 1;
    core->page_mask = low_bits(core->dtlb.map.page_shift);
    predictor_init(&core->predictor, &settings->branch, core->block_mask + 1, pool, stats);
    if (built_in_part(settings->branch.predictor) == PREDICTOR_TAGE) {
        struct prediction_policy tage = tage_new(&settings->branch, pool);

        predictor_use(&core->predictor, &tage);
    }
    counters_init(core);
    core->monitor.outbox = core->uplink.outbox =
        outbox_open(wiring->measurement->observers, index, pool);
    ibs_init(&core->ibs, &core->monitor, index, &stats[STAT_fetches], &core->dispatched,
             &core->uplink.far_processes, has_large_pages(&settings->page), random_split(&random));
}

void core_free(struct core *core)
{
    queue_free(&core->counters.pending_samples);
}

void core_program_counters(struct core *core, const struct requests *requests)
{
    driver_start(&core->monitor, requests);
    counters_subscribe_for_driver(core);
    ibs_start(&core->ibs, requests);
}

void core_start_measuring(struct core *core)
{
    core->counters.instructions_seen = core->stats[STAT_instructions];
    l1_start_measuring(&core->l1i);
    l1_start_measuring(&core->l1d);
}

void core_finish(struct core *core, uint64_t end_cycle)
{
    core_catch_up(core, end_cycle);
    core_count_ops(core);
    core_switch_outbox(core);
    counters_finish(core);
}

enum status core_check_identities(const struct core *core, struct error *error)
{
    const uint64_t *n = core->stats;
    const char *unit = core->monitor.name;
    uint64_t lost_slots = 0;

    for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
        lost_slots += n[STAT_lost_speculation + loss];
    TRY(l1_check_identities(&core->l1i, unit, error));
    TRY(l1_check_identities(&core->l1d, unit, error));
    TRY(l1_check_writebacks(&core->l1d, n[STAT_stores], unit, error));
    CHECK_IDENTITY(unit, core->state, CORE_HALTED, error);
    CHECK_IDENTITY(unit, n[STAT_instructions], n[STAT_dispatched_instructions], error);
    CHECK_IDENTITY(unit, n[STAT_branches], n[STAT_predictions], error);
    CHECK_IDENTITY(unit, n[STAT_cycles],
                   n[STAT_cycles_retiring] + n[STAT_cycles_front_end] +
                       n[STAT_cycles_bad_speculation] + n[STAT_cycles_core] + n[STAT_cycles_memory],
                   error);
    if (core->monitor.has & WIDE_CORE)
        CHECK_IDENTITY(unit, n[STAT_cycles] * core->settings.core.width,
                       n[STAT_slots_used] + n[STAT_slots_front_end] +
                           n[STAT_slots_bad_speculation] + n[STAT_slots_back_end],
                       error);
    CHECK_IDENTITY(unit, n[STAT_cycles] * core->settings.core.width,
                   n[STAT_slots_used] + lost_slots, error);
    CHECK_IDENTITY(unit, n[STAT_cycles_memory], attributed_memory_cycles(n), error);
    return STATUS_OK;
}
