/*
 * Functional mode a basic block at a time. All that follows from a block's code alone is worked out
 * once. A run of the block then queues its accesses, predicts its branch and adds one
 * to a count, which is turned into statistics only when they are next needed.
 */
#ifndef PMUSIM_FUNCTIONAL_BLOCKS_H
#define PMUSIM_FUNCTIONAL_BLOCKS_H

#include "base/list.h"
#include "core/core.h"

struct prepared_block;

struct block_use {
    struct prepared_block *block;
    struct core *core;
};

struct prepared_blocks {
    struct prepared_block **by_token[MAX_PROCESSES];
    size_t token_counts[MAX_PROCESSES];
    uint8_t *arena;
    size_t used, tallied; /* bytes, from its start and from its end */
    LIST(struct block_use) uncounted;
};

/*
 * Runs the thread's next blocks until one cannot be prepared or would start more than `allowed`
 * instructions. Returns how many it started. The thread's span of ops must be used up.
 */
uint64_t blocks_run(struct prepared_blocks *blocks, struct core *core, uint64_t allowed);

/* Brings the statistics up to date. The access queue must be drained. */
void blocks_count(struct prepared_blocks *blocks);

/* Tells the observers of all the runs that have been counted. */
void blocks_tell(struct prepared_blocks *blocks, const struct observer_set *observers);

void blocks_free(struct prepared_blocks *blocks);

#endif
