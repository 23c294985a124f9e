/* Reads a thread's heap log a record at a time, since it grows with the length of the run. */
#include "formats/native/stream.h"

#include <stdlib.h>

static enum status load(struct heap_log *log, struct error *error)
{
    struct native_stream *self = CONTAINER_OF(log, struct native_stream, heap);
    struct native *native = self->native;
    struct frame frame;
    size_t size;

    if (self->heap_frames_read == self->heap_frames.count) {
        free(log->queue.bytes);
        log->queue = (struct byte_queue){ 0 };
        log->load = NULL;
        return STATUS_OK;
    }
    frame = self->heap_frames.items[self->heap_frames_read++];
    log->queue.first = log->queue.end = log->queue.room = 0;
    TRY(native_unpack_with(native, &native->heap_unpacker, frame, &log->queue.bytes, &size, 0,
                           error));
    if (!heap_log_is_sound(log->queue.bytes, size))
        return native_corrupt(native, frame.offset, "a heap log is malformed", error);
    log->queue.end = log->queue.room = size;
    return STATUS_OK;
}

bool native_stream_add_heap_log(struct stream *stream, struct frame frame)
{
    struct native_stream *self = CONTAINER_OF(stream, struct native_stream, stream);

    self->heap.load = load;
    return LIST_ADD(self->heap_frames, frame);
}
