/*
 * How the back half takes a plain hit. A queued access's kind and size choose a route, and its
 * virtual line chooses one of an L1's shortcuts, which leads straight to the TLB's entry and the
 * line. Hits are counted by route, and become statistics at the end of each batch.
 */
#ifndef PMUSIM_FUNCTIONAL_ROUTES_H
#define PMUSIM_FUNCTIONAL_ROUTES_H

#include "core/core.h"
#include "functional/access_queue.h"

enum { ROUTES = 1 << PACKED_PC_LSB, SHORTCUT_LINE = 64 };

enum { ALIGNMENT = 8 }; /* an access within this many bytes is counted as no kind of misaligned */

/* One core's. Each is an array of its own, so that the route is an index with nothing added. */
struct routes {
    uint64_t masks[ROUTES], addends[ROUTES];
    struct shortcut *shortcuts[ROUTES];
    uint64_t hits[ROUTES];     /* by a shortcut */
    uint64_t look_ups[ROUTES]; /* hits in the TLB alone; the L1 has counted its part */
    uint64_t process_tag;
    bool are_laid, allow_shortcuts[QUEUED_KINDS];
};

void routes_lay(struct routes *routes, const struct core *core);
void routes_count(struct routes *routes, struct core *core);

static inline unsigned route_of(const struct queued *entry)
{
    return entry->packed % ROUTES;
}

/* The key of its line's shortcuts, if the access fits its route. */
static inline uint64_t route_key(const struct routes *routes, unsigned route, uint64_t address)
{
    return ((address & routes->masks[route]) + routes->addends[route]) | (ALIGNMENT - 1);
}

/* One fits if it lies within ALIGNMENT bytes, or is wider and starts at a multiple of its size. */
static inline bool fits_route(uint64_t key)
{
    return key % SHORTCUT_LINE == ALIGNMENT - 1;
}

static inline uint32_t shortcut_place(uint64_t address)
{
    return address / SHORTCUT_LINE % SHORTCUTS;
}

#endif
