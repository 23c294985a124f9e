/* The weights of a sampled run's windows, and the intervals of their sums. */
#include "base/random.h"
#include "sampling/weighting.h"
#include "unit.h"

#include <math.h>

#define assert_near(got, want, share) ck_assert_double_eq_tol(got, want, (share) * (want))

/* An instruction takes 2 cycles and a miss 100. The windows saw 4.5 misses in 1,000, the run 5. */
START_TEST(known_misses_put_the_windows_right)
{
    enum { WINDOWS = 100 };
    struct observation windows[WINDOWS];
    struct weighting weighting = { .windows = windows, .count = WINDOWS };
    const double totals[FEATURE_COUNT] = {
        [FEATURE_instructions] = 1e6, [FEATURE_l1d_evictions] = 5000
    };
    double cycles[WINDOWS], estimate = 0;

    for (unsigned i = 0; i < WINDOWS; i++) {
        windows[i] = (struct observation){
            .weight = 7,
            .features = { [FEATURE_instructions] = 1000, [FEATURE_l1d_evictions] = i % 10 }
        };
        cycles[i] = 2 * 1000 + 100 * (i % 10);
    }
    ck_assert(weigh_windows(&weighting, totals));
    for (unsigned i = 0; i < WINDOWS; i++)
        estimate += windows[i].weight * cycles[i];
    ck_assert_double_eq_tol(estimate, 2 * 1e6 + 100 * 5000, 0.01);
    ck_assert_double_lt(weighted_margins(&weighting, cycles, 1).above, 0.0001 * estimate);
}
END_TEST

/*
 * The windows met 15,000 reads where the run had 1,500. A straight line gives the first a weight
 * below 0, and just dropping it would leave 2,331.
 */
START_TEST(other_windows_make_up_for_a_weight_below_0)
{
    enum { WINDOWS = 100 };
    struct observation windows[WINDOWS];
    struct weighting weighting = { .windows = windows, .count = WINDOWS };
    const double totals[FEATURE_COUNT] = {
        [FEATURE_instructions] = 1e6, [FEATURE_dram_reads] = 1500
    };
    double reads[WINDOWS] = { 1000, 500 }, estimate = 0;

    for (unsigned i = 0; i < WINDOWS; i++)
        windows[i] = (struct observation){
            .weight = 10,
            .features = { [FEATURE_instructions] = 1000, [FEATURE_dram_reads] = reads[i] }
        };
    ck_assert(weigh_windows(&weighting, totals));
    for (unsigned i = 0; i < WINDOWS; i++) {
        ck_assert_double_ge(windows[i].weight, 0);
        estimate += windows[i].weight * reads[i];
    }
    ck_assert_double_eq_tol(estimate, 1500, 500);
}
END_TEST

START_TEST(percentiles_match_the_tables)
{
    static const double rows[][2] = { { 1, 12.706 }, { 2, 4.303 },  { 3, 3.182 },
                                      { 5, 2.571 },  { 30, 2.042 }, { 1000, 1.962 } };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        assert_near(student_t(rows[i][0]), rows[i][1], 0.02);
}
END_TEST

/* Garwood's exact limits for a Poisson count. */
static const struct {
    unsigned count;
    double low, high;
} poisson[] = {
    { 0, 0, 3.689 }, { 5, 1.623, 11.668 }, { 10, 4.795, 18.390 }, { 100, 81.36, 121.63 }
};

/* A lone burst makes two steps. */
START_TEST(lone_bursts_have_the_limits_of_a_poisson_count)
{
    const double burst = 50, sum = burst * poisson[_i].count;
    struct spread spread = { 0 };
    struct margins margins;

    for (unsigned i = 0; i < 2 * poisson[_i].count; i++)
        spread_add(&spread, i % 2 ? -burst : burst);
    margins = skewed_margins(sum, spread, poisson[_i].count ? 1 : burst, 1e6);
    ck_assert_double_eq_tol((sum - margins.below) / burst, poisson[_i].low, 0.03);
    ck_assert_double_eq_tol((sum + margins.above) / burst, poisson[_i].high, 0.03);
}
END_TEST

