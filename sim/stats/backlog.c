#include "stats/backlog.h"

#include "base/host_thread.h"

#include <string.h>

enum { WORD = sizeof(uint64_t), HOST_LINE_WORDS = 64 / WORD };

/* Its contents follow it in the page. */
static size_t words_of(const struct news *news)
{
    return (sizeof *news + news->size + WORD - 1) / WORD;
}

static bool tell_page(struct host_queue *sent, unsigned page)
{
    const struct backlog *backlog = CONTAINER_OF(sent, struct backlog, sent);
    const struct observer_set *set = backlog->set;
    const uint64_t *word = backlog->pages[page], *end = word + backlog->sizes[page];

    while (word < end) {
        const struct news *news = (const void *)word;

        news_tell(set, news, news + 1);
        word += words_of(news);
    }
    return true;
}

struct backlog *backlog_new(const struct observer_set *set, struct pool *pool)
{
    struct backlog *backlog = POOL_NEW(pool, struct backlog, 1);

    if (!backlog || !(backlog->pages = pool_alloc(pool, BACKLOG_PAGES, sizeof *backlog->pages)))
        return NULL;
    backlog->set = set;
    workers_init(&backlog->no_workers, QUEUES_SHARE_STATE);
    host_queue_init(&backlog->sent, &backlog->no_workers, BACKLOG_PAGES, tell_page);
    return backlog;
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

static void catch_up(struct backlog *backlog)
{
    backlog_close(backlog);
    if (backlog->has_sent)
        host_queue_drain(&backlog->sent);
    backlog->has_sent = false;
    if (backlog->ops)
        backlog->was_worth_it = backlog->ops >= OPS_WORTH_A_WAIT;
    backlog->ops = 0;
}

void backlog_open(struct backlog *backlog, bool is_wanted)
{
    if (is_wanted)
        backlog->is_open = true;
    else
        catch_up(backlog);
}

bool backlog_help(struct backlog *backlog)
{
    return host_queue_help(&backlog->sent);
}

void backlog_give_to(struct backlog *backlog, struct workers *workers)
{
    if (backlog->sent.workers == workers)
        return;
    catch_up(backlog);
    host_queue_init(&backlog->sent, workers, BACKLOG_PAGES, tell_page);
    backlog->page = 0;
    backlog->has_worker = true;
}

bool backlog_takes_ops(struct backlog *backlog, size_t count)
{
    struct workers *workers = backlog->sent.workers;

    backlog->ops += count;
    if (!backlog->is_open && backlog->has_worker &&
        (backlog->was_worth_it || backlog->ops >= OPS_WORTH_A_WAIT))
        backlog->is_open = backlog->has_worker = workers_start(workers, host_spare_cpus());
    return backlog->is_open;
}

void *backlog_add(struct backlog *backlog, const struct news *news)
{
    const size_t words = words_of(news);
    uint64_t *place;

    if (backlog->used + words > BACKLOG_PAGE_WORDS)
        turn_page(backlog);
    place = backlog->pages[backlog->page] + backlog->used;
    backlog->used += words;
    for (size_t word = 0; word < words; word += HOST_LINE_WORDS)
        claim_ahead(place + word);
    return mempcpy(place, news, sizeof *news);
}

void observer_set_post(const struct observer_set *set, const struct news *news,
                       const void *contents)
{
    if (set->backlog && set->backlog->is_open)
        memcpy(backlog_add(set->backlog, news), contents, news->size);
    else
        news_tell(set, news, contents);
}

void observer_set_catch_up(const struct observer_set *set)
{
    if (set->backlog)
        catch_up(set->backlog);
}
