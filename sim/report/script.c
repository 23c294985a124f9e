#include "report/script.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    FILE *out; /* NULL if a row is a complaint */
    enum printable_style style;
};

static const char *column_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);

    return text ? text : "";
}

static void bind(sqlite3_stmt *statement, const struct script *script)
{
    for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++) {
        const struct value *value = &script->parameters[i];

        if (value->type == VALUE_INTEGER)
            sqlite3_bind_int64(statement, i + 1, (int64_t)value->integer);
        else if (value->type == VALUE_TEXT)
            sqlite3_bind_text(statement, i + 1, value->text, -1, SQLITE_STATIC);
    }
}

static void write_heading(const char *heading, FILE *out)
{
    fputc('\n', out);
    printable_write(out, heading, PRINTABLE_LINES);
    if (*heading)
        fputc('\n', out);
}

/* The last space after `kept` bytes at which the text fits, or else the first. NULL for none. */
static char *find_break(char *text, size_t kept, size_t room)
{
    char *space;

    if (strlen(text) <= room || kept >= room)
        return NULL;
    space = memrchr(text + kept, ' ', room + 1 - kept);
    return space ? space : strchr(text + room, ' ');
}

static enum status write_wrapped(const struct reader *reader, const char *line, size_t width,
                                 size_t indent, struct error *error)
{
    char *copy = strdup(line), *rest = copy;

    if (!copy)
        return out_of_memory(error);
    for (char *end = find_break(rest, indent, width); end;
         end = find_break(rest, 0, width - indent)) {
        *end = '\0';
        printable_write(reader->out, rest, reader->style);
        fprintf(reader->out, "\n%*s", (int)indent, "");
        rest = end + 1;
    }
    printable_write(reader->out, rest, reader->style);
    free(copy);
    return STATUS_OK;
}

static enum status read_rows(sqlite3_stmt *statement, const struct reader *reader,
                             struct error *error)
{
    int code;

    for (bool first = true; (code = sqlite3_step(statement)) == SQLITE_ROW; first = false) {
        if (!reader->out)
            return bad_input(error, "%s", column_text(statement, 0));
        if (first && sqlite3_column_count(statement) > 1)
            write_heading(column_text(statement, 1), reader->out);
        if (sqlite3_column_count(statement) > 3)
            TRY(write_wrapped(reader, column_text(statement, 0),
                              (size_t)sqlite3_column_int(statement, 2),
                              (size_t)sqlite3_column_int(statement, 3), error));
        else
            printable_write(reader->out, column_text(statement, 0), reader->style);
        fputc('\n', reader->out);
    }
    return code == SQLITE_DONE ? STATUS_OK
                               : failure(error, "%s", sqlite3_errmsg(sqlite3_db_handle(statement)));
}

static enum status run(sqlite3 *connection, const struct script *script,
                       const struct reader *reader, struct error *error)
{
    enum status status = STATUS_OK;

    for (const char *rest = script->sql; status == STATUS_OK;) {
        sqlite3_stmt *statement;

        if (sqlite3_prepare_v2(connection, rest, -1, &statement, &rest) != SQLITE_OK)
            return failure(error, "%s", sqlite3_errmsg(connection));
        if (!statement)
            break;
        bind(statement, script);
        status = read_rows(statement, reader, error);
        sqlite3_finalize(statement);
    }
    return status;
}

enum status script_write(sqlite3 *connection, const struct script *script,
                         enum printable_style style, FILE *out, struct error *error)
{
    return run(connection, script, &(struct reader){ out, style }, error);
}

enum status script_check(sqlite3 *connection, const struct script *script, struct error *error)
{
    return run(connection, script, &(struct reader){ 0 }, error);
}
