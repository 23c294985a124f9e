/* pmusim report: explains a stored run, on the terminal or in files. */
#include "report/report.h"
#include "base/output.h"
#include "base/path.h"
#include "base/same_file.h"
#include "cli/command.h"
#include "db/source_text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum form { FORM_HTML, FORM_CALLGRIND, FORM_FOLDED, FORM_BASELINE, FORM_PERF, FORM_COUNT };

struct report_request {
    const char *database, *statistic, *function, *paths[FORM_COUNT];
    uint64_t run;
};

static report_writer *const writers[FORM_COUNT] = { report_html, report_callgrind, report_folded,
                                                    report_baseline, report_perf_data };

/* clang-format off */
static const struct option_spec options[] = {
    { "--db", "FILE", OPTION_TEXT, offsetof(struct report_request, database),
      "The database to read", "pmusim.db", 0 },
    { "--run", "N", OPTION_POSITIVE, offsetof(struct report_request, run),
      "The run to report (default: the last)", NULL, 0 },
    { "--by", "STATISTIC", OPTION_ONCE, offsetof(struct report_request, statistic),
      "Rank code, and weigh folded stacks, by this (default: cycles, or else instructions)", NULL, 0 },
    { "--annotate", "FUNCTION", OPTION_ONCE, offsetof(struct report_request, function),
      "Print the instructions of the functions that match, beside their source", NULL, 0 },
    { "--html", "FILE", OPTION_ONCE, offsetof(struct report_request, paths[FORM_HTML]),
      "Write one self-contained page", NULL, 0 },
    { "--callgrind", "FILE", OPTION_ONCE, offsetof(struct report_request, paths[FORM_CALLGRIND]),
      "Write the profile for KCachegrind and callgrind_annotate", NULL, 0 },
    { "--folded", "FILE", OPTION_ONCE, offsetof(struct report_request, paths[FORM_FOLDED]),
      "Write the call stacks for a flame graph", NULL, 0 },
    { "--baseline", "FILE", OPTION_ONCE, offsetof(struct report_request, paths[FORM_BASELINE]),
      "Write a baseline for pmusim diff", NULL, 0 },
    { "--perf-data", "FILE", OPTION_ONCE, offsetof(struct report_request, paths[FORM_PERF]),
      "Write the samples for perf report and its like", NULL, 0 },
    { 0 },
};
/* clang-format on */

static const char *file_named(const char *path)
{
    return strcmp(path, "-") != 0 ? path : "/dev/stdout";
}

static enum status check_paths(const struct report_request *request, struct error *error)
{
    for (size_t i = 0; i < FORM_COUNT; i++) {
        const char *path = request->paths[i];

        if (path && same_file(path, request->database))
            return bad_input(error, "%s: the report would overwrite its own database", path);
        for (size_t j = 0; path && j < i; j++) {
            if (request->paths[j] && share_a_file(file_named(path), file_named(request->paths[j])))
                return bad_input(error, "%s: two reports cannot share a file", path);
        }
    }
    return STATUS_OK;
}

/* A new file is made as private as the sources that it quotes. One that exists keeps its mode. */
static enum status guard_sources(const struct stored_run *run, const char *path, mode_t *mode,
                                 struct error *error)
{
    const struct source_text text = { run->connection, run->path, run->number, file_named(path) };
    struct error notice;

    if (source_text_limit_mode(&text, mode, error) != STATUS_OK ||
        source_text_withhold(&text, &notice, error) != STATUS_OK)
        return error_locate(error, "%s", run->path);
    if (notice.message[0])
        tell_user("%s", notice.message);
    return STATUS_OK;
}

struct report_file {
    char *text;
    size_t size;
    mode_t mode;
    struct output output;
};

/* Every report is made and written before any is published, so a failure changes no file. */
static enum status write_files(const char *const *paths, const struct stored_run *run,
                               struct report_file *files, struct error *error)
{
    if (paths[FORM_HTML])
        TRY(guard_sources(run, paths[FORM_HTML], &files[FORM_HTML].mode, error));
    for (size_t i = 0; i < FORM_COUNT; i++) {
        if (paths[i])
            TRY(report_to_text(writers[i], run, &files[i].text, &files[i].size, error));
    }
    for (size_t i = 0; i < FORM_COUNT; i++) {
        if (!paths[i])
            continue;
        TRY(output_open(&files[i].output, file_named(paths[i]), files[i].mode, error));
        TRY(output_write(&files[i].output, files[i].text, files[i].size, error));
    }
    for (size_t i = 0; i < FORM_COUNT; i++) {
        if (paths[i])
            TRY(output_publish(&files[i].output, error));
    }
    return STATUS_OK;
}

static enum status write_reports(const struct report_request *request, const struct stored_run *run,
                                 struct error *error)
{
    struct report_file files[FORM_COUNT];
    bool wants_files = false;
    enum status status;

    for (size_t i = 0; i < FORM_COUNT; i++) {
        files[i] = (struct report_file){ .mode = OUTPUT_USUAL_MODE, .output.fd = -1 };
        wants_files |= request->paths[i] != NULL;
    }
    if (request->statistic)
        TRY(stored_run_rank_by(run, request->statistic, error));
    if (wants_files && request->function)
        return bad_input(error, "--annotate prints to the terminal, so ask for files separately");
    if (!wants_files) {
        TRY(guard_sources(run, "-", &(mode_t){ 0 }, error));
        return (request->function ? report_annotated : report_terminal)(run, stdout, error);
    }
    status = write_files(request->paths, run, files, error);
    for (size_t i = 0; i < FORM_COUNT; i++) {
        output_close(&files[i].output);
        free(files[i].text);
    }
    return status;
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
    stored.width = terminal_width();
    stored.function = request->function;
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
