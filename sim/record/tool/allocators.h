/*
 * The functions that allocate and free, by where they start.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef PMUSIM_RECORD_TOOL_ALLOCATORS_H
#define PMUSIM_RECORD_TOOL_ALLOCATORS_H

#include "record/tool/tool.h"

/* What a function's first arguments are, counted from 1; 0 is none. */
struct allocator {
    const HChar *name;
    UChar size, count; /* the block has their product in bytes */
    UChar freed;
    UChar result; /* where the block's address is stored, if it is not returned */
};

/* NULL unless one starts there. */
const struct allocator *allocator_at(Addr pc);

#endif
