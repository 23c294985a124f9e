/*
 * Writes any trace in the native format. A native trace keeps its blocks, and any other gets a
 * block for each distinct op.
 */
#include "formats/native/writer.h"

#include "base/bits.h"
#include "base/random.h"
#include "formats/native/copy.h"
#include "trace/op_names.h"

#include <stdlib.h>
#include <string.h>

/* An op that has been forgotten is simply defined again. */
enum { KNOWN_SETS = 1 << 16, KNOWN_WAYS = 4, LONGEST_CLASS_NAME = 32 };

struct known_op {
    struct op op; /* without its address and target */
    uint32_t block_plus_one;
};

struct converter {
    struct trace *trace;
    struct native_writer *writer;
    bool keeps_blocks;
    uint32_t block_count, name_count;
    struct known_op known[KNOWN_SETS][KNOWN_WAYS];
};

static void define_op(struct native_writer *writer, const struct op *op)
{
    struct {
        struct native_block block;
        struct native_access accesses[2];
        uint8_t tail[1 + sizeof(struct native_op) + LONGEST_CLASS_NAME];
    } entry = { .block = { .pc = op->pc, .kind = BLOCK_OP, .instruction_count = 1 } };
    struct native_op stored = { .flags = op->flags, .branch = op->branch, .detail = op->detail };
    const char *class_name = op_class_names[op->op_class];
    uint16_t count = 0;
    uint8_t *tail;

    if (op->flags & OP_ACCESS) {
        uint8_t kind =
            (op->flags & OP_LOAD ? ACCESS_LOAD : 0) | (op->flags & OP_STORE ? ACCESS_STORE : 0);

        entry.accesses[count++] =
            (struct native_access){ .size = op->size, .kind = kind ? kind : ACCESS_PREFETCH };
    }
    if (op->branch) {
        entry.accesses[count] = (struct native_access){ .slot = count, .kind = ACCESS_TARGET };
        count++;
    }
    entry.block.access_count = entry.block.slot_count = count;
    entry.block.code_size = (uint16_t)(sizeof stored + strlen(class_name) + 1);
    memcpy(stored.registers, op->sources, OP_SOURCES);
    memcpy(stored.registers + OP_SOURCES, op->destinations, OP_DESTINATIONS);
    tail = (uint8_t *)&entry + sizeof entry.block + count * sizeof *entry.accesses;
    *tail++ = op->length;
    memcpy(tail, &stored, sizeof stored);
    memcpy(tail + sizeof stored, class_name, strlen(class_name) + 1);
    native_define(writer, ENTRY_BLOCK, &entry, block_size(&entry.block));
}

static uint32_t block_for(struct converter *converter, struct op op)
{
    uint64_t words[sizeof op / sizeof(uint64_t)], hash = 0;
    struct known_op *set;

    op.address = op.target = 0;
    memcpy(words, &op, sizeof op);
    for (size_t i = 0; i < ARRAY_LEN(words); i++)
        hash = (hash ^ words[i]) * GOLDEN_RATIO_64;
    set = converter->known[scramble(hash) % KNOWN_SETS];
    for (size_t way = 0; way < KNOWN_WAYS && set[way].block_plus_one; way++)
        if (!memcmp(&set[way], words, sizeof words))
            return set[way].block_plus_one - 1;
    define_op(converter->writer, &op);
    memmove(set + 1, set, (KNOWN_WAYS - 1) * sizeof *set);
    set[0] = (struct known_op){ op, ++converter->block_count };
    return converter->block_count - 1;
}

static void define_new_names(struct converter *converter)
{
    for (const char *name; (name = trace_name(converter->trace, converter->name_count + 1));
         converter->name_count++)
        native_define_text(converter->writer, ENTRY_NAME, name);
}

static void copy_op(struct converter *converter, uint32_t thread, const struct op *op)
{
    uint64_t words[3];
    unsigned count = 0;

    if (op->flags & OP_DIRECTIVE) {
        define_new_names(converter);
        native_add_directive(converter->writer, thread, op);
        return;
    }
    if (op->flags & OP_ACCESS)
        words[++count] = op->address;
    if (op->branch)
        words[++count] = op->target;
    words[0] = run_word(block_for(converter, *op), count);
    native_add_runs(converter->writer, thread, words, words + 1 + count);
}

static enum status copy_ops(struct converter *converter, struct stream *stream, uint32_t thread,
                            struct error *error)
{
    do {
        for (; stream->next < stream->end; stream->next++)
            copy_op(converter, thread, stream->next);
        TRY(stream->refill(stream, error));
    } while (stream->next != stream->end && native_wants_more(converter->writer, thread));
    return STATUS_OK;
}

