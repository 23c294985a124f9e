/* RDMSR, WRMSR, RDPMC and the pix3 Configure calls. A shared bank is a round trip away. */
#include "core/parts.h"
#include "pmu/banks/banks.h"
#include "pmu/banks/l2i.h"
#include "pmu/driver.h"
#include "stats/tables.h"

#include <inttypes.h>
#include <stdio.h>

#define MSR_TSC 0x10
#define S_OK 0
#define E_ACCESS_DENIED UINT32_C(0x80070005)
#define E_INVALIDARG UINT32_C(0x80070057)

static const struct {
    const char *word;
    const struct bank_type *configures;
} directives[] = {
    [DIRECTIVE_WRMSR] = { "wrmsr", NULL },       [DIRECTIVE_RDMSR] = { "rdmsr", NULL },
    [DIRECTIVE_RDPMC] = { "rdpmc", NULL },       [DIRECTIVE_PMCS] = { "pmcs", &amd_bank },
    [DIRECTIVE_NBPMCS] = { "nbpmcs", &nb_bank }, [DIRECTIVE_L2IPMCS] = { "l2ipmcs", &l2i_bank },
};

static bool has_time(const struct core *core)
{
    return core->unit.fabric->pace != PACE_INSTANT;
}

static void record_result(struct core *core)
{
    const struct op *directive = &core->directive;
    const struct register_result *result = &core->result;
    const char *label = trace_name(core->thread->trace, directive->name);
    struct sink *sink = core->wiring->measurement->sink;
    char unnamed[40];

    if (directive->directive == DIRECTIVE_WRMSR && !result->fault)
        return;
    if (!label && directives[directive->directive].configures) {
        label = directives[directive->directive].word;
    } else if (!label) {
        snprintf(unnamed, sizeof unnamed, "%s 0x%" PRIx64, directives[directive->directive].word,
                 directive->operand);
        label = unnamed;
    }
    sink->add_row(
        sink, &reads_table,
        (struct value[]){ integer_value(core->index),
                          integer_or_null(has_time(core), core->unit.now), text_value(label),
                          integer_or_null(!result->fault && !result->unknown, result->value),
                          text_value(result->fault ? "GP" : NULL), text_value(result->unknown) });
}

static void finish_if_answered(struct core *core)
{
    const struct live_program *program = core->thread->trace->live;

    if (core->replies_due)
        return;
    record_result(core);
    if (program && !core->result.fault && !core->result.unknown)
        program->answer(program, core->thread->id - core->thread->first_sibling,
                        core->result.value);
    directive_finish(core);
}

void registers_take_reply(struct core *core, const struct message *reply)
{
    struct register_result answer = { reply->state, reply->value, reply->note };

    if (core->has_reply)
        l2i_add_answer(&core->result, &answer);
    else
        core->result = answer;
    core->has_reply = true;
    core->replies_due--;
    finish_if_answered(core);
}

static void ask(struct core *core, struct unit *home, const struct message *message)
{
    core->replies_due++;
    unit_send(&core->unit, home, message, 0);
}

static void access_in(struct core *core, struct unit *home, uint64_t msr, bool write,
                      uint64_t value)
{
    struct message message = { .kind = write ? MESSAGE_REGISTER_WRITE : MESSAGE_REGISTER_READ,
                               .address = msr,
                               .value = value };

    if (home == &core->unit)
        core->result = driver_access(&core->monitor, msr, write, value);
    else
        ask(core, home, &message);
}

static struct unit *nearest_home(struct core *core, const struct bank_type *type)
{
    return type->home == HOME_CORE ? &core->unit
           : type->home == HOME_L2 ? core->uplink.to
                                   : core->wiring->homes[core->thread->process];
}

static const char *why_time_is_unknown(const struct core *core)
{
    const struct measurement *measurement = core->wiring->measurement;
    const char *why = why_not_modelled(TIMING, core->monitor.has);

    if (!measurement->live)
        return READ_TOO_SOON;
    return why ? why : why_unreadable(measurement, TIMING);
}

static struct register_result access_tsc(struct core *core, bool write, uint64_t value)
{
    if (write)
        core->counters.tsc_offset = (uint32_t)value - core->unit.now;
    return (struct register_result){ .value = core->unit.now + core->counters.tsc_offset,
                                     .unknown = why_time_is_unknown(core) };
}

