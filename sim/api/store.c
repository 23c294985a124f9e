/* The row of `runs`. */
#include "config.h"

#include "api/simulation.h"
#include "base/text.h"
#include "formats/native/native.h"
#include "machine/results.h"

#include <inttypes.h>

/* The options that chose what was measured, spelt one way so that runs can be compared. */
static const char *describe_part(struct pool *pool, const struct replay_options *options)
{
    const struct {
        const char *option;
        uint64_t value;
    } counts[] = { { "--skip", options->skip },
                   { "--warmup", options->warmup },
                   { "--limit", options->limit },
                   { "--simpoint-length", options->simpoint_length } };
    const char *part = NULL;

    for (size_t i = 0; i < ARRAY_LEN(counts); i++) {
        if (counts[i].value)
            part = pool_join(pool, part, " ",
                             pool_printf(pool, "%s %" PRIu64, counts[i].option, counts[i].value));
    }
    if (options->region)
        part = pool_join(pool, part, " ", pool_printf(pool, "--region %s", options->region));
    return part;
}

/* In order of thread, for the same reason. */
static const char *describe_pins(struct pool *pool, const struct replay_options *options)
{
    const char *pins = NULL;

    for (uint64_t from = 0, left = options->pin_count; left; left--) {
        const struct pin *next = NULL;

        for (const struct pin *pin = options->pins; pin < options->pins + options->pin_count;
             pin++) {
            if (pin->thread >= from && (!next || pin->thread < next->thread))
                next = pin;
        }
        if (!next)
            break;
        pins = pool_join(pool, pins, ",",
                         pool_printf(pool, "%" PRIu64 "=%" PRIu64, next->thread, next->core));
        from = next->thread + 1;
    }
    return pins;
}

/* Of several programs, that of the first one that failed. */
static int exit_status_of(const struct pmusim *self)
{
    int status = EXIT_UNKNOWN;

    for (size_t i = 0; i < self->trace_count && status <= 0; i++) {
        if (self->traces[i]->exit_status != EXIT_UNKNOWN)
            status = self->traces[i]->exit_status;
    }
    return status;
}

static enum status publish(struct pmusim *self, struct run run, struct error *error)
{
    for (size_t i = 0; i < self->trace_count; i++)
        run.fingerprint =
            pool_join(&self->pool, run.fingerprint, ", ", self->traces[i]->fingerprint);
    for (size_t i = 0; i < self->ideals.count; i++)
        run.ideals = pool_join(&self->pool, run.ideals, "; ", self->ideals.items[i]);
    run.name = self->name;
    run.machine = self->machine_name;
    run.mode = mode_names[self->options.mode];
    run.trace = self->trace_paths;
    run.command = self->embedder->command;
    run.part = describe_part(&self->pool, &self->options);
    run.pins = describe_pins(&self->pool, &self->options);
    run.exit_status = (uint64_t)exit_status_of(self);
    run.has_exit_status = exit_status_of(self) != EXIT_UNKNOWN;
    run.version = PACKAGE_VERSION;
    run.seed = self->options.seed;
    if (self->pool.exhausted)
        return out_of_memory(error);
    return db_publish(self->db, &run, &self->run_number, error);
}

static enum status store_failure(struct pmusim *self)
{
    const struct run run = { .status = RUN_FAILED, .note = self->error.message };
    struct error unstored;

    if (self->has_replayed && publish(self, run, &unstored) != STATUS_OK &&
        self->embedder->on_unstored)
        self->embedder->on_unstored(unstored.message);
    return self->error.status;
}

static void store_notices(const struct pmusim *self)
{
    struct sink *sink = db_sink(self->db);

    for (size_t process = 0; process < self->trace_count; process++) {
        const struct trace *trace = self->traces[process];

        for (size_t i = 0; trace_notice(trace, i); i++)
            sink->add_row(sink, &notices_table,
                          (struct value[]){ integer_value(process),
                                            text_value(trace_bare_notice(trace, i)),
                                            text_value(gap_name(trace_notice_gap(trace, i))) });
    }
}

/* `first` is the run's number for the trace's first process. */
static void store_threads(struct sink *sink, const struct trace *trace, size_t index, size_t first,
                          uint32_t *id)
{
    const struct trace_origin origin = trace_origin(trace);
    uint32_t started[TRACE_MAX_THREADS] = { 0 }; /* by thread: the process that began with it */

    for (uint32_t i = 0; i < origin.process_count; i++)
        started[origin.processes[i].thread] = i;
    for (uint32_t i = 0; i < trace->thread_count; i++)
        sink->add_row(
            sink, &threads_table,
            (struct value[]){
                integer_value((*id)++), integer_value(index),
                integer_or_null(origin.process_count, origin.process_count
                                                          ? first + started[origin.first_threads[i]]
                                                          : 0) });
}

static void store_modules(struct sink *sink, const struct trace_origin *origin, size_t index)
{
    for (size_t i = 0; i < origin->module_count; i++) {
        const struct trace_module *module = &origin->modules[i];

        sink->add_row(sink, &modules_table,
                      (struct value[]){ integer_value(index), text_value(module->path),
                                        text_value(module->build_id), integer_value(module->start),
                                        integer_value(module->end - module->start),
                                        integer_value(module->bias) });
    }
}

static void store_processes(const struct pmusim *self)
{
    struct sink *sink = db_sink(self->db);
    uint32_t thread = 0;

    for (size_t trace = 0, first = 0; trace < self->trace_count; trace++) {
        const struct trace_origin origin = trace_origin(self->traces[trace]);

        if (!self->traces[trace]->is_fed)
            store_threads(sink, self->traces[trace], trace, first, &thread);
        store_modules(sink, &origin, trace);
        for (size_t i = 0; i < origin.process_count; i++) {
            const struct trace_process *process = &origin.processes[i];
            const struct value row[] = {
                integer_value(first + i),
                integer_or_null(process->parent != NO_PARENT, first + process->parent),
                text_value(process->program),
                integer_or_null(process->exit_status != EXIT_UNKNOWN,
                                (uint64_t)process->exit_status),
                integer_value(trace),
                integer_value(process->thread),
            };

            sink->add_row(sink, &processes_table, row);
        }
        first += origin.process_count;
    }
}

enum status simulation_store(struct pmusim *self)
{
    struct embedder *embedder = self->embedder;
    struct run run = { .has_cycles = self->outcome.has_cycles,
                       .cycles = self->outcome.cycles,
                       .lacks_instructions = self->outcome.lacks_instructions,
                       .instructions = self->outcome.instructions };

    if (!self->db)
        return self->run_error.status;
    if (self->run_error.status != STATUS_OK || db_check_sink(self->db, &self->error) != STATUS_OK)
        return store_failure(self);
    store_notices(self);
    store_processes(self);
    /* A signal ends the streams early, which the machine may have taken for their true end. */
    run.note = embedder->interruption ? embedder->interruption(embedder) : NULL;
    run.status = self->outcome.interrupted || run.note ? RUN_INTERRUPTED : RUN_COMPLETE;
    return publish(self, run, &self->error);
}

sqlite3 *simulation_database(const struct pmusim *self, int64_t *run)
{
    *run = self->run_number;
    return db_connection(self->db);
}
