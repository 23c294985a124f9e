/*
 * The times at which each op passes a core's stages. They are read off the state that each cycle
 * leaves, on the path of counters that watch every cycle, so other runs pay nothing for them.
 */
#ifndef PMUSIM_CORE_PASSAGE_H
#define PMUSIM_CORE_PASSAGE_H

#include "core/core.h"

/* The last two are no ops, but what a flush throws away. They have only a first and a last time. */
enum passage_kind { PASSAGE_OP, PASSAGE_WRONG_PATH, PASSAGE_ORDER_FLUSH };

/* In order of time. An op with no access has the same for the third as for the fourth. */
enum moment { AT_FETCH, AT_DISPATCH, AT_ADDRESS, AT_ISSUE, AT_DONE, AT_RETIREMENT, MOMENT_COUNT };

enum { MOST_PRODUCERS = OP_SOURCES + 1 }; /* and a store */

struct passage {
    struct op op;    /* an engine may have overwritten its registers */
    uint64_t number; /* among its core's ops. A flush has that of the op before it */
    uint64_t cycles[MOMENT_COUNT];
    uint32_t thread, process;
    uint32_t wrong_fetches; /* after a mispredicted branch */
    uint16_t latency;       /* of its computation */
    /* So many ops back, and still in the window at its dispatch. Its address needs the first. */
    uint16_t producers[MOST_PRODUCERS];
    uint8_t producer_count, address_producer_count;
    uint8_t core, kind;
    bool has_missed; /* it waited for a line or a page walk */
};

/* Hears of each measured op as it retires, and of each flush. */
struct passage_listener {
    void (*on_passage)(struct passage_listener *self, const struct passage *passage);
};

struct passage_watch {
    const struct core *core;
    struct passage_listener *listener;
    uint64_t fetched, dispatched, retired; /* the ops that have been seen to get so far */
    uint64_t wrong_fetches, flushed_until; /* likewise */
    uint64_t writers[UINT8_MAX + 1];       /* by register: one more than an op's number */
    uint64_t mask;
    struct passage ring[];
};

/* For a core that has yet to be timed. NULL if the pool has run out. */
struct passage_watch *passage_watch_start(struct core *core, struct passage_listener *listener,
                                          struct pool *pool);

/* NEVER if no op is in flight. */
uint64_t passage_oldest_fetch(const struct passage_watch *watch);

static inline struct passage *passage_at(struct passage_watch *watch, uint64_t number)
{
    return &watch->ring[number & watch->mask];
}

/* After each cycle, an engine calls these in this order, each for the next op to take the step. */
void passage_fetch(struct passage_watch *watch, const struct op *op, uint64_t latency,
                   uint64_t cycle);
void passage_count_wrong_fetches(struct passage_watch *watch);
void passage_retire(struct passage_watch *watch, uint64_t cycle); /* once it has AT_DONE */
struct passage *passage_dispatch(struct passage_watch *watch, uint64_t cycle);

/* For an op that has just been dispatched: one at a time, or all from its registers and address. */
void passage_add_producer(const struct passage_watch *watch, struct passage *passage,
                          uint64_t distance);
void passage_find_producers(struct passage_watch *watch, struct passage *passage);

/* Dispatch is held until then, because a load went too soon. */
void passage_note_order_flush(struct passage_watch *watch, uint64_t cycle, uint64_t until);

#endif
