#include "wide/plan.h"

static uint32_t access_fields(unsigned key, bool floating)
{
    bool loads = key & (OP_LOAD | OP_PREFETCH), stores = key & OP_STORE;
    uint32_t fields = IN_FIELD(FIELD_LOADS, loads) + IN_FIELD(FIELD_STORES, stores);

    if (floating)
        fields += IN_FIELD(FIELD_VECTOR_LOADS, loads) + IN_FIELD(FIELD_VECTOR_STORES, stores);
    return fields + IN_FIELD(FIELD_ACCESSES, 1);
}

static uint64_t scheduler_entry(const struct core_settings *core, enum scheduler_kind kind,
                                enum issue_lane own)
{
    return ENTRY(core->shared_scheduler & bit(kind) ? LANE_ALU : own);
}

static struct plan make_plan(const struct settings *settings, unsigned op_class, unsigned key)
{
    const struct core_settings *core = &settings->core;
    bool floating = class_is(op_class, IS_FLOATING);
    uint64_t agu_entry = scheduler_entry(core, SCHEDULER_AGU, LANE_AGU);
    struct plan plan = {
        .retire = key & TIMING_FUSED ? 0 : ENTRY(LANE_WINDOW),
        .access_fields = access_fields(key, floating),
        .load_latency = (uint8_t)(settings->l1d.latency + (floating ? core->fp_load_latency : 0)),
        .runs_alone = class_is(op_class, IS_SERIALISING),
        .divides = class_is(op_class, IS_DIVIDE),
        .borrows_ports = (key & KEY_HAS_PIPE) && op_class == CLASS_TO_INT && core->to_int_port,
    };

    plan.needs_care = plan.runs_alone || plan.borrows_ports;
    if (key & KEY_HAS_PIPE)
        plan.compute_entry =
            floating ? scheduler_entry(core, SCHEDULER_FP, LANE_FP) : ENTRY(LANE_ALU);
    if ((key & KEY_HAS_PIPE) && !floating && class_is(op_class, IS_MULTIPLY) && core->mul_scheduler)
        plan.compute_entry += ENTRY(LANE_MULTIPLIES);
    /* They share an entry if the scheduler has no room for two. */
    if ((key & OP_ACCESS) && (!(agu_entry & plan.compute_entry) || core->alu_scheduler > 1))
        plan.access_entry = agu_entry;
    if ((key & KEY_HAS_RESULT) && !(key & TIMING_NO_REGISTER))
        plan.retire += ENTRY(floating && op_class != CLASS_TO_INT ? LANE_VECTORS : LANE_INTEGERS);
    plan.issue = plan.access_entry + plan.compute_entry + (key & OP_STORE ? ENTRY(LANE_STORES) : 0);
    if ((key & KEY_WRITES_FLAGS) && core->flag_registers)
        plan.retire += ENTRY(LANE_FLAGS);
    if ((key & KEY_TAKEN) && core->taken_branches)
        plan.retire += ENTRY(LANE_TAKEN);
    if (key & OP_LOAD) {
        plan.issue += ENTRY(LANE_PENDING_LOADS);
        plan.retire += ENTRY(LANE_LOADS);
    }
    return plan;
}

static bool are_alike(unsigned a, unsigned b)
{
    return class_is(a, IS_FLOATING) == class_is(b, IS_FLOATING) &&
           class_is(a, IS_SERIALISING) == class_is(b, IS_SERIALISING) &&
           class_is(a, IS_DIVIDE) == class_is(b, IS_DIVIDE) &&
           (class_is(a, IS_FLOATING) || class_is(a, IS_MULTIPLY) == class_is(b, IS_MULTIPLY)) &&
           (a == CLASS_TO_INT) == (b == CLASS_TO_INT);
}

static const struct plan *plans_of_class(const struct plans *plans, const struct settings *settings,
                                         unsigned op_class, struct pool *pool)
{
    struct plan *table;

    for (unsigned earlier = 0; earlier < op_class; earlier++)
        if (are_alike(earlier, op_class))
            return plans->by_class[earlier];
    table = POOL_NEW(pool, struct plan, PLAN_KEYS);
    for (unsigned key = 0; table && key < PLAN_KEYS; key++)
        table[key] = make_plan(settings, op_class, key);
    return table;
}

void plans_init(struct plans *plans, const struct settings *settings, struct pool *pool)
{
    plans->first_turn = binding_turns_new(settings->core.alu_binding, pool);
    plans->branch_timing =
        (struct op_timing){ (uint16_t)settings->core.branch_pipes, 1, 1, TIMING_GIVEN };
    for (unsigned op_class = 0; op_class < CLASS_COUNT; op_class++) {
        const struct op_settings *op = &settings->op[op_class];

        plans->class_timings[op_class] =
            (struct op_timing){ (uint16_t)op->pipes, (uint16_t)op->latency, (uint16_t)op->busy, 0 };
        plans->by_class[op_class] = plans_of_class(plans, settings, op_class, pool);
    }
}
