/* Where a file's name leads. */
#ifndef PMUSIM_BASE_PATH_H
#define PMUSIM_BASE_PATH_H

#include <limits.h>
#include <stdbool.h>

struct path {
    char text[PATH_MAX];
};

struct path path_folder(const char *path);
struct path path_of_descriptor(int fd);

/*
 * As realpath(), but the file need not exist yet. If the name stands for one of this process's
 * descriptors, as /dev/stdout does, `descriptor` gets its number, and otherwise -1.
 */
bool path_resolve(const char *path, char resolved[PATH_MAX], int *descriptor);

/* They may be two names of a file that does not exist yet. */
bool share_a_file(const char *one, const char *other);

#endif
