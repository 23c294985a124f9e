/*
 * Tests a profiler's interrupt handler with no hardware and no root:
 *
 *     cc ibs_profiler.c ibs_profiler_test.c $(pkg-config --cflags --libs pmusim) && ./a.out
 *
 * SPDX-License-Identifier: MIT
 */
#include "ibs_profiler.h"

#include <pmusim/pmusim.h>
#include <stdio.h>
#include <stdlib.h>

enum { PERIOD = 256, PASSES = 20000, LOOP_LENGTH = 3, CODE = 0x400000, SLOW_LOAD = CODE + 4 };

#define EXPECT(condition) expect(condition, #condition)

static void expect(int holds, const char *condition)
{
    printf("%s: %s\n", holds ? "ok" : "FAILED", condition);
    if (!holds)
        exit(1);
}

static void must(struct pmusim *machine, enum pmusim_status status)
{
    if (status != PMUSIM_OK)
        expect(0, pmusim_error(machine));
}

static uint64_t simulated_rdmsr(void *machine, uint32_t msr)
{
    uint64_t value = 0;

    must(machine, pmusim_read_msr(machine, 0, msr, &value));
    return value;
}

static void simulated_wrmsr(void *machine, uint32_t msr, uint64_t value)
{
    must(machine, pmusim_write_msr(machine, 0, msr, value));
}

static void deliver(struct pmusim *machine, const struct pmusim_interrupt *interrupt, void *context)
{
    (void)machine, (void)interrupt;
    profiler_handle_interrupt(context);
}

/* A loop of a load that hits, a load that misses and a branch. */
static void run_loop(struct pmusim *machine)
{
    for (uint64_t pass = 0; pass < PASSES; pass++) {
        const struct pmusim_instruction loop[LOOP_LENGTH] = {
            { .pc = CODE, .flags = PMUSIM_LOAD, .address = 0x1000, .destinations = { 1 } },
            { .pc = SLOW_LOAD,
              .flags = PMUSIM_LOAD,
              .address = 0x10000000 + pass * 4160,
              .address_registers = { 1 },
              .destinations = { 2 } },
            { .pc = CODE + 8,
              .branch = PMUSIM_CONDITIONAL,
              .flags = PMUSIM_TAKEN,
              .target = CODE,
              .sources = { 2 } },
        };

        must(machine, pmusim_feed(machine, 0, loop, LOOP_LENGTH, sizeof *loop));
    }
    must(machine, pmusim_drain(machine));
}

int main(void)
{
    struct pmusim *machine = pmusim_new();
    struct profiler profiler = { .cpu = machine,
                                 .rdmsr = simulated_rdmsr,
                                 .wrmsr = simulated_wrmsr };
    uint64_t true_misses = 0, estimate, misses_blamed_elsewhere = 0, samples;
    const struct place *slow = NULL;

    EXPECT(machine != NULL);
    pmusim_on_interrupt(machine, deliver, &profiler);
    profiler_start(&profiler, PERIOD);
    run_loop(machine);

    /* The count stands still from tagging to the interrupt, while a window of ops may pass. */
    EXPECT(profiler.samples <= PASSES * LOOP_LENGTH / (PERIOD - 16));
    EXPECT(profiler.samples >= PASSES * LOOP_LENGTH / (PERIOD + 64));
    for (unsigned i = 0; i < profiler.place_count; i++) {
        if (profiler.places[i].pc == SLOW_LOAD)
            slow = &profiler.places[i];
        else
            misses_blamed_elsewhere += profiler.places[i].cache_misses;
    }
    EXPECT(slow && slow->cache_misses == slow->samples);
    EXPECT(misses_blamed_elsewhere == 0);

    /* The simulator knows the truth, so the profiler's estimate can be checked: to 25%. */
    must(machine, pmusim_statistic(machine, "core0", "l1d_misses", &true_misses));
    estimate = slow->cache_misses * PASSES * LOOP_LENGTH / profiler.samples;
    EXPECT(estimate > true_misses * 3 / 4 && estimate < true_misses * 5 / 4);

    samples = profiler.samples;
    profiler_handle_interrupt(&profiler); /* one that was meant for another device */
    EXPECT(profiler.spurious == 1 && profiler.samples == samples);

    profiler_stop(&profiler);
    run_loop(machine);
    EXPECT(profiler.samples == samples);

    pmusim_free(machine);
    return 0;
}
