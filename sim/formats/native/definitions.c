/* The entries of a definitions record. Nothing is kept that a later step could trip on. */
#include "formats/native/reader.h"

#include <limits.h>

/* One entry's contents, which are aligned to 8 bytes. */
struct contents {
    const void *bytes;
    size_t size;
};

_Static_assert(ACCESS_PREFETCH == 4 && BLOCK_OP == 3,
               "the kinds of data access run from 1 to 4, and those of block from 0 to 3");

static bool accesses_are_sound(const struct native_block *block)
{
    const struct native_access *access = block_accesses(block);
    unsigned slots = 0, instruction = 0;

    for (unsigned i = 0; i < block->access_count; i++, access++) {
        bool is_data = (access->kind && access->kind <= ACCESS_PREFETCH) && access->size &&
                       access->size <= OP_MAX_SIZE;

        if (access->instruction < instruction || access->instruction >= block->instruction_count ||
            (access->slot > slots && access->slot != NO_SLOT) ||
            (!is_data && access->kind != ACCESS_TARGET))
            return false;
        instruction = access->instruction;
        slots += access->slot == slots;
    }
    return slots == block->slot_count;
}

static bool block_is_sound(const struct native_block *block, size_t size)
{
    size_t code_size = 0;

    if (size < sizeof *block || size != block_size(block) || block->kind > BLOCK_OP ||
        !block->instruction_count || block->access_count > BLOCK_MAX_ACCESSES ||
        !accesses_are_sound(block))
        return false;
    for (unsigned i = 0; i < block->instruction_count; i++) {
        if (block_lengths(block)[i] > OP_MAX_LENGTH)
            return false;
        code_size += block_lengths(block)[i];
    }
    if (block->kind != BLOCK_X86 && block->instruction_count != 1)
        return false;
    if (block->kind != BLOCK_OP)
        return code_size == block->code_size;
    return block->code_size > sizeof(struct native_op) && !block_code(block)[block->code_size - 1];
}

static enum status take_block(struct native *native, struct contents entry, struct error *error)
{
    const struct native_block *block = entry.bytes;

    if (!block_is_sound(block, entry.size))
        return bad_input(error, "block %zu is malformed", native->blocks.count);
    native->most_slots = (unsigned)max_u64(native->most_slots, block->slot_count);
    return LIST_ADD(native->blocks, block) ? STATUS_OK : out_of_memory(error);
}

static enum status take_text(struct contents *entry, const char **text, struct error *error)
{
    const char *end = memchr(entry->bytes, 0, entry->size);

    if (!end)
        return bad_input(error, "a text has no end");
    *text = entry->bytes;
    entry->size -= (size_t)(end + 1 - *text);
    entry->bytes = end + 1;
    return STATUS_OK;
}

static enum status take_name(struct native *native, struct contents entry, struct error *error)
{
    uint32_t expected = native->reader->names.count + 1, number;
    const char *text;

    TRY(take_text(&entry, &text, error));
    /* As in a text trace, or a dump could not be read back. */
    for (const char *c = text; c == text || *c; c++) {
        if ((uint8_t)*c < ' ')
            return bad_input(error, "a name is empty or has a control character");
    }
    TRY(names_add(&native->reader->names, text, strlen(text), &number, error));
    return number == expected ? STATUS_OK : bad_input(error, "a name is defined twice");
}

static enum status take_module(struct native *native, struct contents entry, struct error *error)
{
    const struct native_module *stored = entry.bytes;
    struct trace_module module;

    if (entry.size < sizeof *stored)
        return bad_input(error, "a module is malformed");
    module = (struct trace_module){ .start = stored->start, .end = stored->end };
    module.bias = stored->bias;
    entry = (struct contents){ stored + 1, entry.size - sizeof *stored };
    TRY(take_text(&entry, &module.build_id, error));
    TRY(take_text(&entry, &module.path, error));
    return LIST_ADD(native->modules, module) ? STATUS_OK : out_of_memory(error);
}

