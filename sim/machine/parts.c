/*
 * --jobs: a long trace is cut at places that depend only on its length. Each part is sampled on a
 * machine of its own, which jumps to it and warms up first. The run's machine only skips through
 * the trace, and takes in the parts in their order, so no result depends on the host threads.
 */
#include "base/host_thread.h"
#include "functional/functional.h"
#include "machine/notices.h"
#include "machine/sampler.h"
#include "profile/profile.h"

#include <stdlib.h>

enum {
    MEMORIES_IN_A_PART = 5,
    PARTS_TO_DOUBLE = 8, /* where most is skipped, a part must still hold several stretches */
};

struct cuts {
    struct sampler *whole;
    uint64_t length;
    LIST(uint64_t) starts;

    pthread_mutex_t lock; /* guards the rest, the run's machine, and opening and closing parts */
    pthread_cond_t part_taken_in;
    size_t begun, taken_in;
    struct error error;
    bool has_cpus_to_spare;
};

struct part {
    struct cuts *cuts;
    struct replay_options options;
    struct trace *trace;
    struct machine *machine;
    bool uses_gpu;
};

static struct machine *machine_of(const struct cuts *cuts)
{
    return cuts->whole->stepper.machine;
}

static void discard_row(struct sink *sink, const struct table *table, const struct value *row)
{
    (void)sink, (void)table, (void)row;
}

static struct part new_part(struct cuts *cuts)
{
    struct part part = { .cuts = cuts, .options = machine_of(cuts)->options };

    part.options.jobs = 0;
    part.options.origin = NULL;
    part.options.on_progress = NULL;
    part.options.on_rest = NULL;
    return part;
}

static enum status open_part(struct part *part, const struct settings *settings,
                             struct error *error)
{
    static struct sink nowhere = { .add_row = discard_row };
    const struct replay_options *options = &machine_of(part->cuts)->options;

    TRY(options->reopen(options->context, 0, &part->trace, error));
    return machine_build(&part->machine, settings, &part->options, &part->trace, 1, &nowhere,
                         error);
}

static void close_part(struct part *part)
{
    machine_free(part->machine);
    if (part->trace)
        trace_close(part->trace);
}

static void note_gpu(struct workload *workload)
{
    ((struct part *)workload->context)->uses_gpu = true;
}

/* Of what is measured, or 0 if the GPU has work. */
static enum status find_length(struct cuts *cuts, struct error *error)
{
    struct settings settings = machine_of(cuts)->settings;
    struct part scout = new_part(cuts);
    uint64_t before = scout.options.skip + scout.options.warmup, all = 0;
    enum status status;

    settings.profile.enable = false;
    scout.options.mode = MODE_FUNCTIONAL;
    scout.options.skip = UINT64_MAX;
    scout.options.context = &scout;
    status = open_part(&scout, &settings, error);
    if (status == STATUS_OK) {
        scout.machine->workload.before_gpu_work = note_gpu;
        status = run_schedule(scout.machine, error);
        all = scout.uses_gpu ? 0 : scout.machine->workload.threads[0].instructions_done;
    }
    close_part(&scout);
    cuts->length = min_u64(all - min_u64(all, before), measured_budget(machine_of(cuts)));
    return status;
}

/* The parts that are left are made equal, so that the last is no stub. */
static bool choose_starts(struct cuts *cuts)
{
    const struct sampling_lengths *lengths = &cuts->whole->lengths;

    for (uint64_t start = 0; start < cuts->length;) {
        const uint64_t left = cuts->length - start;
        uint64_t least = max_u64(MEMORIES_IN_A_PART * lengths->memory, 1);

        if (start >= lengths->never_skip)
            least = max_u64(least, start / PARTS_TO_DOUBLE);
        if (!LIST_ADD(cuts->starts, start))
            return false;
        start += left / least ? left / (left / least) : left;
    }
    return true;
}

/* Only the thread that the run began on may show progress. */
static void show_progress(void *context, uint64_t ops)
{
    struct cuts *cuts = ((struct part *)context)->cuts;
    struct machine *machine = machine_of(cuts);

    if (pthread_mutex_trylock(&cuts->lock))
        return;
    machine->fraction_done = (double)cuts->taken_in / (double)cuts->starts.count;
    machine->options.on_progress(machine->options.context, ops);
    pthread_mutex_unlock(&cuts->lock);
}

static void aim_part(struct part *part, size_t index)
{
    const struct cuts *cuts = part->cuts;
    struct replay_options *options = &part->options;
    uint64_t start = cuts->starts.items[index];
    uint64_t end = index + 1 < cuts->starts.count ? cuts->starts.items[index + 1] : cuts->length;

    if (start) {
        options->skip += options->warmup + start - cuts->whole->lengths.memory;
        options->warmup = cuts->whole->lengths.memory;
    }
    options->limit = end - start;
    options->sampled_before = start;
    options->context = part;
}

static enum status run_part(struct part *part, struct error *error)
{
    struct machine *machine = part->machine;

