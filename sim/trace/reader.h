/*
 * What a format's reader is given, and what it must provide. A format is one file that defines
 * a `const struct format`, and one line of FORMATS in formats/local.am.
 */
#ifndef PMUSIM_TRACE_READER_H
#define PMUSIM_TRACE_READER_H

#include "base/list.h"
#include "base/pool.h"
#include "trace/heap_log.h"
#include "trace/input.h"
#include "trace/names.h"
#include "trace/trace.h"

enum { SPAN_OPS = 4096, MAX_NOTICES = 16 };

/* The format that fits best is taken. A tie is refused. */
enum fit { FIT_NONE, FIT_POSSIBLE, FIT_LIKELY, FIT_CERTAIN };

struct format {
    const char *name;
    /* `head` is the first INPUT_HEAD_BYTES, or the whole of a shorter trace. It is never empty. */
    enum fit (*probe)(const uint8_t *head, size_t size);
    /*
     * Sets the trace's features and threads, itself or through pump_start(). The head is in the
     * input's window, unconsumed, but need not have passed probe(). Errors give their own place.
     */
    enum status (*open)(struct trace_reader *reader, struct error *error);
    /* May be NULL. Frees what is not in the pool, even after a failed open(). */
    void (*close)(struct trace_reader *reader);
};

/* All but `input` belongs to the host thread that opened the trace. */
struct trace_reader {
    struct trace trace;
    const struct format *format;
    const struct cracker *cracker; /* or NULL */
    bool format_was_named;         /* rather than told from the content */
    void *state;                   /* the format's own */
    struct pool pool;              /* freed when the trace is closed */
    struct names names;
    LIST(struct heap_origin) heap_origins;
    _Atomic double progress; /* streams keep it up to date for trace_progress() */
    struct {
        char *text;
        enum trace_gap gap;
    } notices[MAX_NOTICES + GAP_COUNT]; /* the first gap of each kind always has room */
    size_t notice_count;
    struct pump *pump;
    struct shapes *shapes; /* of every spool's ops */
    struct input input;
};

/* For a trace that turns out to hold x86 code. */
static inline enum status reader_require_cracker(const struct trace_reader *reader,
                                                 struct error *error)
{
    return reader->cracker ? STATUS_OK
                           : failure(error, "%s: it holds x86 code, and was opened for no machine",
                                     reader->trace.path);
}

/* What a cracker calls with a notice. */
static inline void reader_notify(void *reader, const char *notice)
{
    trace_add_notice(&((const struct trace_reader *)reader)->trace, "%s", notice);
}

/* A refill that sees this gives an empty span. */
static inline bool reader_stopped(const struct trace_reader *reader)
{
    return source_stopped(&reader->input.source);
}

/* The most of the input that a probe or an open() may judge by, whatever else has arrived. */
static inline size_t reader_head_size(const struct trace_reader *reader)
{
    size_t available = input_available(&reader->input);

    return available < INPUT_HEAD_BYTES ? available : INPUT_HEAD_BYTES;
}

#endif
