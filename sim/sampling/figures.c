/* One account's totals: whether each is taken from the windows, and its confidence interval. */
#include "sampling/estimate.h"

#include "stats/tables.h"

#include <math.h>
#include <string.h>

/* Of the part that is estimated. It allows for what a window lacks of a run that is all timed. */
#define EDGE_ERROR 0.01

/* The same for a count that depends on who comes first, which each window decides afresh. */
#define RACE_ERROR 0.07

/* Warming's count of something stands unless the windows find this much more of it. */
#define LEAST_EXCESS 0.05

enum { LEAST_WINDOWS_TO_DIFFER = 30 };

/* A statistic or a counter, summed over its units. */
struct figure {
    const char *name;
    const struct bank_type *bank; /* NULL for a statistic */
    bool may_depend_on_time, is_from_windows, is_unknown;
    bool depends_on_races; /* warming counted it too, and found fewer */
    double counted, timed;
    uint64_t value, known;
    double *by_window;
    double in_stretch, last_rate, stretch_variance;
};

struct figures {
    const struct estimate *estimate;
    struct figure *items;
    size_t count;
    struct figure **of_column; /* NULL for one that is not stored */
};

static struct figure *figure_named(struct figures *figures, const char *name,
                                   const struct bank_type *bank)
{
    struct figure *figure = figures->items, *end = figure + figures->count;

    while (figure < end &&
           (figure->bank != bank || *figure->name != *name || strcmp(figure->name, name) != 0))
        figure++;
    figures->count += figure == end;
    figure->name = name;
    figure->bank = bank;
    return figure;
}

static void gather_statistics(struct figures *figures, const struct ledger_part *part)
{
    const struct monitor *monitor = part->monitor;
    bool is_like_last =
        part > figures->estimate->ledger->parts.items && part[-1].monitor->set == monitor->set;

    for (size_t i = 0; i < monitor->set->count; i++) {
        const struct stat_info *stat = &monitor->set->stats[i];
        struct figure *figure = is_like_last ? figures->of_column[part[-1].first + i] : NULL;

        if (!stat_is_stored(stat->needs, monitor->has))
            continue;
        figure = figure ? figure : figure_named(figures, stat->name, NULL);
        figure->is_unknown |= why_not_modelled(stat->needs, monitor->has) != NULL;
        figures->of_column[part->first + i] = figure;
    }
}

/* A tally that took turns on a counter saw whole gaps or nothing of them, whatever its times say.
 */
static void gather_tallies(struct figures *figures, const struct ledger_part *part)
{
    const struct monitor *monitor = part->monitor;

    for (size_t i = 0; i < monitor->tally_count; i++) {
        size_t column = part->first + monitor->set->count + i * TALLY_SUMS;
        const uint64_t *known = figures->estimate->account->known + column;
        const double *counted = figures->estimate->counted + column;
        struct figure *figure =
            figure_named(figures, monitor->tallies[i].name.text, monitor->tallies[i].bank->type);

        figure->is_from_windows |= known[TALLY_RUNNING] < known[TALLY_ENABLED] ||
                                   counted[TALLY_RUNNING] < counted[TALLY_ENABLED];
        figures->of_column[column + TALLY_RAW] = figure;
    }
}

static void gather_figures(struct figures *figures)
{
    const struct estimate *estimate = figures->estimate;

    FOR_EACH_PART (part, estimate->ledger) {
        gather_statistics(figures, part);
        gather_tallies(figures, part);
    }
    for (size_t column = 0; column < estimate->ledger->width; column++) {
        struct figure *figure = figures->of_column[column];

        if (!figure)
            continue;
        figure->may_depend_on_time |= estimate->ledger->columns[column].may_depend_on_time;
        figure->is_from_windows |= estimate->ledger->columns[column].kind == COLUMN_TIMING;
        figure->known += estimate->account->known[column];
        figure->counted += estimate->counted[column];
        figure->timed += estimate->timed[column];
    }
}

static bool seems_undercounted(const struct figure *figure, const struct weighting *weighting)
{
    return figure->may_depend_on_time && weighting->count >= LEAST_WINDOWS_TO_DIFFER &&
           figure->timed >
               figure->counted + LEAST_EXCESS * (figure->counted + (double)figure->known);
}

static void lay_out_windows(struct figures *figures, struct pool *pool)
{
    const struct account *account = figures->estimate->account;
    const struct weighting *weighting = &figures->estimate->weighting;

    for (struct figure *figure = figures->items; figure < figures->items + figures->count; figure++)
        if (figure->is_from_windows || seems_undercounted(figure, weighting))
            figure->by_window = POOL_NEW(pool, double, weighting->count + 1);
    for (size_t i = 0; i < weighting->count; i++) {
        FOR_EACH_ENTRY (entry, account, &account->windows.items[i]) {
            struct figure *figure = figures->of_column[entry->column];

            if (figure && figure->by_window)
                figure->by_window[i] += (double)entry->value;
        }
    }
}

/*
 * Timing adds to some counts: a prefetch comes too late, or threads take a line back sooner.
 * Windows that find fewer than warming did may just have missed a burst, so they are not believed.
 * Nor are those that find more only by their adjusted weights, or only in a burst of their own.
 */
static bool is_undercounted(const struct figure *figure, const struct weighting *weighting)
{
    return seems_undercounted(figure, weighting) &&
           figure->timed - figure->counted > 2 * weighted_margin(weighting, figure->by_window) &&
           least_plain_sum(weighting, figure->by_window) > figure->counted;
}

struct figures *figures_new(struct estimate *estimate, struct pool *pool)
{
    const struct ledger *ledger = estimate->ledger;
    struct figures *figures = POOL_NEW(pool, struct figures, 1);