static enum status take_notice(struct native *native, struct contents entry, struct error *error)
{
    struct trace *trace = &native->reader->trace;
    struct notice_facts facts;
    const char *text, *gap;

    TRY(take_text(&entry, &text, error));
    facts = facts_of_old_notice(text);
    if (entry.size) {
        TRY(take_text(&entry, &gap, error));
        facts.gap = gap_named(gap);
    }
    if (trace->exit_status == EXIT_UNKNOWN)
        trace->exit_status = facts.exit_status;
    trace_add_gap(trace, facts.gap, "%s", text);
    return STATUS_OK;
}

static enum status take_byte_value(struct contents entry, const char *what, int *value,
                                   struct error *error)
{
    const uint32_t *number = entry.bytes;

    if (entry.size != sizeof *number || *number > EXIT_LARGEST)
        return bad_input(error, "the %s is malformed", what);
    *value = (int)*number;
    return STATUS_OK;
}

static enum status name_thread(struct native *native, uint32_t thread, struct error *error)
{
    if (thread >= TRACE_MAX_THREADS)
        return bad_input(error, "a thread's number is out of range");
    return native_stream(native, thread) ? STATUS_OK : out_of_memory(error);
}

static enum status take_process(struct native *native, struct contents entry, struct error *error)
{
    const struct native_process *stored = entry.bytes;
    const size_t number = native->processes.count;
    struct trace_process process;

    if (entry.size < sizeof *stored || (stored->parent >= number && stored->parent != NO_PARENT) ||
        (stored->exit_status > EXIT_LARGEST && stored->exit_status != (uint32_t)EXIT_UNKNOWN))
        return bad_input(error, "process %zu is malformed", number);
    process =
        (struct trace_process){ stored->parent, stored->thread, (int)stored->exit_status, "" };
    entry = (struct contents){ stored + 1, entry.size - sizeof *stored };
    TRY(take_text(&entry, &process.program, error));
    TRY(name_thread(native, process.thread, error));
    return LIST_ADD(native->processes, process) ? STATUS_OK : out_of_memory(error);
}

static enum status take_copy(struct native *native, struct contents entry, struct error *error)
{
    const struct native_copy *copy = entry.bytes;

    if (entry.size != sizeof *copy || copy->end <= copy->start)
        return bad_input(error, "a copy of a module is malformed");
    return LIST_ADD(native->copies, *copy) ? STATUS_OK : out_of_memory(error);
}

static enum status take_symbol(struct native *native, struct contents entry, struct error *error)
{
    const struct native_symbol *stored = entry.bytes;
    struct trace_symbol symbol;

    if (entry.size < sizeof *stored)
        return bad_input(error, "a symbol is malformed");
    symbol = (struct trace_symbol){ .start = stored->start, .end = stored->end };
    entry = (struct contents){ stored + 1, entry.size - sizeof *stored };
    TRY(take_text(&entry, &symbol.name, error));
    return LIST_ADD(native->symbols, symbol) ? STATUS_OK : out_of_memory(error);
}

static enum status take_core(struct native *native, struct contents entry, struct error *error)
{
    const uint32_t *numbers = entry.bytes;

    if (entry.size != 2 * sizeof *numbers || numbers[1] > SHRT_MAX)
        return bad_input(error, "a thread's core is malformed");
    TRY(name_thread(native, numbers[0], error));
    native->cores[numbers[0]] = (int)numbers[1];
    return STATUS_OK;
}

static enum status take_sibling(struct native *native, struct contents entry, struct error *error)
{
    const uint32_t *threads = entry.bytes;

    if (entry.size != 2 * sizeof *threads || max_u64(threads[0], threads[1]) >= TRACE_MAX_THREADS)
        return bad_input(error, "a thread's sibling is malformed");
    native->first_threads[threads[0]] =
        threads[0] == threads[1] ? threads[0] : native->first_threads[threads[1]];
    return STATUS_OK;
}

