/*
 * Joins what is known by context to what is known by instruction, and names the frames. A routine's
 * contexts and its inline chains both divide its counts. Where it has several of each, every
 * context gets the chains in proportion.
 */
#include "profile/call_graph.h"
#include "profile/profile.h"

#include <stdlib.h>
#include <string.h>

enum { CONTEXTS_IN_TREE = 4000, WEIGHT_BITS = 56 };

/* The instructions of a routine that have one inline chain. */
struct chain {
    const struct place *place; /* one of them */
    struct chain *next;
    bool is_own;
    struct costs left; /* for the contexts that have yet to get theirs */
};

struct routine_costs {
    struct chain *chains, *latest;
    struct costs left;
    uint64_t counted, guided, seen, given; /* of the count that is being fitted */
};

struct walk {
    struct profile *profile;
    struct contexts *contexts;
    const struct routines *routines;
    struct routine_costs **by_routine; /* NULL for one that has no site */
    uint32_t *sorted, *first_child;    /* contexts by parent, and where each one's begin */
    uint32_t *order, ordered;          /* each before its children */
    uint64_t used; /* a bit for each count that the run has, but for the sum of the cycles */
    uint64_t scales[SITE_COUNT]; /* a weight adds up shares of every count */
    uint64_t *weights, bar;      /* with its children, a context in the tree has over `bar` */
    struct call_graph graph;
    struct pool pool;
};

static uint64_t key_of(const struct stacks *stacks, const struct context *context)
{
    const struct context *with_routine =
        context->routine ? context : &stacks->space.contexts.items[context->parent];

    return tagged_address(stacks->space.routines.list.items[with_routine->routine].process,
                          context->pc);
}

void callers_gather(struct profile *profile)
{
    const struct contexts *contexts = profile->stacks ? &profile->stacks->space.contexts : NULL;

    if (contexts)
        profile->own_calls = POOL_NEW(profile->pool, uint32_t, contexts->count);
    for (uint32_t i = 1; contexts && i < contexts->count; i++)
        if (contexts->items[i].pc)
            (void)sites_at(&profile->sites, key_of(profile->stacks, &contexts->items[i]));
}

static struct own_line own_line_of_call(const struct profile *profile, uint32_t number)
{
    const struct context *context = &profile->stacks->space.contexts.items[number];

    return context->pc ? place_own_line(profile_place(profile, key_of(profile->stacks, context)))
                       : (struct own_line){ 0 };
}

/* The innermost context on the path that the user's own line called, or else the root. */
static uint32_t own_call_above(const struct profile *profile, uint32_t number)
{
    uint32_t *known = &profile->own_calls[number];

    if (!*known)
        *known = 1 + (number == ROOT_CONTEXT || own_line_of_call(profile, number).function
                          ? number
                          : own_call_above(profile,
                                           profile->stacks->space.contexts.items[number].parent));
    return *known - 1;
}

struct own_line callers_own_line(const struct profile *profile, uint32_t context)
{
    return own_line_of_call(profile, own_call_above(profile, context));
}

static bool is_of_chain(const struct place *place, bool is_own, const struct chain *chain)
{
    return chain->place->outer == place->outer && chain->place->function == place->function &&
           chain->is_own == is_own;
}

static bool is_empty(const uint64_t *counts)
{
    static const struct costs none;

    return !memcmp(counts, &none, sizeof none);
}

static void add_place(struct walk *walk, struct routine_costs *routine, const struct place *place,
                      const struct own_line *own)
{
    struct chain **link = &routine->chains;
    struct costs costs = { 0 };

    if (!routine->latest || !is_of_chain(place, own->function, routine->latest)) {
        while (*link && !is_of_chain(place, own->function, *link))
            link = &(*link)->next;
        if (!*link && (*link = POOL_NEW(&walk->pool, struct chain, 1)))
            **link = (struct chain){ .place = place, .is_own = own->function };
        if (!(routine->latest = *link))
            return;
    }
    costs_add(&costs, place->site->counts);
    costs_add(&routine->latest->left, costs.of);
    costs_add(&routine->left, costs.of);
    if (own->function && !is_empty(costs.of))
        call_graph_add_own(&walk->graph, own, &costs);
}

static void add_places(struct walk *walk)
{
    const struct place *places = walk->profile->places;
    struct routine_span span = { 0 };
    struct own_line own = { 0 };

    for (const struct place *place = places; place < places + walk->profile->sites.list.count;
         place++) {
        uint64_t pc = untagged_address(place->key), process = place->key >> PROCESS_SHIFT;
        bool is_elsewhere = place == places || pc - span.start >= span.size ||
                            process != place[-1].key >> PROCESS_SHIFT;
        struct routine_costs **routine;

        if (is_elsewhere)
            span = routines_find(walk->routines, process, pc);
        if (is_elsewhere || place->outer != place[-1].outer || compare_places(place, place - 1))
            own = place_own_line(place);
        routine = &walk->by_routine[span.routine];
        if (*routine || (*routine = POOL_NEW(&walk->pool, struct routine_costs, 1)))
            add_place(walk, *routine, place, &own);
    }
}

