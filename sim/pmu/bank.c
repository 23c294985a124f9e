#include "pmu/bank.h"

#include "pmu/monitor.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

static uint64_t total_of(const struct bank *bank, const struct counter *counter)
{
    const struct monitor *monitor = bank->monitor;

    return monitor->measurement->live ? signal_total(&counter->signal, monitor->stats) : 0;
}

static uint64_t take_events(const struct bank *bank, struct counter *counter)
{
    uint64_t before = counter->seen;

    counter->seen = total_of(bank, counter);
    return counter->seen - before;
}

static bool ring_is_counted(const struct bank *bank, const struct counter *counter)
{
    return counter->selection.rings >> bank->monitor->ring & 1;
}

static void add(const struct bank *bank, struct counter *counter, uint64_t amount)
{
    counter->value = (counter->value + amount) & low_bits(bank->type->width);
    if (counter->tally)
        counter->tally->sums[TALLY_RAW] += amount;
}

void bank_sync(struct bank *bank)
{
    struct monitor *monitor = bank->monitor;
    uint64_t now[2] = { monitor->stats[0], *monitor->elapsed }, passed[2] = { 0, 0 };

    bank->has_seen_kernel |= monitor->ring != USER_RING;
    for (unsigned base = 0; base < 2 && monitor->measurement->live; base++) {
        passed[base] = now[base] - bank->synced_at[base];
        bank->synced_at[base] = now[base];
    }
    for (unsigned i = 0; i < bank->in_use; i++) {
        struct counter *counter = &bank->counters[i];

        if (!counter->stepped) {
            uint64_t events = take_events(bank, counter);

            add(bank, counter, ring_is_counted(bank, counter) ? events : 0);
        }
        if (counter->tally) {
            uint64_t elapsed = passed[counter->tally->counts_while_halted];

            counter->tally->sums[TALLY_RUNNING] += elapsed;
            if (counter->tally->origin == TALLY_TRACE)
                counter->tally->sums[TALLY_ENABLED] += elapsed;
        }
    }
    for (unsigned i = 0; i < monitor->tally_count && !bank->taken_over; i++)
        if (monitor->tallies[i].bank == bank)
            monitor->tallies[i].sums[TALLY_ENABLED] +=
                passed[monitor->tallies[i].counts_while_halted];
}

/* The increment for the whole span. */
static uint64_t apply_threshold(const struct bank *bank, struct counter *counter, uint64_t events,
                                uint64_t cycles, bool halted)
{
    const struct selection *selection = &counter->selection;
    uint64_t each = cycles == 1 ? events : events / cycles;
    bool holds = ring_is_counted(bank, counter), held = counter->condition_held;

    if (!selection->threshold && !selection->edge)
        return holds ? events : 0;
    if (selection->threshold && selection->invert)
        holds = holds && each < selection->threshold && !halted;
    else
        holds = holds && each >= max_u64(selection->threshold, 1);
    counter->condition_held = holds;
    return !holds ? 0 : selection->edge ? !held : cycles;
}

static void add_with_interrupts(struct bank *bank, struct counter *counter, uint64_t amount,
                                uint64_t first_cycle, uint64_t cycles)
{
    uint64_t each = max_u64(amount / cycles, 1), done = 0, room;

    while ((room = bit(bank->type->width) - counter->value) <= amount - done) {
        add(bank, counter, room);
        done += room;
        /* The driver's handler reloads at once, so -e loses no sample. A trace has no handler. */
        if (counter->tally && counter->tally->period)
            counter->value = bit(bank->type->width) - counter->tally->period;
        bank->monitor->on_overflow(bank->monitor, counter, first_cycle + (done - 1) / each,
                                   amount - done);
    }
    add(bank, counter, amount - done);
}

void bank_step(struct bank *bank, uint64_t first_cycle, uint64_t cycles, bool halted)
{
    for (unsigned i = 0; i < bank->in_use; i++) {
        struct counter *counter = &bank->counters[i];
        uint64_t amount;

        if (!counter->stepped)
            continue;
        amount = apply_threshold(bank, counter, take_events(bank, counter), cycles, halted);
        if (amount && counter->selection.interrupt)
            add_with_interrupts(bank, counter, amount, first_cycle, cycles);
        else
            add(bank, counter, amount);
    }
}

