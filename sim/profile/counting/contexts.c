#include "profile/counting/contexts.h"

#include <string.h>

enum { DEEPEST_CONTEXT = 256, FIRST_CUT_DEPTH = 16, CUTS_PER_LIMIT = 8 };

void contexts_init(struct contexts *contexts, size_t limit, struct pool *pool)
{
    contexts->count = 1;
    contexts->limit = (uint32_t)limit;
    contexts->room = 2 * contexts->limit;
    contexts->items = POOL_NEW(pool, struct context, contexts->room);
    for (unsigned count = 0; count < SITE_COUNT; count++) {
        contexts->counts[count] = POOL_NEW(pool, uint64_t, UINT64_C(2) * contexts->room);
        contexts->moved[count] =
            contexts->counts[count] ? contexts->counts[count] + contexts->room : NULL;
    }
}

uint32_t contexts_new_anchor(struct contexts *contexts)
{
    return contexts->count < contexts->limit ? contexts->count++ : ROOT_CONTEXT;
}

static bool is_on_path(const struct contexts *contexts, uint32_t last, uint64_t pc,
                       uint32_t routine)
{
    for (; last; last = contexts->items[last].parent)
        if (contexts->items[last].pc == pc && contexts->items[last].routine == routine)
            return true;
    return false;
}

/* When thinning fails, new contexts hang ever nearer the root, where there can be only so many. */
static unsigned deepest_parent(const struct contexts *contexts)
{
    if (!contexts->is_beyond_thinning || contexts->count < contexts->limit)
        return DEEPEST_CONTEXT;
    return FIRST_CUT_DEPTH >>
           (contexts->count - contexts->limit) * CUTS_PER_LIMIT / contexts->limit;
}

void contexts_clear(struct contexts *contexts)
{
    memset(contexts->items + 1, 0, (contexts->count - 1) * sizeof *contexts->items);
    memset(contexts->buckets, 0, sizeof contexts->buckets);
    memset(contexts->folds, 0, sizeof contexts->folds);
    contexts->count = 1;
}

uint32_t contexts_append(struct contexts *contexts, struct context context)
{
    uint32_t *bucket = &contexts->buckets[hash_to_bits(
        context_key(context.parent, context.pc, context.routine), CONTEXT_BUCKET_BITS)];

    context.next = *bucket;
    contexts->items[contexts->count] = context;
    return *bucket = contexts->count++;
}

uint32_t contexts_hang(struct contexts *contexts, uint32_t parent, uint64_t pc, uint32_t routine,
                       bool is_repeat)
{
    const struct context *items = contexts->items;
    uint32_t found;

    for (unsigned deepest = deepest_parent(contexts); items[parent].depth > deepest;) {
        parent = items[parent].parent;
        is_repeat = false;
        contexts->has_shortened = true;
    }
    if (items[parent].routine == routine && items[parent].pc == pc)
        return parent;
    found = contexts_find(contexts, parent, pc, routine);
    if (found)
        return found;
    if (contexts->count == contexts->room) {
        contexts->has_shortened = true;
        return ROOT_CONTEXT; /* what that gets is shared out among the routine's contexts */
    }
    return contexts_append(contexts, (struct context){ .pc = pc,
                                                       .parent = parent,
                                                       .routine = routine,
                                                       .depth = (uint16_t)(items[parent].depth + 1),
                                                       .is_repeat = is_repeat });
}

static uint32_t place_call(struct contexts *contexts, uint32_t parent, uint64_t pc,
                           uint32_t routine)
{
    bool is_repeat = is_on_path(contexts, parent, pc, routine);

    if (is_repeat && contexts->items[parent].is_repeat)
        parent = contexts->items[parent].parent;
    return contexts_hang(contexts, parent, pc, routine, is_repeat);
}

uint32_t contexts_add(struct contexts *contexts, uint32_t parent, uint64_t pc, uint32_t routine)
{
    struct fold *fold = &contexts->folds[hash_to_bits(context_key(parent, pc, routine), FOLD_BITS)];
    uint32_t context;

    if (fold->pc == pc && fold->parent == parent && fold->routine == routine)
        return fold->context;
    context = place_call(contexts, parent, pc, routine);
    if (!context || contexts->items[context].parent != parent)
        *fold = (struct fold){ pc, parent, routine, context };
    return context;
}
