/* What happens when an event overflows: a sample in its ring, a signal, and its next period. */
#include "perf/model.h"

#include "perf/client/parcel.h"
#include "stats/calls.h"

#include <unistd.h>

/* In instructions. A signal comes so late at least, and at most if its event suddenly speeds up. */
enum { SHORTEST_PACE = 4, LONGEST_PACE = 20000 };
enum { SMOOTHING = 8 }; /* a period moves by this part of the way to what the last one suggests */
enum { READER_NAPS = 2000, NAP_MICROSECONDS = 500 };

void perf_start_period(const struct perf *perf, struct perf_event *event, uint64_t period)
{
    const struct perf_file *file = event->file;

    if (file->attr.freq && period)
        period = file->source.counts_cycles ? perf->hardware.hertz / period : 1;
    else if (file->source.unit == UNIT_CLOCK)
        period = perf_cycles(perf, period);
    event->period = event->last_period = max_u64(period, file->source.shortest);
    event->left = (int64_t)event->period;
    event->is_loaded = false;
}

static void wake(const struct perf_file *file, enum perf_wakeup why)
{
    if (file->socket >= 0)
        parcel_send(file->socket, &(char){ why }, 1, -1, MSG_DONTWAIT);
}

/* Records are in the order that they were made, even those of cores that run a little apart. */
struct perf_draft perf_draft(struct perf *perf, const struct perf_event *event,
                             const struct perf_task *task)
{
    const struct perf_event_attr *attr = &event->file->attr;
    const struct perf_cpu *cpu = event->context->cpu ? event->context->cpu : task->last_cpu;

    perf->last_stamp = max_u64(perf->last_stamp + 1, perf_nanoseconds(perf, perf_present(perf)));
    return (struct perf_draft){
        &perf->record,
        attr,
        { .pid = task->pid,
          .tid = task->tid,
          .cpu = cpu ? (uint32_t)cpu_number(cpu) : 0,
          .time =
              perf->epochs[attr->use_clockid ? attr->clockid : CLOCK_MONOTONIC] + perf->last_stamp,
          .id = event->file->event->id,
          .stream_id = event->id },
    };
}

/* perf reads in the host's time, so to lose records would make its results depend on the host. */
static void await_reader(const struct perf *perf, const struct perf_file *file, uint64_t size)
{
    const struct perf_ring *ring = file->ring;

    if (file->owner != &perf->outsider.task || ring->lost || ring->is_paused)
        return;
    for (unsigned naps = 0; naps < READER_NAPS && !perf_ring_has_room(ring, size); naps++) {
        wake(file, WAKEUP_DATA);
        usleep(NAP_MICROSECONDS);
    }
}

void perf_write(struct perf *perf, const struct perf_event *event, const struct perf_draft *draft)
{
    struct perf_file *file = event->file;
    struct perf_ring *ring = file->ring;
    uint64_t size = draft->record->header.size;

    if (!ring || !ring->size)
        return;
    if (ring->lost) {
        perf_record_lost(&(struct perf_draft){ &perf->lost_record, draft->attr, draft->origin },
                         ring->lost);
        size += perf->lost_record.header.size;
    }
    await_reader(perf, file, size);
    if (!perf_ring_has_room(ring, size)) {
        ring->lost++;
        file->lost++;
        return;
    }
    if (ring->lost)
        perf_ring_add(ring, &perf->lost_record);
    ring->lost = 0;
    perf_ring_add(ring, draft->record);
    if (!perf_ring_is_due(ring, &file->attr, draft->record->header.type == PERF_RECORD_SAMPLE))
        return;
    for (size_t i = 0; i < perf->files.count; i++)
        if (perf->files.items[i]->ring == ring && !perf->files.items[i]->is_async)
            wake(perf->files.items[i], WAKEUP_DATA);
}

static void write_sample(struct perf_cpu *cpu, const struct perf_event *event,
                         struct perf_sample sample)
{
    struct perf *perf = cpu->perf;
    const uint64_t fields = event->file->attr.sample_type;
    uint64_t returns[PERF_MAX_STACK_DEPTH] = { 0 }, values[PERF_MOST_READ_VALUES];
    struct perf_draft draft;

