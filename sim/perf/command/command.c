#include "perf/command/command.h"

#include "base/temporary.h"
#include "base/text.h"
#include "machine/machine.h"
#include "perf/client/calls.h"
#include "perf/command/files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void discard_row(struct sink *sink, const struct table *table, const struct value *row)
{
    (void)sink, (void)table, (void)row;
}

static enum status build_idle_machine(struct perf_command *command, struct error *error)
{
    static struct sink nowhere = { .add_row = discard_row };
    static struct stream no_ops;
    static struct trace_thread thread = { &no_ops, ANY_CORE, 0 };
    struct settings settings = *command->settings;

    if (!(command->no_trace = trace_new("perf")))
        return out_of_memory(error);
    command->no_trace->features = TRACE_EVERYTHING | TRACE_KERNEL_LOG;
    command->no_trace->threads = &thread;
    command->no_trace->thread_count = 1;
    settings.profile.enable = false;
    TRY(machine_build(&command->idle_machine, &settings,
                      &(struct replay_options){ .mode = command->mode }, &command->no_trace, 1,
                      &nowhere, error));
    perf_describe(command->perf, &command->idle_machine->wiring);
    return STATUS_OK;
}

static bool is_variable(const char *variable, const char *name)
{
    return !strncmp(variable, name, strlen(name)) && variable[strlen(name)] == '=';
}

/*
 * The library goes by a descriptor, since LD_PRELOAD cannot name a path with a space. A processor
 * that perf does not know keeps it from listing the host's events. NULL when out of memory.
 */
static char **make_environment(const struct perf_command *command, int socket, int library,
                               struct pool *pool)
{
    const char *preloaded = getenv("LD_PRELOAD");
    size_t count = 0;
    char **variables;

    while (environ[count])
        count++;
    if (!(variables = POOL_NEW(pool, char *, count + 6)))
        return NULL;
    count = 0;
    variables[count++] = pool_printf(pool, "LD_PRELOAD=/proc/self/fd/%d%s%s", library,
                                     preloaded ? ":" : "", preloaded ? preloaded : "");
    variables[count++] = pool_printf(pool, PERF_SETUP_VARIABLE "=%d %d %d %u %s", socket, library,
                                     perf_shows_time(command->perf),
                                     perf_hardware(command->perf)->cores, command->folder);
    variables[count++] = pool_printf(pool, "SYSFS_PATH=%s/sys", command->folder);
    variables[count++] = pool_printf(pool, "TRACEFS_PATH=%s", command->folder);
    variables[count++] = pool_printf(pool, "PERF_CPUID=pmusim-0-0-0");
    for (char **own = environ; *own; own++)
        if (!is_variable(*own, "LD_PRELOAD"))
            variables[count++] = *own;
    return pool->exhausted ? NULL : variables;
}

/* 0, or the reason why not. */
static int spawn(struct perf_command *command, int socket, int library)
{
    const struct text_list *words = command->words;
    struct pool pool = { 0 };
    char **variables = make_environment(command, socket, library, &pool);
    const char **arguments = POOL_NEW(&pool, const char *, words->count + 2);
    int cause = ENOMEM;

    if (variables && arguments) {
        arguments[0] = "perf";
        memcpy(arguments + 1, words->items, words->count * sizeof *arguments);
        cause = posix_spawnp(&command->process, "perf", NULL, NULL, (char *const *)arguments,
                             variables);
    }
    pool_free(&pool);
    return cause;
}

static enum status start_perf(struct perf_command *command, int library, struct error *error)
{
    const char *name = command->words->items[0];
    int ends[2], cause;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
        return failure(error, "cannot start perf: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    cause = spawn(command, ends[1], library);
    close(ends[1]);
    perf_admit_outsider(command->perf, ends[0], command->process,
                        !strcmp(name, "mem") || !strcmp(name, "c2c"));
    if (cause == ENOENT)
        return failure(error, "perf is not on the PATH; Debian has it in the package linux-perf, "
                              "and Ubuntu in linux-tools-generic");
    return cause ? failure(error, "cannot start perf: %s", strerror(cause)) : STATUS_OK;
}

enum status perf_command_start(struct perf_command *command, struct error *error)
{
    enum status status;
    int library;

    TRY(build_idle_machine(command, error));
    TRY(temporary_create_folder(command->folder, error));
    TRY(perf_files_write(command->folder, perf_hardware(command->perf), command->machine_name,
                         error));
    if ((library = open(command->library, O_RDONLY)) < 0)
        return failure(error, "cannot open %s: %s", command->library, strerror(errno));
    status = start_perf(command, library, error);
    close(library);
    return status;
}

int perf_command_end(struct perf_command *command)
{
    int status = 0;

    perf_free(command->perf);
    while (command->process && waitpid(command->process, &status, 0) < 0 && errno == EINTR)
        continue;
    machine_free(command->idle_machine);
    trace_close(command->no_trace);
    if (*command->folder)
        perf_files_remove(command->folder);
    return status;
}
