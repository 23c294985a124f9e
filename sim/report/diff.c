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
static enum status read_text(FILE *file, char **text, struct error *error)
{
    size_t size = 0, got;

    do {
        char *grown = realloc(*text, size + CHUNK + 1);

        if (!grown)
            return out_of_memory(error);
        *text = grown;
        size += got = fread(grown + size, 1, CHUNK, file);
        grown[size] = '\0';
        if (size > LARGEST_BASELINE)
            return bad_input(error, "not a pmusim database, and too large for a baseline");
    } while (got == CHUNK && strlen(*text) == size);
    return ferror(file) ? bad_input(error, "%s", strerror(errno)) : STATUS_OK;
}

static enum status read_side(struct side *side, struct error *error)
{
    FILE *file = fopen(side->path, "r");
    struct stored_run run;
    enum status status;

    if (!file)
        return bad_input(error, "%s: %s", side->path, strerror(errno));
    status = read_text(file, &side->text, error);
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
    status = stored_run_open(&run, side->path, side->run, error);
    if (status == STATUS_OK)
        status = report_to_text(report_whole_baseline, &run, &side->text, error);
    snprintf(side->label, sizeof side->label, "%s:%" PRId64, side->path, run.number);
    stored_run_close(&run);
    return status;
}

static enum status load_side(struct diff *diff, const char *role, const char *given,
                             struct error *error)
{
    struct side side = { 0 };
    enum status status;

    TRY(split_run(&side, given, error));
    status = read_side(&side, error);
    if (status == STATUS_OK && side.text) {
        size_t mark = strlen(byte_order_mark);
        const char *json = side.text + (strncmp(side.text, byte_order_mark, mark) ? 0 : mark);
        struct script load = { diff_load_sql,
                               { text_value(role), text_value(side.label), text_value(json) } };

        if (script_check(diff->connection, &load, error) != STATUS_OK)
            status = error_locate(error, "%s", given);
    }
    free(side.text);
    return status;
}

enum status diff_compare(struct diff *diff, const char *base, const char *new, bool *regressed,
                         struct error *error)
{
    enum status verdict;

    TRY(load_side(diff, "base", base, error));
    TRY(load_side(diff, "new", new, error));
    TRY(execute(diff, diff_check_sql, error));
    TRY(execute(diff, diff_compare_sql, error));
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
    };

    return script_write(diff->connection, &(struct script){ .sql = scripts[form] },
                        form == DIFF_JSON ? PRINTABLE_JSON : PRINTABLE_LINE, out, error);
}
