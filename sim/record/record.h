/* Runs a program under the recording tool and writes its trace. */
#ifndef PMUSIM_RECORD_RECORD_H
#define PMUSIM_RECORD_RECORD_H

#include "base/error.h"
#include "settings/shown_machine.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct record_options {
    const char *output;           /* NULL for a live run */
    const char *const *arguments; /* the program first */
    size_t argument_count;
    const char *command;          /* the same as one text, to keep in the trace */
    const char *const *variables; /* each NAME or NAME=VALUE */
    size_t variable_count;
    const char *const *functions; /* globs, for those whose calls are regions */
    size_t function_count;
    struct shown_machine machine;
    uint64_t skip, limit; /* the instructions of each thread that the output keeps; 0 for all */
    bool repeatable, inherit_environment, paused;
    bool ignores_heap; /* for a live run with no profile */
    /* All of the rest may be NULL. */
    const char *pipeline;              /* a live run's log, which must be no input either */
    struct perf *perf;                 /* which serves a live run's perf events */
    const volatile sig_atomic_t *stop; /* the signal that asked pmusim to stop, once one has */
    void (*on_start)(void);            /* once nothing can hold the program's start up */
    void (*on_process)(pid_t process); /* the program's id, and 0 once it has ended */
    void (*on_notice)(const char *text);
    void (*on_end)(void *context);
    void *context;
};

/*
 * `exit_status` is the program's, as a shell would give it: 128+n after signal n. It is 128+n too
 * if signal n to pmusim kept the trace from taking the output's name.
 */
enum status record(const struct record_options *options, int *exit_status, struct error *error);

/* Finds a file that is installed beside the tool. `path` has room for PATH_MAX. */
enum status record_find_part(const char *name, char *path, struct error *error);

/* The same in steps. */
struct recording;
struct native_writer;

/*
 * Finds the program. If `writer` is NULL, one is opened for the output. Whatever the outcome,
 * recording_close() must follow.
 */
enum status recording_open(const struct record_options *options, struct native_writer *writer,
                           struct recording **opened, struct error *error);

/* The first call starts the program. Each lets it go on from where the last buffer ended. */
enum status recording_take_buffer(struct recording *recording, bool *more, struct error *error);

struct transcriber *recording_transcriber(const struct recording *recording);

/* Of a thread of the trace. NULL if it has ended, or has yet to run. */
struct wire_mailbox *recording_mailbox(const struct recording *recording, uint32_t thread);
/* For the thread's last call that wants an answer. */
void recording_answer(struct recording *recording, uint32_t thread, uint64_t value);

/* Once there are no more buffers: waits for the program, and ends the trace. */
enum status recording_finish(struct recording *recording, struct error *error);

/* A program that is still running goes on to its end. Returns its exit status. */
int recording_close(struct recording *recording);

#endif
