#include "perf/sources.h"

#include "base/text.h"
#include "pmu/banks/banks.h"

#include <errno.h>
#include <time.h>

enum { SHORTEST_CLOCK_PERIOD = 10000 }; /* nanoseconds */
enum { IBS_PERIOD_UNIT = 16, SHORTEST_IBS_OP_PERIOD = 144 };

struct perf_hardware perf_hardware_of(const struct wiring *wiring)
{
    const struct measurement *measurement = wiring->measurement;
    const struct bank_type *own = own_bank(&measurement->banks);
    struct core *core = core_at(wiring, 0);
    /* A program is never shown a P6, and has to find the bank that its CPUID promises. */
    const struct bank_type *type = own == &p6_bank ? &amd_bank : own;

    return (struct perf_hardware){ .bank = monitor_bank(&core->monitor, type),
                                   .type = type,
                                   .ibs = own->ibs,
                                   .cores = wiring->core_count,
                                   .hertz = core->settings.machine.clock,
                                   .page_size = core->page_mask + 1,
                                   .rotation = measurement->mux_interval,
                                   .clock = measurement->core_clock,
                                   .is_timed = measurement->has & TIMING };
}

bool perf_can_count(const struct perf_hardware *hardware, uint64_t selector)
{
    const struct selection selection = selector_decode(selector | SEL_RINGS);
    struct signal signal;

    return request_counters(hardware->type, selector) &&
           !bank_compile(hardware->bank, &selection, &signal) &&
           !bank_why_unknown(hardware->bank, signal.needs);
}

static int use_bank(const struct perf_hardware *hardware, uint64_t selector,
                    struct perf_source *source)
{
    if (!selector || !perf_can_count(hardware, selector))
        return -ENOENT;
    *source = (struct perf_source){
        .unit = UNIT_BANK,
        .selector = selector,
        .counters = request_counters(hardware->type, selector),
        .shortest = 1,
        .longest = hardware->type->longest_period,
        .counts_cycles = selector == bank_generic_selector(hardware->type, "cycles"),
    };
    return 0;
}

