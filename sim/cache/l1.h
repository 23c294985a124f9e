/*
 * A first-level cache: write-back and write-allocate. A miss takes a miss buffer and picks its
 * victim at once, so a line that is on its way is found by the ordinary look-up.
 */
#ifndef PMUSIM_CACHE_L1_H
#define PMUSIM_CACHE_L1_H

#include "cache/lines.h"
#include "cache/tlb.h"
#include "cache/uplink.h"
#include "policy/prefetch.h"
#include "stats/l1_stats.h"

enum l1_use {
    L1_READ,
    L1_WRITE, /* on a hit, or else in the cycle that the line comes */
    L1_CLAIM, /* gets the right to write, for a store whose turn is yet to come */
};

enum l1_result {
    L1_HIT,
    L1_WAIT,    /* the line is on its way, and l1_fill() will return the waiter */
    L1_BLOCKED, /* no miss buffer or way is free, and nothing was counted: retry after a fill */
};

/* What the policies do on a plain hit. */
enum hit_effect { HIT_RENEWS, HIT_DOES_NOTHING, HIT_CALLS_HOOKS };

struct miss_buffer {
    struct way *way;
    uint64_t waiters;
    bool writes; /* so the line is dirty as soon as it comes */
};

/*
 * Functional mode's way from a virtual line straight to a plain hit. The L1 drops it when such a
 * hit would no longer be plain, and its user checks that the TLB's entry is still the page's.
 */
struct shortcut {
    uint64_t key; /* 0 for none */
    struct way *line, *page;
    uint64_t page_tag;
};

enum { SHORTCUTS = 2048, L1_LOSSES = 16 };

struct l1 {
    struct tags tags;           /* a way's `busy` is one more than the number of its miss buffer */
    struct shortcut *shortcuts; /* SHORTCUTS for reading, and then as many for writing */
    unsigned line_shift;
    enum hit_effect hit_effect;
    uint64_t *stats; /* indexed by STAT_l1_* */
    uint64_t free_buffers;
    uint64_t held_buffers; /* of lines filled at once, until the look-up ends */
    unsigned misses_in_flight;
    enum port port;
    enum coherence coherence;
    bool in_program_order;
    const struct uplink *uplink;
    struct tlb *tlb; /* for a prefetcher that crosses pages */
    /* Whether `waiter` must wait before it evicts the line. NULL for code. */
    bool (*must_keep)(struct l1 *l1, uint64_t line, uint64_t waiter);
    uint64_t resident_at_start, dirty_at_start;
    struct miss_buffer buffers[MAX_MISS_BUFFERS];
    struct prefetcher prefetcher;
    struct frame_memo frames;       /* for a prefetcher that crosses pages */
    uint64_t lost_lines[L1_LOSSES]; /* for l1_has_lost(): each is one more than a line, or 0 */
};

void l1_init(struct l1 *l1, enum port port, const struct settings *settings, struct pool *pool,
             struct random random, const struct uplink *uplink, uint64_t *stats);

void l1_use_tlb(struct l1 *l1, struct tlb *tlb);

/* Call it after giving the tags or the prefetcher another policy. */
void l1_note_policies(struct l1 *l1);

enum l1_result l1_look_up(struct l1 *l1, const struct access *access, enum l1_use use,
                          uint64_t waiter);

/* Look-ups for functional mode, true for a hit. Settle the fabric before and after each. */
bool l1_fetch_now(struct l1 *l1, const struct access *access);
bool l1_load_now(struct l1 *l1, const struct access *access);
bool l1_store_now(struct l1 *l1, const struct access *access);

/* By software. L1_HIT if the line is here or on its way, and L1_WAIT if a fill was started. */
enum l1_result l1_prefetch(struct l1 *l1, const struct access *access, bool write);

/* For a front end that runs ahead of its fetches. */
void l1_prefetch_code(struct l1 *l1, const struct access *access);

/* Not a look-up: writes a line that was looked up before. L1_BLOCKED if it has been lost since. */
enum l1_result l1_finish_write(struct l1 *l1, uint64_t address);

