#include "symbols/places.h"

#include "base/address.h"
#include "symbols/debug_info.h"
#include "symbols/namesakes.h"
#include "symbols/own_code.h"
#include "symbols/symbols.h"
#include "trace/relocation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *pool_copy(struct pool *pool, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = POOL_NEW(pool, char, size);

    return copy ? memcpy(copy, text, size) : NULL;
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

static void name_functions(struct place *places, size_t count, const symbol_list *symbols,
                           struct pool *pool)
{
    const char *name = NULL, *origin = NULL;
    size_t next = 0;

    for (struct place *place = places; place < places + count; place++) {
        for (; next < symbols->count && symbols->items[next].start <= place->offset; next++)
            name = NULL;
        if (!next || place->offset >= symbols->items[next - 1].end)
            continue;
        if (!name) {
            name = demangled(pool, symbols->items[next - 1].name);
            origin = symbol_origin(&symbols->items[next - 1], pool);
        }
        place->function = name;
        place->origin = origin;
    }
}

static bool has_run(const struct symbol *symbol, const struct place *places, size_t count)
{
    size_t first = places_from(places, count, symbol->start);

    return first < count && places[first].offset < symbol->end;
}

/*
 * A place for each function that did not run, but may have the name of one that did. With these, a
 * function's name does not depend on what else ran.
 */
static struct place *find_idle_relatives(const struct place *places, size_t count,
                                         const symbol_list *symbols, size_t *found,
                                         struct pool *pool)
{
    const struct symbol *first = symbols->items, *end = first ? first + symbols->count : NULL;
    bool *family_ran = POOL_NEW(pool, bool, symbols->count + 1);
    size_t room = 1;
    struct place *idle;

    for (const struct symbol *symbol = first; family_ran && symbol != end; symbol++)
        if (symbol->family && has_run(symbol, places, count))
            family_ran[symbol->family] = true;
    for (const struct symbol *symbol = first; family_ran && symbol != end; symbol++)
        room += family_ran[symbol->family];
    idle = POOL_NEW(pool, struct place, room);
    for (const struct symbol *symbol = first; family_ran && idle && symbol != end; symbol++)
        if (family_ran[symbol->family] && !has_run(symbol, places, count) &&
            !strstr(symbol->name, ".cold")) /* which is part of one that is here already */
            idle[(*found)++].offset = symbol->start;
    return idle;
}

/* Returns what to say of debug information that could not be read, or NULL. */
static const char *name_places(struct place *places, size_t count, const struct image *image,
                               Elf *dwarf_file, struct pool *pool)
{
    struct debug_info info = debug_info_open(dwarf_file, image->built, pool);
    symbol_list symbols = { 0 };
    size_t idle_count = 0;
    struct place *idle;

    pool->exhausted |= !image_symbols(image, true, &symbols);
    name_functions(places, count, &symbols, pool);
    debug_info_locate(&info, places, count);
    idle = find_idle_relatives(places, count, &symbols, &idle_count, pool);
    if (idle_count) {
        struct debug_info quiet = info; /* no count is lost with what these lack */

        name_functions(idle, idle_count, &symbols, pool);
        debug_info_locate(&quiet, idle, idle_count);
    }
    namesakes_tell_apart(places, count, idle, idle_count, pool);
    debug_info_close(&info);
    free(symbols.items);
    return info.fault;
}

static bool has_lines(const struct place *places, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (places[i].file)
            return true;
    return false;
}

static void locate_in_module(struct place *places, size_t count, const struct trace *trace,
                             const struct trace_module *module, bool system_lines,
                             struct pool *pool)
{
    struct image image;
    const char *fault = image_open(&image, module, trace->path);
    bool with_lines;

    for (struct place *place = places; place < places + count; place++) {
        place->module = module->path;
        place->offset -= module->bias;
    }
    if (fault) {
        trace_add_notice(trace, "%s %s, so its profile has offsets in place of names", module->path,
                         fault);
        return;
    }
    fault = name_places(places, count, &image,
                        image.debug.elf && (system_lines || !image.system_debug) ? image.debug.elf
                                                                                 : image.main.elf,
                        pool);
    with_lines = has_lines(places, count);
    for (struct place *place = places; place < places + count; place++)
        place->module_has_lines = with_lines;
    /* The distribution's files all name debug files, which few people install. */
    if (fault)
        trace_add_notice(trace, "%s %s", module->path, fault);
    else if (image.lost_link && !is_system_module(module->path) && !with_lines)
        trace_add_notice(trace,
                         "%s has no source lines in its profile, since its debug file %s is "
                         "missing or from another build: put the right one beside it",
                         module->path, image.lost_link);
    image_close(&image);
}

/* NULL too if different files were mapped there in turn, as in a trace of version 1. */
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

static void name_compiled_code(struct place *places, size_t count,
                               const struct trace_origin *origin)
{
    for (size_t i = 0; i < origin->symbol_count; i++) {
        const struct trace_symbol *symbol = &origin->symbols[i];

        for (size_t at = places_from(places, count, symbol->start);
             at < count && places[at].offset < symbol->end; at++)
            places[at].function = symbol->name;
    }
}

/* They have their recorded addresses as offsets, and are in order of those. */
static void locate_in_order(struct place *places, size_t count, const struct trace *trace,
                            bool system_lines, struct pool *pool)
{
    struct trace_origin origin = trace_origin(trace);

    name_compiled_code(places, count, &origin);
    for (size_t first = 0, length; first < count; first += length) {
        uint64_t until;
        const struct trace_module *module = module_at(&origin, places[first].offset, &until);

        length = max_u64(1, places_from(places + first, count - first, until));
        if (module)
            locate_in_module(places + first, length, trace, module, system_lines, pool);
    }
    for (struct place *place = places; place < places + count; place++) {
        place->has_offset = !place->function && (place->module || place->offset);
        place->offset = trace_own_address(trace, place->offset);
    }
}

static int by_offset(const void *left, const void *right)
{
    return compare_u64(((const struct place *)left)->offset, ((const struct place *)right)->offset);
}

static int by_key(const void *left, const void *right)
{
    return compare_u64(((const struct place *)left)->key, ((const struct place *)right)->key);
}

void places_locate(struct place *places, size_t count, const struct trace *trace, bool system_lines,
                   struct pool *pool)
{
    for (struct place *place = places; place < places + count; place++)
        place->offset = trace_recorded_address(trace, untagged_address(place->key));
    if (trace->relocation)
        qsort(places, count, sizeof *places, by_offset);
    locate_in_order(places, count, trace, system_lines, pool);
    if (trace->relocation)
        qsort(places, count, sizeof *places, by_key);
}
