/* The rows of `profile`: sites, merged by their places. */
#include "profile/profile.h"
#include "profile/tables.h"

#include <stdlib.h>
#include <string.h>

struct row {
    const struct place *place;
    struct site *site;
};

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : !a ? -1 : !b ? 1 : strcmp(a, b);
}

int compare_functions(const struct place *a, const struct place *b)
{
    int order = compare_texts(a->module, b->module);

    return order ? order : compare_texts(a->function, b->function);
}

int compare_places(const struct place *a, const struct place *b)
{
    int order = compare_functions(a, b);

    if (!order)
        order = compare_texts(a->inlined_into, b->inlined_into);
    if (!order)
        order = compare_texts(a->file, b->file);
    if (!order)
        order = compare_u64(a->line, b->line);
    if (!order)
        order = a->has_offset - b->has_offset;
    return order || !a->has_offset ? order : compare_u64(a->offset, b->offset);
}

static int by_place(const void *left, const void *right)
{
    return compare_places(((const struct row *)left)->place, ((const struct row *)right)->place);
}

/* Returns how many rows are left. */
static size_t merge_neighbours(struct row *rows, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        if (kept && !by_place(&rows[kept - 1], &rows[i]))
            site_add(rows[kept - 1].site, rows[i].site);
        else
            rows[kept++] = rows[i];
    }
    return kept;
}

void code_store(struct profile *profile, const struct site *total, uint64_t wanted)
{
    size_t count = profile->sites.list.count;
    struct row *rows = POOL_NEW(profile->pool, struct row, count);

    if (!rows)
        return;
    for (size_t i = 0; i < count; i++) {
        rows[i] = (struct row){ &profile->places[i], profile->places[i].site };
        if (profile->places[i].has_offset)
            profile->places[i].has_offset =
                has_share(rows[i].site->counts, total, profile->settings.offsets);
    }
    count = merge_neighbours(rows, count); /* most, and before the sort */
    qsort(rows, count, sizeof *rows, by_place);
    count = merge_neighbours(rows, count);
    for (const struct row *row = rows; row < rows + count; row++) {
        if (has_share(row->site->counts, total, QUOTED_SHARE))
            profile_quote(profile, row->place);
        FOR_EACH_BIT (which, wanted)
            if (row->site->counts[which])
                profile->sink->add_row(profile->sink, &profile_table,
                                       (struct value[]){ PLACE_VALUES(row->place),
                                                         text_value(site_count_names[which]),
                                                         integer_value(row->site->counts[which]) });
    }
}
