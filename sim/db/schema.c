#include "db/schema.h"

#include "db/query.h"

#include <string.h>

/* clang-format off */
DEFINE_TABLE(runs, "One row for each replay", 0,
    { "name",         VALUE_TEXT,    "The label given with --name" },
    { "status",       VALUE_TEXT,    "complete, interrupted, or failed (which has no results)" },
    { "machine",      VALUE_TEXT,    "The preset or INI file; see `settings` for its values" },
    { "mode",         VALUE_TEXT,    "timed, sampled, functional or lockstep" },
    { "trace",        VALUE_TEXT,    "The path as given; several are joined by ', '" },
    { "command",      VALUE_TEXT,    "The command line, quoted for a shell" },
    { "fingerprint",  VALUE_TEXT,    "Of the recording's environment; NULL for other traces" },
    { "version",      VALUE_TEXT,    "Of pmusim" },
    { "cycles",       VALUE_INTEGER, "Elapsed core cycles; NULL in functional mode" },
    { "instructions", VALUE_INTEGER, "Measured, on all cores" },
    { "seed",         VALUE_INTEGER, "Of every random choice in the model" },
    { "note",         VALUE_TEXT,    "Why the run failed or stopped" },
    { "part",         VALUE_TEXT,    "The --skip, --warmup, --limit and --region that applied; NULL if none" },
    { "pins",         VALUE_TEXT,    "What --pin placed, in order of thread; NULL if none" },
    { "exit_status",  VALUE_INTEGER, "Of the traced program: 128+n after signal n; NULL if unknown" },
    { "ideals",       VALUE_TEXT,    "The costs that --ideal removed, joined by '; '; NULL if none" });
/* clang-format on */

/* These two free `sql`. */
static int execute(sqlite3 *connection, sqlite3_str *sql)
{
    char *text = sqlite3_str_finish(sql);
    int code = text ? sqlite3_exec(connection, text, NULL, NULL, NULL) : SQLITE_NOMEM;

    sqlite3_free(text);
    return code;
}

static int prepare(sqlite3 *connection, sqlite3_str *sql, sqlite3_stmt **statement)
{
    char *text = sqlite3_str_finish(sql);
    int code = text ? sqlite3_prepare_v2(connection, text, -1, statement, NULL) : SQLITE_NOMEM;

    sqlite3_free(text);
    return code;
}

/* Only keywords are quoted, since people read the schema. */
static void append_name(sqlite3_str *sql, const char *name)
{
    sqlite3_str_appendf(sql, sqlite3_keyword_check(name, (int)strlen(name)) ? "\"%w\"" : "%s",
                        name);
}

/* The first `count` columns, each with `before` and `after` around it. */
static void append_columns(sqlite3_str *sql, const struct table *table, unsigned count,
                           const char *before, const char *after)
{
    for (unsigned i = 0; i < count; i++) {
        sqlite3_str_appendall(sql, before);
        append_name(sql, table->columns[i].name);
        sqlite3_str_appendall(sql, after);
    }
}

static void append_definition(sqlite3_str *sql, const struct column *column)
{
    append_name(sql, column->name);
    sqlite3_str_appendall(sql, column->type == VALUE_TEXT ? " TEXT" : " INTEGER");
}

static void append_table(sqlite3_str *sql, const struct table *table, const char *run_column)
{
    sqlite3_str_appendf(sql, "CREATE TABLE IF NOT EXISTS %s ( -- %s\n%s", table->name,
                        table->meaning, run_column);
    for (unsigned i = 0; i < table->column_count; i++) {
        sqlite3_str_appendall(sql, "  ");
        append_definition(sql, &table->columns[i]);
        sqlite3_str_appendf(sql, "%s -- %s\n", i + 1 < table->column_count ? "," : "",
                            table->columns[i].meaning);
    }
    sqlite3_str_appendall(sql, ");");
}

static void append_index(sqlite3_str *sql, const struct table *table, const char *suffix,
                         const char *leading_columns)
{
    sqlite3_str_appendf(sql, "CREATE INDEX IF NOT EXISTS %s_%s ON %s (%s", table->name, suffix,
                        table->name, leading_columns);
    append_columns(sql, table, table->sort_columns, ", ", "");
    sqlite3_str_appendall(sql, ");");
}

/*
 * Only one index starts with the run, and its order is the stored order, so that is how a run's
 * rows come back. The other finds one statistic without reading its neighbours.
 */
static void append_indexes(sqlite3_str *sql, const struct table *table)
{
    append_index(sql, table, "by_run", "run");
    for (unsigned i = 0; i < table->column_count; i++) {
        if (!strcmp(table->columns[i].name, "name"))
            append_index(sql, table, "by_name", "name, run");
    }
}

static void append_what_is_missing(sqlite3_str *sql, sqlite3 *file, const struct table *table,
                                   const char *run_column)
{
    if (!db_has(file, table->name, NULL)) {
        append_table(sql, table, run_column);
        return;
    }
    for (unsigned i = 0; i < table->column_count; i++) {
        if (db_has(file, table->name, table->columns[i].name))
            continue;
        sqlite3_str_appendf(sql, "ALTER TABLE %s ADD COLUMN ", table->name);
        append_definition(sql, &table->columns[i]);
        sqlite3_str_appendf(sql, " /* %s */;", table->columns[i].meaning);
    }
}

