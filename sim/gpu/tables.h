/* What the GPU stores. */
#ifndef PMUSIM_GPU_TABLES_H
#define PMUSIM_GPU_TABLES_H

#include "base/sink.h"

extern const struct table gpu_reports_table, gpu_draws_table;
extern const char gpu_deltas_view[];

#endif
