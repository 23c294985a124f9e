#include "trace/native_file.h"

#include "trace/native_coding.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ZSTD_LEVEL = 1 };

static enum status cannot_write(struct native_file *file, enum status status)
{
    error_set(&file->error, status, "%s: cannot write the trace: %s", file->path, strerror(errno));
    return status;
}

static void write_all(struct native_file *file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !file->error.status;) {
        ssize_t written = write(file->fd, (const char *)bytes + done, size - done);

        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            cannot_write(file, STATUS_FAILED);
    }
    file->offset += size;
}

/* Beside the final file, so that renaming it is atomic. */
static enum status open_draft(struct native_file *file)
{
    file->final_path = realpath(file->path, NULL);
    if (!file->final_path)
        file->final_path = strdup(file->path);
    for (unsigned attempt = 0; file->final_path; attempt++) {
        char *draft;

        if (asprintf(&draft, "%s.%u.part", file->final_path, attempt) < 0)
            break;
        file->fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->fd >= 0) {
            file->draft_path = draft;
            return STATUS_OK;
        }
        free(draft);
        if (errno != EEXIST)
            return cannot_write(file, STATUS_BAD_INPUT);
    }
    return out_of_memory(&file->error);
}

enum status native_file_open(struct native_file *file, const char *path)
{
    const struct native_file_header header = { NATIVE_MAGIC, NATIVE_VERSION };
    struct stat existing;

    *file = (struct native_file){ .path = path, .fd = -1, .zstd = ZSTD_createCCtx() };
    file->packed = malloc(sizeof(struct native_record) + NATIVE_MAX_RECORD);
    if (!file->zstd || !file->packed)
        return out_of_memory(&file->error);
    ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_checksumFlag, 1);
    if (stat(path, &existing) != 0 || S_ISREG(existing.st_mode))
        TRY(open_draft(file));
    else if ((file->fd = open(path, O_WRONLY | O_CLOEXEC)) < 0)
        return cannot_write(file, STATUS_BAD_INPUT);
    write_all(file, &header, sizeof header);
    return file->error.status;
}

void native_file_add(struct native_file *file, enum native_record_kind kind, uint32_t thread,
                     const struct part *parts, size_t part_count)
{
    struct native_record record = { .kind = kind, .thread = thread };
    ZSTD_outBuffer out = { file->packed + sizeof record, NATIVE_MAX_RECORD, 0 };
    size_t size = 0;

    for (size_t i = 0; i < part_count; i++)
        size += parts[i].size;
    ZSTD_CCtx_setPledgedSrcSize(file->zstd, size);
    for (size_t i = 0; i < part_count && !file->error.status; i++) {
        ZSTD_inBuffer in = { parts[i].bytes, parts[i].size, 0 };
        size_t left = ZSTD_compressStream2(file->zstd, &out, &in,
                                           i + 1 < part_count ? ZSTD_e_flush : ZSTD_e_end);

        if (left)
            error_set(&file->error, STATUS_FAILED, "%s: cannot compress the trace: %s", file->path,
                      ZSTD_isError(left) ? ZSTD_getErrorName(left) : "a record is too large");
    }
    record.packed_size = (uint32_t)out.pos;
    record.check = native_record_check(&record, file->offset);
    memcpy(file->packed, &record, sizeof record);
    write_all(file, file->packed, sizeof record + out.pos);
}

enum status native_file_publish(struct native_file *file)
{
    TRY(file->error.status);
    if (!file->draft_path)
        return STATUS_OK;
    if (fdatasync(file->fd) != 0 || rename(file->draft_path, file->final_path) != 0)
        return cannot_write(file, STATUS_FAILED);
    free(file->draft_path);
    file->draft_path = NULL;
    return STATUS_OK;
}

void native_file_close(struct native_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (file->draft_path)
        unlink(file->draft_path);
    free(file->draft_path);
    free(file->final_path);
    free(file->packed);
    ZSTD_freeCCtx(file->zstd);
}
