/*
 * One thread of a relay. Its runs wait as the recorder wrote them, in stretches that each say how
 * many instructions they hold. So nothing is encoded, and what is skipped is never read.
 */
#ifndef PMUSIM_FORMATS_NATIVE_RELAY_STREAM_H
#define PMUSIM_FORMATS_NATIVE_RELAY_STREAM_H

#include "formats/native/stream.h"
#include "formats/native/word_queue.h"

struct relay_stream {
    struct native *native;
    struct word_queue queue;
    size_t stretch_left; /* words */
    struct held_passes held;

    /* The stretches at the head of the queue that one op stands for. */
    size_t stood_words;
    uint64_t stood_instructions;

    uint64_t *run_words;
    struct op *ops;
    size_t op_room;           /* COPY_OPS more are allocated */
    size_t op_goal;           /* for the next span */
    const uint64_t *expanded; /* where the last span left the runs */
};

/* Both give false when out of memory. */
bool relay_stream_add_stretch(struct relay_stream *self, const uint64_t *words, size_t count,
                              uint32_t instructions);
bool relay_stream_add_directive(struct relay_stream *self, const struct op *op);

/* These refill the stream's span, and its runs, with what has come so far. */
enum status relay_stream_refill(struct relay_stream *self, struct stream *stream,
                                struct error *error);
enum status relay_stream_refill_runs(struct relay_stream *self, struct stream *stream,
                                     struct error *error);

/* Drops what waits. The span and the runs stay valid. */
void relay_stream_discard(struct relay_stream *self);
void relay_stream_release_buffers(struct relay_stream *self);

#endif
