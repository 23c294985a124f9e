/* Tells the code that a user wrote from that of libraries. */
#ifndef PMUSIM_SYMBOLS_OWN_CODE_H
#define PMUSIM_SYMBOLS_OWN_CODE_H

#include "symbols/places.h"

struct own_line {
    const char *module, *function; /* the function is NULL if the user has no line here */
    const char *file;              /* NULL without debug information */
    uint32_t line;
    bool stale_source;
    bool is_folded;      /* the line is a call that led here */
    const char *library; /* then the function that it called, or NULL if that has no name */
    const char *library_module;
};

/* Whether the distribution installed the module. */
bool is_system_module(const char *path);

/* The C or C++ library, or the dynamic linker. */
bool is_runtime_module(const char *path);

/* Rust names its standard library's sources by paths that exist on no machine. */
bool is_rust_placeholder(const char *path);

/* The innermost frame of the place's inline chain that is the user's. */
struct own_line place_own_line(const struct place *place);

#endif
