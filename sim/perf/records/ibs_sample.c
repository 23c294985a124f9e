#include "perf/records/ibs_sample.h"

#include <string.h>

/* CPUID 8000001Bh: all that Family 16h has, and Zen 4's extensions. */
enum { CAPABILITIES = 0xff, ZEN4_CAPABILITY = 1 << 11 };

#define HIT_IN(level, number) \
    (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level) | PERF_MEM_S(LVLNUM, number))

/* perf counts a HITM only at the L3 or in a remote cache, so a neighbour's line is the L3's. */
static uint64_t level_of_miss(struct perf_line_source from, bool is_remote)
{
    const uint64_t snoop = from.was_modified ? PERF_MEM_S(SNOOP, HITM) : PERF_MEM_S(SNOOP, HIT);

    if (from.source == SOURCE_DRAM)
        return PERF_MEM_S(SNOOP, MISS) |
               (is_remote ? HIT_IN(REM_RAM1, RAM) | PERF_MEM_S(REMOTE, REMOTE)
                          : HIT_IN(LOC_RAM, RAM));
    if (is_remote)
        return HIT_IN(REM_CCE1, ANY_CACHE) | PERF_MEM_S(REMOTE, REMOTE) | snoop;
    if (from.was_modified || from.source > SOURCE_L3)
        return HIT_IN(L3, ANY_CACHE) | snoop;
    return PERF_MEM_S(SNOOP, NONE) | (from.source == SOURCE_L3 ? HIT_IN(L3, L3) : HIT_IN(L2, L2));
}

/* A store retires before its line comes, so only its miss is known. */
static uint64_t level_of(const uint64_t *registers, struct perf_line_source from)
{
    const uint64_t access = registers[IBS_OP_DATA3];

    if (!REG_GET(access, DATA3_MISS) && !from.was_modified)
        return HIT_IN(L1, L1) | PERF_MEM_S(SNOOP, NONE);
    if (!REG_GET(access, DATA3_LOAD) || REG_GET(access, DATA3_PREFETCH))
        return PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVLNUM, L1) |
               PERF_MEM_S(SNOOP, NA);
    return level_of_miss(from, REG_GET(registers[IBS_OP_DATA2], DATA2_REMOTE));
}

static uint64_t translation_of(uint64_t access)
{
    if (!REG_GET(access, DATA3_L1_TLB_MISS))
        return PERF_MEM_S(TLB, L1) | PERF_MEM_S(TLB, HIT);
    return PERF_MEM_S(TLB, L2) |
           (REG_GET(access, DATA3_L2_TLB_MISS) ? PERF_MEM_S(TLB, MISS) : PERF_MEM_S(TLB, HIT));
}

static void add_raw(struct perf_sample *sample, const void *bytes, size_t size)
{
    memcpy(sample->raw + sample->raw_size, bytes, size);
    sample->raw_size += (uint32_t)size;
}

/* The raw data are the capabilities, and then the registers in the order of their numbers. */
static struct perf_sample start_sample(const uint64_t *first, size_t count, enum ibs_kind kind)
{
    const uint32_t capabilities = CAPABILITIES | (kind == IBS_ZEN4 ? ZEN4_CAPABILITY : 0);
    struct perf_sample sample = { .ip = first[1], .is_exact = true };

    add_raw(&sample, &capabilities, sizeof capabilities);
    add_raw(&sample, first, count * sizeof *first);
    return sample;
}

struct perf_sample perf_ibs_fetch_sample(const uint64_t *registers, enum ibs_kind kind)
{
    return start_sample(registers + IBS_FETCH_CTL, IBS_OP_CTL - IBS_FETCH_CTL, kind);
}

struct perf_sample perf_ibs_op_sample(const uint64_t *registers, enum ibs_kind kind,
                                      struct perf_line_source from)
{
    const uint64_t access = registers[IBS_OP_DATA3];
    const bool loads = REG_GET(access, DATA3_LOAD);
    struct perf_sample sample =
        start_sample(registers + IBS_OP_CTL, IBS_CONTROL - IBS_OP_CTL, kind);

    add_raw(&sample, &registers[IBS_BRANCH_TARGET], sizeof *registers);
    if (!loads && !REG_GET(access, DATA3_STORE))
        return sample;
    sample.address = registers[IBS_OP_LINEAR];
    sample.physical = registers[IBS_OP_PHYSICAL];
    sample.data_source =
        (loads ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE)) | level_of(registers, from) |
        translation_of(access) |
        (REG_GET(access, DATA3_LOCKED) ? PERF_MEM_S(LOCK, LOCKED) : PERF_MEM_S(LOCK, NA));
    if (loads && REG_GET(access, DATA3_MISS)) {
        sample.latency = (uint32_t)REG_GET(access, DATA3_MISS_LAT);
        sample.retire_latency = (uint16_t)REG_GET(registers[IBS_OP_DATA], DATA_TAG_TO_RET);
    }
    return sample;
}
