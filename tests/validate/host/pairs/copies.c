/* Moving bytes about, by hand and through the C library. */
#include "pair.h"

#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 1 << 16, PIECES = 4096, LARGE = 1 << 24, LIVE = 512 };

static uint8_t *from, *to;
static uint32_t *words;

static void make_buffers(void)
{
    from = random_text(BLOCK);
    to = zeros(BLOCK);
    words = random_words(PIECES, UINT32_MAX);
}

WAY(word_loop)
{
    const uint64_t *source = (const void *)from;
    uint64_t *target = (void *)to;

    REPEAT(12)
        for (size_t i = 0; i < BLOCK / sizeof *source; i++, forget_memory())
            target[i] = source[i];
    return to[99];
}

WAY(library_copy)
{
    size_t size = BLOCK;

    HIDE(size);
    REPEAT(12)
        memcpy(to, from, size);
    return to[99];
}

WAY(rep_movsb)
{
    REPEAT(4)
        for (size_t i = 0; i < PIECES; i++) {
            const uint8_t *source = from + 4 * i;
            uint8_t *target = to + 3 * i;
            size_t size = 8 + words[i] % 64;

            __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(size)::"memory");
        }
    return to[99];
}

WAY(short_memcpy)
{
    REPEAT(4)
        for (size_t i = 0; i < PIECES; i++) {
            size_t size = 8 + words[i] % 64;

            HIDE(size);
            memcpy(to + 3 * i, from + 4 * i, size);
        }
    return to[99];
}

static void make_large(void)
{
    to = zeros(LARGE);
}

WAY(cached_stores)
{
    for (__m256i *at = (void *)to, *end = at + LARGE / sizeof *at; at < end; at++, forget_memory())
        _mm256_store_si256(at, _mm256_set1_epi32(7));
    return to[96];
}

WAY(streaming_stores)
{
    for (__m256i *at = (void *)to, *end = at + LARGE / sizeof *at; at < end; at++)
        _mm256_stream_si256(at, _mm256_set1_epi32(7));
    _mm_sfence();
    return to[96];
}

WAY(through_memory)
{
    uint64_t sum = 0;

    REPEAT(3)
        for (size_t i = 0; i < BLOCK / 4; i++) {
            uint8_t parts[4] = { from[i + 9], from[i], from[i + 5], from[i + 2] };
            volatile uint8_t *staged = to;
            uint32_t word;

            staged[0] = parts[0], staged[1] = parts[1], staged[2] = parts[2], staged[3] = parts[3];
            FORGET_MEMORY();
            memcpy(&word, to, sizeof word);
            sum += word;
        }
    return sum;
}

WAY(by_shifts)
{
    uint64_t sum = 0;

    REPEAT(3)
        for (size_t i = 0; i < BLOCK / 4; i++)
            sum += from[i + 9] | from[i] << 8 | from[i + 5] << 16 | (uint32_t)from[i + 2] << 24;
    return sum;
}

static union cell {
    union cell *next;
    uint64_t values[6];
} * live[LIVE], *spare;

static void make_cells(void)
{
    make_buffers();
    for (size_t i = 0; i < LIVE; i++)
        live[i] = calloc(1, sizeof(union cell));
}

WAY(malloc_and_free)
{
    uint64_t sum = 0;

    REPEAT(3)
        for (size_t i = 0; i < PIECES; i++) {
            union cell **cell = &live[words[i] % LIVE];

            sum += (*cell)->values[1];
            free(*cell);
            *cell = malloc(sizeof **cell);
            if (!*cell)
                abort();
            (*cell)->values[1] = i;
        }
    return sum;
}

WAY(free_list)
{
    uint64_t sum = 0;

    REPEAT(3)
        for (size_t i = 0; i < PIECES; i++) {
            union cell **cell = &live[words[i] % LIVE];

            sum += (*cell)->values[1];
            (*cell)->next = spare;
            spare = *cell;
            FORGET_MEMORY();
            *cell = spare;
            spare = spare->next;
            (*cell)->values[1] = i;
        }
    return sum;
}

WAY(formatted)
{
    size_t length = 0;

    for (size_t i = 0; i < PIECES; i++)
        length += snprintf((char *)to + length, BLOCK - length, "%u", words[i]);
    return length + to[99];
}

WAY(digit_loop)
{
    size_t length = 0;

    for (size_t i = 0; i < PIECES; i++) {
        uint8_t digits[10];
        size_t count = 0;

        for (uint32_t rest = words[i]; rest || !count; rest /= 10)
            digits[count++] = '0' + rest % 10;
        while (count)
            to[length++] = digits[--count];
    }
    return length + to[99];
}

const struct pair copy_pairs[] = {
    PAIR("block-copy", make_buffers, word_loop, library_copy),
    PAIR("short-copies", make_buffers, rep_movsb, short_memcpy),
    PAIR("fill", make_large, cached_stores, streaming_stores),
    PAIR("packing", make_buffers, through_memory, by_shifts),
    PAIR("allocation", make_cells, malloc_and_free, free_list),
    PAIR("printing", make_buffers, formatted, digit_loop),
    { 0 },
};
