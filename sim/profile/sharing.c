/* Puts the cores' records of contention together, and stores `sharing` and `sharing_accesses`. */
#include "profile/profile.h"
#include "profile/tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_TRANSFERS = 16, MOST_LINES = 100, MOST_ACCESSES = 64, LIST_ROOM = 512 };

/* A line is a run of uses. */
struct line {
    struct line_use *uses;
    size_t count;
    uint64_t transfers;
};

struct access_row {
    struct line_use use;
    const struct place *place;
    struct block_name block;
};

/* Items joined by commas, each once. Those that do not fit are left out. */
struct text_list {
    char text[LIST_ROOM];
};

static int by_bytes(const void *left, const void *right)
{
    const struct line_use *a = left, *b = right;
    int order = compare_u64(a->address, b->address);

    if (!order)
        order = compare_u64(a->size, b->size);
    if (!order)
        order = compare_u64(a->thread, b->thread);
    return order ? order : a->write - b->write;
}

static int by_transfers(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    int order = compare_u64(b->transfers, a->transfers);

    return order ? order : compare_u64(a->uses->address, b->uses->address);
}

static int by_access(const void *left, const void *right)
{
    const struct access_row *a = left, *b = right;
    int order = by_bytes(&a->use, &b->use);

    if (!order)
        order = compare_places(a->place, b->place);
    return order ? order : compare_u64(a->block.allocation.integer, b->block.allocation.integer);
}

static int by_weight(const void *left, const void *right)
{
    const struct access_row *a = left, *b = right;
    int order = compare_u64(b->use.transfers, a->use.transfers);

    return order ? order : by_access(a, b);
}

void sharing_gather(struct profile *profile)
{
    uint64_t line_size = bit(profile->line_shift);

    for (unsigned core = 0; core < profile->core_count; core++) {
        const struct contention *contention = profile->cores[core].contention;

        for (size_t i = 0; contention->has_uses && i < LINE_USES; i++) {
            struct line_use use = contention->uses[i];

            if (!use.count)
                continue;
            use.address = virtual_address(&profile->pages, use.address);
            use.size = (uint16_t)min_u64(use.size, line_size - use.address % line_size);
            profile->pool->exhausted |= !LIST_ADD(profile->uses, use);
            (void)sites_at(&profile->sites, use.key);
        }
    }
}

static bool is_contended(const struct line *line)
{
    bool written = false, several = false;

    for (const struct line_use *use = line->uses; use < line->uses + line->count; use++) {
        written |= use->write;
        several |= use->thread != line->uses->thread;
    }
    return written && several && line->transfers >= FEWEST_TRANSFERS;
}

/*
 * Each use of the same bytes by another thread, where one of the two writes, accounts for one
 * transfer as true sharing. So a thread that sets up or adds up all the counters changes little.
 */
static uint64_t count_false_transfers(const struct line *line)
{
    const struct line_use *end = line->uses + line->count;
    uint64_t total = 0;

    for (const struct line_use *use = line->uses; use < end; use++) {
        uint64_t left = use->transfers;

        for (const struct line_use *other = line->uses;
             left && other < end && other->address < use->address + use->size; other++)
            if (other->thread != use->thread && (use->write || other->write) &&
                use->address < other->address + other->size)
                left -= min_u64(left, other->count);
        total += left;
    }
    return total;
}

static void add_item(struct text_list *list, const char *item)
{
    size_t used = strlen(list->text), length = item ? strlen(item) : 0;

    if (!length || used + length + sizeof ", " > sizeof list->text)
        return;
    for (const char *at = list->text; (at = strstr(at, item)); at++)
        if ((at == list->text || at[-1] == ' ') && (!at[length] || at[length] == ','))
            return;
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", item);
}

static struct value list_value(const struct text_list *list)
{
    return text_value(*list->text ? list->text : NULL);
}

static const char *variable_at(struct profile *profile, uint64_t address)
{
    return variable_name(variables_at(&profile->variables, address), profile->pool);
}

static uint32_t thread_in_trace(const struct profile *profile, const struct line_use *use)
{
    uint32_t thread = use->thread;

    for (size_t process = 0; process < use->address >> PROCESS_SHIFT; process++)
        thread -= profile->traces[process]->thread_count;
    return thread;
}

static void add_source(struct text_list *list, const struct place *place)
{
    const char *path = place->file ? place->file : place->module;
    const char *slash = path ? strrchr(path, '/') : NULL, *name = slash ? slash + 1 : path;
    char item[LIST_ROOM] = "";

    if (place->file)
        snprintf(item, sizeof item, "%s:%" PRIu32, name, place->line);
    else if (place->has_offset)
        snprintf(item, sizeof item, "%s%s0x%" PRIx64, name ? name : "", name ? "+" : "",
                 place->offset);
    add_item(list, *item ? item : place->function);
}

