/*
 * An op's shape is all of it but its address. A program has few, however long it runs, so a spool
 * holds a shape's number in place of the op.
 */
#ifndef PMUSIM_TRACE_SHAPES_H
#define PMUSIM_TRACE_SHAPES_H

#include "trace/op.h"

enum { NO_SHAPE, SHAPE_BITS = 17, MAX_SHAPES = 1 << SHAPE_BITS };

/* It starts as zeros, and is large, but only as much of it is touched as is used. */
struct shapes {
    uint32_t count;
    uint32_t slots[2 * MAX_SHAPES];
    struct op ops[MAX_SHAPES]; /* by number, each with address 0 */
};

/* NO_SHAPE for a directive, and for a new shape once there are too many. */
uint32_t shapes_number(struct shapes *shapes, const struct op *op);

#endif
