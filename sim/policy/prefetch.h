/*
 * A cache's prefetcher. The built-in one may follow a constant stride within each 4K page, may use
 * the trackers, and may add the next lines or the other of a pair to any miss. AMD gives no
 * details: the design is ours, shaped by the measurements in docs/accuracy.md.
 */
#ifndef PMUSIM_POLICY_PREFETCH_H
#define PMUSIM_POLICY_PREFETCH_H

#include "policy/tags.h"
#include "policy/trackers.h"

enum { PREFETCH_BOUNDARY = 4096 };

/* A demand look-up of an L1, an L1D's request to its L2, or any request to a cluster's L3. */
struct prefetch_event {
    uint64_t pc, address;            /* physical, unless prefetcher_is_virtual() */
    bool hit;                        /* the line was there, or on its way */
    bool was_prefetched;             /* by this prefetcher, and this is its first use */
    uint8_t core, port, cause, kind; /* as in a struct requester */
};

/* What may stand in for the built-in prefetcher. It sees every event, plain hits included. */
struct prefetch_policy {
    void (*observe)(void *state, const struct prefetch_event *event, prefetch_issuer *issue,
                    void *cache);
    void *state;
    /* These two may be NULL. Their lines are physical. */
    void (*arrived)(void *state, uint64_t line, bool was_prefetched);
    void (*leaving)(void *state, uint64_t line, bool is_unused_prefetch);
};

static inline struct prefetch_event prefetch_event_of(struct requester by, uint64_t address,
                                                      bool hit, bool was_prefetched)
{
    return (struct prefetch_event){ by.pc,   address, hit,      was_prefetched,
                                    by.core, by.port, by.cause, by.kind };
}

ALWAYS_INLINE void prefetch_note_arrival(const struct prefetch_policy *policy, uint64_t line,
                                         bool was_prefetched)
{
    if (UNLIKELY(policy->arrived))
        policy->arrived(policy->state, line, was_prefetched);
}

ALWAYS_INLINE void prefetch_note_leaving(const struct prefetch_policy *policy, uint64_t line,
                                         bool is_unused_prefetch)
{
    if (UNLIKELY(policy->leaving))
        policy->leaving(policy->state, line, is_unused_prefetch);
}

struct prefetch_stream {
    int32_t last, stride, next; /* lines within the page */
};

struct prefetcher {
    struct prefetch_policy policy; /* empty for the built-in one; set before the first event */
    unsigned line_shift;
    uint64_t next_lines;
    uint64_t page_mask; /* of a line's number: its place in its page */
    bool follows_streams, has_trackers, fetches_pairs, crosses_pages;
    uint64_t longest_stride, distance;
    struct tags pages; /* one set, with a way for each stream */
    struct prefetch_stream streams[MAX_STREAMS];
    struct trackers trackers;
};

void prefetcher_init(struct prefetcher *prefetcher, const struct prefetch_settings *settings,
                     uint64_t line_size, struct pool *pool);

/* One that follows no streams. */
void prefetcher_init_next_lines(struct prefetcher *prefetcher, uint64_t lines, uint64_t line_size);

/* A part of prefetcher_observe(). A line that the cache refuses is offered again later. */
void prefetcher_follow_stream(struct prefetcher *prefetcher, uint64_t line, prefetch_issuer *issue,
                              void *cache);

/* If not, a cache's short cuts need not show it a hit on a line that was not prefetched. */
static inline bool prefetcher_sees_plain_hits(const struct prefetcher *prefetcher)
{
    return prefetcher->policy.observe != NULL;
}

/* Whether the cache must give it this event, and take its lines, in virtual addresses. */
static inline bool prefetcher_is_virtual(const struct prefetcher *prefetcher,
                                         struct prefetch_event event)
{
    return prefetcher->crosses_pages &&
           (!event.hit || event.was_prefetched || prefetcher->policy.observe);
}

ALWAYS_INLINE void prefetcher_observe(struct prefetcher *prefetcher, struct prefetch_event event,
                                      prefetch_issuer *issue, void *cache)
{
    uint64_t line = event.address >> prefetcher->line_shift, last;

    if (UNLIKELY(prefetcher->policy.observe)) {
        struct prefetch_event copy = event; /* so that only this path needs it in memory */

        prefetcher->policy.observe(prefetcher->policy.state, &copy, issue, cache);
        return;
    }
    if (event.hit && !event.was_prefetched)
        return;
    if (prefetcher->follows_streams)
        prefetcher_follow_stream(prefetcher, line, issue, cache);
    if (prefetcher->has_trackers)
        trackers_train(&prefetcher->trackers, event.pc, event.address, !event.hit, issue, cache);
    if (event.hit)
        return;
    if (prefetcher->fetches_pairs)
        (void)issue(cache, line ^ 1);
    last = min_u64(line + prefetcher->next_lines, line | prefetcher->page_mask);
    while (line < last && issue(cache, line + 1))
        line++;
}

#endif
