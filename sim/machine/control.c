#include "machine/control.h"

#include "base/nearest.h"
#include "pmu/banks/banks.h"
#include "pmu/banks/l2i.h"
#include "pmu/driver.h"

#include <string.h>

static const struct clock *core_clock(const struct machine *machine)
{
    return &machine->measurement.core_clock;
}

static uint64_t core_cycle_around(const struct machine *machine, uint64_t time)
{
    return cycle_at_time(core_clock(machine), time + 1) - 1;
}

uint64_t machine_present(const struct machine *machine)
{
    const struct fabric *fabric = &machine->fabric;

    if (!machine->has_begun)
        return 0;
    if (fabric->pace == PACE_INSTANT)
        return machine->scheduler.unit.now;
    return cycle_at_time(core_clock(machine), max_u64(fabric_front(fabric) + 1, machine->reached));
}

void machine_allow(struct machine *machine, uint64_t cycles)
{
    uint64_t from = machine_present(machine), last = core_cycle_around(machine, NEVER / 2);

    machine->fabric.until =
        cycles < last - from ? time_of_cycle(core_clock(machine), from + cycles) : NEVER;
    fabric_disturb(&machine->fabric);
}

void machine_rouse(struct machine *machine, uint32_t thread)
{
    if (!machine->has_begun) {
        machine->scheduler.tasks[thread].state = TASK_PAUSED;
        return;
    }
    unit_post(&machine->scheduler.unit,
              &(struct message){ .kind = MESSAGE_THREAD_ROUSE, .thread = thread },
              machine_present(machine));
    fabric_disturb(&machine->fabric);
}

/* With every core halted, what is pending may not be work, and the run may have ended already. */
static uint64_t last_certain_cycle(const struct machine *machine)
{
    for (unsigned i = 0; i < machine->wiring.core_count; i++)
        if (machine->cores[i]->state != CORE_HALTED)
            return NEVER;
    return machine_end_of_work(machine);
}

void machine_catch_up(struct machine *machine)
{
    const struct fabric *fabric = &machine->fabric;
    uint64_t rear = fabric_rear(fabric), last = last_certain_cycle(machine);

    if (fabric->pace == PACE_INSTANT || machine->has_ended)
        return;
    for (unsigned i = 0; i < machine->wiring.core_count; i++)
        core_count_ops(machine->cores[i]);
    for (unsigned i = 0; i < machine->monitor_count; i++) {
        struct monitor *monitor = machine->monitors[i];
        const struct unit *unit = monitor->unit;
        uint64_t time = max_u64(rear, time_of_cycle(&unit->clock, unit->now));
        uint64_t cycle = min_u64(core_cycle_around(machine, time), last);

        if (unit == fabric->active)
            continue;
        if (i < machine->wiring.core_count)
            core_catch_up(machine->cores[i], cycle);
        else if (cycle > monitor->stats[0])
            monitor_advance(monitor, cycle);
    }
}

/* A write may make the core subscribe to its L2, and that message cannot be sent in the past. */
static struct register_result access_in_core(struct machine *machine, struct core *core,
                                             uint32_t msr, bool write, uint64_t value)
{
    uint64_t own_cycle = core->unit.now;
    struct register_result result;

    if (&core->unit != machine->fabric.active && machine->fabric.pace != PACE_INSTANT)
        core->unit.now = machine_present(machine);
    result = core_access_own_msr(core, msr, write, value);
    core->unit.now = own_cycle;
    fabric_disturb(&machine->fabric);
    return result;
}

static struct register_result access_l2i(struct machine *machine, unsigned core, uint32_t msr,
                                         bool write, uint64_t value)
{
    struct l2i_reach reach = l2i_reach(&machine->settings, core, msr, write);
    struct register_result sum =
        driver_access(&machine->l2s[reach.first].monitor, msr, write, value);

    for (unsigned l2 = reach.first + 1; l2 < reach.end; l2++) {
        struct register_result answer =
            driver_access(&machine->l2s[l2].monitor, msr, write, l2i_value_for(&reach, l2, value));

        l2i_add_answer(&sum, &answer);
    }
    return sum;
}

