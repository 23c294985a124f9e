#include "formats/native/relay.h"

#include "formats/native/file.h"
#include "formats/native/stream.h"
#include "trace/kernel_log.h"

#include <stdlib.h>

struct waiting_chunk {
    struct waiting_chunk *next;
    size_t size;
    uint8_t bytes[];
};

struct chunk_queue {
    struct waiting_chunk *first, *last;
    size_t bytes;
};

struct relay {
    struct record_taker taker;
    struct native_writer *writer;
    struct native *native;
    size_t backlog;
    struct chunk_queue queues[TRACE_MAX_THREADS];
};

static size_t size_of_parts(const struct part *parts, size_t count)
{
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    return size;
}

static void join_parts(uint8_t *to, const struct part *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to = mempcpy(to, parts[i].bytes, parts[i].size);
}

static enum status take_record(struct record_taker *taker, enum native_record_kind kind,
                               uint32_t thread, const struct part *parts, size_t part_count,
                               struct error *error)
{
    struct relay *relay = CONTAINER_OF(taker, struct relay, taker);
    struct chunk_queue *queue = &relay->queues[thread];
    struct native *native = relay->native;
    const size_t size = size_of_parts(parts, part_count);
    struct waiting_chunk *chunk;
    uint8_t *kept;

    if (kind == RECORD_END)
        return native->chunk_bytes
                   ? STATUS_OK
                   : bad_input(error, "%s: the trace is empty: no instruction was recorded",
                               native->reader->trace.path);
    if (kind == RECORD_KERNEL_LOG || kind == RECORD_HEAP_LOG) {
        struct stream *stream = native_stream(native, thread);

        return stream && byte_queue_add(kind == RECORD_HEAP_LOG ? &stream->heap->queue
                                                                : &stream->kernel->queue,
                                        parts->bytes, parts->size)
                   ? STATUS_OK
                   : out_of_memory(error);
    }
    if (kind == RECORD_DEFINITIONS) {
        if (!(kept = POOL_NEW(&native->reader->pool, uint8_t, size)))
            return out_of_memory(error);
        join_parts(kept, parts, part_count);
        TRY(native_take_definitions(native, kept, size, error));
        return native_make_room_for_templates(native, error);
    }
    if (!(chunk = malloc(sizeof *chunk + size)))
        return out_of_memory(error);
    *chunk = (struct waiting_chunk){ .size = size };
    join_parts(chunk->bytes, parts, part_count);
    *(queue->first ? &queue->last->next : &queue->first) = chunk;
    queue->last = chunk;
    queue->bytes += size;
    relay->backlog += size;
    native->chunk_bytes += size;
    return STATUS_OK;
}

enum status relay_open(const char *name, const struct trace_options *options, struct relay **opened,
                       struct trace **made, struct error *error)
{
    struct relay *relay = *opened = calloc(1, sizeof *relay);
    struct trace *trace = *made = trace_new(name);

    if (!relay || !trace)
        return out_of_memory(error);
    trace->reader->format = &native_format;
    trace->reader->input.source.stop = options->stop;
    trace->reader->cracker = options->cracker;
    trace->format = native_format.name;
    trace->features = TRACE_EVERYTHING | TRACE_KERNEL_LOG;
    TRY(native_make(trace->reader, error));
    trace->threads = POOL_NEW(&trace->reader->pool, struct trace_thread, TRACE_MAX_THREADS);
    relay->native = trace->reader->state;
    relay->taker.take = take_record;
    relay->writer = native_writer_divert(name, &relay->taker);
    return trace->threads && relay->writer ? STATUS_OK : out_of_memory(error);
}

static void drop_first(struct relay *relay, struct chunk_queue *queue)
{
    struct waiting_chunk *chunk = queue->first;

    queue->first = chunk->next;
    queue->bytes -= chunk->size;
    relay->backlog -= chunk->size;
    free(chunk);
}

void relay_discard(struct relay *relay, uint32_t thread)
{
    struct native_stream *stream = relay->native->streams[thread];

    stream->kernel.queue.first = stream->kernel.queue.end;
    stream->heap.queue.first = stream->heap.queue.end;
    while (relay->queues[thread].first)
        drop_first(relay, &relay->queues[thread]);
}

void relay_close(struct relay *relay)
{
    if (!relay)
        return;
    for (uint32_t thread = 0; thread < TRACE_MAX_THREADS; thread++)
        while (relay->queues[thread].first)
            drop_first(relay, &relay->queues[thread]);
    native_writer_close(relay->writer);
    free(relay);
}

struct native_writer *relay_writer(const struct relay *relay)
{
    return relay->writer;
}

struct trace_thread *relay_add_thread(struct relay *relay)
{
    struct trace *trace = &relay->native->reader->trace;
    struct stream *stream = native_stream(relay->native, trace->thread_count);

    if (!stream)
        return NULL;
    trace->threads[trace->thread_count] =
        (struct trace_thread){ .stream = stream, .core = ANY_CORE };
    return &trace->threads[trace->thread_count++];
}

bool relay_has_more(const struct relay *relay, uint32_t thread)
{
    return relay->queues[thread].first || native_writer_has_chunk(relay->writer, thread);
}

enum status relay_advance(struct relay *relay, uint32_t thread, struct error *error)
{
    struct native *native = relay->native;
    struct native_stream *stream = native->streams[thread];
    struct chunk_queue *queue = &relay->queues[thread];
    size_t size, slack;

    if (!queue->first)
        native_writer_end_chunk(relay->writer, thread);
    if (!queue->first) /* the writer has failed, and will say why */
        return STATUS_OK;
    size = queue->first->size;
    slack = token_max_bytes(native->most_slots);
    native_stream_release_buffers(stream);
    if (!(stream->chunk = malloc(size + slack)))
        return out_of_memory(error);
    memset(mempcpy(stream->chunk, queue->first->bytes, size), 0, slack);
    drop_first(relay, queue);
    stream->runs.token_count = run_token(native->blocks.count);
    native->reader->progress = 1 - (double)relay->backlog / (double)native->chunk_bytes;
    return chunk_start(stream, size, error);
}

size_t relay_backlog(const struct relay *relay, uint32_t thread)
{
    return relay->queues[thread].bytes;
}

size_t relay_whole_backlog(const struct relay *relay)
{
    return relay->backlog;
}
