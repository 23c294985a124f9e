#include "wide/branches.h"

enum { LEVEL_WAYS = 8 };

static void init_level(struct tags *level, uint64_t entries, struct pool *pool)
{
    uint64_t sets = 1;

    while (sets * 2 * LEVEL_WAYS <= entries)
        sets *= 2;
    if (!entries)
        return;
    tags_init(level, pool, entries - entries % sets, entries / sets);
    tags_add_hints(level, pool);
}

struct quick_predictor *quick_predictor_new(const struct settings *settings, struct pool *pool)
{
    struct quick_predictor *quick = POOL_NEW(pool, struct quick_predictor, 1);

    if (!quick)
        return NULL;
    quick->settings = settings;
    init_level(&quick->first_btb, settings->branch.btb1_entries, pool);
    init_level(&quick->second_btb, settings->branch.btb2_entries, pool);
    return quick;
}

/* Returns the branch's entry, which is new unless `*was_known`. */
static inline struct way *use_level(struct tags *level, uint64_t pc, bool *was_known)
{
    uint64_t key = (pc ^ pc >> 4 ^ pc >> 11) & low_bits(ADDRESS_BITS);
    struct way *way = tags_guess(level, key);

    if (UNLIKELY(!way) && (way = tags_find(level, key)))
        tags_hint(level, way);
    *was_known = way != NULL;
    if (LIKELY(way))
        lru_renew(&level->replacement, way);
    else
        tags_install(level, way = tags_victim(level, key), key, 0);
    return way;
}

/* An entry holds the branch's first target, until it has had another. */
static bool has_several_targets(struct way *entry, uint64_t target)
{
    entry->payload = !entry->payload || entry->payload == target + 1 ? target + 1 : UINT64_MAX;
    return entry->payload == UINT64_MAX;
}

/* The cycles without a prediction after a taken branch. */
static inline uint64_t taken_bubble(struct quick_predictor *quick, uint64_t *stats,
                                    const struct op *branch)
{
    const struct branch_settings *settings = &quick->settings->branch;
    uint64_t bubble = quick->settings->fetch.taken_bubble;
    bool was_known;
    struct way *entry = use_level(&quick->first_btb, branch->pc, &was_known);

    if (UNLIKELY(!was_known)) {
        stats[STAT_btb1_misses]++;
        if (settings->btb2_entries)
            use_level(&quick->second_btb, branch->pc, &was_known);
        bubble = was_known ? settings->btb2_bubble : settings->btb_bubble;
    }
    if (LIKELY(branch->branch == BRANCH_CONDITIONAL) || branch->branch == BRANCH_JUMP)
        return bubble;
    if (branch->branch != BRANCH_INDIRECT)
        bubble = max_u64(bubble, settings->call_bubble);
    if (branch->branch != BRANCH_RETURN && has_several_targets(entry, branch->target))
        bubble = max_u64(bubble, settings->indirect_bubble);
    return bubble;
}

/* Whether the full predictor has to override the quick one, which knows only what is usual,
 * and when a short loop ends. */
static inline bool breaks_habit(struct quick_predictor *quick, const struct op *branch)
{
    static const uint8_t after[2][4] = { { 0, 0, 1, 2 }, { 1, 2, 3, 3 } };
    struct habit *habit = &quick->habits[branch->pc % HABITS];
    bool taken = branch->flags & OP_TAKEN, is_usual = habit->counter / 2 == taken, ends_loop;

    habit->counter = after[taken][habit->counter];
    if (LIKELY(is_usual)) {
        habit->run += habit->run < UINT8_MAX;
        return false;
    }
    ends_loop = habit->run && habit->run == habit->last_run &&
                habit->run < quick->settings->branch.quick_loop;
    habit->last_run = habit->run;
    habit->run = 0;
    return !ends_loop;
}

struct verdict judge_branch(struct quick_predictor *quick, struct predictor *full,
                            const struct op *branch, struct wrong_path *wrong)
{
    enum prediction prediction = predictor_run(full, branch, wrong->blocks);
    uint64_t bubble = branch->flags & OP_TAKEN ? taken_bubble(quick, full->stats, branch) : 0;

    if (branch->branch == BRANCH_CONDITIONAL && breaks_habit(quick, branch))
        bubble = max_u64(bubble, quick->settings->branch.override_bubble);
    if (UNLIKELY(prediction == MISPREDICTED) && has_wrong_path(quick->settings, branch))
        for (unsigned i = 1; i < WRONG_PATH_BLOCKS; i++)
            wrong->blocks[i] = predictor_guess_next(full, wrong->blocks[i - 1]);
    return (struct verdict){ prediction, (unsigned)bubble };
}
