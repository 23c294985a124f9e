/* Plays a thread's chunks: copies each block's template and patches in the addresses. */
#include "formats/native/stream.h"

#include "formats/native/patching.h"

#include <stdlib.h>

static inline struct op *run_block(const struct block_template *template, uint64_t *slots,
                                   unsigned flag, const uint8_t **numbers, struct op *out)
{
    const struct patch *patch = block_patches(template),
                       *patches_end = patch + template->patch_count;
    struct op *after = out + template->op_count;

    copy_block(template, flag, out);
    for (; patch < patches_end; patch++) {
        uint64_t advances = (uint64_t)(int64_t)patch->advances, step, value;

        *numbers += get_number(*numbers, &step) & advances;
        value = slots[patch->slot] += unfold_sign(step) & advances;
        value += patch->offset;
        memcpy((uint8_t *)out + patch->place, &value, sizeof value);
    }
    return after;
}

/* The hot loop. It stops at the first token that needs anything else, or does not fit. */
static struct op *run_blocks(struct native_stream *self, struct op *out)
{
    const struct chunk_block *blocks = self->blocks;
    const uint16_t *token = self->token, *tokens_end = self->tokens_end;
    const uint8_t *numbers = self->numbers, *numbers_end = self->numbers_end;
    const char *out_end = (const char *)(self->ops + self->op_room);
    const size_t block_count = self->seen.block_count;
    uint64_t *slots = self->slots;

    for (; token < tokens_end && numbers <= numbers_end; token++) {
        size_t value = *token, index = token_block(value);
        const struct block_template *template;

        if (UNLIKELY(index >= block_count))
            break;
        template = blocks[index].template;
        if (UNLIKELY(!template ||
                     template->op_count * sizeof *out > (size_t)(out_end - (const char *)out)))
            break;
        out =
            run_block(template, slots + blocks[index].first_slot, token_flag(value), &numbers, out);
    }
    self->token = token;
    self->numbers = numbers;
    return out;
}

static enum status resize_span(struct native_stream *self, size_t room, struct error *error)
{
    struct op *ops = reallocarray(self->ops, room + COPY_OPS, sizeof *ops);

    if (!ops)
        return out_of_memory(error);
    self->ops = ops;
    self->op_room = room;
    return STATUS_OK;
}

static enum status describe(struct block_runs *runs, uint64_t token,
                            const struct block_template **template, struct error *error)
{
    const struct native_stream *self = CONTAINER_OF(runs, struct native_stream, runs);
    enum status status = native_template(self->native, token, template, error);

    return status == STATUS_BAD_INPUT ? chunk_corrupt(self, error->message, error) : status;
}

/* Adds the passes of a fast string, if they are next. */
static enum status play_string(struct native_stream *self, size_t *count, struct error *error)
{
    uint64_t run[1 + STRING_ACCESSES];

    while (*count < span_room(self) && native_take_string(self, run)) {
        const struct block_template *template;

        TRY(describe(&self->runs, *run, &template, error));
        if (*count + template->op_count > self->op_room)
            TRY(resize_span(self, *count + template->op_count, error));
        patch_run(template, run, self->ops + *count);
        *count += template->op_count;
    }
    return STATUS_OK;
}

/* Deals with the token that run_blocks() stopped at. */
static enum status clear_the_way(struct native_stream *self, size_t *count, bool *full,
                                 struct error *error)
{
    uint32_t token = *self->token;
    struct chunk_block *block;

    if (token < TOKEN_FIRST_BLOCK) {
        self->token++;
        return token == TOKEN_NEW_BLOCK ? chunk_introduce_block(self, error)
                                        : chunk_take_directive(self, &self->ops[(*count)++], error);
    }
    TRY(chunk_find_block(self, token, &block, error));
    if (!block->template)
        return describe(&self->runs, run_token(block->number), &block->template, error);
    *full = *count > 0;
    return *full ? STATUS_OK : resize_span(self, block->template->op_count, error);
}

void native_stream_forget_templates(struct native_stream *self)
{
    for (uint32_t i = 0; self->slots && i < self->seen.block_count; i++)
        self->blocks[i].template = NULL;
}

