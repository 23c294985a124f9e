/* pmusim's text format, as docs/text-traces.md describes it. It is all checked before any runs. */
#include "trace/text.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RING = 3, CONFIGURED_COUNTERS = 4, LINES_TRIED_AS_SLIPS = 8 };

/* `parse` is given what follows the keyword, and leaves what it does not understand. */
struct keyword {
    const char *name;
    enum status (*parse)(struct text *text, const struct keyword *keyword, struct slice *line,
                         struct error *error);
    uint8_t kind; /* enum instruction_kind or enum directive_kind */
};

static enum status parse_instruction(struct text *text, const struct keyword *keyword,
                                     struct slice *line, struct error *error)
{
    return text_add_instruction(text, keyword->kind, keyword->name, line, error);
}

static enum status parse_core(struct text *text, const struct keyword *keyword, struct slice *line,
                              struct error *error)
{
    uint64_t core;

    (void)keyword;
    TRY(words_number(line, "the core", 0, TEXT_MAX_CORES - 1, &core, error));
    text->core = (unsigned)core;
    if (!text->first_named[core])
        text->first_named[core] = text->lines.number;
    return STATUS_OK;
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

static enum status take_name(struct text *text, struct slice *line, const char *what,
                             uint32_t *name, struct error *error)
{
    struct slice word = words_take(line, ' ');

    if (word.start == word.end)
        return bad_input(error, "the %s is missing", what);
    for (const char *c = word.start; c < word.end; c++) {
        if ((uint8_t)*c < ' ')
            return bad_input(error, "the %s '%s' has a control character", what,
                             slice_show(word).text);
    }
    return names_add(&text->reader->names, word.start, slice_length(word), name, error);
}

/* A number in its place is more likely one operand too many. */
static enum status take_optional_label(struct text *text, struct slice *line, uint32_t *name,
                                       struct error *error)
{
    uint64_t number;

    if (words_try_number(line, &number))
        return bad_input(error, "there is one number too many");
    return words_ended(line) ? STATUS_OK : take_name(text, line, "label", name, error);
}

static enum status parse_named(struct text *text, const struct keyword *keyword, struct slice *line,
                               struct error *error)
{
    struct op op = { 0 };

    TRY(take_name(text, line, "name", &op.name, error));
    return add_directive(text, keyword, op, error);
}

static enum status parse_ring(struct text *text, const struct keyword *keyword, struct slice *line,
                              struct error *error)
{
    struct op op = { 0 };

    TRY(words_number(line, "the ring", 0, MAX_RING, &op.operand, error));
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
    TRY(take_name(text, line, "label", &op.name, error));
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

static const struct keyword keyword_rows[] = {
    { "load", parse_instruction, TEXT_LOAD },
    { "op", parse_instruction, TEXT_OP },
    { "store", parse_instruction, TEXT_STORE },
    { "branch", parse_instruction, TEXT_BRANCH },
    { "rmw", parse_instruction, TEXT_RMW },
    { "prefetch", parse_instruction, TEXT_PREFETCH },
    { "core", parse_core, 0 },
    { "repeat", parse_repeat, 0 },
    { "end", parse_end, 0 },
    { "barrier", parse_named, DIRECTIVE_BARRIER },
    { "region", parse_named, DIRECTIVE_REGION },
    { "endregion", parse_named, DIRECTIVE_ENDREGION },
    { "ring", parse_ring, DIRECTIVE_RING },
    { "wrmsr", parse_write, DIRECTIVE_WRMSR },
    { "rdmsr", parse_read, DIRECTIVE_RDMSR },
    { "rdpmc", parse_read, DIRECTIVE_RDPMC },
    { "pmcs", parse_configure, DIRECTIVE_PMCS },
    { "nbpmcs", parse_configure, DIRECTIVE_NBPMCS },
    { "l2ipmcs", parse_configure, DIRECTIVE_L2IPMCS },
};

static const struct vocabulary keywords = VOCABULARY("instruction or directive", keyword_rows);

static enum status parse_statement(struct text *text, struct slice *line, struct error *error)
{
    size_t index;

    if (words_ended(line))
        return STATUS_OK;
    TRY(words_look_up(&keywords, words_take(line, ' '), &index, error));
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

    if (!text || !(text->remembered = calloc(bit(REMEMBERED_BITS), sizeof *text->remembered)))
        return out_of_memory(error);
    text->reader = reader;
    text->lines.input = &reader->input;
    text->repeats[0].runs = 1;
    status = parse_lines(text, error);
    free(text->remembered);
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
    struct slice rest = { (const char *)head, (const char *)head + size }, line;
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
