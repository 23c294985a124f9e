/*
 * Finds each thread's system calls and page faults. A fault is the first touch of a 4 KiB page by a
 * process, or the first since the page was released.
 */
#ifndef PMUSIM_RECORD_PAGING_TOUCHES_H
#define PMUSIM_RECORD_PAGING_TOUCHES_H

#include "formats/native/writer.h"

struct touches;

/* NULL when out of memory. Thread 0 is running. */
struct touches *touches_new(struct native_writer *writer);
void touches_free(struct touches *self);
bool touches_exhausted(const struct touches *self);

/* Blocks are numbered from 0. */
void touches_define_block(struct touches *self, const struct native_block *block);

/* The running thread has made `thread`, in its own process or in a new one. */
void touches_create_thread(struct touches *self, uint32_t thread, bool is_process);
void touches_switch(struct touches *self, uint32_t thread);
void touches_end_thread(struct touches *self, uint32_t thread);
/* The running thread's process starts a program, with no page touched. */
void touches_start_program(struct touches *self);

/*
 * Takes one or more runs as native_add_runs() does; a part of a rep instruction comes alone. Unless
 * they `are_recorded`, they only make their pages present. NULL if one makes no sense.
 */
const uint64_t *touches_take_runs(struct touches *self, const uint64_t *words, const uint64_t *end,
                                  bool are_recorded);

/* Those that the running thread has in the trace so far. */
uint64_t touches_instructions(const struct touches *self);

/* The running thread's latest system call has touched this memory. */
void touches_by_kernel(struct touches *self, uint64_t start, uint64_t size, bool is_recorded);
/* Both are for whole pages of the running process. */
void touches_release(struct touches *self, uint64_t start, uint64_t size);
void touches_map_file(struct touches *self, uint64_t start, uint64_t size);
void touches_move(struct touches *self, uint64_t start, uint64_t size, uint64_t to);

#endif
