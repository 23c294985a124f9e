/* What the files that drive a sampled run share. */
#ifndef PMUSIM_MACHINE_SAMPLER_H
#define PMUSIM_MACHINE_SAMPLER_H

#include "machine/stepper.h"
#include "sampling/ledger.h"
#include "sampling/plan.h"

struct sampler {
    struct stepper stepper;
    struct ledger ledger;
    struct sampling_lengths lengths;
    struct random random;
    enum span_kind kind;               /* of the latest span */
    uint64_t position, timed, skipped; /* instructions */
    uint64_t weight;                   /* of the present stretch, as planned */
    uint64_t period_left; /* after the last window; it runs with the next period's start */
    uint64_t warm_at;     /* the position from which the caches are warm again */
    bool times_everything;
    bool times_nothing_whole;
};

/* sampled.c. `period` is what a window stands for, and 0 for any other timed span. */
enum status sampler_time(struct sampler *sampler, uint64_t instructions, uint64_t period,
                         struct error *error);
enum status sampler_stop_timing(struct sampler *sampler, struct error *error);
enum status sampler_pass(struct sampler *sampler, enum span_kind kind, uint64_t instructions,
                         struct error *error);

/* Books what is left, once the run is over. */
void sampler_close(struct sampler *sampler);

/* chosen_points.c: the whole run, with SimPoint's intervals for its windows. */
enum status check_chosen_points(const struct replay_options *options, struct error *error);
enum status run_chosen_points(struct sampler *sampler, struct error *error);

/* parts.c: the whole run, on --jobs host threads. If it cannot be cut, nothing has run. */
enum status run_in_parts(struct sampler *sampler, struct error *error);

#endif
