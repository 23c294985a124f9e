/*
 * An out-of-order core, ticked a cycle at a time. Ops stay in their thread's ring: fetch passes
 * over them, dispatch gives each a slot of the window, and retirement lets them go. Sets of slots
 * are 64-bit masks. The wrong path is fetched but never dispatched, and a load always knows which
 * older store it depends on.
 */
#ifndef PMUSIM_JAGUAR_PIPELINE_H
#define PMUSIM_JAGUAR_PIPELINE_H

#include "core/cursor.h"
#include "core/fetch_range.h"
#include "core/lookahead.h"
#include "jaguar/prepare.h"

/* So many ops before the next to be fetched stay in the ring. */
enum { OPS_KEPT = 256 };

enum { WHEEL_SIZE = 256, GROUP_RING_SIZE = 128 };

enum fetch_path { FETCH_RIGHT, FETCH_WRONG, FETCH_STOPPED };
enum fetch_stage {
    FETCH_IDLE,
    FETCH_TRANSLATING,
    FETCH_WALKING,
    FETCH_READING,
    FETCH_FILLING,
    FETCH_DONE
};

struct front_end {
    uint64_t resume_at;
    enum fetch_path path;
    enum fetch_stage stage;
    struct fetched_range range;
    uint64_t depth, capacity;
    uint64_t physical; /* of the fetch under way */
    bool in_itlb, tagged;
    struct ibs_fetch_facts attempt;
    uint64_t wrong_pc, wrong_blocks;
    uint64_t group_count;
    uint64_t group_ends[GROUP_RING_SIZE];
};

/* The access of an op that has one. It waits for the address, and the computation waits for it. */
struct slot {
    uint64_t held;             /* entries */
    uint64_t cursor, physical; /* of the next piece to access */
    uint64_t older_store;      /* one more than the number of the store that it overlaps, or 0 */
    uint32_t bytes_left;
    uint8_t source; /* of its line, once it is among the `filled` */
};

/* What a pipe can hand a long op to. Each is busy on its own. */
enum long_unit { LONG_OTHER, LONG_MULTIPLIER, LONG_DIVIDER, LONG_UNIT_COUNT };

/* A slot may take its step once it is neither blocked nor delayed. */
struct window {
    uint64_t free, all_free; /* entries */
    uint64_t unfinished;
    uint64_t pending[STEP_COUNT];
    uint64_t blocked;              /* until all that they need has finished */
    uint64_t delayed;              /* until their cycle on the wheel */
    uint64_t store_only;           /* accesses that take the store pipe */
    bool running_alone;            /* a serialising op is in flight */
    bool stalled, draining_stores; /* what held dispatch up in this cycle */
    uint64_t divider_until, long_op_until[LONG_UNIT_COUNT][PIPE_COUNT];
    uint64_t entries[1 << RESOURCE_WINDOW]; /* by an op's mask of resources */

    /* By slot. */
    const struct prepared_op *ops[MAX_WINDOW];
    uint64_t needs[MAX_WINDOW];
    uint8_t own_stores[MAX_WINDOW]; /* places in the store queue */
    struct slot slots[MAX_WINDOW];

    uint64_t wheel[WHEEL_SIZE]; /* by cycle: the slots whose delay ends */
};

struct store {
    uint64_t address, pc, sequence;
    uint64_t physical[2]; /* of its first byte, and of the first in a second page */
    uint32_t looked_up;   /* the bytes whose lines have been */
    uint16_t size;
    uint8_t op_class;
    bool streaming;
    bool is_awaited; /* a load is held back for it */
    bool is_plain;   /* of one piece, to be cached, and not yet tried */
};

struct load_store {
    uint64_t translated;
    /* Slots with a plain access that is untried, untagged and behind no store. */
    uint64_t plain;
    /* Slots that wait for: a fill; any fill; the walker's page; the walker; an older store. */
    uint64_t filling, lack_buffer, walking, lack_walker, behind_store;
    uint64_t held_back; /* slots that wait for an older access to use the same set of the L1D */
    uint64_t translated_late; /* slots that wait for the second level of the DTLB */
    uint64_t filled;          /* slots that missed, and whose line has come */

    /* Counts of stores: written <= looked_ahead <= dispatched. */
    uint64_t written, looked_ahead, dispatched;
    uint64_t oldest_sequence; /* of the first store not yet written, or NEVER */
    uint32_t bytes_written;   /* of the oldest store */
    bool write_blocked, look_ahead_blocked;
    struct store stores[MAX_STORE_QUEUE];
};

struct jaguar {
    struct core core;
    uint64_t fetched, retired; /* counts of ops, like `core.dispatched` */
    struct cursor cursor;
    uint64_t fetchable; /* the count of ops up to which fetch need check nothing */
    /* How far count_ops() has got. Dispatch adds in each op that ends no instruction. */
    uint64_t retirements_counted, dispatches_counted;
    unsigned stall_cause;      /* a STAT_cycles_* */
    uint64_t slots_used;       /* by the last cycle that ran */
    enum source last_source;   /* of data */
    uint64_t fetched_at_start; /* of the thread's turn */
    uint64_t tagged_slot;      /* a mask, of the op that IBS follows */

    struct front_end front_end;
    struct window window;
    struct load_store load_store;
    struct prepared_op lone_op;                  /* the ring, while there is no thread's */
    uint64_t arrives_at[OPS_KEPT + LONGEST_RUN]; /* at dispatch; NEVER for the next to be fetched */
    struct retire_record retire_records[OPS_KEPT]; /* zero but for the ops not yet counted */
    struct ibs_op_facts tagged;
};

#endif
