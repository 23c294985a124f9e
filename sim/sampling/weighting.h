/*
 * Weights for windows, and the error that remains. Warming has counted the features of the whole
 * run, so the windows' weights are adjusted, as little as will do, until the windows add up to
 * those counts too. That is a regression estimator, with one set of weights for all statistics.
 */
#ifndef PMUSIM_SAMPLING_WEIGHTING_H
#define PMUSIM_SAMPLING_WEIGHTING_H

#include "sampling/ledger.h"

struct observation {
    double weight, instructions;
    double share; /* of all instructions, before the features moved its weight */
    /* As counts. Weighing turns them into rates, and then into uncorrelated deviations. */
    double features[FEATURE_COUNT];
};

struct weighting {
    struct observation *windows; /* in the run's order */
    size_t count;
    double instructions;
    unsigned used; /* features */
    double doubt;  /* cycles, for signs that the windows have missed something */
};

/* `totals` are the features of all that the windows stand for. False if they have no instruction.
 */
bool weigh_windows(struct weighting *weighting, const double totals[FEATURE_COUNT]);

/* Half of the 95% interval of the weighted sum of `values`, which has one for each window. */
double weighted_margin(const struct weighting *weighting, const double *values);

/* The low end of that interval, had the features moved no weight. */
double least_plain_sum(const struct weighting *weighting, const double *values);

/* The 97.5th percentile of Student's t, within 2%. */
double student_t(double degrees);

#endif
