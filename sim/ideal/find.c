/* Finds the instructions and variables that a place names, among those that a recording has. */
#include "base/nearest.h"
#include "base/text.h"
#include "formats/native/format.h"
#include "ideal/ideals.h"
#include "symbols/namesakes.h"
#include "symbols/places.h"
#include "symbols/short_name.h"
#include "symbols/symbols.h"
#include "trace/heap_log.h"
#include "trace/relocation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SUGGESTION = 120 };

struct search {
    const struct ideal *ideal;
    struct ideal_ranges *ranges;
    struct pool pool;
    bool has_names, has_found;
    struct nearest nearest; /* a name or, if no file matches, a file */
    uint64_t nearest_line;  /* in a file that does */
    struct map verdicts;    /* by the address of a name: 1 if it does not match, 2 if it does */
};

static uint64_t distance_between(uint64_t a, uint64_t b)
{
    return max_u64(a, b) - min_u64(a, b);
}

/* A name is suggested without its parameters, as a user would type it. */
static void offer_name(struct search *search, const char *name)
{
    const char *proper = name_proper(name);
    size_t length = *proper == '(' ? strlen(proper) : strcspn(proper, "(");
    const char *bare =
        pool_printf(&search->pool, "%.*s", (int)min_u64(length, LONGEST_SUGGESTION), proper);

    if (bare)
        nearest_offer(&search->nearest, bare);
}

static bool name_is_wanted(struct search *search, const char *name)
{
    bool is_wanted = name_matches(name, search->ideal->place);

    if (!is_wanted && !search->has_found)
        offer_name(search, name);
    return is_wanted;
}

/* The place may leave out the first folders. */
static bool file_is_wanted(struct search *search, const char *path)
{
    const char *wanted = search->nearest.wanted;
    size_t skipped = strlen(path) - min_u64(strlen(path), strlen(wanted));

    nearest_offer(&search->nearest, basename(path));
    return !strcmp(path + skipped, wanted) && (!skipped || path[skipped - 1] == '/');
}

/* Many instructions share each text. */
static bool is_wanted(struct search *search, const char *text,
                      bool (*judge)(struct search *search, const char *text))
{
    uint64_t *verdict = text ? map_at(&search->verdicts, (uintptr_t)text) : NULL;

    search->pool.exhausted |= text && !verdict;
    if (verdict && !*verdict)
        *verdict = judge(search, text) ? 2 : 1;
    return verdict && *verdict == 2;
}

static bool frame_is_wanted(struct search *search, const struct source_frame *frame)
{
    uint64_t line = search->ideal->line;

    if (!search->ideal->file_length)
        return is_wanted(search, frame->function, name_is_wanted);
    if (!frame->line || !is_wanted(search, frame->file, file_is_wanted))
        return false;
    if (!search->nearest_line ||
        distance_between(frame->line, line) < distance_between(search->nearest_line, line))
        search->nearest_line = frame->line;
    return frame->line == line;
}

static bool place_is_wanted(struct search *search, const struct place *place)
{
    const struct source_frame innermost = place_frame(place);

    for (const struct source_frame *frame = &innermost; frame; frame = frame->outer)
        if (frame_is_wanted(search, frame))
            return true;
    return false;
}

static void add_range(struct search *search, struct ranges *ranges, uint64_t start, uint64_t size)
{
    search->has_found = true;
    search->pool.exhausted |=
        !ranges_set(ranges, (struct range){ .start = start, .end = start + size });
}

static bool note_code(struct map *code, const struct trace *trace, uint64_t process, uint64_t pc,
                      uint64_t length)
{
    uint64_t *known = map_at(code, tagged_address(process, trace_moved_address(trace, pc)));

    if (known)
        *known = max_u64(length, 1);
    return known;
}

/* Each maps an address to a length, and is false when out of memory. */
static bool gather_instructions(struct map *code, const struct trace *trace, uint64_t process)
{
    const struct trace_origin origin = trace_origin(trace);

    for (size_t i = 0; i < origin.block_count; i++) {
        const struct native_block *block = origin.blocks[i];
        uint64_t pc = block->pc;

        for (unsigned n = 0; n < block->instruction_count; pc += block_lengths(block)[n++])
            if (!note_code(code, trace, process, pc, block_lengths(block)[n]))
                return false;
    }
    return true;
}

