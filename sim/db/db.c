#include "db/db.h"

#include "db/file.h"
#include "db/points.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct db {
    struct sink sink;
    struct schema schema;
    struct db_file file;
    char *full_path;
    sqlite3 *staging;
    struct error sink_error;
    size_t table_count;
    sqlite3_stmt *stagers[]; /* for each table, its INSERT once it has had a row */
};

static int finish_insert(sqlite3_stmt *insert)
{
    sqlite3_step(insert);
    return sqlite3_reset(insert);
}

static int insert_row(sqlite3_stmt *insert, const struct table *table, const struct value *row)
{
    for (int i = 0; i < (int)table->column_count; i++) {
        int code = row[i].type == VALUE_INTEGER
                       ? sqlite3_bind_int64(insert, i + 1, (int64_t)row[i].integer)
                   : row[i].type == VALUE_TEXT
                       ? sqlite3_bind_text(insert, i + 1, row[i].text, -1, SQLITE_STATIC)
                       : sqlite3_bind_null(insert, i + 1);

        if (code != SQLITE_OK)
            return code;
    }
    return finish_insert(insert);
}

static enum status staging_failure(const struct db *db, int code, struct error *error)
{
    db_explain(db->staging, code, error);
    error_locate(error, "cannot keep the results in a temporary file (TMPDIR says where)");
    return STATUS_FAILED;
}

static void stage_row(struct sink *sink, const struct table *table, const struct value *row)
{
    struct db *db = CONTAINER_OF(sink, struct db, sink);
    int code = SQLITE_OK;
    size_t index = 0;

    if (db->sink_error.status != STATUS_OK)
        return;
    while (index < db->table_count && db->schema.tables[index] != table)
        index++;
    if (index == db->table_count) {
        error_set(&db->sink_error, STATUS_FAILED, "table %s is not in the schema", table->name);
        return;
    }
    if (!db->stagers[index]) {
        code = schema_create_bare(db->staging, table);
        if (code == SQLITE_OK)
            code = schema_prepare_insert(db->staging, table, false, &db->stagers[index]);
    }
    if (code == SQLITE_OK)
        code = insert_row(db->stagers[index], table, row);
    if (code != SQLITE_OK)
        staging_failure(db, code, &db->sink_error);
}

/* A nameless database spills from its page cache to a file that is already unlinked. */
static enum status open_staging(struct db *db, struct error *error)
{
    int code = sqlite3_open_v2("", &db->staging, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);

    if (code == SQLITE_OK)
        code = sqlite3_exec(db->staging, "PRAGMA journal_mode = OFF; BEGIN", NULL, NULL, NULL);
    return code == SQLITE_OK ? STATUS_OK : staging_failure(db, code, error);
}

/* The file is opened long afterwards, when the library's caller may be in another folder. */
static enum status locate(struct db *db, struct error *error)
{
    char *folder;

    db->file.path = db->file.name;
    if (db->file.name[0] == '/')
        return STATUS_OK;
    if (!(folder = getcwd(NULL, 0)))
        return bad_input(error, "cannot find the current folder: %s", strerror(errno));
    db->file.path = db->full_path = sqlite3_mprintf("%s/%s", folder, db->file.name);
    free(folder);
    return db->full_path ? STATUS_OK : out_of_memory(error);
}

enum status db_open(const struct db_options *options, struct db **opened, struct error *error)
{
    size_t table_count = 0;
    enum status status;
    struct db *db;

    while (options->schema.tables[table_count])
        table_count++;
    db = calloc(1, sizeof *db + table_count * sizeof(sqlite3_stmt *));
    if (!db)
        return out_of_memory(error);
    db->sink.add_row = stage_row;
    db->schema = options->schema;
    db->file = (struct db_file){ .name = options->path, .on_wait = options->on_wait };
    db->table_count = table_count;

    status = locate(db, error);
    db->sink.path = db->file.path;
    if (status == STATUS_OK)
        status = db_file_check(&db->file, error);
    if (status == STATUS_OK)
        status = open_staging(db, error);
    else
        error_locate(error, "%s", options->path);
    if (status == STATUS_OK)
        *opened = db;
    else
        db_close(db);
    return status;
}