static int by_call(const void *left, const void *right, void *items)
{
    const struct context *a = (const struct context *)items + *(const uint32_t *)left;
    const struct context *b = (const struct context *)items + *(const uint32_t *)right;

    return a->parent != b->parent     ? compare_u64(a->parent, b->parent)
           : a->pc != b->pc           ? compare_u64(a->pc, b->pc)
           : a->routine != b->routine ? compare_u64(a->routine, b->routine)
                                      : (a > b) - (a < b);
}

static void order_from(struct walk *walk, uint32_t context)
{
    walk->order[walk->ordered++] = context;
    for (uint32_t i = walk->first_child[context]; i < walk->first_child[context + 1]; i++)
        order_from(walk, walk->sorted[i]);
}

/* Contexts are numbered as cores happened to run on the host, so no row may depend on that. */
static void order_contexts(struct walk *walk)
{
    uint32_t count = walk->contexts->count;

    for (uint32_t i = 1; i < count; i++) {
        walk->sorted[i - 1] = i;
        walk->first_child[walk->contexts->items[i].parent + 1]++;
    }
    for (uint32_t i = 1; i <= count; i++)
        walk->first_child[i] += walk->first_child[i - 1];
    qsort_r(walk->sorted, count - 1, sizeof *walk->sorted, by_call, walk->contexts->items);
    order_from(walk, ROOT_CONTEXT);
}

static uint64_t part_of(uint64_t amount, uint64_t numerator, uint64_t denominator)
{
    uint64_t product;

    if (!__builtin_mul_overflow(amount, numerator, &product))
        return product / denominator;
    return (uint64_t)(__extension__(unsigned __int128) amount * numerator / denominator);
}

static struct routine_costs *routine_of(const struct walk *walk, uint32_t context)
{
    return walk->by_routine[walk->contexts->items[context].routine];
}

/*
 * Scales each routine's contexts so that they add up to its instructions' count. Where they have
 * none of it, they share it as they do `guide`, or else the first has it all.
 */
static void fit_count(struct walk *walk, enum site_count count, enum site_count guide)
{
    uint64_t *values = walk->contexts->counts[count];
    const uint64_t *guides = walk->contexts->counts[guide];
    struct routine_costs *routine;

    for (size_t i = 0; i < walk->routines->list.count; i++)
        if ((routine = walk->by_routine[i]))
            routine->counted = routine->guided = routine->seen = routine->given = 0;
    for (uint32_t context = 1; context < walk->contexts->count; context++) {
        if ((routine = routine_of(walk, context))) {
            routine->counted += values[context];
            routine->guided += guides[context];
        }
    }
    for (const uint32_t *context = walk->order; context < walk->order + walk->ordered; context++) {
        uint64_t whole, due;

        if (!(routine = routine_of(walk, *context)) || routine->counted == routine->left.of[count])
            continue;
        whole = routine->counted ? routine->counted : routine->guided;
        routine->seen += routine->counted ? values[*context] : guides[*context];
        due = whole ? part_of(routine->left.of[count], routine->seen, whole)
                    : routine->left.of[count];
        values[*context] = due - routine->given;
        routine->given = due;
    }
}

static void sum_cycles(struct costs *costs)
{
    costs->of[SITE_cycles] = costs->of[SITE_cycles_retiring];
    for (enum stall_cause cause = 0; cause < STALL_CAUSE_COUNT; cause++)
        costs->of[SITE_cycles] += costs->of[site_count_of_stall[cause]];
}

static struct costs costs_of(const struct walk *walk, uint32_t context)
{
    struct costs costs = { 0 };

    FOR_EACH_BIT (count, routine_of(walk, context) ? walk->used : 0)
        costs.of[count] = walk->contexts->counts[count][context];
    return costs;
}

static uint64_t weight_of(const struct walk *walk, const struct costs *costs)
{
    uint64_t weight = 0;

    for (unsigned count = 0; count < SITE_COUNT; count++)
        weight += costs->of[count] * walk->scales[count];
    return weight;
}

static int by_falling_weight(const void *left, const void *right)
{
    return compare_u64(*(const uint64_t *)right, *(const uint64_t *)left);
}