    perf_announce(perf, cpu->task);
    sample.return_count =
        !(fields & PERF_SAMPLE_CALLCHAIN)
            ? 0
            : outbox_callers(cpu->core->monitor.outbox, sample.ip, returns, ARRAY_LEN(returns));
    for (size_t i = 0; i < sample.return_count; i++)
        returns[i] = perf_own_address(cpu->task, returns[i]);
    if (fields & PERF_SAMPLE_READ)
        sample.value_count = perf_read_values(perf, event, false, values);
    sample.returns = returns;
    sample.values = values;
    sample.ip = perf_own_address(cpu->task, sample.ip);
    sample.address = perf_own_address(cpu->task, sample.address);
    sample.page_size = perf->hardware.page_size;
    sample.is_exact |= event->file->attr.precise_ip && !cpu->core->settings.pmu.skid;
    draft = perf_draft(perf, event, cpu->task);
    perf_record_sample(&draft, &sample);
    perf_write(perf, event, &draft);
}

static bool stop_spent(const struct perf_context *context)
{
    bool any = false;

    FOR_EACH_EVENT (event, context) {
        if (event->is_stopping && event->state >= EVENT_INACTIVE) {
            event->state = EVENT_OFF;
            any = true;
        }
        event->is_stopping = false;
    }
    return any;
}

void perf_stop_spent(struct perf_cpu *cpu)
{
    bool any;

    perf_catch_up(cpu);
    any = stop_spent(&cpu->context);
    if (stop_spent(&cpu->task->context) || any)
        perf_schedule(cpu);
}

static void deliver(struct perf_cpu *cpu, struct perf_event *event, struct perf_sample sample)
{
    struct perf_file *file = event->file;
    bool is_last;

    if (event->is_stopping) {
        perf_stop_spent(cpu);
        return;
    }
    is_last = file->overflows_left && !--file->overflows_left;
    if (file->ring)
        write_sample(cpu, event, sample);
    if (file->is_async)
        wake(file, is_last ? WAKEUP_LAST_OVERFLOW : WAKEUP_DATA);
    event->is_stopping = is_last;
    if (is_last && !file->is_async)
        perf_stop_spent(cpu);
}

static void follow_frequency(const struct perf *perf, struct perf_event *event)
{
    const struct perf_file *file = event->file;
    const uint64_t passed = max_u64(event->totals.running - event->sampled_at, 1);
    const uint64_t events = event->last_period - (uint64_t)event->left;
    const double suggested = (double)events * (double)perf->hardware.hertz /
                             (double)file->attr.sample_freq / (double)passed;
    const double moved = (double)event->period + (suggested - (double)event->period) / SMOOTHING;

    event->sampled_at = event->totals.running;
    event->period = moved < (double)INT32_MAX ? (uint64_t)moved + 1 : INT32_MAX;
    event->period = max_u64(event->period, file->source.shortest);
}

/* Gives the period that has ended. What was counted beyond it is part of the next. */
static uint64_t end_period(const struct perf *perf, struct perf_event *event)
{
    const struct perf_source *source = &event->file->source;
    const uint64_t ended = event->last_period;

    if (event->file->attr.freq && !source->counts_cycles)
        follow_frequency(perf, event);
    if (event->left <= -(int64_t)event->period || source->unit < UNIT_BANK)
        event->left = 0;
    event->left += (int64_t)(event->last_period = event->period);
    return source->unit == UNIT_CLOCK ? perf_nanoseconds(perf, ended) : ended;
}

void perf_overflow(struct perf_cpu *cpu, struct perf_event *event, uint64_t pc)
{
    deliver(cpu, event, (struct perf_sample){ .ip = pc, .period = end_period(cpu->perf, event) });
}

static void count_software(struct perf_cpu *cpu, const struct perf_context *context,
                           uint64_t config, uint64_t pc)
{
    const bool is_kernels = config != PERF_COUNT_SW_PAGE_FAULTS;

    FOR_EACH_EVENT (event, context) {
        const struct perf_file *file = event->file;

        if (event->state != EVENT_ACTIVE || file->source.unit != UNIT_SOFTWARE ||
            file->source.selector != config ||
            (is_kernels ? file->attr.exclude_kernel : file->attr.exclude_user))
            continue;
        event->totals.count++;
        event->all_events++;
        if (is_sampling(file) && --event->left <= 0) {
            perf_catch_up(cpu);
            perf_overflow(cpu, event, pc);
        }
    }
}

