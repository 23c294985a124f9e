#include "symbols/namesakes.h"

#include "base/list.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct function {
    const char *name, *origin;
    const char *path;   /* the origin without . and .. */
    const char *stored; /* its name in the profile */
};

typedef LIST(struct function) function_list;

const char *name_with_origin(struct pool *pool, const char *name, const char *origin)
{
    return name && origin ? pool_printf(pool, "%s [%s]", name, origin) : name;
}

static int by_name(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    int order = strcmp(a->name, b->name);

    if (order || !a->origin || !b->origin)
        return order ? order : !b->origin - !a->origin;
    return strcmp(a->origin, b->origin);
}

/* Neighbouring places are mostly of one function. */
static bool gather(function_list *functions, struct function *latest, const char *name,
                   const char *origin)
{
    if (!name || (name == latest->name && origin == latest->origin))
        return true;
    *latest = (struct function){ .name = name, .origin = origin, .stored = name };
    return LIST_ADD(*functions, *latest);
}

static bool gather_all(function_list *functions, const struct place *places, size_t count)
{
    struct function inner = { 0 }, outer = { 0 };
    bool has_room = true;

    for (const struct place *place = places; place < places + count; place++) {
        has_room &= gather(functions, &inner, place->function, place->origin);
        if (place == places || place->outer != place[-1].outer)
            for (const struct source_frame *frame = place->outer; frame; frame = frame->outer)
                has_room &= gather(functions, &outer, frame->function, frame->origin);
    }
    return has_room;
}

/* A header that is not on this host has a path for each folder that it was included from. */
static const char *without_dots(struct pool *pool, const char *origin)
{
    char *path = POOL_NEW(pool, char, strlen(origin) + 2), *end = path;

    for (size_t length; path && *origin; origin += length + (origin[length] == '/')) {
        length = strcspn(origin, "/");
        if (length == 2 && !strncmp(origin, "..", 2)) {
            while (end > path && *--end != '/')
                continue;
        } else if (length > 1 || (length && *origin != '.')) {
            *end++ = '/';
            end = mempcpy(end, origin, length);
        }
        *end = '\0';
    }
    return path;
}

static bool ends_with(const char *text, const char *tail)
{
    return strlen(text) >= strlen(tail) && !strcmp(text + strlen(text) - strlen(tail), tail);
}

/* A symbol knows less of its file's path than DWARF does. */
static bool may_be_same(const struct function *a, const struct function *b)
{
    if (!a->path || !b->path)
        return a->path == b->path || !*(a->path ? a->path : b->path);
    return ends_with(a->path, b->path) || ends_with(b->path, a->path);
}

/* The least of its path that no namesake has, so that it is the same wherever it is built. */
static const char *distinct_tail(const struct function *function, const struct function *first,
                                 const struct function *end)
{
    const char *tail = strrchr(function->path, '/');
    bool has_namesake = false;

    for (const struct function *other = first; tail && other < end; other++) {
        if (may_be_same(function, other))
            continue;
        has_namesake = true;
        while (other->path && ends_with(other->path, tail))
            tail = memrchr(function->path, '/', (size_t)(tail - function->path));
    }
    return has_namesake ? tail + 1 : NULL;
}

/* These all have one name. Returns whether any gets another. */
static bool name_namesakes(struct function *first, const struct function *end, struct pool *pool)
{
    bool renamed = false;

    for (struct function *function = first; function < end; function++)
        function->path = function->origin ? without_dots(pool, function->origin) : NULL;
    for (struct function *function = first; function < end; function++) {
        if (function->path)
            function->stored =
                name_with_origin(pool, function->name, distinct_tail(function, first, end));
        renamed |= function->stored != function->name;
    }
    return renamed;
}

static const char *stored_name(const function_list *functions, struct function *latest,
                               const char *name, const char *origin)
{
    if (!name || !origin)
        return name;
    if (name != latest->name || origin != latest->origin) {
        const struct function *found;

        *latest = (struct function){ .name = name, .origin = origin };
        found = bsearch(latest, functions->items, functions->count, sizeof *found, by_name);
        latest->stored = found ? found->stored : name;
    }
    return latest->stored;
}

/* Returns whether any is renamed. */
static bool name_all(function_list *functions, struct pool *pool)
{
    struct function *items = functions->items;
    bool renamed = false;
    size_t kept = 0;

    qsort(items, functions->count, sizeof *items, by_name);
    for (size_t i = 0; i < functions->count; i++)
        if (!kept || by_name(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    functions->count = kept;
    for (size_t first = 0, end = 0; first < kept; first = end) {
        while (end < kept && !strcmp(items[first].name, items[end].name))
            end++;
        if (end - first > 1)
            renamed |= name_namesakes(items + first, items + end, pool);
    }
    return renamed;
}

void namesakes_tell_apart(struct place *places, size_t count, const struct place *others,
                          size_t other_count, struct pool *pool)
{
    struct function inner = { 0 }, outer = { 0 };
    function_list functions = { 0 };

    if (!gather_all(&functions, places, count) || !gather_all(&functions, others, other_count)) {
        pool->exhausted = true;
    } else if (functions.count && name_all(&functions, pool)) {
        for (struct place *place = places; place < places + count; place++) {
            place->function = stored_name(&functions, &inner, place->function, place->origin);
            place->inlined_into =
                stored_name(&functions, &outer, place->inlined_into, place->outer_origin);
            for (struct source_frame *frame = place->outer; frame; frame = frame->outer) {
                frame->function = stored_name(&functions, &outer, frame->function, frame->origin);
                frame->origin = NULL; /* so that the next place leaves it alone */
            }
        }
    }
    free(functions.items);
}
