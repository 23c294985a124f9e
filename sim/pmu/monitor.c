#include "pmu/monitor.h"

#include "pmu/driver.h"

#include <assert.h>
#include <stdio.h>

static uint64_t *new_sums(const struct monitor *monitor)
{
    size_t width = monitor->set->count + (size_t)MAX_TALLIES * TALLY_SUMS;

    return POOL_NEW(monitor->measurement->pool, uint64_t, width);
}

void monitor_init(struct monitor *monitor, const struct measurement *measurement, struct unit *unit,
                  const struct stat_set *set, uint64_t *stats, const char *name_format,
                  unsigned index)
{
    snprintf(monitor->name, sizeof monitor->name, name_format, index);
    monitor->measurement = measurement;
    monitor->unit = unit;
    monitor->set = set;
    monitor->stats = stats;
    monitor->elapsed = &stats[0];
    monitor->has = measurement->has;
    monitor->ring = USER_RING;
    monitor->next_timer = monitor->next_interval =
        measurement->interval ? measurement->interval : NEVER;
    monitor->next_rotation = monitor->next_alarm = NEVER;
    monitor->scratch = new_sums(monitor);
    monitor->interval_base = new_sums(monitor);
    monitor->regions = POOL_NEW(measurement->pool, struct region_total, MAX_REGIONS);
}

void monitor_add_signals(struct monitor *monitor, struct signal_group group)
{
    assert(monitor->signals.count < MAX_SIGNAL_GROUPS);
    monitor->signals.groups[monitor->signals.count++] = group;
}

void monitor_add_banks(struct monitor *monitor, enum bank_home home)
{
    struct pool *pool = monitor->measurement->pool;

    monitor->tallies = POOL_NEW(pool, struct tally, MAX_TALLIES);
    for (const struct bank_type *const *type = monitor->measurement->banks.types; *type; type++) {
        if ((*type)->home != home)
            continue;
        assert(monitor->bank_count < MAX_BANKS);
        monitor->banks[monitor->bank_count] = (struct bank){
            .type = *type,
            .monitor = monitor,
            .counters = POOL_NEW(pool, struct counter, (*type)->counters.count + SPARE_COUNTERS),
        };
        bank_reset_controls(&monitor->banks[monitor->bank_count++]);
    }
}

void monitor_add_statistics(struct monitor *monitor, const struct stat_info *rows, uint64_t *values,
                            unsigned count)
{
    struct pool *pool = monitor->measurement->pool;
    const struct stat_set *old = monitor->set;
    struct stat_set *set = POOL_NEW(pool, struct stat_set, 1);
    struct stat_info *all = POOL_NEW(pool, struct stat_info, old->count + count);
    uint64_t **added = POOL_NEW(pool, uint64_t *, monitor->added_count + count);

    if (pool->exhausted)
        return;
    for (unsigned i = 0; i < old->count + count; i++)
        all[i] = i < old->count ? old->stats[i] : rows[i - old->count];
    for (unsigned i = 0; i < monitor->added_count + count; i++)
        added[i] = i < monitor->added_count ? monitor->added[i] : values++;
    *set = (struct stat_set){ old->owner, all, old->count + count };
    monitor->set = set;
    monitor->added = added;
    monitor->added_count += count;
    monitor->scratch = new_sums(monitor);
    monitor->interval_base = new_sums(monitor);
}

void monitor_clear_added(struct monitor *monitor)
{
    for (; monitor; monitor = monitor->next)
        for (unsigned i = 0; i < monitor->added_count; i++)
            *monitor->added[i] = 0;
}

struct bank *monitor_bank(struct monitor *monitor, const struct bank_type *type)
{
    for (unsigned i = 0; i < monitor->bank_count; i++)
        if (monitor->banks[i].type == type)
            return &monitor->banks[i];
    return NULL;
}

void monitor_set_alarm(struct monitor *monitor, uint64_t cycle)
{
    monitor->next_alarm = cycle;
    monitor->next_timer = min_u64(min_u64(monitor->next_interval, monitor->next_rotation), cycle);
}

