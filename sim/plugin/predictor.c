/* A plug-in as a core's predictor. What it does not predict is left to the built-in one. */
#include "plugin/instance.h"

_Static_assert((int)PMUSIM_CONDITIONAL == BRANCH_CONDITIONAL && (int)PMUSIM_JUMP == BRANCH_JUMP &&
                   (int)PMUSIM_INDIRECT == BRANCH_INDIRECT && (int)PMUSIM_CALL == BRANCH_CALL &&
                   (int)PMUSIM_INDIRECT_CALL == BRANCH_INDIRECT_CALL &&
                   (int)PMUSIM_RETURN == BRANCH_RETURN,
               "a branch's kind is passed on as it is");

static bool predict_direction(void *state, uint64_t pc)
{
    const struct instance *instance = state;

    return instance->hooks.predict_direction
               ? instance->hooks.predict_direction(instance->state, pc)
               : instance->built_in.predict_direction(instance->built_in.state, pc);
}

static void learn_direction(void *state, uint64_t pc, bool taken)
{
    const struct instance *instance = state;

    if (!instance->hooks.predict_direction)
        instance->built_in.learn_direction(instance->built_in.state, pc, taken);
}

static uint64_t predict_target(void *state, uint64_t pc, uint64_t fallback)
{
    const struct instance *instance = state;

    return instance->hooks.predict_target
               ? instance->hooks.predict_target(instance->state, pc, fallback) &
                     low_bits(ADDRESS_BITS)
               : instance->built_in.predict_target(instance->built_in.state, pc, fallback);
}

static void learn_target(void *state, uint64_t pc, uint64_t target)
{
    const struct instance *instance = state;

    if (!instance->hooks.predict_target)
        instance->built_in.learn_target(instance->built_in.state, pc, target);
}

static void note_taken(void *state, uint64_t pc, uint64_t target)
{
    const struct instance *instance = state;

    instance->built_in.note_taken(instance->built_in.state, pc, target);
}

static void note_branch(void *state, const struct branch *branch, uint64_t target, bool in_btb)
{
    const struct instance *instance = state;
    const struct pmusim_outcome outcome = { .pc = branch->pc,
                                            .cycle = instance_cycle(instance),
                                            .target = branch->taken ? target : 0,
                                            .kind = (enum pmusim_branch)branch->kind,
                                            .taken = branch->taken,
                                            .in_btb = in_btb };

    /* Fetch did not ask, but a plug-in may count on a prediction before each conditional. */
    if (!in_btb && !branch->taken && instance->hooks.predict_direction)
        (void)instance->hooks.predict_direction(instance->state, branch->pc);
    instance->hooks.learn(instance->state, &outcome);
}

void instance_predict_for(struct instance *instance, struct predictor *predictor)
{
    struct prediction_policy policy = { .note_branch = note_branch, .state = instance };

    instance->built_in = predictor->policy;
    if (instance->hooks.predict_direction || instance->built_in.predict_direction) {
        policy.predict_direction = predict_direction;
        policy.learn_direction = learn_direction;
    }
    if (instance->hooks.predict_target || instance->built_in.predict_target) {
        policy.predict_target = predict_target;
        policy.learn_target = learn_target;
    }
    if (instance->built_in.note_taken)
        policy.note_taken = note_taken;
    predictor_use(predictor, &policy);
}
