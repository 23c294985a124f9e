/* A change in who owns which memory. The recording tool sends these too, so it includes no more. */
#ifndef PMUSIM_TRACE_HEAP_EVENT_H
#define PMUSIM_TRACE_HEAP_EVENT_H

#include <stdbool.h>
#include <stdint.h>

/* Native traces hold these numbers. */
#define HEAP_CHANGES(X)                                                            \
    X(ALLOCATE, "allocate") /* `size` bytes, by the calls of `origin` */           \
    X(FREE, "free")         /* the block that starts at the address */             \
    X(MAP, "map")           /* as ALLOCATE, by mmap. Blocks may lie within it */   \
    X(UNMAP, "unmap")       /* `size` bytes of any mappings or stacks */           \
    X(STACK, "stack")       /* `size` bytes are the thread's stack */              \
    X(COPY, "copy")         /* a fork copies all in `size` bytes, up by `shift` */ \
    X(DROP, "drop")         /* all in `size` bytes has gone with its program */

#define X(id, name) HEAP_##id,
enum heap_change { HEAP_CHANGES(X) HEAP_CHANGE_COUNT };
#undef X

enum { LARGE_BLOCK = 64 << 10, MOST_ORIGIN_CALLS = 24 };
enum { SENT_HEAP_WORDS = 3 }; /* the change, the address and the size, which come before all else */

struct heap_event {
    uint64_t instruction; /* so many of its thread's came before it */
    uint64_t address, size;
    union {
        uint64_t origin; /* among the trace's */
        uint64_t shift;
    };
    /*
     * The large blocks, mappings and stacks that all threads have made so far. Threads may pass
     * such memory on through the kernel, where replay cannot keep them in order.
     */
    uint64_t order;
    enum heap_change change;
    bool is_past_first_pass; /* of --loop. A core sets it */
};

#endif
