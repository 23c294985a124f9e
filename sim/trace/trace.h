/* An open trace: one process, with a stream of ops for each of its threads. */
#ifndef PMUSIM_TRACE_TRACE_H
#define PMUSIM_TRACE_TRACE_H

#include "base/error.h"
#include "op/op.h"
#include "trace/gap.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/* What a format tells. Results that need what it lacks are "not modelled". */
enum trace_feature {
    TRACE_PCS = 1 << 0,          /* the address of every instruction */
    TRACE_BRANCHES = 1 << 1,     /* every branch, with its kind and outcome */
    TRACE_CLASSES = 1 << 2,      /* operation classes, micro-ops, locks, fences and prefetches */
    TRACE_SIZES = 1 << 3,        /* true access sizes */
    TRACE_REGISTERS = 1 << 4,    /* dependencies */
    TRACE_INSTRUCTIONS = 1 << 5, /* the instructions that touch no memory, too */
    TRACE_ACCESSES = 1 << 6,     /* every load and store, and not just those that missed a filter */
    TRACE_EVERYTHING = (1 << 7) - 1,

    /* What a trace may hold besides. Few do, so it is not said to lack these. */
    TRACE_KERNEL = 1 << 7, /* the code that runs outside ring 3 */
    TRACE_KERNEL_ACCESSES = 1 << 8,
    TRACE_WHOLE_KERNEL = TRACE_KERNEL | TRACE_KERNEL_ACCESSES,
    TRACE_KERNEL_LOG = 1 << 9, /* its system calls and page faults: see kernel_log.h */
};

struct stream {
    const struct op *next, *end; /* the consumer advances `next` */
    /*
     * Called when next == end; the old span is then void. An empty new span means that the thread
     * has ended. A span holds some thousands of ops at most, and may end inside an instruction.
     */
    enum status (*refill)(struct stream *stream, struct error *error);
    bool may_wait; /* a refill may stand still for the library's caller, or a live program */
    struct block_runs *runs;   /* NULL unless the format has basic blocks: see block.h */
    struct kernel_log *kernel; /* may be NULL */
    struct heap_log *heap;     /* likewise */
    /*
     * While the consumer says that it is skipping, a span may be one op that stands for many
     * instructions, and the consumer counts `stood_for` down. Directives still come in their
     * places.
     */
    bool is_skipping;
    uint64_t stood_for;
};

/* The instructions that were stood for, and not skipped, come with the next refill. */
static inline void stream_stop_skipping(struct stream *stream)
{
    stream->is_skipping = false;
    if (stream->stood_for)
        stream->next = stream->end;
}

enum { ANY_CORE = -1, TRACE_MAX_THREADS = 4096, MAX_OPEN_REGIONS = 64 };

struct trace_thread {
    struct stream *stream;
    int core;      /* the core that the trace asks for, counted from its first, or ANY_CORE */
    uint64_t line; /* where a text trace first names it, or 0 */
};

struct trace_barrier {
    uint32_t name;
    uint32_t member_count;
    uint32_t *members; /* thread indexes */
};

/*
 * A program that runs while its trace is replayed. Such a trace is a run's last. Any refill may add
 * to its modules and its threads. A thread that has nothing yet waits for itself, which parks it.
 */
struct live_program {
    /* What the register directive that the thread was handed last gave. */
    void (*answer)(const struct live_program *program, uint32_t thread, uint64_t value);
    /* Takes a thread that is new, or that was parked or had ended and can go on. False if none. */
    bool (*take_roused)(const struct live_program *program, uint32_t *thread);
    /* The machine wants no more of this thread. */
    void (*dismiss)(const struct live_program *program, uint32_t thread);
    /* For when no thread can run: waits until one is roused, or the program has ended. */
    enum status (*await_work)(const struct live_program *program, struct error *error);
};

struct trace {
    const char *path;   /* as messages should show it */
    const char *format; /* as --format spells it */
    unsigned features;  /* enum trace_feature; final once every stream has ended */
    struct trace_thread *threads;
    uint32_t thread_count;
    struct trace_barrier *barriers;
    uint32_t barrier_count;
    const char *fingerprint;   /* of a recording's environment, or NULL */
    const char *shown_machine; /* that its program saw, in words, or NULL */
    int exit_status; /* of its program, as a shell gives it, or EXIT_UNKNOWN; final like features */
    int stop_signal; /* that was sent to end its recording, or 0 */
    uint32_t loaded_crc; /* of the other files that it loads, as with `gpu file`; else 0 */
    struct trace_reader *reader;
    const struct live_program *live;     /* or NULL */
    struct system *system;               /* a live program's, or NULL: see core/system.h */
    const struct relocation *relocation; /* NULL unless its addresses are moved */
    /* By the library's caller. Thread n is on core n, and is idle at first and after each wait. */
    bool is_fed;
    /* Refills need no other program and change nothing here, so any host thread may make them. */
    bool may_be_read_ahead;
};

struct cracker;

struct trace_options {
    const char *format;                /* NULL: told from the content */
    const volatile sig_atomic_t *stop; /* may be NULL. Once set, streams end early, without error */
    /* That of the machine which will replay it. Only a trace of x86 code needs one. */
    const struct cracker *cracker;
};

void trace_close(struct trace *trace);

/* One with no file behind it, and no threads yet. NULL when out of memory. */
struct trace *trace_new(const char *path);

/* The text of a directive's name. It lasts until the trace is closed. NULL for name 0. */
const char *trace_name(const struct trace *trace, uint32_t name);

/* How much has been handed out, from 0 to 1, or -1 when that cannot be known. */
double trace_progress(const struct trace *trace);

/* What the user should know about how the trace was read. NULL past the last one. */
const char *trace_notice(const struct trace *trace, size_t index);

/* Adds one, with the trace's path in front, unless it is there. */
void trace_add_notice(const struct trace *trace, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same for one which says that part of the program's work is missing. */
void trace_add_gap(const struct trace *trace, enum trace_gap gap, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Of a notice that exists. */
enum trace_gap trace_notice_gap(const struct trace *trace, size_t index);

/* A notice that exists, without the trace's path before it. */
const char *trace_bare_notice(const struct trace *trace, size_t index);

#endif
