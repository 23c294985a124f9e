/*
 * A predictor of directions and indirect targets after Seznec and Michaud's TAGE and ITTAGE: tagged
 * tables, each indexed by a longer history than the last, of which the longest that matches speaks.
 * The history is the path of taken branches, as has been measured on Zen and Intel cores.
 */
#ifndef PMUSIM_POLICY_TAGE_H
#define PMUSIM_POLICY_TAGE_H

#include "base/pool.h"
#include "settings/setting_list.h"

struct prediction_policy;
struct tage;

/* Its state is in the pool. */
struct prediction_policy tage_new(const struct branch_settings *settings, struct pool *pool);

/* NULL unless the policy predicts directions by TAGE. */
struct tage *tage_behind(const struct prediction_policy *policy);

/* All of the policy's hooks for a conditional branch, in one call. True if it was predicted. */
bool tage_run(struct tage *tage, uint64_t pc, bool taken, uint64_t target);

#endif
