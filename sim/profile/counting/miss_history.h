/* Hill's three kinds of miss: what one L1D has ever held, and what it would with any way free. */
#ifndef PMUSIM_PROFILE_COUNTING_MISS_HISTORY_H
#define PMUSIM_PROFILE_COUNTING_MISS_HISTORY_H

#include "policy/tags.h"
#include "profile/counting/sites.h"

struct miss_history {
    struct map used;   /* by group of 64 lines: a bit for each */
    struct tags ideal; /* fully associative, with LRU */
};

struct miss_history *miss_history_new(uint64_t lines, struct pool *pool);
void miss_history_free(struct miss_history *history);

/* Call it for every demand look-up. Returns the kind that a miss would be. */
enum site_count miss_history_use(struct miss_history *history, uint64_t line, struct pool *pool);

/* The line has been invalidated. */
void miss_history_forget(struct miss_history *history, uint64_t line);

#endif
