#include "formats/text/writer.h"

#include "formats/text/gpu.h"
#include "trace/op_names.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_LINE = 512 };

/* Dumps run to many millions of lines, for which printf is too slow. These return the new end. */
static inline char *put_digits(char *at, uint64_t number, unsigned base)
{
    char digits[20], *end = digits + sizeof digits, *first = end;

    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    return mempcpy(at, first, (size_t)(end - first));
}

static char *put_hex(char *at, const char *before, uint64_t number)
{
    return put_digits(stpcpy(stpcpy(at, before), "0x"), number, 16);
}

static char *put_decimal(char *at, const char *before, uint64_t number)
{
    return put_digits(stpcpy(at, before), number, 10);
}

static char *put_registers(char *at, const char *before, const uint8_t *registers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (registers[i]) {
            at = put_decimal(stpcpy(at, before), registers[i] <= TEXT_REGISTERS ? "r" : "x",
                             registers[i] - 1U);
            before = ",";
        }
    }
    return at;
}

static char *put_keyword(char *at, const struct op *op, enum op_class *default_class)
{
    unsigned access = op->flags & OP_ACCESS;
    bool modifies = access == (OP_LOAD | OP_STORE);

    *default_class = access && !modifies ? CLASS_NONE : CLASS_ALU;
    if (!access)
        return stpcpy(at, op->branch ? "branch" : "op");
    at = put_hex(at,
                 modifies             ? "rmw "
                 : access == OP_LOAD  ? "load "
                 : access == OP_STORE ? "store "
                                      : "prefetch ",
                 op->address);
    return put_decimal(at, " ", op->size);
}

static char *put_branch(char *at, const struct op *op)
{
    if (op->branch == BRANCH_CONDITIONAL)
        at = stpcpy(at, op->flags & OP_TAKEN ? " taken" : " not-taken");
    else
        at = stpcpy(stpcpy(at, " kind="), branch_kind_name(op->branch));
    return op->target || op->flags & OP_TAKEN ? put_hex(at, " target=", op->target) : at;
}

