#include "policy/trackers.h"

#include "base/address.h"
#include "base/random.h"
#include "policy/prefetch.h"

#include <stdlib.h>

/* A line that is wanted after one miss in three holds its score. */
enum { SCORE_IF_WANTED = 2, SCORE_TO_FETCH = 4 };

/* A region lies in two groups of lines at most. */
enum { GROUP_LINES = 16 };

_Static_assert(REGION_LINES <= GROUP_LINES + 0 && 2 * OPEN_REGIONS == FINGERPRINTS_AT_ONCE,
               "all regions are searched at once");

struct training {
    uint64_t pc, address, line;
    prefetch_issuer *issue;
    void *cache;
};

void trackers_init(struct trackers *trackers, const struct prefetch_settings *settings,
                   uint64_t line_size, struct pool *pool)
{
    unsigned boundary =
        settings->prefetch_across_pages ? ADDRESS_BITS : lowest_bit(PREFETCH_BOUNDARY);

    *trackers = (struct trackers){ .line_shift = lowest_bit(line_size),
                                   .boundary_shift = boundary - lowest_bit(line_size),
                                   .stream_count = settings->prefetch_streams,
                                   .longest_gap = (int64_t)settings->prefetch_stride,
                                   .distance = (int64_t)settings->prefetch_distance,
                                   .pc_mask = settings->prefetch_pcs - 1,
                                   .longest_stride = (int64_t)settings->prefetch_pc_stride,
                                   .stride_distance = (int64_t)settings->prefetch_pc_distance };
    if (settings->prefetcher & bit(PREFETCHER_STREAM))
        trackers->streams = POOL_NEW(pool, struct line_stream, settings->prefetch_streams);
    if (settings->prefetcher & bit(PREFETCHER_STRIDE))
        trackers->strides = POOL_NEW(pool, struct pc_stride, settings->prefetch_pcs);
    if (settings->prefetcher & bit(PREFETCHER_REGION))
        trackers->patterns = POOL_NEW(pool, struct region_pattern, settings->prefetch_pcs);
}

static bool ask_for(const struct trackers *trackers, const struct training *training, uint64_t line)
{
    return !((line ^ training->line) >> trackers->boundary_shift) &&
           training->issue(training->cache, line);
}

static uint64_t place_of_pc(const struct trackers *trackers, uint64_t pc)
{
    return pc * GOLDEN_RATIO_64 >> 32 & trackers->pc_mask;
}

static uint64_t reach_of(const struct trackers *trackers)
{
    return (uint64_t)(trackers->longest_gap + trackers->distance);
}

/* Two neighbourhoods cover a stream's reach, both ways. */
static uint8_t neighbourhood_of(const struct trackers *trackers, uint64_t line)
{
    return key_fingerprint(line >> (64 - __builtin_clzll(2 * reach_of(trackers) + 1)));
}

static void move_stream(struct trackers *trackers, struct line_stream *stream, uint64_t line)
{
    stream->last = line;
    trackers->neighbourhoods[stream - trackers->streams] = neighbourhood_of(trackers, line);
}

static struct line_stream *stream_of(struct trackers *trackers, uint64_t line)
{
    uint64_t reach = reach_of(trackers), near = 0;
    const uint8_t below = neighbourhood_of(trackers, line - reach);
    const uint8_t above = neighbourhood_of(trackers, line + reach);

    for (unsigned first = 0; first < trackers->stream_count; first += FINGERPRINTS_AT_ONCE) {
        const uint8_t *group = trackers->neighbourhoods + first;

        near |= (matching_fingerprints(group, below) | matching_fingerprints(group, above))
                << first;
    }
    FOR_EACH_BIT (i, near & low_bits((unsigned)trackers->stream_count)) {
        struct line_stream *stream = &trackers->streams[i];
        int64_t step = (int64_t)(line - stream->last) * (stream->direction < 0 ? -1 : 1);

        if ((uint64_t)(step + trackers->longest_gap) <=
                (uint64_t)(2 * trackers->longest_gap + stream->ahead) &&
            stream->is_valid)
            return stream;
    }
    return NULL;
}

/* It takes the place of the next stream that has not gone on since its last turn. */
static void start_stream(struct trackers *trackers, uint64_t line)
{
    for (;;) {
        struct line_stream *stream = &trackers->streams[trackers->next_victim];

        if (++trackers->next_victim == trackers->stream_count)
            trackers->next_victim = 0;
        if (!stream->was_used) {
            *stream = (struct line_stream){ .is_valid = true };
            move_stream(trackers, stream, line);
            return;
        }
        stream->was_used = false;
    }
}

