/* What the stretches of a run that skips, or of one that is cut, tell of each total's error. */
#include "sampling/figures.h"

#include <math.h>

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
    FOR_EACH_FIGURE (figure, figures)
        for (size_t i = first; figure->is_from_windows && seen > 0 && i < end; i++)
            figure->in_stretch += figure->by_window[i] * instructions / seen;
}

/* What was skipped may differ from what was counted as much as one stretch does from the next. */
static void note_stretch(struct figure *figure, const struct ledger *ledger, size_t index)
{
    const struct stretch_total *total = &ledger->stretches.items[index];
    double unseen = (double)(total->covered - min_u64(total->counted, total->covered));
    double rate = figure->in_stretch / (double)total->counted;

    if (index)
        spread_add(&figure->of_stretches,
                   sqrt(unseen * (double)total->covered) * (rate - figure->last_rate));
    if (total->rewarmed && figure->likeness.dependence != ON_NOTHING)
        figure->forgotten +=
            stretch_weight(ledger, index) * misses_of_forgetting(figure->in_stretch,
                                                                 rate * (double)total->rewarmed,
                                                                 capacity_behind(figure, ledger));
    figure->in_cold_parts += total->is_of_cold_part ? rate * (double)total->covered : 0;
    figure->skipped += rate * unseen;
    figure->last_rate = rate;
    figure->in_stretch = 0;
}

void compare_stretches(struct figures *figures)
{
    const struct estimate *estimate = figures->estimate;
    const struct account *account = estimate->account;
    size_t next = 0, window = 0;

    for (size_t index = 0; index < estimate->ledger->stretches.count; index++) {
        size_t first = window;
        double instructions = 0;

        if (next < account->stretches.count && account->stretches.items[next].stretch == index)
            instructions = take_counts(figures, &account->stretches.items[next++]);
        while (window < estimate->weighting.count &&
               account->windows.items[window].stretch == index)
            window++;
        take_timing(figures, first, window, instructions);
        if (estimate->ledger->stretches.items[index].counted)
            FOR_EACH_FIGURE (figure, figures)
                note_stretch(figure, estimate->ledger, index);
    }
}
