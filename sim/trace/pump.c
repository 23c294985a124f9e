#include "trace/pump.h"

#include "base/bits.h"
#include "base/host_thread.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

enum { RING_SPANS = 8, NANOSECONDS = 1000000000 };

struct span {
    size_t count;
    double progress;
    struct op ops[SPAN_OPS];
};

struct pump {
    struct stream stream;
    struct trace_thread trace_thread;
    struct trace_reader *reader;
    struct parser *parser;
    pthread_t thread;
    uint64_t handed; /* spans given to the consumer */
    bool concluded;

    pthread_mutex_t lock; /* guards the next four */
    uint64_t filled, released;
    bool finished; /* no more spans will come, and `outcome` says why */
    struct error outcome;
    pthread_cond_t has_span, has_room;
    struct span ring[RING_SPANS];
};

static void *produce(void *context)
{
    struct pump *pump = context;
    struct input *input = &pump->reader->input;
    struct error outcome = { .status = STATUS_OK };
    bool finished = false;

    while (!finished && !input->source.abandoned) {
        struct span *span = &pump->ring[pump->filled % RING_SPANS];

        span->count = 0;
        outcome.status =
            pump->parser->parse(pump->parser, input, span->ops, &span->count, &outcome);
        span->progress = input_progress(input);
        finished = outcome.status || !span->count;
        if (outcome.status)
            input_find_root_cause(input, &outcome);

        pthread_mutex_lock(&pump->lock);
        pump->filled += span->count > 0;
        pump->finished = finished;
        if (finished)
            pump->outcome = outcome;
        pthread_cond_signal(&pump->has_span);
        while (!finished && pump->filled - pump->released == RING_SPANS && !input->source.abandoned)
            pthread_cond_wait(&pump->has_room, &pump->lock);
        pthread_mutex_unlock(&pump->lock);
    }
    return NULL;
}

static void wait_briefly(struct pump *pump)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += (long)STOP_CHECK_MILLISECONDS * (NANOSECONDS / 1000);
    deadline.tv_sec += deadline.tv_nsec / NANOSECONDS;
    deadline.tv_nsec %= NANOSECONDS;
    pthread_cond_clockwait(&pump->has_span, &pump->lock, CLOCK_MONOTONIC, &deadline);
}

static enum status conclude(struct pump *pump, struct error *error)
{
    struct trace_reader *reader = pump->reader;

    if (pump->outcome.status) {
        if (source_excuses_failure(&reader->input.source))
            return STATUS_OK;
        *error = pump->outcome;
        return error->status;
    }
    if (!pump->concluded && pump->parser->conclude)
        pump->parser->conclude(pump->parser, reader);
    pump->concluded = true;
    if (reader->progress >= 0)
        reader->progress = 1;
    return STATUS_OK;
}

static enum status refill(struct stream *stream, struct error *error)
{
    struct pump *pump = CONTAINER_OF(stream, struct pump, stream);
    const struct span *span = &pump->ring[pump->handed % RING_SPANS];
    bool has_span;

    pthread_mutex_lock(&pump->lock);
    pump->released = pump->handed;
    /* Waking the producer is a system call, so it waits until there is plenty to do. */
    if (pump->filled - pump->released <= RING_SPANS / 2)
        pthread_cond_signal(&pump->has_room);
    while (pump->filled == pump->handed && !pump->finished && !reader_stopped(pump->reader))
        wait_briefly(pump);
    has_span = pump->filled > pump->handed;
    pthread_mutex_unlock(&pump->lock);

    stream->next = stream->end = span->ops;
    if (reader_stopped(pump->reader))
        return STATUS_OK;
    if (!has_span)
        return conclude(pump, error);
    stream->end += span->count;
    pump->reader->progress = span->progress;
    pump->handed++;
    return STATUS_OK;
}

enum status pump_start(struct trace_reader *reader, struct parser *parser, struct error *error)
{
    struct pump *pump = POOL_NEW(&reader->pool, struct pump, 1);
    int result;

    if (!pump)
        return out_of_memory(error);
    pump->stream.refill = refill;
    pump->trace_thread = (struct trace_thread){ .stream = &pump->stream, .core = ANY_CORE };
    pump->reader = reader;
    pump->parser = parser;
    pthread_mutex_init(&pump->lock, NULL);
    pthread_cond_init(&pump->has_span, NULL);
    pthread_cond_init(&pump->has_room, NULL);
    reader->progress = reader->input.source.is_file ? 0 : -1;

    result = host_thread_start(&pump->thread, produce, pump);
    if (result)
        return failure(error, "cannot start a thread to read %s: %s", reader->trace.path,
                       strerror(result));
    reader->pump = pump;
    reader->trace.threads = &pump->trace_thread;
    reader->trace.thread_count = 1;
    reader->trace.may_be_read_ahead = reader->input.source.is_file && !parser->conclude;
    return STATUS_OK;
}

void pump_stop(struct pump *pump)
{
    pthread_mutex_lock(&pump->lock);
    pump->reader->input.source.abandoned = true;
    pthread_cond_signal(&pump->has_room);
    pthread_mutex_unlock(&pump->lock);
    pthread_join(pump->thread, NULL);
    pthread_cond_destroy(&pump->has_room);
    pthread_cond_destroy(&pump->has_span);
    pthread_mutex_destroy(&pump->lock);
}
