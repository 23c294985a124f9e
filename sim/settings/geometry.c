/* Refuses settings that are each in range but cannot be built together. */
#include "settings/settings.h"

#include "base/bits.h"
#include "base/quantity.h"

#include <inttypes.h>

enum { MOST_LINES = 1 << 22 }; /* in one level, over all its caches; it bounds host memory */

static enum status check_cache(const char *name, const struct cache_settings *cache, uint64_t line,
                               uint64_t copies, struct error *error)
{
    uint64_t set_bytes = cache->ways * line, fitting = set_bytes;

    if (cache->size / line * copies > MOST_LINES)
        return bad_input(error, "%s.size=%s makes %" PRIu64 " lines in all; the limit is %d", name,
                         quantity_format(QUANTITY_BYTES, cache->size).text,
                         cache->size / line * copies, MOST_LINES);
    if (cache->size % set_bytes == 0 && is_power_of_two(cache->size / set_bytes))
        return STATUS_OK;
    while (fitting * 3 / 2 < cache->size)
        fitting *= 2;
    return bad_input(error,
                     "%s.size=%s with %s.ways=%" PRIu64 " and line=%" PRIu64
                     " does not give a power of two of sets; the nearest size that does is %s",
                     name, quantity_format(QUANTITY_BYTES, cache->size).text, name, cache->ways,
                     line, quantity_format(QUANTITY_BYTES, fitting).text);
}

static enum status check_sets(const char *group, const char *entries_key, uint64_t entries,
                              const char *ways_key, uint64_t ways, struct error *error)
{
    if (!entries || (entries % ways == 0 && is_power_of_two(entries / ways)))
        return STATUS_OK;
    return bad_input(
        error, "%s.%s=%" PRIu64 " with %s.%s=%" PRIu64 " does not give a power of two of sets",
        group, entries_key, entries, group, ways_key, ways);
}

static enum status check_tlb(const char *name, const struct tlb_settings *tlb, struct error *error)
{
    TRY(check_sets(name, "l2_entries", tlb->l2_entries, "l2_ways", tlb->l2_ways, error));
    return check_sets(name, "l2_entries_2m", tlb->l2_entries_2m, "l2_ways_2m", tlb->l2_ways_2m,
                      error);
}

static enum status check_ops(const struct settings *settings, struct error *error)
{
#define X(id, name, ...) #name,
    static const char *const names[] = { OP_CLASSES(X) };
#undef X

    for (size_t i = 0; i < CLASS_COUNT; i++)
        if (settings->op[i].pipes && !settings->op[i].latency)
            return bad_input(error, "op.%s.latency=0 needs op.%s.pipes=none: a pipe takes a cycle",
                             names[i], names[i]);
    return STATUS_OK;
}

/* Its window is a set of 64-bit masks. */
static enum status check_jaguar(const struct settings *settings, struct error *error)
{
    const struct core_settings *core = &settings->core;
    const struct {
        const char *key;
        uint64_t value, most;
    } limits[] = {
        { "core.width", core->width, MAX_WIDTH },
        { "core.retire_width", core->retire_width, MAX_WIDTH },
        { "core.window", core->window, MAX_WINDOW },
        { "core.alu_scheduler", core->alu_scheduler, MAX_WINDOW },
        { "core.agu_scheduler", core->agu_scheduler, MAX_WINDOW },
        { "core.fp_scheduler", core->fp_scheduler, MAX_WINDOW },
        { "core.load_queue", core->load_queue, MAX_WINDOW },
        { "core.store_queue", core->store_queue, MAX_STORE_QUEUE },
    };

    for (size_t i = 0; i < ARRAY_LEN(limits); i++)
        if (limits[i].value > limits[i].most)
            return bad_input(error,
                             "%s=%" PRIu64 " is more than the jaguar engine's %" PRIu64
                             "; core.engine=wide allows it",
                             limits[i].key, limits[i].value, limits[i].most);
    return STATUS_OK;
}

static enum status check_l3(const struct settings *settings, struct error *error)
{
    const struct machine_settings *machine = &settings->machine;
    struct cache_settings l3 = { .size = settings->l3.size, .ways = settings->l3.ways };

    if (has_memory_l3(settings) && settings->l3.prefetcher)
        return bad_input(error, "l3.prefetcher needs l3.placement=cluster: a slice at a memory "
                                "controller has only some of each page's lines");
    if (has_memory_l3(settings))
        return check_cache("l3", &l3, machine->line, machine->nodes * settings->mem.controllers,
                           error);
    if (!cluster_count(settings))
        return STATUS_OK;
    if (cluster_count(settings) > 1 && machine->cores_per_l3 % machine->cores_per_l2)
        return bad_input(error,
                         "cores_per_l3=%" PRIu64 " must be a multiple of cores_per_l2=%" PRIu64,
                         machine->cores_per_l3, machine->cores_per_l2);
    if (settings->l3.hit_latency < settings->l2.latency + 2)
        return bad_input(
            error, "l3.hit_latency=%" PRIu64 " must be at least 2 more than l2.latency=%" PRIu64,
            settings->l3.hit_latency, settings->l2.latency);
    if (settings->l3.hit_latency < settings->l2.latency + 2 + settings->l3.spread / 2)
        return bad_input(error,
                         "l3.spread=%" PRIu64 " around l3.hit_latency=%" PRIu64
                         " must leave 2 more than l2.latency=%" PRIu64,
                         settings->l3.spread, settings->l3.hit_latency, settings->l2.latency);
    return check_cache("l3", &l3, machine->line, cluster_count(settings), error);
}

enum status settings_check(const struct settings *settings, struct error *error)
{
    const struct machine_settings *machine = &settings->machine;
    uint64_t l2_count = (machine->cores + machine->cores_per_l2 - 1) / machine->cores_per_l2;

    TRY(check_cache("l1i", &settings->l1i_cache, machine->line, machine->cores, error));
    TRY(check_cache("l1d", &settings->l1d_cache, machine->line, machine->cores, error));
    TRY(check_cache("l2", &settings->l2_cache, machine->line, l2_count, error));
    TRY(check_l3(settings, error));
    TRY(check_tlb("itlb", &settings->itlb, error));
    TRY(check_tlb("dtlb", &settings->dtlb, error));
    TRY(check_sets("branch", "btb_entries", settings->branch.btb_entries, "btb_ways",
                   settings->branch.btb_ways, error));
    TRY(check_sets("fetch", "op_cache_entries", settings->fetch.op_cache_entries, "op_cache_ways",
                   settings->fetch.op_cache_ways, error));
    if (settings->core.engine == ENGINE_JAGUAR)
        TRY(check_jaguar(settings, error));
    if (settings->l2.latency < settings->l1d.latency + 2)
        return bad_input(error,
                         "l2.latency=%" PRIu64 " must be at least 2 more than l1d.latency=%" PRIu64,
                         settings->l2.latency, settings->l1d.latency);
    return check_ops(settings, error);
}
