/* The rows of `source_lines`. */
#include "base/output.h"
#include "base/path.h"
#include "base/readers.h"
#include "base/text.h"
#include "profile/profile.h"
#include "profile/tables.h"
#include "symbols/own_code.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONTEXT_LINES = 5, LONGEST_LINE = 240 };

/* Why a file's text is not stored. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_STALE,
    OBSTACLE_HIDDEN,
    OBSTACLE_UNREADABLE,
    OBSTACLE_PRIVATE
};

struct source_file {
    const struct place *const *first, *const *end; /* its places, by line */
    const char *path;                              /* where it is read from */
    enum obstacle obstacle;
};

static int by_line(const void *left, const void *right)
{
    const struct place *a = *(const struct place *const *)left;
    const struct place *b = *(const struct place *const *)right;
    int order = strcmp(a->file, b->file);

    return order ? order : compare_u64(a->line, b->line);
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

static void quote_file(struct sink *sink, iconv_t cleaner, struct source_file *source)
{
    const struct place *const *next = source->first, *const *end = source->end;
    const char *name = (*next)->file;
    FILE *file = fopen(source->path, "re");
    char *line = NULL;
    size_t room = 0;

    if (!file) {
        source->obstacle = OBSTACLE_UNREADABLE;
        return;
    }
    for (uint64_t number = 1; next < end && getline(&line, &room, file) >= 0; number++) {
        if (number + CONTEXT_LINES >= (*next)->line)
            store_line(sink, cleaner, name, number, line);
        while (next < end && (uint64_t)(*next)->line + CONTEXT_LINES <= number)
            next++;
    }
    free(line);
    fclose(file);
}

/* A relative path is from a folder that the build hid. Most often the module lies in that folder.
 */
static enum obstacle find_file(struct source_file *source, struct pool *pool)
{
    const struct place *place = *source->first;
    bool hidden = *place->file != '/';
    struct stat file, module;

    source->path =
        hidden ? pool_join(pool, path_folder(place->module).text, "/", place->file) : place->file;
    if (!source->path || stat(source->path, &file) || !S_ISREG(file.st_mode) ||
        access(source->path, R_OK))
        return hidden ? OBSTACLE_HIDDEN : OBSTACLE_UNREADABLE;
    if (hidden ? stat(place->module, &module) || file.st_mtime > module.st_mtime
               : place->stale_source)
        return OBSTACLE_STALE;
    return OBSTACLE_NONE;
}

/* A new database is made as private as its sources. One that exists keeps its mode. */
static void keep_private(const char *database, struct source_file *sources, size_t count)
{
    mode_t mode = OUTPUT_USUAL_MODE;

    for (size_t i = 0; i < count; i++) {
        if (!sources[i].obstacle)
            mode &= readers_mode_for(database, sources[i].path);
    }
    readers_reserve(database, mode);
    for (size_t i = 0; i < count; i++) {
        if (!sources[i].obstacle && !readers_allow(database, sources[i].path))
            sources[i].obstacle = OBSTACLE_PRIVATE;
    }
}

/* One notice stands for all the files of a module that meet the same obstacle. */
static void explain(const struct profile *profile, struct source_file *source,
                    struct source_file *end)
{
    static const char *const reasons[] = {
        [OBSTACLE_HIDDEN] = "is in a folder that the build hid, as -ffile-prefix-map does",
        [OBSTACLE_UNREADABLE] = "is missing or cannot be read",
        [OBSTACLE_PRIVATE] = "is more private than the database (chmod go= on that lets it in)",
    };
    const struct place *place = *source->first;
    const struct trace *trace = profile->traces[place->key >> PROCESS_SHIFT];
    char others[64] = "";
    size_t alike = 0;

    for (struct source_file *other = source + 1; other < end; other++) {
        if (other->obstacle == source->obstacle &&
            !strcmp((*other->first)->module, place->module)) {
            other->obstacle = OBSTACLE_NONE;
            alike++;
        }
    }
    if (alike)
        TEXT_APPEND(others, ", nor that of %zu more like it", alike);
    if (source->obstacle == OBSTACLE_STALE)
        trace_add_notice(trace, "%s has changed since %s was built, so its text is not stored%s",
                         place->file, place->module, others);
    else
        trace_add_notice(trace, "%s %s, so its text is not stored%s", place->file,
                         reasons[source->obstacle], others);
}

/* Returns how many files there are. */
static size_t list_sources(struct profile *profile, struct source_file *sources)
{
    const struct place **places = profile->to_quote.items, **end = places + profile->to_quote.count;
    struct source_file *source = sources;

    qsort(places, profile->to_quote.count, sizeof(const struct place *), by_line);
    for (; places < end; source++) {
        source->first = places;
        while (places < end && !strcmp((*places)->file, (*source->first)->file))
            places++;
        source->end = places;
        source->obstacle = find_file(source, profile->pool);
    }
    return (size_t)(source - sources);
}

void source_store(struct profile *profile)
{
    struct source_file *sources;
    iconv_t cleaner;
    size_t count;

    if (!profile->to_quote.count ||
        !(sources = POOL_NEW(profile->pool, struct source_file, profile->to_quote.count)))
        return;
    cleaner = iconv_open("UTF-8//IGNORE", "UTF-8");
    if ((intptr_t)cleaner == -1) {
        profile->pool->exhausted = true;
        return;
    }
    count = list_sources(profile, sources);
    if (profile->sink->path)
        keep_private(profile->sink->path, sources, count);
    for (size_t i = 0; i < count; i++) {
        if (!sources[i].obstacle)
            quote_file(profile->sink, cleaner, &sources[i]);
        else if (is_rust_placeholder((*sources[i].first)->file))
            sources[i].obstacle = OBSTACLE_NONE; /* it needs no notice */
    }
    iconv_close(cleaner);
    for (size_t i = 0; i < count; i++) {
        if (sources[i].obstacle)
            explain(profile, &sources[i], sources + count);
    }
}
