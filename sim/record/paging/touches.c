/*
 * Every run passes through here, so most must be dismissed quickly: a block's accesses are boiled
 * down to a few spans, whose ends are looked up in a small cache of pages that are present.
 */
#include "record/paging/touches.h"

#include "base/list.h"
#include "base/ranges.h"
#include "record/paging/page_set.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_BITS = 12, PAGE_BYTES = 1 << PAGE_BITS, RECENT_PAGES = 2048 };
enum { FAULT_AROUND = 16 };    /* pages of a file that Linux maps at one fault */
enum { PREFETCH_WORDS = 128 }; /* the words were written on another core */

/* Bytes that the run's word number `word` leads to, on two pages at most. */
struct span {
    uint64_t offset;
    uint32_t word, last; /* the last byte, from the first */
};

struct footprint {
    uint64_t stamped_word; /* as of when its code and its fixed addresses were found present */
    struct span *spans_end;
    uint32_t instructions; /* none for a part of a rep instruction */
    bool is_syscall;
    struct span spans[]; /* and then the block */
};

struct process_pages {
    struct page_set present;
    struct ranges files; /* in pages */
    uint32_t threads;
};

struct toucher {
    struct process_pages *pages; /* NULL once it has ended */
    uint64_t instructions;       /* that it has in the trace */
    uint64_t syscall_pc;
};

struct touches {
    uint64_t recent[RECENT_PAGES]; /* of the running process, by their low bits */
    uint64_t epoch;                /* changes whenever a page may have ceased to be present */
    const struct process_pages *cached;
    struct toucher *running;
    LIST(struct footprint *) footprints;
    struct native_writer *writer;
    bool exhausted;
    struct toucher threads[TRACE_MAX_THREADS];
};

static void forget_recent(struct touches *self, uint64_t first, uint64_t count)
{
    for (uint64_t page = first; page < first + min_u64(count, RECENT_PAGES); page++)
        self->recent[page % RECENT_PAGES] = UINT64_MAX;
    self->epoch = (self->epoch + 1) & low_bits(64 - RUN_BITS);
    for (size_t i = 0; !self->epoch && i < self->footprints.count; i++)
        self->footprints.items[i]->stamped_word = 0;
}

static void leave_process(struct touches *self, struct toucher *thread)
{
    if (!thread->pages)
        return;
    if (!--thread->pages->threads) {
        self->exhausted |= thread->pages->present.exhausted;
        if (self->cached == thread->pages)
            self->cached = NULL;
        page_set_free(&thread->pages->present);
        free(thread->pages->files.list.items);
        free(thread->pages);
    }
    thread->pages = NULL;
}

/* With NULL, it has a process to itself. */
static void join_process(struct touches *self, struct toucher *thread, struct process_pages *pages)
{
    leave_process(self, thread);
    if ((thread->pages = pages ? pages : calloc(1, sizeof *pages)))
        thread->pages->threads++;
    else
        self->exhausted = true;
}

void touches_switch(struct touches *self, uint32_t thread)
{
    self->running = &self->threads[thread];
    if (self->cached != self->running->pages)
        forget_recent(self, 0, RECENT_PAGES);
    self->cached = self->running->pages;
}

void touches_start_program(struct touches *self)
{
    join_process(self, self->running, NULL);
    touches_switch(self, (uint32_t)(self->running - self->threads));
}

void touches_create_thread(struct touches *self, uint32_t thread, bool is_process)
{
    join_process(self, &self->threads[thread], is_process ? NULL : self->running->pages);
}

void touches_end_thread(struct touches *self, uint32_t thread)
{
    leave_process(self, &self->threads[thread]);
}

struct touches *touches_new(struct native_writer *writer)
{
    struct touches *self = calloc(1, sizeof *self);

    if (!self)
        return NULL;
    self->writer = writer;
    self->running = self->threads;
    touches_start_program(self);
    return self;
}

void touches_free(struct touches *self)
{
    if (!self)
        return;
    for (uint32_t thread = 0; thread < TRACE_MAX_THREADS; thread++)
        touches_end_thread(self, thread);
    for (size_t i = 0; i < self->footprints.count; i++)
        free(self->footprints.items[i]);
    free(self->footprints.items);
    free(self);
}

bool touches_exhausted(const struct touches *self)
{
    return self->exhausted || (self->cached && self->cached->present.exhausted);
}

static bool can_fault(const struct native_access *access)
{
    return access->kind <= ACCESS_MODIFY;
}

