/*
 * The tool is run directly. Valgrind's own launcher, and the script that Debian puts around it,
 * would only add to the program's environment.
 */
#include "record/launch.h"

#include "config.h"

#include "base/bits.h"
#include "base/path.h"
#include "base/same_file.h"
#include "base/text.h"
#include "perf/subsystem.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOOL_NAME "pmusim-amd64-linux"

/* Beside pmusim in a build folder; else in an installed tree, which may have been moved. */
enum status record_find_part(const char *name, char *path, struct error *error)
{
    static const char *const places[] = { "", "/../libexec/pmusim" };
    char folder[PATH_MAX - 64] = "";

    if (!HAVE_RECORDER)
        return failure(error, "this pmusim cannot record: it was built without a Valgrind for "
                              "x86-64 Linux that the recorder works with");
    if (readlink("/proc/self/exe", folder, sizeof folder - 1) > 0)
        *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < ARRAY_LEN(places); i++) {
        snprintf(path, PATH_MAX, "%s%s/%s", folder, places[i], name);
        if (access(path, X_OK) == 0)
            return STATUS_OK;
    }
    snprintf(path, PATH_MAX, "%s/%s", PKGLIBEXECDIR, name);
    if (access(path, X_OK) != 0)
        return failure(error, "cannot find the recording tool: %s: %s", path, strerror(errno));
    return STATUS_OK;
}

/* 0, or the reason why not. */
static int can_run(const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0 || access(path, R_OK | X_OK) != 0)
        return errno;
    return S_ISDIR(file.st_mode) ? EISDIR : 0;
}

static enum status find_program(const char *name, char *path, struct error *error)
{
    const char *search = getenv("PATH");
    int cause;

    if (strchr(name, '/')) {
        /* Valgrind would take a leading dash for an option. */
        snprintf(path, PATH_MAX, "%s%s", name[0] == '-' ? "./" : "", name);
        cause = can_run(path);
        return cause ? bad_input(error, "cannot run %s: %s", name, strerror(cause)) : STATUS_OK;
    }
    for (const char *folder = search ? search : "/usr/bin:/bin";; folder++) {
        int length = (int)strcspn(folder, ":");

        snprintf(path, PATH_MAX, "%.*s%s/%s", length, folder, length ? "" : ".", name);
        if (!can_run(path))
            return STATUS_OK;
        folder += length;
        if (!*folder)
            break;
    }
    error_set(error, STATUS_BAD_INPUT, "cannot run %s: it is not on the PATH", name);
    if (!can_run(name))
        error_append(error, "; for the one in this folder, write ./%s", name);
    return STATUS_BAD_INPUT;
}

/* A script's interpreter is given the script's path. Any other program gets the name as typed. */
static enum status check_kind(struct launch *launch, const char *typed, struct error *error)
{
    const char *path = launch->program;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr header;
    bool is_elf = fd >= 0 && read(fd, &header, sizeof header) == sizeof header &&
                  !memcmp(header.e_ident, ELFMAG, SELFMAG);

    if (fd >= 0)
        close(fd);
    if (is_elf && (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64))
        return bad_input(error, "cannot record %s: it is not an x86-64 program", path);
    launch->name = is_elf ? typed : path;
    return STATUS_OK;
}

static enum status check_output(const struct launch *launch, const struct record_options *options,
                                struct error *error)
{
    const char *output = options->output ? options->output : options->pipeline;
    const char *option = options->output ? "-o" : "--pipeline";
    struct stat facts;

    if (!output || stat(output, &facts) || !S_ISREG(facts.st_mode))
        return STATUS_OK;
    if (same_file(output, launch->program) || same_file(output, launch->script))
        return bad_input(error, "%s %s would replace the program with its %s", option, output,
                         options->output ? "trace" : "log");
    if (same_file(output, path_of_descriptor(STDIN_FILENO).text))
        return bad_input(error, "%s %s would replace the program's standard input", option, output);
    for (size_t i = 1; i < options->argument_count; i++) {
        const char *word = options->arguments[i], *equals = strchr(word, '=');

        if (same_file(output, word) || (equals && same_file(output, equals + 1)))
            return bad_input(error, "%s %s would replace a file that the program is given", option,
                             output);
    }
    return STATUS_OK;
}

/* `#!/usr/bin/env NAME` means the user's NAME, which the fixed PATH may not lead to. */
static enum status bypass_env(struct launch *launch, struct error *error)
{
    FILE *file = fopen(launch->program, "re");
    char line[sizeof launch->interpreter], *name = launch->interpreter, more;
    bool uses_env = file && fgets(line, sizeof line, file) &&
                    sscanf(line, "#! /usr/bin/env%*[ \t]%255s %c", name, &more) == 1;