/* True if the line is one of a stream that is being fetched, which takes three lines to see. */
static bool follow_stream(struct trackers *trackers, const struct training *training)
{
    struct line_stream *stream = stream_of(trackers, training->line);
    int64_t step = stream ? (int64_t)(training->line - stream->last) : 0;

    if (!stream)
        start_stream(trackers, training->line);
    if (!step)
        return false;
    stream->was_used = true;
    if (step * stream->direction <= 0) {
        if (stream->ahead) /* a line that was overtaken */
            return true;
        stream->direction = step < 0 ? -1 : 1;
        move_stream(trackers, stream, training->line);
        return false;
    }
    move_stream(trackers, stream, training->line);
    stream->ahead = labs(step) < stream->ahead ? stream->ahead - (int32_t)labs(step) : 0;
    for (unsigned issued = 0; issued < LINES_PER_TRAINING && stream->ahead < trackers->distance;
         issued++, stream->ahead++)
        if (!ask_for(trackers, training,
                     stream->last + (uint64_t)((int64_t)stream->direction * (stream->ahead + 1))))
            break;
    return true;
}

/* How many strides the step is, or 0 if it breaks the pattern. Plain hits hide some steps. */
static int64_t strides_in(const struct pc_stride *entry, int64_t step)
{
    if (step == entry->stride)
        return 1;
    if (!entry->ahead || step % entry->stride)
        return 0;
    step /= entry->stride;
    return step > 0 && step <= entry->ahead + 1 ? step : 0;
}

/* True if the instruction has repeated its step. */
static bool follow_stride(struct trackers *trackers, const struct training *training)
{
    struct pc_stride *entry = &trackers->strides[place_of_pc(trackers, training->pc)];
    int64_t step = (int64_t)(training->address - entry->last), strides;

    if (entry->pc != training->pc) {
        *entry = (struct pc_stride){ .pc = training->pc, .last = training->address };
        return false;
    }
    entry->last = training->address;
    strides = step && labs(step) <= trackers->longest_stride ? strides_in(entry, step) : 0;
    if (!strides) {
        entry->stride = step;
        entry->ahead = 0;
        return false;
    }
    entry->ahead = strides < entry->ahead ? entry->ahead - strides : 0;
    for (unsigned issued = 0;
         issued < LINES_PER_TRAINING && entry->ahead < trackers->stride_distance;
         issued++, entry->ahead++)
        if (!ask_for(trackers, training,
                     (entry->last + (uint64_t)(entry->stride * (entry->ahead + 1))) >>
                         trackers->line_shift))
            break;
    return true;
}

static uint8_t group_of(uint64_t line)
{
    return key_fingerprint(line / GROUP_LINES);
}

/* False if the line is in no open region. */
static bool note_in_region(struct trackers *trackers, uint64_t line)
{
    uint64_t marked = matching_fingerprints(trackers->region_marks, group_of(line));

    FOR_EACH_BIT (i, (marked | marked >> OPEN_REGIONS) & low_bits(OPEN_REGIONS)) {
        struct open_region *region = &trackers->regions[i];

        if (line - region->first < REGION_LINES && region->wanted) {
            region->wanted |= (uint32_t)bit(line - region->first);
            return true;
        }
    }
    return false;
}

static void learn_from(struct trackers *trackers, const struct open_region *region)
{
    struct region_pattern *pattern = &trackers->patterns[place_of_pc(trackers, region->pc)];
    struct region_pattern old;

    if (pattern->pc != region->pc) {
        if (region->wanted == bit(REGION_BEFORE)) /* it has nothing to teach */
            return;
        *pattern = (struct region_pattern){ .pc = region->pc };
    }
    old = *pattern;
#pragma GCC unroll 8
    for (int level = 0; level < SCORE_LEVELS; level++) {
        unsigned risen = level < SCORE_IF_WANTED ? UINT16_MAX : old.scores[level - SCORE_IF_WANTED];
        unsigned fallen = level + 1 < SCORE_LEVELS ? old.scores[level + 1] : 0;

        pattern->scores[level] = (uint16_t)((risen & region->wanted) | fallen);
    }
}

static void open_region(struct trackers *trackers, const struct training *training)
{
    unsigned place = trackers->oldest_region++ % OPEN_REGIONS;
    struct open_region *region = &trackers->regions[place];
    const struct region_pattern *pattern = &trackers->patterns[place_of_pc(trackers, training->pc)];

    if (region->wanted)
        learn_from(trackers, region);
    *region = (struct open_region){ training->line - REGION_BEFORE, training->pc,
                                    (uint32_t)bit(REGION_BEFORE) };
    trackers->region_marks[place] = group_of(region->first);
    trackers->region_marks[OPEN_REGIONS + place] = group_of(region->first + REGION_LINES - 1);
    if (pattern->pc == training->pc)
        FOR_EACH_BIT (i, pattern->scores[SCORE_TO_FETCH - 1] & ~bit(REGION_BEFORE))
            (void)ask_for(trackers, training, region->first + i);
}

/* A line that one tracker accounts for starts nothing in the next. */
void trackers_train(struct trackers *trackers, uint64_t pc, uint64_t address, bool missed,
                    prefetch_issuer *issue, void *cache)
{
    struct training training = { pc, address, address >> trackers->line_shift, issue, cache };
    bool is_in_region = trackers->patterns && note_in_region(trackers, training.line);

    if ((trackers->streams && follow_stream(trackers, &training)) ||
        (trackers->strides && follow_stride(trackers, &training)))
        return;
    if (trackers->patterns && missed && !is_in_region)
        open_region(trackers, &training);
}
