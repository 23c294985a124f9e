/* The registers of a CPU: programming them for its events, reading them, and its timer. */
#include "perf/model.h"

#include "pmu/driver.h"

enum { RDPMC_FIXED = 1 << 30, TIME_SHIFT = 22, IBS_HIDDEN_BITS = 4 };

static struct bank *bank_of(const struct perf_cpu *cpu)
{
    return monitor_bank(&cpu->core->monitor, cpu->perf->hardware.type);
}

/* IBS's own counts cannot be read back exactly, so this is what they follow. */
static uint64_t ibs_clock(const struct core *core, const struct perf_source *source)
{
    if (source->unit == UNIT_IBS_FETCH)
        return core->stats[STAT_fetches];
    return source->counts_cycles ? core->stats[STAT_cycles] : core->dispatched;
}

static uint64_t take_events(const struct perf_cpu *cpu, struct perf_event *event, uint64_t passed)
{
    const struct perf_source *source = &event->file->source;
    const uint64_t before = event->seen;

    if (source->unit == UNIT_CLOCK)
        return passed;
    if (!event->is_loaded || !cpu->core->wiring->measurement->live)
        return 0;
    if (source->unit != UNIT_BANK)
        return (event->seen = ibs_clock(cpu->core, source)) - before;
    event->seen = bank_of(cpu)->counters[event->counter].value;
    return (event->seen - before) & low_bits(cpu->perf->hardware.type->width);
}

static void advance(const struct perf_cpu *cpu, const struct perf_context *context, uint64_t passed,
                    uint64_t instructions)
{
    FOR_EACH_EVENT (event, context) {
        uint64_t events;

        event->totals.enabled += is_enabled(event) ? passed : 0;
        if (event->state != EVENT_ACTIVE)
            continue;
        events = take_events(cpu, event, passed);
        event->totals.running += passed;
        event->totals.count += events;
        event->left -= (int64_t)events;
        event->all_events += events;
        event->all_instructions += instructions;
    }
}

void perf_catch_up(struct perf_cpu *cpu)
{
    struct perf_task *task = cpu ? cpu->task : NULL;
    uint64_t passed, instructions = 0, now;

    if (!cpu)
        return;
    if (task)
        core_count_ops(cpu->core);
    if (cpu->has_programmed_bank)
        bank_sync(bank_of(cpu));
    if (task) {
        passed = perf_work_of(cpu) - cpu->work_seen;
        instructions = cpu->core->stats[STAT_instructions] - cpu->instructions_seen;
        cpu->work_seen += passed;
        cpu->instructions_seen += instructions;
        cpu->until_rotation -= min_u64(passed, cpu->until_rotation);
        task->time += passed;
        task->first_thread->process_time += passed;
        advance(cpu, &task->context, passed, instructions);
    }
    if (cpu->context.first) {
        now = perf_present(cpu->perf);
        advance(cpu, &cpu->context, now - cpu->time_seen, instructions);
        cpu->time_seen = now;
    }
}

/* One more than the number by which RDPMC reads the counter, or 0. */
static uint32_t rdpmc_index(const struct bank_type *type, int counter)
{
    for (uint32_t number = 0; number < MAX_BANK_COUNTERS; number++) {
        if (bank_rdpmc_counter(type, number) == counter)
            return number + 1;
        if (bank_rdpmc_counter(type, RDPMC_FIXED + number) == counter)
            return RDPMC_FIXED + number + 1;
    }
    return 0;
}

/* Another process's RDPMC would read the counter of its own core. */
static bool is_within_reach(const struct perf_event *event)
{
    const struct perf_task *task = event->context->task;

    return !task || task->first_thread == event->file->owner->first_thread;
}

static void show_times(const struct perf *perf, const struct perf_event *event,
                       struct perf_event_mmap_page *page)
{
    page->time_enabled = perf_nanoseconds(perf, event->totals.enabled);
    page->time_running = perf_nanoseconds(perf, event->totals.running);
    if (!perf->shows_time)
        return;
    page->cap_user_time = page->cap_user_time_zero = 1;
    page->time_shift = TIME_SHIFT;
    page->time_mult = (uint32_t)perf_nanoseconds(perf, bit(TIME_SHIFT));
    page->time_offset =
        -(uint64_t)((unsigned __int128)perf->latest * page->time_mult >> TIME_SHIFT);
    page->time_zero = perf->epochs[CLOCK_MONOTONIC];
}

