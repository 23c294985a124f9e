#include "pmu/ibs.h"

#include "base/address.h"
#include "stats/l1_stats.h"

#define FIELD_MASK(prefix, name, ...) | REG_MASK(prefix##_##name)

enum { LVT_OFFSET_VALID = 0x100 };

/* clang-format off */
/* IbsOpData2's data source. On Zen, the last two columns are for memory on another node. */
static const uint8_t source_codes[][ORIGIN_COUNT] = {
    /*                  L2 cluster cache DRAM cache DRAM */
    [IBS_FAMILY_16H] = { 0,   2,     2,   3,    2,   3 },
    [IBS_ZEN2]       = { 0,   2,     2,   3,    4,   3 },
    [IBS_ZEN4]       = { 0,   1,     2,   3,    5,   3 },
};
/* clang-format on */

/* The registers hold periods, and the fetch count, in sixteens. The op period has a second part. */
enum { HIDDEN_BITS = 4, OP_PERIOD_HIGH_SHIFT = HIDDEN_BITS + OP_CTL_MAX_CNT_WIDTH };

#define SATURATED(field, value) REG_MAKE(field, min_u64(value, low_bits(field##_WIDTH)))

static enum ibs_kind kind_of(const struct ibs *ibs)
{
    return own_bank(&ibs->monitor->measurement->banks)->ibs;
}

static uint64_t fetch_fields(const struct ibs *ibs)
{
    uint64_t fields = 0 IBS_FETCH_CTL_FIELDS(FIELD_MASK);

    if (kind_of(ibs) >= IBS_ZEN2)
        fields |= REG_MASK(FETCH_L2_FILL);
    if (kind_of(ibs) >= IBS_ZEN4)
        fields |= REG_MASK(FETCH_L3_MISSES_ONLY) | REG_MASK(FETCH_OP_CACHE_MISS) |
                  REG_MASK(FETCH_L3_MISS);
    return fields;
}

static uint64_t op_fields(const struct ibs *ibs)
{
    return REG_MAKE(OP_CTL_L3_MISSES_ONLY, kind_of(ibs) >= IBS_ZEN4) IBS_OP_CTL_FIELDS(FIELD_MASK);
}

static uint64_t read_clock(const struct ibs *ibs, const struct ibs_counter *counter)
{
    return ibs->monitor->measurement->live ? *counter->clock : 0;
}

static uint64_t count_now(const struct ibs *ibs, const struct ibs_counter *counter)
{
    if (counter->tag_at == NEVER)
        return counter->count;
    return counter->count + min_u64(read_clock(ibs, counter), counter->tag_at) -
           counter->counted_at;
}

/* The hardware compares all but the low four bits, so a count past the period has to wrap. */
static void load_counter(const struct ibs *ibs, struct ibs_counter *counter, bool runs,
                         uint64_t count, uint64_t period, unsigned bits)
{
    uint64_t to_go =
        count >> HIDDEN_BITS == period >> HIDDEN_BITS ? 0 : (period - count) & low_bits(bits);

    counter->count = count;
    counter->counted_at = read_clock(ibs, counter);
    counter->tag_at = runs ? counter->counted_at + to_go : NEVER;
}

static void stop_counter(const struct ibs *ibs, struct ibs_counter *counter)
{
    counter->count = count_now(ibs, counter);
    counter->tag_at = NEVER;
}

static void write_fetch_control(struct ibs *ibs, uint64_t control)
{
    bool runs = REG_GET(control, FETCH_EN) && !REG_GET(control, FETCH_VAL);
    uint64_t count = REG_GET(control, FETCH_CNT) << HIDDEN_BITS;

    if (runs && REG_GET(control, FETCH_RAND_EN))
        count |= random_below(&ibs->fetch.random, bit(HIDDEN_BITS));
    ibs->registers[IBS_FETCH_CTL] = control;
    load_counter(ibs, &ibs->fetch, runs, count, REG_GET(control, FETCH_MAX_CNT) << HIDDEN_BITS,
                 IBS_FETCH_COUNTER_BITS);
}

static uint64_t op_period(uint64_t control)
{
    return REG_GET(control, OP_CTL_MAX_CNT_HIGH) << OP_PERIOD_HIGH_SHIFT |
           REG_GET(control, OP_CTL_MAX_CNT) << HIDDEN_BITS;
}

