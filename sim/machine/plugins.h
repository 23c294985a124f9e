/* Puts the policies of plug-ins where the settings choose them. */
#ifndef PMUSIM_MACHINE_PLUGINS_H
#define PMUSIM_MACHINE_PLUGINS_H

#include "machine/machine.h"

/* Once the units are built, and before any monitor has measured. */
enum status start_plugins(struct machine *machine, struct error *error);
void stop_plugins(struct machine *machine);

/* Their settings, and the table `plugins`. */
void store_plugins(const struct machine *machine);

/* Tells of those, and of their settings, that nothing chose. */
void notice_idle_plugins(const struct machine *machine);

#endif
