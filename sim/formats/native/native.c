/* Opens a native trace: checks that it is whole, and finds each thread's chunks. */
#include "formats/native/reader.h"

#include "base/temporary.h"
#include "trace/kernel_log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum status native_corrupt(const struct native *native, uint64_t offset, const char *cause,
                           struct error *error)
{
    struct error corrupt;

    error_set(&corrupt, STATUS_BAD_INPUT, "the trace is corrupt: %s", cause);
    *error = corrupt; /* the cause may have been its old message */
    input_locate(&native->reader->input, offset, error);
    return STATUS_BAD_INPUT;
}

static enum status read_at(const struct native *native, uint64_t offset, void *bytes, size_t size,
                           struct error *error)
{
    const char *path = native->reader->trace.path;
    ssize_t got = pread(native->fd, bytes, size, (off_t)offset);

    if (got < 0)
        return failure(error, "%s: cannot read: %s", path, strerror(errno));
    if ((size_t)got < size)
        return bad_input(error,
                         "%s: the trace is cut short: it has no end record. Its recording or "
                         "copying did not finish",
                         path);
    return STATUS_OK;
}

enum status native_unpack_with(const struct native *native, struct frame_unpacker *unpacker,
                               struct frame frame, uint8_t **bytes, size_t *size, size_t slack,
                               struct error *error)
{
    unsigned long long stated;
    uint8_t *grown;

    if (!unpacker->zstd && !unpacker->packed)
        *unpacker = (struct frame_unpacker){ ZSTD_createDCtx(), malloc(NATIVE_MAX_RECORD) };
    if (!unpacker->zstd || !unpacker->packed)
        return out_of_memory(error);
    TRY(read_at(native, frame.offset, unpacker->packed, frame.size, error));
    stated = ZSTD_getFrameContentSize(unpacker->packed, frame.size);
    if (stated == 0 || stated > NATIVE_MAX_RECORD)
        return native_corrupt(native, frame.offset, "a frame's header is damaged", error);
    grown = realloc(*bytes, stated + slack);
    if (!grown)
        return out_of_memory(error);
    *bytes = grown;
    *size = ZSTD_decompressDCtx(unpacker->zstd, grown, stated, unpacker->packed, frame.size);
    if (ZSTD_isError(*size))
        return native_corrupt(native, frame.offset, ZSTD_getErrorName(*size), error);
    memset(grown + *size, 0, slack);
    return STATUS_OK;
}

enum status native_unpack(struct native *native, struct frame frame, uint8_t **bytes, size_t *size,
                          size_t slack, struct error *error)
{
    return native_unpack_with(native, &native->unpacker, frame, bytes, size, slack, error);
}

static void free_unpacker(struct frame_unpacker *unpacker)
{
    free(unpacker->packed);
    ZSTD_freeDCtx(unpacker->zstd);
}

/* Threads are read from different places at once, which a pipe does not allow. */
static enum status copy_to_file(struct native *native, struct error *error)
{
    struct input *input = &native->reader->input;

    TRY(temporary_create(&native->copy_fd, error));
    native->fd = native->copy_fd;
    while (input_available(input)) {
        ssize_t written = write(native->fd, input->next, input_available(input));

        if (written < 0)
            return temporary_failure("write", error);
        input->next += written;
        TRY(input_fill(input, 1, error));
    }
    return STATUS_OK;
}

static enum status check_file_header(const struct native *native, struct error *error)
{
    const char *path = native->reader->trace.path;
    struct native_file_header header;

    TRY(read_at(native, 0, &header, sizeof header, error));
    if (memcmp(header.magic, NATIVE_MAGIC, sizeof header.magic) != 0)
        return bad_input(error,
                         "%s: this does not start as a native trace does: it is of another format, "
                         "corrupt, or was copied as text",
                         path);
    if (header.version < NATIVE_OLDEST_VERSION || header.version > NATIVE_VERSION)
        return bad_input(
            error,
            "%s: the trace has format version %" PRIu32
            " and this pmusim reads up to version %d: it is from a newer pmusim, or corrupt",
            path, header.version, NATIVE_VERSION);
    return STATUS_OK;
}

