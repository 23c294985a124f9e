/* Follows threads from core to core, and runs from start to end. */
#include "perf/model.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct perf *perf_of(struct system *system)
{
    return CONTAINER_OF(system, struct perf, system);
}

static uint32_t thread_on(const struct core *core)
{
    return core->thread->id - core->thread->first_sibling;
}

static uint64_t last_pc(const struct core *core)
{
    return core->engine->type->retired_op(core, 0)->pc;
}

static void seat_task(struct perf_cpu *cpu, struct perf_task *task)
{
    struct perf *perf = cpu->perf;

    perf_catch_up(cpu);
    cpu->task = task;
    task->last_cpu = task->context.cpu = cpu;
    cpu->work_seen = perf_work_of(cpu);
    cpu->origin = perf->latest - perf->skipped - cpu->work_seen;
    cpu->instructions_on_arrival = cpu->instructions_seen = cpu->core->stats[STAT_instructions];
    if (perf->files.count || cpu->has_programmed_bank || perf->outsider.socket >= 0)
        perf_schedule(cpu);
}

/* The registers are left as they are, since the core halts. */
static void unseat_task(struct perf_cpu *cpu)
{
    struct perf_task *task = cpu->task;

    perf_catch_up(cpu);
    perf_present(cpu->perf);
    perf_deactivate(cpu, &task->context);
    task->context.cpu = NULL;
    cpu->task = NULL;
    if (cpu->core->monitor.next_alarm < NEVER)
        perf_set_alarm(cpu);
}

static void end_task(struct perf *perf, struct perf_task *task)
{
    if (task->has_ended)
        return;
    perf_tell_end(perf, task);
    perf_drop_events(perf, task, false);
    task->has_ended = true;
}

void perf_succeed(struct perf *perf, struct perf_seat *seat, struct perf_task *successor)
{
    struct perf_cpu *cpu = seat->task->context.cpu;

    if (cpu)
        unseat_task(cpu);
    end_task(perf, seat->task);
    seat->task = successor;
    if (cpu)
        seat_task(cpu, successor);
}

/* Only now is it known that the thread had to wait, so that is when a switch is counted. */
static void on_arrival(struct system *system, struct core *core, enum thread_arrival how)
{
    struct perf *perf = perf_of(system);
    struct perf_cpu *cpu = &perf->cpus[core->index];
    struct perf_task *task = perf->seats[thread_on(core)].task;
    const struct perf_cpu *before = task ? task->last_cpu : NULL;

    if (!task)
        return;
    perf->acting = cpu;
    if (how == ARRIVAL_SWITCHED_IN && before)
        perf_tell_switch(perf, task,
                         PERF_RECORD_MISC_SWITCH_OUT |
                             (task->was_preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0));
    seat_task(cpu, task);
    cpu->was_switched_in = how == ARRIVAL_SWITCHED_IN && before;
    if (cpu->was_switched_in) {
        perf_tell_switch(perf, task, 0);
        perf_count_software(cpu, PERF_COUNT_SW_CONTEXT_SWITCHES, task->last_pc, 1);
        perf_count_software(cpu, PERF_COUNT_SW_CPU_MIGRATIONS, task->last_pc, before != cpu);
    }
    perf->acting = NULL;
}

/* A sleep is a switch, though replay takes the thread off its core only for a long one. */
void perf_count_sleep(struct perf_cpu *cpu)
{
    if (!cpu || (cpu->was_switched_in &&
                 cpu->core->stats[STAT_instructions] == cpu->instructions_on_arrival))
        return;
    perf_tell_switch(cpu->perf, cpu->task, PERF_RECORD_MISC_SWITCH_OUT);
    perf_tell_switch(cpu->perf, cpu->task, 0);
    perf_count_software(cpu, PERF_COUNT_SW_CONTEXT_SWITCHES, last_pc(cpu->core), 1);
}

static void on_departure(struct system *system, struct core *core, enum thread_departure why)
{
    struct perf *perf = perf_of(system);
    struct perf_cpu *cpu = &perf->cpus[core->index];
    struct perf_seat *seat = &perf->seats[thread_on(core)];
    struct perf_task *task = cpu->task;

    if (!task)
        return;
    task->was_preempted = why == DEPARTURE_PREEMPTED;
    if (core->stats[STAT_instructions] != cpu->instructions_on_arrival)
        task->last_pc = last_pc(core);
    unseat_task(cpu);
    if (why == DEPARTURE_ENDS || why == DEPARTURE_CUT_SHORT)
        end_task(perf, task);
    seat->is_dismissed = why == DEPARTURE_CUT_SHORT;
    while (seat->is_dismissed && seat->first)
        perf_act_on_next(perf, thread_on(core));
}

static void on_call(struct system *system, struct core *core)
{
    struct perf *perf = perf_of(system);

    perf->acting = &perf->cpus[core->index];
    if (perf->acting->must_load || !perf->hardware.is_timed)
        perf_tend(&perf->cpus[core->index]);
    if (perf->acting->task && perf->files.count)
        perf_stop_spent(&perf->cpus[core->index]);
    perf_act_on_next(perf, thread_on(core));
    perf->acting = NULL;
}

