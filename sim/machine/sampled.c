/*
 * A sampled run is a series of periods with a window in each. What is still young enough to be
 * timed whole, be it the run or a region, has the gaps between the windows timed too.
 */
#include "machine/sampled.h"

#include "machine/control.h"
#include "machine/sampler.h"
#include "sampling/estimate.h"

#include <inttypes.h>

enum {
    WHOLE_REGIONS =
        12, /* so many can be timed whole. Beyond that, one instruction in TIMED_SHARE */
    TIMED_SHARE = 32,
    LONGEST_WARM_STEP = 1 << 20, /* the guessed time stands still in a step */
};

static struct machine *machine_of(const struct sampler *sampler)
{
    return sampler->stepper.machine;
}

static struct sampler *sampler_of(struct workload *workload)
{
    return CONTAINER_OF(workload, struct machine, workload)->sampler;
}

static bool can_afford_more(const struct sampler *sampler)
{
    return sampler->timed <
           WHOLE_REGIONS * sampler->lengths.whole + sampler->position / TIMED_SHARE;
}

/* Every region is timed at first, so that it has some rate to go by. */
static bool is_young(const struct sampler *sampler, const struct account *account)
{
    const struct sampling_lengths *lengths = &sampler->lengths;

    return !sampler->times_nothing_whole && account && account->is_open && account->is_whole &&
           account->age < (can_afford_more(sampler) ? lengths->whole : lengths->window);
}

static bool must_time(const struct sampler *sampler)
{
    for (unsigned i = 0; i < account_count(&sampler->ledger); i++)
        if (is_young(sampler, sampler->ledger.accounts[i]))
            return true;
    return sampler->times_everything;
}

static uint64_t youngest_age(const struct sampler *sampler)
{
    uint64_t age = sampler->position;

    for (unsigned i = 0; i < account_count(&sampler->ledger); i++) {
        const struct account *account = sampler->ledger.accounts[i];

        if (account && account->is_open)
            age = min_u64(age, account->age);
    }
    return age;
}

static void after_region_entry(struct workload *workload, unsigned region)
{
    struct sampler *sampler = sampler_of(workload);
    struct account *account = ledger_enter_region(&sampler->ledger, region);

    if (!account)
        fabric_fail_for_memory(workload->fabric);
    else if (sampler->stepper.is_timing)
        return;
    else if (is_young(sampler, account))
        stepper_interrupt(&sampler->stepper);
    else
        account->is_whole = false;
}

/* The GPU's time has nothing to do with instructions. */
static void before_gpu_work(struct workload *workload)
{
    struct sampler *sampler = sampler_of(workload);

    sampler->times_everything = true;
    if (!sampler->stepper.is_timing)
        stepper_interrupt(&sampler->stepper);
}

/* Observers follow the account of the run. `stands_for` is a window's weight in its period. */
static void begin_span(struct sampler *sampler, enum span_kind kind, uint64_t stands_for)
{
    struct observer_set *observers = &machine_of(sampler)->observers;
    const struct account *run = sampler->ledger.accounts[0];

    sampler->kind = kind;
    if (kind <= SPAN_TIMED && run && run->is_whole)
        observer_set_weigh(observers, 1, 1);
    else
        observer_set_weigh(observers, kind <= SPAN_COUNTED ? sampler->weight : 0,
                           sampler->weight * stands_for);
}

static void end_span(struct sampler *sampler, uint64_t ran, double weight)
{
    /* The GPU may have begun in this very span, which then stands only for itself. */
    if (sampler->times_everything && sampler->kind <= SPAN_TIMED)
        ledger_make_whole(&sampler->ledger);
    ledger_book(&sampler->ledger, sampler->kind, ran, weight);
    sampler->position += ran;
    sampler->timed += sampler->kind <= SPAN_TIMED ? ran : 0;
    sampler->skipped += sampler->kind == SPAN_SKIPPED ? ran : 0;
}

enum status sampler_time(struct sampler *sampler, uint64_t instructions, uint64_t period,
                         struct error *error)
{
    uint64_t ran;

    if (sampler->stepper.has_ended)
        return STATUS_OK;
    if (!sampler->stepper.is_timing) {
        stepper_start_timing(&sampler->stepper);
        end_span(sampler, 0, 0); /* the time that has jumped is the last span's */
    }
    if (sampler->times_everything)
        ledger_make_whole(&sampler->ledger);
    begin_span(sampler, period ? SPAN_WINDOW : SPAN_TIMED,
               (period + instructions / 2) / instructions);
    TRY(stepper_time(&sampler->stepper, instructions, &ran, error));
    end_span(sampler, ran, (double)period / (double)max_u64(ran, instructions));
    return STATUS_OK;
}

enum status sampler_stop_timing(struct sampler *sampler, struct error *error)
{
    uint64_t ran;

