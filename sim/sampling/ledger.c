#include "sampling/ledger.h"

#include "sampling/plan.h"
#include "stats/core_stats.h"

#include <stdlib.h>
#include <string.h>

#define X(name) #name,
static const char *const feature_names[] = { FEATURES(X) };
#undef X

static struct pool *pool_of(const struct ledger *ledger)
{
    return ledger->measurement->pool;
}

/* What retires, and how it was predicted, does not. */
static bool may_depend_on_time(const struct stat_set *set, unsigned index)
{
    if (set->stats[index].needs & UNLISTED)
        return false;
    return strcmp(set->owner, core_stat_set.owner) != 0 || index >= CORE_STAT_COUNT ||
           (index > STAT_cycles_retiring && index < uops_stat(0));
}

static struct ledger_column stat_column(const struct stat_set *set, unsigned index)
{
    const struct stat_info *stat = &set->stats[index];
    unsigned next_needs = index + 1 < set->count ? stat[1].needs : 0;
    struct ledger_column column = { .kind = COLUMN_COUNT, .feature = NO_FEATURE, .factor = 1 };

    for (unsigned feature = 0; feature < ARRAY_LEN(feature_names); feature++)
        if (!strcmp(stat->name, feature_names[feature]))
            column.feature = (uint8_t)feature;
    if (!index || stat->needs & (TIMING | OVERLAP))
        column.kind = COLUMN_TIMING;
    else if (stat->needs & KERNEL_LOG || (stat->needs | next_needs) & LEVEL)
        column.kind = COLUMN_EXACT;
    column.may_depend_on_time = column.kind == COLUMN_TIMING ||
                                (column.kind == COLUMN_COUNT && may_depend_on_time(set, index));
    column.is_in_windows = column.may_depend_on_time || column.feature != NO_FEATURE;
    return column;
}

static void price_op_classes(struct ledger_column *core_columns, const struct settings *settings)
{
    enum { LEAST_SLOW = 4 };

    for (size_t op_class = 0; op_class < CLASS_COUNT; op_class++) {
        uint64_t busy = settings->op[op_class].busy, latency = settings->op[op_class].latency;
        struct ledger_column *column = &core_columns[uops_stat(op_class)];

        if (busy >= LEAST_SLOW)
            *column =
                (struct ledger_column){ COLUMN_COUNT, FEATURE_BUSY, true, (uint16_t)busy, false };
        else if (latency > 1)
            *column = (struct ledger_column){ COLUMN_COUNT, FEATURE_LATENCY, true,
                                              (uint16_t)(latency - 1), false };
    }
}

/* A trace may add tallies at any time. One that is multiplexed will be taken from the windows. */
static void take_new_tallies(struct ledger *ledger, struct ledger_part *part)
{
    const struct monitor *monitor = part->monitor;

    for (; part->tallies_seen < monitor->tally_count; part->tallies_seen++) {
        size_t first = part->first + monitor->set->count + (size_t)part->tallies_seen * TALLY_SUMS;
        bool needs_time = monitor->tallies[part->tallies_seen].needs & (TIMING | OVERLAP);

        for (unsigned sum = 0; sum < TALLY_SUMS; sum++)
            ledger->columns[first + sum] =
                (struct ledger_column){ sum != TALLY_RAW || needs_time ? COLUMN_TIMING
                                                                       : COLUMN_COUNT,
                                        NO_FEATURE, true, 0, true };
    }
}

static struct account *open_account(struct ledger *ledger, unsigned index)
{
    struct pool *pool = pool_of(ledger);
    struct account *account = ledger->accounts[index];

    if (!account) {
        account = POOL_NEW(pool, struct account, 1);
        if (!account)
            return NULL;
        *account = (struct account){ .is_whole = true,
                                     .least_since_gap = NEVER,
                                     .last = POOL_NEW(pool, uint64_t, ledger->width),
                                     .known = POOL_NEW(pool, uint64_t, ledger->width),
                                     .pending = POOL_NEW(pool, int64_t, ledger->width) };
        if (pool->exhausted)
            return NULL;
    }
    account->is_open = true;
    return ledger->accounts[index] = account;
}

struct account *ledger_enter_region(struct ledger *ledger, unsigned region)
{
    return open_account(ledger, account_of_region(ledger, region));
}

static bool is_open_anywhere(const struct ledger *ledger, unsigned index)
{
    if (!index && !ledger->measurement->gated)
        return true;
    FOR_EACH_PART (part, ledger)
        if (part->monitor->regions[index ? index - 1 : 0].depth)
            return true;
    return false;
}

