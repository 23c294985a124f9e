/* What a native trace knows beyond its ops. */
#ifndef PMUSIM_TRACE_NATIVE_H
#define PMUSIM_TRACE_NATIVE_H

#include "trace/trace.h"

/* Code that was mapped from a file. A later module may take the place of an earlier one. */
struct trace_module {
    uint64_t start, end;
    uint64_t bias;        /* an address in the trace, less the same address in the ELF file */
    const char *build_id; /* in hexadecimal; empty if the file has none */
    const char *path;
};

struct trace_origin {
    const char *command; /* or NULL */
    const struct trace_module *modules;
    size_t module_count;
};

/* All zeros for any other format. It lasts until the trace is closed. */
struct trace_origin trace_origin(const struct trace *trace);

#endif
