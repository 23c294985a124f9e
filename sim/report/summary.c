/* Each section is a query whose rows are lines. In all of them ?1 is the run. */
#include "report/summary.h"

#include "layout/mean.h"
#include "machine/results.h"
#include "report/texts.h"

#include <inttypes.h>

#define ROWS_SHOWN "8"

struct section {
    const char *heading; /* may be NULL. Shown only above some rows */
    const char *query;
};

/* clang-format off */

/* The columns of the tables of cores and of regions, summed over a group of statistics. */
#define SUM_OF(name) "sum(CASE name WHEN '" name "' THEN value END)"
#define KEY_FIGURES_HEADING(last) "      instructions         cycles    IPC     l1d_misses " last "  "
#define KEY_FIGURES(last)                                                                     \
    "printf('%18s %14s %6s %14s %14s  ', grouped(" SUM_OF("instructions") "),"               \
    " grouped(" SUM_OF("cycles") "),"                                                        \
    " coalesce(ratio(" SUM_OF("instructions") ", " SUM_OF("cycles") "), '-'),"               \
    " grouped(" SUM_OF("l1d_misses") "), grouped(" SUM_OF(last) "))"

#define THE_REST(things, table) \
    " UNION ALL SELECT printf('%18s  ... and %,d more in the table " table "', ''," \
    " count(*) - " ROWS_SHOWN ") FROM " things " GROUP BY '' HAVING count(*) > " ROWS_SHOWN

/* The further end of an estimate's interval, in percent. */
#define MARGIN_PERCENT "100.0 * max(high - e.value, e.value - low) / e.value"

/* A line's name, with its interval if it is an estimate. */
#define WITH_MARGIN(words, name)                                                              \
    words " || coalesce((SELECT printf(' +-%.2f%%', " MARGIN_PERCENT ")"                    \
    " FROM estimates e WHERE run = ?1 AND e.name = " name " AND high > low AND e.value), '')"

