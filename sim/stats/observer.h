/*
 * How cores and caches tell of what they do, without knowing who listens. Each has an outbox, which
 * gathers records and hands them to the run's observers in batches. An observer only watches, so
 * every other result is the same without it. It may lag behind, on another host thread (backlog.h),
 * but no two threads call observers at once.
 */
#ifndef PMUSIM_STATS_OBSERVER_H
#define PMUSIM_STATS_OBSERVER_H

#include "base/bits.h"
#include "base/pool.h"
#include "op/op.h"
#include "stats/losses.h"

enum miss_kind {
    MISS_L1D,
    MISS_L1I,
    MISS_DTLB,
    MISS_ITLB,
    MISS_L2_DATA,
    MISS_L2_OTHER, /* for code or a page table */
    MISS_BRANCH,
};

struct miss_record {
    uint64_t pc;
    uint64_t address;  /* tagged with the process: virtual for a TLB, physical for a cache */
    uint32_t position; /* as the core's outbox had it */
    uint8_t kind;      /* enum miss_kind */
    uint8_t core;
};

/* Why nothing retired in a cycle. Each has a statistic, cycles_NAME. */
#define STALL_CAUSES(X) \
    X(front_end) X(bad_speculation) X(core) X(l2) X(l3) X(same_cluster) X(other_module) X(dram)

#define X(name) STALL_##name,
enum stall_cause { STALL_CAUSES(X) STALL_CAUSE_COUNT };
#undef X

/* What led up to one op's retiring. Either amount may be 0. */
struct stall_record {
    uint64_t pc;
    uint64_t address; /* of its access; 0 if there is none */
    uint64_t cycles, slots;
    uint32_t position;
    uint8_t cause; /* enum stall_cause, of the cycles */
    uint8_t loss;  /* enum loss, of the slots */
};

/* The commonest stalls and losses, if they are short, come here and in no stall record. */
struct retire_record {
    uint8_t core_stall;              /* the cycles that led up to the op's retiring */
    uint8_t ends_cycle;              /* 1 if it was the last op to retire in its cycle */
    uint8_t lost[COMMON_LOSS_COUNT]; /* slots of those cycles, and of its own */
};

/* So that a record has room for the slots of the op's own cycle too. */
enum { MOST_CORE_STALL = UINT8_MAX, MOST_STALL_SLOTS = INT8_MAX };

/* The record takes the place of the op's registers, so that less must pass between host threads. */
struct retired_op {
    union {
        struct op op;
        struct {
            uint8_t before_registers[offsetof(struct op, sources)];
            struct retire_record record;
        };
    };
};

/* In program order. */
struct retired_ops {
    const struct retired_op *first;
    size_t count;
    uint32_t position; /* of the first */
};

enum { MOST_RETIRED_AT_ONCE = 256 };

static inline const struct op *op_after(const struct op *op, size_t stride)
{
    return (const void *)((const char *)op + stride);
}

enum sample_kind { SAMPLE_OVERFLOW, SAMPLE_IBS_FETCH, SAMPLE_IBS_OP };

struct sample {
    enum sample_kind kind;
    const char *event; /* as the results name it */
    uint64_t pc;       /* 0 if the trace gave none */
    /* What IBS saw of the fetch or the op. */
    bool completed, missed_l1, mispredicted;
};

/* A demand look-up in an L1D. */
struct line_lookup {
    uint64_t address, pc;
    uint32_t thread;
    uint16_t size;
    bool write, missed, upgraded;
};

/* What the follower of lines has found, for the observers to count. */
struct line_note {
    struct line_lookup lookup; /* of a loss, only the address */
    uint32_t position;
    bool is_loss;      /* another core's write has taken the line */
    bool was_lost;     /* the look-up fetches it back */
    bool is_contended; /* it has lately come from another core, or does now */
};

/* What one instruction made the kernel do, and the price of that. */
struct kernel_record {
    uint64_t pc, syscalls, page_faults, cycles;
    uint64_t instructions_since; /* that the core has counted */
};

