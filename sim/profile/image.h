/* A module's ELF file, with its separate debug file if there is one on this host. */
#ifndef PMUSIM_PROFILE_IMAGE_H
#define PMUSIM_PROFILE_IMAGE_H

#include "base/list.h"
#include "trace/native.h"

#include <gelf.h>
#include <time.h>

struct elf_file {
    Elf *elf; /* NULL if it is not open */
    int fd;
};

struct image {
    struct elf_file main, debug;
    bool system_debug; /* `debug` is the distribution's */
    time_t built;
};

struct symbol {
    uint64_t start, end; /* in the ELF file */
    const char *name;    /* mangled; lasts until the image is closed */
    unsigned char binding;
};

typedef LIST(struct symbol) symbol_list;

/* NULL, or why the file cannot stand for the module; the image is then closed already. */
const char *image_open(struct image *image, const struct trace_module *module,
                       const char *trace_path);
void image_close(struct image *image);

/* The functions or the variables, by address and without aliases. False when out of memory. */
bool image_symbols(const struct image *image, bool functions, symbol_list *symbols);

#endif
