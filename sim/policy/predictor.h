/*
 * Branch prediction: a BTB, a hashed perceptron for direction, a table of indirect targets and a
 * return stack. It learns each outcome at fetch, so a wrong path never corrupts it. A branch that
 * has never been taken is not tracked. AMD gives sizes only; the algorithms are ours.
 */
#ifndef PMUSIM_POLICY_PREDICTOR_H
#define PMUSIM_POLICY_PREDICTOR_H

#include "base/address.h"
#include "op/op.h"
#include "policy/perceptron.h"
#include "policy/tage.h"
#include "policy/tags.h"
#include "stats/core_stats.h"

enum {
    REMEMBERED_GUESSES = 8,
    KIND_SHIFT = ADDRESS_BITS, /* a BTB entry holds the branch's kind above its target */
    OFFSET_SHIFT = 58,         /* its key holds the branch's offset above its fetch block */
};

enum prediction {
    PREDICTED,
    REDIRECTED, /* a direct jump or call that the decoder had to find */
    MISPREDICTED,
};

struct branch;

/*
 * What may stand in for the perceptron, for the table of indirect targets, or for both. A pair of
 * hooks may be left out. Each branch is predicted and then learnt, but the wrong path only
 * predicts.
 */
struct prediction_policy {
    bool (*predict_direction)(void *state, uint64_t pc);
    void (*learn_direction)(void *state, uint64_t pc, bool taken);
    /* Of an indirect jump or call. `fallback` is the BTB's target, or else the next instruction. */
    uint64_t (*predict_target)(void *state, uint64_t pc, uint64_t fallback);
    void (*learn_target)(void *state, uint64_t pc, uint64_t target);
    /* Hears of every taken branch, after it has been learnt. */
    void (*note_taken)(void *state, uint64_t pc, uint64_t target);
    /* Likewise of every branch, even one that has never been taken. */
    void (*note_branch)(void *state, const struct branch *branch, uint64_t target, bool in_btb);
    void *state;
};

struct return_address {
    uint64_t call_pc;
    uint8_t length; /* 0: unknown */
};

struct guess {
    uint64_t pc, next;
    uint64_t predictions; /* their count when it was made */
};

struct predictor {
    struct tags btb;
    unsigned block_shift;
    /* BRANCH_CONDITIONAL, or no kind if the policy must see those: one test then serves for two. */
    uint8_t inlined_kind;
    struct tage *tage;            /* if that is the policy, which then needs one call and no hook */
    uint64_t offset_mask;         /* within a fetch block */
    struct perceptron perceptron; /* its history also picks an indirect target */
    uint64_t *indirect_targets, indirect_mask;
    unsigned stack_size, stack_top, stack_depth;
    struct return_address stack[MAX_RETURN_STACK];
    struct guess guesses[REMEMBERED_GUESSES];
    uint64_t *stats; /* the core's */
    struct prediction_policy policy;
};

void predictor_init(struct predictor *predictor, const struct branch_settings *settings,
                    uint64_t fetch_block, struct pool *pool, uint64_t *stats);

/* Before the first branch. */
void predictor_use(struct predictor *predictor, const struct prediction_policy *policy);

/* Where fetch would go after the block that holds `pc`. It learns nothing. */
uint64_t predictor_guess_next(struct predictor *predictor, uint64_t pc);

/* All of a branch but its target. A caller that meets it often can keep this. */
struct branch {
    uint64_t pc, btb_key;
    uint16_t first_weight; /* its place in the table that uses no history */
    uint8_t kind, length;
    bool taken;
};

_Static_assert(MAX_WEIGHTS - 1 <= UINT16_MAX, "first_weight must hold any place");

/* The parts of predictor_run_branch(). */
enum prediction predictor_run_known(struct predictor *predictor, const struct branch *branch,
                                    uint64_t target, struct way *entry, uint64_t *wrong_path);
