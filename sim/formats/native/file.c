#include "formats/native/file.h"

#include "base/bits.h"
#include "formats/native/coding.h"

#include <stdlib.h>
#include <string.h>

enum { ZSTD_LEVEL = 1 };

static enum status write_all(struct native_file *file, const void *bytes, size_t size,
                             struct error *error)
{
    TRY(output_write(&file->output, bytes, size, error));
    file->offset += size;
    return STATUS_OK;
}

static enum status pack_record(struct native_file *file, struct pending_record *pending,
                               struct error *error)
{
    struct native_record *record = &pending->header;
    ZSTD_outBuffer out = { file->packed + sizeof *record, NATIVE_MAX_RECORD, 0 };
    size_t size = 0;

    for (size_t i = 0; i < pending->part_count; i++)
        size += pending->parts[i].size;
    ZSTD_CCtx_setPledgedSrcSize(file->zstd, size);
    for (size_t i = 0; i < pending->part_count; i++) {
        ZSTD_inBuffer in = { pending->parts[i].bytes, pending->parts[i].size, 0 };
        size_t left = ZSTD_compressStream2(file->zstd, &out, &in,
                                           i + 1 < pending->part_count ? ZSTD_e_flush : ZSTD_e_end);

        if (left)
            return failure(error, "%s: cannot compress the trace: %s", file->output.path,
                           ZSTD_isError(left) ? ZSTD_getErrorName(left) : "a record is too large");
    }
    record->packed_size = (uint32_t)out.pos;
    record->check = native_record_check(record, file->offset);
    memcpy(file->packed, record, sizeof *record);
    return write_all(file, file->packed, sizeof *record + out.pos, error);
}

static bool run_packer(struct host_queue *queue, unsigned slot)
{
    struct native_file *file = CONTAINER_OF(queue, struct native_file, queue);

    (void)slot;
    for (size_t i = 0; i < file->record_count && !file->packer_error.status; i++)
        pack_record(file, &file->records[i], &file->packer_error);
    file->record_count = file->unpacked_size = 0;
    return true;
}

static enum status allocate(struct native_file *file)
{
    *file = (struct native_file){ .output.fd = -1, .zstd = ZSTD_createCCtx() };
    workers_init(&file->packer, QUEUES_SHARE_STATE);
    host_queue_init(&file->queue, &file->packer, 1, run_packer);
    file->packed = malloc(sizeof(struct native_record) + NATIVE_MAX_RECORD);
    file->unpacked = malloc(NATIVE_MAX_RECORD);
    if (!file->zstd || !file->packed || !file->unpacked)
        return out_of_memory(&file->error);
    ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_checksumFlag, 1);
    return STATUS_OK;
}

static enum status begin(struct native_file *file)
{
    const struct native_file_header header = { NATIVE_MAGIC, NATIVE_VERSION };

    TRY(write_all(file, &header, sizeof header, &file->error));
    /* Even with one CPU: its thread gets no signals, so a closed pipe is an error like any other.
     */
    return workers_start(&file->packer, 1) ? STATUS_OK
                                           : failure(&file->error, "cannot start a thread");
}

enum status native_file_open(struct native_file *file, const char *path)
{
    TRY(allocate(file));
    TRY(output_open_trace(&file->output, path, &file->error));
    return begin(file);
}

void native_file_divert(struct native_file *file, const char *name, struct record_taker *taker)
{
    *file = (struct native_file){ .taker = taker, .output = { .fd = -1, .path = name } };
}

/* Waits until every record is in the file. */
static enum status flush(struct native_file *file)
{
    host_queue_drain(&file->queue);
    if (!file->error.status && file->packer_error.status)
        file->error = file->packer_error;
    return file->error.status;
}

void native_file_add(struct native_file *file, enum native_record_kind kind, uint32_t thread,
                     const struct part *parts, size_t part_count)
{
    struct pending_record *pending;

    if (file->taker && !file->error.status)
        file->taker->take(file->taker, kind, thread, parts, part_count, &file->error);
    if (file->taker || flush(file))
        return;
    pending = &file->records[file->record_count++];
    *pending =
        (struct pending_record){ { .kind = kind, .thread = thread }, .part_count = part_count };
    for (size_t i = 0; i < part_count; i++) {
        pending->parts[i].bytes =
            memcpy(file->unpacked + file->unpacked_size, parts[i].bytes, parts[i].size);
        file->unpacked_size += pending->parts[i].size = parts[i].size;
    }
    if (kind != RECORD_OUTLINE)
        host_queue_send(&file->queue);
}

enum status native_file_publish(struct native_file *file)
{
    if (file->taker)
        return file->error.status;
    TRY(flush(file));
    return output_publish(&file->output, &file->error);
}

void native_file_close(struct native_file *file)
{
    if (file->taker)
        return;
    if (file->packer.count)
        host_queue_drain(&file->queue);
    workers_end(&file->packer);
    output_close(&file->output);
    free(file->unpacked);
    free(file->packed);
    ZSTD_freeCCtx(file->zstd);
}
