/* Seeded random traces with heavy sharing: the protocol holds, and timed equals lockstep. */
#include "coherence_checker.h"
#include "harness.h"
#include "unit.h"

#include "machine/presets.h"

#include <stdlib.h>

#define TINY_CACHES "l1d.size=512 l1d.ways=2 l1i.size=256 l1i.ways=2 l2.size=1K l2.ways=4 "

enum { PHASES = 3, STEPS_PER_PHASE = 40 };

static const char *const variations[] = {
    "",
    "l1d.ways=1 l2.ways=1 l1d.miss_buffers=1 l2.transactions=1 l2.snoops=1 core.write_buffers=1",
    "l1d.replacement=random l2.replacement=random l1i.replacement=fifo page.size=2M",
    "cores_per_l2=1 clock=1497MHz nb.clock=333MHz core.width=4 core.retire_width=3",
    "cores_per_l2=8 l2.latency=5 sched.latency=1 nb.latency=1ns pmu.skid=5",
    "line=16 core.window=5 core.store_queue=2 dtlb.entries=1 itlb.entries=1 pmu.interrupt_cycles=9",
    "nodes=4 nb.node_latency=7ns mem.controllers=2 l3.size=256 l3.ways=2 l3.latency=0ns",
};

static const char *const event_sets[] = {
    "ibs_fetch/period=16,rand_en=1/,ibs_op/period=144/,p6::INST_RETIRED:period=7,"
    "p6::BUS_TRAN_MEM:ANY,amd::CPU_CLK_UNHALTED:period=33,amd::MAB_WAIT_CYCLES:c=2:e=1,"
    "amd::RETIRED_UOPS:c=1:i=1,l2i::L2MissAll:c=1,nb::NBAllReadWrites",
    "p6::BUS_REQ_OUTSTANDING:c=2,p6::L2_DBUS_BUSY:e=1,p6::BUS_DRDY_CLOCKS:ANY,p6::MUL,"
    "p6::CYCLES_DIV_BUSY:c=1:i=1,l2i::L2Fill,l2i::L2Writeback,l2i::REQUESTS:c=1:i=1,l2i::VICTIMS,"
    "l2i::RESPONSES,ibs_op/period=144,cnt_ctl=1/",
    ("INST_S_INT,STALL_DU_INST,STALL_GRAD_LOAD_INST,DCACHE_MISS,STALL_SLSQ_DEST,REPLAYED,FWD_REQ,"
     "AMOS,FWD_READ,INVAL_2@1,REQUEST_4DWORDS_L3_HIT,REQUESTS_1,REQUESTS_1@0"),
};

#define PICK(random, array) (array)[random_below(random, ARRAY_LEN(array))]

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

static void write_trace(FILE *text, uint64_t cores, uint64_t seed)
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
    unsigned count = 0;

    while (presets[count].name)
        count++;
    return count;
}

START_TEST(random_sharing_is_coherent_and_the_same_in_both_modes)
{
    struct pin crowded[] = { { 1, 0 }, { 2, 0 }, { 0, 0 } };
    struct random random = { (uint64_t)_i };
    struct harness harness;
    struct checker checker;
    uint64_t digest, cycles, transfers = 0;

    harness_open(&harness, presets[(unsigned)_i % preset_count()].name);
    harness_set(&harness, TINY_CACHES "pmu.mux_interval=300ns sched.slice=400ns");
    harness_set(&harness, variations[(unsigned)_i / preset_count() % ARRAY_LEN(variations)]);
    harness.options.events = &PICK(&random, event_sets);
    harness.options.event_count = 1;
    harness.options.interval = 777;
    harness.options.warmup = random_below(&random, 2) * 30;
    crowded[2].core = harness.settings.machine.cores - 1; /* which moves memory to the last node */
    harness.options.pins = crowded;
    harness.options.pin_count = random_below(&random, 4);
    write_trace(harness.text, harness.settings.machine.cores, (uint64_t)_i);

    harness_build(&harness, MODE_LOCKSTEP);
    checker_attach(&checker, harness.machine);
    harness_run(&harness);
    digest = harness.row_digest;
    cycles = harness.outcome.cycles;
    /* A run may end with the whole of a slow northbridge's cycle. */
    ck_assert_uint_ge(checker.cycles_checked + 2 +
                          harness.settings.machine.clock / harness.settings.nb.clock,
                      cycles);
    for (unsigned i = 0; i < harness.machine->wiring.core_count; i++)
        transfers += harness.machine->cores[i].stats[STAT_l1d_invalidations];
    ck_assert_uint_gt(transfers, 50);

    harness_build(&harness, MODE_TIMED);
    harness_run(&harness);
    ck_assert_uint_eq(harness.outcome.cycles, cycles);
    ck_assert_uint_eq(harness.row_digest, digest);

    harness.options.interval = 0;
    harness_build(&harness, MODE_FUNCTIONAL);
    harness_run(&harness);
    ck_assert_pstr_eq(find_incoherence(harness.machine), NULL);
    harness_close(&harness);
}
END_TEST

static struct way *line_in(struct tags *tags)
{
    return tags_find(tags, 0x1000 / 64);
}

START_TEST(the_checker_notices_a_broken_protocol)
{
    struct harness harness;
    struct machine *machine;

    harness_open(&harness, "textbook");
    fprintf(harness.text, "load 0x1000\ncore 1\nload 0x1000\ncore 4\nload 0x1000\n");
    harness_build(&harness, MODE_TIMED);
    harness_run(&harness);
    machine = harness.machine;
    ck_assert_pstr_eq(find_incoherence(machine), NULL);

    line_in(&machine->l2s[0].tags)->state = MODIFIED;
    assert_contains(find_incoherence(machine), "in another L2 too");
    line_in(&machine->cores[0].l1d.tags)->state = MODIFIED;
    assert_contains(find_incoherence(machine), "in another L1 too");
    way_clear(line_in(&machine->l2s[0].tags));
    assert_contains(find_incoherence(machine), "inclusion");
    harness_close(&harness);
}
END_TEST

/* PMUSIM_SEEDS asks for a longer search. */
void add_tests(TCase *tests)
{
    const char *seeds = getenv("PMUSIM_SEEDS");
    long count = seeds ? strtol(seeds, NULL, 10) : (long)(preset_count() * ARRAY_LEN(variations));

    tcase_add_loop_test(tests, random_sharing_is_coherent_and_the_same_in_both_modes, 0,
                        (int)count);
    tcase_add_test(tests, the_checker_notices_a_broken_protocol);
}
