#include "policy/predictor.h"

enum {
    LONGEST_INSTRUCTION = 15,
    INDIRECT_HISTORY = 10,
    TARGET_HISTORY_BITS = 2, /* what an indirect branch adds to the history */
    NO_KIND = UINT8_MAX,
};

void predictor_init(struct predictor *predictor, const struct branch_settings *settings,
                    uint64_t fetch_block, struct pool *pool, uint64_t *stats)
{
    tags_init(&predictor->btb, pool, settings->btb_entries, settings->btb_ways);
    tags_add_hints(&predictor->btb, pool);
    predictor->block_shift = lowest_bit(fetch_block);
    predictor->offset_mask = fetch_block - 1;
    predictor->inlined_kind = BRANCH_CONDITIONAL;
    perceptron_init(&predictor->perceptron, settings, pool);
    predictor->indirect_targets = POOL_NEW(pool, uint64_t, settings->indirect_entries);
    predictor->indirect_mask = settings->indirect_entries - 1;
    predictor->stack_size = (unsigned)settings->return_stack;
    predictor->stats = stats;
}

void predictor_use(struct predictor *predictor, const struct prediction_policy *policy)
{
    predictor->policy = *policy;
    predictor->tage = FAST_PATHS && !policy->note_branch ? tage_behind(policy) : NULL;
    predictor->inlined_kind =
        !predictor->tage && (policy->predict_direction || policy->note_taken || policy->note_branch)
            ? NO_KIND
            : BRANCH_CONDITIONAL;
}

ALWAYS_INLINE bool guess_direction(const struct predictor *predictor, uint64_t pc)
{
    const struct perceptron *perceptron = &predictor->perceptron;

    if (UNLIKELY(predictor->policy.predict_direction))
        return predictor->policy.predict_direction(predictor->policy.state, pc);
    return perceptron_vote(perceptron, pc, weight_index(perceptron, 0, pc)) >= 0;
}

/* True if the prediction was right. */
ALWAYS_INLINE bool run_direction(struct predictor *predictor, const struct branch *branch)
{
    bool guess;

    if (LIKELY(!predictor->policy.predict_direction))
        return perceptron_run(&predictor->perceptron, branch->pc, branch->first_weight,
                              branch->taken);
    guess = guess_direction(predictor, branch->pc);
    predictor->policy.learn_direction(predictor->policy.state, branch->pc, branch->taken);
    perceptron_note_outcome(&predictor->perceptron, branch->taken);
    return guess == branch->taken;
}

static uint64_t *indirect_target(const struct predictor *predictor, uint64_t pc)
{
    const struct perceptron *perceptron = &predictor->perceptron;
    uint64_t history = perceptron->history & perceptron->history_masks[WEIGHT_TABLES - 1] &
                       low_bits(INDIRECT_HISTORY);

    return &predictor->indirect_targets[scramble(pc << INDIRECT_HISTORY ^ history) &
                                        predictor->indirect_mask];
}

ALWAYS_INLINE void push_return(struct predictor *predictor, uint64_t pc, uint8_t length)
{
    predictor->stack_top =
        predictor->stack_top + 1 == predictor->stack_size ? 0 : predictor->stack_top + 1;
    predictor->stack[predictor->stack_top] = (struct return_address){ pc, length };
    if (predictor->stack_depth == predictor->stack_size)
        predictor->stats[STAT_return_stack_overflows]++;
    else
        predictor->stack_depth++;
}

/* When the call's length is unknown, any target just after it is taken to be the right one. */
ALWAYS_INLINE uint64_t pop_return(struct predictor *predictor, uint64_t target, uint64_t otherwise)
{
    struct return_address call = predictor->stack[predictor->stack_top];

    if (!predictor->stack_depth)
        return otherwise;
    predictor->stack_depth--;
    predictor->stack_top =
        (predictor->stack_top ? predictor->stack_top : predictor->stack_size) - 1;
    predictor->stats[STAT_return_stack_hits]++;
    if (!call.length && target - call.call_pc - 1 < LONGEST_INSTRUCTION)
        return target;
    return call.call_pc + call.length;
}

