/* Makes estimates keep the rules that a timed run's statistics keep. */
#include "sampling/estimate.h"

#include "stats/core_stats.h"

#include <string.h>

static const struct ledger_part *core_part(const struct estimate *estimate, unsigned core)
{
    return &estimate->ledger->parts.items[core];
}

/* The statistics, and the tallies that every core has and that stop when it halts. */
static bool is_own_work(const struct monitor *core, size_t index)
{
    const struct tally *tally;

    if (index < core->set->count)
        return true;
    tally = &core->tallies[(index - core->set->count) / TALLY_SUMS];
    return tally->origin != TALLY_TRACE && !tally->counts_while_halted;
}

/*
 * Each core's own rate, times the instructions that it is known to have run. A core that few
 * windows saw leans on the rate of all. The sum over the cores stays as it was.
 */
static void share_column(struct estimate *estimate, size_t index, double instructions)
{
    unsigned cores = estimate->ledger->core_count;
    double prior = 1 / (4.0 * cores * (double)(estimate->weighting.count + 1));
    double total = 0, sum = 0;

    for (unsigned core = 0; core < cores; core++)
        total += estimate->timed[core_part(estimate, core)->first + index];
    for (unsigned core = 0; total > 0 && core < cores; core++) {
        size_t first = core_part(estimate, core)->first;
        double *value = &estimate->timed[first + index];

        *value = (*value + prior * total) * estimate->counted[first + STAT_instructions] /
                 (estimate->timed[first + STAT_instructions] + prior * instructions);
        sum += *value;
    }
    for (unsigned core = 0; sum > 0 && core < cores; core++)
        estimate->timed[core_part(estimate, core)->first + index] *= total / sum;
}

void share_among_cores(struct estimate *estimate)
{
    const struct monitor *first = core_part(estimate, 0)->monitor;
    double instructions = 0;

    for (unsigned core = 0; core < estimate->ledger->core_count; core++)
        instructions += estimate->counted[core_part(estimate, core)->first + STAT_instructions];
    for (size_t index = 0; instructions > 0 && index < monitor_width(first); index++)
        if (index != STAT_instructions && is_own_work(first, index))
            share_column(estimate, index, instructions);
}

/* Scales the run of statistics from `first` to `last` so that it adds up to `total`. */
static void scale_run(uint64_t *stats, unsigned first, unsigned last, uint64_t total)
{
    uint64_t sum = 0, seen = 0, given = 0;

    for (unsigned i = first; i <= last; i++)
        sum += stats[i];
    if (!sum)
        stats[first] = sum = 1;
    for (unsigned i = first; i <= last; i++) {
        seen += stats[i];
        stats[i] = (uint64_t)((unsigned __int128)total * seen / sum) - given;
        given += stats[i];
    }
}

/* The same, but what is `known` of each stays, if the total has room for it. */
static void apportion(uint64_t *stats, const uint64_t *known, unsigned first, unsigned last,
                      uint64_t total)
{
    uint64_t kept = 0;

    for (unsigned i = first; i <= last; i++)
        kept += known[i];
    if (kept > total) {
        scale_run(stats, first, last, total);
        return;
    }
    for (unsigned i = first; i <= last; i++)
        stats[i] -= min_u64(known[i], stats[i]);
    scale_run(stats, first, last, total - kept);
    for (unsigned i = first; i <= last; i++)
        stats[i] += known[i];
}

_Static_assert(STAT_cycles_memory - STAT_cycles_retiring == 4 &&
                   STAT_cycles_dram - STAT_cycles_l2 == 4 &&
                   STAT_l1d_from_dram - STAT_l1d_from_l2 == 4 &&
                   STAT_slots_back_end - STAT_slots_used == 3,
               "each is a run that adds up to a total");

static void divide_cycles(uint64_t *stats, const uint64_t *known, uint64_t width, bool is_wide)
{
    uint64_t slots = stats[STAT_cycles] * width;

    apportion(stats, known, STAT_cycles_retiring, STAT_cycles_memory, stats[STAT_cycles]);
    apportion(stats, known, STAT_cycles_l2, STAT_cycles_dram, stats[STAT_cycles_memory]);
    if (is_wide)
        apportion(stats, known, STAT_slots_used, STAT_slots_back_end, slots);
    stats[STAT_slots_used] = min_u64(stats[STAT_slots_used], slots);
    apportion(stats, known, STAT_lost_speculation, STAT_lost_dram, slots - stats[STAT_slots_used]);
}

/* NULL if the unit has no statistic whose name is that of `joins`, but for its ending. */
static uint64_t *sibling(const struct stat_set *set, uint64_t *values, unsigned joins,
                         const char *ending)
{
    const char *name = set->stats[joins].name;
    size_t stem = strcspn(name, "_");

    for (unsigned i = 0; i < set->count; i++)
        if (!strncmp(set->stats[i].name, name, stem) && !strcmp(set->stats[i].name + stem, ending))
            return &values[i];
    return NULL;
}

/* Without timing, a look-up that would have joined a fill, or outrun a prefetch, was a hit. */
static void divide_lookups(const struct stat_set *set, uint64_t *values, unsigned joins)
{
    uint64_t *lookups = sibling(set, values, joins, "_lookups"), others;

    if (!lookups || sibling(set, values, joins, "_joins") != &values[joins])
        return;
    others = values[joins] + *sibling(set, values, joins, "_misses") +
             *sibling(set, values, joins, "_upgrades");
    *lookups = max_u64(*lookups, others);
    *sibling(set, values, joins, "_hits") = *lookups - others;
}

/* Without timing, a line that the L2 was still prefetching came from the L2. */
static void divide_sources(const struct estimate *estimate, size_t first)
{
    uint64_t *stats = estimate->values + first, all = 0, far = 0;

    for (unsigned i = STAT_l1d_from_l2; i <= STAT_l1d_from_dram; i++) {
        all += estimate->account->known[first + i] + rounded(estimate->counted[first + i]);
        far += i == STAT_l1d_from_l2 ? 0 : stats[i];
    }
    if (!estimate->is_from_windows[first + STAT_l1d_from_l2])
        stats[STAT_l1d_from_l2] = all - min_u64(far, all);
}

void restore_identities(struct estimate *estimate)
{
    const struct ledger *ledger = estimate->ledger;
    uint64_t longest = 0;

    FOR_EACH_PART (part, ledger) {
        uint64_t *values = estimate->values + part->first;

        for (unsigned i = 0; i < part->monitor->set->count; i++)
            if (part->monitor->set->stats[i].needs & OVERLAP)
                divide_lookups(part->monitor->set, values, i);
        if (part < ledger->parts.items + ledger->core_count) {
            divide_cycles(values, estimate->account->known + part->first, ledger->core_width,
                          part->monitor->has & WIDE_CORE);
            divide_sources(estimate, part->first);
            longest = max_u64(longest, values[STAT_cycles]);
        } else { /* the elapsed time */
            values[0] = max_u64(values[0], longest);
        }
    }
}
