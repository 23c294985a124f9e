/* SPDX-License-Identifier: MIT */
#include "ibs_profiler.h"

#include <stddef.h>

#define IBS_OP_CTL 0xc0011033
#define IBS_OP_RIP 0xc0011034
#define IBS_OP_DATA3 0xc0011037

enum { CTL_ENABLE = 1 << 17, CTL_VALID = 1 << 18, CTL_COUNT_OPS = 1 << 19, CTL_COUNT_SHIFT = 32 };
enum { DATA3_MISS = 1 << 7 };

/* The count starts at random, or the samples could fall in step with a loop. */
static void arm(struct profiler *profiler)
{
    profiler->random = profiler->random * 1664525 + 1013904223;
    profiler->wrmsr(profiler->cpu, IBS_OP_CTL,
                    profiler->control | (uint64_t)(profiler->random >> 28) << CTL_COUNT_SHIFT);
}

void profiler_start(struct profiler *profiler, uint32_t period)
{
    profiler->control = period >> 4 | CTL_COUNT_OPS | CTL_ENABLE;
    arm(profiler);
}

void profiler_stop(struct profiler *profiler)
{
    profiler->wrmsr(profiler->cpu, IBS_OP_CTL, 0);
}

/* NULL if the table is full. */
static struct place *find_place(struct profiler *profiler, uint64_t pc)
{
    for (unsigned i = 0; i < profiler->place_count; i++) {
        if (profiler->places[i].pc == pc)
            return &profiler->places[i];
    }
    if (profiler->place_count == PROFILER_PLACES)
        return NULL;
    profiler->places[profiler->place_count].pc = pc;
    return &profiler->places[profiler->place_count++];
}

void profiler_handle_interrupt(struct profiler *profiler)
{
    struct place *place;

    if (!(profiler->rdmsr(profiler->cpu, IBS_OP_CTL) & CTL_VALID)) {
        profiler->spurious++;
        return;
    }
    profiler->samples++;
    place = find_place(profiler, profiler->rdmsr(profiler->cpu, IBS_OP_RIP));
    if (place) {
        place->samples++;
        place->cache_misses += (profiler->rdmsr(profiler->cpu, IBS_OP_DATA3) & DATA3_MISS) != 0;
    } else {
        profiler->dropped++;
    }
    arm(profiler); /* no further sample is taken until this has cleared the valid bit */
}
