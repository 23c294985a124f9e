/*
 * What one thread made the kernel do. It is kept beside the thread's ops and not among them, so
 * that it costs the simulated core no time. docs/native-format.md specifies the bytes.
 */
#ifndef PMUSIM_TRACE_KERNEL_LOG_H
#define PMUSIM_TRACE_KERNEL_LOG_H

#include "trace/byte_queue.h"

struct kernel_work {
    uint64_t instruction; /* that caused it, counted from 1 in its thread */
    uint64_t pc;
    uint32_t page_faults;
    bool is_syscall;
};

/* A queue. All zeros is an empty one, and its owner frees `queue.bytes`. */
struct kernel_log {
    struct byte_queue queue;
    struct kernel_work added, taken; /* the latest of each */
};

/* False when out of memory. No work may be for an earlier instruction than the last. */
bool kernel_log_add(struct kernel_log *log, struct kernel_work work);

/* Whether bytes from a file are whole items of work. */
bool kernel_log_is_sound(const uint8_t *bytes, size_t size);

/* Takes the next, if it is for one of the thread's first `instructions`. */
bool kernel_log_take(struct kernel_log *log, uint64_t instructions, struct kernel_work *work);

#endif
