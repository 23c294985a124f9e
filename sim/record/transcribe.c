#include "record/transcribe.h"

#include "base/list.h"
#include "formats/native/coding.h"
#include "perf/subsystem.h"
#include "pmu/monitor.h"
#include "record/counter_calls.h"
#include "record/module.h"
#include "record/order.h"
#include "record/paging/allocations.h"
#include "record/paging/touches.h"
#include "record/traffic.h"
#include "trace/names.h"

#include <stdio.h>
#include <stdlib.h>

enum { REP_SLOTS = 2 };

struct thread {
    struct thread_news news;
    uint32_t rep_end; /* the block that would end the rep instruction under way, plus one; or 0 */
};

struct transcriber {
    struct native_writer *writer;
    struct order *order;
    struct regions *regions;
    struct functions *functions;
    struct touches *touches;
    struct traffic *traffic;
    struct perf *perf;
    struct allocations allocations;
    struct transcript transcript;
    bool paused;
    uint32_t running, thread_count;
    const uint64_t *unwritten, *examined; /* runs in between are still to be written; or NULL */
    uint32_t examined_instructions;       /* in those */
    uint32_t thread_by_valgrind_number[TRACE_MAX_THREADS + 1];
    struct thread threads[TRACE_MAX_THREADS];
    LIST(struct native_block *) blocks;
    struct names names;
};

/* A signal or an exit can come in the middle of a rep instruction. */
void transcriber_end_instruction(struct transcriber *self, uint32_t thread)
{
    uint64_t run = run_word(self->threads[thread].rep_end - 1, 0) | RUN_FLAG;

    if (self->threads[thread].rep_end)
        native_add_stretch(self->writer, thread, &run, &run + 1, 0);
    self->threads[thread].rep_end = 0;
}

static void write_runs(struct transcriber *self, const uint64_t *end)
{
    if (!self->paused)
        native_add_stretch(self->writer, self->running, self->unwritten, end,
                           self->examined_instructions);
    self->examined_instructions = 0;
    self->unwritten = end;
}

static void write_directive(void *context, uint32_t thread, const struct op *op)
{
    struct transcriber *self = context;

    if (self->unwritten)
        write_runs(self, self->examined);
    transcriber_end_instruction(self, thread);
    native_add_directive(self->writer, thread, op);
}

/* Once a trace has all the threads that it may, a new one carries on where an old one ended. */
static uint32_t new_thread(struct transcriber *self, uint64_t valgrind_number)
{
    uint32_t thread = self->transcript.threads++ % TRACE_MAX_THREADS;

    if (self->thread_count < TRACE_MAX_THREADS)
        self->thread_count = native_add_thread(self->writer) + 1;
    while (self->threads[thread].news.alive)
        thread = (thread + 1) % TRACE_MAX_THREADS;
    self->threads[thread].news.alive = true;
    self->threads[thread].news.asleep = false;
    self->threads[thread].news.wire_number = (uint16_t)valgrind_number;
    self->transcript.newest_thread = thread;
    return self->thread_by_valgrind_number[valgrind_number] = thread;
}

/* 0 if the trace can hold no more names. */
static uint32_t name_number(void *context, const char *text)
{
    struct transcriber *self = context;
    char name[MAX_NAME_LENGTH + 1] = "unnamed";
    uint32_t known = self->names.count, number;
    int length = (int)strnlen(text, MAX_NAME_LENGTH);
    struct error ignored;

    /* A long name is cut between UTF-8 characters. */
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    if (length)
        snprintf(name, sizeof name, "%.*s", length, text);
    for (char *c = name; *c; c++)
        if ((uint8_t)*c < ' ')
            *c = ' ';
    if (names_add(&self->names, name, strlen(name), &number, &ignored))
        return 0;
    if (number > known)
        native_define_text(self->writer, ENTRY_NAME, name);
    return number;
}

struct transcriber *transcriber_new(struct native_writer *writer, bool paused,
                                    struct functions *functions, struct perf *perf)
{
    struct transcriber *self = calloc(1, sizeof *self);
    const struct region_writer region_writer = { name_number, write_directive, self };

    if (!self || !(self->order = order_new(write_directive, self)) ||
        !(self->traffic = traffic_new(self->order)) ||
        !(self->regions = regions_new(region_writer, functions)) ||
        !(self->touches = touches_new(writer))) {
        transcriber_free(self);
        return NULL;
    }
    self->writer = self->allocations.writer = writer;
    self->functions = functions;
    self->perf = perf;
    self->paused = paused;
    self->running = new_thread(self, 1);
    return self;
}

