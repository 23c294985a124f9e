/* The --ideal options of a run, and the code and data that each of them names. */
#ifndef PMUSIM_IDEAL_IDEALS_H
#define PMUSIM_IDEAL_IDEALS_H

#include "base/sink.h"
#include "cache/ideal.h"
#include "profile/counting/block_map.h"
#include "trace/trace.h"

struct ideal {
    const char *text;
    enum ideal_kind kind;
    const char *place;  /* NULL for everywhere */
    bool is_allocation; /* it is about the memory that was allocated at the place */
    size_t file_length; /* of FILE:LINE; 0 if the place is a name */
    uint64_t line;
};

/* Ranges are of tagged addresses. */
struct ideal_ranges {
    struct ranges code, variables, allocating_code;
};

struct ideals {
    struct ideal_places places;
    struct observer observer;            /* of the heap */
    unsigned everywhere, of_allocations; /* a bit for each kind */
    struct ideal_ranges ranges[IDEAL_KIND_COUNT];
    struct block_map blocks; /* an owner has a bit for each kind too */
    struct trace *const *traces;
    struct pool *pool;
    uint64_t line_mask;
};

extern const struct table whatif_table;

/* `text` must outlast the result. */
enum status ideal_parse(const char *text, struct ideal *ideal, struct error *error);

/* `self` starts as zeros. Free it whether or not this succeeds. */
enum status ideals_start(struct ideals *self, const char *const *texts, size_t count,
                         struct trace *const *traces, size_t trace_count,
                         const struct settings *settings, struct pool *pool, struct error *error);

/* For a core's uplink. NULL when out of memory. */
struct ideal_core *ideals_for_core(const struct ideals *self, const struct settings *settings,
                                   const struct page_map *pages);

void ideals_free(struct ideals *self);

/* find.c: adds the ranges of an ideal's place, or says what comes nearest to it. */
enum status ideal_find(const struct ideal *ideal, struct ideal_ranges *ranges,
                       struct trace *const *traces, size_t trace_count, bool system_lines,
                       struct error *error);

#endif
