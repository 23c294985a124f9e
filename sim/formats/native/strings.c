/*
 * Fast strings. A recording has a pass of `rep movs` or `rep stos` for each element, and this joins
 * them into the wide passes that the processor makes. A string that runs backwards, a copy that
 * would read what the same pass writes, and the last few elements stay as they are.
 */
#include "formats/native/stream.h"
#include "x86/cracker.h"

static bool goes_on(const struct held_passes *held, const struct native_block *block,
                    const uint64_t *addresses)
{
    if (block->pc != held->block->pc || block->access_count != held->block->access_count ||
        block_accesses(block)->size != block_accesses(held->block)->size)
        return false;
    for (unsigned i = 0; i < block->access_count; i++)
        if (addresses[i] != held->addresses[i] + held->bytes)
            return false;
    return block->access_count == 1 ||
           x86_copy_can_be_wide(addresses[0], addresses[1], held->wide_bytes);
}

bool passes_hold(struct held_passes *held, const struct native *native, uint32_t number,
                 unsigned flag, const uint64_t *slots)
{
    const struct native_block *block = native->blocks.items[number];
    const struct native_access *access = block_accesses(block);
    uint64_t addresses[STRING_ACCESSES] = { 0 };

    for (unsigned i = 0; i < block->access_count; i++, access++)
        addresses[i] = access->offset + (access->slot == NO_SLOT ? 0 : slots[access->slot]);
    if (!held->bytes)
        *held = (struct held_passes){ .block = block,
                                      .token = run_token(number) + flag,
                                      .addresses = { addresses[0], addresses[1] },
                                      .wide_bytes = passes_wide_bytes(held, native, block) };
    else if (!flag || !goes_on(held, block, addresses))
        return false;
    held->bytes += block_accesses(block)->size;
    return true;
}

size_t passes_release(struct held_passes *held, uint64_t *run)
{
    unsigned bytes =
        held->bytes == held->wide_bytes ? held->bytes : block_accesses(held->block)->size;

    run[0] = held->token + (bytes == held->wide_bytes ? RUN_TOKEN_WIDE : 0);
    for (unsigned i = 0; i < held->block->access_count; i++) {
        run[1 + i] = held->addresses[i];
        held->addresses[i] += bytes;
    }
    held->token |= RUN_TOKEN_FLAG;
    held->bytes -= bytes;
    held->is_cut_short = held->bytes > 0;
    return 1 + (size_t)held->block->access_count;
}

/* Takes the next token if it is a pass that can join those held. */
static bool hold_token(struct native_stream *self)
{
    size_t index = token_block(*self->token);
    const uint8_t *numbers = self->numbers;
    const struct chunk_block *block;
    uint64_t slots[STRING_ACCESSES] = { 0 }, step;

    if (index >= self->seen.block_count || !self->blocks[index].is_fast_string)
        return false;
    block = &self->blocks[index];
    for (unsigned i = 0; i < block->slot_count; i++) {
        numbers += get_number(numbers, &step);
        slots[i] = self->slots[block->first_slot + i] + unfold_sign(step);
    }
    if (!passes_hold(&self->held, self->native, block->number, token_flag(*self->token), slots))
        return false;
    for (unsigned i = 0; i < block->slot_count; i++)
        self->slots[block->first_slot + i] = slots[i];
    self->token++;
    self->numbers = numbers;
    return true;
}

size_t native_take_string(struct native_stream *self, uint64_t *run)
{
    struct held_passes *held = &self->held;

    while (!passes_are_due(held)) {
        if (self->token == self->tokens_end || self->numbers > self->numbers_end ||
            *self->token == TOKEN_NEW_BLOCK)
            return 0;
        if (!hold_token(self))
            break;
    }
    return held->bytes ? passes_release(held, run) : 0;
}
