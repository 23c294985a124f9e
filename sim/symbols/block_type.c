/*
 * A library's allocator names the type in its template. For a bare malloc or new, the user's line
 * does: by the variable that takes the result, or by the constructor that follows.
 */
#include "symbols/block_type.h"

#include "base/bits.h"
#include "base/text.h"
#include "symbols/own_code.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_SCOPE = 128, DEEPEST_FIELD = 16 };

struct open_module {
    const char *path;
    struct image image;
    Dwarf *dwarf; /* NULL if there is none */
};

/* The functions and blocks around an address, the outermost first. */
struct scopes {
    Dwarf_Die dies[DEEPEST_SCOPE];
    unsigned count;
};

static Dwarf *dwarf_of(struct type_finder *finder, const struct trace *trace, const char *path)
{
    const struct trace_origin origin = trace_origin(trace);
    struct open_module *module;

    for (size_t i = 0; i < finder->modules.count; i++)
        if (finder->modules.items[i]->path == path)
            return finder->modules.items[i]->dwarf;
    module = POOL_NEW(finder->pool, struct open_module, 1);
    if (!module || !LIST_ADD(finder->modules, module))
        return NULL;
    module->path = path;
    for (size_t i = 0; i < origin.module_count; i++)
        if (origin.modules[i].path == path &&
            !image_open(&module->image, &origin.modules[i], trace->path))
            module->dwarf = dwarf_begin_elf(module->image.debug.elf ? module->image.debug.elf
                                                                    : module->image.main.elf,
                                            DWARF_C_READ, NULL);
    return module->dwarf;
}

void type_finder_close(struct type_finder *finder)
{
    for (size_t i = 0; i < finder->modules.count; i++) {
        dwarf_end(finder->modules.items[i]->dwarf);
        image_close(&finder->modules.items[i]->image);
    }
    free(finder->modules.items);
}

#define FOR_EACH_CHILD(child, parent)                                       \
    for (int child##_ended = dwarf_child(parent, &(child)); !child##_ended; \
         child##_ended = dwarf_siblingof(&(child), &(child)))

static bool is_composite(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

/* False if nothing in `scope` holds the address. */
static bool find_scopes(Dwarf_Die *scope, Dwarf_Addr pc, struct scopes *scopes, unsigned depth)
{
    Dwarf_Die die;

    if (depth == DEEPEST_SCOPE)
        return false;
    FOR_EACH_CHILD(die, scope)
    {
        const int tag = dwarf_tag(&die);
        const bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
                             tag == DW_TAG_lexical_block;

        if (is_code && dwarf_haspc(&die, pc) > 0) {
            scopes->dies[scopes->count++] = die;
            find_scopes(&die, pc, scopes, depth + 1);
            return true;
        }
        if ((tag == DW_TAG_namespace || is_composite(tag) || tag == DW_TAG_subprogram) &&
            find_scopes(&die, pc, scopes, depth + 1))
            return true;
    }
    return false;
}

static void find_scopes_in_module(Dwarf *dwarf, Dwarf_Addr pc, struct scopes *scopes)
{
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit, split;
    uint8_t type;

    while (dwarf && !scopes->count &&
           !dwarf_get_units(dwarf, cursor, &cursor, NULL, &type, &unit, &split))
        if (unit.addr && dwarf_haspc(&unit, pc) > 0)
            find_scopes(type == DW_UT_skeleton && split.addr ? &split : &unit, pc, scopes, 0);
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));

    return text ? text : "";
}

static uint64_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? 0 : number;
}

/* That of a variable, a member, a function or a pointer. `die` has no address if there is none. */
static struct block_type type_of(Dwarf_Die *die)
{
    struct block_type type = { 0 };
    Dwarf_Attribute attribute;
    Dwarf_Word size;
    Dwarf_Die named;

    if (!die->addr ||
        !dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &named) ||
        dwarf_peel_type(&named, &type.die) != 0)
        return (struct block_type){ 0 };
    type.size = dwarf_aggregate_size(&type.die, &size) ? 0 : size;
    if (type.size && is_composite(dwarf_tag(&type.die)))
        type.name = text_of(dwarf_diename(&type.die) ? &type.die : &named, DW_AT_name);
    return type;
}

static struct block_type pointee_of(Dwarf_Die *die)
{
    struct block_type pointer = type_of(die);

    return pointer.die.addr && dwarf_tag(&pointer.die) == DW_TAG_pointer_type
               ? type_of(&pointer.die)
               : (struct block_type){ 0 };
}

/* Of a function or of a class. With NULL, its first. */
static struct block_type template_argument(Dwarf_Die *owner, const char *name)
{
    Dwarf_Die definition = *owner, die;
    Dwarf_Attribute link;

    dwarf_formref_die(dwarf_attr(owner, DW_AT_abstract_origin, &link), &definition);
    FOR_EACH_CHILD(die, &definition)
    if (dwarf_tag(&die) == DW_TAG_template_type_parameter &&
        (!name || !strcmp(text_of(&die, DW_AT_name), name)))
        return type_of(&die);
    return (struct block_type){ 0 };
}

