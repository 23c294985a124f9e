/* Stores a run: its rows wait in a private database until one transaction publishes them. */
#ifndef PMUSIM_DB_DB_H
#define PMUSIM_DB_DB_H

#include "base/error.h"
#include "db/schema.h"

#define RUN_STATUSES(X) X(COMPLETE, "complete") X(INTERRUPTED, "interrupted") X(FAILED, "failed")

#define X(id, name) RUN_##id,
enum run_status { RUN_STATUSES(X) };
#undef X

/* A row of `runs`. A text may be NULL. */
struct run {
    enum run_status status;
    const char *name, *machine, *mode, *trace, *command, *fingerprint, *version, *note, *part;
    const char *pins, *ideals;
    bool has_cycles, lacks_instructions, has_exit_status;
    uint64_t cycles, instructions, seed, exit_status;
};

/* What these point to must outlast the db. */
struct db_options {
    const char *path; /* a relative one is taken from the folder that is current in db_open() */
    struct schema schema;
    void (*on_wait)(const char *path); /* may be NULL. Called when a lock is slow to come */
};

struct db;

/* Refuses a file that could not take the run. The file is neither created nor changed yet. */
enum status db_open(const struct db_options *options, struct db **opened, struct error *error);
void db_close(struct db *db);

struct sink *db_sink(struct db *db);

/* Fails if the sink has lost a row, after which only a failed run can be published. */
enum status db_check_sink(const struct db *db, struct error *error);

/* Adds the run whole or not at all. Of a failed run, only the row of `runs` is kept. */
enum status db_publish(struct db *db, const struct run *run, int64_t *number, struct error *error);

/* The file, for reading back what was published. */
sqlite3 *db_connection(const struct db *db);

#endif
