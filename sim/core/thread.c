#include "core/thread.h"

#include "op/block.h"
#include "trace/heap_log.h"

enum { OPS_PER_REPORT = 256 }; /* on average, where spans are shorter than that */

static bool must_stop(struct workload *workload)
{
    if (workload->stop && *workload->stop)
        workload->interrupted = true;
    return workload->interrupted || fabric_has_failed(workload->fabric);
}

static void report_progress(const struct workload *workload)
{
    if (workload->on_progress)
        workload->on_progress(workload->context, workload->ops_read);
}

bool thread_take_ops(struct thread *thread, uint64_t count)
{
    struct workload *workload = thread->workload;

    thread->exhausted = thread->exhausted || must_stop(workload) || !count;
    if (thread->exhausted)
        return false;
    workload->ops_read += count;
    if (workload->ops_read == count || workload->ops_read % OPS_PER_REPORT < count)
        report_progress(workload);
    return true;
}

bool thread_refill_may_wait(const struct thread *thread)
{
    const struct stream *stream = thread->stream;

    return stream->may_wait && !(stream->runs && stream->runs->next < stream->runs->end);
}

const struct op *thread_refill(struct thread *thread)
{
    struct workload *workload = thread->workload;
    struct stream *stream = thread->stream;
    bool may_grow = thread->trace->live && thread_refill_may_wait(thread);
    struct error error;

    if (!thread->exhausted && !must_stop(workload) && stream->refill(stream, &error) != STATUS_OK)
        fabric_fail(workload->fabric, &error);
    if (may_grow)
        workload->on_live_refill(workload);
    /* What a live program has just sent may come sooner than the core expects. */
    if (thread->trace->live && heap_log_has_news(stream->heap) && stream->heap->distance)
        *stream->heap->distance = 0;
    if (thread_take_ops(thread, (uint64_t)(stream->end - stream->next)))
        return stream->next;
    stream->next = stream->end;
    return NULL;
}

bool thread_refill_runs(struct thread *thread)
{
    struct workload *workload = thread->workload;
    struct block_runs *runs = thread->stream->runs;
    struct error error;

    if (thread->exhausted || must_stop(workload))
        return false;
    if (runs->refill(runs, &error) != STATUS_OK)
        fabric_fail(workload->fabric, &error);
    report_progress(workload);
    return runs->next < runs->end;
}
