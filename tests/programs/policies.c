/* A plug-in whose policies count what they are told, and choose at random or as they are set. */
#include <pmusim/plugin.h>

enum { DIGEST, CALLS, HITS, FILLS, BYPASSES, OWN_ARRIVALS, EVICTIONS, UNUSED, USED, FAULTS, FOR };

#define ROW(name)                              \
    {                                          \
        name, "calls", "A count of the test's" \
    }
static const struct pmusim_policy_statistic statistics[] = {
    ROW("digest"),   ROW("calls"),        ROW("hits"),      ROW("fills"),
    ROW("bypasses"), ROW("own_arrivals"), ROW("evictions"), ROW("unused"),
    ROW("used"),     ROW("faults"),       ROW("loads"),     ROW("stores"),
    ROW("fetches"),  ROW("prefetches"),   ROW("walks"),     ROW("victims"),
    { 0 },
};

struct spy {
    const struct pmusim_place *place;
    uint64_t *counts, random, cycle, predicted_pc;
};

static const char *start(void *state, const struct pmusim_place *place)
{
    *(struct spy *)state = (struct spy){ place, place->statistics, place->seed, 0, 0 };
    return NULL;
}

/* Every choice depends on all that has been heard, so no difference stays small. */
static uint32_t hear(struct spy *spy, uint64_t fact)
{
    spy->random = (spy->random ^ fact) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    spy->random ^= spy->random >> 29;
    spy->counts[DIGEST] += spy->random >> 48;
    return (uint32_t)(spy->random >> 32);
}

static uint32_t hear_at(struct spy *spy, uint64_t cycle, uint64_t fact)
{
    spy->counts[FAULTS] += cycle && cycle < spy->cycle;
    spy->cycle = cycle;
    return hear(spy, fact + cycle);
}

static uint32_t hear_access(struct spy *spy, const struct pmusim_access *access)
{
    spy->counts[FAULTS] += access->core >= spy->place->cores;
    return hear_at(spy, access->cycle,
                   access->pc * 3 + access->address + access->reason + access->core);
}

static void hear_way(struct spy *spy, uint64_t set, uint32_t way,
                     const struct pmusim_access *access)
{
    const struct pmusim_place *place = spy->place;

    spy->counts[FAULTS] +=
        way >= place->ways || set != access->address / place->line_size % place->sets;
    spy->counts[access->hit ? HITS : FILLS]++;
    spy->counts[FOR + access->reason]++;
    hear_access(spy, access);
}

static void use(void *state, uint64_t set, uint32_t way, const struct pmusim_access *access)
{
    hear_way(state, set, way, access);
}

static uint32_t any_victim(void *state, uint64_t set, const bool *busy,
                           const struct pmusim_access *access)
{
    struct spy *spy = state;
    uint32_t way;

    if (spy->place->may_bypass && hear_access(spy, access) % 4 == 0) {
        spy->counts[BYPASSES]++;
        return PMUSIM_BYPASS;
    }
    do
        way = hear(spy, set) % spy->place->ways;
    while (busy[way]);
    return way;
}

static const struct pmusim_policy any_way = { .kind = PMUSIM_REPLACEMENT,
                                              .name = "any_way",
                                              .statistics = statistics,
                                              .state_size = sizeof(struct spy),
                                              .start = start,
                                              .hit = use,
                                              .fill = use,
                                              .victim = any_victim };

static uint32_t set_victim(void *state, uint64_t set, const bool *busy,
                           const struct pmusim_access *access)
{
    (void)set, (void)busy, (void)access;
    return (uint32_t)((struct spy *)state)->place->settings[0];
}

static const struct pmusim_policy_setting way[] = { { "way", 0, 0, UINT32_MAX, NULL, false },
                                                    { 0 } };

static const struct pmusim_policy one_way = { .kind = PMUSIM_REPLACEMENT,
                                              .name = "one_way",
                                              .settings = way,
                                              .state_size = sizeof(struct spy),
                                              .start = start,
                                              .victim = set_victim };

