/*
 * Sums counts over stacks of source functions, inlined or not. The caller walks the stacks with
 * enter() and leave(), and adds the counts of each. What a recursion repeats is counted once.
 */
#ifndef PMUSIM_PROFILE_CALL_GRAPH_H
#define PMUSIM_PROFILE_CALL_GRAPH_H

#include "base/sink.h"
#include "profile/counting/sites.h"
#include "symbols/own_code.h"

struct costs {
    uint64_t of[SITE_COUNT];
};

struct cost_key {
    uint32_t parts[5];
};

struct cost_row {
    struct cost_key key;
    uint32_t open; /* how often it is on the stack */
    uint64_t calls;
    struct costs costs;
};

/* In the order in which they were first met. */
struct cost_table {
    LIST(struct cost_row) rows;
    struct map by_hash;
};

struct graph_frame {
    uint32_t function, edge, branch; /* rows, from 1; or 0 */
    uint32_t file, line;             /* where it stands */
    bool is_in_tree;
};

struct call_graph {
    struct pool *pool;
    LIST(const char *) texts; /* each once. Its number is its index + 1, and NULL's is 0 */
    struct map text_by_address, text_by_hash;
    struct cost_table functions, edges, tree, own_lines;
    LIST(struct graph_frame) stack;
    struct costs sum;       /* of all that has been added */
    struct costs corrected; /* the same with the corrections, for all but the tree */
};

enum callee_kind { CALLEE_CALLED, CALLEE_INLINED, CALLEE_UNLINKED /* its caller is not known */ };

struct callee {
    const char *module, *function;
    enum callee_kind kind;
    uint64_t calls;
    bool is_in_tree; /* otherwise the tree counts it as part of its caller */
};

void call_graph_enter(struct call_graph *graph, struct callee callee);

/* Says where the innermost function stands, for what it enters next. */
void call_graph_move(struct call_graph *graph, const char *file, uint32_t line);

/* Whether that is the innermost function. */
bool call_graph_is_in(struct call_graph *graph, const char *module, const char *function);

/* Until so many frames are left. */
void call_graph_leave(struct call_graph *graph, size_t depth);

void call_graph_add(struct call_graph *graph, const struct costs *costs);

/* Adds to the functions and calls on the stack, and to no stack's count. It may be negative. */
void call_graph_correct(struct call_graph *graph, const struct costs *costs);

/* At the end: a recursion that corrections have counted amiss is kept between 0 and the sum. */
void call_graph_bound(struct call_graph *graph);

void call_graph_add_own(struct call_graph *graph, const struct own_line *line,
                        const struct costs *costs);

/* `wanted` has a bit for each enum site_count. */
void call_graph_store(const struct call_graph *graph, uint64_t wanted, struct sink *sink);
void call_graph_free(struct call_graph *graph);

/* The user's line that a row of `own_lines` stands for. */
struct own_line call_graph_own_line(const struct call_graph *graph, const struct cost_row *row);

static inline void costs_add(struct costs *sum, const uint64_t *counts)
{
    for (unsigned i = 0; i < SITE_COUNT; i++)
        sum->of[i] += counts[i];
}

#endif
