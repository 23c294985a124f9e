/* What a finished run says when it could not answer the question that it was asked. */
#ifndef PMUSIM_MACHINE_NOTICES_H
#define PMUSIM_MACHINE_NOTICES_H

#include "machine/machine.h"

/* Adds them to the traces' notices. Those about the whole run go to the first trace. */
void give_notices(struct machine *machine);

/* idle_settings.c. Call the first before the statistics are cleared, and at the end. */
void note_parts_used(struct machine *machine);

/* From the machine of one part of the run. */
void take_in_parts_used(struct machine *machine, const struct machine *other);
void notice_idle_settings(const struct machine *machine);

#endif
