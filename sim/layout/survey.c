/* Cuts a recording's modules into pieces. */
#include "layout/layout.h"

#include "symbols/own_code.h"
#include "symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

/* What compilers give a function, and a large variable, unasked. */
enum { USUAL_CODE_ALIGNMENT = 16, USUAL_DATA_ALIGNMENT = 32 };
enum { LINE_BYTES = 64, PAGE_BYTES = 4096, SLOT_BYTES = 8, PLT_ENTRY_BYTES = 16 };

struct survey {
    struct layout *layout;
    struct trace_origin origin;
    uint64_t *pcs; /* of the trace's blocks, in order */
    const struct trace_module *module;
    uint32_t module_number;
    struct image image;
    struct map asked, slot_names; /* both by ELF address */
    bool has_read_dwarf, exhausted;
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
    while (*text)
        hash = hash_add_word(hash, (uint8_t)*text++);
    return scramble(hash);
}

static int by_value(const void *left, const void *right)
{
    return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool has_run(const struct survey *self, const struct piece *piece)
{
    size_t low = 0, high = self->origin.block_count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (self->pcs[middle] < piece->start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < self->origin.block_count && self->pcs[low] - piece->start < piece->size;
}

/* Takes an ELF address. Code that never ran takes no room, so deleting it changes nothing. */
static void add_piece(struct survey *self, struct piece piece)
{
    piece.start += self->module->bias;
    piece.module = self->module_number;
    if (piece.size && (!piece.is_code || piece.is_background || has_run(self, &piece)))
        self->exhausted |= !LIST_ADD(self->layout->pieces, piece);
}

static uint64_t alignment_of(uint64_t number)
{
    return bit(lowest_bit(number | bit(32)));
}

static bool is_in_memory(const GElf_Shdr *section)
{
    return (section->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC;
}

/* 1 if there is no such section. */
static uint64_t section_alignment_at(const struct survey *self, uint64_t address)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->image.main.elf, section));)
        if (gelf_getshdr(section, &header) && is_in_memory(&header) &&
            address - header.sh_addr < header.sh_size)
            return alignment_of(max_u64(header.sh_addralign, 1));
    return 1;
}

/*
 * ELF keeps only the largest alignment in each section, and an address may be aligned by luck. So
 * the address is believed only if the section asks for more than usual, and DWARF cannot say who.
 */
static uint64_t alignment_for(struct survey *self, const struct piece *piece)
{
    const uint64_t most = section_alignment_at(self, piece->start);
    const uint64_t usual = piece->is_code ? USUAL_CODE_ALIGNMENT : USUAL_DATA_ALIGNMENT;
    const uint64_t by_type = min_u64(alignment_of(piece->size), LINE_BYTES);
    const uint64_t by_size = piece->size >= usual       ? usual
                             : piece->size >= usual / 2 ? usual / 2
                                                        : 1;
    const uint64_t least = piece->is_code ? usual : min_u64(max_u64(by_type, by_size), most);
    const uint64_t *asked;

    if (most <= usual)
        return least;
    if (!self->has_read_dwarf)
        self->exhausted |= !find_asked_alignments(&self->image, &self->asked);
    self->has_read_dwarf = true;
    asked = map_find(&self->asked, piece->start);
    return max_u64(least, min_u64(alignment_of(asked ? *asked : piece->start), most));
}

static void add_symbols(struct survey *self, bool functions)
{
    symbol_list symbols = { 0 };

    self->exhausted |= !image_symbols(&self->image, functions, &symbols);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct symbol *symbol = &symbols.items[i];
        const uint64_t next = i + 1 < symbols.count ? symbol[1].start : UINT64_MAX;
        struct piece piece = { .start = symbol->start,
                               .size = min_u64(symbol->end, next) - symbol->start,
                               .name = hash_text(0, symbol->name),
                               .is_code = functions };

        if (symbol->has_namesake)
            piece.name = hash_text(piece.name, basename(symbol->file));
        piece.alignment = alignment_for(self, &piece);
        add_piece(self, piece);
    }
    free(symbols.items);
}

/* A slot of the GOT goes by the symbol that it is for. */
static void add_slots(struct survey *self, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf *elf = self->image.main.elf;
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    Elf_Data *entries = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header;
    GElf_Rela entry;
    GElf_Sym symbol;

    for (int i = 0; gelf_getshdr(table, &table_header) && gelf_getrela(entries, i, &entry); i++) {
        const uint64_t type = GELF_R_TYPE(entry.r_info);
        const char *name = (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
                                   gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol)
                               ? elf_strptr(elf, table_header.sh_link, symbol.st_name)
                               : NULL;
        uint64_t *known = name ? map_at(&self->slot_names, entry.r_offset) : NULL;

        self->exhausted |= name && !known;
        if (!known)
            continue;
        *known = hash_text(type, name) | 1;
        add_piece(self,
                  (struct piece){ entry.r_offset, SLOT_BYTES, *known, .alignment = SLOT_BYTES });
    }
}