static void write_op_control(struct ibs *ibs, uint64_t control)
{
    ibs->registers[IBS_OP_CTL] = control;
    ibs->op.clock =
        REG_GET(control, OP_CTL_CNT_CTL) ? ibs->dispatched_ops : &ibs->monitor->stats[0];
    load_counter(ibs, &ibs->op, REG_GET(control, OP_CTL_EN) && !REG_GET(control, OP_CTL_VAL),
                 REG_GET(control, OP_CTL_CUR_CNT), op_period(control), IBS_OP_COUNTER_BITS);
}

/*
 * Linux keeps the random count only when it counts ops, and in cycles relies on the jitter of its
 * interrupts. There is none here, so -e always keeps it. Its mean is taken off, which leaves the
 * mean gap at the period, unless a count below zero would be mistaken for the period itself.
 */
static void rearm_op_for_driver(struct ibs *ibs)
{
    uint64_t control = ibs->op.driver_control, count = ibs->op.count;

    if (op_period(control) + IBS_OP_RANDOM_COUNTS < bit(IBS_OP_COUNTER_BITS))
        count = (count - IBS_OP_RANDOM_COUNTS / 2) & low_bits(IBS_OP_COUNTER_BITS);
    write_op_control(ibs, control | REG_MAKE(OP_CTL_CUR_CNT, count));
}

static void show_counts(struct ibs *ibs)
{
    uint64_t *fetch = &ibs->registers[IBS_FETCH_CTL], *op = &ibs->registers[IBS_OP_CTL];

    *fetch = (*fetch & ~REG_MASK(FETCH_CNT)) |
             REG_MAKE(FETCH_CNT, count_now(ibs, &ibs->fetch) >> HIDDEN_BITS);
    *op = (*op & ~REG_MASK(OP_CTL_CUR_CNT)) | REG_MAKE(OP_CTL_CUR_CNT, count_now(ibs, &ibs->op));
}

void ibs_init(struct ibs *ibs, const struct monitor *monitor, unsigned core,
              const uint64_t *fetches, const uint64_t *dispatched_ops,
              const uint64_t *far_processes, bool large_pages, struct random random)
{
    *ibs = (struct ibs){
        .fetch = { .clock = fetches, .tag_at = NEVER, .random = random },
        .op = { .clock = dispatched_ops, .tag_at = NEVER, .random = { scramble(random.state) } },
        .registers[IBS_CONTROL] = LVT_OFFSET_VALID,
        .monitor = monitor,
        .dispatched_ops = dispatched_ops,
        .far_processes = far_processes,
        .core = core,
        .large_pages = large_pages
    };
}

void ibs_start(struct ibs *ibs, const struct requests *requests)
{
    const struct ibs_request *fetch = &requests->ibs_fetch, *op = &requests->ibs_op;

    if (fetch->period)
        ibs->fetch.driver_control = REG_MAKE(FETCH_MAX_CNT, fetch->period >> HIDDEN_BITS) |
                                    REG_MAKE(FETCH_RAND_EN, fetch->flag) |
                                    REG_MAKE(FETCH_L3_MISSES_ONLY, fetch->l3_misses_only) |
                                    REG_MASK(FETCH_EN);
    if (op->period)
        ibs->op.driver_control = REG_MAKE(OP_CTL_MAX_CNT, op->period >> HIDDEN_BITS) |
                                 REG_MAKE(OP_CTL_MAX_CNT_HIGH, op->period >> OP_PERIOD_HIGH_SHIFT) |
                                 REG_MAKE(OP_CTL_CNT_CTL, op->flag) |
                                 REG_MAKE(OP_CTL_L3_MISSES_ONLY, op->l3_misses_only) |
                                 REG_MASK(OP_CTL_EN);
    write_fetch_control(ibs, ibs->fetch.driver_control);
    write_op_control(ibs, ibs->op.driver_control);
}

/* What the trace must tell for a register to mean anything. */
static unsigned register_needs(uint64_t index)
{
    static const unsigned needs[IBS_REGISTER_COUNT] = {
        [IBS_FETCH_LINEAR] = PCS,       [IBS_FETCH_PHYSICAL] = PCS, [IBS_OP_DATA2] = ACCESSES,
        [IBS_OP_DATA3] = ACCESSES,      [IBS_OP_LINEAR] = ACCESSES, [IBS_OP_PHYSICAL] = ACCESSES,
        [IBS_BRANCH_TARGET] = BRANCHES,
    };

    return TIMING | needs[index];
}

struct register_result ibs_access(struct ibs *ibs, uint64_t msr, bool write, uint64_t value)
{
    uint64_t index = msr - MSR_IBS;
    struct register_result result = { .fault = index >= IBS_REGISTER_COUNT };

