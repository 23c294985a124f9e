#include "settings/plugin_settings.h"

#include "base/quantity.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

_Static_assert(PMUSIM_BRANCH + 1 == PLUGIN_LEVELS, "each level has its own values");

#define SLOT(key, member, level, kind)                                        \
    {                                                                         \
        key, offsetof(struct settings, member), PMUSIM_##level, PMUSIM_##kind \
    }

const struct policy_slot policy_slots[POLICY_SLOTS] = {
    SLOT("branch.predictor", branch.predictor, BRANCH, PREDICTOR),
    SLOT("l1i.replacement", l1i_cache.replacement, L1I, REPLACEMENT),
    SLOT("l1i.prefetcher", l1i.prefetcher, L1I, PREFETCHER),
    SLOT("l1d.replacement", l1d_cache.replacement, L1D, REPLACEMENT),
    SLOT("l1d.prefetcher", l1d_prefetch.prefetcher, L1D, PREFETCHER),
    SLOT("l2.replacement", l2_cache.replacement, L2, REPLACEMENT),
    SLOT("l2.prefetcher", l2_prefetch.prefetcher, L2, PREFETCHER),
    SLOT("l3.replacement", l3.replacement, L3, REPLACEMENT),
    SLOT("l3.prefetcher", l3.prefetcher, L3, PREFETCHER),
};

const struct policy_slot *policy_slot_of(size_t setting)
{
    for (const struct policy_slot *slot = policy_slots; slot < policy_slots + POLICY_SLOTS; slot++)
        if (slot->offset == setting * sizeof(uint64_t))
            return slot;
    return NULL;
}

static uint64_t slot_value(const struct settings *settings, const struct policy_slot *slot)
{
    uint64_t value;

    memcpy(&value, (const char *)settings + slot->offset, sizeof value);
    return value;
}

const struct loaded_policy *chosen_policy(const struct settings *settings,
                                          const struct policy_slot *slot)
{
    uint64_t value = slot_value(settings, slot);

    return is_plugin(value) ? &settings->plugins->policies[(value >> PLUGIN_SHIFT) - 1] : NULL;
}

bool next_candidate(const struct settings *settings, struct candidate *candidate)
{
    const struct plugins *plugins = settings->plugins;

    if (!plugins)
        return false;
    do {
        if (!candidate->policy)
            *candidate = (struct candidate){ plugins->policies, policy_slots };
        else if (++candidate->slot == policy_slots + POLICY_SLOTS)
            *candidate = (struct candidate){ candidate->policy + 1, policy_slots };
        if (candidate->policy == plugins->policies + plugins->policy_count)
            return false;
    } while (candidate->slot->kind != candidate->policy->declared->kind);
    return true;
}

uint64_t policy_choice(const struct settings *settings, const struct policy_slot *slot,
                       const char *name)
{
    for (struct candidate each = { 0 }; next_candidate(settings, &each);)
        if (each.slot == slot && !strcasecmp(each.policy->declared->name, name))
            return (uint64_t)(each.policy - settings->plugins->policies + 1) << PLUGIN_SHIFT;
    return 0;
}

struct setting_text policy_names(const struct settings *settings, const struct policy_slot *slot)
{
    struct setting_text names = { "" };

    for (struct candidate each = { 0 }; next_candidate(settings, &each);)
        if (each.slot == slot)
            TEXT_APPEND(names.text, " or %s", each.policy->declared->name);
    return names;
}

struct setting_text candidate_key(struct candidate candidate, const char *name)
{
    struct setting_text key;

    snprintf(key.text, sizeof key.text, "%.*s.%s.%s", (int)strcspn(candidate.slot->key, "."),
             candidate.slot->key, candidate.policy->declared->name, name);
    return key;
}

bool next_plugin_setting(const struct settings *settings, struct plugin_setting *setting)
{
    if (setting->declared)
        setting->declared++;
    while (!setting->declared || !setting->declared->name) {
        if (!next_candidate(settings, &setting->of))
            return false;
        setting->declared = setting->of.policy->declared->settings;
    }
    return true;
}

struct setting_text plugin_setting_key(struct plugin_setting setting)
{
    return candidate_key(setting.of, setting.declared->name);
}

bool plugin_setting_find(const struct settings *settings, const char *key,
                         struct plugin_setting *setting)
{
    for (*setting = (struct plugin_setting){ 0 }; next_plugin_setting(settings, setting);)
        if (!strcasecmp(plugin_setting_key(*setting).text, key))
            return true;
    return false;
}

static size_t place_of(struct plugin_setting setting)
{
    const struct loaded_policy *policy = setting.of.policy;

    return policy->first_setting + (size_t)(setting.declared - policy->declared->settings);
}

uint64_t plugin_setting_number(const struct settings *settings, struct plugin_setting setting)
{
    return setting.declared->value +
           settings->plugin_changes[setting.of.slot->level][place_of(setting)];
}

struct setting_text plugin_setting_value(const struct settings *settings,
                                         struct plugin_setting setting)
{
    struct setting_text value;

    snprintf(value.text, sizeof value.text, "%s",
             quantity_format(QUANTITY_COUNT, plugin_setting_number(settings, setting)).text);
    return value;
}

void plugin_setting_put(struct settings *settings, struct plugin_setting setting, uint64_t value)
{
    settings->plugin_changes[setting.of.slot->level][place_of(setting)] =
        value - setting.declared->value;
}

const char *describe_plugins(const struct settings *settings, struct pool *pool)
{
    const char *text = NULL;

    for (struct plugin_setting each = { 0 }; next_plugin_setting(settings, &each);)
        if (plugin_setting_number(settings, each) != each.declared->value)
            text = pool_join(pool, text, " ",
                             pool_printf(pool, "%s=%s", plugin_setting_key(each).text,
                                         plugin_setting_value(settings, each).text));
    for (const struct policy_slot *slot = policy_slots; slot < policy_slots + POLICY_SLOTS;
         slot++) {
        const struct loaded_policy *policy = chosen_policy(settings, slot);

        if (policy)
            text = pool_join(pool, text, " ",
                             pool_printf(pool, "%s=%s@%s", slot->key, policy->declared->name,
                                         policy->file->hash));
    }
    return text;
}

void settings_forget_plugins(struct settings *settings)
{
    for (const struct policy_slot *slot = policy_slots; slot < policy_slots + POLICY_SLOTS;
         slot++) {
        uint64_t built_in = built_in_part(slot_value(settings, slot));

        memcpy((char *)settings + slot->offset, &built_in, sizeof built_in);
    }
    memset(settings->plugin_changes, 0, sizeof settings->plugin_changes);
    settings->plugins = NULL;
}
