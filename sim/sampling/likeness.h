/* How true to a timed run each statistic stays while the functional engine runs. */
#ifndef PMUSIM_SAMPLING_LIKENESS_H
#define PMUSIM_SAMPLING_LIKENESS_H

#include <stdbool.h>

enum dependence {
    ON_NOTHING,    /* as with what retires */
    ON_GPU,        /* which is never sampled or skipped */
    ON_SCHEDULE,   /* nothing, if there is one thread */
    ON_PREDICTORS, /* the same, if they never start again */
    ON_ORDER,      /* of accesses, and on those that only a timed core makes or saves */
    ON_TIMED_STATE /* that warming does not keep, so a window finds it stale */
};

/* What is allowed for `each` event of `source` that warming counted and the windows missed. */
struct gain {
    const char *source; /* NULL if there is none */
    double each;
};

struct likeness {
    enum dependence dependence;
    double bias; /* the share by which that seldom leaves it further off */
    struct gain gain;
    bool follows_largest_cache;
    bool needs_full_cache; /* so it is too low while that cache fills again */
};

struct likeness likeness_of(const char *name, bool may_depend_on_time);

#endif
