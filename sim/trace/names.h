/* The labels, regions and barriers that a trace names, each given a number from 1. */
#ifndef PMUSIM_TRACE_NAMES_H
#define PMUSIM_TRACE_NAMES_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { MAX_NAMES = 65536, MAX_NAME_LENGTH = 255 };

struct names {
    void *tree;
    struct name **by_number;
    uint32_t count;
};

/* The same text always gets the same number. Messages give no place. */
enum status names_add(struct names *names, const char *text, size_t length, uint32_t *number,
                      struct error *error);

/* NULL for 0, or for a number that was never given. */
const char *names_text(const struct names *names, uint32_t number);
void names_free(struct names *names);

#endif
