/*
 * The prefetchers of today's cores. Each hears only of misses and of the first use of a line that
 * was prefetched, so a plain hit costs nothing. The makers name these kinds and give no details:
 * the designs are ours, shaped by timing a Zen 3.
 */
#ifndef PMUSIM_POLICY_TRACKERS_H
#define PMUSIM_POLICY_TRACKERS_H

#include "base/pool.h"
#include "policy/tags.h"

/* Asks for a line by its number. Returns false if the cache cannot take a prefetch now. */
typedef bool prefetch_issuer(void *cache, uint64_t line);

/* What a tracker may issue on one event, so that it gains on the program by degrees. */
enum { LINES_PER_TRAINING = 2 };

/* A run of lines in one direction, whatever instructions read them. */
struct line_stream {
    uint64_t last;
    bool is_valid, was_used; /* since the search for a victim last passed it */
    int32_t direction;       /* 1 or -1; 0 until it has a second line */
    int32_t ahead;           /* lines asked for beyond `last` */
};

/* One instruction's steps. */
struct pc_stride {
    uint64_t pc, last;
    int64_t stride; /* bytes */
    int64_t ahead;  /* strides asked for beyond `last` */
};

enum { REGION_BEFORE = 4, REGION_AFTER = 6, REGION_LINES = REGION_BEFORE + 1 + REGION_AFTER };
enum { OPEN_REGIONS = 8, SCORE_LEVELS = 7 };

/* How often each of the lines round an instruction's miss has been wanted too. */
struct region_pattern {
    uint64_t pc;
    uint16_t scores[SCORE_LEVELS]; /* [n] has a bit for each line whose score is above n */
};

/* The lines round a recent miss. */
struct open_region {
    uint64_t first, pc;
    uint32_t wanted; /* a bit for each line; 0 if the entry is free */
};

struct trackers {
    unsigned line_shift;
    unsigned boundary_shift; /* a prefetch and its cause agree in a line's bits from here up */

    /* Each table is NULL unless its kind is chosen. */
    struct line_stream *streams;
    uint64_t stream_count, next_victim;
    uint8_t neighbourhoods[MAX_STREAMS]; /* of their last lines, so that all are searched at once */
    int64_t longest_gap, distance;

    struct pc_stride *strides;
    uint64_t pc_mask;
    int64_t longest_stride, stride_distance;

    struct region_pattern *patterns;
    struct open_region regions[OPEN_REGIONS];
    uint8_t region_marks[FINGERPRINTS_AT_ONCE]; /* of each one's first line, and then its last */
    unsigned oldest_region;
};

void trackers_init(struct trackers *trackers, const struct prefetch_settings *settings,
                   uint64_t line_size, struct pool *pool);

void trackers_train(struct trackers *trackers, uint64_t pc, uint64_t address, bool missed,
                    prefetch_issuer *issue, void *cache);

#endif
