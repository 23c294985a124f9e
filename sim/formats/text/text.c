/* pmusim's text format, as docs/text-traces.md describes it. It is all checked before any runs. */
#include "formats/text/text.h"

#include "formats/text/gpu.h"
#include "trace/op_names.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RING = 3, CONFIGURED_COUNTERS = 4, LINES_TRIED_AS_SLIPS = 8, LONGEST_NOTE = 512 };

/* `parse` is given what follows the keyword, and leaves what it does not understand. */
struct keyword {
    const char *name;
    enum status (*parse)(struct text *text, const struct keyword *keyword, struct slice *line,
                         struct error *error);
    uint8_t kind; /* enum instruction_kind, enum placement or enum directive_kind */
    bool is_directive;
};

static enum status parse_instruction(struct text *text, const struct keyword *keyword,
                                     struct slice *line, struct error *error)
{
    return text_add_instruction(text, keyword->kind, keyword->name, line, error);
}

static enum status parse_core(struct text *text, const struct keyword *keyword, struct slice *line,
                              struct error *error)
{
    bool is_core = keyword->kind == PLACED_ON_CORES;
    uint64_t core;

    if (text->placement && text->placement != keyword->kind)
        return bad_input(error, "a trace may have 'core' lines or 'thread' lines, but not both");
    text->placement = keyword->kind;
    TRY(words_number(line, is_core ? "the core" : "the thread", 0,
                     (is_core ? TEXT_MAX_CORES : TRACE_MAX_THREADS) - 1, &core, error));
    text->core = (unsigned)core;
    text->highest_core = (unsigned)max_u64(text->highest_core, core);
    if (!text->first_named[core])
        text->first_named[core] = text->lines.number;
    return STATUS_OK;
}

static enum status parse_lacks(struct text *text, const struct keyword *keyword, struct slice *line,
                               struct error *error)
{
    static const struct vocabulary features = VOCABULARY("feature", feature_names);
    size_t feature;

    (void)keyword;
    TRY(words_look_up(&features, words_take(line, ' '), &feature, error));
    text->features_lacked |= 1U << feature;
    return STATUS_OK;
}

static enum status parse_exit_status(struct text *text, const struct keyword *keyword,
                                     struct slice *line, struct error *error)
{
    uint64_t status;

    (void)keyword;
    TRY(words_number(line, "the exit status", 0, EXIT_LARGEST, &status, error));
    text->reader->trace.exit_status = (int)status;
    return STATUS_OK;
}

static enum status parse_gap(struct text *text, const struct keyword *keyword, struct slice *line,
                             struct error *error)
{
#define X(id, name) name,
    static const char *const names[] = { TRACE_GAPS(X) };
#undef X
    static const struct vocabulary gaps = VOCABULARY("kind of gap", names);
    char unquoted[LONGEST_NOTE];
    struct slice note;
    size_t kind;

    (void)keyword;
    TRY(words_look_up(&gaps, words_take(line, ' '), &kind, error));
    TRY(text_take_word(line, "note", unquoted, sizeof unquoted, &note, error));
    trace_add_gap(&text->reader->trace, gap_named(names[kind]), "%.*s", (int)slice_length(note),
                  note.start);
    return STATUS_OK;
}

static enum status parse_kernel(struct text *text, const struct keyword *keyword,
                                struct slice *line, struct error *error)
{
    struct kernel_work work;
    uint64_t syscalls, faults;

    (void)keyword;
    TRY(words_number(line, "the instruction's number", 0, UINT64_MAX, &work.instruction, error));
    TRY(words_number(line, "its address", 0, UINT64_MAX, &work.pc, error));
    TRY(words_number(line, "the count of system calls", 0, 1, &syscalls, error));
    TRY(words_number(line, "the count of page faults", 0, UINT32_MAX, &faults, error));
    work.is_syscall = syscalls;
    work.page_faults = (uint32_t)faults;
    return text_add_kernel_work(text, work, error);
}

static enum status parse_heap(struct text *text, const struct keyword *keyword, struct slice *line,
                              struct error *error)
{
    static const struct vocabulary changes = VOCABULARY("change to the heap", heap_change_names);
    struct heap_event event = { 0 };
    uint64_t *const optional[] = { &event.size, &event.origin, &event.order };
    static const char *const names[] = { "the size", "the origin", "the order" };
    size_t change;