static void on_page_faults(struct system *system, struct core *core, uint64_t pc, uint32_t count)
{
    struct perf_cpu *cpu = &perf_of(system)->cpus[core->index];

    if (cpu->task)
        perf_count_software(cpu, PERF_COUNT_SW_PAGE_FAULTS, pc, count);
}

/* Functional mode has no timers, so this is when its counters rotate. */
static void on_pause(struct system *system)
{
    struct perf *perf = perf_of(system);

    for (unsigned cpu = 0; cpu < perf->hardware.cores && !perf->hardware.is_timed; cpu++)
        if (perf->cpus[cpu].is_crowded)
            perf_tend(&perf->cpus[cpu]);
    perf_attend(perf);
}

static void on_alarm(struct monitor *monitor)
{
    struct core *core = CONTAINER_OF(monitor, struct core, monitor);
    struct perf *perf = monitor->measurement->context;

    perf->acting = &perf->cpus[core->index];
    perf_ring_alarm(perf);
    perf_tend(&perf->cpus[core->index]);
    perf->acting = NULL;
}

/* Events that perf has opened on its workload pass to the first thread. */
static void start_first_task(struct perf *perf)
{
    struct perf_task *task = perf_new_task(perf);
    struct perf_context *waiting = &perf->outsider.workload.context;

    if (!task)
        return;
    task->context.first = waiting->first;
    waiting->first = NULL;
    FOR_EACH_EVENT (event, &task->context)
        event->context = &task->context;
    perf_begin_program(perf, task);
    perf->seats[0].task = perf->seats[0].newest_task = task;
}

static void on_machine(struct system *system, const struct wiring *wiring)
{
    struct perf *perf = perf_of(system);

    perf->wiring = wiring;
    if (!perf->hardware.bank)
        perf_describe(perf, wiring);
    wiring->measurement->on_interrupt = perf_interrupt;
    wiring->measurement->context = perf;
    for (unsigned i = 0; i < wiring->core_count; i++) {
        perf->cpus[i].core = core_at(wiring, i);
        perf->cpus[i].core->monitor.on_alarm = on_alarm;
        perf->cpus[i].until_rotation = perf->hardware.rotation;
    }
    start_first_task(perf);
}

struct perf *perf_new(enum perf_service service)
{
    struct perf *perf = calloc(1, sizeof *perf);

    if (!perf)
        return NULL;
    perf->system =
        (struct system){ on_machine, on_arrival, on_departure, on_call, on_page_faults, on_pause };
    perf->has_events = service != PERF_SERVES_NOTHING;
    perf->shows_time = service == PERF_SERVES_TIME;
    for (struct perf_cpu *cpu = perf->cpus; cpu < perf->cpus + MAX_CORES; cpu++) {
        cpu->perf = perf;
        cpu->context.cpu = cpu;
    }
    perf_start_outsider(perf);
    perf_start_clocks(perf);
    return perf;
}

void perf_describe(struct perf *perf, const struct wiring *wiring)
{
    perf->hardware = perf_hardware_of(wiring);
}

const struct perf_hardware *perf_hardware(const struct perf *perf)
{
    return &perf->hardware;
}

struct system *perf_system(struct perf *perf)
{
    return &perf->system;
}

bool perf_shows_time(const struct perf *perf)
{
    return perf->shows_time;
}

static void empty_seat(struct perf_seat *seat)
{
    for (struct perf_queued *queued = seat->first, *next; queued; queued = next) {
        next = queued->next;
        if (queued->slip >= 0)
            close(queued->slip);
        free(queued);
    }
    *seat = (struct perf_seat){ 0 };
}

/* A run that has failed may leave threads on its cores. */
static void forget_core(struct perf_cpu *cpu)
{
    struct perf_task *task = cpu->task;

    if (task) {
        perf_deactivate(cpu, &task->context);
        task->context.cpu = NULL;
    }
    FOR_EACH_EVENT (event, &cpu->context)
        event->is_loaded = false;
    cpu->task = NULL;
    cpu->core = NULL;
    cpu->has_programmed_bank = false;
    memset(cpu->has_armed, 0, sizeof cpu->has_armed);
}

/* Tasks stay, since an event that is still open belongs to one. */
void perf_end_run(struct perf *perf)
{
    for (unsigned cpu = 0; cpu < perf->hardware.cores; cpu++)
        forget_core(&perf->cpus[cpu]);
    perf->wiring = NULL;
    perf->outsider.last_run_time = 0;
    for (struct perf_task *task = perf->tasks; task; task = task->next) {
        end_task(perf, task);
        perf->outsider.last_run_time += task->time;
        task->time = 0;
    }
    for (size_t i = 0; i < ARRAY_LEN(perf->seats) && perf->seats[i].task; i++)
        empty_seat(&perf->seats[i]);
    perf->skipped = perf->latest;
    perf->has_pollers = false;
}

void perf_free(struct perf *perf)
{
    if (!perf)
        return;
    perf_end_run(perf);
    while (perf->files.count)
        perf_close(perf, perf->files.items[0]);
    free(perf->files.items);
    for (struct perf_task *task = perf->tasks, *next; task; task = next) {
        next = task->next;
        free(task);
    }
    for (struct perf_program *program = perf->programs, *next; program; program = next) {
        next = program->next;
        free(program->moves.items);
        free(program);
    }
    perf_end_outsider(perf);
    free(perf);
}
