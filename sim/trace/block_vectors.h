/* Basic-block vectors, as SimPoint reads them. */
#ifndef PMUSIM_TRACE_BLOCK_VECTORS_H
#define PMUSIM_TRACE_BLOCK_VECTORS_H

#include "trace/trace.h"

#include <stdio.h>

/* Reads the whole trace. Each line covers the next `interval` instructions of every thread. */
enum status block_vectors_write(struct trace *trace, uint64_t interval, FILE *out,
                                struct error *error);

#endif
