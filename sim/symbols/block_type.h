/* The type that a heap block holds, as far as DWARF tells at the call that allocated it. */
#ifndef PMUSIM_SYMBOLS_BLOCK_TYPE_H
#define PMUSIM_SYMBOLS_BLOCK_TYPE_H

#include "base/list.h"
#include "symbols/places.h"

#include <elfutils/libdw.h>

/* Keeps modules open. Set `pool`, which gets the texts, and the rest to zeros. */
struct type_finder {
    struct pool *pool;
    LIST(struct open_module *) modules;
};

/* A structure or a class. It lasts until its finder is closed. */
struct block_type {
    const char *name; /* NULL if none is known */
    uint64_t size;
    Dwarf_Die die;
};

struct allocating_call {
    const struct trace *trace;
    const struct place *place; /* of its last byte */
    uint32_t line;             /* of the user's own there; 0 in a library, or in a wrapper */
    uint64_t unit;             /* the largest number that divides the size of every block */
};

struct block_type block_type_at(struct type_finder *finder, const struct allocating_call *call);

/* Such as "range.low", for the byte at that offset in the type. NULL if it is padding. */
const char *block_type_field(const struct type_finder *finder, struct block_type type,
                             uint64_t offset);

void type_finder_close(struct type_finder *finder);

#endif
