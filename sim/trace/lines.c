#include "trace/lines.h"

#include "base/bits.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
const uint8_t digit_values[256] = {
    ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
    ['A'] = 11, 12, 13, 14, 15, 16,
    ['a'] = 11, 12, 13, 14, 15, 16,
};
/* clang-format on */

bool digits_fit_64_bits(struct slice digits, unsigned base)
{
    for (uint64_t value = 0; digits.start < digits.end; digits.start++) {
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_values[(uint8_t)*digits.start] - 1U, &value))
            return false;
    }
    return true;
}

static inline struct slice tidy(const char *start, const char *end)
{
    static const char mark[] = { '\xef', '\xbb', '\xbf' };

    /* On any line, since files get joined with cat. */
    if ((size_t)(end - start) >= sizeof mark && !memcmp(start, mark, sizeof mark))
        start += sizeof mark;
    while (end > start && end[-1] == '\r')
        end--;
    return (struct slice){ start, end };
}

bool slice_take_line(struct slice *text, struct slice *line)
{
    const char *newline = memchr(text->start, '\n', slice_length(*text));

    if (text->start == text->end)
        return false;
    *line = tidy(text->start, newline ? newline : text->end);
    text->start = newline ? newline + 1 : text->end;
    return true;
}

enum status lines_next(struct lines *lines, struct slice *line, struct error *error)
{
    struct input *input = lines->input;

    for (;;) {
        size_t held = input_available(input);
        const char *start = (const char *)input->next;
        const char *newline = memchr(start, '\n', min_u64(held, MAX_LINE_BYTES + 1));

        if (LIKELY(newline)) {
            input->next = (const uint8_t *)newline + 1;
            lines->number++;
            *line = tidy(start, newline);
            return STATUS_OK;
        }
        if (held > MAX_LINE_BYTES && lines->trims_long) {
            input->next += MAX_LINE_BYTES / 2;
        } else if (held > MAX_LINE_BYTES) {
            lines->number++;
            error_set(error, STATUS_BAD_INPUT, "a line may be at most %d bytes long",
                      MAX_LINE_BYTES);
            return lines_locate(lines, error);
        } else if (input->ended) {
            input->next = input->end;
            lines->number += held > 0;
            *line = held ? tidy(start, start + held) : (struct slice){ NULL, NULL };
            return STATUS_OK;
        } else {
            TRY(input_fill(input, held + 1, error));
        }
    }
}

enum status lines_locate(const struct lines *lines, struct error *error)
{
    return error_locate(error, "%s:%" PRIu64, lines->input->path, lines->number);
}

struct shown slice_show(struct slice slice)
{
    struct shown shown = { "" };
    size_t used = 0;

    for (; slice.start < slice.end && used + sizeof "\\xff..." <= sizeof shown.text;
         slice.start++) {
        uint8_t byte = (uint8_t)*slice.start;

        used += (size_t)snprintf(shown.text + used, sizeof shown.text - used,
                                 byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    if (slice.start < slice.end)
        snprintf(shown.text + used, sizeof shown.text - used, "...");
    return shown;
}