/* With no distance it asks for lines nearby, and now and then for any address at all. */
static void observe(void *state, const struct pmusim_access *access, struct pmusim_port *port)
{
    struct spy *spy = state;
    uint64_t distance = spy->place->settings[0];
    uint32_t choice = hear_access(spy, access);

    spy->counts[CALLS]++;
    spy->counts[HITS] += access->hit;
    spy->counts[USED] += access->prefetched;
    spy->counts[FOR + access->reason]++;
    if (distance)
        (void)pmusim_prefetch(port, access->address + distance);
    else if (choice % 64 == 0)
        (void)pmusim_prefetch(port, spy->random);
    for (; !distance && choice % 4 == 1; choice /= 4)
        hear(spy, pmusim_prefetch(port, access->address + hear(spy, 0) % 8192 - 4096));
}

static void arrived(void *state, const struct pmusim_line *line)
{
    struct spy *spy = state;

    spy->counts[FILLS]++;
    spy->counts[OWN_ARRIVALS] += line->prefetched;
    hear_at(spy, line->cycle, line->address);
}

static void evicted(void *state, const struct pmusim_line *line)
{
    struct spy *spy = state;

    spy->counts[EVICTIONS]++;
    spy->counts[UNUSED] += line->prefetched;
    hear_at(spy, line->cycle, line->address);
}

static const struct pmusim_policy_setting bytes[] = { { "bytes", 0, 0, 1 << 20, NULL, false },
                                                      { 0 } };

static const struct pmusim_policy ahead = { .kind = PMUSIM_PREFETCHER,
                                            .name = "ahead",
                                            .settings = bytes,
                                            .statistics = statistics,
                                            .state_size = sizeof(struct spy),
                                            .start = start,
                                            .observe = observe,
                                            .arrived = arrived,
                                            .evicted = evicted };

static bool any_direction(void *state, uint64_t pc)
{
    struct spy *spy = state;

    spy->predicted_pc = pc;
    return (spy->random ^ pc >> 2) % 8;
}

static uint64_t any_target(void *state, uint64_t pc, uint64_t fallback)
{
    struct spy *spy = state;

    spy->predicted_pc = pc;
    return spy->random % 2 ? fallback : spy->random;
}

static void learn(void *state, const struct pmusim_outcome *branch)
{
    struct spy *spy = state;

    spy->counts[CALLS]++;
    spy->counts[HITS] += branch->taken;
    hear_at(spy, branch->cycle, branch->pc + branch->target * 3 + branch->kind + branch->in_btb);
}

static void learn_predicted(void *state, const struct pmusim_outcome *branch)
{
    struct spy *spy = state;

    if (branch->kind == PMUSIM_CONDITIONAL || branch->kind == PMUSIM_INDIRECT ||
        branch->kind == PMUSIM_INDIRECT_CALL)
        spy->counts[FAULTS] += spy->predicted_pc != branch->pc;
    learn(state, branch);
}

static const struct pmusim_policy any_path = { .kind = PMUSIM_PREDICTOR,
                                               .name = "any_path",
                                               .statistics = statistics,
                                               .state_size = sizeof(struct spy),
                                               .start = start,
                                               .predict_direction = any_direction,
                                               .predict_target = any_target,
                                               .learn = learn_predicted };

static uint64_t target_after(void *state, uint64_t pc, uint64_t fallback)
{
    (void)state, (void)fallback;
    return pc + 0x100;
}

static const struct pmusim_policy onward = { .kind = PMUSIM_PREDICTOR,
                                             .name = "onward",
                                             .statistics = statistics,
                                             .state_size = sizeof(struct spy),
                                             .start = start,
                                             .predict_target = target_after,
                                             .learn = learn };

PMUSIM_PLUGIN(&any_way, &one_way, &ahead, &any_path, &onward);
