#include "machine/plugins.h"

#include "plugin/instance.h"
#include "stats/tables.h"

/* The part of a unit that one instance serves. What it lacks is NULL. */
struct part {
    struct monitor *monitor;
    struct tags *tags;
    struct prefetch_policy *prefetching; /* also NULL if it is switched off */
    const struct page_map *pages;        /* if its prefetcher sees virtual addresses */
    struct predictor *predictor;
    struct l1 *l1;
    bool *needs_messages; /* of the L2 that it is, or asks */
    bool may_bypass;
};

static struct part l1_part(struct machine *machine, unsigned index, enum port port)
{
    const struct settings *settings = &machine->settings;
    struct core *core = machine->cores[index];
    struct l1 *l1 = port == PORT_CODE ? &core->l1i : &core->l1d;
    bool prefetches = port == PORT_CODE ? settings->l1i.prefetch : settings->l1d_prefetch.prefetch;

    return (struct part){
        .monitor = &core->monitor,
        .tags = &l1->tags,
        .prefetching = prefetches ? &l1->prefetcher.policy : NULL,
        .pages = port == PORT_CODE || l1->prefetcher.crosses_pages ? &core->dtlb.map : NULL,
        .l1 = l1,
        .needs_messages =
            &machine->l2s[index / settings->machine.cores_per_l2].needs_messages[port],
    };
}

static struct part l2_part(const struct settings *settings, struct l2 *l2)
{
    return (struct part){
        .monitor = &l2->monitor,
        .tags = &l2->tags,
        .prefetching = settings->l2_prefetch.prefetch ? &l2->prefetcher.policy : NULL,
        .pages = l2->prefetcher.crosses_pages ? &l2->pages : NULL,
        .needs_messages = &l2->needs_messages[PORT_DATA],
    };
}

static struct part l3_part(struct machine *machine, unsigned index)
{
    uint64_t controllers = machine->settings.mem.controllers;
    struct controller *slice;

    if (machine->wiring.l3_count)
        return (struct part){ .monitor = &machine->l3s[index].monitor,
                              .tags = &machine->l3s[index].tags,
                              .prefetching = &machine->l3s[index].prefetching,
                              .may_bypass = !machine->l3s[index].is_inclusive };
    slice = &machine->northbridges[index / controllers].controllers[index % controllers];
    return (struct part){ .monitor = &slice->monitor, .tags = &slice->l3, .may_bypass = true };
}

static uint64_t count_parts(const struct machine *machine, enum pmusim_level level)
{
    const struct settings *settings = &machine->settings;

    if (level != PMUSIM_L3)
        return level == PMUSIM_L2 ? machine->wiring.l2_count : machine->wiring.core_count;
    return has_memory_l3(settings) ? settings->machine.nodes * settings->mem.controllers
                                   : machine->wiring.l3_count;
}

static struct part part_at(struct machine *machine, enum pmusim_level level, unsigned index)
{
    switch (level) {
    case PMUSIM_L1I:
    case PMUSIM_L1D:
        return l1_part(machine, index, level == PMUSIM_L1I ? PORT_CODE : PORT_DATA);
    case PMUSIM_L2:
        return l2_part(&machine->settings, &machine->l2s[index]);
    case PMUSIM_L3:
        return l3_part(machine, index);
    default:
        return (struct part){ .monitor = &machine->cores[index]->monitor,
                              .predictor = &machine->cores[index]->predictor };
    }
}

static void attach(struct instance *instance, const struct part *part)
{
    if (part->predictor) {
        instance_predict_for(instance, part->predictor);
    } else if (instance->hooks.kind == PMUSIM_REPLACEMENT) {
        instance_replace_in(instance, part->tags);
    } else {
        instance->pages = part->pages;
        instance->translates = instance->place.level == PMUSIM_L1I;
        instance_prefetch_for(instance, part->prefetching);
        if (part->needs_messages)
            *part->needs_messages = true;
    }
    if (part->l1)
        l1_note_policies(part->l1);
}