struct register_result machine_access_msr(struct machine *machine, unsigned index, uint32_t msr,
                                          bool write, uint64_t value)
{
    const struct bank_type *type = bank_type_with_msr(&machine->measurement.banks, msr);
    struct core *core = machine->cores[index];
    const struct unit *home;

    machine_catch_up(machine);
    if (!type || type->home == HOME_CORE)
        return access_in_core(machine, core, msr, write, value);
    if (type == &l2i_bank)
        return access_l2i(machine, index, msr, write, value);
    home = type->home == HOME_L2 ? core->uplink.to
                                 : machine->wiring.homes[core->process_tag >> PROCESS_SHIFT];
    return driver_access(machine->monitors[home->id], msr, write, value);
}

bool machine_make_l2i_call(const struct machine *machine,
                           const uint32_t indexes[CONFIGURED_COUNTERS], struct message *call)
{
    return driver_make_call(&l2i_bank, indexes, machine_present(machine), 0, call);
}

void machine_configure_l2s(struct machine *machine, const struct message *call)
{
    machine_catch_up(machine);
    for (unsigned i = 0; i < machine->wiring.l2_count; i++)
        driver_configure(&machine->l2s[i].monitor, call);
}

/* Takes the monitors of all units and of their parts in turn, from NULL to NULL. */
static struct monitor *next_monitor(const struct machine *machine, const struct monitor *monitor)
{
    unsigned unit = monitor ? monitor->unit->id + 1U : 0;

    if (monitor && monitor->next)
        return monitor->next;
    return unit < machine->monitor_count ? machine->monitors[unit] : NULL;
}

void machine_reconsider_pcs(struct machine *machine, uint64_t cores)
{
    unsigned pcs = PCS;

    for (uint32_t id = 0; id < machine->workload.thread_count; id++)
        pcs &= machine->workload.threads[id].trace->features;
    machine->measurement.has = (machine->measurement.has & ~(unsigned)PCS) | pcs;
    for (struct monitor *monitor = NULL; (monitor = next_monitor(machine, monitor));)
        if (monitor->unit->id >= machine->wiring.core_count || cores >> monitor->unit->id & 1)
            monitor->has = (monitor->has & ~(unsigned)PCS) | pcs;
}

static bool is_in(const struct monitor *monitor, const char *unit)
{
    return !unit || !strcmp(monitor->name, unit);
}

static enum status refuse_statistic(const struct machine *machine, const char *unit,
                                    const char *name, struct error *error)
{
    struct nearest units = { .wanted = unit ? unit : "" }, names = { .wanted = name };

    for (const struct monitor *monitor = NULL; (monitor = next_monitor(machine, monitor));) {
        nearest_offer(&units, monitor->name);
        for (unsigned i = 0; i < monitor->set->count && is_in(monitor, unit); i++)
            if (!(monitor->set->stats[i].needs & UNLISTED))
                nearest_offer(&names, monitor->set->stats[i].name);
    }
    if (!names.best)
        return bad_input(error, "there is no unit '%s'; the nearest is %s", unit, units.best);
    return bad_input(error, "%s has no statistic '%s'; the nearest is %s",
                     unit ? unit : "the machine", name, names.best);
}

enum status machine_statistic(struct machine *machine, const char *unit, const char *name,
                              uint64_t *value, const char **unknown, struct error *error)
{
    bool found = false;

    *value = 0;
    *unknown = NULL;
    machine_catch_up(machine);
    for (struct monitor *monitor = NULL; (monitor = next_monitor(machine, monitor));) {
        for (unsigned i = 0; i < monitor->set->count && is_in(monitor, unit); i++) {
            const struct stat_info *stat = &monitor->set->stats[i];

            if (stat->needs & UNLISTED || strcmp(stat->name, name) != 0)
                continue;
            found = true;
            *value += monitor_measure(monitor)[i];
            if (!*unknown)
                *unknown = why_not_modelled(stat->needs, monitor->has);
            if (!*unknown)
                *unknown = why_unreadable(&machine->measurement, stat->needs);
        }
    }
    return found ? STATUS_OK : refuse_statistic(machine, unit, name, error);
}