void transcriber_free(struct transcriber *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->blocks.count; i++)
        free(self->blocks.items[i]);
    free(self->blocks.items);
    names_free(&self->names);
    traffic_free(self->traffic);
    order_free(self->order);
    regions_free(self->regions);
    touches_free(self->touches);
    allocations_free(&self->allocations);
    free(self);
}

static const struct native_block *block_of(const struct transcriber *self, uint64_t word)
{
    uint32_t number = run_block_number(word);

    return number < self->blocks.count ? self->blocks.items[number] : NULL;
}

/* The flag of each part says that the instruction is already under way. */
static const uint64_t *take_rep(struct transcriber *self, const uint64_t *words)
{
    struct thread *thread = &self->threads[self->running];
    const struct native_block *block = block_of(self, *words);
    unsigned slot_count = run_slot_count(*words);
    uint64_t run[1 + REP_SLOTS];

    if (!block || slot_count > REP_SLOTS)
        return NULL;
    regions_reach(self->regions, self->running, block->pc);
    memcpy(run, words, (1 + slot_count) * sizeof *run);
    run[0] = (run[0] & ~WIRE_REP) | (thread->rep_end ? RUN_FLAG : 0);
    touches_take_runs(self->touches, run, run + 1 + slot_count, !self->paused);
    if (!self->paused) {
        native_add_stretch(self->writer, self->running, run, run + 1 + slot_count,
                           !(run[0] & RUN_FLAG));
        thread->rep_end = block->kind == BLOCK_REP_PASS ? run_block_number(*words) : 0;
    }
    return words + 1 + slot_count;
}

/* Begins a region if the first run begins a call. Returns the place of the next that may. */
static const uint64_t *follow_calls(struct transcriber *self, const uint64_t *words,
                                    const uint64_t *end)
{
    for (const uint64_t *first = words; words < end && !(*words >> RUN_BITS);
         words += 1 + run_slot_count(*words)) {
        const struct native_block *block = block_of(self, *words);

        if (block && words == first)
            regions_reach(self->regions, self->running, block->pc);
        else if (block && functions_at(self->functions, block->pc))
            return words;
    }
    return end;
}

/* Runs are written in batches, up to each place where the order of threads needs a directive. */
static const uint64_t *take_runs(struct transcriber *self, const uint64_t *words,
                                 const uint64_t *end)
{
    const uint64_t before = touches_instructions(self->touches);

    transcriber_end_instruction(self, self->running);
    end = words + min_u64((size_t)(end - words), LONGEST_STRETCH / 2); /* and the run across that */
    if (self->functions->list.count)
        end = follow_calls(self, words, end);
    if (!(end = touches_take_runs(self->touches, words, end, !self->paused)))
        return NULL;
    self->transcript.recorded_any |= !self->paused;
    if (self->thread_count == 1) {
        if (!self->paused)
            native_add_stretch(self->writer, self->running, words, end,
                               (uint32_t)(touches_instructions(self->touches) - before));
        return end;
    }
    for (self->unwritten = words; words < end && !(*words >> RUN_BITS);) {
        const struct native_block *block = block_of(self, *words);
        bool signals;

        if (!block)
            return self->unwritten = NULL;
        self->examined = words;
        signals = order_before_block(self->order, self->running, block, words + 1);
        words += 1 + run_slot_count(*words);
        self->examined_instructions += block->instruction_count;
        if (UNLIKELY(signals)) {
            self->examined = words;
            order_after_block(self->order, self->running);
        }
    }
    write_runs(self, words);
    self->unwritten = NULL;
    return words;
}

static bool define_block(struct transcriber *self, const uint64_t *words)
{
    const struct native_block *block = (const void *)words;
    size_t kept = (size_t)(block_lengths(block) - (const uint8_t *)block);
    struct native_block *copy = malloc(kept);

    if (!copy || !LIST_ADD(self->blocks, copy)) {
        free(copy);
        return false;
    }
    memcpy(copy, block, kept);
    touches_define_block(self->touches, block);
    native_define(self->writer, ENTRY_BLOCK, block, block_size(block));
    return true;
}

