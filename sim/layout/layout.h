/*
 * Lays a recording's modules out afresh. Each is cut into pieces, and a piece's place comes from
 * its name and the layout's number, so no result depends on where the linker put it.
 */
#ifndef PMUSIM_LAYOUT_LAYOUT_H
#define PMUSIM_LAYOUT_LAYOUT_H

#include "base/map.h"
#include "symbols/image.h"
#include "trace/relocation.h"

/* A function, a variable, an entry of a PLT or a GOT, a section, or a whole system library. */
struct piece {
    uint64_t start, size; /* in the trace */
    uint64_t name;        /* a hash */
    uint64_t alignment;
    uint32_t module; /* counted in the order of loading */
    bool is_code;
    bool is_background; /* it stands for whatever in it no other piece has */
};

/* All zeros is an empty one. */
struct layout {
    LIST(struct piece) pieces;
    struct relocation relocation;
    size_t stripped; /* one more than the index of a module that lacks symbols, or 0 */
};

/* Reads the trace's modules, which must be as they were recorded. */
enum status layout_survey(struct layout *layout, const struct trace *trace, struct error *error);

/* Moves a trace that is newly opened. No trace that it moved before may be read again. */
enum status layout_apply(struct layout *layout, uint64_t number, struct trace *trace,
                         struct error *error);

void layout_free(struct layout *layout);

/* By ELF address: the alignment that was asked for, or 1, wherever DWARF is able to say. */
bool find_asked_alignments(const struct image *image, struct map *alignments);

#endif
