/*
 * A wide out-of-order core. Prediction, fetch, dispatch and retirement are ticked a cycle at a
 * time, but issue is not: as an op is dispatched, it books its pipes from the times of its sources,
 * and so knows when it will finish. An op that cannot know that yet, because of a miss, is parked.
 * The wrong path is fetched but never dispatched.
 */
#ifndef PMUSIM_WIDE_PIPELINE_H
#define PMUSIM_WIDE_PIPELINE_H

#include "core/cursor.h"
#include "core/fetch_range.h"
#include "wide/prepare.h"

/* Ops are numbered from 0, and lie in rings by number. A time is NEVER + n until op n knows it. */
enum { LARGEST_RING = 4 * MAX_WIDE_WINDOW, RING_WORDS = LARGEST_RING / 64 };
enum { RING_MARGIN = 64 }; /* a sample may need the ops just retired */
enum { STORE_RING = 2 * MAX_WIDE_STORE_QUEUE, STORE_PCS = 256 };

enum fetch_path { PATH_RIGHT, PATH_WRONG, PATH_STOPPED };

/* The ops that are predicted together: those of one block, up to a taken branch. */
struct group {
    uint64_t address, end; /* `end` is the number of the op after it */
    bool needs_block, is_taken, is_wrong, is_redirected;
};

struct prediction_stage {
    enum fetch_path path;
    uint64_t resume_at;
    struct fetched_range range;
    uint64_t ready; /* the ops before this one are prepared */
    struct wrong_path wrong;
    uint64_t wrong_blocks;
    uint64_t predicted_at_start; /* of the thread's turn */
    bool is_midway;              /* through an instruction that spans two blocks */
    struct quick_predictor *quick;
    struct foresight *foresight; /* NULL unless the run has only one thread */
    uint64_t paths_taken;        /* from that */
};

enum fetch_step { FETCH_IDLE, FETCH_TRANSLATING, FETCH_READING, FETCH_FILLING, FETCH_DELIVERING };

struct fetch_stage {
    enum fetch_step step;
    uint64_t resume_at;
    uint64_t physical;
    bool in_itlb, tagged;
    bool in_decoders;    /* until the next taken branch */
    uint64_t entry_end;  /* the op after the op cache's entry that is being read or filled */
    uint64_t entry_room; /* ops of the next block that it can still take */
    unsigned block_shift;
    uint64_t depth, room; /* cycles and ops between fetch and dispatch */
    struct ibs_fetch_facts attempt;
    struct tags op_cache;
    uint64_t first_group, group_end, prefetched_end; /* counts of groups */
    struct group groups[MAX_FETCH_QUEUE];
};

enum step { STEP_ADDRESS, STEP_TRANSLATE, STEP_ORDER, STEP_READ, STEP_COMPUTE };

/* Ops that were fetched together, and when they reach dispatch. */
struct arrival {
    uint64_t cycle, end;
};

struct progress {
    uint16_t offset;       /* of the next byte to access */
    uint16_t first_waiter; /* one more than a place in the ring, or 0 */
    uint8_t step;
    bool lacks_data; /* a load, which still counts among the pending ones */
    bool is_renamed;
    bool awaits_addresses, has_awaited; /* of all older stores */
    bool is_misrenamed;                 /* it was given the data of a store that it does not read */
    bool has_passed;                    /* the store that it needs, whose address came later */
    bool is_blocked;                    /* by a store that has only some of its bytes */
};

/* The rest of an op that is not through in one go. */
struct slot {
    uint64_t at; /* the cycle that its steps so far have reached */
    struct progress progress;
    uint16_t next_waiter;
    uint64_t sources[OP_SOURCES];

    /* Of an access. */
    uint8_t source;
    uint64_t physical;
    uint64_t own_store, older_store, feared_store; /* numbers of stores; the last two may be 0 */
    uint64_t addresses_at;                         /* the store queue's, at dispatch */
};

struct alarm {
    uint64_t cycle, number;
};

struct op_set {
    bool has_any;
    uint64_t words[RING_WORDS]; /* by place in the ring */
};

struct store {
    uint64_t address, pc, op_number;
    uint64_t address_at, data_at; /* NEVER until known */
    uint64_t all_addressed_at;    /* it and every older store; see `addressed` */
    uint64_t recent_until;        /* NEVER until it is written */
    uint64_t physical[2];         /* of its first byte, and of the first in a second page */
    uint64_t address_registers;
    uint32_t looked_up; /* the bytes whose lines have been */
    uint16_t size;
    uint16_t flags;
    bool has_forwarded;
};

/* Stores to one aligned piece, written one after another, which the L1D takes as one write. */
struct store_run {
    uint64_t piece, cycle; /* that of its last store */
    uint64_t bytes;        /* a bit for each */
};

