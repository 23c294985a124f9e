/*
 * Where a run's rows wait: a private database, which sorts them and spills to a file. Each is kept
 * as its sort columns and one blob, since SQLite's time goes by the column.
 */
#ifndef PMUSIM_DB_STAGING_H
#define PMUSIM_DB_STAGING_H

#include "base/error.h"
#include "db/schema.h"

struct staging {
    struct sink sink;
    const struct table *const *tables;
    size_t table_count;
    sqlite3 *connection;
    sqlite3_stmt **inserts; /* for each table, once it has had a row */
    uint8_t *packed;
    size_t room;        /* of `packed` */
    struct error error; /* the sink's */
};

/* `staging` starts as zeros, and must be closed even if this fails. */
enum status staging_open(struct staging *staging, const struct table *const *tables,
                         struct error *error);
void staging_close(struct staging *staging);

static inline bool staging_has_rows(const struct staging *staging, size_t table)
{
    return staging->inserts[table] != NULL;
}

typedef enum status row_taker(void *context, const struct value *row, struct error *error);

/* Hands over the rows of a table that has some, in the order that its descriptor asks for. */
enum status staging_read(struct staging *staging, size_t table, row_taker *take, void *context,
                         struct error *error);

#endif
