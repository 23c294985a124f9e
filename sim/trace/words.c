#include "trace/words.h"

#include "base/nearest.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_LISTED = 8 };

static struct nearest find_nearest(const struct vocabulary *vocabulary, const struct shown *word)
{
    struct nearest nearest = { .wanted = word->text };

    for (size_t i = 0; i < vocabulary->count; i++)
        nearest_offer(&nearest, vocabulary_name(vocabulary, i));
    return nearest;
}

bool words_is_near(const struct vocabulary *vocabulary, struct slice word)
{
    struct shown shown = slice_show(word);

    return (size_t)find_nearest(vocabulary, &shown).distance * 3 <= slice_length(word);
}

enum status words_refuse(const struct vocabulary *vocabulary, struct slice word,
                         struct error *error)
{
    struct shown shown = slice_show(word);

    if (word.start == word.end)
        return bad_input(error, "the %s is missing", vocabulary->what);
    error_set(error, STATUS_BAD_INPUT, "unknown %s '%s'; did you mean '%s'?", vocabulary->what,
              shown.text, find_nearest(vocabulary, &shown).best);
    for (size_t i = 0; vocabulary->count <= LONGEST_LISTED && i < vocabulary->count; i++)
        error_append(error, "%s%s", i ? ", " : " The choices are ", vocabulary_name(vocabulary, i));
    return STATUS_BAD_INPUT;
}

void words_explain_number(struct slice line, const char *what, uint64_t least, uint64_t most,
                          struct error *error)
{
    struct slice rest = line, word = words_take(&rest, ' ');
    uint64_t value;

    if (word.start == word.end)
        error_set(error, STATUS_BAD_INPUT, "%s is missing", what);
    else if (words_try_number(&line, &value))
        error_set(error, STATUS_BAD_INPUT, "%s must be %" PRIu64 " to %" PRIu64 ", not %s", what,
                  least, most, slice_show(word).text);
    else
        error_set(error, STATUS_BAD_INPUT,
                  "%s must be a decimal or 0x hexadecimal number of at most 64 bits, not '%s'",
                  what, slice_show(word).text);
}
