/*
 * Counts by calling context. Stacks move as ops retire, but misses come earlier or later, and out
 * of order. So each core keeps a timeline of its contexts, and a miss finds its own by its op's
 * position.
 */
#ifndef PMUSIM_PROFILE_COUNTING_STACKS_H
#define PMUSIM_PROFILE_COUNTING_STACKS_H

#include "profile/counting/timeline.h"
#include "settings/settings.h"

struct stacks {
    struct observer observer;
    struct call_follower follower;
    const struct sites *sites;
    struct kernel_settings prices;
    LIST(struct shadow_stack *) threads;
    unsigned core_count;
    struct timeline *timelines;
    /* For whoever else keeps numbers of contexts. It is given the new one of each. */
    void (*on_renumbering)(void *owner, const uint32_t *numbers);
    void *owner;
    struct call_space space;
};

/* NULL if no trace is a recording. The caller attaches its `observer` and its `follower`. */
struct stacks *stacks_new(const struct settings *settings, const struct sites *sites,
                          struct trace *const *traces, size_t trace_count, struct pool *pool);

/* Takes in the modules that a live trace has gained. */
void stacks_load_modules(struct stacks *stacks, struct trace *const *traces, size_t trace_count);

/* That of the op at a miss's or a stall's position. False if it has yet to retire. */
bool stacks_find_context(struct stacks *stacks, unsigned core, uint32_t position, uint64_t pc,
                         uint32_t *context);

/* Between batches: thins the contexts out if they have reached their limit. */
void stacks_make_room(struct stacks *stacks);

/* Takes NULL. */
void stacks_free(struct stacks *stacks);

#endif
