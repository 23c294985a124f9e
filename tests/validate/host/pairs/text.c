/* Scanning, parsing and encoding bytes. */
#include "pair.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1 << 16, STRINGS = 1 << 14, NUMBERS = 1 << 13, ADLER = 65521, ADLER_RUN = 4096 };

static uint8_t *text, *copy;
static uint32_t *starts;

static void make_text(void)
{
    text = random_text(BYTES);
    copy = zeros((size_t)2 * BYTES);
}

/* The copy differs in the last letter of each string. */
static void make_strings(void)
{
    enum { LONGEST = 48, ROOM = STRINGS * (LONGEST + 1) };

    text = random_text(ROOM);
    copy = memcpy(zeros(ROOM), text, ROOM);
    starts = zeros((STRINGS + 1) * sizeof *starts);
    for (size_t i = 1; i <= STRINGS; i++) {
        starts[i] = starts[i - 1] + 2 + random_below(LONGEST);
        text[starts[i] - 1] = copy[starts[i] - 1] = 0;
        copy[starts[i] - 2] = 'm';
    }
}

WAY(length_loop)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < STRINGS; i++) {
        const uint8_t *end = text + starts[i];

        for (; *end; end++)
            KEEP_BRANCH();
        sum += end - text - starts[i];
    }
    return sum;
}

WAY(library_length)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < STRINGS; i++)
        sum += strlen((const char *)text + starts[i]);
    return sum;
}

WAY(compare_loop)
{
    uint64_t before = 0;

    for (size_t i = 0; i < STRINGS; i++) {
        size_t at = starts[i];

        while (text[at] && text[at] == copy[at])
            at++;
        before += text[at] < copy[at];
    }
    return before;
}

WAY(library_compare)
{
    uint64_t before = 0;

    for (size_t i = 0; i < STRINGS; i++)
        before += strcmp((const char *)text + starts[i], (const char *)copy + starts[i]) < 0;
    return before;
}

static void make_numbers(void)
{
    enum { ROOM = 12 * NUMBERS };
    size_t length = 0;

    text = zeros(ROOM);
    for (size_t i = 0; i < NUMBERS; i++) {
        const uint32_t bound = 2u << random_below(30);

        length += snprintf((char *)text + length, ROOM - length, "%u ", random_below(bound));
    }
}

WAY(library_parse)
{
    char *at = (char *)text;
    uint64_t sum = 0;

    for (size_t i = 0; i < NUMBERS; i++)
        sum += strtoul(at, &at, 10);
    return sum;
}

WAY(parse_loop)
{
    const uint8_t *at = text;
    uint64_t sum = 0;

    for (size_t i = 0; i < NUMBERS; i++, at++) {
        uint64_t value = 0;

        for (; *at != ' '; at++)
            value = 10 * value + *at - '0';
        sum += value;
    }
    return sum;
}

WAY(reduce_each)
{
    uint32_t low = 1, high = 0;

    for (size_t i = 0; i < BYTES; i++) {
        low = (low + text[i]) % ADLER;
        high = (high + low) % ADLER;
    }
    return high << 16 | low;
}

WAY(reduce_late)
{
    uint32_t low = 1, high = 0;

    for (size_t first = 0; first < BYTES; first += ADLER_RUN) {
        for (size_t i = first; i < first + ADLER_RUN; i++)
            high += low += text[i];
        low %= ADLER;
        high %= ADLER;
    }
    return high << 16 | low;
}

static uint8_t digit_pairs[256][2];

static inline uint8_t hex_digit(unsigned value)
{
    return '0' + value + ('a' - '9' - 1) * (value > 9);
}

static void make_digits(void)
{
    make_text();
    for (unsigned byte = 0; byte < 256; byte++) {
        digit_pairs[byte][0] = hex_digit(byte >> 4);
        digit_pairs[byte][1] = hex_digit(byte & 15);
    }
}

WAY(computed_digits)
{
    const uint8_t *from = text;
    uint8_t *to = copy;

    for (size_t i = 0; i < BYTES; i++) {
        const uint8_t byte = from[i];

        to[2 * i] = hex_digit(byte >> 4);
        to[2 * i + 1] = hex_digit(byte & 15);
    }
    return to[98] << 8 | to[99];
}

WAY(digit_table)
{
    const uint8_t *from = text;
    uint8_t *to = copy;

    for (size_t i = 0; i < BYTES; i++)
        memcpy(to + 2 * i, digit_pairs[from[i]], 2);
    return to[98] << 8 | to[99];
}

WAY(byte_by_byte)
{
    const uint8_t *from = text;
    uint8_t *to = copy;

    REPEAT(4)
        for (size_t i = 0; i < BYTES; i++)
            to[i] = from[BYTES - 1 - i];
    return to[99];
}

WAY(swapped_words)
{
    const uint64_t *from = (const void *)text;
    uint64_t *to = (void *)copy;

    REPEAT(4)
        for (size_t i = 0; i < BYTES / 8; i++)
            to[i] = __builtin_bswap64(from[BYTES / 8 - 1 - i]);
    return copy[99];
}

const struct pair text_pairs[] = {
    PAIR("string-length", make_strings, length_loop, library_length),
    PAIR("string-order", make_strings, compare_loop, library_compare),
    PAIR("parsing", make_numbers, library_parse, parse_loop),
    PAIR("adler", make_text, reduce_each, reduce_late),
    PAIR("hexadecimal", make_digits, computed_digits, digit_table),
    PAIR("reversal", make_text, byte_by_byte, swapped_words),
    { 0 },
};
