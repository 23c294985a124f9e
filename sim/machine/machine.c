/* Builds the units and links them. */
#include "machine/machine.h"

#include "pmu/driver.h"

#include <stdlib.h>

static void link_both_ways(struct unit *a, struct unit *b, uint64_t there, uint64_t back)
{
    fabric_link(a, b, there);
    fabric_link(b, a, back);
}

/* What is not a request, such as a register access, takes as long as the path it stands for. */
static void link_units(struct machine *machine)
{
    const struct settings *settings = &machine->settings;
    const struct wiring *wiring = &machine->wiring;
    const struct clock *core_clock = &machine->observatory.core_clock;
    struct unit *nb = wiring->northbridge;
    uint64_t beyond_l1 = settings->l2.latency - settings->l1d.latency;
    uint64_t up = beyond_l1 / 2, down = beyond_l1 - up;
    uint64_t to_nb = cycle_at_time(core_clock, settings->nb.latency);
    uint64_t from_nb = cycle_at_time(&nb->clock, settings->nb.latency);
    uint64_t nb_to_core = from_nb + cycle_at_time(&nb->clock, time_of_cycle(core_clock, down));

    for (unsigned i = 0; i < wiring->l2_count; i++)
        link_both_ways(wiring->l2s[i], nb, to_nb, from_nb);
    for (unsigned i = 0; i < wiring->core_count; i++) {
        struct unit *core = wiring->cores[i];

        for (unsigned l2 = 0; l2 < wiring->l2_count; l2++) {
            uint64_t detour = wiring->l2s[l2] == machine->cores[i].uplink.to ? 0 : 2 * to_nb;

            link_both_ways(core, wiring->l2s[l2], up + detour, down + detour);
        }
        for (unsigned other = 0; other < i; other++)
            link_both_ways(core, wiring->cores[other], beyond_l1 + 2 * to_nb,
                           beyond_l1 + 2 * to_nb);
        link_both_ways(core, nb, up + to_nb, nb_to_core);
        link_both_ways(core, wiring->scheduler, settings->sched.latency, settings->sched.latency);
    }
}

static void set_up_observatory(struct machine *machine, struct trace *const *traces,
                               size_t trace_count, struct sink *sink)
{
    struct observatory *observatory = &machine->observatory;
    bool timed = machine->options.mode != MODE_FUNCTIONAL;

    observatory->sink = sink;
    observatory->pool = &machine->pool;
    observatory->core_clock = clock_at(machine->settings.machine.clock);
    observatory->interval = machine->options.interval;
    observatory->mux_interval =
        cycle_at_time(&observatory->core_clock, machine->settings.pmu.mux_interval);
    observatory->has = TRACE_EVERYTHING | (timed ? TIMING : 0);
    for (size_t i = 0; i < trace_count; i++)
        observatory->has &= traces[i]->features | TIMING;
    observatory->gated = machine->options.region != NULL;
    if (observatory->gated)
        observatory->regions[observatory->region_count++] = machine->options.region;
}

static struct unit *add_unit(struct machine *machine, struct unit *unit, struct monitor *monitor,
                             uint64_t hertz)
{
    fabric_add(&machine->fabric, unit, hertz);
    machine->monitors[machine->monitor_count++] = monitor;
    return unit;
}

static void add_units(struct machine *machine, unsigned core_count, unsigned l2_count)
{
    const struct settings *settings = &machine->settings;
    struct wiring *wiring = &machine->wiring;
    uint64_t hertz = settings->machine.clock;

    *wiring = (struct wiring){ .core_count = core_count,
                               .l2_count = l2_count,
                               .workload = &machine->workload,
                               .observatory = &machine->observatory };
    for (unsigned i = 0; i < core_count; i++)
        wiring->cores[i] =
            add_unit(machine, &machine->cores[i].unit, &machine->cores[i].monitor, hertz);
    for (unsigned i = 0; i < l2_count; i++)
        wiring->l2s[i] = add_unit(machine, &machine->l2s[i].unit, &machine->l2s[i].monitor, hertz);
    wiring->northbridge = add_unit(machine, &machine->northbridge.unit,
                                   &machine->northbridge.monitor, settings->nb.clock);
    wiring->scheduler =
        add_unit(machine, &machine->scheduler.unit, &machine->scheduler.monitor, hertz);
}

