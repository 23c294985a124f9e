/* Reads settings from presets, INI files and assignments. */
#include "settings/settings.h"

#include "base/ini_file.h"
#include "settings/forms_choice.h"
#include "settings/host.h"
#include "settings/presets.h"
#include "settings/setting_table.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct machine_file {
    struct settings *settings;
    struct settings *base; /* gets a copy of that preset; may be NULL */
    const char *name;
    bool has_entries;
};

static enum status load_preset(struct settings *settings, const char *name, struct error *error);

static enum status take_entry(void *context, const char *section, const char *name,
                              const char *value, struct error *error)
{
    struct machine_file *file = context;
    bool is_first = !file->has_entries;
    char key[256];

    snprintf(key, sizeof key, "%s%s%s", section, *section ? "." : "", name);
    file->has_entries = true;
    if (!strcasecmp(key, "core.forms"))
        return setting_set(file->settings, key, forms_beside(file->name, value).text, error);
    if (strcasecmp(key, "base") != 0)
        return setting_set(file->settings, key, value, error);
    if (!is_first)
        return bad_input(error, "base must come first, or it would undo the lines above");
    TRY(load_preset(file->settings, value, error));
    if (file->base)
        *file->base = *file->settings;
    return STATUS_OK;
}

/* Closes the file. */
static enum status read_ini(struct settings *settings, struct settings *base, FILE *file,
                            const char *name, struct error *error)
{
    return ini_file_read(file, name, take_entry,
                         &(struct machine_file){ settings, base, name, false }, error);
}

static enum status load_host(struct settings *settings, struct error *error)
{
    const struct host_facts facts = host_facts_read();
    const char *nearest;

    TRY(host_nearest_preset(&facts, &nearest, error));
    TRY(load_preset(settings, nearest, error));
    host_take_caches(&facts, settings);
    return STATUS_OK;
}

bool settings_are_built_in(const char *machine)
{
    return find_preset(machine) || !strcasecmp(machine, HOST_MACHINE);
}

static enum status load_preset(struct settings *settings, const char *name, struct error *error)
{
    const struct preset *preset = find_preset(name);
    FILE *file;

    if (!strcasecmp(name, HOST_MACHINE))
        return load_host(settings, error);
    if (!preset)
        return bad_input(error, "no preset '%s'; the nearest is '%s'", name,
                         nearest_preset_in(presets, name));
    file = preset_open(preset);
    return file ? read_ini(settings, NULL, file, preset->name, error) : out_of_memory(error);
}

enum status settings_load_origin(struct settings_origin *origin, const char *machine,
                                 const struct plugins *plugins, struct error *error)
{
    FILE *file;

    origin->preset = (struct settings){ .plugins = plugins };
    TRY(load_preset(&origin->preset, DEFAULT_MACHINE, error));
    if (settings_are_built_in(machine))
        TRY(load_preset(&origin->preset, machine, error));
    origin->described = origin->preset;
    if (settings_are_built_in(machine))
        return STATUS_OK;
    file = fopen(machine, "r");
    if (!file)
        return bad_input(error, "machine '%s' is no preset (the nearest is '%s') and no file: %s",
                         machine, nearest_preset_in(presets, machine), strerror(errno));
    return read_ini(&origin->described, &origin->preset, file, machine, error);
}

enum status settings_load(struct settings *settings, const char *machine, struct error *error)
{
    struct settings_origin origin;

    TRY(settings_load_origin(&origin, machine, NULL, error));
    *settings = origin.described;
    return STATUS_OK;
}

enum status settings_assign(struct settings *settings, const char *assignment, struct error *error)
{
    char text[256], *value;

    if (snprintf(text, sizeof text, "%s", assignment) >= (int)sizeof text ||
        !(value = strchr(text, '=')))
        return bad_input(error, "'%s' is not KEY=VALUE", assignment);
    *value++ = '\0';
    return setting_set(settings, trim(text), trim(value), error);
}
