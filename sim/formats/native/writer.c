/*
 * A chunk numbers its own blocks and starts their slots from zero, so neither side remembers
 * anything about a thread but its present chunk.
 */
#include "formats/native/writer.h"

#include "base/list.h"
#include "base/random.h"
#include "formats/native/coding.h"
#include "formats/native/excerpt.h"
#include "formats/native/file.h"

#include <stdlib.h>

enum {
    /* A chunk's room covers its bytes and what a reader keeps for each of its blocks and slots. */
    LARGEST_ROOM = 512 << 10,
    SMALLEST_ROOM = 2 << 10,
    ROOM_PER_BLOCK = 32,
    ROOMY_THREADS = 4, /* after these, the room halves each time that the threads double */
    DEFINITION_BYTES = 256 << 10,
    LOG_BYTES = 16 << 10,
    PREFETCH_WORDS = 128, /* the words were written on another core */
};

_Static_assert(LARGEST_ROOM / ROOM_PER_BLOCK < NATIVE_MAX_BLOCKS, "tokens have 16 bits");

struct known_block {
    uint32_t block;
    uint16_t token; /* 0 for an empty place */
    uint16_t first_slot;
};

struct chunk {
    struct native_chunk counts;
    ptrdiff_t room;
    size_t full_room;
    uint16_t *tokens;
    uint8_t *numbers, *numbers_end;
    uint64_t *slots;
    uint8_t *instructions; /* by token, for the outline */
    uint32_t tokens_outlined, instructions_outlined, directives;
    LIST(uint8_t) outline;
    size_t known_mask;
    struct known_block known[]; /* a hash table, never more than half full */
};

struct block_instructions {
    uint8_t by_flag[2];
};

struct native_writer {
    struct native_file file;
    struct excerpt *excerpt; /* or NULL */
    LIST(struct block_instructions) blocks;
    uint32_t thread_count;
    struct chunk *chunks[TRACE_MAX_THREADS];
    uint32_t ranks[TRACE_MAX_THREADS];
    struct kernel_log kernel_logs[TRACE_MAX_THREADS]; /* what is yet to be written */
    struct heap_log *heap_logs[TRACE_MAX_THREADS];    /* likewise; NULL until a thread has one */
    size_t defined;
    uint8_t definitions[DEFINITION_BYTES];
};

enum status native_writer_open(const char *path, struct native_writer **opened, struct error *error)
{
    struct native_writer *writer = calloc(1, sizeof *writer);

    *opened = NULL;
    if (!writer)
        return out_of_memory(error);
    if (native_file_open(&writer->file, path)) {
        *error = writer->file.error;
        native_writer_close(writer);
        return error->status;
    }
    *opened = writer;
    return STATUS_OK;
}

struct native_writer *native_writer_divert(const char *name, struct record_taker *taker)
{
    struct native_writer *writer = calloc(1, sizeof *writer);

    if (writer)
        native_file_divert(&writer->file, name, taker);
    return writer;
}

bool native_writer_keep(struct native_writer *writer, struct instruction_range range)
{
    return (!range.skip && !range.limit) ||
           (writer->excerpt = excerpt_new(writer, range, &writer->file.error));
}

struct output *native_writer_output(struct native_writer *writer)
{
    return &writer->file.output;
}

bool native_writer_failed(const struct native_writer *writer)
{
    return writer->file.error.status != STATUS_OK;
}

static void flush_definitions(struct native_writer *writer)
{
    const struct part all = { writer->definitions, writer->defined };

    if (writer->defined)
        native_file_add(&writer->file, RECORD_DEFINITIONS, 0, &all, 1);
    writer->defined = 0;
}

