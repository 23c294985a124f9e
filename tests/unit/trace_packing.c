#include "trace_packing.h"

#include "unit.h"

#include <archive_entry.h>
#include <zstd.h>

/* With its checksum, which libarchive would leave out. */
static size_t pack_zstd(const char *data, size_t size, char *out, size_t room)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();

    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(context, out, room, data, size);
    ZSTD_freeCCtx(context);
    ck_assert(!ZSTD_isError(size));
    return size;
}

void add_member(struct archive *archive, const char *name, const char *data, size_t size)
{
    struct archive_entry *member = archive_entry_new();

    archive_entry_set_pathname(member, name);
    archive_entry_set_filetype(member, AE_IFREG);
    ck_assert_int_eq(archive_write_header(archive, member), ARCHIVE_OK);
    ck_assert_int_eq(archive_write_data(archive, data, size), size);
    archive_entry_free(member);
}

struct archive *begin_archive(const char *packing, char *out, size_t room, size_t *used)
{
    struct archive *archive = archive_write_new();
    bool is_zip = !strcmp(packing, "zip");

    ck_assert(!archive_write_set_format_by_name(archive, is_zip ? "zip" : "raw"));
    ck_assert(is_zip || !archive_write_add_filter_by_name(archive, packing));
    ck_assert(!archive_write_set_options(archive, "compression-level=1"));
    archive_write_set_bytes_in_last_block(archive, 1);
    ck_assert(!archive_write_open_memory(archive, out, room, used));
    return archive;
}

size_t pack_member(const char *packing, const char *data, size_t size, char *out, size_t room)
{
    struct archive *archive;
    size_t used = 0;

    if (!strcmp(packing, "zstd"))
        return pack_zstd(data, size, out, room);
    archive = begin_archive(packing, out, room, &used);
    add_member(archive, "a", data, size);
    ck_assert(!archive_write_free(archive));
    return used;
}
