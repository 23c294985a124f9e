/*
 * Lines and inlined functions from DWARF. Each unit that holds a place is walked once, and names
 * the places within each of its functions. .debug_aranges is not used, since clang omits it.
 */
#include "symbols/debug_info.h"

#include "base/map.h"
#include "base/text.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { DEEPEST_SCOPE = 256, LONGEST_NAME = 4096 };

struct source_file {
    const char *path;
    bool stale;
};

struct search {
    struct place *places;
    size_t count;
    time_t built;
    struct pool *pool;
    struct map names, files; /* by the address of libdw's text or DIE: our own text */
};

/* Steps through a DIE's address ranges that hold places. */
struct span {
    ptrdiff_t cursor;
    Dwarf_Addr base;
    struct place *first, *end;
};

static bool next_span(const struct search *search, Dwarf_Die *die, struct span *span)
{
    Dwarf_Addr start, end;

    while ((span->cursor = dwarf_ranges(die, span->cursor, &span->base, &start, &end)) > 0) {
        span->first = search->places + places_from(search->places, search->count, start);
        span->end = search->places + places_from(search->places, search->count, end);
        if (start > 1 && span->first < span->end) /* linkers put discarded code at 0 or 1 */
            return true;
    }
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const void *remember(struct search *search, struct map *map, const char *text,
                            Dwarf_Die *die,
                            const void *(*make)(struct search *, const char *, Dwarf_Die *))
{
    uint64_t *known = map_at(map, (uintptr_t)text);

    search->pool->exhausted |= !known;
    if (known && !*known)
        *known = (uintptr_t)make(search, text, die);
    return known ? (const void *)(uintptr_t)*known : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

static const void *make_name(struct search *search, const char *name, Dwarf_Die *die)
{
    (void)die;
    return demangled(search->pool, name);
}

/* A function's cold part is that function. */
static const void *make_warm_name(struct search *search, const char *name, Dwarf_Die *die)
{
    const char *cold = strstr(name, " [clone .cold");

    (void)die;
    return cold ? pool_printf(search->pool, "%.*s", (int)(cold - name), name) : name;
}

/* Follows a function's instance back to where the source declares it. */
static Dwarf_Die declaration_of(Dwarf_Die *function)
{
    Dwarf_Die die = *function, next;
    Dwarf_Attribute link;

    for (unsigned step = 0; step < DEEPEST_SCOPE; step++) {
        if (!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
            !dwarf_attr(&die, DW_AT_specification, &link))
            break;
        if (!dwarf_formref_die(&link, &next))
            break;
        die = next;
    }
    return die;
}

/* Moves to the child that holds `target`. False if that is the target itself. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Off target)
{
    Dwarf_Die next;

    if (dwarf_child(scope, scope) != 0)
        return false;
    while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= target)
        *scope = next;
    return dwarf_dieoffset(scope) < target;
}

static bool is_cplusplus(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);

    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* A bare C++ name, such as any lambda's operator(), needs its scopes to tell it from others. */
static const void *make_scoped_name(struct search *search, const char *key, Dwarf_Die *declaration)
{
    const char *name = text_of(declaration, DW_AT_name);
    char scoped[LONGEST_NAME];
    size_t used = 0;
    Dwarf_Die scope;

    (void)key;
    if (!dwarf_diecu(declaration, &scope, NULL, NULL) || !is_cplusplus(&scope))
        return demangled(search->pool, name);
    while (used < sizeof scoped && step_towards(&scope, dwarf_dieoffset(declaration))) {
        const char *part = text_of(&scope, DW_AT_name);

        if (!part)
            part = dwarf_tag(&scope) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
        if (dwarf_tag(&scope) != DW_TAG_lexical_block)
            used += (size_t)snprintf(scoped + used, sizeof scoped - used, "%s::", part);
    }
    if (used + strlen(name) >= sizeof scoped)
        return pool_copy(search->pool, name);
    snprintf(scoped + used, sizeof scoped - used, "%s", name);
    return pool_copy(search->pool, scoped);
}

static const void *make_file(struct search *search, const char *name, Dwarf_Die *unit)
{
    struct source_file *file = POOL_NEW(search->pool, struct source_file, 1);
    const char *folder = text_of(unit, DW_AT_comp_dir);
    char joined[PATH_MAX], real[PATH_MAX];
    struct stat status;

    if (!file)
        return NULL;
    /* libdw has put the folder in front of some names already, even if it is relative too. */
    if (*name != '/' && folder && strncmp(name, folder, strlen(folder)) != 0) {
        snprintf(joined, sizeof joined, "%s/%s", folder, name);
        name = joined;
    }
    file->path = pool_copy(search->pool, *name == '/' && realpath(name, real) ? real : name);
    file->stale = stat(name, &status) == 0 && status.st_mtime > search->built;
    return file;
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 clang uses it. */
static const struct source_file *file_named_by(struct search *search, Dwarf_Die *die, unsigned key)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word index;
    const char *name;
    Dwarf_Die unit;

    if (dwarf_formudata(dwarf_attr_integrate(die, key, &attribute), &index) == 0 &&
        dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
        dwarf_getsrcfiles(&unit, &files, NULL) == 0 &&
        (name = dwarf_filesrc(files, index, NULL, NULL)))
        return remember(search, &search->files, name, &unit, make_file);
    return NULL;
}

/* The file that defines a function, as struct place has it. `otherwise` if DWARF does not say. */
static const char *origin_of(struct search *search, Dwarf_Die *function, const char *otherwise)
{
    const struct source_file *file;

    if (dwarf_hasattr_integrate(function, DW_AT_external))
        return NULL;
    file = file_named_by(search, function, DW_AT_decl_file);
    return file ? file->path : otherwise;
}

static void find_line(struct search *search, Dwarf_Die *unit, struct place *place)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, place->offset);
    const char *name = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    const struct source_file *file =
        name ? remember(search, &search->files, name, unit, make_file) : NULL;
    int number = 0;

    if (!file)
        return;
    dwarf_lineno(line, &number);
    place->file = file->path;
    place->stale_source = file->stale;
    place->line = (uint32_t)number;
}

