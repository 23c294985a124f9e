#include "core/cursor.h"

static void set_ring(struct cursor *cursor, struct lookahead *ahead)
{
    cursor->ahead = ahead;
    cursor->ring = ahead ? ahead->ring : cursor->lone_op;
    cursor->mask = ahead ? ahead->mask : 0;
    cursor->end = (char *)cursor->ring + (cursor->mask + 1) * PREPARED_SIZE;
}

void cursor_init(struct cursor *cursor, void *lone_op)
{
    cursor->lone_op = lone_op;
    set_ring(cursor, NULL);
}

static void move(struct cursor *cursor, struct lookahead *ahead, uint64_t skew, uint64_t retired)
{
    struct op last = *(const struct op *)cursor_at(cursor, retired - 1);

    set_ring(cursor, ahead);
    cursor->skew = skew;
    *(struct op *)cursor_at(cursor, retired - 1) = last;
}

bool cursor_take_thread(struct cursor *cursor, struct core *core, uint64_t next, uint64_t retired)
{
    struct lookahead *ahead = lookahead_take(core);

    if (ahead)
        move(cursor, ahead, ahead->position - next, retired);
    return ahead != NULL;
}

void cursor_leave_thread(struct cursor *cursor, struct core *core, uint64_t next, uint64_t retired)
{
    uint64_t position = next + cursor->skew;

    move(cursor, NULL, 0, retired);
    lookahead_leave(core, position);
}

void cursor_pass_directive(struct cursor *cursor, uint64_t retired)
{
    move(cursor, cursor->ahead, cursor->skew + 1, retired);
}

uint64_t cursor_reach(const struct cursor *cursor, uint64_t next)
{
    struct lookahead *ahead = cursor->ahead;

    if (next + cursor->skew == ahead->ready && !lookahead_refill(ahead))
        return next;
    return ahead->ready - cursor->skew;
}
