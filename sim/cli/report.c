/* pmusim report: explains a stored run, on the terminal or in files. */
#include "report/report.h"
#include "base/same_file.h"
#include "cli/command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum form { FORM_HTML, FORM_CALLGRIND, FORM_BASELINE, FORM_COUNT };

struct report_request {
    const char *database, *paths[FORM_COUNT];
    uint64_t run;
};

static report_writer *const writers[FORM_COUNT] = { report_html, report_callgrind,
                                                    report_baseline };

/* clang-format off */
static const struct option_spec options[] = {
    { "--db", "FILE", OPTION_TEXT, offsetof(struct report_request, database),
      "The database to read", "pmusim.db", 0 },
    { "--run", "N", OPTION_POSITIVE, offsetof(struct report_request, run),
      "The run to report (default: the last)", NULL, 0 },
    { "--html", "FILE", OPTION_ONCE, offsetof(struct report_request, paths[FORM_HTML]),
      "Write one self-contained page", NULL, 0 },
    { "--callgrind", "FILE", OPTION_ONCE, offsetof(struct report_request, paths[FORM_CALLGRIND]),
      "Write the profile for KCachegrind and callgrind_annotate", NULL, 0 },
    { "--baseline", "FILE", OPTION_ONCE, offsetof(struct report_request, paths[FORM_BASELINE]),
      "Write a baseline for pmusim diff", NULL, 0 },
    { 0 },
};
/* clang-format on */

static enum status check_paths(const struct report_request *request, struct error *error)
{
    for (size_t i = 0; i < FORM_COUNT; i++) {
        const char *path = request->paths[i];

        if (path && same_file(path, request->database))
            return bad_input(error, "%s: the report would overwrite its own database", path);
        for (size_t j = 0; path && j < i; j++) {
            const char *other = request->paths[j];

            if (other && (!strcmp(path, other) || same_file(path, other)))
                return bad_input(error, "%s: two reports cannot share a file", path);
        }
    }
    return STATUS_OK;
}

static enum status save(const char *path, const char *text, struct error *error)
{
    FILE *file = strcmp(path, "-") ? fopen(path, "w") : stdout;
    bool lost;

    if (!file)
        return bad_input(error, "cannot write %s: %s", path, strerror(errno));
    lost = fputs(text, file) == EOF;
    if ((file != stdout && fclose(file)) || lost)
        return failure(error, "cannot write %s: %s", path, strerror(errno));
    return STATUS_OK;
}

/* A report is made in memory first, so that one which fails leaves the old file as it was. */
static enum status write_reports(const struct report_request *request, const struct stored_run *run,
                                 struct error *error)
{
    bool wrote = false;

    for (size_t i = 0; i < FORM_COUNT; i++) {
        char *text = NULL;
        enum status status;

        if (!request->paths[i])
            continue;
        status = report_to_text(writers[i], run, &text, error);
        if (status == STATUS_OK)
            status = save(request->paths[i], text, error);
        free(text);
        TRY(status);
        wrote = true;
    }
    return wrote ? STATUS_OK : report_terminal(run, stdout, error);
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    const struct report_request *request = parsed;
    struct stored_run stored;
    enum status status;

    (void)invocation;
    if (operands->count)
        return bad_input(error,
                         "unexpected '%s'; name the database with --db, and a run with --run",
                         operands->items[0]);
    TRY(check_paths(request, error));
    status = stored_run_open(&stored, request->database, (int64_t)request->run, error);
    if (status == STATUS_OK)
        status = write_reports(request, &stored, error);
    stored_run_close(&stored);
    return status;
}

const struct command report_command = {
    .name = "report",
    .usage = "report [options]",
    .purpose = "Explain a stored run: on the terminal, as a web page, or for other tools",
    .options = options,
    .request_size = sizeof(struct report_request),
    .run = run,
};
