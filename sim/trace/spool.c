#include "trace/spool.h"

#include "base/bits.h"
#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Small, because a trace has a spool for each core. */
enum { WINDOW_OPS = 2048, PLAYED_OPS = 512 };

/* Stored as directives. A loop's beginning has its passes as operand, and its stride as value. */
enum { MARK_BEGIN = UINT8_MAX - 1, MARK_END };

struct loop {
    uint64_t body; /* the position of its first op */
    uint64_t passes_left, stride;
    uint64_t outer_shift;
};

struct spool {
    struct stream stream;
    struct trace_reader *reader;
    FILE *file;                  /* NULL while everything fits in the window */
    uint64_t length;             /* in ops, as are all positions */
    uint64_t window_start, held; /* what the window holds */
    uint64_t position, shift;    /* of the next op to play, and what its address gains */
    double progress_per_op;
    unsigned depth;
    struct loop loops[MAX_LOOP_DEPTH];
    struct op played[PLAYED_OPS];
    struct op window[WINDOW_OPS];
};

struct spool *spool_new(struct trace_reader *reader)
{
    struct spool *spool = calloc(1, sizeof *spool);

    if (spool)
        spool->reader = reader;
    return spool;
}

void spool_free(struct spool *spool)
{
    if (spool && spool->file)
        fclose(spool->file);
    free(spool);
}

static enum status create_file(struct spool *spool, struct error *error)
{
    int fd;

    TRY(temporary_create(&fd, error));
    spool->file = fdopen(fd, "w+");
    if (!spool->file) {
        close(fd);
        return out_of_memory(error);
    }
    setbuf(spool->file, NULL); /* the window is the buffer */
    return STATUS_OK;
}

static enum status write_window(struct spool *spool, struct error *error)
{
    if (!spool->file)
        TRY(create_file(spool, error));
    if (fwrite(spool->window, sizeof(struct op), spool->held, spool->file) != spool->held)
        return temporary_failure("write", error);
    spool->held = 0;
    return STATUS_OK;
}

static enum status read_window(struct spool *spool, struct error *error)
{
    size_t count = min_u64(WINDOW_OPS, spool->length - spool->position);
    size_t bytes = count * sizeof(struct op);
    off_t offset = (off_t)(spool->position * sizeof(struct op));

    if (pread(fileno(spool->file), spool->window, bytes, offset) != (ssize_t)bytes)
        return temporary_failure("read", error);
    spool->window_start = spool->position;
    spool->held = count;
    return STATUS_OK;
}

enum status spool_add(struct spool *spool, const struct op *op, struct error *error)
{
    if (UNLIKELY(spool->held == WINDOW_OPS))
        TRY(write_window(spool, error));
    spool->window[spool->held++] = *op;
    spool->length++;
    return STATUS_OK;
}

enum status spool_begin_loop(struct spool *spool, uint64_t passes, uint64_t stride,
                             struct error *error)
{
    struct op mark = {
        .flags = OP_DIRECTIVE, .directive = MARK_BEGIN, .operand = passes, .value = stride
    };

    return spool_add(spool, &mark, error);
}

enum status spool_end_loop(struct spool *spool, struct error *error)
{
    return spool_add(spool, &(struct op){ .flags = OP_DIRECTIVE, .directive = MARK_END }, error);
}

static void follow_mark(struct spool *spool, const struct op *mark)
{
    struct loop *loop;

    if (mark->directive == MARK_BEGIN) {
        spool->loops[spool->depth++] =
            (struct loop){ spool->position, mark->operand, mark->value, spool->shift };
        return;
    }
    loop = &spool->loops[spool->depth - 1];
    if (--loop->passes_left) {
        spool->position = loop->body;
        spool->shift += loop->stride;
    } else {
        spool->shift = loop->outer_shift;
        spool->depth--;
    }
}

static enum status refill(struct stream *stream, struct error *error)
{
    struct spool *spool = CONTAINER_OF(stream, struct spool, stream);
    struct trace_reader *reader = spool->reader;
    size_t count = 0;

    stream->next = stream->end = spool->played;
    if (reader_stopped(reader))
        return STATUS_OK;
    while (count < PLAYED_OPS && spool->position < spool->length) {
        const struct op *op;

        if (UNLIKELY(spool->position - spool->window_start >= spool->held))
            TRY(read_window(spool, error));
        op = &spool->window[spool->position++ - spool->window_start];
        if (op->flags & OP_DIRECTIVE && op->directive >= MARK_BEGIN) {
            follow_mark(spool, op);
        } else {
            spool->played[count] = *op;
            spool->played[count++].address =
                op->address + (op->flags & OP_ACCESS ? spool->shift : 0);
        }
    }
    stream->end += count;
    reader->progress += (double)count * spool->progress_per_op;
    if (reader->progress > 1)
        reader->progress = 1;
    return STATUS_OK;
}

enum status spool_play(struct spool *spool, double progress_per_op, struct stream **stream,
                       struct error *error)
{
    if (spool->file)
        TRY(write_window(spool, error));
    spool->progress_per_op = progress_per_op;
    spool->stream.refill = refill;
    *stream = &spool->stream;
    return STATUS_OK;
}
