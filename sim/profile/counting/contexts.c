#include "profile/counting/contexts.h"

enum { DEEPEST_CONTEXT = 256, FIRST_CUT_DEPTH = 16, CUTS_PER_LIMIT = 8 };

void contexts_init(struct contexts *contexts, size_t limit, struct pool *pool)
{
    contexts->count = 1;
    contexts->limit = (uint32_t)limit;
    contexts->room = 2 * contexts->limit;
    contexts->items = POOL_NEW(pool, struct context, contexts->room);
    for (unsigned count = 0; count < SITE_COUNT; count++)
        contexts->counts[count] = POOL_NEW(pool, uint64_t, contexts->room);
}

uint32_t contexts_new_anchor(struct contexts *contexts)
{
    return contexts->count < contexts->limit ? contexts->count++ : ROOT_CONTEXT;
}

/* Once the tree is half full, any call of a routine that is on the path counts as a repeat. */
static bool is_on_path(const struct contexts *contexts, uint32_t last, uint64_t pc,
                       uint32_t routine)
{
    bool any_call = contexts->count > contexts->limit / 2;

    for (; last; last = contexts->items[last].parent)
        if (contexts->items[last].routine == routine &&
            (any_call || contexts->items[last].pc == pc))
            return true;
    return false;
}

/* Past the limit, new contexts hang ever nearer the root, where there can be only so many. */
static unsigned deepest_parent(const struct contexts *contexts)
{
    if (contexts->count < contexts->limit)
        return DEEPEST_CONTEXT;
    return FIRST_CUT_DEPTH >>
           (contexts->count - contexts->limit) * CUTS_PER_LIMIT / contexts->limit;
}

static uint32_t place_call(struct contexts *contexts, uint32_t parent, uint64_t pc,
                           uint32_t routine)
{
    struct context *items = contexts->items;
    bool is_repeat = is_on_path(contexts, parent, pc, routine);
    uint32_t *bucket, found;

    if (is_repeat && items[parent].is_repeat)
        parent = items[parent].parent;
    for (unsigned deepest = deepest_parent(contexts); items[parent].depth > deepest;) {
        parent = items[parent].parent;
        is_repeat = false;
        contexts->has_shortened = true;
    }
    if (items[parent].routine == routine && items[parent].pc == pc)
        return parent;
    found = contexts_find(contexts, parent, pc, routine);
    if (found || contexts->count == contexts->room)
        return found; /* what the root then gets is shared out among the routine's contexts */
    bucket =
        &contexts->buckets[hash_to_bits(context_key(parent, pc, routine), CONTEXT_BUCKET_BITS)];
    items[contexts->count] = (struct context){ .pc = pc,
                                               .parent = parent,
                                               .routine = routine,
                                               .next = *bucket,
                                               .depth = (uint16_t)(items[parent].depth + 1),
                                               .is_repeat = is_repeat };
    return *bucket = contexts->count++;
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
