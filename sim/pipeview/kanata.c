/* A log never goes back in time, so the later steps of each op wait in a heap for their cycles. */
#include "pipeview/kanata.h"

#include "base/list.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_SIZE = 1 << 16, LONGEST_WRITE = 4 * LABEL_SIZE };
enum { ROWS_KEPT = 4 * MAX_WIDE_WINDOW }; /* for each core: further back than any producer */

struct step {
    uint64_t cycle, row;
    const char *stage; /* that it starts, or NULL for the row's end */
    uint8_t moment;
    bool is_flush;
};

struct logged_op {
    uint64_t end, row; /* `end` is one more than its number */
};

struct kanata {
    struct output *output;
    uint64_t cycle, rows, retirements;
    LIST(struct step) steps;
    size_t used;
    char buffer[BUFFER_SIZE];
    struct logged_op logged[MAX_CORES][ROWS_KEPT];
};

static enum status write_out(struct kanata *self, struct error *error)
{
    size_t size = self->used;

    self->used = 0;
    return output_write(self->output, self->buffer, size, error);
}

__attribute__((format(printf, 3, 4))) static enum status
put(struct kanata *self, struct error *error, const char *format, ...)
{
    va_list arguments;

    if (self->used + LONGEST_WRITE > BUFFER_SIZE)
        TRY(write_out(self, error));
    va_start(arguments, format);
    self->used += (size_t)vsnprintf(self->buffer + self->used, LONGEST_WRITE, format, arguments);
    va_end(arguments);
    return STATUS_OK;
}

static enum status put_header(struct kanata *self, uint64_t cycle, struct error *error)
{
    self->cycle = cycle;
    return put(self, error, "Kanata\t0004\nC=\t%" PRIu64 "\n", cycle);
}

static enum status go_to(struct kanata *self, uint64_t cycle, struct error *error)
{
    uint64_t before = self->cycle;

    if (cycle < before)
        return failure(error, "the pipeline's log went back from cycle %" PRIu64 " to %" PRIu64,
                       before, cycle);
    self->cycle = cycle;
    return cycle == before ? STATUS_OK : put(self, error, "C\t%" PRIu64 "\n", cycle - before);
}

static bool is_before(const struct step *a, const struct step *b)
{
    if (a->cycle != b->cycle)
        return a->cycle < b->cycle;
    return a->row != b->row ? a->row < b->row : a->moment < b->moment;
}

static enum status push(struct kanata *self, struct step step, struct error *error)
{
    size_t place = self->steps.count;

    if (!LIST_ADD(self->steps, step))
        return out_of_memory(error);
    for (; place && is_before(&step, &self->steps.items[(place - 1) / 2]); place = (place - 1) / 2)
        self->steps.items[place] = self->steps.items[(place - 1) / 2];
    self->steps.items[place] = step;
    return STATUS_OK;
}

static struct step pop(struct kanata *self)
{
    struct step *steps = self->steps.items, first = steps[0], last = steps[--self->steps.count];
    size_t place = 0;

    for (size_t child = 1; child < self->steps.count; place = child, child = 2 * child + 1) {
        child += child + 1 < self->steps.count && is_before(&steps[child + 1], &steps[child]);
        if (!is_before(&steps[child], &last))
            break;
        steps[place] = steps[child];
    }
    steps[place] = last;
    return first;
}

static enum status put_steps_until(struct kanata *self, uint64_t cycle, struct error *error)
{
    while (self->steps.count && self->steps.items[0].cycle <= cycle) {
        struct step step = pop(self);

        TRY(go_to(self, step.cycle, error));
        if (step.stage) {
            TRY(put(self, error, "S\t%" PRIu64 "\t0\t%s\n", step.row, step.stage));
        } else {
            TRY(put(self, error, "R\t%" PRIu64 "\t%" PRIu64 "\t%d\n", step.row, self->retirements,
                    step.is_flush));
            self->retirements += !step.is_flush;
        }
    }
    return STATUS_OK;
}

/* Konata draws an op's arrows to its last stage with an X in the name, which may take no time. */
static bool needs_place_for_arrows(const struct passage *passage)
{
    return passage->cycles[AT_ADDRESS] == passage->cycles[AT_ISSUE] ||
           passage->producer_count > passage->address_producer_count;
}

static enum status push_stages(struct kanata *self, const struct passage *passage, uint64_t row,
                               struct error *error)
{
    const char *const names[] = { [AT_DISPATCH] = "D",
                                  [AT_ADDRESS] = passage->has_missed ? "Xmiss" : "Xm",
                                  [AT_ISSUE] = "X",
                                  [AT_DONE] = "C" };
    const uint64_t *cycles = passage->cycles;

    for (unsigned at = AT_DISPATCH; at < AT_RETIREMENT; at++) {
        if (cycles[at] < cycles[at + 1] || (at == AT_ISSUE && needs_place_for_arrows(passage)))
            TRY(push(self, (struct step){ cycles[at], row, names[at], (uint8_t)at, false }, error));
    }
    return STATUS_OK;
}

/* A producer that was not measured has no row. */
static enum status put_dependences(struct kanata *self, const struct passage *passage, uint64_t row,
                                   struct error *error)
{
    struct logged_op *logged = self->logged[passage->core];

    for (unsigned i = 0; i < passage->producer_count; i++) {
        uint64_t number = passage->number - passage->producers[i];

        if (logged[number % ROWS_KEPT].end == number + 1)
            TRY(put(self, error, "W\t%" PRIu64 "\t%" PRIu64 "\t0\n", row,
                    logged[number % ROWS_KEPT].row));
    }
    logged[passage->number % ROWS_KEPT] = (struct logged_op){ passage->number + 1, row };
    return STATUS_OK;
}

enum status kanata_add(struct kanata *self, const struct passage *passage,
                       const struct label *label, struct error *error)
{
    uint64_t row = self->rows++, start = passage->cycles[AT_FETCH];
    bool is_flush = passage->kind != PASSAGE_OP;

    if (!row)
        TRY(put_header(self, start, error));
    TRY(put_steps_until(self, start, error));
    TRY(go_to(self, start, error));
    TRY(put(self, error, "I\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu32 "\n", row, passage->number,
            passage->thread));
    TRY(put(self, error, "L\t%" PRIu64 "\t0\t%s\nL\t%" PRIu64 "\t1\t%s\nS\t%" PRIu64 "\t0\tF\n",
            row, label->name, row, label->detail, row));
    if (!is_flush) {
        TRY(put_dependences(self, passage, row, error));
        TRY(push_stages(self, passage, row, error));
    }
    return push(self,
                (struct step){ passage->cycles[AT_RETIREMENT], row, NULL, AT_RETIREMENT, is_flush },
                error);
}

struct kanata *kanata_new(struct output *output)
{
    struct kanata *self = calloc(1, sizeof *self);

    if (self)
        self->output = output;
    return self;
}

enum status kanata_finish(struct kanata *self, struct error *error)
{
    TRY(self->rows ? put_steps_until(self, NEVER, error) : put_header(self, 0, error));
    return write_out(self, error);
}

void kanata_free(struct kanata *self)
{
    if (self)
        free(self->steps.items);
    free(self);
}