void native_define_parts(struct native_writer *writer, enum native_entry_kind kind,
                         const struct part *parts, size_t part_count)
{
    struct native_entry entry = { .kind = kind };
    size_t padded;
    uint8_t *place;

    for (size_t i = 0; i < part_count; i++)
        entry.size += (uint32_t)parts[i].size;
    padded = sizeof entry + (entry.size + (size_t)7) / 8 * 8;
    if (padded > DEFINITION_BYTES) {
        error_set(&writer->file.error, STATUS_FAILED, "%s: an entry is too large for a trace",
                  writer->file.output.path);
        return;
    }
    if (writer->defined + padded > DEFINITION_BYTES)
        flush_definitions(writer);
    place = mempcpy(memset(writer->definitions + writer->defined, 0, padded), &entry, sizeof entry);
    for (size_t i = 0; i < part_count; i++)
        place = mempcpy(place, parts[i].bytes, parts[i].size);
    writer->defined += padded;
}

void native_put_block(struct native_writer *writer, const struct native_block *block)
{
    const struct block_instructions counts = { { (uint8_t)instructions_of_run(block, 0),
                                                 (uint8_t)instructions_of_run(block, 1) } };

    if (!writer->file.taker && !LIST_ADD(writer->blocks, counts))
        (void)out_of_memory(&writer->file.error);
    native_define_parts(writer, ENTRY_BLOCK, &(struct part){ block, block_size(block) }, 1);
}

void native_define(struct native_writer *writer, enum native_entry_kind kind, const void *data,
                   size_t size)
{
    if (kind != ENTRY_BLOCK)
        native_define_parts(writer, kind, &(struct part){ data, size }, 1);
    else if (writer->excerpt)
        excerpt_add_block(writer->excerpt, data);
    else
        native_put_block(writer, data);
}

void native_rank_thread(struct native_writer *writer, uint32_t thread, uint32_t rank)
{
    writer->ranks[thread] = rank;
}

uint32_t native_add_thread(struct native_writer *writer)
{
    writer->ranks[writer->thread_count] = writer->thread_count;
    return writer->thread_count++;
}

static void flush_log(struct native_writer *writer, enum native_record_kind kind, uint32_t thread,
                      struct byte_queue *log)
{
    if (!log->end)
        return;
    flush_definitions(writer);
    native_file_add(&writer->file, kind, thread, &(struct part){ log->bytes, log->end }, 1);
    free(log->bytes);
    *log = (struct byte_queue){ 0 };
}

static void flush_logs(struct native_writer *writer, uint32_t thread)
{
    flush_log(writer, RECORD_KERNEL_LOG, thread, &writer->kernel_logs[thread].queue);
    if (writer->heap_logs[thread])
        flush_log(writer, RECORD_HEAP_LOG, thread, &writer->heap_logs[thread]->queue);
}

void native_add_heap_event(struct native_writer *writer, uint32_t thread, struct heap_event event)
{
    struct heap_log **log = &writer->heap_logs[thread];

    if (writer->excerpt && !excerpt_renumber_lasting(writer->excerpt, &event.instruction))
        return;
    if (*log)
        event.instruction = max_u64(event.instruction, (*log)->added.instruction);
    if ((!*log && !(*log = calloc(1, sizeof **log))) || !heap_log_add(*log, &event))
        (void)out_of_memory(&writer->file.error);
    else if ((*log)->queue.end >= LOG_BYTES)
        flush_logs(writer, thread);
}

void native_add_kernel_work(struct native_writer *writer, uint32_t thread, struct kernel_work work)
{
    if (writer->excerpt && !excerpt_renumber(writer->excerpt, &work.instruction))
        return;
    if (!kernel_log_add(&writer->kernel_logs[thread], work))
        (void)out_of_memory(&writer->file.error);
    if (writer->kernel_logs[thread].queue.end >= LOG_BYTES)
        flush_logs(writer, thread);
}

/* Returns the instructions since it was last called. */
static uint32_t outline_runs(struct chunk *chunk)
{
    uint32_t instructions = 0;

    for (uint32_t i = chunk->tokens_outlined; i < chunk->counts.token_count; i++)
        instructions += chunk->instructions[chunk->tokens[i]];
    chunk->tokens_outlined = chunk->counts.token_count;
    chunk->instructions_outlined += instructions;
    return instructions;
}

