#include "profile/counting/thinning.h"

#include "stats/calls.h"

#include <stdlib.h>
#include <string.h>

/*
 * A subtree is light if its weight is under a bar. That starts far below the mean of a context,
 * since small subtrees are the most alike, and rises with each pass. A group is full at the bar, or
 * at so many times the mean.
 */
enum { FIRST_BAR_SHARE = 64, BAR_STEP_BITS = 2, GROUP_MEANS = 8 };

enum { PASSES = 7, OPEN_GROUP_BITS = 18, COLUMNS = 3 };

#define HELD (UINT64_MAX / 2) /* a weight that is over every bar */

/* A context as it was before a pass. */
struct node {
    struct context context;
    uint64_t own, weight; /* instructions, without and with its children's */
    uint32_t group;       /* of a light subtree's root: the index of the group's first */
    uint32_t number;      /* after the pass */
    /* Of a group's first. */
    uint32_t leader;
    uint64_t group_weight;
};

struct thinning {
    struct contexts *contexts;
    struct node *nodes;
    uint64_t *own; /* by the present number. Later it is room for so many COLUMNS */
    uint32_t *old_parents;
    uint32_t *open_groups; /* by a hash of the call */
    uint64_t mean;
    bool by_routine; /* calls from different places count as the same */
};

/* Only an anchor comes before its parent, and anchors are held. */
static void weigh(struct thinning *self)
{
    struct node *nodes = self->nodes;
    const uint32_t count = self->contexts->count;

    for (uint32_t i = 0; i < count; i++)
        nodes[i] = (struct node){ self->contexts->items[i], self->own[i], .weight = self->own[i] };
    for (uint32_t i = count; --i;)
        if (nodes[i].weight < HELD)
            nodes[nodes[i].context.parent].weight += nodes[i].weight;
}

static bool is_same_call(const struct thinning *self, const struct context *a,
                         const struct context *b)
{
    return a->routine == b->routine && (self->by_routine || a->pc == b->pc);
}

/* Contexts that were made one after another tend to share most of their callers. */
static void join_group(struct thinning *self, uint32_t index, uint64_t bar)
{
    struct node *node = &self->nodes[index], *first;
    const uint64_t key =
        context_key(ROOT_CONTEXT, self->by_routine ? 0 : node->context.pc, node->context.routine);
    uint32_t *open = &self->open_groups[hash_to_bits(key, OPEN_GROUP_BITS)];

    if (!*open || self->nodes[*open].group_weight >= max_u64(bar, GROUP_MEANS * self->mean) ||
        !is_same_call(self, &self->nodes[*open].context, &node->context))
        *open = index;
    first = &self->nodes[node->group = *open];
    first->group_weight += node->weight;
    self->contexts->has_mixed_calls |= first->context.pc != node->context.pc;
    if (random_below(&self->contexts->random, first->group_weight) < node->weight)
        first->leader = index;
}

static void keep_heavy(struct thinning *self, uint32_t count, uint64_t bar)
{
    struct node *nodes = self->nodes;

    contexts_clear(self->contexts);
    for (uint32_t i = 1, number = 1; i < count; i++)
        if (nodes[i].weight >= bar)
            nodes[i].number = number++;
    for (uint32_t i = 1; i < count; i++) {
        struct context context = nodes[i].context;

        context.parent = nodes[context.parent].number;
        if (nodes[i].weight >= bar)
            contexts_append(self->contexts, context);
    }
}

static void run_pass(struct thinning *self, uint64_t bar)
{
    struct contexts *contexts = self->contexts;
    struct node *nodes = self->nodes;
    const uint32_t count = contexts->count;

    weigh(self);
    memset(self->open_groups, 0, sizeof *self->open_groups << OPEN_GROUP_BITS);
    for (uint32_t i = 1; i < count; i++)
        if (nodes[i].weight < bar && nodes[nodes[i].context.parent].weight >= bar)
            join_group(self, i, bar);
    keep_heavy(self, count, bar);
    memset(self->own, 0, count * sizeof *self->own);
    for (struct node *node = nodes; node < nodes + count; node++) {
        const struct context *like =
            node->group ? &nodes[nodes[node->group].leader].context : &node->context;

        if (node->weight < bar) {
            node->number =
                contexts_hang(contexts, nodes[like->parent].number, like->pc, like->routine, false);
            contexts->items[node->number].calls += node->context.calls;
        }
        self->own[node->number] += node->own;
    }
}

