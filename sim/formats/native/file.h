/*
 * The records of a native trace that is being written, and the file that they go to. A second host
 * thread compresses and writes each record while the next is made.
 */
#ifndef PMUSIM_FORMATS_NATIVE_FILE_H
#define PMUSIM_FORMATS_NATIVE_FILE_H

#include "base/host_queue.h"
#include "base/output.h"
#include "formats/native/format.h"

#include <stdbool.h>
#include <stddef.h>
#include <zstd.h>

enum { MAX_PARTS = 3 };

struct part {
    const void *bytes;
    size_t size;
};

struct pending_record {
    struct native_record header;
    struct part parts[MAX_PARTS];
    size_t part_count;
};

struct op;

/* In place of chunks, it is given what they would hold. Those two calls fail only for memory. */
struct record_taker {
    bool (*take_stretch)(struct record_taker *taker, uint32_t thread, const uint64_t *words,
                         size_t count, uint32_t instructions);
    bool (*take_directive)(struct record_taker *taker, uint32_t thread, const struct op *op);
    enum status (*take)(struct record_taker *taker, enum native_record_kind kind, uint32_t thread,
                        const struct part *parts, size_t part_count, struct error *error);
};

struct native_file {
    struct record_taker *taker; /* or NULL */
    struct error error;         /* the first one */
    struct workers packer;
    struct host_queue queue;

    /* These belong to the packer from when they are sent until the queue is drained. */
    struct pending_record records[2]; /* an outline goes with its chunk, to save a wait */
    size_t record_count, unpacked_size;
    uint8_t *unpacked, *packed;
    ZSTD_CCtx *zstd;
    struct output output;
    uint64_t offset;
    struct error packer_error;
};

/* Whatever the outcome, native_file_close() must follow. `path` must last until then. */
enum status native_file_open(struct native_file *file, const char *path);
/* In place of that: each record goes to `taker` as it is made, and there is no file. */
void native_file_divert(struct native_file *file, const char *name, struct record_taker *taker);
/* Each part gets entropy tables of its own. Does nothing after an error. */
void native_file_add(struct native_file *file, enum native_record_kind kind, uint32_t thread,
                     const struct part *parts, size_t part_count);
enum status native_file_publish(struct native_file *file);
void native_file_close(struct native_file *file);

#endif
