/* Numbers with units, as people type them in options and settings. */
#ifndef PMUSIM_BASE_QUANTITY_H
#define PMUSIM_BASE_QUANTITY_H

#include "base/error.h"

#include <stdint.h>

enum quantity {
    QUANTITY_COUNT,     /* 1000, 0x3e8, 1k, 1.5M, 2G, 1e6: powers of ten */
    QUANTITY_BYTES,     /* 64, 32K, 2MiB: powers of two */
    QUANTITY_FREQUENCY, /* 1750MHz, 1.75GHz; held in hertz */
    QUANTITY_TIME,      /* 13.75ns, 4ms; held in picoseconds */
    QUANTITY_BANDWIDTH, /* 20.8GB/s; held in bytes a second */
};

struct quantity_text {
    char text[32];
};

enum status quantity_parse(enum quantity quantity, const char *text, uint64_t *value,
                           struct error *error);

/* Exact: the text parses back to the same value. */
struct quantity_text quantity_format(enum quantity quantity, uint64_t value);

#endif
