/*
 * A cluster's L3, between its L2s and the northbridge. It knows which of its L2s hold each line and
 * keeps them coherent, and to the northbridge the whole cluster is one cache. A victim L3 follows
 * AMD's optimisation guide for Family 19h: the L2s' victims fill it, and a line that one core alone
 * reads or writes moves up and out of it. Slices differ only in their distance.
 */
#ifndef PMUSIM_MEM_L3_H
#define PMUSIM_MEM_L3_H

#include "kernel/fabric.h"
#include "mem/directory.h"
#include "pmu/monitor.h"
#include "policy/prefetch.h"
#include "stats/l3_stats.h"

/* Requests and probes have their own transactions, so that neither can starve the other. */
enum l3_work { L3_REQUEST, L3_PROBE, L3_WORK_KINDS };

struct l3_transaction {
    struct message request;
    unsigned replies_due;
    bool sharing; /* the probed L2 may keep its copy */
};

struct l3 {
    struct unit unit;
    enum coherence coherence;
    enum snooping snooping;
    bool is_inclusive;
    unsigned line_shift, first_core, cores_per_l2;
    struct unit *const *l2s;   /* the cluster's, whose unit ids are consecutive */
    struct unit *const *homes; /* by process */

    struct tags tags; /* a way's `state` is the whole cluster's; `holders`, when it was used */
    bool *used_sets;  /* so that a census need not touch the memory of the others */
    struct directory directory; /* of the lines in the L2s, or being worked on */

    struct l3_transaction *transactions;
    uint16_t *free_list;
    unsigned free_count;
    uint64_t in_flight[L3_WORK_KINDS], most_in_flight;
    struct queue waiting;

    uint64_t link_free_at[MAX_CORES], link_busy, spread, forward_latency, lifetime; /* cycles */
    uint64_t array_free_at, array_line_time; /* picoseconds */
    uint64_t home_link_free_at, home_line_time;

    struct prefetch_policy prefetching; /* only a plug-in fills it in */

    uint64_t resident_at_start;
    uint64_t stats[CLUSTER_STAT_COUNT];
    struct monitor monitor;
};

void l3_init(struct l3 *l3, unsigned index, const struct settings *settings, struct pool *pool,
             struct random random, const struct measurement *measurement);
void l3_free(struct l3 *l3);
void l3_receive(struct unit *unit, const struct message *message);

void l3_start_measuring(struct l3 *l3);
enum status l3_check_identities(const struct l3 *l3, struct error *error);

#endif
