/*
 * Where a core is in its thread's ring of prepared ops. A core numbers its ops without a gap,
 * whatever threads and directives come between them. Below, `next` is the number that the next op
 * will get, and `retired` is the count of those that have retired.
 */
#ifndef PMUSIM_CORE_CURSOR_H
#define PMUSIM_CORE_CURSOR_H

#include "core/lookahead.h"

struct cursor {
    void *ring, *end;
    uint64_t mask, skew;     /* an op's number, plus the skew, is its number in the ring */
    struct lookahead *ahead; /* the thread's, or NULL */
    void *lone_op;           /* the ring, while there is no thread */
};

static inline void *cursor_at(const struct cursor *cursor, uint64_t number)
{
    return (char *)cursor->ring + ((number + cursor->skew) & cursor->mask) * PREPARED_SIZE;
}

/* `lone_op` is a prepared op of the engine's. */
void cursor_init(struct cursor *cursor, void *lone_op);

/* These three take the last op retired along, since stalls may yet be put down to it. */
bool cursor_take_thread(struct cursor *cursor, struct core *core, uint64_t next, uint64_t retired);
void cursor_leave_thread(struct cursor *cursor, struct core *core, uint64_t next, uint64_t retired);
void cursor_pass_directive(struct cursor *cursor, uint64_t retired);

/* The number after the ops that are ready, which is `next` if thread_peek() would give NULL. */
uint64_t cursor_reach(const struct cursor *cursor, uint64_t next);

#endif
