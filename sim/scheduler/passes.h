/*
 * Where each trace of a mix has got to. With --loop, one that has ended runs on unmeasured, to keep
 * up its pressure, until all have ended once.
 */
#ifndef PMUSIM_SCHEDULER_PASSES_H
#define PMUSIM_SCHEDULER_PASSES_H

#include "core/core.h"

struct scheduler;
struct task;

struct trace_passes {
    uint32_t ended_threads; /* in this pass */
    uint64_t restarts;
    bool has_ended; /* once, and then the rest are known */
    uint64_t end_cycle, instructions;
    struct trace *reopened; /* whose streams its threads have, or NULL */
};

struct passes {
    struct trace_passes traces[MAX_PROCESSES];
    uint32_t unfinished; /* traces that are in their first pass, but for one that is fed */
};

void passes_init(struct passes *passes, const struct workload *workload);
void passes_free(struct passes *passes);

/* For a task that has just ended. Its trace's threads may all become ready again. */
void passes_note_end(struct scheduler *scheduler, struct task *task);

#endif