/* malloc, where DWARF has __libc_malloc. A clone's symbol is no name that anyone wrote. */
static bool is_better_known(const char *symbol, const char *name)
{
    return symbol && !strpbrk(symbol, ".(") && strspn(symbol, "_") < strspn(name, "_");
}

/*
 * DWARF's name also covers a function's clones and cold parts, which have symbols of their own.
 * But GCC gives a C++ function of internal linkage only its bare name, so there the symbol stays.
 */
static void name_place(struct search *search, Dwarf_Die *function, struct place *place)
{
    bool inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;
    const char *name = text_of(function, DW_AT_linkage_name);

    if (!name)
        name = text_of(function, DW_AT_MIPS_linkage_name);
    if (name && (!strncmp(name, "_Z", 2) || !strncmp(name, "_R", 2))) {
        name = remember(search, &search->names, name, function, make_name);
    } else {
        Dwarf_Die declaration = declaration_of(function);

        name = text_of(&declaration, DW_AT_name);
        if (!name || (!inlined && is_better_known(place->function, name)))
            return;
        if (!inlined && place->function && strchr(place->function, '('))
            name = remember(search, &search->names, place->function, function, make_warm_name);
        else
            name =
                remember(search, &search->names, declaration.addr, &declaration, make_scoped_name);
    }
    place->function = name;
    place->origin = origin_of(search, function, inlined ? "" : place->origin);
}

/* Several units may describe the one copy of a function, and each starts its chains again. */
static void cut_chain(struct place *place, unsigned length)
{
    unsigned had = 0;

    for (const struct source_frame *frame = place->outer; frame; frame = frame->outer)
        had++;
    for (; had > length; had--, place->outer = place->outer->outer) {
        place->function = place->outer->function;
        place->origin = place->outer->origin;
    }
}

