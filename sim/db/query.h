/* Running statements. A format is sqlite3_mprintf's: %Q quotes a text, and "%w" a name. */
#ifndef PMUSIM_DB_QUERY_H
#define PMUSIM_DB_QUERY_H

#include "base/error.h"
#include "base/sink.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

enum status db_execute(sqlite3 *connection, struct error *error, const char *format, ...);

/* The first column of the first row, or 0 if there is none. */
enum status db_integer(sqlite3 *connection, int64_t *value, struct error *error, const char *format,
                       ...);

/* Finalize the statement whether or not this succeeds. */
enum status db_prepare(sqlite3 *connection, sqlite3_stmt **statement, struct error *error,
                       const char *format, ...);

/* With no `column`, whether there is such a table. */
bool db_has(sqlite3 *connection, const char *table, const char *column);

/* Binds them from the first parameter on, and makes the rest NULL. Texts are not copied. */
int db_bind_row(sqlite3_stmt *statement, const struct value *row, unsigned count);

/* Runs it, and leaves it ready for the next row. */
int db_finish_insert(sqlite3_stmt *insert);

#endif
