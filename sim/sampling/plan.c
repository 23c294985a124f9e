#include "sampling/plan.h"

#include "base/bits.h"

#include <math.h>

#define THOUSAND UINT64_C(1000)
#define MILLION (THOUSAND * THOUSAND)

enum {
    MEMORY_PER_LINE = 100, /* instructions, for each line of the largest cache */
    SHORTEST_MEMORY = 10 * MILLION,
    SHORTEST_PERIOD = 4, /* times what is timed in it */
};

uint64_t largest_cache_lines(const struct settings *settings)
{
    return max_u64(settings->l2_cache.size, settings->l3.size) / settings->machine.line;
}

struct sampling_lengths usual_lengths(const struct settings *settings)
{
    uint64_t lines = largest_cache_lines(settings);

    return (struct sampling_lengths){
        .whole = 4 * MILLION,
        .lead_in = 3 * THOUSAND,
        .window = 7 * THOUSAND,
        .spacing = 30,
        .least_share = 1.0 / 400,
        .memory = max_u64(lines * MEMORY_PER_LINE, SHORTEST_MEMORY),
        .never_skip = 1200 * MILLION,
    };
}

/* From half of `mean` to one and a half, so that no loop of the program keeps step with it. */
static uint64_t jitter(uint64_t mean, struct random *random)
{
    return mean / 2 + random_below(random, mean + 1);
}

struct period plan_period(const struct sampling_lengths *lengths, uint64_t age, unsigned threads,
                          uint64_t weight, struct random *random)
{
    struct period period = { .lead_in = lengths->lead_in * threads,
                             .window = lengths->window * threads };
    uint64_t timed = period.lead_in + period.window;
    uint64_t usual = max_u64(lengths->spacing * (uint64_t)sqrt((double)age * threads),
                             (uint64_t)(lengths->least_share * (double)age)) /
                     weight;
    uint64_t untimed = jitter(max_u64(usual, SHORTEST_PERIOD * timed) - timed, random);

    period.before = random_below(random, untimed + 1);
    period.after = untimed - period.before;
    return period;
}

struct stretch_plan plan_stretch(const struct sampling_lengths *lengths, uint64_t age,
                                 struct random *random)
{
    struct stretch_plan stretch = { .counted = lengths->memory / 2, .warmed = lengths->memory };
    uint64_t seen = stretch.counted + stretch.warmed;
    uint64_t length = (uint64_t)((unsigned __int128)seen * age / lengths->never_skip);

    if (length > seen + lengths->memory)
        stretch.skipped = jitter(length - seen, random);
    return stretch;
}
