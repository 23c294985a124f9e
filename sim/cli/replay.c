/* pmusim --trace FILE: replays, stores the run and sums it up. */
#include "config.h"

#include "base/quantity.h"
#include "cli/command.h"
#include "cli/machine_options.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/words.h"
#include "db/db.h"
#include "machine/replay.h"
#include "machine/results.h"
#include "report/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct replay_request {
    struct text_list traces, events, pins;
    const char *format, *db, *name, *mode;
    struct machine_choice machine;
    struct replay_options replay;
    bool quiet, json;
};

#define AT(field) offsetof(struct replay_request, field)
/* clang-format off */
static const struct option_spec options[] = {
    { "--trace", "FILE", OPTION_LIST, AT(traces),
      "A process to replay; - is standard input", NULL, 0 },
    { "--format", "NAME", OPTION_ONCE, AT(format),
      "The format of every trace (default: told from content)", NULL, 0 },
    { "--db", "FILE", OPTION_TEXT, AT(db),
      "The database to add the run to", "pmusim.db", 0 },
    { "--name", "TEXT", OPTION_TEXT, AT(name),
      "A label for the run", NULL, 0 },
    MACHINE_OPTIONS(struct replay_request),
    { "--event", "EVENT,...", OPTION_LIST, AT(events),
      "What to count or sample, or none", NULL, 'e' },
    { "--interval", "CYCLES", OPTION_POSITIVE, AT(replay.interval),
      "Also store the changes in each interval", NULL, 0 },
    { "--skip", "N", OPTION_COUNT, AT(replay.skip),
      "Drop each thread's first N instructions", NULL, 0 },
    { "--warmup", "N", OPTION_COUNT, AT(replay.warmup),
      "Then warm the caches and predictors with N", NULL, 0 },
    { "--limit", "N", OPTION_POSITIVE, AT(replay.limit),
      "Then measure at most N", NULL, 0 },
    { "--region", "NAME", OPTION_TEXT, AT(replay.region),
      "Measure only inside this region", NULL, 0 },
    { "--pin", "THREAD=CORE,...", OPTION_LIST, AT(pins),
      "Place threads on cores", NULL, 0 },
    { "--mode", "MODE", OPTION_TEXT, AT(mode),
      "timed, lockstep or functional", "timed", 0 },
    { "--seed", "N", OPTION_COUNT, AT(replay.seed),
      "The seed of every random choice", "1", 0 },
    { "--quiet", NULL, OPTION_FLAG, AT(quiet),
      "Show no summary and no progress", NULL, 0 },
    { "--json", NULL, OPTION_FLAG, AT(json),
      "Print the results as JSON in place of the summary", NULL, 0 },
    { 0 },
};
/* clang-format on */

#define X(id, name) name,
static const char *const mode_names[] = { REPLAY_MODES(X) };
#undef X

struct session {
    struct replay_request *request;
    struct invocation *invocation;
    struct settings settings;
    struct db *db;
    struct trace *traces[MAX_TRACES];
    size_t trace_count;
    volatile sig_atomic_t *stop;
    struct progress progress;
    bool started; /* something was replayed */
};