static void outline_number(struct native_writer *writer, struct chunk *chunk, uint64_t number)
{
    uint8_t bytes[NUMBER_MAX_BYTES];

    for (const uint8_t *byte = bytes, *end = put_number(bytes, number); byte < end; byte++)
        if (!LIST_ADD(chunk->outline, *byte))
            (void)out_of_memory(&writer->file.error);
}

static void flush_outline(struct native_writer *writer, uint32_t thread)
{
    struct chunk *chunk = writer->chunks[thread];
    struct native_outline counts = { .directives = chunk->directives };
    const struct part parts[] = { { &counts, sizeof counts },
                                  { chunk->outline.items, chunk->outline.count } };

    outline_runs(chunk);
    counts.instructions = chunk->instructions_outlined;
    native_file_add(&writer->file, RECORD_OUTLINE, thread, parts, chunk->directives ? 2 : 1);
    chunk->tokens_outlined = chunk->instructions_outlined = chunk->directives = 0;
    chunk->outline.count = 0;
}

static void flush_chunk(struct native_writer *writer, uint32_t thread)
{
    struct chunk *chunk = writer->chunks[thread];
    const struct part parts[] = {
        { &chunk->counts, sizeof chunk->counts },
        { chunk->tokens, chunk->counts.token_count * sizeof *chunk->tokens },
        { chunk->numbers, (size_t)(chunk->numbers_end - chunk->numbers) },
    };

    flush_definitions(writer);
    flush_logs(writer, thread);
    flush_outline(writer, thread);
    native_file_add(&writer->file, RECORD_CHUNK, thread, parts, ARRAY_LEN(parts));
    memset(chunk->known, 0, (chunk->known_mask + 1) * sizeof *chunk->known);
    chunk->counts = (struct native_chunk){ 0 };
    chunk->numbers_end = chunk->numbers;
    chunk->room = (ptrdiff_t)chunk->full_room;
}

static struct chunk *new_chunk(uint32_t rank)
{
    size_t room = LARGEST_ROOM, known_count, part;
    struct chunk *chunk;

    for (uint32_t roomy = ROOMY_THREADS; roomy <= rank && room > SMALLEST_ROOM; roomy *= 2)
        room /= 2;
    known_count = 2 * room / ROOM_PER_BLOCK;
    part = room + (token_max_bytes(BLOCK_MAX_ACCESSES) + 7) / 8 * sizeof(uint64_t);
    chunk = malloc(sizeof *chunk + known_count * sizeof *chunk->known + 3 * part +
                   TOKEN_FIRST_BLOCK + known_count + 2);
    if (!chunk)
        return NULL;
    *chunk = (struct chunk){ .room = (ptrdiff_t)room, .full_room = room };
    chunk->known_mask = known_count - 1;
    memset(chunk->known, 0, known_count * sizeof *chunk->known);
    chunk->slots = (uint64_t *)(void *)(chunk->known + known_count);
    chunk->tokens = (uint16_t *)(chunk->slots + part / sizeof *chunk->slots);
    chunk->numbers = chunk->numbers_end = (uint8_t *)chunk->tokens + part;
    chunk->instructions = memset(chunk->numbers + part, 0, TOKEN_FIRST_BLOCK);
    return chunk;
}

static void free_chunk(struct chunk **chunk)
{
    if (*chunk)
        free((*chunk)->outline.items);
    free(*chunk);
    *chunk = NULL;
}

static struct chunk *make_room(struct native_writer *writer, uint32_t thread)
{
    if (writer->chunks[thread])
        flush_chunk(writer, thread);
    else if (!(writer->chunks[thread] = new_chunk(writer->ranks[thread])))
        (void)out_of_memory(&writer->file.error);
    return writer->chunks[thread];
}

