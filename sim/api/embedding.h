/* What the command line needs of the library beyond pmusim.h. None of it is exported. */
#ifndef PMUSIM_API_EMBEDDING_H
#define PMUSIM_API_EMBEDDING_H

#include "settings/settings.h"
#include "trace/trace.h"

#include <pmusim/pmusim.h>
#include <sqlite3.h>

/* Any member may be NULL. The library looks at each when it needs it. */
struct embedder {
    const char *command;               /* for the row of `runs` */
    const volatile sig_atomic_t *stop; /* once set, the machine drains and stops */
    /* Why the run is not whole, or NULL. */
    const char *(*interruption)(struct embedder *embedder);
    /* Every few thousand ops. `fraction` is negative when it is not known. */
    void (*on_progress)(struct embedder *embedder, double fraction, uint64_t ops);
    void (*on_long_run)(struct embedder *embedder); /* once, if it is timed */
    void (*on_wait)(const char *path);              /* for the database */
    void (*on_unstored)(const char *why); /* when even the failure of a run cannot be stored */
    struct pipeview *pipeview;            /* is attached as the machine is built */
};

/* The embedder must outlast the machine. */
void simulation_embed(struct pmusim *self, struct embedder *embedder);

/* These refuse now what would be refused when the machine is built. */
enum pmusim_status simulation_check_settings(struct pmusim *self);
enum pmusim_status simulation_check_options(struct pmusim *self);

/* Builds a machine with self's options, and throws it away. Nothing of the trace is used up. */
enum status simulation_try_build(struct pmusim *self, struct settings settings, struct trace *trace,
                                 struct error *error);

/* What to open a trace with. It lasts as long as the machine. */
enum pmusim_status simulation_cracker(struct pmusim *self, const struct cracker **cracker);

/* Adds a trace that is open already, and closes it in the end. */
enum pmusim_status simulation_adopt_trace(struct pmusim *self, struct trace *trace,
                                          const char *path);

/* Makes pmusim_finish() replay the traces under so many layouts, and store the mean. */
enum pmusim_status simulation_use_layouts(struct pmusim *self, uint64_t count);

/* Once pmusim_finish() has stored the run. */
sqlite3 *simulation_database(const struct pmusim *self, int64_t *run);

#endif
