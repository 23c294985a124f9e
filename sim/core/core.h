/*
 * What a core has whichever engine runs it: its L1s, TLBs, predictor, counters and statistics, and
 * the thread that it has been given.
 */
#ifndef PMUSIM_CORE_CORE_H
#define PMUSIM_CORE_CORE_H

#include "cache/l1.h"
#include "cache/tlb.h"
#include "core/engine.h"
#include "core/thread.h"
#include "pmu/ibs.h"
#include "pmu/monitor.h"
#include "policy/predictor.h"
#include "stats/core_stats.h"
#include "stats/l2_stats.h"

enum { MAX_PROCESSES = 1 << (63 - PROCESS_SHIFT) }; /* an address's top bit stays clear */

/* The units that cores talk to. */
struct wiring {
    struct unit *cores[MAX_CORES], *l2s[MAX_CORES], *l3s[MAX_CORES];
    struct unit *northbridges[MAX_NODES], *gpu, *scheduler;
    struct unit *homes[MAX_PROCESSES]; /* the northbridge with each process's memory */
    unsigned core_count, l2_count, l3_count, node_count;
    struct workload *workload;
    struct measurement *measurement;
};

/* What passes from the L2s to this core's counters: its own statistics, then anyone's. */
enum { REMOTE_SIGNALS = 2 * L2_STAT_COUNT };

struct write_buffers {
    unsigned open, in_flight;
    struct access lines[MAX_WRITE_BUFFERS]; /* the size is the bytes gathered so far */
};

struct core_counters {
    bool every_cycle; /* counters_step() has work */
    bool watching;    /* one of them counts WATCHED_STATS */
    uint64_t subscription[2];
    uint64_t level_mask[2];
    uint64_t levels[REMOTE_SIGNALS];
    uint64_t instructions_seen;
    struct queue pending_samples;
    uint64_t tsc_offset;
};

/* The statistics of stalls, as far as observers have been told of them. */
struct told_stalls {
    uint64_t all_stalls, stalls[STALL_CAUSE_COUNT];
};

enum { LATE_FETCHES = 64 };

struct late_fetch {
    uint64_t end; /* one more than the number of the op */
    enum loss loss;
};

/* Empty dispatch slots, on their way to the statistics and the observers. */
struct losses {
    uint64_t for_loads, for_stores; /* that wait for a line whose source is not yet known */
    uint64_t untold_set, untold[LOSS_COUNT];
    struct late_fetch late_fetches[LATE_FETCHES];
};

enum core_state {
    CORE_HALTED,
    CORE_RUNNING,
    CORE_DRAINING, /* fetch has met a directive or the end of the thread's turn */
    CORE_AWAITING, /* other units' answers to a directive */
};

struct core {
    struct unit unit;
    enum core_state state;
    struct thread *thread;
    uint64_t process_tag;
    struct engine *engine;
    bool preempted;
    uint64_t accounted;  /* cycles */
    uint64_t dispatched; /* ops, which IBS may count */
    uint64_t held_until; /* an interrupt handler or a slow op has dispatch */

    /* Functional mode's second host thread has these. */
    struct l1 l1i, l1d;
    struct tlb itlb, dtlb;
    struct uplink uplink;
    struct write_buffers write_buffers;
    uint8_t prefetch_kinds[MAX_MISS_BUFFERS]; /* by miss buffer */

    /* These never change, and keep the two host threads off each other's cache lines. */
    struct settings settings;
    uint64_t block_mask, piece_mask, line_mask, page_mask; /* of offsets within each */

    bool is_observed; /* it has an outbox, and is measuring */
    struct told_stalls told;
    struct losses losses;
    uint64_t instructions_credited; /* that statistic, when its thread last gained from it */
    uint64_t ops_to_heap_event;     /* once so many more have retired, they must be counted */
    struct predictor predictor;

    const struct thread *paused_thread; /* which keeps its seat between a sampled run's phases */
    struct op directive;                /* the one under way */
    unsigned replies_due;
    bool has_reply;
    struct register_result result;

    unsigned index;
    const struct wiring *wiring;
    uint64_t stats[CORE_STAT_COUNT + REMOTE_SIGNALS];
    struct core_counters counters;
    struct passage_watch *passages; /* NULL unless its pipeline is shown */
    struct ibs ibs;
    struct monitor monitor;
};

void core_init(struct core *core, unsigned index, const struct settings *settings,
               const struct page_map *pages, struct pool *pool, struct random random,
               const struct wiring *wiring);
void core_free(struct core *core);

/* Once the core is wired. */
void core_program_counters(struct core *core, const struct requests *requests);

/* Takes any message. An engine whose ops wait for fills takes those itself. */
void core_receive(struct unit *unit, const struct message *message);

/* With nothing in flight: deals with whatever stopped the thread's ops, such as a directive. */
void directive_act(struct core *core);

/* What a signal does. An engine calls it itself for one that it passed without draining. */
void directive_signal(struct core *core);

/*
 * Another thread's region may open or close in the middle of a stall. The cycles so far must have
 * their source by then, or they would be counted on one side and explained on the other.
 */
static inline bool is_region_edge(const struct message *message)
{
    return message->kind == MESSAGE_REGION_ENTER || message->kind == MESSAGE_REGION_LEAVE;
}

/* For an engine to call whenever it has counted the ops that have retired. */
void core_count_kernel_work(struct core *core);

/* For each span of equal cycles while `counters.every_cycle` is set. Ops must be counted first. */
void counters_step(struct core *core, uint64_t first_cycle, uint64_t cycles);
void counters_interrupt(struct core *core);

/* RDMSR or WRMSR of any register but a shared bank's. */
struct register_result core_access_own_msr(struct core *core, uint64_t msr, bool write,
                                           uint64_t value);

void core_start_measuring(struct core *core);
void core_finish(struct core *core, uint64_t end_cycle);
enum status core_check_identities(const struct core *core, struct error *error);

static inline struct core *core_at(const struct wiring *wiring, size_t index)
{
    return CONTAINER_OF(wiring->cores[index], struct core, unit);
}

/* The memory cycles whose source is known. */
static inline uint64_t attributed_memory_cycles(const uint64_t *stats)
{
    return stats[STAT_cycles_l2] + stats[STAT_cycles_l3] + stats[STAT_cycles_same_cluster] +
           stats[STAT_cycles_other_module] + stats[STAT_cycles_dram];
}

/* Must come before a running core's statistics are read. */
static inline void core_count_ops(struct core *core)
{
    if (core->engine->type->count_ops)
        core->engine->type->count_ops(core);
}

static inline void core_catch_up(struct core *core, uint64_t cycle)
{
    if (core->engine->type->catch_up)
        core->engine->type->catch_up(core, cycle);
}

#endif
