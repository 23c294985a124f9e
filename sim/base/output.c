#include "base/output.h"

#include "base/bits.h"
#include "base/native_magic.h"
#include "base/path.h"
#include "base/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 100, POLLS_AFTER_STOP = 10, LONGEST_MAGIC = 16 };

static enum status cannot_write(const struct output *output, enum status status,
                                struct error *error)
{
    error_set(error, status, "cannot write %s: %s", output->path, strerror(errno));
    return status;
}

static bool starts_with(const char *path, const char *magic, size_t size)
{
    char start[LONGEST_MAGIC];
    struct stat facts;
    int fd = !stat(path, &facts) && S_ISREG(facts.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool matches;

    if (fd < 0)
        return false;
    matches = read(fd, start, sizeof start) >= (ssize_t)size && !memcmp(start, magic, size);
    close(fd);
    return matches;
}

/* Any of SQLite's counts: the mark of a new pmusim database may still be in its log. */
static bool is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";

    return starts_with(path, magic, sizeof magic);
}

/* Only its name tells a text or a packed trace from other files, as in app.trace.xz. */
static bool is_trace(const char *path)
{
    struct stat facts;

    return starts_with(path, NATIVE_MAGIC, sizeof NATIVE_MAGIC - 1) ||
           (!fnmatch("*.?(champsim)trace?(.gz|.xz|.zst|.bz2)", basename(path), FNM_EXTMATCH) &&
            !stat(path, &facts) && S_ISREG(facts.st_mode) && facts.st_size);
}

/* SQLite keeps its newest rows in these files, and deletes any other file of such a name. */
static bool belongs_to_database(const char *path)
{
    static const char *const endings[] = { "-wal", "-shm", "-journal" };
    const char *ending = strrchr(path, '-');
    char database[PATH_MAX];

    for (size_t i = 0; ending && i < ARRAY_LEN(endings); i++) {
        if (!strcmp(ending, endings[i])) {
            snprintf(database, sizeof database, "%.*s", (int)(ending - path), path);
            return is_database(database);
        }
    }
    return false;
}

static enum status refuse_database(const struct output *output, struct error *error)
{
    if (is_database(output->final_path))
        return bad_input(error, "%s is a database, which is never replaced; name another file",
                         output->path);
    if (belongs_to_database(output->final_path))
        return bad_input(error, "%s is part of a database; name another file", output->path);
    return STATUS_OK;
}

/* Calls `claim` with one name after another beside the final file, so that renaming is atomic. */
static bool name_draft(struct output *output, mode_t mode, bool (*claim)(struct output *, mode_t))
{
    struct path folder = path_folder(output->final_path);

    errno = EEXIST;
    for (unsigned attempt = 0; errno == EEXIST; attempt++) {
        if (snprintf(output->draft_path, PATH_MAX, "%s/pmusim-%u.part", folder.text, attempt) >=
            PATH_MAX)
            errno = ENAMETOOLONG;
        else if (claim(output, mode))
            return true;
    }
    output->draft_path[0] = '\0';
    return false;
}

