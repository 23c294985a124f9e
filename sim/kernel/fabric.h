/*
 * Units and the links between them. Units share nothing but messages, which take at least a cycle
 * and are delivered in order of (cycle, sender, order of sending). A unit may therefore run ahead
 * to its horizon: the first cycle at which anything not yet sent could reach it.
 */
#ifndef PMUSIM_KERNEL_FABRIC_H
#define PMUSIM_KERNEL_FABRIC_H

#include "base/bits.h"
#include "base/error.h"
#include "kernel/clock.h"
#include "kernel/kernel.h"
#include "kernel/queue.h"

#include <stdatomic.h>

enum pace {
    PACE_AHEAD,    /* wake only for work, and run to the horizon */
    PACE_LOCKSTEP, /* wake on every cycle, and run just that one */
    PACE_INSTANT,  /* no time: fabric_settle() delivers messages in order of sending */
};

/* In the sender's cycles. */
struct link {
    uint32_t latency;
    bool crosses_clocks;
    uint64_t
        way_back; /* the least time, after a message arrives, until it could have an effect here */
};

struct unit {
    /* Handles one message at cycle `now`. */
    void (*receive)(struct unit *unit, const struct message *message);
    /*
     * Runs from `now` until the horizon, taking its own messages, and sets `next_work`.
     * NULL for a unit that acts only on messages.
     */
    void (*advance)(struct unit *unit);
    /* Has the host fetch what a message about this address will need. May be NULL. */
    void (*expect)(const struct unit *unit, uint64_t address);

    struct fabric *fabric;
    struct clock clock;
    uint64_t now;
    uint64_t horizon;    /* sending a message may bring it closer */
    uint64_t next_work;  /* the next cycle that it needs if no message comes, or NEVER */
    uint64_t next_mail;  /* the cycle of the first message in the inbox, or NEVER */
    uint64_t next_wake;  /* the earlier of those two */
    uint64_t busy_until; /* the cycle after its last real work; the unit keeps this */
    struct queue inbox;
    uint8_t id;
    const struct unit *group; /* units that name the same one may run in each other's turn */
    uint64_t told_time;       /* of the wake-up that the kernel has for it, or NEVER */
    uint8_t awake_place;      /* in the fabric's list, while `next_wake` is not NEVER */
    bool is_woken;
    struct link links[KERNEL_MAX_UNITS];
};

struct wake {
    uint64_t time;
    uint8_t id;
};

struct fabric {
    enum pace pace;
    unsigned unit_count;
    unsigned awake_count, woken_count;
    bool measured;        /* `distance` is filled in */
    struct queue instant; /* for PACE_INSTANT; each message's `cycle` names its receiver */
    uint64_t until;       /* no cycle runs that starts at this time or later; at first NEVER */
    struct unit *active;  /* the one that is running, or NULL */
    struct message lost;  /* the place of what is sent when memory has run out */
    atomic_bool failed;   /* either of functional mode's host threads may stop the run */
    struct error error;   /* the first thing that went wrong; to be read once both are still */

    struct unit *units[KERNEL_MAX_UNITS];
    struct wake awake[KERNEL_MAX_UNITS];  /* the units with something to do, in no order */
    struct unit *woken[KERNEL_MAX_UNITS]; /* those whose wake the kernel has yet to hear of */
    uint64_t distance[KERNEL_MAX_UNITS][KERNEL_MAX_UNITS]; /* [to][from]: the least picoseconds */
};

void fabric_add(struct fabric *fabric, struct unit *unit, uint64_t hertz);
void fabric_link(struct unit *from, struct unit *to, uint64_t cycles);
void fabric_free(struct fabric *fabric);

/* Runs under the kernel until no unit has anything to do before `until`. It may be called again. */
enum status fabric_run(struct fabric *fabric, struct error *error);

/*
 * The rest of the program may act on a fabric between runs, or while the active unit waits for it.
 * These are the time of the latest cycle that any unit has begun, and the time before which every
 * unit has done all that it will.
 */
uint64_t fabric_front(const struct fabric *fabric);
uint64_t fabric_rear(const struct fabric *fabric);

/* Between runs: when it next has something to do, or NEVER. */
uint64_t fabric_next_work(const struct fabric *fabric);

/* After such an act, or a change of `until`: the active unit's horizon no longer holds. */
void fabric_disturb(struct fabric *fabric);

/* For PACE_INSTANT: delivers messages until there are none. */
void fabric_settle(struct fabric *fabric);

/* Stops the run. Only the first failure is kept. */
void fabric_fail(struct fabric *fabric, const struct error *error);
void fabric_fail_for_memory(struct fabric *fabric);

static inline bool fabric_has_failed(const struct fabric *fabric)
{
    return atomic_load_explicit(&fabric->failed, memory_order_relaxed);
}

/* For a message that should reach a queue: stops the run if memory has run out. */
void unit_enqueue(struct unit *unit, struct queue *queue, const struct message *message);

static inline bool fabric_is_settled(const struct fabric *fabric)
{
    return fabric->pace == PACE_INSTANT && !queue_length(&fabric->instant);
}

/* For unit_send(): the message's place in its queue, with only `cycle` set. */
struct message *unit_make_place(struct unit *from, struct unit *to, uint64_t delay);

/* The message leaves `delay` cycles from now, and then crosses the link. */
ALWAYS_INLINE void unit_send(struct unit *from, struct unit *to, const struct message *message,
                             uint64_t delay)
{
    message_write(unit_make_place(from, to, delay), message, from->id);
}

/* Puts a message straight into an inbox: a unit's own, or any before the run starts. */
void unit_post(struct unit *to, const struct message *message, uint64_t cycle);

/* Between timed runs. Such messages come last in their cycle, in the order of their values. */
void unit_post_from_outside(struct unit *to, const struct message *message, uint64_t cycle);

/* Receives the messages that are due now. */
void unit_take_mail(struct unit *unit);

/* Queues for a resource from `delay` cycles on, holds it for `busy`, and returns the new delay. */
static inline uint64_t unit_reserve(const struct unit *unit, uint64_t *free_at, uint64_t delay,
                                    uint64_t busy)
{
    uint64_t start = max_u64(unit->now + delay, *free_at);

    if (unit->fabric->pace == PACE_INSTANT)
        return 0;
    *free_at = start + busy;
    return start - unit->now;
}

/* The same for a resource whose `free_at` and `busy` are picoseconds. Delays are still cycles. */
static inline uint64_t unit_reserve_time(const struct unit *unit, uint64_t *free_at, uint64_t delay,
                                         uint64_t busy)
{
    uint64_t start = max_u64(time_of_cycle(&unit->clock, unit->now + delay), *free_at);

    if (unit->fabric->pace == PACE_INSTANT)
        return 0;
    *free_at = start + busy;
    return cycle_at_time(&unit->clock, start) - unit->now;
}

#endif