static enum status start_one(struct machine *machine, struct candidate chosen, unsigned index,
                             struct error *error)
{
    struct part part = part_at(machine, chosen.slot->level, index);
    uint64_t ordinal = (uint64_t)index * POLICY_SLOTS + (uint64_t)(chosen.slot - policy_slots);
    struct instance *instance;

    if (chosen.slot->kind == PMUSIM_PREFETCHER && !part.prefetching)
        return STATUS_OK;
    if (!(instance = POOL_NEW(&machine->pool, struct instance, 1)))
        return out_of_memory(error);
    *instance = (struct instance){
        .place = { .index = index,
                   .sets = part.tags ? part.tags->set_mask + 1 : 0,
                   .ways = part.tags ? part.tags->ways_per_set : 0,
                   .may_bypass = part.may_bypass,
                   .seed = scramble(scramble(machine->options.seed) + ordinal) },
        .chosen = chosen,
        .monitor = part.monitor,
        .pool = &machine->pool,
        .next = machine->instances,
    };
    TRY(instance_start(instance, &machine->settings, error));
    machine->instances = instance;
    attach(instance, &part);
    return machine->pool.exhausted ? out_of_memory(error) : STATUS_OK;
}

static bool is_chosen(const struct settings *settings, struct candidate candidate)
{
    return chosen_policy(settings, candidate.slot) == candidate.policy;
}

enum status start_plugins(struct machine *machine, struct error *error)
{
    for (const struct policy_slot *slot = policy_slots; slot < policy_slots + POLICY_SLOTS;
         slot++) {
        struct candidate chosen = { chosen_policy(&machine->settings, slot), slot };

        for (unsigned i = 0; chosen.policy && i < count_parts(machine, slot->level); i++)
            TRY(start_one(machine, chosen, i, error));
    }
    return STATUS_OK;
}

void stop_plugins(struct machine *machine)
{
    for (const struct instance *each = machine->instances; each; each = each->next)
        if (each->hooks.stop)
            each->hooks.stop(each->state);
}

void store_plugins(const struct machine *machine)
{
    const struct settings *settings = &machine->settings;
    struct sink *sink = machine->measurement.sink;

    for (struct plugin_setting each = { 0 }; next_plugin_setting(settings, &each);) {
        struct setting_text key = plugin_setting_key(each);
        struct setting_text value = plugin_setting_value(settings, each);

        sink->add_row(sink, &settings_table,
                      (struct value[]){ text_value(key.text), text_value(value.text),
                                        integer_value(plugin_setting_number(settings, each)) });
    }
    for (struct candidate each = { 0 }; next_candidate(settings, &each);)
        if (is_chosen(settings, each))
            sink->add_row(sink, &plugins_table,
                          (struct value[]){ text_value(each.slot->key),
                                            text_value(each.policy->declared->name),
                                            text_value(each.policy->file->path),
                                            text_value(each.policy->file->hash) });
}

void notice_idle_plugins(const struct machine *machine)
{
    const struct settings *settings = &machine->settings;
    const struct trace *trace = machine->workload.threads[0].trace;
    bool is_told_or_used[MAX_PLUGINS] = { false };

    for (struct candidate each = { 0 }; next_candidate(settings, &each);)
        is_told_or_used[each.policy->file - settings->plugins->files] |= is_chosen(settings, each);
    for (struct plugin_setting each = { 0 }; next_plugin_setting(settings, &each);) {
        if (is_chosen(settings, each.of) ||
            plugin_setting_number(settings, each) == each.declared->value)
            continue;
        trace_add_notice(trace, "%s did nothing: %s is not %s", plugin_setting_key(each).text,
                         each.of.slot->key, each.of.policy->declared->name);
    }
    for (struct candidate each = { 0 }; next_candidate(settings, &each);) {
        bool *is_done = &is_told_or_used[each.policy->file - settings->plugins->files];

        if (*is_done || each.slot->level < PMUSIM_L2)
            continue;
        trace_add_notice(trace, "--plugin %s did nothing: no setting chooses it, as %s=%s would",
                         each.policy->file->path, each.slot->key, each.policy->declared->name);
        *is_done = true;
    }
}
