#include "profile/variables.h"

#include "profile/tables.h"
#include "symbols/namesakes.h"
#include "symbols/symbols.h"
#include "trace/relocation.h"

#include <stdlib.h>
#include <string.h>

struct loading {
    struct variables *variables;
    const struct trace *trace;
    const char *module;
    struct pool *pool;
};

static void add_variable(void *context, const struct symbol *symbol, uint64_t start)
{
    const struct loading *loading = context;
    struct pool *pool = loading->pool;
    struct variable variable = { .start = start,
                                 .end = start + (symbol->end - symbol->start),
                                 .name = pool_copy(pool, symbol->name),
                                 .origin =
                                     symbol->has_namesake ? symbol_origin(symbol, pool) : NULL,
                                 .module = loading->module,
                                 .trace = loading->trace };

    pool->exhausted |= !LIST_ADD(loading->variables->list, variable);
}

static void load_module(struct variables *variables, const struct trace *trace, uint64_t process,
                        const struct trace_module *module, struct pool *pool)
{
    if (!module_visit_variables(trace, process, module, add_variable,
                                &(struct loading){ variables, trace, module->path, pool }))
        pool->exhausted = true;
}

static int by_start(const void *left, const void *right)
{
    const struct variable *a = left, *b = right;

    return a->start != b->start ? (a->start < b->start ? -1 : 1) : strcmp(a->module, b->module);
}

/* Of two that overlap only one is kept, but no miss that has been counted may be lost. */
static void absorb(struct variable *kept, const struct variable *dropped)
{
    for (unsigned count = 0; kept->counts && dropped->counts && count < SITE_COUNT; count++)
        kept->counts[count] += dropped->counts[count];
    if (!kept->counts)
        kept->counts = dropped->counts;
}

static int by_copy_start(const void *left, const void *right)
{
    const struct native_copy *a = left, *b = right;

    return a->start != b->start ? (a->start < b->start ? -1 : 1)
                                : (a->original > b->original) - (a->original < b->original);
}

static void forget_stretches(struct variables *variables)
{
    memset(variables->recent, 0, sizeof variables->recent);
    variables->latest = (struct stretch){ 0 };
}

static void load_copies(struct variables *variables, struct trace *const *traces,
                        size_t trace_count, struct pool *pool)
{
    const size_t loaded = variables->copies.count;
    size_t before = 0;

    for (size_t process = 0; process < trace_count; process++) {
        const struct trace_origin origin = trace_origin(traces[process]);

        for (size_t i = max_u64(loaded, before) - before; i < origin.copy_count; i++) {
            const struct native_copy *stored = &origin.copies[i];
            const struct native_copy copy = { tagged_address(process, stored->start),
                                              tagged_address(process, stored->end),
                                              tagged_address(process, stored->original) };

            pool->exhausted |= !LIST_ADD(variables->copies, copy);
        }
        before += origin.copy_count;
    }
    if (variables->copies.count == loaded)
        return;
    qsort(variables->copies.items, variables->copies.count, sizeof(struct native_copy),
          by_copy_start);
    forget_stretches(variables);
}

void variables_load(struct variables *variables, struct trace *const *traces, size_t trace_count,
                    struct pool *pool)
{
    struct variable *items;
    size_t kept = 0, modules = 0;

    load_copies(variables, traces, trace_count, pool);
    for (size_t process = 0; process < trace_count; process++) {
        struct trace_origin origin = trace_origin(traces[process]);

        for (size_t i = 0; i < origin.module_count; i++)
            if (modules++ >= variables->modules_loaded)
                load_module(variables, traces[process], process, &origin.modules[i], pool);
    }
    if (modules == variables->modules_loaded)
        return;
    variables->modules_loaded = modules;
    forget_stretches(variables);
    items = variables->list.items;
    if (items)
        qsort(items, variables->list.count, sizeof *items, by_start);
    for (size_t i = 0; items && i < variables->list.count; i++) {
        if (!kept || items[i].start >= items[kept - 1].end)
            items[kept++] = items[i];
        else
            absorb(&items[kept - 1], &items[i]);
    }
    variables->list.count = kept;
}