static enum status copy_heap_log(struct heap_log *log, struct native_writer *writer,
                                 uint32_t thread, struct error *error)
{
    for (const struct heap_event *event; log;) {
        TRY(heap_log_take(log, UINT64_MAX, &event, error));
        if (!event)
            break;
        native_add_heap_event(writer, thread, *event);
    }
    return STATUS_OK;
}

static enum status copy_thread(struct converter *converter, const struct trace_thread *source,
                               struct error *error)
{
    struct native_writer *writer = converter->writer;
    const uint32_t thread = native_add_thread(writer), core[] = { thread, (uint32_t)source->core };
    struct kernel_log *log = source->stream->kernel;

    if (source->core != ANY_CORE)
        native_define(writer, ENTRY_CORE, core, sizeof core);
    TRY(converter->keeps_blocks ? native_copy_thread(source->stream, writer, thread, error)
                                : copy_ops(converter, source->stream, thread, error));
    for (struct kernel_work work; log && kernel_log_take(log, UINT64_MAX, &work);)
        native_add_kernel_work(writer, thread, work);
    TRY(copy_heap_log(source->stream->heap, writer, thread, error));
    native_rest_thread(writer, thread);
    return STATUS_OK;
}

static void copy_description(struct converter *converter)
{
    const struct trace *trace = converter->trace;
    const struct trace_origin origin = trace_origin(trace);
    struct native_writer *writer = converter->writer;
    uint32_t numbers[1 + TRACE_MAX_THREADS];
    struct heap_origin calls;

    define_new_names(converter);
    for (uint32_t i = 0; i < trace->barrier_count; i++) {
        const struct trace_barrier *barrier = &trace->barriers[i];
        size_t count = min_u64(barrier->member_count, TRACE_MAX_THREADS);

        numbers[0] = barrier->name;
        memcpy(numbers + 1, barrier->members, count * sizeof *numbers);
        native_define(writer, ENTRY_BARRIER, numbers, (1 + count) * sizeof *numbers);
    }
    if (trace->fingerprint)
        native_define_text(writer, ENTRY_FINGERPRINT, trace->fingerprint);
    if (trace->shown_machine)
        native_define_text(writer, ENTRY_MACHINE, trace->shown_machine);
    if (origin.command)
        native_define_text(writer, ENTRY_COMMAND, origin.command);
    for (size_t i = 0; (calls = trace_heap_origin(trace, i)).count; i++)
        native_define(writer, ENTRY_ORIGIN, calls.returns, calls.count * sizeof *calls.returns);
    for (size_t i = 0; i < origin.module_count; i++)
        native_define_module(writer, &origin.modules[i]);
    for (size_t i = 0; i < origin.copy_count; i++)
        native_define(writer, ENTRY_COPY, &origin.copies[i], sizeof *origin.copies);
    for (size_t i = 0; i < origin.symbol_count; i++)
        native_define_symbol(writer, &origin.symbols[i]);
    for (uint32_t i = 1; origin.process_count && i < trace->thread_count; i++)
        native_define(writer, ENTRY_SIBLING, (uint32_t[]){ i, origin.first_threads[i] },
                      2 * sizeof i);
    for (size_t i = 0; i < origin.process_count; i++)
        native_define_process(writer, &origin.processes[i]);
}

/* Notices qualify the results, and some come only as the trace ends. */
static void copy_outcome(const struct trace *trace, struct native_writer *writer)
{
    for (size_t i = 0; trace_notice(trace, i); i++)
        native_define_notice(writer, trace_notice_gap(trace, i), trace_bare_notice(trace, i));
    native_define_exit_status(writer, trace->exit_status);
}

enum status native_convert(struct trace *trace, struct native_writer *writer, struct error *error)
{
    struct converter *converter = calloc(1, sizeof *converter);
    enum status status = STATUS_OK;

    if (!converter)
        return out_of_memory(error);
    converter->trace = trace;
    converter->writer = writer;
    converter->keeps_blocks = native_can_copy(trace);
    copy_description(converter);
    if (converter->keeps_blocks)
        native_copy_blocks(trace, writer);
    for (uint32_t i = 0; i < trace->thread_count && !status; i++)
        status = copy_thread(converter, &trace->threads[i], error);
    if (!status)
        copy_outcome(trace, writer);
    free(converter);
    return status;
}
