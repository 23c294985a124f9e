/* The life of a handle, and the passing of its time. */
#include "config.h"

#include "api/simulation.h"
#include "pipeview/pipeview.h"

#include <math.h>
#include <stdlib.h>

_Static_assert((int)PMUSIM_BAD_INPUT == (int)STATUS_BAD_INPUT &&
                   (int)PMUSIM_FAILED == (int)STATUS_FAILED,
               "public_status() is a cast");

const char *pmusim_version(void)
{
    return PACKAGE_VERSION;
}

const char *pmusim_error(const struct pmusim *self)
{
    return self ? self->error.message : "out of memory";
}

void simulation_embed(struct pmusim *self, struct embedder *embedder)
{
    self->embedder = embedder;
}

/* Whichever is nearer: the end of the traces, or --limit. Negative if neither is known. */
static double fraction_done(const struct pmusim *self, uint64_t ops)
{
    const struct replay_options *options = &self->options;
    double read = 0, of_limit = -1;

    if (self->machine->fraction_done >= 0)
        return self->machine->fraction_done;
    for (size_t i = 0; i < self->trace_count; i++) {
        double fraction = trace_progress(self->traces[i]);

        read = read < 0 || fraction < 0 ? -1 : read + fraction / (double)self->trace_count;
    }
    if (options->limit)
        of_limit = (double)ops / self->machine->workload.thread_count /
                   ((double)options->skip + (double)options->warmup + (double)options->limit);
    read = fmin(fmax(read, of_limit), 1);
    return self->layout_count ? ((double)self->layouts_done + read) / (double)self->layout_count
                              : read;
}

static void note_length(struct pmusim *self, uint64_t ops)
{
    enum { LONG_RUN = 100 * 1000 * 1000 }; /* ops */

    if (!self->machine->measurement.live)
        self->unmeasured_ops = ops;
    if (self->is_long || self->options.mode != MODE_TIMED || ops - self->unmeasured_ops < LONG_RUN)
        return;
    self->is_long = true;
    if (self->embedder->on_long_run)
        self->embedder->on_long_run(self->embedder);
}

static void on_progress(void *context, uint64_t ops)
{
    struct pmusim *self = context;
    struct error lost_row;

    self->has_replayed |= ops > 0;
    note_length(self, ops);
    if (self->db && db_check_sink(self->db, &lost_row) != STATUS_OK)
        fabric_fail(&self->machine->fabric, &lost_row);
    if (self->embedder->on_progress)
        self->embedder->on_progress(self->embedder, fraction_done(self, ops), ops);
}

static bool on_rest(void *context, bool idle)
{
    struct pmusim *self = context;

    if (self->when_empty == EMPTY_ENDS)
        return false;
    self->stop = idle ? PMUSIM_IDLE : PMUSIM_TIME_IS_UP;
    coroutine_yield(&self->coroutine);
    return true;
}

static void on_interrupt(void *context, unsigned core, uint32_t msr, uint64_t pc)
{
    struct pmusim *self = context;
    const struct pmusim_interrupt interrupt = { core, msr, self->machine->cores[core]->unit.now,
                                                pc };

    if (!self->handler)
        return;
    self->interrupt = &interrupt;
    coroutine_yield(&self->coroutine);
    self->interrupt = NULL;
}

void pmusim_on_interrupt(struct pmusim *self, pmusim_handler *handler, void *context)
{
    self->handler = handler;
    self->handler_context = context;
}

static void discard_row(struct sink *sink, const struct table *table, const struct value *row)
{
    (void)sink, (void)table, (void)row;
}

static struct sink nowhere = { .add_row = discard_row };

static struct replay_options *gather_options(struct pmusim *self)
{
    struct replay_options *options = &self->options;

