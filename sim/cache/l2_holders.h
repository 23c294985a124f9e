/* How an L2 keeps track of the L1s that hold a line, and counts their requests. */
#ifndef PMUSIM_CACHE_L2_HOLDERS_H
#define PMUSIM_CACHE_L2_HOLDERS_H

#include "cache/l2_links.h"
#include "cache/protocol.h"

#include <assert.h>

static inline struct way *way_of(const struct l2 *l2, const struct message *message)
{
    return tags_find(&l2->tags, line_of(l2, message));
}

ASSERT_RUN_OF_4(STAT_l2_code_found_i, STAT_l2_code_found_s, STAT_l2_code_found_e,
                STAT_l2_code_found_m);
ASSERT_RUN_OF_4(STAT_l2_load_found_i, STAT_l2_load_found_s, STAT_l2_load_found_e,
                STAT_l2_load_found_m);
ASSERT_RUN_OF_4(STAT_l2_store_found_i, STAT_l2_store_found_s, STAT_l2_store_found_e,
                STAT_l2_store_found_m);

ALWAYS_INLINE void count_found(struct l2 *l2, const struct message *request, const struct way *way,
                               unsigned outcome)
{
    int found_shared = request->kind == MESSAGE_READ_EXCLUSIVE ? STAT_l2_store_found_s
                       : request->port == PORT_CODE            ? STAT_l2_code_found_s
                                                               : STAT_l2_load_found_s;

    l2_count(l2, request, (unsigned)(found_shared + shared_exclusive_or_dirty(way->state)));
    if (request->cause != CAUSE_DEMAND && outcome != STAT_l2_upgrades)
        return;
    l2_count(l2, request, STAT_l2_lookups);
    l2_count(l2, request, outcome);
}

/* Whether the northbridge must first give the L2 the right to write the line. */
static inline bool needs_upgrade(const struct way *way, const struct message *request)
{
    return request->kind == MESSAGE_READ_EXCLUSIVE && !is_writable(way->state);
}

/* The L1s that must be probed before the request can be granted. */
static inline uint64_t rivals_of(const struct way *way, const struct message *request)
{
    return request->kind == MESSAGE_READ_EXCLUSIVE
               ? way->holders & ~(uint32_t)bit(l2_holder(request->core, request->port))
               : owner_mask(way->owner);
}

/*
 * Returns the state that the requester gets. A page walker keeps nothing. The L2's own copy stays
 * clean until an L1 gives up a dirty one, for a store may lose its line before it has written it.
 */
ALWAYS_INLINE uint8_t add_holder(struct way *way, const struct message *request)
{
    unsigned holder = l2_holder(request->core, request->port);
    bool writes = request->kind == MESSAGE_READ_EXCLUSIVE;
    uint8_t state = SHARED;

    if (writes && request->cause == CAUSE_DEMAND)
        state = MODIFIED;
    else if (request->port == PORT_DATA && !way->holders && is_writable(way->state))
        state = EXCLUSIVE;
    if (state != SHARED)
        way->owner = (uint8_t)(holder + 1);
    if (port_holds_lines(request->port))
        way->holders |= (uint32_t)bit(holder);
    return state;
}

/* An L1 says that it has given up a line, or the right to write it. */
static inline void note_release(struct way *way, const struct message *message, uint8_t kept)
{
    unsigned holder = l2_holder(message->core, message->port);

    if (is_dirty(message->state) && way->state == EXCLUSIVE)
        way->state = MODIFIED;
    if (kept == INVALID)
        way->holders &= ~(uint32_t)bit(holder);
    if (way->owner == holder + 1 && !is_dirty(kept))
        way->owner = 0;
}

/* An L1 has buffers for a few dirty victims. While more than that wait, it can take no fill. */
static inline void use_write_link(struct l2 *l2, unsigned core)
{
    enum { VICTIM_BUFFERS = 4 };
    uint64_t busy = l2->settings.write_busy;
    uint64_t wait = unit_reserve(&l2->unit, &l2->write_link_free_at[core], 0, busy);

    if (wait > VICTIM_BUFFERS * busy)
        l2->link_free_at[core] =
            max_u64(l2->link_free_at[core], l2->unit.now + wait - VICTIM_BUFFERS * busy);
}

/* Takes an L1's notice of eviction. `at_once` says that messages take no time. */
ALWAYS_INLINE void l2_release_way(struct l2 *l2, const struct message *notice, struct way *way,
                                  bool at_once)
{
    assert(way);
    note_release(way, notice, INVALID);
    if (!is_dirty(notice->state))
        return;
    l2_count(l2, notice, STAT_l2_l1_writebacks);
    if (at_once || l2->settings.write_busy) /* a path of its own holds up no read of the bank */
        use_bank_at_once(l2, notice, STAT_l2_write_cycles);
    else
        use_bank(l2, notice, STAT_l2_write_cycles);
    if (!at_once && l2->settings.write_busy)
        use_write_link(l2, notice->core);
}

ALWAYS_INLINE void l2_take_eviction(struct l2 *l2, const struct message *notice)
{
    l2_release_way(l2, notice, way_of(l2, notice), false);
}

/*
 * Whether an L1's request needs no message but the fill, and is nothing to the L2's prefetcher.
 * `way` is its line's, or NULL.
 */
ALWAYS_INLINE bool l2_can_grant_at_once(const struct l2 *l2, const struct way *way,
                                        const struct message *request)
{
    return way && !way->busy && !rivals_of(way, request) && !needs_upgrade(way, request) &&
           !way->prefetched && !l2->needs_messages[request->port];
}

/* Serves such a request, when messages take no time. Returns the state granted. */
ALWAYS_INLINE uint8_t l2_grant_at_once(struct l2 *l2, const struct message *request,
                                       struct way *way)
{
    cache_touch(&l2->tags, way, requester_of(request));
    count_found(l2, request, way, STAT_l2_hits);
    use_bank_at_once(l2, request, STAT_l2_read_cycles);
    return add_holder(way, request);
}

#endif
