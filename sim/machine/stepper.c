#include "machine/stepper.h"

#include "machine/control.h"

#include <math.h>

enum {
    SHORTEST_STRIDE = 64, /* cycles between looks at how much has retired */
    STRIDES_TO_DOUBLE = 32,
    MEMORY_OF_RATES = 100000, /* instructions */
    LONGEST_TURN = 4096,      /* instructions, at the usual speed */
    FASTEST_TURNS = 16,       /* a fast thread's turn is at most so many usual ones */
};

static struct workload *workload_of(const struct stepper *stepper)
{
    return &stepper->machine->workload;
}

void stepper_init(struct stepper *stepper, struct machine *machine)
{
    *stepper = (struct stepper){ .machine = machine,
                                 .threads = POOL_NEW(&machine->pool, struct stepped_thread,
                                                     machine->workload.thread_room) };
}

static uint64_t limit_left(const struct stepper *stepper, uint32_t id)
{
    uint64_t limit = measured_budget(stepper->machine);

    return limit - min_u64(stepper->threads[id].spent, limit);
}

/* Notes what the threads have spent. A live program's new thread got the phase's budget. */
static void collect(struct stepper *stepper)
{
    const struct workload *workload = workload_of(stepper);

    for (uint32_t id = 0; id < workload->thread_count; id++) {
        struct stepped_thread *own = &stepper->threads[id];
        uint64_t granted = id < stepper->known_threads ? own->granted : workload->phase.budget;

        own->granted = workload->threads[id].budget;
        own->spent += granted - own->granted;
        stepper->spent += granted - own->granted;
    }
    stepper->known_threads = workload->thread_count;
}

static void grant(struct stepper *stepper, uint64_t budget)
{
    struct workload *workload = workload_of(stepper);

    workload->phase.budget = min_u64(budget, measured_budget(stepper->machine));
    for (uint32_t id = 0; id < workload->thread_count; id++) {
        struct thread *thread = &workload->threads[id];

        stepper->threads[id].granted = thread->budget = min_u64(budget, limit_left(stepper, id));
        thread->is_on_last_budget = thread->budget == limit_left(stepper, id);
    }
    stepper->known_threads = workload->thread_count;
}

/* A timed engine may have begun to fetch one more instruction. */
void stepper_interrupt(struct stepper *stepper)
{
    collect(stepper);
    grant(stepper, stepper->is_timing);
}

void stepper_finish(struct stepper *stepper)
{
    grant(stepper, UINT64_MAX);
}

static void start(struct stepper *stepper, struct phase phase)
{
    phase.keeps_seats = true;
    stepper->machine->fabric.until = NEVER;
    start_phase(stepper->machine, phase, stepper->cycle);
    grant(stepper, phase.budget);
}

/* Once no core has a thread. */
static enum status note_rest(struct stepper *stepper, struct error *error)
{
    struct machine *machine = stepper->machine;

    if (stepper->is_timing) {
        machine_catch_up(machine);
        stepper->cycle = machine_present(machine);
    }
    stepper->is_timing = false;
    collect(stepper);
    end_phase(machine);
    stepper->has_ended = !scheduler_has_paused(&machine->scheduler);
    return stepper->has_ended ? scheduler_check_progress(&machine->scheduler, error) : STATUS_OK;
}

static enum status pause_all(struct stepper *stepper, struct error *error)
{
    bool idle;

    stepper_interrupt(stepper);
    workload_of(stepper)->phase.total = UINT64_MAX;
    stepper->machine->fabric.until = NEVER;
    TRY(run_with_program(stepper->machine, &idle, error));
    return note_rest(stepper, error);
}

void stepper_start_timing(struct stepper *stepper)
{
    struct machine *machine = stepper->machine;

    start(stepper,
          (struct phase){ .kind = PHASE_MEASURE, .pace = PACE_AHEAD, .budget = UINT64_MAX });
    machine->reached = time_of_cycle(&machine->measurement.core_clock, stepper->cycle);
    machine->fabric.until = machine->reached;
    stepper->is_timing = true;
    for (unsigned i = 0; i < machine->monitor_count && stepper->cycle; i++) {
        if (i < machine->wiring.core_count)
            core_catch_up(machine->cores[i], stepper->cycle);
        else
            monitor_advance(machine->monitors[i], stepper->cycle);
    }
}

static uint64_t retired(const struct machine *machine)
{
    uint64_t sum = 0;

    for (unsigned i = 0; i < machine->wiring.core_count; i++) {
        if (machine->cores[i]->thread)
            core_count_ops(machine->cores[i]);
        sum += machine->cores[i]->stats[STAT_instructions];
    }
    return sum;
}

unsigned stepper_busy_cores(const struct stepper *stepper)
{
    const struct machine *machine = stepper->machine;
    unsigned count = 0;

    for (unsigned core = 0; core < machine->wiring.core_count; core++)
        count += machine->scheduler.seats[core].task != NULL;
    return count ? count : 1;
}

static void note_rate(struct recent_rate *rate, uint64_t count, uint64_t instructions)
{
    double kept = MEMORY_OF_RATES / (MEMORY_OF_RATES + (double)instructions);

    rate->count = kept * rate->count + (double)count;
    rate->instructions = kept * rate->instructions + (double)instructions;
}

