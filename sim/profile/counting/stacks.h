/*
 * Counts by calling context. Stacks move as ops retire, but misses come earlier or later, and out
 * of order. So each core keeps a timeline of its contexts, and a miss finds its own by its op's
 * position.
 */
#ifndef PMUSIM_PROFILE_COUNTING_STACKS_H
#define PMUSIM_PROFILE_COUNTING_STACKS_H

#include "profile/counting/shadow_stack.h"
#include "settings/settings.h"

enum { TIMELINE_STRETCHES = 1 << 13 };

/* Ops that ran in one context. */
struct timeline_stretch {
    uint32_t context;
    /* The rest is kept only with time. */
    uint32_t instruction; /* its first, counted like positions */
    uint32_t start, size; /* of the routine's span, cut short */
};

struct charge {
    uint64_t pc, amount;
    uint32_t position;
    enum site_count count;
};

struct timeline {
    uint64_t end;    /* counts the stretches, of which the last TIMELINE_STRETCHES are kept */
    uint64_t cursor; /* the one last found */
    uint32_t retired, instructions;
    bool is_timed;
    const struct outbox *outbox;
    struct shadow_stack *stack;             /* of the last stretch; NULL if that has ended */
    struct routine_span span;               /* the pcs that go on with it */
    uint64_t slot;                          /* the last access's address */
    LIST(struct charge) early;              /* for ops that have yet to retire */
    uint32_t positions[TIMELINE_STRETCHES]; /* of each one's first op; they wrap */
    struct timeline_stretch stretches[TIMELINE_STRETCHES];
};

struct stacks {
    struct observer observer;
    struct call_follower follower;
    const struct sites *sites;
    struct kernel_settings prices;
    LIST(struct shadow_stack *) threads;
    unsigned core_count;
    struct timeline *timelines;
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

/* Takes NULL. */
void stacks_free(struct stacks *stacks);

#endif
