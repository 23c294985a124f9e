#include "formats/text/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct regions {
    uint32_t count, names[MAX_OPEN_REGIONS];
};

struct text_thread {
    struct spool *spool;
    unsigned depth; /* a repeat begins in a core's spool only when it first gives that core an op */
    struct kernel_log kernel;
    struct heap_log heap;
    struct regions open;
    struct regions open_before[MAX_LOOP_DEPTH + 1]; /* each repeat */
};

struct text_barrier {
    uint32_t index;
    uint64_t cores[TRACE_MAX_THREADS / 64];
};

static const char *name_of(const struct text *text, uint32_t name)
{
    return names_text(&text->reader->names, name);
}

/* regions->count if it is not there. */
static uint32_t find_region(const struct regions *regions, uint32_t name)
{
    uint32_t index = 0;

    while (index < regions->count && regions->names[index] != name)
        index++;
    return index;
}

/* One of `these` that is not among `those`, or 0. */
static uint32_t region_not_among(const struct regions *these, const struct regions *those)
{
    for (uint32_t i = 0; i < these->count; i++) {
        if (find_region(those, these->names[i]) == those->count)
            return these->names[i];
    }
    return 0;
}

static enum status enter_region(struct text *text, struct regions *open, uint32_t name,
                                struct error *error)
{
    if (find_region(open, name) < open->count)
        return bad_input(error, "core %u is already in region '%s'", text->core,
                         name_of(text, name));
    if (open->count == MAX_OPEN_REGIONS)
        return bad_input(error, "a core may be in at most %d regions at once", MAX_OPEN_REGIONS);
    open->names[open->count++] = name;
    return STATUS_OK;
}

static enum status leave_region(struct text *text, struct regions *open, uint32_t name,
                                struct error *error)
{
    uint32_t index = find_region(open, name);

    if (index == open->count) {
        error_set(error, STATUS_BAD_INPUT, "core %u is not in region '%s'", text->core,
                  name_of(text, name));
        for (uint32_t i = 0; i < open->count; i++)
            error_append(error, "%s'%s'", i ? ", " : "; it is in ", name_of(text, open->names[i]));
        return STATUS_BAD_INPUT;
    }
    open->count--;
    memmove(&open->names[index], &open->names[index + 1], (open->count - index) * sizeof name);
    return STATUS_OK;
}

static enum status join_barrier(struct text *text, struct op *op, struct error *error)
{
    struct text_barrier **barrier;

    if (!text->barrier_by_name)
        text->barrier_by_name = POOL_NEW(&text->reader->pool, struct text_barrier *, MAX_NAMES + 1);
    if (!text->barrier_by_name)
        return out_of_memory(error);
    barrier = &text->barrier_by_name[op->name];
    if (!*barrier) {
        *barrier = POOL_NEW(&text->reader->pool, struct text_barrier, 1);
        if (!*barrier)
            return out_of_memory(error);
        (*barrier)->index = text->barrier_count++;
    }
    (*barrier)->cores[text->core / 64] |= bit(text->core % 64);
    op->operand = (*barrier)->index;
    return STATUS_OK;
}

static enum status note_directive(struct text *text, struct text_thread *thread, struct op *op,
                                  struct error *error)
{
    op->line = text->lines.number;
    switch (op->directive) {
    case DIRECTIVE_BARRIER:
        return join_barrier(text, op, error);
    case DIRECTIVE_REGION:
        return enter_region(text, &thread->open, op->name, error);
    case DIRECTIVE_ENDREGION:
        return leave_region(text, &thread->open, op->name, error);
    default:
        return STATUS_OK;
    }
}

/* Makes the current core's thread if it is new, and brings it into every open repeat. */
static enum status prepare_thread(struct text *text, struct error *error)
{
    struct text_thread *thread = text->threads[text->core];

    if (!thread) {
        thread = text->threads[text->core] = POOL_NEW(&text->reader->pool, struct text_thread, 1);
        if (!thread || !(thread->spool = spool_new(text->reader)))
            return out_of_memory(error);
        if (!text->first_named[text->core])
            text->first_named[text->core] = text->lines.number;
    }
    while (thread->depth < text->depth) {
        const struct repeat *repeat = &text->repeats[++thread->depth];

        thread->open_before[thread->depth] = thread->open;
        TRY(spool_begin_loop(thread->spool, repeat->passes, repeat->stride, error));
    }
    return STATUS_OK;
}

