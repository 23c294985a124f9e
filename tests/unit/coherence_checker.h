/* A unit that looks into every cache on every cycle of a lockstep run. */
#ifndef PMUSIM_TESTS_COHERENCE_CHECKER_H
#define PMUSIM_TESTS_COHERENCE_CHECKER_H

#include "machine/machine.h"

struct checker {
    struct unit unit;
    const struct machine *machine;
    const char *violation; /* the first, or NULL */
    uint64_t cycles_checked;
    uint64_t progress[MAX_CORES], progressed_at[MAX_CORES];
};

void checker_attach(struct checker *checker, struct machine *machine);

/* Single writer and inclusion, as things stand. NULL if they hold. */
const char *find_incoherence(const struct machine *machine);

#endif
