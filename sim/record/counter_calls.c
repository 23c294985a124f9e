#include "record/counter_calls.h"

#include "base/text.h"
#include "pmu/banks/banks.h"
#include "pmu/monitor.h"
#include "record/wire.h"

struct counter_call call_to_configure(const uint64_t *words)
{
    static const struct counter_call by_bank[] = {
        [BANK_CORE] = { .directive.directive = DIRECTIVE_PMCS, .label = "ConfigurePMCs" },
        [BANK_NB] = { .directive.directive = DIRECTIVE_NBPMCS, .label = "ConfigureNBPMCs" },
        [BANK_L2I] = { .directive.directive = DIRECTIVE_L2IPMCS, .label = "ConfigureL2IPMCs" },
    };
    struct counter_call call = by_bank[words[0]];

    call.directive.flags = OP_DIRECTIVE;
    call.directive.operand = words[1] | words[2] << 32;
    call.directive.value = words[3] | words[4] << 32;
    return call;
}

/* By its MSR, since RDPMC 0 to 3 may be the P6 bank's. An index that no bank has faults. */
struct counter_call call_to_read(uint32_t index)
{
    static const struct bank_type *const banks[] = { &amd_bank, &nb_bank, &l2i_bank };
    struct counter_call call = {
        .directive = { .flags = OP_DIRECTIVE, .directive = DIRECTIVE_RDPMC, .operand = index },
        .label = "GetPMCValue",
        .reads = true,
    };

    for (size_t i = 0; i < ARRAY_LEN(banks); i++) {
        if (index - banks[i]->first_rdpmc < banks[i]->counters.count) {
            call.directive.directive = DIRECTIVE_RDMSR;
            call.directive.operand = msr_at(&banks[i]->counters, index - banks[i]->first_rdpmc);
            TEXT_APPEND(call.label, "(%u)", index);
        }
    }
    return call;
}
