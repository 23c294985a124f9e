/* How settings choose the policies of plug-ins, and the settings that those add. */
#ifndef PMUSIM_SETTINGS_PLUGIN_SETTINGS_H
#define PMUSIM_SETTINGS_PLUGIN_SETTINGS_H

#include "base/pool.h"
#include "settings/plugins.h"
#include "settings/setting_list.h"

/* A setting that may name a policy. */
struct policy_slot {
    const char *key;
    size_t offset; /* in struct settings */
    enum pmusim_level level;
    enum pmusim_policy_kind kind;
};

enum { POLICY_SLOTS = 9 };

extern const struct policy_slot policy_slots[POLICY_SLOTS];

/* By a setting's number. NULL if it is no slot. */
const struct policy_slot *policy_slot_of(size_t setting);

/* NULL if the slot has a built-in policy. */
const struct loaded_policy *chosen_policy(const struct settings *settings,
                                          const struct policy_slot *slot);

/* The part of a slot's value that chooses the policy called `name`, or 0 if there is none. */
uint64_t policy_choice(const struct settings *settings, const struct policy_slot *slot,
                       const char *name);

/* The policies that the slot could choose, each after " or ". */
struct setting_text policy_names(const struct settings *settings, const struct policy_slot *slot);

/* A policy in a slot, whether or not it is chosen there. Start a walk from all zeros. */
struct candidate {
    const struct loaded_policy *policy;
    const struct policy_slot *slot;
};

bool next_candidate(const struct settings *settings, struct candidate *candidate);

/* Of a candidate's setting or statistic, such as l2.ip_stride.degree. */
struct setting_text candidate_key(struct candidate candidate, const char *name);

/* One of a candidate's settings. Start a walk from all zeros. */
struct plugin_setting {
    struct candidate of;
    const struct pmusim_policy_setting *declared;
};

bool next_plugin_setting(const struct settings *settings, struct plugin_setting *setting);
bool plugin_setting_find(const struct settings *settings, const char *key,
                         struct plugin_setting *setting);
struct setting_text plugin_setting_key(struct plugin_setting setting);
uint64_t plugin_setting_number(const struct settings *settings, struct plugin_setting setting);
struct setting_text plugin_setting_value(const struct settings *settings,
                                         struct plugin_setting setting);
void plugin_setting_put(struct settings *settings, struct plugin_setting setting, uint64_t value);

/* The chosen policies with their hashes, and the changed settings. NULL if there are none. */
const char *describe_plugins(const struct settings *settings, struct pool *pool);

/* Leaves settings whose bytes depend on no plug-in. */
void settings_forget_plugins(struct settings *settings);

#endif
