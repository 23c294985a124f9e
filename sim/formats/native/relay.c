#include "formats/native/relay.h"

#include "formats/native/file.h"
#include "formats/native/relay_stream.h"
#include "trace/kernel_log.h"

#include <stdlib.h>

struct relay {
    struct record_taker taker;
    struct native_writer *writer;
    struct native *native;
    struct word_store store;
    uint64_t words_added;
    struct relay_stream streams[TRACE_MAX_THREADS];
};

/* The writer may name a thread before the trace has it. */
static struct relay_stream *stream_of(struct relay *relay, uint32_t thread)
{
    struct relay_stream *stream = &relay->streams[thread];

    stream->native = relay->native;
    stream->queue.store = &relay->store;
    return stream;
}

static bool take_stretch(struct record_taker *taker, uint32_t thread, const uint64_t *words,
                         size_t count, uint32_t instructions)
{
    struct relay *relay = CONTAINER_OF(taker, struct relay, taker);

    relay->words_added += count;
    return relay_stream_add_stretch(stream_of(relay, thread), words, count, instructions);
}

static bool take_directive(struct record_taker *taker, uint32_t thread, const struct op *op)
{
    struct relay *relay = CONTAINER_OF(taker, struct relay, taker);

    relay->words_added++;
    return relay_stream_add_directive(stream_of(relay, thread), op);
}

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
    struct native *native = relay->native;
    const size_t size = size_of_parts(parts, part_count);
    uint8_t *kept;

    if (kind == RECORD_END)
        return relay->words_added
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
    if (!(kept = POOL_NEW(&native->reader->pool, uint8_t, size)))
        return out_of_memory(error);
    join_parts(kept, parts, part_count);
    TRY(native_take_definitions(native, kept, size, error));
    return native_make_room_for_templates(native, error);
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
    relay->taker = (struct record_taker){ take_stretch, take_directive, take_record };
    relay->writer = native_writer_divert(name, &relay->taker);
    return trace->threads && relay->writer ? STATUS_OK : out_of_memory(error);
}

void relay_discard(struct relay *relay, uint32_t thread)
{
    struct native_stream *stream = relay->native->streams[thread];

    stream->kernel.queue.first = stream->kernel.queue.end;
    stream->heap.queue.first = stream->heap.queue.end;
    relay_stream_discard(&relay->streams[thread]);
}

void relay_close(struct relay *relay)
{
    if (!relay)
        return;
    for (uint32_t thread = 0; thread < TRACE_MAX_THREADS; thread++) {
        if (relay->streams[thread].native) {
            relay_stream_discard(&relay->streams[thread]);
            relay_stream_release_buffers(&relay->streams[thread]);
        }
    }
    word_store_free(&relay->store);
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
    return relay->streams[thread].queue.waiting;
}

enum status relay_refill(struct relay *relay, uint32_t thread, struct stream *stream,
                         struct error *error)
{
    if (relay->words_added)
        relay->native->reader->progress =
            1 -
            (double)min_u64(relay->store.waiting, relay->words_added) / (double)relay->words_added;
    return relay_stream_refill(stream_of(relay, thread), stream, error);
}

enum status relay_refill_runs(struct relay *relay, uint32_t thread, struct stream *stream,
                              struct error *error)
{
    return relay_stream_refill_runs(stream_of(relay, thread), stream, error);
}

enum status relay_describe(struct relay *relay, uint64_t token,
                           const struct block_template **template, struct error *error)
{
    return native_template(relay->native, token, template, error);
}

void relay_rest(struct relay *relay, uint32_t thread)
{
    relay_stream_release_buffers(&relay->streams[thread]);
}

size_t relay_backlog(const struct relay *relay, uint32_t thread)
{
    return relay->streams[thread].queue.waiting * sizeof(uint64_t);
}

size_t relay_whole_backlog(const struct relay *relay)
{
    return relay->store.waiting * sizeof(uint64_t);
}
