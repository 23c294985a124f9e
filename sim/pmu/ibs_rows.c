/* IBS samples as rows: the raw registers, then each of their fields. */
#include "pmu/ibs.h"
#include "stats/calls.h"
#include "stats/tables.h"

#define COLUMN(prefix, name, lsb, width, column, meaning) { column, VALUE_INTEGER, meaning },
#define FIELD(prefix, name, ...)                                   \
    integer_or_null(!(prefix.unknown & REG_MASK(prefix##_##name)), \
                    REG_GET(prefix.value, prefix##_##name)),

/* clang-format off */
DEFINE_TABLE(ibs_fetch, "IBS fetch samples", 2,
    { "core",     VALUE_INTEGER, "The core that took the sample" },
    { "cycle",    VALUE_INTEGER, "When the tagged fetch ended" },
    { "ctl",      VALUE_INTEGER, "IbsFetchCtl, raw" },
    { "linear",   VALUE_INTEGER, "IbsFetchLinAd: the block's start, or a branch's target" },
    { "physical", VALUE_INTEGER, "IbsFetchPhysAd; NULL unless translation finished" },
    IBS_FETCH_CTL_FIELDS(COLUMN) THREAD_COLUMN);

DEFINE_TABLE(ibs_op, "IBS op samples", 2,
    { "core",     VALUE_INTEGER, "The core that took the sample" },
    { "cycle",    VALUE_INTEGER, "When the tagged op retired" },
    { "ctl",      VALUE_INTEGER, "IbsOpCtl, raw" },
    { "pc",       VALUE_INTEGER, "IbsOpRip; NULL if the trace gave none" },
    { "linear",   VALUE_INTEGER, "IbsDcLinAd: the data address; NULL with no access" },
    { "physical", VALUE_INTEGER, "IbsDcPhysAd; NULL with no access" },
    { "target",   VALUE_INTEGER, "IbsBrTarget; NULL unless it is a branch" },
    { "data",     VALUE_INTEGER, "IbsOpData, raw" },
    { "data2",    VALUE_INTEGER, "IbsOpData2, raw" },
    { "data3",    VALUE_INTEGER, "IbsOpData3, raw" },
    IBS_OP_CTL_FIELDS(COLUMN) IBS_OP_DATA_FIELDS(COLUMN) IBS_OP_DATA2_FIELDS(COLUMN)
    IBS_OP_DATA3_FIELDS(COLUMN) CALLERS_COLUMN, THREAD_COLUMN,
    { "source",   VALUE_INTEGER, "Of a load that missed: 0 L2, 1 L3, 2 the same cluster, 3 another module, 4 DRAM" },
    { "modified", VALUE_INTEGER, "Of a load that missed or was forwarded: another core had changed its line, or taken it to write" });

const char ibs_fetch_events_view[] =
    "CREATE VIEW ibs_fetch_events AS -- AMD's derived fetch events, as counts of samples\n"
    "SELECT run, core,\n"
    "  count(*) AS samples, -- F000\n"
    "  sum(killed) AS killed, -- F001: never reached the ITLB or the L1I\n"
    "  sum(NOT killed) AS attempted, -- F002\n"
    "  sum(ibsfetchcomp) AS completed, -- F003\n"
    "  sum(NOT killed AND NOT ibsfetchcomp) AS aborted, -- F004\n"
    "  sum(ibsphyaddrvalid AND NOT ibsl1tlbmiss) AS l1_itlb_hits, -- F005\n"
    "  sum(ibsl1tlbmiss AND NOT ibsl2tlbmiss) AS l2_itlb_hits, -- F006\n"
    "  sum(ibsl1tlbmiss AND ibsl2tlbmiss) AS itlb_misses, -- F007\n"
    "  sum(ibsicmiss) AS l1i_misses, -- F008\n"
    "  sum(ibsfetchcomp AND NOT ibsicmiss) AS l1i_hits, -- F009\n"
    "  sum(ibsphyaddrvalid AND ibsl1tlbpgsz = 0) AS pages_4k, -- F00A\n"
    "  sum(ibsphyaddrvalid AND ibsl1tlbpgsz = 1) AS pages_2m, -- F00B\n"
    "  sum(ibsfetchlat) AS latency -- F00E: divide by attempted for the mean\n"
    "FROM (SELECT *, NOT (ibsfetchcomp OR ibsicmiss OR ibsphyaddrvalid OR ibsl1tlbmiss\n"
    "  OR ibsl2tlbmiss) AS killed FROM ibs_fetch)\n"
    "GROUP BY run, core";
/* clang-format on */

static void store(const struct ibs *ibs, struct ibs_counter *counter, const struct table *table,
                  const struct value *row, struct sample sample)
{
    struct sink *sink = ibs->monitor->measurement->sink;

    if (!monitor_is_measuring(ibs->monitor))
        return;
    counter->has_sampled = true;
    sink->add_row(sink, table, row);
    sample.event = table->name;
    if (ibs->monitor->outbox)
        outbox_sample(ibs->monitor->outbox, &sample);
}

/* FIELD reads each register from one of these, named after its fields' prefix. */
struct known_bits {
    uint64_t value, unknown;
};

static uint64_t unless(const struct ibs *ibs, unsigned need, uint64_t fields)
{
    return ibs->monitor->has & need ? 0 : fields;
}

void ibs_store_fetch(struct ibs *ibs)
{
    const uint64_t *registers = ibs->registers;
    const struct known_bits FETCH = { registers[IBS_FETCH_CTL], 0 };

    store(ibs, &ibs->fetch, &ibs_fetch_table,
          (struct value[]){
              integer_value(ibs->core), integer_value(ibs->monitor->unit->now),
              integer_value(FETCH.value), integer_value(registers[IBS_FETCH_LINEAR]),
              integer_or_null(REG_GET(FETCH.value, FETCH_PHY_VALID), registers[IBS_FETCH_PHYSICAL]),
              IBS_FETCH_CTL_FIELDS(FIELD) integer_value(ibs->thread) },
          (struct sample){ .kind = SAMPLE_IBS_FETCH,
                           .pc = registers[IBS_FETCH_LINEAR],
                           .completed = REG_GET(FETCH.value, FETCH_COMP),
                           .missed_l1 = REG_GET(FETCH.value, FETCH_IC_MISS) });
}

void ibs_store_op(struct ibs *ibs)
{
    const uint64_t *registers = ibs->registers;
    const bool has_source = REG_GET(registers[IBS_OP_DATA3], DATA3_LOAD) &&
                            REG_GET(registers[IBS_OP_DATA3], DATA3_MISS);
    const bool is_forwarded = REG_GET(registers[IBS_OP_DATA3], DATA3_FORWARDED);
    struct callers_text callers;
    const struct known_bits OP_CTL = { registers[IBS_OP_CTL], 0 };
    const struct known_bits DATA = {
        registers[IBS_OP_DATA],
        unless(ibs, BRANCHES,
               REG_MASK(DATA_RETURN) | REG_MASK(DATA_TAKEN) | REG_MASK(DATA_MISPREDICTED) |
                   REG_MASK(DATA_BRANCH)),
    };
    const struct known_bits DATA2 = { registers[IBS_OP_DATA2], unless(ibs, ACCESSES, UINT64_MAX) };
    const struct known_bits DATA3 = {
        registers[IBS_OP_DATA3],
        unless(ibs, ACCESSES, UINT64_MAX) |
            unless(ibs, SIZES, REG_MASK(DATA3_MISALIGNED) | REG_MASK(DATA3_WIDTH)) |
            unless(ibs, CLASSES,
                   REG_MASK(DATA3_COMBINED) | REG_MASK(DATA3_LOCKED) | REG_MASK(DATA3_PREFETCH)),
    };

    store(ibs, &ibs->op, &ibs_op_table,
          (struct value[]){
              integer_value(ibs->core), integer_value(ibs->monitor->unit->now),
              integer_value(OP_CTL.value),
              integer_or_null(!REG_GET(DATA.value, DATA_RIP_INVALID), registers[IBS_OP_RIP]),
              integer_or_null(REG_GET(DATA3.value, DATA3_LIN_VALID), registers[IBS_OP_LINEAR]),
              integer_or_null(REG_GET(DATA3.value, DATA3_PHY_VALID), registers[IBS_OP_PHYSICAL]),
              integer_or_null(REG_GET(DATA.value, DATA_BRANCH), registers[IBS_BRANCH_TARGET]),
              integer_value(DATA.value), integer_value(DATA2.value), integer_value(DATA3.value),
              IBS_OP_CTL_FIELDS(FIELD) IBS_OP_DATA_FIELDS(FIELD) IBS_OP_DATA2_FIELDS(FIELD)
                  IBS_OP_DATA3_FIELDS(FIELD) text_value(
                      outbox_callers_text(ibs->monitor->outbox, registers[IBS_OP_RIP], &callers)),
              integer_value(ibs->thread), integer_or_null(has_source, ibs->source),
              integer_or_null(has_source || is_forwarded, ibs->was_modified) },
          (struct sample){ .kind = SAMPLE_IBS_OP,
                           .pc = registers[IBS_OP_RIP],
                           .completed = true,
                           .missed_l1 = REG_GET(DATA3.value, DATA3_MISS),
                           .mispredicted = REG_GET(DATA.value, DATA_MISPREDICTED) });
}
