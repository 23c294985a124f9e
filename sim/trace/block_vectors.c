#include "trace/block_vectors.h"

#include "base/list.h"
#include "base/map.h"

#include <inttypes.h>
#include <stdlib.h>

/* A block runs from one branch to the next, and is known by its first address. */
struct vectors {
    struct map numbers;          /* from 1, in the order met */
    LIST(uint64_t) instructions; /* by number less one, in this interval */
    LIST(uint64_t) met;          /* the numbers of those that have any */
    struct {
        uint64_t block; /* 0 after a branch */
        bool has_ended;
    } threads[TRACE_MAX_THREADS];
};

static bool count_instruction(struct vectors *self, uint64_t *block, uint64_t pc)
{
    if (!*block) {
        uint64_t *number = map_at(&self->numbers, pc);

        if (!number || (!*number && !LIST_ADD(self->instructions, 0)))
            return false;
        if (!*number)
            *number = self->instructions.count;
        *block = *number;
    }
    return self->instructions.items[*block - 1]++ || LIST_ADD(self->met, *block);
}

static enum status count_thread(struct vectors *self, uint32_t thread, struct stream *stream,
                                uint64_t left, struct error *error)
{
    uint64_t *block = &self->threads[thread].block;

    while (!self->threads[thread].has_ended) {
        for (; stream->next < stream->end; stream->next++) {
            const struct op *op = stream->next;

            if (op->flags & OP_DIRECTIVE)
                continue;
            if (!(op->flags & OP_NOT_FIRST)) {
                if (!left--)
                    return STATUS_OK;
                if (!count_instruction(self, block, op->pc))
                    return out_of_memory(error);
            }
            if (op->branch)
                *block = 0;
        }
        TRY(stream->refill(stream, error));
        self->threads[thread].has_ended = stream->next == stream->end;
    }
    return STATUS_OK;
}

static void write_line(struct vectors *self, FILE *out)
{
    fputc('T', out);
    for (size_t i = 0; i < self->met.count; i++) {
        uint64_t *instructions = &self->instructions.items[self->met.items[i] - 1];

        fprintf(out, ":%" PRIu64 ":%" PRIu64 " ", self->met.items[i], *instructions);
        *instructions = 0;
    }
    fputc('\n', out);
    self->met.count = 0;
}

static enum status write_lines(struct vectors *self, struct trace *trace, uint64_t interval,
                               FILE *out, struct error *error)
{
    while (!ferror(out)) {
        for (uint32_t i = 0; i < trace->thread_count; i++)
            TRY(count_thread(self, i, trace->threads[i].stream, interval, error));
        if (!(trace->features & TRACE_PCS) || !(trace->features & TRACE_BRANCHES))
            return bad_input(error, "%s: basic blocks need a trace with pcs and branches",
                             trace->path);
        if (!self->met.count)
            break;
        write_line(self, out);
    }
    return STATUS_OK;
}

enum status block_vectors_write(struct trace *trace, uint64_t interval, FILE *out,
                                struct error *error)
{
    struct vectors *self = calloc(1, sizeof *self);
    enum status status;

    if (!self)
        return out_of_memory(error);
    status = write_lines(self, trace, interval, out, error);
    map_free(&self->numbers);
    free(self->instructions.items);
    free(self->met.items);
    free(self);
    return status;
}
