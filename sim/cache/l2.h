/*
 * A shared, inclusive, banked L2. It knows which L1s hold each line and keeps them coherent; the
 * L2's home, which is the northbridge or its cluster's L3, does the same for the L2s. One
 * transaction works on a line at a time, and each link keeps its messages in order.
 */
#ifndef PMUSIM_CACHE_L2_H
#define PMUSIM_CACHE_L2_H

#include "cache/lines.h"
#include "cache/pages.h"
#include "kernel/fabric.h"
#include "pmu/monitor.h"
#include "policy/prefetch.h"
#include "stats/l2_stats.h"

struct l2_transaction {
    struct message request;
    struct way *way;
    uint64_t started;
    unsigned replies_due;
    bool sharing; /* the probed L1 may keep its copy */
};

/* How long a line takes on the link to the home. */
struct line_transfer {
    uint64_t picoseconds, cycles, home_clocks;
};

struct l2 {
    struct unit unit;
    struct l2_settings settings;
    enum coherence coherence;
    enum snooping snooping;
    struct tags tags;
    unsigned line_shift, bank_mask;
    unsigned first_core;
    unsigned first_counted_core; /* of those that the L2I bank treats as one L2's */
    struct unit *const *cores;   /* all of the machine's */
    struct unit *const *homes;   /* by process */
    struct unit *l3;             /* stands in for all of those, or NULL */
    bool sends_clean_victims;    /* with their data */
    struct page_map pages;       /* for a prefetcher that crosses pages */

    struct l2_transaction transactions[2 * MAX_L2_TRANSACTIONS];
    uint16_t free_list[2 * MAX_L2_TRANSACTIONS];
    unsigned free_count;
    uint64_t requests_in_flight, snoops_in_flight;
    struct queue waiting;

    uint64_t bank_free_at[MAX_L2_BANKS], link_free_at[MAX_CORES], write_link_free_at[MAX_CORES];
    uint64_t *set_free_at, l1d_set_mask; /* the first by core, and then by set of its L1D */
    uint64_t home_link_free_at;          /* picoseconds */
    struct line_transfer sending, receiving;
    struct prefetcher prefetcher;
    bool needs_messages[2]; /* by port: a prefetcher here or in the L1s must see each step */

    /* Masks of statistics that cores' counters want to hear of. */
    uint64_t subscribed, own_subscription[MAX_CORES], any_subscription[MAX_CORES];
    uint64_t any_subscribers; /* a bit for each core */
    uint64_t resident_at_start;
    uint64_t stats[(1 + L2_SLICES) * L2_STAT_COUNT]; /* the totals, then each slice's */
    struct monitor monitor;
};

void l2_init(struct l2 *l2, unsigned index, const struct settings *settings, struct pool *pool,
             struct random random, const struct measurement *measurement);
void l2_free(struct l2 *l2);

void l2_start_measuring(struct l2 *l2);
enum status l2_check_identities(const struct l2 *l2, struct error *error);

/* A core's other ports are its page walkers, which keep nothing. */
static inline bool port_holds_lines(unsigned port)
{
    return port == PORT_DATA || port == PORT_CODE;
}

enum { HOLDERS_PER_CORE = 2 };

_Static_assert(PORT_DATA == 0 && PORT_CODE == 1, "a holder's number ends in its port");

/* The bit of way.holders for one of a core's L1s. An L2's cores are consecutive. */
static inline unsigned l2_holder(unsigned core, unsigned port)
{
    return core % MAX_CORES_PER_L2 * HOLDERS_PER_CORE + port;
}

static inline unsigned l2_core_of(const struct l2 *l2, unsigned holder)
{
    return l2->first_core + (holder / HOLDERS_PER_CORE - l2->first_core) % MAX_CORES_PER_L2;
}

#endif