    options->pins = self->pins.items;
    options->pin_count = self->pins.count;
    options->events = self->events.items;
    options->event_count = self->events.count;
    options->ideals = self->ideals.items;
    options->ideal_count = self->ideals.count;
    options->stop = self->embedder->stop;
    options->on_progress = on_progress;
    options->on_rest = on_rest;
    options->reopen = simulation_reopen;
    options->on_interrupt = on_interrupt;
    options->context = self;
    return options;
}

/* Until the machine is chosen, it is enough that some machine has the events. */
enum pmusim_status simulation_check_options(struct pmusim *self)
{
    struct requests *requests = POOL_NEW(&self->pool, struct requests, 1);
    struct settings other = self->settings;
    struct error ignored;

    if (!requests)
        return public_status(out_of_memory(&self->error));
    for (other.pmu.bank = 0; !self->machine_name && other.pmu.bank < OWN_BANK_COUNT;
         other.pmu.bank++)
        if (machine_check_options(&other, gather_options(self), requests, &ignored) == STATUS_OK)
            return PMUSIM_OK;
    return public_status(
        machine_check_options(&self->settings, gather_options(self), requests, &self->error));
}

enum status simulation_try_build(struct pmusim *self, struct settings settings, struct trace *trace,
                                 struct error *error)
{
    struct machine *machine;
    enum status status;

    TRY(settings_check(&settings, error));
    settings.profile.enable = false;
    status = machine_build(&machine, &settings, gather_options(self), &trace, 1, &nowhere, error);
    machine_free(machine);
    return status;
}

static enum status build(struct pmusim *self)
{
    const struct replay_options *options = gather_options(self);
    struct sink *sink = self->db ? db_sink(self->db) : &nowhere;

    if (!self->db)
        self->settings.profile.enable = false;
    if (!self->trace_count)
        return bad_input(&self->error, "--skip, --warmup and --limit need a trace");
    if (self->layout_count)
        TRY(layouts_begin(self, &sink));
    TRY(machine_build(&self->machine, &self->settings, options, self->traces, self->trace_count,
                      sink, &self->error));
    if (!self->embedder->pipeview)
        return STATUS_OK;
    return pipeview_attach(self->embedder->pipeview, &self->machine->wiring, self->traces,
                           self->trace_count, &self->error);
}

static enum status note_failure(struct pmusim *self, enum status status)
{
    if (status != STATUS_OK) {
        self->state = RUN_HAS_FAILED;
        self->run_error = self->error;
    }
    return status;
}

static enum status ensure_built(struct pmusim *self, bool may_be_fed)
{
    if (self->state == RUN_HAS_FAILED) {
        self->error = self->run_error;
        return self->error.status;
    }
    if (self->state != RUN_IS_UNBUILT)
        return STATUS_OK;
    TRY((enum status)simulation_check_settings(self));
    if (self->options.loop)
        TRY(simulation_require_files(self, "--loop"));
    if (may_be_fed && !self->options.loop)
        TRY(note_failure(self, feeder_add(self)));
    self->state = RUN_IS_UNDER_WAY;
    return note_failure(self, build(self));
}

enum status simulation_ready(struct pmusim *self, bool may_have_finished)
{
    if (self->state == RUN_HAS_FINISHED && !may_have_finished)
        return bad_input(&self->error, "the run has finished; make a new machine for another");
    return ensure_built(self, true);
}

enum status simulation_check_core(struct pmusim *self, unsigned core)
{
    unsigned count = self->machine->wiring.core_count;

    if (core < count)
        return STATUS_OK;
    return bad_input(&self->error, "no core %u: this machine has cores 0 to %u", core, count - 1);
}

static void run_machine(struct coroutine *coroutine)
{
    struct pmusim *self = CONTAINER_OF(coroutine, struct pmusim, coroutine);

    self->run_error.status = machine_run(self->machine, &self->outcome, &self->run_error);
    if (self->layout_count && self->run_error.status == STATUS_OK)
        self->run_error.status = layouts_finish(self, &self->run_error);
}