struct register_result core_access_own_msr(struct core *core, uint64_t msr, bool write,
                                           uint64_t value)
{
    if (bank_type_with_msr(&core->wiring->measurement->banks, msr))
        return driver_access(&core->monitor, msr, write, value);
    if (msr == MSR_TSC)
        return access_tsc(core, write, value);
    return ibs_access(&core->ibs, msr, write, value); /* it faults on all others */
}

static void access_l2i(struct core *core, uint64_t msr, bool write, uint64_t value)
{
    struct l2i_reach reach = l2i_reach(&core->settings, core->index, msr, write);

    for (unsigned l2 = reach.first; l2 < reach.end; l2++)
        access_in(core, core->wiring->l2s[l2], msr, write, l2i_value_for(&reach, l2, value));
}

static void access_msr(struct core *core, uint64_t msr, bool write, uint64_t value)
{
    const struct bank_type *type = bank_type_with_msr(&core->wiring->measurement->banks, msr);

    if (type == &l2i_bank)
        access_l2i(core, msr, write, value);
    else if (type)
        access_in(core, nearest_home(core, type), msr, write, value);
    else
        core->result = core_access_own_msr(core, msr, write, value);
}

static const struct bank_type *core_bank_for_rdpmc(const struct core *core)
{
    if (core->settings.pmu.rdpmc != RDPMC_AUTO)
        return core->settings.pmu.rdpmc == RDPMC_P6 ? &p6_bank : &amd_bank;
    return core->monitor.last_written ? core->monitor.last_written
                                      : own_bank(&core->wiring->measurement->banks);
}

static void read_counter(struct core *core, uint64_t number)
{
    const struct bank_type *const types[] = { core_bank_for_rdpmc(core), &nb_bank, &l2i_bank };

    for (size_t i = 0; i < ARRAY_LEN(types); i++) {
        int index = bank_rdpmc_counter(types[i], number);
        uint32_t msr = index < 0 ? 0 : msr_at(&types[i]->counters, (unsigned)index);

        if (index < 0)
            continue;
        if (types[i]->home == HOME_CORE) /* the P6's registers may be hidden by Intel's */
            core->result = bank_read(monitor_bank(&core->monitor, types[i]), msr);
        else
            access_msr(core, msr, false, 0);
        return;
    }
    core->result.fault = true;
}

/* Every bank of the kind gets the same events. */
static void configure(struct core *core, const struct bank_type *type)
{
    const struct wiring *wiring = core->wiring;
    const struct op *call = &core->directive;
    uint32_t indexes[CONFIGURED_COUNTERS] = { (uint32_t)call->operand, call->operand >> 32,
                                              (uint32_t)call->value, call->value >> 32 };
    struct message message;
    struct unit *const *homes = type->home == HOME_CORE ? wiring->cores
                                : type->home == HOME_L2 ? wiring->l2s
                                                        : wiring->northbridges;
    unsigned count = type->home == HOME_CORE ? wiring->core_count
                     : type->home == HOME_L2 ? wiring->l2_count
                                             : wiring->node_count;

    if (!driver_make_call(type, indexes, core->unit.now, core->index + 1, &message)) {
        core->result.value = E_INVALIDARG;
        return;
    }
    if (!core->settings.pmu.access) {
        core->result.value = E_ACCESS_DENIED;
        return;
    }
    for (unsigned home = 0; home < count; home++) {
        if (homes[home] == &core->unit)
            driver_configure(&core->monitor, &message);
        else
            ask(core, homes[home], &message);
    }
    core->result.value = S_OK;
}

void registers_run_directive(struct core *core)
{
    const struct op *directive = &core->directive;

    core->state = CORE_AWAITING;
    core->has_reply = false;
    core->result = (struct register_result){ .fault = false };
    if (directives[directive->directive].configures)
        configure(core, directives[directive->directive].configures);
    else if (directive->directive == DIRECTIVE_RDPMC)
        read_counter(core, directive->operand);
    else
        access_msr(core, directive->operand, directive->directive == DIRECTIVE_WRMSR,
                   directive->value);
    finish_if_answered(core);
}
