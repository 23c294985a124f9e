/* Compares two runs. Each is first made a baseline, so that both kinds of side are judged alike. */
#ifndef PMUSIM_REPORT_DIFF_H
#define PMUSIM_REPORT_DIFF_H

#include "report/script.h"

enum diff_form { DIFF_TERMINAL, DIFF_MARKDOWN, DIFF_JSON, DIFF_CSV };

struct diff {
    sqlite3 *connection; /* in memory; sql/diff_tables.sql has its tables */
};

/* Close it whether or not this succeeds. */
enum status diff_open(struct diff *diff, struct error *error);
void diff_close(struct diff *diff);

/* STATISTIC[@REGION]=PERCENT%[:FLOOR],... A limit replaces an earlier one on the same thing. */
enum status diff_add_limits(struct diff *diff, const char *list, struct error *error);
enum status diff_read_limits(struct diff *diff, const char *path, struct error *error);

/* Takes bad input, which `error` tells of, as a reason not to judge. Passes other statuses on. */
enum status diff_note_obstacle(struct diff *diff, enum status status, struct error *error);

/*
 * Each side is a database, FILE:RUN or a baseline. Bad input means that the comparison cannot be
 * judged; it can still be written, and then says why.
 */
enum status diff_compare(struct diff *diff, const char *base, const char *new, bool *regressed,
                         struct error *error);

enum status diff_write(struct diff *diff, enum diff_form form, FILE *out, struct error *error);

#endif
