/* The core's side of its counters: signals from the L2s, and overflow samples. */
#include "core/parts.h"
#include "stats/calls.h"
#include "stats/tables.h"

#include <string.h>

enum { OWN, ANYONE, WHOSE_COUNT };

static struct core *core_of(struct monitor *monitor)
{
    return CONTAINER_OF(monitor, struct core, monitor);
}

static void reconsider(struct core *core)
{
    struct core_counters *counters = &core->counters;

    counters->every_cycle = core->monitor.stepping || counters->watching || core->passages ||
                            counters->level_mask[OWN] || counters->level_mask[ANYONE] ||
                            queue_length(&counters->pending_samples);
    counters->instructions_seen = core->stats[STAT_instructions];
}

/* Whether it is kept only once a counter asks for it. */
static bool is_watched(unsigned stat)
{
#define X(name, ...) || stat == STAT_##name
    return false WATCHED_STATS(X);
#undef X
}

/* A subscription only ever grows, so that every rise of a level is followed by its fall. */
static void subscribe(struct core *core, const struct signal *signal)
{
    uint64_t *masks = core->counters.subscription, own = masks[OWN], anyone = masks[ANYONE];

    for (unsigned term = 0; term < signal->term_count; term++) {
        unsigned stat = signal->terms[term].index, remote = stat - CORE_STAT_COUNT;

        core->counters.watching |= is_watched(stat);
        if (remote < REMOTE_SIGNALS)
            masks[remote / L2_STAT_COUNT] |= l2_stat_bit(remote % L2_STAT_COUNT);
    }
    for (unsigned i = 0;
         i < core->wiring->l2_count && (own != masks[OWN] || anyone != masks[ANYONE]); i++)
        unit_send(&core->unit, core->wiring->l2s[i],
                  &(struct message){ .kind = MESSAGE_SUBSCRIBE,
                                     .core = (uint8_t)core->index,
                                     .address = masks[OWN],
                                     .value = masks[ANYONE] },
                  0);
}

/* Before the run, since a sleeping core rotates its events late and could not send in time. */
void counters_subscribe_for_driver(struct core *core)
{
    for (unsigned i = 0; i < core->monitor.tally_count; i++) {
        const struct tally *tally = &core->monitor.tallies[i];
        struct selection selection = selector_decode(tally->selector);
        struct signal signal;

        if (!bank_compile(tally->bank, &selection, &signal))
            subscribe(core, &signal);
    }
}

static void on_reprogram(struct monitor *monitor)
{
    for (const struct bank *bank = monitor->banks; bank < monitor->banks + monitor->bank_count;
         bank++)
        for (unsigned i = 0; i < bank->in_use; i++)
            subscribe(core_of(monitor), &bank->counters[i].signal);
    reconsider(core_of(monitor));
}

void counters_take_signal(struct core *core, const struct message *signal)
{
    struct core_counters *counters = &core->counters;
    uint64_t *level = &counters->levels[signal->tag];

    if (signal->kind == MESSAGE_SIGNAL) {
        core->stats[CORE_STAT_COUNT + signal->tag] += signal->value;
    } else if (core->unit.fabric->pace != PACE_INSTANT && (*level || signal->value == 1)) {
        /* A fall with nothing raised belongs to a rise from before the subscription. */
        *level += signal->value;
        counters->level_mask[signal->tag / L2_STAT_COUNT] |=
            l2_stat_bit(signal->tag % L2_STAT_COUNT);
        counters->every_cycle = true;
    }
}

/* Samples that come while the handler runs restart it. To queue them could go on for ever. */
void counters_interrupt(struct core *core)
{
    uint64_t cost = core->settings.pmu.interrupt_cycles;

    core->stats[STAT_interrupts]++;
    if (cost && core->unit.fabric->pace != PACE_INSTANT)
        core->held_until = max_u64(core->held_until, core->unit.now + 1 + cost);
}

/* 0 if the counter is the driver's. */
static uint32_t msr_for_handler(const struct monitor *monitor, const struct counter *counter)
{
    for (const struct bank *bank = monitor->banks; bank < monitor->banks + monitor->bank_count;
         bank++)
        for (unsigned i = 0; i < bank->in_use && bank->taken_over; i++)
            if (&bank->counters[i] == counter)
                return msr_at(&bank->type->counters, i);
    return 0;
}

/*
 * A sample belongs to the instruction whose retirement caused the overflow, or, in a cycle when
 * nothing retired, to the next one that does. The skid moves it on from there.
 */
static void on_overflow(struct monitor *monitor, const struct counter *counter, uint64_t cycle,
                        uint64_t surplus)
{
    struct core *core = core_of(monitor);
    uint64_t total = core->stats[STAT_instructions];
    uint64_t retired = total - core->counters.instructions_seen;
    uint64_t instruction = retired ? total - min_u64(surplus, retired - 1) : total + 1;
    struct message sample = { .cycle = cycle,
                              .note = counter->name,
                              .value = instruction + core->settings.pmu.skid,
                              .thread = msr_for_handler(monitor, counter),
                              .state = monitor_is_measuring(monitor) };

    unit_enqueue(&core->unit, &core->counters.pending_samples, &sample);
}