static enum status take_signals(struct native *native, struct contents entry, struct error *error)
{
    const uint64_t *numbers = entry.bytes;

    if (entry.size != 2 * sizeof *numbers || numbers[0] >= TRACE_MAX_THREADS)
        return bad_input(error, "a count of signals is malformed");
    native->signals_left_out[numbers[0]] = numbers[1];
    return STATUS_OK;
}

static enum status take_origin(struct native *native, struct contents entry, struct error *error)
{
    const struct heap_origin origin = { entry.bytes, entry.size / sizeof *origin.returns };

    if (entry.size % sizeof *origin.returns || !origin.count || origin.count > MOST_ORIGIN_CALLS)
        return bad_input(error, "the origin of an allocation is malformed");
    return trace_add_heap_origin(&native->reader->trace, origin) ? STATUS_OK : out_of_memory(error);
}

static enum status take_barrier(struct native *native, struct contents entry, struct error *error)
{
    uint32_t *numbers = (uint32_t *)entry.bytes;
    struct trace_barrier barrier;

    if (entry.size < 2 * sizeof *numbers || !names_text(&native->reader->names, numbers[0]))
        return bad_input(error, "a barrier is malformed");
    barrier = (struct trace_barrier){ numbers[0], (uint32_t)(entry.size / sizeof *numbers - 1),
                                      numbers + 1 };
    for (uint32_t i = 0; i < barrier.member_count; i++)
        TRY(name_thread(native, barrier.members[i], error));
    return LIST_ADD(native->barriers, barrier) ? STATUS_OK : out_of_memory(error);
}

static enum status take_entry(struct native *native, uint32_t kind, struct contents entry,
                              struct error *error)
{
    switch (kind) {
    case ENTRY_BLOCK:
        return take_block(native, entry, error);
    case ENTRY_NAME:
        return take_name(native, entry, error);
    case ENTRY_MODULE:
        return take_module(native, entry, error);
    case ENTRY_NOTICE:
        return take_notice(native, entry, error);
    case ENTRY_FINGERPRINT:
        return take_text(&entry, &native->reader->trace.fingerprint, error);
    case ENTRY_MACHINE:
        return take_text(&entry, &native->reader->trace.shown_machine, error);
    case ENTRY_COMMAND:
        return take_text(&entry, &native->command, error);
    case ENTRY_CORE:
        return take_core(native, entry, error);
    case ENTRY_SIBLING:
        return take_sibling(native, entry, error);
    case ENTRY_SIGNALS:
        return take_signals(native, entry, error);
    case ENTRY_ORIGIN:
        return take_origin(native, entry, error);
    case ENTRY_BARRIER:
        return take_barrier(native, entry, error);
    case ENTRY_EXIT_STATUS:
        return take_byte_value(entry, "exit status", &native->reader->trace.exit_status, error);
    case ENTRY_STOP_SIGNAL:
        return take_byte_value(entry, "stop signal", &native->reader->trace.stop_signal, error);
    case ENTRY_PROCESS:
        return take_process(native, entry, error);
    case ENTRY_COPY:
        return take_copy(native, entry, error);
    case ENTRY_SYMBOL:
        return take_symbol(native, entry, error);
    default:
        return STATUS_OK; /* a later pmusim may add kinds that replay can do without */
    }
}

enum status native_take_definitions(struct native *native, const uint8_t *bytes, size_t size,
                                    struct error *error)
{
    for (size_t at = 0; at < size;) {
        const struct native_entry *entry = (const void *)(bytes + at);

        if (size - at < sizeof *entry || entry->size > size - at - sizeof *entry)
            return bad_input(error, "an entry runs past the end of its record");
        TRY(take_entry(native, entry->kind, (struct contents){ entry + 1, entry->size }, error));
        at += sizeof *entry + (entry->size + (size_t)7) / 8 * 8;
    }
    return STATUS_OK;
}
