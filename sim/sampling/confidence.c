/*
 * Each total's 95% interval. It has the chance of the windows and of what was skipped, and allows
 * for what neither can show: bursts that were never met, and what warming leaves out.
 */
#include "sampling/figures.h"

#include "mem/dram.h"
#include "scheduler/scheduler.h"
#include "stats/core_stats.h"
#include "stats/tables.h"

#include <math.h>
#include <string.h>

/* Shares of the estimated cycles, for what a window lacks of a run that is all timed. */
#define EDGE_ERROR 0.01
#define FRONT_END_ERROR 0.05 /* of those lost there: warming fetches no wrong path */

/* The same for a region that is timed whole, but takes over what warming left in the caches. */
#define RESUMED_ERROR 0.004

/* A total that is n times smaller than the cycles is off by n to this power times their share. */
#define RARITY_POWER 0.4

/* Of a count that depends on which thread comes first, which each window decides afresh. */
#define RACE_ERROR 0.07

/* Predictors that start again may settle in another state, better or worse. */
#define COLD_PREDICTOR_ERROR 0.15

/* So much of what was peculiar to the start may come again unseen, as when a program exits. */
#define RECURRENCE 0.7

/* Cycles that a line of DRAM may cost each other running thread, if their bursts come together. */
#define CONTENTION_CYCLES 3

enum {
    RESUMED_MISSES = 15,   /* that each such takeover may add or save */
    CHANCE_DEVIATIONS = 3, /* of a small count, as if it were Poisson's */
};

/* What the run as a whole says of every total. */
struct allowances {
    double cycles; /* that are estimated */
    double whole_cycles, whole_instructions;
    double share, contention; /* of those cycles; the second only upwards */
    double whole_share;       /* the instructions timed whole, for each of the rest */
    double skipped_share;     /* of that rest */
    double forgotten_lines;   /* of the largest cache */
    bool has_cold_parts;
    double heaviest_stretch; /* its weight; 0 if nothing was skipped */
};

/* All zeros, if this machine does not store it. */
static const struct figure *statistic(const struct figures *figures, const char *name)
{
    static const struct figure absent;

    FOR_EACH_FIGURE (figure, figures)
        if (!figure->bank && !strcmp(figure->name, name))
            return figure;
    return &absent;
}

/* A name that is no statistic's does not compile. */
#define STATISTIC(figures, name) ((void)STAT_##name, statistic(figures, #name))

/* Threads drift apart between windows, so bursts that would fill DRAM's queues together do not. */
static double unseen_contention(const struct figures *figures, double cycles)
{
    double lines =
        STATISTIC(figures, dram_reads)->counted + STATISTIC(figures, dram_writes)->counted;
    double others = cycles / fmax(STATISTIC(figures, elapsed_cycles)->timed, 1) - 1;

    return fmax(CONTENTION_CYCLES * lines * others - STATISTIC(figures, cycles_dram)->timed, 0);
}

static double heaviest_stretch(const struct estimate *estimate)
{
    double heaviest = 0;

    for (size_t i = 0; i < estimate->account->stretches.count; i++)
        heaviest = fmax(heaviest, stretch_weight(estimate->ledger,
                                                 estimate->account->stretches.items[i].stretch));
    return heaviest > 1 ? heaviest : 0;
}

static struct allowances find_allowances(const struct figures *figures)
{
    const struct estimate *estimate = figures->estimate;
    const struct figure *instructions = STATISTIC(figures, instructions);
    double cycles = fmax(STATISTIC(figures, cycles)->timed, 1);
    double front_end = STATISTIC(figures, lost_l1i)->timed + STATISTIC(figures, lost_itlb)->timed +
                       STATISTIC(figures, lost_bandwidth)->timed;
    double width = (double)estimate->ledger->core_width;
    const struct figure *reads = STATISTIC(figures, dram_reads);
    double of_restarts =
        hypot(COLD_PREDICTOR_ERROR * STATISTIC(figures, lost_speculation)->in_cold_parts / width,
              STATISTIC(figures, cycles_dram)->timed * reads->forgotten / fmax(reads->counted, 1));
    double doubt =
        EDGE_ERROR * cycles + estimate->weighting.doubt + FRONT_END_ERROR * front_end / width;

