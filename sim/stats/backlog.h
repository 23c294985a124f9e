/*
 * Lets the observers lag behind the caches, so that a host thread with time to spare can do their
 * work. While the backlog is open, what the outboxes would tell is written down in order.
 *
 * All but backlog_help() is for the thread that runs the caches. Nothing else may touch the
 * observers, or switch an outbox, until they have caught up.
 */
#ifndef PMUSIM_STATS_BACKLOG_H
#define PMUSIM_STATS_BACKLOG_H

#include "base/host_queue.h"
#include "stats/calls.h"

enum { BACKLOG_PAGES = 8, BACKLOG_PAGE_WORDS = 1 << 15 };

struct backlog {
    bool is_open;
    bool has_sent;      /* since it last caught up */
    bool was_overtaken; /* since the last backlog_open(), a line's follower could not wait */
    unsigned page;
    size_t used, sizes[BACKLOG_PAGES]; /* in words */
    const struct observer_set *set;
    uint64_t (*pages)[BACKLOG_PAGE_WORDS];
    struct workers workers; /* of which there are none */
    struct host_queue sent;
};

void backlog_init(struct backlog *backlog, const struct observer_set *set, struct pool *pool);

/* If it is not wanted, or the follower of lines has been busy, the observers catch up instead. */
void backlog_open(struct backlog *backlog, bool is_wanted);

/* Sends what has been written down, which takes a page at least. */
void backlog_close(struct backlog *backlog);

/* Closes it, and tells all. */
void backlog_catch_up(struct backlog *backlog);

/* Tells one page. False if there is none, or another is being told. */
bool backlog_help(struct backlog *backlog);

/* These need it open. The transfers are not copied, and must last for BACKLOG_PAGES more pages. */
void backlog_add_transfers(struct backlog *backlog, const struct transfer *transfers, size_t count);
void backlog_add_misses(struct backlog *backlog, const struct outbox *outbox, size_t count,
                        uint64_t weight);
void backlog_add_executed(struct backlog *backlog, const struct outbox *outbox, uint64_t pc,
                          uint64_t times);
void backlog_add_heap_event(struct backlog *backlog, const struct outbox *outbox, uint32_t thread,
                            const struct heap_event *event);

static inline bool is_lagging(const struct observer_set *set)
{
    return set->backlog && set->backlog->is_open;
}

#endif
