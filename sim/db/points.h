/* What a database knows of sweeps: which runs are their points, and the view `sweep`. */
#ifndef PMUSIM_DB_POINTS_H
#define PMUSIM_DB_POINTS_H

#include "db/query.h"

/* A row of `points`. */
struct point_label {
    const char *point, *trace_hash, *options;
};

bool points_exist(sqlite3 *file);

/* The number of the complete run that is this point, or 0. */
enum status points_find(sqlite3 *file, const char *point, int64_t *run, struct error *error);

/* The rest need a write transaction. After adding anything, refresh before committing. */
enum status points_add(sqlite3 *file, int64_t run, const struct point_label *label,
                       struct error *error);
enum status points_add_varied(sqlite3 *file, const char *key, struct error *error);
enum status points_refresh(sqlite3 *file, struct error *error);

#endif
