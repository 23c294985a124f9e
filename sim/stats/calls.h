/*
 * How an engine tells of calls, returns and jumps between routines, so that stacks can be followed.
 * A routine is a compiled function, or any other stretch of code between two known starts.
 */
#ifndef PMUSIM_STATS_CALLS_H
#define PMUSIM_STATS_CALLS_H

#include "base/address.h"
#include "stats/observer.h"

enum { NO_ROUTINE = 0 };

struct routine_span {
    uint64_t start, size;
    uint32_t routine;
};

/* The last instruction that a thread has run. */
struct departure {
    uint64_t pc;
    uint64_t next;  /* where it leads. A signal may take the thread elsewhere */
    uint64_t slot;  /* of a call or a return: where the return address is */
    uint8_t length; /* 0 if there is no such instruction */
    uint8_t branch; /* enum branch_kind; BRANCH_NONE unless it was taken */
};

/* Ends a stretch of instructions in one routine, and may begin the next. */
struct transfer {
    struct departure from;
    uint64_t pc;
    uint32_t routine;  /* at `pc`; NO_ROUTINE if what follows is not known yet */
    uint32_t position; /* of the next stretch's first access */
    uint64_t instructions;
    uint32_t page_faults;
    uint16_t syscalls;
    uint8_t core;
};

struct thread_taking {
    bool is_timed;
    bool skips; /* the thread's instructions, so that the core tells of none */
};

/* It is told of all that runs, whether or not that is measured. */
struct call_follower {
    /* Changes nothing, so any host thread may ask. */
    struct routine_span (*find)(const struct call_follower *self, uint64_t process, uint64_t pc);
    /* From an engine that keeps time. */
    void (*on_retired)(struct call_follower *self, const struct outbox *outbox,
                       const struct retired_ops *ops);
    /* From one that does not, ahead of the misses. Those of earlier positions must be flushed. */
    void (*on_transfers)(struct call_follower *self, const struct transfer *transfers,
                         size_t count);
    /* The core has been given a thread. All earlier misses have been told. */
    void (*on_take_thread)(struct call_follower *self, const struct outbox *outbox,
                           const struct thread_taking *taking);
    void (*on_signal)(struct call_follower *self, const struct outbox *outbox);
    void (*on_wait)(struct call_follower *self, const struct outbox *outbox, uint32_t other,
                    uint64_t signals);
    size_t (*list_callers)(struct call_follower *self, const struct outbox *outbox, uint64_t pc,
                           uint64_t *addresses, size_t room);
};

static inline struct call_follower *calls_of(const struct outbox *outbox)
{
    return outbox ? outbox->set->calls : NULL;
}

/* These do nothing without a follower. The last three take NULL for the outbox. */
void observer_set_transfers(const struct observer_set *set, const struct transfer *transfers,
                            size_t count);
void outbox_take_thread(struct outbox *outbox, uint32_t thread, struct thread_taking taking);
void outbox_signal(const struct outbox *outbox);
void outbox_wait(const struct outbox *outbox, uint32_t other, uint64_t signals);

/*
 * The return addresses of the running thread, innermost first, for an instruction at `pc` that has
 * just retired. Ops must be counted first. Returns how many there are, or `room` if that is fewer.
 */
size_t outbox_callers(const struct outbox *outbox, uint64_t pc, uint64_t *addresses, size_t room);

enum { MOST_STORED_CALLERS = 127 };

struct callers_text {
    char text[MOST_STORED_CALLERS * sizeof "18446744073709551615" + sizeof "[]"];
};

/* The same as a JSON array, in `room`. NULL if there are no stacks, or no pc. */
const char *outbox_callers_text(const struct outbox *outbox, uint64_t pc,
                                struct callers_text *room);

#define CALLERS_COLUMN                                                                    \
    {                                                                                     \
        "callers", VALUE_TEXT,                                                            \
            "Return addresses as a JSON array, innermost first; NULL without call stacks" \
    }

/* Even one that stays within its routine changes the stack. */
static inline bool is_call_or_return(unsigned branch)
{
    _Static_assert(BRANCH_CALL + 3 == BRANCH_KIND_COUNT && BRANCH_INDIRECT_CALL > BRANCH_CALL &&
                       BRANCH_RETURN > BRANCH_CALL,
                   "they are the last three kinds");
    return branch >= BRANCH_CALL;
}

/* `slot` is the address of the instruction's last access. */
static inline struct departure departure_of(const struct op *op, uint64_t slot)
{
    bool taken = op->branch && (op->flags & OP_TAKEN);

    return (struct departure){ .pc = op->pc,
                               .next = taken ? op->target : op->pc + op->length,
                               .slot = slot,
                               .length = op->length,
                               .branch = taken ? op->branch : BRANCH_NONE };
}

#endif
