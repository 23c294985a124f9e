/* pmusim trace: describes a trace, prints it as text or vectors, or converts it. */
#include "base/bits.h"
#include "base/same_file.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "formats/native/writer.h"
#include "formats/open.h"
#include "formats/text/writer.h"
#include "machine/cracker.h"
#include "report/printable.h"
#include "sweep/digest.h"
#include "trace/block_vectors.h"
#include "trace/op_names.h"

#include <inttypes.h>
#include <string.h>

enum action { ACTION_INFO, ACTION_DUMP, ACTION_CONVERT, ACTION_BBV };
enum { LABEL_WIDTH = 14 };

struct trace_request {
    const char *format, *output;
    struct instruction_range range;
    uint64_t interval;
};

struct tally {
    uint64_t instructions, ops, loads, stores, branches, waits, blocks, bytes;
};

static const char *const action_names[] = { "info", "dump", "convert", "bbv" };

/* clang-format off */
static const struct option_spec options[] = {
    { "--format", "NAME", OPTION_ONCE, offsetof(struct trace_request, format),
      "The format of the trace (default: told from content)", NULL, 0 },
    { "--output", "FILE", OPTION_ONCE, offsetof(struct trace_request, output),
      "The native trace that convert writes", NULL, 'o' },
    { "--skip", "N", OPTION_COUNT, offsetof(struct trace_request, range.skip),
      "convert leaves out each thread's first N instructions", NULL, 0 },
    { "--limit", "N", OPTION_POSITIVE, offsetof(struct trace_request, range.limit),
      "Then it keeps at most N", NULL, 0 },
    { "--interval", "N", OPTION_POSITIVE, offsetof(struct trace_request, interval),
      "The instructions in each of bbv's basic-block vectors", NULL, 0 },
    { 0 },
};
/* clang-format on */

static enum status count_thread(struct stream *stream, struct tally *total, struct error *error)
{
    struct tally tally = *total;

    do {
        for (const struct op *op = stream->next; op < stream->end; op++) {
            if (op->flags & OP_DIRECTIVE) {
                tally.waits += op->directive == DIRECTIVE_WAIT;
                continue;
            }
            tally.ops++;
            tally.instructions += !(op->flags & OP_NOT_LAST);
            tally.loads += op_access_count(op, OP_LOAD);
            tally.stores += op_access_count(op, OP_STORE);
            tally.branches += !!op->branch;
        }
        stream->next = stream->end;
        TRY(stream->refill(stream, error));
    } while (stream->next != stream->end);
    *total = tally;
    return STATUS_OK;
}

static enum status count_allocations(struct heap_log *log, struct tally *total, struct error *error)
{
    for (const struct heap_event *event; log;) {
        TRY(heap_log_take(log, UINT64_MAX, &event, error));
        if (!event)
            break;
        total->blocks += event->change == HEAP_ALLOCATE;
        total->bytes += event->change == HEAP_ALLOCATE ? event->size : 0;
    }
    return STATUS_OK;
}

static void print_text(const char *label, const char *text)
{
    if (!text)
        return;
    printf("%-*s", LABEL_WIDTH, label);
    printable_write(stdout, text, PRINTABLE_LINE);
    putchar('\n');
}

static void print_count(const char *label, uint64_t count)
{
    printf("%-*s%" PRIu64 "\n", LABEL_WIDTH, label, count);
}

static void print_modules(const struct trace_origin *origin)
{
    for (size_t i = 0; i < origin->module_count; i++) {
        const struct trace_module *module = &origin->modules[i];

        printf("%-*s0x%" PRIx64 "-0x%" PRIx64 " ", LABEL_WIDTH, "module", module->start,
               module->end);
        printable_write(stdout, *module->build_id ? module->build_id : "-", PRINTABLE_LINE);
        putchar(' ');
        printable_write(stdout, module->path, PRINTABLE_LINE);
        putchar('\n');
    }
}

static void print_processes(const struct trace_origin *origin)
{
    for (size_t i = 0; origin->process_count > 1 && i < origin->process_count; i++) {
        const struct trace_process *process = &origin->processes[i];

        printf("%-*s%zu: ", LABEL_WIDTH, "process", i);
        if (process->parent != NO_PARENT)
            printf("parent %" PRIu32 ", ", process->parent);
        printf("thread %" PRIu32 ", ", process->thread);
        if (process->exit_status != EXIT_UNKNOWN)
            printf("exit status %d, ", process->exit_status);
        printable_write(stdout, process->program, PRINTABLE_LINE);
        putchar('\n');
    }
}

static enum status describe(struct trace *trace, struct error *error)
{
    const struct trace_origin origin = trace_origin(trace);
    struct tally total = { 0 };

