/* The machine as a recorded program is shown it. The recording tool includes this too. */
#ifndef PMUSIM_SETTINGS_SHOWN_MACHINE_H
#define PMUSIM_SETTINGS_SHOWN_MACHINE_H

#include <stdint.h>

enum shown_level { SHOWN_L1D, SHOWN_L1I, SHOWN_L2, SHOWN_L3, SHOWN_LEVELS };

struct shown_cache {
    uint64_t size; /* 0 if there is none */
    uint64_t ways;
    uint64_t sharers; /* a run of so many cores has one */
};

/* All numbers of one type, so that it can be passed to the tool as a list. */
struct shown_machine {
    uint64_t cores, line, megahertz;
    uint64_t is_newer; /* than a Jaguar: it has AVX2, FMA, BMI2 and fast strings */
    struct shown_cache caches[SHOWN_LEVELS];
    uint64_t
        signature; /* CPUID's family, model and stepping, by which libraries pick their events */
};

enum { JAGUAR_SIGNATURE = 0x700f01 };
enum { SHOWN_NUMBERS = sizeof(struct shown_machine) / sizeof(uint64_t) };

struct shown_text {
    char text[160];
};

struct settings;

struct shown_machine shown_machine_of(const struct settings *settings);

/* Its CPUs and the sizes of its caches, in words. Traces keep this, and replay compares it. */
struct shown_text shown_machine_describe(struct shown_machine shown);

#endif