enum { PERIODS = 400, PLACES = 20, LENGTH = 1000, TRIALS = 300 };

/* A place has a burst so often, with from 1 to `largest` events, and `steady` others or fewer. */
static const struct population {
    unsigned one_in, largest, steady;
    double widest; /* on average, as a share of the truth */
} populations[] = {
    { 1000, 20, 0, INFINITY }, { 100, 100, 0, INFINITY }, { 20, 1000, 0, 1.6 },
    { 200, 3000, 100, 0.5 },   { 1, 1, 1000, 0.07 },
};

/* Sizes are even in their logarithm, so a few bursts make most of the sum. */
static double events_at_a_place(const struct population *population, struct random *random)
{
    double size = floor(pow(population->largest, (double)random_below(random, 1001) / 1000));

    return (double)random_below(random, population->steady + 1) +
           (random_below(random, population->one_in) ? 0 : size);
}

START_TEST(nine_intervals_in_ten_hold_the_truth)
{
    const double totals[FEATURE_COUNT] = { [FEATURE_instructions] = PERIODS * PLACES * LENGTH };
    struct random random = { (uint64_t)_i };
    struct observation windows[PERIODS];
    struct weighting weighting = { .windows = windows, .count = PERIODS };
    double values[PERIODS], widths = 0, truths = 0;
    unsigned held = 0;

    for (unsigned trial = 0; trial < TRIALS; trial++) {
        double truth = 0, estimate = 0;
        struct margins margins;

        for (unsigned i = 0; i < PERIODS; i++) {
            windows[i] = (struct observation){ .weight = PLACES, .features = { LENGTH } };
            for (unsigned place = 0; place < PLACES; place++)
                truth += values[i] = events_at_a_place(&populations[_i], &random);
            estimate += PLACES * values[i];
        }
        ck_assert(weigh_windows(&weighting, totals));
        margins = weighted_margins(&weighting, values, 20);
        held += estimate - margins.below <= truth && truth <= estimate + margins.above;
        widths += (margins.below + margins.above) / 2;
        truths += truth;
    }
    ck_assert_uint_ge(held, TRIALS * 9 / 10);
    ck_assert_double_le(widths / truths, populations[_i].widest);
}
END_TEST

/* The count is usually within 10. */
static const struct {
    double excess;
    struct margins second, both;
} checks[] = {
    { 0, { 100, 100 }, { 10, 10 } }, /* the windows know less */
    { 1, { 3, 4 }, { 2, 5 } },       /* they know more */
    { 50, { 30, 30 }, { 0, 80 } },   /* they show that it is too low */
    { -50, { 20, 30 }, { 70, 0 } },  /* or too high */
};

START_TEST(windows_check_what_warming_counted)
{
    struct margins both = checked_margins(10, checks[_i].excess, checks[_i].second);

    ck_assert_double_eq_tol(both.below, checks[_i].both.below, 1e-9);
    ck_assert_double_eq_tol(both.above, checks[_i].both.above, 1e-9);
}
END_TEST

START_TEST(a_cache_forgets_no_more_than_it_holds)
{
    assert_near(misses_of_forgetting(10, 0, 1e6), 10, 0.001);
    assert_near(misses_of_forgetting(1e6, 0, 1000), 1000, 0.001);
    assert_near(misses_of_forgetting(1e6, 1000 * log(2), 1000), 500, 0.001);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, known_misses_put_the_windows_right);
    tcase_add_test(tests, other_windows_make_up_for_a_weight_below_0);
    tcase_add_test(tests, percentiles_match_the_tables);
    add_row_tests(tests, lone_bursts_have_the_limits_of_a_poisson_count, poisson);
    add_row_tests(tests, nine_intervals_in_ten_hold_the_truth, populations);
    add_row_tests(tests, windows_check_what_warming_counted, checks);
    tcase_add_test(tests, a_cache_forgets_no_more_than_it_holds);
}
