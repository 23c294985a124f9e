/* The alignments that functions and variables asked for, from DWARF. */
#include "layout/layout.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_SCOPE = 64 };

struct search {
    struct map *alignments;
    uint64_t of_all_functions; /* in this unit; 0 if its compiler does not say */
    bool exhausted;
};

/* GCC lists its options. A function is aligned as much as any loop or label in it. */
static uint64_t alignment_by_options(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
    uint64_t alignment = 1;

    if (!producer || strncmp(producer, "GNU ", strlen("GNU ")) != 0 || !strstr(producer, " -"))
        return 0;
    for (const char *option = producer; (option = strstr(option, " -falign-"));) {
        option += 1 + strcspn(option + 1, "= ");
        for (const uint64_t asked = *option == '=' ? strtoull(option + 1, NULL, 10) : 0;
             alignment < asked && alignment < UINT32_MAX;)
            alignment *= 2;
    }
    return alignment;
}

static uint64_t own_alignment(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word alignment;

    return dwarf_formudata(dwarf_attr_integrate(die, DW_AT_alignment, &attribute), &alignment)
               ? 1
               : max_u64(alignment, 1);
}

static void note(struct search *search, uint64_t address, uint64_t alignment)
{
    uint64_t *known = map_at(search->alignments, address);

    search->exhausted |= !known;
    if (known)
        *known = max_u64(*known, alignment);
}

static void note_function(struct search *search, Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t cursor = 0; (cursor = dwarf_ranges(function, cursor, &base, &start, &end)) > 0;)
        note(search, start, max_u64(search->of_all_functions, own_alignment(function)));
}

static void note_variable(struct search *search, Dwarf_Die *variable)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Addr address;
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &ops, &count) ||
        count != 1)
        return;
    if (ops->atom == DW_OP_addr)
        note(search, ops->number, own_alignment(variable));
    else if (ops->atom == DW_OP_addrx && !dwarf_getlocation_attr(&location, ops, &indexed) &&
             !dwarf_formaddr(&indexed, &address))
        note(search, address, own_alignment(variable));
}

static void search_scope(struct search *search, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die die;

    if (depth == DEEPEST_SCOPE || dwarf_child(scope, &die) != 0)
        return;
    do {
        const int tag = dwarf_tag(&die);

        if (tag == DW_TAG_subprogram && search->of_all_functions)
            note_function(search, &die);
        else if (tag == DW_TAG_variable)
            note_variable(search, &die);
        if (tag != DW_TAG_inlined_subroutine)
            search_scope(search, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

bool find_asked_alignments(const struct image *image, struct map *alignments)
{
    Dwarf *dwarf =
        dwarf_begin_elf(image->debug.elf ? image->debug.elf : image->main.elf, DWARF_C_READ, NULL);
    struct search search = { .alignments = alignments };
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit, split;
    uint8_t type;

    while (dwarf && !dwarf_get_units(dwarf, cursor, &cursor, NULL, &type, &unit, &split)) {
        Dwarf_Die *whole = type == DW_UT_skeleton && split.addr ? &split : &unit;

        if (!whole->addr)
            continue;
        search.of_all_functions = alignment_by_options(whole);
        search_scope(&search, whole, 0);
    }
    dwarf_end(dwarf);
    return !search.exhausted;
}
