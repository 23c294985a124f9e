/* Turns one thread's drmemtrace entries into ops, or one core's if its file holds many threads. */
#ifndef PMUSIM_TRACE_DRMEMTRACE_THREAD_H
#define PMUSIM_TRACE_DRMEMTRACE_THREAD_H

#include "trace/drmemtrace_code.h"
#include "trace/drmemtrace_feed.h"

/* Writing stops at `full`, but may overrun it by this many ops. */
enum { DR_SPARE_OPS = 2 * X86_MAX_OPS + 16 };

struct dr_ops {
    struct op *next, *full;
};

/* It is held back until the next one shows where it went, and that it has no more accesses. */
struct dr_instruction {
    struct dr_code *code; /* NULL: it is known by its entries alone */
    uint64_t pc;
    uint64_t target;    /* 0 unless a marker gave it */
    uint64_t signature; /* a hash of the kinds and sizes of its accesses */
    unsigned type;      /* enum dr_type; DR_LOAD if none is held */
    unsigned access_count;
    uint16_t first_flags; /* for its first op, if it goes on from earlier ones */
    uint8_t length;       /* 0 if it is only the place of accesses in a filtered trace */
    uint8_t access_types[DR_MAX_ACCESSES];
    struct x86_access accesses[DR_MAX_ACCESSES];
    uint64_t addresses[DR_MAX_ACCESSES];
};

struct dr_thread {
    struct dr_library *library;
    const struct dr_file *file;
    uint64_t id;
    bool decodes;
    /* The files of the threads that wait for this one to reach the times when they began. */
    const struct dr_file *unstarted, *unstarted_end;
    unsigned signals_owed;
    unsigned kernel_depth;
    bool in_kernel, has_run;
    uint64_t next_target;
    struct dr_code encoding; /* of the next instruction */
    struct dr_map map;
    struct dr_instruction held;
};

/*
 * Goes on until the entries are used up, the ops are full, or the next entry is a switch to another
 * thread in a file that is not a core's. After an error, the next entry is the one at fault.
 */
enum status dr_translate(struct dr_thread *thread, struct dr_entries *entries, struct dr_ops *ops,
                         struct error *error);

/* Writes the instruction that is held, at the end of the thread. */
enum status dr_finish(struct dr_thread *thread, struct dr_ops *ops, struct error *error);

#endif
