/* The tables that attribution fills, and the views over them. */
#ifndef PMUSIM_PROFILE_TABLES_H
#define PMUSIM_PROFILE_TABLES_H

#include "base/sink.h"

extern const struct table profile_table, variables_table, sharing_table, sharing_accesses_table,
    sampled_profile_table, source_lines_table;
extern const char breakdown_view[], sampling_error_view[];

#define PROFILE_TABLES                                                         \
    &profile_table, &variables_table, &sharing_table, &sharing_accesses_table, \
        &sampled_profile_table, &source_lines_table
#define PROFILE_VIEWS breakdown_view, sampling_error_view

#endif
