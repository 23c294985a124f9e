/* The first few dozen ops as text, with a column for each cycle, in the manner of llvm-mca. */
#ifndef PMUSIM_PIPEVIEW_TIMELINE_H
#define PMUSIM_PIPEVIEW_TIMELINE_H

#include "pipeview/labels.h"

#include <stdio.h>

enum { TIMELINE_ROWS = 48 };

/* All zeros is an empty one. */
struct timeline {
    size_t count;
    bool has_more; /* it was offered an op that it had no row for */
    struct timeline_row {
        struct passage passage;
        struct label label;
    } rows[TIMELINE_ROWS];
};

void timeline_add(struct timeline *self, const struct passage *passage, const struct label *label);
void timeline_write(const struct timeline *self, FILE *out);

#endif
