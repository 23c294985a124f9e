#include "functional/routes.h"

#include "core/access.h"
#include "core/op_counts.h"

enum { WIDEST_ROUTE = 32 };

static unsigned route_for(enum queued_kind kind, uint64_t size)
{
    return (unsigned)queued_pack(kind, size, 0);
}

static bool has_routes(const struct core *core)
{
    return FAST_PATHS && bit(core->l1d.line_shift) == SHORTCUT_LINE && core->dtlb.map.translating &&
           core->piece_mask >= ALIGNMENT - 1;
}

static bool may_take_shortcuts(const struct l1 *l1)
{
    return l1->hit_effect == HIT_RENEWS;
}

/*
 * The mask leaves an address's line, and its offset within ALIGNMENT bytes or its own size. The sum
 * then reaches the bits in between only if the access does not fit.
 */
static void lay_route(struct routes *routes, const struct core *core, enum queued_kind kind,
                      uint64_t size)
{
    const struct l1 *l1 = kind == QUEUED_FETCH ? &core->l1i : &core->l1d;
    unsigned route = route_for(kind, size);

    routes->masks[route] = low_bits(ADDRESS_BITS) & ~(SHORTCUT_LINE - max_u64(size, ALIGNMENT));
    routes->addends[route] = core->process_tag + min_u64(size, ALIGNMENT) - 1;
    routes->shortcuts[route] = l1_shortcuts(l1, kind >= QUEUED_STORE);
    routes->allow_shortcuts[kind] = may_take_shortcuts(l1);
}

void routes_lay(struct routes *routes, const struct core *core)
{
    for (unsigned route = 0; route < ROUTES && !routes->are_laid; route++) {
        routes->addends[route] = ALIGNMENT; /* so that nothing fits */
        routes->shortcuts[route] = l1_shortcuts(&core->l1d, false);
    }
    routes->are_laid = true;
    routes->process_tag = core->process_tag;
    if (!has_routes(core))
        return;
    lay_route(routes, core, QUEUED_FETCH, 1);
    for (enum queued_kind kind = QUEUED_LOAD; kind < QUEUED_KINDS; kind++)
        for (uint64_t size = 1; size <= WIDEST_ROUTE; size *= 2)
            lay_route(routes, core, kind, size);
}

/* A load that also stores makes two accesses of each piece, and two look-ups. */
ALWAYS_INLINE void count_route(struct routes *routes, struct core *core, enum queued_kind kind,
                               uint64_t size)
{
    unsigned route = route_for(kind, size);
    uint64_t hits = routes->hits[route], all = hits + routes->look_ups[route];
    uint64_t accesses = kind == QUEUED_MODIFY ? 2 : 1, *stats = core->stats;

    if (!all)
        return;
    routes->hits[route] = routes->look_ups[route] = 0;
    if (kind == QUEUED_FETCH) {
        stats[STAT_fetches] += all;
        tlb_count_hits(&core->itlb, all);
        l1_count_look_ups(&core->l1i, STAT_l1_hits, hits);
        return;
    }
    stats[STAT_dispatched_loads + kind - QUEUED_LOAD] += all;
    stats[STAT_misaligned_8] += size > ALIGNMENT ? all : 0;
    tlb_count_hits(&core->dtlb, all);
    stats[STAT_l1d_accesses] += all * accesses * max_u64(size >> lowest_bit(~core->piece_mask), 1);
    l1_count_look_ups(&core->l1d, STAT_l1_hits, hits * accesses);
    count_loads(core, STAT_load_hits, false, kind == QUEUED_STORE ? 0 : hits);
}

void routes_count(struct routes *routes, struct core *core)
{
    count_route(routes, core, QUEUED_FETCH, 1);
    for (uint64_t size = 1; size <= WIDEST_ROUTE; size *= 2) {
        count_route(routes, core, QUEUED_LOAD, size);
        count_route(routes, core, QUEUED_STORE, size);
        count_route(routes, core, QUEUED_MODIFY, size);
    }
}
