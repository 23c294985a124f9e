#include "profile/places.h"

#include "cache/pages.h"

#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *pool_copy(struct pool *pool, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = POOL_NEW(pool, char, size);

    return copy ? memcpy(copy, text, size) : NULL;
}

/* Not cplus_demangle(), which would print and exit if memory ran out. Rust's names pass as C++. */
static char *demangle(const char *name)
{
    char *readable = rust_demangle(name, DMGL_PARAMS | DMGL_ANSI);

    return readable ? readable : cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);
}

const char *demangled(struct pool *pool, const char *name)
{
    char *bare = strndup(name, strcspn(name, "@")); /* without the symbol's version */
    char *readable = bare ? demangle(bare) : NULL;
    const char *copy = pool_copy(pool, readable ? readable : bare ? bare : name);

    free(readable);
    free(bare);
    return copy;
}

size_t places_from(const struct place *places, size_t count, uint64_t offset)
{
    size_t low = 0, high = count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (places[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void name_functions(struct place *places, size_t count, const struct image *image,
                           struct pool *pool)
{
    symbol_list symbols = { 0 };
    const char *name = NULL;
    size_t next = 0;

    pool->exhausted |= !image_symbols(image, true, &symbols);
    for (struct place *place = places; place < places + count; place++) {
        for (; next < symbols.count && symbols.items[next].start <= place->offset; next++)
            name = NULL;
        if (!next || place->offset >= symbols.items[next - 1].end)
            continue;
        if (!name)
            name = demangled(pool, symbols.items[next - 1].name);
        place->function = name;
    }
    free(symbols.items);
}

static void locate_in_module(struct place *places, size_t count, const struct trace *trace,
                             const struct trace_module *module, bool system_lines,
                             struct pool *pool)
{
    struct image image;
    const char *fault = image_open(&image, module, trace->path);

    for (struct place *place = places; place < places + count; place++) {
        place->module = module->path;
        place->offset -= module->bias;
    }
    if (fault) {
        trace_add_notice(trace, "%s %s, so its profile has offsets in place of names", module->path,
                         fault);
        return;
    }
    name_functions(places, count, &image, pool);
    if (image.debug.elf && (system_lines || !image.system_debug))
        debug_info_locate(places, count, image.debug.elf, image.built, pool);
    else
        debug_info_locate(places, count, image.main.elf, image.built, pool);
    image_close(&image);
}

/* NULL too if different files were mapped there in turn: a trace does not say when. */
static const struct trace_module *module_at(const struct trace_origin *origin, uint64_t pc,
                                            uint64_t *until)
{
    const struct trace_module *found = NULL;
    bool ambiguous = false;

    *until = UINT64_MAX;
    for (size_t i = 0; i < origin->module_count; i++) {
        const struct trace_module *module = &origin->modules[i];

        if (pc >= module->end)
            continue;
        *until = min_u64(*until, pc < module->start ? module->start : module->end);
        if (pc < module->start)
            continue;
        ambiguous |=
            found && (found->bias != module->bias || strcmp(found->path, module->path) != 0 ||
                      strcmp(found->build_id, module->build_id) != 0);
        found = module;
    }
    return ambiguous ? NULL : found;
}

void places_locate(struct place *places, size_t count, const struct trace *trace, bool system_lines,
                   struct pool *pool)
{
    struct trace_origin origin = trace_origin(trace);

    for (struct place *place = places; place < places + count; place++)
        place->offset = untagged_address(place->key);
    for (size_t first = 0, length; first < count; first += length) {
        uint64_t until;
        const struct trace_module *module = module_at(&origin, places[first].offset, &until);

        length = max_u64(1, places_from(places + first, count - first, until));
        if (module)
            locate_in_module(places + first, length, trace, module, system_lines, pool);
    }
    for (struct place *place = places; place < places + count; place++)
        place->has_offset = !place->function && (place->module || place->offset);
}
