#include "formats/native/relay_stream.h"

#include "formats/native/patching.h"
#include "formats/native/writer.h"

#include <stdlib.h>

/* The word before each stretch. With no words, it is before a directive. */
struct heading {
    uint32_t words, instructions;
};

enum { DIRECTIVE_WORDS = sizeof(struct op) / sizeof(uint64_t) };

_Static_assert(LONGEST_STRETCH + 1 <= SLAB_WORDS && sizeof(struct op) % sizeof(uint64_t) == 0,
               "an item is whole words, in one slab");

static bool add(struct relay_stream *self, struct heading heading, const void *words, size_t count)
{
    uint64_t *place = word_queue_add(&self->queue, 1 + count);

    if (place)
        memcpy(mempcpy(place, &heading, sizeof heading), words, count * sizeof *place);
    return place;
}

bool relay_stream_add_stretch(struct relay_stream *self, const uint64_t *words, size_t count,
                              uint32_t instructions)
{
    return add(self, (struct heading){ (uint32_t)count, instructions }, words, count);
}

bool relay_stream_add_directive(struct relay_stream *self, const struct op *op)
{
    return add(self, (struct heading){ 0 }, op, DIRECTIVE_WORDS);
}

static struct heading heading_at(const uint64_t *word)
{
    struct heading heading;

    memcpy(&heading, word, sizeof heading);
    return heading;
}

static const struct native_block *block_of(const struct relay_stream *self, uint64_t word)
{
    return self->native->blocks.items[run_block_number(word)];
}

static void open_stretch(struct relay_stream *self)
{
    self->stretch_left = heading_at(word_queue_next(&self->queue)).words;
    word_queue_take(&self->queue, 1);
}

static void take_from_stretch(struct relay_stream *self, size_t count)
{
    self->stretch_left -= count;
    word_queue_take(&self->queue, count);
}

/* The hot loop. Copies the runs that start within `room`, and gives each its token. */
static uint64_t *copy_runs(struct relay_stream *self, uint64_t *out, size_t room)
{
    uint64_t *run = out, *const end = out + min_u64(room, self->stretch_left);

    memcpy(out, word_queue_next(&self->queue),
           min_u64(room + self->native->most_slots, self->stretch_left) * sizeof *out);
    while (run < end) {
        uint64_t word = *run;

        *run = run_token(word / run_word(1, 0)) + (word & RUN_FLAG);
        run += 1 + run_slot_count(word);
    }
    take_from_stretch(self, (size_t)(run - out));
    return run;
}

/* Takes the next stretch if it is a pass of a fast string that can join those held. */
static bool hold_pass(struct relay_stream *self)
{
    const uint64_t *heading = word_queue_next(&self->queue), *run = heading + 1;

    if (!heading_at(heading).words ||
        !passes_wide_bytes(&self->held, self->native, block_of(self, *run)) ||
        !passes_hold(&self->held, self->native, run_block_number(*run), *run & RUN_FLAG, run + 1))
        return false;
    word_queue_take(&self->queue, 1 + heading_at(heading).words);
    return true;
}

/* Stops at a directive, and at whatever one op could stand for. */
static enum status list_runs(struct relay_stream *self, const struct stream *stream,
                             struct error *error)
{
    const size_t room = RUN_WORDS_PER_OP * span_room_for(self->native);
    struct held_passes *held = &self->held;
    uint64_t *out;

    if (!self->run_words)
        self->run_words = malloc((room + 1 + BLOCK_MAX_ACCESSES) * sizeof *self->run_words);
    if (!(out = self->run_words))
        return out_of_memory(error);
    while (out < self->run_words + room) {
        const bool is_due = passes_are_due(held);

        if (self->stretch_left) {
            out = copy_runs(self, out, (size_t)(self->run_words + room - out));
            continue;
        }
        if (!is_due && (!self->queue.waiting || (stream->is_skipping && !held->bytes)))
            break;
        if (!is_due && hold_pass(self))
            continue;
        if (held->bytes)
            out += passes_release(held, out);
        else if (heading_at(word_queue_next(&self->queue)).words)
            open_stretch(self);
        else
            break;
    }
    stream->runs->next = self->run_words;
    stream->runs->end = out;
    return STATUS_OK;
}

/* Makes the stream stand for the stretches that come next. Returns whether there are any. */
static bool stand_in(struct relay_stream *self, struct stream *stream)
{
    while (self->queue.waiting) {
        const uint64_t *first = word_queue_next(&self->queue), *word = first;
        const uint64_t *end = first + word_queue_side_by_side(&self->queue);

        for (; word < end && heading_at(word).words; word += 1 + heading_at(word).words)
            stream->stood_for += heading_at(word).instructions;
        if (word == first)
            break;
        if (stream->stood_for) {
            self->stood_words = (size_t)(word - first);
            self->stood_instructions = stream->stood_for;
            return true;
        }
        word_queue_take(&self->queue, (size_t)(word - first));
    }
    return false;
}

