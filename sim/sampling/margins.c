#include "sampling/margins.h"

#include <math.h>

#define NORMAL_PERCENTILE 1.96

double student_t(double degrees)
{
    double x = 1 / degrees;

    return NORMAL_PERCENTILE + x * (2.4 + x * (3 + x * x * 5.3));
}

void spread_add(struct spread *spread, double step)
{
    spread->squares += step * step;
    spread->cubes += step * step * fabs(step);
}

/* Wilson and Hilferty: the cube root of a gamma variable is nearly normal. */
static double gamma_percentile(double mean, double variance, double deviations)
{
    double ninth = mean > 0 ? variance / (9 * mean * mean) : 0;
    double root = fmax(1 - ninth + deviations * sqrt(ninth), 0);

    return mean * root * root * root;
}

/*
 * Fay and Feuer's interval for a weighted sum of Poisson counts: the sum is taken to be gamma, and
 * its high end is that of a sum with one more event. Here an event is a burst.
 */
struct margins skewed_margins(double sum, struct spread spread, double least_burst, double degrees)
{
    double variance = spread.squares / 2, widening, burst, low, high;

    if (degrees < 1)
        return (struct margins){ sum, sum + least_burst };
    widening = student_t(degrees) / NORMAL_PERCENTILE;
    burst = fmax(least_burst, variance > 0 ? spread.cubes / spread.squares : 0);
    low = gamma_percentile(sum, variance, -NORMAL_PERCENTILE);
    high = gamma_percentile(sum + burst, variance + burst * burst, NORMAL_PERCENTILE);
    return (struct margins){ fmin(widening * (sum - low), sum),
                             widening * fmax(high - sum, NORMAL_PERCENTILE * sqrt(variance)) };
}

struct margins joint_margins(struct margins one, struct margins other)
{
    return (struct margins){ hypot(one.below, other.below), hypot(one.above, other.above) };
}

/*
 * The truth is where both intervals are. But if the second estimate is further off than its own
 * chance allows, this count is not one of the usual. It may always be right, though.
 */
struct margins checked_margins(double usual, double excess, struct margins second)
{
    double chance = excess > 0 ? second.below : second.above;
    double most = usual + 2 * sqrt(fmax(excess * excess - chance * chance, 0));

    return (struct margins){ fmax(fmin(most, second.below - excess), 0),
                             fmax(fmin(most, second.above + excess), 0) };
}

/* Each earlier miss refilled a random place, and each place that none did may cost a miss. */
double misses_of_forgetting(double misses, double earlier_misses, double capacity)
{
    return fmin(misses, capacity * exp(-earlier_misses / capacity));
}
