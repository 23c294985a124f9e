/*
 * Branch prediction: a BTB, a hashed perceptron for direction, a table of indirect targets and a
 * return stack. It learns each outcome at fetch, so a wrong path never corrupts it. A branch that
 * has never been taken is not tracked. AMD gives sizes only; the algorithms are ours.
 */
#ifndef PMUSIM_CORE_PREDICTOR_H
#define PMUSIM_CORE_PREDICTOR_H

#include "cache/tags.h"
#include "core/stats.h"
#include "trace/op.h"

enum {
    WEIGHT_TABLES = 4, /* the first uses no history */
    REMEMBERED_GUESSES = 8,
    KIND_SHIFT = ADDRESS_BITS, /* a BTB entry holds the branch's kind above its target */
    OFFSET_SHIFT = 58,
    TRAINING_MARGIN = 10,
};

enum prediction {
    PREDICTED,
    REDIRECTED, /* a direct jump or call that the decoder had to find */
    MISPREDICTED,
};

struct return_address {
    uint64_t call_pc;
    uint8_t length; /* 0: unknown */
};

struct guess {
    uint64_t pc, next;
    uint64_t lesson; /* the count of predictions when it was made */
};

struct predictor {
    struct tags btb;
    unsigned block_shift, weight_shift;
    uint64_t offset_mask; /* within a fetch block */
    int8_t *weights[WEIGHT_TABLES];
    uint64_t history, history_masks[WEIGHT_TABLES];
    uint64_t *indirect_targets, indirect_mask;
    unsigned stack_size, stack_top, stack_depth;
    struct return_address stack[MAX_RETURN_STACK];
    struct guess guesses[REMEMBERED_GUESSES];
    uint64_t *stats; /* the core's */
};

void predictor_init(struct predictor *predictor, const struct branch_settings *settings,
                    uint64_t fetch_block, struct pool *pool, uint64_t *stats);

/* Where fetch would go after the block that holds `pc`. It learns nothing. */
uint64_t predictor_guess_next(struct predictor *predictor, uint64_t pc);

/* The parts of predictor_run(). */
enum prediction predictor_run_fully(struct predictor *predictor, const struct op *branch,
                                    struct way *hinted, uint64_t *wrong_path);
void predictor_train(struct predictor *predictor, uint64_t pc, int step);

/* The branches of one fetch block share a set. */
static inline uint64_t btb_key(const struct predictor *predictor, uint64_t pc)
{
    return pc >> predictor->block_shift | (pc & predictor->offset_mask) << OFFSET_SHIFT;
}

static inline int8_t *weight(const struct predictor *predictor, unsigned table, uint64_t pc)
{
    uint64_t history = table ? predictor->history & predictor->history_masks[table] : 0;

    return predictor->weights[table] +
           ((pc << 20 ^ pc ^ history * 0x2545) * GOLDEN_RATIO_64 >> predictor->weight_shift);
}

ALWAYS_INLINE int vote(const struct predictor *predictor, uint64_t pc)
{
    int sum = 0;

#pragma GCC unroll 4
    for (unsigned table = 0; table < WEIGHT_TABLES; table++)
        sum += *weight(predictor, table, pc);
    return sum;
}

/* Returns the prediction. */
ALWAYS_INLINE bool run_direction(struct predictor *predictor, uint64_t pc, bool taken)
{
    int sum = vote(predictor, pc), step = 2 * taken - 1;

    if (UNLIKELY(sum * step <= TRAINING_MARGIN))
        predictor_train(predictor, pc, step);
    predictor->history = predictor->history << 1 | taken;
    return sum >= 0;
}

/* Predicts, and then learns. After a misprediction, `wrong_path` is where fetch was sent. */
ALWAYS_INLINE enum prediction predictor_run(struct predictor *predictor, const struct op *branch,
                                            uint64_t *wrong_path)
{
    uint64_t pc = branch->pc & low_bits(ADDRESS_BITS),
             target = branch->target & low_bits(ADDRESS_BITS);
    struct way *entry = tags_guess_by(&predictor->btb, btb_key(predictor, pc), pc);
    bool taken = branch->flags & OP_TAKEN;

    predictor->stats[STAT_predictions]++;
    /* The usual branch is a conditional one, whose target the BTB has already. */
    if (!entry || branch->branch != BRANCH_CONDITIONAL ||
        ((entry->payload != ((uint64_t)BRANCH_CONDITIONAL << KIND_SHIFT | target)) & taken))
        return predictor_run_fully(predictor, branch, entry, wrong_path);
    entry->used = ++predictor->btb.clock;
    if (LIKELY(run_direction(predictor, pc, taken) == taken))
        return PREDICTED;
    *wrong_path = taken ? pc + branch->length : entry->payload & low_bits(ADDRESS_BITS);
    return MISPREDICTED;
}

#endif
