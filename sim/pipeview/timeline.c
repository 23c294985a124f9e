#include "pipeview/timeline.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_COLUMNS = 96, SHORTEST_GAP = 8, TICK = 5, NUMBER_ROOM = 24, MARGIN = 10 };

/* A column is one cycle, or a gap in which no op takes a step. */
struct columns {
    size_t count;
    struct span {
        uint64_t cycle;
        bool is_gap;
    } items[MOST_COLUMNS];
};

void timeline_add(struct timeline *self, const struct passage *passage, const struct label *label)
{
    if (passage->kind != PASSAGE_OP)
        return;
    if (self->count == TIMELINE_ROWS)
        self->has_more = true;
    else
        self->rows[self->count++] = (struct timeline_row){ *passage, *label };
}

/* The first cycle from `from` on in which one of the first `rows` takes a step, or NEVER. */
static uint64_t next_step(const struct timeline *self, size_t rows, uint64_t from)
{
    uint64_t next = NEVER;

    for (size_t row = 0; row < rows; row++)
        for (unsigned at = AT_DISPATCH; at < MOMENT_COUNT; at++)
            if (self->rows[row].passage.cycles[at] >= from)
                next = min_u64(next, self->rows[row].passage.cycles[at]);
    return next;
}

/* False if the rows need more columns than there are. */
static bool lay_out(const struct timeline *self, size_t rows, struct columns *columns)
{
    uint64_t next, cycle = next_step(self, rows, 0);

    for (columns->count = 0; (next = next_step(self, rows, cycle)) != NEVER;) {
        bool is_gap = next - cycle >= SHORTEST_GAP;

        if (columns->count == MOST_COLUMNS)
            return false;
        columns->items[columns->count++] = (struct span){ cycle, is_gap };
        cycle = is_gap ? next : cycle + 1;
    }
    return true;
}

/* A number stands at the start, after a gap and at each tenth cycle, where it has room. */
static void write_ruler(const struct columns *columns, FILE *out)
{
    char line[MOST_COLUMNS + NUMBER_ROOM] = "";
    size_t end = 0;

    for (size_t i = 0; i < columns->count; i++) {
        const struct span *column = &columns->items[i];

        if (i && (i <= end || column->is_gap || (!column[-1].is_gap && column->cycle % 10)))
            continue;
        memset(line + end, ' ', i - end);
        end = i + (size_t)snprintf(line + i, NUMBER_ROOM, "%" PRIu64, column->cycle);
    }
    fprintf(out, "%-*s%s\n", MARGIN, "cycle", line);
}

static char mark(const struct passage *passage, struct span column)
{
    const uint64_t *cycles = passage->cycles, cycle = column.cycle;

    if (cycle < cycles[AT_DISPATCH] || cycle > cycles[AT_RETIREMENT])
        return (char)(column.is_gap ? '~' : cycle % TICK ? ' ' : '.');
    if (column.is_gap)
        return '~';
    if (cycle == cycles[AT_DISPATCH])
        return 'D';
    if (cycle == cycles[AT_RETIREMENT])
        return 'R';
    if (cycle < cycles[AT_ADDRESS])
        return '=';
    if (cycle < cycles[AT_ISSUE])
        return (char)(passage->has_missed ? 'M' : 'm');
    return (char)(cycle < cycles[AT_DONE] ? 'e' : cycle == cycles[AT_DONE] ? 'E' : '-');
}

static void write_row(const struct timeline *self, size_t index, const struct columns *columns,
                      FILE *out)
{
    const struct timeline_row *row = &self->rows[index];
    int width = fprintf(out, "[%" PRIu32 ",%zu]", row->passage.thread, index);

    fprintf(out, "%*s", width < MARGIN ? MARGIN - width : 0, "");
    for (size_t i = 0; i < columns->count; i++)
        fputc(mark(&row->passage, columns->items[i]), out);
    fprintf(out, "   %s\n", row->label.name);
}

void timeline_write(const struct timeline *self, FILE *out)
{
    struct columns columns;
    size_t rows = self->count;

    while (!lay_out(self, rows, &columns))
        rows--;
    if (!rows) {
        fputs("Timeline: no op was measured\n", out);
        return;
    }
    fprintf(out, "Timeline of %s%zu op%s\n",
            rows < self->count || self->has_more ? "the first " : "", rows, rows == 1 ? "" : "s");
    write_ruler(&columns, out);
    for (size_t index = 0; index < rows; index++)
        write_row(self, index, &columns, out);
    fputs("D dispatched, = waiting, m in memory, M having missed, e executing, E done, - waiting\n"
          "to retire, R retired, ~ cycles left out\n",
          out);
}
