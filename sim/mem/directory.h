/* Which L2s hold each line. It has room for every line that they can hold, so it never evicts. */
#ifndef PMUSIM_MEM_DIRECTORY_H
#define PMUSIM_MEM_DIRECTORY_H

#include "base/pool.h"

#include <stdint.h>

struct directory_entry {
    uint64_t tag;     /* the line inverted; 0 is a free entry */
    uint16_t sharers; /* a bit for each L2 */
    uint8_t owner;    /* one more than the sharer that must supply the data, or 0 */
    bool busy;        /* a transaction is working on the line */
};

struct directory {
    struct directory_entry *entries;
    unsigned index_bits;
};

void directory_init(struct directory *directory, struct pool *pool, uint64_t most_lines);

/* Makes an empty entry if there is none. The pointer lasts until the next directory_tidy(). */
struct directory_entry *directory_get(struct directory *directory, uint64_t line);

/* NULL if there is no entry. */
const struct directory_entry *directory_find(const struct directory *directory, uint64_t line);

/* Drops the entry if it says nothing. */
void directory_tidy(struct directory *directory, struct directory_entry *entry);

#endif
