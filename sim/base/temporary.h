/* Nameless files in $TMPDIR, which vanish when they are closed. */
#ifndef PMUSIM_BASE_TEMPORARY_H
#define PMUSIM_BASE_TEMPORARY_H

#include "base/error.h"

enum status temporary_create(int *fd, struct error *error);

/* The caller has to remove this one. `path` has room for PATH_MAX, and is left empty on failure. */
enum status temporary_create_folder(char *path, struct error *error);

/* Explains errno, after an action such as "write" has failed on one. Always STATUS_FAILED. */
enum status temporary_failure(const char *action, struct error *error);

#endif