    if (result.fault)
        return result;
    if (!write) {
        show_counts(ibs);
        result.value = ibs->registers[index];
        result.unknown = why_not_modelled(register_needs(index), ibs->monitor->has);
    } else if (index == IBS_FETCH_CTL && !(value & ~fetch_fields(ibs))) {
        ibs->fetch.driver_control = 0;
        write_fetch_control(ibs, value);
    } else if (index == IBS_OP_CTL && !(value & ~op_fields(ibs))) {
        ibs->op.driver_control = 0;
        write_op_control(ibs, value);
    } else if (index == IBS_FETCH_CTL || index == IBS_OP_CTL || index == IBS_CONTROL) {
        result.fault = true;
    } else {
        ibs->registers[index] = value;
    }
    return result;
}

bool ibs_fetch_finish(struct ibs *ibs, const struct ibs_fetch_facts *facts)
{
    uint64_t *registers = ibs->registers;
    uint64_t kept = REG_MASK(FETCH_MAX_CNT) | REG_MASK(FETCH_EN) | REG_MASK(FETCH_RAND_EN) |
                    REG_MASK(FETCH_L3_MISSES_ONLY);
    bool missed_l3 = facts->source >= SOURCE_OTHER_MODULE;
    uint64_t zen_facts = REG_MAKE(FETCH_L2_FILL, facts->source != SOURCE_L2) |
                         REG_MAKE(FETCH_OP_CACHE_MISS, facts->op_cache_miss) |
                         REG_MAKE(FETCH_L3_MISS, missed_l3);

    if (REG_GET(registers[IBS_FETCH_CTL], FETCH_L3_MISSES_ONLY) && !missed_l3) {
        write_fetch_control(ibs, registers[IBS_FETCH_CTL] & kept);
        return false;
    }
    stop_counter(ibs, &ibs->fetch);
    registers[IBS_FETCH_CTL] =
        (registers[IBS_FETCH_CTL] & kept) | REG_MASK(FETCH_VAL) | (zen_facts & fetch_fields(ibs)) |
        SATURATED(FETCH_LAT, ibs->monitor->unit->now - facts->started + facts->completed) |
        REG_MAKE(FETCH_COMP, facts->completed) | REG_MAKE(FETCH_IC_MISS, facts->cache_miss) |
        REG_MAKE(FETCH_PHY_VALID, facts->translated) |
        REG_MAKE(FETCH_PAGE_SIZE, facts->translated && ibs->large_pages) |
        REG_MAKE(FETCH_L1_MISS, facts->l1_tlb_miss) | REG_MAKE(FETCH_L2_MISS, facts->l2_tlb_miss);
    registers[IBS_FETCH_LINEAR] = facts->linear;
    registers[IBS_FETCH_PHYSICAL] = facts->translated ? facts->physical : 0;
    show_counts(ibs);
    ibs_store_fetch(ibs);
    if (ibs->fetch.driver_control) {
        /* Linux writes twice, since some parts reload only when En rises. */
        write_fetch_control(ibs, ibs->fetch.driver_control & ~REG_MASK(FETCH_EN));
        write_fetch_control(ibs, ibs->fetch.driver_control);
    } else {
        measurement_interrupt(ibs->monitor->measurement, ibs->core, MSR_IBS + IBS_FETCH_CTL,
                              facts->linear);
    }
    return true;
}

/* A count of cycles is up between two groups of ops, and must not always pick a group's first. */
bool ibs_op_tag(struct ibs *ibs, uint64_t dispatch_width)
{
    if (ibs->ops_to_pass && !REG_GET(ibs->registers[IBS_OP_CTL], OP_CTL_CNT_CTL)) {
        ibs->ops_to_pass--;
        return false;
    }
    ibs->op.tag_at = NEVER;
    ibs->op.count = random_below(&ibs->op.random, IBS_OP_RANDOM_COUNTS);
    ibs->ops_to_pass = random_below(&ibs->op.random, dispatch_width);
    return true;
}