static uint64_t period_of(const struct monitor *monitor, const char *event)
{
    for (unsigned i = 0; event && i < monitor->tally_count; i++)
        if (monitor->tallies[i].period && !strcmp(monitor->tallies[i].name.text, event))
            return monitor->tallies[i].period;
    return 0;
}

static void store_sample(struct core *core, const struct message *sample, const struct op *op)
{
    struct sink *sink = core->wiring->measurement->sink;
    bool has_pc = op && (op->flags & OP_HAS_PC);
    uint64_t pc = has_pc ? op->pc : 0, period = period_of(&core->monitor, sample->note);
    struct callers_text callers;

    if (!sample->state)
        return;
    sink->add_row(
        sink, &samples_table,
        (struct value[]){ integer_value(core->index),
                          integer_or_null(core->monitor.has & TIMING, sample->cycle),
                          text_value(sample->note), integer_or_null(has_pc, pc),
                          text_value(outbox_callers_text(core->monitor.outbox, pc, &callers)),
                          integer_value(core->uplink.thread), integer_or_null(period, period) });
    if (core->monitor.outbox && sample->note)
        outbox_sample(core->monitor.outbox,
                      &(struct sample){ .kind = SAMPLE_OVERFLOW, .event = sample->note, .pc = pc });
}

static const struct op *retired_instruction(const struct core *core, uint64_t back)
{
    for (uint64_t age = 0;; age++) {
        const struct op *op = core->engine->type->retired_op(core, age);

        if (!(op->flags & OP_NOT_LAST) && !back--)
            return op;
    }
}

static void deliver_samples(struct core *core)
{
    struct queue *pending = &core->counters.pending_samples;
    uint64_t total = core->stats[STAT_instructions];

    /* Samples fall due nearly in order: only those of one cycle can be out of it. */
    for (uint32_t i = pending->head;
         i < pending->tail && pending->items[i].value <= total + core->settings.core.retire_width;
         i++) {
        const struct message sample = pending->items[i];
        const struct op *op;

        if (sample.value > total)
            continue;
        op = retired_instruction(core, total - sample.value);
        store_sample(core, &sample, op);
        counters_interrupt(core);
        queue_remove(pending, i);
        if (sample.thread)
            measurement_interrupt(core->wiring->measurement, core->index, sample.thread,
                                  op->flags & OP_HAS_PC ? op->pc : 0);
    }
}

void counters_step(struct core *core, uint64_t first_cycle, uint64_t cycles)
{
    struct core_counters *counters = &core->counters;

    for (size_t whose = 0; whose < WHOSE_COUNT; whose++) {
        FOR_EACH_BIT (first, counters->level_mask[whose]) {
            for (size_t stat = first; stat < L2_STAT_COUNT; stat += 64) {
                size_t signal = whose * L2_STAT_COUNT + stat;

                core->stats[CORE_STAT_COUNT + signal] += counters->levels[signal] * cycles;
            }
        }
    }
    if (core->monitor.stepping)
        monitor_step(&core->monitor, first_cycle, cycles, core->state == CORE_HALTED);
    if (counters->instructions_seen != core->stats[STAT_instructions])
        deliver_samples(core);
    reconsider(core);
}

/* Samples that the thread ended too soon to take have no instruction. */
void counters_finish(struct core *core)
{
    while (queue_length(&core->counters.pending_samples)) {
        struct message sample = queue_pop(&core->counters.pending_samples);

        store_sample(core, &sample, NULL);
    }
}

void counters_init(struct core *core)
{
    struct monitor *monitor = &core->monitor;
    const struct workload *workload = core->wiring->workload;
    bool large_pages = has_large_pages(&core->settings.page);
    const struct signal_group groups[] = {
        { .prefix = "own.", .set = &l2_stat_set, .first = CORE_STAT_COUNT },
        { .prefix = "any.",
          .set = &l2_stat_set,
          .first = CORE_STAT_COUNT + L2_STAT_COUNT,
          .outlasts_halt = true },
        { .prefix = "small.", .set = &core_stat_set, .always_zero = large_pages },
        { .prefix = "large.", .set = &core_stat_set, .always_zero = !large_pages },
        { .prefix = "last_l2.",
          .set = &core_stat_set,
          .always_zero = cluster_count(&core->settings) },
        { .prefix = "", .set = &core_stat_set },
    };

    monitor_init(monitor, core->wiring->measurement, &core->unit, &core_stat_set, core->stats,
                 "core%u", core->index);
    monitor->elapsed = &core->accounted;
    /* What any trace has, until a thread that lacks it runs here. */
    for (uint32_t id = 0; id < workload->thread_count; id++)
        monitor->has |= workload->threads[id].trace->features;
    monitor->on_overflow = on_overflow;
    monitor->on_reprogram = on_reprogram;
    for (size_t i = 0; i < ARRAY_LEN(groups); i++)
        monitor_add_signals(monitor, groups[i]);
}
