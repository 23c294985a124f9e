#include "db/db.h"

#include "db/file.h"
#include "db/points.h"
#include "db/query.h"
#include "db/staging.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct db {
    struct staging staging;
    struct schema schema;
    struct db_file file;
    char *full_path;
};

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
    struct db *db = calloc(1, sizeof *db);
    enum status status;

    if (!db)
        return out_of_memory(error);
    db->schema = options->schema;
    db->file = (struct db_file){ .name = options->path, .on_wait = options->on_wait };

    status = locate(db, error);
    db->staging.sink.path = db->file.path;
    if (status == STATUS_OK)
        status = db_file_check(&db->file, error);
    if (status == STATUS_OK)
        status = staging_open(&db->staging, db->schema.tables, error);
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
    staging_close(&db->staging);
    db_file_close(&db->file);
    sqlite3_free(db->full_path);
    free(db);
}

struct sink *db_sink(struct db *db)
{
    return &db->staging.sink;
}

enum status db_check_sink(const struct db *db, struct error *error)
{
    if (db->staging.error.status != STATUS_OK)
        *error = db->staging.error;
    return db->staging.error.status;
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
    enum status status;

    if (code == SQLITE_OK)
        code = db_bind_row(insert, row, ARRAY_LEN(row));
    status = check_write(db, code == SQLITE_OK ? db_finish_insert(insert) : code, error);
    sqlite3_finalize(insert);
    return status;
}

struct copy {
    const struct db *db;
    const struct table *table;
    sqlite3_stmt *insert;
    int64_t run;
};

static enum status copy_row(void *context, const struct value *row, struct error *error)
{
    const struct copy *copy = context;
    int code = db_bind_row(copy->insert, row, copy->table->column_count);

    sqlite3_bind_int64(copy->insert, (int)copy->table->column_count + 1, copy->run);
    return check_write(copy->db, code == SQLITE_OK ? db_finish_insert(copy->insert) : code, error);
}

static enum status copy_table(struct db *db, size_t index, int64_t run, struct error *error)
{
    struct copy copy = { .db = db, .table = db->schema.tables[index], .run = run };
    int code = schema_prepare_insert(db->file.connection, copy.table, true, &copy.insert);
    enum status status = code == SQLITE_OK
                             ? staging_read(&db->staging, index, copy_row, &copy, error)
                             : check_write(db, code, error);

    sqlite3_finalize(copy.insert);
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
    for (size_t i = 0; i < db->staging.table_count; i++) {
        if (staging_has_rows(&db->staging, i) && run->status != RUN_FAILED)
            TRY(copy_table(db, i, *number, error));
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
