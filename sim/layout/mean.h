/* A sink that takes the rows of several replays, and gives another their mean. */
#ifndef PMUSIM_LAYOUT_MEAN_H
#define PMUSIM_LAYOUT_MEAN_H

#include "base/error.h"
#include "base/list.h"
#include "base/map.h"
#include "base/pool.h"
#include "base/sink.h"

extern const struct table layouts_table;

/* Rows that are summed over the replays, by all their other columns. */
struct summed_rows {
    LIST(struct summed_row *) list;
    struct map by_hash; /* one more than its index */
};

struct mean {
    struct sink sink, *target;
    uint64_t replay, most_replays; /* the caller counts the first up from 0 */
    struct summed_rows rows, totals;
    struct map carries; /* by statistic: what rounding has left over, plus one */
    struct pool pool;
};

/* Rows that are not counts, such as samples, pass straight through from the first replay alone. */
void mean_start(struct mean *mean, struct sink *target, uint64_t most_replays);

/* After the last replay. Also stores each one's totals, and the spread of those. */
enum status mean_store(struct mean *mean, struct error *error);

void mean_free(struct mean *mean);

#endif
