/* Loads a thread's chunks, and checks the tokens in them that are no run of a block. */
#include "formats/native/stream.h"
#include "op/gpu_directive.h"

#include <stdlib.h>

enum { MAX_RING = 3 };

enum status chunk_corrupt(const struct native_stream *self, const char *cause, struct error *error)
{
    const uint64_t offset =
        self->frames_read ? self->frames.items[self->frames_read - 1].frame.offset : 0;

    return native_corrupt(self->native, offset, cause, error);
}

void chunk_pass_next(struct native_stream *self)
{
    struct native *native = self->native;

    native->chunk_bytes_read += self->frames.items[self->frames_read++].frame.size;
    native->reader->progress = (double)native->chunk_bytes_read / (double)native->chunk_bytes;
}

/* So that a trace which has been read whole is known to be sound. */
static enum status check_frame(struct native *native, struct frame frame, struct error *error)
{
    uint8_t *bytes = NULL;
    size_t size;
    enum status status = native_unpack(native, frame, &bytes, &size, 0, error);

    free(bytes);
    return status;
}

enum status chunk_load_next(struct native_stream *self, struct error *error)
{
    struct native *native = self->native;
    struct frame frame = self->frames.items[self->frames_read].frame;
    size_t size;

    if (next_chunk_has_outline(self))
        TRY(check_frame(native, self->frames.items[self->frames_read].outline, error));
    TRY(native_unpack(native, frame, &self->chunk, &size, token_max_bytes(native->most_slots),
                      error));
    chunk_pass_next(self);
    return chunk_start(self, size, error);
}

enum status chunk_start(struct native_stream *self, size_t size, struct error *error)
{
    struct native_chunk *limits = &self->limits;

    memcpy(limits, self->chunk, sizeof *limits);
    if (sizeof *limits + limits->token_count * sizeof *self->token > size ||
        limits->block_count > NATIVE_MAX_BLOCKS || limits->slot_count > NATIVE_MAX_SLOTS)
        return chunk_corrupt(self, "a chunk's counts are out of range", error);
    self->seen = (struct native_chunk){ 0 };
    self->token = (const uint16_t *)(void *)(self->chunk + sizeof *limits);
    self->tokens_end = self->token + limits->token_count;
    self->numbers = (const uint8_t *)self->tokens_end;
    self->numbers_end = self->chunk + size;

    free(self->slots);
    self->slots = calloc(1, (limits->slot_count + 1) * sizeof *self->slots +
                                limits->block_count * sizeof *self->blocks);
    if (!self->slots)
        return out_of_memory(error);
    self->blocks = (struct chunk_block *)(void *)(self->slots + limits->slot_count);
    return STATUS_OK;
}

enum status chunk_find_block(struct native_stream *self, unsigned token, struct chunk_block **block,
                             struct error *error)
{
    if (token_block(token) >= self->seen.block_count) {
        (void)chunk_corrupt(self, "a chunk runs a block that it has not introduced", error);
        return STATUS_BAD_INPUT; /* spelt out, so that gcc sees when `block` is set */
    }
    *block = &self->blocks[token_block(token)];
    return STATUS_OK;
}

enum status chunk_introduce_block(struct native_stream *self, struct error *error)
{
    uint64_t number = chunk_take_number(self);
    struct native_chunk *seen = &self->seen;
    const struct native_block *block;
    bool is_fast_string;

    if (number >= self->native->blocks.count || seen->block_count == self->limits.block_count)
        return chunk_corrupt(self, "a chunk names a block that is not defined", error);
    block = self->native->blocks.items[number];
    is_fast_string = wide_pass_bytes(self->native, block) > 0;
    self->blocks[seen->block_count++] =
        (struct chunk_block){ is_fast_string ? NULL : self->native->templates[number],
                              (uint32_t)number, (uint16_t)seen->slot_count, block->slot_count,
                              is_fast_string };
    seen->slot_count += block->slot_count;
    if (seen->slot_count > self->limits.slot_count)
        return chunk_corrupt(self, "a chunk has more slots than it says", error);
    return STATUS_OK;
}

static bool directive_is_sound(const struct trace *trace, const struct op *op)
{
    switch (op->directive) {
    case DIRECTIVE_BARRIER:
        return op->operand < trace->barrier_count;
    case DIRECTIVE_WAIT:
        return op->operand < trace->thread_count;
    case DIRECTIVE_REGION:
    case DIRECTIVE_ENDREGION:
        return op->name != 0;
    case DIRECTIVE_RING:
        return op->operand <= MAX_RING;
    case DIRECTIVE_AFFINITY:
        return op->operand != 0;
    case DIRECTIVE_GPU:
        return gpu_directive_is_sound(op);
    default:
        return op->directive < DIRECTIVE_KIND_COUNT;
    }
}

enum status chunk_take_directive(struct native_stream *self, struct op *op, struct error *error)
{
    const struct trace_reader *reader = self->native->reader;

    *op = (struct op){ .flags = OP_DIRECTIVE, .directive = (uint8_t)chunk_take_number(self) };
    op->detail = (uint8_t)chunk_take_number(self);
    op->operand = chunk_take_number(self);
    op->value = chunk_take_number(self);
    op->name = (uint32_t)chunk_take_number(self);
    if (op->name > reader->names.count || !directive_is_sound(&reader->trace, op))
        return chunk_corrupt(self, "a directive is malformed", error);
    if (op->directive == DIRECTIVE_WAIT)
        op->value -= min_u64(op->value, self->native->signals_left_out[op->operand]);
    return STATUS_OK;
}
