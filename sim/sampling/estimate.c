#include "sampling/estimate.h"

#include "sampling/figures.h"
#include "stats/core_stats.h"

#include <string.h>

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
    share_among_cores(estimate);
    FOR_EACH_PART (part, estimate->ledger) {
        for (size_t i = part->first; i < part->first + monitor_width(part->monitor); i++)
            estimate->values[i] =
                estimate->account->known[i] +
                rounded(estimate->is_from_windows[i] ? estimate->timed[i] : estimate->counted[i]);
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

static enum status estimate_account(struct estimate *estimate, unsigned index, struct pool *pool,
                                    struct error *error)
{
    const struct ledger *ledger = estimate->ledger;
    const struct measurement *measurement = ledger->measurement;
    bool is_region = index || measurement->gated;
    unsigned region = index ? index - 1 : 0;
    double totals[FEATURE_COUNT + 1] = { 0 };
    struct figures *figures;

    estimate->counted = POOL_NEW(pool, double, ledger->width);
    estimate->timed = POOL_NEW(pool, double, ledger->width);
    estimate->is_from_windows = POOL_NEW(pool, bool, ledger->width);
    estimate->weighting.windows =
        POOL_NEW(pool, struct observation, estimate->account->windows.count + 1);
    if (pool->exhausted)
        return out_of_memory(error);
    add_up_stretches(estimate, totals);
    add_up_windows(estimate, totals);
    if (!(figures = figures_new(estimate, pool)))
        return out_of_memory(error);
    work_out_values(estimate);
    figures_store(figures, !index, is_region ? measurement->regions[region] : NULL);
    if (is_region)
        give_to_region(estimate, region);
    return !index && ledger->head ? store_intervals(estimate, pool, error) : STATUS_OK;
}

enum status estimate_run(struct ledger *ledger, struct error *error)
{
    uint64_t *of_run = POOL_NEW(ledger->measurement->pool, uint64_t, ledger->width);
    uint64_t *of_region = POOL_NEW(ledger->measurement->pool, uint64_t, ledger->width);

    if (ledger->measurement->pool->exhausted)
        return out_of_memory(error);
    for (unsigned index = 0; index < account_count(ledger); index++) {
        struct estimate estimate = { .ledger = ledger,
                                     .account = ledger->accounts[index],
                                     .values = index ? of_region : of_run };
        struct pool pool = { 0 };
        enum status status =
            estimate.account ? estimate_account(&estimate, index, &pool, error) : STATUS_OK;

        pool_free(&pool);
        TRY(status);
    }
    FOR_EACH_PART (part, ledger)
        part->monitor->estimate = of_run + part->first;
    return STATUS_OK;
}
