/* pmusim sweep: replays every combination of traces and settings into one database. */
#include "sweep/sweep.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/replay.h"
#include "cli/signals.h"
#include "formats/detect.h"
#include "machine/results.h"
#include "report/script.h"
#include "settings/host.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

struct sweep_request {
    struct replay_choice choice;
    struct text_list traces, variations;
    const char *format;
    uint64_t jobs;
    bool slurm;
};

#define AT(field) offsetof(struct sweep_request, field)
/* clang-format off */
static const struct option_spec options[] = {
    { "--trace", "FILE", OPTION_LIST, AT(traces),
      "A trace to replay, by itself, at every combination", NULL, 0 },
    { "--vary", "KEY=VALUE,...", OPTION_LIST, AT(variations),
      "A setting and its values, such as l2.size=512K,1M", NULL, 0 },
    { "--db", "FILE", OPTION_TEXT, CHOSEN(db),
      "The database to add the points to", "pmusim.db", 0 },
    { "--jobs", "N", OPTION_POSITIVE, AT(jobs),
      "Points at a time (default: 1, or on Slurm any number)", NULL, 0 },
    { "--slurm", NULL, OPTION_FLAG, AT(slurm),
      "Submit the points as a job array, and wait for them", NULL, 0 },
    { "--quiet", NULL, OPTION_FLAG, CHOSEN(quiet),
      "Show only failures and notices", NULL, 0 },
    FORMAT_OPTION(AT(format)),
    MEASURING_OPTIONS,
    { 0 },
};
/* clang-format on */

static const struct option_spec measuring[] = { MEASURING_OPTIONS };

static const char heading[] = "    run          cycles    IPC     l2_misses  point";
static const char row_sql[] = "SELECT printf('%7d %15s %6s %13s  %s', run, grouped(cycles),"
                              " iif(ipc IS NULL, '-', printf('%.2f', ipc)), grouped(l2_misses), "
                              "?2) FROM sweep WHERE run = ?1";

/* With a count in full and a mode in lower case, equal options are equal words. */
static char *spell(const struct option_spec *option, const char *value, struct pool *pool)
{
    char *word = pool_printf(pool, "%s=%s", option->name, value);
    struct error ignored;
    uint64_t count;

    if ((!strcmp(option->argument, "N") || !strcmp(option->argument, "CYCLES")) &&
        quantity_parse(QUANTITY_COUNT, value, &count, &ignored) == STATUS_OK)
        return pool_printf(pool, "%s=%" PRIu64, option->name, count);
    for (char *at = word; at && *at && option->offset == CHOSEN(mode); at++)
        *at = (char)tolower((unsigned char)*at);
    return word;
}

/* A machine that never runs refuses here what every point would. */
static enum status spell_options(const struct sweep_request *request, const struct session *trial,
                                 struct text_list *words, struct pool *pool, struct error *error)
{
    const struct replay_choice *choice = &request->choice;

    words->items = POOL_NEW(pool, const char *,
                            ARRAY_LEN(measuring) + choice->events.count + choice->pins.count +
                                choice->ideals.count);
    if (pool->exhausted || !trial->machine)
        return out_of_memory(error);
    if (request->format)
        words->items[words->count++] = pool_printf(pool, "--format=%s", request->format);
    for (const struct option_spec *option = measuring; option < measuring + ARRAY_LEN(measuring);
         option++) {
        const void *field = (const char *)choice + option->offset;
        struct text_list values = { (const char **)field, 1 };

        if (field == &choice->machine.name || field == &choice->machine.assignments ||
            field == &choice->machine.plugins)
            continue;
        if (option->kind == OPTION_LIST)
            values = *(const struct text_list *)field;
        for (size_t i = 0; i < values.count && values.items[i]; i++) {
            TRY(session_check(trial, pmusim_option(trial->machine, option->name, values.items[i]),
                              error));
            words->items[words->count++] = spell(option, values.items[i], pool);
        }
    }
    TRY(session_check(trial, simulation_check_options(trial->machine), error));
    return pool->exhausted ? out_of_memory(error) : STATUS_OK;
}

static enum status refuse_varied_option(const char *variation, struct error *error)
{
    size_t length = strcspn(variation, "= ");

