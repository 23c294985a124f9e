/* --layouts: replays the traces once for each layout, and stores the mean. */
#include "api/simulation.h"

#include "formats/open.h"
#include "layout/layout.h"
#include "layout/mean.h"

struct layout_runs {
    struct layout layouts[MAX_TRACES];
    struct mean mean;
};

enum pmusim_status simulation_use_layouts(struct pmusim *self, uint64_t count)
{
    enum { FEWEST = 2, MOST = 1000 };

    if (count < FEWEST || count > MOST)
        return public_status(
            bad_input(&self->error, "--layouts must be from %d to %d", FEWEST, MOST));
    self->layout_count = count;
    return PMUSIM_OK;
}

enum status layouts_begin(struct pmusim *self, struct sink **sink)
{
    struct error *error = &self->error;

    if (self->options.interval)
        return bad_input(error, "--interval follows one replay, and --layouts makes several");
    if (self->options.loop || self->options.jobs)
        return bad_input(error, "choose one of %s and --layouts",
                         self->options.loop ? "--loop" : "--jobs");
    if (!(self->layout_runs = POOL_NEW(&self->pool, struct layout_runs, 1)))
        return out_of_memory(error);
    TRY(simulation_require_files(self, "--layouts"));
    for (size_t i = 0; i < self->trace_count; i++) {
        TRY(layout_survey(&self->layout_runs->layouts[i], self->traces[i], error));
        TRY(layout_apply(&self->layout_runs->layouts[i], 0, self->traces[i], error));
    }
    mean_start(&self->layout_runs->mean, *sink, self->layout_count);
    *sink = &self->layout_runs->mean.sink;
    return STATUS_OK;
}

/* Each has a seed of its own too, since where pages lie is as much a matter of luck. */
static enum status replay_next(struct pmusim *self, struct error *error)
{
    struct layout_runs *runs = self->layout_runs;
    struct replay_options options = self->options;

    machine_free(self->machine);
    self->machine = NULL;
    options.seed += self->layouts_done = ++runs->mean.replay;
    for (size_t i = 0; i < self->trace_count; i++) {
        struct trace *again;

        TRY(simulation_reopen(self, (uint32_t)i, &again, error));
        trace_close(self->traces[i]);
        self->traces[i] = again;
        TRY(layout_apply(&runs->layouts[i], runs->mean.replay, self->traces[i], error));
    }
    TRY(machine_build(&self->machine, &self->settings, &options, self->traces, self->trace_count,
                      &runs->mean.sink, error));
    return machine_run(self->machine, &self->outcome, error);
}

static bool is_stopped(const struct pmusim *self)
{
    return self->outcome.interrupted || (self->options.stop && *self->options.stop);
}

enum status layouts_finish(struct pmusim *self, struct error *error)
{
    uint64_t cycles = self->outcome.cycles, instructions = self->outcome.instructions, count = 1;

    for (; count < self->layout_count && !is_stopped(self); count++) {
        TRY(replay_next(self, error));
        cycles += self->outcome.cycles;
        instructions += self->outcome.instructions;
    }
    self->outcome.interrupted |= count < self->layout_count;
    self->outcome.cycles = (cycles + count / 2) / count;
    self->outcome.instructions = (instructions + count / 2) / count;
    return mean_store(&self->layout_runs->mean, error);
}

void layouts_free(struct layout_runs *runs)
{
    if (!runs)
        return;
    for (size_t i = 0; i < ARRAY_LEN(runs->layouts); i++)
        layout_free(&runs->layouts[i]);
    mean_free(&runs->mean);
}
