/* Threads coming and going, and the directives that order them and mark regions. */
#include "core/parts.h"
#include "core/system.h"

#include <inttypes.h>
#include <string.h>

static void tell_scheduler(struct core *core, struct message message)
{
    message.thread = core->thread->id;
    message.core = (uint8_t)core->index;
    unit_send(&core->unit, core->wiring->scheduler, &message, 0);
}

static void tell_shared_units(struct core *core, enum message_kind kind, unsigned region)
{
    const struct wiring *wiring = core->wiring;
    struct message message = { .kind = kind, .address = region, .thread = core->thread->id };

    for (unsigned i = 0; i < wiring->l2_count; i++)
        unit_send(&core->unit, wiring->l2s[i], &message, 0);
    for (unsigned i = 0; i < wiring->l3_count; i++)
        unit_send(&core->unit, wiring->l3s[i], &message, 0);
    for (unsigned i = 0; i < wiring->node_count; i++)
        unit_send(&core->unit, wiring->northbridges[i], &message, 0);
    unit_send(&core->unit, wiring->gpu, &message, 0);
    unit_send(&core->unit, wiring->scheduler, &message, 0);
}

void core_take_thread(struct core *core, uint32_t id)
{
    struct thread *thread = &core->wiring->workload->threads[id];

    core->thread = thread;
    if (!core->engine->type->take_thread(core)) {
        fabric_fail_for_memory(core->unit.fabric);
        return;
    }
    core->process_tag = tagged_address(thread->process, 0);
    core->uplink.thread = core->ibs.thread = id;
    core->preempted = false;
    core->instructions_credited = core->stats[STAT_instructions];
    core->monitor.has &= thread->trace->features | OF_THE_MACHINE;
    monitor_set_ring(&core->monitor, thread->ring);
    for (unsigned i = 0; i < thread->open_region_count; i++)
        if (core->paused_thread == thread)
            monitor_resume_region(&core->monitor, thread->open_regions[i]);
        else
            monitor_enter_region(&core->monitor, thread->open_regions[i]);
    core->paused_thread = NULL;
    core_switch_outbox(core);
    core_tell_thread(core);
    directive_finish(core);
}

static enum thread_departure departure_for(const struct message *why)
{
    if (why->kind == MESSAGE_THREAD_ENDED)
        return why->state ? DEPARTURE_CUT_SHORT : DEPARTURE_ENDS;
    return why->kind == MESSAGE_THREAD_YIELDED ? DEPARTURE_PREEMPTED : DEPARTURE_WAITS;
}

static void give_up_thread(struct core *core, struct message why)
{
    struct system *system = core->thread->trace->system;

    if (system)
        system->on_departure(system, core, departure_for(&why));
    for (unsigned i = 0; i < core->thread->open_region_count; i++)
        monitor_leave_region(&core->monitor, core->thread->open_regions[i]);
    core_switch_outbox(core);
    tell_scheduler(core, why);
    if (core->engine->type->leave_thread)
        core->engine->type->leave_thread(core);
    core->thread = NULL;
    core->state = CORE_HALTED;
}

static void leave_region(struct core *core, unsigned place)
{
    struct thread *thread = core->thread;

    monitor_leave_region(&core->monitor, thread->open_regions[place]);
    core_switch_outbox(core);
    tell_shared_units(core, MESSAGE_REGION_LEAVE, thread->open_regions[place]);
    thread->open_regions[place] = thread->open_regions[--thread->open_region_count];
}

/* `cut_short`: the thread had more to do, so whoever waits for it must not wait for ever. */
static void end_thread(struct core *core, bool cut_short)
{
    while (core->thread->open_region_count)
        leave_region(core, 0);
    counters_finish(core);
    give_up_thread(core, (struct message){ .kind = MESSAGE_THREAD_ENDED, .state = cut_short });
}

static void refuse(struct core *core, const char *what, int limit)
{
    struct error error;

    (void)bad_input(&error, "more than %d %s", limit, what);
    if (core->directive.line)
        error_locate(&error, "%s:%" PRIu64, core->thread->trace->path, core->directive.line);
    else
        error_locate(&error, "%s", core->thread->trace->path);
    fabric_fail(core->unit.fabric, &error);
}

static const char *region_name(const struct core *core)
{
    const char *name = trace_name(core->thread->trace, core->directive.name);

    return name ? name : "";
}