    begin_span(sampler, SPAN_TIMED, 0);
    TRY(stepper_stop_timing(&sampler->stepper, &ran, error));
    end_span(sampler, ran, 0);
    return STATUS_OK;
}

static enum status run_untimed(struct sampler *sampler, enum span_kind kind, uint64_t instructions,
                               struct error *error)
{
    static const enum phase_kind phases[] = {
        [SPAN_COUNTED] = PHASE_MEASURE, [SPAN_WARMED] = PHASE_WARM, [SPAN_SKIPPED] = PHASE_SKIP
    };
    struct ledger *ledger = &sampler->ledger;
    uint64_t ran;

    suspend_intervals(ledger);
    ledger->measurement->has_untimed = true;
    ledger->measurement->has_uncounted |= kind == SPAN_SKIPPED;
    for (unsigned i = 0; i < account_count(ledger); i++)
        if (ledger->accounts[i] && ledger->accounts[i]->is_open)
            ledger->accounts[i]->is_whole = false;
    begin_span(sampler, kind, 0);
    TRY(stepper_pass(&sampler->stepper, phases[kind], instructions, &ran, error));
    end_span(sampler, ran, 0);
    return STATUS_OK;
}

/* A part that is not counted ends early if something must be timed. */
enum status sampler_pass(struct sampler *sampler, enum span_kind kind, uint64_t instructions,
                         struct error *error)
{
    uint64_t end = sampler->position + instructions;
    uint64_t longest = kind == SPAN_WARMED ? LONGEST_WARM_STEP : UINT64_MAX;

    while (!sampler->stepper.has_ended && sampler->position < end) {
        uint64_t left = end - sampler->position;

        if (must_time(sampler) && kind != SPAN_COUNTED) {
            sampler->warm_at = sampler->position + sampler->lengths.memory;
            break;
        }
        if (must_time(sampler))
            TRY(sampler_time(sampler, min_u64(left, sampler->lengths.window), 0, error));
        else if (sampler->stepper.is_timing)
            TRY(sampler_stop_timing(sampler, error));
        else
            TRY(run_untimed(sampler, kind, min_u64(left, longest), error));
    }
    return STATUS_OK;
}

/* Takes the rest of the last period along, since each pass drains the queue and reads the ledger.
 */
static enum status pass_on(struct sampler *sampler, uint64_t instructions, struct error *error)
{
    instructions += sampler->period_left;
    sampler->period_left = 0;
    return sampler_pass(sampler, SPAN_COUNTED, instructions, error);
}

static enum status run_period(struct sampler *sampler, struct error *error)
{
    uint64_t age = can_afford_more(sampler) ? youngest_age(sampler) : sampler->position;
    struct period period =
        plan_period(&sampler->lengths, age + sampler->period_left,
                    stepper_busy_cores(&sampler->stepper), sampler->weight, &sampler->random);

    TRY(pass_on(sampler, period.before, error));
    TRY(sampler_time(sampler, period.lead_in, 0, error));
    TRY(sampler_time(sampler, period.window, period_length(&period), error));
    sampler->period_left = period.after;
    return STATUS_OK;
}

static enum status run_stretch(struct sampler *sampler, struct stretch_plan stretch,
                               struct error *error)
{
    uint64_t end = sampler->position + sampler->period_left + stretch.counted;

    TRY(pass_on(sampler, 0, error));
    if (sampler->ledger.present.covered)
        ledger_close_stretch(&sampler->ledger);
    sampler->weight = 1 + (stretch.skipped + stretch.warmed) / stretch.counted;
    while (!sampler->stepper.has_ended && sampler->position + sampler->period_left < end)
        TRY(run_period(sampler, error));
    TRY(pass_on(sampler, 0, error));
    TRY(sampler_pass(sampler, SPAN_SKIPPED, stretch.skipped, error));
    TRY(sampler_pass(sampler, SPAN_WARMED, stretch.warmed, error));
    ledger_close_stretch(&sampler->ledger);
    sampler->weight = 1;
    return STATUS_OK;
}

/* The region of --region is to find the caches warm, whenever it comes. */
static enum status run_some(struct sampler *sampler, struct error *error)
{
    struct ledger *ledger = &sampler->ledger;
    uint64_t age = min_u64(youngest_age(sampler), ledger->accounts[0]->age);
    struct stretch_plan stretch = plan_stretch(&sampler->lengths, age, &sampler->random);

    if (stretch.skipped && sampler->position >= sampler->warm_at && !sampler->times_everything)
        return run_stretch(sampler, stretch, error);
    TRY(run_period(sampler, error));
    if (ledger->head) {
        TRY(pass_on(sampler, 0, error));
        ledger_close_stretch(ledger);
    }
    return STATUS_OK;
}