enum { RECENT_CYCLES = 10 }; /* for which a store that has been written still counts as met */
enum { MERGE_CYCLES = 4 };   /* for which the L1D works on a word that was written in part */

struct store_queue {
    /* Stores are numbered from 1. These are the next to be written, claimed and dispatched. */
    uint64_t oldest, looked_ahead, end;
    uint64_t addressed;     /* the stores before this one have their `all_addressed_at` */
    uint32_t bytes_written; /* of the oldest */
    bool write_blocked, look_ahead_blocked;
    uint64_t stalled_until;
    uint64_t last_written; /* an address */
    uint64_t addresses_at; /* when the stores have theirs, of those that knew that at dispatch */
    struct store_run run, merging[MERGE_CYCLES]; /* the latter by cycle */
    uint64_t merging_until;                      /* the last cycle in which any of those matters */
    uint64_t *claims; /* for each set of the L1D, the last stores to ask for a line, oldest first */
    uint64_t by_pc[STORE_PCS]; /* the youngest of each hash */
    struct store stores[STORE_RING];
};

/* What is remembered of a load: a store that it once passed, and one that it takes data from. */
struct dependence {
    uint32_t load_pc;
    uint16_t store_hash, patience;
    uint16_t partner_hash;
    uint8_t steadiness;
    uint8_t aliasing; /* rises when it meets a store, and falls when it does not */
};

enum { RECENT_REFILLS = 16 };

/* Entries on their way from the DTLB's second level. The first level has them at once. */
struct refills {
    uint64_t free_at; /* a cycle, times core.tlb_refills */
    uint64_t last_arrival;
    struct refill {
        uint64_t page, arrives_at;
    } recent[RECENT_REFILLS]; /* by page */
};

enum { SIGNAL_RING = 64 };

/* Signals that prediction has passed, each as the number of the op after it. */
struct signal_queue {
    uint64_t first, count;
    uint64_t next_ops[SIGNAL_RING];
};

/* Where a cycle's unused dispatch slots go. */
enum shortfall { SHORT_FRONT_END, SHORT_BAD_SPECULATION, SHORT_BACK_END };

struct wide {
    struct core core;
    uint64_t predicted, fetched, arrived, retired; /* counts of ops, like `core.dispatched` */
    uint64_t retirements_counted, dispatches_counted, ring_mask;
    struct cursor cursor;
    struct arrival *arrivals; /* by the first op of each */
    uint64_t *block_ends;     /* a ring: the op after each group that has any */
    uint64_t first_block, block_count;
    struct slot *slots;
    struct retire_record *retire_records; /* zero but for the ops not yet counted */

    uint64_t issue_free, retire_free, all_issue_free;
    uint64_t ready[UINT8_MAX + 1]; /* by register */
    const struct plans *plans;
    const struct binding_turn *binding_turn;
    struct prepared lone_op; /* the last to retire, while the core has no thread */

    /* Of the last cycle that ran. */
    unsigned stall_cause; /* a STAT_cycles_* */
    enum shortfall shortfall;
    uint64_t slots_used;
    bool stalled, draining_stores;
    const struct plan *awaited; /* of the op that dispatch had no room for, or NULL */

    bool follows_misprediction; /* once dispatch has run out of ops */
    bool running_alone;         /* a serialising op is in flight */
    uint64_t flushed_until;     /* a load that went too soon is being run again */
    uint64_t tagged_op;         /* that IBS follows, or NEVER */
    bool has_waited_for_memory; /* since the last op retired */
    uint64_t op_short_of_pipes; /* one more than its number */
    enum source last_source;
    struct ibs_op_facts tagged;

    /* Parked ops wait for an older op, for an alarm, for one fill, or in one of these sets. */
    struct op_set woken, lack_buffer, lack_walker, behind_store;
    uint16_t fill_waiters[MAX_MISS_BUFFERS], walk_waiters[MAX_WALKERS];
    struct alarm *alarms; /* a heap */
    uint64_t alarm_count;

    struct dependence *dependences;
    struct prediction_stage prediction;
    struct fetch_stage fetch;
    struct refills refills;
    struct signal_queue signals;
    struct store_queue store_queue;
    struct calendar calendar;

    /* All that most ops leave in the window. The op after the youngest is NEVER done. */
    uint64_t done[LARGEST_RING];
    uint64_t held[LARGEST_RING];            /* the entries that it gives back as it retires */
    uint64_t missed[LARGEST_RING];          /* one more than its number, if it has */
    uint64_t translated_late[LARGEST_RING]; /* likewise, if its last miss was the DTLB's */
};

#endif
