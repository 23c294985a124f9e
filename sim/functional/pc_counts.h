/*
 * How often one core has run each instruction since its observers were last told, for the ops that
 * come in no prepared block. It is a direct-mapped cache that belongs to the front half. Only the
 * back half may call observers meanwhile, so what the cache displaces goes through the queue.
 */
#ifndef PMUSIM_FUNCTIONAL_PC_COUNTS_H
#define PMUSIM_FUNCTIONAL_PC_COUNTS_H

#include "functional/access_queue.h"
#include "stats/observer.h"

enum { PC_COUNT_PLACES = UINT16_MAX + 1 }; /* a pc's low 16 bits are its place */

struct pc_count {
    uint64_t pc, times;
};

struct pc_counts {
    size_t used_count;
    uint16_t used[PC_COUNT_PLACES]; /* the places whose `times` is not 0 */
    struct pc_count places[PC_COUNT_PLACES];
};

/* May queue a note at `out`. Returns the next entry. */
static inline struct queued *pc_counts_add(struct pc_counts *counts, uint64_t pc,
                                           struct queued *out)
{
    struct pc_count *place = &counts->places[(uint16_t)pc];

    if (UNLIKELY(place->pc != pc || !place->times)) {
        if (place->times)
            *out++ = queued_note(NOTE_INSTRUCTIONS, place->times, place->pc);
        else
            counts->used[counts->used_count++] = (uint16_t)pc;
        *place = (struct pc_count){ .pc = pc };
    }
    place->times++;
    return out;
}

/* Once the queue is drained. */
static inline void pc_counts_tell(struct pc_counts *counts, const struct outbox *outbox)
{
    while (counts->used_count) {
        struct pc_count *place = &counts->places[counts->used[--counts->used_count]];

        outbox_executed(outbox, place->pc, place->times);
        place->times = 0;
    }
}

#endif
