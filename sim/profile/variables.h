/* The global variables of every module, and the misses in each. */
#ifndef PMUSIM_PROFILE_VARIABLES_H
#define PMUSIM_PROFILE_VARIABLES_H

#include "base/sink.h"
#include "cache/pages.h"
#include "profile/counting/sites.h"
#include "symbols/places.h"

struct variable {
    uint64_t start, end; /* tagged with the process */
    const char *name;    /* mangled */
    const char *origin;  /* NULL unless that is needed to tell it from another */
    const char *module;
    const struct trace *trace;
    uint64_t *counts; /* by enum site_count; NULL until the first */
};

/* Addresses that all belong to one variable, or all to none. */
struct stretch {
    uint64_t start, size;
    struct variable *variable;
};

enum { STRETCH_PAGE = 1 << SMALL_PAGE_SHIFT, RECENT_STRETCHES = 512 };

struct variables {
    LIST(struct variable) list;
    LIST(struct native_copy) copies; /* tagged, and in order */
    size_t modules_loaded;           /* counted through the traces */
    struct variable elsewhere;
    struct stretch latest;                   /* virtual */
    struct stretch recent[RECENT_STRETCHES]; /* physical, by page */
};

/* May be called again once the last trace has more modules. */
void variables_load(struct variables *variables, struct trace *const *traces, size_t trace_count,
                    struct pool *pool);
void variables_free(struct variables *variables);

/* `elsewhere` if no variable is at that virtual address. */
struct variable *variables_search(struct variables *variables, uint64_t address);

/* The same, and quick for an address near the last. */
static inline struct variable *variables_at(struct variables *variables, uint64_t address)
{
    return LIKELY(address - variables->latest.start < variables->latest.size)
               ? variables->latest.variable
               : variables_search(variables, address);
}

/* The part of one page around a physical address. */
struct stretch variables_physical_stretch(struct variables *variables, const struct page_map *pages,
                                          uint64_t physical);

ALWAYS_INLINE struct variable *variables_at_physical(struct variables *variables,
                                                     const struct page_map *pages, uint64_t address)
{
    struct stretch *recent = &variables->recent[address / STRETCH_PAGE % RECENT_STRETCHES];

    if (UNLIKELY(address - recent->start >= recent->size)) {
        if (!variables->list.count)
            return &variables->elsewhere;
        *recent = variables_physical_stretch(variables, pages, address);
    }
    return recent->variable;
}

ALWAYS_INLINE void variable_count(struct variable *variable, enum site_count count, uint64_t amount,
                                  struct pool *pool)
{
    if (LIKELY(variable->counts) || (variable->counts = POOL_NEW(pool, uint64_t, SITE_COUNT)))
        variable->counts[count] += amount;
}

/* As it is stored. NULL for `elsewhere`. */
const char *variable_name(const struct variable *variable, struct pool *pool);

/* `wanted` has a bit for each enum site_count. */
void variables_store(const struct variables *variables, uint64_t wanted, struct sink *sink,
                     struct pool *pool);

#endif
