/* Skips chunks without unpacking them. An outline has all that skipping needs to know of one. */
#include "formats/native/stream.h"

static enum status outline_corrupt(const struct native_stream *self, size_t chunk,
                                   struct error *error)
{
    return native_corrupt(self->native, self->frames.items[chunk].outline.offset,
                          "an outline does not fit its chunk", error);
}

enum status outline_load(struct native_stream *self, struct error *error)
{
    size_t size;

    self->token = self->tokens_end = NULL;
    TRY(native_unpack(self->native, self->frames.items[self->frames_read].outline, &self->chunk,
                      &size, token_max_bytes(0), error));
    if (size < sizeof(struct native_outline))
        return outline_corrupt(self, self->frames_read, error);
    self->outline = (struct outline_place){ 0 };
    memcpy(&self->outline.whole, self->chunk, sizeof self->outline.whole);
    self->numbers = self->chunk + sizeof self->outline.whole;
    self->numbers_end = self->chunk + size;
    return STATUS_OK;
}

enum status outline_take_stretch(struct native_stream *self, uint64_t *instructions,
                                 struct error *error)
{
    struct outline_place *place = &self->outline;
    const uint32_t left = place->whole.instructions - place->passed.instructions;

    place->is_at_directive = place->passed.directives < place->whole.directives;
    *instructions = place->is_at_directive ? chunk_take_number(self) : left;
    if (*instructions > left || self->numbers > self->numbers_end)
        return outline_corrupt(self, self->frames_read, error);
    place->passed.instructions += (uint32_t)*instructions;
    return STATUS_OK;
}

enum status outline_take_directive(struct native_stream *self, struct op *op, struct error *error)
{
    self->outline.is_at_directive = false;
    self->outline.passed.directives++;
    TRY(chunk_take_directive(self, op, error));
    return chunk_check_numbers(self, error);
}

enum status outline_skip(struct native_stream *self, size_t *count, struct error *error)
{
    struct outline_place *place = &self->outline;

    for (*count = 1; place->is_open || may_skip_next_chunk(self);) {
        if (!place->is_open)
            TRY(outline_load(self, error));
        place->is_open = true;
        if (place->is_at_directive)
            return outline_take_directive(self, self->ops, error);
        TRY(outline_take_stretch(self, &self->stream.stood_for, error));
        if (self->stream.stood_for) {
            *self->ops = (struct op){ 0 };
            return STATUS_OK;
        }
        if (!place->is_at_directive) {
            place->is_open = false;
            chunk_pass_next(self);
        }
    }
    *count = 0;
    return STATUS_OK;
}

/* Takes the next token if it lies wholly within what is `left`. */
static enum status pass_token(struct native_stream *self, struct native_outline *left, bool *passed,
                              struct error *error)
{
    const unsigned token = *self->token;
    struct chunk_block *block;
    unsigned instructions;
    struct op directive;

    *passed = token != TOKEN_DIRECTIVE || left->directives;
    if (token < TOKEN_FIRST_BLOCK) {
        self->token += *passed;
        if (token == TOKEN_NEW_BLOCK)
            return chunk_introduce_block(self, error);
        left->directives -= *passed;
        return *passed ? chunk_take_directive(self, &directive, error) : STATUS_OK;
    }
    TRY(chunk_find_block(self, token, &block, error));
    instructions =
        instructions_of_run(self->native->blocks.items[block->number], token_flag(token));
    if (!(*passed = instructions <= left->instructions))
        return STATUS_OK;
    self->token++;
    left->instructions -= instructions;
    for (unsigned i = 0; i < block->slot_count; i++)
        self->slots[block->first_slot + i] += unfold_sign(chunk_take_number(self));
    return STATUS_OK;
}

enum status outline_leave(struct native_stream *self, uint64_t *short_by, struct error *error)
{
    struct native_outline left = self->outline.passed;
    bool passed = true;

    left.instructions -= (uint32_t)self->stream.stood_for;
    self->stream.stood_for = 0;
    self->outline.is_open = false;
    TRY(chunk_load_next(self, error));
    while (passed && self->token < self->tokens_end) {
        TRY(pass_token(self, &left, &passed, error));
        TRY(chunk_check_numbers(self, error));
    }
    if (left.directives || (left.instructions && (passed || *self->token == TOKEN_DIRECTIVE)))
        return outline_corrupt(self, self->frames_read - 1, error);
    *short_by = left.instructions;
    return STATUS_OK;
}
