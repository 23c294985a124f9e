#include "sampling/estimate.h"

#include "stats/core_stats.h"

#include <stdlib.h>
#include <string.h>

/* A tally that took turns on a counter saw whole gaps or nothing of them, whatever its times say.
 */
bool is_from_windows(const struct estimate *estimate, const struct ledger_part *part, size_t index)
{
    size_t column = part->first + index, stats = part->monitor->set->count;
    const uint64_t *sums = estimate->account->last + column;

    if (estimate->ledger->columns[column].kind == COLUMN_TIMING)
        return true;
    return index >= stats && sums[TALLY_RUNNING] < sums[TALLY_ENABLED];
}

static void add_up_stretches(struct estimate *estimate, double totals[FEATURE_COUNT + 1])
{
    const struct ledger *ledger = estimate->ledger;
    const struct account *account = estimate->account;

    for (size_t i = 0; i < account->stretches.count; i++) {
        const struct slice *stretch = &account->stretches.items[i];

        FOR_EACH_ENTRY (entry, account, stretch) {
            const struct ledger_column *column = &ledger->columns[entry->column];
            double value = stretch_weight(ledger, stretch->stretch) * (double)entry->value;

            if (column->kind != COLUMN_EXACT)
                estimate->counted[entry->column] += value;
            totals[column->feature] += value * column->factor;
        }
    }
}

static struct observation observe(const struct estimate *estimate, const struct slice *window)
{
    const struct ledger *ledger = estimate->ledger;
    struct observation seen = { .weight =
                                    window->weight * stretch_weight(ledger, window->stretch) };

    FOR_EACH_ENTRY (entry, estimate->account, window) {
        const struct ledger_column *column = &ledger->columns[entry->column];

        if (column->feature != NO_FEATURE)
            seen.features[column->feature] += (double)entry->value * column->factor;
    }
    return seen;
}

/* For want of a window, the rest is taken to be like the part that was timed whole. */
static void extend_whole_part(struct estimate *estimate, double instructions)
{
    const struct ledger *ledger = estimate->ledger;
    const uint64_t *known = estimate->account->known;
    double whole = 0;

    for (unsigned core = 0; core < ledger->core_count; core++)
        whole += (double)known[ledger->parts.items[core].first + STAT_instructions];
    for (size_t column = 0; whole > 0 && column < ledger->width; column++)
        estimate->timed[column] = (double)known[column] * instructions / whole;
    estimate->weighting.count = 0;
}

static void add_up_windows(struct estimate *estimate, const double totals[FEATURE_COUNT])
{
    const struct account *account = estimate->account;
    struct weighting *weighting = &estimate->weighting;

    weighting->count = account->windows.count;
    for (size_t i = 0; i < weighting->count; i++)
        weighting->windows[i] = observe(estimate, &account->windows.items[i]);
    if (!weigh_windows(weighting, totals))
        extend_whole_part(estimate, totals[FEATURE_instructions]);
    for (size_t i = 0; i < weighting->count; i++)
        FOR_EACH_ENTRY (entry, account, &account->windows.items[i])
            estimate->timed[entry->column] += weighting->windows[i].weight * (double)entry->value;
}

static void work_out_values(struct estimate *estimate)
{
    double totals[FEATURE_COUNT + 1] = { 0 };

    add_up_stretches(estimate, totals);
    add_up_windows(estimate, totals);
    share_among_cores(estimate);
    FOR_EACH_PART (part, estimate->ledger) {
        for (size_t i = 0, column = part->first; i < monitor_width(part->monitor); i++, column++)
            estimate->values[column] =
                estimate->account->known[column] +
                rounded((is_from_windows(estimate, part, i) ? estimate->timed
                                                            : estimate->counted)[column]);
    }
    if (estimate->account->stretches.count)
        restore_identities(estimate);
}

static void give_to_region(const struct estimate *estimate, unsigned region)
{
    FOR_EACH_PART (part, estimate->ledger) {
        uint64_t *sums = part->monitor->regions[region].sums;

        if (sums)
            memcpy(sums, estimate->values + part->first,
                   monitor_width(part->monitor) * sizeof *sums);
    }
}

static enum status estimate_account(struct estimate *estimate, unsigned index, struct error *error)
{
    const struct ledger *ledger = estimate->ledger;
    const struct measurement *measurement = ledger->measurement;
    bool is_region = index || measurement->gated;
    unsigned region = index ? index - 1 : 0;

    if (!estimate->weighting.windows || !estimate->counted || !estimate->values)
        return out_of_memory(error);
    estimate->timed = estimate->counted + ledger->width;
    work_out_values(estimate);
    if (is_region)
        give_to_region(estimate, region);
    if (!index && ledger->head)
        TRY(store_intervals(estimate, error));
    return store_margins(estimate, !index, is_region ? measurement->regions[region] : NULL, error);
}

enum status estimate_run(struct ledger *ledger, struct error *error)
{
    uint64_t *of_run = POOL_NEW(ledger->measurement->pool, uint64_t, ledger->width);
    enum status status = ledger->measurement->pool->exhausted ? out_of_memory(error) : STATUS_OK;

    for (unsigned index = 0; index < account_count(ledger) && status == STATUS_OK; index++) {
        struct estimate estimate = { .ledger = ledger, .account = ledger->accounts[index] };

        if (!estimate.account)
            continue;
        estimate.values = index ? (uint64_t *)ledger->change : of_run;
        estimate.counted = calloc(2 * ledger->width, sizeof(double));
        estimate.weighting.windows =
            calloc(estimate.account->windows.count + 1, sizeof(struct observation));
        status = estimate_account(&estimate, index, error);
        free(estimate.counted);
        free(estimate.weighting.windows);
    }
    TRY(status);
    FOR_EACH_PART (part, ledger)
        part->monitor->estimate = of_run + part->first;
    return STATUS_OK;
}
