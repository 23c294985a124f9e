/*
 * Serves the perf command, which runs natively. Simulated time stands still while it works, and
 * passes only while it waits, so what it reads does not depend on the host's speed.
 */
#ifndef PMUSIM_PERF_OUTSIDER_H
#define PMUSIM_PERF_OUTSIDER_H

#include "base/text_list.h"
#include "perf/sources.h"
#include "perf/subsystem.h"

#include <sys/types.h>

/* Events can then be opened before any run. That machine must outlast them. */
void perf_describe(struct perf *perf, const struct wiring *wiring);
const struct perf_hardware *perf_hardware(const struct perf *perf);

/*
 * It takes `socket` over. If perf `samples_memory`, IBS counts ops for it: by cycles it would tag
 * hardly any but those that hold dispatch up, and so no loads in a loop that waits for its stores.
 */
void perf_admit_outsider(struct perf *perf, int socket, pid_t process, bool samples_memory);

struct perf_workload {
    struct text_list words; /* until the next is awaited */
    bool writes_to_standard_error;
};

/* Serves perf until it starts a workload. False once perf has ended. */
bool perf_await_workload(struct perf *perf, struct perf_workload *workload);

/* After perf_end_run(). */
void perf_finish_workload(struct perf *perf, int exit_status);

#endif
