/*
 * What the model of perf events is told and asked by its two clients: the recording tool, and the
 * library that is preloaded into perf. All three come from one build, so this is no stored format.
 *
 * A call on an event travels on a slip: a socket pair that is made for that call. The client writes
 * the call to it and posts the far end, and the answer comes back the same way.
 *
 * The slip that opens an event stays as its descriptor. So the kernel does poll(), O_ASYNC, dup()
 * and fork() for it, and the model hears when the last copy is closed.
 */
#ifndef PMUSIM_PERF_CLIENT_CALLS_H
#define PMUSIM_PERF_CLIENT_CALLS_H

#include <linux/perf_event.h>
#include <stdint.h>

enum perf_call_kind {
    CALL_OPEN,  /* pid, cpu, the leader or 0, flags; and the attributes */
    CALL_READ,  /* the size of the buffer */
    CALL_IOCTL, /* request, argument. For a pointer it is the value, and for a descriptor an event
                 */
    CALL_MAP,   /* size, offset, whether it is writable. The answer brings the ring */
    CALL_ASYNC, /* whether O_ASYNC is set */
    CALL_CLOSE, /* one copy of the descriptor is gone */
    CALL_PRCTL, /* whether to enable, or else disable, all that the caller has opened */

    /* These are perf's alone. */
    CALL_CLOCK,  /* a clock's id. The CPU time is that of the last workload */
    CALL_WAIT,   /* nanoseconds, after which it is answered; or 0, and it never is */
    CALL_FORKED, /* the id of a child, which may become the workload */
    CALL_RUN,    /* a count of arguments that follow one to a message, and whether output goes to
                    standard error. The answer is the exit status */
};

struct perf_call {
    uint64_t kind;
    uint64_t event; /* the inode of its descriptor */
    uint64_t numbers[4];
    struct perf_event_attr attr;
};

enum { MOST_ANSWER_VALUES = 2048 };

/* Only as many values are sent as there are. */
struct perf_answer {
    int64_t result; /* as the kernel gives it: an error is negative */
    uint64_t pace;  /* as for ASK_PACE */
    uint64_t values[MOST_ANSWER_VALUES];
};

/* A message of one byte on an event's descriptor makes it readable, and may raise a signal. */
enum perf_wakeup { WAKEUP_DATA = 'D', WAKEUP_LAST_OVERFLOW = 'L' };

/* The first word of the tool's WIRE_PERF. Each is about the running thread, at this instruction. */
enum perf_word {
    NOTE_IDENTITY, /* its pid and tid */
    NOTE_CHILD,    /* the id of the thread or process that it has just made */
    NOTE_EXEC,     /* text: the new program's name */
    NOTE_NAME,     /* text */
    NOTE_MAPPING,  /* enum perf_mapping_word; text: the path */
    NOTE_SLEPT,
    NOTE_SUCCESSION, /* not the tool's: a new thread carries on from one that has ended */

    /* The thread waits until replay has come to these. */
    ASK_SLIP,  /* which has been posted on its process's line */
    ASK_RDPMC, /* a counter's number */
    ASK_TSC,
    ASK_CLOCK, /* a clock's id. The answer is in nanoseconds */
    ASK_WAKE,  /* the same, and the time that it slept for. The answer is how much longer to wait */
    ASK_PACE,  /* whether it is about to poll. The answer is how many instructions it may run until
                  an overflow's signal may be due, or 0 if no event sends any */
    /* A child's pid, or 0 for all that have ended. The answer is in nanoseconds. */
    ASK_CHILD_TIME,
};

#define ASK_REFUSED UINT64_MAX

enum perf_mapping_word {
    MAPPING_START = 1,
    MAPPING_START_IN_TRACE, /* which the tree fills in */
    MAPPING_SIZE,
    MAPPING_OFFSET,
    MAPPING_PROTECTION,
    MAPPING_FLAGS,
    MAPPING_DEVICE,
    MAPPING_INODE,
    MAPPING_PATH
};

/* How `pmusim perf` sets its library up: "SOCKET LIBRARY IS_SIMULATED CORES FOLDER". */
#define PERF_SETUP_VARIABLE "PMUSIM_PERF"

#endif
