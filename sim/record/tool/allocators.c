/*
 * Finds allocators by their names in each module's symbol table, as its code is mapped.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/allocators.h"

#include <pub_tool_libcfile.h>
#include <pub_tool_mallocfree.h>

#include <elf.h>

/* Valgrind has this, but keeps it out of its headers for tools. */
extern SysRes VG_(am_mmap_file_float_valgrind)(SizeT size, UInt protection, Int fd, Off64T offset);

/* The C library's, and those that jemalloc and mimalloc add. */
static const struct allocator c_family[] = {
    { "malloc", .size = 1 },
    { "valloc", .size = 1 },
    { "pvalloc", .size = 1 },
    { "calloc", .count = 1, .size = 2 },
    { "memalign", .size = 2 },
    { "aligned_alloc", .size = 2 },
    { "posix_memalign", .result = 1, .size = 3 },
    { "realloc", .freed = 1, .size = 2 },
    { "reallocarray", .freed = 1, .count = 2, .size = 3 },
    { "free", .freed = 1 },
    { "cfree", .freed = 1 },
    { "free_sized", .freed = 1 },
    { "free_aligned_sized", .freed = 1 },
    { "mallocx", .size = 1 },
    { "rallocx", .freed = 1, .size = 2 },
    { "dallocx", .freed = 1 },
    { "sdallocx", .freed = 1 },
    { "zalloc", .size = 1 },
    { "malloc_aligned", .size = 1 },
    { "zalloc_aligned", .size = 1 },
    { "realloc_aligned", .freed = 1, .size = 2 },
};

enum { STANDARD_NAMES = 17 }; /* the rest are common words, and so count only after a prefix */

static const HChar *const c_prefixes[] = { "__libc_", "je_", "_rjem_", "mi_", "tc_" };

/* A newer compiler puts a mangled path before these. */
static const struct allocator rust_family[] = {
    { "__rust_alloc", .size = 1 },
    { "__rust_alloc_zeroed", .size = 1 },
    { "__rust_realloc", .freed = 1, .size = 4 },
    { "__rust_dealloc", .freed = 1 },
};

static const struct allocator cxx_family[] = {
    { "_Znwm", .size = 1 },
    { "_Znam", .size = 1 },
    { "_ZdlPv", .freed = 1 },
    { "_ZdaPv", .freed = 1 },
};

struct entry {
    Addr pc;
    const struct allocator *allocator;
};

struct file {
    const UChar *bytes;
    SizeT size;
};

static struct entry *entries;
static UInt entry_count, entry_room;

const struct allocator *allocator_at(Addr pc)
{
    for (UInt i = 0; i < entry_count; i++)
        if (entries[i].pc == pc)
            return entries[i].allocator;
    return NULL;
}

void allocators_forget(Addr start, SizeT size)
{
    for (UInt i = entry_count; i--;)
        if (entries[i].pc - start < size)
            entries[i] = entries[--entry_count];
}

static void add_entry(Addr pc, const struct allocator *allocator)
{
    if (entry_count == entry_room) {
        entry_room = 2 * entry_room + 64;
        entries = VG_(realloc)("pmusim.allocators", entries, entry_room * sizeof *entries);
    }
    entries[entry_count++] = (struct entry){ pc, allocator };
}

static Bool is_at_end(const HChar *rest)
{
    return rest && (!*rest || *rest == '@');
}

static const struct allocator *find_exactly(const HChar *name, const struct allocator *family,
                                            UInt count)
{
    for (UInt i = 0; i < count; i++)
        if (*name == *family[i].name && is_at_end(after_start(name, family[i].name)))
            return &family[i];
    return NULL;
}

/* Only a size, an alignment and `nothrow` may follow: placement new allocates nothing. */
static const struct allocator *find_operator(const HChar *name)
{
    static const HChar *const extras[] = { "m", "St11align_val_t", "RKSt9nothrow_t" };

    for (UInt i = 0; i < COUNT_OF(cxx_family); i++) {
        const HChar *rest = after_start(name, cxx_family[i].name);

        for (UInt extra = 0; rest && extra < COUNT_OF(extras); extra++)
            if (after_start(rest, extras[extra]))
                rest = after_start(rest, extras[extra]);
        if (is_at_end(rest))
            return &cxx_family[i];
    }
    return NULL;
}

static const struct allocator *find_by_name(const HChar *name)
{
    if (name[0] == '_' && name[1] == 'Z')
        return name[2] == 'n' || name[2] == 'd' ? find_operator(name) : NULL;
    if (name[0] == '_' && (name[1] == 'R' || after_start(name, "__rust_"))) {
        const HChar *own = VG_(strstr)(name, "__rust_");

        return own ? find_exactly(own, rust_family, COUNT_OF(rust_family)) : NULL;
    }
    for (UInt i = 0; i < COUNT_OF(c_prefixes); i++)
        if (*name == *c_prefixes[i] && after_start(name, c_prefixes[i]))
            return find_exactly(after_start(name, c_prefixes[i]), c_family, COUNT_OF(c_family));
    return find_exactly(name, c_family, STANDARD_NAMES);
}

/* NULL if the file is too short. */
static const void *part_of(struct file file, ULong offset, ULong size)
{
    return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

static void search_table(struct file file, const Elf64_Shdr *sections, UInt section_count,
                         const Elf64_Shdr *table, struct mapped_code place)
{
    const Elf64_Shdr *texts = table->sh_link < section_count ? &sections[table->sh_link] : table;
    const Elf64_Sym *symbols = part_of(file, table->sh_offset, table->sh_size);
    const HChar *names = part_of(file, texts->sh_offset, texts->sh_size);

    if (!symbols || !names || !texts->sh_size || names[texts->sh_size - 1])
        return;
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol;
         symbol++) {
        const struct allocator *allocator;
        ULong distance;

        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
            symbol->st_shndx >= section_count || symbol->st_name >= texts->sh_size ||
            !(allocator = find_by_name(names + symbol->st_name)))
            continue;
        distance = symbol->st_value - sections[symbol->st_shndx].sh_addr +
                   sections[symbol->st_shndx].sh_offset - place.offset;
        if (distance < place.size && !allocator_at(place.start + distance))
            add_entry(place.start + distance, allocator);
    }
}

static void search_file(struct file file, struct mapped_code place)
{
    const Elf64_Ehdr *header = part_of(file, 0, sizeof *header);
    const Elf64_Shdr *sections;

    if (!header || VG_(memcmp)(header->e_ident, ELFMAG, SELFMAG) ||
        header->e_ident[EI_CLASS] != ELFCLASS64)
        return;
    sections = part_of(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (UInt i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM)
            search_table(file, sections, header->e_shnum, &sections[i], place);
}

void allocators_find(const HChar *path, struct mapped_code place)
{
    const SysRes opened = VG_(open)(path, VKI_O_RDONLY | VKI_O_NONBLOCK, 0);
    const Int fd = (Int)sr_Res(opened);
    struct vg_stat status;
    SysRes mapped;

    allocators_forget(place.start, place.size);
    if (sr_isError(opened))
        return;
    if (!VG_(fstat)(fd, &status) && status.size > 0) {
        mapped = VG_(am_mmap_file_float_valgrind)(status.size, VKI_PROT_READ, fd, 0);
        if (!sr_isError(mapped)) {
            search_file((struct file){ guest_memory(sr_Res(mapped)), status.size }, place);
            VG_(am_munmap_valgrind)(sr_Res(mapped), VG_PGROUNDUP(status.size));
        }
    }
    VG_(close)(fd);
}
