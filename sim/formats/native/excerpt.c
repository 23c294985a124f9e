/*
 * An excerpt replays as its whole trace does with --skip and --limit. Only the blocks that it runs
 * are defined, so it has numbers of its own for them.
 */
#include "formats/native/excerpt.h"

#include "base/list.h"
#include "base/pool.h"
#include "formats/native/coding.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct given_block {
    const struct native_block *block;
    uint32_t number_plus_one; /* in the excerpt; 0 until it is defined there */
    uint8_t instructions[2];  /* by flag */
};

struct thread_part {
    uint64_t instructions; /* that have started */
    uint64_t signals_left_out;
    uint32_t open_regions[MAX_OPEN_REGIONS], open_count; /* until the range starts */
};

struct excerpt {
    struct native_writer *writer;
    struct error *error;
    uint64_t first, end; /* instructions, counted from 0 */
    struct pool pool;
    LIST(struct given_block) blocks;
    uint32_t blocks_defined;
    struct thread_part threads[TRACE_MAX_THREADS];
};

struct excerpt *excerpt_new(struct native_writer *writer, struct instruction_range range,
                            struct error *error)
{
    struct excerpt *self = calloc(1, sizeof *self);

    if (!self)
        return NULL;
    self->writer = writer;
    self->error = error;
    self->first = range.skip;
    if (!range.limit || __builtin_add_overflow(range.skip, range.limit, &self->end))
        self->end = UINT64_MAX;
    return self;
}

void excerpt_add_block(struct excerpt *self, const struct native_block *block)
{
    uint8_t *copy = POOL_NEW(&self->pool, uint8_t, block_size(block));
    struct given_block given = { .instructions = { (uint8_t)instructions_of_run(block, 0),
                                                   (uint8_t)instructions_of_run(block, 1) } };

    if (copy)
        given.block = memcpy(copy, block, block_size(block));
    if (!copy || !LIST_ADD(self->blocks, given))
        (void)out_of_memory(self->error);
}

static void put_whole_run(struct excerpt *self, uint32_t thread, struct given_block *given,
                          const uint64_t *run)
{
    const unsigned slot_count = run_slot_count(*run);
    uint64_t words[1 + BLOCK_MAX_ACCESSES];

    if (!given->number_plus_one) {
        native_put_block(self->writer, given->block);
        given->number_plus_one = ++self->blocks_defined;
    }
    words[0] = run_word(given->number_plus_one - 1, slot_count) | (*run & RUN_FLAG);
    memcpy(words + 1, run + 1, slot_count * sizeof *run);
    native_put_runs(self->writer, thread, words, words + 1 + slot_count);
}

/* Instructions `from` up to `to` become a block that runs once, so its addresses are fixed. */
static void put_part_of_run(struct excerpt *self, uint32_t thread, const struct native_block *whole,
                            const uint64_t *run, unsigned from, unsigned to)
{
    struct native_block *part = calloc(1, block_size(whole));
    uint64_t word = run_word(self->blocks_defined++, 0);
    struct native_access *accesses;
    unsigned code_before = 0;

    if (!part) {
        (void)out_of_memory(self->error);
        return;
    }
    accesses = (struct native_access *)(part + 1);
    for (unsigned i = 0; i < from; i++)
        code_before += block_lengths(whole)[i];
    for (unsigned i = from; i < to; i++)
        part->code_size += block_lengths(whole)[i];
    part->pc = whole->pc + code_before;
    part->instruction_count = (uint8_t)(to - from);
    for (unsigned i = 0; i < whole->access_count; i++) {
        struct native_access access = block_accesses(whole)[i];

        if (access.instruction < from || access.instruction >= to)
            continue;
        access.offset += access.slot == NO_SLOT ? 0 : run[1 + access.slot];
        access.slot = NO_SLOT;
        access.instruction -= from;
        accesses[part->access_count++] = access;
    }
    memcpy(mempcpy(accesses + part->access_count, block_lengths(whole) + from, to - from),
           block_code(whole) + code_before, part->code_size);
    native_put_block(self->writer, part);
    free(part);
    if (to == whole->instruction_count)
        word |= *run & RUN_FLAG;
    native_put_runs(self->writer, thread, &word, &word + 1);
}

