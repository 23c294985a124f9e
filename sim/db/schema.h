/* Turns table descriptors into SQL. Functions return SQLite's result codes. */
#ifndef PMUSIM_DB_SCHEMA_H
#define PMUSIM_DB_SCHEMA_H

#include "base/sink.h"

#include <sqlite3.h>

enum {
    SCHEMA_APPLICATION_ID = 0x504d5553, /* "PMUS" */
    SCHEMA_VERSION = 1,                 /* rises only if an older pmusim could no longer append */
};

struct schema {
    const struct table *const *tables; /* ends with NULL */
    const char *const *views;          /* CREATE VIEW statements; ends with NULL */
};

extern const struct table runs_table;

/*
 * Stamps the file as ours and adds the tables, columns, indexes and views that it lacks.
 * A view of ours that it has in another form is replaced.
 */
int schema_complete(sqlite3 *file, const struct schema *schema);

/*
 * Lets a file that is only read be queried as if it were complete. Temporary views hide its own,
 * and stand for the tables that it lacks, which are empty, and the columns, which are NULL.
 */
int schema_stand_in(sqlite3 *file, const struct schema *schema);

/* Creates the table with only its sort columns and a blob, which are the insert's parameters. */
int schema_create_packed(sqlite3 *connection, const struct table *table, sqlite3_stmt **insert);

/* Parameter N is the Nth declared column. With `numbered`, one more parameter is the run. */
int schema_prepare_insert(sqlite3 *connection, const struct table *table, bool numbered,
                          sqlite3_stmt **insert);

/* Yields a packed table's blobs in the order that its descriptor asks for. */
int schema_prepare_sorted(sqlite3 *connection, const struct table *table, sqlite3_stmt **select);

#endif
