#include "profile/call_graph.h"

#include "profile/tables.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* The parts of each table's keys. */
enum { FUNCTION_MODULE, FUNCTION_NAME };
enum { EDGE_CALLER, EDGE_CALLEE, EDGE_FILE, EDGE_LINE, EDGE_IS_INLINED };
enum { TREE_PARENT, TREE_FUNCTION, TREE_IS_INLINED };
enum { OWN_FUNCTION, OWN_LIBRARY, OWN_FILE, OWN_LINE, OWN_IS_STALE };

static uint32_t number_of_text(struct call_graph *graph, const char *text)
{
    uint64_t *known = text ? map_at(&graph->text_by_address, (uintptr_t)text) : NULL, *found;

    graph->pool->exhausted |= text && !known;
    if (!known || *known)
        return known ? (uint32_t)*known : 0;
    for (uint64_t hash = crc32_z(0, (const Bytef *)text, strlen(text));; hash++) {
        found = map_at(&graph->text_by_hash, hash);
        if (!found || !*found || !strcmp(graph->texts.items[*found - 1], text))
            break;
    }
    if (found && !*found && LIST_ADD(graph->texts, text))
        *found = graph->texts.count;
    graph->pool->exhausted |= !found || !*found;
    return (uint32_t)(*known = found ? *found : 0);
}

static const char *text_numbered(const struct call_graph *graph, uint32_t number)
{
    return number ? graph->texts.items[number - 1] : NULL;
}

/* From 1, or 0 when out of memory. */
static uint32_t row_for(struct call_graph *graph, struct cost_table *table, struct cost_key key)
{
    uint64_t hash = 0, *found;

    for (size_t i = 0; i < ARRAY_LEN(key.parts); i++)
        hash = (hash + key.parts[i]) * GOLDEN_RATIO_64;
    while ((found = map_at(&table->by_hash, hash++)) && *found)
        if (!memcmp(&table->rows.items[*found - 1].key, &key, sizeof key))
            return (uint32_t)*found;
    if (found && LIST_ADD(table->rows, (struct cost_row){ .key = key }))
        return (uint32_t)(*found = table->rows.count);
    graph->pool->exhausted = true;
    return 0;
}

static uint32_t function_row(struct call_graph *graph, const char *module, const char *function)
{
    return row_for(graph, &graph->functions,
                   (struct cost_key){ { [FUNCTION_MODULE] = number_of_text(graph, module),
                                        [FUNCTION_NAME] = number_of_text(graph, function) } });
}

/* A row gets what the sum gains from its first opening to its last closing. */
static void open_row(const struct costs *sum, struct cost_table *table, uint32_t number,
                     uint64_t calls)
{
    struct cost_row *row = number ? &table->rows.items[number - 1] : NULL;

    if (!row)
        return;
    row->calls += calls;
    if (!row->open++)
        for (unsigned i = 0; i < SITE_COUNT; i++)
            row->costs.of[i] -= sum->of[i];
}

static void close_row(const struct costs *sum, struct cost_table *table, uint32_t number)
{
    if (number && !--table->rows.items[number - 1].open)
        costs_add(&table->rows.items[number - 1].costs, sum->of);
}

static struct graph_frame innermost(const struct call_graph *graph)
{
    return graph->stack.count ? graph->stack.items[graph->stack.count - 1]
                              : (struct graph_frame){ .is_in_tree = true };
}

void call_graph_enter(struct call_graph *graph, struct callee callee)
{
    struct graph_frame caller = innermost(graph);
    struct graph_frame frame = { .function = function_row(graph, callee.module, callee.function),
                                 .is_in_tree = callee.is_in_tree && caller.is_in_tree };
    bool is_inlined = callee.kind == CALLEE_INLINED;

    if (caller.function && callee.kind != CALLEE_UNLINKED)
        frame.edge = row_for(graph, &graph->edges,
                             (struct cost_key){ { [EDGE_CALLER] = caller.function,
                                                  [EDGE_CALLEE] = frame.function,
                                                  [EDGE_FILE] = caller.file,
                                                  [EDGE_LINE] = caller.line,
                                                  [EDGE_IS_INLINED] = is_inlined } });
    /* In the tree, a function that calls itself is one frame. */
    if (frame.is_in_tree && frame.function == caller.function)
        frame.branch = caller.branch;
    else if (frame.is_in_tree || !caller.function)
        frame.branch = row_for(graph, &graph->tree,
                               (struct cost_key){ { [TREE_PARENT] = caller.branch,
                                                    [TREE_FUNCTION] = frame.function,
                                                    [TREE_IS_INLINED] = is_inlined } });
    open_row(&graph->corrected, &graph->functions, frame.function, callee.calls);
    open_row(&graph->corrected, &graph->edges, frame.edge, callee.calls);
    open_row(&graph->sum, &graph->tree, frame.branch, 0);
    graph->pool->exhausted |= !LIST_ADD(graph->stack, frame);
}

void call_graph_move(struct call_graph *graph, const char *file, uint32_t line)
{
    if (graph->stack.count) {
        graph->stack.items[graph->stack.count - 1].file = number_of_text(graph, file);
        graph->stack.items[graph->stack.count - 1].line = line;
    }
}

bool call_graph_is_in(struct call_graph *graph, const char *module, const char *function)
{
    return innermost(graph).function == function_row(graph, module, function);
}