/* Until the machine stops for anything but an interrupt. */
static enum status carry_on(struct pmusim *self)
{
    /* A run that cannot stop needs no thread. */
    if (!self->coroutine.started && !self->handler && self->when_empty == EMPTY_ENDS) {
        run_machine(&self->coroutine);
        return STATUS_OK;
    }
    for (;;) {
        TRY(coroutine_resume(&self->coroutine, &self->error));
        if (!self->interrupt)
            return STATUS_OK;
        self->handler(self, self->interrupt, self->handler_context);
    }
}

enum status simulation_run(struct pmusim *self, enum when_empty when_empty)
{
    self->when_empty = when_empty;
    TRY(note_failure(self, carry_on(self)));
    if (self->run_error.status != STATUS_OK)
        self->error = self->run_error;
    else if (when_empty != EMPTY_ENDS)
        return STATUS_OK;
    self->state = RUN_HAS_FINISHED;
    return note_failure(self, simulation_store(self));
}

enum status simulation_may_run(struct pmusim *self)
{
    if (self->interrupt)
        return bad_input(&self->error, "time cannot pass until the interrupt handler has returned");
    return simulation_ready(self, false);
}

static enum status let_time_pass(struct pmusim *self, uint64_t cycles, enum when_empty when_empty)
{
    if (self->options.mode == MODE_SAMPLED && when_empty != EMPTY_ENDS)
        return bad_input(&self->error, "a sampled run cannot go in steps; use pmusim_finish()");
    TRY(simulation_may_run(self));
    if (self->awaits_memory || (self->options.outside_latency && when_empty != EMPTY_ENDS))
        return bad_input(&self->error,
                         "with a memory outside, only pmusim_memory_step() lets time pass");
    machine_allow(self->machine, cycles);
    return simulation_run(self, when_empty);
}

enum pmusim_status pmusim_advance(struct pmusim *self, uint64_t cycles, enum pmusim_stop *why,
                                  unsigned *starved_core)
{
    PUBLIC_TRY(let_time_pass(self, cycles, EMPTY_STARVES));
    if (why)
        *why = self->stop;
    if (starved_core && self->stop == PMUSIM_STARVED)
        *starved_core = self->starved_core;
    return PMUSIM_OK;
}

enum pmusim_status pmusim_drain(struct pmusim *self)
{
    return public_status(let_time_pass(self, UINT64_MAX, EMPTY_HALTS));
}

enum pmusim_status pmusim_finish(struct pmusim *self)
{
    /* From here on, only a handler could feed the machine. */
    PUBLIC_TRY(ensure_built(self, !self->trace_count || self->handler));
    return public_status(let_time_pass(self, UINT64_MAX, EMPTY_ENDS));
}

struct pmusim *pmusim_new(void)
{
    static struct embedder nobody;
    struct pmusim *self = calloc(1, sizeof *self);

    if (self) {
        self->embedder = &nobody;
        self->options.seed = 1;
        self->coroutine.body = run_machine;
    }
    return self;
}

/* A failure makes every part of the machine give up at once. */
static void abandon_run(struct pmusim *self)
{
    fabric_fail(&self->machine->fabric, &(struct error){ .status = STATUS_FAILED });
    fabric_disturb(&self->machine->fabric);
    self->handler = NULL;
    self->when_empty = EMPTY_ENDS;
    coroutine_resume(&self->coroutine, &self->error);
}

void pmusim_free(struct pmusim *self)
{
    if (!self)
        return;
    if (self->coroutine.started && !self->coroutine.ended)
        abandon_run(self);
    machine_free(self->machine);
    plugins_close(&self->plugins);
    feeder_free(self->feeder);
    for (size_t i = 0; i < self->trace_count; i++)
        trace_close(self->traces[i]);
    layouts_free(self->layout_runs);
    db_close(self->db);
    free(self->events.items);
    free(self->ideals.items);
    free(self->pins.items);
    pool_free(&self->pool);
    free(self);
}