    if (file)
        fclose(file);
    if (!uses_env)
        return STATUS_OK;
    memcpy(launch->script, launch->program, sizeof launch->script);
    return find_program(name, launch->program, error);
}

enum status launch_prepare(struct launch *launch, const struct record_options *options,
                           struct error *error)
{
    *launch = (struct launch){ 0 };
    TRY(record_find_part(TOOL_NAME, launch->tool, error));
    TRY(find_program(options->arguments[0], launch->program, error));
    TRY(bypass_env(launch, error));
    TRY(check_output(launch, options, error));
    if (!launch->script[0])
        return check_kind(launch, options->arguments[0], error);
    /* An interpreter may look for itself by argv[0], on a PATH that is no longer the user's. */
    return check_kind(launch,
                      options->repeatable || options->variable_count ? launch->program
                                                                     : launch->interpreter,
                      error);
}

static struct shown_text machine_option(const struct shown_machine *machine)
{
    struct shown_text option = { "--machine" };
    uint64_t numbers[SHOWN_NUMBERS];

    memcpy(numbers, machine, sizeof numbers);
    for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
        TEXT_APPEND(option.text, "%c%" PRIu64, i ? ',' : '=', numbers[i]);
    return option;
}

/* 0, or the reason why not. The tool puts the descriptor out of the program's reach. */
static int spawn(struct launch *launch, const struct record_options *options,
                 const char *const *environment, int hub_fd)
{
    char hub_option[32], threads_option[32];
    char program_option[PATH_MAX + 16], name_option[PATH_MAX + 16];
    const struct shown_text machine = machine_option(&options->machine);
    const char *const head[] = {
        launch->tool,
        "--tool=pmusim",
        "--command-line-only=yes",
        "--quiet",
        "--vgdb=no",
        "--fair-sched=yes",
        threads_option,
        hub_option,
        options->function_count ? "--follow-stack=yes" : "--follow-stack=no",
        options->ignores_heap ? "--follow-heap=no" : "--follow-heap=yes",
        !options->perf                   ? "--perf=000"
        : perf_shows_time(options->perf) ? "--perf=110"
                                         : "--perf=100",
        machine.text,
        options->repeatable ? "--inherited=1" : "--inherited=0",
        program_option,
        name_option,
        launch->program,
        launch->script,
    };
    const size_t head_count = ARRAY_LEN(head) - !launch->script[0];
    const char **arguments = calloc(head_count + options->argument_count, sizeof *arguments);
    int cause;

    if (!arguments)
        return ENOMEM;
    sprintf(hub_option, "--hub-fd=%d", hub_fd);
    snprintf(program_option, sizeof program_option, "--program=%s", launch->program);
    snprintf(name_option, sizeof name_option, "--name=%s", launch->name);
    sprintf(threads_option, "--max-threads=%d", WIRE_MAX_THREADS + 1);
    memcpy(mempcpy(arguments, head, head_count * sizeof *head), options->arguments + 1,
           (options->argument_count - 1) * sizeof *arguments);
    cause = posix_spawn(&launch->process, launch->tool, NULL, NULL, (char *const *)arguments,
                        (char *const *)environment);
    free(arguments);
    if (!cause && (cause = keeper_start(&launch->keeper, launch->process))) {
        kill(launch->process, SIGKILL);
        waitpid(launch->process, NULL, 0);
    }
    return cause;
}

enum status launch_start(struct launch *launch, const struct record_options *options,
                         const char *const *environment, struct error *error)
{
    int far_end, cause = hub_open(&launch->hub, &far_end);

    if (!cause)
        cause = spawn(launch, options, environment, far_end);
    launch->hub.command = launch->process;
    launch->hub.perf = options->perf;
    if (far_end >= 0)
        close(far_end);
    if (!cause)
        return STATUS_OK;
    hub_close(&launch->hub);
    if (cause == EFBIG)
        return failure(error,
                       "cannot record: the limit on the size of files (ulimit -f) is too low");
    return failure(error, "cannot start the recording tool %s: %s", launch->tool, strerror(cause));
}

int launch_wait(struct launch *launch)
{
    int status = 0;

    hub_close(&launch->hub);
    while (waitpid(launch->process, &status, 0) < 0 && errno == EINTR)
        continue;
    keeper_dismiss(&launch->keeper);
    return status;
}
