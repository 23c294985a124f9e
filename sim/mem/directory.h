/* Which caches hold each line. It grows with the lines that they hold, so it never evicts. */
#ifndef PMUSIM_MEM_DIRECTORY_H
#define PMUSIM_MEM_DIRECTORY_H

#include "base/host_thread.h"
#include "base/random.h"

#include <stdbool.h>

struct directory_entry {
    uint64_t tag;     /* the line inverted; 0 is a free entry */
    uint64_t sharers; /* a bit for each cache */
    uint8_t owner;    /* one more than the sharer that must supply the data, or 0 */
    uint8_t busy;     /* not 0 while a transaction is working on the line */
    uint8_t state;    /* in an L3's directory: what its cluster may do with the line */
};

/* All zeros is an empty one. */
struct directory {
    struct directory_entry *entries;
    unsigned index_bits;
    uint64_t count, most;
};

bool directory_grow(struct directory *directory);
void directory_free(struct directory *directory);

/* Call it before each message, which may add an entry for each transaction. False without memory.
 */
static inline bool directory_make_room(struct directory *directory)
{
    return directory->count < directory->most || directory_grow(directory);
}

/* A tag is its line inverted, so that zeroed memory is an empty table. */
static inline uint64_t first_choice(const struct directory *directory, uint64_t tag)
{
    return hash_to_bits(tag, directory->index_bits);
}

/* Has the host fetch the line's place, and the next few. */
static inline void directory_expect(const struct directory *directory, uint64_t line)
{
    if (directory->entries) {
        const struct directory_entry *entry = &directory->entries[first_choice(directory, ~line)];

        fetch_soon(entry);
        fetch_soon((const char *)entry + 64);
    }
}

/* Makes an empty entry if there is none. The pointer lasts until the next directory_tidy(). */
struct directory_entry *directory_get(struct directory *directory, uint64_t line);

/* NULL if there is no entry. */
const struct directory_entry *directory_find(const struct directory *directory, uint64_t line);

/* Drops the entry if it says nothing. */
void directory_tidy(struct directory *directory, struct directory_entry *entry);

/*
 * Most lines are in one cache, which owns them. A second directory, `runs`, keeps those 64 to an
 * entry, whose `sharers` has a bit for each line. A large L3 then takes little of the host's
 * memory. These stand in for directory_get() and directory_tidy().
 */
enum { RUN_LINES = 64 };

struct directory_entry *directory_unfold(struct directory *directory, struct directory *runs,
                                         uint64_t line);
void directory_fold(struct directory *directory, struct directory *runs,
                    struct directory_entry *entry);

#endif