/* Those that the default sets, though no mask counts anything for them. */
static unsigned spare_bits(const struct event *event)
{
    unsigned bits = event->default_mask;

    for (const struct event_mask *mask = event->masks; mask->name; mask++)
        if (!mask->signal || *mask->signal)
            bits &= ~(unsigned)mask->bits;
    return bits;
}

const char *bank_compile(const struct bank *bank, const struct selection *selection,
                         struct signal *signal)
{
    const struct event *event = bank_event(bank->type, selection->code);
    const struct signal_map *map = &bank->monitor->signals;
    unsigned known_bits = 0;
    bool known_mask = false;

    signal->term_count = 0;
    signal->outlasts_halt = false;
    signal->needs = selection->threshold || selection->edge ? TIMING : ALWAYS;
    if (!event)
        return "not modelled: the bank has no such event";
    if (event->fidelity == NOT_MODELLED)
        return strstr(event->meaning, "not modelled");
    signal->needs |= event->needs;
    if (selection->mask & event->code_mask && !(selection->mask & event->data_mask))
        signal->needs |= PCS;
    if (!event->masks)
        signal_add(signal, map, event->signal, selection->slices);
    for (const struct event_mask *mask = event->masks; mask && mask->name; mask++) {
        if (!mask_is_selected(event, mask, selection->mask))
            continue;
        if (!mask->signal)
            return "not modelled: nothing in the model answers to part of that unit mask";
        signal_add(signal, map, mask->signal, selection->slices);
        known_mask = true;
        known_bits |= mask->bits;
    }
    if (!event->exclusive_masks)
        known_mask = !event->masks || !(selection->mask & ~(known_bits | spare_bits(event)));
    return known_mask ? NULL : "not modelled: the model does not know that unit mask";
}

unsigned selection_needs(const struct selection *selection, const struct signal *signal)
{
    if (!selection->rings || selection->rings & RING_3)
        return signal->needs;
    return signal->needs | TRACE_KERNEL | (signal->needs & ACCESSES ? TRACE_KERNEL_ACCESSES : 0);
}

const char *bank_why_unknown(const struct bank *bank, unsigned needs)
{
    unsigned has = bank->monitor->has;
    const char *why = why_not_modelled(needs, has | TRACE_WHOLE_KERNEL);

    if (why || !(needs & ~has & TRACE_WHOLE_KERNEL))
        return why;
    if (has & TRACE_KERNEL)
        return "not modelled: the trace lacks its kernel's loads and stores";
    return bank->has_seen_kernel ? NULL : "not modelled: the trace holds no kernel code";
}

static void select_event(struct bank *bank, unsigned index, const struct selection *selection)
{
    struct counter *counter = &bank->counters[index];
    const struct event *event = bank_event(bank->type, selection->code);

    counter->selection = *selection;
    counter->condition_held = false;
    counter->unmodelled = NULL;
    counter->signal.term_count = counter->signal.needs = 0;
    if (selection->rings) {
        counter->unmodelled = bank_compile(bank, selection, &counter->signal);
        if (event && event->only_counters && !(event->only_counters >> index & 1))
            counter->unmodelled = "not modelled: the event is undefined on this counter";
        /* Addresses may yet be fed, so their lack is judged when the counter is read. */
        if (!counter->unmodelled)
            counter->unmodelled = why_not_modelled(counter->signal.needs, bank->monitor->has | PCS);
        counter->needs |= selection_needs(selection, &counter->signal);
    }
    if (counter->unmodelled) {
        counter->signal.term_count = 0;
        counter->spoilt = counter->unmodelled;
    }
    /* An overflow only widens the count for an event that -e is not sampling. */
    counter->selection.interrupt &= bank->taken_over || (counter->tally && counter->tally->period);
    counter->stepped = selection->rings && !counter->unmodelled &&
                       (selection->threshold || selection->edge || counter->selection.interrupt);
    counter->seen = total_of(bank, counter);
}

static void write_control(struct bank *bank, unsigned control, uint64_t value)
{
    bank->controls[control] = value;
    /* One control register may gate or steer other counters than its own. */
    for (unsigned i = 0; i < bank->type->counters.count; i++) {
        struct selection selection = bank->type->decode(bank->controls, i);

        if (i == control || selection.selector != bank->counters[i].selection.selector ||
            selection.rings != bank->counters[i].selection.rings)
            select_event(bank, i, &selection);
    }
    monitor_reconsider(bank->monitor);
}

