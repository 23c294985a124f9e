/* Stands before a writer, and lets through only a range of each thread's instructions. */
#ifndef PMUSIM_FORMATS_NATIVE_EXCERPT_H
#define PMUSIM_FORMATS_NATIVE_EXCERPT_H

#include "formats/native/writer.h"

struct excerpt;

/* NULL when out of memory. Later failures go to `error`. */
struct excerpt *excerpt_new(struct native_writer *writer, struct instruction_range range,
                            struct error *error);
void excerpt_finish(struct excerpt *self);
void excerpt_free(struct excerpt *self);

/* These do the work of their namesakes in writer.h. */
void excerpt_add_block(struct excerpt *self, const struct native_block *block);
const uint64_t *excerpt_add_runs(struct excerpt *self, uint32_t thread, const uint64_t *words,
                                 const uint64_t *end);
bool excerpt_pass_over(struct excerpt *self, uint32_t thread, uint64_t instructions);
bool excerpt_wants_more(const struct excerpt *self, uint32_t thread);

bool excerpt_keeps_directive(struct excerpt *self, uint32_t thread, const struct op *op);
/* Takes an instruction's number in its thread, from 1. False if it is left out. */
bool excerpt_renumber(const struct excerpt *self, uint64_t *instruction);
/* The same for what outlasts its instruction, and so is put at 0 if it comes before the range. */
bool excerpt_renumber_lasting(const struct excerpt *self, uint64_t *instruction);

/* The writer's own, for what is let through. */
void native_put_block(struct native_writer *writer, const struct native_block *block);
const uint64_t *native_put_runs(struct native_writer *writer, uint32_t thread,
                                const uint64_t *words, const uint64_t *end);
void native_put_directive(struct native_writer *writer, uint32_t thread, const struct op *op);

#endif
