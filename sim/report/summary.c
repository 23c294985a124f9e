/* Each section is a query whose rows are lines. In all of them ?1 is the run. */
#include "report/summary.h"

#include "base/quantity.h"
#include "machine/results.h"
#include "report/printable.h"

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

static const struct section sections[] = {
    { NULL,
      "SELECT printf(' Performance counter stats for ''%s'' (%s, %s%s):', trace, machine, mode,"
      "  CASE status WHEN 'complete' THEN '' ELSE ', ' || status END) FROM runs WHERE run = ?1" },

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
      " SELECT count_line(value, name, coalesce(note, ratio(scale * value,"
      "  (SELECT sum(t.value) FROM total t WHERE t.name IN (per, also_per))) || words))"
      " FROM shown JOIN total USING (name) ORDER BY place" },

    { NULL,
      "SELECT count_line(cycles, 'cycles elapsed', duration(cycles, value) || ' at ' || value)"
      " FROM runs JOIN settings USING (run)"
      " WHERE run = ?1 AND key = 'clock' AND cycles IS NOT NULL" },

    { KEY_FIGURES_HEADING(" branch_misses") "core",
      "WITH core AS (SELECT " KEY_FIGURES("branch_misses") " || unit AS line, min(rowid) AS place"
      "  FROM stats WHERE run = ?1 GROUP BY unit HAVING " SUM_OF("instructions") " > 0)"
      " SELECT * FROM (SELECT line FROM core WHERE (SELECT count(*) FROM core) > 1"
      "  ORDER BY place LIMIT " ROWS_SHOWN ")" THE_REST("core", "stats") },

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
      "WITH region AS (SELECT " KEY_FIGURES("l2_misses") " || region AS line,"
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
    "  'note', note),"
    " 'totals', json((SELECT json_group_object(name, value) FROM totals WHERE run = ?1)),"
    " 'counters', json((SELECT json_group_array(json_object('pmu', pmu, 'unit', unit,"
    "  'event', event, 'value', value, 'raw', raw, 'enabled', enabled, 'running', running,"
    "  'note', note)) FROM counters WHERE run = ?1)),"
    " 'reads', json((SELECT json_group_array(json_object('core', core, 'cycle', cycle,"
    "  'label', label, 'value', value, 'fault', fault, 'note', note)) FROM reads WHERE run = ?1)))"
    " FROM runs WHERE run = ?1";
/* clang-format on */

static const struct table *const tables_shown[] = {
    &settings_table, &stats_table, &counters_table,
    &regions_table,  &reads_table, &interval_values_table,
};

static void return_text(sqlite3_context *call, char *text)
{
    sqlite3_result_text(call, text, -1, sqlite3_free);
}

static const char *text_of(sqlite3_value *value)
{
    return (const char *)sqlite3_value_text(value);
}

/* A number gets thousands separators, a text stays as it is, and NULL becomes `missing`. */
static char *group_digits(sqlite3_value *value, const char *missing)
{
    if (sqlite3_value_type(value) == SQLITE_INTEGER)
        return sqlite3_mprintf("%,llu", (sqlite3_uint64)sqlite3_value_int64(value));
    return sqlite3_mprintf("%s", text_of(value) ? text_of(value) : missing);
}

/* grouped(count) */
static void sql_grouped(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    return_text(call, group_digits(arguments[0], "-"));
}

/* count_line(count, name, remark or NULL) */
static void sql_count_line(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const char *remark = text_of(arguments[2]);

    (void)count;
    return_text(call, sqlite3_mprintf(remark ? "%18z  %!-24s # %s" : "%18z  %s",
                                      group_digits(arguments[0], "<not modelled>"),
                                      text_of(arguments[1]), remark));
}

