/* pmusim sweep: replays every combination of traces and settings into one database. */
#include "sweep/sweep.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "cli/words.h"
#include "machine/replay.h"
#include "machine/results.h"
#include "report/script.h"

#include <inttypes.h>

enum { EXIT_BAD_INPUT = 2, EXIT_FAILED = 3 };

struct sweep_request {
    struct text_list traces, variations, events, pins;
    struct machine_choice machine;
    const char *format, *db, *name, *mode, *region;
    uint64_t jobs, interval, skip, warmup, limit, seed;
    bool slurm, quiet;
};

#define AT(field) offsetof(struct sweep_request, field)
/* clang-format off */
static const struct option_spec options[] = {
    { "--trace", "FILE", OPTION_LIST, AT(traces),
      "A trace to replay, by itself, at every combination", NULL, 0 },
    { "--vary", "KEY=VALUE,...", OPTION_LIST, AT(variations),
      "A setting and its values, such as l2.size=512K,1M", NULL, 0 },
    { "--db", "FILE", OPTION_TEXT, AT(db),
      "The database to add the points to", "pmusim.db", 0 },
    { "--jobs", "N", OPTION_POSITIVE, AT(jobs),
      "Points at a time (default: 1, or on Slurm any number)", NULL, 0 },
    { "--slurm", NULL, OPTION_FLAG, AT(slurm),
      "Submit the points as a job array, and wait for them", NULL, 0 },
    { "--quiet", NULL, OPTION_FLAG, AT(quiet),
      "Show only failures and notices", NULL, 0 },
    { "--format", "NAME", OPTION_ONCE, AT(format),
      "The format of every trace (default: told from content)", NULL, 0 },
    { "--name", "TEXT", OPTION_TEXT, AT(name),
      "A label for the runs", NULL, 0 },
    MACHINE_OPTIONS(struct sweep_request),
    { "--event", "EVENT,...", OPTION_LIST, AT(events),
      "What to count or sample, or none", NULL, 'e' },
    { "--interval", "CYCLES", OPTION_POSITIVE, AT(interval),
      "Also store the changes in each interval", NULL, 0 },
    { "--skip", "N", OPTION_COUNT, AT(skip),
      "Drop each thread's first N instructions", NULL, 0 },
    { "--warmup", "N", OPTION_COUNT, AT(warmup),
      "Then warm the caches and predictors with N", NULL, 0 },
    { "--limit", "N", OPTION_POSITIVE, AT(limit),
      "Then measure at most N", NULL, 0 },
    { "--region", "NAME", OPTION_TEXT, AT(region),
      "Measure only inside this region", NULL, 0 },
    { "--pin", "THREAD=CORE,...", OPTION_LIST, AT(pins),
      "Place threads on cores", NULL, 0 },
    { "--mode", "MODE", OPTION_TEXT, AT(mode),
      "timed, lockstep or functional", "timed", 0 },
    { "--seed", "N", OPTION_COUNT, AT(seed),
      "The seed of every random choice", "1", 0 },
    { 0 },
};
/* clang-format on */

static const char heading[] = "    run          cycles    IPC     l2_misses  point";
static const char row_sql[] = "SELECT printf('%7d %15s %6s %13s  %s', run, grouped(cycles),"
                              " iif(ipc IS NULL, '-', printf('%.2f', ipc)), grouped(l2_misses), "
                              "?2) FROM sweep WHERE run = ?1";

/* The options from --format on are each replay's. Those of the machine go their own way. */
static bool is_passed_on(const struct option_spec *option)
{
    static const unsigned own[] = { AT(traces),       AT(variations),
                                    AT(db),           AT(jobs),
                                    AT(slurm),        AT(quiet),
                                    AT(machine.name), AT(machine.assignments) };

    for (size_t i = 0; i < ARRAY_LEN(own); i++) {
        if (option->offset == own[i])
            return false;
    }
    return true;
}

/* In the table's order, with counts in full, so that equal options are equal words. */
static enum status spell_options(const struct sweep_request *request, struct text_list *words,
                                 struct pool *pool, struct error *error)
{
    words->items = POOL_NEW(pool, const char *,
                            ARRAY_LEN(options) + request->events.count + request->pins.count);
    if (!words->items)
        return out_of_memory(error);
    for (const struct option_spec *option = options; option->name; option++) {
        const void *field = (const char *)request + option->offset;
        const struct text_list *list = field;
        const char *const *text = field;
        const uint64_t *count = field;

        if (!is_passed_on(option))
            continue;
        if (option->kind == OPTION_LIST) {
            for (size_t i = 0; i < list->count; i++)
                words->items[words->count++] =
                    words_format(pool, "%s=%s", option->name, list->items[i]);
        } else if (option->kind == OPTION_TEXT || option->kind == OPTION_ONCE) {
            if (*text)
                words->items[words->count++] = words_format(pool, "%s=%s", option->name, *text);
        } else if (*count || option->fallback) {
            words->items[words->count++] = words_format(pool, "%s=%" PRIu64, option->name, *count);
        }
    }
    return pool->exhausted ? out_of_memory(error) : STATUS_OK;
}

static enum status check_request(struct sweep_request *request, const struct text_list *operands,
                                 struct error *error)
{
#define X(id, name) name,
    static const char *const mode_names[] = { REPLAY_MODES(X) };
#undef X
    size_t mode;

    if (operands->count)
        return bad_input(error,
                         "unexpected '%s'; give each trace its own --trace, and separate "
                         "the values of --vary with commas alone",
                         operands->items[0]);
    if (!request->traces.count)
        return bad_input(error, "nothing to replay: use --trace FILE, or see --help");
    TRY(options_choose("a mode", request->mode, mode_names, MODE_COUNT, &mode, error));
    request->mode = mode_names[mode];
    return STATUS_OK;
}

static void on_wait(const char *path)
{
    tell_user("%s: waiting for another program to finish writing", path);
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
    struct sweep_request *request = parsed;
    struct plan_request wanted = { .traces = request->traces,
                                   .variations = request->variations,
                                   .machine = request->machine,
                                   .format = request->format };
    struct sweep sweep = {
        .merge = { .target = { .path = request->db, .on_wait = on_wait },
                   .schema = { result_tables, result_views } },
        .jobs = request->jobs,
        .on_slurm = request->slurm,
        .quiet = request->quiet,
        .pool = &invocation->pool,
        .tell = tell_user,
        .on_finished = on_finished,
    };

    TRY(check_request(request, operands, error));
    TRY(spell_options(request, &wanted.options, sweep.pool, error));
    TRY(plan_make(&sweep.plan, &wanted, sweep.pool, error));
    sweep.stop = signals_catch();
    TRY(sweep_run(&sweep, error));
    if (signals_caught()) {
        tell_user("interrupted: the same command goes on from the points that are finished");
        return STATUS_OK;
    }
    if (!request->quiet)
        sum_up(&sweep);
    if (sweep.failed)
        invocation->exit_status = sweep.worst == STATUS_BAD_INPUT ? EXIT_BAD_INPUT : EXIT_FAILED;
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
