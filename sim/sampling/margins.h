/* The arithmetic of 95% intervals, for sums that may come in rare bursts. */
#ifndef PMUSIM_SAMPLING_MARGINS_H
#define PMUSIM_SAMPLING_MARGINS_H

/* How far the truth may lie from an estimate. */
struct margins {
    double below, above;
};

/* What a sum's samples show of its error, by the steps from each to the next. */
struct spread {
    double squares, cubes;
};

/* `step` is as large as it is in the sum, so it has been weighted. */
void spread_add(struct spread *spread, double step);

/*
 * Of a `sum` that cannot be negative, with a spread that has so many `degrees` of freedom. The
 * samples may have missed bursts like those that they met, or of `least_burst` if that is more.
 */
struct margins skewed_margins(double sum, struct spread spread, double least_burst, double degrees);

/* Of two independent errors together. */
struct margins joint_margins(struct margins one, struct margins other);

/*
 * Of a count that is seldom off by more than `usual`, given a second estimate with no bias. That
 * one is `excess` higher, and has the margins `second`.
 */
struct margins checked_margins(double usual, double excess, struct margins second);

/*
 * How many of a store's `misses` may be due to its having forgotten, if it holds `capacity` things
 * and was refilled by only `earlier_misses`.
 */
double misses_of_forgetting(double misses, double earlier_misses, double capacity);

/* The 97.5th percentile of Student's t, within 2%. */
double student_t(double degrees);

#endif
