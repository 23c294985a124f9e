/* Gathers an account's totals, and chooses those that are taken from the windows. */
#include "sampling/figures.h"

#include <math.h>
#include <string.h>

/* Warming's count of something stands unless the windows differ from it by this much. */
#define LEAST_EXCESS 0.05

enum {
    LEAST_BURST = 20,   /* events in a window */
    MISSED_PERIODS = 3, /* the windows seldom miss a part of the run that is longer */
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
        figure->kind = estimate->ledger->columns[column].kind;
        figure->may_depend_on_time |= estimate->ledger->columns[column].may_depend_on_time;
        figure->is_from_windows |= figure->kind == COLUMN_TIMING;
        figure->known += estimate->account->known[column];
        figure->counted += estimate->counted[column];
        figure->timed += estimate->timed[column];
    }
}

static void lay_out_windows(struct figures *figures, struct pool *pool)
{
    const struct account *account = figures->estimate->account;
    const struct weighting *weighting = &figures->estimate->weighting;

    FOR_EACH_FIGURE (figure, figures)
        if (figure->may_depend_on_time)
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
 * Windows that find more only by their adjusted weights, or only in a burst of their own, are not
 * believed.
 */
static bool is_undercounted(const struct figure *figure, const struct weighting *weighting)
{
    return figure->timed - figure->counted > 2 * figure->of_windows.below &&
           least_plain_sum(weighting, figure->by_window) > figure->counted;
}

/* It takes from others, as when stores forward to loads. But windows may have missed a burst. */
static bool is_overcounted(const struct figure *figure, const struct weighting *weighting)
{
    double period = weighting->instructions / (double)weighting->count;

    return figure->counted - figure->timed > 2 * figure->of_windows.above + MISSED_PERIODS * period;
}

static bool is_miscounted(const struct figure *figure, const struct weighting *weighting)
{
    return figure->by_window && weighting->count >= LEAST_WINDOWS_TO_DIFFER &&
           (figure->bank || figure->likeness.dependence != ON_NOTHING) &&
           fabs(figure->timed - figure->counted) >
               LEAST_EXCESS * (figure->counted + (double)figure->known) &&
           (is_undercounted(figure, weighting) || is_overcounted(figure, weighting));
}

static void judge_figure(struct figure *figure, const struct weighting *weighting)
{
    if (!figure->bank)
        figure->likeness = likeness_of(figure->name, figure->may_depend_on_time);
    if (!weighting->count)
        figure->of_windows = (struct margins){ figure->timed, figure->timed + LEAST_BURST };
    else if (figure->by_window)
        figure->of_windows = weighted_margins(weighting, figure->by_window, LEAST_BURST);
    figure->is_from_windows |= is_miscounted(figure, weighting);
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
    if (!is_as_if_timed(estimate->account))
        FOR_EACH_FIGURE (figure, figures)
            judge_figure(figure, &estimate->weighting);
    for (size_t column = 0; column < ledger->width; column++)
        estimate->is_from_windows[column] = figures->of_column[column]
                                                ? figures->of_column[column]->is_from_windows
                                                : ledger->columns[column].kind == COLUMN_TIMING;
    return figures;
}
