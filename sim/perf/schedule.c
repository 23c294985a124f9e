/*
 * Which events hold a CPU's counters. Pinned groups go first, the CPU's before its thread's. The
 * others follow in order until one does not fit, and each rotation moves the first to the end.
 */
#include "perf/model.h"

#include <string.h>

struct lineup {
    struct perf_event *events[MAX_BANK_COUNTERS];
    uint32_t allowed[MAX_BANK_COUNTERS];
    int counters[MAX_BANK_COUNTERS];
    unsigned count;
    const struct perf_source *on_ibs[IBS_UNITS];
    struct perf_event *samplers[IBS_UNITS];
    bool has_any, is_closed; /* the latter to all further groups */
};

static bool needs_hardware(const struct perf_source *source)
{
    return source->unit <= UNIT_BANK;
}

/* IBS samples for one event, or for any number that each pick some of its ops. */
static bool add_source(struct lineup *lineup, const struct perf_source *source,
                       struct perf_event *event)
{
    lineup->has_any |= needs_hardware(source);
    if (source->unit == UNIT_BANK) {
        if (lineup->count == MAX_BANK_COUNTERS)
            return false;
        lineup->events[lineup->count] = event;
        lineup->allowed[lineup->count++] = source->counters;
    } else if (needs_hardware(source)) {
        if (lineup->on_ibs[source->unit])
            return source->only_accesses && lineup->on_ibs[source->unit]->only_accesses;
        lineup->on_ibs[source->unit] = source;
        lineup->samplers[source->unit] = event;
    }
    return true;
}

bool perf_group_fits(const struct perf_event *leader, const struct perf_source *added)
{
    struct lineup lineup = { .count = 0 };
    bool fits = add_source(&lineup, added, NULL);

    FOR_EACH_MEMBER (member, leader)
        fits &= member->state < EVENT_OFF || add_source(&lineup, &member->file->source, member);
    return fits && assign_counters(lineup.allowed, lineup.count, lineup.counters);
}

static bool group_needs_hardware(const struct perf_event *leader)
{
    bool needs = false;

    FOR_EACH_MEMBER (member, leader)
        needs |= is_enabled(member) && needs_hardware(&member->file->source);
    return needs;
}

/* Leaves the lineup as it was if the whole group does not fit. */
static bool add_group(struct lineup *lineup, const struct perf_event *leader)
{
    const bool is_exclusive = leader->file->attr.exclusive;
    struct lineup larger = *lineup;

    if (group_needs_hardware(leader)) {
        bool fits = !lineup->is_closed && !(is_exclusive && lineup->has_any);

        FOR_EACH_MEMBER (member, leader)
            fits &= !is_enabled(member) || add_source(&larger, &member->file->source, member);
        if (!fits || !assign_counters(larger.allowed, larger.count, larger.counters))
            return false;
        *lineup = larger;
        lineup->is_closed = is_exclusive;
    }
    FOR_EACH_MEMBER (member, leader)
        member->state = is_enabled(member) ? EVENT_ACTIVE : member->state;
    return true;
}

static bool is_candidate(const struct perf_event *event, const struct perf_cpu *cpu)
{
    return event->leader == event && event->state >= EVENT_INACTIVE && may_run_on(event, cpu);
}

static bool rotates(const struct perf_event *event, const struct perf_cpu *cpu)
{
    return is_candidate(event, cpu) && !event->file->attr.pinned && group_needs_hardware(event);
}

static void add_pinned(struct lineup *lineup, const struct perf_context *context,
                       const struct perf_cpu *cpu)
{
    FOR_EACH_EVENT (event, context)
        if (is_candidate(event, cpu) && !rotates(event, cpu) && !add_group(lineup, event))
            event->state = EVENT_ERROR;
}

/* False if some are left out. */
static bool add_rotating(struct lineup *lineup, const struct perf_context *context,
                         const struct perf_cpu *cpu)
{
    unsigned count = 0;

    FOR_EACH_EVENT (event, context)
        count += rotates(event, cpu);
    for (unsigned lap = 0; lap < 2 && count; lap++) {
        unsigned place = 0;

        FOR_EACH_EVENT (event, context)
            if (rotates(event, cpu) && (place++ < context->rotations % count) == lap &&
                !add_group(lineup, event))
                return false;
    }
    return true;
}

static void stand_down(struct perf_context *context)
{
    FOR_EACH_EVENT (event, context)
        event->state = event->state == EVENT_ACTIVE ? EVENT_INACTIVE : event->state;
}

void perf_deactivate(struct perf_cpu *cpu, struct perf_context *context)
{
    stand_down(context);
    FOR_EACH_EVENT (event, context) {
        if (event->counter != NO_COUNTER && cpu->holders[event->counter] == event)
            cpu->holders[event->counter] = NULL;
        for (unsigned unit = 0; unit < IBS_UNITS; unit++)
            if (cpu->samplers[unit] == event)
                cpu->samplers[unit] = NULL;
        event->is_loaded = false;
    }
}

/* An event that keeps its place goes on counting there. */
static void seat_lineup(struct perf_cpu *cpu, const struct lineup *lineup)
{
    struct perf_event *before[MAX_BANK_COUNTERS];

    memcpy(before, cpu->holders, sizeof before);
    memset(cpu->holders, 0, sizeof cpu->holders);
    for (unsigned i = 0; i < lineup->count; i++) {
        struct perf_event *event = lineup->events[i];

        event->counter = lineup->counters[i];
        event->is_loaded &= before[event->counter] == event;
        cpu->holders[event->counter] = event;
    }
    for (unsigned unit = 0; unit < IBS_UNITS; unit++) {
        if (lineup->samplers[unit] && lineup->samplers[unit] != cpu->samplers[unit])
            lineup->samplers[unit]->is_loaded = false;
        cpu->samplers[unit] = lineup->samplers[unit];
    }
}

void perf_schedule(struct perf_cpu *cpu)
{
    struct perf_context *contexts[2];
    struct lineup lineup = { .count = 0 };
    size_t count = 0;

    if (!cpu)
        return;
    contexts[count++] = &cpu->context;
    if (cpu->task)
        contexts[count++] = &cpu->task->context;
    cpu->is_crowded = false;
    for (size_t i = 0; i < count; i++)
        stand_down(contexts[i]);
    for (size_t i = 0; i < count; i++)
        add_pinned(&lineup, contexts[i], cpu);
    for (size_t i = 0; i < count; i++)
        cpu->is_crowded |= !add_rotating(&lineup, contexts[i], cpu);
    for (size_t i = 0; i < count; i++)
        FOR_EACH_EVENT (event, contexts[i])
            event->is_loaded &= event->state == EVENT_ACTIVE;
    seat_lineup(cpu, &lineup);
    perf_load(cpu);
}