static struct text_list list_threads(const struct profile *profile, const struct line *line)
{
    uint64_t present[TRACE_MAX_THREADS / 64] = { 0 };
    struct text_list list = { "" };

    for (const struct line_use *use = line->uses; use < line->uses + line->count; use++)
        present[thread_in_trace(profile, use) / 64] |= bit(thread_in_trace(profile, use) % 64);
    for (size_t word = 0; word < ARRAY_LEN(present); word++) {
        FOR_EACH_BIT (index, present[word]) {
            char item[24];

            snprintf(item, sizeof item, "%" PRIu64, 64 * word + index);
            add_item(&list, item);
        }
    }
    return list;
}

/* Returns how many rows there are: one for each access and place, the commonest first. */
static size_t list_accesses(struct profile *profile, const struct line *line,
                            struct access_row *rows)
{
    size_t kept = 0;

    for (size_t i = 0; i < line->count; i++)
        rows[i] = (struct access_row){ line->uses[i], profile_place(profile, line->uses[i].key),
                                       allocations_name_byte(profile, line->uses[i].byte) };
    qsort(rows, line->count, sizeof *rows, by_access);
    for (size_t i = 0; i < line->count; i++) {
        if (kept && !by_access(&rows[kept - 1], &rows[i]))
            rows[kept - 1].use.transfers += rows[i].use.transfers;
        else
            rows[kept++] = rows[i];
    }
    qsort(rows, kept, sizeof *rows, by_weight);
    return min_u64(kept, MOST_ACCESSES);
}

static void store_line(struct profile *profile, const struct line *line, struct access_row *rows)
{
    uint64_t start = line->uses->address & ~low_bits(profile->line_shift);
    uint64_t false_transfers = count_false_transfers(line);
    struct value process = integer_value(start >> PROCESS_SHIFT);
    struct value address = integer_value(
        trace_own_address(profile->traces[start >> PROCESS_SHIFT], untagged_address(start)));
    struct text_list variables = { "" }, offsets = { "" }, sources = { "" };
    struct text_list threads = list_threads(profile, line);
    size_t count = list_accesses(profile, line, rows);

    for (const struct line_use *use = line->uses; use < line->uses + line->count; use++) {
        char item[48];

        if (use == line->uses || use->address != use[-1].address)
            add_item(&variables, variable_at(profile, use->address));
        snprintf(item, sizeof item, "%" PRIu64 "-%" PRIu64, use->address - start,
                 use->address - start + use->size - 1);
        add_item(&offsets, item);
    }
    for (const struct access_row *row = rows; row < rows + count; row++) {
        add_source(&sources, row->place);
        profile_quote(profile, row->place);
        profile->sink->add_row(
            profile->sink, &sharing_accesses_table,
            (struct value[]){ process, address, integer_value(thread_in_trace(profile, &row->use)),
                              text_value(row->use.write ? "write" : "read"),
                              integer_value(row->use.address - start), integer_value(row->use.size),
                              text_value(variable_at(profile, row->use.address)),
                              PLACE_VALUES(row->place), integer_value(row->use.transfers),
                              row->block.allocation, row->block.offset, row->block.field });
    }
    profile->sink->add_row(
        profile->sink, &sharing_table,
        (struct value[]){ process, address,
                          text_value(2 * false_transfers > line->transfers ? "false" : "true"),
                          integer_value(line->transfers), integer_value(false_transfers),
                          list_value(&variables), list_value(&offsets), list_value(&threads),
                          list_value(&sources), rows->block.allocation });
}

void sharing_store(struct profile *profile)
{
    struct line_use *uses = profile->uses.items;
    size_t count = profile->uses.count, line_count = 0;
    struct line *lines = POOL_NEW(profile->pool, struct line, count);
    struct access_row *rows = POOL_NEW(profile->pool, struct access_row, count);

    if (!count || !lines || !rows)
        return;
    qsort(uses, count, sizeof *uses, by_bytes);
    for (size_t next = 0; next < count;) {
        struct line line = { .uses = &uses[next] };

        for (; next < count && !((uses[next].address ^ line.uses->address) >> profile->line_shift);
             next++, line.count++)
            line.transfers += uses[next].transfers;
        if (is_contended(&line))
            lines[line_count++] = line;
    }
    qsort(lines, line_count, sizeof *lines, by_transfers);
    for (size_t i = 0; i < min_u64(line_count, MOST_LINES); i++)
        store_line(profile, &lines[i], rows);
}
