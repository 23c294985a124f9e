#include "sweep/folder.h"

#include "base/same_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WAIT_MICROSECONDS = 20000, WAITS_BEFORE_TELLING = 50, OPEN_FOLDERS = 4 };

static enum status make_and_open(struct folder *folder, const char *path, struct error *error)
{
    do {
        if (mkdir(path, 0777) && errno != EEXIST)
            break;
        if (realpath(path, folder->path) &&
            (folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0)
            return STATUS_OK;
    } while (errno == ENOENT && readlink(path, &(char){ 0 }, 1) < 0); /* it was just released */
    return failure(error, "cannot make the folder %s: %s", path, strerror(errno));
}

static bool still_exists(const struct folder *folder)
{
    struct stat held, named;

    return !fstat(folder->lock, &held) && !stat(folder->path, &named) && same_inode(&held, &named);
}

enum status folder_take(struct folder *folder, const struct db_file *database,
                        const volatile sig_atomic_t *stop, struct error *error)
{
    char real[PATH_MAX], path[PATH_MAX + sizeof "-points"];

    snprintf(path, sizeof path, "%s-points",
             realpath(database->path, real) ? real : database->path);
    for (unsigned waits = 1; !*stop; waits++) {
        TRY(make_and_open(folder, path, error));
        /* A file system that has no locks is used without. */
        if ((!flock(folder->lock, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK) &&
            still_exists(folder))
            return STATUS_OK;
        close(folder->lock);
        if (waits == WAITS_BEFORE_TELLING && database->on_wait)
            database->on_wait(database->path);
        usleep(WAIT_MICROSECONDS);
    }
    folder->lock = -1;
    return STATUS_OK;
}

void folder_release(struct folder *folder)
{
    if (folder->lock < 0)
        return;
    rmdir(folder->path);
    close(folder->lock);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void folder_empty(const struct folder *folder)
{
    DIR *entries = opendir(folder->path);

    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (!strncmp(entry->d_name, FOLDER_PREFIX, strlen(FOLDER_PREFIX)))
            nftw(folder_file(folder, entry->d_name).text, remove_entry, OPEN_FOLDERS,
                 FTW_DEPTH | FTW_PHYS);
    }
    closedir(entries);
}

struct file_name folder_file(const struct folder *folder, const char *name)
{
    struct file_name file;

    snprintf(file.text, sizeof file.text, "%s/%s", folder->path, name);
    return file;
}

struct file_name folder_point_file(const struct folder *folder, size_t point, const char *suffix)
{
    struct file_name file;

    snprintf(file.text, sizeof file.text, "%s/" FOLDER_PREFIX "-%zu.%s", folder->path, point,
             suffix);
    return file;
}

void folder_read_log(const char *path, char *text, size_t size)
{
    static const char signature[] = "pmusim: ";
    FILE *file = fopen(path, "re");
    size_t used = 0;

    while (file && used + 1 < size && fgets(text + used, (int)(size - used), file)) {
        char *line = text + used;

        if (!strncmp(line, signature, strlen(signature)))
            memmove(line, line + strlen(signature), strlen(line) - strlen(signature) + 1);
        used += strlen(line);
    }
    if (file)
        fclose(file);
    text[used - (used && text[used - 1] == '\n')] = '\0';
}