void monitor_reconsider(struct monitor *monitor)
{
    monitor->stepping = false;
    for (const struct bank *bank = monitor->banks; bank < monitor->banks + monitor->bank_count;
         bank++)
        for (unsigned i = 0; i < bank->in_use; i++)
            monitor->stepping |= bank->counters[i].stepped;
    monitor_set_alarm(monitor, monitor->next_alarm);
    monitor->attention = 0;
    if (monitor->on_reprogram)
        monitor->on_reprogram(monitor);
}

static void sync_banks(struct monitor *monitor)
{
    for (unsigned i = 0; i < monitor->bank_count; i++)
        bank_sync(&monitor->banks[i]);
}

void monitor_set_ring(struct monitor *monitor, unsigned ring)
{
    if (ring != monitor->ring)
        sync_banks(monitor);
    monitor->ring = ring;
}

void monitor_step(struct monitor *monitor, uint64_t first_cycle, uint64_t cycles, bool halted)
{
    for (unsigned i = 0; i < monitor->bank_count; i++)
        bank_step(&monitor->banks[i], first_cycle, cycles, halted);
}

void monitor_fire_timer(struct monitor *monitor)
{
    const bool rings = monitor->next_timer == monitor->next_alarm;

    if (monitor->next_timer == monitor->next_interval) {
        monitor_report_interval(monitor);
        monitor->next_interval += monitor->measurement->interval;
    }
    if (monitor->next_timer == monitor->next_rotation)
        driver_rotate(monitor);
    monitor_set_alarm(monitor, rings ? NEVER : monitor->next_alarm);
    if (rings)
        monitor->on_alarm(monitor);
}

static uint64_t *read_everything(struct monitor *monitor)
{
    uint64_t *out = monitor->scratch;

    sync_banks(monitor);
    for (unsigned i = 0; i < monitor->set->count - monitor->added_count; i++)
        *out++ = monitor->measurement->live ? monitor->stats[i] : 0;
    for (unsigned i = 0; i < monitor->added_count; i++)
        *out++ = monitor->measurement->live ? *monitor->added[i] : 0;
    for (unsigned i = 0; i < monitor->tally_count; i++) {
        const struct tally *tally = &monitor->tallies[i];

        for (unsigned sum = 0; sum < TALLY_SUMS; sum++)
            *out++ = (tally->twin ? tally->twin : tally)->sums[sum];
    }
    return monitor->scratch;
}

const uint64_t *monitor_measure(struct monitor *monitor)
{
    const struct region_total *gate = &monitor->regions[0];
    uint64_t *values;

    if (monitor->estimate)
        return monitor->estimate;
    values = read_everything(monitor);
    for (size_t i = 0; monitor->measurement->gated && i < monitor_width(monitor); i++)
        values[i] = (gate->sums ? gate->sums[i] : 0) + (gate->depth > 0 ? values[i] : 0);
    return values;
}

bool monitor_is_measuring(const struct monitor *monitor)
{
    return monitor->measurement->live &&
           (!monitor->measurement->gated || monitor->regions[0].depth > 0);
}

void monitor_carry_levels(const struct monitor *monitor, uint64_t *sums, int sign)
{
    for (unsigned i = 1; i < monitor->set->count; i++) {
        if (monitor->set->stats[i].needs & LEVEL) {
            sums[i - 1] += (uint64_t)sign * monitor->stats[i];
            sums[i] += (uint64_t)sign * monitor->stats[i];
        }
    }
}

/* A region's sums are the values at its closings less those at its openings. */
static void mark_region(struct monitor *monitor, unsigned region, bool opening)
{
    bool is_gate = monitor->measurement->gated && region == 0;
    const uint64_t *values = is_gate ? read_everything(monitor) : monitor_measure(monitor);
    uint64_t *sums = monitor->regions[region].sums;

    monitor->regions[region].measured |= monitor->measurement->live;
    for (size_t i = 0; i < monitor_width(monitor); i++)
        sums[i] += opening ? -values[i] : values[i];
}

