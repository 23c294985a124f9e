#include "sampling/weighting.h"

#include <math.h>

/* With fewer, a feature would fit the noise. */
enum { WINDOWS_PER_FEATURE = 15 };

/* Of a feature's variance, the least that earlier features must leave unexplained. */
#define LEAST_NEWS 0.01

#define FOR_EACH_WINDOW(window, weighting)                  \
    for (struct observation *window = (weighting)->windows; \
         window < (weighting)->windows + (weighting)->count; window++)

static bool match_instructions(struct weighting *weighting)
{
    double seen = 0;

    FOR_EACH_WINDOW (window, weighting)
        seen += window->weight * window->instructions;
    if (seen <= 0 || weighting->instructions <= 0)
        return false;
    FOR_EACH_WINDOW (window, weighting)
        window->weight *= weighting->instructions / seen;
    return true;
}

static double covariance(const struct weighting *weighting, unsigned one, unsigned other)
{
    double sum = 0;

    FOR_EACH_WINDOW (window, weighting)
        sum += window->share * window->features[one] * window->features[other];
    return sum;
}

/* Makes a feature each window's rate less the mean. Returns how far the run's is above that. */
static double centre(struct weighting *weighting, unsigned feature, double total)
{
    double mean = 0;

    FOR_EACH_WINDOW (window, weighting)
        mean += window->weight * window->features[feature] / weighting->instructions;
    FOR_EACH_WINDOW (window, weighting)
        window->features[feature] =
            window->instructions > 0 ? window->features[feature] / window->instructions - mean : 0;
    return total / weighting->instructions - mean;
}

/*
 * If the run has far more or less of a feature than chance explains, the windows have missed some
 * part of it, and cannot tell its cost. Returns a rough price for that, in cycles.
 */
static double price_surprise(const struct weighting *weighting, unsigned feature, double shortfall)
{
    static const double prices[FEATURE_COUNT] = {
        [FEATURE_branch_misses] = 10, [FEATURE_l1d_evictions] = 5, [FEATURE_dram_reads] = 50,
        [FEATURE_locked_ops] = 10,    [FEATURE_BUSY] = 1,          [FEATURE_uops] = 0.25,
    };
    double chance = 2 * sqrt(covariance(weighting, feature, feature) / (double)weighting->count);

    return fmax(fabs(shortfall) - chance, 0) * weighting->instructions * prices[feature];
}

/* A step of Gram and Schmidt's method. What is new in the feature becomes the next one used. */
static void offer_feature(struct weighting *weighting, unsigned feature, double shortfall,
                          double *shortfalls)
{
    double whole = covariance(weighting, feature, feature), spread;

    for (unsigned earlier = 0; earlier < weighting->used; earlier++) {
        double part = covariance(weighting, feature, earlier);

        shortfall -= part * shortfalls[earlier];
        FOR_EACH_WINDOW (window, weighting)
            window->features[feature] -= part * window->features[earlier];
    }
    spread = sqrt(covariance(weighting, feature, feature));
    /* The windows say nothing of a rate that lies outside theirs. */
    if (spread * spread <= LEAST_NEWS * whole || fabs(shortfall) >= spread)
        return;
    FOR_EACH_WINDOW (window, weighting)
        window->features[weighting->used] = window->features[feature] / spread;
    shortfalls[weighting->used++] = shortfall / spread;
}

bool weigh_windows(struct weighting *weighting, const double totals[FEATURE_COUNT])
{
    double shortfalls[FEATURE_COUNT];

    weighting->instructions = totals[FEATURE_instructions];
    weighting->used = 0;
    weighting->doubt = 0;
    FOR_EACH_WINDOW (window, weighting)
        window->instructions = window->features[FEATURE_instructions];
    if (!match_instructions(weighting))
        return false;
    FOR_EACH_WINDOW (window, weighting)
        window->share = window->weight * window->instructions / weighting->instructions;
    for (unsigned feature = FEATURE_instructions + 1; feature < FEATURE_COUNT; feature++) {
        double shortfall = centre(weighting, feature, totals[feature]);

        weighting->doubt = fmax(weighting->doubt, price_surprise(weighting, feature, shortfall));
        if (weighting->used < weighting->count / WINDOWS_PER_FEATURE)
            offer_feature(weighting, feature, shortfall, shortfalls);
    }
    FOR_EACH_WINDOW (window, weighting) {
        double factor = 1;

        for (unsigned i = 0; i < weighting->used; i++)
            factor += shortfalls[i] * window->features[i];
        window->weight *= fmax(factor, 0);
    }
    return match_instructions(weighting);
}

double student_t(double degrees)
{
    double x = 1 / degrees;

    return 1.96 + x * (2.4 + x * (3 + x * x * 5.3));
}

/*
 * Each period has one window, so its variance cannot be seen. The difference between neighbours
 * stands in for it, and errs on the high side when the program changes.
 */
double weighted_margin(const struct weighting *weighting, const double *values)
{
    double mean = 0, slopes[FEATURE_COUNT] = { 0 }, variance = 0, before = 0;
    double degrees = (double)weighting->count - 1 - weighting->used;

    if (degrees < 1)
        return INFINITY;
    FOR_EACH_WINDOW (window, weighting) {
        double part =
            window->share * values[window - weighting->windows] / fmax(window->instructions, 1);

        mean += part;
        for (unsigned i = 0; i < weighting->used; i++)
            slopes[i] += part * window->features[i];
    }
    FOR_EACH_WINDOW (window, weighting) {
        double rate = mean, residual;

        for (unsigned i = 0; i < weighting->used; i++)
            rate += slopes[i] * window->features[i];
        residual = values[window - weighting->windows] - rate * window->instructions;
        if (window > weighting->windows)
            variance +=
                window->weight * window[-1].weight * (residual - before) * (residual - before) / 2;
        before = residual;
    }
    return student_t(degrees) * sqrt(variance * (double)weighting->count / degrees);
}

double least_plain_sum(const struct weighting *weighting, const double *values)
{
    double sum = 0, variance = 0, before = 0;

    FOR_EACH_WINDOW (window, weighting) {
        double rate = values[window - weighting->windows] / fmax(window->instructions, 1);

        sum += window->share * rate;
        if (window > weighting->windows)
            variance += window->share * window[-1].share * (rate - before) * (rate - before) / 2;
        before = rate;
    }
    return weighting->instructions *
           (sum - student_t((double)weighting->count - 1) * sqrt(variance));
}
