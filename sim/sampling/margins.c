/* The confidence intervals of one account's totals. */
#include "sampling/estimate.h"

#include "stats/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the part that is estimated. It allows for what a window lacks of a run that is all timed. */
#define EDGE_ERROR 0.005

/* A statistic, summed over its units. */
struct figure {
    const char *name;
    bool is_timing, is_unknown;
    uint64_t value, known;
    double *by_window;
    double in_stretch, last_rate, stretch_variance;
};

struct figures {
    const struct estimate *estimate;
    struct figure *items;
    size_t count;
    struct figure **of_column; /* NULL for one that is not stored */
    double *by_window;
};

static struct figure *figure_named(struct figures *figures, const char *name)
{
    struct figure *figure = figures->items;

    while (figure < figures->items + figures->count && figure->name != name &&
           (*figure->name != *name || strcmp(figure->name, name) != 0))
        figure++;
    figures->count += figure == figures->items + figures->count;
    figure->name = name;
    return figure;
}

static void gather_figures(struct figures *figures)
{
    const struct estimate *estimate = figures->estimate;

    FOR_EACH_PART (part, estimate->ledger) {
        const struct monitor *monitor = part->monitor;
        bool is_like_last =
            part > estimate->ledger->parts.items && part[-1].monitor->set == monitor->set;

        for (size_t i = 0, column = part->first; i < monitor->set->count; i++, column++) {
            const struct stat_info *stat = &monitor->set->stats[i];
            struct figure *figure = is_like_last ? figures->of_column[part[-1].first + i] : NULL;

            if (!stat_is_stored(stat->needs, monitor->has))
                continue;
            figures->of_column[column] = figure =
                figure ? figure : figure_named(figures, stat->name);
            figure->is_timing = is_from_windows(estimate, part, i);
            figure->is_unknown |= why_not_modelled(stat->needs, monitor->has) != NULL;
            figure->value += estimate->values[column];
            figure->known += estimate->account->known[column];
        }
    }
}

static bool lay_out_windows(struct figures *figures)
{
    const struct account *account = figures->estimate->account;
    size_t windows = figures->estimate->weighting.count, timing = 0;

    for (size_t i = 0; i < figures->count; i++)
        timing += figures->items[i].is_timing;
    if (!(figures->by_window = calloc(timing * windows + 1, sizeof(double))))
        return false;
    for (size_t i = 0; i < figures->count; i++)
        if (figures->items[i].is_timing)
            figures->items[i].by_window = figures->by_window + --timing * windows;
    for (size_t i = 0; i < windows; i++) {
        FOR_EACH_ENTRY (entry, account, &account->windows.items[i]) {
            struct figure *figure = figures->of_column[entry->column];

            if (figure && figure->is_timing)
                figure->by_window[i] += (double)entry->value;
        }
    }
    return true;
}

/* Adds a stretch's counts to its figures, and returns its instructions. */
static double take_counts(const struct figures *figures, const struct slice *stretch)
{
    const struct ledger *ledger = figures->estimate->ledger;
    double instructions = 0;

    FOR_EACH_ENTRY (entry, figures->estimate->account, stretch) {
        const struct ledger_column *column = &ledger->columns[entry->column];

        if (figures->of_column[entry->column] && column->kind == COLUMN_COUNT)
            figures->of_column[entry->column]->in_stretch += (double)entry->value;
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
        for (size_t i = first; figure->is_timing && seen > 0 && i < end; i++)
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
        double unseen = (double)(total.covered - total.counted), instructions = 0;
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
    double of_windows, unseen = unseen_error(estimate) * estimated;

    if (!figure->is_timing)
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

    if (figure->is_unknown || (!figure->is_timing && !margin))
        return;
    if (is_of_run)
        sink->add_row(sink, &estimates_table, row + 1);
    if (region)
        sink->add_row(sink, &region_estimates_table, row);
}

enum status store_margins(const struct estimate *estimate, bool is_of_run, const char *region,
                          struct error *error)
{
    size_t width = estimate->ledger->width;
    struct figures figures = { .estimate = estimate,
                               .items = calloc(width, sizeof(struct figure)),
                               .of_column = calloc(width, sizeof(struct figure *)) };
    bool has_memory = figures.items && figures.of_column;

    if (has_memory) {
        gather_figures(&figures);
        has_memory = lay_out_windows(&figures);
    }
    if (has_memory)
        compare_stretches(&figures);
    for (size_t i = 0; has_memory && i < figures.count; i++)
        store_figure(&figures, &figures.items[i], is_of_run, region);
    free(figures.items);
    free(figures.of_column);
    free(figures.by_window);
    return has_memory ? STATUS_OK : out_of_memory(error);
}
