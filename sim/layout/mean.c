#include "layout/mean.h"

#include "sampling/margins.h"
#include "stats/tables.h"
#include "symbols/places.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
DEFINE_TABLE(layouts, "With --layouts: the totals under each layout, whose mean is the run's", 1,
    { "layout", VALUE_INTEGER, "Numbered from 0" },
    { "name",   VALUE_TEXT,    "The statistic, summed over its units" },
    { "value",  VALUE_INTEGER, "Statistics that are not modelled have no row" });
/* clang-format on */

struct summed_row {
    const struct table *table;
    uint64_t latest_replay;
    uint64_t *by_replay;       /* for a total */
    uint64_t sampling_margins; /* likewise, summed over the replays */
    struct value values[];
};

/* A total has these, and its region is NULL for the whole run's. */
enum { TOTAL_REGION, TOTAL_NAME, TOTAL_VALUE, TOTAL_COLUMNS };

static bool is_count(const struct column *column)
{
    static const char *const names[] = { "value", "slots", "raw", "enabled", "running" };

    for (size_t i = 0; column->type == VALUE_INTEGER && i < ARRAY_LEN(names); i++)
        if (!strcmp(column->name, names[i]))
            return true;
    return false;
}

/* The count of columns if there is none of that name. */
static unsigned column_named(const struct table *table, const char *name)
{
    unsigned column = 0;

    while (column < table->column_count && strcmp(table->columns[column].name, name) != 0)
        column++;
    return column;
}

static bool has_column(const struct table *table, const char *name)
{
    return column_named(table, name) < table->column_count;
}

/* A row that tells of one moment has no counterpart in another replay. */
static bool is_summed(const struct table *table)
{
    bool has_count = false;

    for (unsigned i = 0; i < table->column_count; i++)
        has_count |= is_count(&table->columns[i]);
    return has_count && !has_column(table, "cycle") && !has_column(table, "timestamp");
}

/* These number their functions and stacks afresh in each replay, and have a column for each count.
 */
static bool is_scaled(const struct table *table)
{
    return has_column(table, "l1d_misses");
}

static uint64_t add_to_hash(uint64_t hash, const struct value *value)
{
    hash = hash_add_word(hash, value->type);
    if (value->type == VALUE_INTEGER)
        return hash_add_word(hash, value->integer);
    for (const char *c = value->type == VALUE_TEXT ? value->text : ""; *c; c++)
        hash = hash_add_word(hash, (uint8_t)*c);
    return hash;
}

/* The row is new, with copies of `count` values, unless one has that hash. NULL without memory. */
static struct summed_row *row_for(struct mean *self, struct summed_rows *rows, uint64_t hash,
                                  const struct value *values, unsigned count)
{
    const uint64_t *known = map_find(&rows->by_hash, hash);
    struct summed_row *row;
    uint64_t *place;

    if (known)
        return rows->list.items[*known - 1];
    row = pool_alloc(&self->pool, 1, sizeof *row + count * sizeof *values);
    if (!row || !LIST_ADD(rows->list, row) || !(place = map_at(&rows->by_hash, hash))) {
        self->pool.exhausted = true;
        return NULL;
    }
    *place = rows->list.count;
    row->latest_replay = UINT64_MAX;
    for (unsigned i = 0; i < count; i++)
        row->values[i] = values[i].type == VALUE_TEXT
                             ? text_value(pool_copy(&self->pool, values[i].text))
                             : values[i];
    return row;
}

/* A row that a replay gives twice, as for an event that was asked for twice, stays two. */
static void add_to_sum(struct mean *self, const struct table *table, const struct value *values)
{
    uint64_t hash = (uintptr_t)table;
    struct summed_row *row;

    for (unsigned i = 0; i < table->column_count; i++)
        hash = is_count(&table->columns[i]) ? hash_add_word(hash, values[i].type)
                                            : add_to_hash(hash, &values[i]);
    do
        row = row_for(self, &self->rows, hash = scramble(hash + 1), values, table->column_count);
    while (row && row->latest_replay == self->replay);
    if (!row)
        return;
    for (unsigned i = 0; row->table && i < table->column_count; i++)
        if (is_count(&table->columns[i]))
            row->values[i].integer += values[i].integer;
    row->table = table;
    row->latest_replay = self->replay;
}

