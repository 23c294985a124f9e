/*
 * Puts threads on cores and keeps the order that their barriers and waits demand. A thread that
 * has to wait gives up its core. When threads outnumber cores they take turns in time slices.
 */
#ifndef PMUSIM_SCHEDULER_SCHEDULER_H
#define PMUSIM_SCHEDULER_SCHEDULER_H

#include "core/core.h"
#include "scheduler/passes.h"
#include "scheduler/visits.h"

/* clang-format off */
#define SOC_STATS(X)                                                                               \
    X(elapsed_cycles,   "cycles",   TIMING, "Time from the first cycle until all queues are empty") \
    X(context_switches, "switches", ALWAYS, "Times that a core took a thread other than its last") \
    X(preemptions,      "switches", ALWAYS, "Times that a thread lost its core at the end of a slice")
/* clang-format on */

enum { SOC_STATS(STAT_ENUM) SOC_STAT_COUNT };

extern const struct stat_set soc_stat_set;

enum task_state {
    TASK_READY,
    TASK_RUNNING,
    TASK_AT_BARRIER,
    TASK_WAITING,
    TASK_PAUSED,
    TASK_IDLE, /* until it is roused */
    TASK_ENDED
};

/* A thread, as the scheduler sees it. */
struct task {
    enum task_state state;
    bool pinned;
    bool cut_short;    /* it ended early, so no barrier counts on it */
    bool roused;       /* before it could become idle */
    unsigned core;     /* where it runs, last ran or would like to */
    uint64_t affinity; /* the cores that it has asked for, or 0. Being pinned overrides it */
    uint64_t signals;
    uint64_t awaited;  /* a barrier or a thread */
    uint64_t count;    /* the signals that it waits for, or the barrier's line */
    struct task *next; /* among the ready, or among those that wait for one thread */
    struct task *waiters;

    bool has_spoken;            /* it has sent the scheduler something */
    const struct task *starter; /* the earlier thread that it began by waiting for, or NULL */
    visit_list opened, joined;
    bool awaits_work;    /* its wait is not just for its turn at a lock */
    struct task *debtor; /* whose signal `owed` it was excused from waiting for, or NULL */
    uint64_t owed;
    uint64_t unspent; /* of its budget, when its first pass ended */
};

struct barrier {
    const struct trace_barrier *declared;
    uint32_t first_thread; /* of its trace */
    uint64_t *arrivals;    /* by member */
};

struct seat {
    struct task *task, *last_task;
    uint64_t slice_end;  /* NEVER once it has been told to yield */
    uint64_t slice_left; /* while its task is paused */
};

struct scheduler {
    struct unit unit;
    const struct wiring *wiring;
    struct task *tasks; /* in the order of the workload's threads */
    struct task *ready, **ready_tail;
    struct barrier *barriers;
    uint32_t barrier_count;
    struct seat seats[MAX_CORES];
    struct passes passes;
    uint64_t slice;
    bool starting;
    uint64_t visit_count;
    uint32_t creditor_count; /* tasks with a debtor */
    uint64_t stats[SOC_STAT_COUNT];
    struct monitor monitor;
};

/* The workload's threads must be set up. The caller then sets each task's `core` and `pinned`. */
void scheduler_init(struct scheduler *scheduler, const struct settings *settings,
                    const struct wiring *wiring, struct pool *pool);

void scheduler_free(struct scheduler *scheduler);

void scheduler_make_ready(struct scheduler *scheduler, struct task *task);
void scheduler_tell_core(struct scheduler *scheduler, unsigned core, const struct message *message);

/* Starts a phase at that cycle. */
void scheduler_start(struct scheduler *scheduler, uint64_t cycle);

/* Whether any thread has spent its budget, and waits for the next phase. */
bool scheduler_has_paused(const struct scheduler *scheduler);

/* Without SystemC, time is what the caller says: lets `cycles` pass. True if a dispatch is due. */
bool scheduler_pass_time(struct scheduler *scheduler, uint64_t cycles);
void scheduler_dispatch(struct scheduler *scheduler);

/*
 * For --skip and --warmup, when no core has a thread: a thread may be waiting for one that has
 * paused. Lets every waiting thread through if so, and returns whether there was any.
 */
bool scheduler_excuse_waiters(struct scheduler *scheduler);

/* When no core has a thread. Fails, saying who waits for whom, if any thread is still waiting. */
enum status scheduler_check_progress(const struct scheduler *scheduler, struct error *error);

/* Whether the barrier lacks the arrival of its member number `member` that `task` waits for. */
bool barrier_lacks(const struct scheduler *scheduler, const struct task *task, uint32_t member);

#endif
