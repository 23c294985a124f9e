/* pmusim --trace FILE: replays through the library, and sums the run up. */
#include "cli/replay.h"

#include "cli/pipeline.h"
#include "cli/signals.h"
#include "machine/replay.h"
#include "pipeview/pipeview.h"
#include "report/summary.h"

#include <inttypes.h>
#include <string.h>

struct replay_request {
    struct replay_choice choice;
    struct text_list traces;
    const char *format;
    uint64_t layouts;
    struct pipeline_choice pipeline;
};

#define AT(field) offsetof(struct replay_request, field)
/* clang-format off */
static const struct option_spec options[] = {
    { "--trace", "FILE", OPTION_LIST, AT(traces),
      "A process to replay; - is standard input", NULL, 0 },
    FORMAT_OPTION(AT(format)),
    { "--layouts", "N", OPTION_POSITIVE, AT(layouts),
      "Store the mean over N placements of the code", NULL, 0 },
    { "--loop", NULL, OPTION_FLAG, CHOSEN(loop),
      "Start a trace again until all have ended once", NULL, 0 },
    REPLAY_OPTIONS,
    PIPELINE_OPTIONS(struct replay_request),
    { 0 },
};
/* clang-format on */

static void on_progress(struct embedder *embedder, double fraction, uint64_t instructions)
{
    struct session *session = CONTAINER_OF(embedder, struct session, embedder);

    if (progress_due(&session->progress))
        progress_draw(&session->progress, fraction, instructions);
}

static void on_long_run(struct embedder *embedder)
{
    progress_erase(&CONTAINER_OF(embedder, struct session, embedder)->progress);
    tell_user("this is a long run to time whole; --mode sampled estimates its cycles in a fraction "
              "of the time");
}

static const char *interruption(struct embedder *embedder)
{
    (void)embedder;
    return signals_caught() ? strsignal(signals_caught()) : NULL;
}

static void on_unstored(const char *why)
{
    tell_user("%s", why);
}

enum status session_check(const struct session *session, enum pmusim_status status,
                          struct error *error)
{
    if (status == PMUSIM_OK)
        return STATUS_OK;
    return status == PMUSIM_BAD_INPUT ? bad_input(error, "%s", pmusim_error(session->machine))
                                      : failure(error, "%s", pmusim_error(session->machine));
}

static enum status pass_on(const struct session *session, const struct option_spec *option,
                           struct error *error)
{
    const void *field = (const char *)session->choice + option->offset;
    struct text_list values = { (const char **)field, 1 };

    if (option->kind == OPTION_LIST)
        values = *(const struct text_list *)field;
    for (size_t i = 0; i < values.count && values.items[i]; i++)
        TRY(session_check(session, pmusim_option(session->machine, option->name, values.items[i]),
                          error));
    return STATUS_OK;
}

/* The database comes last, since it is the dearest to refuse. */
enum status session_open(struct session *session, const struct replay_choice *choice,
                         struct invocation *invocation, struct error *error)
{
    static const struct option_spec shared[] = { REPLAY_OPTIONS };

    *session = (struct session){
        .choice = choice,
        .machine = pmusim_new(),
        .embedder = { .command = text_list_quote_for_shell(&invocation->pool, &invocation->words),
                      .stop = signals_flag(),
                      .interruption = interruption,
                      .on_progress = on_progress,
                      .on_long_run = on_long_run,
                      .on_wait = tell_of_waiting,
                      .on_unstored = on_unstored },
    };
    if (!session->machine || !session->embedder.command)
        return out_of_memory(error);
    if (choice->json && choice->csv)
        return bad_input(error, "choose one of --json and --csv");
    if (choice->loop)
        TRY(session_check(session, pmusim_option(session->machine, "--loop", "on"), error));
    simulation_embed(session->machine, &session->embedder);
    for (size_t i = 0; i < ARRAY_LEN(shared); i++) {
        if (shared[i].kind != OPTION_FLAG && shared[i].offset != CHOSEN(db))
            TRY(pass_on(session, &shared[i], error));
    }
    TRY(session_check(session, simulation_check_settings(session->machine), error));
    TRY(session_check(session, simulation_check_options(session->machine), error));
    return session_check(session, pmusim_option(session->machine, "--db", choice->db), error);
}

