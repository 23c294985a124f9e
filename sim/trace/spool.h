/*
 * One thread's ops, written in a first pass and then played as a stream. Loops are kept as they
 * are written. A long spool moves to an unlinked file in $TMPDIR, so that memory stays bounded.
 */
#ifndef PMUSIM_TRACE_SPOOL_H
#define PMUSIM_TRACE_SPOOL_H

#include "trace/reader.h"
#include "trace/shapes.h"

enum { MAX_LOOP_DEPTH = 32 };

struct spool;

/* NULL if memory has run out. */
struct spool *spool_new(struct trace_reader *reader);
void spool_free(struct spool *spool);

enum status spool_add(struct spool *spool, const struct op *op, struct error *error);

/* Quicker, for ops that were made by shaped_op() with numbers from reader->shapes. */
enum status spool_add_shaped(struct spool *spool, const uint64_t *ops, size_t count,
                             struct error *error);

/* Each pass adds `stride` to data addresses. A loop needs at least one pass and one op. */
enum status spool_begin_loop(struct spool *spool, uint64_t passes, uint64_t stride,
                             struct error *error);
enum status spool_end_loop(struct spool *spool, struct error *error);

/* Ends the writing. Each op that is played adds `progress_per_op` to the trace's progress. */
enum status spool_play(struct spool *spool, double progress_per_op, struct stream **stream,
                       struct error *error);

#endif
