/*
 * The text format's parts: text.c has the keywords, instruction.c the instructions and known.c
 * those seen before. layout.c puts what they make on the right core and in the right loops.
 */
#ifndef PMUSIM_FORMATS_TEXT_TEXT_H
#define PMUSIM_FORMATS_TEXT_TEXT_H

#include "formats/text/memory.h"
#include "trace/kernel_log.h"
#include "trace/spool.h"
#include "trace/words.h"

enum { TEXT_MAX_CORES = 256, TEXT_REGISTERS = 64 };

/* clang-format off */
#define TEXT_FLAGS(X) /* options that only set OP_<id>: id, name, where it is allowed */ \
    X(LOCK,         "lock",   ON(RMW))                  \
    X(NON_TEMPORAL, "nt",     ON(STORE) | ON(PREFETCH)) \
    X(FOR_WRITE,    "write",  ON(PREFETCH))             \
    X(SSE,          "sse",    ON_ANY)                   \
    X(X87,          "x87",    ON_ANY)                   \
    X(MMX,          "mmx",    ON_ANY)                   \
    X(DOUBLE,       "double", ON_ANY)                   \
    X(REPEAT,       "again",  ON_ANY)                   \
    X(NOT_LAST,     "more",   ON_ANY)
/* clang-format on */

/* A trace has `core` lines or `thread` lines. Either way, the code calls the number a core. */
enum placement { PLACED_BY_DEFAULT, PLACED_ON_CORES, PLACED_BY_SCHEDULER };

/* clang-format off */
#define TEXT_INSTRUCTIONS(X) /* the commonest first */ \
    X(LOAD, "load") X(OP, "op") X(STORE, "store") X(BRANCH, "branch") X(RMW, "rmw") X(PREFETCH, "prefetch")
/* clang-format on */

#define X(id, name) TEXT_##id,
enum instruction_kind { TEXT_INSTRUCTIONS(X) };
#undef X

struct repeat {
    uint64_t passes, stride, line;
    /* These three take in the enclosing repeats too. */
    double runs;       /* of a line in the body */
    uint64_t down, up; /* the furthest that strides move an address */
};

/* The first pass. Messages give no place unless they say so. */
struct text {
    struct trace_reader *reader;
    struct lines lines;
    struct text_thread *threads[TRACE_MAX_THREADS]; /* NULL until the core is given something */
    uint64_t first_named[TRACE_MAX_THREADS];
    enum placement placement;
    unsigned core, highest_core;
    uint64_t highest_awaited, highest_awaited_line;
    struct op unfinished; /* the op before, if it said `more`; or else zeros */
    unsigned depth;
    struct repeat repeats[MAX_LOOP_DEPTH + 1]; /* the first stands for the whole file */
    struct text_barrier **barrier_by_name;
    uint32_t barrier_count;
    struct text_memory *memory; /* during the first pass */
    double total_ops;
    unsigned flags_seen, features_lacked;
    bool has_kernel, has_kernel_log;
};

/* `line` is what follows the keyword. */
enum status text_add_instruction(struct text *text, enum instruction_kind kind, const char *keyword,
                                 struct slice *line, struct error *error);

/* Gives an instruction's op its address, and joins it to the op before if that said `more`. */
enum status text_add_op(struct text *text, struct op op, uint64_t address, struct error *error);

/* Takes the next lines while they are plainly written and remembered. Errors have no place. */
enum status text_add_known_instructions(struct text *text, struct error *error);

/* A word, which `buffer` holds if it is in quotes. One that would overfill that is cut short. */
enum status text_take_word(struct slice *line, const char *what, char *buffer, size_t room,
                           struct slice *word, struct error *error);
enum status text_take_name(struct text *text, struct slice *line, const char *what, uint32_t *name,
                           struct error *error);

/* NULL if the format has none. */
const char *text_directive_keyword(enum directive_kind kind);

/* Gives the op to the current core. A barrier needs only its name. */
enum status text_add(struct text *text, struct op *op, struct error *error);
enum status text_add_kernel_work(struct text *text, struct kernel_work work, struct error *error);
enum status text_add_heap_event(struct text *text, const struct heap_event *event,
                                struct error *error);

/* Whether no pass of the open repeats can take a shaped op's address out of the address space. */
bool text_takes_shaped(const struct text *text);
/* `flags` has those of all the ops. */
enum status text_add_shaped(struct text *text, const uint64_t *ops, size_t count, unsigned flags,
                            struct error *error);

enum status text_begin_repeat(struct text *text, uint64_t passes, uint64_t stride, bool downwards,
                              struct error *error);
enum status text_end_repeat(struct text *text, struct error *error);

/* Gives the trace its threads and barriers. Its messages have their place. */
enum status text_finish(struct text *text, struct error *error);
void text_free(struct text *text);

#endif