static void write_op(const struct op *op, FILE *out)
{
    char line[LONGEST_LINE];
    enum op_class default_class;
    char *at = put_keyword(line, op, &default_class);
    unsigned flags = op->flags & OP_PREFETCH ? op->flags : op->flags & ~(unsigned)OP_JOINED;

    if (!(op->flags & OP_NOT_FIRST)) {
        if (op->flags & OP_HAS_PC)
            at = put_hex(at, " pc=", op->pc);
        at = put_decimal(at, " len=", op->length);
    }
    if (op->op_class != default_class)
        at = stpcpy(stpcpy(at, " class="), op_class_names[op->op_class]);
    at = put_registers(at, " dst=", op->destinations, OP_DESTINATIONS);
    if (op->flags & OP_ACCESS) {
        at = put_registers(at, " addr=", op->sources, OP_ADDRESS_SOURCES);
        at = put_registers(at, " data=", op->sources + OP_ADDRESS_SOURCES,
                           OP_SOURCES - OP_ADDRESS_SOURCES);
    } else {
        at = put_registers(at, " src=", op->sources, OP_SOURCES);
    }
    if (op->branch)
        at = put_branch(at, op);
    if (op_is_joined(op))
        at = put_decimal(at, " elements=", op->detail);
    else if (op->detail)
        at = put_decimal(at, op->flags & OP_PREFETCH ? " level=" : " lanes=", op->detail);
#define X(id, name, allowed) \
    if (flags & OP_##id)     \
        at = stpcpy(at, " " name);
    TEXT_FLAGS(X)
#undef X
    *at++ = '\n';
    fwrite_unlocked(line, 1, (size_t)(at - line), out);
}

static void write_quoted(const char *text, FILE *out)
{
    fputs(" \"", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc((uint8_t)*text < ' ' ? ' ' : *text, out);
    }
    fputc('"', out);
}

static void write_name(const char *name, FILE *out)
{
    if (strpbrk(name, " #\"") || (*name >= '0' && *name <= '9'))
        write_quoted(name, out);
    else
        fprintf(out, " %s", name);
}

static enum status write_directive(const struct trace *trace, const struct op *op, FILE *out,
                                   struct error *error)
{
    const char *keyword = text_directive_keyword(op->directive);
    uint32_t name = op->name;

    if (!keyword)
        return bad_input(error, "%s: it has a directive that text cannot hold", trace->path);
    fputs(keyword, out);
    switch (op->directive) {
    case DIRECTIVE_BARRIER:
        name = trace->barriers[op->operand].name;
        break;
    case DIRECTIVE_WAIT:
        fprintf(out, " %" PRIu64 " %" PRIu64 "%s", op->operand, op->value,
                op->detail == WAIT_FOR_WORK ? "" : " lock");
        break;
    case DIRECTIVE_RING:
    case DIRECTIVE_RDPMC:
        fprintf(out, " %" PRIu64, op->operand);
        break;
    case DIRECTIVE_AFFINITY:
    case DIRECTIVE_RDMSR:
        fprintf(out, " 0x%" PRIx64, op->operand);
        break;
    case DIRECTIVE_WRMSR:
        fprintf(out, " 0x%" PRIx64 " 0x%" PRIx64, op->operand, op->value);
        break;
    case DIRECTIVE_PMCS:
    case DIRECTIVE_NBPMCS:
    case DIRECTIVE_L2IPMCS:
        fprintf(out, " %" PRIu32 " %" PRIu64 " %" PRIu32 " %" PRIu64, (uint32_t)op->operand,
                op->operand >> 32, (uint32_t)op->value, op->value >> 32);
        break;
    default:
        break;
    }
    if (name)
        write_name(trace_name(trace, name), out);
    fputc('\n', out);
    return STATUS_OK;
}

static enum status write_any(const struct trace *trace, const struct op *op, struct gpu_writer *gpu,
                             FILE *out, struct error *error)
{
    if (op->flags & OP_DIRECTIVE && op->directive == DIRECTIVE_GPU) {
        TRY(gpu_writer_add(gpu, op, out, error));
        if (op->detail == GPU_READ) {
            write_name(trace_name(trace, op->name), out);
            fputc('\n', out);
        }
        return STATUS_OK;
    }
    if (UNLIKELY(gpu->dwords_on_line))
        gpu_writer_end_line(gpu, out);
    if (op->flags & OP_DIRECTIVE)
        return write_directive(trace, op, out, error);
    write_op(op, out);
    return STATUS_OK;
}

static enum status write_thread(const struct trace *trace, struct stream *stream,
                                struct gpu_writer *gpu, FILE *out, struct error *error)
{
    do {
        for (; stream->next < stream->end; stream->next++)
            TRY(write_any(trace, stream->next, gpu, out, error));
        TRY(stream->refill(stream, error));
    } while (stream->next != stream->end && !ferror(out));
    gpu_writer_end_line(gpu, out);
    return STATUS_OK;
}

/* With no line at all, a dump would not say that it tells of such work. */
static void write_kernel_log(const struct trace *trace, uint32_t thread, FILE *out)
{
    struct kernel_log *log = trace->threads[thread].stream->kernel;
    struct kernel_work work;

    if (!log || !(trace->features & TRACE_KERNEL_LOG))
        return;
    if (!thread && log->queue.first == log->queue.end)
        fputs("kernel 0 0 0 0\n", out);
    while (kernel_log_take(log, UINT64_MAX, &work))
        fprintf(out, "kernel %" PRIu64 " 0x%" PRIx64 " %d %" PRIu32 "\n", work.instruction, work.pc,
                work.is_syscall, work.page_faults);
}

static enum status write_heap_log(struct heap_log *log, FILE *out, struct error *error)
{
    for (const struct heap_event *event; log && !ferror(out);) {
        TRY(heap_log_take(log, UINT64_MAX, &event, error));
        if (!event)
            break;
        fprintf(out, "heap %" PRIu64 " %s 0x%" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                event->instruction, heap_change_names[event->change], event->address, event->size,
                event->origin, event->order);
    }
    return STATUS_OK;
}

static void write_heap_origins(const struct trace *trace, FILE *out)
{
    struct heap_origin origin;

    for (size_t number = 0; (origin = trace_heap_origin(trace, number)).count; number++) {
        fputs("origin", out);
        for (size_t i = 0; i < origin.count; i++)
            fprintf(out, " 0x%" PRIx64, origin.returns[i]);
        fputc('\n', out);
    }
}

/* Without these, a dump of a crash would pass for a whole run. */
static void write_outcome(const struct trace *trace, FILE *out)
{
    for (size_t i = 0; trace_notice(trace, i); i++) {
        if (trace_notice_gap(trace, i) == GAP_NONE)
            continue;
        fprintf(out, "gap %s", gap_name(trace_notice_gap(trace, i)));
        write_quoted(trace_bare_notice(trace, i), out);
        fputc('\n', out);
    }
    if (trace->exit_status != EXIT_UNKNOWN)
        fprintf(out, "exit-status %d\n", trace->exit_status);
}

enum status text_write(struct trace *trace, FILE *out, struct error *error)
{
    struct gpu_writer gpu = { .listings = 0 };
    enum status status = STATUS_OK;

    for (uint32_t i = 0; i < trace->thread_count && !status && !ferror(out); i++) {
        const struct trace_thread *thread = &trace->threads[i];

        if (thread->core == ANY_CORE)
            fprintf(out, "thread %" PRIu32 "\n", i);
        else
            fprintf(out, "core %d\n", thread->core);
        status = write_thread(trace, thread->stream, &gpu, out, error);
        write_kernel_log(trace, i, out);
        if (!status)
            status = write_heap_log(thread->stream->heap, out, error);
    }
    pool_free(&gpu.pool);
    TRY(status);
    write_heap_origins(trace, out);
    /* Last, since a reader may know these only at the end. */
    FOR_EACH_BIT (feature, TRACE_EVERYTHING & ~trace->features)
        fprintf(out, "lacks %s\n", feature_names[feature].name);
    write_outcome(trace, out);
    return STATUS_OK;
}