/*
 * A program reads the page long before replay comes to that instruction, and reads it again if it
 * has changed by then. So a counter keeps its value across a switch, and the page stays as it was.
 */
void perf_show_page(const struct perf *perf, const struct perf_event *event, bool with_times)
{
    const struct perf_file *file = event->file;
    const struct bank_type *type = perf->hardware.type;
    const bool has_counter = file->source.unit == UNIT_BANK;
    const unsigned spare_bits = 64 - type->width;
    struct perf_event_mmap_page *page;
    uint64_t offset = event->totals.count;
    uint32_t index;

    if (!file->is_mapped || event != file->event)
        return;
    page = file->ring->page;
    index = has_counter && event->is_loaded && is_within_reach(event)
                ? rdpmc_index(type, event->counter)
                : 0;
    if (index)
        offset -= (uint64_t)((int64_t)(event->seen << spare_bits) >> spare_bits);
    if (file->source.unit == UNIT_CLOCK)
        offset = perf_nanoseconds(perf, offset);
    if (!with_times && page->index == index && (uint64_t)page->offset == offset)
        return;
    __atomic_add_fetch(&page->lock, 1, __ATOMIC_SEQ_CST);
    page->index = index;
    page->offset = (int64_t)offset;
    page->cap_user_rdpmc = has_counter;
    page->pmc_width = (uint16_t)type->width;
    show_times(perf, event, page);
    __atomic_add_fetch(&page->lock, 1, __ATOMIC_SEQ_CST);
}

static uint64_t next_stretch(const struct perf_event *event)
{
    const struct perf_source *source = &event->file->source;

    return event->left < (int64_t)source->shortest
               ? source->shortest
               : min_u64((uint64_t)event->left, source->longest);
}

/* Only the selectors that differ are written: a thread often follows one with the same events. */
static void load_bank(struct perf_cpu *cpu)
{
    const struct bank_type *type = cpu->perf->hardware.type;
    struct bank *bank = bank_of(cpu);
    uint64_t selectors[MAX_BANK_COUNTERS] = { 0 }, encoded[MAX_BANK_COUNTERS];
    const uint64_t *controls = type->encode ? encoded : selectors;

    for (unsigned i = 0; i < type->counters.count; i++) {
        selectors[i] = cpu->holders[i] ? cpu->holders[i]->file->source.selector : 0;
        cpu->has_programmed_bank |= cpu->holders[i] != NULL;
    }
    if (type->encode)
        type->encode(selectors, encoded);
    for (unsigned i = 0; i < type->controls.count && cpu->has_programmed_bank; i++)
        if (!bank->taken_over || bank->controls[i] != controls[i])
            driver_access(&cpu->core->monitor, msr_at(&type->controls, i), true, controls[i]);
    for (unsigned i = 0; i < type->counters.count; i++) {
        struct perf_event *event = cpu->holders[i];

        if (!event || event->is_loaded)
            continue;
        if (is_sampling(event->file))
            event->seen = -next_stretch(event) & low_bits(type->width);
        bank_set_count(bank, i, event->seen);
        event->is_loaded = true;
    }
}

/* The op counter keeps the random count that it rolls over to, so that no loop keeps step with it.
 */
static uint64_t ibs_control(const struct core *core, const struct perf_event *event)
{
    const struct perf_source *source = &event->file->source;
    const uint64_t units = next_stretch(event) >> IBS_HIDDEN_BITS;

    if (source->unit == UNIT_IBS_FETCH)
        return source->selector | REG_MASK(FETCH_EN) | REG_MAKE(FETCH_MAX_CNT, units);
    return source->selector | REG_MASK(OP_CTL_EN) | REG_MAKE(OP_CTL_MAX_CNT, units) |
           REG_MAKE(OP_CTL_MAX_CNT_HIGH, units >> OP_CTL_MAX_CNT_WIDTH) |
           REG_MAKE(OP_CTL_CUR_CNT, core->ibs.op.count % IBS_OP_RANDOM_COUNTS);
}

