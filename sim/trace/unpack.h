/* Decompression of gzip, xz, bzip2, zstd and zip, told apart by their first bytes. */
#ifndef PMUSIM_TRACE_UNPACK_H
#define PMUSIM_TRACE_UNPACK_H

#include "trace/source.h"

enum { UNPACK_MAGIC_BYTES = 6 };

struct unpacker;

bool unpack_recognises(const uint8_t *head, size_t size);

/*
 * `head` is what has been read from the source so far: UNPACK_MAGIC_BYTES, unless the source is
 * shorter. *opened stays NULL if the source is not compressed, and is to be closed otherwise.
 */
enum status unpack_open(struct source *source, const uint8_t *head, size_t head_size,
                        struct unpacker **opened, struct error *error);
void unpack_close(struct unpacker *unpacker);

/* A count of 0 is the end. Messages give the offset in the source, but do not name the file. */
enum status unpack_read(struct unpacker *unpacker, uint8_t *bytes, size_t room, size_t *count,
                        struct error *error);

/* How many of the source's bytes have been used. */
uint64_t unpack_offset(const struct unpacker *unpacker);

#endif
