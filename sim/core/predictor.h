/*
 * Branch prediction: a BTB, a hashed perceptron for direction, a table of indirect targets and a
 * return stack. It learns each outcome at fetch, so a wrong path never corrupts it. A branch that
 * has never been taken is not tracked. AMD gives sizes only; the algorithms are ours.
 */
#ifndef PMUSIM_CORE_PREDICTOR_H
#define PMUSIM_CORE_PREDICTOR_H

#include "cache/tags.h"
#include "trace/op.h"

enum { WEIGHT_TABLES = 4, REMEMBERED_GUESSES = 8 };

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
    uint64_t pc, next, lesson;
};

struct predictor {
    struct tags btb;
    unsigned block_shift, weight_bits;
    int8_t *weights;
    uint64_t history, history_masks[WEIGHT_TABLES];
    uint64_t *indirect_targets, indirect_mask;
    unsigned stack_size, stack_top, stack_depth;
    struct return_address stack[MAX_RETURN_STACK];
    uint64_t lessons; /* branches learnt from */
    struct guess guesses[REMEMBERED_GUESSES];
    uint64_t *stats; /* the core's */
};

void predictor_init(struct predictor *predictor, const struct branch_settings *settings,
                    uint64_t fetch_block, struct pool *pool, uint64_t *stats);

/* Predicts, and then learns. After a misprediction, `wrong_path` is where fetch was sent. */
enum prediction predictor_run(struct predictor *predictor, const struct op *branch,
                              uint64_t *wrong_path);

/* Where fetch would go after the block that holds `pc`. It learns nothing. */
uint64_t predictor_guess_next(struct predictor *predictor, uint64_t pc);

#endif