    for (uint32_t i = 0; i < trace->thread_count; i++) {
        TRY(count_thread(trace->threads[i].stream, &total, error));
        TRY(count_allocations(trace->threads[i].stream->heap, &total, error));
    }
    print_text("format", trace->format);
    print_text("command", origin.command);
    print_text("machine", trace->shown_machine);
    print_text("fingerprint", trace->fingerprint);
    if (trace->exit_status != EXIT_UNKNOWN)
        print_count("exit status", (uint64_t)trace->exit_status);
    if (origin.process_count)
        print_count("processes", origin.process_count);
    print_count("threads", trace->thread_count);
    if (trace->features & TRACE_INSTRUCTIONS)
        print_count("instructions", total.instructions);
    print_count("ops", total.ops);
    if (trace->features & TRACE_ACCESSES) {
        print_count("loads", total.loads);
        print_count("stores", total.stores);
    }
    if (trace->features & TRACE_BRANCHES)
        print_count("branches", total.branches);
    if (trace->thread_count > 1)
        print_count("waits", total.waits);
    if (total.blocks)
        printf("%-*s%" PRIu64 " bytes in %" PRIu64 " blocks\n", LABEL_WIDTH, "allocated",
               total.bytes, total.blocks);
    FOR_EACH_BIT (feature, TRACE_EVERYTHING & ~trace->features)
        printf("%-*s%s: %s\n", LABEL_WIDTH, "lacks", feature_names[feature].name,
               feature_names[feature].loss);
    print_processes(&origin);
    print_modules(&origin);
    return STATUS_OK;
}

static enum status check_output(const char *output, const char *trace, struct pool *pool,
                                struct error *error)
{
    const char **files;

    TRY(digest_list_files(strcmp(trace, "-") != 0 ? trace : "/dev/stdin", pool, &files, error));
    for (; *files; files++) {
        if (same_file(output, *files))
            return bad_input(error, "-o %s would replace the trace that it is made from", output);
    }
    return STATUS_OK;
}

static enum status convert(struct trace *trace, const struct trace_request *request,
                           struct error *error)
{
    const char *output = request->output;
    struct native_writer *writer;
    enum status status;

    TRY(native_writer_open(output, &writer, error));
    native_writer_output(writer)->stop = signals_flag();
    status = native_writer_keep(writer, request->range) ? native_convert(trace, writer, error)
                                                        : out_of_memory(error);
    if (!status && signals_caught())
        status = failure(error, "interrupted; %s was not written", output);
    if (!status)
        status = native_writer_finish(writer, trace->features, error);
    native_writer_close(writer);
    return status;
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    const struct trace_request *request = parsed;
    struct trace_options reading = { .format = request->format, .cracker = machine_cracker() };
    struct trace *trace;
    enum status status;
    size_t action;

    if (operands->count != 2)
        return bad_input(error, "trace takes info, dump, convert or bbv, and then one trace");
    TRY(options_choose("something to do with a trace", operands->items[0], action_names,
                       ARRAY_LEN(action_names), &action, error));
    if (action == ACTION_CONVERT && (!request->output || !strcmp(request->output, "-")))
        return bad_input(error, "convert needs -o and the name of a file");
    if (action == ACTION_CONVERT)
        TRY(check_output(request->output, operands->items[1], &invocation->pool, error));
    if (action != ACTION_CONVERT && request->output)
        return bad_input(error, "only convert takes -o; %s prints to standard output",
                         action_names[action]);
    if (action != ACTION_CONVERT && (request->range.skip || request->range.limit))
        return bad_input(error, "only convert takes --skip and --limit");
    if ((action == ACTION_BBV) != (request->interval > 0))
        return bad_input(error, action == ACTION_BBV ? "bbv needs --interval, such as 100M"
                                                     : "only bbv takes --interval");
    if (action == ACTION_CONVERT)
        reading.stop = signals_catch();
    TRY(trace_open(operands->items[1], &reading, &trace, error));
    if (action == ACTION_INFO)
        status = describe(trace, error);
    else if (action == ACTION_DUMP)
        status = text_write(trace, stdout, error);
    else if (action == ACTION_BBV)
        status = block_vectors_write(trace, request->interval, stdout, error);
    else
        status = convert(trace, request, error);
    for (size_t i = 0; !status && trace_notice(trace, i); i++)
        tell_user("%s", trace_notice(trace, i));
    trace_close(trace);
    return status;
}

const struct command trace_command = {
    .name = "trace",
    .usage = "trace info|dump|convert|bbv TRACE [options]",
    .purpose = "Describe a trace, print it as text or as vectors for SimPoint, or convert it",
    .options = options,
    .request_size = sizeof(struct trace_request),
    .run = run,
};
