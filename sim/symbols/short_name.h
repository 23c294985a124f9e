/* C++ and Rust names, cut down for people. */
#ifndef PMUSIM_SYMBOLS_SHORT_NAME_H
#define PMUSIM_SYMBOLS_SHORT_NAME_H

#include <stdbool.h>
#include <stddef.h>

/* Skips a C++ return type. */
const char *name_proper(const char *name);

/* Whether the glob matches the name, or its part before parameters or template arguments. */
bool name_matches(const char *name, const char *glob);

/*
 * Fits a name into `width` bytes, of at least 4, and a closing zero. First the return type goes,
 * then template arguments from the innermost, then parameters, and then the start of the name.
 * `out` must have room for twice the name.
 */
void short_name(const char *name, size_t width, char *out);

#endif