    if (!figures)
        return NULL;
    *figures = (struct figures){ .estimate = estimate,
                                 .items = POOL_NEW(pool, struct figure, ledger->width),
                                 .of_column = POOL_NEW(pool, struct figure *, ledger->width) };
    if (pool->exhausted)
        return NULL;
    gather_figures(figures);
    lay_out_windows(figures, pool);
    if (pool->exhausted)
        return NULL;
    for (struct figure *figure = figures->items; figure < figures->items + figures->count;
         figure++) {
        figure->depends_on_races =
            !figure->is_from_windows && is_undercounted(figure, &estimate->weighting);
        figure->is_from_windows |= figure->depends_on_races;
    }
    for (size_t column = 0; column < ledger->width; column++)
        estimate->is_from_windows[column] = figures->of_column[column]
                                                ? figures->of_column[column]->is_from_windows
                                                : ledger->columns[column].kind == COLUMN_TIMING;
    return figures;
}

/* Adds a stretch's counts to its figures, and returns its instructions. */
static double take_counts(const struct figures *figures, const struct slice *stretch)
{
    const struct ledger *ledger = figures->estimate->ledger;
    double instructions = 0;

    FOR_EACH_ENTRY (entry, figures->estimate->account, stretch) {
        const struct ledger_column *column = &ledger->columns[entry->column];
        struct figure *figure = figures->of_column[entry->column];

        if (figure && !figure->is_from_windows && column->kind == COLUMN_COUNT)
            figure->in_stretch += (double)entry->value;
        instructions += column->feature == FEATURE_instructions ? (double)entry->value : 0;
    }
    return instructions;
}

/* The same for its timing, from the windows between `first` and `end`. */
static void take_timing(const struct figures *figures, size_t first, size_t end,
                        double instructions)
{
    const struct observation *windows = figures->estimate->weighting.windows;
    double seen = 0;

    for (size_t i = first; i < end; i++)
        seen += windows[i].instructions;
    for (struct figure *figure = figures->items; figure < figures->items + figures->count; figure++)
        for (size_t i = first; figure->is_from_windows && seen > 0 && i < end; i++)
            figure->in_stretch += figure->by_window[i] * instructions / seen;
}

/* What was skipped may differ from what was counted as much as one stretch does from the next. */
static void compare_stretches(struct figures *figures)
{
    const struct estimate *estimate = figures->estimate;
    const struct account *account = estimate->account;
    size_t next = 0, window = 0;

    for (size_t index = 0; index < estimate->ledger->stretches.count; index++) {
        struct stretch_total total = estimate->ledger->stretches.items[index];
        double unseen = (double)(total.covered - min_u64(total.counted, total.covered)),
               instructions = 0;
        size_t first = window;

        if (next < account->stretches.count && account->stretches.items[next].stretch == index)
            instructions = take_counts(figures, &account->stretches.items[next++]);
        while (window < estimate->weighting.count &&
               account->windows.items[window].stretch == index)
            window++;
        take_timing(figures, first, window, instructions);
        for (size_t i = 0; i < figures->count && total.counted; i++) {
            struct figure *figure = &figures->items[i];
            double rate = figure->in_stretch / (double)total.counted;

            if (index && account->stretches.count)
                figure->stretch_variance += unseen * (double)total.covered *
                                            (rate - figure->last_rate) *
                                            (rate - figure->last_rate) / 2;
            figure->last_rate = rate;
            figure->in_stretch = 0;
        }
    }
}

/* The error that the windows cannot show, as a share of what they give. */
static double unseen_error(const struct estimate *estimate)
{
    double cycles = 0;

    for (unsigned core = 0; core < estimate->ledger->core_count; core++)
        cycles += estimate->timed[estimate->ledger->parts.items[core].first];
    return EDGE_ERROR + (cycles > 0 ? fmin(estimate->weighting.doubt / cycles, 1) : 0);
}

static double margin_of(const struct figures *figures, const struct figure *figure)
{
    const struct estimate *estimate = figures->estimate;
    double estimated = fmax((double)figure->value - (double)figure->known, 0);
    double of_stretches =
        student_t((double)estimate->ledger->stretches.count) * sqrt(figure->stretch_variance);
    double of_windows,
        unseen = (unseen_error(estimate) + figure->depends_on_races * RACE_ERROR) * estimated;

    if (!figure->is_from_windows)
        return of_stretches;
    of_windows = fmin(weighted_margin(&estimate->weighting, figure->by_window), estimated);
    return sqrt(of_windows * of_windows + of_stretches * of_stretches + unseen * unseen);
}

static void store_figure(const struct figures *figures, const struct figure *figure, bool is_of_run,
                         const char *region)
{
    struct sink *sink = figures->estimate->ledger->measurement->sink;
    uint64_t margin = rounded(margin_of(figures, figure));
    const struct value row[] = { text_value(region), text_value(figure->name),
                                 integer_value(figure->value),
                                 integer_value(figure->value - min_u64(margin, figure->value)),
                                 integer_value(figure->value + margin) };

    if (figure->bank || figure->is_unknown || (!figure->is_from_windows && !margin))
        return;
    if (is_of_run)
        sink->add_row(sink, &estimates_table, row + 1);
    if (region)
        sink->add_row(sink, &region_estimates_table, row);
}

void figures_store(struct figures *figures, bool is_of_run, const char *region)
{
    for (size_t column = 0; column < figures->estimate->ledger->width; column++)
        if (figures->of_column[column])
            figures->of_column[column]->value += figures->estimate->values[column];
    compare_stretches(figures);
    for (size_t i = 0; i < figures->count; i++)
        store_figure(figures, &figures->items[i], is_of_run, region);
}
