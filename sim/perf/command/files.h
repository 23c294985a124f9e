/* The files under /sys and /proc by which perf learns of the simulated machine and its events. */
#ifndef PMUSIM_PERF_COMMAND_FILES_H
#define PMUSIM_PERF_COMMAND_FILES_H

#include "perf/sources.h"

/* `folder` stands for the root, and must exist. */
enum status perf_files_write(const char *folder, const struct perf_hardware *hardware,
                             const char *machine_name, struct error *error);

/* Removes the folder too. */
void perf_files_remove(const char *folder);

#endif