static void weigh_contexts(struct walk *walk)
{
    uint32_t count = walk->contexts->count;
    uint64_t *ranked = walk->weights + count;

    for (uint32_t i = walk->ordered; --i;) {
        uint32_t context = walk->order[i];
        struct costs costs = costs_of(walk, context);

        walk->weights[context] += weight_of(walk, &costs);
        walk->weights[walk->contexts->items[context].parent] += walk->weights[context];
    }
    if (count > CONTEXTS_IN_TREE) {
        qsort(memcpy(ranked, walk->weights, count * sizeof *ranked), count, sizeof *ranked,
              by_falling_weight);
        walk->bar = ranked[CONTEXTS_IN_TREE];
    }
}

/* Enters the frames of an inline chain. The outermost is mostly there already. */
static void enter_frames(struct walk *walk, const char *module, const struct source_frame *frame,
                         bool is_in_tree)
{
    if (frame->outer)
        enter_frames(walk, module, frame->outer, is_in_tree);
    if (frame->outer || !call_graph_is_in(&walk->graph, module, frame->function))
        call_graph_enter(&walk->graph,
                         (struct callee){ module, frame->function,
                                          frame->outer ? CALLEE_INLINED : CALLEE_UNLINKED, 0,
                                          is_in_tree });
    call_graph_move(&walk->graph, frame->file, frame->line);
}

static void enter_place(struct walk *walk, const struct place *place, bool is_in_tree)
{
    struct source_frame frame = place_frame(place);

    enter_frames(walk, place->module, &frame, is_in_tree);
}

/* `outside` is the line that the context's library code is folded under. */
static void share_out(struct walk *walk, uint32_t context, const struct own_line *outside,
                      bool has_frame)
{
    struct routine_costs *routine = routine_of(walk, context);
    struct costs costs = costs_of(walk, context), seen = { 0 }, given = { 0 }, folded = { 0 };
    size_t depth = walk->graph.stack.count;
    uint64_t counted = 0;

    for (unsigned count = 0; count < SITE_COUNT; count++)
        counted |= costs.of[count] ? bit(count) : 0;
    for (struct chain *chain = counted ? routine->chains : NULL; chain; chain = chain->next) {
        struct costs share = { 0 };

        FOR_EACH_BIT (count, counted) {
            if (!chain->left.of[count])
                continue;
            seen.of[count] += chain->left.of[count];
            share.of[count] =
                part_of(costs.of[count], seen.of[count], routine->left.of[count]) - given.of[count];
            given.of[count] += share.of[count];
            chain->left.of[count] -= share.of[count];
        }
        if (is_empty(share.of))
            continue;
        if (has_frame)
            enter_place(walk, chain->place, weight_of(walk, &share) > walk->bar);
        sum_cycles(&share);
        call_graph_add(&walk->graph, &share);
        call_graph_leave(&walk->graph, depth);
        if (!chain->is_own)
            costs_add(&folded, share.of);
    }
    FOR_EACH_BIT (count, counted)
        routine->left.of[count] -= costs.of[count];
    if (!is_empty(folded.of))
        call_graph_add_own(&walk->graph, outside, &folded);
}

static void put_back_moved(struct walk *walk, uint32_t context)
{
    struct costs moved = { 0 };

    FOR_EACH_BIT (count, walk->used)
        moved.of[count] = walk->contexts->moved[count][context];
    sum_cycles(&moved);
    call_graph_correct(&walk->graph, &moved);
}

static const char *compiled_function(const struct place *place)
{
    return place->inlined_into ? place->inlined_into : place->function;
}

/*
 * A cold part is no call, and a stub counts as part of the call that goes through it. `own` is the
 * user's line that led to the context's parent.
 */
static void visit(struct walk *walk, uint32_t number, struct own_line own)
{
    const struct context *context = &walk->contexts->items[number];
    const struct place *call =
        context->pc ? profile_place(walk->profile, key_of(walk->profile->stacks, context)) : NULL;
    const struct place *code =
        routine_of(walk, number) ? routine_of(walk, number)->chains->place : NULL;
    enum routine_kind kind = walk->routines->list.items[context->routine].kind;
    bool is_in_tree = walk->weights[number] > walk->bar, is_stub = call && kind == ROUTINE_STUBS;
    size_t depth = walk->graph.stack.count;

    if (!code || kind != ROUTINE_COLD ||
        !call_graph_is_in(&walk->graph, code->module, compiled_function(code))) {
        struct own_line at_call = call ? place_own_line(call) : own;

        own = at_call.function ? at_call : own;
        if (call)
            enter_place(walk, call, is_in_tree);
        if (code && !is_stub)
            call_graph_enter(&walk->graph,
                             (struct callee){ code->module, compiled_function(code), CALLEE_CALLED,
                                              context->calls, is_in_tree });
    }
    if (code && (!own.function || (!own.is_folded && !is_stub))) {
        own.is_folded = true;
        own.library = compiled_function(code);
        own.library_module = code->module;
    }
    if (code)
        share_out(walk, number, &own, !is_stub);
    if (walk->contexts->has_thinned)
        put_back_moved(walk, number);
    for (uint32_t i = walk->first_child[number]; i < walk->first_child[number + 1]; i++)
        visit(walk, walk->sorted[i], own);
    call_graph_leave(&walk->graph, depth);
}

