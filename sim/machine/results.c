#include "machine/results.h"

#include "gpu/tables.h"
#include "ideal/ideals.h"
#include "layout/mean.h"
#include "machine/mixes.h"
#include "pmu/ibs.h"
#include "profile/tables.h"

const struct table *const result_tables[] = {
    &settings_table,       &stats_table,           &counters_table,    &reads_table,
    &interval_spans_table, &interval_values_table, &regions_table,     &samples_table,
    &ibs_fetch_table,      &ibs_op_table,          &gpu_reports_table, &gpu_draws_table,
    &notices_table,        &processes_table,       &threads_table,     &modules_table,
    &passes_table,         &plugins_table,         &estimates_table,   &region_estimates_table,
    &layouts_table,        &whatif_table,          PROFILE_TABLES,     NULL,
};

const char *const result_views[] = {
    "CREATE VIEW totals AS -- Each statistic summed over its units\n"
    "SELECT run, 'all' AS unit, name,\n"
    "  CASE WHEN count(value) = count(*) THEN sum(value) END AS value, -- NULL if any unit's is\n"
    "  max(note) AS note\n"
    "FROM stats GROUP BY run, name",

    "CREATE VIEW intervals AS -- Statistics and counters for each --interval, zeros included\n"
    "SELECT s.run, s.interval, s.start_cycle, s.end_cycle, n.unit,\n"
    "  n.pmu, -- The bank, for a counter; NULL for a statistic\n"
    "  n.name,\n"
    "  CASE WHEN n.value IS NOT NULL THEN (SELECT iif(count(*), max(v.value), 0)\n"
    "    FROM interval_values v WHERE v.run = s.run AND v.interval = s.interval AND v.unit = "
    "n.unit\n"
    "      AND v.pmu IS n.pmu AND v.name = n.name) END AS value -- Counters are not scaled\n"
    "FROM interval_spans s JOIN (SELECT run, unit, NULL AS pmu, name, value FROM stats\n"
    "  UNION ALL SELECT run, unit, pmu, event, value FROM counters) n USING (run)",

    "CREATE VIEW prefetching AS -- How well each level's prefetcher did\n"
    "SELECT *, 1.0 * hits / (hits + misses) AS coverage, 1.0 * hits / prefetches AS accuracy\n"
    "FROM (SELECT run, level,\n"
    "  sum(value) FILTER (WHERE name IN (level || '_prefetches', level || '_prefetch_inherited'))\n"
    "    AS prefetches, -- With those that were waiting when measuring began\n"
    "  sum(value) FILTER (WHERE name = level || '_prefetch_hits') AS hits,\n"
    "  sum(value) FILTER (WHERE name = level || '_prefetch_late') AS late,\n"
    "  sum(value) FILTER (WHERE name IN ('l1i_misses', 'l1d_misses', 'l2_load_found_i',\n"
    "    'l2_store_found_i', 'l3_misses')) AS misses -- Those that it could have prevented\n"
    "  FROM (SELECT *, substr(name, 1, instr(name, '_') - 1) AS level FROM totals)\n"
    "  WHERE level IN ('l1i', 'l1d', 'l2', 'l3') GROUP BY run, level\n"
    "  HAVING max(name = level || '_prefetches'))",

    ibs_fetch_events_view,
    gpu_deltas_view,
    PROFILE_VIEWS,

    NULL,
};
