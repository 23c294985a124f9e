/*
 * The heart of a sampling profiler for AMD's IBS. It reaches the hardware only through two
 * functions, so the same code can run in a driver and, in ibs_profiler_test.c, on pmusim.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef IBS_PROFILER_H
#define IBS_PROFILER_H

#include <stdint.h>

enum { PROFILER_PLACES = 256 };

struct place {
    uint64_t pc, samples, cache_misses;
};

struct profiler {
    void *cpu;
    uint64_t (*rdmsr)(void *cpu, uint32_t msr);
    void (*wrmsr)(void *cpu, uint32_t msr, uint64_t value);

    uint64_t control, samples, spurious, dropped;
    uint32_t random;
    unsigned place_count;
    struct place places[PROFILER_PLACES];
};

/* Samples one op in every `period`, a multiple of 16 below 2^20. */
void profiler_start(struct profiler *profiler, uint32_t period);
void profiler_stop(struct profiler *profiler);
void profiler_handle_interrupt(struct profiler *profiler);

#endif
