/* One thing that an outbox has to tell, in a form that can be told now or be kept for later. */
#ifndef PMUSIM_STATS_NEWS_H
#define PMUSIM_STATS_NEWS_H

#include "stats/calls.h"

/* With the type of its contents, and what its number is. */
enum news_kind {
    NEWS_MISSES,      /* struct miss_record; their weight */
    NEWS_STALLS,      /* struct stall_record */
    NEWS_RETIRED,     /* struct retired_op; the position of the first */
    NEWS_EXECUTED,    /* a pc; how many times */
    NEWS_TRANSFERS,   /* a pointer to them; how many */
    NEWS_SAMPLE,      /* struct sample */
    NEWS_KERNEL,      /* struct kernel_record */
    NEWS_HEAP,        /* struct heap_event; the thread */
    NEWS_LINE,        /* struct line_note */
    NEWS_TAKE_THREAD, /* struct thread_taking */
    NEWS_SIGNAL,      /* nothing */
    NEWS_WAIT,        /* a count of signals; the other thread */
};

struct news {
    const struct outbox *outbox; /* NULL for transfers, which are of all cores */
    uint64_t number;
    uint32_t size; /* of the contents, in bytes */
    enum news_kind kind;
};

void news_tell(const struct observer_set *set, const struct news *news, const void *contents);

#endif
