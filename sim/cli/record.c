/* pmusim record: runs a program and writes its trace. */
#include "cli/record.h"

#include "base/bits.h"
#include "cli/machine_options.h"
#include "trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

struct record_request {
    const char *output;
    uint64_t skip, limit;
    struct machine_choice machine;
    struct program_choice program;
};

#define AT(field) offsetof(struct record_request, field)

/* clang-format off */
static const struct option_spec options[] = {
    { "--output", "FILE", OPTION_ONCE, AT(output),
      "The trace to write", NULL, 'o' },
    { "--skip", "N", OPTION_COUNT, AT(skip),
      "Leave out each thread's first N instructions", NULL, 0 },
    { "--limit", "N", OPTION_POSITIVE, AT(limit),
      "Then keep at most N. The program still runs to its end", NULL, 0 },
    MACHINE_OPTIONS(struct record_request),
    PROGRAM_OPTIONS(struct record_request),
    { 0 },
};
/* clang-format on */

static volatile sig_atomic_t program, pending_signal, stop_signal;

/* What the terminal or the kernel sends needs no passing on: the program gets its own. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    int saved = errno;

    (void)context;
    if (number != SIGUSR1 && number != SIGUSR2 && number != SIGPIPE &&
        (!program || info->si_pid != program))
        __atomic_store_n(&stop_signal, number, __ATOMIC_RELAXED); /* other host threads read it */
    if (!program)
        pending_signal = number;
    else if (number != SIGPIPE && info->si_code <= 0 && info->si_pid != program)
        kill(program, number);
    errno = saved;
}

/* The program decides what a signal means. Whatever ends it, its trace is then finished. */
static void pass_signals_on(void)
{
    static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE };
    const struct sigaction action = { .sa_sigaction = pass_on,
                                      .sa_flags = SA_SIGINFO | SA_RESTART };

    for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
        struct sigaction before;

        /* An ignored signal stays ignored, for the program to inherit. */
        sigaction(numbers[i], NULL, &before);
        if (before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
    /* While this one is ignored, the kernel throws the program's exit status away. */
    signal(SIGCHLD, SIG_DFL);
}

/* Without one, Valgrind cannot load the program, and notices would be written into the trace. */
void ensure_standard_error(void)
{
    int null = fcntl(STDERR_FILENO, F_GETFD) < 0 ? open("/dev/null", O_WRONLY) : -1;

    if (null >= 0 && null != STDERR_FILENO) {
        dup2(null, STDERR_FILENO);
        close(null);
    }
}

static void follow(pid_t process)
{
    program = process;
    if (process && pending_signal)
        kill(process, pending_signal);
}

static void tell_notice(const char *text)
{
    tell_user("%s", text);
}

enum status program_prepare(const struct program_choice *choice,
                            const struct machine_choice *machine, const struct text_list *operands,
                            struct pool *pool, struct record_options *recording,
                            struct error *error)
{
    struct settings settings;

    TRY(machine_choice_load(machine, &settings, error));
    *recording = (struct record_options){
        .arguments = operands->items,
        .argument_count = operands->count,
        .command = text_list_quote_for_shell(pool, operands),
        .variables = choice->variables.items,
        .variable_count = choice->variables.count,
        .functions = choice->functions.items,
        .function_count = choice->functions.count,
        .machine = shown_machine_of(&settings),
        .repeatable = choice->repeatable,
        .inherit_environment = choice->inherit_environment,
        .paused = choice->paused,
        .ignores_heap = !settings.profile.enable,
        .stop = &stop_signal,
        .on_start = pass_signals_on,
        .on_process = follow,
    };
    return recording->command ? STATUS_OK : out_of_memory(error);
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    const struct record_request *request = parsed;
    struct record_options recording;
    enum status status;

    if (!operands->count || !request->output)
        return bad_input(error, "record needs %s, as in: pmusim record -o app.trace -- ./app",
                         operands->count ? "-o FILE" : "a program");
    if (!strcmp(request->output, "-"))
        return bad_input(error, "standard output is the program's; give -o the name of a file");
    ensure_standard_error();
    TRY(program_prepare(&request->program, &request->machine, operands, &invocation->pool,
                        &recording, error));
    recording.output = request->output;
    recording.ignores_heap = false;
    recording.skip = request->skip;
    recording.limit = request->limit;
    recording.on_notice = tell_notice;
    status = record(&recording, &invocation->exit_status, error);
    if (status == STATUS_OK || !stop_signal)
        return status;
    tell_user("%s", error->message);
    invocation->exit_status = EXIT_SIGNAL_BASE + stop_signal;
    return STATUS_OK;
}

const struct command record_command = {
    .name = "record",
    .usage = "record -o FILE [options] -- PROGRAM [ARGUMENTS]",
    .purpose = "Run a program and write its trace; exits as it did, or with 125",
    .options = options,
    .request_size = sizeof(struct record_request),
    .runs_program = true,
    .run = run,
};