static double per_instruction(const struct recent_rate *rate, double otherwise)
{
    return rate->instructions > 0 && rate->count > 0 ? rate->count / rate->instructions : otherwise;
}

struct core_progress {
    uint64_t cycles, instructions, lost_lines;
};

static struct core_progress progress_of(const struct core *core)
{
    return (struct core_progress){ core->stats[STAT_cycles], core->stats[STAT_instructions],
                                   core->stats[STAT_l1d_invalidations] };
}

/* A core's speed in a step is put down to the last thread that it had. */
static void note_speeds(struct stepper *stepper, const struct core_progress *before)
{
    const struct machine *machine = stepper->machine;

    for (unsigned i = 0; i < machine->wiring.core_count; i++) {
        const struct task *task = machine->scheduler.seats[i].last_task;
        struct core_progress now = progress_of(machine->cores[i]);
        uint64_t cycles = now.cycles - before[i].cycles;
        uint64_t instructions = now.instructions - before[i].instructions;

        note_rate(&stepper->core_speed, cycles, instructions);
        note_rate(&stepper->sharing, now.lost_lines - before[i].lost_lines, instructions);
        if (task)
            note_rate(&stepper->threads[task - machine->scheduler.tasks].speed, cycles,
                      instructions);
    }
}

/*
 * A step must end at an instruction and not at a cycle, or fast code would count for more than
 * slow. The engines stop only at cycles, so it goes by strides too short to pass that instruction.
 */
enum status stepper_time(struct stepper *stepper, uint64_t instructions, uint64_t *ran,
                         struct error *error)
{
    struct machine *machine = stepper->machine;
    uint64_t first = retired(machine), began = machine_present(machine);
    struct core_progress before[MAX_CORES] = { 0 };
    bool idle = false;

    for (unsigned i = 0; i < machine->wiring.core_count; i++)
        before[i] = progress_of(machine->cores[i]);
    for (*ran = 0; !idle && *ran < instructions; *ran = retired(machine) - first) {
        uint64_t safe = (instructions - *ran) / machine->settings.core.retire_width /
                        stepper_busy_cores(stepper);
        uint64_t least = (machine_present(machine) - began) / STRIDES_TO_DOUBLE;

        machine_allow(machine, max_u64(safe, max_u64(least, SHORTEST_STRIDE)));
        TRY(run_with_program(machine, &idle, error));
    }
    if (idle)
        TRY(note_rest(stepper, error));
    else
        machine_catch_up(machine);
    note_rate(&stepper->speed, machine_present(machine) - began, *ran);
    note_speeds(stepper, before);
    return STATUS_OK;
}

enum status stepper_stop_timing(struct stepper *stepper, uint64_t *ran, struct error *error)
{
    uint64_t first = retired(stepper->machine);

    TRY(pause_all(stepper, error));
    *ran = retired(stepper->machine) - first;
    return STATUS_OK;
}

/* Short turns are slow, and matter only to threads that share lines. A slice must hold many. */
static double usual_turn(const struct stepper *stepper, enum phase_kind kind, double cycles)
{
    enum { TURNS_IN_SLICE = 256 };
    const struct machine *machine = stepper->machine;
    double lost = kind == PHASE_SKIP ? 0 : per_instruction(&stepper->sharing, 0);
    double most = fmin((double)machine->scheduler.slice / TURNS_IN_SLICE / cycles, LONGEST_TURN);

    return fmax(lost * most > 1 ? 1 / lost : most, (double)machine->settings.sched.turn);
}

/*
 * Threads must keep their places relative to each other, or a slow one would end as soon as a fast
 * one. So turns go by speed. Returns the cycles that a round of them stands for.
 */
static uint64_t set_turns(struct stepper *stepper, enum phase_kind kind)
{
    const struct machine *machine = stepper->machine;
    const struct workload *workload = &machine->workload;
    double usual = per_instruction(&stepper->core_speed, 1);
    double turn = usual_turn(stepper, kind, usual), round = turn * usual;

    if (workload->thread_count == 1)
        return 0;
    for (uint32_t id = 0; id < workload->thread_count; id++) {
        double own = round / per_instruction(&stepper->threads[id].speed, usual);

        workload->threads[id].turn = (uint64_t)(fmin(own, FASTEST_TURNS * turn) + 0.5) ?: 1;
    }
    return (uint64_t)round + 1;
}

enum status stepper_pass(struct stepper *stepper, enum phase_kind kind, uint64_t instructions,
                         uint64_t *ran, struct error *error)
{
    struct machine *machine = stepper->machine;
    uint64_t first = stepper->spent;
    bool idle;

    /* A line's age in an L3 goes by that unit's clock. */
    for (unsigned i = 0; i < machine->wiring.l3_count; i++)
        machine->l3s[i].unit.now = max_u64(stepper->cycle, 1) - 1;
    machine->workload.run_in_phase = 0;
    start(stepper, (struct phase){ .kind = kind,
                                   .pace = PACE_INSTANT,
                                   .budget = instructions,
                                   .total = instructions,
                                   .round_cycles = set_turns(stepper, kind) });
    TRY(run_with_program(machine, &idle, error));
    TRY(idle ? note_rest(stepper, error) : pause_all(stepper, error));
    *ran = stepper->spent - first;
    stepper->cycle += 1 + (uint64_t)((double)*ran * per_instruction(&stepper->speed, 1));
    return STATUS_OK;
}