static const struct section sections[] = {
    { NULL,
      "SELECT printf(' Performance counter stats for ''%s'' (%s, %s%s%s%s):', trace, machine, mode,"
      "  ', ideal ' || ideals,"
      "  ', ' || nullif(status, 'complete'), ', exit status ' || nullif(exit_status, 0))"
      " FROM runs WHERE run = ?1" },

    { NULL,
      "WITH total AS (SELECT name, value, note FROM totals WHERE run = ?1),"
      " shown (place, name, scale, per, also_per, words) AS (VALUES"
      "  (1, 'instructions',  1,    'cycles',       '',       ' instructions per cycle (IPC)'),"
      "  (2, 'cycles',        0,    '',             '',       ''),"
      "  (3, 'loads',         100,  'instructions', '',       '% of instructions'),"
      "  (4, 'stores',        100,  'instructions', '',       '% of instructions'),"
      "  (5, 'branches',      100,  'instructions', '',       '% of instructions'),"
      "  (6, 'branch_misses', 100,  'branches',     '',       '% of branches'),"
      "  (7, 'l1i_misses',    1000, 'instructions', '',       ' per 1,000 instructions'),"
      "  (8, 'l1d_misses',    100,  'loads',        'stores', '% of loads and stores'),"
      "  (9, 'l2_misses',     1000, 'instructions', '',       ' per 1,000 instructions'))"
      " SELECT count_line(value, " WITH_MARGIN("name", "shown.name") ","
      "  coalesce(note, ratio(scale * value,"
      "  (SELECT sum(t.value) FROM total t WHERE t.name IN (per, also_per))) || words))"
      " FROM shown JOIN total USING (name) ORDER BY place" },

    { NULL,
      "WITH total AS (SELECT name, value FROM totals WHERE run = ?1),"
      " shown (place, name) AS (VALUES (1, 'syscalls'), (2, 'page_faults'), (3, 'kernel_cycles'))"
      " SELECT count_line(value, name, CASE name WHEN 'kernel_cycles' THEN 'estimated' || coalesce("
      "  '; with cycles, ' || (SELECT printf('%,d', t.value + total.value) FROM total t"
      "   WHERE t.name = 'cycles' AND t.value IS NOT NULL), '') END)"
      " FROM shown JOIN total USING (name) WHERE value IS NOT NULL ORDER BY place" },

    { NULL,
      "SELECT count_line(cycles, " WITH_MARGIN("'cycles elapsed'", "'elapsed_cycles'") ","
      "  duration(cycles, value) || ' at ' || value)"
      " FROM runs JOIN settings USING (run)"
      " WHERE run = ?1 AND key = 'clock' AND cycles IS NOT NULL" },

    { NULL,
      "SELECT printf('%18s  %s is estimated: its 95%% interval is %,d to %,d', '', name, low, high)"
      " FROM estimates WHERE run = ?1 AND name = 'cycles' AND high > low" },

    { NULL,
      "SELECT printf('%18s  each count is the mean of %d layouts, whose %s range from %,d to %,d"
      " (%.2f%%)', '', count(*), name, min(value), max(value),"
      "  100.0 * (max(value) - min(value)) / avg(value))"
      " FROM layouts WHERE run = ?1 AND name IN ('cycles', 'l1i_misses')"
      " GROUP BY name ORDER BY name LIMIT 1" },

    { KEY_FIGURES_HEADING(" branch_misses") "core",
      "WITH core AS (SELECT " KEY_FIGURES("branch_misses") " || unit AS line, min(rowid) AS place"
      "  FROM stats WHERE run = ?1 GROUP BY unit"
      "  HAVING max(name IN ('instructions', 'loads', 'stores') AND value > 0))"
      " SELECT * FROM (SELECT line FROM core WHERE (SELECT count(*) FROM core) > 1"
      "  ORDER BY place LIMIT " ROWS_SHOWN ")" THE_REST("core", "stats") },

    { NULL,
      "SELECT count_line(value, name, note) FROM stats WHERE run = ?1 AND unit = 'gpu'"
      " AND name IN ('gpu_cycles', 'gpu_batches', 'gpu_packets', 'gpu_draws', 'gpu_vertices',"
      "  'gpu_pixels', 'gpu_blit_bytes')"
      " AND (SELECT value FROM stats WHERE run = ?1 AND unit = 'gpu' AND name = 'gpu_batches')"
      " ORDER BY rowid" },

    /* An event that was asked for twice is shown twice, not added to itself. */
    { NULL,
      "SELECT count_line(sum(value), pmu || '::' || event, CASE"
      "  WHEN count(value) = 0 THEN max(note)"
      "  WHEN count(value) < count(*) THEN printf('on %d of %d units; %s', count(value), count(*),"
      "   max(CASE WHEN value IS NULL THEN note END))"
      "  WHEN sum(running) < sum(enabled)"
      "   THEN 'scaled: counted ' || ratio(100.0 * sum(running), sum(enabled)) || '% of the time'"
      "  ELSE max(note) END)"
      " FROM (SELECT *, rowid AS place,"
      "  row_number() OVER (PARTITION BY pmu, unit, event ORDER BY rowid) AS asking"
      "  FROM counters WHERE run = ?1)"
      " GROUP BY pmu, event, asking ORDER BY min(place)" },

    { KEY_FIGURES_HEADING("     l2_misses") "region",
      "WITH region AS (SELECT " KEY_FIGURES("l2_misses") " || region || coalesce("
      "  (SELECT printf(' (cycles +-%.2f%%)', " MARGIN_PERCENT ")"
      "   FROM region_estimates e WHERE run = ?1 AND e.region = regions.region"
      "   AND e.name = 'cycles' AND high > low AND e.value), '') AS line,"
      "  " SUM_OF("cycles") " AS cycles, " SUM_OF("instructions") " AS instructions"
      "  FROM regions WHERE run = ?1 AND pmu IS NULL GROUP BY region)"
      " SELECT * FROM (SELECT line FROM region ORDER BY cycles DESC, instructions DESC, line"
      "  LIMIT " ROWS_SHOWN ")" THE_REST("region", "regions") },

    { "        value read  label",
      "WITH reading AS (SELECT * FROM reads WHERE run = ?1)"
      " SELECT * FROM (SELECT count_line(CASE WHEN fault IS NOT NULL THEN '<' || fault || ' fault>'"
      "   WHEN value NOT BETWEEN 0 AND 1e13 THEN printf('0x%x', value) ELSE value END,"
      "  coalesce(label, '-'), 'core ' || core"
      "   || CASE WHEN cycle IS NOT NULL THEN printf(', cycle %,d', cycle) ELSE '' END"
      "   || CASE WHEN value BETWEEN 10 AND 1e13 THEN printf(', 0x%x', value) ELSE '' END"
      "   || coalesce('; ' || note, ''))"
      "  FROM reading LIMIT " ROWS_SHOWN ")" THE_REST("reading", "reads") },
};