void native_stream_release_buffers(struct native_stream *self)
{
    free(self->ops);
    free(self->chunk);
    free(self->slots);
    free(self->run_words);
    self->run_words = NULL;
    self->ops = NULL;
    self->chunk = NULL;
    self->slots = NULL;
    self->token = self->tokens_end = NULL;
    self->op_room = 0;
}

static enum status expand_run(struct native_stream *self, struct error *error)
{
    const uint64_t *run = self->runs.next;
    const struct block_template *template;

    TRY(describe(&self->runs, *run, &template, error));
    if (template->op_count > self->op_room)
        TRY(resize_span(self, template->op_count, error));
    patch_run(template, run, self->ops);
    self->runs.next += 1 + template->slot_count;
    self->stream.next = self->ops;
    self->stream.end = self->ops + template->op_count;
    return STATUS_OK;
}

/* A process that has yet to be forked needs none of its later chunks in memory. */
static bool is_only_waiting(const struct native_stream *self, size_t count)
{
    return count == 1 && self->ops->flags & OP_DIRECTIVE && self->ops->directive == DIRECTIVE_WAIT;
}

static enum status refill(struct stream *stream, struct error *error)
{
    struct native_stream *self = CONTAINER_OF(stream, struct native_stream, stream);
    uint64_t skipped_in_block = 0;
    const struct trace_reader *reader = self->native->reader;
    bool full = reader_stopped(reader);
    size_t count = 0;

    stream->next = stream->end = NULL;
    if (!self->op_room)
        TRY(resize_span(self, span_room(self), error));
    if (self->runs.next < self->runs.end)
        return expand_run(self, error);
    if (UNLIKELY(self->outline.is_open && !stream->is_skipping))
        TRY(outline_leave(self, &skipped_in_block, error));
    while (!full && count < span_room(self)) {
        size_t before;

        if (self->token < self->tokens_end && !self->held.bytes)
            count = (size_t)(run_blocks(self, self->ops + count) - self->ops);
        before = count;
        TRY(play_string(self, &count, error));
        TRY(chunk_check_numbers(self, error));
        if (count > before)
            continue;
        if (self->token < self->tokens_end) {
            if (count < span_room(self))
                TRY(clear_the_way(self, &count, &full, error));
        } else if (may_skip_next_chunk(self)) {
            if (!count)
                TRY(outline_skip(self, &count, error));
            full = count > 0;
        } else if (self->frames_read < self->frames.count && !is_only_waiting(self, count)) {
            TRY(chunk_load_next(self, error));
        } else {
            break;
        }
    }
    if (count) {
        stream->next = self->ops;
        stream->end = self->ops + count;
        if (skipped_in_block)
            drop_instructions(stream, skipped_in_block);
    } else {
        native_stream_release_buffers(self);
    }
    return STATUS_OK;
}

struct stream *native_stream(struct native *native, uint32_t thread)
{
    struct native_stream **self = &native->streams[thread];

    if (!*self) {
        if (!(*self = POOL_NEW(&native->reader->pool, struct native_stream, 1)))
            return NULL;
        (*self)->stream.refill = refill;
        (*self)->stream.runs = &(*self)->runs;
        (*self)->stream.kernel = &(*self)->kernel;
        (*self)->stream.heap = &(*self)->heap;
        (*self)->runs = (struct block_runs){ .refill = native_refill_runs, .describe = describe };
        (*self)->native = native;
        native->threads_named = (uint32_t)max_u64(native->threads_named, thread + 1);
    }
    return &(*self)->stream;
}

bool native_stream_add_chunk(struct stream *stream, struct frame chunk, struct frame outline)
{
    return LIST_ADD(CONTAINER_OF(stream, struct native_stream, stream)->frames,
                    ((struct stored_chunk){ chunk, outline }));
}

void native_stream_free(struct native_stream *self)
{
    if (!self)
        return;
    native_stream_release_buffers(self);
    free(self->frames.items);
    free(self->kernel.queue.bytes);
    free(self->heap.queue.bytes);
    free(self->heap_frames.items);
}
