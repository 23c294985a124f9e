#include "db/merge.h"

#include "db/command_text.h"
#include "db/source_text.h"

#include <stdlib.h>
#include <string.h>

/* How one table's rows cross. The last parameter of each statement is a run's number. */
struct crossing {
    sqlite3_stmt *select, *insert; /* NULL if the source lacks the table */
};

struct copy {
    struct merge *merge;
    struct db_file source;
    sqlite3 *from, *to;
    sqlite3_stmt *runs, *keys, *columns; /* queries of the source */
    struct crossing *crossings;          /* `runs`, and then the schema's tables */
    size_t table_count;
};

static const struct table *table_at(const struct copy *copy, size_t index)
{
    return index ? copy->merge->schema.tables[index - 1] : &runs_table;
}

static const char *text_at(sqlite3_stmt *query, int column)
{
    return (const char *)sqlite3_column_text(query, column);
}

static enum status blame_source(enum status status, const struct copy *copy, struct error *error)
{
    if (status == STATUS_OK)
        return status;
    error->status = STATUS_BAD_INPUT;
    error_locate(error, "%s", copy->source.path);
    return STATUS_BAD_INPUT;
}

static enum status blame_target(enum status status, const struct merge *merge, struct error *error)
{
    return status == STATUS_OK ? status : error_locate(error, "%s", merge->target.path);
}

static enum status finish_reading(const struct copy *copy, sqlite3_stmt *query, struct error *error)
{
    int code = sqlite3_reset(query);

    return code == SQLITE_OK ? STATUS_OK
                             : blame_source(db_explain(copy->from, code, error), copy, error);
}

static enum status check_write(const struct merge *merge, int code, struct error *error)
{
    return code == SQLITE_OK
               ? STATUS_OK
               : blame_target(db_explain(merge->target.connection, code, error), merge, error);
}

/* A column that an older file lacks is read as NULL. */
static enum status prepare_crossing(struct copy *copy, const struct table *table,
                                    struct crossing *crossing, struct error *error)
{
    sqlite3_str *columns;

    if (!db_has(copy->from, table->name, NULL))
        return STATUS_OK;
    columns = sqlite3_str_new(copy->from);
    for (unsigned i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;

        sqlite3_str_appendall(columns, i ? ", " : "");
        if (!db_has(copy->from, table->name, name))
            sqlite3_str_appendall(columns, "NULL");
        else if (table == &runs_table && !strcmp(name, "command")) /* an older one has values */
            sqlite3_str_appendall(columns, "command_without_values(command, trace)");
        else
            sqlite3_str_appendf(columns, "\"%w\"", name);
    }
    TRY(blame_source(db_prepare(copy->from, &crossing->select, error,
                                "SELECT %z FROM %s WHERE run = ? ORDER BY rowid",
                                sqlite3_str_finish(columns), table->name),
                     copy, error));
    return check_write(copy->merge, schema_prepare_insert(copy->to, table, true, &crossing->insert),
                       error);
}

/* With 0 for `to`, which only `runs` allows, the row gets the next number. */
static enum status copy_rows(struct copy *copy, const struct crossing *crossing, int64_t from,
                             int64_t to, struct error *error)
{
    int columns = sqlite3_column_count(crossing->select);

    sqlite3_bind_int64(crossing->select, 1, from);
    if (to)
        sqlite3_bind_int64(crossing->insert, columns + 1, to);
    while (sqlite3_step(crossing->select) == SQLITE_ROW) {
        for (int i = 0; i < columns; i++)
            TRY(check_write(copy->merge,
                            sqlite3_bind_value(crossing->insert, i + 1,
                                               sqlite3_column_value(crossing->select, i)),
                            error));
        TRY(check_write(copy->merge, db_finish_insert(crossing->insert), error));
    }
    return finish_reading(copy, crossing->select, error);
}

/* Copies the run that `copy->runs` is at. */
static enum status copy_run(struct copy *copy, struct merged *merged, struct error *error)
{
    struct point_label label = { text_at(copy->runs, 1), text_at(copy->runs, 2),
                                 text_at(copy->runs, 3) };
    int64_t from = sqlite3_column_int64(copy->runs, 0), to = 0;

    if (label.point)
        TRY(blame_target(points_find(copy->to, label.point, &to, error), copy->merge, error));
    if (to) {
        merged->known++;
        return STATUS_OK;
    }
    TRY(copy_rows(copy, &copy->crossings[0], from, 0, error));
    to = sqlite3_last_insert_rowid(copy->to);
    if (!merged->count++)
        merged->first = to;
    for (size_t i = 1; i < copy->table_count; i++) {
        if (copy->crossings[i].select)
            TRY(copy_rows(copy, &copy->crossings[i], from, to, error));
    }
    return label.point ? blame_target(points_add(copy->to, to, &label, error), copy->merge, error)
                       : STATUS_OK;
}

static enum status copy_varied_keys(struct copy *copy, struct error *error)
{
    TRY(blame_source(
        db_prepare(copy->from, &copy->keys, error, "SELECT key FROM point_keys ORDER BY rowid"),
        copy, error));
    while (sqlite3_step(copy->keys) == SQLITE_ROW)
        TRY(blame_target(points_add_varied(copy->to, text_at(copy->keys, 0), error), copy->merge,
                         error));
    return finish_reading(copy, copy->keys, error);
}

