#include "sweep/trials.h"

#include "base/temporary.h"
#include "base/text.h"
#include "db/file.h"
#include "db/query.h"
#include "sweep/child.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct runner {
    struct trials *trials;
    char program[PATH_MAX], folder[PATH_MAX];
};

struct trial_file {
    char path[PATH_MAX + 64];
};

static struct trial_file file_of(const struct runner *runner, size_t index, const char *ending)
{
    struct trial_file file;

    snprintf(file.path, sizeof file.path, "%s/%zu.%s", runner->folder, index, ending);
    return file;
}

static enum status start(struct runner *runner, size_t index, struct error *error)
{
    struct trials *trials = runner->trials;
    const char *own[] = { pool_printf(trials->pool, "--ideal=%s", trials->items[index].ideal),
                          pool_printf(trials->pool, "--db=%s", file_of(runner, index, "db").path),
                          "--set=profile.enable=off", "--quiet", NULL };
    size_t shared = trials->options.count;
    const char **words = pool_alloc(trials->pool, 1, (1 + shared) * sizeof *words + sizeof own);

    if (trials->pool->exhausted)
        return out_of_memory(error);
    words[0] = "pmusim";
    memcpy(mempcpy(words + 1, trials->options.items, shared * sizeof *words), own, sizeof own);
    return child_start(runner->program, words, (const char *const *)environ,
                       file_of(runner, index, "log").path, &trials->items[index].child, error);
}

static enum status finish(struct runner *runner, size_t index, int wait_status, struct error *error)
{
    struct trial *trial = &runner->trials->items[index];
    struct trial_file name = file_of(runner, index, "db");
    struct db_file file = { .path = name.path };
    enum status status = child_outcome(wait_status, file_of(runner, index, "log").path, error);

    trial->child = 0;
    if (*runner->trials->stop)
        return STATUS_OK;
    if (status == STATUS_OK)
        status = db_file_read(&file, error);
    if (status == STATUS_OK)
        status = db_integer(file.connection, &trial->cycles, error, "SELECT cycles FROM runs");
    db_file_close(&file);
    return status ? error_locate(error, "the replay with --ideal %s", trial->ideal) : STATUS_OK;
}

static enum status keep_busy(struct runner *runner, struct error *error)
{
    const struct trials *trials = runner->trials;

    for (size_t started = 0, finished = 0; finished < trials->count && !*trials->stop;) {
        int wait_status;
        pid_t child;

        while (started < trials->count && started - finished < trials->jobs)
            TRY(start(runner, started++, error));
        child = child_wait(-1, trials->stop, &wait_status);
        if (child < 0)
            return failure(error, "cannot wait for a replay: %s", strerror(errno));
        for (size_t i = 0; child && i < started; i++) {
            if (trials->items[i].child == child) {
                TRY(finish(runner, i, wait_status, error));
                finished++;
            }
        }
    }
    return STATUS_OK;
}

enum status trials_run(struct trials *trials, struct error *error)
{
    static const char *const endings[] = { "db", "db-wal", "db-shm", "db-journal", "log" };
    struct runner runner = { .trials = trials };
    enum status status;

    if (!realpath("/proc/self/exe", runner.program))
        return failure(error, "cannot find pmusim's own file: %s", strerror(errno));
    TRY(temporary_create_folder(runner.folder, error));
    status = keep_busy(&runner, error);
    for (size_t i = 0; i < trials->count; i++) {
        if (trials->items[i].child > 0)
            child_kill(trials->items[i].child);
        for (size_t n = 0; n < sizeof endings / sizeof *endings; n++)
            unlink(file_of(&runner, i, endings[n]).path);
    }
    rmdir(runner.folder);
    return status;
}
