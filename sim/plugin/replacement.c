/*
 * A plug-in as a cache's replacement policy. A way's age is kept too, since the engines ask for it.
 *
 * An L1 takes a quick hit only on a way that one of its hints names. So for a policy that ignores
 * repeats, it has one hint for each set: the way of the set's last call, if that was a hit.
 * Functional mode's shortcuts are made from the hints, and go when they do.
 */
#include "plugin/instance.h"

#include "cache/l1.h"

#include <inttypes.h>

static struct tags *tags_of(struct replacement *replacement)
{
    return CONTAINER_OF(replacement, struct tags, replacement);
}

/* A fill moves the set's hint before it is heard of, so the instance keeps a copy. */
static inline void set_last_hit(struct replacement *replacement, uint64_t set, uint64_t way)
{
    struct tags *tags = tags_of(replacement);
    way_hint *last = &((struct instance *)replacement->state)->last_hits[set];

    l1_drop_shortcuts(CONTAINER_OF(tags, struct l1, tags), &tags->ways[*last]);
    *tags_hint_for(tags, ~set) = *last = (way_hint)way;
}

static inline void forget_last_hit(struct replacement *replacement, uint64_t set)
{
    if (replacement->policy.ignores_repeats) /* a spare way, which is always empty */
        set_last_hit(replacement, set, tags_size(tags_of(replacement)));
}

static inline struct pmusim_access access_of(const struct replacement *replacement, bool hit)
{
    const struct instance *instance = replacement->state;

    return instance_access(instance, replacement->by, replacement->key << instance->line_shift,
                           hit);
}

static void hit(struct replacement *replacement, uint64_t set, uint32_t way)
{
    const struct instance *instance = replacement->state;
    struct tags *tags = tags_of(replacement);
    uint64_t index = set * replacement->ways_per_set + way;
    struct pmusim_access access;

    if (replacement->policy.ignores_repeats) {
        if (instance->last_hits[set] == index)
            return;
        set_last_hit(replacement, set, index);
    }
    lru_renew(replacement, &tags->ways[index]);
    access = access_of(replacement, true);
    instance->hooks.hit(instance->state, set, way, &access);
}

static void fill(struct replacement *replacement, uint64_t set, uint32_t way)
{
    const struct instance *instance = replacement->state;
    struct pmusim_access access = access_of(replacement, false);

    forget_last_hit(replacement, set);
    if (instance->hooks.fill)
        instance->hooks.fill(instance->state, set, way, &access);
}

/* The run stops, but this miss still needs a way. */
static NEVER_INLINE uint32_t refuse_victim(const struct replacement *replacement, uint64_t set,
                                           uint32_t way)
{
    struct error fault;

    if (way == PMUSIM_BYPASS)
        (void)bad_input(&fault, "victim() returned PMUSIM_BYPASS, but this cache must hold each "
                                "line that it passes on; see the place's may_bypass");
    else if (way >= replacement->ways_per_set)
        (void)bad_input(&fault,
                        "victim() returned way %" PRIu32 " of set %" PRIu64
                        ", but the ways are 0 to %" PRIu32,
                        way, set, replacement->ways_per_set - 1);
    else
        (void)bad_input(&fault,
                        "victim() returned way %" PRIu32 " of set %" PRIu64
                        ", which is busy; choose one whose busy[way] is false",
                        way, set);
    instance_fail(replacement->state, &fault);
    for (way = 0; replacement->busy[way];)
        way++;
    return way;
}

static uint32_t victim(struct replacement *replacement, uint64_t set)
{
    const struct instance *instance = replacement->state;
    struct pmusim_access access = access_of(replacement, false);
    uint32_t way = instance->hooks.victim(instance->state, set, replacement->busy, &access);

    forget_last_hit(replacement, set);
    if (LIKELY(way < replacement->ways_per_set && !replacement->busy[way]))
        return way;
    return way == PMUSIM_BYPASS && instance->place.may_bypass
               ? NO_VICTIM
               : refuse_victim(replacement, set, way);
}

void instance_replace_in(struct instance *instance, struct tags *tags)
{
    const struct replacement_policy policy = {
        .fill = fill,
        .hit = instance->hooks.hit ? hit : NULL,
        .victim = victim,
        .ignores_repeats = instance->hooks.hit && instance->hooks.ignores_repeats && tags->hints &&
                           tags_size(tags) == (way_hint)tags_size(tags),
    };

    replacement_use(&tags->replacement, &policy, instance->pool);
    tags->replacement.state = instance;
    if (policy.ignores_repeats) {
        tags->hint_mask = tags->set_mask;
        instance->last_hits = POOL_NEW(instance->pool, way_hint, tags->set_mask + 1);
    }
}