/* It can take one more token. NULL when out of memory. */
static inline struct chunk *chunk_of(struct native_writer *writer, uint32_t thread)
{
    struct chunk *chunk = writer->chunks[thread];

    return LIKELY(chunk && chunk->room > 0) ? chunk : make_room(writer, thread);
}

static void add_token(struct chunk *chunk, unsigned token, uint8_t *numbers_end)
{
    chunk->tokens[chunk->counts.token_count++] = (uint16_t)token;
    chunk->room -= (ptrdiff_t)sizeof *chunk->tokens + (numbers_end - chunk->numbers_end);
    chunk->numbers_end = numbers_end;
}

/* The block's place in the table, or else the empty one that it would take. */
static inline struct known_block *look_up(struct known_block *table, size_t mask, uint32_t block)
{
    for (size_t place = block * GOLDEN_RATIO_64 >> 40;; place++) {
        struct known_block *known = &table[place & mask];

        if (LIKELY(known->block == block) || !known->token)
            return known;
    }
}

static void introduce(const struct native_writer *writer, struct chunk *chunk, uint64_t word)
{
    uint32_t block = run_block_number(word), slot_count = run_slot_count(word);
    struct known_block *known = look_up(chunk->known, chunk->known_mask, block);
    struct native_chunk *counts = &chunk->counts;

    if (known->token)
        return;
    known->block = block;
    known->token = (uint16_t)(TOKEN_FIRST_BLOCK + 2 * counts->block_count++);
    known->first_slot = (uint16_t)counts->slot_count;
    if (block < writer->blocks.count)
        memcpy(chunk->instructions + known->token, &writer->blocks.items[block],
               sizeof *writer->blocks.items);
    memset(chunk->slots + counts->slot_count, 0, slot_count * sizeof *chunk->slots);
    counts->slot_count += slot_count;
    /* Twice the slots' size, which keeps their count well under NATIVE_MAX_SLOTS. */
    chunk->room -= (ptrdiff_t)(ROOM_PER_BLOCK + 2 * sizeof *chunk->slots * slot_count);
    add_token(chunk, TOKEN_NEW_BLOCK, put_number(chunk->numbers_end, block));
}

/* The hot loop. Takes the first run, and the rest while their blocks are known and room lasts. */
static const uint64_t *add_known_runs(struct chunk *chunk, const uint64_t *words,
                                      const uint64_t *end)
{
    uint16_t *const first = chunk->tokens + chunk->counts.token_count, *token = first;
    uint8_t *numbers = chunk->numbers_end;
    uint64_t *const slots = chunk->slots;
    const size_t mask = chunk->known_mask;
    /* No word takes more than a number does. */
    const ptrdiff_t safe_words = chunk->room / NUMBER_MAX_BYTES;

    if (end - words > safe_words)
        end = safe_words > 0 ? words + safe_words : words;
    do {
        uint64_t word = *words;
        const struct known_block *known = look_up(chunk->known, mask, run_block_number(word));
        uint64_t *last = slots + known->first_slot;
        const uint64_t *next = words + 1 + run_slot_count(word);

        if (UNLIKELY(word >> RUN_BITS || !known->token))
            break;
        __builtin_prefetch(words + PREFETCH_WORDS);
        *token++ = known->token + (word & RUN_FLAG);
        for (words++; words < next; words++, last++) {
            uint64_t step = *words - *last;

            *last += step;
            numbers = put_number(numbers, fold_sign(step));
        }
    } while (words < end);
    chunk->counts.token_count += token - first;
    chunk->room -= (token - first) * (ptrdiff_t)sizeof *token + (numbers - chunk->numbers_end);
    chunk->numbers_end = numbers;
    return words;
}

const uint64_t *native_put_runs(struct native_writer *writer, uint32_t thread,
                                const uint64_t *words, const uint64_t *end)
{
    while (words < end && !(*words >> RUN_BITS)) {
        struct chunk *chunk = chunk_of(writer, thread);

        if (!chunk)
            return end;
        introduce(writer, chunk, *words);
        words = add_known_runs(chunk, words, end);
    }
    return words;
}

