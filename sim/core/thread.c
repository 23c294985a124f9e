#include "core/thread.h"

#include "trace/block.h"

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

const struct op *thread_refill(struct thread *thread)
{
    struct workload *workload = thread->workload;
    struct stream *stream = thread->stream;
    struct error error;

    if (!thread->exhausted && !must_stop(workload) && stream->refill(stream, &error) != STATUS_OK)
        fabric_fail(workload->fabric, &error);
    if (thread->trace->live)
        workload->on_live_refill(workload);
    if (thread->exhausted || must_stop(workload) || stream->next == stream->end) {
        thread->exhausted = true;
        stream->next = stream->end;
        return NULL;
    }
    workload->ops_read += (uint64_t)(stream->end - stream->next);
    report_progress(workload);
    return stream->next;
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
