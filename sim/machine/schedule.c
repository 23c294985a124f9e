/* The phases of a run, and the hand-over of the cores from one engine to the next. */
#include "machine/control.h"
#include "machine/notices.h"
#include "machine/sampled.h"

#include <string.h>

enum { MOST_PHASES = 4 };

/* After the last phase it goes back to the first that is measured, while any thread has paused. */
struct schedule {
    struct phase phases[MOST_PHASES];
    size_t count, first_measured;
};

static void start_measuring(struct machine *machine)
{
    note_parts_used(machine);
    for (unsigned i = 0; i < machine->wiring.core_count; i++) {
        memset(machine->cores[i]->stats, 0, sizeof machine->cores[i]->stats);
        core_start_measuring(machine->cores[i]);
    }
    for (unsigned i = 0; i < machine->wiring.l2_count; i++) {
        memset(machine->l2s[i].stats, 0, sizeof machine->l2s[i].stats);
        l2_start_measuring(&machine->l2s[i]);
    }
    for (unsigned i = 0; i < machine->wiring.l3_count; i++) {
        memset(machine->l3s[i].stats, 0, sizeof machine->l3s[i].stats);
        l3_start_measuring(&machine->l3s[i]);
    }
    for (unsigned i = 0; i < machine->wiring.node_count; i++)
        memset(machine->northbridges[i].stats, 0, sizeof machine->northbridges[i].stats);
    for (unsigned i = 0; i < machine->monitor_count; i++)
        monitor_clear_added(machine->monitors[i]);
    gpu_start_measuring(machine->gpu);
    memset(machine->scheduler.stats, 0, sizeof machine->scheduler.stats);
    for (unsigned id = 0; id < machine->fabric.unit_count; id++)
        machine->fabric.units[id]->busy_until = 0;
    machine->measurement.live = true;
}

uint64_t measured_budget(const struct machine *machine)
{
    return machine->options.limit ? machine->options.limit : UINT64_MAX;
}

static void add_phase(struct schedule *schedule, struct phase phase)
{
    if (phase.budget)
        schedule->phases[schedule->count++] = phase;
}

static struct schedule make_schedule(const struct machine *machine)
{
    static const enum pace paces[MODE_COUNT] = {
        [MODE_TIMED] = PACE_AHEAD, [MODE_LOCKSTEP] = PACE_LOCKSTEP, [MODE_FUNCTIONAL] = PACE_INSTANT
    };
    const struct replay_options *options = &machine->options;
    enum pace pace = paces[options->mode];
    struct schedule schedule = { .count = 0 };

    add_phase(&schedule,
              (struct phase){ .kind = PHASE_SKIP, .pace = PACE_INSTANT, .budget = options->skip });
    add_phase(&schedule, (struct phase){
                             .kind = PHASE_WARM, .pace = PACE_INSTANT, .budget = options->warmup });
    schedule.first_measured = schedule.count;
    if (options->window) {
        add_phase(&schedule,
                  (struct phase){ .kind = PHASE_MEASURE, .pace = pace, .budget = options->window });
        add_phase(
            &schedule,
            (struct phase){ .kind = PHASE_MEASURE, .pace = PACE_INSTANT, .budget = options->gap });
    } else {
        add_phase(&schedule, (struct phase){ .kind = PHASE_MEASURE,
                                             .pace = pace,
                                             .budget = measured_budget(machine),
                                             .is_last = true });
    }
    return schedule;
}

static struct engine *engine_of(const struct machine *machine)
{
    return machine->fabric.pace == PACE_INSTANT ? machine->functional : machine->timed;
}

void end_phase(struct machine *machine)
{
    fabric_settle(&machine->fabric);
    engine_of(machine)->type->drain(engine_of(machine));
}

void start_phase(struct machine *machine, struct phase phase, uint64_t cycle)
{
    machine->has_begun = true;
    machine->workload.phase = phase;
    machine->fabric.pace = phase.pace;
    if (phase.is_last && engine_of(machine) != machine->functional)
        machine->functional->type->stop(machine->functional);
    engine_of(machine)->type->resume(engine_of(machine));
    for (uint32_t id = 0; id < machine->workload.thread_count; id++)
        machine->workload.threads[id].budget = phase.budget;
    scheduler_start(&machine->scheduler, cycle);
}

static enum status run_to_rest(struct machine *machine, bool *idle, struct error *error)
{
    TRY(engine_of(machine)->type->run(engine_of(machine), idle, error));
    if (machine->fabric.pace != PACE_INSTANT)
        machine->reached =
            max_u64(machine->reached, *idle ? time_of_cycle(&machine->measurement.core_clock,
                                                            machine_end_of_work(machine))
                                            : machine->fabric.until);
    return STATUS_OK;
}

/* A live program may have more for a machine that is idle. Paused threads come first. */
enum status run_with_program(struct machine *machine, bool *idle, struct error *error)
{
    const struct workload *workload = &machine->workload;
    const struct live_program *program = workload->threads[workload->thread_count - 1].trace->live;

    do {
        TRY(run_to_rest(machine, idle, error));
        if (!*idle || !program || workload->interrupted ||
            scheduler_has_paused(&machine->scheduler))
            break;
        TRY(program->await_work(program, error));
    } while (follow_program(machine));
    return STATUS_OK;
}

static enum status run_phase(struct machine *machine, struct error *error)
{
    const struct replay_options *options = &machine->options;
    bool idle;

    do
        TRY(run_with_program(machine, &idle, error));
    while (machine->workload.phase.is_last && options->on_rest &&
           options->on_rest(options->context, idle));
    return STATUS_OK;
}

enum status run_schedule(struct machine *machine, struct error *error)
{
    struct schedule schedule = make_schedule(machine);
    uint64_t cycle = 0;

    for (size_t step = 0, index = 0;; step++) {
        end_phase(machine);
        if (step == schedule.first_measured)
            start_measuring(machine);
        if (step == schedule.first_measured && machine->options.mode == MODE_SAMPLED)
            return sampled_run(machine, error);
        start_phase(machine, schedule.phases[index], cycle);
        TRY(run_phase(machine, error));
        if (!scheduler_has_paused(&machine->scheduler)) {
            TRY(scheduler_check_progress(&machine->scheduler, error));
            if (step >= schedule.first_measured)
                return STATUS_OK;
        }
        if (machine->fabric.pace != PACE_INSTANT)
            cycle = machine_present(machine);
        index = index + 1 < schedule.count ? index + 1 : schedule.first_measured;
    }
}
