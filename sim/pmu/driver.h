/*
 * The software side of the banks. For -e it acts as Linux perf does, through the same register
 * writes as anyone else, until the trace writes to a bank and so takes it over.
 */
#ifndef PMUSIM_PMU_DRIVER_H
#define PMUSIM_PMU_DRIVER_H

#include "pmu/monitor.h"

/* Programs the requests that belong to this monitor's banks. */
void driver_start(struct monitor *monitor, const struct requests *requests);

/* Gives the next group its turn on each bank that has more events than counters. */
void driver_rotate(struct monitor *monitor);

/* The trace's RDMSR or WRMSR of a register in the banks of the monitor or its chain. */
struct register_result driver_access(struct monitor *monitor, uint64_t msr, bool write,
                                     uint64_t value);

#endif
