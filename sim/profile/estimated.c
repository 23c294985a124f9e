/* What only a sampled run needs of its profile: joining those of its parts, and scaling it. */
#include "profile/profile.h"

#include <stdlib.h>

#define UNMAPPED UINT32_MAX

static bool is_kernel_work(enum site_count count)
{
    return count == SITE_syscalls || count == SITE_page_faults || count == SITE_kernel_cycles;
}

static void take_in_sites(struct sites *sites, struct sites *later)
{
    for (struct hot_site *hot = later->hot; hot < later->hot + later->hot_count; hot++)
        if (hot->ops)
            sites_write_back(later, hot, hot->ops, 0);
    for (size_t i = 0; i < later->list.count; i++) {
        struct site site = later->list.items[i];

        for (unsigned count = 0; count < SITE_COUNT; count++)
            site.counts[count] *= !is_kernel_work(count);
        site_add(sites_at(sites, site.key), &site);
    }
    sites->exhausted |= later->exhausted;
}

static void take_in_variable(struct variable *variable, const struct variable *later,
                             struct pool *pool)
{
    if (later->counts && !variable->counts)
        variable->counts = POOL_NEW(pool, uint64_t, SITE_COUNT);
    for (unsigned count = 0; later->counts && variable->counts && count < SITE_COUNT; count++)
        variable->counts[count] += later->counts[count];
}

/* An anchor's parent is found after it, so the numbers give no order to go by. */
static uint32_t map_context(struct contexts *contexts, const struct contexts *later, uint32_t *map,
                            uint32_t index)
{
    const struct context *context = &later->items[index];
    uint32_t parent;

    if (map[index] != UNMAPPED)
        return map[index];
    parent = map_context(contexts, later, map, context->parent);
    if (context->routine != NO_ROUTINE)
        return map[index] = contexts_child(contexts, parent, context->pc, context->routine);
    map[index] = contexts_new_anchor(contexts);
    if (map[index] != ROOT_CONTEXT) {
        contexts->items[map[index]].parent = parent;
        contexts->items[map[index]].pc = context->pc;
    }
    return map[index];
}

/* Returns what each context became, which the caller frees. NULL when out of memory. */
static uint32_t *take_in_contexts(struct contexts *contexts, const struct contexts *later)
{
    uint32_t *map = calloc(later->count, sizeof *map);

    for (uint32_t i = ROOT_CONTEXT + 1; map && i < later->count; i++)
        map[i] = UNMAPPED;
    for (uint32_t i = 0; map && i < later->count; i++) {
        uint32_t own = map_context(contexts, later, map, i);

        contexts->items[own].calls += later->items[i].calls;
        for (unsigned count = 0; count < SITE_COUNT; count++) {
            if (later->counts[count][i] && !is_kernel_work(count))
                contexts->counts[count][own] += later->counts[count][i];
            if (later->has_thinned && later->moved[count][i] && !is_kernel_work(count))
                contexts->moved[count][own] += later->moved[count][i];
        }
    }
    contexts->has_thinned |= later->has_thinned;
    contexts->has_mixed_calls |= later->has_mixed_calls;
    contexts->has_shortened |= later->has_shortened;
    return map;
}

/* Both have read the same modules and allocations, so they number those alike. */
void profile_take_in(struct profile *profile, struct profile *later)
{
    struct variables *variables = &profile->variables;
    uint32_t *contexts = NULL;

    heap_settle(later);
    take_in_sites(&profile->sites, &later->sites);
    for (size_t i = 0; i < min_u64(variables->list.count, later->variables.list.count); i++)
        take_in_variable(&variables->list.items[i], &later->variables.list.items[i], profile->pool);
    take_in_variable(&variables->elsewhere, &later->variables.elsewhere, profile->pool);
    if (profile->stacks) {
        contexts =
            take_in_contexts(&profile->stacks->space.contexts, &later->stacks->space.contexts);
        profile->pool->exhausted |= !contexts;
    }
    for (size_t i = 0; i < later->heap.uses.count; i++) {
        struct heap_use use = later->heap.uses.items[i];

        use.context = contexts ? contexts[use.context] : ROOT_CONTEXT;
        if (use.owner < profile->heap.owners.count)
            heap_take_in_use(profile, &use);
    }
    free(contexts);
    if (profile->stacks)
        stacks_make_room(profile->stacks);
    profile->pool->exhausted |= later->pool->exhausted;
}

/* Scales one count of a series of rows. It rounds their running sum, so no error builds up. */
struct scaling {
    uint64_t from, to, seen, given;
};

static void scale(struct scaling *scaling, uint64_t *count)
{
    scaling->seen += *count;
    *count =
        (uint64_t)((unsigned __int128)scaling->to * scaling->seen / scaling->from) - scaling->given;
    scaling->given += *count;
}

static uint64_t sum_over_sites(const struct sites *sites, enum site_count count)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < sites->list.count; i++)
        sum += sites->list.items[i].counts[count];
    return sum;
}

/* What no site has at all goes by instructions. */
static void scale_sites(struct sites *sites, enum site_count count, struct scaling scaling)
{
    enum site_count guide = scaling.from ? count : SITE_instructions;

    scaling.from = scaling.from ? scaling.from : sum_over_sites(sites, guide);
    for (size_t i = 0; scaling.from && i < sites->list.count; i++) {
        uint64_t *counts = sites->list.items[i].counts, share = counts[guide];

        scale(&scaling, &share);
        if (count < SITE_cycles) /* one of its parts */
            counts[SITE_cycles] += share - counts[count];
        counts[count] = share;
    }
}

static void scale_heap(struct heap *heap, enum site_count count, struct scaling scaling)
{
#define X(name) #name,
    static const char *const names[HEAP_COUNT] = { HEAP_COUNTS(X) };
#undef X

    for (unsigned own = 0; own < HEAP_COUNT; own++)
        for (size_t i = site_count_named(names[own]) == count ? heap->uses.count : 0; i--;)
            scale(&scaling, &heap->uses.items[i].counts[own]);
}

/* The heap divides up what is in no variable, so the two are rounded from the same remainder. */
static void scale_data(struct profile *profile, enum site_count count, struct scaling scaling)
{
    struct variables *variables = &profile->variables;

    for (size_t i = 0; i < variables->list.count; i++)
        if (variables->list.items[i].counts)
            scale(&scaling, &variables->list.items[i].counts[count]);
    scale_heap(&profile->heap, count, scaling);
    if (variables->elsewhere.counts)
        scale(&scaling, &variables->elsewhere.counts[count]);
}

static void scale_count(struct profile *profile, enum site_count count, struct scaling scaling)
{
    scale_sites(&profile->sites, count, scaling);
    if (scaling.from)
        scale_data(profile, count, scaling);
}

void profile_fit(struct profile *profile, const struct site *total, uint64_t counted)
{
    uint64_t classified = 0;

    FOR_EACH_BIT (count, counted & ~bit(SITE_cycles))
        scale_count(profile, count,
                    (struct scaling){ .from = sum_over_sites(&profile->sites, count),
                                      .to = total->counts[count] });
    for (unsigned count = 0; count < SITE_COUNT; count++)
        classified += is_kind_of_miss(count) ? sum_over_sites(&profile->sites, count) : 0;
    for (unsigned count = 0; classified && count < SITE_COUNT; count++)
        if (is_kind_of_miss(count))
            scale_count(
                profile, count,
                (struct scaling){ .from = classified, .to = total->counts[SITE_l1d_misses] });
}
