/*
 * What prediction makes of a branch. The shared predictor says whether it is right, and the BTB's
 * smaller levels here say how soon. Neither depends on time, only on the branches before.
 */
#ifndef PMUSIM_WIDE_BRANCHES_H
#define PMUSIM_WIDE_BRANCHES_H

#include "policy/predictor.h"

enum {
    HABITS = 1 << 14,
    WRONG_PATH_BLOCKS = 4, /* the most that are followed; further ones are seldom of use again */
};

/* By which a branch is first steered. */
struct habit {
    uint8_t counter;       /* of two bits */
    uint8_t run, last_run; /* times that it was kept since it was broken, and before that */
};

struct quick_predictor {
    struct habit habits[HABITS];
    struct tags first_btb, second_btb;
    const struct settings *settings;
};

struct verdict {
    enum prediction prediction;
    unsigned bubble; /* cycles without a prediction after it */
};

struct wrong_path {
    uint64_t blocks[WRONG_PATH_BLOCKS];
};

/* It is in the pool, and keeps `settings`. */
struct quick_predictor *quick_predictor_new(const struct settings *settings, struct pool *pool);

/* Both predictors learn, and count in the full one's statistics. A misprediction sets `wrong`. */
struct verdict judge_branch(struct quick_predictor *quick, struct predictor *full,
                            const struct op *branch, struct wrong_path *wrong);

static inline bool has_wrong_path(const struct settings *settings, const struct op *branch)
{
    return settings->fetch.wrong_path && (branch->flags & OP_HAS_PC);
}

#endif
