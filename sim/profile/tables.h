/* The tables that attribution fills, and the views over them. */
#ifndef PMUSIM_PROFILE_TABLES_H
#define PMUSIM_PROFILE_TABLES_H

#include "base/sink.h"

extern const struct table profile_table, variables_table, allocations_table,
    allocation_accesses_table, sharing_table, sharing_accesses_table, sampled_profile_table,
    source_lines_table;
extern const char breakdown_view[], topdown_categories_view[], topdown_view[],
    sampling_error_view[];

/* These have a column for each count, after their own. The views give them the usual form. */
extern const struct table function_costs_table, call_costs_table, stack_costs_table,
    own_costs_table, instruction_costs_table;
extern const char inclusive_view[], calls_view[], stacks_view[], own_profile_view[],
    instruction_profile_view[];

/* Adds a row to one of them. `wanted` has a bit for each enum site_count. */
void store_costs(struct sink *sink, const struct table *table, const uint64_t *counts,
                 uint64_t wanted, const struct value *first_columns);

#define PROFILE_TABLES                                                                          \
    &profile_table, &variables_table, &allocations_table, &allocation_accesses_table,           \
        &sharing_table, &sharing_accesses_table, &function_costs_table, &call_costs_table,      \
        &stack_costs_table, &own_costs_table, &instruction_costs_table, &sampled_profile_table, \
        &source_lines_table
#define PROFILE_VIEWS                                                                    \
    inclusive_view, calls_view, stacks_view, own_profile_view, instruction_profile_view, \
        breakdown_view, topdown_categories_view, topdown_view, sampling_error_view

#endif
