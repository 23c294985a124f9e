/* The words and numbers of a line of a text trace. Messages give no place. */
#ifndef PMUSIM_TRACE_WORDS_H
#define PMUSIM_TRACE_WORDS_H

#include "base/bits.h"
#include "trace/lines.h"

/* A table whose rows each begin with a lower-case name. */
struct vocabulary {
    const char *what;
    const void *rows;
    size_t count, row_size;
};

#define VOCABULARY(what, rows)                       \
    {                                                \
        what, rows, ARRAY_LEN(rows), sizeof(rows)[0] \
    }

/* Also skips blanks. A comment counts as the end. */
static inline bool words_ended(struct slice *line)
{
    slice_skip_blanks(line);
    return line->start == line->end || *line->start == '#';
}

static inline bool ends_word(char c)
{
    return is_blank(c) || c == '#';
}

/* Empty at the end of the line. It also stops short of `delimiter`, which may be a space. */
static inline struct slice words_take(struct slice *line, char delimiter)
{
    const char *start, *end;

    slice_skip_blanks(line);
    start = end = line->start;
    while (end < line->end && !ends_word(*end) && *end != delimiter)
        end++;
    line->start = end;
    return (struct slice){ start, end };
}

static inline const char *vocabulary_name(const struct vocabulary *vocabulary, size_t index)
{
    return *(const char *const *)((const char *)vocabulary->rows + index * vocabulary->row_size);
}

/* The word's row, ignoring letter case, or vocabulary->count. */
static inline size_t words_find(const struct vocabulary *vocabulary, struct slice word)
{
    for (size_t index = 0; index < vocabulary->count; index++) {
        const char *name = vocabulary_name(vocabulary, index), *next = word.start;

        while (*name && next < word.end &&
               (*next == *name || (*name >= 'a' && *next == *name - 'a' + 'A'))) {
            name++;
            next++;
        }
        if (!*name && next == word.end)
            return index;
    }
    return vocabulary->count;
}

/* Whether the word could be a slip for one of the vocabulary's. */
bool words_is_near(const struct vocabulary *vocabulary, struct slice word);

/* Refuses a word that is not in the vocabulary, and offers the nearest that is. */
enum status words_refuse(const struct vocabulary *vocabulary, struct slice word,
                         struct error *error);

static inline enum status words_look_up(const struct vocabulary *vocabulary, struct slice word,
                                        size_t *index, struct error *error)
{
    *index = words_find(vocabulary, word);
    return LIKELY(*index < vocabulary->count) ? STATUS_OK : words_refuse(vocabulary, word, error);
}

/* Consumes the digits of a decimal or 0x hexadecimal number, whatever follows them. */
ALWAYS_INLINE bool words_take_digits(struct slice *text, uint64_t *value)
{
    return slice_take_hex_prefix(text) ? slice_take_number(text, 16, value)
                                       : slice_take_number(text, 10, value);
}

/* Consumes such a number, if the next word is one. */
static inline bool words_try_number(struct slice *line, uint64_t *value)
{
    struct slice rest = *line;

    slice_skip_blanks(&rest);
    if (!words_take_digits(&rest, value) || (rest.start < rest.end && !ends_word(*rest.start)))
        return false;
    *line = rest;
    return true;
}

void words_explain_number(struct slice line, const char *what, uint64_t least, uint64_t most,
                          struct error *error);

/* Consumes a number from `least` to `most`. `what` names it in messages, as in "the address". */
static inline enum status words_number(struct slice *line, const char *what, uint64_t least,
                                       uint64_t most, uint64_t *value, struct error *error)
{
    struct slice before = *line;

    if (LIKELY(words_try_number(line, value) && *value >= least && *value <= most))
        return STATUS_OK;
    words_explain_number(before, what, least, most, error);
    return STATUS_BAD_INPUT;
}

#endif
