/* Plays a thread's chunks as runs of blocks, for a consumer that needs no ops. */
#include "formats/native/stream.h"

#include <stdlib.h>

/* The hot loop. It stops at the first token that is no plain run of a known block. */
static NEVER_INLINE uint64_t *list_runs(struct native_stream *self, uint64_t *out,
                                        const uint64_t *limit)
{
    const uint16_t *token = self->token, *tokens_end = self->tokens_end;
    const uint8_t *numbers = self->numbers, *numbers_end = self->numbers_end;
    const struct chunk_block *blocks = self->blocks;
    const size_t block_count = self->seen.block_count;
    uint64_t *slots = self->slots;

    for (; token < tokens_end && numbers <= numbers_end && out < limit; token++) {
        size_t value = *token, index = token_block(value), slot_count;
        uint64_t *slot, step;

        if (UNLIKELY(index >= block_count || blocks[index].is_fast_string))
            break;
        *out++ = run_token(blocks[index].number) + token_flag(value);
        slot = slots + blocks[index].first_slot;
        slot_count = blocks[index].slot_count;
        for (size_t i = 0; i < slot_count; i++) {
            numbers += get_number(numbers, &step);
            out[i] = slot[i] += unfold_sign(step);
        }
        out += slot_count;
    }
    self->token = token;
    self->numbers = numbers;
    return out;
}

enum status native_refill_runs(struct block_runs *runs, struct error *error)
{
    struct native_stream *self = CONTAINER_OF(runs, struct native_stream, runs);
    size_t room = RUN_WORDS_PER_OP * span_room(self);
    uint64_t *out;

    if (!self->run_words)
        self->run_words =
            malloc((room + STRING_ACCESSES + self->native->most_slots) * sizeof *self->run_words);
    if (!(out = self->run_words))
        return out_of_memory(error);
    while (out < self->run_words + room) {
        size_t words;

        if (self->token < self->tokens_end && !self->held.bytes)
            out = list_runs(self, out, self->run_words + room);
        words = out < self->run_words + room ? native_take_string(self, out) : 0;
        TRY(chunk_check_numbers(self, error));
        if (words) {
            out += words;
        } else if (self->token == self->tokens_end && self->frames_read < self->frames.count &&
                   !self->outline.is_open && !may_skip_next_chunk(self)) {
            TRY(chunk_load_next(self, error));
        } else if (self->token < self->tokens_end && *self->token == TOKEN_NEW_BLOCK) {
            self->token++;
            TRY(chunk_introduce_block(self, error));
        } else {
            break;
        }
    }
    runs->next = self->run_words;
    runs->end = out;
    return STATUS_OK;
}