static void load_ibs(struct perf_cpu *cpu, enum source_unit unit)
{
    const uint32_t msr = MSR_IBS + (unit == UNIT_IBS_OP ? IBS_OP_CTL : IBS_FETCH_CTL);
    struct perf_event *event = cpu->samplers[unit];

    if (event ? event->is_loaded : !cpu->has_armed[unit])
        return;
    ibs_access(&cpu->core->ibs, msr, true, event ? ibs_control(cpu->core, event) : 0);
    cpu->has_armed[unit] = event != NULL;
    if (!event)
        return;
    event->seen = ibs_clock(cpu->core, &event->file->source);
    event->ends_period = event->left <= (int64_t)event->file->source.longest;
    event->is_loaded = true;
}

/* Writing a selector may send a message, which a core can do only in its own turn. */
void perf_load(struct perf_cpu *cpu)
{
    if (!cpu || !cpu->task)
        return;
    cpu->must_load = cpu != cpu->perf->acting && cpu->core->unit.fabric->pace != PACE_INSTANT;
    if (!cpu->must_load) {
        load_bank(cpu);
        for (enum source_unit unit = 0; unit < (enum source_unit)IBS_UNITS; unit++)
            load_ibs(cpu, unit);
    }
    FOR_EACH_EVENT (event, &cpu->task->context)
        perf_show_page(cpu->perf, event, false);
    perf_set_alarm(cpu);
}

static bool samples_by_clock(const struct perf_event *event)
{
    return event->state == EVENT_ACTIVE && event->file->source.unit == UNIT_CLOCK &&
           is_sampling(event->file);
}

static uint64_t until_clock_sample(const struct perf_context *context)
{
    uint64_t soonest = NEVER;

    FOR_EACH_EVENT (event, context)
        if (samples_by_clock(event))
            soonest = min_u64(soonest, event->left > 0 ? (uint64_t)event->left : 0);
    return soonest;
}

void perf_set_alarm(struct perf_cpu *cpu)
{
    const struct perf *perf = cpu ? cpu->perf : NULL;
    uint64_t wait = NEVER, now;

    if (!cpu || !cpu->core || !perf->hardware.is_timed)
        return;
    now = cpu->core->accounted;
    if (cpu->task) {
        wait = min_u64(until_clock_sample(&cpu->context), until_clock_sample(&cpu->task->context));
        wait = min_u64(wait, cpu->must_load ? 0 : cpu->is_crowded ? cpu->until_rotation : NEVER);
        if (perf->outsider.alarm < NEVER)
            wait = min_u64(wait, perf->outsider.alarm -
                                     min_u64(perf->outsider.alarm, perf->skipped + now));
    }
    monitor_set_alarm(&cpu->core->monitor, wait < NEVER ? now + max_u64(wait, 1) : NEVER);
}

/* Such a sample is of the last instruction to retire, which must be this thread's. */
static void take_clock_samples(struct perf_cpu *cpu, const struct perf_context *context)
{
    const struct core *core = cpu->core;

    FOR_EACH_EVENT (event, context)
        if (samples_by_clock(event) && event->left <= 0 &&
            cpu->instructions_seen != cpu->instructions_on_arrival)
            perf_overflow(cpu, event, core->engine->type->retired_op(core, 0)->pc);
}

void perf_tend(struct perf_cpu *cpu)
{
    if (!cpu->task)
        return;
    perf_catch_up(cpu);
    take_clock_samples(cpu, &cpu->context);
    take_clock_samples(cpu, &cpu->task->context);
    if (cpu->is_crowded && !cpu->until_rotation) {
        cpu->until_rotation = cpu->perf->hardware.rotation;
        bank_of(cpu)->rotations++;
        cpu->context.rotations++;
        cpu->task->context.rotations++;
        perf_schedule(cpu);
    } else {
        perf_load(cpu);
    }
}

uint64_t perf_read_counter(struct perf_cpu *cpu, uint64_t number)
{
    const struct bank_type *type = cpu->perf->hardware.type;
    const int counter = bank_rdpmc_counter(type, number);

    return counter < 0 ? ASK_REFUSED
                       : bank_read(bank_of(cpu), msr_at(&type->counters, (unsigned)counter)).value;
}
