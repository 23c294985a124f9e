/* One account's totals. */
#ifndef PMUSIM_SAMPLING_FIGURES_H
#define PMUSIM_SAMPLING_FIGURES_H

#include "sampling/estimate.h"
#include "sampling/likeness.h"

enum {
    LEAST_WINDOWS_TO_DIFFER = 30, /* from what warming counted */
    SMALL_STORE = 4096,           /* about what a TLB, a predictor or an L1 holds */
    MISS_CYCLES = 100,
};

/* A statistic or a counter, summed over its units. */
struct figure {
    const char *name;
    const struct bank_type *bank; /* NULL for a statistic */
    enum column_kind kind;
    struct likeness likeness;
    bool may_depend_on_time, is_from_windows, is_unknown;
    double counted, timed;
    uint64_t value, known;
    double *by_window;         /* NULL unless it may depend on time */
    struct margins of_windows; /* about `timed`, by chance alone */

    /* What comparing the stretches gives. */
    double in_stretch, last_rate;
    double skipped;   /* what the skipped parts are taken to hold */
    double forgotten; /* what may be due to caches and predictors that had to be warmed again */
    double in_cold_parts;
    struct spread of_stretches;
};

struct figures {
    const struct estimate *estimate;
    struct figure *items;
    size_t count;
    struct figure **of_column; /* NULL for one that is not stored */
};

/* Gathers the columns into totals, and sets `is_from_windows`. NULL when out of memory. */
struct figures *figures_new(struct estimate *estimate, struct pool *pool);

/* stretches.c: fills in what comparing them gives. */
void compare_stretches(struct figures *figures);

/* confidence.c: stores the account's rows of `estimates`, of `region_estimates`, or of both. */
void figures_store(struct figures *figures, bool is_of_run, const char *region);

/* What one miss may add. */
static inline double weight_of_miss(const struct figure *figure)
{
    return figure->kind == COLUMN_TIMING ? MISS_CYCLES : 1;
}

/* How much of it an empty cache or predictor may add. */
static inline double capacity_behind(const struct figure *figure, const struct ledger *ledger)
{
    return (double)(figure->likeness.follows_largest_cache ? ledger->largest_cache : SMALL_STORE) *
           weight_of_miss(figure);
}

#define FOR_EACH_FIGURE(figure, figures)                                                         \
    for (struct figure *figure = (figures)->items; figure < (figures)->items + (figures)->count; \
         figure++)

#endif
