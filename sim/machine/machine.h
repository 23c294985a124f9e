/* The whole machine with its traces, ready to run. */
#ifndef PMUSIM_MACHINE_MACHINE_H
#define PMUSIM_MACHINE_MACHINE_H

#include "cache/l2.h"
#include "gpu/gpu.h"
#include "machine/replay.h"
#include "machine/scheduler.h"
#include "mem/northbridge.h"

struct machine {
    struct settings settings;
    struct replay_options options;
    struct requests requests;
    struct pool pool;
    struct fabric fabric;
    struct observatory observatory;
    struct workload workload;
    struct wiring wiring;

    struct core *cores;
    struct l2 *l2s;
    struct northbridge *northbridges;
    struct gpu *gpu;
    struct scheduler scheduler;

    struct monitor *monitors[KERNEL_MAX_UNITS]; /* one for each unit, the cores' first */
    unsigned monitor_count;
};

/* Free the machine whether or not this succeeds. */
enum status machine_build(struct machine **built, const struct settings *settings,
                          const struct replay_options *options, struct trace *const *traces,
                          size_t trace_count, struct sink *sink, struct error *error);
void machine_free(struct machine *machine);

/* Once only. */
enum status machine_run(struct machine *machine, struct replay_outcome *outcome,
                        struct error *error);

/* placement.c */
void gather_threads(struct machine *machine, struct trace *const *traces, size_t trace_count);
enum status place_threads(struct machine *machine, struct error *error);

#endif
