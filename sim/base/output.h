/*
 * The one way to write a file that the user names. An ordinary file takes its name only once it is
 * whole, and keeps the permissions of the one that it replaces. A pipe, a device or an open
 * descriptor such as /dev/stdout is written as it goes. No database is ever written over, and
 * only a trace may replace a trace.
 */
#ifndef PMUSIM_BASE_OUTPUT_H
#define PMUSIM_BASE_OUTPUT_H

#include "base/error.h"

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { OUTPUT_USUAL_MODE = 0666 };

struct output {
    const char *path; /* as the user gave it */
    int fd;
    bool is_draft;
    char final_path[PATH_MAX]; /* with links resolved */
    char draft_path[PATH_MAX]; /* empty while the draft has no name */

    /* The caller may set these two once it is open. */
    const volatile sig_atomic_t *stop; /* once set, a pipe that nobody reads is given up */
    bool is_cut_short;                 /* it goes beside an older file, not over it */

    bool is_set_aside; /* it did so, and `final_path` says where */
};

/* `mode` is for a new file, less the umask. Whatever the outcome, output_close() must follow. */
enum status output_open(struct output *output, const char *path, mode_t mode, struct error *error);

/* The same for a trace. */
enum status output_open_trace(struct output *output, const char *path, struct error *error);

/* The same for a descriptor, which stays the caller's. `name` is for messages. */
enum status output_adopt(struct output *output, const char *name, int fd, struct error *error);

enum status output_write(struct output *output, const void *bytes, size_t size,
                         struct error *error);
enum status output_publish(struct output *output, struct error *error);

/* Drops what was not published. */
void output_close(struct output *output);

/* All of the above, for one text. */
enum status output_save(const char *path, const char *text, struct error *error);

#endif
