/*
 * The tree of calling contexts, with each one's own counts. A context is a routine together with
 * the calls that led to it. Recursion is folded: a call that is already on the path hangs, as a
 * repeat, under the last one that was new. Each context thus keeps the set of calls on its stack.
 */
#ifndef PMUSIM_PROFILE_COUNTING_CONTEXTS_H
#define PMUSIM_PROFILE_COUNTING_CONTEXTS_H

#include "profile/counting/sites.h"

enum { ROOT_CONTEXT = 0, CONTEXT_BUCKET_BITS = 18, FOLD_BITS = 12 };

struct context {
    uint64_t pc; /* of the call; 0 if that is not known */
    uint32_t parent;
    uint32_t routine; /* NO_ROUTINE for the root and for an anchor */
    uint32_t next;    /* in its bucket */
    uint16_t depth;
    bool is_repeat;
    uint64_t calls;
};

/* Remembers where a call was hung that has no context under its own caller's. */
struct fold {
    uint64_t pc;
    uint32_t parent, routine, context;
};

struct contexts {
    struct context *items;
    uint64_t *counts[SITE_COUNT]; /* by context. Those that stay 0 are never touched */
    uint64_t *moved[SITE_COUNT];  /* what thinning took from under each, less what it put there */
    uint32_t count, limit, room;
    bool has_thinned, is_beyond_thinning;
    bool has_mixed_calls; /* calls of a routine from different places have merged */
    bool has_shortened;   /* some stack has lost frames from its middle */
    struct random random; /* for thinning */
    uint32_t buckets[1 << CONTEXT_BUCKET_BITS];
    struct fold folds[1 << FOLD_BITS];
};

void contexts_init(struct contexts *contexts, size_t limit, struct pool *pool);

uint32_t contexts_add(struct contexts *contexts, uint32_t parent, uint64_t pc, uint32_t routine);

/* These three are for building the tree anew. They leave the counts alone. */
void contexts_clear(struct contexts *contexts);
uint32_t contexts_append(struct contexts *contexts, struct context context);
uint32_t contexts_hang(struct contexts *contexts, uint32_t parent, uint64_t pc, uint32_t routine,
                       bool is_repeat);

/* A context that stands for callers which are not known yet. It gets its parent when they are. */
uint32_t contexts_new_anchor(struct contexts *contexts);

static inline uint64_t context_key(uint32_t parent, uint64_t pc, uint32_t routine)
{
    return pc + ((uint64_t)parent << 24) + ((uint64_t)routine << 44);
}

/* ROOT_CONTEXT if there is none. */
static inline uint32_t contexts_find(const struct contexts *contexts, uint32_t parent, uint64_t pc,
                                     uint32_t routine)
{
    uint32_t found =
        contexts->buckets[hash_to_bits(context_key(parent, pc, routine), CONTEXT_BUCKET_BITS)];

    while (found && (contexts->items[found].pc != pc || contexts->items[found].parent != parent ||
                     contexts->items[found].routine != routine))
        found = contexts->items[found].next;
    return found;
}

static inline uint32_t contexts_child(struct contexts *contexts, uint32_t parent, uint64_t pc,
                                      uint32_t routine)
{
    uint32_t found = contexts_find(contexts, parent, pc, routine);

    return LIKELY(found) ? found : contexts_add(contexts, parent, pc, routine);
}

#endif
