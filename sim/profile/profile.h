/* A run's profile: an observer that counts by instruction and by variable, and stores the rows. */
#ifndef PMUSIM_PROFILE_PROFILE_H
#define PMUSIM_PROFILE_PROFILE_H

#include "cache/pages.h"
#include "pmu/monitor.h"
#include "profile/counting/contention.h"
#include "profile/counting/miss_history.h"
#include "profile/counting/stacks.h"
#include "profile/heap.h"
#include "profile/variables.h"
#include "symbols/own_code.h"

/* A line's source is stored if it has one in so many of some count. */
enum { QUOTED_SHARE = 500 };

/* One sampled event, as an estimate of one count. */
struct sample_series {
    const char *event;
    enum site_count count; /* SITE_COUNT if it estimates none */
    struct map samples;    /* by a site's key */
};

/* What is known of the lines of one core's L1D. */
struct core_lines {
    struct contention *contention;
    struct miss_history *history; /* NULL unless misses are to be classified */
};

struct profile {
    struct observer observer;
    struct line_follower follower;
    struct profile_settings settings;
    struct pool *pool; /* its own, since it may count on another host thread */
    struct trace *const *traces;
    size_t trace_count;
    struct page_map pages;
    unsigned line_shift;
    unsigned core_count;
    struct core_lines cores[MAX_CORES];
    struct monitor *const *monitors; /* the cores' first */
    unsigned monitor_count;
    struct stacks *stacks; /* NULL unless a trace is a recording */

    struct sink *sink; /* once the run is over */
    LIST(struct sample_series) series;
    struct variables variables;
    struct heap heap;
    struct allocations *allocations; /* once the run is over, if a trace told of any */
    LIST(struct line_use) uses;      /* of the lines that `sharing` reports */
    struct place *places;            /* one for each site, once the run is over */
    uint32_t *own_calls; /* by context: one more than own_call_above(), once that is known */
    LIST(const struct place *) to_quote; /* whose source text is to be stored */
    struct sites sites;
};

/* The caller attaches its `observer` and its `follower`. NULL when out of memory. */
struct profile *profile_new(const struct settings *settings, const struct page_map *pages,
                            struct trace *const *traces, size_t trace_count,
                            struct monitor *const *monitors, unsigned monitor_count,
                            struct pool *pool);

/* Takes in the modules that a live trace has gained. */
void profile_load_modules(struct profile *profile);

/* Adds that of a later part of the run, whose outboxes are flushed. The kernel's work is left out.
 */
void profile_take_in(struct profile *profile, struct profile *later);

/* Once the outboxes are flushed: checks the sums against the monitors', and stores the rows. */
enum status profile_finish(struct profile *profile, struct sink *sink, struct error *error);

/* Takes NULL. */
void profile_free(struct profile *profile);

/* The rest is for the profile's own parts. */
const struct place *profile_place(const struct profile *profile, uint64_t key);
void profile_quote(struct profile *profile, const struct place *place);

static inline struct profile *profile_of(struct observer *observer)
{
    return CONTAINER_OF(observer, struct profile, observer);
}

/* By module and function; or by every column of a place. */
int compare_functions(const struct place *a, const struct place *b);
int compare_places(const struct place *a, const struct place *b);

#define PLACE_VALUES(place)                                                                        \
    text_value((place)->module), text_value((place)->function), text_value((place)->inlined_into), \
        text_value((place)->file), integer_or_null((place)->line, (place)->line),                  \
        integer_or_null((place)->has_offset, (place)->offset)

/* For a sampled run, once the sites are finished: scales each of those counts to its total. */
void profile_fit(struct profile *profile, const struct site *total, uint64_t counted);

/* Each `start` fills in its part of the observer. */
void execution_start(struct profile *profile);
void samples_start(struct profile *profile);
void misses_start(struct profile *profile, const struct settings *settings);

/* Each `gather` adds the sites that its `store` will need the places of. */
void samples_gather(struct profile *profile);
void samples_store(struct profile *profile, uint64_t wanted);
void sharing_gather(struct profile *profile);
void sharing_store(struct profile *profile);
void callers_gather(struct profile *profile);
void callers_store(struct profile *profile, const struct site *total, uint64_t wanted);
void listing_store(struct profile *profile, const struct site *total, uint64_t wanted);

void allocations_gather(struct profile *profile);
void allocations_store(struct profile *profile, uint64_t wanted);
void allocations_close(struct profile *profile);

/* Each is NULL if it is not known. */
struct block_name {
    struct value allocation, offset, field;
};

/* Once the allocations are stored. */
struct block_name allocations_name_byte(struct profile *profile, struct block_byte byte);

/* The user's line that led to a context; it has no function if there is none. */
struct own_line callers_own_line(const struct profile *profile, uint32_t context);

/* Merges the sites of each place, so it comes after the others. */
void code_store(struct profile *profile, const struct site *total, uint64_t wanted);
void source_store(struct profile *profile);

#endif
