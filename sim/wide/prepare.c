#include "wide/prepare.h"

#include "core/fetch_range.h"
#include "core/retired.h"

enum { GRANULE_SHIFT = 3, LONGEST_RUN = 16 };

void wide_preparer_init(struct lookahead *ahead, const struct core *core, const struct plans *plans)
{
    *(struct wide_preparer *)ahead->preparer = (struct wide_preparer){
        .ring = ahead->ring,
        .mask = ahead->mask,
        .block_mask = core->block_mask,
        .piece_mask = core->piece_mask,
        .store_queue = core->settings.core.store_queue,
        .plans = plans,
        .store_count = MAX_WIDE_STORE_QUEUE,
    };
}

/* The worker's copy keeps it off the lines of the host's cache that the core writes. */
void wide_preparer_foresee(struct lookahead *ahead, struct foresight *foresight,
                           struct quick_predictor *quick, struct predictor *predictor)
{
    ((struct wide_preparer *)ahead->preparer)->foresight = foresight;
    foresight->quick = quick;
    foresight->home = predictor;
    foresight->predictor = *predictor;
    foresight->predictor.stats = foresight->stats;
    foresight->stats[STAT_predictions] = predictor->stats[STAT_predictions];
}

static NEVER_INLINE void end_foresight(struct wide_preparer *preparer)
{
    struct foresight *foresight = preparer->foresight;

    foresight->predictor.stats = foresight->home->stats;
    *foresight->home = foresight->predictor;
    preparer->foresight = NULL;
}

/* False if the core need only count the branch. */
static inline bool foresee(struct foresight *foresight, struct prepared *out)
{
    struct verdict verdict =
        judge_branch(foresight->quick, &foresight->predictor, &out->op,
                     &foresight->wrong_paths[foresight->mispredictions % LARGEST_LOOKAHEAD]);
    unsigned counts = 0;

#pragma GCC unroll 5
    for (unsigned i = 0; i < ARRAY_LEN(branch_stats); i++) {
        counts |= (unsigned)foresight->stats[branch_stats[i]] << i;
        foresight->stats[branch_stats[i]] = 0;
    }
    foresight->mispredictions += verdict.prediction == MISPREDICTED;
    out->foreseen = (struct foreseen){ true, verdict.prediction, verdict.bubble, counts };
    return (verdict.prediction != PREDICTED) | verdict.bubble | counts | (out->op.flags & OP_TAKEN);
}

static inline uint16_t *youngest_store(struct wide_preparer *preparer, uint64_t granule)
{
    return &preparer->youngest_store[granule % STORE_FILTER];
}

static inline uint64_t granules_of(const struct op *op)
{
    return ((op->address % bit(GRANULE_SHIFT) + op->size - 1) >> GRANULE_SHIFT) + 1;
}

/* Among the stores that can still be in the queue. The filter says where to start looking. */
ALWAYS_INLINE uint16_t distance_to_store(struct wide_preparer *preparer, const struct op *load)
{
    uint64_t granule = load->address >> GRANULE_SHIFT, left = granules_of(load), age = NO_STORE;

    do
        age =
            min_u64(age, (uint16_t)(preparer->store_count - *youngest_store(preparer, granule++)));
    while (--left);
    for (age = FAST_PATHS ? age : 0; age < preparer->store_queue; age++) {
        const struct prepared_store *store =
            &preparer->stores[(preparer->store_count - age) % MAX_WIDE_STORE_QUEUE];

        if (load->address - store->address < store->size ||
            store->address - load->address < load->size)
            return (uint16_t)(age + 1);
    }
    return NO_STORE;
}

ALWAYS_INLINE void note_store(struct wide_preparer *preparer, const struct op *op)
{
    uint64_t granule = op->address >> GRANULE_SHIFT, left = granules_of(op);
    uint16_t count = ++preparer->store_count;

    preparer->stores[count % MAX_WIDE_STORE_QUEUE] =
        (struct prepared_store){ op->address, op->size };
    do
        *youngest_store(preparer, granule++) = count;
    while (--left);
}

ALWAYS_INLINE enum route prepare_access(struct wide_preparer *preparer, const struct op *op,
                                        struct prepared *out)
{
    unsigned kind = op->flags & (OP_ACCESS | OP_LOCK);

    if ((kind & (OP_LOAD | OP_LOCK)) == OP_LOAD)
        out->store_distance = distance_to_store(preparer, op);
    if (kind & OP_STORE)
        note_store(preparer, op);
    if ((op->address & preparer->piece_mask) + op->size > preparer->piece_mask + 1)
        return ROUTE_ANY_ACCESS;
    return kind == OP_LOAD ? ROUTE_LOAD : kind == OP_STORE ? ROUTE_STORE : ROUTE_ANY_ACCESS;
}

ALWAYS_INLINE void prepare_for_dispatch(struct wide_preparer *preparer, const struct op *op,
                                        struct prepared *out)
{
    struct op_timing timing = timing_for(preparer->plans, op);
    const struct plan *plan = plan_for(preparer->plans, op, timing);
    enum route route = op->flags & OP_ACCESS   ? prepare_access(preparer, op, out)
                       : has_later_sources(op) ? ROUTE_MANY_SOURCES
                                               : ROUTE_COMPUTE;

    out->plan = plan;
    out->timing = timing;
    out->route = !FAST_PATHS || plan->needs_care || timing.busy > 1 ? ROUTE_WITH_CARE : route;
}

/* The run that the next op may join. */
struct open_run {
    struct run *run;            /* NULL once it is closed */
    struct fetched_range range; /* bytes that are sure to have been fetched */
};

ALWAYS_INLINE void join_run(struct open_run *open, const struct op *op, struct prepared *out,
                            uint64_t block_mask)
{
    uint8_t instructions = !(op->flags & OP_NOT_FIRST);
    uint64_t unused;

    out->run = (struct run){ 1, instructions, 0 };
    if (FAST_PATHS && open->run && open->run->ops < LONGEST_RUN &&
        !needs_fetch(&open->range, op, &unused)) {
        open->run->ops++;
        open->run->instructions += instructions;
        open->run->passed_branches += op[-1].branch != BRANCH_NONE;
    } else {
        uint64_t last = (op->pc & low_bits(ADDRESS_BITS)) + op->length - (op->length > 0);

        open->run = &out->run;
        open->range.end = (op->flags & OP_HAS_PC) && instructions ? (last | block_mask) + 1 : 0;
    }
    note_delivered(&open->range, op);
}

void wide_prepare(void *state, const struct op *ops, size_t count)
{
    struct wide_preparer *restrict preparer = state;
    struct open_run open = { 0 };
    uint64_t number = preparer->count;

    for (const struct op *op = ops; op < ops + count; op++) {
        struct prepared *restrict out = &preparer->ring[number++ & preparer->mask];

        claim_ahead(out);
        out->op = *op;
        if (UNLIKELY(op->flags & OP_DIRECTIVE)) {
            open.run = NULL;
            if (op->directive == DIRECTIVE_AFFINITY && preparer->foresight)
                end_foresight(preparer); /* the thread may move to another core */
            continue;
        }
        prepare_for_dispatch(preparer, op, out);
        join_run(&open, op, out, preparer->block_mask);
        if (!op->branch)
            continue;
        out->op.detail = 0; /* for prediction to mark */
        out->foreseen = (struct foreseen){ 0 };
        if (!preparer->foresight || foresee(preparer->foresight, out))
            open.run = NULL;
    }
    preparer->count = number;
}
