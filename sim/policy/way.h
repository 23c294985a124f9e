/* One entry of a set-associative array. Each field has one owner, which alone writes it. */
#ifndef PMUSIM_POLICY_WAY_H
#define PMUSIM_POLICY_WAY_H

#include "kernel/message.h"

/* Whom an access to a cache is for, in a message's terms. Only plug-ins look at it. */
struct requester {
    uint64_t pc;
    uint8_t core, port, cause, kind; /* an L1 leaves out the core */
};

static inline struct requester requester_of(const struct message *message)
{
    return (struct requester){ message->pc, message->core, message->port, message->cause,
                               message->kind };
}

struct way {
    uint64_t tag;         /* tags.h's: the key inverted, so that zeroed memory is an empty array */
    uint64_t used;        /* replacement.h's: when, on the array's own clock; 0 if empty */
    union {               /* the array's user's */
        uint64_t payload; /* a frame or a branch target */
        struct {
            union {
                uint32_t holders; /* L2: the L1s with a copy */
                struct {
                    uint16_t shortcut; /* L1: the place of any shortcuts to it */
                    uint16_t in_l2;    /* L1: a hint of its way there */
                };
            };
            union {
                struct {
                    union {
                        uint8_t owner; /* L2: one more than the holder that may be newer, or 0 */
                        uint8_t watch; /* L1: non-zero while an observer wants to see its hits */
                    };
                    uint8_t prefetched; /* enum prefetch_mark */
                    uint8_t state;      /* enum line_state */
                    uint8_t busy;       /* non-zero keeps a cache line from being a victim */
                };
                uint32_t status; /* all four, so that one comparison can test them */
            };
        };
    };
};

#endif
