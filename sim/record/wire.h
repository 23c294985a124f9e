/*
 * What the recording tool sends: 64-bit words, in the order that Valgrind ran things. Both ends
 * come from one build, so this is no stored format.
 *
 * Each process's words go through a ring of buffers in shared memory, since copying them through a
 * pipe would cost as much as making them. All processes announce their buffers on one socket, the
 * hub, which keeps them in order. Each has a socket of its own too, its line, on which it is given
 * its link number and its ring, and then a byte whenever a buffer may be filled again.
 *
 * A process may poll shared memory, and see a store that is still in another's open buffer. So a
 * buffer with a poll is taken after those that were opened before it. Both times are the host's
 * TSC.
 *
 * A call that wants an answer ends its buffer. The tool puts what the program gets by default in
 * the thread's mailbox, and looks there again whenever it has every buffer back.
 *
 * Between events come the runs of formats/native/run.h. Their flag tells that the block's
 * conditional branch was taken.
 */
#ifndef PMUSIM_RECORD_WIRE_H
#define PMUSIM_RECORD_WIRE_H

#include "formats/native/run.h"

/* An event has its kind in bits 32 up, and a count of words below. */
#define WIRE_EVENT (UINT64_C(1) << 63)
#define WIRE_REP (UINT64_C(1) << 62) /* marks the run of a part of a rep instruction */

enum {
    WIRE_BUFFERS = 8,
    WIRE_BUFFER_WORDS = (1 << 16) - 512, /* so that all of struct wire_memory is within 4 MiB */
    WIRE_MAX_WORDS = 4096,               /* of an event, or of all that one superblock writes */
    WIRE_MAX_TEXT = 4096,
    WIRE_MAX_THREADS = 1024,
};

/* How a replay that keeps pace with the program steers a thread. Otherwise the flags stay clear. */
struct wire_mailbox {
    volatile uint64_t answer;
    volatile uint32_t is_unanswered;
    volatile uint32_t is_held; /* it is far ahead of its replay */
};

struct wire_memory {
    uint64_t ring[WIRE_BUFFERS][WIRE_BUFFER_WORDS];
    volatile uint64_t opened_at[WIRE_BUFFERS]; /* 0 while it can hold no store to shared memory */
    struct wire_mailbox mailboxes[WIRE_MAX_THREADS + 1];
};

/* With link 0 it asks to join, and brings the far end of its line. */
struct wire_notice {
    uint64_t ticket;    /* which says who is joining; 0 for the first program */
    uint64_t polled_at; /* or 0. If it is set, the tool waits until this buffer is back */
    int32_t process;
    uint32_t link;
    uint32_t count; /* of words */
    uint32_t is_last;
};

/* For the child of a program's fork, counted from 1; or with 0, for the program that follows it. */
static inline uint64_t wire_ticket(uint32_t link, uint32_t fork)
{
    return (uint64_t)link << 32 | fork;
}

#define WIRE_NO_STATUS UINT64_MAX

/* Each concerns the running thread. Threads have Valgrind's numbers, which it uses again. */
enum wire_event {
    WIRE_START,      /* a hash of what CPUID shows; text: Valgrind's version */
    WIRE_BLOCK,      /* the next struct native_block. A REP_PASS comes right after its REP_END */
    WIRE_MODULE,     /* start, end, file offset; text: the path */
    WIRE_SWITCH,     /* the thread that runs from here on */
    WIRE_CREATE,     /* the new thread. The tree adds whether it is a process, and its rank */
    WIRE_EXIT,       /* the word that the kernel will clear, or 0 */
    WIRE_ATOMIC,     /* address, enum atomic_trait. The next block is the instruction */
    WIRE_SPIN,       /* a pause instruction, or sched_yield */
    WIRE_IDLE,       /* sched_yield, a sleep, or a wait for descriptors */
    WIRE_FUTEX_WAIT, /* address; sent before the call and again after it */
    WIRE_FUTEX_WAKE, /* address */
    WIRE_AFFINITY,   /* a bit for each core that the thread may run on */
    WIRE_TRAFFIC,    /* enum traffic_verb, a channel, an amount */
    WIRE_RECEIVE,    /* from the tree alone: an address that stands for a child's end */
    WIRE_ASLEEP,     /* any thread; 1 if it has gone to sleep in the kernel, or 0 if it is woken */
    WIRE_REGION,    /* a count, and so many of struct pmusim_argument; a text for each. The first is
                       the name */
    WIRE_ENDREGION, /* ends the innermost region */
    WIRE_STACK,     /* rax, and the depth of the stack as a pointer. Sent when that has changed */
    WIRE_TOUCH,     /* start, size: the system call under way has touched this memory */
    WIRE_RELEASE,   /* start, size: these pages are no longer present */
    WIRE_FILE,      /* start, size: a file is mapped here, and cannot be written */
    WIRE_MOVE,      /* start, size, and where those pages have gone */
    WIRE_HEAP,      /* enum heap_change, address, size; then return addresses, or a copy's shift */
    WIRE_RECORDING, /* 1 for on, 0 for off */
    WIRE_CONFIGURE, /* enum wire_bank, then four event indexes. It wants an answer */
    WIRE_READ,      /* a counter's index. Likewise */
    WIRE_PERF,      /* enum perf_word of perf/client/calls.h, and what goes with that */
    WIRE_FORK,      /* the child's ticket; sent before the call */
    WIRE_FORKED,    /* the same, and the child's id, or 0 if the call failed */
    WIRE_REAPED,    /* a child's id, and its status as waitpid() gives it or WIRE_NO_STATUS */
    WIRE_EXEC,      /* enum wire_exec; text: the path. The last event */
    WIRE_SHARE,     /* start, end, file offset, device, and inode or 0: a shared mapping */
    WIRE_UNSHARE,   /* start, end: a private mapping in place of whatever was there */
    WIRE_UNMAP,     /* start, end */
    WIRE_REMAP,     /* the old start, the new start, the new end */
    WIRE_FINISH,    /* the status, likewise. The last event */
    WIRE_REFUSAL,   /* text: why the program cannot go on unchanged. The last event */
};

/* Whether the next program is recorded, or else why not. */
enum wire_exec {
    EXEC_FOLLOWED,
    EXEC_PRIVILEGED,
    EXEC_FOREIGN,
    EXEC_VALGRIND,
    EXEC_DEBUGGED,
    EXEC_UNREACHABLE,
};

/* A channel is a way through the kernel. Amounts are bytes, messages or an eventfd's count. */
enum traffic_verb {
    TRAFFIC_SEND,
    TRAFFIC_UNSEND, /* so much of the thread's last message did not go */
    TRAFFIC_TAKE,
    TRAFFIC_PEEK, /* at the next message, or at the end */
    TRAFFIC_PEEK_LATEST,
    TRAFFIC_CLOSE,
    TRAFFIC_END,     /* the thread has seen the effect of every closing so far */
    TRAFFIC_RESET,   /* the number has gone to a new object */
    TRAFFIC_PAIR,    /* in place of an amount, another channel: each reads the other's messages */
    TRAFFIC_CONNECT, /* to a listener. In place of an amount, a channel to be paired, or 0 */
    TRAFFIC_ACCEPT,  /* likewise */
};

enum atomic_trait {
    ATOMIC_CHANGED = 1,    /* the word has a new value */
    ATOMIC_ARITHMETIC = 2, /* neither xchg nor cmpxchg */
    ATOMIC_ZEROED = 4,     /* the new value is zero */
};

enum wire_bank { BANK_CORE, BANK_NB, BANK_L2I };

#endif
