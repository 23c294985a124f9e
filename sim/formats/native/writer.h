/* Writes a native trace in one pass, with bounded memory for each thread. */
#ifndef PMUSIM_FORMATS_NATIVE_WRITER_H
#define PMUSIM_FORMATS_NATIVE_WRITER_H

#include "base/output.h"
#include "formats/native/format.h"
#include "formats/native/native.h"
#include "formats/native/run.h"
#include "trace/heap_log.h"
#include "trace/kernel_log.h"

#include <stdbool.h>

/* A writer that fails remembers why, ignores what follows, and reports it when it is finished. */
struct native_writer;
struct record_taker;
struct part;

enum { LONGEST_STRETCH = 2 << RUN_SLOT_BITS }; /* words: twice the longest run */

/* A limit of 0 is none. */
struct instruction_range {
    uint64_t skip, limit;
};

/* The file is written as base/output.h says. */
enum status native_writer_open(const char *path, struct native_writer **opened,
                               struct error *error);
/* Before anything is added: keeps only this part of each thread. False when out of memory. */
bool native_writer_keep(struct native_writer *writer, struct instruction_range range);
/* For a relay. NULL when out of memory. `name` is for messages. */
struct native_writer *native_writer_divert(const char *name, struct record_taker *taker);
/* Writes the definitions and the thread's logs so far, which otherwise wait for its next chunk. */
void native_writer_flush(struct native_writer *writer, uint32_t thread);
/* Ends the trace and publishes it. */
enum status native_writer_finish(struct native_writer *writer, unsigned features,
                                 struct error *error);
/* Removes an unfinished file. */
void native_writer_close(struct native_writer *writer);
struct output *native_writer_output(struct native_writer *writer);
bool native_writer_failed(const struct native_writer *writer);

/* Blocks are numbered from 0 and names from 1, in the order that they are defined. */
void native_define(struct native_writer *writer, enum native_entry_kind kind, const void *data,
                   size_t size);
/* One entry, which is no block, from pieces. */
void native_define_parts(struct native_writer *writer, enum native_entry_kind kind,
                         const struct part *parts, size_t part_count);
void native_define_text(struct native_writer *writer, enum native_entry_kind kind,
                        const char *text);
void native_define_notice(struct native_writer *writer, enum trace_gap gap, const char *text);
void native_define_exit_status(struct native_writer *writer, int exit_status);
void native_define_module(struct native_writer *writer, const struct trace_module *module);
void native_define_symbol(struct native_writer *writer, const struct trace_symbol *symbol);
void native_define_process(struct native_writer *writer, const struct trace_process *process);

/* Threads are numbered from 0, and there may be TRACE_MAX_THREADS. */
uint32_t native_add_thread(struct native_writer *writer);
/* Chunks shrink with the number of threads that a reader holds beside this one: by default, its
 * own. */
void native_rank_thread(struct native_writer *writer, uint32_t thread, uint32_t rank);
/* Frees the thread's buffers. It may go on afterwards. */
void native_rest_thread(struct native_writer *writer, uint32_t thread);

/* Takes runs up to `end`, or up to a word with more than RUN_BITS. Returns where it stopped. */
const uint64_t *native_add_runs(struct native_writer *writer, uint32_t thread,
                                const uint64_t *words, const uint64_t *end);
/* The same for whole runs and nothing else, in which so many instructions start. A relay needs
 * this. */
void native_add_stretch(struct native_writer *writer, uint32_t thread, const uint64_t *words,
                        const uint64_t *end, uint32_t instructions);
/* Stands in for so many instructions' runs, if none of them would be kept and more may be. */
bool native_pass_over(struct native_writer *writer, uint32_t thread, uint64_t instructions);
/* False once the thread is past its limit. */
bool native_wants_more(const struct native_writer *writer, uint32_t thread);
void native_add_directive(struct native_writer *writer, uint32_t thread, const struct op *op);
void native_add_kernel_work(struct native_writer *writer, uint32_t thread, struct kernel_work work);
void native_add_heap_event(struct native_writer *writer, uint32_t thread, struct heap_event event);

/* Copies a whole trace of any format, which it reads to its end. */
enum status native_convert(struct trace *trace, struct native_writer *writer, struct error *error);

#endif
