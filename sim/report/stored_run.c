#include "report/stored_run.h"

#include "db/command_text.h"
#include "db/file.h"
#include "db/query.h"
#include "db/schema.h"
#include "machine/results.h"
#include "report/texts.h"

static enum status open_run(struct stored_run *run, struct error *error)
{
    struct db_file file = { .path = run->path };
    enum status status = db_file_read(&file, error);
    int64_t newest;
    int code;

    run->connection = file.connection;
    TRY(status);
    code = schema_stand_in(run->connection, &(struct schema){ result_tables, result_views });
    if (code == SQLITE_OK)
        code = command_add_functions(run->connection);
    if (code != SQLITE_OK)
        return db_explain(run->connection, code, error);
    TRY(db_integer(run->connection, &newest, error, "SELECT max(run) FROM runs"));
    if (!newest)
        return bad_input(error, "it holds no runs");
    if (!run->number)
        run->number = newest;
    TRY(script_add_functions(run->connection, error));
    return script_check(run->connection,
                        &(struct script){ prepare_sql, { integer_value((uint64_t)run->number) } },
                        error);
}

enum status stored_run_open(struct stored_run *run, const char *path, int64_t number,
                            struct error *error)
{
    *run = (struct stored_run){ .path = path, .number = number };
    return open_run(run, error) == STATUS_OK ? STATUS_OK : error_locate(error, "%s", path);
}

void stored_run_close(struct stored_run *run)
{
    sqlite3_close(run->connection);
    run->connection = NULL;
}

enum status stored_run_rank_by(const struct stored_run *run, const char *name, struct error *error)
{
    struct script script = {
        "SELECT printf('the profile of run %d counts no ''%s''%s', ?1, ?2,"
        "  (SELECT '; the nearest is ''' || name || '''' FROM function_counts"
        "   ORDER BY distance(?2, name), name LIMIT 1))"
        " WHERE ?2 NOT IN (SELECT name FROM function_counts);"
        "DELETE FROM cost;"
        "INSERT INTO cost SELECT name, sum(value) FROM function_counts WHERE name = ?2",
        { integer_value((uint64_t)run->number), text_value(name) }
    };

    return script_check(run->connection, &script, error) == STATUS_OK
               ? STATUS_OK
               : error_locate(error, "%s", run->path);
}

enum status stored_run_write(const struct stored_run *run, const char *sql,
                             enum printable_style style, FILE *out, struct error *error)
{
    struct script script = { sql,
                             { integer_value((uint64_t)run->number), text_value(run->path),
                               integer_value(run->width), text_value(run->function) } };

    if (script_add_functions(run->connection, error) != STATUS_OK ||
        script_write(run->connection, &script, style, out, error) != STATUS_OK)
        return error_locate(error, "%s", run->path);
    return STATUS_OK;
}
