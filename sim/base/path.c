#include "base/path.h"

#include "base/same_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd"

enum { MOST_LINKS = 40 };

struct path path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    struct path folder = { "." };

    if (slash)
        snprintf(folder.text, PATH_MAX, "%.*s", slash == path ? 1 : (int)(slash - path), path);
    return folder;
}

struct path path_of_descriptor(int fd)
{
    struct path path;

    snprintf(path.text, PATH_MAX, OWN_DESCRIPTORS "/%d", fd);
    return path;
}

static bool join(char *path, const char *folder, const char *name)
{
    bool whole = *name == '/';

    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s%s%s", whole || !folder[1] ? "" : folder, whole ? "" : "/",
                    name) < PATH_MAX;
}

bool path_resolve(const char *path, char resolved[PATH_MAX], int *descriptor)
{
    char folder[PATH_MAX], target[PATH_MAX], next[PATH_MAX];

    *descriptor = -1;
    for (unsigned links = 0; links < MOST_LINKS; links++) {
        const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
        ssize_t length;

        if (!realpath(path_folder(path).text, folder) || !join(resolved, folder, name))
            return false;
        if ((length = readlink(resolved, target, sizeof target - 1)) < 0)
            return true;
        if (same_file(folder, OWN_DESCRIPTORS))
            *descriptor = (int)strtol(name, NULL, 10);
        target[length] = '\0';
        if (!join(next, folder, target))
            return false;
        /* Its file may have no name left. */
        if (*descriptor >= 0 && access(next, F_OK))
            return true;
        path = next;
    }
    errno = ELOOP;
    return false;
}

bool share_a_file(const char *one, const char *other)
{
    char first[PATH_MAX], second[PATH_MAX];
    int descriptor;

    return same_file(one, other) ||
           (path_resolve(one, first, &descriptor) && path_resolve(other, second, &descriptor) &&
            !strcmp(first, second));
}
