/*
 * How far apart a sampled run's windows are, and how much it skips. The run's length is not known,
 * so both grow with the instructions so far. All lengths are instructions, of all threads together.
 */
#ifndef PMUSIM_SAMPLING_PLAN_H
#define PMUSIM_SAMPLING_PLAN_H

#include "base/random.h"
#include "settings/settings.h"

struct sampling_lengths {
    uint64_t whole;      /* a run or a region is timed whole for so long */
    uint64_t lead_in;    /* timed before a window, for each running thread, and not measured */
    uint64_t window;     /* for each running thread */
    uint64_t spacing;    /* a period is this times the square root of the instructions so far */
    double least_share;  /* and at least this share of them */
    uint64_t memory;     /* after so many, the caches hold little that came before */
    uint64_t never_skip; /* after n instructions, this many in n are still warmed */
};

uint64_t largest_cache_lines(const struct settings *settings);

/* One window at a random place. It stands for the whole period. */
struct period {
    uint64_t before, lead_in, window, after;
};

/* The counted part stands for the whole stretch. It comes first, and the warmed part last. */
struct stretch_plan {
    uint64_t counted, skipped, warmed;
};

struct sampling_lengths usual_lengths(const struct settings *settings);

/* `age` is how long the run has lasted, or its youngest open region. Its stretch has `weight`. */
struct period plan_period(const struct sampling_lengths *lengths, uint64_t age, unsigned threads,
                          uint64_t weight, struct random *random);

/* `skipped` is 0 while a gap would be no longer than the caches remember. */
struct stretch_plan plan_stretch(const struct sampling_lengths *lengths, uint64_t age,
                                 struct random *random);

static inline uint64_t period_length(const struct period *period)
{
    return period->before + period->lead_in + period->window + period->after;
}

#endif