/* What is open at the start of a later part has been under way for long. */
static void carry_on_from(struct sampler *sampler, uint64_t position)
{
    sampler->position = position;
    for (unsigned i = 0; i < account_count(&sampler->ledger); i++) {
        struct account *account = sampler->ledger.accounts[i];

        if (account && account->is_open) {
            account->is_whole = false;
            account->age = position;
        }
    }
}

static enum status run_to_end(struct sampler *sampler, struct error *error)
{
    const struct machine *machine = machine_of(sampler);

    if (machine->options.simpoints)
        return run_chosen_points(sampler, error);
    if (machine->options.jobs)
        TRY(run_in_parts(sampler, error));
    if (machine->options.sampled_before)
        carry_on_from(sampler, machine->options.sampled_before);
    while (!sampler->stepper.has_ended && !machine->pool.exhausted)
        TRY(run_some(sampler, error));
    return STATUS_OK;
}

enum status sampled_run(struct machine *machine, struct error *error)
{
    const struct sampling_lengths *lengths = machine->options.sampling;
    struct sampler *sampler = POOL_NEW(&machine->pool, struct sampler, 1);

    if (!sampler)
        return out_of_memory(error);
    machine->sampler = sampler;
    sampler->lengths = lengths ? *lengths : usual_lengths(&machine->settings);
    sampler->random =
        (struct random){ scramble(machine->options.seed) + machine->options.sampled_before };
    sampler->kind = SPAN_TIMED;
    sampler->weight = 1;
    stepper_init(&sampler->stepper, machine);
    ledger_init(&sampler->ledger, &machine->measurement, machine->monitors, machine->monitor_count,
                &machine->settings);
    machine->workload.after_region_entry = after_region_entry;
    machine->workload.before_gpu_work = before_gpu_work;
    if (!machine->pool.exhausted)
        TRY(run_to_end(sampler, error));
    if (machine->pool.exhausted)
        return out_of_memory(error);
    stepper_finish(&sampler->stepper);
    return STATUS_OK;
}

void sampler_close(struct sampler *sampler)
{
    ledger_book(&sampler->ledger, sampler->kind, 0, 0);
    ledger_close_stretch(&sampler->ledger);
}

static void give_notices(const struct sampler *sampler)
{
    const struct trace *trace = machine_of(sampler)->workload.threads[0].trace;

    if (machine_of(sampler)->options.simpoints)
        trace_add_notice(trace,
                         "only SimPoint's intervals were measured, so counts are estimates too");
    else if (sampler->skipped)
        trace_add_notice(trace,
                         "the run was so long that %" PRIu64
                         "%% of it was skipped, so counts are estimates too",
                         max_u64(100 * sampler->skipped / sampler->position, 1));
    if (sampler->times_everything)
        trace_add_notice(trace, "the GPU cannot be sampled, so all was timed from its first use");
}

enum status sampled_finish(struct machine *machine, uint64_t *end, struct error *error)
{
    struct sampler *sampler = machine->sampler;
    struct ledger *ledger = &sampler->ledger;

    if (sampler->times_everything && ledger->head)
        return bad_input(error, "--interval cannot be estimated for a run that uses the GPU; "
                                "use --mode timed");
    sampler_close(sampler);
    ledger->has_threads = machine->workload.thread_count > 1;
    TRY(estimate_run(ledger, error));
    if (ledger->head)
        *end = machine->scheduler.monitor.estimate[STAT_elapsed_cycles];
    machine->measurement.has_untimed = machine->measurement.has_uncounted = false;
    give_notices(sampler);
    return STATUS_OK;
}

void sampler_free(struct sampler *sampler)
{
    if (sampler)
        ledger_free(&sampler->ledger);
}

static enum status refuse_samples(const char *event, struct error *error)
{
    return bad_input(error,
                     "%s takes samples, which need every cycle; use --mode timed, or the profile "
                     "that --mode sampled estimates",
                     event);
}

enum status sampled_check_options(const struct replay_options *options, struct requests *requests,
                                  struct error *error)
{
    bool has_points = options->simpoints || options->weights || options->simpoint_length;

    if (options->mode != MODE_SAMPLED && (has_points || options->jobs))
        return bad_input(error, "%s needs --mode sampled", has_points ? "--simpoints" : "--jobs");
    if (options->mode != MODE_SAMPLED)
        return STATUS_OK;
    if (has_points)
        TRY(check_chosen_points(options, error));
    if (options->interval && options->region)
        return bad_input(error, "--mode sampled takes --interval or --region, but not both");
    for (unsigned i = 0; i < requests->count; i++)
        if (requests->counters[i].period)
            return refuse_samples(requests->counters[i].name.text, error);
    if (requests->ibs_fetch.period && !requests->ibs_fetch.is_default)
        return refuse_samples("ibs_fetch", error);
    if (requests->ibs_op.period && !requests->ibs_op.is_default)
        return refuse_samples("ibs_op", error);
    requests->ibs_fetch = requests->ibs_op = (struct ibs_request){ 0 };
    return STATUS_OK;
}
