/* The whole machine with its traces, ready to run. */
#ifndef PMUSIM_MACHINE_MACHINE_H
#define PMUSIM_MACHINE_MACHINE_H

#include "cache/l2.h"
#include "gpu/gpu.h"
#include "machine/replay.h"
#include "mem/l3.h"
#include "mem/northbridge.h"
#include "scheduler/scheduler.h"

/* In warm-up too, which the statistics forget. */
struct parts_used {
    bool predictor, slices, l1i_victims, l1d_victims, l2_victims, l3_victims;
    uint64_t classes; /* of op, in the other parts of a run that was cut */
};

struct machine {
    struct settings settings;
    struct replay_options options;
    struct requests requests;
    struct pool pool;
    struct fabric fabric;
    struct measurement measurement;
    struct observer_set observers;
    struct profile *profile; /* NULL if profiles are off */
    struct ideals *ideals;   /* NULL without --ideal */
    struct sampler *sampler; /* NULL until a sampled run is being measured */
    struct workload workload;
    struct wiring wiring;
    struct engine *functional, *timed; /* `timed` is NULL in functional mode */

    struct core *cores[MAX_CORES];
    struct l2 *l2s;
    struct l3 *l3s; /* the clusters' */
    struct northbridge *northbridges;
    struct outside_memory outside;
    struct gpu *gpu;
    struct scheduler scheduler;
    struct instance *instances; /* of plug-ins' policies: a list */

    struct monitor *monitors[KERNEL_MAX_UNITS]; /* one for each unit, the cores' first */
    unsigned monitor_count;

    unsigned next_free_core;
    uint64_t reached;     /* the time at which it last came to rest */
    double fraction_done; /* of a run that is cut into parts; else negative */
    bool has_begun, has_ended;
    struct parts_used used;
};

/* Refuses what no settings and no trace could make right, and parses the events. */
enum status machine_check_options(const struct settings *settings,
                                  const struct replay_options *options, struct requests *requests,
                                  struct error *error);

/* `traces` must outlast it. Free the machine whether or not this succeeds. */
enum status machine_build(struct machine **built, const struct settings *settings,
                          const struct replay_options *options, struct trace *const *traces,
                          size_t trace_count, struct sink *sink, struct error *error);
void machine_free(struct machine *machine);

/* Once only. After a failure the sink may hold some rows, which mean nothing. */
enum status machine_run(struct machine *machine, struct replay_outcome *outcome,
                        struct error *error);

/* Brings every unit to the end of the run, and returns that cycle. */
uint64_t stop_clocks(struct machine *machine);

/* The core cycle after the last in which any unit has worked. */
uint64_t machine_end_of_work(const struct machine *machine);

/* schedule.c: takes the machine through its phases. */
enum status run_schedule(struct machine *machine, struct error *error);

/* A phase is started, run until `idle` or the fabric's `until`, and ended once it is idle. */
void start_phase(struct machine *machine, struct phase phase, uint64_t cycle);
enum status run_with_program(struct machine *machine, bool *idle, struct error *error);
void end_phase(struct machine *machine);

/* The instructions that each thread may run once it is measured. */
uint64_t measured_budget(const struct machine *machine);

/* links.c */
void link_units(struct machine *machine);
unsigned node_of(const struct machine *machine, unsigned core);

/* placement.c */
void gather_threads(struct machine *machine, struct trace *const *traces, size_t trace_count);
enum status place_threads(struct machine *machine, struct error *error);

/* At the end, since a live program may start a thread at any time. */
void notice_unused_pins(const struct machine *machine);

/* Takes in a live trace's new modules, and starts its roused threads. False if there are none. */
bool follow_program(struct machine *machine);

#endif
