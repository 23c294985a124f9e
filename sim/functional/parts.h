/* What the files of this folder share. */
#ifndef PMUSIM_FUNCTIONAL_PARTS_H
#define PMUSIM_FUNCTIONAL_PARTS_H

#include "cache/ideal.h"
#include "core/fetch_range.h"
#include "core/observed.h"
#include "core/op_counts.h"
#include "functional/access_queue.h"
#include "functional/blocks.h"
#include "functional/flow.h"
#include "functional/pc_counts.h"
#include "scheduler/scheduler.h"

struct functional {
    struct engine engine;
    struct access_queue queue;
    struct prepared_blocks blocks;
    struct fetched_range ranges[MAX_CORES];
    struct flow flows[MAX_CORES];
    struct op last_ops[MAX_CORES];   /* kept only while a counter sees every op */
    uint64_t resumed_at, busy_until; /* the scheduler's, whose clock counts turns meanwhile */
    struct pc_counts *pc_counts[MAX_CORES]; /* NULL for a core with no outbox */
};

/*
 * Runs up to so many instructions. Some of their effects may wait for functional_settle(). Up to
 * `joined` whole turns may come first, in one go, and the scheduler's clock then counts those.
 */
void run_turn(struct core *core, uint64_t instructions, uint64_t joined);

/* Must come before anything else reads a statistic or sends a message. */
void functional_settle(struct functional *functional);

static inline struct functional *functional_of(const struct core *core)
{
    return CONTAINER_OF(core->engine, struct functional, engine);
}

static inline struct scheduler *scheduler_of(const struct wiring *wiring)
{
    return CONTAINER_OF(wiring->scheduler, struct scheduler, unit);
}

static inline struct fetched_range *range_of(const struct core *core)
{
    return &functional_of(core)->ranges[core->index];
}

static inline struct flow *flow_of(const struct core *core)
{
    return &functional_of(core)->flows[core->index];
}

/* Counts it, and queues its note for the observers at `out`. Returns the next entry. */
static inline struct queued *queue_misprediction(struct core *core, struct branch branch,
                                                 struct queued *out)
{
    if (is_foreseen_ideally(&core->uplink, core->process_tag, branch.pc))
        return out;
    count_misprediction(core->stats, branch.kind, branch.taken);
    *out = queued_note(NOTE_MISPREDICTION, 0, branch.pc);
    return out + 1;
}

#endif
