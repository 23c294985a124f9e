/* The contexts that a core has lately been in, by the positions of their ops. */
#ifndef PMUSIM_PROFILE_COUNTING_TIMELINE_H
#define PMUSIM_PROFILE_COUNTING_TIMELINE_H

#include "profile/counting/shadow_stack.h"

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

_Static_assert(LONGEST_HOLD + MOST_RETIRED_AT_ONCE <= TIMELINE_STRETCHES / 2,
               "no outbox holds a miss back until its stretch is forgotten");

static inline struct timeline_stretch *stretch_at(struct timeline *timeline, uint64_t number)
{
    return &timeline->stretches[number % TIMELINE_STRETCHES];
}

static inline bool comes_before(uint32_t position, uint32_t other)
{
    return (int32_t)(position - other) < 0;
}

static inline struct timeline_stretch *add_stretch(struct timeline *timeline, uint32_t position,
                                                   uint32_t context)
{
    struct timeline_stretch *stretch = stretch_at(timeline, timeline->end);

    timeline->positions[timeline->end++ % TIMELINE_STRETCHES] = position;
    stretch->context = context;
    return stretch;
}

static inline uint64_t first_kept(const struct timeline *timeline)
{
    return timeline->end - min_u64(timeline->end, TIMELINE_STRETCHES);
}

/* The timeline must not be empty. Its first stretch stands for all before it too. */
ALWAYS_INLINE uint64_t find_stretch(struct timeline *timeline, uint32_t position)
{
    const uint32_t *positions = timeline->positions;
    const uint64_t first = first_kept(timeline), end = timeline->end;
    uint64_t at = max_u64(timeline->cursor, first);

    while (comes_before(position, positions[at % TIMELINE_STRETCHES]) && at > first)
        at--;
    while (++at < end && !comes_before(position, positions[at % TIMELINE_STRETCHES]))
        continue;
    return timeline->cursor = at - 1;
}

/* For when positions change their meaning. The ring's start is likely to be in the host's cache. */
static inline void restart_timeline(struct timeline *timeline, bool is_timed)
{
    const uint64_t last = (timeline->end - 1) % TIMELINE_STRETCHES;

    timeline->positions[0] = timeline->positions[last];
    timeline->stretches[0] = timeline->stretches[last];
    timeline->cursor = 0;
    timeline->end = timeline->end > 0;
    timeline->is_timed = is_timed;
    timeline->early.count = 0;
    timeline->stack = NULL;
}

#endif