static bool create_named(struct output *output, mode_t mode)
{
    output->fd = open(output->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return output->fd >= 0;
}

static bool link_nameless(struct output *output, mode_t mode)
{
    (void)mode;
    return !linkat(AT_FDCWD, path_of_descriptor(output->fd).text, AT_FDCWD, output->draft_path,
                   AT_SYMLINK_FOLLOW);
}

/* The draft has no name where the file system allows, so that a kill leaves nothing behind. */
static enum status open_draft(struct output *output, bool replaces, mode_t mode,
                              struct error *error)
{
    /* One that cannot be read might be a database. */
    if (replaces && access(output->final_path, R_OK | W_OK))
        return cannot_write(output, STATUS_BAD_INPUT, error);
    if (replaces)
        mode = S_IRUSR | S_IWUSR;
    output->is_draft = true;
    output->fd = open(path_folder(output->final_path).text, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (output->fd < 0 && !name_draft(output, mode, create_named)) {
        cannot_write(output, STATUS_BAD_INPUT, error);
        if (replaces)
            error_append(error, " (the new file is first made in the same folder)");
        return STATUS_BAD_INPUT;
    }
    if (replaces && !readers_copy(output->final_path, output->fd))
        return cannot_write(output, STATUS_FAILED, error);
    return STATUS_OK;
}

static enum status open_path(struct output *output, const char *path, mode_t mode,
                             bool may_replace_trace, struct error *error)
{
    struct stat facts;
    bool exists = !stat(path, &facts);
    int descriptor;

    *output = (struct output){ .path = path, .fd = -1 };
    if ((!exists && errno != ENOENT) || !path_resolve(path, output->final_path, &descriptor))
        return cannot_write(output, STATUS_BAD_INPUT, error);
    TRY(refuse_database(output, error));
    if (descriptor >= 0)
        return output_adopt(output, path, descriptor, error);
    if (!may_replace_trace && is_trace(output->final_path))
        return bad_input(error, "%s is a trace, and this would replace it; name another file",
                         path);
    if (!exists || S_ISREG(facts.st_mode))
        return open_draft(output, exists, mode, error);
    output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return output->fd < 0 ? cannot_write(output, STATUS_BAD_INPUT, error) : STATUS_OK;
}

enum status output_open(struct output *output, const char *path, mode_t mode, struct error *error)
{
    return open_path(output, path, mode, false, error);
}

enum status output_open_trace(struct output *output, const char *path, struct error *error)
{
    return open_path(output, path, OUTPUT_USUAL_MODE, true, error);
}

enum status output_adopt(struct output *output, const char *name, int fd, struct error *error)
{
    *output = (struct output){ .path = name, .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0) };
    return output->fd < 0 ? cannot_write(output, STATUS_FAILED, error) : STATUS_OK;
}

/* The signal may come to another thread, so this one has to look for it. */
static enum status await_room(const struct output *output, struct error *error)
{
    struct pollfd wanted = { .fd = output->fd, .events = POLLOUT };

    for (unsigned polls = 0; poll(&wanted, 1, POLL_MILLISECONDS) <= 0;) {
        if (__atomic_load_n(output->stop, __ATOMIC_RELAXED) && ++polls == POLLS_AFTER_STOP)
            return failure(error, "interrupted while nothing was reading %s", output->path);
    }
    return STATUS_OK;
}

enum status output_write(struct output *output, const void *bytes, size_t size, struct error *error)
{
    bool may_stall = output->stop && !output->is_draft;

    for (size_t done = 0; done < size;) {
        ssize_t written;

        if (may_stall)
            TRY(await_room(output, error));
        /* A pipe that has room takes PIPE_BUF bytes without blocking. */
        written = write(output->fd, (const char *)bytes + done,
                        may_stall ? min_u64(size - done, PIPE_BUF) : size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return cannot_write(output, STATUS_FAILED, error);
    }
    return STATUS_OK;
}

/* Picks the first free name of FILE.interrupted, FILE.interrupted2 and so on. */
static void set_aside(struct output *output)
{
    size_t length = strlen(output->final_path);
    struct stat facts;

    if (stat(output->final_path, &facts) || !facts.st_size)
        return;
    output->is_set_aside = true;
    for (unsigned number = 1; number == 1 || !lstat(output->final_path, &facts); number++)
        snprintf(output->final_path + length, PATH_MAX - length, ".interrupted%.0u",
                 number == 1 ? 0 : number);
}

enum status output_publish(struct output *output, struct error *error)
{
    if (!output->is_draft)
        return STATUS_OK;
    if (output->is_cut_short)
        set_aside(output);
    if (fdatasync(output->fd))
        return cannot_write(output, STATUS_FAILED, error);
    TRY(refuse_database(output, error)); /* again: one may have been made meanwhile */
    if ((!output->draft_path[0] && !name_draft(output, 0, link_nameless)) ||
        rename(output->draft_path, output->final_path))
        return cannot_write(output, STATUS_FAILED, error);
    output->draft_path[0] = '\0';
    return STATUS_OK;
}

void output_close(struct output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    if (output->draft_path[0])
        unlink(output->draft_path);
}

enum status output_save(const char *path, const char *text, struct error *error)
{
    struct output output;
    enum status status = output_open(&output, path, OUTPUT_USUAL_MODE, error);

    if (status == STATUS_OK)
        status = output_write(&output, text, strlen(text), error);
    if (status == STATUS_OK)
        status = output_publish(&output, error);
    output_close(&output);
    return status;
}