/*
 * A branch that has only ever had one target needs no entry in the indirect table. Above its
 * target, an entry holds a hash of the branch that owns it.
 */
static uint64_t run_indirect_table(struct predictor *predictor, uint64_t pc, uint64_t target,
                                   uint64_t last_target)
{
    uint64_t *entry = indirect_target(predictor, pc), owner = scramble(pc) << ADDRESS_BITS;
    bool is_ours = *entry && (*entry ^ owner) >> ADDRESS_BITS == 0;
    uint64_t guess = is_ours ? *entry & low_bits(ADDRESS_BITS) : last_target;

    if (guess != target)
        *entry = owner | target;
    return guess;
}

static uint64_t run_indirect(struct predictor *predictor, uint64_t pc, uint64_t target,
                             uint64_t last_target)
{
    const struct prediction_policy *policy = &predictor->policy;
    uint64_t *history = &predictor->perceptron.history, guess;

    if (UNLIKELY(policy->predict_target)) {
        guess = policy->predict_target(policy->state, pc, last_target);
        policy->learn_target(policy->state, pc, target);
    } else {
        guess = run_indirect_table(predictor, pc, target, last_target);
    }
    *history = *history << TARGET_HISTORY_BITS ^ (scramble(target) & low_bits(TARGET_HISTORY_BITS));
    return guess;
}

/* `kind` is the branch's, as a constant where it can be. `entry` is the BTB's, or NULL. */
ALWAYS_INLINE enum prediction predict(struct predictor *predictor, const struct branch *branch,
                                      unsigned kind, uint64_t target, const struct way *entry,
                                      uint64_t *wrong_path)
{
    uint64_t after = branch->pc + branch->length;
    uint64_t guess = entry ? entry->payload & low_bits(ADDRESS_BITS) : after;

    if (kind == BRANCH_CALL || kind == BRANCH_INDIRECT_CALL)
        push_return(predictor, branch->pc, branch->length);
    *wrong_path = guess;
    switch (kind) {
    case BRANCH_JUMP:
    case BRANCH_CALL:
        return entry && guess == target ? PREDICTED : REDIRECTED;
    case BRANCH_CONDITIONAL:
        if (run_direction(predictor, branch) && entry)
            return PREDICTED;
        *wrong_path = other_path(branch, guess);
        return MISPREDICTED;
    default:
        *wrong_path = kind == BRANCH_RETURN ? pop_return(predictor, target, guess)
                                            : run_indirect(predictor, branch->pc, target, guess);
        return *wrong_path == target ? PREDICTED : MISPREDICTED;
    }
}

static inline void note_taken(const struct predictor *predictor, uint64_t pc, uint64_t target)
{
    if (predictor->policy.note_taken)
        predictor->policy.note_taken(predictor->policy.state, pc, target);
}

static inline void note_branch(const struct predictor *predictor, const struct branch *branch,
                               uint64_t target, bool in_btb)
{
    if (UNLIKELY(predictor->policy.note_branch))
        predictor->policy.note_branch(predictor->policy.state, branch, target, in_btb);
}

ALWAYS_INLINE enum prediction run_known(struct predictor *predictor, const struct branch *branch,
                                        unsigned kind, uint64_t target, struct way *entry,
                                        uint64_t *wrong_path)
{
    enum prediction result = predict(predictor, branch, kind, target, entry, wrong_path);

    lru_renew(&predictor->btb.replacement, entry);
    if (LIKELY(branch->taken)) {
        entry->payload = btb_payload(kind, target);
        note_taken(predictor, branch->pc, target);
    }
    note_branch(predictor, branch, target, true);
    return result;
}

enum prediction predictor_run_known(struct predictor *predictor, const struct branch *branch,
                                    uint64_t target, struct way *entry, uint64_t *wrong_path)
{
    return run_known(predictor, branch, branch->kind, target, entry, wrong_path);
}

