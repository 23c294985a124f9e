/*
 * SRRIP and DRRIP, after Jaleel, Theobald, Steely and Emer, "High Performance Cache Replacement
 * Using Re-Reference Interval Prediction (RRIP)", ISCA 2010.
 *
 * Each line has a guess of how far off its next use is. A hit makes that 0, and the victim is a
 * line whose guess is the greatest. SRRIP gives a new line one less than that, so a scan passes
 * through without displacing what is in use. Its bimodal form gives nearly all new lines the
 * greatest, which keeps a part of a loop that is too large. DRRIP tries each on a few sets, and the
 * other sets follow the one that misses less.
 *
 *     pmusim --plugin rrip.so --set l2.replacement=drrip --trace FILE
 */
#include <pmusim/plugin.h>

enum { BITS, LEADERS };
enum { AGEINGS, BIMODAL_FILLS };
enum { BIMODAL_PERIOD = 32, SELECTOR_MOST = 1023 };

#define BITS_SETTING                                        \
    {                                                       \
        "bits", 2, 1, 8, "Bits in each line's guess", false \
    }
#define AGEINGS_STATISTIC                                                  \
    {                                                                      \
        "ageings", "sets", "Searches for a victim that had to age the set" \
    }

static const struct pmusim_policy_setting static_settings[] = { BITS_SETTING, { 0 } };
static const struct pmusim_policy_setting dynamic_settings[] = {
    BITS_SETTING,
    { "leaders", 32, 1, 1024, "Sets that try each of the two forms", true },
    { 0 },
};

static const struct pmusim_policy_statistic static_statistics[] = { AGEINGS_STATISTIC, { 0 } };
static const struct pmusim_policy_statistic dynamic_statistics[] = {
    AGEINGS_STATISTIC,
    { "bimodal_fills", "lines", "Fills under the bimodal form" },
    { 0 },
};

struct rrip {
    const struct pmusim_place *place;
    uint8_t *guesses; /* for each way of each set */
    uint8_t distant;
    uint64_t group;    /* so many neighbouring sets have one leader of each form */
    unsigned selector; /* in its upper half, the static form has missed more */
    unsigned bimodal_fills;
};

static const char *start_static(void *state, const struct pmusim_place *place)
{
    struct rrip *rrip = state;

    rrip->place = place;
    rrip->distant = (uint8_t)((1U << place->settings[BITS]) - 1);
    rrip->guesses = pmusim_allocate(place, place->sets * place->ways, sizeof *rrip->guesses);
    return rrip->guesses ? NULL : "out of memory";
}

static const char *start_dynamic(void *state, const struct pmusim_place *place)
{
    struct rrip *rrip = state;

    rrip->group = place->sets / place->settings[LEADERS];
    rrip->selector = SELECTOR_MOST / 2;
    return rrip->group < 2 ? "it needs twice as many sets as its setting `leaders`"
                           : start_static(state, place);
}

static uint8_t *guesses_of(const struct rrip *rrip, uint64_t set)
{
    return &rrip->guesses[set * rrip->place->ways];
}

static void hit(void *state, uint64_t set, uint32_t way, const struct pmusim_access *access)
{
    (void)access;
    guesses_of(state, set)[way] = 0;
}

static void fill_static(void *state, uint64_t set, uint32_t way, const struct pmusim_access *access)
{
    const struct rrip *rrip = state;

    (void)access;
    guesses_of(rrip, set)[way] = (uint8_t)(rrip->distant - 1);
}

/* The leaders have another place in each group, so that no stride meets only them. */
static bool duel(struct rrip *rrip, uint64_t set)
{
    uint64_t own = set % rrip->group, leader = set / rrip->group % rrip->group;

    if (own == leader) {
        rrip->selector += rrip->selector < SELECTOR_MOST;
        return false;
    }
    if (own == rrip->group - 1 - leader) {
        rrip->selector -= rrip->selector > 0;
        return true;
    }
    return rrip->selector > SELECTOR_MOST / 2;
}

static void fill_dynamic(void *state, uint64_t set, uint32_t way,
                         const struct pmusim_access *access)
{
    struct rrip *rrip = state;
    bool is_bimodal = duel(rrip, set);

    rrip->place->statistics[BIMODAL_FILLS] += is_bimodal;
    if (is_bimodal && ++rrip->bimodal_fills % BIMODAL_PERIOD)
        guesses_of(rrip, set)[way] = rrip->distant;
    else
        fill_static(state, set, way, access);
}

/* The paper ages the set a step at a time. This takes all the steps at once. */
static uint32_t victim(void *state, uint64_t set, const bool *busy,
                       const struct pmusim_access *access)
{
    const struct rrip *rrip = state;
    uint8_t *guesses = guesses_of(rrip, set);
    uint32_t ways = rrip->place->ways, farthest = ways;
    int steps;

    (void)access;
    for (uint32_t way = 0; way < ways; way++)
        if (!busy[way] && (farthest == ways || guesses[way] > guesses[farthest]))
            farthest = way;
    steps = rrip->distant - guesses[farthest];
    rrip->place->statistics[AGEINGS] += steps > 0;
    for (uint32_t way = 0; steps && way < ways; way++)
        guesses[way] =
            (uint8_t)(guesses[way] + steps < rrip->distant ? guesses[way] + steps : rrip->distant);
    return farthest;
}

static const struct pmusim_policy srrip = {
    .kind = PMUSIM_REPLACEMENT,
    .name = "srrip",
    .meaning = "static re-reference interval prediction",
    .settings = static_settings,
    .statistics = static_statistics,
    .state_size = sizeof(struct rrip),
    .start = start_static,
    .hit = hit,
    .fill = fill_static,
    .victim = victim,
    .ignores_repeats = true,
};

static const struct pmusim_policy drrip = {
    .kind = PMUSIM_REPLACEMENT,
    .name = "drrip",
    .meaning = "srrip or its bimodal form, whichever misses less",
    .settings = dynamic_settings,
    .statistics = dynamic_statistics,
    .state_size = sizeof(struct rrip),
    .start = start_dynamic,
    .hit = hit,
    .fill = fill_dynamic,
    .victim = victim,
    .ignores_repeats = true,
};

PMUSIM_PLUGIN(&srrip, &drrip);
