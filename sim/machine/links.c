/*
 * The latency of each link between units. What is not a request, such as a register access, has a
 * link of its own that takes as long as the path that it stands for.
 */
#include "machine/machine.h"

/* Core cycles towards memory and back. */
struct path {
    uint64_t up, down;
};

struct paths {
    struct path to_l2;
    struct path l2_to_l3; /* zero without clusters */
    struct path to_edge;  /* from a core to the last of its caches */
    uint64_t to_nb;       /* from there, each way */
};

static struct path split(uint64_t round_trip)
{
    return (struct path){ round_trip / 2, round_trip - round_trip / 2 };
}

static void link_both_ways(struct unit *a, struct unit *b, uint64_t there, uint64_t back)
{
    fabric_link(a, b, there);
    fabric_link(b, a, back);
}

unsigned node_of(const struct machine *machine, unsigned core)
{
    return core * machine->wiring.node_count / machine->wiring.core_count;
}

static const struct l2 *l2_of(const struct machine *machine, unsigned core)
{
    return &machine->l2s[core / machine->settings.machine.cores_per_l2];
}

/* The core's cache that talks to the northbridge. */
static struct unit *edge_of(const struct machine *machine, unsigned core)
{
    return machine->wiring.l3_count ? l2_of(machine, core)->l3 : machine->cores[core]->uplink.to;
}

/* One way, from the last cache of `core`. A cache is on the node of its first core. */
static uint64_t time_to_node(const struct machine *machine, unsigned core, unsigned node)
{
    const struct settings *settings = &machine->settings;
    uint64_t sharers =
        machine->wiring.l3_count ? settings->machine.cores_per_l3 : settings->machine.cores_per_l2;

    return settings->nb.latency + (node_of(machine, core - core % (unsigned)sharers) == node
                                       ? 0
                                       : settings->nb.node_latency);
}

static void link_node(struct machine *machine, unsigned node, struct path to_edge)
{
    const struct clock *core_clock = &machine->measurement.core_clock;
    struct unit *nb = machine->wiring.northbridges[node];

    for (unsigned i = 0; i < machine->wiring.core_count; i++) {
        uint64_t time = time_to_node(machine, i, node);
        uint64_t to_nb = cycle_at_time(core_clock, time), from_nb = cycle_at_time(&nb->clock, time);

        link_both_ways(edge_of(machine, i), nb, to_nb, from_nb);
        link_both_ways(&machine->cores[i]->unit, nb, to_edge.up + to_nb,
                       from_nb +
                           cycle_at_time(&nb->clock, time_of_cycle(core_clock, to_edge.down)));
    }
}

/* The GPU is on the first node, and as far from its northbridge as a cache is. */
static void link_gpu(struct machine *machine, struct path to_edge)
{
    const struct clock *core_clock = &machine->measurement.core_clock;
    const struct wiring *wiring = &machine->wiring;
    struct unit *gpu = wiring->gpu;

    for (unsigned node = 0; node < wiring->node_count; node++) {
        struct unit *nb = wiring->northbridges[node];
        uint64_t time = time_to_node(machine, 0, node);

        link_both_ways(gpu, nb, cycle_at_time(&gpu->clock, time), cycle_at_time(&nb->clock, time));
    }
    for (unsigned i = 0; i < wiring->core_count; i++) {
        uint64_t time = time_to_node(machine, i, 0);

        link_both_ways(wiring->cores[i], gpu, to_edge.up + cycle_at_time(core_clock, time),
                       cycle_at_time(&gpu->clock, time + time_of_cycle(core_clock, to_edge.down)));
    }
}

/* One way, from the L2 of one core to another's. */
static uint64_t between_l2s(const struct machine *machine, const struct paths *paths, unsigned one,
                            unsigned other)
{
    bool crosses_northbridge =
        !machine->wiring.l3_count || edge_of(machine, one) != edge_of(machine, other);

    return paths->l2_to_l3.up + paths->l2_to_l3.down + (crosses_northbridge ? 2 * paths->to_nb : 0);
}

static void link_core(struct machine *machine, const struct paths *paths, unsigned index)
{
    const struct wiring *wiring = &machine->wiring;
    struct unit *core = wiring->cores[index];
    struct path to_l2 = paths->to_l2, to_edge = paths->to_edge;
    uint64_t to_scheduler = machine->settings.sched.latency;

    for (const struct l2 *l2 = machine->l2s; l2 < machine->l2s + wiring->l2_count; l2++) {
        uint64_t detour =
            l2 == l2_of(machine, index) ? 0 : between_l2s(machine, paths, index, l2->first_core);

        link_both_ways(core, wiring->l2s[l2 - machine->l2s], to_l2.up + detour,
                       to_l2.down + detour);
    }
    for (unsigned l3 = 0; l3 < wiring->l3_count; l3++) {
        uint64_t detour = wiring->l3s[l3] == edge_of(machine, index) ? 0 : 2 * paths->to_nb;

        link_both_ways(core, wiring->l3s[l3], to_edge.up + detour, to_edge.down + detour);
    }
    for (unsigned other = 0; other < index; other++) {
        uint64_t cycles = to_l2.up + to_l2.down + between_l2s(machine, paths, index, other);

        link_both_ways(core, wiring->cores[other], cycles, cycles);
    }
    link_both_ways(core, wiring->scheduler, to_scheduler, to_scheduler);
    core->group = machine->cores[index]->uplink.to->group = edge_of(machine, index);
}

void link_units(struct machine *machine)
{
    const struct settings *settings = &machine->settings;
    const struct wiring *wiring = &machine->wiring;
    const uint64_t nearest_slice = settings->l3.hit_latency - settings->l3.spread / 2;
    struct paths paths = {
        .to_l2 = split(settings->l2.latency - settings->l1d.latency),
        .l2_to_l3 = split(wiring->l3_count ? nearest_slice - settings->l2.latency : 0),
        .to_nb = cycle_at_time(&machine->measurement.core_clock, settings->nb.latency),
    };

    paths.to_edge =
        (struct path){ paths.to_l2.up + paths.l2_to_l3.up, paths.to_l2.down + paths.l2_to_l3.down };
    for (unsigned node = 0; node < wiring->node_count; node++)
        link_node(machine, node, paths.to_edge);
    link_gpu(machine, paths.to_edge);
    for (unsigned i = 0; i < wiring->l2_count && wiring->l3_count; i++)
        link_both_ways(wiring->l2s[i], machine->l2s[i].l3, paths.l2_to_l3.up, paths.l2_to_l3.down);
    for (unsigned i = 0; i < wiring->core_count; i++)
        link_core(machine, &paths, i);
}
