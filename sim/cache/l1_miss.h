/* The steps of an L1's miss, which are the same whether the L2 answers by message or at once. */
#ifndef PMUSIM_CACHE_L1_MISS_H
#define PMUSIM_CACHE_L1_MISS_H

#include "base/address.h"
#include "base/enum_order.h"
#include "cache/ideal.h"
#include "cache/l1.h"
#include "cache/l2_holders.h"

/* AT_ONCE is functional mode's short cut: calls, in place of three messages. */
enum delivery { BY_MESSAGE, AT_ONCE };

/* Whether messages take no time, and a call to the L2 would overtake none. */
static inline bool may_call_l2(const struct l1 *l1)
{
    return FAST_PATHS && fabric_is_settled(l1->uplink->from->fabric);
}

static inline struct l2 *l2_of(const struct l1 *l1)
{
    return CONTAINER_OF(l1->uplink->to, struct l2, unit);
}

static inline uint64_t *prefetch_stats(uint64_t *stats, enum prefetch_mark mark)
{
    return stats + (mark == BY_HARDWARE ? STAT_l1_prefetches : STAT_l1_software_prefetches);
}

ALWAYS_INLINE void count_if_unused(uint64_t *stats, const struct way *way)
{
    if (UNLIKELY(way->prefetched))
        count_unused_prefetch(prefetch_stats(stats, way->prefetched));
}

ASSERT_RUN_OF_4(SHARED, EXCLUSIVE, OWNED, MODIFIED);
ASSERT_RUN_OF_4(STAT_l1_evicted_s, STAT_l1_evicted_e, STAT_l1_evicted_o, STAT_l1_evicted_m);

ALWAYS_INLINE void evict(struct l1 *l1, enum port port, enum delivery delivery,
                         const struct way *way)
{
    uint64_t *stats = l1->stats;
    struct message notice = { .kind = MESSAGE_EVICT,
                              .address = way_key(way) << l1->line_shift,
                              .core = l1->uplink->core,
                              .port = port,
                              .state = way->state };

    l1_drop_shortcuts(l1, way);
    count_if_unused(stats, way);
    if (delivery == BY_MESSAGE)
        prefetch_note_leaving(&l1->prefetcher.policy, way_key(way), way->prefetched == BY_HARDWARE);
    stats[STAT_l1_evictions]++;
    if (port == PORT_DATA) {
        stats[STAT_l1_evicted_s + notice.state - SHARED]++;
        stats[STAT_l1_writebacks] += is_dirty(notice.state);
    }
    if (delivery == AT_ONCE || may_call_l2(l1)) {
        struct way *in_l2 = tags_try(&l2_of(l1)->tags, way_key(way), way->in_l2);

        l2_release_way(l2_of(l1), &notice, in_l2 ? in_l2 : way_of(l2_of(l1), &notice), true);
        return;
    }
    tags_expect(&l2_of(l1)->tags, way_key(way));
    uplink_send(l1->uplink, &notice);
}

/* Whether taking the victim now would put this miss ahead of an older access. */
ALWAYS_INLINE bool must_wait_for(struct l1 *l1, const struct way *victim, uint64_t line,
                                 enum l1_use use, uint64_t waiter)
{
    return (l1->in_program_order && l1_oldest_is_filling(l1, line)) ||
           (victim->state != INVALID && use != L1_WRITE && l1->must_keep &&
            l1->must_keep(l1, way_key(victim), waiter));
}

/* Gives the line a way, or returns NULL. With no time, no older access is left to wait for. */
ALWAYS_INLINE struct way *make_room(struct l1 *l1, enum port port, enum delivery delivery,
                                    uint64_t line, struct requester by, enum l1_use use,
                                    uint64_t waiter)
{
    struct way *way = cache_victim(&l1->tags, line, by);

    if (!way || (delivery == BY_MESSAGE && must_wait_for(l1, way, line, use, waiter)))
        return NULL;
    if (LIKELY(way->state != INVALID))
        evict(l1, port, delivery, way);
    cache_install(&l1->tags, way, line, by);
    return way;
}

ALWAYS_INLINE unsigned take_buffer(struct l1 *l1, struct way *way, bool writes)
{
    unsigned buffer = lowest_bit(l1->free_buffers);

    l1->free_buffers &= l1->free_buffers - 1; /* without its lowest bit */
    l1->buffers[buffer] = (struct miss_buffer){ .way = way, .writes = writes };
    way->busy = (uint8_t)(buffer + 1);
    return buffer;
}

ALWAYS_INLINE void release_buffers(struct l1 *l1, uint64_t buffers)
{
    FOR_EACH_BIT (buffer, buffers)
        l1->buffers[buffer].way->busy = 0;
    l1->free_buffers |= buffers;
}

