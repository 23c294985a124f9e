/* libdwfl would do the finding, but it asks debuginfod servers for what it does not find. */
#include "profile/image.h"

#include "base/bits.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_file(struct elf_file *file)
{
    if (file->elf) {
        elf_end(file->elf);
        close(file->fd);
    }
    file->elf = NULL;
}

static bool open_file(struct elf_file *file, const char *path, struct stat *status)
{
    file->elf = NULL;
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0)
        return false;
    if (fstat(file->fd, status) == 0 && S_ISREG(status->st_mode))
        file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    if (!file->elf)
        close(file->fd);
    return file->elf != NULL;
}

static bool has_build_id(Elf *elf, const char *wanted)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

    for (ssize_t i = 0; i < size; i++, wanted += 2) {
        char digits[3];

        snprintf(digits, sizeof digits, "%02x", ((const unsigned char *)bytes)[i]);
        if (strncmp(wanted, digits, 2) != 0)
            return false;
    }
    return !*wanted;
}

static bool try_debug_file(struct image *image, const char *path, const char *build_id)
{
    struct stat status;

    if (open_file(&image->debug, path, &status) && !has_build_id(image->debug.elf, build_id))
        close_file(&image->debug);
    return image->debug.elf != NULL;
}

/* The places are those of GDB's manual, "Debugging Information in Separate Files". */
static void find_debug_file(struct image *image, const struct trace_module *module)
{
    static const char *const folders[] = { "", ".debug/" };
    const char *id = module->build_id, *slash = strrchr(module->path, '/');
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(image->main.elf, &checksum);
    char path[PATH_MAX];

    if (strlen(id) < 2)
        return;
    for (size_t i = 0; link && slash && i < ARRAY_LEN(folders); i++) {
        snprintf(path, sizeof path, "%.*s/%s%s", (int)(slash - module->path), module->path,
                 folders[i], link);
        if (strcmp(path, module->path) != 0 && try_debug_file(image, path, id))
            return;
    }
    snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    image->system_debug = try_debug_file(image, path, id);
}

/* With no build id to go by, a file that is newer than the trace is not trusted. */
static bool is_newer_than_trace(const struct stat *file, const char *trace_path)
{
    struct stat trace;

    if (stat(trace_path, &trace) != 0 || !S_ISREG(trace.st_mode))
        return false;
    return file->st_mtim.tv_sec != trace.st_mtim.tv_sec
               ? file->st_mtim.tv_sec > trace.st_mtim.tv_sec
               : file->st_mtim.tv_nsec > trace.st_mtim.tv_nsec;
}

const char *image_open(struct image *image, const struct trace_module *module,
                       const char *trace_path)
{
    struct stat status;

    *image = (struct image){ 0 };
    elf_version(EV_CURRENT);
    if (!open_file(&image->main, module->path, &status))
        return "is missing or cannot be read";
    if (!has_build_id(image->main.elf, module->build_id) ||
        (!*module->build_id && is_newer_than_trace(&status, trace_path))) {
        image_close(image);
        return "has been rebuilt since the recording";
    }
    image->built = status.st_mtime;
    find_debug_file(image, module);
    return NULL;
}

void image_close(struct image *image)
{
    close_file(&image->main);
    close_file(&image->debug);
}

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

/* Of aliases, the one that a programmer would know comes first: malloc, not __libc_malloc. */
static int by_address(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    if ((a->binding == STB_LOCAL) != (b->binding == STB_LOCAL))
        return a->binding == STB_LOCAL ? 1 : -1;
    if (strspn(a->name, "_") != strspn(b->name, "_"))
        return strspn(a->name, "_") < strspn(b->name, "_") ? -1 : 1;
    if (strlen(a->name) != strlen(b->name))
        return strlen(a->name) < strlen(b->name) ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void drop_aliases(symbol_list *symbols)
{
    size_t kept = 0;

    if (symbols->count)
        qsort(symbols->items, symbols->count, sizeof *symbols->items, by_address);
    for (size_t i = 0; i < symbols->count; i++)
        if (!kept || symbols->items[i].start != symbols->items[kept - 1].start)
            symbols->items[kept++] = symbols->items[i];
    symbols->count = kept;
}

bool image_symbols(const struct image *image, bool functions, symbol_list *symbols)
{
    Elf *elf = find_section(image->debug.elf, SHT_SYMTAB) ? image->debug.elf : image->main.elf;
    Elf_Scn *table = find_section(elf, find_section(elf, SHT_SYMTAB) ? SHT_SYMTAB : SHT_DYNSYM);
    Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
    GElf_Shdr header;
    GElf_Sym entry;

    if (!data || !gelf_getshdr(table, &header))
        return true;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        struct symbol symbol = { entry.st_value, end_of(elf, &entry, functions), NULL,
                                 GELF_ST_BIND(entry.st_info) };

        if (symbol.end > symbol.start)
            symbol.name = elf_strptr(elf, header.sh_link, entry.st_name);
        if (symbol.name && *symbol.name && !LIST_ADD(*symbols, symbol))
            return false;
    }
    drop_aliases(symbols);
    return true;
}
