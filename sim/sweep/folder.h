/* DATABASE-points, where the points' own files wait to be merged. One sweep has it at a time. */
#ifndef PMUSIM_SWEEP_FOLDER_H
#define PMUSIM_SWEEP_FOLDER_H

#include "db/file.h"

#include <limits.h>
#include <signal.h>
#include <stddef.h>

/* Every name in it starts so. Nothing else is ever removed. */
#define FOLDER_PREFIX "point"

struct folder {
    char path[PATH_MAX]; /* absolute */
    int lock;
};

struct file_name {
    char text[PATH_MAX + NAME_MAX + 1];
};

/* Makes it if need be. Waits for another sweep to let it go, unless `stop` is set first. */
enum status folder_take(struct folder *folder, const struct db_file *database,
                        const volatile sig_atomic_t *stop, struct error *error);

/* Removes it if it is empty. */
void folder_release(struct folder *folder);
void folder_empty(const struct folder *folder);

struct file_name folder_file(const struct folder *folder, const char *name);
struct file_name folder_point_file(const struct folder *folder, size_t point, const char *suffix);

/* The start of what a child wrote to a file, without "pmusim: " and the last line break. */
void folder_read_log(const char *path, char *text, size_t size);

#endif