/* The contents of a record that is kept until the trace is closed. */
static enum status load(struct native *native, struct frame frame, const uint8_t **kept,
                        size_t *size, struct error *error)
{
    uint8_t *bytes = NULL, *copy = NULL;
    enum status status = native_unpack(native, frame, &bytes, size, 0, error);

    if (!status && (copy = POOL_NEW(&native->reader->pool, uint8_t, *size)))
        *kept = memcpy(copy, bytes, *size);
    free(bytes);
    return status || copy ? status : out_of_memory(error);
}

static enum status take_end(struct native *native, struct frame frame, struct error *error)
{
    struct trace *trace = &native->reader->trace;
    const uint8_t *bytes;
    struct native_end end = { 0 };
    size_t size;
    char extra;

    TRY(load(native, frame, &bytes, &size, error));
    memcpy(&end, bytes, min_u64(size, sizeof end));
    if (end.thread_count < native->threads_named || end.thread_count > TRACE_MAX_THREADS)
        return native_corrupt(native, frame.offset, "the count of threads is wrong", error);
    if (pread(native->fd, &extra, 1, (off_t)(frame.offset + frame.size)) > 0)
        return native_corrupt(native, frame.offset + frame.size, "data follows its end", error);
    trace->features =
        stored_features(end.features & (TRACE_EVERYTHING | TRACE_WHOLE_KERNEL | TRACE_KERNEL_LOG));
    trace->thread_count = end.thread_count;
    return STATUS_OK;
}

static enum status take_kernel_log(struct native *native, uint32_t thread, struct frame frame,
                                   struct error *error)
{
    struct stream *stream = native_stream(native, thread);
    uint8_t *bytes = NULL;
    size_t size = 0;
    enum status status = native_unpack(native, frame, &bytes, &size, 0, error);

    if (!status && !kernel_log_is_sound(bytes, size))
        status = native_corrupt(native, frame.offset, "a kernel log is malformed", error);
    if (!status && (!stream || !byte_queue_add(&stream->kernel->queue, bytes, size)))
        status = out_of_memory(error);
    free(bytes);
    return status;
}

static enum status take_record(struct native *native, const struct native_record *record,
                               struct frame frame, struct error *error)
{
    const uint8_t *bytes;
    struct stream *stream;
    size_t size;
    const struct frame outline = native->outline;

    native->outline = record->kind == RECORD_OUTLINE ? frame : (struct frame){ 0 };
    switch (record->kind) {
    case RECORD_OUTLINE:
        return STATUS_OK;
    case RECORD_DEFINITIONS:
        TRY(load(native, frame, &bytes, &size, error));
        if (native_take_definitions(native, bytes, size, error) == STATUS_BAD_INPUT)
            return native_corrupt(native, frame.offset, error->message, error);
        return error->status;
    case RECORD_CHUNK:
        stream = native_stream(native, record->thread);
        native->chunk_bytes += frame.size;
        return stream && native_stream_add_chunk(stream, frame, outline) ? STATUS_OK
                                                                         : out_of_memory(error);
    case RECORD_KERNEL_LOG:
        return take_kernel_log(native, record->thread, frame, error);
    case RECORD_HEAP_LOG:
        stream = native_stream(native, record->thread);
        return stream && native_stream_add_heap_log(stream, frame) ? STATUS_OK
                                                                   : out_of_memory(error);
    case RECORD_END:
        return take_end(native, frame, error);
    default:
        return native_corrupt(native, frame.offset, "a record is of no known kind", error);
    }
}

enum status native_make_room_for_templates(struct native *native, struct error *error)
{
    const struct block_template **larger;
    size_t room = native->blocks.count + 1 + native->template_room;

    if (native->blocks.count < native->template_room)
        return STATUS_OK;
    if (!(larger = POOL_NEW(&native->reader->pool, const struct block_template *, room)))
        return out_of_memory(error);
    for (size_t i = 0; i < native->template_room; i++)
        larger[i] = native->templates[i];
    native->templates = larger;
    native->template_room = room;
    return STATUS_OK;
}

static enum status take_records(struct native *native, struct error *error)
{
    struct native_record record = { 0 };
    uint64_t offset = sizeof(struct native_file_header);

