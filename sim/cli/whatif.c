/* pmusim whatif: replays once, tries the likeliest --ideals, and ranks them by the cycles saved. */
#include "base/host_thread.h"
#include "base/text.h"
#include "cli/replay.h"
#include "cli/signals.h"
#include "db/query.h"
#include "report/script.h"
#include "sweep/trials.h"

#include <string.h>
#include <sys/stat.h>

enum { MOST_TRIES = 1000 };

struct whatif_request {
    struct replay_choice choice;
    struct text_list traces;
    const char *format;
    uint64_t tries, jobs;
};

#define AT(field) offsetof(struct whatif_request, field)
/* clang-format off */
static const struct option_spec options[] = {
    { "--trace", "FILE", OPTION_LIST, AT(traces),
      "A process to replay", NULL, 0 },
    FORMAT_OPTION(AT(format)),
    { "--tries", "N", OPTION_POSITIVE, AT(tries),
      "The most --ideals to try, each in one more replay", "8", 0 },
    { "--jobs", "N", OPTION_POSITIVE, AT(jobs),
      "Replays at a time (default: one for each CPU)", NULL, 0 },
    { "--db", "FILE", OPTION_TEXT, CHOSEN(db),
      "The database to add the run and the ranking to", "pmusim.db", 0 },
    MEASURING_OPTIONS,
    { "--quiet", NULL, OPTION_FLAG, CHOSEN(quiet),
      "Show no ranking and no progress", NULL, 0 },
    { "--json", NULL, OPTION_FLAG, CHOSEN(json),
      "Print the ranking as JSON", NULL, 0 },
    { "--csv", NULL, OPTION_FLAG, CHOSEN(csv),
      "Print it as CSV", NULL, 0 },
    { 0 },
};
/* clang-format on */

static struct text_list values_of(const struct whatif_request *request,
                                  const struct option_spec *option)
{
    const void *field = (const char *)request + option->offset;

    if (option->kind == OPTION_LIST)
        return *(const struct text_list *)field;
    if ((option->kind != OPTION_TEXT && option->kind != OPTION_ONCE) ||
        option->offset == CHOSEN(db))
        return (struct text_list){ 0 };
    return (struct text_list){ (const char **)field, *(const char *const *)field != NULL };
}

/* The words that repeat the first replay. */
static struct text_list spell_options(const struct whatif_request *request, struct pool *pool)
{
    struct text_list words = { 0 };
    size_t room = 0;

    for (const struct option_spec *option = options; option->name; option++)
        room += values_of(request, option).count;
    words.items = POOL_NEW(pool, const char *, room);
    for (const struct option_spec *option = options; words.items && option->name; option++) {
        const struct text_list values = values_of(request, option);

        for (size_t i = 0; i < values.count; i++)
            words.items[words.count++] = pool_printf(pool, "%s=%s", option->name, values.items[i]);
    }
    return words;
}

static enum status read_candidates(sqlite3 *connection, struct trials *trials, struct error *error)
{
    sqlite3_stmt *select = NULL;
    enum status status =
        db_prepare(connection, &select, error, "SELECT ideal FROM temp.trials ORDER BY rowid");

    while (status == STATUS_OK && trials->items && sqlite3_step(select) == SQLITE_ROW)
        trials->items[trials->count++].ideal =
            pool_printf(trials->pool, "%s", (const char *)sqlite3_column_text(select, 0));
    sqlite3_finalize(select);
    return trials->pool->exhausted ? out_of_memory(error) : status;
}

static enum status try_and_rank(const struct whatif_request *request, struct session *session,
                                struct pool *pool, struct error *error)
{
    const struct replay_choice *choice = &request->choice;
    const char *style = choice->json    ? "json"
                        : choice->csv   ? "csv"
                        : choice->quiet ? ""
                                        : "terminal";
    int64_t run;
    sqlite3 *connection = simulation_database(session->machine, &run);
    struct script script = { whatif_choose_sql,
                             { integer_value((uint64_t)run), integer_value(request->tries),
                               text_value(style), integer_value(terminal_width()) } };
    struct trials trials = { .options = spell_options(request, pool),
                             .items = POOL_NEW(pool, struct trial, request->tries),
                             .jobs = request->jobs ? request->jobs : host_spare_cpus() + 1,
                             .stop = signals_flag(),
                             .pool = pool };

    TRY(script_add_functions(connection, error));
    TRY(script_check(connection, &script, error));
    TRY(read_candidates(connection, &trials, error));
    TRY(trials_run(&trials, error));
    if (signals_caught())
        return STATUS_OK;
    for (size_t i = 0; i < trials.count; i++)
        TRY(db_execute(connection, error, "UPDATE temp.trials SET cycles = %lld WHERE ideal = %Q",
                       (long long)trials.items[i].cycles, trials.items[i].ideal));
    script.sql = whatif_rank_sql;
    return script_write(connection, &script, choice->json ? PRINTABLE_JSON : PRINTABLE_LINE, stdout,
                        error);
}

static enum status check_request(const struct whatif_request *request, struct error *error)
{
    if (!strcasecmp(request->choice.mode, "functional"))
        return bad_input(error, "whatif compares cycles, which functional mode does not have");
    if (request->tries > MOST_TRIES)
        return bad_input(error, "--tries may be %d at most", MOST_TRIES);
    for (size_t i = 0; i < request->traces.count; i++) {
        const char *path = request->traces.items[i];
        struct stat status;

        if (!strcmp(path, "-") ||
            (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
            return bad_input(error, "%s: whatif reads a trace several times, so it must be a file",
                             path);
    }
    return STATUS_OK;
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    struct whatif_request *request = parsed;
    struct session session;
    enum status status;

    TRY(check_traces(&request->traces, operands, error));
    TRY(check_request(request, error));
    request->choice.has_no_summary = true;
    status = session_open(&session, &request->choice, invocation, error);
    if (status == STATUS_OK)
        status = session_replay(&session, &request->traces, request->format, error);
    if (status == STATUS_OK && !signals_caught())
        status = try_and_rank(request, &session, &invocation->pool, error);
    pmusim_free(session.machine);
    return status;
}

const struct command whatif_command = {
    .name = "whatif",
    .usage = "whatif --trace FILE [options]",
    .purpose = "Replay with the likeliest costs removed, and rank them by the cycles saved",
    .options = options,
    .request_size = sizeof(struct whatif_request),
    .run = run,
};