    (void)keyword;
    TRY(words_number(line, "the count of instructions", 0, LAST_HEAP_INSTRUCTION,
                     &event.instruction, error));
    TRY(words_look_up(&changes, words_take(line, ' '), &change, error));
    event.change = (enum heap_change)change;
    TRY(words_number(line, "the address", 0, UINT64_MAX, &event.address, error));
    for (size_t i = 0; i < ARRAY_LEN(optional) && !words_ended(line); i++)
        TRY(words_number(line, names[i], 0, UINT64_MAX, optional[i], error));
    return text_add_heap_event(text, &event, error);
}

static enum status parse_origin(struct text *text, const struct keyword *keyword,
                                struct slice *line, struct error *error)
{
    uint64_t *returns = POOL_NEW(&text->reader->pool, uint64_t, MOST_ORIGIN_CALLS);
    struct heap_origin origin = { returns, 0 };

    (void)keyword;
    if (!returns)
        return out_of_memory(error);
    do
        TRY(words_number(line, "a return address", 0, UINT64_MAX, &returns[origin.count++], error));
    while (origin.count < MOST_ORIGIN_CALLS && !words_ended(line));
    return trace_add_heap_origin(&text->reader->trace, origin) ? STATUS_OK : out_of_memory(error);
}

static enum status parse_repeat(struct text *text, const struct keyword *keyword,
                                struct slice *line, struct error *error)
{
    static const char *const option_names[] = { "stride" };
    static const struct vocabulary options = VOCABULARY("option", option_names);
    uint64_t passes, stride = 0;
    bool downwards = false;
    size_t option;

    (void)keyword;
    TRY(words_number(line, "the number of passes", 0, UINT64_MAX, &passes, error));
    if (!words_ended(line)) {
        TRY(words_look_up(&options, words_take(line, '='), &option, error));
        if (words_ended(line) || !slice_take(line, '='))
            return bad_input(error, "'stride' needs '=' and a value");
        downwards = !words_ended(line) && slice_take(line, '-');
        TRY(words_number(line, "stride=", 0, UINT64_MAX, &stride, error));
    }
    return text_begin_repeat(text, passes, stride, downwards, error);
}

static enum status parse_end(struct text *text, const struct keyword *keyword, struct slice *line,
                             struct error *error)
{
    (void)keyword;
    if (!words_ended(line))
        return bad_input(error,
                         "'end' ends a repeat and stands alone; a region ends with 'endregion'");
    return text_end_repeat(text, error);
}

static enum status add_directive(struct text *text, const struct keyword *keyword, struct op op,
                                 struct error *error)
{
    op.flags = OP_DIRECTIVE;
    op.directive = keyword->kind;
    return text_add(text, &op, error);
}

/* In quotes a name may have spaces and #. A quote is then written twice. */
static enum status unquote(struct slice *line, char *buffer, size_t room, struct slice *name,
                           struct error *error)
{
    char *end = buffer;

    while (!slice_take(line, '"') || (line->start < line->end && *line->start == '"')) {
        if (line->start == line->end)
            return bad_input(error, "a closing quote is missing");
        /* A name that fills the buffer is refused later for its length. */
        if (end < buffer + room)
            *end++ = *line->start;
        line->start++;
    }
    *name = (struct slice){ buffer, end };
    return STATUS_OK;
}

enum status text_take_word(struct slice *line, const char *what, char *buffer, size_t room,
                           struct slice *word, struct error *error)
{
    if (!words_ended(line) && slice_take(line, '"'))
        TRY(unquote(line, buffer, room, word, error));
    else
        *word = words_take(line, ' ');
    if (word->start == word->end)
        return bad_input(error, "the %s is missing", what);
    for (const char *c = word->start; c < word->end; c++) {
        if ((uint8_t)*c < ' ')
            return bad_input(error, "the %s '%s' has a control character", what,
                             slice_show(*word).text);
    }
    return STATUS_OK;
}

enum status text_take_name(struct text *text, struct slice *line, const char *what, uint32_t *name,
                           struct error *error)
{
    char unquoted[MAX_NAME_LENGTH + 1];
    struct slice word;

    TRY(text_take_word(line, what, unquoted, sizeof unquoted, &word, error));
    return names_add(&text->reader->names, word.start, slice_length(word), name, error);
}

/* A number in its place is more likely one operand too many. */
static enum status take_optional_label(struct text *text, struct slice *line, uint32_t *name,
                                       struct error *error)
{
    uint64_t number;

    if (words_try_number(line, &number))
        return bad_input(error, "there is one number too many");
    return words_ended(line) ? STATUS_OK : text_take_name(text, line, "label", name, error);
}

