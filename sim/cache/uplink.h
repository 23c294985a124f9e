/* A core's path to its L2, which its L1s, page walkers and write buffers share. */
#ifndef PMUSIM_CACHE_UPLINK_H
#define PMUSIM_CACHE_UPLINK_H

#include "kernel/fabric.h"
#include "stats/observer.h"

struct uplink {
    struct unit *from, *to;
    uint8_t core;
    uint32_t thread;          /* the one that is running */
    struct outbox *outbox;    /* NULL if no one observes */
    uint64_t far_processes;   /* a bit for each whose memory is on another node */
    struct ideal_core *ideal; /* NULL unless some cost is to be left out */
};

struct access {
    uint64_t address, pc;
    uint16_t size;
};

_Static_assert((int)PORT_CODE_WALK < REQUEST_PORTS, "each port has its positions");

/* Names the op that the next misses belong to, so that they find its call stack. */
ALWAYS_INLINE void uplink_set_position(const struct uplink *uplink, uint64_t op_number)
{
    if (uplink->outbox)
        uplink->outbox->position = (uint32_t)op_number;
}

/* Keeps that for the L2, where the request may miss much later. */
ALWAYS_INLINE void uplink_keep_position(const struct uplink *uplink, enum port port, unsigned tag)
{
    if (uplink->outbox)
        uplink->outbox->positions[port][tag] = uplink->outbox->position;
}

ALWAYS_INLINE void uplink_sign(const struct uplink *uplink, struct message *message)
{
    message->core = uplink->core;
    message->thread = uplink->thread;
}

ALWAYS_INLINE void uplink_send(const struct uplink *uplink, struct message *message)
{
    uplink_sign(uplink, message);
    unit_send(uplink->from, uplink->to, message, 0);
}

#endif