/* Dropping a view drops its triggers, so one that is current is left alone. */
static void append_view(sqlite3_str *sql, sqlite3 *file, const char *statement)
{
    const char *name = statement + strlen("CREATE VIEW ");
    int length = (int)strcspn(name, " (");
    struct error ignored; /* the statements themselves will meet the same fault */
    int64_t is_stale = false;

    db_integer(file, &is_stale, &ignored,
               "SELECT sql <> %Q FROM sqlite_master"
               " WHERE type = 'view' AND name = '%.*q' COLLATE NOCASE",
               statement, length, name);
    if (is_stale)
        sqlite3_str_appendf(sql, "DROP VIEW %.*s;", length, name);
    sqlite3_str_appendf(sql, "CREATE VIEW IF NOT EXISTS %s\n;", name);
}

int schema_complete(sqlite3 *file, const struct schema *schema)
{
    sqlite3_str *sql = sqlite3_str_new(file);

    sqlite3_str_appendf(sql, "PRAGMA application_id = %d; PRAGMA user_version = %d;",
                        SCHEMA_APPLICATION_ID, SCHEMA_VERSION);
    /* AUTOINCREMENT, so that a new run never inherits the rows of a half-deleted one. */
    append_what_is_missing(sql, file, &runs_table,
                           "  run INTEGER PRIMARY KEY AUTOINCREMENT, -- Numbered from 1\n");
    for (const struct table *const *table = schema->tables; *table; table++) {
        append_what_is_missing(sql, file, *table,
                               "  run INTEGER NOT NULL REFERENCES runs, -- The run's number\n");
        append_indexes(sql, *table);
    }
    for (const char *const *view = schema->views; *view; view++)
        append_view(sql, file, *view);
    return execute(file, sql);
}

static void append_stand_in(sqlite3_str *sql, sqlite3 *file, const struct table *table)
{
    bool exists = db_has(file, table->name, NULL), lacks_any = false;

    for (unsigned i = 0; i < table->column_count; i++) {
        if (db_has(file, table->name, table->columns[i].name))
            continue;
        if (!lacks_any)
            sqlite3_str_appendf(sql, "CREATE TEMP VIEW %s AS SELECT %s", table->name,
                                exists ? "rowid AS rowid, *" : "NULL AS rowid, NULL AS run");
        lacks_any = true;
        sqlite3_str_appendf(sql, ", NULL AS \"%w\"", table->columns[i].name);
    }
    if (lacks_any)
        sqlite3_str_appendf(sql, exists ? " FROM main.%s;" : " WHERE false;", table->name);
}

int schema_stand_in(sqlite3 *file, const struct schema *schema)
{
    sqlite3_str *sql = sqlite3_str_new(file);

    /* First, since changing it drops whatever is temporary. */
    sqlite3_str_appendall(sql, "PRAGMA temp_store = MEMORY;");
    append_stand_in(sql, file, &runs_table);
    for (const struct table *const *table = schema->tables; *table; table++)
        append_stand_in(sql, file, *table);
    for (const char *const *view = schema->views; *view; view++)
        sqlite3_str_appendf(sql, "CREATE TEMP VIEW%s\n;", *view + strlen("CREATE VIEW"));
    return execute(file, sql);
}

int schema_create_packed(sqlite3 *connection, const struct table *table, sqlite3_stmt **insert)
{
    sqlite3_str *sql = sqlite3_str_new(connection);
    int code;

    sqlite3_str_appendf(sql, "CREATE TABLE %s (", table->name);
    append_columns(sql, table, table->sort_columns, "", ", ");
    sqlite3_str_appendall(sql, "packed_row)");
    if ((code = execute(connection, sql)) != SQLITE_OK)
        return code;
    sql = sqlite3_str_new(connection);
    sqlite3_str_appendf(sql, "INSERT INTO %s VALUES (?", table->name);
    for (unsigned i = 0; i < table->sort_columns; i++)
        sqlite3_str_appendall(sql, ", ?");
    sqlite3_str_appendall(sql, ")");
    return prepare(connection, sql, insert);
}

int schema_prepare_insert(sqlite3 *connection, const struct table *table, bool numbered,
                          sqlite3_stmt **insert)
{
    sqlite3_str *sql = sqlite3_str_new(connection);

    sqlite3_str_appendf(sql, "INSERT INTO %s (", table->name);
    append_columns(sql, table, table->column_count - 1, "", ", ");
    append_name(sql, table->columns[table->column_count - 1].name);
    sqlite3_str_appendall(sql, numbered ? ", run) VALUES (?, ?" : ") VALUES (?");
    for (unsigned i = 1; i < table->column_count; i++)
        sqlite3_str_appendall(sql, ", ?");
    sqlite3_str_appendall(sql, ")");
    return prepare(connection, sql, insert);
}

int schema_prepare_sorted(sqlite3 *connection, const struct table *table, sqlite3_stmt **select)
{
    sqlite3_str *sql = sqlite3_str_new(connection);

    sqlite3_str_appendf(sql, "SELECT packed_row FROM %s ORDER BY ", table->name);
    append_columns(sql, table, table->sort_columns, "", ", ");
    sqlite3_str_appendall(sql, "rowid");
    return prepare(connection, sql, select);
}
