/* Picks the command, and turns its outcome into a message and an exit status. */
#include "config.h"

#include "base/bits.h"
#include "base/nearest.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "report/printable.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { EXIT_NOT_RUN = 125 };

/* The first is the one that needs no name. */
static const struct command *const commands[] = {
    &replay_command, &record_command, &run_command,       &perf_command, &report_command,
    &whatif_command, &diff_command,   &sweep_command,     &mix_command,  &merge_command,
    &trace_command,  &list_command,   &calibrate_command,
};

void tell_user(const char *format, ...)
{
    char message[2 * sizeof(struct error)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("pmusim: ", stderr);
    printable_write(stderr, message, PRINTABLE_LINES);
    fputc('\n', stderr);
}

unsigned terminal_width(void)
{
    enum { NARROWEST = 80, USUAL = 120, WIDEST = 100000 };
    const char *columns = getenv("COLUMNS");
    uint64_t width = columns ? strtoull(columns, NULL, 10) : 0;
    struct winsize size;

    if (!width && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        width = size.ws_col;
    return width ? (unsigned)min_u64(max_u64(width, NARROWEST), WIDEST) : USUAL;
}

void tell_of_waiting(const char *path)
{
    tell_user("%s: waiting for another program to finish writing", path);
}

static void write_help(const struct command *command)
{
    printf("Usage: pmusim %s\n%s.\n\nOptions:\n", command->usage, command->purpose);
    options_write_help(command->options, stdout);
    if (command->name)
        return;
    puts("\nN and CYCLES may be written like 10M or 2e9.\n\nOther commands, each with its --help:");
    for (size_t i = 1; i < ARRAY_LEN(commands); i++)
        printf("  pmusim %s\n      %s\n", commands[i]->usage, commands[i]->purpose);
    puts("\nExit status: 0 done, 1 diff found a regression, 2 bad usage or input, 3 any other\n"
         "failure, 128+n on signal n.");
}

static enum status find_command(const char *word, const struct command **found, struct error *error)
{
    struct nearest nearest = { .wanted = word };

    for (size_t i = 1; i < ARRAY_LEN(commands); i++) {
        if (!strcmp(word, commands[i]->name)) {
            *found = commands[i];
            return STATUS_OK;
        }
        nearest_offer(&nearest, commands[i]->name);
    }
    if (!strcmp(word, "help") || !strcmp(word, "version"))
        return bad_input(error, "unknown command '%s'; use pmusim --%s", word, word);
    if (strpbrk(word, "./") || !access(word, F_OK))
        return bad_input(error, "'%s' is not a command; to replay it, use --trace %s", word, word);
    return bad_input(error, "unknown command '%s'; the nearest is %s, and --help lists them all",
                     word, nearest.best);
}

static enum status dispatch(struct invocation *invocation, const struct command **found,
                            struct error *error)
{
    const struct command *command;
    struct text_list *arguments = &invocation->arguments;
    struct parsed_arguments parsed;
    void *request;

    if (arguments->count && arguments->items[0][0] != '-') {
        TRY(find_command(arguments->items[0], found, error));
        arguments->items++;
        arguments->count--;
    }
    command = *found;
    request = pool_alloc(&invocation->pool, 1, command->request_size);
    if (!request)
        return out_of_memory(error);
    TRY(options_parse(command->options, arguments, command->runs_program, &invocation->pool,
                      request, &parsed, error));
    if (parsed.wants_help)
        write_help(command);
    else if (parsed.wants_version)
        puts(PACKAGE_STRING);
    else
        TRY(command->run(request, &parsed.operands, invocation, error));

    if (fflush(stdout) || ferror(stdout))
        return failure(error, "cannot write to standard output: %s", strerror(errno));
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    struct invocation invocation = {
        .words = { (const char **)argv, (size_t)argc },
        .arguments = { (const char **)argv + 1, argc ? (size_t)argc - 1 : 0 },
    };
    const struct command *command = commands[0];
    struct error error = { 0 };
    enum status status;

    setvbuf(stderr, NULL, _IOLBF, 0); /* so that the messages of parallel runs do not mingle */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which would take a lock for each allocation */
    signals_survive_size_limit();
    status = dispatch(&invocation, &command, &error);
    pool_free(&invocation.pool);
    if (status != STATUS_OK)
        tell_user("%s", error.message);
    if (status != STATUS_OK && command->runs_program)
        return EXIT_NOT_RUN;
    if (invocation.exit_status)
        return invocation.exit_status;
    if (signals_caught())
        return EXIT_SIGNAL_BASE + signals_caught();
    return exit_status_for(status);
}