void db_close(struct db *db)
{
    if (!db)
        return;
    for (size_t i = 0; i < db->table_count; i++)
        sqlite3_finalize(db->stagers[i]);
    sqlite3_close(db->staging);
    db_file_close(&db->file);
    sqlite3_free(db->full_path);
    free(db);
}

struct sink *db_sink(struct db *db)
{
    return &db->sink;
}

enum status db_check_sink(const struct db *db, struct error *error)
{
    if (db->sink_error.status != STATUS_OK)
        *error = db->sink_error;
    return db->sink_error.status;
}

sqlite3 *db_connection(const struct db *db)
{
    return db->file.connection;
}

static enum status check_write(const struct db *db, int code, struct error *error)
{
    return code == SQLITE_OK ? STATUS_OK : db_explain(db->file.connection, code, error);
}

static enum status insert_run(struct db *db, const struct run *run, struct error *error)
{
#define X(id, name) name,
    static const char *const status_names[] = { RUN_STATUSES(X) };
#undef X
    const struct value row[] = {
        text_value(run->name),
        text_value(status_names[run->status]),
        text_value(run->machine),
        text_value(run->mode),
        text_value(run->trace),
        text_value(run->command),
        text_value(run->fingerprint),
        text_value(run->version),
        integer_or_null(run->status != RUN_FAILED && run->has_cycles, run->cycles),
        integer_or_null(run->status != RUN_FAILED && !run->lacks_instructions, run->instructions),
        integer_value(run->seed),
        text_value(run->note),
        text_value(run->part),
        text_value(run->pins),
        integer_or_null(run->has_exit_status, run->exit_status),
        text_value(run->ideals),
    };
    sqlite3_stmt *insert = NULL;
    int code = schema_prepare_insert(db->file.connection, &runs_table, false, &insert);
    enum status status =
        check_write(db, code == SQLITE_OK ? insert_row(insert, &runs_table, row) : code, error);

    sqlite3_finalize(insert);
    return status;
}

static enum status copy_rows(struct db *db, sqlite3_stmt *select, sqlite3_stmt *insert,
                             int64_t number, struct error *error)
{
    int columns = sqlite3_column_count(select), code;

    sqlite3_bind_int64(insert, columns + 1, number);
    while ((code = sqlite3_step(select)) == SQLITE_ROW) {
        for (int i = 0; i < columns; i++)
            TRY(check_write(db, sqlite3_bind_value(insert, i + 1, sqlite3_column_value(select, i)),
                            error));
        TRY(check_write(db, finish_insert(insert), error));
    }
    return code == SQLITE_DONE ? STATUS_OK : staging_failure(db, code, error);
}

static enum status copy_table(struct db *db, const struct table *table, int64_t number,
                              struct error *error)
{
    sqlite3_stmt *select = NULL, *insert = NULL;
    int code = schema_prepare_sorted(db->staging, table, &select);
    enum status status;

    if (code != SQLITE_OK)
        return staging_failure(db, code, error);
    code = schema_prepare_insert(db->file.connection, table, true, &insert);
    status = code == SQLITE_OK ? copy_rows(db, select, insert, number, error)
                               : check_write(db, code, error);
    sqlite3_finalize(select);
    sqlite3_finalize(insert);
    return status;
}

static enum status write_run(struct db *db, const struct run *run, int64_t *number,
                             struct error *error)
{
    TRY(db_file_begin(&db->file, error));
    TRY(check_write(db, schema_complete(db->file.connection, &db->schema), error));
    TRY(points_refresh(db->file.connection, error));
    TRY(insert_run(db, run, error));
    *number = sqlite3_last_insert_rowid(db->file.connection);
    for (size_t i = 0; i < db->table_count; i++) {
        if (db->stagers[i] && run->status != RUN_FAILED)
            TRY(copy_table(db, db->schema.tables[i], *number, error));
    }
    return check_write(db, sqlite3_exec(db->file.connection, "COMMIT", NULL, NULL, NULL), error);
}

enum status db_publish(struct db *db, const struct run *run, int64_t *number, struct error *error)
{
    if (run->status != RUN_FAILED)
        TRY(db_check_sink(db, error));
    if (write_run(db, run, number, error) == STATUS_OK)
        return STATUS_OK;
    db_file_close(&db->file);
    return error_locate(error, "%s: the run was not stored", db->file.name);
}
