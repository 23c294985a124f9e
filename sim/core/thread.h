/* A thread of a trace, as the core that runs it sees it. */
#ifndef PMUSIM_CORE_THREAD_H
#define PMUSIM_CORE_THREAD_H

#include "kernel/fabric.h"
#include "trace/trace.h"

enum phase_kind { PHASE_SKIP, PHASE_WARM, PHASE_MEASURE };

struct phase {
    enum phase_kind kind;
    enum pace pace;   /* which decides its engine */
    uint64_t budget;  /* instructions, for each thread */
    bool is_last;     /* a thread ends with its budget; in any other it pauses */
    bool keeps_seats; /* a thread that pauses has its core and its slice again in the next */
    /* For the functional engine. If set, it stops once all threads together have run so many. */
    uint64_t total;
    uint64_t round_cycles; /* that a round of turns stands for; 0 is sched.turn */
};

/* All of a run's threads, numbered through the traces in order. */
struct workload {
    struct thread *threads;
    uint32_t thread_count, thread_room;
    struct phase phase;
    struct fabric *fabric; /* which hears of a trace's errors */
    const volatile sig_atomic_t *stop;
    bool interrupted;
    uint64_t ops_read;
    uint64_t run_in_phase; /* instructions, by the functional engine */
    void (*on_progress)(void *context, uint64_t ops);
    void *context;
    /* With --loop, or else NULL: opens a process's trace again. */
    enum status (*reopen)(void *context, uint32_t process, struct trace **trace,
                          struct error *error);
    void (*on_live_refill)(struct workload *workload); /* the trace may have gained threads */
    /* These may be NULL, and may take the threads' budgets away. */
    void (*after_region_entry)(struct workload *workload, unsigned region);
    void (*before_gpu_work)(struct workload *workload);
};

struct thread {
    struct stream *stream;
    uint64_t budget;            /* instructions that it may still start in this phase */
    uint64_t instructions_done; /* as far as its kernel log needs to know */
    uint64_t turn;              /* instructions, in the functional engine; 0 is sched.turn */
    struct workload *workload;
    const struct trace *trace;
    uint32_t id, process;
    uint32_t first_sibling, first_barrier; /* its trace's, among the run's */
    bool exhausted;
    bool is_past_first_pass; /* of --loop, and so not measured */
    bool is_on_last_budget;  /* as if the phase were the last */
    uint8_t ring;
    uint8_t open_region_count;
    uint16_t open_regions[MAX_OPEN_REGIONS];
};

const struct op *thread_refill(struct thread *thread);

/* Whether a refill now may stand still while others act on the machine, or on the trace. */
bool thread_refill_may_wait(const struct thread *thread);

/* Notes that a refill gave so many ops. False if the thread is to end without them. */
bool thread_take_ops(struct thread *thread, uint64_t count);

/* False if no run of a block is next. */
bool thread_refill_runs(struct thread *thread);

/* NULL once the thread has no more ops, the run has failed or the user has interrupted it. */
static inline const struct op *thread_peek(struct thread *thread)
{
    const struct stream *stream = thread->stream;

    return LIKELY(stream->next != stream->end) ? stream->next : thread_refill(thread);
}

static inline bool op_may_run(const struct op *op, uint64_t budget)
{
    return !(op->flags & OP_DIRECTIVE) && (budget || (op->flags & OP_NOT_FIRST));
}

/* Whether the thread's next op, or NULL, is part of an instruction that it may run now. */
static inline bool thread_may_run(const struct thread *thread, const struct op *op)
{
    return op && op_may_run(op, thread->budget);
}

#endif
