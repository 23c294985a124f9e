/*
 * Lets the observers lag behind the caches, so that a host thread with time to spare can do their
 * work. While the backlog is open, the outboxes' news is written down in order.
 *
 * All but backlog_help() is for the thread that runs the caches.
 */
#ifndef PMUSIM_STATS_BACKLOG_H
#define PMUSIM_STATS_BACKLOG_H

#include "base/host_queue.h"
#include "stats/news.h"

enum { BACKLOG_PAGES = 8, BACKLOG_PAGE_WORDS = 1 << 15 };

/* A wait for a worker costs about what it saves on so many retired ops. */
enum { OPS_WORTH_A_WAIT = 1 << 14 };

struct backlog {
    bool is_open;
    bool has_sent;     /* since it last caught up */
    bool has_worker;   /* or may start one */
    bool was_worth_it; /* the ops between the last two catch-ups */
    uint64_t ops;      /* that have retired since it last caught up */
    unsigned page;
    size_t used, sizes[BACKLOG_PAGES]; /* in words */
    const struct observer_set *set;
    uint64_t (*pages)[BACKLOG_PAGE_WORDS];
    struct workers no_workers;
    struct host_queue sent;
};

/* NULL when out of memory. */
struct backlog *backlog_new(const struct observer_set *set, struct pool *pool);

/* For functional mode, which opens it for a batch at a time. If it is not wanted, all is told. */
void backlog_open(struct backlog *backlog, bool is_wanted);

/* Sends what has been written down, which takes a page at least. */
void backlog_close(struct backlog *backlog);

/* Tells one page. False if there is none, or another is being told. */
bool backlog_help(struct backlog *backlog);

/*
 * For an engine that keeps time, and for the rest of the run. One of the workers tells the pages,
 * and backlog_takes_ops() opens it.
 */
void backlog_give_to(struct backlog *backlog, struct workers *workers);

/* Whether it is open for so many retired ops. It stays closed while it must often catch up. */
bool backlog_takes_ops(struct backlog *backlog, size_t count);

/* Needs it open. Returns the place for the contents. */
void *backlog_add(struct backlog *backlog, const struct news *news);

/*
 * Tells the news, or adds it if the set's backlog is open. What the contents point to must then
 * last for BACKLOG_PAGES more pages.
 */
void observer_set_post(const struct observer_set *set, const struct news *news,
                       const void *contents);

/* Closes the set's backlog, if it has one, and tells all that is in it. */
void observer_set_catch_up(const struct observer_set *set);

#endif
