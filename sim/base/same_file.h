/* Keeps an output from replacing an input. */
#ifndef PMUSIM_BASE_SAME_FILE_H
#define PMUSIM_BASE_SAME_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* False if either does not exist. */
static inline bool same_file(const char *a, const char *b)
{
    struct stat first, second;

    return !stat(a, &first) && !stat(b, &second) && same_inode(&first, &second);
}

#endif
