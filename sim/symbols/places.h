/* From an address in a trace to a module, a function and a source line. */
#ifndef PMUSIM_SYMBOLS_PLACES_H
#define PMUSIM_SYMBOLS_PLACES_H

#include "base/pool.h"
#include "symbols/image.h"

/* Where one function of an inline chain stands. */
struct source_frame {
    const char *function, *origin, *file;
    uint32_t line;
    bool stale_source;
    struct source_frame *outer; /* that it was inlined into, or NULL. Places share these */
};

struct place {
    uint64_t key; /* its site's */
    struct site *site;
    const char *module, *function, *inlined_into, *file;
    /* The files that define those two functions. NULL unless static, and "" if that is unknown. */
    const char *origin, *outer_origin;
    struct source_frame *outer; /* the rest of the inline chain, which ends with `inlined_into` */
    uint64_t offset;            /* within the module's ELF file, or the pc */
    uint32_t line;
    bool has_offset;
    bool stale_source; /* the file has changed since the module was built */
    bool module_has_lines;
};

static inline struct source_frame place_frame(const struct place *place)
{
    return (struct source_frame){ .function = place->function,
                                  .origin = place->origin,
                                  .file = place->file,
                                  .line = place->line,
                                  .stale_source = place->stale_source,
                                  .outer = place->outer };
}

/*
 * Fills in places that have only their keys and sites, in order of key. All belong to this trace,
 * which gets a notice for each module that cannot be read. Texts go in the pool.
 */
void places_locate(struct place *places, size_t count, const struct trace *trace, bool system_lines,
                   struct pool *pool);

/* The first place whose offset is at least `offset`; they must be in order of it. */
size_t places_from(const struct place *places, size_t count, uint64_t offset);

/* Both give NULL when out of memory, which the pool records. */
const char *pool_copy(struct pool *pool, const char *text);
const char *demangled(struct pool *pool, const char *name);

/* A C++ function without its parameters and return type, for the caller to free; or else NULL. */
char *demangled_bare(const char *name);

#endif
