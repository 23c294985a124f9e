/*
 * Weights for windows, and the error that remains. Warming has counted the features of the whole
 * run, so the windows' weights are adjusted, as little as will do, until the windows add up to
 * those counts too. That is a regression estimator, with one set of weights for all statistics.
 */
#ifndef PMUSIM_SAMPLING_WEIGHTING_H
#define PMUSIM_SAMPLING_WEIGHTING_H

#include "sampling/ledger.h"
#include "sampling/margins.h"

struct observation {
    double weight, instructions;
    double share;    /* of all instructions, before the features moved its weight */
    double leverage; /* from 0 to 1: how far the fit to the features follows this window alone */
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

/* Of the weighted sum of `values`, which has one for each window. `least_burst` is in one too. */
struct margins weighted_margins(const struct weighting *weighting, const double *values,
                                double least_burst);

/* The low end of that interval, had the features moved no weight. */
double least_plain_sum(const struct weighting *weighting, const double *values);

#endif
