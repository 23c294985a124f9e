/* Runs a program under the recording tool and writes its trace. */
#ifndef PMUSIM_RECORD_RECORD_H
#define PMUSIM_RECORD_RECORD_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct record_options {
    const char *output;
    const char *const *arguments; /* the program first */
    size_t argument_count;
    const char *command;          /* the same as one text, to keep in the trace */
    const char *const *variables; /* each NAME or NAME=VALUE */
    size_t variable_count;
    bool inherit_environment, paused;
    /* Both may be NULL. The first is given the program's process id, and 0 once it has ended. */
    void (*on_process)(pid_t process);
    void (*on_notice)(const char *text);
};

/* `exit_status` is the program's, as a shell would give it: 128+n after signal n. */
enum status record(const struct record_options *options, int *exit_status, struct error *error);

#endif
