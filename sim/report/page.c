/* The web page: page/page.html, with its style, its data and its scripts at the @ marks. */
#include "db/points.h"
#include "db/query.h"
#include "machine/catalog.h"
#include "report/report.h"
#include "report/texts.h"

#include <string.h>

/* Each uses only those before it. */
static const char *const queries[] = { page_run_sql, page_code_sql, page_memory_sql, page_sql };
static const char *const scripts[] = { elements_js, charts_js, data_js,     source_js,
                                       code_js,     memory_js, overview_js, timelines_js,
                                       flame_js,    sweep_js,  hardware_js, page_js };

struct glossary {
    sqlite3 *connection;
    enum status status;
    struct error *error;
};

static void add_meaning(void *context, const struct catalog_entry *entry)
{
    struct glossary *glossary = context;

    if (glossary->status == STATUS_OK)
        glossary->status =
            db_execute(glossary->connection, glossary->error,
                       "INSERT INTO meanings VALUES (%Q, %Q)", entry->name, entry->meaning);
}

/* The temporary table `meanings` explains each statistic and setting, as `pmusim list` does. */
static enum status list_meanings(sqlite3 *connection, struct error *error)
{
    struct glossary glossary = { connection, STATUS_OK, error };
    struct settings settings = { 0 };

    TRY(settings_load(&settings, DEFAULT_MACHINE, error));
    TRY(db_execute(connection, error, "CREATE TEMP TABLE meanings (name, meaning)"));
    catalog_walk(CATALOG_STATS, &settings, add_meaning, &glossary);
    catalog_walk(CATALOG_SETTINGS, &settings, add_meaning, &glossary);
    return glossary.status;
}

/* Copies the page up to its next @ mark, and returns what follows the mark. */
static const char *copy_to_mark(const char *page, FILE *out)
{
    size_t length = strcspn(page, "@");

    fwrite(page, 1, length, out);
    return page + length + 1;
}

enum status report_html(const struct stored_run *run, FILE *out, struct error *error)
{
    const char *rest = copy_to_mark(page_html, out);

    fputs(page_css, out);
    rest = copy_to_mark(rest, out);
    TRY(list_meanings(run->connection, error));
    for (size_t i = 0; i < ARRAY_LEN(queries); i++)
        TRY(stored_run_write(run, queries[i], PRINTABLE_JSON, out, error));
    rest = copy_to_mark(rest, out);
    if (points_exist(run->connection))
        TRY(stored_run_write(run, page_sweep_sql, PRINTABLE_JSON, out, error));
    else
        fputs("null", out);
    rest = copy_to_mark(rest, out);
    for (size_t i = 0; i < ARRAY_LEN(scripts); i++)
        fputs(scripts[i], out);
    fputs(rest, out);
    return STATUS_OK;
}
