#include "symbols/routines.h"

#include "symbols/symbols.h"
#include "trace/relocation.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

struct loader {
    struct routines *routines;
    struct routine_range range;
    uint64_t bias;
    bool exhausted;
};

static void add_start(struct loader *loader, uint64_t offset, enum routine_kind kind)
{
    struct routine routine = { .start = offset + loader->bias,
                               .kind = (uint8_t)kind,
                               .process = loader->range.process };

    if (routine.start >= loader->range.start && routine.start < loader->range.end)
        loader->exhausted |= !LIST_ADD(loader->routines->list, routine);
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static enum routine_kind kind_named(const char *name)
{
    if (strstr(name, ".cold"))
        return ROUTINE_COLD;
    if (!strcmp(name, "fork") || !strcmp(name, "_Fork") || !strcmp(name, "vfork"))
        return ROUTINE_FORK;
    return starts_with(name, "_dl_runtime_resolve") ? ROUTINE_RESOLVER : ROUTINE_PLAIN;
}

static void add_symbols(struct loader *loader, const struct image *image)
{
    symbol_list symbols = { 0 };

    loader->exhausted |= !image_symbols_with_aliases(image, true, &symbols);
    for (size_t i = 0; i < symbols.count; i++)
        add_start(loader, symbols.items[i].start, kind_named(symbols.items[i].name));
    free(symbols.items);
}

/* .eh_frame_hdr lists the functions even of a stripped file. Every linker writes it this way. */
static void add_unwound(struct loader *loader, const Elf_Data *data, uint64_t address)
{
    enum { ENCODING = 3, HEADER_SIZE = 12, ROW_SIZE = 8 };
    const uint8_t *bytes = data ? data->d_buf : NULL;

    if (!bytes || data->d_size < HEADER_SIZE ||
        bytes[ENCODING] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    for (size_t row = HEADER_SIZE; row + ROW_SIZE <= data->d_size; row += ROW_SIZE) {
        int32_t offset;

        memcpy(&offset, bytes + row, sizeof offset);
        add_start(loader, address + (uint64_t)offset, ROUTINE_PLAIN);
    }
}

static void add_sections(struct loader *loader, Elf *elf)
{
    GElf_Shdr header;
    GElf_Ehdr file;
    size_t names;

    if (!gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names) != 0)
        return;
    if (file.e_entry)
        add_start(loader, file.e_entry, ROUTINE_START);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;

        if (name && !strcmp(name, ".eh_frame_hdr"))
            add_unwound(loader, elf_getdata(section, NULL), header.sh_addr);
        else if (name && (header.sh_flags & SHF_EXECINSTR))
            add_start(loader, header.sh_addr,
                      starts_with(name, ".plt") || starts_with(name, ".iplt") ? ROUTINE_STUBS
                                                                              : ROUTINE_PLAIN);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct routine *a = left, *b = right;

    return a->start != b->start ? compare_u64(a->start, b->start) : b->kind - a->kind;
}

static struct loader begin_range(struct routines *routines, uint64_t process, uint64_t start,
                                 uint64_t end)
{
    struct loader loader = { .routines = routines,
                             .range = { .start = start,
                                        .end = end,
                                        .first = (uint32_t)routines->list.count,
                                        .process = (uint8_t)process } };

    add_start(&loader, start, ROUTINE_PLAIN);
    return loader;
}

static bool end_range(struct loader *loader)
{
    struct routine_range *range = &loader->range;
    struct routine *items = loader->routines->list.items + range->first;
    size_t count = loader->routines->list.count - range->first;

    qsort(items, count, sizeof *items, by_start);
    for (size_t i = 0; i < count; i++)
        if (!i || items[i].start != items[range->count - 1].start)
            items[range->count++] = items[i];
    for (size_t i = 0; i < range->count; i++)
        items[i].size = (uint32_t)min_u64(
            (i + 1 < range->count ? items[i + 1].start : range->end) - items[i].start, UINT32_MAX);
    loader->routines->list.count = range->first + range->count;
    return !loader->exhausted && LIST_ADD(loader->routines->ranges, *range);
}

static bool load_module(struct routines *routines, const struct trace *trace, uint64_t process,
                        const struct trace_module *module)
{
    struct loader loader = begin_range(routines, process, module->start, module->end);
    struct image image;

    loader.bias = module->bias;
    if (!image_open(&image, module, trace->path)) {
        add_symbols(&loader, &image);
        add_sections(&loader, image.main.elf);
        image_close(&image);
    }
    return end_range(&loader);
}

/* It lies under the modules, and covers every address. */
static bool load_other_code(struct routines *routines, const struct trace_origin *origin,
                            uint64_t process)
{
    struct loader loader = begin_range(routines, process, 0, UINT64_MAX);

    for (size_t i = 0; i < origin->symbol_count; i++) {
        add_start(&loader, origin->symbols[i].start, ROUTINE_PLAIN);
        add_start(&loader, origin->symbols[i].end, ROUTINE_PLAIN);
    }
    return end_range(&loader);
}

bool routines_load(struct routines *routines, const struct trace *trace, uint64_t process)
{
    struct trace_origin origin = trace_origin(trace);
    size_t loaded = 0;

    routines->relocations[process] = trace->relocation;
    for (size_t i = 0; i < routines->ranges.count; i++)
        loaded += routines->ranges.items[i].process == process;
    if (!routines->list.count && !LIST_ADD(routines->list, (struct routine){ 0 }))
        return false;
    if (!loaded && !load_other_code(routines, &origin, process))
        return false;
    for (size_t i = loaded ? loaded - 1 : 0; i < origin.module_count; i++)
        if (!load_module(routines, trace, process, &origin.modules[i]))
            return false;
    return true;
}

static struct routine_span find_recorded(const struct routines *routines, uint64_t process,
                                         uint64_t pc)
{
    const struct routine_range *range = routines->ranges.items + routines->ranges.count;
    const struct routine *items = routines->list.items;
    uint64_t start = 0, end = UINT64_MAX;
    uint32_t low, high;

    pc = min_u64(pc, UINT64_MAX - 1);
    for (range--; range->process != process || pc < range->start || pc >= range->end; range--) {
        if (range->process == process && pc < range->start)
            end = min_u64(end, range->start);
        else if (range->process == process)
            start = max_u64(start, range->end);
    }
    end = min_u64(end, range->end);
    for (low = range->first, high = low + range->count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;

        if (items[middle].start <= pc)
            low = middle;
        else
            high = middle;
    }
    if (high < range->first + range->count)
        end = min_u64(end, items[high].start);
    start = max_u64(start, items[low].start);
    return (struct routine_span){ start, end - start, low };
}

/* A span that has been moved ends with its piece, and one that has not is cut to the pc. */
struct routine_span routines_find(const struct routines *routines, uint64_t process, uint64_t pc)
{
    const struct relocation *relocation = routines->relocations[process];
    const struct range *piece = relocation ? ranges_find(&relocation->back, pc, pc + 1) : NULL;
    struct routine_span span = find_recorded(routines, process, pc + (piece ? piece->shift : 0));
    uint64_t before, after;

    if (!piece)
        return relocation ? (struct routine_span){ pc, 1, span.routine } : span;
    before = min_u64(pc + piece->shift - span.start, pc - piece->start);
    after = min_u64(span.start + span.size - (pc + piece->shift), piece->end - pc);
    return (struct routine_span){ pc - before, before + after, span.routine };
}

void routines_free(struct routines *routines)
{
    free(routines->list.items);
    free(routines->ranges.items);
}
