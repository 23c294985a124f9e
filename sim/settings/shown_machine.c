#include "settings/shown_machine.h"

#include "base/bits.h"
#include "base/text.h"
#include "settings/forms_choice.h"

#include <inttypes.h>

/* That of a processor with the machine's bank. A P6 could not run the program. */
static const uint32_t signatures[OWN_BANK_COUNT] = {
    [OWN_BANK_p6] = JAGUAR_SIGNATURE, [OWN_BANK_amd] = JAGUAR_SIGNATURE, [OWN_BANK_zen2] = 0x870f10,
    [OWN_BANK_zen3] = 0xa20f10,       [OWN_BANK_zen4] = 0xa60f12,        [OWN_BANK_zen5] = 0xb40f40,
    [OWN_BANK_skylake] = 0x506e3,     [OWN_BANK_goldencove] = 0x806f8,
};

struct shown_machine shown_machine_of(const struct settings *settings)
{
    const struct machine_settings *machine = &settings->machine;
    struct shown_cache l3 = { settings->l3.size * settings->mem.controllers, settings->l3.ways,
                              machine->cores / machine->nodes };

    if (cluster_count(settings)) {
        l3.size = settings->l3.size;
        l3.sharers = min_u64(machine->cores_per_l3, machine->cores);
    }
    return (struct shown_machine){
        .cores = machine->cores,
        .line = machine->line,
        .megahertz = machine->clock / MHZ,
        .is_newer = !has_jaguar_forms(settings),
        .caches = {
            [SHOWN_L1D] = { settings->l1d_cache.size, settings->l1d_cache.ways, 1 },
            [SHOWN_L1I] = { settings->l1i_cache.size, settings->l1i_cache.ways, 1 },
            [SHOWN_L2] = { settings->l2_cache.size, settings->l2_cache.ways, machine->cores_per_l2 },
            [SHOWN_L3] = l3,
        },
        .signature = signatures[settings->pmu.bank],
    };
}

struct shown_text shown_machine_describe(struct shown_machine shown)
{
    static const char *const names[SHOWN_LEVELS] = { "L1d", "L1i", "L2", "L3" };
    struct shown_text words = { "" };

    TEXT_APPEND(words.text, "%" PRIu64 " CPU%s", shown.cores, shown.cores == 1 ? "" : "s");
    for (unsigned level = 0; level < SHOWN_LEVELS; level++) {
        const struct shown_cache *cache = &shown.caches[level];

        if (cache->size)
            TEXT_APPEND(words.text, ", %s %" PRIu64 "K", names[level], cache->size / KIB);
        if (cache->size && cache->sharers > 1)
            TEXT_APPEND(words.text, " for each %" PRIu64, cache->sharers);
    }
    return words;
}
