/* The interfaces of sim/policy, with policies that write down what they are told. */
#include "unit.h"

#include "cache/l1.h"
#include "cache/l2.h"
#include "mem/controller.h"
#include "mock_unit.h"
#include "policy/predictor.h"

#include <stdio.h>

enum { LINE = 64, A = 0x1040, B = 0x10c0, C = 0x1140 }; /* in set 1 of 2 */

static struct pool pool;
static struct settings settings;
static uint64_t stats[CORE_STAT_COUNT];
static char told[256];

#define TELL(...) snprintf(told + strlen(told), sizeof told - strlen(told), __VA_ARGS__)

/* It evicts the way that was filled or hit last, which no built-in policy does. */
static void *create(const struct replacement *replacement, struct pool *from)
{
    return POOL_NEW(from, uint32_t, replacement->sets);
}

static void fill(struct replacement *replacement, uint64_t set, uint32_t way)
{
    TELL("fill %u.%u, ", (unsigned)set, way);
    ((uint32_t *)replacement->state)[set] = way;
}

static void hit(struct replacement *replacement, uint64_t set, uint32_t way)
{
    TELL("hit %u.%u, ", (unsigned)set, way);
    ((uint32_t *)replacement->state)[set] = way;
}

static uint32_t victim(struct replacement *replacement, uint64_t set)
{
    uint32_t way = ((uint32_t *)replacement->state)[set];

    TELL("victim %u, ", (unsigned)set);
    return replacement->busy[way] ? 1 - way : way;
}

static const struct replacement_policy latest = {
    .create = create, .fill = fill, .hit = hit, .victim = victim
};

/* An L1D and an L2 that can each hold two of A, B and C, and a home that has every line. */
static struct measurement measurement = { .pool = &pool };
static struct unit core, home;
static struct unit *const cores[] = { &core }, *const homes[] = { &home };
static struct l1 l1;
static struct l2 l2;
static const struct uplink uplink = { .from = &core, .to = &l2.unit };

static void answer(struct unit *unit, const struct message *message)
{
    if (unit == &home && message->kind == MESSAGE_READ)
        mock_answer(unit, *message, MESSAGE_FILL, EXCLUSIVE);
    else if (message->kind == MESSAGE_FILL)
        l1_fill(&l1, message);
    else if (message->kind == MESSAGE_PROBE_INVALIDATE)
        l1_probe(&l1, message);
}

static void set_up(void)
{
    settings = mock_settings();
    settings.l1d_cache.size = settings.l2_cache.size = settings.l3.size = 256;
    settings.l1d_cache.ways = settings.l2_cache.ways = settings.l3.ways = 2;
    core.receive = home.receive = answer;
    mock_add(&core);
    mock_add(&l2.unit);
    mock_add(&home);
    mock_link(&core, &l2.unit, 1, 1);
    mock_link(&l2.unit, &home, 1, 1);
    measurement.core_clock = core.clock;
}

static void tear_down(void)
{
    mock_finish();
    l2_free(&l2);
    pool_free(&pool);
}

static void build_caches(bool functional)
{
    test_fabric.pace = functional ? PACE_INSTANT : PACE_AHEAD;
    l1_init(&l1, PORT_DATA, &settings, &pool, (struct random){ 1 }, &uplink, stats);
    l2_init(&l2, 0, &settings, &pool, (struct random){ 1 }, &measurement);
    l2.cores = cores;
    l2.homes = homes;
}

/* As an engine does it. Each load has the next pc, from 1. */
static void load(const uint64_t *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct access access = { addresses[i], i + 1, 8 };

        if (test_fabric.pace != PACE_INSTANT)
            l1_access(&l1, access, L1_READ, 0);
        else if (!l1_quick_hit(&l1, access.address, false))
            l1_load_now(&l1, &access);
        fabric_settle(&test_fabric);
        run_to(mock_now() + 100);
    }
}

