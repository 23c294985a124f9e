/* What a run of several traces says of each. */
#ifndef PMUSIM_MACHINE_MIXES_H
#define PMUSIM_MACHINE_MIXES_H

#include "machine/machine.h"

extern const struct table passes_table;

/* For --loop, once the units are built: only the first passes are measured. */
void gate_first_passes(struct machine *machine);

/* Once every thread has ended: leaves each budget as its first pass did. */
void forget_later_passes(struct machine *machine);

/* With a notice for each trace that left the others alone. */
void store_passes(struct machine *machine);

#endif
