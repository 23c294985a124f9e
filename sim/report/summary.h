/* A stored run in brief, read back from the database. */
#ifndef PMUSIM_REPORT_SUMMARY_H
#define PMUSIM_REPORT_SUMMARY_H

#include "report/stored_run.h"

/* About a screen, in the manner of `perf stat`. */
enum status summary_write(const struct stored_run *run, FILE *out, struct error *error);

/* The same without the closing lines on what was stored. */
enum status summary_write_counts(const struct stored_run *run, FILE *out, struct error *error);

/* One line: an object with the members run, totals, counters and reads. */
enum status summary_write_csv(const struct stored_run *run, FILE *out, struct error *error);
enum status summary_write_json(const struct stored_run *run, FILE *out, struct error *error);

#endif
