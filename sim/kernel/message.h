/* All that units say to each other. The memory messages serve between any two levels. */
#ifndef PMUSIM_KERNEL_MESSAGE_H
#define PMUSIM_KERNEL_MESSAGE_H

#include <stdbool.h>
#include <stdint.h>

enum message_kind {
    /* Towards memory. */
    MESSAGE_READ,
    MESSAGE_READ_EXCLUSIVE, /* also an upgrade, when the sender turns out to hold the line */
    MESSAGE_WRITE_UNCACHED, /* drops every cached copy and writes DRAM */
    MESSAGE_EVICT,          /* state: what the sender held */
    MESSAGE_BUS_LOCK,       /* value: cycles. Only counted: it holds no one else up */
    MESSAGE_ATOMIC,         /* core to home, of a locked operation. Likewise */
    MESSAGE_PROBE_REPLY,    /* state: what the sender held before the probe */

    /* GPU to home, answered by MESSAGE_FILL or MESSAGE_WRITE_DONE. The GPU is never a sharer. */
    MESSAGE_SNOOPED_READ,
    MESSAGE_SNOOPED_WRITE,
    MESSAGE_UNSNOOPED_READ,
    MESSAGE_UNSNOOPED_WRITE,

    /* Away from memory. */
    MESSAGE_FILL, /* state: what is granted; source */
    MESSAGE_WRITE_DONE,
    MESSAGE_PROBE_SHARE,
    MESSAGE_PROBE_INVALIDATE,

    /* Core to scheduler. */
    MESSAGE_THREAD_BARRIER,  /* address: the barrier */
    MESSAGE_THREAD_WAIT,     /* address: the other thread; value: its signal count; state: why */
    MESSAGE_THREAD_AFFINITY, /* address: the cores that it may run on */
    MESSAGE_THREAD_SIGNAL,
    MESSAGE_THREAD_YIELDED,
    MESSAGE_THREAD_PAUSED, /* has run its --skip or --warmup */
    MESSAGE_THREAD_ENDED,

    /* From outside the machine to the scheduler. */
    MESSAGE_THREAD_ROUSE,

    /* Scheduler to core. */
    MESSAGE_THREAD_RUN,
    MESSAGE_THREAD_PREEMPT,

    /* Measurement. */
    MESSAGE_REGION_ENTER, /* address: the region */
    MESSAGE_REGION_LEAVE,
    MESSAGE_REGISTER_READ,  /* address: the MSR */
    MESSAGE_REGISTER_WRITE, /* address, value */
    MESSAGE_CONFIGURE,      /* address: a selector MSR; thread: the indexes; value: its order */
    MESSAGE_REGISTER_REPLY, /* value, note; state: whether it faulted */
    MESSAGE_SUBSCRIBE,      /* L2 statistics wanted: address for the sender's, value for anyone's */
    MESSAGE_SIGNAL,         /* tag: the signal; value: how many */
    MESSAGE_SIGNAL_LEVEL,   /* tag: the signal; value: the change in its count for each cycle */

    /* Core to GPU and back. */
    MESSAGE_GPU_DIRECTIVE, /* state: which; address, value: its operands; tag: the process */
    MESSAGE_GPU_ANSWER,    /* value, note */

    MESSAGE_TIMER, /* a unit's note to itself */
};

enum line_state { INVALID, SHARED, EXCLUSIVE, OWNED, MODIFIED };

/* Which part of a core is asking. The first two hold lines. */
enum port { PORT_DATA, PORT_CODE, PORT_DATA_WALK, PORT_CODE_WALK };

enum cause {
    CAUSE_DEMAND,
    CAUSE_L1_PREFETCH,
    CAUSE_SOFTWARE_PREFETCH,
    CAUSE_L2_PREFETCH,
    CAUSE_OWN_STORE, /* of a probe: the core is writing to its own code */

    /* Of a probe from home. The first three ask the owner for its data. */
    CAUSE_SHARED_FORWARD, /* for a reader */
    CAUSE_FORWARD,        /* for a writer */
    CAUSE_FLUSH,          /* for memory, ahead of an uncached write */
    CAUSE_INVALIDATION,   /* also of any probe to an L1 for a line that another wants */
};

/* Where a fill's data, or its permission, came from. Nearest first. */
enum source {
    SOURCE_L2,
    SOURCE_L3,           /* the cluster's */
    SOURCE_SAME_CLUSTER, /* another L2 under that L3 */
    SOURCE_OTHER_MODULE, /* a cache beyond the northbridge */
    SOURCE_DRAM,
};

struct message {
    uint64_t cycle; /* of arrival, on the receiver's clock */
    union {
        uint64_t address; /* physical; a request's first byte */
        const char *note;
    };
    union {
        uint64_t pc; /* of the instruction behind a request */
        uint64_t value;
    };
    uint32_t thread;
    uint16_t size; /* of a request, in bytes */
    uint16_t tag;  /* the asker's own handle, which the answer repeats */
    uint8_t kind, sender;
    uint8_t core; /* on whose behalf */
    uint8_t port, cause, state, source;
    bool was_modified; /* a fill's line, in another core's cache */
};

/*
 * Copies all but `cycle`. A host stalls on a wide read of what it has just written a byte at a
 * time, so the fields go one by one; `volatile` keeps the compiler from joining them.
 */
static inline void message_write(volatile struct message *place, const struct message *message,
                                 uint8_t sender)
{
    place->address = message->address;
    place->pc = message->pc;
    place->thread = message->thread;
    place->size = message->size;
    place->tag = message->tag;
    place->kind = message->kind;
    place->sender = sender;
    place->core = message->core;
    place->port = message->port;
    place->cause = message->cause;
    place->state = message->state;
    place->source = message->source;
    place->was_modified = message->was_modified;
}

static inline bool is_dirty(unsigned state)
{
    return state >= OWNED;
}

static inline bool is_writable(unsigned state)
{
    return state == EXCLUSIVE || state == MODIFIED;
}

#endif
