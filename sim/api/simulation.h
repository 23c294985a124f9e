/*
 * Behind the handle. A run that goes in steps is the same machine_run() as any other, in a
 * coroutine. That can stop in the middle of a cycle, which is why stopping changes no result.
 */
#ifndef PMUSIM_API_SIMULATION_H
#define PMUSIM_API_SIMULATION_H

#include "api/coroutine.h"
#include "api/embedding.h"
#include "base/list.h"
#include "db/db.h"
#include "machine/control.h"
#include "settings/plugins.h"

#include <sys/stat.h>

enum progress_of_run { RUN_IS_UNBUILT, RUN_IS_UNDER_WAY, RUN_HAS_FINISHED, RUN_HAS_FAILED };

/* What a core does when it has run all that it was fed. */
enum when_empty { EMPTY_STARVES, EMPTY_HALTS, EMPTY_ENDS };

struct pmusim {
    enum progress_of_run state;
    struct error error;
    struct pool pool;
    struct embedder *embedder;

    const char *machine_name; /* NULL until the settings are loaded */
    const char *name, *trace_paths;
    struct plugins plugins;
    struct settings settings;
    struct settings_origin origin;
    struct replay_options options;
    LIST(const char *) events, ideals;
    LIST(struct pin) pins;
    struct trace *traces[MAX_TRACES]; /* the feeder's comes last */
    struct stat files[MAX_TRACES];    /* as each was when it was added; zeros if it is no file */
    size_t trace_count;
    const struct cracker *cracker; /* that the latest was opened with */
    struct feeder *feeder;         /* NULL if nothing can be fed */
    struct db *db;
    int64_t run_number;
    uint64_t layout_count, layouts_done; /* the first is 0 without --layouts */
    struct layout_runs *layout_runs;

    struct machine *machine;
    struct coroutine coroutine;
    enum when_empty when_empty;
    enum pmusim_stop stop;
    unsigned starved_core;
    bool has_replayed; /* anything at all */
    bool is_long;      /* and has said so */
    uint64_t unmeasured_ops;
    uint64_t memory_now; /* of an outside memory's simulation */
    bool awaits_memory;  /* the run cannot end without one */
    struct replay_outcome outcome;
    struct error run_error;

    pmusim_handler *handler;
    void *handler_context;
    const struct pmusim_interrupt *interrupt; /* the one that the run waits on, or NULL */
};

/* The first three statuses are the same numbers. */
static inline enum pmusim_status public_status(enum status status)
{
    return (enum pmusim_status)status;
}

/* TRY, for a function of the API. */
#define PUBLIC_TRY(call)                  \
    do {                                  \
        enum status tried_ = (call);      \
        if (tried_ != STATUS_OK)          \
            return public_status(tried_); \
    } while (0)

/* setup.c */
enum status simulation_load_settings(struct pmusim *self);
/* For an option that will open the traces again. `context` is the handle. */
enum status simulation_require_files(struct pmusim *self, const char *option);
enum status simulation_reopen(void *context, uint32_t process, struct trace **trace,
                              struct error *error);
extern const char *const mode_names[MODE_COUNT];

/* simulation.c: builds the machine if need be. Fails if the run has failed, or wrongly ended. */
enum status simulation_ready(struct pmusim *self, bool may_have_finished);
/* The second follows the first, and runs the machine until it stops. */
enum status simulation_may_run(struct pmusim *self);
enum status simulation_run(struct pmusim *self, enum when_empty when_empty);
enum status simulation_check_core(struct pmusim *self, unsigned core);

/* feed.c: adds the process that is fed to the traces, if the options allow one. */
enum status feeder_add(struct pmusim *self);
void feeder_free(struct feeder *feeder);

/* layouts.c. The first comes before the first replay, and the second makes the others. */
enum status layouts_begin(struct pmusim *self, struct sink **sink);
enum status layouts_finish(struct pmusim *self, struct error *error);
void layouts_free(struct layout_runs *runs);

/* store.c: publishes the run, whether or not it has failed. */
enum status simulation_store(struct pmusim *self);

#endif