/* For a taken branch that the BTB lacks. */
static NEVER_INLINE enum prediction run_unknown(struct predictor *predictor,
                                                const struct branch *branch, uint64_t target,
                                                way_hint *hint, uint64_t *wrong_path)
{
    enum prediction result = predict(predictor, branch, branch->kind, target, NULL, wrong_path);
    struct way *entry;

    note_taken(predictor, branch->pc, target);
    note_branch(predictor, branch, target, false);
    entry = tags_victim(&predictor->btb, branch->btb_key);
    tags_install(&predictor->btb, entry, branch->btb_key, btb_payload(branch->kind, target));
    *hint = hint_at(&predictor->btb, entry);
    predictor->stats[STAT_btb_misses]++;
    predictor->stats[STAT_decode_redirects] += result == REDIRECTED;
    return result;
}

ALWAYS_INLINE enum prediction run_unhinted(struct predictor *predictor, const struct branch *branch,
                                           uint64_t target, way_hint *hint, uint64_t *wrong_path)
{
    struct way *entry = tags_find(&predictor->btb, branch->btb_key);

    if (entry) {
        *hint = hint_at(&predictor->btb, entry);
        return predictor_run_known(predictor, branch, target, entry, wrong_path);
    }
    if (branch->taken)
        return run_unknown(predictor, branch, target, hint, wrong_path);
    note_branch(predictor, branch, target, false);
    return PREDICTED;
}

enum prediction predictor_run_unhinted(struct predictor *predictor, const struct branch *branch,
                                       uint64_t target, way_hint *hint, uint64_t *wrong_path)
{
    return run_unhinted(predictor, branch, target, hint, wrong_path);
}

enum prediction predictor_run_unusual(struct predictor *predictor, const struct branch *branch,
                                      uint64_t target, way_hint *hint)
{
    struct way *entry = tags_try(&predictor->btb, branch->btb_key, *hint);
    uint64_t wrong_path;

    target &= low_bits(ADDRESS_BITS);
    if (entry && branch->kind == BRANCH_RETURN)
        return run_known(predictor, branch, BRANCH_RETURN, target, entry, &wrong_path);
    if (entry && branch->kind == BRANCH_CALL)
        return run_known(predictor, branch, BRANCH_CALL, target, entry, &wrong_path);
    if (entry && branch->kind == BRANCH_JUMP)
        return run_known(predictor, branch, BRANCH_JUMP, target, entry, &wrong_path);
    if (entry)
        return predictor_run_known(predictor, branch, target, entry, &wrong_path);
    return run_unhinted(predictor, branch, target, hint, &wrong_path);
}

static uint64_t guess_next(const struct predictor *predictor, uint64_t pc)
{
    uint64_t block = pc >> predictor->block_shift, start = block << predictor->block_shift;
    uint64_t first = UINT64_MAX, next = start + bit(predictor->block_shift);
    const struct way *set = tags_set(&predictor->btb, block);

    for (const struct way *way = set; way < set + predictor->btb.ways_per_set; way++) {
        uint64_t branch_pc = start + (way_key(way) >> OFFSET_SHIFT);

        if ((way_key(way) & low_bits(OFFSET_SHIFT)) != block || branch_pc < pc || branch_pc > first)
            continue;
        if (way->payload >> KIND_SHIFT != BRANCH_CONDITIONAL ||
            guess_direction(predictor, branch_pc)) {
            first = branch_pc;
            next = way->payload & low_bits(ADDRESS_BITS);
        }
    }
    return next;
}

/* A wrong path often goes round a small loop, and nothing is learnt until it ends. */
uint64_t predictor_guess_next(struct predictor *predictor, uint64_t pc)
{
    struct guess *guess = &predictor->guesses[(pc >> predictor->block_shift) % REMEMBERED_GUESSES];

    if (guess->pc != pc || guess->predictions != predictor->stats[STAT_predictions])
        *guess =
            (struct guess){ pc, guess_next(predictor, pc), predictor->stats[STAT_predictions] };
    return guess->next;
}
