#include "policy/prefetch.h"

#include "base/bits.h"

#include <stdlib.h>

void prefetcher_init_next_lines(struct prefetcher *prefetcher, uint64_t lines, uint64_t line_size)
{
    prefetcher->line_shift = lowest_bit(line_size);
    prefetcher->page_mask = PREFETCH_BOUNDARY / line_size - 1;
    prefetcher->next_lines = lines;
}

void prefetcher_init(struct prefetcher *prefetcher, const struct prefetch_settings *settings,
                     uint64_t line_size, struct pool *pool)
{
    uint64_t kinds =
        settings->prefetch ? settings->prefetcher : 0; /* a plug-in's are above the rest */

    prefetcher_init_next_lines(prefetcher, settings->prefetch ? settings->prefetch_lines : 0,
                               line_size);
    prefetcher->follows_streams = kinds & bit(PREFETCHER_PAGE);
    prefetcher->fetches_pairs = kinds & bit(PREFETCHER_PAIR);
    prefetcher->has_trackers = kinds & ~(bit(PREFETCHER_PAGE) | bit(PREFETCHER_PAIR));
    prefetcher->crosses_pages = prefetcher->has_trackers && settings->prefetch_across_pages;
    trackers_init(&prefetcher->trackers, settings, line_size, pool);
    prefetcher->longest_stride = settings->prefetch_stride;
    prefetcher->distance = settings->prefetch_distance;
    tags_init(&prefetcher->pages, pool, settings->prefetch_streams, settings->prefetch_streams);
}

static struct prefetch_stream *stream_for(struct prefetcher *prefetcher, uint64_t page,
                                          int32_t offset)
{
    struct tags *pages = &prefetcher->pages;
    struct way *way = tags_find(pages, page);

    if (way) {
        lru_renew(&pages->replacement, way);
    } else {
        way = tags_victim(pages, page);
        tags_install(pages, way, page, 0);
        prefetcher->streams[way - pages->ways] = (struct prefetch_stream){ .last = offset };
    }
    return &prefetcher->streams[way - pages->ways];
}

/* It runs far ahead only of a stream with no gaps, once the lines that misses add are counted. */
static uint64_t reach(const struct prefetcher *prefetcher, int32_t stride)
{
    bool has_gaps = stride < -1 || stride > 1 + (int32_t)prefetcher->next_lines;

    return max_u64((uint64_t)abs(stride), has_gaps ? 0 : prefetcher->distance);
}

void prefetcher_follow_stream(struct prefetcher *prefetcher, uint64_t line, prefetch_issuer *issue,
                              void *cache)
{
    int32_t lines = (int32_t)prefetcher->page_mask + 1;
    int32_t offset = (int32_t)(line & prefetcher->page_mask);
    /* A page goes by the number of its first line. */
    struct prefetch_stream *stream = stream_for(prefetcher, line - (uint64_t)offset, offset);
    int32_t stride = offset - stream->last;

    if (!stride)
        return;
    stream->last = offset;
    if (stride != stream->stride) {
        stream->stride = stride;
        stream->next = offset + stride;
        return;
    }
    if ((uint64_t)abs(stride) > prefetcher->longest_stride)
        return;
    if (stream->next == offset)
        stream->next += stride;
    for (unsigned issued = 0; issued < LINES_PER_TRAINING; issued++) {
        if (stream->next < 0 || stream->next >= lines ||
            (uint64_t)abs(stream->next - offset) > reach(prefetcher, stride) ||
            !issue(cache, line - (uint64_t)offset + (uint64_t)stream->next))
            return;
        stream->next += stride;
    }
}