/* Nothing is printed until the run is stored, so that a closed pipe cannot lose it. */
enum status session_finish(struct session *session, FILE *summary, struct error *error)
{
    enum status status = session_check(session, pmusim_finish(session->machine), error);
    struct stored_run stored = { .path = session->choice->db };
    const char *notice;

    progress_erase(&session->progress);
    stored.connection = simulation_database(session->machine, &stored.number);
    if (status == STATUS_OK && interruption(&session->embedder))
        tell_user("interrupted: run %" PRId64 " holds what was counted so far", stored.number);
    for (size_t n = 0; (notice = pmusim_notice(session->machine, n)); n++)
        tell_user("%s", notice);
    TRY(status);
    if (session->choice->has_no_summary)
        return STATUS_OK;
    if (session->choice->csv)
        return summary_write_csv(&stored, stdout, error);
    if (session->choice->json)
        return summary_write_json(&stored, stdout, error);
    return session->choice->quiet ? STATUS_OK : summary_write(&stored, summary, error);
}

enum status check_traces(const struct text_list *traces, const struct text_list *operands,
                         struct error *error)
{
    size_t from_standard_input = 0;

    if (operands->count)
        return bad_input(error, "unexpected '%s'; to replay it, use --trace %s", operands->items[0],
                         operands->items[0]);
    if (!traces->count)
        return bad_input(error, "nothing to replay: use --trace FILE, or see --help");
    if (traces->count > MAX_TRACES)
        return bad_input(error, "%zu traces are too many: the limit is %d", traces->count,
                         MAX_TRACES);
    for (size_t i = 0; i < traces->count; i++)
        from_standard_input += !strcmp(traces->items[i], "-");
    if (from_standard_input > 1)
        return bad_input(error,
                         "--trace - is given twice, but standard input can be read only once");
    return STATUS_OK;
}

enum status session_replay(struct session *session, const struct text_list *traces,
                           const char *format, struct error *error)
{
    signals_catch();
    for (size_t i = 0; i < traces->count; i++)
        TRY(session_check(session, pmusim_add_trace(session->machine, traces->items[i], format),
                          error));
    if (!session->choice->quiet)
        progress_start(&session->progress);
    return session_finish(session, stdout, error);
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    const struct replay_request *request = parsed;
    struct session session;
    enum status status;

    TRY(check_traces(&request->traces, operands, error));
    if (request->layouts && pipeline_option(&request->pipeline))
        return bad_input(error, "%s follows one replay, and --layouts makes several",
                         pipeline_option(&request->pipeline));
    if (request->pipeline.path) /* so that the run is stored as failed if its reader goes away */
        signal(SIGPIPE, SIG_IGN);
    status = session_open(&session, &request->choice, invocation, error);
    if (status == STATUS_OK)
        status =
            pipeline_open(&session, &request->pipeline, &request->traces, &invocation->pool, error);
    if (status == STATUS_OK && request->layouts)
        status = session_check(&session, simulation_use_layouts(session.machine, request->layouts),
                               error);
    if (status == STATUS_OK)
        status = session_replay(&session, &request->traces, request->format, error);
    if (status == STATUS_OK)
        status = pipeline_finish(&session, stdout, error);
    pmusim_free(session.machine);
    pipeview_free(session.embedder.pipeview);
    return status;
}

const struct command replay_command = {
    .usage = "--trace FILE [options]",
    .purpose = "Replay traces on a simulated machine, and store what its performance counters\n"
               "would show in an SQLite database",
    .options = options,
    .request_size = sizeof(struct replay_request),
    .run = run,
};