void ledger_init(struct ledger *ledger, struct measurement *measurement,
                 struct monitor *const *monitors, unsigned monitor_count,
                 const struct settings *settings)
{
    struct pool *pool = measurement->pool;

    *ledger = (struct ledger){ .measurement = measurement,
                               .since_gap = NEVER,
                               .core_count = (unsigned)settings->machine.cores,
                               .core_width = settings->core.width,
                               .largest_cache = largest_cache_lines(settings) };
    for (unsigned i = 0; i < monitor_count; i++) {
        for (struct monitor *monitor = monitors[i]; monitor; monitor = monitor->next) {
            struct ledger_part part = { monitor, ledger->width, 0 };

            pool->exhausted |= !LIST_ADD(ledger->parts, part);
            ledger->width +=
                monitor->set->count + (monitor->tallies ? MAX_TALLIES * TALLY_SUMS : 0);
        }
    }
    ledger->columns = POOL_NEW(pool, struct ledger_column, ledger->width);
    ledger->change = POOL_NEW(pool, int64_t, ledger->width);
    if (!open_account(ledger, 0))
        return;
    ledger->accounts[0]->is_open = is_open_anywhere(ledger, 0);
    FOR_EACH_PART (part, ledger)
        for (unsigned i = 0; i < part->monitor->set->count; i++)
            ledger->columns[part->first + i] = stat_column(part->monitor->set, i);
    for (unsigned core = 0; core < ledger->core_count; core++)
        price_op_classes(ledger->columns + ledger->parts.items[core].first, settings);
    for (unsigned region = 0; region < measurement->region_count; region++)
        if (is_open_anywhere(ledger, account_of_region(ledger, region)))
            ledger_enter_region(ledger, region);
}

void ledger_free(struct ledger *ledger)
{
    for (size_t i = 0; i < ARRAY_LEN(ledger->accounts); i++) {
        if (ledger->accounts[i]) {
            free(ledger->accounts[i]->entries.items);
            free(ledger->accounts[i]->windows.items);
            free(ledger->accounts[i]->stretches.items);
        }
    }
    free(ledger->parts.items);
    free(ledger->stretches.items);
}

static bool has_part(const struct ledger_part *part, unsigned index)
{
    return !index || part->monitor->regions[index - 1].sums;
}

/* An open region's sums still lack the values at its closing. */
static void read_change(struct ledger *ledger, const struct ledger_part *part, unsigned index)
{
    const struct region_total *region = index ? &part->monitor->regions[index - 1] : NULL;
    const uint64_t *now = !region || region->depth > 0 ? monitor_measure(part->monitor) : NULL;
    uint64_t *last = ledger->accounts[index]->last + part->first;

    for (size_t i = 0, width = monitor_width(part->monitor); i < width; i++) {
        uint64_t value = (region ? region->sums[i] : 0) + (now ? now[i] : 0);

        ledger->change[part->first + i] = (int64_t)(value - last[i]);
        last[i] = value;
    }
}

static bool ran_anything(const struct ledger *ledger, unsigned index)
{
    for (const struct ledger_part *core = ledger->parts.items;
         core < ledger->parts.items + ledger->core_count; core++)
        if (has_part(core, index) && ledger->change[core->first + STAT_instructions])
            return true;
    return false;
}

static void add_entry(struct ledger *ledger, struct account *account, size_t column, int64_t value)
{
    struct entry entry = { (uint32_t)column, value };

    pool_of(ledger)->exhausted |= !LIST_ADD(account->entries, entry);
}

static void book_change(struct ledger *ledger, struct account *account, size_t index,
                        enum span_kind kind)
{
    const struct ledger_column *column = &ledger->columns[index];
    int64_t change = ledger->change[index];

    if (kind > SPAN_TIMED && column->kind == COLUMN_TIMING)
        return;
    if (account->is_whole || column->kind == COLUMN_EXACT)
        account->known[index] += (uint64_t)change;
    if (account->is_whole)
        return;
    if (column->kind == COLUMN_EXACT || kind <= SPAN_COUNTED)
        account->pending[index] += change;
    if (kind == SPAN_WINDOW && column->is_in_windows)
        add_entry(ledger, account, index, change);
}

static void add_slice(struct ledger *ledger, struct account *account, slice_list *list,
                      size_t first, double weight)
{
    struct slice slice = { first, account->entries.count, ledger->stretches.count, weight };

    if (slice.end > first)
        pool_of(ledger)->exhausted |= !LIST_ADD(*list, slice);
}

static void note_resumption(const struct ledger *ledger, struct account *account)
{
    account->resumptions += account->last_pause != ledger->pauses;
    account->last_pause = ledger->pauses;
    account->least_since_gap = min_u64(account->least_since_gap, ledger->since_gap);
}

static void book_account(struct ledger *ledger, unsigned index, enum span_kind kind, double weight)
{
    struct account *account = ledger->accounts[index];
    size_t first_entry = account->entries.count;

    FOR_EACH_PART (part, ledger)
        if (has_part(part, index))
            read_change(ledger, part, index);
    if (kind > SPAN_TIMED && ran_anything(ledger, index))
        account->is_whole = false;
    if (account->is_whole && (index || ledger->measurement->gated) && ran_anything(ledger, index))
        note_resumption(ledger, account);
    FOR_EACH_PART (part, ledger) {
        size_t end = part->first + (has_part(part, index) ? monitor_width(part->monitor) : 0);

        for (size_t column = part->first; column < end; column++)
            if (ledger->change[column])
                book_change(ledger, account, column, kind);
    }
    add_slice(ledger, account, &account->windows, first_entry, weight);
}

