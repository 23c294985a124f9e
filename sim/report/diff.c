#include "report/diff.h"

#include "report/report.h"
#include "report/texts.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_BASELINE = 64 << 20, CHUNK = 1 << 16 };

static const char sqlite_header[] = "SQLite format 3", byte_order_mark[] = "\xef\xbb\xbf";

struct side {
    char path[PATH_MAX], label[PATH_MAX + sizeof ":18446744073709551615"];
    int64_t run; /* 0 for the newest */
    char *text;  /* the baseline */
    size_t size; /* of a baseline from a file */
};

static enum status execute(struct diff *diff, const char *sql, struct error *error)
{
    return script_check(diff->connection, &(struct script){ .sql = sql }, error);
}

enum status diff_open(struct diff *diff, struct error *error)
{
    if (sqlite3_open(":memory:", &diff->connection) != SQLITE_OK)
        return out_of_memory(error);
    TRY(script_add_functions(diff->connection, error));
    return execute(diff, diff_tables_sql, error);
}

void diff_close(struct diff *diff)
{
    sqlite3_close(diff->connection);
    diff->connection = NULL;
}

/* A file whose own name ends in a colon and digits is taken as that file. */
static enum status split_run(struct side *side, const char *given, struct error *error)
{
    char *colon;

    if (snprintf(side->path, sizeof side->path, "%s", given) >= (int)sizeof side->path)
        return bad_input(error, "%s", strerror(ENAMETOOLONG));
    colon = strrchr(side->path, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")] || !access(given, F_OK))
        return STATUS_OK;
    *colon = '\0';
    side->run = strtoll(colon + 1, NULL, 10);
    return side->run ? STATUS_OK : bad_input(error, "%s: runs are numbered from 1", given);
}

/* Reads a whole baseline, but only the start of a database. The file may be a pipe. */
static enum status read_text(FILE *file, struct side *side, struct error *error)
{
    size_t got;

    do {
        char *grown = realloc(side->text, side->size + CHUNK + 1);

        if (!grown)
            return out_of_memory(error);
        side->text = grown;
        side->size += got = fread(grown + side->size, 1, CHUNK, file);
        grown[side->size] = '\0';
        if (side->size > LARGEST_BASELINE)
            return bad_input(error, "not a pmusim database, and too large for a baseline");
    } while (got == CHUNK && strcmp(side->text, sqlite_header) != 0);
    return ferror(file) ? bad_input(error, "%s", strerror(errno)) : STATUS_OK;
}

static enum status read_side(struct side *side, struct error *error)
{
    FILE *file = fopen(side->path, "r");
    struct stored_run run;
    enum status status;

    if (!file)
        return bad_input(error, "%s: %s", side->path, strerror(errno));
    status = read_text(file, side, error);
    fclose(file);
    if (status != STATUS_OK)
        return error_locate(error, "%s", side->path);
    if (strcmp(side->text, sqlite_header) != 0) {
        snprintf(side->label, sizeof side->label, "%s", side->path);
        return side->run ? bad_input(error, "%s: only a database has numbered runs", side->path)
                         : STATUS_OK;
    }
    free(side->text);
    side->text = NULL;
    side->size = 0;
    status = stored_run_open(&run, side->path, side->run, error);
    if (status == STATUS_OK)
        status = report_to_text(report_whole_baseline, &run, &side->text, &(size_t){ 0 }, error);
    snprintf(side->label, sizeof side->label, "%s:%" PRId64, side->path, run.number);
    stored_run_close(&run);
    return status;
}

/* As PowerShell's > writes it. SQLite takes the order of the bytes from the mark. */
static enum status decode_utf16(struct diff *diff, struct side *side, struct error *error)
{
    const char *decoded = NULL;
    sqlite3_stmt *echo;

    if (sqlite3_prepare_v2(diff->connection, "SELECT ?", -1, &echo, NULL) == SQLITE_OK &&
        sqlite3_bind_text16(echo, 1, side->text, (int)side->size, SQLITE_TRANSIENT) == SQLITE_OK &&
        sqlite3_step(echo) == SQLITE_ROW)
        decoded = (const char *)sqlite3_column_text(echo, 0);
    free(side->text);
    side->text = decoded ? strdup(decoded) : NULL;
    side->size = (size_t)sqlite3_column_bytes(echo, 0);
    sqlite3_finalize(echo);
    return side->text ? STATUS_OK : out_of_memory(error);
}

static enum status load_text(struct diff *diff, const char *role, struct side *side,
                             struct error *error)
{
    const size_t mark = strlen(byte_order_mark);
    const char *json;
    enum status status;

    if (!strncmp(side->text, "\xff\xfe", 2) || !strncmp(side->text, "\xfe\xff", 2))
        TRY(decode_utf16(diff, side, error));
    if (strlen(side->text) < side->size)
        return bad_input(error,
                         "neither a pmusim database nor a baseline: it has a zero byte. "
                         "Unpack a compressed baseline; save one in UTF-16 or UTF-32 as UTF-8");
    json = side->text + (strncmp(side->text, byte_order_mark, mark) ? 0 : mark);
    TRY(execute(diff, "BEGIN", error));
    status = script_check(
        diff->connection,
        &(struct script){ diff_load_sql,
                          { text_value(role), text_value(side->label), text_value(json) } },
        error);
    TRY(execute(diff, status == STATUS_OK ? "COMMIT" : "ROLLBACK", error));
    return status;
}

static enum status load_side(struct diff *diff, const char *role, const char *given,
                             struct error *error)
{
    struct side side = { 0 };
    enum status status;

    TRY(split_run(&side, given, error));
    status = read_side(&side, error);
    if (status == STATUS_OK && side.text && load_text(diff, role, &side, error) != STATUS_OK)
        status = error_locate(error, "%s", given);
    free(side.text);
    return status;
}

enum status diff_note_obstacle(struct diff *diff, enum status status, struct error *error)
{
    if (status != STATUS_BAD_INPUT)
        return status;
    return script_check(
        diff->connection,
        &(struct script){ "INSERT INTO obstacles VALUES (?1)", { text_value(error->message) } },
        error);
}

enum status diff_compare(struct diff *diff, const char *base, const char *new, bool *regressed,
                         struct error *error)
{
    enum status verdict;

    TRY(diff_note_obstacle(diff, load_side(diff, "base", base, error), error));
    TRY(diff_note_obstacle(diff, load_side(diff, "new", new, error), error));
    TRY(execute(diff, diff_check_sql, error));
    TRY(execute(diff, diff_compare_sql, error));
    TRY(execute(diff, "SELECT text FROM obstacles", error));
    verdict = execute(diff, "SELECT text FROM outcome WHERE failures", error);
    *regressed = verdict == STATUS_BAD_INPUT;
    return *regressed ? STATUS_OK : verdict;
}

enum status diff_write(struct diff *diff, enum diff_form form, FILE *out, struct error *error)
{
    static const char *const scripts[] = {
        [DIFF_TERMINAL] = diff_terminal_sql,
        [DIFF_MARKDOWN] = diff_markdown_sql,
        [DIFF_JSON] = diff_json_sql,
        [DIFF_CSV] = diff_csv_sql,
    };

    return script_write(diff->connection, &(struct script){ .sql = scripts[form] },
                        form == DIFF_JSON ? PRINTABLE_JSON : PRINTABLE_LINE, out, error);
}
