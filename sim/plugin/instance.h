/* A plug-in's policy at work in one cache or core, and what joins it to the hooks of sim/policy. */
#ifndef PMUSIM_PLUGIN_INSTANCE_H
#define PMUSIM_PLUGIN_INSTANCE_H

#include "cache/pages.h"
#include "pmu/monitor.h"
#include "policy/predictor.h"
#include "policy/prefetch.h"
#include "settings/plugin_settings.h"

struct instance {
    struct pmusim_policy hooks; /* a copy, which saves a load in each call */
    void *state;
    struct pmusim_place place;
    struct candidate chosen;
    struct monitor *monitor; /* of the unit that it is in */
    struct pool *pool;
    unsigned line_shift;
    struct instance *next; /* of the machine's that have started */

    union {
        way_hint *last_hits; /* of each set, for a replacement policy that ignores repeats */
        struct prediction_policy built_in; /* a predictor's, for what it leaves out */
        struct {
            const struct page_map *pages; /* if the prefetcher sees virtual addresses; or NULL */
            bool translates;              /* its cache does not do that for it */
        };
    };
};

/* Fill in `chosen`, `monitor`, `pool`, and the place's index, seed and geometry first. */
enum status instance_start(struct instance *instance, const struct settings *settings,
                           struct error *error);

/* Stops the run, for a plug-in's fault. */
void instance_fail(const struct instance *instance, struct error *fault);

void instance_replace_in(struct instance *instance, struct tags *tags);
void instance_prefetch_for(struct instance *instance, struct prefetch_policy *policy);
void instance_predict_for(struct instance *instance, struct predictor *predictor);

static inline uint64_t instance_cycle(const struct instance *instance)
{
    const struct unit *unit = instance->monitor->unit;

    if (unit->fabric->pace == PACE_INSTANT)
        return 0;
    if (LIKELY(instance->place.level != PMUSIM_L3))
        return unit->now;
    return cycle_at_time(&instance->monitor->measurement->core_clock,
                         time_of_cycle(&unit->clock, unit->now));
}

static inline enum pmusim_reason reason_of(struct requester by)
{
    if (by.kind == MESSAGE_EVICT)
        return PMUSIM_FOR_VICTIM;
    if (by.cause != CAUSE_DEMAND)
        return PMUSIM_FOR_PREFETCH;
    if (by.port != PORT_DATA)
        return by.port == PORT_CODE ? PMUSIM_FOR_FETCH : PMUSIM_FOR_WALK;
    return by.kind == MESSAGE_READ_EXCLUSIVE ? PMUSIM_FOR_STORE : PMUSIM_FOR_LOAD;
}

static inline struct pmusim_access instance_access(const struct instance *instance,
                                                   struct requester by, uint64_t address, bool hit)
{
    return (struct pmusim_access){
        .pc = by.pc & low_bits(ADDRESS_BITS),
        .address = address,
        .cycle = instance_cycle(instance),
        .core = instance->place.level <= PMUSIM_L1D ? instance->place.index : by.core,
        .reason = reason_of(by),
        .hit = hit,
    };
}

#endif