static bool stays_in_memory(const struct repeat *repeat, const struct op *op)
{
    uint64_t last = op->address + op->size - 1;

    return last >= op->address && op->address >= repeat->down && last <= UINT64_MAX - repeat->up;
}

enum status text_add(struct text *text, struct op *op, struct error *error)
{
    const struct repeat *repeat = &text->repeats[text->depth];

    if (repeat->runs == 0)
        return STATUS_OK;
    TRY(prepare_thread(text, error));
    if (op->flags & OP_DIRECTIVE)
        TRY(note_directive(text, text->threads[text->core], op, error));
    else if (op->flags & OP_ACCESS && !stays_in_memory(repeat, op))
        return bad_input(error, "%s outside the 64-bit address space",
                         text->depth ? "a pass of the repeat takes this access"
                                     : "the access runs");
    text->total_ops += repeat->runs;
    text->flags_seen |= op->flags;
    return spool_add(text->threads[text->core]->spool, op, error);
}

enum status text_add_kernel_work(struct text *text, struct kernel_work work, struct error *error)
{
    struct kernel_log *log;

    TRY(prepare_thread(text, error));
    log = &text->threads[text->core]->kernel;
    if (work.instruction < log->added.instruction)
        return bad_input(error,
                         "'kernel' lines must be in order, and one before is for instruction "
                         "%" PRIu64,
                         log->added.instruction);
    text->has_kernel_log = true;
    return kernel_log_add(log, work) ? STATUS_OK : out_of_memory(error);
}

enum status text_add_heap_event(struct text *text, const struct heap_event *event,
                                struct error *error)
{
    struct heap_log *log;

    TRY(prepare_thread(text, error));
    log = &text->threads[text->core]->heap;
    if (event->instruction < log->added.instruction)
        return bad_input(
            error, "'heap' lines must be in order, and one before follows instruction %" PRIu64,
            log->added.instruction);
    return heap_log_add(log, event) ? STATUS_OK : out_of_memory(error);
}

bool text_takes_shaped(const struct text *text)
{
    return !text->repeats[text->depth].down && text->repeats[text->depth].up <= INT64_MAX;
}

enum status text_add_shaped(struct text *text, const uint64_t *ops, size_t count, unsigned flags,
                            struct error *error)
{
    double runs = text->repeats[text->depth].runs;

    if (!count || runs == 0)
        return STATUS_OK;
    TRY(prepare_thread(text, error));
    text->total_ops += runs * (double)count;
    text->flags_seen |= flags;
    return spool_add_shaped(text->threads[text->core]->spool, ops, count, error);
}

enum status text_begin_repeat(struct text *text, uint64_t passes, uint64_t stride, bool downwards,
                              struct error *error)
{
    struct repeat repeat = text->repeats[text->depth];
    uint64_t *reach = downwards ? &repeat.down : &repeat.up, distance;

    if (text->depth == MAX_LOOP_DEPTH)
        return bad_input(error, "repeats may nest at most %d deep", MAX_LOOP_DEPTH);
    if (__builtin_mul_overflow(passes ? passes - 1 : 0, stride, &distance) ||
        __builtin_add_overflow(*reach, distance, reach))
        return bad_input(error, "so many strides lead outside the 64-bit address space");
    repeat.passes = passes;
    repeat.stride = downwards ? -stride : stride;
    repeat.line = text->lines.number;
    repeat.runs = passes ? repeat.runs * (double)passes : 0;
    text->repeats[++text->depth] = repeat;
    return STATUS_OK;
}

/* A second pass must find the regions as the first did. */
static enum status check_balance(const struct text *text, unsigned core, struct error *error)
{
    const struct text_thread *thread = text->threads[core];
    const struct repeat *repeat = &text->repeats[text->depth];
    const struct regions *before = &thread->open_before[text->depth];
    uint32_t entered = region_not_among(&thread->open, before);
    uint32_t left = region_not_among(before, &thread->open);

    if (repeat->passes == 1 || (!entered && !left))
        return STATUS_OK;
    return bad_input(
        error, "the repeat at line %" PRIu64 " would make core %u %s region '%s' twice",
        repeat->line, core, entered ? "enter" : "leave", name_of(text, entered ? entered : left));
}