void call_graph_leave(struct call_graph *graph, size_t depth)
{
    for (; graph->stack.count > depth; graph->stack.count--) {
        struct graph_frame frame = innermost(graph);

        close_row(&graph->corrected, &graph->functions, frame.function);
        close_row(&graph->corrected, &graph->edges, frame.edge);
        close_row(&graph->sum, &graph->tree, frame.branch);
    }
}

void call_graph_add(struct call_graph *graph, const struct costs *costs)
{
    costs_add(&graph->sum, costs->of);
    costs_add(&graph->corrected, costs->of);
}

void call_graph_correct(struct call_graph *graph, const struct costs *costs)
{
    costs_add(&graph->corrected, costs->of);
}

static void bound_rows(struct cost_table *table, const struct costs *sum)
{
    for (size_t row = 0; row < table->rows.count; row++) {
        uint64_t *counts = table->rows.items[row].costs.of;

        for (unsigned i = 0; i < SITE_COUNT; i++)
            counts[i] = counts[i] > INT64_MAX ? 0 : min_u64(counts[i], sum->of[i]);
    }
}

void call_graph_bound(struct call_graph *graph)
{
    bound_rows(&graph->functions, &graph->sum);
    bound_rows(&graph->edges, &graph->sum);
}

void call_graph_add_own(struct call_graph *graph, const struct own_line *line,
                        const struct costs *costs)
{
    struct cost_key key = { { [OWN_FILE] = number_of_text(graph, line->file),
                              [OWN_LINE] = line->line,
                              [OWN_IS_STALE] = line->stale_source } };
    uint32_t row;

    if (line->function)
        key.parts[OWN_FUNCTION] = function_row(graph, line->module, line->function);
    if (line->is_folded)
        key.parts[OWN_LIBRARY] = function_row(graph, line->library_module, line->library);
    if ((row = row_for(graph, &graph->own_lines, key)))
        costs_add(&graph->own_lines.rows.items[row - 1].costs, costs->of);
}

struct own_line call_graph_own_line(const struct call_graph *graph, const struct cost_row *row)
{
    uint32_t function = row->key.parts[OWN_FUNCTION];
    struct own_line line = { .file = text_numbered(graph, row->key.parts[OWN_FILE]),
                             .line = row->key.parts[OWN_LINE],
                             .stale_source = row->key.parts[OWN_IS_STALE] };

    if (function)
        line.module = text_numbered(
            graph, graph->functions.rows.items[function - 1].key.parts[FUNCTION_MODULE]);
    return line;
}

static struct value number_or_null(uint32_t number)
{
    return integer_or_null(number, number);
}

#define FOR_EACH_ROW(row, table)                          \
    for (const struct cost_row *row = (table).rows.items; \
         row && row < (table).rows.items + (table).rows.count; row++)

void call_graph_store(const struct call_graph *graph, uint64_t wanted, struct sink *sink)
{
    static const struct costs none;

    FOR_EACH_ROW(row, graph->functions)
    if (row->calls || memcmp(&row->costs, &none, sizeof none) != 0)
        store_costs(
            sink, &function_costs_table, row->costs.of, wanted,
            (struct value[]){ integer_value((uint64_t)(row - graph->functions.rows.items) + 1),
                              text_value(text_numbered(graph, row->key.parts[FUNCTION_MODULE])),
                              text_value(text_numbered(graph, row->key.parts[FUNCTION_NAME])),
                              integer_value(row->calls) });
    FOR_EACH_ROW(row, graph->edges)
    if (row->calls || memcmp(&row->costs, &none, sizeof none) != 0)
        store_costs(
            sink, &call_costs_table, row->costs.of, wanted,
            (struct value[]){ integer_value(row->key.parts[EDGE_CALLER]),
                              integer_value(row->key.parts[EDGE_CALLEE]),
                              text_value(text_numbered(graph, row->key.parts[EDGE_FILE])),
                              number_or_null(row->key.parts[EDGE_LINE]),
                              integer_or_null(!row->key.parts[EDGE_IS_INLINED], row->calls) });
    FOR_EACH_ROW(row, graph->tree)
    if (memcmp(&row->costs, &none, sizeof none) != 0)
        store_costs(sink, &stack_costs_table, row->costs.of, wanted,
                    (struct value[]){ integer_value((uint64_t)(row - graph->tree.rows.items) + 1),
                                      number_or_null(row->key.parts[TREE_PARENT]),
                                      integer_value(row->key.parts[TREE_FUNCTION]),
                                      integer_value(row->key.parts[TREE_IS_INLINED]) });
    FOR_EACH_ROW(row, graph->own_lines)
    store_costs(sink, &own_costs_table, row->costs.of, wanted,
                (struct value[]){ number_or_null(row->key.parts[OWN_FUNCTION]),
                                  text_value(text_numbered(graph, row->key.parts[OWN_FILE])),
                                  number_or_null(row->key.parts[OWN_LINE]),
                                  number_or_null(row->key.parts[OWN_LIBRARY]) });
}

static void free_table(struct cost_table *table)
{
    free(table->rows.items);
    map_free(&table->by_hash);
}

void call_graph_free(struct call_graph *graph)
{
    free_table(&graph->functions);
    free_table(&graph->edges);
    free_table(&graph->tree);
    free_table(&graph->own_lines);
    free(graph->stack.items);
    free(graph->texts.items);
    map_free(&graph->text_by_address);
    map_free(&graph->text_by_hash);
}
