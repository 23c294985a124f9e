#include "sampling/weighting.h"

#include <math.h>

/* With fewer, a feature would fit the noise. */
enum { WINDOWS_PER_FEATURE = 15 };

/* Perhaps no weights can give the counts. More rounds would then heap them on a few windows. */
enum { MOST_ROUNDS = 3 };

/* Of a feature's variance, the least that earlier features must leave unexplained. */
#define LEAST_NEWS 0.01

#define MOST_LEVERAGE 0.8
#define DOUBTFUL_SHARE 0.2

/* If one window has the whole sum, a burst that none met may be so many times as large. */
#define HEAVY_TAIL 5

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

/* A rate, or a weight's factor, as a line over a window's features. */
struct fit {
    double mean, slopes[FEATURE_COUNT];
};

static double fit_at(const struct weighting *weighting, const struct fit *fit,
                     const struct observation *window)
{
    double value = fit->mean;

    for (unsigned i = 0; i < weighting->used; i++)
        value += fit->slopes[i] * window->features[i];
    return value;
}

/* No weight goes below 0, so what such a window should have taken away is asked of the others. */
static struct fit fit_factors(const struct weighting *weighting, const double *shortfalls)
{
    struct fit factors = { .mean = 1 };

    for (unsigned i = 0; i < weighting->used; i++)
        factors.slopes[i] = shortfalls[i];
    for (unsigned round = 0, clipped = 1; clipped && round < MOST_ROUNDS; round++) {
        struct fit next = { .mean = 1 };

        clipped = 0;
        for (unsigned i = 0; i < weighting->used; i++)
            next.slopes[i] = shortfalls[i];
        FOR_EACH_WINDOW (window, weighting) {
            double lacking = window->share * fmin(fit_at(weighting, &factors, window), 0);

            clipped += lacking < 0;
            next.mean += lacking;
            for (unsigned i = 0; lacking < 0 && i < weighting->used; i++)
                next.slopes[i] += lacking * window->features[i];
        }
        factors = next;
    }
    return factors;
}

bool weigh_windows(struct weighting *weighting, const double totals[FEATURE_COUNT])
{
    double shortfalls[FEATURE_COUNT];
    struct fit factors;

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
    factors = fit_factors(weighting, shortfalls);
    FOR_EACH_WINDOW (window, weighting) {
        window->leverage = window->share;
        for (unsigned i = 0; i < weighting->used; i++)
            window->leverage += window->share * window->features[i] * window->features[i];
        window->weight *= fmax(fit_at(weighting, &factors, window), 0);
    }
    return match_instructions(weighting);
}

static struct fit fit_values(const struct weighting *weighting, const double *values)
{
    struct fit fit = { 0 };

    FOR_EACH_WINDOW (window, weighting) {
        double value = values[window - weighting->windows], part;

        if (value == 0)
            continue;
        part = window->share * value / fmax(window->instructions, 1);
        fit.mean += part;
        for (unsigned i = 0; i < weighting->used; i++)
            fit.slopes[i] += part * window->features[i];
    }
    return fit;
}

/* What the features gave it or took from it, and some of the rest. */
static double doubtful_weight(const struct weighting *weighting, const struct observation *window)
{
    double plain = window->share * weighting->instructions / fmax(window->instructions, 1);

    return fmin(fabs(window->weight - plain) + DOUBTFUL_SHARE * window->weight, window->weight);
}

/*
 * Each period has one window, so its variance cannot be seen. The difference between neighbours
 * stands in for it, and errs on the high side when the program changes. A window with leverage has
 * drawn the fit to itself, which hides its error; if it has much, all its excess is in doubt.
 */
struct margins weighted_margins(const struct weighting *weighting, const double *values,
                                double least_burst)
{
    const struct fit fit = fit_values(weighting, values);
    struct spread spread = { 0 };
    double sum = 0, largest = 0, seen = 0, before = 0;

    FOR_EACH_WINDOW (window, weighting) {
        double value = values[window - weighting->windows], residual;
        double excess = value - fit.mean * window->instructions;
        double doubt =
            window->leverage * window->leverage * doubtful_weight(weighting, window) * excess;

        residual = (value - fit_at(weighting, &fit, window) * window->instructions) /
                   (1 - fmin(window->leverage, MOST_LEVERAGE));
        if (window > weighting->windows)
            spread_add(&spread, sqrt(window->weight * window[-1].weight) * (residual - before));
        spread.squares += doubt * doubt / 2; /* but it is no sign of a burst */
        before = residual;
        sum += window->weight * value;
        largest = fmax(largest, (1 - window->leverage) * window->weight * excess);
        seen += window->instructions;
    }
    return skewed_margins(fmax(sum, 0), spread,
                          fmax(least_burst * weighting->instructions / fmax(seen, 1),
                               HEAVY_TAIL * largest * largest / fmax(sum, 1)),
                          (double)weighting->count - 1 - weighting->used);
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