static enum status parse_named(struct text *text, const struct keyword *keyword, struct slice *line,
                               struct error *error)
{
    struct op op = { 0 };

    TRY(text_take_name(text, line, "name", &op.name, error));
    return add_directive(text, keyword, op, error);
}

static enum wait_kind take_wait_kind(struct slice *line)
{
    static const char *const names[] = { "lock" };
    static const struct vocabulary lock = VOCABULARY("kind of wait", names);
    struct slice rest = *line;

    if (words_find(&lock, words_take(&rest, ' ')) == lock.count)
        return WAIT_FOR_WORK;
    *line = rest;
    return WAIT_FOR_LOCK;
}

static enum status parse_order(struct text *text, const struct keyword *keyword, struct slice *line,
                               struct error *error)
{
    struct op op = { 0 };

    if (text->placement != PLACED_BY_SCHEDULER)
        return bad_input(error, "'%s' needs a 'thread' line before it; cores meet at a 'barrier'",
                         keyword->name);
    if (keyword->kind == DIRECTIVE_WAIT) {
        TRY(words_number(line, "the thread", 0, TRACE_MAX_THREADS - 1, &op.operand, error));
        TRY(words_number(line, "the count of signals", 0, UINT64_MAX, &op.value, error));
        op.detail = take_wait_kind(line);
        if (op.operand > text->highest_awaited) {
            text->highest_awaited = op.operand;
            text->highest_awaited_line = text->lines.number;
        }
    }
    return add_directive(text, keyword, op, error);
}

static enum status parse_ring(struct text *text, const struct keyword *keyword, struct slice *line,
                              struct error *error)
{
    struct op op = { 0 };

    TRY(words_number(line, "the ring", 0, MAX_RING, &op.operand, error));
    text->has_kernel |= op.operand != MAX_RING;
    return add_directive(text, keyword, op, error);
}

static enum status parse_affinity(struct text *text, const struct keyword *keyword,
                                  struct slice *line, struct error *error)
{
    struct op op = { 0 };

    TRY(words_number(line, "the mask of cores", 1, UINT64_MAX, &op.operand, error));
    return add_directive(text, keyword, op, error);
}

static enum status parse_write(struct text *text, const struct keyword *keyword, struct slice *line,
                               struct error *error)
{
    struct op op = { 0 };

    TRY(words_number(line, "the register", 0, UINT32_MAX, &op.operand, error));
    TRY(words_number(line, "the value", 0, UINT64_MAX, &op.value, error));
    TRY(take_optional_label(text, line, &op.name, error));
    return add_directive(text, keyword, op, error);
}

static enum status parse_read(struct text *text, const struct keyword *keyword, struct slice *line,
                              struct error *error)
{
    const char *what = keyword->kind == DIRECTIVE_RDPMC ? "the counter" : "the register";
    struct op op = { 0 };

    TRY(words_number(line, what, 0, UINT32_MAX, &op.operand, error));
    TRY(text_take_name(text, line, "label", &op.name, error));
    return add_directive(text, keyword, op, error);
}

static enum status parse_configure(struct text *text, const struct keyword *keyword,
                                   struct slice *line, struct error *error)
{
    static const char *const what[CONFIGURED_COUNTERS] = { "the first event index",
                                                           "the second event index",
                                                           "the third event index",
                                                           "the fourth event index" };
    uint64_t events[CONFIGURED_COUNTERS];
    struct op op = { 0 };

    for (size_t i = 0; i < CONFIGURED_COUNTERS; i++)
        TRY(words_number(line, what[i], 0, UINT32_MAX, &events[i], error));
    op.operand = events[0] | events[1] << 32;
    op.value = events[2] | events[3] << 32;
    TRY(take_optional_label(text, line, &op.name, error));
    return add_directive(text, keyword, op, error);
}

static enum status parse_gpu(struct text *text, const struct keyword *keyword, struct slice *line,
                             struct error *error)
{
    (void)keyword;
    return text_add_gpu(text, line, error);
}

