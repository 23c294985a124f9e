/* Any line goes, by the run's seed. */
#include "policy/replacement.h"

static uint32_t victim(struct replacement *replacement, uint64_t set)
{
    uint32_t way;

    (void)set;
    do
        way = (uint32_t)random_below(&replacement->random, replacement->ways_per_set);
    while (replacement->busy[way]);
    return way;
}

const struct replacement_policy random_replacement = { .victim = victim };