    return (struct allowances){
        .cycles = cycles,
        .whole_cycles = (double)STATISTIC(figures, cycles)->known,
        .whole_instructions = (double)instructions->known,
        .share = fmin(hypot(doubt, of_restarts) / cycles, 1),
        .forgotten_lines = reads->forgotten,
        .has_cold_parts = instructions->in_cold_parts > 0,
        .contention = fmin(unseen_contention(figures, cycles) / cycles, 1),
        .whole_share = (double)instructions->known / fmax(instructions->counted, 1),
        .skipped_share = instructions->skipped / fmax(instructions->counted, 1),
        .heaviest_stretch = heaviest_stretch(estimate),
    };
}

static double rarity_of(double sum, double cycles)
{
    return pow(fmax(cycles / fmax(sum, 1), 1), RARITY_POWER);
}

static bool is_order_free(const struct figure *figure, const struct ledger *ledger)
{
    switch (figure->likeness.dependence) {
    case ON_SCHEDULE:
    case ON_PREDICTORS:
        return !ledger->has_threads;
    default:
        return figure->likeness.dependence == ON_NOTHING;
    }
}

/* Of the part that was timed whole. */
static struct margins whole_margins(const struct figure *figure, const struct allowances *run,
                                    const struct estimate *estimate)
{
    const struct account *account = estimate->account;
    double known = (double)figure->known, stale = 0, forgotten = 0;

    if (!account->resumptions || figure->likeness.dependence == ON_NOTHING)
        return (struct margins){ 0, 0 };
    if (!is_order_free(figure, estimate->ledger))
        stale = RESUMED_ERROR * known * rarity_of(known, run->whole_cycles) +
                RESUMED_MISSES * weight_of_miss(figure) * sqrt((double)account->resumptions);
    if (account->least_since_gap != NEVER)
        forgotten = misses_of_forgetting(
            known, known * (double)account->least_since_gap / fmax(run->whole_instructions, 1),
            capacity_behind(figure, estimate->ledger));
    return (struct margins){ hypot(stale, forgotten), hypot(stale, forgotten / 2) };
}

/* What the start of the run had beyond the rate of the `rest` may come again, and not be seen. */
static double recurrence(const struct figure *figure, const struct allowances *run, double rest)
{
    return RECURRENCE * fmax((double)figure->known - rest * run->whole_share, 0);
}

/* Of what the windows give. A bias by some factor is further up than down. */
static struct margins window_margins(const struct figure *figure, const struct allowances *run,
                                     bool has_threads)
{
    double sum = fmax(figure->timed, 0);
    double rarity = rarity_of(sum, run->cycles);
    double share = run->share * rarity;
    /* A burst that mattered to a common total would show in the features. */
    double unseen = recurrence(figure, run, sum) * (1 - 1 / rarity);
    struct margins margins;

    if (figure->likeness.dependence == ON_TIMED_STATE)
        share += figure->likeness.bias;
    if (figure->kind == COLUMN_COUNT && has_threads)
        share += RACE_ERROR;
    margins =
        joint_margins(figure->of_windows, (struct margins){ sum * share / (1 + share),
                                                            hypot(sum * fmin(share, 2), unseen) });
    margins.above += sum * run->contention * rarity;
    return margins;
}

/* Of what warming counted, which the windows check if they can. */
static struct margins count_margins(const struct figure *figure, const struct allowances *run,
                                    const struct estimate *estimate)
{
    const struct likeness *likeness = &figure->likeness;
    bool has_threads = estimate->ledger->has_threads;
    double count = fmax((double)figure->value - (double)figure->known, 0), usual;

    if (is_order_free(figure, estimate->ledger))
        return (struct margins){ 0, 0 };
    if (figure->kind == COLUMN_EXACT)
        count = (double)figure->value;
    usual = likeness->bias * count + CHANCE_DEVIATIONS * sqrt((double)figure->value + 1);
    if (!figure->by_window || estimate->weighting.count < LEAST_WINDOWS_TO_DIFFER)
        return (struct margins){ usual, usual };
    return checked_margins(usual, figure->timed - count, window_margins(figure, run, has_threads));
}