    TRY(run_schedule(machine, error));
    if (!machine->sampler) /* it was interrupted while it warmed up */
        return STATUS_OK;
    stop_clocks(machine);
    sampler_close(machine->sampler);
    observer_set_settle(&machine->observers);
    functional_tell_observers(machine->functional);
    note_parts_used(machine);
    return machine->pool.exhausted ? out_of_memory(error) : STATUS_OK;
}

static void take_in(struct cuts *cuts, const struct part *part)
{
    struct machine *whole = machine_of(cuts);
    const struct sampler *sampler = part->machine->sampler;
    const char *notice;

    whole->workload.interrupted |= part->machine->workload.interrupted;
    if (!sampler)
        return;
    ledger_take_in(&cuts->whole->ledger, &sampler->ledger,
                   part->options.sampled_before ? part->options.warmup : 0);
    cuts->whole->skipped += sampler->skipped;
    if (whole->profile)
        profile_take_in(whole->profile, part->machine->profile);
    take_in_parts_used(whole, part->machine);
    for (size_t i = 0; trace_notice(part->trace, i); i++) {
        notice = trace_bare_notice(part->trace, i);
        trace_add_gap(whole->workload.threads[0].trace, trace_notice_gap(part->trace, i), "%s",
                      notice);
    }
}

/* With the lock held, which it gives up meanwhile. */
static void do_part(struct cuts *cuts, size_t index, bool shows_progress)
{
    struct part part = new_part(cuts);
    struct error error;
    enum status status;

    aim_part(&part, index);
    if (shows_progress && machine_of(cuts)->options.on_progress)
        part.options.on_progress = show_progress;
    status = open_part(&part, &machine_of(cuts)->settings, &error);
    pthread_mutex_unlock(&cuts->lock);
    if (status == STATUS_OK)
        status = run_part(&part, &error);
    pthread_mutex_lock(&cuts->lock);
    while (cuts->taken_in < index)
        pthread_cond_wait(&cuts->part_taken_in, &cuts->lock);
    if (status == STATUS_OK)
        take_in(cuts, &part);
    else if (cuts->error.status == STATUS_OK)
        cuts->error = error;
    close_part(&part);
    cuts->taken_in++;
    pthread_cond_broadcast(&cuts->part_taken_in);
}

static void do_parts(struct cuts *cuts, bool shows_progress)
{
    host_forgo_spare_cpus(!cuts->has_cpus_to_spare);
    pthread_mutex_lock(&cuts->lock);
    while (cuts->begun < cuts->starts.count && cuts->error.status == STATUS_OK &&
           !machine_of(cuts)->workload.interrupted)
        do_part(cuts, cuts->begun++, shows_progress);
    pthread_mutex_unlock(&cuts->lock);
    host_forgo_spare_cpus(false);
}

static void *help(void *cuts)
{
    do_parts(cuts, false);
    return NULL;
}

/* A thread that cannot be started only makes the run slower. */
static enum status share_out(struct cuts *cuts, struct error *error)
{
    size_t jobs = min_u64(machine_of(cuts)->options.jobs, cuts->starts.count), started = 0;
    pthread_t *helpers = calloc(jobs, sizeof *helpers);

    cuts->has_cpus_to_spare = 2 * jobs <= host_spare_cpus() + 1;
    while (helpers && started + 1 < jobs && !host_thread_start(&helpers[started], help, cuts))
        started++;
    do_parts(cuts, true);
    while (started)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    *error = cuts->error;
    return error->status;
}

static enum status run_cut(struct cuts *cuts, struct error *error)
{
    struct sampler *whole = cuts->whole;

    whole->times_nothing_whole = true;
    TRY(sampler_pass(whole, SPAN_SKIPPED, UINT64_MAX / 2, error));
    whole->skipped = whole->ledger.present.covered = 0;
    ledger_close_stretch(&whole->ledger);
    trace_add_notice(machine_of(cuts)->workload.threads[0].trace,
                     "--jobs cut the run into %zu parts that each warmed its own caches, so counts "
                     "of misses may be a little off",
                     cuts->starts.count);
    return share_out(cuts, error);
}

static const char *why_not_cut(const struct machine *machine)
{
    const struct replay_options *options = &machine->options;

    if (!options->may_be_cut || machine->workload.thread_count > 1)
        return "only a single native trace of one thread, in a file, can be cut into parts";
    return options->interval ? "a run with --interval cannot be cut into parts" : NULL;
}

enum status run_in_parts(struct sampler *sampler, struct error *error)
{
    struct cuts cuts = { .whole = sampler,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .part_taken_in = PTHREAD_COND_INITIALIZER };
    const struct machine *machine = machine_of(&cuts);
    enum status status = STATUS_OK;

    if (why_not_cut(machine)) {
        trace_add_notice(machine->workload.threads[0].trace, "--jobs did nothing: %s",
                         why_not_cut(machine));
        return STATUS_OK;
    }
    TRY(find_length(&cuts, error));
    if (!choose_starts(&cuts))
        status = out_of_memory(error);
    else if (cuts.starts.count > 1)
        status = run_cut(&cuts, error);
    free(cuts.starts.items);
    return status;
}