/* C++'s allocate() returns a pointer to it, and Rust's containers call it T. */
static struct block_type type_by_library(Dwarf_Die *function)
{
    const char *symbol = text_of(function, DW_AT_linkage_name);

    if (!strcmp(text_of(function, DW_AT_name), "allocate") && pointee_of(function).size)
        return pointee_of(function);
    if (!strncmp(text_of(function, DW_AT_name), "make_unique<", strlen("make_unique<")))
        return template_argument(function, NULL);
    return strstr(symbol, "5alloc") || strstr(symbol, "alloc..") || strstr(symbol, "9hashbrown")
               ? template_argument(function, "T")
               : (struct block_type){ 0 };
}

static bool takes_result(Dwarf_Die *variable, Dwarf_Addr after_call)
{
    enum { LONGEST_MOVE = 3 };
    Dwarf_Attribute location;
    Dwarf_Op *ops;
    size_t count;

    for (Dwarf_Addr pc = after_call; pc <= after_call + LONGEST_MOVE; pc += LONGEST_MOVE)
        if (dwarf_getlocation_addr(dwarf_attr(variable, DW_AT_location, &location), pc, &ops,
                                   &count, 1) > 0 &&
            count == 1 && ops->atom == DW_OP_reg0)
            return true;
    return false;
}

/* That of its `this`, if the function is a constructor. */
static struct block_type type_by_constructor(Dwarf_Die *function)
{
    const char *name = text_of(function, DW_AT_name);
    struct block_type type = { 0 };
    Dwarf_Die die;

    FOR_EACH_CHILD(die, function)
    if (!strcmp(text_of(&die, DW_AT_name), "this"))
        type = pointee_of(&die);
    return type.name && *name && !strncmp(type.name, name, strlen(name)) ? type
                                                                         : (struct block_type){ 0 };
}

/* Two candidates that disagree give none. */
static struct block_type type_by_line(Dwarf_Die *scope, const struct allocating_call *call)
{
    struct block_type found = { 0 };
    Dwarf_Die die;

    FOR_EACH_CHILD(die, scope)
    {
        const int tag = dwarf_tag(&die);
        struct block_type type = { 0 };

        if (tag == DW_TAG_variable && (number_of(&die, DW_AT_decl_line) == call->line ||
                                       takes_result(&die, call->place->offset + 1)))
            type = pointee_of(&die);
        else if (tag == DW_TAG_inlined_subroutine && number_of(&die, DW_AT_call_line) == call->line)
            type = type_by_constructor(&die);
        if (!type.name || call->unit % type.size)
            continue;
        if (found.name && strcmp(found.name, type.name) != 0)
            return (struct block_type){ 0 };
        found = type;
    }
    return found;
}

struct block_type block_type_at(struct type_finder *finder, const struct allocating_call *call)
{
    const char *module = call->place->module;
    struct block_type type = { 0 };
    struct scopes scopes = { .count = 0 };

    if (module && call->place->file && !is_system_module(module))
        find_scopes_in_module(dwarf_of(finder, call->trace, module), call->place->offset, &scopes);
    for (unsigned i = scopes.count; !type.size && i--;)
        type = type_by_library(&scopes.dies[i]);
    for (unsigned i = scopes.count; call->line && !type.size && i--;) {
        type = type_by_line(&scopes.dies[i], call);
        if (dwarf_tag(&scopes.dies[i]) != DW_TAG_lexical_block)
            break;
    }
    type.name =
        type.name && call->unit % type.size == 0 ? pool_copy(finder->pool, type.name) : NULL;
    return type;
}

/* libstdc++ keeps a node's value in raw bytes. */
static struct block_type through_buffer(struct block_type type)
{
    return type.name && !strncmp(type.name, "__aligned_", strlen("__aligned_"))
               ? template_argument(&type.die, NULL)
               : type;
}

/* Moves into the member or the base class that has the byte. Returns its name, or NULL if none. */
static const char *enter_member(struct block_type *type, uint64_t *offset)
{
    Dwarf_Die die;

    FOR_EACH_CHILD(die, &type->die)
    {
        const bool is_part =
            dwarf_tag(&die) == DW_TAG_member || dwarf_tag(&die) == DW_TAG_inheritance;
        const uint64_t start = number_of(&die, DW_AT_data_member_location) +
                               number_of(&die, DW_AT_data_bit_offset) / 8;
        struct block_type member = is_part && !dwarf_hasattr(&die, DW_AT_declaration)
                                       ? through_buffer(type_of(&die))
                                       : (struct block_type){ 0 };
        uint64_t rest = *offset - start;

        /* A base class may be empty, and leave its byte to a member. */
        if (rest >= member.size || (dwarf_tag(&die) == DW_TAG_inheritance && member.size == 1))
            continue;
        *type = member;
        *offset = rest;
        return text_of(&die, DW_AT_name);
    }
    return NULL;
}

const char *block_type_field(const struct type_finder *finder, struct block_type type,
                             uint64_t offset)
{
    const char *path = NULL, *name;

    for (unsigned depth = 0;
         depth < DEEPEST_FIELD && type.name && (name = enter_member(&type, &offset)); depth++)
        if (*name)
            path = pool_join(finder->pool, path, ".", pool_copy(finder->pool, name));
    return path;
}
