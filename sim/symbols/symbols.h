/* A module's functions and variables, from its ELF symbol table. */
#ifndef PMUSIM_SYMBOLS_SYMBOLS_H
#define PMUSIM_SYMBOLS_SYMBOLS_H

#include "base/list.h"
#include "base/pool.h"
#include "symbols/image.h"

struct symbol {
    uint64_t start, end; /* in the ELF file */
    const char *name;    /* mangled; lasts until the image is closed */
    const char *file;    /* a static one's source file, mostly without its folder; or "" */
    uint32_t index;      /* in the table, which has them in the order of linking */
    uint32_t family;     /* from 1, if others have its name up to any dot; else 0 */
    uint32_t ordinal;    /* from 1, if others have both its name and its file; else 0 */
    bool has_namesake;   /* another has its very name */
    bool is_resolver;    /* an IFUNC */
    unsigned char binding;
};

typedef LIST(struct symbol) symbol_list;

/* The functions or the variables, by address and without aliases. False when out of memory. */
bool image_symbols(const struct image *image, bool functions, symbol_list *symbols);

/* The same with them, the best known first. Namesakes are not marked. */
bool image_symbols_with_aliases(const struct image *image, bool functions, symbol_list *symbols);

/* `start` is the variable's address in the trace, tagged with the process. */
typedef void variable_visitor(void *context, const struct symbol *symbol, uint64_t start);

/* Visits none if the module's file cannot be used. False when out of memory. */
bool module_visit_variables(const struct trace *trace, uint64_t process,
                            const struct trace_module *module, variable_visitor *visit,
                            void *context);

/* What tells a static symbol from others of its name, such as "util.c" or "util.c#2"; or NULL. */
const char *symbol_origin(const struct symbol *symbol, struct pool *pool);

#endif
