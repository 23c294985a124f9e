#include "db/query.h"

#include "db/file.h"

#include <stdarg.h>
#include <stddef.h>

enum status db_execute(sqlite3 *connection, struct error *error, const char *format, ...)
{
    va_list arguments;
    char *sql;
    int code;

    va_start(arguments, format);
    sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    code = sql ? sqlite3_exec(connection, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code == SQLITE_OK ? STATUS_OK : db_explain(connection, code, error);
}

static enum status prepare(sqlite3 *connection, sqlite3_stmt **statement, struct error *error,
                           const char *format, va_list arguments)
{
    char *sql = sqlite3_vmprintf(format, arguments);
    int code;

    *statement = NULL;
    code = sql ? sqlite3_prepare_v2(connection, sql, -1, statement, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code == SQLITE_OK ? STATUS_OK : db_explain(connection, code, error);
}

enum status db_prepare(sqlite3 *connection, sqlite3_stmt **statement, struct error *error,
                       const char *format, ...)
{
    va_list arguments;
    enum status status;

    va_start(arguments, format);
    status = prepare(connection, statement, error, format, arguments);
    va_end(arguments);
    return status;
}

enum status db_integer(sqlite3 *connection, int64_t *value, struct error *error, const char *format,
                       ...)
{
    sqlite3_stmt *query;
    va_list arguments;
    enum status status;
    int code;

    va_start(arguments, format);
    status = prepare(connection, &query, error, format, arguments);
    va_end(arguments);
    TRY(status);
    *value = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    code = sqlite3_finalize(query);
    return code == SQLITE_OK ? STATUS_OK : db_explain(connection, code, error);
}

bool db_has(sqlite3 *connection, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(connection, "main", table, column, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

int db_bind_row(sqlite3_stmt *statement, const struct value *row, unsigned count)
{
    int code = sqlite3_clear_bindings(statement);

    for (int i = 0; i < (int)count && code == SQLITE_OK; i++) {
        if (row[i].type == VALUE_INTEGER)
            code = sqlite3_bind_int64(statement, i + 1, (int64_t)row[i].integer);
        else if (row[i].type == VALUE_TEXT)
            code = sqlite3_bind_text(statement, i + 1, row[i].text, -1, SQLITE_STATIC);
    }
    return code;
}

int db_finish_insert(sqlite3_stmt *insert)
{
    sqlite3_step(insert);
    return sqlite3_reset(insert);
}
