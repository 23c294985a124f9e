/* Divides a trace's code into routines, by its modules' symbols, unwinding tables and sections. */
#ifndef PMUSIM_SYMBOLS_ROUTINES_H
#define PMUSIM_SYMBOLS_ROUTINES_H

#include "base/list.h"
#include "formats/native/native.h"
#include "stats/calls.h"
#include "trace/relocation.h"

/* Where two start together, the later kind holds. */
enum routine_kind {
    ROUTINE_PLAIN,
    ROUTINE_COLD,     /* the part of a function that the compiler moved out of the way */
    ROUTINE_FORK,     /* which a child process returns from too */
    ROUTINE_RESOLVER, /* binds a function at its first call, and then jumps to it */
    ROUTINE_STUBS,    /* a procedure linkage table */
    ROUTINE_START,    /* of a program */
};

struct routine {
    uint64_t start;
    uint32_t size; /* up to the next one; UINT32_MAX stands for any more too */
    uint8_t kind;
    uint8_t process;
};

/* Routines that cover some addresses, in order. */
struct routine_range {
    uint64_t start, end;
    uint32_t first, count;
    uint8_t process;
};

/* All zeros is an empty one. A routine keeps its number, which is never NO_ROUTINE. */
struct routines {
    LIST(struct routine) list;
    LIST(struct routine_range) ranges;                   /* a later one hides an earlier one */
    const struct relocation *relocations[UINT8_MAX + 1]; /* by process; mostly NULL */
};

/* Takes in the modules that it lacks, so it may be called again. False when out of memory. */
bool routines_load(struct routines *routines, const struct trace *trace, uint64_t process);

/* The process must have been loaded. */
struct routine_span routines_find(const struct routines *routines, uint64_t process, uint64_t pc);

/* Quicker than routines_find(), but blind to modules that were mapped over the routine. */
static inline bool routine_may_hold(const struct routines *routines, uint32_t number, uint64_t pc)
{
    const struct routine *routine = &routines->list.items[number];
    const struct relocation *relocation = routines->relocations[routine->process];

    if (relocation)
        pc = ranges_move(&relocation->back, pc);
    return min_u64(pc - routine->start, UINT32_MAX - 1) < routine->size;
}

void routines_free(struct routines *routines);

#endif