/* An entry of a PLT goes by the slot that it jumps through. */
static void add_stubs(struct survey *self, Elf_Scn *section, const GElf_Shdr *header)
{
    static const uint8_t jump[] = { 0xff, 0x25 };
    const uint64_t size = header->sh_entsize == SLOT_BYTES ? SLOT_BYTES : PLT_ENTRY_BYTES;
    const Elf_Data *code = elf_getdata(section, NULL);

    for (uint64_t at = 0; code && code->d_buf && at + size <= code->d_size; at += size) {
        const uint8_t *entry = (const uint8_t *)code->d_buf + at;
        const uint8_t *found = memmem(entry, size - sizeof(int32_t), jump, sizeof jump);
        const uint64_t start = header->sh_addr + at, *name;
        int32_t distance;

        if (!found)
            continue;
        memcpy(&distance, found + sizeof jump, sizeof distance);
        found += sizeof jump + sizeof distance;
        name = map_find(&self->slot_names, start + (uint64_t)(found - entry + distance));
        if (name)
            add_piece(self, (struct piece){ start, size, *name, size, .is_code = true });
    }
}

static const char *name_of(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name);

    return name ? name : "";
}

static void add_sections(struct survey *self)
{
    Elf *elf = self->image.main.elf;
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && is_in_memory(&header) && header.sh_type == SHT_RELA)
            add_slots(self, section, &header);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !is_in_memory(&header))
            continue;
        add_piece(self, (struct piece){
                            header.sh_addr, header.sh_size, hash_text(0, name_of(elf, &header)),
                            alignment_of(max_u64(header.sh_addralign, 1)),
                            .is_code = header.sh_flags & SHF_EXECINSTR, .is_background = true });
        if (!strncmp(name_of(elf, &header), ".plt", strlen(".plt")))
            add_stubs(self, section, &header);
    }
}

/* Nobody relinks these, and their inner names would depend on the host's debug files. */
static void add_whole_module(struct survey *self)
{
    uint64_t start = UINT64_MAX, end = 0;
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(self->image.main.elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            start = min_u64(start, segment.p_vaddr - segment.p_vaddr % PAGE_BYTES);
            end = max_u64(end, segment.p_vaddr + segment.p_memsz);
        }
    }
    if (start < end)
        add_piece(self, (struct piece){ start, end - start, self->module_number, PAGE_BYTES,
                                        .is_background = true });
}

static bool has_symbol_table(Elf *elf)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            return true;
    return false;
}

static enum status survey_module(struct survey *self, const struct trace *trace,
                                 struct error *error)
{
    const char *path = self->module->path,
               *fault = image_open(&self->image, self->module, trace->path);

    if (fault)
        return bad_input(error, "%s: --layouts needs %s, which %s", trace->path, path, fault);
    if (is_system_module(path)) {
        add_whole_module(self);
    } else {
        if (!has_symbol_table(self->image.main.elf) && !has_symbol_table(self->image.debug.elf))
            self->layout->stripped = (size_t)(self->module - self->origin.modules) + 1;
        add_sections(self);
        add_symbols(self, true);
        add_symbols(self, false);
    }
    image_close(&self->image);
    map_free(&self->asked);
    map_free(&self->slot_names);
    self->has_read_dwarf = false;
    self->module_number++;
    return self->exhausted ? out_of_memory(error) : STATUS_OK;
}

/* A file may have several stretches of code. */
static bool is_first_of_file(const struct trace_module *modules, const struct trace_module *module)
{
    for (; modules < module; modules++)
        if (modules->bias == module->bias && !strcmp(modules->path, module->path))
            return false;
    return true;
}

enum status layout_survey(struct layout *layout, const struct trace *trace, struct error *error)
{
    struct survey self = { .layout = layout, .origin = trace_origin(trace) };
    enum status status = STATUS_OK;

    if (!self.origin.module_count)
        return bad_input(error, "%s: --layouts needs a trace from `pmusim record`", trace->path);
    if (!(self.pcs = calloc(self.origin.block_count + 1, sizeof *self.pcs)))
        return out_of_memory(error);
    for (size_t i = 0; i < self.origin.block_count; i++)
        self.pcs[i] = self.origin.blocks[i]->pc;
    qsort(self.pcs, self.origin.block_count, sizeof *self.pcs, by_value);
    for (size_t i = 0; !status && i < self.origin.module_count; i++) {
        self.module = &self.origin.modules[i];
        if (is_first_of_file(self.origin.modules, self.module))
            status = survey_module(&self, trace, error);
    }
    free(self.pcs);
    return status;
}
