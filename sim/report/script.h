/* Reports are SQL scripts whose rows are the lines of the output. */
#ifndef PMUSIM_REPORT_SCRIPT_H
#define PMUSIM_REPORT_SCRIPT_H

#include "base/error.h"
#include "base/sink.h"
#include "report/printable.h"

#include <sqlite3.h>

struct script {
    const char *sql;
    struct value parameters[4]; /* ?1 to ?4, in every statement */
};

/* Gives the connection the functions that scripts use to format numbers and names. */
enum status script_add_functions(sqlite3 *connection, struct error *error);

/*
 * A row's first column is a line. A second column is a heading: that of a statement's first row is
 * written above it, after an empty line. A heading may have several lines, or none. A third and a
 * fourth are a width at which the line is broken between words, and the indent of what follows.
 */
enum status script_write(sqlite3 *connection, const struct script *script,
                         enum printable_style style, FILE *out, struct error *error);

/* Stops at the first row, if there is one, and returns its text as bad input. */
enum status script_check(sqlite3 *connection, const struct script *script, struct error *error);

#endif
