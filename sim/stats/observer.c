#include "stats/observer.h"

#include "stats/backlog.h"
#include "trace/heap_event.h"

#include <string.h>

static void post(const struct outbox *outbox, enum news_kind kind, uint64_t number,
                 const void *contents, size_t size)
{
    observer_set_post(outbox->set, &(struct news){ outbox, number, (uint32_t)size, kind },
                      contents);
}

void observer_set_attach(struct observer_set *set, struct observer *observer)
{
    struct observer **end = &set->first;

    while (*end)
        end = &(*end)->next;
    *end = observer;
    observer->next = NULL;
    if (observer->on_attach)
        observer->on_attach(observer, set);
}

void observer_set_flush(const struct observer_set *set)
{
    for (struct outbox *outbox = set->outboxes; outbox; outbox = outbox->next)
        if (outbox->next_miss != outbox->misses || outbox->stall_count)
            outbox_flush(outbox);
}

void observer_set_settle(const struct observer_set *set)
{
    observer_set_flush(set);
    observer_set_catch_up(set);
}

void observer_set_weigh(struct observer_set *set, uint64_t count_weight, uint64_t cycle_weight)
{
    observer_set_settle(set);
    set->is_weighted |= count_weight != 1 || cycle_weight != 1;
    set->count_weight = count_weight;
    set->cycle_weight = cycle_weight;
}

struct outbox *outbox_open(struct observer_set *set, unsigned unit, struct pool *pool)
{
    struct outbox *outbox =
        set && (set->first || set->follower) ? POOL_NEW(pool, struct outbox, 1) : NULL;

    if (!outbox)
        return NULL;
    outbox->next_miss = outbox->misses;
    outbox->follows_misses = set->follower && set->follower->wants_every_miss;
    outbox->unit = unit;
    outbox->set = set;
    outbox->next = set->outboxes;
    set->outboxes = outbox;
    return outbox;
}

void outbox_switch(struct outbox *outbox, uint64_t process, bool measuring)
{
    outbox_flush(outbox);
    if (process == outbox->process && measuring == outbox->measuring)
        return;
    observer_set_catch_up(outbox->set);
    outbox->process = process;
    outbox->measuring = measuring;
}

NEVER_INLINE void outbox_flush_stalls(struct outbox *outbox)
{
    const struct observer_set *set = outbox->set;
    size_t count = outbox->stall_count;

    outbox->stall_count = 0;
    if (!count || !outbox->measuring || (set->is_weighted && !set->cycle_weight))
        return;
    for (size_t i = 0; set->is_weighted && i < count; i++) {
        outbox->stalls[i].cycles *= set->cycle_weight;
        outbox->stalls[i].slots *= set->cycle_weight;
    }
    post(outbox, NEWS_STALLS, 0, outbox->stalls, count * sizeof *outbox->stalls);
}

NEVER_INLINE void outbox_flush(struct outbox *outbox)
{
    size_t count = (size_t)(outbox->next_miss - outbox->misses);
    uint64_t weight = outbox_weigh(outbox, count != 0);

    outbox->next_miss = outbox->misses;
    if (weight)
        post(outbox, NEWS_MISSES, weight, outbox->misses, count * sizeof *outbox->misses);
    outbox_flush_stalls(outbox);
}

void outbox_retired(struct outbox *outbox, const struct op *first, size_t stride,
                    const struct retire_record *records, size_t count)
{
    const struct observer_set *set = outbox->set;
    struct retired_op own[MOST_RETIRED_AT_ONCE], *copies = own;
    const struct news news = { outbox, outbox->retired, (uint32_t)(count * sizeof *own),
                               NEWS_RETIRED };

    outbox->retired += (uint32_t)count;
    if (!set->calls && !outbox->measuring)
        return;
    if (set->backlog && backlog_takes_ops(set->backlog, count))
        copies = backlog_add(set->backlog, &news);
    for (size_t i = 0; i < count; i++, first = op_after(first, stride)) {
        memcpy(copies[i].before_registers, first, sizeof copies->before_registers);
        copies[i].record = records[i];
    }
    if (copies == own)
        news_tell(set, &news, own);
    if (outbox->retired % LONGEST_HOLD < count)
        observer_set_flush(set);
}

void outbox_executed(const struct outbox *outbox, uint64_t pc, uint64_t times)
{
    times = outbox_weigh(outbox, times);
    if (times)
        post(outbox, NEWS_EXECUTED, times, &pc, sizeof pc);
}

void outbox_kernel(const struct outbox *outbox, const struct kernel_record *record)
{
    if (outbox->measuring)
        post(outbox, NEWS_KERNEL, 0, record, sizeof *record);
}

void outbox_heap(const struct outbox *outbox, uint32_t thread, const struct heap_event *event)
{
    observer_set_flush(outbox->set);
    post(outbox, NEWS_HEAP, thread, event, sizeof *event);
}

void outbox_sample(const struct outbox *outbox, const struct sample *sample)
{
    const struct news news = { outbox, 0, sizeof *sample, NEWS_SAMPLE };

    if (sample->kind != SAMPLE_OVERFLOW) {
        observer_set_post(outbox->set, &news, sample);
        return;
    }
    /* Its event is a counter's, which the program may be about to change. */
    observer_set_catch_up(outbox->set);
    news_tell(outbox->set, &news, sample);
}

void outbox_note_line(const struct outbox *outbox, const struct line_note *note)
{
    post(outbox, NEWS_LINE, 0, note, sizeof *note);
}

void outbox_loss(struct outbox *outbox, uint64_t line)
{
    struct line_follower *follower = outbox->set->follower;

    if (follower) {
        outbox->follows_misses = true;
        follower->on_loss(follower, outbox, line);
    }
}
