#include "stats/backlog.h"

#include "base/host_thread.h"
#include "trace/heap_event.h"

#include <string.h>

enum item_kind { ITEM_TRANSFERS, ITEM_MISSES, ITEM_EXECUTED, ITEM_HEAP_EVENT };

/* Its contents follow it. */
struct item {
    union {
        const struct outbox *outbox;
        const struct transfer *transfers;
    };
    uint64_t number; /* a count of transfers, a weight, a number of times, or a thread */
    uint32_t words;  /* with the contents */
    enum item_kind kind;
};

enum { ITEM_WORDS = sizeof(struct item) / sizeof(uint64_t) };

static void tell_item(const struct observer_set *set, const struct item *item)
{
    const void *contents = item + 1;

    switch (item->kind) {
    case ITEM_TRANSFERS:
        set->calls->on_transfers(set->calls, item->transfers, item->number);
        break;
    case ITEM_MISSES:
        TELL_OBSERVERS(item->outbox, on_misses, contents,
                       (item->words - ITEM_WORDS) * sizeof(uint64_t) / sizeof(struct miss_record),
                       item->number);
        break;
    case ITEM_EXECUTED:
        observer_set_tell_executed(set, item->outbox->process, contents, 1, item->number);
        break;
    case ITEM_HEAP_EVENT:
        TELL_OBSERVERS(item->outbox, on_heap, (uint32_t)item->number, contents);
        break;
    }
}

static bool tell_page(struct host_queue *sent, unsigned page)
{
    const struct backlog *backlog = CONTAINER_OF(sent, struct backlog, sent);
    const struct observer_set *set = backlog->set;
    const uint64_t *word = backlog->pages[page], *end = word + backlog->sizes[page];

    while (word < end) {
        const struct item *item = (const void *)word;

        tell_item(set, item);
        word += item->words;
    }
    return true;
}

void backlog_init(struct backlog *backlog, const struct observer_set *set, struct pool *pool)
{
    *backlog = (struct backlog){ .set = set,
                                 .pages = pool_alloc(pool, BACKLOG_PAGES, sizeof *backlog->pages) };
    workers_init(&backlog->workers, QUEUES_SHARE_STATE);
    host_queue_init(&backlog->sent, &backlog->workers, BACKLOG_PAGES, tell_page);
}

void backlog_open(struct backlog *backlog, bool is_wanted)
{
    if (is_wanted && !backlog->was_overtaken)
        backlog->is_open = true;
    else
        backlog_catch_up(backlog);
    backlog->was_overtaken = false;
}

static void turn_page(struct backlog *backlog)
{
    backlog->sizes[backlog->page] = backlog->used;
    host_queue_send(&backlog->sent);
    backlog->page = host_queue_reserve(&backlog->sent);
    backlog->used = 0;
    backlog->has_sent = true;
}

void backlog_close(struct backlog *backlog)
{
    if (backlog->is_open)
        turn_page(backlog);
    backlog->is_open = false;
}

void backlog_catch_up(struct backlog *backlog)
{
    backlog_close(backlog);
    if (backlog->has_sent)
        host_queue_drain(&backlog->sent);
    backlog->has_sent = false;
}

bool backlog_help(struct backlog *backlog)
{
    return host_queue_help(&backlog->sent);
}

/* Returns the place of its contents. */
static void *add_item(struct backlog *backlog, struct item item, size_t bytes)
{
    uint64_t *place;

    item.words = (uint32_t)(ITEM_WORDS + (bytes + sizeof *place - 1) / sizeof *place);
    if (backlog->used + item.words > BACKLOG_PAGE_WORDS)
        turn_page(backlog);
    place = backlog->pages[backlog->page] + backlog->used;
    backlog->used += item.words;
    for (size_t word = 0; word < item.words; word += 64 / sizeof *place)
        claim_ahead(place + word);
    return mempcpy(place, &item, sizeof item);
}

void backlog_add_transfers(struct backlog *backlog, const struct transfer *transfers, size_t count)
{
    add_item(backlog,
             (struct item){ .transfers = transfers, .number = count, .kind = ITEM_TRANSFERS }, 0);
}

void backlog_add_misses(struct backlog *backlog, const struct outbox *outbox, size_t count,
                        uint64_t weight)
{
    const struct item item = { .outbox = outbox, .number = weight, .kind = ITEM_MISSES };
    const size_t bytes = count * sizeof *outbox->misses;

    memcpy(add_item(backlog, item, bytes), outbox->misses, bytes);
}

void backlog_add_executed(struct backlog *backlog, const struct outbox *outbox, uint64_t pc,
                          uint64_t times)
{
    const struct item item = { .outbox = outbox, .number = times, .kind = ITEM_EXECUTED };

    memcpy(add_item(backlog, item, sizeof pc), &pc, sizeof pc);
}

void backlog_add_heap_event(struct backlog *backlog, const struct outbox *outbox, uint32_t thread,
                            const struct heap_event *event)
{
    const struct item item = { .outbox = outbox, .number = thread, .kind = ITEM_HEAP_EVENT };

    memcpy(add_item(backlog, item, sizeof *event), event, sizeof *event);
}
