/*
 * Makes room in a full tree of contexts. Light subtrees that begin with the same call are put
 * together, under the caller of one of them, which is drawn by weight. So each stack gets its due
 * on average, and `moved` keeps what puts the callers' inclusive counts right again.
 */
#ifndef PMUSIM_PROFILE_COUNTING_THINNING_H
#define PMUSIM_PROFILE_COUNTING_THINNING_H

#include "profile/counting/contexts.h"

static inline bool contexts_need_thinning(const struct contexts *contexts)
{
    return contexts->count >= contexts->limit && !contexts->is_beyond_thinning;
}

/*
 * A context that is held keeps its callers. Returns the new number of each old one, which the
 * caller frees; or NULL when out of memory, and then nothing has changed.
 */
uint32_t *contexts_thin(struct contexts *contexts, const bool *is_held);

#endif