static struct margins stretch_margins(const struct figure *figure, const struct allowances *run,
                                      const struct estimate *estimate)
{
    double cold = figure->likeness.dependence == ON_PREDICTORS && run->has_cold_parts
                      ? COLD_PREDICTOR_ERROR * figure->in_cold_parts +
                            CHANCE_DEVIATIONS * sqrt(figure->in_cold_parts + 1)
                      : 0;
    struct margins margins = { hypot(cold, figure->forgotten),
                               figure->likeness.needs_full_cache ? run->forgotten_lines : cold };
    bool is_whole_length = estimate->account == estimate->ledger->accounts[0] &&
                           !estimate->ledger->measurement->gated &&
                           !strcmp(figure->name, "instructions");

    if (!run->heaviest_stretch || figure->kind == COLUMN_EXACT || is_whole_length)
        return margins;
    if (!figure->is_from_windows)
        margins.above =
            hypot(margins.above, recurrence(figure, run, figure->counted) * run->skipped_share);
    return joint_margins(margins, skewed_margins(figure->skipped, figure->of_stretches,
                                                 run->heaviest_stretch,
                                                 (double)estimate->ledger->stretches.count));
}

/* What may have come in bursts that no window met. A small share is likely to be like the rest. */
static double unseen_events(const struct figures *figures, const char *source)
{
    const struct weighting *weighting = &figures->estimate->weighting;
    const struct figure *figure = statistic(figures, source);
    double seen = figure->by_window && weighting->count > 1
                      ? fmax(least_plain_sum(weighting, figure->by_window), 0)
                      : 0;
    double unseen = fmax(figure->counted - seen, 0);

    return unseen * unseen / fmax(figure->counted, 1);
}

/* Of the part that was not timed whole. */
static struct margins sampled_margins(const struct figures *figures, const struct figure *figure,
                                      const struct allowances *run)
{
    const struct estimate *estimate = figures->estimate;
    const struct gain *gain = &figure->likeness.gain;
    struct margins margins = figure->is_from_windows
                                 ? window_margins(figure, run, estimate->ledger->has_threads)
                                 : count_margins(figure, run, estimate);

    if (gain->source)
        margins.above = hypot(margins.above, gain->each * unseen_events(figures, gain->source));
    margins = joint_margins(margins, stretch_margins(figure, run, estimate));
    if (figure->kind != COLUMN_EXACT)
        margins.below = fmin(margins.below, fmax((double)figure->value - (double)figure->known, 0));
    return margins;
}

static struct margins margins_of(const struct figures *figures, const struct figure *figure,
                                 const struct allowances *run)
{
    struct margins margins = { 0, 0 };

    if (figure->likeness.dependence == ON_GPU)
        return margins;
    if (figures->estimate->account->stretches.count)
        margins = sampled_margins(figures, figure, run);
    return joint_margins(margins, whole_margins(figure, run, figures->estimate));
}

static void store_figure(const struct figure *figure, struct margins margins, struct sink *sink,
                         bool is_of_run, const char *region)
{
    uint64_t low = figure->value - min_u64(rounded(margins.below), figure->value);
    uint64_t high = figure->value + rounded(margins.above);
    const struct value row[] = { text_value(region), text_value(figure->name),
                                 integer_value(figure->value), integer_value(low),
                                 integer_value(high) };

    if (!figure->is_from_windows && low == high)
        return;
    if (is_of_run)
        sink->add_row(sink, &estimates_table, row + 1);
    if (region)
        sink->add_row(sink, &region_estimates_table, row);
}

void figures_store(struct figures *figures, bool is_of_run, const char *region)
{
    const struct estimate *estimate = figures->estimate;
    struct allowances allowances;

    for (size_t column = 0; column < estimate->ledger->width; column++)
        if (figures->of_column[column])
            figures->of_column[column]->value += estimate->values[column];
    compare_stretches(figures);
    allowances = find_allowances(figures);
    FOR_EACH_FIGURE (figure, figures)
        if (!figure->bank && !figure->is_unknown)
            store_figure(figure, margins_of(figures, figure, &allowances),
                         estimate->ledger->measurement->sink, is_of_run, region);
}
