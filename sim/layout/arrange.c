/*
 * A module's pieces go in four areas: code and data, small and large. Each piece draws a place in
 * its area, which is at most half full. If that is taken, the piece moves up by whole cache lines.
 * So a piece that grows, comes or goes moves only its neighbours, and none within its line.
 */
#include "layout/layout.h"

#include <stdlib.h>

enum { LARGE_PIECE = 16 << 10, LINE_BYTES = 64, SMALLEST_SPAN = 4096, AREAS = 4 };

/* Above all that a recording's first program maps of itself, and below the zones of the others. */
enum {
    FIRST_AREA_BITS = 45,
    AREA_BITS = 35,
    MOST_MODULES = 3 << (FIRST_AREA_BITS - AREA_BITS - 2)
};

struct seat {
    const struct piece *piece;
    uint64_t place;
};

static uint64_t area_of(const struct piece *piece)
{
    return (uint64_t)piece->module * AREAS + (piece->is_code ? 0 : 2) +
           (piece->is_background || piece->size >= LARGE_PIECE);
}

static int by_place(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    int order = compare_u64(area_of(a->piece), area_of(b->piece));

    if (!order)
        order = compare_u64(a->place, b->place);
    if (!order)
        order = compare_u64(a->piece->name, b->piece->name);
    if (!order)
        order = compare_u64(a->piece->size, b->piece->size);
    return order ? order : compare_u64(a->piece->start, b->piece->start);
}

static void seat_area(struct seat *seats, size_t count, uint64_t number)
{
    uint64_t bytes = 0, span = SMALLEST_SPAN;
    uint64_t free_from = bit(FIRST_AREA_BITS) + (area_of(seats->piece) << AREA_BITS);

    for (size_t i = 0; i < count; i++)
        bytes += seats[i].piece->size;
    while (span < 2 * bytes && span < bit(AREA_BITS - 1))
        span *= 2;
    for (struct seat *seat = seats; seat < seats + count; seat++)
        seat->place = free_from + (scramble(seat->piece->name + scramble(number)) % span &
                                   -seat->piece->alignment);
    qsort(seats, count, sizeof *seats, by_place);
    for (struct seat *seat = seats; seat < seats + count; seat++) {
        const uint64_t step = max_u64(seat->piece->alignment, LINE_BYTES);

        if (seat->place < free_from)
            seat->place += (free_from - seat->place + step - 1) / step * step;
        free_from = seat->place + seat->piece->size;
    }
}

/* The background comes first, so that the other pieces are cut out of it from the bottom up. */
static int by_start(const void *left, const void *right)
{
    const struct piece *a = ((const struct seat *)left)->piece,
                       *b = ((const struct seat *)right)->piece;

    return a->start != b->start ? compare_u64(a->start, b->start)
                                : b->is_background - a->is_background;
}

static int by_range_start(const void *left, const void *right)
{
    return compare_u64(((const struct range *)left)->start, ((const struct range *)right)->start);
}

static bool fill_relocation(struct relocation *relocation, struct seat *seats, size_t count)
{
    struct ranges *back = &relocation->back;

    qsort(seats, count, sizeof *seats, by_start);
    relocation->forth.list.count = back->list.count = 0;
    for (const struct seat *seat = seats; seat < seats + count; seat++) {
        const struct piece *piece = seat->piece;

        if (!ranges_set(&relocation->forth,
                        (struct range){ piece->start, piece->start + piece->size,
                                        .shift = seat->place - piece->start }) ||
            !LIST_ADD(back->list, ((struct range){ seat->place, seat->place + piece->size,
                                                   .shift = piece->start - seat->place })))
            return false;
    }
    if (!count)
        return true;
    qsort(back->list.items, count, sizeof *back->list.items, by_range_start);
    back->lowest = back->list.items[0].start;
    back->span = back->list.items[count - 1].end - back->lowest;
    return true;
}

enum status layout_apply(struct layout *layout, uint64_t number, struct trace *trace,
                         struct error *error)
{
    struct seat *seats = calloc(layout->pieces.count + 1, sizeof *seats);
    size_t count = 0;
    bool has_sufficed;

    if (!seats)
        return out_of_memory(error);
    for (size_t i = 0; i < layout->pieces.count; i++)
        if (layout->pieces.items[i].module < MOST_MODULES)
            seats[count++].piece = &layout->pieces.items[i];
    qsort(seats, count, sizeof *seats, by_place);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && area_of(seats[end].piece) == area_of(seats[first].piece))
            end++;
        seat_area(seats + first, end - first, number);
    }
    has_sufficed = fill_relocation(&layout->relocation, seats, count);
    free(seats);
    if (layout->stripped && layout->stripped <= trace_origin(trace).module_count)
        trace_add_notice(trace,
                         "%s is stripped, so --layouts moves its code as a whole, and a relink may "
                         "still change the result",
                         trace_origin(trace).modules[layout->stripped - 1].path);
    return has_sufficed ? trace_relocate(trace, &layout->relocation, error) : out_of_memory(error);
}

void layout_free(struct layout *layout)
{
    free(layout->pieces.items);
    free(layout->relocation.forth.list.items);
    free(layout->relocation.back.list.items);
    *layout = (struct layout){ 0 };
}
