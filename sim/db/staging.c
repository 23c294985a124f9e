#include "db/staging.h"

#include "db/file.h"
#include "db/query.h"

#include <stdlib.h>
#include <string.h>

/* What a packed value starts with. A smaller tag is the number of an integer's bytes. */
enum { TAG_NULL = sizeof(uint64_t) + 1, TAG_TEXT };

static size_t most_packed_bytes(const struct value *row, unsigned count)
{
    size_t bytes = count * (1 + sizeof row->integer);

    for (const struct value *value = row; value < row + count; value++)
        bytes += value->type == VALUE_TEXT ? strlen(value->text) : 0;
    return bytes;
}

/* These two return the byte after the value. */
static uint8_t *pack(uint8_t *tag, const struct value *value)
{
    uint8_t *next = tag + 1;

    if (value->type == VALUE_INTEGER) {
        for (uint64_t rest = value->integer; rest; rest >>= 8)
            *next++ = (uint8_t)rest;
        *tag = (uint8_t)(next - tag - 1);
        return next;
    }
    *tag = value->type == VALUE_TEXT ? TAG_TEXT : TAG_NULL;
    return *tag == TAG_TEXT ? (uint8_t *)stpcpy((char *)next, value->text) + 1 : next;
}

static const uint8_t *unpack(const uint8_t *tag, struct value *value)
{
    const uint8_t *next = tag + 1;

    if (*tag < TAG_NULL) {
        *value = integer_value(0);
        for (unsigned byte = 0; byte < *tag; byte++)
            value->integer |= (uint64_t)*next++ << 8 * byte;
        return next;
    }
    *value = text_value(*tag == TAG_TEXT ? (const char *)next : NULL);
    return value->text ? next + strlen(value->text) + 1 : next;
}

static enum status explain(const struct staging *staging, int code, struct error *error)
{
    db_explain(staging->connection, code, error);
    error_locate(error, "cannot keep the results in a temporary file (TMPDIR says where)");
    return STATUS_FAILED;
}

static int insert_row(struct staging *staging, sqlite3_stmt *insert, const struct table *table,
                      const struct value *row)
{
    size_t most = most_packed_bytes(row, table->column_count);
    uint8_t *end;
    int code;

    if (most > staging->room) {
        free(staging->packed);
        staging->packed = malloc(2 * most);
        staging->room = staging->packed ? 2 * most : 0;
    }
    if (!(end = staging->packed))
        return SQLITE_NOMEM;
    for (unsigned i = 0; i < table->column_count; i++)
        end = pack(end, &row[i]);
    code = db_bind_row(insert, row, table->sort_columns);
    if (code == SQLITE_OK)
        code = sqlite3_bind_blob64(insert, (int)table->sort_columns + 1, staging->packed,
                                   (size_t)(end - staging->packed), SQLITE_STATIC);
    return code == SQLITE_OK ? db_finish_insert(insert) : code;
}

static void add_row(struct sink *sink, const struct table *table, const struct value *row)
{
    struct staging *staging = CONTAINER_OF(sink, struct staging, sink);
    int code = SQLITE_OK;
    size_t index = 0;

    if (staging->error.status != STATUS_OK)
        return;
    while (index < staging->table_count && staging->tables[index] != table)
        index++;
    if (index == staging->table_count) {
        error_set(&staging->error, STATUS_FAILED, "table %s is not in the schema", table->name);
        return;
    }
    if (!staging->inserts[index])
        code = schema_create_packed(staging->connection, table, &staging->inserts[index]);
    if (code == SQLITE_OK)
        code = insert_row(staging, staging->inserts[index], table, row);
    if (code != SQLITE_OK)
        explain(staging, code, &staging->error);
}

/* A nameless database spills from its page cache to a file that is already unlinked. */
enum status staging_open(struct staging *staging, const struct table *const *tables,
                         struct error *error)
{
    size_t count = 0;
    int code;

    while (tables[count])
        count++;
    if (!(staging->inserts = calloc(count + 1, sizeof(sqlite3_stmt *))))
        return out_of_memory(error);
    staging->sink.add_row = add_row;
    staging->tables = tables;
    staging->table_count = count;
    code = sqlite3_open_v2("", &staging->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                           NULL);
    if (code == SQLITE_OK)
        code =
            sqlite3_exec(staging->connection, "PRAGMA journal_mode = OFF; BEGIN", NULL, NULL, NULL);
    return code == SQLITE_OK ? STATUS_OK : explain(staging, code, error);
}

void staging_close(struct staging *staging)
{
    for (size_t i = 0; i < staging->table_count; i++)
        sqlite3_finalize(staging->inserts[i]);
    sqlite3_close(staging->connection);
    free(staging->inserts);
    free(staging->packed);
}

static enum status read_rows(const struct staging *staging, sqlite3_stmt *select, struct value *row,
                             unsigned columns, row_taker *take, void *context, struct error *error)
{
    int code;

    while ((code = sqlite3_step(select)) == SQLITE_ROW) {
        const uint8_t *next = sqlite3_column_blob(select, 0);

        if (!next)
            return out_of_memory(error);
        for (unsigned i = 0; i < columns; i++)
            next = unpack(next, &row[i]);
        TRY(take(context, row, error));
    }
    return code == SQLITE_DONE ? STATUS_OK : explain(staging, code, error);
}

enum status staging_read(struct staging *staging, size_t table, row_taker *take, void *context,
                         struct error *error)
{
    unsigned columns = staging->tables[table]->column_count;
    struct value *row = calloc(columns, sizeof *row);
    sqlite3_stmt *select = NULL;
    int code = row ? schema_prepare_sorted(staging->connection, staging->tables[table], &select)
                   : SQLITE_NOMEM;
    enum status status = code == SQLITE_OK
                             ? read_rows(staging, select, row, columns, take, context, error)
                             : explain(staging, code, error);

    sqlite3_finalize(select);
    free(row);
    return status;
}