void ledger_book(struct ledger *ledger, enum span_kind kind, uint64_t instructions, double weight)
{
    FOR_EACH_PART (part, ledger)
        take_new_tallies(ledger, part);
    for (unsigned index = 0; index < account_count(ledger); index++) {
        struct account *account = ledger->accounts[index];

        if (!account || !account->is_open)
            continue;
        book_account(ledger, index, kind, weight);
        account->is_open = is_open_anywhere(ledger, index);
        if (kind <= SPAN_TIMED || !account->is_whole)
            account->age += instructions;
    }
    ledger->present.covered += instructions;
    ledger->pauses += kind > SPAN_TIMED;
    if (kind == SPAN_SKIPPED)
        ledger->since_gap = 0;
    else if (ledger->since_gap != NEVER)
        ledger->since_gap += instructions;
    ledger->rewarmed += kind == SPAN_WARMED ? instructions : 0;
    if (kind <= SPAN_COUNTED && instructions) {
        ledger->present.counted += instructions;
        ledger->present.rewarmed += ledger->rewarmed;
        ledger->rewarmed = 0;
    }
}

void ledger_close_stretch(struct ledger *ledger)
{
    for (unsigned index = 0; index < account_count(ledger); index++) {
        struct account *account = ledger->accounts[index];
        size_t first_entry = account ? account->entries.count : 0;

        if (!account)
            continue;
        FOR_EACH_PART (part, ledger) {
            size_t end = part->first + (has_part(part, index) ? monitor_width(part->monitor) : 0);

            for (size_t column = part->first; column < end; column++) {
                if (account->pending[column])
                    add_entry(ledger, account, column, account->pending[column]);
                account->pending[column] = 0;
            }
        }
        add_slice(ledger, account, &account->stretches, first_entry, 1);
    }
    pool_of(ledger)->exhausted |= !LIST_ADD(ledger->stretches, ledger->present);
    ledger->present = (struct stretch_total){ 0 };
}

void ledger_make_whole(struct ledger *ledger)
{
    for (unsigned index = 0; index < account_count(ledger); index++)
        if (ledger->accounts[index])
            ledger->accounts[index]->is_whole = true;
}

static void take_in_slices(struct ledger *ledger, slice_list *list, const slice_list *later,
                           size_t first_entry)
{
    for (size_t i = 0; i < later->count; i++) {
        struct slice slice = later->items[i];

        slice.first += first_entry;
        slice.end += first_entry;
        slice.stretch += ledger->stretches.count;
        pool_of(ledger)->exhausted |= !LIST_ADD(*list, slice);
    }
}

static void take_in_account(struct ledger *ledger, struct account *account,
                            const struct account *later, uint64_t rewarmed)
{
    size_t first_entry = account->entries.count;

    account->resumptions += later->resumptions;
    account->least_since_gap = min_u64(account->least_since_gap, later->least_since_gap);
    if (rewarmed && later->known[ledger->parts.items[0].first]) {
        account->resumptions++;
        account->least_since_gap = min_u64(account->least_since_gap, rewarmed);
    }
    FOR_EACH_PART (part, ledger) {
        const struct stat_set *set = part->monitor->set;

        for (size_t i = 0; i < monitor_width(part->monitor); i++)
            if (i >= set->count || !(set->stats[i].needs & KERNEL_LOG))
                account->known[part->first + i] += later->known[part->first + i];
    }
    for (size_t i = 0; i < later->entries.count; i++)
        add_entry(ledger, account, later->entries.items[i].column, later->entries.items[i].value);
    take_in_slices(ledger, &account->windows, &later->windows, first_entry);
    take_in_slices(ledger, &account->stretches, &later->stretches, first_entry);
}

/* Directives act even where a run skips, so both have the same regions and tallies in one order. */
void ledger_take_in(struct ledger *ledger, const struct ledger *later, uint64_t rewarmed)
{
    for (unsigned index = 0; index < account_count(later); index++)
        if (ledger->accounts[index] && later->accounts[index])
            take_in_account(ledger, ledger->accounts[index], later->accounts[index], rewarmed);
    for (size_t i = 0; i < later->stretches.count; i++) {
        struct stretch_total stretch = later->stretches.items[i];

        stretch.is_of_cold_part = rewarmed > 0;
        stretch.rewarmed += i ? 0 : rewarmed;
        pool_of(ledger)->exhausted |= !LIST_ADD(ledger->stretches, stretch);
    }
    for (size_t i = 0; i < ledger->parts.count; i++) {
        const struct monitor *other = later->parts.items[i].monitor;
        struct monitor *own = ledger->parts.items[i].monitor;

        for (unsigned tally = 0; tally < min_u64(own->tally_count, other->tally_count); tally++)
            own->tallies[tally].ever_ran |= other->tallies[tally].ever_ran;
    }
}