#define LOAD(...) load((uint64_t[]){ __VA_ARGS__ }, ARRAY_LEN(((uint64_t[]){ __VA_ARGS__ })))

/* So that each load of another line reaches the L2. */
static void shrink_l1_to_a_line(void)
{
    settings.l1d_cache.size = LINE;
    settings.l1d_cache.ways = 1;
}

/* For A, B, A, C and B. C takes A's way, where LRU would give it B's. */
#define STORY "fill 1.0, fill 1.1, hit 1.0, victim 1, fill 1.0, hit 1.1, "

START_TEST(an_l1_tells_its_replacement_policy_of_each_access_once)
{
    settings.l2_cache.size = 4096;
    build_caches(_i);
    replacement_use(&l1.tags.replacement, &latest, &pool);
    l1_note_policies(&l1);
    LOAD(A, B, A, C, B, A); /* the last is a miss that the L2 serves */
    ck_assert_str_eq(told, STORY "victim 1, fill 1.1, ");
}
END_TEST

START_TEST(an_l2_tells_its_replacement_policy_of_each_access_once)
{
    shrink_l1_to_a_line();
    build_caches(_i);
    replacement_use(&l2.tags.replacement, &latest, &pool);
    LOAD(A, B, A, C, B);
    ck_assert_str_eq(told, STORY);
}
END_TEST

START_TEST(an_l3_tells_its_replacement_policy_of_each_access_once)
{
    static const uint64_t addresses[] = { A, B, A, C, B };
    uint64_t counts[CONTROLLER_STAT_COUNT] = { 0 };
    struct controller controller = { .unit = &home, .stats = counts };
    const struct message request = { .kind = _i ? MESSAGE_EVICT : MESSAGE_READ };

    test_fabric.pace = PACE_INSTANT;
    controller_init(&controller, &settings, &pool, (struct random){ 1 });
    replacement_use(&controller.l3.replacement, &latest, &pool);
    for (size_t i = 0; i < ARRAY_LEN(addresses); i++)
        controller_access(&controller, &request, addresses[i], 0);
    ck_assert_str_eq(told, STORY);
}
END_TEST

START_TEST(a_replacement_policy_is_not_asked_when_every_way_is_busy)
{
    const struct requester anyone = { 0 };
    struct tags tags;

    tags_init_cache(&tags, &pool, &settings.l1d_cache, LINE, (struct random){ 1 });
    replacement_use(&tags.replacement, &latest, &pool);
    for (uint64_t key = 0; key <= 2; key += 2) {
        struct way *way = cache_victim(&tags, key, anyone);

        cache_install(&tags, way, key, anyone);
        way->busy = 1;
    }
    ck_assert_ptr_null(cache_victim(&tags, 4, anyone));
    ck_assert_str_eq(told, "fill 0.0, fill 0.1, ");
    tags_find(&tags, 0)->busy = 0;
    ck_assert_ptr_eq(cache_victim(&tags, 4, anyone), tags_find(&tags, 0));
}
END_TEST

/* The load at the pc in `state` asks for the next line. */
static void observe(void *state, const struct prefetch_event *event, prefetch_issuer *issue,
                    void *cache)
{
    TELL("%u %x %s, ", (unsigned)event->pc, (unsigned)event->address,
         event->was_prefetched ? "prefetched"
         : event->hit          ? "hit"
                               : "miss");
    if (event->pc == *(uint64_t *)state)
        ck_assert(issue(cache, event->address / LINE + 1));
}

START_TEST(a_prefetcher_sees_every_access_and_may_act_on_a_hit)
{
    bool at_l2 = _i / 2;
    uint64_t pc = 3;

    if (at_l2)
        shrink_l1_to_a_line();
    build_caches(_i % 2);
    (at_l2 ? &l2.prefetcher : &l1.prefetcher)->policy =
        (struct prefetch_policy){ .observe = observe, .state = &pc };
    l2.needs_messages[PORT_DATA] = true;
    l1_note_policies(&l1);
    LOAD(A, B + 8, A + 16, A + LINE, B);
    ck_assert_str_eq(told, "1 1040 miss, 2 10c8 miss, 3 1050 hit, 4 1080 prefetched, 5 10c0 hit, ");
}
END_TEST

