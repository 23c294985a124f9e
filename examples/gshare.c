/*
 * gshare, after McFarling, "Combining Branch Predictors", DEC WRL Technical Note 36, 1993: a table
 * of two-bit counters, indexed by the pc XOR the directions of the latest branches.
 *
 *     pmusim --plugin gshare.so --set branch.predictor=gshare --trace FILE
 */
#include <pmusim/plugin.h>

enum { INDEX_BITS, HISTORY, ALL_BRANCHES, THRESHOLD };
enum { WRONG };
enum { STRONGLY_TAKEN = 3 };

static const struct pmusim_policy_setting settings[] = {
    { "index_bits", 14, 1, 28, "The table has two to this power of counters", false },
    { "history", 14, 0, 28, "Directions that it remembers", false },
    { "all_branches", 0, 0, 1, "1 also learns from jumps, calls and returns", false },
    { "threshold", 2, 1, 3, "The least count that predicts taken", false },
    { 0 },
};

static const struct pmusim_policy_statistic statistics[] = {
    { "wrong", "branches", "Conditional branches whose direction it got wrong, in the BTB or not" },
    { 0 },
};

struct gshare {
    const struct pmusim_place *place;
    uint8_t *counters;
    uint64_t history, history_mask, index_mask;
    unsigned index_bits, history_shift;
};

static const char *start(void *state, const struct pmusim_place *place)
{
    struct gshare *gshare = state;

    if (place->settings[HISTORY] > place->settings[INDEX_BITS])
        return "its history must be no longer than its index_bits";
    gshare->place = place;
    gshare->index_bits = (unsigned)place->settings[INDEX_BITS];
    gshare->index_mask = (UINT64_C(1) << gshare->index_bits) - 1;
    gshare->history_mask = (UINT64_C(1) << place->settings[HISTORY]) - 1;
    gshare->history_shift = gshare->index_bits - (unsigned)place->settings[HISTORY];
    gshare->counters = pmusim_allocate(place, gshare->index_mask + 1, sizeof *gshare->counters);
    return gshare->counters ? NULL : "out of memory";
}

/*
 * A short history meets the top of the index, where pcs differ least. Unlike in the paper, the pc's
 * higher bits are folded in, since a program's code lies in several places.
 */
static uint8_t *counter_for(const struct gshare *gshare, uint64_t pc)
{
    uint64_t folded = pc ^ pc >> gshare->index_bits ^ pc >> 2 * gshare->index_bits;

    return &gshare->counters[(folded ^ gshare->history << gshare->history_shift) &
                             gshare->index_mask];
}

static bool predict_direction(void *state, uint64_t pc)
{
    const struct gshare *gshare = state;

    return *counter_for(gshare, pc) >= gshare->place->settings[THRESHOLD];
}

static void learn(void *state, const struct pmusim_outcome *branch)
{
    struct gshare *gshare = state;
    uint8_t *counter = counter_for(gshare, branch->pc);

    if (branch->kind == PMUSIM_CONDITIONAL)
        gshare->place->statistics[WRONG] += predict_direction(gshare, branch->pc) != branch->taken;
    else if (!gshare->place->settings[ALL_BRANCHES])
        return;
    if (branch->taken)
        *counter += *counter < STRONGLY_TAKEN;
    else
        *counter -= *counter > 0;
    gshare->history = (gshare->history << 1 | branch->taken) & gshare->history_mask;
}

static const struct pmusim_policy gshare = {
    .kind = PMUSIM_PREDICTOR,
    .name = "gshare",
    .meaning = "two-bit counters by pc and global history",
    .settings = settings,
    .statistics = statistics,
    .state_size = sizeof(struct gshare),
    .start = start,
    .predict_direction = predict_direction,
    .learn = learn,
};

PMUSIM_PLUGIN(&gshare);