static void init_units(struct machine *machine)
{
    const struct settings *settings = &machine->settings;
    const struct wiring *wiring = &machine->wiring;
    struct pool *pool = &machine->pool;
    struct random random = { machine->options.seed };
    struct page_map pages = page_map_make(&settings->page, random_next(&random));

    for (unsigned i = 0; i < wiring->core_count; i++) {
        core_init(&machine->cores[i], i, settings, &pages, pool, random_split(&random), wiring);
        monitor_add_banks(&machine->cores[i].monitor, HOME_CORE);
    }
    northbridge_init(&machine->northbridge, settings, wiring->l2_count, pool,
                     &machine->observatory);
    monitor_add_banks(&machine->northbridge.monitor, HOME_NORTHBRIDGE);
    for (unsigned i = 0; i < wiring->l2_count; i++) {
        struct l2 *l2 = &machine->l2s[i];

        l2_init(l2, i, settings, pool, random_split(&random), &machine->observatory);
        monitor_add_banks(&l2->monitor, HOME_L2);
        l2->cores = wiring->cores;
        l2->home = wiring->northbridge;
        machine->northbridge.l2s[i] = &l2->unit;
    }
    scheduler_init(&machine->scheduler, settings, wiring, pool);
}

static void program_counters(struct machine *machine)
{
    for (unsigned i = 0; i < machine->monitor_count; i++) {
        if (i < machine->wiring.core_count)
            core_program_counters(&machine->cores[i], &machine->requests);
        else
            driver_start(machine->monitors[i], &machine->requests);
    }
    fabric_settle(&machine->fabric);
}

enum status machine_build(struct machine **built, const struct settings *settings,
                          const struct replay_options *options, struct trace *const *traces,
                          size_t trace_count, struct sink *sink, struct error *error)
{
    unsigned cores = (unsigned)settings->machine.cores;
    unsigned l2s = (cores - 1) / (unsigned)settings->machine.cores_per_l2 + 1;
    struct machine *machine = *built = calloc(1, sizeof *machine);

    if (!machine)
        return out_of_memory(error);
    if (!trace_count || trace_count > MAX_TRACES)
        return bad_input(error, "a run takes 1 to %d traces", MAX_TRACES);
    if (options->interval && options->mode == MODE_FUNCTIONAL)
        return bad_input(error, "--interval is in cycles, which functional mode does not have");
    TRY(requests_parse(&machine->requests, options->events, options->event_count, error));
    machine->settings = *settings;
    machine->options = *options;
    machine->fabric.pace = PACE_INSTANT;
    set_up_observatory(machine, traces, trace_count, sink);
    gather_threads(machine, traces, trace_count);
    machine->cores = POOL_NEW(&machine->pool, struct core, cores);
    machine->l2s = POOL_NEW(&machine->pool, struct l2, l2s);
    if (machine->pool.exhausted)
        return out_of_memory(error);
    add_units(machine, cores, l2s);
    init_units(machine);
    if (machine->pool.exhausted)
        return out_of_memory(error);
    link_units(machine);
    program_counters(machine);
    return place_threads(machine, error);
}

void machine_free(struct machine *machine)
{
    if (!machine)
        return;
    for (unsigned i = 0; i < machine->wiring.core_count; i++)
        core_free(&machine->cores[i]);
    for (unsigned i = 0; i < machine->wiring.l2_count; i++)
        l2_free(&machine->l2s[i]);
    northbridge_free(&machine->northbridge);
    fabric_free(&machine->fabric);
    pool_free(&machine->pool);
    free(machine);
}
