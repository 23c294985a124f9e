/* The bytes of a file or pipe, as stored. No wait outlasts a request to stop. */
#ifndef PMUSIM_TRACE_SOURCE_H
#define PMUSIM_TRACE_SOURCE_H

#include "base/error.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A signal handler can only set a flag, so whoever waits looks at it this often. */
enum { STOP_CHECK_MILLISECONDS = 20 };

struct source {
    int fd;
    bool is_file;   /* rather than a pipe or a device */
    bool is_folder; /* which has no bytes */
    bool ended;
    uint64_t size;                     /* of a file */
    const volatile sig_atomic_t *stop; /* may be NULL */
    atomic_bool abandoned;             /* set by another host thread: reads fail from now on */
};

/* Whatever the outcome, source_close() must follow. Messages do not name the file. */
enum status source_open(struct source *source, const char *path, const volatile sig_atomic_t *stop,
                        struct error *error);
void source_close(struct source *source);

/* Reads up to `room` bytes, and fewer than `least` only at the end. Fails once stopped. */
enum status source_read(struct source *source, uint8_t *bytes, size_t least, size_t room,
                        size_t *count, struct error *error);

static inline bool source_stopped(const struct source *source)
{
    return source->stop && __atomic_load_n(source->stop, __ATOMIC_RELAXED);
}

/* Whether a failure is only the effect of a request to stop, and so no error. */
bool source_excuses_failure(const struct source *source);

#endif
