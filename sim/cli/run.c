/* pmusim run: records a program and replays it in one go. */
#include "cli/run.h"

#include "base/text.h"
#include "cli/signals.h"
#include "db/command_text.h"
#include "pipeview/pipeview.h"
#include "record/live.h"

static const struct option_spec options[] = {
    REPLAY_OPTIONS,
    PIPELINE_OPTIONS(struct run_request),
    PROGRAM_OPTIONS(struct run_request),
    CLOCK_OPTION("The time that its clocks and rdtsc show (default: host)"),
    { 0 },
};

/* The terminal and the signals were the program's. What is left of the replay may now have them. */
static void on_end(void *context)
{
    struct session *session = context;

    signals_catch();
    if (!session->choice->quiet)
        progress_start(&session->progress);
}

static enum status hide_values(struct embedder *embedder, const char *program, struct pool *pool,
                               struct error *error)
{
    char *command = pool_printf(pool, "%s", embedder->command);

    if (!command)
        return out_of_memory(error);
    command_drop_values(command, program);
    embedder->command = command;
    return STATUS_OK;
}

static enum status record_and_replay(struct session *session, struct record_options *recording,
                                     struct live_run **live, struct error *error)
{
    struct trace_options reading = { .stop = signals_flag() };
    struct trace *trace;

    recording->on_end = on_end;
    recording->context = session;
    TRY(session_check(session, simulation_cracker(session->machine, &reading.cracker), error));
    TRY(live_open(recording, &reading, live, &trace, error));
    TRY(session_check(session, simulation_adopt_trace(session->machine, trace, recording->command),
                      error));
    TRY(session_finish(session, stderr, error));
    return pipeline_finish(session, stderr, error);
}

enum status run_find_mode(const struct run_request *request, enum replay_mode *mode,
                          struct error *error)
{
#define X(id, name) name,
    static const char *const names[] = { REPLAY_MODES(X) };
#undef X
    size_t chosen = 0;

    TRY(options_choose("a mode", request->choice.mode, names, ARRAY_LEN(names), &chosen, error));
    *mode = (enum replay_mode)chosen;
    return STATUS_OK;
}

enum status run_make_perf(const struct run_request *request, bool is_preferred, struct perf **perf,
                          struct error *error)
{
    static const char *const clocks[] = { "host", "simulated" };
    enum replay_mode mode;
    size_t shows_time;
    bool has_time;

    if (run_find_mode(request, &mode, error) != STATUS_OK)
        mode = MODE_TIMED; /* the session will refuse it */
    has_time = mode == MODE_TIMED || mode == MODE_LOCKSTEP;
    shows_time = is_preferred && has_time;
    if (request->clock)
        TRY(options_choose("a clock", request->clock, clocks, ARRAY_LEN(clocks), &shows_time,
                           error));
    if (shows_time && !has_time)
        return bad_input(error, "--clock simulated needs every cycle, which %s mode does not have",
                         request->choice.mode);
    *perf = perf_new(shows_time                            ? PERF_SERVES_TIME
                     : has_time || mode == MODE_FUNCTIONAL ? PERF_SERVES_EVENTS
                                                           : PERF_SERVES_NOTHING);
    return *perf ? STATUS_OK : out_of_memory(error);
}

enum status run_program(const struct run_request *request, struct perf *perf,
                        const struct text_list *words, struct invocation *invocation,
                        struct error *error)
{
    struct record_options recording;
    struct live_run *live = NULL;
    struct session session;
    enum status status;

    status = session_open(&session, &request->choice, invocation, error);
    if (status == STATUS_OK)
        status = pipeline_open(&session, &request->pipeline, &(struct text_list){ 0 },
                               &invocation->pool, error);
    if (status == STATUS_OK)
        status = program_prepare(&request->program, &request->choice.machine, words,
                                 &invocation->pool, &recording, error);
    if (status == STATUS_OK)
        status = hide_values(&session.embedder, recording.command, &invocation->pool, error);
    recording.perf = perf;
    recording.pipeline = request->pipeline.path;
    if (status == STATUS_OK)
        status = record_and_replay(&session, &recording, &live, error);
    pmusim_free(session.machine);
    pipeview_free(session.embedder.pipeview);
    perf_end_run(perf);
    invocation->exit_status = live_close(live);
    return status;
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    struct perf *perf;
    enum status status;

    if (!operands->count)
        return bad_input(error, "run needs a program, as in: pmusim run -- ./app");
    ensure_standard_error();
    TRY(run_make_perf(parsed, false, &perf, error));
    status = run_program(parsed, perf, operands, invocation, error);
    perf_free(perf);
    return status;
}

const struct command run_command = {
    .name = "run",
    .usage = "run [options] -- PROGRAM [ARGUMENTS]",
    .purpose = "Record a program and replay it in one go; exits as it did, or with 125",
    .options = options,
    .request_size = sizeof(struct run_request),
    .runs_program = true,
    .run = run,
};
