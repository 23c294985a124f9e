/* Compresses in memory, as "gzip", "xz", "bzip2", "zstd" or "zip". */
#ifndef PMUSIM_TESTS_TRACE_PACKING_H
#define PMUSIM_TESTS_TRACE_PACKING_H

#include <archive.h>

/* Returns the size of what it wrote to `out`. */
size_t pack_member(const char *packing, const char *data, size_t size, char *out, size_t room);

/* For a zip of several members. archive_write_free() ends it, and sets *used. */
struct archive *begin_archive(const char *packing, char *out, size_t room, size_t *used);
void add_member(struct archive *archive, const char *name, const char *data, size_t size);

#endif
