/* Hands a native trace's blocks and their runs to a writer as they are, with nothing cracked. */
#include "formats/native/copy.h"

#include "formats/native/stream.h"

bool native_can_copy(const struct trace *trace)
{
    /* One that was stopped as it opened has none of its own streams. */
    return trace->reader->format == &native_format && !reader_stopped(trace->reader);
}

void native_copy_blocks(const struct trace *trace, struct native_writer *writer)
{
    const struct native *native = trace->reader->state;

    for (size_t i = 0; i < native->blocks.count; i++)
        native_define(writer, ENTRY_BLOCK, native->blocks.items[i],
                      block_size(native->blocks.items[i]));
}

static enum status copy_run(struct native_stream *self, unsigned token,
                            struct native_writer *writer, uint32_t thread, struct error *error)
{
    uint64_t words[1 + BLOCK_MAX_ACCESSES];
    struct chunk_block *block;
    uint64_t *slots;

    TRY(chunk_find_block(self, token, &block, error));
    /* An op that is spelt out is checked as its template is made. */
    if (!block->template && self->native->blocks.items[block->number]->kind == BLOCK_OP)
        TRY(self->runs.describe(&self->runs, run_token(block->number), &block->template, error));
    slots = self->slots + block->first_slot;
    words[0] = run_word(block->number, block->slot_count) | token_flag(token);
    for (unsigned i = 0; i < block->slot_count; i++)
        words[1 + i] = slots[i] += unfold_sign(chunk_take_number(self));
    native_add_runs(writer, thread, words, words + 1 + block->slot_count);
    return STATUS_OK;
}

static enum status copy_chunk(struct native_stream *self, struct native_writer *writer,
                              uint32_t thread, struct error *error)
{
    while (self->token < self->tokens_end) {
        unsigned token = *self->token++;
        struct op directive;

        if (token == TOKEN_NEW_BLOCK) {
            TRY(chunk_introduce_block(self, error));
        } else if (token == TOKEN_DIRECTIVE) {
            TRY(chunk_take_directive(self, &directive, error));
            native_add_directive(writer, thread, &directive);
        } else {
            TRY(copy_run(self, token, writer, thread, error));
        }
        TRY(chunk_check_numbers(self, error));
    }
    return STATUS_OK;
}

/* Copies just the directives of the next chunk, if the writer would keep none of its runs. */
static enum status pass_over_chunk(struct native_stream *self, struct native_writer *writer,
                                   uint32_t thread, bool *passed, struct error *error)
{
    uint64_t instructions;
    struct op directive;

    TRY(outline_load(self, error));
    if (!(*passed = native_pass_over(writer, thread, self->outline.whole.instructions)))
        return STATUS_OK;
    while (self->outline.passed.directives < self->outline.whole.directives) {
        TRY(outline_take_stretch(self, &instructions, error));
        TRY(outline_take_directive(self, &directive, error));
        native_add_directive(writer, thread, &directive);
    }
    chunk_pass_next(self);
    return STATUS_OK;
}

enum status native_copy_thread(struct stream *stream, struct native_writer *writer, uint32_t thread,
                               struct error *error)
{
    struct native_stream *self = CONTAINER_OF(stream, struct native_stream, stream);

    while (self->frames_read < self->frames.count && !reader_stopped(self->native->reader) &&
           native_wants_more(writer, thread)) {
        bool passed = false;

        if (next_chunk_has_outline(self))
            TRY(pass_over_chunk(self, writer, thread, &passed, error));
        if (passed)
            continue;
        TRY(chunk_load_next(self, error));
        TRY(copy_chunk(self, writer, thread, error));
    }
    native_stream_release_buffers(self);
    return STATUS_OK;
}