static enum status check_traces(const struct text_list *traces, const struct text_list *operands,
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

static enum status parse_pin(char *text, struct pin *pin, struct error *error)
{
    char *equals;

    text += strspn(text, " ");
    equals = strchr(text, '=');
    if (!equals)
        return bad_input(error, "'%s' is not THREAD=CORE, such as 0=4", text);
    *equals = '\0';
    TRY(quantity_parse(QUANTITY_COUNT, text, &pin->thread, error));
    return quantity_parse(QUANTITY_COUNT, equals + 1, &pin->core, error);
}

static enum status parse_pins(struct replay_request *request, struct pool *pool,
                              struct error *error)
{
    char *rest = words_join(pool, &request->pins, ",");
    struct pin *pins = rest ? POOL_NEW(pool, struct pin, strlen(rest) + 1) : NULL;

    if (!pins)
        return out_of_memory(error);
    request->replay.pins = pins;
    for (size_t count = 0; request->pins.count && rest; request->replay.pin_count = ++count) {
        if (parse_pin(strsep(&rest, ","), &pins[count], error) != STATUS_OK)
            return error_locate(error, "--pin");
        for (size_t i = 0; i < count; i++) {
            if (pins[i].thread == pins[count].thread)
                return bad_input(error, "--pin: thread %" PRIu64 " is placed twice",
                                 pins[i].thread);
        }
    }
    return STATUS_OK;
}

/* Whichever is nearer: the end of the traces, or --limit. Negative if neither is known. */
static double fraction_done(const struct session *session, uint64_t instructions)
{
    const struct replay_options *replay = &session->request->replay;
    double read = 0, threads = 0, of_limit = -1;

    for (size_t i = 0; i < session->trace_count; i++) {
        double fraction = trace_progress(session->traces[i]);

        read = read < 0 || fraction < 0 ? -1 : read + fraction / (double)session->trace_count;
        threads += session->traces[i]->thread_count;
    }
    if (replay->limit)
        of_limit = (double)instructions / threads /
                   ((double)replay->skip + (double)replay->warmup + (double)replay->limit);
    return fmin(fmax(read, of_limit), 1);
}

static void on_progress(void *context, uint64_t instructions)
{
    struct session *session = context;
    struct error lost_row;

    session->started = true;
    if (db_check_sink(session->db, &lost_row) != STATUS_OK)
        *session->stop = 1;
    if (progress_due(&session->progress))
        progress_draw(&session->progress, fraction_done(session, instructions), instructions);
}

static void on_wait(const char *path)
{
    tell_user("%s: waiting for another program to finish writing", path);
}

/* Everything that can be refused before the replay, cheapest first. */
static enum status prepare(struct session *session, struct error *error)
{
    struct replay_request *request = session->request;
    struct db_options db_options = { request->db, { result_tables, result_views }, on_wait };
    struct trace_options trace_options = { .format = request->format };
    size_t mode;

    TRY(options_choose("a mode", request->mode, mode_names, MODE_COUNT, &mode, error));
    TRY(parse_pins(request, &session->invocation->pool, error));
    TRY(machine_choice_load(&request->machine, &session->settings, error));
    TRY(db_open(&db_options, &session->db, error));

    session->stop = signals_catch();
    trace_options.stop = request->replay.stop = session->stop;
    request->replay.mode = (enum replay_mode)mode;
    request->replay.events = request->events.items;
    request->replay.event_count = request->events.count;
    request->replay.on_progress = on_progress;
    request->replay.context = session;
    for (size_t i = 0; i < request->traces.count; session->trace_count = ++i)
        TRY(trace_open(request->traces.items[i], &trace_options, &session->traces[i], error));
    return STATUS_OK;
}

/* The options that chose what was measured, spelt one way so that runs can be compared. */
static const char *describe_part(struct pool *pool, const struct replay_options *replay)
{
    const struct {
        const char *option;
        uint64_t value;
    } counts[] = { { "--skip", replay->skip },
                   { "--warmup", replay->warmup },
                   { "--limit", replay->limit } };
    char texts[ARRAY_LEN(counts)][32];
    const char *items[ARRAY_LEN(counts) + 2];
    struct text_list words = { items, 0 };

    for (size_t i = 0; i < ARRAY_LEN(counts); i++) {
        snprintf(texts[i], sizeof texts[i], "%s %" PRIu64, counts[i].option, counts[i].value);
        if (counts[i].value)
            items[words.count++] = texts[i];
    }
    if (replay->region) {
        items[words.count++] = "--region";
        items[words.count++] = replay->region;
    }
    return words.count ? words_join(pool, &words, " ") : NULL;
}

static enum status publish(struct session *session, struct run *run, int64_t *number,
                           struct error *error)
{
    const struct replay_request *request = session->request;
    struct pool *pool = &session->invocation->pool;
    const char *texts[MAX_TRACES];
    struct text_list fingerprints = { texts, 0 };

    for (size_t i = 0; i < session->trace_count; i++) {
        if (session->traces[i]->fingerprint)
            texts[fingerprints.count++] = session->traces[i]->fingerprint;
    }
    run->name = request->name;
    run->machine = request->machine.name;
    run->mode = mode_names[request->replay.mode];
    run->trace = words_join(pool, &request->traces, ", ");
    run->command = words_quote_for_shell(pool, &session->invocation->words);
    run->fingerprint = fingerprints.count ? words_join(pool, &fingerprints, ", ") : NULL;
    run->part = describe_part(pool, &request->replay);
    run->version = PACKAGE_VERSION;
    run->seed = request->replay.seed;
    return pool->exhausted ? out_of_memory(error) : db_publish(session->db, run, number, error);
}

static enum status replay_and_store(struct session *session, int64_t *number, struct error *error)
{
    struct replay_outcome outcome = { 0 };
    struct run run = { .status = RUN_FAILED, .note = error->message };
    struct error unstored;
    enum status status;

    if (!session->request->quiet)
        progress_start(&session->progress);
    status = replay(&session->settings, &session->request->replay, session->traces,
                    session->trace_count, db_sink(session->db), &outcome, error);
    progress_erase(&session->progress);
    if (status == STATUS_OK)
        status = db_check_sink(session->db, error);
    if (status != STATUS_OK) {
        if (session->started && publish(session, &run, number, &unstored) != STATUS_OK)
            tell_user("%s", unstored.message);
        return status;
    }

    /* A signal ends the streams early, which the machine may have taken for their true end. */
    run = (struct run){
        .status = outcome.interrupted || signals_caught() ? RUN_INTERRUPTED : RUN_COMPLETE,
        .has_cycles = outcome.has_cycles,
        .cycles = outcome.cycles,
        .lacks_instructions = outcome.lacks_instructions,
        .instructions = outcome.instructions,
    };
    if (run.status == RUN_INTERRUPTED && signals_caught())
        run.note = strsignal(signals_caught());
    TRY(publish(session, &run, number, error));
    if (run.status == RUN_INTERRUPTED)
        tell_user("interrupted: run %" PRId64 " holds what was counted so far", *number);
    return STATUS_OK;
}

/* Nothing is printed until the run is stored, so that a closed pipe cannot lose it. */
static enum status run_session(struct session *session, struct error *error)
{
    const struct replay_request *request = session->request;
    struct stored_run stored = { .path = request->db };
    enum status status;

    TRY(prepare(session, error));
    status = replay_and_store(session, &stored.number, error);
    for (size_t i = 0; i < session->trace_count; i++) {
        const char *notice;

        for (size_t n = 0; (notice = trace_notice(session->traces[i], n)); n++)
            tell_user("%s", notice);
    }
    TRY(status);
    stored.connection = db_connection(session->db);
    if (request->json)
        return summary_write_json(&stored, stdout, error);
    return request->quiet ? STATUS_OK : summary_write(&stored, stdout, error);
}

static enum status run(void *request, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    struct session session = { .request = request, .invocation = invocation };
    enum status status;

    TRY(check_traces(&session.request->traces, operands, error));
    status = run_session(&session, error);
    for (size_t i = 0; i < session.trace_count; i++)
        trace_close(session.traces[i]);
    db_close(session.db);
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