static void reopen_regions(struct excerpt *self, uint32_t thread)
{
    struct thread_part *part = &self->threads[thread];
    struct op op = { .flags = OP_DIRECTIVE, .directive = DIRECTIVE_REGION };

    for (uint32_t i = 0; i < part->open_count; i++) {
        op.name = part->open_regions[i];
        native_put_directive(self->writer, thread, &op);
    }
    part->open_count = 0;
}

const uint64_t *excerpt_add_runs(struct excerpt *self, uint32_t thread, const uint64_t *words,
                                 const uint64_t *end)
{
    struct thread_part *part = &self->threads[thread];

    for (; words < end && !(*words >> RUN_BITS); words += 1 + run_slot_count(*words)) {
        const uint64_t before = part->instructions;
        struct given_block *given;

        if (run_block_number(*words) >= self->blocks.count)
            continue; /* there was no memory for it */
        given = &self->blocks.items[run_block_number(*words)];
        part->instructions += given->instructions[*words & RUN_FLAG];
        if (part->instructions <= self->first)
            continue;
        reopen_regions(self, thread);
        if (before >= self->first && part->instructions <= self->end)
            put_whole_run(self, thread, given, words);
        else if (before < self->end)
            put_part_of_run(self, thread, given->block, words,
                            (unsigned)(max_u64(before, self->first) - before),
                            (unsigned)(min_u64(part->instructions, self->end) - before));
    }
    return words;
}

bool excerpt_pass_over(struct excerpt *self, uint32_t thread, uint64_t instructions)
{
    struct thread_part *part = &self->threads[thread];

    if (part->instructions + instructions > self->first)
        return false;
    part->instructions += instructions;
    return true;
}

bool excerpt_wants_more(const struct excerpt *self, uint32_t thread)
{
    return self->threads[thread].instructions <= self->end;
}

static void close_region(struct thread_part *part, uint32_t name)
{
    for (uint32_t i = part->open_count; i--;) {
        if (part->open_regions[i] == name) {
            memmove(&part->open_regions[i], &part->open_regions[i + 1],
                    (--part->open_count - i) * sizeof *part->open_regions);
            return;
        }
    }
}

/* Of those before the range, only the ones that leave something behind are kept. */
bool excerpt_keeps_directive(struct excerpt *self, uint32_t thread, const struct op *op)
{
    struct thread_part *part = &self->threads[thread];

    if (!self->first || part->instructions > self->first)
        return excerpt_wants_more(self, thread);
    switch (op->directive) {
    case DIRECTIVE_SIGNAL:
        part->signals_left_out++;
        return false;
    case DIRECTIVE_REGION:
        if (part->open_count < MAX_OPEN_REGIONS)
            part->open_regions[part->open_count++] = op->name;
        return false;
    case DIRECTIVE_ENDREGION:
        close_region(part, op->name);
        return false;
    case DIRECTIVE_WAIT:
    case DIRECTIVE_RDMSR:
    case DIRECTIVE_RDPMC:
        return false;
    default:
        return true;
    }
}

bool excerpt_renumber(const struct excerpt *self, uint64_t *instruction)
{
    if (*instruction <= self->first || *instruction > self->end)
        return false;
    *instruction -= self->first;
    return true;
}

bool excerpt_renumber_lasting(const struct excerpt *self, uint64_t *instruction)
{
    if (*instruction > self->first)
        return excerpt_renumber(self, instruction);
    *instruction = 0;
    return true;
}

void excerpt_finish(struct excerpt *self)
{
    uint64_t longest = 0;
    char text[128];

    for (uint32_t thread = 0; thread < TRACE_MAX_THREADS; thread++) {
        const uint64_t signals[] = { thread, self->threads[thread].signals_left_out };

        longest = max_u64(longest, self->threads[thread].instructions);
        if (self->threads[thread].signals_left_out)
            native_define(self->writer, ENTRY_SIGNALS, signals, sizeof signals);
    }
    if (longest <= self->first) {
        (void)bad_input(self->error,
                        "--skip %" PRIu64 " leaves nothing: the longest thread has %" PRIu64
                        " instructions",
                        self->first, longest);
    } else if (self->first || longest > self->end) {
        snprintf(text, sizeof text,
                 "it is an excerpt, with instructions %" PRIu64 " to %" PRIu64 " of each thread",
                 self->first + 1, min_u64(longest, self->end));
        native_define_notice(self->writer, GAP_NONE, text);
    }
}

void excerpt_free(struct excerpt *self)
{
    if (!self)
        return;
    pool_free(&self->pool);
    free(self->blocks.items);
    free(self);
}
