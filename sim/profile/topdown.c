/* The views that arrange the lost_* statistics as a top-down tree. */
#include "profile/tables.h"
#include "stats/losses.h"

/* clang-format off */
#define CATEGORY_ROW(unused, name, category, words) ",\n  ('" category "', '" #name "', '" words "')"

const char topdown_categories_view[] =
    "CREATE VIEW topdown_categories AS -- Each category of `topdown`, with its statistic, in words\n"
    "SELECT column1 AS category, column2 AS name, column3 AS meaning FROM (VALUES\n"
    "  ('retiring', NULL, 'useful work')" LOSSES(CATEGORY_ROW, ) ")";

#define SUM_OF(name) " sum(value * (name = '" #name "'))"
#define LOST_COLUMN(name) ",\n     " SUM_OF(name) " AS " #name
#define LOST_CASE(name) "\n    WHEN '" #name "' THEN " #name
#define COUNTS(scope, subject, module, line_columns, rest)                                         \
    "    SELECT run, '" scope "' AS scope, " subject " AS subject, " module " AS module, "         \
    line_columns ",\n"                                                                             \
    "     " SUM_OF(cycles) " AS cycles, sum(value * (name GLOB 'lost_*')) AS lost"                 \
    LOSSES(LOSS_NAME, LOST_COLUMN) "\n"                                                            \
    "    FROM " rest "\n"
#define NO_LINE "NULL AS file, NULL AS line"
#define OF_CORES "unit GLOB 'core*'"

/*
 * A sampled run estimates each count on its own, so a small function's losses may come to more than
 * all its slots. They are scaled down then, and what rounding leaves goes to `retiring`.
 */
const char topdown_view[] =
    "CREATE VIEW topdown AS -- Every dispatch slot; a subject's sum to core.width times its cycles\n"
    "SELECT run,\n"
    "  scope, -- run, core, region, function or line\n"
    "  subject, -- The core, region or function; NULL for the run, and for code without symbols\n"
    "  category, -- As in topdown_categories\n"
    "  slots, module, file, line\n"
    "FROM (SELECT *, coalesce(part, whole - sum(part) OVER (\n"
    "    PARTITION BY run, scope, subject, module, file, line)) AS slots\n"
    " FROM (SELECT run, scope, subject, module, file, line, category, whole,\n"
    "  CAST(CASE name" LOSSES(LOSS_NAME, LOST_CASE) "\n"
    "  END * iif(lost > whole, 1.0 * whole / lost, 1) AS INTEGER) AS part\n"
    "  FROM (SELECT *, cycles * (SELECT s.value FROM settings s\n"
    "                            WHERE s.run = counts.run AND key = 'core.width') AS whole FROM (\n"
    COUNTS("run", "NULL", "NULL", NO_LINE, "stats WHERE " OF_CORES " GROUP BY run UNION ALL")
    COUNTS("core", "unit", "NULL", NO_LINE, "stats WHERE " OF_CORES " GROUP BY run, unit UNION ALL")
    COUNTS("region", "region", "NULL", NO_LINE,
           "regions WHERE " OF_CORES " AND pmu IS NULL GROUP BY run, region UNION ALL")
    COUNTS("function", "function", "module", NO_LINE,
           "profile GROUP BY run, module, function UNION ALL")
    COUNTS("line", "function", "module", "file, line",
           "profile WHERE line IS NOT NULL GROUP BY run, module, function, file, line")
    "  ) counts WHERE EXISTS (SELECT 1 FROM stats s WHERE s.name = 'lost_dram' AND s.run = counts.run))\n"
    "  CROSS JOIN topdown_categories))\n"
    "WHERE slots > 0";
/* clang-format on */
