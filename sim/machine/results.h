/* The tables that a replay fills, and the views that belong with them. */
#ifndef PMUSIM_MACHINE_RESULTS_H
#define PMUSIM_MACHINE_RESULTS_H

#include "base/sink.h"

extern const struct table settings_table, stats_table, counters_table, reads_table,
    interval_spans_table, interval_values_table, regions_table, samples_table, notices_table;

/* All of them, then NULL. */
extern const struct table *const result_tables[];

/* CREATE VIEW statements, then NULL. */
extern const char *const result_views[];

#endif