struct outbox;
struct heap_event;
struct observer_set;

/*
 * Any of the calls may be NULL. They tell only of what is measured. Each kind of record keeps its
 * order, but batches of different kinds may overtake each other.
 */
struct observer {
    void (*on_attach)(struct observer *self, struct observer_set *set); /* it may bring others */
    void (*on_misses)(struct observer *self, const struct outbox *outbox,
                      const struct miss_record *misses, size_t count, uint64_t weight);
    void (*on_sample)(struct observer *self, const struct outbox *outbox,
                      const struct sample *sample);
    void (*on_kernel)(struct observer *self, const struct outbox *outbox,
                      const struct kernel_record *record);
    /* Even when it is not measured, and after all earlier misses. `thread` is within its trace. */
    void (*on_heap)(struct observer *self, const struct outbox *outbox, uint32_t thread,
                    const struct heap_event *event);
    /* Even when it is not measured. */
    void (*on_line)(struct observer *self, const struct outbox *outbox,
                    const struct line_note *note);
    /* From an engine that keeps time. */
    void (*on_retired)(struct observer *self, const struct outbox *outbox,
                       const struct retired_ops *ops);
    void (*on_stalls)(struct observer *self, const struct outbox *outbox,
                      const struct stall_record *stalls, size_t count);
    /* From one that does not, in no order: each of these instructions has run so many times. */
    void (*on_executed)(struct observer *self, uint64_t process, const uint64_t *pcs, size_t count,
                        uint64_t times);
    struct observer *next;
};

/*
 * Follows single lines of the L1Ds, whether or not the core is measuring, and answers at once. The
 * answer is kept as the line's `watch`. While that is not 0, each look-up of the line comes here.
 * So does every upgrade, and every miss and prefetch of a core that has ever lost a line. It shares
 * no state with the observers, and passes on what they should know with outbox_note_line().
 */
struct line_follower {
    uint8_t (*on_lookup)(struct line_follower *self, const struct outbox *outbox,
                         const struct line_lookup *lookup, uint8_t watch);
    uint8_t (*on_prefetch)(struct line_follower *self, const struct outbox *outbox, uint64_t line);
    /* Another core's write has taken the line. */
    void (*on_loss)(struct line_follower *self, const struct outbox *outbox, uint64_t line);
    bool wants_every_miss; /* from the start */
};

enum { MOST_OUTBOX_CORES = 64, REQUEST_PORTS = 4, REQUEST_TAGS = 64 };

/* A run's observers, and the outboxes that lead to them. */
struct observer_set {
    struct observer *first;
    struct line_follower *follower; /* or NULL. A line has room for one `watch` */
    struct call_follower *calls;    /* or NULL */
    struct backlog *backlog;        /* NULL unless the observers may lag */
    struct outbox *outboxes;
    const struct outbox *of_cores[MOST_OUTBOX_CORES];
    /*
     * In a sampled run, what happens now stands for so many times as much, which may be 0. Outboxes
     * weigh stalls and executions, and give misses their weight, so only on_retired() need look.
     */
    bool is_weighted;
    uint64_t count_weight, cycle_weight;
};

enum { MISS_BATCH = 128, STALL_BATCH = 64 };

/* Every outbox is flushed each time that a core has retired so many more ops. */
enum { LONGEST_HOLD = 2048 };

struct outbox {
    struct miss_record *next_miss;
    bool follows_misses;
    uint32_t retired;  /* ops, so far as they have been told of */
    uint32_t position; /* of the op that may be about to miss, counted likewise */
    uint8_t core;      /* whose op that is */
    size_t stall_count;
    struct outbox *next;
    struct miss_record misses[MISS_BATCH];
    struct stall_record stalls[STALL_BATCH];
    uint32_t positions[REQUEST_PORTS][REQUEST_TAGS]; /* of a core's requests to its L2 */

    /* Observers read only what follows. It changes only once they have caught up. */
    const struct observer_set *set;
    unsigned unit; /* the core's number, or the L2's */
    uint32_t thread;
    uint64_t process; /* that a core is running */
    bool measuring;
};

