/* A hash table with linear probing, kept under two thirds full. */
#include "mem/directory.h"

#include "base/bits.h"
#include "cache/protocol.h"

#include <stdlib.h>

enum { FIRST_INDEX_BITS = 12 }; /* its spare third has room for any unit's transactions */

static struct directory_entry *place_of(const struct directory *directory, uint64_t line)
{
    uint64_t index = first_choice(directory, ~line);

    while (directory->entries[index].tag && directory->entries[index].tag != ~line)
        index = (index + 1) & low_bits(directory->index_bits);
    return &directory->entries[index];
}

bool directory_grow(struct directory *directory)
{
    struct directory old = *directory;
    unsigned bits = old.entries ? old.index_bits + 1 : FIRST_INDEX_BITS;
    struct directory_entry *entries = calloc(bit(bits), sizeof *entries);

    if (!entries)
        return false;
    *directory = (struct directory){ entries, bits, old.count, bit(bits) * 2 / 3 };
    for (uint64_t i = 0; old.entries && i < bit(old.index_bits); i++)
        if (old.entries[i].tag)
            *place_of(directory, ~old.entries[i].tag) = old.entries[i];
    free(old.entries);
    return true;
}

void directory_free(struct directory *directory)
{
    free(directory->entries);
}

struct directory_entry *directory_get(struct directory *directory, uint64_t line)
{
    struct directory_entry *entry = place_of(directory, line);

    directory->count += !entry->tag;
    entry->tag = ~line;
    return entry;
}

const struct directory_entry *directory_find(const struct directory *directory, uint64_t line)
{
    const struct directory_entry *entry = directory->entries ? place_of(directory, line) : NULL;

    return entry && entry->tag ? entry : NULL;
}

/* How many probes lead from one place to another, round the end of the table if need be. */
static uint64_t distance(uint64_t from, uint64_t to, uint64_t mask)
{
    return (to - from) & mask;
}

void directory_tidy(struct directory *directory, struct directory_entry *entry)
{
    struct directory_entry *entries = directory->entries;
    uint64_t mask = low_bits(directory->index_bits), hole = (uint64_t)(entry - entries);

    if (entry->sharers || entry->busy)
        return;
    directory->count--;
    /* Later entries that probed past the hole move back into it. */
    for (uint64_t i = (hole + 1) & mask; entries[i].tag; i = (i + 1) & mask) {
        if (distance(first_choice(directory, entries[i].tag), i, mask) >= distance(hole, i, mask)) {
            entries[hole] = entries[i];
            hole = i;
        }
    }
    entries[hole] = (struct directory_entry){ 0 };
}

struct directory_entry *directory_unfold(struct directory *directory, struct directory *runs,
                                         uint64_t line)
{
    struct directory_entry *entry = directory_get(directory, line), *run;

    if (entry->sharers || entry->busy)
        return entry;
    run = place_of(runs, line / RUN_LINES);
    if (run->sharers & bit(line % RUN_LINES)) {
        entry->owner = run->owner;
        entry->sharers = owner_mask(run->owner);
        run->sharers ^= bit(line % RUN_LINES);
        directory_tidy(runs, run);
    }
    return entry;
}

void directory_fold(struct directory *directory, struct directory *runs,
                    struct directory_entry *entry)
{
    if (entry->owner && entry->sharers == owner_mask(entry->owner) && !entry->busy) {
        uint64_t line = ~entry->tag;
        struct directory_entry *run = directory_get(runs, line / RUN_LINES);

        if (!run->sharers || run->owner == entry->owner) {
            run->owner = entry->owner;
            run->sharers |= bit(line % RUN_LINES);
            entry->sharers = 0;
        }
    }
    directory_tidy(directory, entry);
}
