/*
 * SHiP-PC, after Wu, Jaleel, Hasenplaugh, Martonosi, Steely and Emer, "SHiP: Signature-based Hit
 * Predictor for High Performance Caching", MICRO 2011.
 *
 * It is SRRIP, but it learns for each instruction whether the lines that it brings are used again.
 * Those of an instruction whose lines are not go in as the next victims. With `bypass`, which is
 * not in the paper, most of them are kept out of a cache that allows it.
 *
 *     pmusim --plugin ship.so --set l2.replacement=ship --trace FILE
 */
#include <pmusim/plugin.h>

enum { SIGNATURES, BYPASS };
enum { DISTANT_FILLS, DEAD_LINES };
enum { DISTANT = 3, COUNTER_MOST = 7, BYPASS_PERIOD = 32 };

static const struct pmusim_policy_setting settings[] = {
    { "signatures", 16384, 1, 65536, "Counters, which a hash of the pc chooses among", true },
    { "bypass", 0, 0, 1, "1 keeps lines out that it expects no use of", false },
    { 0 },
};

static const struct pmusim_policy_statistic statistics[] = {
    { "distant_fills", "lines", "Fills that it expected no use of" },
    { "dead_lines", "lines", "Lines that were displaced without a hit" },
    { 0 },
};

struct line {
    uint16_t signature;
    uint8_t guess; /* of how far off its next use is */
    bool is_unused;
};

struct ship {
    const struct pmusim_place *place;
    struct line *lines;
    uint8_t *counters;
    unsigned hopeless_misses;
};

static const char *start(void *state, const struct pmusim_place *place)
{
    struct ship *ship = state;

    if (place->settings[BYPASS] && !place->may_bypass)
        return "nothing can bypass this cache";
    ship->place = place;
    ship->lines = pmusim_allocate(place, place->sets * place->ways, sizeof *ship->lines);
    ship->counters = pmusim_allocate(place, place->settings[SIGNATURES], sizeof *ship->counters);
    if (!ship->lines || !ship->counters)
        return "out of memory";
    for (uint64_t i = 0; i < place->settings[SIGNATURES]; i++)
        ship->counters[i] = 1;
    return NULL;
}

static struct line *lines_of(const struct ship *ship, uint64_t set)
{
    return &ship->lines[set * ship->place->ways];
}

static uint16_t signature_of(const struct ship *ship, uint64_t pc)
{
    return (uint16_t)((pc ^ pc >> 14 ^ pc >> 28) & (ship->place->settings[SIGNATURES] - 1));
}

static void hit(void *state, uint64_t set, uint32_t way, const struct pmusim_access *access)
{
    const struct ship *ship = state;
    struct line *line = &lines_of(ship, set)[way];

    (void)access;
    line->guess = 0;
    line->is_unused = false;
    ship->counters[line->signature] += ship->counters[line->signature] < COUNTER_MOST;
}

/* The way still has what was known of the line that is displaced. */
static void fill(void *state, uint64_t set, uint32_t way, const struct pmusim_access *access)
{
    const struct ship *ship = state;
    struct line *line = &lines_of(ship, set)[way];
    uint16_t signature = signature_of(ship, access->pc);
    bool is_distant;

    if (line->is_unused) {
        ship->counters[line->signature] -= ship->counters[line->signature] > 0;
        ship->place->statistics[DEAD_LINES]++;
    }
    is_distant = !ship->counters[signature];
    ship->place->statistics[DISTANT_FILLS] += is_distant;
    *line = (struct line){ signature, is_distant ? DISTANT : DISTANT - 1, true };
}

static uint32_t victim(void *state, uint64_t set, const bool *busy,
                       const struct pmusim_access *access)
{
    struct ship *ship = state;
    struct line *lines = lines_of(ship, set);

    /* A few are let in all the same, or it could never learn better. */
    if (ship->place->settings[BYPASS] && !ship->counters[signature_of(ship, access->pc)] &&
        ++ship->hopeless_misses % BYPASS_PERIOD)
        return PMUSIM_BYPASS;
    for (;;) {
        for (uint32_t way = 0; way < ship->place->ways; way++)
            if (lines[way].guess == DISTANT && !busy[way])
                return way;
        for (uint32_t way = 0; way < ship->place->ways; way++)
            lines[way].guess += lines[way].guess < DISTANT;
    }
}

static const struct pmusim_policy ship = {
    .kind = PMUSIM_REPLACEMENT,
    .name = "ship",
    .meaning = "SRRIP that learns which instructions' lines are used again",
    .settings = settings,
    .statistics = statistics,
    .state_size = sizeof(struct ship),
    .start = start,
    .hit = hit,
    .fill = fill,
    .victim = victim,
};

PMUSIM_PLUGIN(&ship);