static bool is_system_library(const char *path)
{
    return (!strncmp(path, "/lib", strlen("/lib")) ||
            !strncmp(path, "/usr/lib", strlen("/usr/lib"))) &&
           strstr(path, ".so");
}

static void define_module(struct transcriber *self, const uint64_t *words)
{
    struct trace_module module = { .start = words[0], .end = words[1] };
    struct build_id id;

    module.path = (const char *)(words + 3);
    module_identify(&module, words[2], &id);
    native_define_module(self->writer, &module);
    functions_add_module(self->functions, &module);
    if (is_system_library(module.path))
        self->transcript.libraries += crc32(0, (const Bytef *)id.text, (uInt)strlen(id.text));
}

static void write_call(struct transcriber *self, const struct op *op, bool reads)
{
    struct thread_news *news = &self->threads[self->running].news;

    write_directive(self, self->running, op);
    news->calls++;
    news->last_call_reads = reads;
    self->transcript.reads += reads;
}

static void write_entry(struct transcriber *self, uint32_t thread, enum perf_entry entry)
{
    const struct op op = { .flags = OP_DIRECTIVE, .directive = DIRECTIVE_SYSTEM };

    if (entry == ENTRY_ASKED)
        write_call(self, &op, false);
    else if (entry == ENTRY_QUEUED)
        write_directive(self, thread, &op);
}

static void write_counter_call(struct transcriber *self, struct counter_call call)
{
    call.directive.name = name_number(self, call.label);
    write_call(self, &call.directive, call.reads);
}

/* A process's first wait is a chunk to itself, so replay holds no more of it until it starts. */
static void create_thread(struct transcriber *self, const uint64_t *words)
{
    const uint32_t thread = new_thread(self, words[0]);
    const uint32_t siblings[] = { thread, words[1] ? thread : self->running };

    native_define(self->writer, ENTRY_SIBLING, siblings, sizeof siblings);
    native_rank_thread(self->writer, thread, (uint32_t)words[2]);
    order_create(self->order, self->running, thread);
    touches_create_thread(self->touches, thread, words[1]);
    if (self->perf)
        write_entry(self, thread, perf_create_thread(self->perf, self->running, thread, words[1]));
    if (words[1])
        native_rest_thread(self->writer, thread);
}

static void end_thread(struct transcriber *self, uint64_t exit_word)
{
    regions_end_all(self->regions, self->running);
    touches_end_thread(self->touches, self->running);
    transcriber_end_instruction(self, self->running);
    if (exit_word && self->thread_count > 1)
        order_exit(self->order, self->running, exit_word);
    self->threads[self->running].news.alive = false;
    native_rest_thread(self->writer, self->running);
}

static void take_thread_event(struct transcriber *self, enum wire_event kind, const uint64_t *words)
{
    /* A lone thread has nobody to wait for. */
    if (self->thread_count == 1)
        return;
    if (kind == WIRE_ATOMIC)
        order_atomic(self->order, self->running, words[0], (unsigned)words[1]);
    else if (kind == WIRE_SPIN)
        order_spin(self->order, self->running);
    else if (kind == WIRE_IDLE)
        order_idle(self->order, self->running);
    else if (kind == WIRE_RECEIVE)
        order_receive(self->order, self->running, words[0]);
    else if (kind == WIRE_FUTEX_WAIT)
        order_wait(self->order, self->running, words[0]);
    else
        order_wake(self->order, self->running, words[0]);
}

static struct heap_moment present_moment(const struct transcriber *self)
{
    return (struct heap_moment){ self->running, touches_instructions(self->touches), self->paused };
}