#define X(id, name) { name, parse_instruction, TEXT_##id, false },
static const struct keyword keyword_rows[] = {
    TEXT_INSTRUCTIONS(X) /* and then the directives */
    { "core", parse_core, PLACED_ON_CORES, false },
    { "thread", parse_core, PLACED_BY_SCHEDULER, false },
    { "lacks", parse_lacks, 0, false },
    { "repeat", parse_repeat, 0, false },
    { "end", parse_end, 0, false },
    { "barrier", parse_named, DIRECTIVE_BARRIER, true },
    { "signal", parse_order, DIRECTIVE_SIGNAL, true },
    { "wait", parse_order, DIRECTIVE_WAIT, true },
    { "affinity", parse_affinity, DIRECTIVE_AFFINITY, true },
    { "region", parse_named, DIRECTIVE_REGION, true },
    { "endregion", parse_named, DIRECTIVE_ENDREGION, true },
    { "ring", parse_ring, DIRECTIVE_RING, true },
    { "wrmsr", parse_write, DIRECTIVE_WRMSR, true },
    { "rdmsr", parse_read, DIRECTIVE_RDMSR, true },
    { "rdpmc", parse_read, DIRECTIVE_RDPMC, true },
    { "pmcs", parse_configure, DIRECTIVE_PMCS, true },
    { "nbpmcs", parse_configure, DIRECTIVE_NBPMCS, true },
    { "l2ipmcs", parse_configure, DIRECTIVE_L2IPMCS, true },
    { "gpu", parse_gpu, DIRECTIVE_GPU, true },
    { "exit-status", parse_exit_status, 0, false },
    { "gap", parse_gap, 0, false },
    { "kernel", parse_kernel, 0, false },
    { "heap", parse_heap, 0, false },
    { "origin", parse_origin, 0, false },
};
#undef X

static const struct vocabulary keywords = VOCABULARY("instruction or directive", keyword_rows);

const char *text_directive_keyword(enum directive_kind kind)
{
    for (size_t i = 0; i < keywords.count; i++) {
        if (keyword_rows[i].is_directive && keyword_rows[i].kind == kind)
            return keyword_rows[i].name;
    }
    return NULL;
}

static enum status parse_statement(struct text *text, struct slice *line, struct error *error)
{
    size_t index;

    if (words_ended(line))
        return STATUS_OK;
    TRY(words_look_up(&keywords, words_take(line, ' '), &index, error));
    if (UNLIKELY(text->unfinished.flags) && keyword_rows[index].parse != parse_instruction)
        return bad_input(error, "after 'more' the instruction must go on, and '%s' cannot come yet",
                         keyword_rows[index].name);
    TRY(keyword_rows[index].parse(text, &keyword_rows[index], line, error));
    if (!words_ended(line))
        return bad_input(error, "'%s' is more than '%s' takes", slice_show(*line).text,
                         keyword_rows[index].name);
    return STATUS_OK;
}

static enum status parse_line(struct text *text, struct slice line, struct error *error)
{
    struct slice rest = line;
    enum status status = parse_statement(text, &rest, error);

    /* In a file whose lines end that way, a comment would swallow the lines after it. */
    if ((status || rest.start < rest.end) && memchr(line.start, '\r', slice_length(line)))
        return bad_input(error, LONE_CR_ADVICE);
    return status;
}

static enum status parse_lines(struct text *text, struct error *error)
{
    for (;;) {
        struct slice line;

        if (text_add_known_instructions(text, error))
            return lines_locate(&text->lines, error);
        TRY(lines_next(&text->lines, &line, error));
        if (!line.start)
            return text_finish(text, error);
        if (parse_line(text, line, error))
            return lines_locate(&text->lines, error);
    }
}

static enum status open_text(struct trace_reader *reader, struct error *error)
{
    struct text *text = reader->state = POOL_NEW(&reader->pool, struct text, 1);
    enum status status;

    if (!text || !(text->memory = calloc(1, sizeof *text->memory)))
        return out_of_memory(error);
    text->reader = reader;
    text->lines.input = &reader->input;
    text->repeats[0].runs = 1;
    status = parse_lines(text, error);
    free(text->memory);
    return status;
}

static void close_text(struct trace_reader *reader)
{
    if (reader->state)
        text_free(reader->state);
}

/* Even a misspelt keyword counts for something, so that its author gets the real complaint. */
static enum fit probe(const uint8_t *head, size_t size)
{
    struct slice rest = slice_of(head, size), line;
    size_t statements = 0, known = 0, slips = 0;

    while (slice_take_line(&rest, &line)) {
        struct slice word = words_take(&line, '\r');

        if (word.start == word.end)
            continue;
        statements++;
        if (words_find(&keywords, word) < keywords.count)
            known++;
        else if (statements <= LINES_TRIED_AS_SLIPS)
            slips += words_is_near(&keywords, word);
    }
    if (known * 2 > statements)
        return FIT_LIKELY;
    if (memchr(head, 0, size))
        return FIT_NONE;
    return !statements || known || slips ? FIT_POSSIBLE : FIT_NONE;
}

const struct format text_format = { "text", probe, open_text, close_text };