/* False if the two together would be more than a page long. */
static bool widen(struct span *span, const struct native_access *access)
{
    const int64_t start = (int64_t)(access->offset - span->offset);
    int64_t low, high;

    if (span->word != 1U + access->slot || start < -PAGE_BYTES || start > PAGE_BYTES)
        return false;
    low = start < 0 ? start : 0;
    high = start + access->size - 1 > span->last ? start + access->size - 1 : span->last;
    if (high - low >= PAGE_BYTES)
        return false;
    span->offset += (uint64_t)low;
    span->last = (uint32_t)(high - low);
    return true;
}

static const struct native_block *block_of(const struct footprint *footprint)
{
    return (const void *)footprint->spans_end;
}

void touches_define_block(struct touches *self, const struct native_block *block)
{
    static const uint8_t syscall_code[] = { 0x0f, 0x05 };
    struct footprint *footprint =
        malloc(sizeof *footprint + block->access_count * sizeof(struct span) + block_size(block));

    if (!footprint || !LIST_ADD(self->footprints, footprint)) {
        free(footprint);
        self->exhausted = true;
        return;
    }
    *footprint = (struct footprint){ .spans_end = footprint->spans };
    footprint->instructions = block->kind == BLOCK_X86 ? block->instruction_count : 0;
    footprint->is_syscall = block_lengths(block)[block->instruction_count - 1] == 2 &&
                            !memcmp(block_code(block) + block->code_size - 2, syscall_code, 2);
    for (unsigned i = 0; i < block->access_count; i++) {
        const struct native_access *access = &block_accesses(block)[i];
        struct span *span = footprint->spans, *const end = footprint->spans_end;

        if (!can_fault(access) || access->slot == NO_SLOT)
            continue;
        while (span < end && !widen(span, access))
            span++;
        if (span == end)
            *footprint->spans_end++ =
                (struct span){ access->offset, 1U + access->slot, access->size - 1U };
    }
    memcpy(footprint->spans_end, block, block_size(block));
}

static void note(struct touches *self, struct kernel_work work)
{
    if (work.is_syscall || work.page_faults)
        native_add_kernel_work(self->writer, (uint32_t)(self->running - self->threads), work);
}

/* Whether the bytes lie on one page, and that is a recent one. */
static inline bool is_recent(const struct touches *self, const struct span *span,
                             const uint64_t *run)
{
    const uint64_t address = run[span->word] + span->offset;

    return self->recent[(address >> PAGE_BITS) % RECENT_PAGES] ==
           (address + span->last) >> PAGE_BITS;
}

/* A run's word with the epoch, so that one comparison checks both. It is never 0. */
static uint64_t stamped(const struct touches *self, uint64_t word)
{
    return self->epoch << RUN_BITS | word | RUN_FLAG;
}

/* Returns whether it was absent. */
static bool fault_in(struct process_pages *pages, uint64_t page)
{
    const uint64_t first = page - page % FAULT_AROUND;
    const struct range *file;

    if (!page_set_add(&pages->present, page))
        return false;
    file = ranges_find(&pages->files, page, page + 1);
    for (uint64_t near = first; file && near < first + FAULT_AROUND; near++)
        if (near >= file->start && near < file->end)
            page_set_add(&pages->present, near);
    return true;
}

/* Returns the faults. */
static uint32_t touch(struct touches *self, uint64_t address, uint64_t size)
{
    const uint64_t last = (address + size - 1) >> PAGE_BITS;
    uint32_t faults = 0;

    for (uint64_t page = address >> PAGE_BITS; size && self->cached && page <= last; page++) {
        if (self->recent[page % RECENT_PAGES] != page)
            faults += fault_in(self->running->pages, page);
        self->recent[page % RECENT_PAGES] = page;
    }
    return faults;
}

static bool is_present(struct touches *self, uint64_t address)
{
    const uint64_t page = address >> PAGE_BITS;

    if (self->recent[page % RECENT_PAGES] == page)
        return true;
    if (!self->cached || !page_set_has(&self->cached->present, page))
        return false;
    self->recent[page % RECENT_PAGES] = page;
    return true;
}

static NEVER_INLINE bool has_spans(struct touches *self, const struct footprint *footprint,
                                   const uint64_t *run)
{
    for (const struct span *span = footprint->spans; span < footprint->spans_end; span++) {
        const uint64_t address = run[span->word] + span->offset;

        if (!is_present(self, address) || !is_present(self, address + span->last))
            return false;
    }
    return true;
}

