/* Starts the system's own perf, with the library that leads its events to the model. */
#ifndef PMUSIM_PERF_COMMAND_COMMAND_H
#define PMUSIM_PERF_COMMAND_COMMAND_H

#include "machine/replay.h"
#include "perf/outsider.h"

#include <limits.h>

#define PERF_LIBRARY_NAME "pmusim-perf.so"

struct perf_command {
    /* The caller sets these, and zeros the rest. */
    struct perf *perf;
    const struct settings *settings;
    enum replay_mode mode;
    const char *machine_name, *library;
    const struct text_list *words; /* that follow "perf" */

    struct trace *no_trace;
    struct machine *idle_machine; /* which says what can be counted */
    char folder[PATH_MAX];
    pid_t process;
};

/* Whatever the outcome, perf_command_end() must follow. */
enum status perf_command_start(struct perf_command *command, struct error *error);

/* Frees the model, waits for perf, and gives its status as waitpid() does. */
int perf_command_end(struct perf_command *command);

#endif
