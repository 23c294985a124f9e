/* What calibration asks of the host: for each setting, the probes that tell its value. */
#ifndef PMUSIM_CALIBRATE_QUESTIONS_H
#define PMUSIM_CALIBRATE_QUESTIONS_H

#include "calibrate/probe.h"
#include "calibrate/samples.h"
#include "settings/setting_list.h"

enum { MOST_POINTS = 10, MOST_QUESTIONS = 64 };

enum method {
    BY_KNEE,      /* the last size before the figures step up */
    BY_FIT,       /* the value at which the model gives the host's figure */
    BY_FIGURE,    /* the figure itself */
    BY_CLUSTER,   /* whether two CPUs that claim to share an L3 do so */
    BY_HOST_PAGE, /* whether a large page is as good as one entry of the TLB */
};

/* The answer to BY_CLUSTER that a question needs. */
enum needed_clusters { ANY_CLUSTERS, ONE_CLUSTER, OWN_CLUSTERS };

struct point {
    uint64_t size; /* in the setting's unit, if there is a knee to find */
    struct probe probe;
    struct samples samples;
};

struct question {
    const char *key, *subject;
    enum method method;
    enum basis basis;
    double least_cycles;  /* a sample under this measured something else */
    uint64_t least, most; /* what a fit may choose */
    uint64_t step;        /* and its grain */
    bool is_rate;         /* more of it is faster */
    bool is_gradual;      /* the size lies where the curve is halfway up, between two points */
    enum needed_clusters clusters;
    size_t point_count;
    struct point *points;
};

/* In the order in which they must be answered: a fit leans on the answers before it. */
struct questions {
    size_t count;
    struct question items[MOST_QUESTIONS];
};

/* What the host lets the process use. */
struct means {
    bool has_near_core, has_far_core, has_large_page;
};

/* The probes are sized for `settings`. The pool says whether memory ran out. */
void questions_plan(struct questions *questions, const struct settings *settings,
                    struct means means, struct pool *pool);

#endif