/* An event's text, if it has one, follows its numbers. False when out of memory. */
static bool take_event(struct transcriber *self, enum wire_event kind, const uint64_t *words,
                       size_t count)
{
    struct transcript *transcript = &self->transcript;

    switch (kind) {
    case WIRE_START:
        regions_end_calls(self->regions, self->running);
        touches_start_program(self->touches);
        transcript->started = true;
        transcript->processor_hash = words[0];
        snprintf(transcript->valgrind, sizeof transcript->valgrind, "%s", (const char *)&words[1]);
        break;
    case WIRE_BLOCK:
        return define_block(self, words);
    case WIRE_MODULE:
        define_module(self, words);
        break;
    case WIRE_SWITCH:
        self->running = self->thread_by_valgrind_number[words[0]];
        touches_switch(self->touches, self->running);
        break;
    case WIRE_CREATE:
        create_thread(self, words);
        break;
    case WIRE_EXIT:
        end_thread(self, words[0]);
        break;
    case WIRE_ATOMIC:
    case WIRE_SPIN:
    case WIRE_IDLE:
    case WIRE_FUTEX_WAIT:
    case WIRE_FUTEX_WAKE:
    case WIRE_RECEIVE:
        take_thread_event(self, kind, words);
        break;
    case WIRE_TRAFFIC:
        return traffic_take(
            self->traffic, &(struct traffic_event){ (enum traffic_verb)words[0], words[1], words[2],
                                                    self->running, self->thread_count == 1 });
    case WIRE_ASLEEP:
        self->threads[self->thread_by_valgrind_number[words[0]]].news.asleep = words[1];
        break;
    case WIRE_REGION:
        regions_begin(self->regions, self->running, words);
        break;
    case WIRE_ENDREGION:
        regions_end(self->regions, self->running);
        break;
    case WIRE_STACK:
        regions_move_stack(self->regions, self->running, words);
        break;
    case WIRE_TOUCH:
        touches_by_kernel(self->touches, words[0], words[1], !self->paused);
        break;
    case WIRE_RELEASE:
        touches_release(self->touches, words[0], words[1]);
        break;
    case WIRE_FILE:
        touches_map_file(self->touches, words[0], words[1]);
        break;
    case WIRE_MOVE:
        touches_move(self->touches, words[0], words[1], words[2]);
        break;
    case WIRE_AFFINITY:
        write_directive(self, self->running,
                        &(struct op){ .flags = OP_DIRECTIVE,
                                      .directive = DIRECTIVE_AFFINITY,
                                      .operand = words[0] });
        break;
    case WIRE_RECORDING:
        self->paused = !words[0];
        allocations_resume(&self->allocations, present_moment(self));
        break;
    case WIRE_HEAP:
        allocations_take(&self->allocations, present_moment(self), words, count);
        break;
    case WIRE_PERF:
        if (self->perf)
            write_entry(self, self->running,
                        perf_take_words(self->perf, self->running, words, count, self->paused));
        break;
    case WIRE_CONFIGURE:
        write_counter_call(self, call_to_configure(words));
        break;
    case WIRE_READ:
        write_counter_call(self, call_to_read((uint32_t)words[0]));
        break;
    default: /* the tree keeps the rest to itself */
        break;
    }
    return true;
}

/* Stops at an event. NULL if a run makes no sense. */
static const uint64_t *take_runs_and_reps(struct transcriber *self, const uint64_t *words,
                                          const uint64_t *end)
{
    while (words && words < end && !(*words & WIRE_EVENT))
        words = *words >> RUN_BITS ? take_rep(self, words) : take_runs(self, words, end);
    return words;
}

static enum status check_outcome(const struct transcriber *self, bool made_sense,
                                 struct error *error)
{
    if (order_exhausted(self->order) || touches_exhausted(self->touches) ||
        self->functions->pool.exhausted || self->allocations.exhausted)
        return out_of_memory(error);
    return made_sense ? STATUS_OK
                      : failure(error, "the program has overwritten the recorder's memory");
}

enum status transcribe_runs(struct transcriber *self, const uint64_t **words, const uint64_t *end,
                            struct error *error)
{
    *words = take_runs_and_reps(self, *words, end);
    return check_outcome(self, *words && *words <= end, error);
}

enum status transcribe(struct transcriber *self, const uint64_t *words, size_t count,
                       struct error *error)
{
    const uint64_t *end = words + count;

    while ((words = take_runs_and_reps(self, words, end)) && words < end) {
        if (!take_event(self, (uint8_t)(*words >> 32), words + 1, (uint32_t)*words))
            return out_of_memory(error);
        words += 1 + (uint32_t)*words;
    }
    return check_outcome(self, words == end, error);
}

const struct transcript *transcriber_transcript(const struct transcriber *self)
{
    return &self->transcript;
}

const struct thread_news *transcriber_thread(const struct transcriber *self, uint32_t thread)
{
    return &self->threads[thread].news;
}

const struct transcript *transcriber_finish(struct transcriber *self)
{
    for (self->running = 0; self->running < self->thread_count; self->running++)
        end_thread(self, 0);
    self->transcript.lost = regions_losses(self->regions);
    return &self->transcript;
}
