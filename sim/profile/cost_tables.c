/*
 * The tables of callers and instructions. A row for each count would repeat long names a dozen
 * times, and take longer to write than a short run takes.
 */
#include "profile/counting/sites.h"
#include "profile/tables.h"

#include <string.h>

/* clang-format off */
#define COST_COLUMN(name) { #name, VALUE_INTEGER, "NULL if 0 or not modelled" },
#define COST_COLUMNS SITE_COUNTS(COST_COLUMN) MISS_KINDS(COST_COLUMN)
#define FILE_COLUMNS(of) { "file", VALUE_TEXT, "Of " of "; NULL without debug information" }, \
    { "line", VALUE_INTEGER, "From 1" }

DEFINE_TABLE(function_costs, "Each function with all that it calls; query the view `inclusive`", 1,
    { "id",       VALUE_INTEGER, "Within the run" },
    { "module",   VALUE_TEXT,    "As in `profile`" },
    { "function", VALUE_TEXT,    "Inlined or not; NULL for a module's code without symbols" },
    { "calls",    VALUE_INTEGER, "How often it was entered, other than inline" },
    COST_COLUMNS);

DEFINE_TABLE(call_costs, "Each place that calls a function; query the view `calls`", 0,
    { "caller_id", VALUE_INTEGER, "As in function_costs.id" },
    { "callee_id", VALUE_INTEGER, "Likewise" },
    FILE_COLUMNS("the call"),
    { "calls",     VALUE_INTEGER, "NULL if the callee was inlined" },
    COST_COLUMNS);

DEFINE_TABLE(stack_costs, "The tree of call stacks; query the view `stacks`", 0,
    { "stack",       VALUE_INTEGER, "Within the run" },
    { "parent",      VALUE_INTEGER, "The stack without its innermost frame, which has a lower number; or NULL" },
    { "function_id", VALUE_INTEGER, "Of that frame, as in function_costs.id" },
    { "inlined",     VALUE_INTEGER, "1 if it was" },
    COST_COLUMNS);

DEFINE_TABLE(own_costs, "Counts by the user's own line; query the view `own_profile`", 0,
    { "function_id", VALUE_INTEGER, "As in function_costs.id; NULL if the stack has no code of the user's" },
    FILE_COLUMNS("the user's line"),
    { "library_id",  VALUE_INTEGER, "The library's function that the line called; NULL for the line's own code" },
    COST_COLUMNS);

DEFINE_TABLE(instruction_costs, "The instructions of the hot functions; query the view `instruction_profile`", 0,
    { "module",        VALUE_TEXT,    "As in `profile`" },
    { "module_offset", VALUE_INTEGER, "The place in the module's file, or with no module the pc" },
    { "function",      VALUE_TEXT,    "Of inlined code, the innermost" },
    { "inlined_into",  VALUE_TEXT,    "The compiled function that holds the code; NULL unless inlined" },
    FILE_COLUMNS("the instruction"),
    { "text",          VALUE_TEXT,    "Disassembled" },
    COST_COLUMNS);

#define COST_CASE(name) " WHEN '" #name "' THEN c." #name
#define COST_NAME(name) ", ('" #name "')"

/* A row for each count of `c` that is not NULL. */
#define COST_VIEW(name, meaning, columns, tables)                                                  \
    const char name##_view[] =                                                                     \
        "CREATE VIEW " #name " AS -- " meaning "\n"                                                \
        "SELECT c.run, " columns ",\n  n.column1 AS name,\n"                                       \
        "  CASE n.column1" SITE_COUNTS(COST_CASE) MISS_KINDS(COST_CASE) " END AS value\n"          \
        "FROM " tables "\n"                                                                        \
        "CROSS JOIN (VALUES (NULL)" SITE_COUNTS(COST_NAME) MISS_KINDS(COST_NAME) ") n\n"           \
        "WHERE value IS NOT NULL"
#define FUNCTION_AS(alias, column) \
    "\nLEFT JOIN function_costs " alias " ON " alias ".run = c.run AND " alias ".id = c." column

COST_VIEW(inclusive, "Each function with all that it calls. Recursion counts once",
    "c.module, c.function, c.calls", "function_costs c");

COST_VIEW(calls, "What the calls of one line to one function cost, with all that those call",
    "a.function AS caller, b.function AS callee, a.module AS caller_module,\n"
    "  b.module AS callee_module, c.file, c.line, c.calls",
    "call_costs c" FUNCTION_AS("a", "caller_id") FUNCTION_AS("b", "callee_id"));

COST_VIEW(stacks, "The tree of call stacks. A stack's value includes its children's",
    "c.stack, c.parent, f.module, f.function, c.inlined",
    "stack_costs c" FUNCTION_AS("f", "function_id"));

COST_VIEW(own_profile, "Counts by the user's own line, with libraries folded under it; they sum to `totals`",
    "f.module, f.function, c.file, c.line, l.module AS library_module, l.function AS library",
    "own_costs c" FUNCTION_AS("f", "function_id") FUNCTION_AS("l", "library_id"));

COST_VIEW(instruction_profile, "Exact counts for each instruction of the hot functions",
    "c.module, c.module_offset, c.function, c.inlined_into, c.file, c.line, c.text",
    "instruction_costs c");
/* clang-format on */

void store_costs(struct sink *sink, const struct table *table, const uint64_t *counts,
                 uint64_t wanted, const struct value *first_columns)
{
    struct value row[ARRAY_LEN(instruction_costs_columns)]; /* the widest */
    struct value *costs =
        mempcpy(row, first_columns, (table->column_count - SITE_COUNT) * sizeof *row);

    for (unsigned count = 0; count < SITE_COUNT; count++)
        costs[count] = integer_or_null(counts[count] && (wanted & bit(count)), counts[count]);
    sink->add_row(sink, table, row);
}