/* ratio(a, b): to two places, or NULL where there is none. */
static void sql_ratio(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    double divisor = sqlite3_value_double(arguments[1]);

    (void)count;
    if (sqlite3_value_type(arguments[0]) != SQLITE_NULL && divisor > 0)
        return_text(call, sqlite3_mprintf("%.2f", sqlite3_value_double(arguments[0]) / divisor));
}

/* duration(cycles, clock setting) */
static void sql_duration(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    static const char *const units[] = { "s", "ms", "us", "ns" };
    const char *clock = text_of(arguments[1]);
    struct error ignored;
    uint64_t hertz;
    size_t unit = 0;
    double time;

    (void)count;
    if (!clock || quantity_parse(QUANTITY_FREQUENCY, clock, &hertz, &ignored) != STATUS_OK ||
        !hertz)
        return;
    time = sqlite3_value_double(arguments[0]) / (double)hertz;
    for (; time < 1 && unit + 1 < ARRAY_LEN(units); unit++)
        time *= 1000;
    return_text(call, sqlite3_mprintf("%.3f %s simulated", time, units[unit]));
}

static enum status read_failure(const struct stored_run *run, struct error *error)
{
    return failure(error, "%s: cannot read run %" PRId64 ": %s", run->path, run->number,
                   sqlite3_errmsg(run->connection));
}

static enum status add_functions(const struct stored_run *run, struct error *error)
{
    static const struct {
        const char *name;
        int argument_count;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        { "grouped", 1, sql_grouped },
        { "count_line", 3, sql_count_line },
        { "ratio", 2, sql_ratio },
        { "duration", 2, sql_duration },
    };

    for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
        if (sqlite3_create_function(run->connection, functions[i].name, functions[i].argument_count,
                                    SQLITE_UTF8, NULL, functions[i].call, NULL, NULL) != SQLITE_OK)
            return read_failure(run, error);
    }
    return STATUS_OK;
}

/* Text sections are set off by an empty line. */
static enum status write_section(const struct stored_run *run, const struct section *section,
                                 enum printable_style style, FILE *out, struct error *error)
{
    sqlite3_stmt *query;

    if (sqlite3_prepare_v2(run->connection, section->query, -1, &query, NULL) != SQLITE_OK)
        return read_failure(run, error);
    sqlite3_bind_int64(query, 1, run->number);
    for (bool first = true; sqlite3_step(query) == SQLITE_ROW; first = false) {
        const char *line = (const char *)sqlite3_column_text(query, 0);

        if (first && style != PRINTABLE_JSON)
            fputc('\n', out);
        if (first && section->heading)
            fprintf(out, "%s\n", section->heading);
        printable_write(out, line ? line : "", style);
        fputc('\n', out);
    }
    return sqlite3_finalize(query) == SQLITE_OK ? STATUS_OK : read_failure(run, error);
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
                                " UNION ALL SELECT count(*), 'rows in %q' FROM %s WHERE run = ?1",
                                (*table)->name, (*table)->name);
    }
    sqlite3_str_appendall(sql, ") WHERE count > 0");
    query = sqlite3_str_finish(sql);
    if (!query)
        return out_of_memory(error);
    status = write_section(run, &(struct section){ NULL, query }, PRINTABLE_LINE, out, error);
    sqlite3_free(query);
    return status;
}

enum status summary_write(const struct stored_run *run, FILE *out, struct error *error)
{
    TRY(add_functions(run, error));
    for (size_t i = 0; i < ARRAY_LEN(sections); i++)
        TRY(write_section(run, &sections[i], PRINTABLE_LINE, out, error));
    TRY(write_row_counts(run, out, error));
    fprintf(out, "\n Stored as run %" PRId64 " in ", run->number);
    printable_write(out, run->path, PRINTABLE_LINE);
    fputs("\n\n", out);
    return STATUS_OK;
}

enum status summary_write_json(const struct stored_run *run, FILE *out, struct error *error)
{
    return write_section(run, &(struct section){ NULL, json_query }, PRINTABLE_JSON, out, error);
}
