/*
 * Least recently used, as a plug-in. It gives the same numbers as the built-in `lru`.
 *
 *     pmusim --plugin lru.so --set l2.replacement=plain_lru --trace FILE
 */
#include <pmusim/plugin.h>

struct lru {
    uint64_t *used; /* for each way of each set, when */
    uint64_t clock;
    uint32_t ways;
};

static const char *start(void *state, const struct pmusim_place *place)
{
    struct lru *lru = state;

    lru->ways = place->ways;
    lru->used = pmusim_allocate(place, place->sets * place->ways, sizeof *lru->used);
    return lru->used ? NULL : "out of memory";
}

static void use(void *state, uint64_t set, uint32_t way, const struct pmusim_access *access)
{
    struct lru *lru = state;

    (void)access;
    lru->used[set * lru->ways + way] = ++lru->clock;
}

static uint32_t victim(void *state, uint64_t set, const bool *busy,
                       const struct pmusim_access *access)
{
    const struct lru *lru = state;
    const uint64_t *used = &lru->used[set * lru->ways];
    uint64_t oldest_time = UINT64_MAX;
    uint32_t oldest = 0;

    (void)access;
    for (uint32_t way = 0; way < lru->ways; way++) {
        uint64_t time = busy[way] ? UINT64_MAX : used[way];

        oldest = time < oldest_time ? way : oldest;
        oldest_time = time < oldest_time ? time : oldest_time;
    }
    return oldest;
}

static const struct pmusim_policy plain_lru = {
    .kind = PMUSIM_REPLACEMENT,
    .name = "plain_lru",
    .meaning = "the line that was used longest ago",
    .state_size = sizeof(struct lru),
    .start = start,
    .hit = use,
    .fill = use,
    .victim = victim,
    .ignores_repeats = true,
};

PMUSIM_PLUGIN(&plain_lru);