static void open_region(struct monitor *monitor, unsigned region, bool takes_levels)
{
    struct region_total *total = &monitor->regions[region];

    if (!total->sums)
        total->sums = new_sums(monitor);
    if (!total->sums) {
        fabric_fail_for_memory(monitor->unit->fabric);
    } else if (total->depth++ == 0) {
        mark_region(monitor, region, true);
        if (takes_levels && monitor_is_measuring(monitor))
            monitor_carry_levels(monitor, total->sums, 1);
    }
}

void monitor_enter_region(struct monitor *monitor, unsigned region)
{
    open_region(monitor, region, true);
}

void monitor_resume_region(struct monitor *monitor, unsigned region)
{
    open_region(monitor, region, false);
}

void monitor_leave_region(struct monitor *monitor, unsigned region)
{
    struct region_total *total = &monitor->regions[region];

    if (--total->depth == 0 && total->sums)
        mark_region(monitor, region, false);
}

/* All that a shared unit counted since it last came here happened in the first of these cycles. */
static void pass_time(struct monitor *monitor, uint64_t cycle)
{
    uint64_t from = monitor->stats[0];

    if (monitor->stepping && cycle > from)
        monitor_step(monitor, from, 1, false);
    if (monitor->stepping && cycle > from + 1)
        monitor_step(monitor, from + 1, cycle - from - 1, false);
    monitor->stats[0] = cycle;
}

void monitor_advance(struct monitor *monitor, uint64_t core_cycle)
{
    for (; monitor; monitor = monitor->next) {
        while (monitor->next_timer <= core_cycle) {
            pass_time(monitor, monitor->next_timer);
            monitor_fire_timer(monitor);
        }
        pass_time(monitor, core_cycle);
    }
}

void monitor_catch_up(struct monitor *monitor)
{
    const struct clock *core_clock = &monitor->measurement->core_clock;
    const struct unit *unit = monitor->unit;
    uint64_t timer = NEVER;

    if (unit->fabric->pace == PACE_INSTANT)
        return;
    monitor_advance(monitor,
                    cycle_at_time(core_clock, time_of_cycle(&unit->clock, unit->now) + 1) - 1);
    for (const struct monitor *part = monitor; part; part = part->next)
        timer = min_u64(timer, part->stepping ? 0 : part->next_timer);
    monitor->attention =
        timer >= NEVER ? NEVER : cycle_at_time(&unit->clock, time_of_cycle(core_clock, timer));
}

static struct register_result access_registers(struct monitor *monitor,
                                               const struct message *message)
{
    if (message->kind != MESSAGE_CONFIGURE)
        return driver_access(monitor, message->address, message->kind == MESSAGE_REGISTER_WRITE,
                             message->value);
    driver_configure(monitor, message);
    return (struct register_result){ .fault = false };
}

static void answer_register(struct monitor *monitor, const struct message *message)
{
    struct register_result result = access_registers(monitor, message);
    struct message reply = { .kind = MESSAGE_REGISTER_REPLY,
                             .value = result.value,
                             .note = result.unknown,
                             .state = result.fault };

    unit_send(monitor->unit, monitor->unit->fabric->units[message->sender], &reply, 0);
}

void monitor_receive(struct monitor *monitor, const struct message *message)
{
    if (!monitor->on_overflow) /* a core keeps its own time */
        monitor_catch_up(monitor);
    if (message->kind == MESSAGE_REGISTER_READ || message->kind == MESSAGE_REGISTER_WRITE ||
        message->kind == MESSAGE_CONFIGURE) {
        answer_register(monitor, message);
        return;
    }
    for (; monitor; monitor = monitor->next) {
        if (message->kind == MESSAGE_REGION_ENTER)
            monitor_enter_region(monitor, (unsigned)message->address);
        else
            monitor_leave_region(monitor, (unsigned)message->address);
    }
}