static int find_generic(const struct perf_hardware *hardware, uint32_t config,
                        struct perf_source *source)
{
    static const char *const names[PERF_COUNT_HW_MAX] = {
        [PERF_COUNT_HW_CPU_CYCLES] = "cycles",
        [PERF_COUNT_HW_INSTRUCTIONS] = "instructions",
        [PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
        [PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
        [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "branches",
        [PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
        [PERF_COUNT_HW_BUS_CYCLES] = "bus-cycles",
        [PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stalled-cycles-frontend",
        [PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stalled-cycles-backend",
        [PERF_COUNT_HW_REF_CPU_CYCLES] = "ref-cycles",
    };

    if (config >= ARRAY_LEN(names) || !names[config])
        return -EINVAL;
    return use_bank(hardware, bank_generic_selector(hardware->type, names[config]), source);
}

/* Nothing stores to these three, and only the L1I of them has prefetches. */
static bool is_senseless(uint8_t cache, uint8_t operation)
{
    if (cache == PERF_COUNT_HW_CACHE_L1I)
        return operation == PERF_COUNT_HW_CACHE_OP_WRITE;
    return (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU) &&
           operation != PERF_COUNT_HW_CACHE_OP_READ;
}

/* The config is a byte each for the cache, the operation and the result. */
static int find_cache(const struct perf_hardware *hardware, uint32_t config,
                      struct perf_source *source)
{
    static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
                                          "iTLB",      "branch",    "node" };
    static const char *const outcomes[][2] = { { "loads", "load-misses" },
                                               { "stores", "store-misses" },
                                               { "prefetches", "prefetch-misses" } };
    const uint8_t cache = (uint8_t)config, operation = (uint8_t)(config >> 8);
    const uint8_t result = (uint8_t)(config >> 16);
    char name[32] = "";

    if (cache >= ARRAY_LEN(caches) || operation >= ARRAY_LEN(outcomes) ||
        result >= ARRAY_LEN(*outcomes) || is_senseless(cache, operation))
        return -EINVAL;
    TEXT_APPEND(name, "%s-%s", caches[cache], outcomes[operation][result]);
    return use_bank(hardware, bank_generic_selector(hardware->type, name), source);
}

static struct perf_source ibs_source(enum source_unit unit, uint64_t flags)
{
    const bool is_op = unit == UNIT_IBS_OP;

    return (struct perf_source){
        .unit = unit,
        .selector = flags,
        .shortest = is_op ? SHORTEST_IBS_OP_PERIOD : IBS_PERIOD_UNIT,
        .longest = bit(is_op ? IBS_OP_COUNTER_BITS : IBS_FETCH_COUNTER_BITS) - IBS_PERIOD_UNIT,
        .counts_cycles = is_op && !REG_GET(flags, OP_CTL_CNT_CTL),
    };
}

static int find_ibs(const struct perf_hardware *hardware, struct perf_event_attr *attr,
                    struct perf_source *source)
{
    const bool is_op = attr->type == PERF_TYPE_IBS_OP, has_filter = hardware->ibs == IBS_ZEN4;
    const uint64_t flags =
        is_op ? REG_MASK(OP_CTL_CNT_CTL) | REG_MAKE(OP_CTL_L3_MISSES_ONLY, has_filter)
              : REG_MASK(FETCH_RAND_EN) | REG_MAKE(FETCH_L3_MISSES_ONLY, has_filter);
    const uint64_t period = REG_GET(attr->config, OP_CTL_MAX_CNT) * IBS_PERIOD_UNIT;

    if (!hardware->is_timed)
        return -ENOENT;
    if (attr->config & ~(flags | REG_MASK(OP_CTL_MAX_CNT)) || !period == !attr->sample_period)
        return -EINVAL;
    attr->sample_period |= period;
    *source = ibs_source(is_op ? UNIT_IBS_OP : UNIT_IBS_FETCH, attr->config & flags);
    return 0;
}

static int find_raw(const struct perf_hardware *hardware, const struct perf_event_attr *attr,
                    struct perf_source *source)
{
    const unsigned codes = hardware->type->has_short_codes ? LARGEST_P6_CODE : LARGEST_AMD_CODE;
    const uint64_t honoured = selector_for(codes, FULL_UMASK) | SEL_THRESHOLD | REG_MASK(SEL_EDGE);

    if (!attr->config2)
        return use_bank(hardware, (attr->config & honoured) | REG_MASK(SEL_EN), source);
    if (!hardware->is_timed || attr->config2 > MEMORY_STORES || !attr->sample_period)
        return -ENOENT;
    *source = ibs_source(UNIT_IBS_OP, REG_MASK(OP_CTL_CNT_CTL));
    source->only_accesses = attr->config2 == MEMORY_LOADS ? PERF_MEM_OP_LOAD : PERF_MEM_OP_STORE;
    source->least_latency = attr->config1;
    return 0;
}

static int find_software(const struct perf_hardware *hardware, uint64_t config,
                         struct perf_source *source)
{
    *source = (struct perf_source){
        .unit = UNIT_SOFTWARE, .selector = config, .shortest = 1, .longest = INT64_MAX
    };
    switch (config) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK:
        source->unit = UNIT_CLOCK;
        source->counts_cycles = true;
        source->shortest = cycle_at_time(&hardware->clock, SHORTEST_CLOCK_PERIOD * UINT64_C(1000));
        return hardware->is_timed ? 0 : -ENOENT;
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        source->selector = PERF_COUNT_SW_PAGE_FAULTS;
        return 0;
    case PERF_COUNT_SW_PAGE_FAULTS:
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
    case PERF_COUNT_SW_CPU_MIGRATIONS:
    case PERF_COUNT_SW_ALIGNMENT_FAULTS: /* x86 has none of these two */
    case PERF_COUNT_SW_EMULATION_FAULTS:
    case PERF_COUNT_SW_DUMMY:
        return 0;
    default:
        return -ENOENT;
    }
}

static int find_by_type(const struct perf_hardware *hardware, struct perf_event_attr *attr,
                        struct perf_source *source)
{
    const uint64_t unit = attr->config >> 32; /* which a generic event may name */

    switch (attr->type) {
    case PERF_TYPE_HARDWARE:
    case PERF_TYPE_HW_CACHE:
        if (unit && unit != PERF_TYPE_RAW)
            return -ENOENT;
        return (attr->type == PERF_TYPE_HARDWARE ? find_generic : find_cache)(
            hardware, (uint32_t)attr->config, source);
    case PERF_TYPE_RAW:
        return find_raw(hardware, attr, source);
    case PERF_TYPE_SOFTWARE:
        return find_software(hardware, attr->config, source);
    case PERF_TYPE_IBS_OP:
    case PERF_TYPE_IBS_FETCH:
        return find_ibs(hardware, attr, source);
    default:
        return -ENOENT;
    }
}

static bool is_known_clock(int clock)
{
    return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_REALTIME ||
           clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
}

static bool is_malformed(const struct perf_event_attr *attr)
{
    return attr->__reserved_1 || attr->__reserved_2 || attr->sample_type >= PERF_SAMPLE_MAX ||
           attr->read_format >= (uint64_t)2 * PERF_FORMAT_LOST_RECORDS ||
           (attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE) == PERF_SAMPLE_WEIGHT_TYPE ||
           attr->sample_period > (attr->freq ? PERF_MOST_SAMPLE_RATE : INT64_MAX) ||
           (attr->inherit ? attr->sample_type & PERF_SAMPLE_READ : attr->inherit_thread) ||
           (attr->remove_on_exec && attr->enable_on_exec) ||
           (attr->use_clockid && !is_known_clock(attr->clockid));
}

int perf_find_source(const struct perf_hardware *hardware, struct perf_event_attr *attr,
                     struct perf_source *source)
{
    int error;

    if (is_malformed(attr) || attr->sigtrap) /* as before Linux 5.13 */
        return -EINVAL;
    if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && attr->sample_max_stack > PERF_MAX_STACK_DEPTH)
        return -EOVERFLOW;
    if ((error = find_by_type(hardware, attr, source)))
        return error;
    if (attr->sample_type & ~(uint64_t)PERF_SAMPLE_FIELDS || attr->aux_output)
        return -EOPNOTSUPP;
    /* A recording has no kernel and no guest, so these would read 0. */
    if (source->unit != UNIT_SOFTWARE && (attr->exclude_user || attr->exclude_host))
        return -EOPNOTSUPP;
    if (source->unit == UNIT_BANK)
        source->selector |= REG_MASK(SEL_USR) | REG_MAKE(SEL_OS, !attr->exclude_kernel) |
                            REG_MAKE(SEL_INT, attr->sample_period != 0);
    return 0;
}
