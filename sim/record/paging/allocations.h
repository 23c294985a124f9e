/* Writes each thread's heap log, and defines the origins that it names. */
#ifndef PMUSIM_RECORD_PAGING_ALLOCATIONS_H
#define PMUSIM_RECORD_PAGING_ALLOCATIONS_H

#include "base/list.h"
#include "base/map.h"
#include "formats/native/writer.h"

/* Set `writer`, and the rest to zeros. */
struct allocations {
    struct native_writer *writer;
    struct map origins; /* by a hash of the calls: one more than its number */
    uint64_t order;
    /* While the recording is paused, a block is held back in case it is freed again. */
    LIST(struct heap_event) held;
    struct map held_by_address; /* one more than its index */
    size_t held_freed;
    bool exhausted;
};

/* Where the recording has come to. */
struct heap_moment {
    uint32_t thread;
    uint64_t instructions;
    bool is_paused;
};

/* `words` are the `count` of a WIRE_HEAP. */
void allocations_take(struct allocations *self, struct heap_moment now, const uint64_t *words,
                      size_t count);
/* Writes the blocks that were held back. */
void allocations_resume(struct allocations *self, struct heap_moment now);
void allocations_free(struct allocations *self);

#endif
