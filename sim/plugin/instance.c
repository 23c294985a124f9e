#include "plugin/instance.h"

#include "base/text.h"

static void *allocate(const struct pmusim_place *place, size_t count, size_t size)
{
    return pool_alloc(CONTAINER_OF(place, const struct instance, place)->pool, count,
                      max_u64(size, 1));
}

static enum status locate(const struct instance *instance, struct error *error)
{
    return error_locate(error, "%s: %s=%s, in %s", instance->chosen.policy->file->path,
                        instance->chosen.slot->key, instance->hooks.name, instance->monitor->name);
}

void instance_fail(const struct instance *instance, struct error *fault)
{
    (void)locate(instance, fault);
    fabric_fail(instance->monitor->unit->fabric, fault);
}

static const uint64_t *gather_settings(const struct instance *instance,
                                       const struct settings *settings)
{
    unsigned count = instance->chosen.policy->setting_count;
    uint64_t *values = POOL_NEW(instance->pool, uint64_t, count + 1);

    for (unsigned i = 0; values && i < count; i++)
        values[i] = plugin_setting_number(
            settings, (struct plugin_setting){ instance->chosen, &instance->hooks.settings[i] });
    return values;
}

static uint64_t *add_statistics(const struct instance *instance)
{
    static const unsigned needs[PLUGIN_LEVELS] = { [PMUSIM_L1I] = PCS,
                                                   [PMUSIM_L1D] = ACCESSES,
                                                   [PMUSIM_L2] = ACCESSES,
                                                   [PMUSIM_L3] = ACCESSES,
                                                   [PMUSIM_BRANCH] = BRANCHES };
    unsigned count = instance->chosen.policy->statistic_count;
    struct stat_info *rows = POOL_NEW(instance->pool, struct stat_info, count + 1);
    uint64_t *values = POOL_NEW(instance->pool, uint64_t, count + 1);

    for (unsigned i = 0; rows && i < count; i++) {
        const struct pmusim_policy_statistic *stat = &instance->hooks.statistics[i];

        rows[i] = (struct stat_info){ pool_printf(instance->pool, "%s",
                                                  candidate_key(instance->chosen, stat->name).text),
                                      stat->unit, needs[instance->place.level], stat->meaning };
    }
    if (!instance->pool->exhausted)
        monitor_add_statistics(instance->monitor, rows, values, count);
    return values;
}

enum status instance_start(struct instance *instance, const struct settings *settings,
                           struct error *error)
{
    struct pmusim_place *place = &instance->place;
    const char *refusal;

    instance->hooks = *instance->chosen.policy->declared;
    instance->line_shift = lowest_bit(settings->machine.line);
    instance->state = pool_alloc(instance->pool, 1, max_u64(instance->hooks.state_size, 1));
    place->level = instance->chosen.slot->level;
    place->cores = (uint32_t)settings->machine.cores;
    place->line_size = (uint32_t)settings->machine.line;
    place->page_size = bit(page_map_make(&settings->page, 0).page_shift);
    place->settings = gather_settings(instance, settings);
    place->statistics = add_statistics(instance);
    place->allocate = allocate;
    if (instance->pool->exhausted)
        return out_of_memory(error);
    refusal = instance->hooks.start ? instance->hooks.start(instance->state, place) : NULL;
    if (!refusal)
        return STATUS_OK;
    error_set(error, instance->pool->exhausted ? STATUS_FAILED : STATUS_BAD_INPUT, "%s", refusal);
    return locate(instance, error);
}
