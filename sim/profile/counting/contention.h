/*
 * One core's record of the lines that it fights over. Each core has its own, so that what is kept
 * and what is displaced does not depend on the order in which cores run on the host.
 */
#ifndef PMUSIM_PROFILE_COUNTING_CONTENTION_H
#define PMUSIM_PROFILE_COUNTING_CONTENTION_H

#include "base/bits.h"
#include "profile/counting/block_map.h"

enum { LOST_LINES = 4096, USE_SETS = 512, USE_WAYS = 8, LINE_USES = USE_SETS * USE_WAYS };

/* One instruction's use of certain bytes. */
struct line_use {
    uint64_t address; /* physical, until the run is over */
    uint64_t key;     /* of its site */
    struct block_byte byte;
    uint32_t thread;
    uint16_t size;
    bool write;
    uint64_t transfers, count; /* `count` includes the transfers, and is 0 in an empty entry */
};

struct contention {
    bool has_uses;
    uint64_t lost[LOST_LINES]; /* direct-mapped: lost_mark() of lines that others' writes took */
    struct line_use uses[LINE_USES];
};

/* When its set is full, a new use displaces the rarest. */
void contention_note(struct contention *contention, const struct line_use *use, bool is_transfer);

/* Never 0, so that zeroed memory marks no line, not even line 0. */
static inline uint64_t lost_mark(uint64_t line)
{
    return ~line;
}

static inline void contention_note_loss(struct contention *contention, uint64_t line)
{
    contention->lost[line % LOST_LINES] = lost_mark(line);
}

/* The line is being fetched. True if another core had taken it. */
static inline bool contention_take_back(struct contention *contention, uint64_t line)
{
    if (LIKELY(contention->lost[line % LOST_LINES] != lost_mark(line)))
        return false;
    contention->lost[line % LOST_LINES] = 0;
    return true;
}

#endif
