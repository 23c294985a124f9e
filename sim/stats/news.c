#include "stats/news.h"

/* Makes the call on each observer that has it. */
#define TELL_OBSERVERS(set, call, ...)                                  \
    for (struct observer *each = (set)->first; each; each = each->next) \
        if (each->call)                                                 \
    each->call(each, __VA_ARGS__)

static void tell_retired(const struct observer_set *set, const struct news *news,
                         const struct retired_op *first)
{
    const struct retired_ops ops = { first, news->size / sizeof *first, (uint32_t)news->number };

    if (set->calls)
        set->calls->on_retired(set->calls, news->outbox, &ops);
    if (news->outbox->measuring)
        TELL_OBSERVERS(set, on_retired, news->outbox, &ops);
}

void news_tell(const struct observer_set *set, const struct news *news, const void *contents)
{
    const struct outbox *outbox = news->outbox;
    struct call_follower *calls = set->calls;

    switch (news->kind) {
    case NEWS_MISSES:
        TELL_OBSERVERS(set, on_misses, outbox, contents, news->size / sizeof(struct miss_record),
                       news->number);
        break;
    case NEWS_STALLS:
        TELL_OBSERVERS(set, on_stalls, outbox, contents, news->size / sizeof(struct stall_record));
        break;
    case NEWS_RETIRED:
        tell_retired(set, news, contents);
        break;
    case NEWS_EXECUTED:
        observer_set_tell_executed(set, outbox->process, contents, 1, news->number);
        break;
    case NEWS_TRANSFERS:
        calls->on_transfers(calls, *(const struct transfer *const *)contents, news->number);
        break;
    case NEWS_SAMPLE:
        TELL_OBSERVERS(set, on_sample, outbox, contents);
        break;
    case NEWS_KERNEL:
        TELL_OBSERVERS(set, on_kernel, outbox, contents);
        break;
    case NEWS_HEAP:
        TELL_OBSERVERS(set, on_heap, outbox, (uint32_t)news->number, contents);
        break;
    case NEWS_LINE:
        TELL_OBSERVERS(set, on_line, outbox, contents);
        break;
    case NEWS_TAKE_THREAD:
        calls->on_take_thread(calls, outbox, contents);
        break;
    case NEWS_SIGNAL:
        calls->on_signal(calls, outbox);
        break;
    case NEWS_WAIT:
        calls->on_wait(calls, outbox, (uint32_t)news->number, *(const uint64_t *)contents);
        break;
    }
}

void observer_set_tell_executed(const struct observer_set *set, uint64_t process,
                                const uint64_t *pcs, size_t count, uint64_t times)
{
    TELL_OBSERVERS(set, on_executed, process, pcs, count, times);
}
