/* Writes a Kanata log, version 4, which Konata shows: its docs/kanata-log-format.md. */
#ifndef PMUSIM_PIPEVIEW_KANATA_H
#define PMUSIM_PIPEVIEW_KANATA_H

#include "base/output.h"
#include "pipeview/labels.h"

struct kanata;

/* NULL when out of memory. The output stays the caller's. */
struct kanata *kanata_new(struct output *output);

/* Passages must come in order of fetch. */
enum status kanata_add(struct kanata *self, const struct passage *passage,
                       const struct label *label, struct error *error);
enum status kanata_finish(struct kanata *self, struct error *error);
void kanata_free(struct kanata *self);

#endif
