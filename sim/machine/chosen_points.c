/* A sampled run whose windows SimPoint has chosen. Each is a stretch of its own. */
#include "machine/sampler.h"
#include "sampling/simpoints.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Observers take whole numbers, and hear of each miss so many times. */
enum { HEAVIEST_FOR_OBSERVERS = 100 };

enum status check_chosen_points(const struct replay_options *options, struct error *error)
{
    simpoint_list points = { 0 };
    enum status status;

    if (!options->simpoints || !options->weights || !options->simpoint_length)
        return bad_input(error, "--simpoints, --weights and --simpoint-length go together");
    if (options->interval || options->region || options->jobs)
        return bad_input(error, "--simpoints cannot be used with --interval, --region or --jobs");
    status = simpoints_read(options->simpoints, options->weights, &points, error);
    free(points.items);
    return status;
}

static enum status pass_until(struct sampler *sampler, enum span_kind kind, uint64_t position,
                              struct error *error)
{
    return sampler_pass(sampler, kind, position - min_u64(position, sampler->position), error);
}

static enum status run_point(struct sampler *sampler, const struct simpoint *point, double heaviest,
                             struct error *error)
{
    const struct machine *machine = sampler->stepper.machine;
    uint64_t length = machine->options.simpoint_length, start = UINT64_MAX / 2;

    if (point->interval < start / length)
        start = point->interval * length;
    TRY(pass_until(sampler, SPAN_SKIPPED, start - min_u64(start, sampler->lengths.memory), error));
    TRY(pass_until(sampler, SPAN_WARMED, start, error));
    sampler->weight = (uint64_t)ceil(HEAVIEST_FOR_OBSERVERS * point->weight / heaviest);
    TRY(sampler_time(sampler, length, length, error));
    if (sampler->stepper.is_timing)
        TRY(sampler_stop_timing(sampler, error));
    if (!sampler->ledger.present.counted && !machine->workload.interrupted)
        return bad_input(error,
                         "%s: the trace ends after %" PRIu64
                         " instructions, before interval %" PRIu64 "; is --simpoint-length right?",
                         machine->options.simpoints, sampler->position, point->interval);
    ledger_close_stretch(&sampler->ledger);
    return STATUS_OK;
}

/* Each point covers its share of the run, whose length is known only now. */
static void weigh_points(struct sampler *sampler, const simpoint_list *points)
{
    struct stretch_total *stretches = sampler->ledger.stretches.items;
    uint64_t given = 0;
    double weights = 0;

    for (size_t i = 0; i < sampler->ledger.stretches.count; i++) {
        weights += i < points->count ? points->items[i].weight : 0;
        stretches[i].covered = (uint64_t)(weights * (double)sampler->position + 0.5) - given;
        given += stretches[i].covered;
    }
}

static enum status run_points(struct sampler *sampler, const simpoint_list *points,
                              struct error *error)
{
    double heaviest = 0;

    for (size_t i = 0; i < points->count; i++)
        heaviest = fmax(heaviest, points->items[i].weight);
    for (size_t i = 0; i < points->count; i++)
        TRY(run_point(sampler, &points->items[i], heaviest, error));
    TRY(pass_until(sampler, SPAN_SKIPPED, UINT64_MAX / 2, error));
    ledger_close_stretch(&sampler->ledger);
    weigh_points(sampler, points);
    return STATUS_OK;
}

enum status run_chosen_points(struct sampler *sampler, struct error *error)
{
    struct machine *machine = sampler->stepper.machine;
    const struct trace *trace = machine->workload.threads[0].trace;
    simpoint_list points = { 0 };
    enum status status =
        simpoints_read(machine->options.simpoints, machine->options.weights, &points, error);

    sampler->times_nothing_whole = true;
    sampler->ledger.accounts[0]->is_whole = false;
    if (status == STATUS_OK && machine->workload.thread_count == 1)
        status = run_points(sampler, &points, error);
    free(points.items);
    if (sampler->times_everything)
        return bad_input(error, "--simpoints cannot estimate a trace that uses the GPU");
    TRY(status);
    if (machine->workload.thread_count > 1)
        return bad_input(error, "--simpoints takes one trace of one thread");
    if (machine->measurement.region_count)
        trace_add_notice(trace,
                         "SimPoint's weights are for the whole run, so no region was measured");
    machine->measurement.region_count = 0;
    return STATUS_OK;
}
