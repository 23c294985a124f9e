/* Copying, clearing and scanning less. */
#include "pair.h"

#include <string.h>

enum { NAMES = 512, NAME_BYTES = 16, LINES = 256, FIELDS = 24, LETTERS = 1 << 17 };
enum { SHAPES = 64, CALLS = 1 << 14, IDS = 8192, GROUPS = 512, MEMBERS = 32 };

static uint32_t *words;
static char (*names)[NAME_BYTES], *text;

static void make_names(void)
{
    names = (void *)random_text((size_t)NAMES * NAME_BYTES);
    for (size_t i = 0; i < NAMES; i++)
        names[i][3 + random_below(NAME_BYTES - 3)] = 0;
    words = random_words((size_t)LINES * FIELDS, NAMES);
    text = zeros((size_t)FIELDS * NAME_BYTES);
}

WAY(from_the_start)
{
    uint64_t sum = 0;

    for (size_t line = 0; line < LINES; line++) {
        *text = 0;
        for (size_t i = 0; i < FIELDS; i++)
            /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.strcpy): it is what is timed */
            strcat(text, names[words[line * FIELDS + i]]);
        sum += strlen(text) + text[50];
    }
    return sum;
}

WAY(at_the_end)
{
    uint64_t sum = 0;

    for (size_t line = 0; line < LINES; line++) {
        char *end = text;

        for (size_t i = 0; i < FIELDS; i++)
            end = stpcpy(end, names[words[line * FIELDS + i]]);
        sum += end - text + text[50];
    }
    return sum;
}

static const char needle[] = "modern";

static void make_haystack(void)
{
    text = (char *)random_text(LETTERS + sizeof needle);
    for (int i = 0; i < 100; i++)
        memcpy(text + random_below(LETTERS), needle, sizeof needle - 1);
}

WAY(every_place)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < LETTERS; i++) {
        size_t same = 0;

        while (needle[same] && text[i + same] == needle[same])
            same++;
        if (!needle[same])
            sum += i;
    }
    return sum;
}

WAY(first_letters)
{
    const char *end = text + LETTERS;
    uint64_t sum = 0;

    for (const char *at = text; (at = memchr(at, *needle, end - at)); at++)
        if (!memcmp(at, needle, sizeof needle - 1))
            sum += at - text;
    return sum;
}

static struct shape {
    uint64_t sides[16];
} * shapes;

static void make_shapes(void)
{
    shapes = (void *)random_words(SHAPES * sizeof *shapes / sizeof(uint32_t), 1000);
    words = random_words(CALLS, SHAPES);
}

static uint64_t measure_in_place(const struct shape *shape)
{
    return shape->sides[0] + shape->sides[5] + shape->sides[15];
}

static uint64_t measure_copy(struct shape shape)
{
    return measure_in_place(&shape);
}

WAY(by_value)
{
    uint64_t (*measure)(struct shape) = measure_copy;
    uint64_t sum = 0;

    HIDE(measure);
    for (size_t i = 0; i < CALLS; i++)
        sum += measure(shapes[words[i]]);
    return sum;
}

WAY(by_reference)
{
    uint64_t (*measure)(const struct shape *) = measure_in_place;
    uint64_t sum = 0;

    HIDE(measure);
    for (size_t i = 0; i < CALLS; i++)
        sum += measure(&shapes[words[i]]);
    return sum;
}

static uint8_t *seen;

static void make_groups(void)
{
    words = random_words((size_t)GROUPS * MEMBERS, IDS);
    seen = zeros(IDS);
}

static inline uint64_t count_repeats(const uint32_t *members, uint8_t *marks)
{
    uint64_t repeats = 0;

    for (size_t i = 0; i < MEMBERS; i++) {
        repeats += marks[members[i]];
        marks[members[i]] = 1;
    }
    return repeats;
}

WAY(clear_all)
{
    uint64_t repeats = 0;
    size_t size = IDS;

    HIDE(size);
    for (size_t group = 0; group < GROUPS; group++) {
        repeats += count_repeats(words + group * MEMBERS, seen);
        memset(seen, 0, size);
    }
    return repeats;
}

WAY(clear_used)
{
    uint8_t *marks = seen;
    uint64_t repeats = 0;

    for (size_t group = 0; group < GROUPS; group++) {
        const uint32_t *members = words + group * MEMBERS;

        repeats += count_repeats(members, marks);
        for (size_t i = 0; i < MEMBERS; i++)
            marks[members[i]] = 0;
    }
    return repeats;
}

const struct pair buffer_pairs[] = {
    PAIR("joining", make_names, from_the_start, at_the_end),
    PAIR("substring", make_haystack, every_place, first_letters),
    PAIR("arguments", make_shapes, by_value, by_reference),
    PAIR("clearing", make_groups, clear_all, clear_used),
    { 0 },
};
