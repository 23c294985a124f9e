/* pmusim perf: the system's own perf, on the simulated machine's counters. */
#include "cli/run.h"
#include "perf/command/command.h"
#include "record/lineage.h"

#include <errno.h>
#include <unistd.h>

static const struct option_spec options[] = {
    { "--db", "FILE", OPTION_TEXT, CHOSEN(db), "The database to add each run to", "pmusim.db", 0 },
    MEASURING_OPTIONS,
    PROGRAM_OPTIONS(struct run_request),
    CLOCK_OPTION("The time that perf and the program see (default: simulated)"),
    { 0 },
};

static pid_t perf_process;

/* perf decides what a signal means. What the terminal sends, it gets too. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    const int saved = errno;

    (void)context;
    if (info->si_code <= 0)
        kill(perf_process, number);
    errno = saved;
}

static void pass_signals_to_perf(void)
{
    static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
    const struct sigaction action = { .sa_sigaction = pass_on, .sa_flags = SA_SIGINFO };

    for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
        struct sigaction before;

        if (!sigaction(numbers[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

/* After a failure perf's exec fails, so that it prints no counts. */
static enum status run_workloads(const struct run_request *request, struct perf *perf,
                                 struct invocation *invocation, struct error *error)
{
    struct perf_workload workload;
    enum status status = STATUS_OK;

    for (pass_signals_to_perf(); perf_await_workload(perf, &workload); pass_signals_to_perf()) {
        if (workload.writes_to_standard_error)
            dup2(STDERR_FILENO, STDOUT_FILENO);
        if (status == STATUS_OK)
            status = run_program(request, perf, &workload.words, invocation, error);
        perf_finish_workload(perf, status == STATUS_OK ? invocation->exit_status : -ECANCELED);
    }
    return status;
}

/* The options are checked now, and not only once perf has a workload. */
static enum status check_options(const struct run_request *request, struct invocation *invocation,
                                 struct error *error)
{
    struct replay_choice choice = request->choice;
    struct session session;
    enum status status;

    choice.db = ":memory:";
    status = session_open(&session, &choice, invocation, error);
    pmusim_free(session.machine);
    return status;
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    struct run_request *request = parsed;
    struct settings settings;
    char library[PATH_MAX];
    struct perf_command command = { .settings = &settings,
                                    .machine_name = request->choice.machine.name,
                                    .library = library,
                                    .words = operands };
    enum status status;

    if (!operands->count)
        return bad_input(error, "perf needs one of perf's commands, as in: pmusim perf stat ./app");
    ensure_standard_error();
    signal(SIGCHLD, SIG_DFL);
    request->choice.quiet = true;
    TRY(check_options(request, invocation, error));
    TRY(machine_choice_load(&request->choice.machine, &settings, error));
    TRY(run_find_mode(request, &command.mode, error));
    if (command.mode == MODE_SAMPLED)
        return bad_input(error, "perf needs counts as the run goes on, and sampled mode only "
                                "estimates them at its end; use timed or functional");
    TRY(record_find_part(PERF_LIBRARY_NAME, library, error));
    TRY(run_make_perf(request, true, &command.perf, error));
    status = perf_command_start(&command, error);
    perf_process = command.process;
    if (status == STATUS_OK)
        status = run_workloads(request, command.perf, invocation, error);
    invocation->exit_status = exit_status_of(perf_command_end(&command));
    return status;
}

const struct command perf_command = {
    .name = "perf",
    .usage = "perf [options] PERF-COMMAND...",
    .purpose = "Run the system's perf on simulated counters; exits as it did, or with 125",
    .options = options,
    .request_size = sizeof(struct run_request),
    .runs_program = true,
    .run = run,
};
