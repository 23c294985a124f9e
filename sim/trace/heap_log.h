/*
 * What one thread allocated and freed. Like its kernel log, it is kept beside the thread's ops, so
 * it takes no core's time and outlasts a skip. docs/native-format.md specifies the bytes.
 */
#ifndef PMUSIM_TRACE_HEAP_LOG_H
#define PMUSIM_TRACE_HEAP_LOG_H

#include "trace/byte_queue.h"
#include "trace/heap_event.h"
#include "trace/trace.h"

#define LAST_HEAP_INSTRUCTION (UINT64_MAX / 8) /* it shares a number with its change */

/* A queue. All zeros is an empty one, and its owner frees `queue.bytes`. */
struct heap_log {
    struct byte_queue queue;
    struct heap_event added; /* the latest */
    struct heap_event next;  /* or else the last that was taken */
    bool has_next;
    uint64_t instructions; /* how far its reader has come, for that reader to keep */
    uint64_t *distance;    /* NULL, or where the reader keeps that to the next event */
    /* May be NULL. Called when the queue is empty, to add bytes if there are more. */
    enum status (*load)(struct heap_log *log, struct error *error);
};

/* The calls that led to an allocation, as their return addresses, the innermost first. */
struct heap_origin {
    const uint64_t *returns;
    size_t count;
};

/* Origins are numbered from 0, and each has a call or more. Its addresses must last. */
bool trace_add_heap_origin(struct trace *trace, struct heap_origin origin);
/* It has no calls if the trace has no such origin. */
struct heap_origin trace_heap_origin(const struct trace *trace, uint64_t number);

extern const char *const heap_change_names[HEAP_CHANGE_COUNT];

/* False when out of memory. No event may be for an earlier instruction than the last. */
bool heap_log_add(struct heap_log *log, const struct heap_event *event);

/* Whether bytes from a file are whole events. */
bool heap_log_is_sound(const uint8_t *bytes, size_t size);

/* `*event` is the next one if it follows no more than `instructions`, or else NULL. */
enum status heap_log_take(struct heap_log *log, uint64_t instructions,
                          const struct heap_event **event, struct error *error);

/* Once heap_log_take() has given NULL: the instructions to go before it may give more. */
static inline uint64_t heap_log_distance(const struct heap_log *log, uint64_t instructions)
{
    return log->has_next ? log->next.instruction - instructions : UINT64_MAX;
}

/* Whether that distance is out of date, as when a live program has sent more. */
static inline bool heap_log_has_news(const struct heap_log *log)
{
    return log && !log->has_next && log->queue.first != log->queue.end;
}

#endif
