/* The settings as data: their keys, and their values as text. */
#ifndef PMUSIM_SETTINGS_SETTING_TABLE_H
#define PMUSIM_SETTINGS_SETTING_TABLE_H

#include "base/error.h"
#include "settings/plugin_settings.h"

#include <stddef.h>

enum { SETTING_COUNT = offsetof(struct settings, forms_name) / sizeof(uint64_t) };

/* Settings are numbered from 0 to SETTING_COUNT - 1. */
struct setting_text setting_key(size_t setting);
struct setting_text setting_value(const struct settings *settings, size_t setting);
struct setting_text setting_range(size_t setting);
struct setting_text plugin_setting_range(const struct pmusim_policy_setting *setting);
const char *setting_meaning(size_t setting);
unsigned setting_needs(size_t setting); /* enum setting_need */
bool setting_is_number(size_t setting); /* or a switch; otherwise its value is a name */
uint64_t setting_number(const struct settings *settings, size_t setting);

/* The number of a key, in upper or lower case. */
enum status setting_find(const char *key, size_t *setting, struct error *error);

/* These two also know the settings of plug-ins. */
enum status setting_get(const struct settings *settings, const char *key,
                        struct setting_text *proper_key, struct setting_text *value,
                        struct error *error);
enum status setting_set(struct settings *settings, const char *key, const char *text,
                        struct error *error);

/* Whether it is a word of a setting that a plug-in's policy may be chosen by. */
bool names_built_in_policy(const char *name);

#endif
