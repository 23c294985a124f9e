/* What an op is called: its disassembly, or if the trace has no bytes, its class and addresses. */
#ifndef PMUSIM_PIPEVIEW_LABELS_H
#define PMUSIM_PIPEVIEW_LABELS_H

#include "base/map.h"
#include "core/passage.h"

enum { LABEL_SIZE = 192 };

/* One for each trace. All but `trace` starts as zeros. */
struct labeller {
    const struct trace *trace;
    struct map code; /* from a pc to its bytes */
    size_t blocks_seen;
};

struct label {
    char name[LABEL_SIZE], detail[LABEL_SIZE];
};

/* False when out of memory. */
bool labeller_describe(struct labeller *self, const struct passage *passage, struct label *label);
void labeller_free(struct labeller *self);

#endif