    error->status = STATUS_OK;
    while (record.kind != RECORD_END) {
        struct frame frame = { .offset = offset + sizeof record };

        TRY(read_at(native, offset, &record, sizeof record, error));
        if (record.check != native_record_check(&record, offset) ||
            record.packed_size > NATIVE_MAX_RECORD || record.thread >= TRACE_MAX_THREADS)
            return native_corrupt(native, offset, "a record's header is damaged", error);
        frame.size = record.packed_size;
        TRY(take_record(native, &record, frame, error));
        offset = frame.offset + frame.size;
    }
    return native_make_room_for_templates(native, error);
}

static enum status list_threads(struct native *native, struct error *error)
{
    struct trace *trace = &native->reader->trace;

    if (!native->chunk_bytes)
        return bad_input(error, "%s: the trace is empty: no instruction was recorded", trace->path);
    trace->threads = POOL_NEW(&native->reader->pool, struct trace_thread, trace->thread_count);
    if (!trace->threads)
        return out_of_memory(error);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        trace->threads[i].core = native->cores[i];
        if (!(trace->threads[i].stream = native_stream(native, i)))
            return out_of_memory(error);
        trace->threads[i].stream->runs->token_count = run_token(native->blocks.count);
    }
    trace->barriers = native->barriers.items;
    trace->barrier_count = (uint32_t)native->barriers.count;
    return STATUS_OK;
}

enum status native_make(struct trace_reader *reader, struct error *error)
{
    struct native *native = reader->state = POOL_NEW(&reader->pool, struct native, 1);

    if (!native)
        return out_of_memory(error);
    native->reader = reader;
    native->fd = reader->input.source.fd;
    native->copy_fd = -1;
    for (size_t i = 0; i < TRACE_MAX_THREADS; i++)
        native->cores[i] = ANY_CORE;
    return STATUS_OK;
}

static enum status open_native(struct trace_reader *reader, struct error *error)
{
    struct native *native;

    TRY(native_make(reader, error));
    native = reader->state;
    if (!reader->input.source.is_file || reader->input.unpacker)
        TRY(copy_to_file(native, error));
    TRY(check_file_header(native, error));
    TRY(take_records(native, error));
    reader->trace.may_be_read_ahead = true;
    return list_threads(native, error);
}

static void close_native(struct trace_reader *reader)
{
    struct native *native = reader->state;

    if (!native)
        return;
    for (size_t i = 0; i < native->threads_named; i++)
        native_stream_free(native->streams[i]);
    native_free_templates(native);
    free(native->blocks.items);
    free(native->modules.items);
    free(native->symbols.items);
    free(native->processes.items);
    free(native->copies.items);
    free(native->barriers.items);
    free_unpacker(&native->unpacker);
    free_unpacker(&native->heap_unpacker);
    if (native->copy_fd >= 0)
        close(native->copy_fd);
}

/* A damaged or cut signature still fits, so that its owner is told what is wrong. */
static enum fit probe(const uint8_t *head, size_t size)
{
    const size_t length = min_u64(size, sizeof "\x89pmusim\r" - 1);
    size_t wrong = 0;

    for (size_t i = 0; i < length; i++)
        wrong += head[i] != (uint8_t)NATIVE_MAGIC[i];
    return wrong <= length / 8 ? FIT_CERTAIN : FIT_NONE;
}

const struct format native_format = { "native", probe, open_native, close_native };

struct trace_origin trace_origin(const struct trace *trace)
{
    const struct native *native = trace->reader->state;

    if (trace->reader->format != &native_format || !native)
        return (struct trace_origin){ 0 };
    return (struct trace_origin){ .command = native->command,
                                  .blocks = native->blocks.items,
                                  .block_count = native->blocks.count,
                                  .modules = native->modules.items,
                                  .module_count = native->modules.count,
                                  .symbols = native->symbols.items,
                                  .symbol_count = native->symbols.count,
                                  .processes = native->processes.items,
                                  .process_count = native->processes.count,
                                  .first_threads = native->first_threads,
                                  .copies = native->copies.items,
                                  .copy_count = native->copies.count };
}

uint64_t trace_own_address(const struct trace *trace, uint64_t address)
{
    const uint64_t zone = address >> ZONE_BITS;

    return trace_origin(trace).process_count && zone >= FIRST_ZONE && zone < ZONE_COUNT
               ? address & low_bits(ZONE_BITS)
               : address;
}
