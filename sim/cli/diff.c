/* pmusim diff: compares two runs, and fails if the second is worse than its limits allow. */
#include "report/diff.h"
#include "cli/command.h"

enum { EXIT_REGRESSION = 1 };

struct diff_request {
    struct text_list limits;
    const char *limit_file;
    bool markdown, json, csv;
};

/* clang-format off */
static const struct option_spec options[] = {
    { "--fail-above", "LIMIT,...", OPTION_LIST, offsetof(struct diff_request, limits),
      "Exit with 1 past STATISTIC[@REGION]=PERCENT%[:FLOOR]", NULL, 0 },
    { "--limits", "FILE", OPTION_ONCE, offsetof(struct diff_request, limit_file),
      "Read limits from an INI file", NULL, 0 },
    { "--markdown", NULL, OPTION_FLAG, offsetof(struct diff_request, markdown),
      "Print Markdown", NULL, 0 },
    { "--json", NULL, OPTION_FLAG, offsetof(struct diff_request, json),
      "Print JSON", NULL, 0 },
    { "--csv", NULL, OPTION_FLAG, offsetof(struct diff_request, csv),
      "Print the statistics as CSV", NULL, 0 },
    { 0 },
};
/* clang-format on */

static enum status add_limits(struct diff *diff, const struct diff_request *request,
                              struct error *error)
{
    if (request->limit_file)
        TRY(diff_read_limits(diff, request->limit_file, error));
    for (size_t i = 0; i < request->limits.count; i++) {
        if (diff_add_limits(diff, request->limits.items[i], error) != STATUS_OK)
            return error_locate(error, "--fail-above");
    }
    return STATUS_OK;
}

/* Whoever reads a job's summary does not see standard error, so the output tells of bad input too.
 */
static enum status compare(struct diff *diff, const struct diff_request *request,
                           const struct text_list *sides, bool *regressed, struct error *error)
{
    enum diff_form form = request->markdown ? DIFF_MARKDOWN
                          : request->csv    ? DIFF_CSV
                                            : DIFF_TERMINAL;
    enum status verdict;

    TRY(diff_open(diff, error));
    TRY(diff_note_obstacle(diff, add_limits(diff, request, error), error));
    verdict = diff_compare(diff, sides->items[0], sides->items[1], regressed, error);
    if (verdict == STATUS_OK || verdict == STATUS_BAD_INPUT)
        TRY(diff_write(diff, request->json ? DIFF_JSON : form, stdout, error));
    fflush(stdout); /* ahead of the message on standard error */
    return verdict;
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    const struct diff_request *request = parsed;
    struct diff diff = { 0 };
    bool regressed = false;
    enum status status;

    if (operands->count != 2)
        return bad_input(error, "diff takes BASE and NEW, each a database, FILE:RUN or a baseline");
    if (request->markdown + request->json + request->csv > 1)
        return bad_input(error, "choose one of --markdown, --json and --csv");
    status = compare(&diff, request, operands, &regressed, error);
    diff_close(&diff);
    if (regressed)
        invocation->exit_status = EXIT_REGRESSION;
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .usage = "diff BASE NEW [options]",
    .purpose = "Compare two runs, each a database (its last run), FILE:RUN or a baseline",
    .options = options,
    .request_size = sizeof(struct diff_request),
    .run = run,
};
