/* The plug-ins that --plugin has loaded, and the policies that they declare. */
#ifndef PMUSIM_SETTINGS_PLUGINS_H
#define PMUSIM_SETTINGS_PLUGINS_H

#include "base/error.h"

#include <pmusim/plugin.h>

enum { MAX_PLUGINS = 32, MAX_POLICIES = 64, MAX_POLICY_STATISTICS = 256 };

struct plugin_file {
    const char *path;
    void *handle;
    char hash[33]; /* XXH3's 128 bits, in hex */
};

struct loaded_policy {
    const struct pmusim_policy *declared;
    const struct plugin_file *file;
    unsigned first_setting; /* among those of all policies */
    unsigned setting_count, statistic_count;
};

/* All zeros is none. */
struct plugins {
    struct plugin_file files[MAX_PLUGINS];
    struct loaded_policy policies[MAX_POLICIES];
    unsigned file_count, policy_count, setting_count;
};

/* The only place where pmusim runs another's code. `path` must last. A failure adds nothing. */
enum status plugins_load(struct plugins *plugins, const char *path, struct error *error);
void plugins_close(struct plugins *plugins);

/* Such as "prefetcher". */
const char *policy_kind_name(enum pmusim_policy_kind kind);

#endif
