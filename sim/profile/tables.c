#include "profile/tables.h"

/* clang-format off */
#define MODULE_COLUMN { "module", VALUE_TEXT, "The program's or library's path; NULL outside any, or if the trace names none" }
#define FUNCTION_COLUMN { "function", VALUE_TEXT, "Demangled; of inlined code, the innermost. NULL without symbols" }
#define PLACE_COLUMNS                                                                              \
    MODULE_COLUMN, FUNCTION_COLUMN,                                                                \
    { "inlined_into", VALUE_TEXT, "The compiled function that holds the code; NULL unless inlined" }, \
    { "file",   VALUE_TEXT,    "The source file; NULL without debug information" },                \
    { "line",   VALUE_INTEGER, "Its line, from 1" },                                               \
    { "module_offset", VALUE_INTEGER, "Only with no function: the place in the module's file, or with no module the pc" }
#define OWN_LINE_COLUMNS                                                                           \
    MODULE_COLUMN,                                                                                 \
    { "function", VALUE_TEXT,    "The user's own, failing which the first caller; NULL without symbols" }, \
    { "file",     VALUE_TEXT,    "The source file; NULL without debug information" },              \
    { "line",     VALUE_INTEGER, "Its line, from 1" },                                             \
    { "module_offset", VALUE_INTEGER, "Only with no function: as in `profile`, of some byte of the instruction" }
#define FIELD_COLUMN { "field", VALUE_TEXT, "The member there, such as 'range.low'; NULL if unknown" }
#define PROCESS_COLUMN { "process", VALUE_INTEGER, "Which --trace, from 0" }
#define LINE_COLUMN { "address", VALUE_INTEGER, "The cache line's virtual address" }

DEFINE_TABLE(profile, "Exact counts by source line, without zeros; they sum to `totals`", 0,
    PLACE_COLUMNS,
    { "name",  VALUE_TEXT,    "The statistic" },
    { "value", VALUE_INTEGER, "Summed over cores and threads" });

DEFINE_TABLE(variables, "Data misses by global variable, without zeros; they sum to `totals`", 0,
    MODULE_COLUMN,
    { "variable", VALUE_TEXT,    "Demangled; NULL for all other memory, such as stacks and the heap" },
    { "address",  VALUE_INTEGER, "The variable's virtual address" },
    { "size",     VALUE_INTEGER, "In bytes" },
    { "name",     VALUE_TEXT,    "The statistic" },
    { "value",    VALUE_INTEGER, "Summed over cores and threads" });

DEFINE_TABLE(sharing, "The lines that moved most often between cores, the worst first", 0,
    PROCESS_COLUMN, LINE_COLUMN,
    { "kind",      VALUE_TEXT,    "'false' if most transfers were for different bytes, else 'true'" },
    { "transfers", VALUE_INTEGER, "L1D misses and upgrades caused by another core's use of the line" },
    { "false_transfers", VALUE_INTEGER, "Those in which the two cores used different bytes" },
    { "variable",  VALUE_TEXT,    "The global variables used, joined by ', '; NULL if none" },
    { "offsets",   VALUE_TEXT,    "The bytes used, within the line, such as '0-7, 8-15'" },
    { "threads",   VALUE_TEXT,    "The threads involved, such as '1, 2'" },
    { "sources",   VALUE_TEXT,    "The source lines involved, such as 'sharing.c:24'; NULL if unknown" },
    { "allocation", VALUE_INTEGER, "That of its commonest access, as in `allocations`; NULL if none" });

DEFINE_TABLE(sharing_accesses, "The accesses that moved each line of `sharing`, the commonest first", 0,
    PROCESS_COLUMN, LINE_COLUMN,
    { "thread",    VALUE_INTEGER, "Numbered within its trace, from 0" },
    { "access",    VALUE_TEXT,    "read or write" },
    { "byte",      VALUE_INTEGER, "The first byte used, within the line" },
    { "size",      VALUE_INTEGER, "In bytes" },
    { "variable",  VALUE_TEXT,    "The global variable there, or NULL" },
    PLACE_COLUMNS,
    { "transfers", VALUE_INTEGER, "How many of the line's transfers it caused" },
    { "allocation",   VALUE_INTEGER, "As in `allocations`; NULL if the bytes are in none" },
    { "block_offset", VALUE_INTEGER, "The first byte used, within its block" },
    FIELD_COLUMN);

