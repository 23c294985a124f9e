/* SimPoint's choice of intervals, from its .simpoints and .weights files. */
#ifndef PMUSIM_SAMPLING_SIMPOINTS_H
#define PMUSIM_SAMPLING_SIMPOINTS_H

#include "base/error.h"
#include "base/list.h"

#include <stdint.h>

struct simpoint {
    uint64_t interval, cluster;
    double weight; /* they add up to 1 */
};

typedef LIST(struct simpoint) simpoint_list;

/* In order of interval. The caller frees the items, whatever the outcome. */
enum status simpoints_read(const char *points_path, const char *weights_path, simpoint_list *points,
                           struct error *error);

#endif
