#include "symbols/symbols.h"

#include "base/address.h"
#include "base/bits.h"
#include "base/text.h"
#include "trace/relocation.h"

#include <stdlib.h>
#include <string.h>

static Elf_Scn *find_section(Elf *elf, unsigned type)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return NULL;
}

/* Where the symbol ends, or 0 if it is not wanted. A label of assembly code has no size. */
static uint64_t end_of(Elf *elf, const GElf_Sym *symbol, bool functions)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    GElf_Shdr section;

    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
        return 0;
    if (!functions)
        return type == STT_OBJECT && symbol->st_size ? symbol->st_value + symbol->st_size : 0;
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
        return 0;
    if (symbol->st_size)
        return symbol->st_value + symbol->st_size;
    return gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
                   (section.sh_flags & SHF_EXECINSTR)
               ? section.sh_addr + section.sh_size
               : 0;
}

/* NAME@VERSION is kept for old programs, and NAME@@VERSION is the one in use. */
static bool is_old_version(const char *name)
{
    return strchr(name, '@') && !strstr(name, "@@");
}

/*
 * Of aliases, the one that a programmer would know comes first: malloc, not __libc_malloc; strchr,
 * not the weak index; sin, not sinf64.
 */
static int by_address(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    int order = compare_u64(a->start, b->start);

    if (!order)
        order = compare_u64(a->end, b->end);
    if (!order)
        order = (a->binding == STB_LOCAL) - (b->binding == STB_LOCAL);
    if (!order)
        order = compare_u64(strspn(a->name, "_"), strspn(b->name, "_"));
    if (!order)
        order = is_old_version(a->name) - is_old_version(b->name);
    if (!order && *a->name != '_') /* a static C library's inner names are the strong ones */
        order = (a->binding == STB_WEAK) - (b->binding == STB_WEAK);
    if (!order)
        order = compare_u64(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return order ? order : strcmp(a->name, b->name);
}

static void drop_aliases(symbol_list *symbols)
{
    size_t kept = 0;

    for (size_t i = 0; i < symbols->count; i++)
        if (!kept || symbols->items[i].start != symbols->items[kept - 1].start)
            symbols->items[kept++] = symbols->items[i];
    symbols->count = kept;
}

/* Compilers name a function's copies after it, as in work.constprop.0 and work.lto_priv.1. */
static int compare_stems(const struct symbol *a, const struct symbol *b)
{
    size_t length = strcspn(a->name, ".");
    int order = compare_u64(length, strcspn(b->name, "."));

    return order ? order : memcmp(a->name, b->name, length);
}

static int by_name(const void *left, const void *right)
{
    const struct symbol *a = *(struct symbol *const *)left, *b = *(struct symbol *const *)right;
    int order = compare_stems(a, b);

    if (!order)
        order = strcmp(a->name, b->name);
    if (!order)
        order = strcmp(a->file, b->file);
    return order ? order : compare_u64(a->index, b->index);
}

static bool find_namesakes(symbol_list *symbols)
{
    struct symbol **sorted = calloc(symbols->count + 1, sizeof(struct symbol *));

    if (!sorted)
        return false;
    for (size_t i = 0; i < symbols->count; i++)
        sorted[i] = &symbols->items[i];
    qsort(sorted, symbols->count, sizeof(struct symbol *), by_name);
    for (uint32_t i = 1; i < symbols->count; i++) {
        struct symbol *before = sorted[i - 1], *symbol = sorted[i];

        if (compare_stems(before, symbol) != 0)
            continue;
        symbol->family = before->family = before->family ? before->family : i;
        if (strcmp(before->name, symbol->name) != 0)
            continue;
        symbol->has_namesake = before->has_namesake = true;
        if (strcmp(before->file, symbol->file) != 0)
            continue;
        before->ordinal += !before->ordinal;
        symbol->ordinal = before->ordinal + 1;
    }
    free(sorted);
    return true;
}

bool image_symbols_with_aliases(const struct image *image, bool functions, symbol_list *symbols)
{
    Elf *elf = find_section(image->debug.elf, SHT_SYMTAB) ? image->debug.elf : image->main.elf;
    Elf_Scn *table = find_section(elf, find_section(elf, SHT_SYMTAB) ? SHT_SYMTAB : SHT_DYNSYM);
    Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
    const char *file = "";
    GElf_Shdr header;
    GElf_Sym entry;

    if (!data || !gelf_getshdr(table, &header))
        return true;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        struct symbol symbol = { .start = entry.st_value,
                                 .end = end_of(elf, &entry, functions),
                                 .name = name,
                                 .file = GELF_ST_BIND(entry.st_info) == STB_LOCAL ? file : "",
                                 .index = (uint32_t)i,
                                 .is_resolver = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
                                 .binding = GELF_ST_BIND(entry.st_info) };

        if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
            file = name ? name : "";
        if (symbol.end > symbol.start && name && *name && !LIST_ADD(*symbols, symbol))
            return false;
    }
    if (symbols->count)
        qsort(symbols->items, symbols->count, sizeof *symbols->items, by_address);
    return true;
}

bool image_symbols(const struct image *image, bool functions, symbol_list *symbols)
{
    if (!image_symbols_with_aliases(image, functions, symbols))
        return false;
    drop_aliases(symbols);
    return find_namesakes(symbols);
}

const char *symbol_origin(const struct symbol *symbol, struct pool *pool)
{
    if (symbol->binding == STB_LOCAL && symbol->ordinal)
        return pool_printf(pool, "%s#%u", basename(symbol->file), symbol->ordinal);
    return *symbol->file ? pool_printf(pool, "%s", basename(symbol->file)) : NULL;
}

bool module_visit_variables(const struct trace *trace, uint64_t process,
                            const struct trace_module *module, variable_visitor *visit,
                            void *context)
{
    symbol_list symbols = { 0 };
    struct image image;
    bool has_all;

    if (image_open(&image, module, trace->path))
        return true;
    has_all = image_symbols(&image, false, &symbols);
    for (size_t i = 0; i < symbols.count; i++)
        visit(context, &symbols.items[i],
              tagged_address(process,
                             trace_moved_address(trace, symbols.items[i].start + module->bias)));
    free(symbols.items);
    image_close(&image);
    return has_all;
}
