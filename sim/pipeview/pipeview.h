/* Shows the pipelines of the part that is measured: as a Kanata log, as a timeline, or both. */
#ifndef PMUSIM_PIPEVIEW_PIPEVIEW_H
#define PMUSIM_PIPEVIEW_PIPEVIEW_H

#include "trace/trace.h"

#include <stdio.h>

struct pipeview;
struct wiring;

/* `path` is the log's, or NULL. Whatever the outcome, pipeview_free() must follow. */
enum status pipeview_open(struct pipeview **opened, const char *path, bool has_timeline,
                          const volatile sig_atomic_t *stop, struct error *error);

/* To a timed machine that has yet to run. */
enum status pipeview_attach(struct pipeview *self, const struct wiring *wiring,
                            struct trace *const *traces, size_t trace_count, struct error *error);

/* After the run, while its traces are still open: publishes the log, and prints the timeline. */
enum status pipeview_finish(struct pipeview *self, FILE *out, struct error *error);

/* After the machine has been freed. */
void pipeview_free(struct pipeview *self);

#endif
