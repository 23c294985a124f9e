/* The processes that a sweep starts. None outlives it. */
#ifndef PMUSIM_SWEEP_CHILD_H
#define PMUSIM_SWEEP_CHILD_H

#include "base/error.h"

#include <sys/types.h>

enum { CHILD_BAD_INPUT = 2, CHILD_NOT_RUN = 127 };

/* `words` ends with NULL. All that the child prints goes to the file `log`. */
enum status child_start(const char *program, const char *const *words, const char *log,
                        pid_t *child, struct error *error);

/* Turns a status from waitpid() other than success into an error, with the log as its message. */
enum status child_outcome(int wait_status, const char *log, struct error *error);

#endif