/* Returns the sum. Each counts one more, so that none has no chance. */
static uint64_t set_own_weights(struct thinning *self, const bool *is_held)
{
    const struct contexts *contexts = self->contexts;
    uint64_t total = 0;

    for (uint32_t i = 0; i < contexts->count; i++)
        total += self->own[i] = contexts->counts[SITE_instructions][i] + 1;
    self->own[ROOT_CONTEXT] = HELD;
    for (uint32_t i = 0; i < contexts->count; i++)
        if (is_held[i] || contexts->items[i].routine == NO_ROUTINE)
            for (uint32_t at = i; self->own[at] != HELD; at = contexts->items[at].parent)
                self->own[at] = HELD;
    return total;
}

/* It writes only what changes, or the pages of counts that stay 0 would be touched. */
static void set_column(uint64_t *column, const uint64_t *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (column[i] != values[i])
            column[i] = values[i];
}

static bool is_unused(const uint64_t *column, uint32_t count)
{
    return !*column && !memcmp(column, column + 1, (count - 1) * sizeof *column);
}

/* A subtree's sum is needed only if it has moved, and then its children all come after it. */
static void move_counts(struct thinning *self, enum site_count which, const uint32_t *numbers,
                        uint32_t count)
{
    const struct context *items = self->contexts->items;
    uint64_t *counts = self->contexts->counts[which], *moved = self->contexts->moved[which];
    uint64_t *new_counts = self->own, *new_moved = new_counts + count, *sums = new_moved + count;

    if (is_unused(counts, count))
        return;
    memset(new_counts, 0, sizeof *new_counts * COLUMNS * count);
    for (uint32_t i = count; i--;) {
        const uint32_t parent = self->old_parents[i], number = numbers[i];
        const uint64_t sum = sums[i] + counts[i] + moved[i];

        new_counts[number] += counts[i];
        new_moved[number] += moved[i];
        sums[parent] += sum;
        if (number != numbers[parent] && items[number].parent != numbers[parent]) {
            new_moved[numbers[parent]] += sum;
            new_moved[items[number].parent] -= sum;
        }
    }
    set_column(counts, new_counts, count);
    set_column(moved, new_moved, count);
}

static void thin(struct thinning *self, const bool *is_held, uint32_t *numbers)
{
    struct contexts *contexts = self->contexts;
    const uint32_t count = contexts->count;
    const uint32_t enough = contexts->limit - contexts->limit / 4; /* though a half is better */

    self->mean = set_own_weights(self, is_held) / count;
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = i;
        self->old_parents[i] = contexts->items[i].parent;
    }
    for (unsigned pass = 0; pass < 2 * PASSES && contexts->count > contexts->limit / 2; pass++) {
        self->by_routine = pass >= PASSES;
        if (self->by_routine && contexts->count <= enough)
            break;
        run_pass(self, (self->mean << pass % PASSES * BAR_STEP_BITS) / FIRST_BAR_SHARE + 1);
        for (uint32_t i = 0; i < count; i++)
            numbers[i] = self->nodes[numbers[i]].number;
    }
    for (enum site_count which = 0; which < SITE_COUNT; which++)
        move_counts(self, which, numbers, count);
    contexts->has_thinned = true;
    contexts->is_beyond_thinning = contexts->count > enough;
}

uint32_t *contexts_thin(struct contexts *contexts, const bool *is_held)
{
    struct pool pool = { 0 };
    struct thinning self = { .contexts = contexts,
                             .nodes = POOL_NEW(&pool, struct node, contexts->count),
                             .own = POOL_NEW(&pool, uint64_t, (size_t)COLUMNS * contexts->count),
                             .old_parents = POOL_NEW(&pool, uint32_t, contexts->count),
                             .open_groups = POOL_NEW(&pool, uint32_t, bit(OPEN_GROUP_BITS)) };
    uint32_t *numbers = pool.exhausted ? NULL : calloc(contexts->count, sizeof *numbers);

    if (numbers)
        thin(&self, is_held, numbers);
    pool_free(&pool);
    return numbers;
}