/* What no context took, such as the misses of a routine that was only fetched down a wrong path. */
static void add_without_callers(struct walk *walk)
{
    for (size_t i = 0; i < walk->routines->list.count; i++) {
        for (const struct chain *chain = walk->by_routine[i] ? walk->by_routine[i]->chains : NULL;
             chain; chain = chain->next) {
            struct costs left = { 0 };

            FOR_EACH_BIT (count, walk->used)
                left.of[count] = chain->left.of[count];
            if (is_empty(left.of))
                continue;
            sum_cycles(&left);
            enter_place(walk, chain->place, false);
            call_graph_add(&walk->graph, &left);
            call_graph_leave(&walk->graph, 0);
            if (!chain->is_own)
                call_graph_add_own(&walk->graph,
                                   &(struct own_line){ .is_folded = true,
                                                       .library = compiled_function(chain->place),
                                                       .library_module = chain->place->module },
                                   &left);
        }
    }
}

static void quote_own_lines(struct walk *walk, const struct site *total)
{
    const struct cost_table *lines = &walk->graph.own_lines;

    for (size_t i = 0; i < lines->rows.count; i++) {
        struct own_line own = call_graph_own_line(&walk->graph, &lines->rows.items[i]);
        struct place *place;

        if (own.file && has_share(lines->rows.items[i].costs.of, total, QUOTED_SHARE) &&
            (place = POOL_NEW(walk->profile->pool, struct place, 1))) {
            *place = (struct place){ .module = own.module,
                                     .file = own.file,
                                     .line = own.line,
                                     .stale_source = own.stale_source };
            profile_quote(walk->profile, place);
        }
    }
}

static void walk_contexts(struct walk *walk, const struct site *total, uint64_t wanted)
{
    size_t room = walk->contexts->count;

    walk->by_routine = POOL_NEW(&walk->pool, struct routine_costs *, walk->routines->list.count);
    walk->sorted = POOL_NEW(&walk->pool, uint32_t, room);
    walk->first_child = POOL_NEW(&walk->pool, uint32_t, room + 1);
    walk->order = POOL_NEW(&walk->pool, uint32_t, room);
    walk->weights = POOL_NEW(&walk->pool, uint64_t, 2 * room);
    if (!walk->pool.exhausted)
        add_places(walk);
    if (walk->pool.exhausted)
        return;
    order_contexts(walk);
    fit_count(walk, SITE_instructions, SITE_instructions);
    FOR_EACH_BIT (count, wanted & ~bit(SITE_cycles)) {
        if (!total->counts[count])
            continue;
        walk->used |= bit(count);
        walk->scales[count] = bit(WEIGHT_BITS) / total->counts[count];
        fit_count(walk, count, is_kind_of_miss(count) ? SITE_l1d_misses : SITE_instructions);
    }
    weigh_contexts(walk);
    visit(walk, ROOT_CONTEXT, (struct own_line){ 0 });
    add_without_callers(walk);
    if (walk->contexts->has_thinned)
        call_graph_bound(&walk->graph);
    quote_own_lines(walk, total);
    call_graph_store(&walk->graph, wanted, walk->profile->sink);
}

void callers_store(struct profile *profile, const struct site *total, uint64_t wanted)
{
    struct walk walk = { .profile = profile, .graph.pool = &walk.pool };

    if (!profile->stacks)
        return;
    walk.contexts = &profile->stacks->space.contexts;
    walk.routines = &profile->stacks->space.routines;
    if (walk.contexts->has_shortened)
        trace_add_notice(profile->traces[0],
                         "the run has more or deeper call stacks than profile.sites allows for, so "
                         "some lack their middle frames, whose inclusive counts are then too low");
    else if (walk.contexts->has_thinned)
        trace_add_notice(profile->traces[0],
                         "the run has more call stacks than profile.sites allows for, so rare ones "
                         "were merged, and the counts of stacks%s and of recursions are estimates",
                         walk.contexts->has_mixed_calls ? ", of calls, of inlined callers" : "");
    walk_contexts(&walk, total, wanted);
    profile->pool->exhausted |= walk.pool.exhausted;
    call_graph_free(&walk.graph);
    pool_free(&walk.pool);
}
