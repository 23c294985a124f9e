/* The rows of `source_lines`. */
#include "profile/profile.h"
#include "profile/tables.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { CONTEXT_LINES = 5, LONGEST_LINE = 240 };

static int by_line(const void *left, const void *right)
{
    const struct place *a = *(const struct place *const *)left;
    const struct place *b = *(const struct place *const *)right;
    int order = strcmp(a->file, b->file);

    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* SQLite's text is UTF-8, so bytes that are not are dropped. */
static void store_line(struct sink *sink, iconv_t cleaner, const char *file, uint64_t number,
                       char *line)
{
    char text[LONGEST_LINE + 1], *end = text;
    size_t length = strcspn(line, "\r\n"), room = LONGEST_LINE;

    (void)iconv(cleaner, &line, &length, &end, &room);
    *end = '\0';
    sink->add_row(sink, &source_lines_table,
                  (struct value[]){ text_value(file), integer_value(number), text_value(text) });
}

static void quote_file(struct sink *sink, iconv_t cleaner, const struct place *const *next,
                       const struct place *const *end)
{
    const char *path = (*next)->file;
    struct stat status;
    /* A relative path is from the folder of a build that hid it. */
    FILE *file = *path == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode)
                     ? fopen(path, "re")
                     : NULL;
    char *line = NULL;
    size_t room = 0;

    if (!file)
        return;
    for (uint64_t number = 1; next < end && getline(&line, &room, file) >= 0; number++) {
        if (number + CONTEXT_LINES >= (*next)->line)
            store_line(sink, cleaner, path, number, line);
        while (next < end && (uint64_t)(*next)->line + CONTEXT_LINES <= number)
            next++;
    }
    free(line);
    fclose(file);
}

void source_store(struct profile *profile)
{
    const struct place **places = profile->to_quote.items;
    size_t count = profile->to_quote.count;
    iconv_t cleaner;

    if (!count)
        return;
    cleaner = iconv_open("UTF-8//IGNORE", "UTF-8");
    if ((intptr_t)cleaner == -1) {
        profile->pool->exhausted = true;
        return;
    }
    qsort(places, count, sizeof(const struct place *), by_line);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct place *place = places[first];

        while (end < count && !strcmp(places[end]->file, place->file))
            end++;
        if (place->stale_source)
            trace_add_notice(profile->traces[place->key >> PROCESS_SHIFT],
                             "%s has changed since %s was built, so its text is not stored",
                             place->file, place->module);
        else
            quote_file(profile->sink, cleaner, places + first, places + end);
    }
    iconv_close(cleaner);
}