DEFINE_TABLE(allocations, "Misses, stalls and transfers by the line that allocated the memory", 0,
    { "allocation", VALUE_INTEGER, "Numbered within the run" },
    { "kind",       VALUE_TEXT,    "heap, mapping, stack, or other for the rest of what no variable has" },
    OWN_LINE_COLUMNS,
    { "thread",     VALUE_INTEGER, "Only for a stack: its thread, numbered within its trace" },
    { "blocks",     VALUE_INTEGER, "How many the line has allocated, measured or not" },
    { "bytes",      VALUE_INTEGER, "Their sizes, summed" },
    { "name",       VALUE_TEXT,    "The statistic, or transfers. Only l1d_misses has a row if it is 0" },
    { "value",      VALUE_INTEGER, "Summed over cores and threads" });

DEFINE_TABLE(allocation_accesses, "The lines that use each allocation most, and which of its bytes", 0,
    { "allocation",   VALUE_INTEGER, "As in `allocations`" },
    OWN_LINE_COLUMNS,
    { "block_offset", VALUE_INTEGER, "Each access was at this offset in its block, plus a multiple of the stride" },
    { "stride",       VALUE_INTEGER, "In bytes; 0 if all were at that offset" },
    { "type",         VALUE_TEXT,    "The structure that the blocks hold; NULL if DWARF does not tell" },
    FIELD_COLUMN,
    { "name",         VALUE_TEXT,    "As in `allocations`" },
    { "value",        VALUE_INTEGER, "Summed over cores and threads" });

DEFINE_TABLE(sampled_profile, "Samples by function; query the view `sampling_error`", 2,
    { "event",   VALUE_TEXT,    "ibs_fetch, ibs_op, or as in samples.event" },
    { "name",    VALUE_TEXT,    "The statistic of `profile` that it estimates; NULL if there is none" },
    MODULE_COLUMN, FUNCTION_COLUMN,
    { "samples", VALUE_INTEGER, "How many fell in the function" });

DEFINE_TABLE(source_lines, "The source text around the hottest lines of `profile` and `sharing`", 0,
    { "file", VALUE_TEXT,    "As in profile.file" },
    { "line", VALUE_INTEGER, "From 1" },
    { "text", VALUE_TEXT,    "Without its line ending; cut if very long" });

#define CAUSE(column, name) ",\n  sum(value * (name = '" name "')) AS " column

const char breakdown_view[] =
    "CREATE VIEW breakdown AS -- Where the cycles went; the nine causes sum to `cycles`\n"
    "SELECT run,\n"
    "  scope, -- core, region or function\n"
    "  subject, -- The core, region or function; NULL for code without symbols\n"
    "  module"
    CAUSE("cycles", "cycles") CAUSE("retiring", "cycles_retiring")
    CAUSE("front_end", "cycles_front_end") CAUSE("bad_speculation", "cycles_bad_speculation")
    CAUSE("core", "cycles_core") CAUSE("l2", "cycles_l2")
    CAUSE("other_module", "cycles_other_module") CAUSE("dram", "cycles_dram")
    CAUSE("l3", "cycles_l3") CAUSE("same_cluster", "cycles_same_cluster") "\n"
    "FROM (SELECT run, 'core' AS scope, unit AS subject, NULL AS module, name, value FROM stats\n"
    "    WHERE unit GLOB 'core*'\n"
    "  UNION ALL SELECT run, 'region', region, NULL, name, value FROM regions\n"
    "    WHERE unit GLOB 'core*' AND pmu IS NULL\n"
    "  UNION ALL SELECT run, 'function', function, module, name, value FROM profile)\n"
    "WHERE name GLOB 'cycles*' GROUP BY run, scope, subject, module HAVING cycles > 0";

const char sampling_error_view[] =
    "CREATE VIEW sampling_error AS -- Each sampled profile beside the exact one, by function\n"
    "SELECT *, sampled_percent - exact_percent AS error -- In percentage points\n"
    "FROM (SELECT run, event, name, module, function,\n"
    "    sum(samples) AS samples, sum(exact) AS exact,\n"
    "    100.0 * sum(samples) / sum(sum(samples)) OVER whole AS sampled_percent,\n"
    "    100.0 * sum(exact) / sum(sum(exact)) OVER whole AS exact_percent\n"
    "  FROM (SELECT run, event, name, module, function, samples,\n"
    "      CASE WHEN name IS NOT NULL THEN 0 END AS exact FROM sampled_profile\n"
    "    UNION ALL SELECT run, event, name, module, function, 0, value\n"
    "      FROM (SELECT DISTINCT run, event, name FROM sampled_profile) JOIN profile USING (run, name))\n"
    "  GROUP BY run, event, name, module, function WINDOW whole AS (PARTITION BY run, event, name))";
/* clang-format on */
