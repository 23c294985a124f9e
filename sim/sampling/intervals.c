/*
 * A sampled run's --interval. Each stretch takes as long as its windows suggest, and its values are
 * spread evenly over that time. They are scaled so that the intervals add up to the totals.
 */
#include "sampling/estimate.h"

#include <string.h>

struct timeline {
    const struct estimate *estimate;
    size_t next_stretch, next_window; /* of the account's slices */
    double *total, *before,
        *after; /* running sums by column: of all, and on each side of one stretch */
    uint64_t *values;
};

void suspend_intervals(struct ledger *ledger)
{
    if (!ledger->measurement->interval || ledger->head)
        return;
    ledger->head = POOL_NEW(ledger->measurement->pool, uint64_t, ledger->width);
    if (!ledger->head)
        return;
    memcpy(ledger->head, ledger->accounts[0]->last, ledger->width * sizeof *ledger->head);
    FOR_EACH_PART (part, ledger) {
        part->monitor->next_interval = NEVER;
        part->monitor->next_timer = part->monitor->next_rotation;
    }
}

static void add_slices(struct timeline *timeline, bool windows, size_t stretch, double *sums)
{
    const struct ledger *ledger = timeline->estimate->ledger;
    const struct account *account = timeline->estimate->account;
    const slice_list *list = windows ? &account->windows : &account->stretches;
    size_t *next = windows ? &timeline->next_window : &timeline->next_stretch;

    for (; *next < list->count && list->items[*next].stretch == stretch; ++*next) {
        double weight = list->items[*next].weight * stretch_weight(ledger, stretch);

        FOR_EACH_ENTRY (entry, account, &list->items[*next])
            if (timeline->estimate->is_from_windows[entry->column] == windows)
                sums[entry->column] +=
                    (ledger->columns[entry->column].kind == COLUMN_EXACT ? 1 : weight) *
                    (double)entry->value;
    }
}

static void add_stretch(struct timeline *timeline, size_t stretch, double *sums)
{
    add_slices(timeline, false, stretch, sums);
    add_slices(timeline, true, stretch, sums);
}

/* A column's value since the start of the run, at some fraction of the present stretch. */
static double value_at(const struct timeline *timeline, size_t column, double fraction)
{
    double head = (double)timeline->estimate->ledger->head[column];
    double rest = (double)timeline->estimate->values[column] - head,
           total = timeline->total[column];
    double sum =
        timeline->before[column] + fraction * (timeline->after[column] - timeline->before[column]);

    return head + (total > 0 ? sum * rest / total : sum);
}

static void close_interval(struct timeline *timeline, const struct ledger_part *part,
                           double fraction)
{
    struct monitor *monitor = part->monitor;
    uint64_t *values = timeline->values, *base = monitor->interval_base;

    for (size_t i = 0; i < monitor_width(monitor); i++)
        values[i] = rounded(value_at(timeline, part->first + i, fraction));
    monitor_report_change(monitor, values);
    memcpy(base, values, monitor_width(monitor) * sizeof *values);
    for (unsigned i = 1; i < monitor->set->count; i++) {
        if (monitor->set->stats[i].needs & LEVEL) {
            base[i - 1] -= values[i];
            base[i] = 0;
        }
    }
}

static void close_intervals(struct timeline *timeline, size_t elapsed)
{
    const struct ledger *ledger = timeline->estimate->ledger;
    double from = value_at(timeline, elapsed, 0), to = value_at(timeline, elapsed, 1);

    FOR_EACH_PART (part, ledger) {
        for (;;) {
            uint64_t end = (part->monitor->interval_index + 1) * ledger->measurement->interval;

            if (end > rounded(to) || end >= timeline->estimate->values[elapsed])
                break;
            close_interval(timeline, part,
                           (double)end <= from ? 0
                           : (double)end >= to ? 1
                                               : ((double)end - from) / (to - from));
        }
    }
}

static void walk(struct timeline *timeline)
{
    const struct estimate *estimate = timeline->estimate;
    const struct ledger *ledger = estimate->ledger;
    size_t elapsed = ledger->parts.items[ledger->parts.count - 1].first;

    for (size_t stretch = 0; stretch < ledger->stretches.count; stretch++)
        add_stretch(timeline, stretch, timeline->total);
    timeline->next_stretch = timeline->next_window = 0;
    for (size_t stretch = 0; stretch < ledger->stretches.count; stretch++) {
        memcpy(timeline->before, timeline->after, ledger->width * sizeof *timeline->after);
        add_stretch(timeline, stretch, timeline->after);
        close_intervals(timeline, elapsed);
    }
    if (timeline->total[elapsed] > 0)
        return;
    for (size_t column = 0; column < ledger->width;
         column++) { /* no window: all is spread evenly */
        timeline->before[column] = 0;
        timeline->after[column] = timeline->total[column] = 1;
    }
    close_intervals(timeline, elapsed);
}

enum status store_intervals(const struct estimate *estimate, struct pool *pool, struct error *error)
{
    size_t width = estimate->ledger->width;
    struct timeline timeline = { .estimate = estimate,
                                 .total = POOL_NEW(pool, double, width),
                                 .before = POOL_NEW(pool, double, width),
                                 .after = POOL_NEW(pool, double, width),
                                 .values = POOL_NEW(pool, uint64_t, width) };

    if (pool->exhausted)
        return out_of_memory(error);
    walk(&timeline);
    return STATUS_OK;
}
