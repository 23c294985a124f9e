/*
 * A memory that somebody else simulates, in place of the DRAM controllers. The machine runs ahead
 * of that simulation, as far as no answer that is still to come could reach it.
 */
#ifndef PMUSIM_MEM_OUTSIDE_H
#define PMUSIM_MEM_OUTSIDE_H

#include "base/list.h"
#include "kernel/fabric.h"

/* Times are picoseconds. */
struct outside_request {
    uint64_t id, time, address;
    struct unit *home;
    uint16_t tag; /* of the transaction that waits for it, if one does */
    bool is_write;
};

struct outside_memory {
    uint64_t least_latency; /* 0 if the machine has its own DRAM */
    uint64_t asked;
    LIST(struct outside_request) untaken, unanswered;
    size_t taken; /* of the first list */
};

void outside_free(struct outside_memory *memory);

/* From a home. Unless `tag` is NO_TRANSACTION, a TIMER_MEMORY_DONE follows the answer. */
void outside_ask(struct outside_memory *memory, struct unit *home, uint64_t address, bool is_write,
                 uint16_t tag);

/* NULL if there is none. It lasts until the machine runs again. */
const struct outside_request *outside_take(struct outside_memory *memory);

/* `time` is no earlier than the last `now` below. */
enum status outside_answer(struct outside_memory *memory, uint64_t id, uint64_t time,
                           struct error *error);

/* How far the machine may run, if every answer before `now` has been given. */
uint64_t outside_horizon(const struct outside_memory *memory, uint64_t now);

#endif