ASSERT_RUN_OF_3(SOURCE_L2, SOURCE_L3, SOURCE_SAME_CLUSTER);
ASSERT_RUN_OF_3(SOURCE_SAME_CLUSTER, SOURCE_OTHER_MODULE, SOURCE_DRAM);
ASSERT_RUN_OF_3(STAT_l1_from_l2, STAT_l1_from_l3, STAT_l1_from_same_cluster);
ASSERT_RUN_OF_3(STAT_l1_from_same_cluster, STAT_l1_from_other_module, STAT_l1_from_dram);
ASSERT_RUN_OF_3(STAT_l1_granted_s, STAT_l1_granted_e, STAT_l1_granted_m);
ASSERT_RUN_OF_3(STAT_l1_far_granted_s, STAT_l1_far_granted_e, STAT_l1_far_granted_m);

ALWAYS_INLINE void count_origin_of_fill(const struct l1 *l1, const struct message *fill)
{
    unsigned first = fill->cause == CAUSE_L1_PREFETCH         ? STAT_l1_hardware_from_l2
                     : fill->cause == CAUSE_SOFTWARE_PREFETCH ? STAT_l1_software_from_l2
                     : fill->state == MODIFIED                ? STAT_l1_store_from_l2
                                                              : STAT_l1_load_from_l2;
    bool is_far = l1->uplink->far_processes >> (fill->address >> PROCESS_SHIFT) & 1;

    l1->stats[first + origin_of(fill->source, is_far)]++;
}

/* Returns the line's new state. `held` is its old one, which is INVALID but for an upgrade. */
ALWAYS_INLINE uint8_t accept_fill(const struct l1 *l1, const struct message *fill, uint8_t held,
                                  bool writes)
{
    uint64_t *stats = l1->stats;
    int granted = shared_exclusive_or_dirty(fill->state);

    stats[STAT_l1_fills] += held == INVALID;
    stats[STAT_l1_from_l2 + fill->source - SOURCE_L2]++;
    if (fill->port == PORT_DATA) {
        stats[STAT_l1_granted_s + granted]++;
        stats[STAT_l1_far_granted_s + granted] += fill->source != SOURCE_L2;
        count_origin_of_fill(l1, fill);
        stats[STAT_l1_prefetch_fills] += fill->cause == CAUSE_L1_PREFETCH;
        stats[STAT_l1_fills_m] += held == INVALID && fill->state == MODIFIED;
    }
    /* The right to write a line does not make it dirty. */
    return fill->state == MODIFIED && !writes && !is_dirty(held) ? EXCLUSIVE : fill->state;
}

/*
 * Asks the L2 for a line, and returns its way. `way` is that for an upgrade, and otherwise NULL.
 * If it returns NULL, nothing has happened: the miss must wait, or cannot be served at once.
 *
 * AT_ONCE needs may_call_l2(), and is not for an upgrade. The line keeps its miss buffer until the
 * look-up ends, as it would while it waited for the fill, since that holds prefetches back.
 */
ALWAYS_INLINE struct way *start_fill(struct l1 *l1, enum port port, enum delivery delivery,
                                     struct way *way, const struct access *access, enum l1_use use,
                                     enum cause cause, uint64_t waiter)
{
    struct l2 *l2 = l2_of(l1);
    bool may_share = use == L1_READ || is_shared_ideally(l1->uplink, access);
    struct message request = { .kind = may_share ? MESSAGE_READ : MESSAGE_READ_EXCLUSIVE,
                               .address = access->address,
                               .pc = access->pc,
                               .size = access->size,
                               .core = l1->uplink->core,
                               .port = port,
                               .cause = cause };
    uint64_t line = access->address >> l1->line_shift;
    struct way *way_in_l2 = delivery == AT_ONCE ? tags_find(&l2->tags, line) : NULL;

    if (!l1->free_buffers ||
        (delivery == AT_ONCE && !l2_can_grant_at_once(l2, way_in_l2, &request)))
        return NULL;
    if (!way && !(way = make_room(l1, port, delivery, line, requester_of(&request), use, waiter)))
        return NULL;
    request.tag = (uint16_t)take_buffer(l1, way, use == L1_WRITE);
    if (delivery == AT_ONCE) {
        way->in_l2 = hint_at(&l2->tags, way_in_l2);
        request.source = SOURCE_L2;
        request.state = l2_grant_at_once(l2, &request, way_in_l2);
        way->state = accept_fill(l1, &request, INVALID, use == L1_WRITE);
        l1->held_buffers |= bit(request.tag);
    } else {
        tags_expect(&l2->tags, line);
        l1->misses_in_flight++;
        uplink_keep_position(l1->uplink, port, request.tag);
        uplink_send(l1->uplink, &request);
    }
    return way;
}

#endif