static uint64_t hash_of_total(struct value region, struct value name)
{
    return add_to_hash(add_to_hash(0, &region), &name);
}

/* NULL without memory. */
static struct summed_row *total_for(struct mean *self, const struct table *table,
                                    const struct value *values)
{
    const struct value total[TOTAL_COLUMNS] = {
        [TOTAL_REGION] =
            has_column(table, "region") ? values[column_named(table, "region")] : text_value(NULL),
        [TOTAL_NAME] = values[column_named(table, "name")],
        [TOTAL_VALUE] = values[column_named(table, "value")],
    };
    const uint64_t hash = hash_of_total(total[TOTAL_REGION], total[TOTAL_NAME]);
    struct summed_row *row = row_for(self, &self->totals, hash, total, TOTAL_COLUMNS);

    if (row && !row->by_replay)
        row->by_replay = POOL_NEW(&self->pool, uint64_t, self->most_replays);
    return row && row->by_replay ? row : NULL;
}

static void add_to_total(struct mean *self, const struct table *table, const struct value *values)
{
    const struct value *value = &values[column_named(table, "value")];
    struct summed_row *row = total_for(self, table, values);

    if (!row)
        return;
    if (value->type == VALUE_NULL)
        row->values[TOTAL_VALUE].type = VALUE_NULL;
    else
        row->by_replay[self->replay] += value->integer;
}

static void add_margin(struct mean *self, const struct table *table, const struct value *values)
{
    const uint64_t value = values[column_named(table, "value")].integer;
    struct summed_row *row = total_for(self, table, values);

    if (row)
        row->sampling_margins += max_u64(values[column_named(table, "high")].integer - value,
                                         value - values[column_named(table, "low")].integer);
}

static void add_row(struct sink *sink, const struct table *table, const struct value *values)
{
    struct mean *self = CONTAINER_OF(sink, struct mean, sink);

    if (table == &estimates_table || table == &region_estimates_table)
        add_margin(self, table, values);
    else if (is_summed(table) || (is_scaled(table) && !self->replay))
        add_to_sum(self, table, values);
    else if (!self->replay)
        self->target->add_row(self->target, table, values);
    if (table == &stats_table ||
        (table == &regions_table && values[column_named(table, "pmu")].type == VALUE_NULL))
        add_to_total(self, table, values);
}

void mean_start(struct mean *mean, struct sink *target, uint64_t most_replays)
{
    *mean = (struct mean){ .sink = { .add_row = add_row, .path = target->path },
                           .target = target,
                           .most_replays = most_replays };
}

/* What rounding leaves goes on to the statistic's next row, so that tables keep their equal sums.
 */
static uint64_t share_of(struct mean *self, const struct summed_row *row, unsigned column)
{
    const uint64_t count = self->replay + 1;
    uint64_t hash = (uintptr_t)&row->table->columns[column], *carry, sum;

    for (unsigned i = 0; i < row->table->column_count; i++) {
        const char *name = row->table->columns[i].name;

        if (!strcmp(name, "name") || !strcmp(name, "event") || !strcmp(name, "region") ||
            !strcmp(name, "scope"))
            hash = add_to_hash(hash, &row->values[i]);
    }
    if (!(carry = map_at(&self->carries, hash))) {
        self->pool.exhausted = true;
        return 0;
    }
    sum = row->values[column].integer + (*carry ? *carry - 1 : count / 2);
    *carry = sum % count + 1;
    return sum / count;
}

