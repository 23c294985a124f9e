#include "profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_same_module(const struct trace_module *a, const struct trace_module *b)
{
    return a->start == b->start && a->end == b->end && a->bias == b->bias &&
           !strcmp(a->path, b->path) && !strcmp(a->build_id, b->build_id);
}

/* Whether each address means the same instruction in both. */
static bool have_same_code(const struct trace *one, const struct trace *other)
{
    struct trace_origin a = trace_origin(one), b = trace_origin(other);
    bool is_same = a.module_count && a.module_count == b.module_count && !one->live &&
                   !one->relocation && !other->live &&
                   (!(a.symbol_count + b.symbol_count) || !strcmp(one->path, other->path));

    for (size_t i = 0; is_same && i < a.module_count; i++)
        is_same = is_same_module(&a.modules[i], &b.modules[i]);
    return is_same;
}

static void attach_parts(struct observer *self, struct observer_set *set)
{
    struct stacks *stacks = profile_of(self)->stacks;

    observer_set_attach(set, &profile_of(self)->heap.observer);
    if (stacks) {
        observer_set_attach(set, &stacks->observer);
        set->calls = &stacks->follower;
    }
}

struct profile *profile_new(const struct settings *settings, const struct page_map *pages,
                            struct trace *const *traces, size_t trace_count,
                            struct monitor *const *monitors, unsigned monitor_count,
                            struct pool *pool)
{
    struct profile *profile = POOL_NEW(pool, struct profile, 1);

    if (!profile || !(profile->pool = POOL_NEW(pool, struct pool, 1)))
        return NULL;
    profile->settings = settings->profile;
    profile->monitors = monitors;
    profile->monitor_count = monitor_count;
    profile->traces = traces;
    profile->trace_count = trace_count;
    profile->pages = *pages;
    profile->line_shift = lowest_bit(settings->machine.line);
    profile->core_count = (unsigned)settings->machine.cores;
    for (size_t process = 0; process < trace_count; process++) {
        uint8_t *first = &profile->sites.alike[process];

        while (*first < process && !have_same_code(traces[*first], traces[process]))
            ++*first;
    }
    sites_init(&profile->sites, settings->profile.sites, trace_count, profile->pool);
    profile->stacks = stacks_new(settings, &profile->sites, traces, trace_count, profile->pool);
    profile->observer.on_attach = attach_parts;
    execution_start(profile);
    misses_start(profile, settings);
    samples_start(profile);
    heap_start(profile);
    profile_load_modules(profile);
    pool->exhausted |= profile->pool->exhausted;
    return profile;
}

void profile_load_modules(struct profile *profile)
{
    if (profile->stacks)
        stacks_load_modules(profile->stacks, profile->traces, profile->trace_count);
    variables_load(&profile->variables, profile->traces, profile->trace_count, profile->pool);
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    for (unsigned core = 0; core < profile->core_count; core++)
        miss_history_free(profile->cores[core].history);
    for (size_t i = 0; i < profile->series.count; i++)
        map_free(&profile->series.items[i].samples);
    free(profile->series.items);
    free(profile->uses.items);
    free(profile->to_quote.items);
    variables_free(&profile->variables);
    allocations_close(profile);
    stacks_free(profile->stacks);
    sites_free(&profile->sites);
    pool_free(profile->pool);
}

static int by_key(const void *key, const void *element)
{
    return compare_u64(*(const uint64_t *)key, ((const struct place *)element)->key);
}

const struct place *profile_place(const struct profile *profile, uint64_t key)
{
    key = shared_key(&profile->sites, key);
    return bsearch(&key, profile->places, profile->sites.list.count, sizeof(struct place), by_key);
}

void profile_quote(struct profile *profile, const struct place *place)
{
    if (place->file && place->line)
        profile->pool->exhausted |= !LIST_ADD(profile->to_quote, place);
}

static void locate_sites(struct profile *profile)
{
    const struct map_entry *order = sites_finish(&profile->sites, profile->pool);
    size_t count = profile->sites.list.count, end = 0;

    profile->places = POOL_NEW(profile->pool, struct place, count);
    for (size_t process = 0; order && profile->places && process < profile->trace_count;
         process++) {
        size_t first = end;

        for (; end < count && order[end].key >> PROCESS_SHIFT == process; end++)
            profile->places[end] =
                (struct place){ .key = order[end].key,
                                .site = &profile->sites.list.items[order[end].value] };
        places_locate(profile->places + first, end - first, profile->traces[process],
                      profile->settings.system_lines, profile->pool);
    }
}

/* What the units' statistics say that the profile should add up to. */
struct expected {
    struct site total;
    uint64_t counted, modelled; /* a bit for each count that some unit keeps, and that none lacks */
};

static struct expected add_up_monitors(const struct profile *profile)
{
    struct expected expected = { .modelled = low_bits(SITE_COUNT) };

    for (unsigned i = 0; i < profile->monitor_count; i++) {
        struct monitor *monitor = profile->monitors[i];
        const uint64_t *values = monitor_measure(monitor);

        for (unsigned stat = 0; stat < monitor->set->count; stat++) {
            enum site_count found = site_count_named(monitor->set->stats[stat].name);

            if (found == SITE_COUNT)
                continue;
            expected.total.counts[found] += values[stat];
            expected.counted |= bit(found);
            if (why_not_modelled(monitor->set->stats[stat].needs, monitor->has))
                expected.modelled &= ~bit(found);
        }
    }
    return expected;
}

static enum status check_memory(const struct profile *profile, struct error *error)
{
    return profile->pool->exhausted || profile->sites.exhausted ? out_of_memory(error) : STATUS_OK;
}

enum status profile_finish(struct profile *profile, struct sink *sink, struct error *error)
{
    struct expected expected = add_up_monitors(profile);
    struct site total = { 0 };
    uint64_t wanted = expected.modelled;

    profile->sink = sink;
    samples_gather(profile);
    sharing_gather(profile);
    allocations_gather(profile);
    callers_gather(profile);
    locate_sites(profile);
    TRY(check_memory(profile, error));

    if (profile->monitors[0]->measurement->observers->is_weighted)
        profile_fit(profile, &expected.total, expected.counted);
    for (size_t i = 0; i < profile->sites.list.count; i++)
        site_add(&total, &profile->sites.list.items[i]);
    FOR_EACH_BIT (count, expected.counted)
        TRY(check_identity(site_count_names[count], "the profile's sum = the total",
                           total.counts[count], expected.total.counts[count], error));
    if (profile->sites.dropped_bits)
        trace_add_notice(
            profile->traces[0],
            "the run has more instruction addresses than profile.sites, so its profile "
            "tells them apart only to %" PRIu64 " bytes",
            profile->sites.dropped_bits + 1);

    variables_store(&profile->variables, wanted, profile->sink, profile->pool);
    allocations_store(profile, wanted);
    sharing_store(profile);
    samples_store(profile, wanted);
    callers_store(profile, &total, wanted);
    listing_store(profile, &total, wanted);
    code_store(profile, &total, wanted);
    source_store(profile);
    return check_memory(profile, error);
}