/* Drops what has been skipped of those. Returns the instructions of the next run that were too. */
static uint64_t drop_skipped(struct relay_stream *self, struct stream *stream)
{
    uint64_t skipped = self->stood_instructions - stream->stood_for;
    size_t words = self->stood_words;
    struct heading heading;

    self->stood_words = 0;
    stream->stood_for = 0;
    if (skipped == self->stood_instructions) {
        word_queue_take(&self->queue, words);
        return 0;
    }
    while ((heading = heading_at(word_queue_next(&self->queue))).instructions <= skipped) {
        skipped -= heading.instructions;
        word_queue_take(&self->queue, 1 + heading.words);
    }
    if (skipped)
        open_stretch(self);
    while (skipped) {
        uint64_t word = *word_queue_next(&self->queue);
        unsigned instructions = instructions_of_run(block_of(self, word), word & RUN_FLAG);

        if (instructions > skipped)
            break;
        skipped -= instructions;
        take_from_stretch(self, 1 + run_slot_count(word));
    }
    return skipped;
}

static enum status make_op_room(struct relay_stream *self, size_t count, struct error *error)
{
    struct op *ops;

    if (count <= self->op_room)
        return STATUS_OK;
    count = max_u64(count, span_room_for(self->native));
    if (!(ops = reallocarray(self->ops, count + COPY_OPS, sizeof *ops)))
        return out_of_memory(error);
    self->ops = ops;
    self->op_room = count;
    return STATUS_OK;
}

static enum status expand_run(struct relay_stream *self, struct block_runs *runs, size_t *count,
                              struct error *error)
{
    const struct block_template *template;

    TRY(native_template(self->native, *runs->next, &template, error));
    TRY(make_op_room(self, *count + template->op_count, error));
    patch_run(template, runs->next, self->ops + *count);
    runs->next += 1 + template->slot_count;
    *count += template->op_count;
    return STATUS_OK;
}

/* For when no run could be listed. Returns whether it made an op. */
static bool take_lone_op(struct relay_stream *self, struct stream *stream, size_t place)
{
    if (!place && stream->is_skipping && stand_in(self, stream)) {
        *self->ops = (struct op){ 0 };
        return true;
    }
    if (!self->queue.waiting || heading_at(word_queue_next(&self->queue)).words)
        return false;
    memcpy(&self->ops[place], word_queue_next(&self->queue) + 1, sizeof *self->ops);
    word_queue_take(&self->queue, 1 + DIRECTIVE_WORDS);
    return true;
}

/* A consumer of runs wants as few ops as may be, so spans grow only while no run is taken. */
enum status relay_stream_refill(struct relay_stream *self, struct stream *stream,
                                struct error *error)
{
    const uint64_t skipped = self->stood_words ? drop_skipped(self, stream) : 0;
    struct block_runs *runs = stream->runs;
    size_t count = 0;

    runs->token_count = run_token(self->native->template_room);
    self->op_goal = runs->next == self->expanded && self->op_goal
                        ? min_u64(2 * self->op_goal, span_room_for(self->native))
                        : 1;
    while (count < self->op_goal && !stream->stood_for) {
        if (runs->next == runs->end)
            TRY(list_runs(self, stream, error));
        if (runs->next != runs->end) {
            TRY(expand_run(self, runs, &count, error));
            continue;
        }
        TRY(make_op_room(self, count + 1, error));
        if (!take_lone_op(self, stream, count))
            break;
        count++;
    }
    self->expanded = runs->next;
    stream->next = self->ops;
    stream->end = self->ops + count;
    if (skipped)
        drop_instructions(stream, skipped);
    return STATUS_OK;
}

enum status relay_stream_refill_runs(struct relay_stream *self, struct stream *stream,
                                     struct error *error)
{
    self->op_goal = 0;
    /* Only a refill of ops goes back into what was stood for, or adds tokens. */
    if (stream->stood_for || stream->runs->token_count < run_token(self->native->blocks.count))
        return STATUS_OK;
    if (self->stood_words)
        drop_skipped(self, stream);
    return list_runs(self, stream, error);
}

void relay_stream_discard(struct relay_stream *self)
{
    word_queue_clear(&self->queue);
    self->stretch_left = self->stood_words = 0;
    self->held = (struct held_passes){ 0 };
}

void relay_stream_release_buffers(struct relay_stream *self)
{
    free(self->run_words);
    free(self->ops);
    self->run_words = NULL;
    self->expanded = NULL;
    self->ops = NULL;
    self->op_room = 0;
}