void perf_count_software(struct perf_cpu *cpu, uint64_t config, uint64_t pc, uint64_t count)
{
    while (count-- && cpu->core->wiring->measurement->live) {
        count_software(cpu, &cpu->context, config, pc);
        count_software(cpu, &cpu->task->context, config, pc);
    }
}

static void offer_ibs_sample(struct perf_cpu *cpu, const struct perf_context *context,
                             enum source_unit unit, const struct perf_sample *sample)
{
    FOR_EACH_EVENT (event, context) {
        const struct perf_source *source = &event->file->source;

        if (event->state == EVENT_ACTIVE && source->unit == unit &&
            (!source->only_accesses || sample->data_source & source->only_accesses) &&
            max_u64(sample->latency, cpu->core->settings.l1d.latency) >= source->least_latency)
            deliver(cpu, event, *sample);
    }
}

static void take_ibs_interrupt(struct perf_cpu *cpu, enum source_unit unit)
{
    const struct ibs *ibs = &cpu->core->ibs;
    const enum ibs_kind kind = cpu->perf->hardware.ibs;
    const struct perf_line_source from = { ibs->source, ibs->was_modified };
    struct perf_event *event = cpu->samplers[unit];
    struct perf_sample sample;

    if (!event || !event->is_loaded)
        return;
    event->is_loaded = false;
    if (!event->ends_period)
        return;
    sample = unit == UNIT_IBS_FETCH ? perf_ibs_fetch_sample(ibs->registers, kind)
                                    : perf_ibs_op_sample(ibs->registers, kind, from);
    sample.period = end_period(cpu->perf, event);
    offer_ibs_sample(cpu, &cpu->context, unit, &sample);
    offer_ibs_sample(cpu, &cpu->task->context, unit, &sample);
}

/* An interrupt may outlive the event that it was for, or come part of the way through a period. */
void perf_interrupt(void *context, unsigned core, uint32_t msr, uint64_t pc)
{
    struct perf *perf = context;
    struct perf_cpu *cpu = &perf->cpus[core];
    const int counter = msr_index(&perf->hardware.type->counters, msr);
    struct perf_event *event = counter < 0 ? NULL : cpu->holders[counter];

    if (!cpu->task)
        return;
    perf->acting = cpu;
    perf_catch_up(cpu);
    if (msr == MSR_IBS + IBS_OP_CTL || msr == MSR_IBS + IBS_FETCH_CTL) {
        take_ibs_interrupt(cpu, msr == MSR_IBS + IBS_OP_CTL ? UNIT_IBS_OP : UNIT_IBS_FETCH);
    } else if (event && event->is_loaded && is_sampling(event->file)) {
        event->is_loaded = false;
        if (event->left <= 0)
            perf_overflow(cpu, event, pc);
    }
    perf_load(cpu);
    perf->acting = NULL;
}

/* Half of the way to the next overflow, at the rate so far. */
static uint64_t pace_for(const struct perf_event *event)
{
    const double rate = (double)(event->all_events + 2) / (double)(event->all_instructions + 1);
    const double half = (double)event->left / rate / 2;

    return half > LONGEST_PACE    ? LONGEST_PACE
           : half > SHORTEST_PACE ? (uint64_t)half
                                  : SHORTEST_PACE;
}

uint64_t perf_pace(struct perf *perf, const struct perf_task *task)
{
    uint64_t pace = 0;

    for (size_t i = 0; i < perf->files.count; i++)
        if (perf->files.items[i]->is_async && is_sampling(perf->files.items[i]))
            pace = LONGEST_PACE;
    if (pace)
        perf_catch_up(task->context.cpu);
    FOR_EACH_EVENT (event, &task->context)
        if (event->state == EVENT_ACTIVE && event->file->is_async && is_sampling(event->file))
            pace = min_u64(pace, pace_for(event));
    return pace;
}