/* Only the tables that have a row for each unit or allocation keep their zeros. */
static void store_row(struct mean *self, struct summed_row *row)
{
    bool is_wanted = has_column(row->table, "unit") || has_column(row->table, "blocks");

    for (unsigned i = 0; i < row->table->column_count; i++) {
        if (!is_count(&row->table->columns[i]))
            continue;
        is_wanted |= !row->values[i].integer;
        if (row->values[i].type == VALUE_INTEGER)
            row->values[i].integer = share_of(self, row, i);
        is_wanted |= row->values[i].integer != 0;
    }
    if (is_wanted)
        self->target->add_row(self->target, row->table, row->values);
}

static uint64_t sum_of(const struct mean *self, const struct summed_row *total)
{
    uint64_t sum = 0;

    for (uint64_t i = 0; i <= self->replay; i++)
        sum += total->by_replay[i];
    return sum;
}

/* Takes each count from the first replay's total to the mean's. */
static void store_scaled_row(const struct mean *self, struct summed_row *row)
{
    for (unsigned i = 0; i < row->table->column_count; i++) {
        const uint64_t *known =
            map_find(&self->totals.by_hash,
                     hash_of_total(text_value(NULL), text_value(row->table->columns[i].name)));
        const struct summed_row *total = known ? self->totals.list.items[*known - 1] : NULL;

        if (total && total->by_replay[0] && row->values[i].type == VALUE_INTEGER)
            row->values[i].integer =
                (uint64_t)llround((double)row->values[i].integer *
                                  ((double)sum_of(self, total) / (double)(self->replay + 1) /
                                   (double)total->by_replay[0]));
    }
    self->target->add_row(self->target, row->table, row->values);
}

/* The spread takes in sampling's chance, since each replay has a seed, but not its bias. */
static void store_total(const struct mean *self, const struct summed_row *total)
{
    const struct value region = total->values[TOTAL_REGION], name = total->values[TOTAL_NAME];
    const uint64_t count = self->replay + 1;
    const uint64_t sum = sum_of(self, total);
    const uint64_t mean = (sum + count / 2) / count;
    uint64_t margin = (total->sampling_margins + count - 1) / count;
    double squares = 0;

    for (uint64_t i = 0; region.type == VALUE_NULL && i < count; i++)
        self->target->add_row(
            self->target, &layouts_table,
            (struct value[]){ integer_value(i), name, integer_value(total->by_replay[i]) });
    for (uint64_t i = 0; i < count; i++)
        squares += pow((double)total->by_replay[i] - (double)sum / (double)count, 2);
    if (count > 1)
        margin = max_u64(margin, (uint64_t)ceil(student_t((double)(count - 1)) *
                                                sqrt(squares / (double)((count - 1) * count))));
    if (!margin)
        return;
    self->target->add_row(self->target, region.type ? &region_estimates_table : &estimates_table,
                          (struct value[]){ region, name, integer_value(mean),
                                            integer_value(mean - min_u64(mean, margin)),
                                            integer_value(mean + margin) } +
                              (region.type == VALUE_NULL));
}

enum status mean_store(struct mean *mean, struct error *error)
{
    for (size_t i = 0; !mean->pool.exhausted && i < mean->rows.list.count; i++)
        if (is_scaled(mean->rows.list.items[i]->table))
            store_scaled_row(mean, mean->rows.list.items[i]);
        else
            store_row(mean, mean->rows.list.items[i]);
    for (size_t i = 0; !mean->pool.exhausted && i < mean->totals.list.count; i++)
        if (mean->totals.list.items[i]->values[TOTAL_VALUE].type != VALUE_NULL)
            store_total(mean, mean->totals.list.items[i]);
    return mean->pool.exhausted ? out_of_memory(error) : STATUS_OK;
}

void mean_free(struct mean *mean)
{
    free(mean->rows.list.items);
    free(mean->totals.list.items);
    map_free(&mean->rows.by_hash);
    map_free(&mean->totals.by_hash);
    map_free(&mean->carries);
    pool_free(&mean->pool);
}
