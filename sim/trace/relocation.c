#include "trace/relocation.h"

#include "trace/reader.h"

enum { LONGEST_MOVED_SPAN = 384, ALL_MOVED_SPANS = 32768 };

struct moved_stream {
    struct stream stream, *recorded;
    const struct ranges *moves;
    struct range code, data; /* the latest of each that was used */
    size_t room;
    struct op ops[];
};

static inline uint64_t move(const struct ranges *moves, struct range *latest, uint64_t address)
{
    const struct range *found;

    if (address - latest->start < latest->end - latest->start)
        return address + latest->shift;
    if (address - moves->lowest >= moves->span ||
        !(found = ranges_find(moves, address, address + 1)))
        return address;
    *latest = *found;
    return address + found->shift;
}

static void move_op(struct moved_stream *self, struct op *op)
{
    op->pc = move(self->moves, &self->code, op->pc);
    if (op->flags & OP_ACCESS)
        op->address = move(self->moves, &self->data, op->address);
    if (op->branch)
        op->target = move(self->moves, &self->code, op->target);
}

static enum status refill(struct stream *stream, struct error *error)
{
    struct moved_stream *self = CONTAINER_OF(stream, struct moved_stream, stream);
    struct stream *recorded = self->recorded;
    struct op *op = self->ops;

    stream->next = stream->end = NULL;
    if (recorded->next == recorded->end)
        TRY(recorded->refill(recorded, error));
    for (; recorded->next != recorded->end && op < self->ops + self->room; op++) {
        *op = *recorded->next++;
        if (!(op->flags & OP_DIRECTIVE))
            move_op(self, op);
    }
    stream->next = self->ops;
    stream->end = op;
    return STATUS_OK;
}

enum status trace_relocate(struct trace *trace, const struct relocation *relocation,
                           struct error *error)
{
    const size_t room = min_u64(ALL_MOVED_SPANS / trace->thread_count, LONGEST_MOVED_SPAN);

    for (uint32_t i = 0; i < trace->thread_count; i++) {
        struct stream *recorded = trace->threads[i].stream;
        struct moved_stream *self =
            pool_alloc(&trace->reader->pool, 1, sizeof *self + room * sizeof *self->ops);

        if (!self)
            return out_of_memory(error);
        self->stream =
            (struct stream){ .refill = refill, .kernel = recorded->kernel, .heap = recorded->heap };
        self->recorded = recorded;
        self->moves = &relocation->forth;
        self->room = room;
        trace->threads[i].stream = &self->stream;
    }
    trace->relocation = relocation;
    return STATUS_OK;
}
