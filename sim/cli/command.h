/* A command is one file that defines a `struct command`, and one row of the table in main.c. */
#ifndef PMUSIM_CLI_COMMAND_H
#define PMUSIM_CLI_COMMAND_H

#include "base/error.h"
#include "base/exit_status.h"
#include "base/pool.h"
#include "cli/options.h"

struct invocation {
    struct text_list words;     /* the whole command line */
    struct text_list arguments; /* what follows the command's name */
    struct pool pool;           /* freed when the command returns */
    int exit_status;            /* if a command sets it, it replaces the usual one */
};

struct command {
    const char *name; /* NULL for replay, which needs none */
    const char *usage, *purpose;
    const struct option_spec *options;
    size_t request_size; /* of the struct that the options fill, which starts as zeros */
    bool runs_program;   /* its options end at the first operand, and it fails with status 125 */
    enum status (*run)(void *request, const struct text_list *operands,
                       struct invocation *invocation, struct error *error);
};

extern const struct command replay_command, record_command, run_command, trace_command,
    list_command;
extern const struct command report_command, diff_command, sweep_command, mix_command, merge_command,
    calibrate_command, perf_command, whatif_command;

/* A line on standard error. */
void tell_user(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* In columns: $COLUMNS, or that of standard output. */
unsigned terminal_width(void);

/* The `on_wait` of a database. */
void tell_of_waiting(const char *path);

#endif