/* Observers are attached before the first outbox is opened, and are called in that order. */
void observer_set_attach(struct observer_set *set, struct observer *observer);

/* Hands over all that the outboxes hold. */
void observer_set_flush(const struct observer_set *set);

/* The same, and then waits until it has been told. Only then may others touch the observers. */
void observer_set_settle(const struct observer_set *set);

/* Sets the weights of what comes from now on. The cores must have counted their ops. */
void observer_set_weigh(struct observer_set *set, uint64_t count_weight, uint64_t cycle_weight);

/* Once they are settled. `times` has been weighed already, so this may come long after. */
void observer_set_tell_executed(const struct observer_set *set, uint64_t process,
                                const uint64_t *pcs, size_t count, uint64_t times);

/* NULL if there is no one to tell, and then the unit calls none of what follows. */
struct outbox *outbox_open(struct observer_set *set, unsigned unit, struct pool *pool);

/* Says whose the records are from now on, and whether they count. At first they do not. */
void outbox_switch(struct outbox *outbox, uint64_t process, bool measuring);

/* What so many of some event count for now. */
static inline uint64_t outbox_weigh(const struct outbox *outbox, uint64_t count)
{
    return !outbox->measuring         ? 0
           : outbox->set->is_weighted ? count * outbox->set->count_weight
                                      : count;
}

void outbox_flush(struct outbox *outbox);
void outbox_flush_stalls(struct outbox *outbox);

ALWAYS_INLINE void outbox_miss(struct outbox *outbox, enum miss_kind kind, uint64_t pc,
                               uint64_t address)
{
    struct miss_record *miss = outbox->next_miss++;

    miss->pc = pc;
    miss->address = address;
    miss->position = outbox->position;
    miss->kind = kind;
    miss->core = outbox->core;
    if (UNLIKELY(miss == &outbox->misses[MISS_BATCH - 1]))
        outbox_flush(outbox);
}

ALWAYS_INLINE void outbox_stall(struct outbox *outbox, struct stall_record stall)
{
    outbox->stalls[outbox->stall_count] = stall;
    if (UNLIKELY(++outbox->stall_count == STALL_BATCH))
        outbox_flush_stalls(outbox);
}

/* For an L2, before it tells of a miss: says which request of which core that was. */
static inline void outbox_take_position(struct outbox *outbox, uint8_t core, unsigned port,
                                        unsigned tag)
{
    const struct outbox *asker = outbox->set->of_cores[core];

    outbox->core = core;
    outbox->position = asker ? asker->positions[port][tag % REQUEST_TAGS] : 0;
}

/* For all that retire, whether or not they are measured. Each has a record. */
void outbox_retired(struct outbox *outbox, const struct op *first, size_t stride,
                    const struct retire_record *records, size_t count);
void outbox_executed(const struct outbox *outbox, uint64_t pc, uint64_t times);
void outbox_heap(const struct outbox *outbox, uint32_t thread, const struct heap_event *event);
void outbox_kernel(const struct outbox *outbox, const struct kernel_record *record);

/* Only for a sample that was taken while measuring, which may have ended since. */
void outbox_sample(const struct outbox *outbox, const struct sample *sample);

void outbox_note_line(const struct outbox *outbox, const struct line_note *note);

/* These two return the line's new `watch`. */
static inline uint8_t outbox_lookup(const struct outbox *outbox, const struct line_lookup *lookup,
                                    uint8_t watch)
{
    struct line_follower *follower = outbox->set->follower;

    return follower ? follower->on_lookup(follower, outbox, lookup, watch) : 0;
}

static inline uint8_t outbox_prefetch(const struct outbox *outbox, uint64_t line)
{
    return UNLIKELY(outbox->follows_misses)
               ? outbox->set->follower->on_prefetch(outbox->set->follower, outbox, line)
               : 0;
}

void outbox_loss(struct outbox *outbox, uint64_t line);

#endif
