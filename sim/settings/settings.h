/* The machine's settings: read from presets, INI files and --set, then checked together. */
#ifndef PMUSIM_SETTINGS_SETTINGS_H
#define PMUSIM_SETTINGS_SETTINGS_H

#include "base/error.h"
#include "settings/setting_list.h"

#define DEFAULT_MACHINE "jaguar"

/* Whether the name is a preset's or `host`, and so no file's. */
bool settings_are_built_in(const char *machine);

/* Fills every setting from a preset's name or an INI file's path. */
enum status settings_load(struct settings *settings, const char *machine, struct error *error);

/* What tells the settings that a user changed from those that came with a preset. */
struct settings_origin {
    struct settings preset;    /* the one that was named, or that the file is based on */
    struct settings described; /* with the file's own lines, but no assignment */
};

/* `plugins` may be NULL. It must outlast the settings, and may gain policies meanwhile. */
enum status settings_load_origin(struct settings_origin *origin, const char *machine,
                                 const struct plugins *plugins, struct error *error);

/* Applies one "KEY=VALUE". */
enum status settings_assign(struct settings *settings, const char *assignment, struct error *error);

/* Refuses a machine that cannot be built. Call it after the last assignment. */
enum status settings_check(const struct settings *settings, struct error *error);

#endif