static const struct table *find_table(const struct copy *copy, const char *name)
{
    for (size_t i = 0; i < copy->table_count; i++) {
        if (!strcmp(table_at(copy, i)->name, name))
            return table_at(copy, i);
    }
    return NULL;
}

static bool declares(const struct table *table, const char *column)
{
    for (unsigned i = 0; i < table->column_count; i++) {
        if (!strcmp(table->columns[i].name, column))
            return true;
    }
    return !strcmp(column, "run");
}

static enum status tell_what_is_left_out(struct copy *copy, struct error *error)
{
    TRY(blame_source(db_prepare(copy->from, &copy->columns, error,
                                "SELECT t.name, c.name, c.cid, 'table ' || t.name,"
                                " 'column ' || t.name || '.' || c.name"
                                " FROM sqlite_master t, pragma_table_info(t.name, 'main') c"
                                " WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*'"
                                " AND t.name NOT IN ('points', 'point_keys', 'point_values')"),
                     copy, error));
    while (sqlite3_step(copy->columns) == SQLITE_ROW) {
        const struct table *table = find_table(copy, text_at(copy->columns, 0));

        if (table ? !declares(table, text_at(copy->columns, 1))
                  : !sqlite3_column_int(copy->columns, 2))
            copy->merge->on_left_out(copy->source.path, text_at(copy->columns, table ? 4 : 3));
    }
    return finish_reading(copy, copy->columns, error);
}

static enum status hide_secrets(struct copy *copy, struct error *error)
{
    struct merge *merge = copy->merge;
    const struct source_text text = { copy->from, copy->source.path, 0, merge->target.path };
    int code = command_add_functions(copy->from);
    struct error notice;

    if (code != SQLITE_OK)
        return db_explain(copy->from, code, error);
    TRY(source_text_withhold(&text, &notice, error));
    if (notice.message[0] && merge->tell) {
        merge->tell("%s", notice.message);
        merge->tell = NULL;
    }
    return STATUS_OK;
}

static enum status copy_file(struct copy *copy, struct merged *merged, struct error *error)
{
    bool has_points;

    TRY(blame_source(db_file_read(&copy->source, error), copy, error));
    copy->from = copy->source.connection;
    /* One snapshot, in case runs are being added to it. */
    TRY(blame_source(db_execute(copy->from, error, "BEGIN; SELECT * FROM sqlite_master"), copy,
                     error));
    if (!db_has(copy->from, runs_table.name, NULL))
        return STATUS_OK;
    TRY(blame_source(hide_secrets(copy, error), copy, error));
    for (size_t i = 0; i < copy->table_count; i++)
        TRY(prepare_crossing(copy, table_at(copy, i), &copy->crossings[i], error));
    has_points = points_exist(copy->from);
    if (has_points)
        TRY(copy_varied_keys(copy, error));
    TRY(blame_source(db_prepare(copy->from, &copy->runs, error,
                                has_points ? "SELECT run, point, trace_hash, options"
                                             " FROM runs LEFT JOIN points USING (run) ORDER BY run"
                                           : "SELECT run, NULL, NULL, NULL FROM runs ORDER BY run"),
                     copy, error));
    while (sqlite3_step(copy->runs) == SQLITE_ROW)
        TRY(copy_run(copy, merged, error));
    TRY(finish_reading(copy, copy->runs, error));
    return copy->merge->on_left_out ? tell_what_is_left_out(copy, error) : STATUS_OK;
}

enum status merge_file(struct merge *merge, const char *path, struct merged *merged,
                       struct error *error)
{
    struct copy copy = {
        .merge = merge, .source.path = path, .to = merge->target.connection, .table_count = 1
    };
    enum status status;

    *merged = (struct merged){ 0 };
    while (table_at(&copy, copy.table_count))
        copy.table_count++;
    copy.crossings = calloc(copy.table_count, sizeof *copy.crossings);
    if (!copy.crossings)
        return out_of_memory(error);
    status = copy_file(&copy, merged, error);
    for (size_t i = 0; i < copy.table_count; i++) {
        sqlite3_finalize(copy.crossings[i].select);
        sqlite3_finalize(copy.crossings[i].insert);
    }
    free(copy.crossings);
    sqlite3_finalize(copy.runs);
    sqlite3_finalize(copy.keys);
    sqlite3_finalize(copy.columns);
    db_file_close(&copy.source);
    return status;
}

enum status merge_check_source(const char *path, const char *target, mode_t *mode,
                               struct error *error)
{
    struct db_file source = { .path = path };
    enum status status = db_file_read(&source, error);

    if (status == STATUS_OK)
        status = source_text_limit_mode(&(struct source_text){ source.connection, path, 0, target },
                                        mode, error);
    db_file_close(&source);
    return status == STATUS_OK ? status : error_locate(error, "%s", path);
}

enum status merge_begin(struct merge *merge, struct error *error)
{
    TRY(blame_target(db_file_begin(&merge->target, error), merge, error));
    return check_write(merge, schema_complete(merge->target.connection, &merge->schema), error);
}

enum status merge_commit(struct merge *merge, struct error *error)
{
    TRY(blame_target(points_refresh(merge->target.connection, error), merge, error));
    return blame_target(db_execute(merge->target.connection, error, "COMMIT"), merge, error);
}
