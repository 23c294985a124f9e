/* What a native trace knows beyond its ops. */
#ifndef PMUSIM_FORMATS_NATIVE_NATIVE_H
#define PMUSIM_FORMATS_NATIVE_NATIVE_H

#include "formats/native/format.h"
#include "trace/trace.h"

/* Code that was mapped from a file. A later module may take the place of an earlier one. */
struct trace_module {
    uint64_t start, end;
    uint64_t bias;        /* an address in the trace, less the same address in the ELF file */
    const char *build_id; /* in hexadecimal; empty if the file has none */
    const char *path;
};

/* Code with no file, such as a JIT compiler's. A later one may take the place of an earlier one. */
struct trace_symbol {
    uint64_t start, end;
    const char *name;
};

#define NO_PARENT UINT32_MAX

/* Numbered from 0, each after its parent. */
struct trace_process {
    uint32_t parent;
    uint32_t thread;     /* its first */
    int exit_status;     /* or EXIT_UNKNOWN */
    const char *program; /* the last that it ran */
};

struct trace_origin {
    const char *command; /* or NULL */
    const struct trace_module *modules;
    const struct trace_symbol *symbols;
    const struct trace_process *processes;
    const uint32_t *first_threads; /* by thread: the first of its process */
    const struct native_copy *copies;
    const struct native_block *const *blocks;
    size_t module_count, symbol_count, process_count, copy_count, block_count;
};

/* All zeros for any other format. It lasts until the trace is closed. */
struct trace_origin trace_origin(const struct trace *trace);

/*
 * If both read one recording, has the earlier one crack blocks for both, and returns true. Their
 * crackers must be alike. One host thread must read them, and neither once the other is closed.
 */
bool trace_borrow_templates(const struct trace *trace, const struct trace *earlier);

/* Frees the blocks that have been cracked, until they are next needed. No one may be reading. */
void trace_drop_templates(const struct trace *trace);

/* An address of the trace, as its process knew it. */
uint64_t trace_own_address(const struct trace *trace, uint64_t address);

#endif