static const char *why_count_is_unknown(const struct bank *bank, const struct counter *counter)
{
    const struct measurement *measurement = bank->monitor->measurement;
    const char *why = counter->spoilt ? counter->spoilt : bank_why_unknown(bank, counter->needs);

    if (!measurement->live)
        return READ_TOO_SOON;
    return why ? why : why_unreadable(measurement, counter->needs);
}

static bool is_metric(const struct bank *bank, unsigned index)
{
    return bank->type->first_metric && index >= bank->type->first_metric;
}

/* Each byte is a share of all slots, out of 255. The first four kinds make up all of them. */
static struct register_result read_metrics(const struct bank *bank, const struct counter *metrics)
{
    struct register_result result = { .fault = false };
    uint64_t slots = 0;

    for (unsigned i = 0; i < METRICS / 2; i++)
        slots += metrics[i].value;
    for (unsigned i = 0; i < METRICS; i++) {
        if (slots)
            result.value |= min_u64((metrics[i].value * UINT8_MAX + slots / 2) / slots, UINT8_MAX)
                            << i * CHAR_BIT;
        if (!result.unknown)
            result.unknown = why_count_is_unknown(bank, &metrics[i]);
    }
    return result;
}

struct register_result bank_read(struct bank *bank, uint64_t msr)
{
    int index = msr_index(&bank->type->counters, msr);

    if (index < 0)
        return (struct register_result){
            .value = bank->controls[msr_index(&bank->type->controls, msr)]
        };
    bank_sync(bank);
    if (is_metric(bank, (unsigned)index))
        return read_metrics(bank, &bank->counters[index]);
    return (struct register_result){ .value = bank->counters[index].value,
                                     .unknown =
                                         why_count_is_unknown(bank, &bank->counters[index]) };
}

bool bank_accepts(const struct bank *bank, uint64_t msr, uint64_t value)
{
    int control = msr_index(&bank->type->controls, msr);

    return control < 0 || !bank->type->accepts || bank->type->accepts((unsigned)control, value);
}

static void start_write(struct bank *bank)
{
    bank_sync(bank);
    bank->in_use = bank->type->counters.count + bank->spares_in_use;
}

void bank_set_count(struct bank *bank, unsigned index, uint64_t value)
{
    struct counter *counter = &bank->counters[index];

    start_write(bank);
    counter->value = value & low_bits(bank->type->width);
    counter->spoilt = counter->unmodelled;
    counter->needs = selection_needs(&counter->selection, &counter->signal);
}

void bank_write(struct bank *bank, uint64_t msr, uint64_t value)
{
    const struct bank_type *type = bank->type;
    int index = msr_index(&type->counters, msr);

    if (index < 0) {
        start_write(bank);
        write_control(bank, (unsigned)msr_index(&type->controls, msr), value);
    } else if (is_metric(bank, (unsigned)index)) {
        for (unsigned i = 0; i < METRICS; i++) /* any write clears them */
            bank_set_count(bank, type->first_metric + i, 0);
    } else {
        bank_set_count(bank, (unsigned)index,
                       type->count_written ? type->count_written((unsigned)index, value) : value);
    }
}

void bank_reset_controls(struct bank *bank)
{
    for (unsigned i = 0; i < bank->type->controls.count; i++)
        bank->controls[i] = bank->type->reset_values ? bank->type->reset_values[i] : 0;
}

void bank_reset(struct bank *bank)
{
    bank_sync(bank);
    bank_reset_controls(bank);
    memset(bank->counters, 0, bank->in_use * sizeof *bank->counters);
    bank->spares_in_use = 0;
    monitor_reconsider(bank->monitor);
}

void bank_use_spare(struct bank *bank, struct tally *tally)
{
    unsigned index = bank->type->counters.count + bank->spares_in_use++;
    uint64_t selectors[MAX_BANK_COUNTERS] = { tally->selector }, controls[MAX_BANK_COUNTERS];
    struct selection selection;

    assert(bank->spares_in_use <= SPARE_COUNTERS);
    if (bank->type->encode)
        bank->type->encode(selectors, controls);
    selection = bank->type->decode(bank->type->encode ? controls : selectors, 0);
    bank_sync(bank);
    bank->in_use = index + 1;
    bank->counters[index].tally = tally;
    select_event(bank, index, &selection);
}