static const char json_query[] =
    "SELECT json_object("
    " 'run', json_object('run', run, 'name', name, 'status', status, 'machine', machine,"
    "  'mode', mode, 'trace', trace, 'command', command, 'fingerprint', fingerprint,"
    "  'version', version, 'cycles', cycles, 'instructions', instructions, 'seed', seed,"
    "  'note', note, 'exit_status', exit_status),"
    " 'totals', json((SELECT json_group_object(name, value) FROM totals WHERE run = ?1)),"
    " 'estimates', json((SELECT json_group_object(name, json_object('value', value, 'low', low,"
    "  'high', high)) FROM estimates WHERE run = ?1)),"
    " 'counters', json((SELECT json_group_array(json_object('pmu', pmu, 'unit', unit,"
    "  'event', event, 'value', value, 'raw', raw, 'enabled', enabled, 'running', running,"
    "  'note', note)) FROM counters WHERE run = ?1)),"
    " 'reads', json((SELECT json_group_array(json_object('core', core, 'cycle', cycle,"
    "  'label', label, 'value', value, 'fault', fault, 'note', note)) FROM reads WHERE run = ?1)))"
    " FROM runs WHERE run = ?1";
/* clang-format on */

static const struct table *const tables_shown[] = {
    &settings_table,        &stats_table,     &counters_table,         &regions_table, &reads_table,
    &interval_values_table, &estimates_table, &region_estimates_table, &layouts_table,
};

static enum status write_section(const struct stored_run *run, const struct section *section,
                                 FILE *out, struct error *error)
{
    char *sql = sqlite3_mprintf("SELECT *, %Q FROM (%s)", section->heading, section->query);
    enum status status =
        sql ? stored_run_write(run, sql, PRINTABLE_LINE, out, error) : out_of_memory(error);

    sqlite3_free(sql);
    return status;
}

static bool has_own_section(const struct table *table)
{
    for (size_t i = 0; i < ARRAY_LEN(tables_shown); i++) {
        if (table == tables_shown[i])
            return true;
    }
    return false;
}

static enum status write_row_counts(const struct stored_run *run, FILE *out, struct error *error)
{
    sqlite3_str *sql = sqlite3_str_new(run->connection);
    enum status status;
    char *query;

    sqlite3_str_appendall(sql,
                          "SELECT count_line(count, what, NULL) FROM (SELECT count(*) AS count,"
                          " 'intervals' AS what FROM interval_spans WHERE run = ?1");
    for (const struct table *const *table = result_tables; *table; table++) {
        if (!has_own_section(*table) && *table != &interval_spans_table)
            sqlite3_str_appendf(sql,
                                " UNION ALL SELECT count(*), iif(count(*) = 1, 'row', 'rows')"
                                " || ' in %q' FROM %s WHERE run = ?1",
                                (*table)->name, (*table)->name);
    }
    sqlite3_str_appendall(sql, ") WHERE count > 0");
    query = sqlite3_str_finish(sql);
    if (!query)
        return out_of_memory(error);
    status = write_section(run, &(struct section){ NULL, query }, out, error);
    sqlite3_free(query);
    return status;
}

enum status summary_write_counts(const struct stored_run *run, FILE *out, struct error *error)
{
    for (size_t i = 0; i < ARRAY_LEN(sections); i++)
        TRY(write_section(run, &sections[i], out, error));
    return STATUS_OK;
}

enum status summary_write(const struct stored_run *run, FILE *out, struct error *error)
{
    TRY(summary_write_counts(run, out, error));
    TRY(write_row_counts(run, out, error));
    fprintf(out, "\n Stored as run %" PRId64 " in ", run->number);
    printable_write(out, run->path, PRINTABLE_LINE);
    fputs("\n\n", out);
    return STATUS_OK;
}

enum status summary_write_csv(const struct stored_run *run, FILE *out, struct error *error)
{
    return stored_run_write(run, summary_csv_sql, PRINTABLE_LINE, out, error);
}

enum status summary_write_json(const struct stored_run *run, FILE *out, struct error *error)
{
    return stored_run_write(run, json_query, PRINTABLE_JSON, out, error);
}