static void enter_region(struct core *core)
{
    struct measurement *measurement = core->wiring->measurement;
    struct thread *thread = core->thread;
    unsigned region = 0;

    while (region < measurement->region_count &&
           strcmp(measurement->regions[region], region_name(core)) != 0)
        region++;
    if (region == MAX_REGIONS) {
        refuse(core, "region names", MAX_REGIONS);
    } else if (thread->open_region_count == MAX_OPEN_REGIONS) {
        refuse(core, "regions open at once", MAX_OPEN_REGIONS);
    } else {
        if (region == measurement->region_count)
            measurement->regions[measurement->region_count++] = region_name(core);
        thread->open_regions[thread->open_region_count++] = (uint16_t)region;
        monitor_enter_region(&core->monitor, region);
        core_switch_outbox(core);
        tell_shared_units(core, MESSAGE_REGION_ENTER, region);
        if (thread->workload->after_region_entry)
            thread->workload->after_region_entry(thread->workload, region);
    }
}

/* A recorded program may end a region that it never began; that does nothing. */
static void end_region(struct core *core)
{
    const struct thread *thread = core->thread;

    for (unsigned place = 0; place < thread->open_region_count; place++) {
        if (!strcmp(core->wiring->measurement->regions[thread->open_regions[place]],
                    region_name(core))) {
            leave_region(core, place);
            return;
        }
    }
}

void directive_finish(struct core *core)
{
    core->state = CORE_RUNNING;
    if (core->engine->type->go_on)
        core->engine->type->go_on(core);
}

void directive_signal(struct core *core)
{
    core_tell_signal(core);
    tell_scheduler(core, (struct message){ .kind = MESSAGE_THREAD_SIGNAL });
}

static bool only_measures(const struct op *directive)
{
    return directive->directive == DIRECTIVE_REGION ||
           directive->directive == DIRECTIVE_ENDREGION ||
           (directive->directive >= DIRECTIVE_WRMSR && directive->directive <= DIRECTIVE_L2IPMCS);
}

static void run_directive(struct core *core)
{
    const struct op *directive = &core->directive;
    struct thread *thread = core->thread;

    if (thread->is_past_first_pass && only_measures(directive)) {
        directive_finish(core);
        return;
    }
    switch (directive->directive) {
    case DIRECTIVE_BARRIER:
        give_up_thread(core,
                       (struct message){ .kind = MESSAGE_THREAD_BARRIER,
                                         .address = thread->first_barrier + directive->operand,
                                         .value = directive->line });
        return;
    case DIRECTIVE_WAIT:
        outbox_wait(core->uplink.outbox, thread->first_sibling + (uint32_t)directive->operand,
                    directive->value);
        give_up_thread(core,
                       (struct message){ .kind = MESSAGE_THREAD_WAIT,
                                         .address = thread->first_sibling + directive->operand,
                                         .value = directive->value,
                                         .state = directive->detail });
        return;
    case DIRECTIVE_AFFINITY:
        give_up_thread(core, (struct message){ .kind = MESSAGE_THREAD_AFFINITY,
                                               .address = directive->operand });
        return;
    case DIRECTIVE_SIGNAL:
        directive_signal(core);
        break;
    case DIRECTIVE_REGION:
        enter_region(core);
        break;
    case DIRECTIVE_ENDREGION:
        end_region(core);
        break;
    case DIRECTIVE_RING:
        thread->ring = (uint8_t)directive->operand;
        monitor_set_ring(&core->monitor, thread->ring);
        break;
    case DIRECTIVE_SYSTEM:
        thread->trace->system->on_call(thread->trace->system, core);
        break;
    case DIRECTIVE_GPU:
        gpu_client_run_directive(core);
        return;
    default:
        registers_run_directive(core);
        return;
    }
    directive_finish(core);
}

void directive_act(struct core *core)
{
    struct thread *thread = core->thread;
    const struct op *op = core->engine->type->next_op(core);

    core->unit.busy_until = core->unit.now + 1;
    if (op && (op->flags & OP_DIRECTIVE) && op->directive == DIRECTIVE_GPU &&
        thread->workload->before_gpu_work)
        thread->workload->before_gpu_work(thread->workload);
    if (!op) {
        end_thread(core, thread->workload->interrupted);
    } else if (!thread->budget && !thread->workload->phase.is_last && !thread->is_on_last_budget) {
        core->paused_thread = thread->workload->phase.keeps_seats ? thread : NULL;
        give_up_thread(core, (struct message){ .kind = MESSAGE_THREAD_PAUSED });
    } else if (op->flags & OP_DIRECTIVE) {
        core->directive = *op;
        core->engine->type->pass_directive(core);
        run_directive(core);
    } else if (!thread->budget) {
        end_thread(core, true);
    } else {
        give_up_thread(core, (struct message){ .kind = MESSAGE_THREAD_YIELDED });
    }
}
