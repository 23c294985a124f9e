/* The tables that any run may fill. */
#ifndef PMUSIM_STATS_TABLES_H
#define PMUSIM_STATS_TABLES_H

#include "base/sink.h"

#define THREAD_COLUMN                                                         \
    {                                                                         \
        "thread", VALUE_INTEGER, "That the core was running, as in `threads`" \
    }

extern const struct table settings_table, stats_table, counters_table, reads_table,
    interval_spans_table, interval_values_table, regions_table, samples_table, notices_table,
    processes_table, threads_table, modules_table, plugins_table, estimates_table,
    region_estimates_table;

#endif
