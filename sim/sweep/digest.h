/* Hashes that tell whether a point is one that was run before. */
#ifndef PMUSIM_SWEEP_DIGEST_H
#define PMUSIM_SWEEP_DIGEST_H

#include "base/error.h"

#include <stddef.h>

struct digest {
    char text[33]; /* XXH3's 128 bits, in hex */
};

struct digest digest_bytes(const void *bytes, size_t size);

/* Of a trace's file or folder, and of the files that the trace loads. */
enum status digest_trace(const char *path, const char *format, struct digest *digest,
                         struct error *error);

/* Of a file's or folder's sizes and times, which is quick, and changes when the content does. */
enum status digest_times(const char *path, struct digest *digest, struct error *error);

#endif
