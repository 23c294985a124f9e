/* One run of a database, to be read back. */
#ifndef PMUSIM_REPORT_STORED_RUN_H
#define PMUSIM_REPORT_STORED_RUN_H

#include "report/script.h"

struct stored_run {
    sqlite3 *connection;
    const char *path; /* as the user knows it */
    int64_t number;
    unsigned width;       /* of the terminal, for a report that is meant for one */
    const char *function; /* to be annotated */
};

/*
 * Opens run `number`, or with 0 the newest, for reading only, and makes the temporary tables of
 * sql/prepare.sql. A failed run is refused. Close it whether or not this succeeds.
 */
enum status stored_run_open(struct stored_run *run, const char *path, int64_t number,
                            struct error *error);
void stored_run_close(struct stored_run *run);

/* Makes the reports rank code by that statistic. */
enum status stored_run_rank_by(const struct stored_run *run, const char *name, struct error *error);

/* Runs a script in which ?1 to ?4 are the run's number, path, width and function. */
enum status stored_run_write(const struct stored_run *run, const char *sql,
                             enum printable_style style, FILE *out, struct error *error);

#endif