/* Makes the place's function the one that `call` was inlined into. `frame` may serve again. */
static struct source_frame *extend_chain(struct search *search, Dwarf_Die *call,
                                         struct place *place, struct source_frame *frame)
{
    if (!frame || frame->outer != place->outer || frame->function != place->function) {
        const struct source_file *file = file_named_by(search, call, DW_AT_call_file);
        Dwarf_Attribute attribute;
        Dwarf_Word line = 0;

        if (!(frame = POOL_NEW(search->pool, struct source_frame, 1)))
            return NULL;
        (void)dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
        *frame = (struct source_frame){ .function = place->function,
                                        .origin = place->origin,
                                        .file = file ? file->path : NULL,
                                        .line = (uint32_t)line,
                                        .stale_source = file && file->stale,
                                        .outer = place->outer };
    }
    if (!place->outer) {
        place->inlined_into = place->function;
        place->outer_origin = place->origin;
    }
    return place->outer = frame;
}

/* `inlines` is how many inlined calls hold this one. */
static void name_places(struct search *search, Dwarf_Die *function, unsigned inlines)
{
    bool inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;
    struct source_frame *frame = NULL;
    struct span span = { 0 };

    while (next_span(search, function, &span)) {
        for (struct place *place = span.first; place < span.end; place++) {
            if (inlined) {
                cut_chain(place, inlines);
                frame = extend_chain(search, function, place, frame);
            }
            if (inlined || !place->outer)
                name_place(search, function, place);
        }
    }
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* Outer functions come first, so the innermost has the last word. */
static void walk_scope(struct search *search, Dwarf_Die *scope, unsigned depth, unsigned inlines)
{
    Dwarf_Die die;

    if (depth == DEEPEST_SCOPE || dwarf_child(scope, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);

        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            name_places(search, &die, inlines);
        if (may_hold_functions(tag))
            walk_scope(search, &die, depth + 1,
                       tag == DW_TAG_subprogram ? 0 : inlines + (tag == DW_TAG_inlined_subroutine));
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void note_lost_split(struct debug_info *info, Dwarf_Die *skeleton)
{
    const char *name = text_of(skeleton, DW_AT_dwo_name);

    if (!name)
        name = text_of(skeleton, DW_AT_GNU_dwo_name);
    if (!info->fault)
        info->fault = pool_printf(info->pool,
                                  "lacks inlined functions in its profile, since its debug file %s "
                                  "is missing, unreadable or from another build: put it back, or "
                                  "build without -gsplit-dwarf",
                                  name ? name : "(a .dwo)");
}

/* Returns whether the unit has any place that no other has claimed. */
static bool find_lines(struct search *search, Dwarf_Die *unit)
{
    struct span span = { 0 };
    bool holds_places = false;

    while (next_span(search, unit, &span)) {
        for (struct place *place = span.first; place < span.end; place++) {
            /* Several units may claim the one copy of an inline function. */
            holds_places |= !place->file;
            if (!place->file)
                find_line(search, unit, place);
        }
    }
    return holds_places;
}

void debug_info_locate(struct debug_info *info, struct place *places, size_t count)
{
    struct search search = {
        .places = places, .count = count, .built = info->built, .pool = info->pool
    };
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit, split;
    int result = 0;
    uint8_t type;

    while (info->dwarf &&
           !(result = dwarf_get_units(info->dwarf, cursor, &cursor, NULL, &type, &unit, &split))) {
        Dwarf_Lines *lines;
        size_t line_count;

        if (!unit.addr || dwarf_tag(&unit) == DW_TAG_invalid) {
            debug_info_note_damage(info, "a unit is damaged, or of an unknown version");
            continue;
        }
        if (!find_lines(&search, &unit))
            continue;
        if (dwarf_getsrclines(&unit, &lines, &line_count) != 0)
            debug_info_note_damage(info, dwarf_errmsg(-1));
        if (type == DW_UT_skeleton && !split.addr)
            note_lost_split(info, &unit);
        walk_scope(&search, type == DW_UT_skeleton && split.addr ? &split : &unit, 0, 0);
    }
    if (result < 0)
        debug_info_note_damage(info, dwarf_errmsg(-1));
    map_free(&search.names);
    map_free(&search.files);
}
