/* Reads settings from presets, INI files and assignments. */
#include "machine/settings.h"

#include "base/nearest.h"
#include "machine/presets.h"
#include "machine/setting_table.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_LINE = 4096 };

struct ini_file {
    FILE *file;
    const char *name;
    unsigned line;
    bool has_entries;
    struct settings *settings;
    struct error *error;
};

static enum status load_preset(struct settings *settings, const char *name, struct error *error);

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

/* Why inih would silently drop part of the line, or NULL. It takes the comment off too. */
static const char *clean_line(char *line)
{
    const char *bracket;

    if (strchr(trim(line), '\r'))
        return "its lines end in a lone carriage return: save it with LF or CRLF line ends";
    line[strcspn(line, "#;")] = '\0';
    bracket = strchr(trim(line), ']');
    return bracket && bracket[1] ? "a [section] needs a line of its own" : NULL;
}

/* Feeds inih, which counts no lines for us and would take an indented line for a continuation. */
static char *read_line(char *out, int size, void *context)
{
    static const char too_long[] = "the line is too long, or the file is not UTF-8 text";
    struct ini_file *ini = context;
    char line[LONGEST_LINE + 2];
    const char *fault;

    if (ini->error->status != STATUS_OK || !fgets(line, sizeof line, ini->file))
        return NULL;
    ini->line++;
    fault = strchr(line, '\n') || feof(ini->file) ? clean_line(line) : too_long;
    if (!fault && snprintf(out, (size_t)size, "%s", trim(line)) >= size)
        fault = too_long;
    if (fault)
        (void)bad_input(ini->error, "%s", fault);
    return fault ? NULL : out;
}

static enum status apply(struct ini_file *ini, const char *key, const char *value)
{
    bool is_first = !ini->has_entries;

    ini->has_entries = true;
    if (strcasecmp(key, "base") != 0)
        return setting_set(ini->settings, key, value, ini->error);
    if (!is_first)
        return bad_input(ini->error, "base must come first, or it would undo the lines above");
    return load_preset(ini->settings, value, ini->error);
}

static int take_entry(void *context, const char *section, const char *name, const char *value)
{
    char key[256];

    snprintf(key, sizeof key, "%s%s%s", section, *section ? "." : "", name);
    return apply(context, key, value) == STATUS_OK;
}

/* Closes the file. */
static enum status read_ini(struct settings *settings, FILE *file, const char *name,
                            struct error *error)
{
    struct ini_file ini = { .file = file, .name = name, .settings = settings, .error = error };
    int bad_line;

    error->status = STATUS_OK;
    bad_line = ini_parse_stream(read_line, &ini, take_entry, &ini);
    if (ferror(file)) {
        (void)bad_input(error, "%s", strerror(errno));
    } else if (bad_line && ((unsigned)bad_line < ini.line || error->status == STATUS_OK)) {
        (void)bad_input(error, "expected 'key = value' or '[section]'");
        ini.line = (unsigned)bad_line;
    }
    if (error->status == STATUS_OK && !ini.has_entries)
        (void)bad_input(error, "the file sets nothing");
    fclose(file);
    return error->status == STATUS_OK ? STATUS_OK : error_locate(error, "%s:%u", name, ini.line);
}

static const struct preset *find_preset(const char *name)
{
    for (const struct preset *preset = presets; preset->name; preset++)
        if (!strcasecmp(preset->name, name))
            return preset;
    return NULL;
}

static const char *nearest_preset(const char *name)
{
    struct nearest nearest = { .wanted = name };

    for (const struct preset *preset = presets; preset->name; preset++)
        nearest_offer(&nearest, preset->name);
    return nearest.best;
}

static enum status load_preset(struct settings *settings, const char *name, struct error *error)
{
    const struct preset *preset = find_preset(name);
    FILE *file;

    if (!preset)
        return bad_input(error, "no preset '%s'; the nearest is '%s'", name, nearest_preset(name));
    file = fmemopen((void *)preset->text, strlen(preset->text), "r");
    return file ? read_ini(settings, file, preset->name, error) : out_of_memory(error);
}

enum status settings_load(struct settings *settings, const char *machine, struct error *error)
{
    FILE *file;

    TRY(load_preset(settings, DEFAULT_MACHINE, error));
    if (find_preset(machine))
        return load_preset(settings, machine, error);
    file = fopen(machine, "r");
    if (!file)
        return bad_input(error, "machine '%s' is no preset (the nearest is '%s') and no file: %s",
                         machine, nearest_preset(machine), strerror(errno));
    return read_ini(settings, file, machine, error);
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
