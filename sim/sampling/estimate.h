/* From a ledger to the results of a sampled run. */
#ifndef PMUSIM_SAMPLING_ESTIMATE_H
#define PMUSIM_SAMPLING_ESTIMATE_H

#include "sampling/weighting.h"

/* One account's. Its arrays are by column. */
struct estimate {
    const struct ledger *ledger;
    const struct account *account;
    struct weighting weighting; /* with no windows if they tell nothing */
    double *counted, *timed;    /* the weighted sums of the stretches, and of the windows */
    bool *is_from_windows;
    uint64_t *values;
};

/*
 * Once the last stretch is closed: gives every monitor and region its estimate, and stores the
 * confidence intervals.
 */
enum status estimate_run(struct ledger *ledger, struct error *error);

/* identities.c: shares what was timed among the cores, and then makes the rounded values agree. */
void share_among_cores(struct estimate *estimate);
void restore_identities(struct estimate *estimate);

/* intervals.c: the monitors close no more intervals themselves, since time is about to jump. */
void suspend_intervals(struct ledger *ledger);

/* Stores the intervals since then, but for the last. */
enum status store_intervals(const struct estimate *estimate, struct pool *pool,
                            struct error *error);

static inline uint64_t rounded(double value)
{
    return value > 0 ? (uint64_t)(value + 0.5) : 0;
}

#endif