/* Nor is this: only the replacement policy hears of the hit, if the line is here. */
void l1_touch(struct l1 *l1, uint64_t address, uint64_t pc);

/* Whether a miss in the line's set would pass over its oldest line, which is still on its way. */
bool l1_oldest_is_filling(const struct l1 *l1, uint64_t line);

bool l1_is_filling(const struct l1 *l1, uint64_t address);
bool l1_is_writable(const struct l1 *l1, uint64_t address);

/* Whether another core lately took the line away to write it, and it has not come back. */
bool l1_has_lost(const struct l1 *l1, uint64_t address);

/* Returns the waiters. */
uint64_t l1_fill(struct l1 *l1, const struct message *fill);
/* True if it took the line away. */
bool l1_probe(struct l1 *l1, const struct message *probe);
void l1_forget_waiters(struct l1 *l1);

void l1_start_measuring(struct l1 *l1);
enum status l1_check_identities(const struct l1 *l1, const char *unit, struct error *error);
/* Only a store can make a line dirty. */
enum status l1_check_writebacks(const struct l1 *l1, uint64_t stores, const char *unit,
                                struct error *error);

/* Of a way's `status`, so that a loop can hold the test for each kind of access in a table. */
struct status_test {
    uint32_t mask, wanted;
};

/*
 * A plain hit is one that only the replacement policy and the counts hear of. A line with no
 * miss buffer is valid, and one that is written must be Modified already.
 */
ALWAYS_INLINE struct status_test plain_hit_test(bool write)
{
    static const struct way unmarked = { .watch = UINT8_MAX,
                                         .prefetched = UINT8_MAX,
                                         .busy = UINT8_MAX },
                            state = { .state = UINT8_MAX }, modified = { .state = MODIFIED };

    return write ? (struct status_test){ unmarked.status | state.status, modified.status }
                 : (struct status_test){ unmarked.status, 0 };
}

static inline bool way_passes(const struct way *way, struct status_test test)
{
    return (way->status & test.mask) == test.wanted;
}

static inline struct shortcut *l1_shortcuts(const struct l1 *l1, bool write)
{
    return l1->shortcuts + (write ? SHORTCUTS : 0);
}

/* A line's place must always be the same. */
static inline void l1_add_shortcut(struct l1 *l1, uint32_t place, struct shortcut shortcut,
                                   bool write)
{
    shortcut.line->shortcut = (uint16_t)place;
    l1_shortcuts(l1, write)[place] = shortcut;
}

/* It may drop another line's too, which does no harm. */
static inline void l1_drop_shortcuts(const struct l1 *l1, const struct way *way)
{
    l1_shortcuts(l1, false)[way->shortcut].key = l1_shortcuts(l1, true)[way->shortcut].key = 0;
}

/* `outcome` is STAT_l1_hits, misses, joins or upgrades. */
static inline void l1_count_look_ups(struct l1 *l1, unsigned outcome, uint64_t count)
{
    l1->stats[STAT_l1_lookups] += count;
    l1->stats[outcome] += count;
}

/* Tries for a plain hit. If it returns false, nothing has happened. */
ALWAYS_INLINE bool l1_quick_hit(struct l1 *l1, uint64_t address, bool write)
{
    struct way *way = tags_guess(&l1->tags, address >> l1->line_shift);

    if (UNLIKELY(!way || !way_passes(way, plain_hit_test(write))))
        return false;
    if (LIKELY(l1->hit_effect == HIT_RENEWS))
        lru_renew(&l1->tags.replacement, way);
    else if (l1->hit_effect == HIT_CALLS_HOOKS)
        return false;
    l1_count_look_ups(l1, STAT_l1_hits, 1);
    return true;
}

/* One demand look-up of the line that holds the access's first byte. */
static inline enum l1_result l1_access(struct l1 *l1, struct access access, enum l1_use use,
                                       uint64_t waiter)
{
    return l1_quick_hit(l1, access.address, use != L1_READ) ? L1_HIT
                                                            : l1_look_up(l1, &access, use, waiter);
}

#endif
