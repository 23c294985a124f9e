/* A machine as its user names it: a preset or a file, plug-ins, and changes to its settings. */
#ifndef PMUSIM_SETTINGS_MACHINE_CHOICE_H
#define PMUSIM_SETTINGS_MACHINE_CHOICE_H

#include "base/text_list.h"
#include "settings/plugins.h"
#include "settings/settings.h"

struct machine_choice {
    const char *name;
    struct text_list assignments, plugins;
};

/* The settings are yet to be checked. Close `plugins` after their last use, whatever happens. */
enum status machine_choice_open(const struct machine_choice *choice, struct plugins *plugins,
                                struct settings *settings, struct error *error);

/* Checked settings, for a caller that has no use for the plug-ins. */
enum status machine_choice_load(const struct machine_choice *choice, struct settings *settings,
                                struct error *error);

#endif