static bool predict_direction(void *last_taken, uint64_t pc)
{
    TELL("predict %x, ", (unsigned)pc);
    return *(bool *)last_taken;
}

static void learn_direction(void *last_taken, uint64_t pc, bool taken)
{
    TELL("%x %s, ", (unsigned)pc, taken ? "taken" : "not");
    *(bool *)last_taken = taken;
}

static uint64_t predict_target(void *state, uint64_t pc, uint64_t fallback)
{
    (void)state;
    TELL("predict %x, ", (unsigned)pc);
    return fallback + 0x100;
}

static void learn_target(void *state, uint64_t pc, uint64_t target)
{
    (void)state;
    TELL("%x to %x, ", (unsigned)pc, (unsigned)target);
}

static struct predictor predictor;

/* Of a two-byte branch at 0x10. Returns the wrong path, or 0 if it was predicted. */
static uint64_t branch(uint8_t kind, bool taken, uint64_t target)
{
    struct op op = {
        .pc = 0x10, .target = target, .branch = kind, .length = 2, .flags = taken ? OP_TAKEN : 0
    };
    uint64_t wrong_path = 0;

    return predictor_run(&predictor, &op, &wrong_path) == PREDICTED ? 0 : wrong_path;
}

START_TEST(a_policy_predicts_directions_and_steers_the_wrong_path)
{
    bool last_taken = false;

    predictor_init(&predictor, &settings.branch, 32, &pool, stats);
    predictor_use(&predictor, &(struct prediction_policy){ .predict_direction = predict_direction,
                                                           .learn_direction = learn_direction,
                                                           .state = &last_taken });
    ck_assert_uint_eq(branch(BRANCH_CONDITIONAL, true, 0x500), 0x12);
    ck_assert_uint_eq(branch(BRANCH_CONDITIONAL, true, 0x500), 0);
    ck_assert_uint_eq(branch(BRANCH_CONDITIONAL, false, 0x500), 0x500);
    ck_assert_uint_eq(predictor_guess_next(&predictor, 0), 32); /* the perceptron says taken */
    ck_assert_str_eq(
        told, "predict 10, 10 taken, predict 10, 10 taken, predict 10, 10 not, predict 10, ");
}
END_TEST

START_TEST(a_policy_predicts_indirect_targets)
{
    predictor_init(&predictor, &settings.branch, 32, &pool, stats);
    predictor_use(&predictor, &(struct prediction_policy){ .predict_target = predict_target,
                                                           .learn_target = learn_target });
    ck_assert_uint_eq(branch(BRANCH_INDIRECT_CALL, true, 0x500), 0x112);
    ck_assert_uint_eq(branch(BRANCH_INDIRECT_CALL, true, 0x600), 0);
    ck_assert_str_eq(told, "predict 10, 10 to 500, predict 10, 10 to 600, ");
}
END_TEST

/* A loop of two is with time and without, or for the L3 of reads and of write-backs. */
void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, an_l1_tells_its_replacement_policy_of_each_access_once, 0, 2);
    tcase_add_loop_test(tests, an_l2_tells_its_replacement_policy_of_each_access_once, 0, 2);
    tcase_add_loop_test(tests, an_l3_tells_its_replacement_policy_of_each_access_once, 0, 2);
    tcase_add_test(tests, a_replacement_policy_is_not_asked_when_every_way_is_busy);
    tcase_add_loop_test(tests, a_prefetcher_sees_every_access_and_may_act_on_a_hit, 0, 4);
    tcase_add_test(tests, a_policy_predicts_directions_and_steers_the_wrong_path);
    tcase_add_test(tests, a_policy_predicts_indirect_targets);
}
