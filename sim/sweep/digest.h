/* Hashes that tell whether a point is one that was run before. */
#ifndef PMUSIM_SWEEP_DIGEST_H
#define PMUSIM_SWEEP_DIGEST_H

#include "base/error.h"
#include "base/pool.h"

#include <stddef.h>
#include <stdint.h>

struct digest {
    char text[33]; /* XXH3's 128 bits, in hex */
};

struct digest digest_bytes(const void *bytes, size_t size);

/* The trace's file or, of a folder's, those that a replay reads. The list ends with NULL. */
enum status digest_list_files(const char *trace, struct pool *pool, const char ***files,
                              struct error *error);

/* Of the content of those files, and of the files that the trace loads. */
enum status digest_trace(const char *const *files, uint32_t loaded_crc, struct digest *digest,
                         struct error *error);

/* Of files' sizes and times, which is quick, and changes when the content does. */
enum status digest_times(const char *const *files, struct digest *digest, struct error *error);

#endif
