/* A stored run in brief, read back from the database. */
#ifndef PMUSIM_REPORT_SUMMARY_H
#define PMUSIM_REPORT_SUMMARY_H

#include "base/error.h"

#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

struct stored_run {
    sqlite3 *connection;
    const char *path; /* as the user knows it */
    int64_t number;
};

/* About a screen, in the manner of `perf stat`. */
enum status summary_write(const struct stored_run *run, FILE *out, struct error *error);

/* One line: an object with the members run, totals, counters and reads. */
enum status summary_write_json(const struct stored_run *run, FILE *out, struct error *error);

#endif
