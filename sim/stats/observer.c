#include "stats/observer.h"

#include "stats/backlog.h"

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

void observer_set_weigh(struct observer_set *set, uint64_t count_weight, uint64_t cycle_weight)
{
    observer_set_flush(set);
    set->is_weighted |= count_weight != 1 || cycle_weight != 1;
    set->count_weight = count_weight;
    set->cycle_weight = cycle_weight;
}

void observer_set_tell_executed(const struct observer_set *set, uint64_t process,
                                const uint64_t *pcs, size_t count, uint64_t times)
{
    for (struct observer *each = set->first; each; each = each->next)
        if (each->on_executed)
            each->on_executed(each, process, pcs, count, times);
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
    TELL_OBSERVERS(outbox, on_stalls, outbox->stalls, count);
}

NEVER_INLINE void outbox_flush(struct outbox *outbox)
{
    size_t count = (size_t)(outbox->next_miss - outbox->misses);
    uint64_t weight = outbox_weigh(outbox, count != 0);

    outbox->next_miss = outbox->misses;
    if (weight && is_lagging(outbox->set))
        backlog_add_misses(outbox->set->backlog, outbox, count, weight);
    else if (weight)
        TELL_OBSERVERS(outbox, on_misses, outbox->misses, count, weight);
    outbox_flush_stalls(outbox);
}

void outbox_retired(struct outbox *outbox, const struct retired_ops *ops)
{
    if (outbox->set->calls)
        outbox->set->calls->on_retired(outbox->set->calls, outbox, ops);
    outbox->retired += (uint32_t)ops->count;
    if (outbox->measuring)
        TELL_OBSERVERS(outbox, on_retired, ops);
}

void outbox_executed(const struct outbox *outbox, uint64_t pc, uint64_t times)
{
    times = outbox_weigh(outbox, times);
    if (times && is_lagging(outbox->set))
        backlog_add_executed(outbox->set->backlog, outbox, pc, times);
    else if (times)
        observer_set_tell_executed(outbox->set, outbox->process, &pc, 1, times);
}

void outbox_kernel(const struct outbox *outbox, const struct kernel_record *record)
{
    if (outbox->measuring)
        TELL_OBSERVERS(outbox, on_kernel, record);
}

void outbox_heap(const struct outbox *outbox, uint32_t thread, const struct heap_event *event)
{
    observer_set_flush(outbox->set);
    if (is_lagging(outbox->set))
        backlog_add_heap_event(outbox->set->backlog, outbox, thread, event);
    else
        TELL_OBSERVERS(outbox, on_heap, thread, event);
}

void outbox_sample(const struct outbox *outbox, const struct sample *sample)
{
    TELL_OBSERVERS(outbox, on_sample, sample);
}

uint8_t outbox_lookup(const struct outbox *outbox, const struct line_lookup *lookup, uint8_t watch)
{
    struct line_follower *follower = outbox->set->follower;
    struct backlog *backlog = outbox->set->backlog;

    if (backlog && !backlog->was_overtaken) {
        backlog_catch_up(backlog);
        backlog->was_overtaken = true;
    }
    return follower ? follower->on_lookup(follower, outbox, lookup, watch) : 0;
}

void outbox_loss(struct outbox *outbox, uint64_t line)
{
    struct line_follower *follower = outbox->set->follower;

    if (follower) {
        outbox->follows_misses = true;
        follower->on_loss(follower, outbox, line);
    }
}
