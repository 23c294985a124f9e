#include "base/ini_file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_LINE = 4096 };

struct ini_file {
    FILE *file;
    unsigned line;
    bool has_entries;
    ini_entry_taker *take;
    void *context;
    struct error *error;
};

char *trim(char *text)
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

static int take_entry(void *context, const char *section, const char *key, const char *value)
{
    struct ini_file *ini = context;

    ini->has_entries = true;
    return ini->take(ini->context, section, key, value, ini->error) == STATUS_OK;
}

enum status ini_file_read(FILE *file, const char *name, ini_entry_taker *take, void *context,
                          struct error *error)
{
    struct ini_file ini = { .file = file, .take = take, .context = context, .error = error };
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
