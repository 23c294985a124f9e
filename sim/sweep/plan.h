/* A sweep's points: every trace with every combination of the varied settings. */
#ifndef PMUSIM_SWEEP_PLAN_H
#define PMUSIM_SWEEP_PLAN_H

#include "api/embedding.h"
#include "settings/machine_choice.h"
#include "sweep/digest.h"

enum { MAX_POINTS = 10000 };

struct plan_request {
    struct text_list traces;
    struct text_list variations; /* each is KEY=VALUE,VALUE,... */
    struct machine_choice machine;
    const char *format;            /* or NULL */
    struct text_list options;      /* the rest of each replay's words, always spelt one way */
    const char *simpoint_files[3]; /* that those name, and then NULL */
};

struct planned_trace {
    const char *path, **files;
    struct digest content, times;
    const char *noticed; /* what its replays had to say that has been passed on, or NULL */
};

struct point {
    struct planned_trace *trace;
    struct text_list assignments; /* a KEY=VALUE for each varied setting */
    struct text_list plugins;     /* those of the request's that it needs */
    const char *label;            /* the trace and those, for people */
    struct digest identity;
    enum { POINT_WAITING, POINT_FINISHED, POINT_FAILED } state;
};

struct plan {
    const struct plan_request *request;
    struct text_list keys; /* of the varied settings */
    const char *options;   /* the request's, as one text */
    struct digest machine_times, simpoint_times, *plugin_times;
    struct point *points; /* the last key varies fastest, and the trace slowest */
    size_t point_count;
};

/*
 * Refuses a value that its setting never allows, and a sweep none of whose points could start.
 * `trial` has been given the request's options.
 */
enum status plan_make(struct plan *plan, const struct plan_request *request, struct pmusim *trial,
                      struct pool *pool, struct error *error);

/* Refuses a point whose trace, or another file that it reads, has changed since the plan was made.
 */
enum status plan_check_unchanged(const struct plan *plan, const struct point *point,
                                 struct error *error);

/*
 * `first`, then the point's trace, machine and options, each varied setting being given with the
 * option `assign`. There is room for two more words and a NULL. Check the pool before using it.
 */
struct text_list plan_words(const struct plan *plan, const struct point *point,
                            const struct text_list *first, const char *assign, struct pool *pool);

#endif