enum status text_end_repeat(struct text *text, struct error *error)
{
    if (!text->depth)
        return bad_input(error, "'end' has no 'repeat' to end");
    for (unsigned core = 0; core <= text->highest_core; core++) {
        struct text_thread *thread = text->threads[core];

        if (thread && thread->depth == text->depth) {
            TRY(check_balance(text, core, error));
            TRY(spool_end_loop(thread->spool, error));
            thread->depth--;
        }
    }
    text->depth--;
    return STATUS_OK;
}

static bool is_member(const struct text_barrier *barrier, int core)
{
    return barrier->cores[core / 64] & bit((unsigned)core % 64);
}

static enum status list_barriers(struct text *text, struct error *error)
{
    struct trace *trace = &text->reader->trace;
    struct pool *pool = &text->reader->pool;

    trace->barriers = POOL_NEW(pool, struct trace_barrier, text->barrier_count);
    if (!trace->barriers)
        return out_of_memory(error);
    for (uint32_t name = 1; trace->barrier_count < text->barrier_count; name++) {
        const struct text_barrier *named = text->barrier_by_name[name];
        uint32_t members[TRACE_MAX_THREADS], count = 0, *kept;

        if (!named)
            continue;
        for (uint32_t thread = 0; thread < trace->thread_count; thread++) {
            int core = trace->threads[thread].core;

            if (is_member(named, core == ANY_CORE ? (int)thread : core))
                members[count++] = thread;
        }
        kept = POOL_NEW(pool, uint32_t, count);
        if (!kept)
            return out_of_memory(error);
        memcpy(kept, members, count * sizeof *kept);
        trace->barriers[named->index] = (struct trace_barrier){ name, count, kept };
        trace->barrier_count++;
    }
    return STATUS_OK;
}

enum status text_finish(struct text *text, struct error *error)
{
    struct trace *trace = &text->reader->trace;

    if (text->depth)
        return bad_input(error, "%s:%" PRIu64 ": this 'repeat' has no 'end'", trace->path,
                         text->repeats[text->depth].line);
    if (text->unfinished.flags)
        return bad_input(error, "%s: the trace ends after 'more', in the middle of an instruction",
                         trace->path);
    if (text->highest_awaited > text->highest_core)
        return bad_input(error, "%s:%" PRIu64 ": the trace has no thread %" PRIu64 " to wait for",
                         trace->path, text->highest_awaited_line, text->highest_awaited);
    if (text->total_ops == 0)
        return bad_input(error, "%s: the trace is empty: it has no instruction or directive to run",
                         trace->path);
    trace->features = TRACE_EVERYTHING & ~(text->flags_seen & OP_HAS_PC ? 0 : TRACE_PCS);
    trace->features &= ~text->features_lacked;
    trace->features |= text->has_kernel ? TRACE_WHOLE_KERNEL : 0;
    trace->features |= text->has_kernel_log ? TRACE_KERNEL_LOG : 0;
    trace->threads = POOL_NEW(&text->reader->pool, struct trace_thread, text->highest_core + 1);
    if (!trace->threads)
        return out_of_memory(error);
    for (unsigned core = 0; core <= text->highest_core; core++) {
        struct trace_thread thread = { .core = (int)core, .line = text->first_named[core] };

        /* Waits go by number, so even a thread with nothing to do keeps its place. */
        if (text->placement == PLACED_BY_SCHEDULER) {
            thread.core = ANY_CORE;
            text->core = core;
            TRY(prepare_thread(text, error));
        }
        if (!text->threads[core])
            continue;
        TRY(spool_play(text->threads[core]->spool, 1 / text->total_ops, &thread.stream, error));
        thread.stream->kernel = &text->threads[core]->kernel;
        thread.stream->heap = &text->threads[core]->heap;
        trace->threads[trace->thread_count++] = thread;
    }
    return list_barriers(text, error);
}

void text_free(struct text *text)
{
    for (unsigned core = 0; core <= text->highest_core; core++) {
        if (!text->threads[core])
            continue;
        spool_free(text->threads[core]->spool);
        free(text->threads[core]->kernel.queue.bytes);
        free(text->threads[core]->heap.queue.bytes);
    }
}
