/*
 * The native reader's parts: native.c finds the records, definitions.c takes in what they
 * define, template.c cracks blocks, and stream.h leads to the rest.
 */
#ifndef PMUSIM_FORMATS_NATIVE_READER_H
#define PMUSIM_FORMATS_NATIVE_READER_H

#include "base/list.h"
#include "formats/native/coding.h"
#include "formats/native/native.h"
#include "op/block.h"
#include "trace/reader.h"

#include <zstd.h>

extern const struct format native_format;

/* Where a record's frame is. */
struct frame {
    uint64_t offset;
    uint32_t size;
};

/* Ops are copied this many at a time, so that many more may be read and written. */
enum { COPY_OPS = 4 };

/* A run's token names a block, and for a fast string whether the pass is a wide one. */
enum { RUN_TOKEN_FLAG = 1, RUN_TOKEN_WIDE = 2, RUN_TOKENS_PER_BLOCK = 4 };
enum { STRING_ACCESSES = 2 };

static inline uint64_t run_token(uint64_t block)
{
    return RUN_TOKENS_PER_BLOCK * block;
}

/* What one host thread needs to unpack frames. All zeros is one that has yet to be used. */
struct frame_unpacker {
    ZSTD_DCtx *zstd;
    uint8_t *packed;
};

struct native {
    struct trace_reader *reader;
    int fd, copy_fd; /* a pipe or a compressed file is first copied to a temporary file */
    struct frame_unpacker unpacker, heap_unpacker; /* chunks may be read ahead on another thread */
    uint64_t chunk_bytes, chunk_bytes_read;
    struct native_stream *streams[TRACE_MAX_THREADS];
    uint32_t threads_named; /* by any record or entry */

    LIST(const struct native_block *) blocks;
    unsigned most_slots; /* of any block */
    LIST(struct trace_module) modules;
    LIST(struct trace_symbol) symbols;
    LIST(struct trace_process) processes;
    LIST(struct native_copy) copies;
    LIST(struct trace_barrier) barriers;
    const char *command;
    int cores[TRACE_MAX_THREADS];
    uint32_t first_threads[TRACE_MAX_THREADS];
    uint64_t signals_left_out[TRACE_MAX_THREADS];
    struct frame outline; /* as the file is opened: that of the chunk to come */

    const struct block_template **templates; /* by block; NULL until needed */
    size_t template_room;
    struct builder *builder;
    struct native *lender, *next_borrower; /* readers of one file use the first one's templates */
};

/* Sets up the reader's state, with no file. */
enum status native_make(struct trace_reader *reader, struct error *error);
/* For the blocks that are defined so far. */
enum status native_make_room_for_templates(struct native *native, struct error *error);

/* The contents go to *bytes, which grows to hold them and then `slack` zeros. */
enum status native_unpack(struct native *native, struct frame frame, uint8_t **bytes, size_t *size,
                          size_t slack, struct error *error);
enum status native_unpack_with(const struct native *native, struct frame_unpacker *unpacker,
                               struct frame frame, uint8_t **bytes, size_t *size, size_t slack,
                               struct error *error);
/* Always STATUS_BAD_INPUT. */
enum status native_corrupt(const struct native *native, uint64_t offset, const char *cause,
                           struct error *error);

/* `bytes` must last. Messages give the cause alone. */
enum status native_take_definitions(struct native *native, const uint8_t *bytes, size_t size,
                                    struct error *error);

/* The bytes that the block's passes are joined into; 0 unless it is a pass of a fast string. */
unsigned wide_pass_bytes(const struct native *native, const struct native_block *block);

/* May make the streams forget all other templates. Messages give the cause alone. */
enum status native_template(struct native *native, uint64_t token,
                            const struct block_template **template, struct error *error);
void native_free_templates(struct native *native);

/* Makes the thread's stream if it is new. NULL when out of memory. */
struct stream *native_stream(struct native *native, uint32_t thread);
/* An outline of size 0 is none. */
bool native_stream_add_chunk(struct stream *stream, struct frame chunk, struct frame outline);
bool native_stream_add_heap_log(struct stream *stream, struct frame frame);
void native_stream_forget_templates(struct native_stream *self);
void native_stream_free(struct native_stream *self);

#endif