enum prediction predictor_run_unhinted(struct predictor *predictor, const struct branch *branch,
                                       uint64_t target, way_hint *hint, uint64_t *wrong_path);

/* As that, for a caller that tries run_usual_branch() and counts predictions itself. */
enum prediction predictor_run_unusual(struct predictor *predictor, const struct branch *branch,
                                      uint64_t target, way_hint *hint);

/* The branches of one fetch block share a set of the BTB. */
ALWAYS_INLINE struct branch branch_of(const struct predictor *predictor, const struct op *op)
{
    uint64_t pc = op->pc & low_bits(ADDRESS_BITS);

    return (struct branch){
        .pc = pc,
        .btb_key = pc >> predictor->block_shift | (pc & predictor->offset_mask) << OFFSET_SHIFT,
        .first_weight = (uint16_t)weight_index(&predictor->perceptron, 0, pc),
        .kind = op->branch,
        .length = op->length,
        .taken = op->flags & OP_TAKEN,
    };
}

static inline uint64_t btb_payload(unsigned kind, uint64_t target)
{
    return (uint64_t)kind << KIND_SHIFT | target;
}

/* Where fetch goes if the direction of a conditional branch is mispredicted. */
static inline uint64_t other_path(const struct branch *branch, uint64_t target)
{
    return branch->taken ? branch->pc + branch->length : target;
}

/*
 * The usual branch is a conditional one, whose target the BTB has already in `entry`. True if it
 * was predicted. `tage` is the predictor's, which a caller's loop may know.
 */
ALWAYS_INLINE bool run_usual_branch(struct predictor *predictor, struct tage *tage,
                                    const struct branch *branch, struct way *entry)
{
    lru_renew(&predictor->btb.replacement, entry);
    if (LIKELY(!tage))
        return perceptron_run(&predictor->perceptron, branch->pc, branch->first_weight,
                              branch->taken);
    perceptron_note_outcome(&predictor->perceptron, branch->taken);
    return tage_run(tage, branch->pc, branch->taken, entry->payload & low_bits(ADDRESS_BITS));
}

/* What its entry holds while a branch with a fixed target is a usual one; 0 if it never is. */
static inline uint64_t usual_payload(const struct predictor *predictor, const struct branch *branch,
                                     uint64_t target)
{
    return branch->kind == predictor->inlined_kind
               ? btb_payload(branch->kind, target & low_bits(ADDRESS_BITS))
               : 0;
}

/*
 * Predicts, and then learns. `hint` is of the branch's place in the BTB, and is 0 at first.
 * After a misprediction, `wrong_path` is where fetch was sent.
 */
ALWAYS_INLINE enum prediction predictor_run_branch(struct predictor *predictor,
                                                   const struct branch *branch, uint64_t target,
                                                   way_hint *hint, uint64_t *wrong_path)
{
    struct way *entry = tags_try(&predictor->btb, branch->btb_key, *hint);

    target &= low_bits(ADDRESS_BITS);
    predictor->stats[STAT_predictions]++;
    if (UNLIKELY(!entry))
        return predictor_run_unhinted(predictor, branch, target, hint, wrong_path);
    if (branch->kind != predictor->inlined_kind ||
        (UNLIKELY(entry->payload != btb_payload(BRANCH_CONDITIONAL, target)) && branch->taken))
        return predictor_run_known(predictor, branch, target, entry, wrong_path);
    if (LIKELY(run_usual_branch(predictor, predictor->tage, branch, entry)))
        return PREDICTED;
    *wrong_path = other_path(branch, entry->payload & low_bits(ADDRESS_BITS));
    return MISPREDICTED;
}

ALWAYS_INLINE enum prediction predictor_run(struct predictor *predictor, const struct op *op,
                                            uint64_t *wrong_path)
{
    struct branch branch = branch_of(predictor, op);

    return predictor_run_branch(predictor, &branch, op->target,
                                tags_hint_for(&predictor->btb, branch.pc), wrong_path);
}

#endif
