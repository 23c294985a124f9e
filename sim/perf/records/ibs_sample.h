/* IBS's registers as one of perf's samples, with the fields that Linux's driver derives. */
#ifndef PMUSIM_PERF_RECORDS_IBS_SAMPLE_H
#define PMUSIM_PERF_RECORDS_IBS_SAMPLE_H

#include "perf/records/records.h"
#include "pmu/ibs.h"

/* Where a load that missed the L1D found its line. */
struct perf_line_source {
    enum source source;
    bool was_modified; /* in another core's cache, which perf calls a HITM */
};

/* `registers` is indexed by enum ibs_register. The addresses stay as the registers have them. */
struct perf_sample perf_ibs_op_sample(const uint64_t *registers, enum ibs_kind kind,
                                      struct perf_line_source from);
struct perf_sample perf_ibs_fetch_sample(const uint64_t *registers, enum ibs_kind kind);

#endif