static bool gather_allocating_calls(struct map *code, const struct trace *trace, uint64_t process)
{
    struct heap_origin origin;

    for (uint64_t number = 0; (origin = trace_heap_origin(trace, number)).count; number++)
        for (size_t i = 0; i < origin.count; i++)
            if (!note_code(code, trace, process, origin.returns[i] - 1, 1))
                return false;
    return true;
}

static int by_key(const void *left, const void *right)
{
    return compare_u64(((const struct place *)left)->key, ((const struct place *)right)->key);
}

static void find_code(struct search *search, const struct trace *trace, uint64_t process,
                      bool system_lines)
{
    bool is_allocation = search->ideal->is_allocation;
    struct map code = { 0 };
    struct place *places;
    size_t count = 0;

    search->pool.exhausted |=
        !(is_allocation ? gather_allocating_calls : gather_instructions)(&code, trace, process);
    places = POOL_NEW(&search->pool, struct place, code.count + 1);
    for (size_t i = 0; places && i < code.room; i++)
        if (code.entries[i].value)
            places[count++].key = code.entries[i].key;
    if (count) {
        qsort(places, count, sizeof *places, by_key);
        places_locate(places, count, trace, system_lines, &search->pool);
    }
    for (size_t i = 0; i < count; i++)
        if (place_is_wanted(search, &places[i]))
            add_range(search,
                      is_allocation ? &search->ranges->allocating_code : &search->ranges->code,
                      places[i].key, *map_find(&code, places[i].key));
    map_free(&code);
}

static void consider_variable(void *context, const struct symbol *symbol, uint64_t start)
{
    struct search *search = context;
    const char *name = demangled(&search->pool, symbol->name);

    if (name && symbol->has_namesake)
        name = name_with_origin(&search->pool, name, symbol_origin(symbol, &search->pool));
    if (name && name_is_wanted(search, name))
        add_range(search, &search->ranges->variables, start, symbol->end - symbol->start);
}

static bool may_be_variable(const struct ideal *ideal)
{
    return !ideal->is_allocation && !ideal->file_length && ideal->kind != IDEAL_branches &&
           ideal->kind != IDEAL_fetch;
}

static enum status explain_absence(const struct search *search, struct error *error)
{
    const struct ideal *ideal = search->ideal;
    const char *deed = ideal->is_allocation ? "allocated memory" : "ran";

    if (!search->has_names)
        return bad_input(error, "a place needs a trace file from `pmusim record`");
    if (search->nearest_line)
        return bad_input(error, "nothing on that line %s; the nearest that did is %s:%" PRIu64,
                         deed, search->nearest.wanted, search->nearest_line);
    if (ideal->file_length && !search->nearest.best)
        return bad_input(error, "no code that %s has source lines; build with -g", deed);
    if (ideal->file_length)
        (void)bad_input(error, "no code of that file %s", deed);
    else
        (void)bad_input(error, "no function of that name %s%s", deed,
                        may_be_variable(ideal) ? ", and no variable has it" : "");
    if (search->nearest.best)
        error_append(error, "; the nearest is '%s'", search->nearest.best);
    return STATUS_BAD_INPUT;
}

enum status ideal_find(const struct ideal *ideal, struct ideal_ranges *ranges,
                       struct trace *const *traces, size_t trace_count, bool system_lines,
                       struct error *error)
{
    struct search search = { .ideal = ideal, .ranges = ranges };
    enum status status;

    search.nearest.wanted = ideal->file_length ? pool_printf(&search.pool, "%.*s",
                                                             (int)ideal->file_length, ideal->place)
                                               : ideal->place;
    for (size_t process = 0; process < trace_count && !search.pool.exhausted; process++) {
        const struct trace *trace = traces[process];
        const struct trace_origin origin = trace_origin(trace);

        if (trace->live || !origin.module_count)
            continue;
        search.has_names = true;
        find_code(&search, trace, process, system_lines);
        for (size_t i = 0; may_be_variable(ideal) && i < origin.module_count; i++)
            if (!module_visit_variables(trace, process, &origin.modules[i], consider_variable,
                                        &search))
                search.pool.exhausted = true;
    }
    status = search.pool.exhausted ? out_of_memory(error)
             : search.has_found    ? STATUS_OK
                                   : explain_absence(&search, error);
    map_free(&search.verdicts);
    pool_free(&search.pool);
    return status;
}
