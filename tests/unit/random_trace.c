#include "random_trace.h"

#include "settings/presets.h"

#include <stdlib.h>

#define TINY_CACHES "l1d.size=512 l1d.ways=2 l1i.size=256 l1i.ways=2 l2.size=1K l2.ways=4 "
#define CLUSTERS "l3.placement=cluster l3.size=512 l3.ways=2 l3.hit_latency=40 "

enum { PHASES = 3, STEPS_PER_PHASE = 40, PRESETS_PER_VARIATION = 3 };

static const char *const variations[] = {
    "",
    "l1d.ways=1 l2.ways=1 l1d.miss_buffers=1 l2.transactions=1 l2.snoops=1 core.write_buffers=1",
    "l1d.replacement=random l2.replacement=random l1i.replacement=fifo page.size=2M",
    "cores_per_l2=1 clock=1497MHz nb.clock=333MHz core.width=4 core.retire_width=3",
    ("cores_per_l2=8 cores_per_l3=8 l1d.latency=3 l2.latency=5 sched.latency=1 nb.latency=1ns "
     "pmu.skid=5"),
    "line=16 core.window=5 core.store_queue=2 dtlb.entries=1 itlb.entries=1 pmu.interrupt_cycles=9",
    "nodes=4 nb.node_latency=7ns mem.controllers=2 l3.size=256 l3.ways=2 l3.latency=0ns",
    "coherence=mesi cores_per_l2=2 l1d.program_order=on",
    "coherence=moesi nb.snooping=bus cores_per_l2=2",
    (CLUSTERS "cores_per_l2=1 cores_per_l3=3 page.nested=on dtlb.walkers=3 itlb.walkers=2 "
              "dtlb.walk_step=2 dtlb.entries=1 l1d.prefetch=on l1d.prefetch_across_pages=on "
              "l1d.prefetcher=stream+stride+region l2.prefetcher=stride+pair"),
    (CLUSTERS "cores_per_l2=2 cores_per_l3=4 l3.inclusion=inclusive l3.transactions=2 nodes=2"),
};

/* Code lives in the same few lines as data, so stores hit the L1Is too. */
static unsigned long long random_address(struct random *random)
{
    return 0x10fc0 + random_below(random, 3) * 0x1000 + random_below(random, 8) * 64 +
           (random_below(random, 4) ? random_below(random, 8) * 8 : random_below(random, 64));
}

static void write_step(FILE *text, struct random *random)
{
    static const char *const accesses[] = { "load",  "load", "load",    "store",
                                            "store", "rmw",  "prefetch" };
    static const char *const classes[] = { "alu", "mul", "div", "fadd", "fdiv", "none", "fence" };
    static const char *const branches[] = { "taken", "not-taken", "kind=call", "kind=return",
                                            "kind=indirect" };
    static const char *const directives[] = { "rdpmc 10 l2", "rdpmc 0 core", "rdpmc 6 nb",
                                              "ring 0",      "ring 3",       "rdmsr 0x10 tsc" };
    static const int sizes[] = { 1, 4, 8, 8, 8, 16, 100 };
    uint64_t choice = random_below(random, 100);
    const char *access = PICK(random, accesses);
    int from = (int)random_below(random, 6), to = (int)random_below(random, 6);

    if (choice < 2) {
        fprintf(text, "%s\n", PICK(random, directives));
        return;
    }
    if (choice < 15) {
        fprintf(text, "op class=%s dst=r%d src=r%d", PICK(random, classes), to, from);
    } else if (choice < 25) {
        fprintf(text, "branch %s", PICK(random, branches));
        fprintf(text, " target=%#llx src=r%d", random_address(random), from);
    } else {
        fprintf(text, "%s %#llx", access, random_address(random));
        if (*access != 'p')
            fprintf(text, " %d", PICK(random, sizes));
        fprintf(text, " src=r%d", from);
        if (*access == 'l')
            fprintf(text, " dst=r%d", to);
        if (choice > 85)
            fprintf(text, *access == 'r' ? " lock" : *access == 's' ? " nt" : " ");
    }
    if (!random_below(random, 4))
        fprintf(text, " pc=%#llx", random_address(random));
    fprintf(text, "\n");
}

void write_random_trace(FILE *text, uint64_t cores, uint64_t seed)
{
    struct random random = { seed };

    for (unsigned core = 0; core < cores; core++) {
        fprintf(text, "core %u\n", core);
        for (unsigned phase = 0; phase < PHASES; phase++) {
            fprintf(text, "region phase%u\n", phase);
            for (unsigned step = 0; step < STEPS_PER_PHASE; step++)
                write_step(text, &random);
            fprintf(text, "endregion phase%u\nbarrier %s\n", phase, core % 2 ? "odd" : "even");
            if (!random_below(&random, 40))
                fprintf(text, "l2ipmcs 2 4 6 8\npmcs 2 3 13 14\nnbpmcs 7 0 0 0\n");
        }
    }
}

static unsigned preset_count(void)
{
    unsigned count = 1;

    while (presets[count].name)
        count++;
    return count;
}

/* A variation's first presets are far apart in the list, so it meets both kinds of core. */
void open_tiny_machine(struct harness *harness, unsigned number)
{
    unsigned variation = number % ARRAY_LEN(variations), round = number / ARRAY_LEN(variations);
    unsigned preset =
        variation + round * preset_count() / PRESETS_PER_VARIATION + round / PRESETS_PER_VARIATION;

    harness_open(harness, presets[preset % preset_count()].name);
    harness_set(harness, TINY_CACHES "pmu.mux_interval=300ns sched.slice=400ns");
    if (cluster_count(&harness->settings))
        harness_set(harness, "l3.size=1K l3.ways=4");
    harness_set(harness, variations[variation]);
}

int seed_count(void)
{
    const char *seeds = getenv("PMUSIM_SEEDS");

    return seeds ? (int)strtol(seeds, NULL, 10)
                 : PRESETS_PER_VARIATION * (int)ARRAY_LEN(variations);
}
