/* One thread of a native trace, as the files that play it share it. */
#ifndef PMUSIM_FORMATS_NATIVE_STREAM_H
#define PMUSIM_FORMATS_NATIVE_STREAM_H

#include "formats/native/reader.h"
#include "trace/kernel_log.h"

/* A span stays in the host's L1 cache. Where there are many threads it is smaller still. */
enum { LONGEST_SPAN = 384, ALL_SPANS = 32768, RUN_WORDS_PER_OP = 4 };

/* A block that the chunk has introduced. */
struct chunk_block {
    const struct block_template *template; /* NULL until it is looked up, and for a fast string */
    uint32_t number;
    uint16_t first_slot;
    uint16_t slot_count : 15, is_fast_string : 1;
};

/* Passes of a fast string that have been read, and do not yet make a wide one. */
struct held_passes {
    const struct native_block *block;
    uint64_t token, addresses[STRING_ACCESSES]; /* of the first */
    unsigned bytes, wide_bytes;
    bool is_cut_short; /* so they go one by one */
};

struct stored_chunk {
    struct frame frame, outline;
};

/* How far a chunk has been skipped by its outline, whose numbers stand where the chunk's would. */
struct outline_place {
    bool is_open;
    bool is_at_directive;
    struct native_outline whole, passed;
};

struct native_stream {
    struct stream stream;
    struct native *native;
    LIST(struct stored_chunk) frames;
    size_t frames_read;
    struct op *ops;
    size_t op_room; /* COPY_OPS more are allocated */
    struct block_runs runs;
    uint64_t *run_words;
    struct held_passes held;
    struct kernel_log kernel;
    struct heap_log heap;
    LIST(struct frame) heap_frames;
    size_t heap_frames_read;
    struct outline_place outline;

    uint8_t *chunk;
    struct native_chunk limits, seen;
    const uint16_t *token, *tokens_end;
    const uint8_t *numbers, *numbers_end;
    uint64_t *slots; /* the blocks follow them */
    struct chunk_block *blocks;
};

/* Which of the chunk's blocks a token runs. One that runs none wraps round to beyond them all. */
static inline size_t token_block(size_t token)
{
    return token / 2 - TOKEN_FIRST_BLOCK / 2;
}

static inline unsigned token_flag(size_t token)
{
    return token % 2;
}

static inline size_t span_room_for(const struct native *native)
{
    return min_u64(ALL_SPANS / native->reader->trace.thread_count, LONGEST_SPAN);
}

static inline size_t span_room(const struct native_stream *self)
{
    return span_room_for(self->native);
}

/* chunk.c. The last two take the numbers of a token that has just been passed. */
enum status chunk_corrupt(const struct native_stream *self, const char *cause, struct error *error);
enum status chunk_load_next(struct native_stream *self, struct error *error);
void chunk_pass_next(struct native_stream *self);
enum status chunk_start(struct native_stream *self, size_t size, struct error *error); /* loaded */
enum status chunk_find_block(struct native_stream *self, unsigned token, struct chunk_block **block,
                             struct error *error);
enum status chunk_introduce_block(struct native_stream *self, struct error *error);
enum status chunk_take_directive(struct native_stream *self, struct op *op, struct error *error);

static inline uint64_t chunk_take_number(struct native_stream *self)
{
    uint64_t number;

    self->numbers += get_number(self->numbers, &number);
    return number;
}

/* A chunk has slack for one token's numbers, so this may come after they are taken. */
static inline enum status chunk_check_numbers(const struct native_stream *self, struct error *error)
{
    return self->numbers > self->numbers_end
               ? chunk_corrupt(self, "a chunk has too few numbers", error)
               : STATUS_OK;
}

/* stream.c. For a stream that has ended. */
void native_stream_release_buffers(struct native_stream *self);

/* strings.c. Takes a pass of a fast string, if it can join those held. */
bool passes_hold(struct held_passes *held, const struct native *native, uint32_t number,
                 unsigned flag, const uint64_t *slots);
/* Writes a run of all that are held if they make a wide pass, or else of the first. Returns its
 * words. */
size_t passes_release(struct held_passes *held, uint64_t *run);

/* As wide_pass_bytes(), which decodes the block unless its passes were the last to be held. */
static inline unsigned passes_wide_bytes(const struct held_passes *held,
                                         const struct native *native,
                                         const struct native_block *block)
{
    return block == held->block ? held->wide_bytes : wide_pass_bytes(native, block);
}

/* Whether some must be released before another is held. */
static inline bool passes_are_due(const struct held_passes *held)
{
    return held->bytes && (held->is_cut_short || held->bytes == held->wide_bytes);
}

/*
 * Writes the next run if it is a pass of a fast string, and returns its words.
 * Passes may stay held at the end of a chunk, or before a token that introduces a block.
 */
size_t native_take_string(struct native_stream *self, uint64_t *run);

/* outline.c. The next chunk must have an outline; it stays the next. */
enum status outline_load(struct native_stream *self, struct error *error);
/* Gives the instructions up to the outline's next directive, or to its end. */
enum status outline_take_stretch(struct native_stream *self, uint64_t *instructions,
                                 struct error *error);
enum status outline_take_directive(struct native_stream *self, struct op *op, struct error *error);
/* For a stream that is skipping. Makes one op, or none where the chunks must be played. */
enum status outline_skip(struct native_stream *self, size_t *count, struct error *error);
/* Goes from an open outline to the same place in its chunk, less the instructions `short_by`. */
enum status outline_leave(struct native_stream *self, uint64_t *short_by, struct error *error);

static inline bool next_chunk_has_outline(const struct native_stream *self)
{
    return self->frames_read < self->frames.count &&
           self->frames.items[self->frames_read].outline.size;
}

static inline bool may_skip_next_chunk(const struct native_stream *self)
{
    return self->stream.is_skipping && self->token == self->tokens_end && !self->held.bytes &&
           next_chunk_has_outline(self);
}

/* block_runs.c */
enum status native_refill_runs(struct block_runs *runs, struct error *error);

#endif