/* The run has been counted already, if it is recorded. */
static NEVER_INLINE void examine(struct touches *self, struct footprint *footprint,
                                 const uint64_t *run, bool is_recorded)
{
    const struct native_block *block = block_of(footprint);
    const struct native_access *access = block_accesses(block), *end = access + block->access_count;
    const bool is_known = footprint->stamped_word == stamped(self, *run);
    uint64_t pc = block->pc;

    for (unsigned i = 0; i < block->instruction_count; pc += block_lengths(block)[i++]) {
        const unsigned later = block->instruction_count - 1 - i;
        struct kernel_work work = { self->running->instructions - later, pc,
                                    is_known ? 0 : touch(self, pc, block_lengths(block)[i]),
                                    footprint->is_syscall && !later };

        for (; access < end && access->instruction == i; access++)
            if (can_fault(access))
                work.page_faults += touch(
                    self, access->offset + (access->slot == NO_SLOT ? 0 : run[1 + access->slot]),
                    access->size);
        if (work.is_syscall)
            self->running->syscall_pc = pc;
        if (is_recorded)
            note(self, work);
    }
    /* A system call is never dismissed. */
    footprint->stamped_word = footprint->is_syscall ? 0 : stamped(self, *run);
}

/* The hot loop. Stops at a run that needs a closer look, or at a word that is no run. */
static const uint64_t *dismiss_runs(struct touches *self, const uint64_t *words,
                                    const uint64_t *end, uint64_t *instructions)
{
    struct footprint *const *const footprints = self->footprints.items;
    const uint64_t count = self->footprints.count, stamp = stamped(self, 0);
    uint64_t sum = 0;

    while (words < end && *words / run_word(1, 0) < count) {
        const struct footprint *footprint = footprints[*words / run_word(1, 0)];
        const struct span *span = footprint->spans;

        __builtin_prefetch(words + PREFETCH_WORDS);
        if (UNLIKELY(footprint->stamped_word != (*words | stamp)))
            break;
        while (span < footprint->spans_end && LIKELY(is_recent(self, span, words)))
            span++;
        if (UNLIKELY(span < footprint->spans_end))
            break;
        sum += footprint->instructions;
        words += 1 + run_slot_count(*words);
    }
    *instructions += sum;
    return words;
}

static bool starts_rep(const struct touches *self, uint64_t word)
{
    return !(word & RUN_FLAG) && run_block_number(word) < self->footprints.count &&
           !self->footprints.items[run_block_number(word)]->instructions;
}

const uint64_t *touches_take_runs(struct touches *self, const uint64_t *words, const uint64_t *end,
                                  bool are_recorded)
{
    uint64_t unrecorded = 0;
    uint64_t *instructions = are_recorded ? &self->running->instructions : &unrecorded;

    /* The flag of a rep's part says that the instruction has begun already. */
    if (starts_rep(self, *words))
        ++*instructions;
    while ((words = dismiss_runs(self, words, end, instructions)) < end && !(*words >> RUN_BITS)) {
        struct footprint *footprint;

        if (run_block_number(*words) >= self->footprints.count)
            return NULL;
        footprint = self->footprints.items[run_block_number(*words)];
        if (block_of(footprint)->slot_count != run_slot_count(*words))
            return NULL;
        *instructions += footprint->instructions;
        if (footprint->stamped_word != stamped(self, *words) || !has_spans(self, footprint, words))
            examine(self, footprint, words, are_recorded);
        words += 1 + run_slot_count(*words);
    }
    return words;
}

uint64_t touches_instructions(const struct touches *self)
{
    return self->running->instructions;
}

void touches_by_kernel(struct touches *self, uint64_t start, uint64_t size, bool is_recorded)
{
    const struct toucher *thread = self->running;
    const struct kernel_work work = { .instruction = thread->instructions,
                                      .pc = thread->syscall_pc,
                                      .page_faults = touch(self, start, size) };

    if (is_recorded)
        note(self, work);
}

void touches_release(struct touches *self, uint64_t start, uint64_t size)
{
    struct process_pages *pages = self->running->pages;

    if (pages) {
        page_set_remove(&pages->present, start >> PAGE_BITS, size >> PAGE_BITS);
        self->exhausted |=
            size && !ranges_clear(&pages->files, start >> PAGE_BITS, (start + size) >> PAGE_BITS);
    }
    forget_recent(self, start >> PAGE_BITS, size >> PAGE_BITS);
}

void touches_map_file(struct touches *self, uint64_t start, uint64_t size)
{
    const struct range file = { .start = start >> PAGE_BITS, .end = (start + size) >> PAGE_BITS };

    if (self->running->pages)
        self->exhausted |= !ranges_set(&self->running->pages->files, file);
}

void touches_move(struct touches *self, uint64_t start, uint64_t size, uint64_t to)
{
    if (self->running->pages)
        page_set_move(&self->running->pages->present, start >> PAGE_BITS, to >> PAGE_BITS,
                      size >> PAGE_BITS);
    forget_recent(self, start >> PAGE_BITS, size >> PAGE_BITS);
}