const uint64_t *native_add_runs(struct native_writer *writer, uint32_t thread,
                                const uint64_t *words, const uint64_t *end)
{
    return writer->excerpt ? excerpt_add_runs(writer->excerpt, thread, words, end)
                           : native_put_runs(writer, thread, words, end);
}

void native_add_stretch(struct native_writer *writer, uint32_t thread, const uint64_t *words,
                        const uint64_t *end, uint32_t instructions)
{
    struct record_taker *taker = writer->file.taker;

    if (!taker)
        native_add_runs(writer, thread, words, end);
    else if (words < end &&
             !taker->take_stretch(taker, thread, words, (size_t)(end - words), instructions))
        (void)out_of_memory(&writer->file.error);
}

bool native_pass_over(struct native_writer *writer, uint32_t thread, uint64_t instructions)
{
    return writer->excerpt && excerpt_pass_over(writer->excerpt, thread, instructions);
}

bool native_wants_more(const struct native_writer *writer, uint32_t thread)
{
    return !native_writer_failed(writer) &&
           (!writer->excerpt || excerpt_wants_more(writer->excerpt, thread));
}

void native_put_directive(struct native_writer *writer, uint32_t thread, const struct op *op)
{
    const uint64_t fields[DIRECTIVE_NUMBERS] = { op->directive, op->detail, op->operand, op->value,
                                                 op->name };
    struct chunk *chunk = chunk_of(writer, thread);
    uint8_t *numbers;

    if (!chunk)
        return;
    numbers = chunk->numbers_end;
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        numbers = put_number(numbers, fields[i]);
    add_token(chunk, TOKEN_DIRECTIVE, numbers);
    outline_number(writer, chunk, outline_runs(chunk));
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        outline_number(writer, chunk, fields[i]);
    chunk->directives++;
}

void native_add_directive(struct native_writer *writer, uint32_t thread, const struct op *op)
{
    struct record_taker *taker = writer->file.taker;

    if (taker && !taker->take_directive(taker, thread, op))
        (void)out_of_memory(&writer->file.error);
    if (!taker && (!writer->excerpt || excerpt_keeps_directive(writer->excerpt, thread, op)))
        native_put_directive(writer, thread, op);
}

void native_writer_flush(struct native_writer *writer, uint32_t thread)
{
    flush_definitions(writer);
    flush_logs(writer, thread);
}

void native_rest_thread(struct native_writer *writer, uint32_t thread)
{
    flush_logs(writer, thread);
    if (writer->chunks[thread] && writer->chunks[thread]->counts.token_count)
        flush_chunk(writer, thread);
    free_chunk(&writer->chunks[thread]);
}

enum status native_writer_finish(struct native_writer *writer, unsigned features,
                                 struct error *error)
{
    const struct native_end end = { stored_features(features), writer->thread_count };

    for (uint32_t thread = 0; thread < writer->thread_count; thread++)
        native_rest_thread(writer, thread);
    if (writer->excerpt && !native_writer_failed(writer))
        excerpt_finish(writer->excerpt);
    flush_definitions(writer);
    native_file_add(&writer->file, RECORD_END, 0, &(struct part){ &end, sizeof end }, 1);
    if (native_file_publish(&writer->file))
        *error = writer->file.error;
    return writer->file.error.status;
}

void native_writer_close(struct native_writer *writer)
{
    if (!writer)
        return;
    for (uint32_t thread = 0; thread < writer->thread_count; thread++) {
        free_chunk(&writer->chunks[thread]);
        free(writer->kernel_logs[thread].queue.bytes);
        if (writer->heap_logs[thread])
            free(writer->heap_logs[thread]->queue.bytes);
        free(writer->heap_logs[thread]);
    }
    excerpt_free(writer->excerpt);
    free(writer->blocks.items);
    native_file_close(&writer->file);
    free(writer);
}