    for (const struct option_spec *option = measuring; option < measuring + ARRAY_LEN(measuring);
         option++) {
        const char *name = option->name + strlen("--");

        if (strlen(name) == length && !strncmp(name, variation, length))
            return bad_input(error,
                             "--vary: %s is an option, not a setting; run a sweep with each %s "
                             "into the same database",
                             name, option->name);
    }
    return STATUS_OK;
}

static enum status check_request(const struct sweep_request *request,
                                 const struct text_list *operands, struct error *error)
{
    const struct format *format;

    if (operands->count)
        return bad_input(error,
                         "unexpected '%s'; give each trace its own --trace, and separate "
                         "the values of --vary with commas alone",
                         operands->items[0]);
    if (!request->traces.count)
        return bad_input(error, "nothing to replay: use --trace FILE, or see --help");
    if (request->slurm && request->choice.machine.name &&
        !strcasecmp(request->choice.machine.name, HOST_MACHINE))
        return bad_input(error,
                         "with --slurm, a node's host may differ from this one; name a preset, "
                         "or a file from pmusim calibrate");
    if (request->format)
        TRY(format_named(request->format, &format, error));
    for (size_t i = 0; i < request->variations.count; i++)
        TRY(refuse_varied_option(request->variations.items[i], error));
    return STATUS_OK;
}

static enum status make_plan(const struct sweep_request *request, struct plan_request *wanted,
                             struct sweep *sweep, struct error *error)
{
    struct session trial = { .machine = pmusim_new() };
    enum status status;

    *wanted = (struct plan_request){ .traces = request->traces,
                                     .variations = request->variations,
                                     .machine = request->choice.machine,
                                     .format = request->format,
                                     .simpoint_files = { request->choice.simpoints,
                                                         request->choice.weights } };
    status = spell_options(request, &trial, &wanted->options, sweep->pool, error);
    if (status == STATUS_OK)
        status = plan_make(&sweep->plan, wanted, trial.machine, sweep->pool, error);
    pmusim_free(trial.machine);
    return status;
}

static void on_finished(struct sweep *sweep, const struct point *point, int64_t run)
{
    struct script row = { row_sql, { integer_value((uint64_t)run), text_value(point->label) } };
    sqlite3 *connection = sweep->merge.target.connection;
    struct error error;

    if (sweep->quiet)
        return;
    if (sweep->finished == 1)
        puts(heading);
    if (script_add_functions(connection, &error) != STATUS_OK ||
        script_write(connection, &row, PRINTABLE_LINE, stdout, &error) != STATUS_OK)
        tell_user("%s", error.message);
    fflush(stdout);
}

static void sum_up(const struct sweep *sweep)
{
    size_t count = sweep->plan.point_count;

    printf("%zu point%s: %zu run now, %zu finished before, %zu failed. See the view `sweep` in ",
           count, count == 1 ? "" : "s", sweep->finished - sweep->finished_before,
           sweep->finished_before, sweep->failed);
    printable_write(stdout, sweep->merge.target.path, PRINTABLE_LINE);
    putchar('\n');
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    const struct sweep_request *request = parsed;
    struct plan_request wanted;
    struct sweep sweep = {
        .merge = { .target = { .path = request->choice.db, .on_wait = tell_of_waiting },
                   .schema = { result_tables, result_views } },
        .jobs = request->jobs,
        .on_slurm = request->slurm,
        .quiet = request->choice.quiet,
        .pool = &invocation->pool,
        .tell = tell_user,
        .on_finished = on_finished,
    };

    TRY(check_request(request, operands, error));
    TRY(make_plan(request, &wanted, &sweep, error));
    sweep.stop = signals_catch();
    TRY(sweep_run(&sweep, error));
    if (signals_caught()) {
        tell_user("interrupted: the same command goes on from the points that are finished");
        return STATUS_OK;
    }
    if (!request->choice.quiet)
        sum_up(&sweep);
    if (sweep.failed)
        invocation->exit_status = exit_status_for(sweep.worst);
    return STATUS_OK;
}

const struct command sweep_command = {
    .name = "sweep",
    .usage = "sweep --trace FILE --vary KEY=VALUE,... [options]",
    .purpose = "Replay every combination of traces and settings that the database lacks",
    .options = options,
    .request_size = sizeof(struct sweep_request),
    .run = run,
};
