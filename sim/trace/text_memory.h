/*
 * What follows an instruction's address seldom changes between its runs, so it is parsed once and
 * remembered. So is which instruction came next, since that one is likely to come next again.
 */
#ifndef PMUSIM_TRACE_TEXT_MEMORY_H
#define PMUSIM_TRACE_TEXT_MEMORY_H

#include "base/bits.h"
#include "trace/lines.h"
#include "trace/op.h"

enum { REMEMBERED_BITS = 16, REMEMBERED_BYTES = 94 };

struct remembered {
    struct op op; /* without its address */
    uint32_t shape;
    uint32_t next; /* an index of `lines` */
    uint8_t kind;  /* enum instruction_kind */
    uint8_t length;
    char text[REMEMBERED_BYTES];
};

/* It starts as zeros. When it is full it forgets everything. */
struct text_memory {
    uint32_t count, latest;
    uint16_t slots[2 << REMEMBERED_BITS];
    struct remembered lines[1 << REMEMBERED_BITS]; /* the first is none */
};

/* NULL if that kind of instruction has not been seen with that text. */
const struct remembered *text_recall(struct text_memory *memory, unsigned kind, struct slice text);

/* For a text that was not recalled. One that is too long is not kept. */
void text_remember(struct text_memory *memory, unsigned kind, struct slice text,
                   const struct op *op, uint32_t shape);

/* As text_recall(), but `text` runs on past the line, whose end is consumed if it is recalled. */
static inline const struct remembered *text_recall_line(struct text_memory *memory, unsigned kind,
                                                        struct slice *text)
{
    uint32_t next = memory->lines[memory->latest].next;
    const struct remembered *line = &memory->lines[next];
    struct slice rest = *text;
    const char *newline;

    if (LIKELY(next && line->kind == kind && line->length < slice_length(rest) &&
               !memcmp(line->text, rest.start, line->length))) {
        rest.start += line->length;
        if (LIKELY(slice_take_newline(&rest))) {
            memory->latest = next;
            *text = rest;
            return line;
        }
    }
    if (!(newline = memchr(text->start, '\n', slice_length(*text))))
        return NULL;
    rest = (struct slice){ text->start, newline - (newline > text->start && newline[-1] == '\r') };
    text->start = newline + 1;
    return text_recall(memory, kind, rest);
}

#endif
