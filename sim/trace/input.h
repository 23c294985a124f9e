/* A sliding window on a trace's bytes, after any decompression. Its messages name the file. */
#ifndef PMUSIM_TRACE_INPUT_H
#define PMUSIM_TRACE_INPUT_H

#include "trace/source.h"

enum {
    INPUT_WINDOW_BYTES = 256 << 10,
    INPUT_HEAD_BYTES = 64 << 10, /* formats are told from this much */
    INPUT_ROOT_CAUSE_BYTES = 64 << 20,
};

struct input {
    const uint8_t *next, *end; /* the reader advances `next` */
    bool ended;                /* nothing follows `end` */
    bool failed;               /* input_fill() did */
    const char *path;          /* as messages should show it */
    uint64_t end_offset;
    struct source source;
    struct unpacker *unpacker; /* NULL unless compressed */
    uint8_t window[INPUT_WINDOW_BYTES];
};

/* `input` must be zeroed. Whatever the outcome, input_close() must follow. */
enum status input_open(struct input *input, const char *path, const volatile sig_atomic_t *stop,
                       struct error *error);
void input_close(struct input *input);

/* Makes `wanted` bytes available, at most a window's worth, or all that remain. They may move. */
enum status input_fill(struct input *input, size_t wanted, struct error *error);

/* Consumes `room` bytes, or all that remain. It spares most of them a stay in the window. */
enum status input_take(struct input *input, uint8_t *bytes, size_t room, size_t *count,
                       struct error *error);

static inline size_t input_available(const struct input *input)
{
    return (size_t)(input->end - input->next);
}

/* Of `next`, in decompressed bytes. */
static inline uint64_t input_offset(const struct input *input)
{
    return input->end_offset - input_available(input);
}

/* Puts "file: offset N" before the message. Returns its status. */
enum status input_locate(const struct input *input, uint64_t offset, struct error *error);

/* From 0 to 1, or -1 for a pipe. */
double input_progress(const struct input *input);

/*
 * Corrupt compressed data yields nonsense before its checksum is reached. Given a reader's error,
 * this looks some way ahead, and puts the real cause in its place if it finds one.
 */
void input_find_root_cause(struct input *input, struct error *error);

#endif