static uint64_t describe_access(const struct ibs *ibs, const struct ibs_op_facts *facts)
{
    unsigned flags = facts->op->flags, width = 1;

    while (bit(width - 1) < facts->op->size)
        width++;
    return REG_MAKE(DATA3_LOAD, (flags & (OP_LOAD | OP_PREFETCH)) != 0) |
           REG_MAKE(DATA3_STORE, (flags & OP_STORE) != 0) |
           REG_MAKE(DATA3_L1_TLB_MISS, facts->l1_tlb_miss) |
           REG_MAKE(DATA3_L2_TLB_MISS, facts->l2_tlb_miss) |
           REG_MAKE(DATA3_L1_HIT_2M, ibs->large_pages && !facts->l1_tlb_miss) |
           REG_MAKE(DATA3_L2_HIT_2M,
                    ibs->large_pages && facts->l1_tlb_miss && !facts->l2_tlb_miss) |
           REG_MAKE(DATA3_MISS, facts->missed_at || facts->store_will_miss) |
           REG_MAKE(DATA3_MISALIGNED, facts->misaligned) |
           REG_MAKE(DATA3_FORWARDED, facts->forwarded) |
           REG_MAKE(DATA3_COMBINED, (flags & OP_STORE) && (flags & OP_NON_TEMPORAL)) |
           REG_MAKE(DATA3_LOCKED, (flags & OP_LOCK) != 0) | REG_MAKE(DATA3_JOINED, facts->joined) |
           REG_MASK(DATA3_LIN_VALID) | REG_MASK(DATA3_PHY_VALID) |
           REG_MAKE(DATA3_L2_MISS, facts->source != SOURCE_L2) |
           REG_MAKE(DATA3_PREFETCH, (flags & OP_PREFETCH) != 0) |
           REG_MAKE(DATA3_WIDTH, ibs->monitor->has & SIZES ? width : 0) |
           SATURATED(DATA3_OPEN_MISSES, facts->open_misses) |
           SATURATED(DATA3_MISS_LAT, facts->filled_at ? facts->filled_at - facts->missed_at : 0) |
           SATURATED(DATA3_TLB_LAT,
                     facts->l1_tlb_miss ? facts->translated_at - facts->tlb_missed_at : 0);
}

static uint64_t describe_source(const struct ibs *ibs, const struct ibs_op_facts *facts)
{
    enum origin origin =
        origin_of(facts->source, *ibs->far_processes >> (facts->physical >> PROCESS_SHIFT) & 1);

    return REG_MAKE(DATA2_SOURCE, source_codes[kind_of(ibs)][origin]) |
           REG_MAKE(DATA2_REMOTE, kind_of(ibs) >= IBS_ZEN2 && origin >= ORIGIN_FAR_CACHE);
}

bool ibs_op_finish(struct ibs *ibs, const struct ibs_op_facts *facts)
{
    const struct op *op = facts->op;
    uint64_t *registers = ibs->registers, now = ibs->monitor->unit->now;
    bool accesses = op->flags & OP_ACCESS, taken = op->flags & OP_TAKEN;

    if (REG_GET(registers[IBS_OP_CTL], OP_CTL_L3_MISSES_ONLY) &&
        facts->source < SOURCE_OTHER_MODULE) {
        show_counts(ibs);
        write_op_control(ibs, registers[IBS_OP_CTL]);
        return false;
    }
    ibs->source = facts->source;
    ibs->was_modified = facts->was_modified;
    registers[IBS_OP_CTL] |= REG_MASK(OP_CTL_VAL);
    registers[IBS_OP_RIP] = op->flags & OP_HAS_PC ? op->pc : 0;
    registers[IBS_OP_DATA] = SATURATED(DATA_COMP_TO_RET, now - facts->done_at) |
                             SATURATED(DATA_TAG_TO_RET, now - facts->tagged_at) |
                             REG_MAKE(DATA_RETURN, op->branch == BRANCH_RETURN) |
                             REG_MAKE(DATA_TAKEN, taken) |
                             REG_MAKE(DATA_MISPREDICTED, facts->mispredicted) |
                             REG_MAKE(DATA_BRANCH, op->branch != BRANCH_NONE) |
                             REG_MAKE(DATA_RIP_INVALID, !(op->flags & OP_HAS_PC));
    registers[IBS_OP_DATA2] = describe_source(ibs, facts);
    registers[IBS_OP_DATA3] = accesses ? describe_access(ibs, facts) : 0;
    registers[IBS_OP_LINEAR] = accesses ? op->address : 0;
    registers[IBS_OP_PHYSICAL] = facts->physical;
    registers[IBS_BRANCH_TARGET] = !op->branch ? 0 : taken ? op->target : op->pc + op->length;
    show_counts(ibs);
    ibs_store_op(ibs);
    if (ibs->op.driver_control)
        rearm_op_for_driver(ibs);
    else
        measurement_interrupt(ibs->monitor->measurement, ibs->core, MSR_IBS + IBS_OP_CTL,
                              registers[IBS_OP_RIP]);
    return true;
}