void variables_free(struct variables *variables)
{
    free(variables->list.items);
    free(variables->copies.items);
}

static struct stretch search_for_stretch(struct variables *variables, uint64_t address)
{
    struct variable *items = variables->list.items;
    size_t count = variables->list.count, low = 0, high = count;
    uint64_t start;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < count && items[low].start <= address)
        return (struct stretch){ items[low].start, items[low].end - items[low].start, &items[low] };
    start = low ? items[low - 1].end : 0;
    return (struct stretch){ start, (low < count ? items[low].start : UINT64_MAX) - start,
                             &variables->elsewhere };
}

/* Each process's copy of a variable counts as that variable. */
static struct stretch search_through_copies(struct variables *variables, uint64_t address)
{
    const struct native_copy *copies = variables->copies.items;
    size_t count = variables->copies.count, low = 0, high = count;
    uint64_t start = 0, end, shift = 0;
    struct stretch found;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (copies[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    end = low < count ? copies[low].start : UINT64_MAX;
    if (low && address < copies[low - 1].end) {
        start = copies[low - 1].start;
        end = min_u64(end, copies[low - 1].end);
        shift = copies[low - 1].original - start;
    } else if (low) {
        start = copies[low - 1].end;
    }
    found = search_for_stretch(variables, address + shift);
    start = address - min_u64(address - start, address + shift - found.start);
    end = address + min_u64(end - address, found.start + found.size - (address + shift));
    return (struct stretch){ start, end - start, found.variable };
}

/* The heap is one stretch, and has most of the pages that `recent` is too small for. */
static struct stretch stretch_around(struct variables *variables, uint64_t address)
{
    if (address - variables->latest.start >= variables->latest.size)
        variables->latest = search_through_copies(variables, address);
    return variables->latest;
}

struct variable *variables_search(struct variables *variables, uint64_t address)
{
    return stretch_around(variables, address).variable;
}

NEVER_INLINE struct stretch variables_physical_stretch(struct variables *variables,
                                                       const struct page_map *pages,
                                                       uint64_t physical)
{
    uint64_t address = virtual_address(pages, physical), page = address - address % STRETCH_PAGE;
    struct stretch whole = stretch_around(variables, address);
    uint64_t start = max_u64(whole.start, page);
    uint64_t last = min_u64(whole.start + whole.size - 1, page + STRETCH_PAGE - 1);

    return (struct stretch){ start + (physical - address), last - start + 1, whole.variable };
}

const char *variable_name(const struct variable *variable, struct pool *pool)
{
    return variable->name
               ? name_with_origin(pool, demangled(pool, variable->name), variable->origin)
               : NULL;
}

static void store_variable(const struct variable *variable, uint64_t wanted, struct sink *sink,
                           struct pool *pool)
{
    const char *name;
    uint64_t address = 0;

    if (!variable->counts)
        return;
    name = variable_name(variable, pool);
    if (name)
        address = trace_own_address(
            variable->trace,
            trace_recorded_address(variable->trace, untagged_address(variable->start)));
    FOR_EACH_BIT (count, wanted)
        if (variable->counts[count])
            sink->add_row(sink, &variables_table,
                          (struct value[]){ text_value(variable->module), text_value(name),
                                            integer_or_null(name, address),
                                            integer_or_null(name, variable->end - variable->start),
                                            text_value(site_count_names[count]),
                                            integer_value(variable->counts[count]) });
}

void variables_store(const struct variables *variables, uint64_t wanted, struct sink *sink,
                     struct pool *pool)
{
    for (size_t i = 0; i < variables->list.count; i++)
        store_variable(&variables->list.items[i], wanted, sink, pool);
    store_variable(&variables->elsewhere, wanted, sink, pool);
}
