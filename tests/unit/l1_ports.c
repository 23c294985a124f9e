/* An L1D of two sets, two ways and three miss buffers, between a mock core and a mock L2. */
#include "unit.h"

#include "cache/l1.h"
#include "cache/l2.h"
#include "mock_unit.h"
#include "stats/core_stats.h"

enum { UP = 2, DOWN = 3 }; /* cycles on the link */
enum { A = 0x1000, B = 0x1080, C = 0x1100, OTHER_SET = 0x1040, PC = 0x400123 };

static struct pool pool;
static struct settings settings;
static struct unit core;
static struct l2 l2; /* only a mock's unit, and tags for the L1 to prefetch on the host */
static const struct uplink uplink = { .from = &core, .to = &l2.unit };
static struct l1 l1;
static uint64_t stats[CORE_STAT_COUNT], woken;

static void pass_to_l1(struct unit *unit, const struct message *message)
{
    (void)unit;
    if (message->kind == MESSAGE_FILL)
        woken |= l1_fill(&l1, message);
    else
        l1_probe(&l1, message);
}

static void build_l1(void)
{
    l1_init(&l1, PORT_DATA, &settings, &pool, (struct random){ 1 }, &uplink, stats);
}

static void set_up(void)
{
    settings = mock_settings();
    settings.l1d_cache.size = 256;
    settings.l1d_cache.ways = 2;
    settings.l1d.miss_buffers = 3;
    core.receive = pass_to_l1;
    mock_add(&core);
    mock_add(&l2.unit);
    mock_link(&core, &l2.unit, UP, DOWN);
    tags_init(&l2.tags, &pool, 1, 1);
    build_l1();
}

static void tear_down(void)
{
    mock_finish();
    pool_free(&pool);
}

static enum l1_result look_up(uint64_t address, enum l1_use use, uint64_t waiter)
{
    return l1_access(&l1, (struct access){ address, PC, 8 }, use, waiter);
}

/* What the L1 has sent in this cycle. */
static struct message expect(enum message_kind kind, uint64_t address)
{
    return expect_at(mock_now() + UP, &l2.unit, kind, address);
}

static void grant(struct message request, enum line_state state)
{
    mock_answer(&l2.unit, request, MESSAGE_FILL, state);
    run_to(mock_now() + DOWN);
}

static void bring(uint64_t address, enum line_state state)
{
    ck_assert_int_eq(look_up(address, state == MODIFIED ? L1_WRITE : L1_READ, 0), L1_WAIT);
    grant(expect(state == MODIFIED ? MESSAGE_READ_EXCLUSIVE : MESSAGE_READ, address), state);
}

/* Returns the state in the reply. */
static unsigned probe(enum message_kind kind, uint64_t address)
{
    unit_send(&l2.unit, &core, &(struct message){ .kind = kind, .address = address }, 0);
    return expect_at(mock_now() + DOWN + UP, &l2.unit, MESSAGE_PROBE_REPLY, address).state;
}

START_TEST(a_miss_asks_the_l2_and_wakes_its_waiter_with_the_fill)
{
    struct message request;

    ck_assert_int_eq(look_up(A + 8, L1_READ, 4), L1_WAIT);
    request = expect_at(2, &l2.unit, MESSAGE_READ, A + 8);
    ck_assert_uint_eq(request.pc, PC);
    run_to(20);
    mock_answer(&l2.unit, request, MESSAGE_FILL, EXCLUSIVE);
    run_to(22);
    ck_assert(!woken && l1_is_filling(&l1, A));
    run_to(23);
    ck_assert_uint_eq(woken, 4);
    ck_assert_int_eq(look_up(A + 56, L1_READ, 0), L1_HIT);
}
END_TEST

START_TEST(a_second_miss_to_a_line_joins_the_first)
{
    look_up(A, L1_READ, 1);
    ck_assert_int_eq(look_up(A + 8, L1_READ, 2), L1_WAIT);
    grant(expect(MESSAGE_READ, A), SHARED);
    ck_assert_uint_eq(woken, 3);
    ck_assert_uint_eq(stats[STAT_l1_misses], 1);
    ck_assert_uint_eq(stats[STAT_l1_joins], 1);
}
END_TEST

/* The last line lacks a way in the first row, and a miss buffer in the second. */
static const uint64_t crowds[][4] = { { A, B, 0, C }, { A, B, OTHER_SET, OTHER_SET + 128 } };

START_TEST(a_miss_with_no_room_is_blocked_until_a_fill)
{
    const uint64_t *lines = crowds[_i];
    struct message first;

    for (unsigned i = 0; i < 3 && lines[i]; i++)
        ck_assert_int_eq(look_up(lines[i], L1_READ, 0), L1_WAIT);
    first = expect_at(2, &l2.unit, MESSAGE_READ, A);
    for (unsigned i = 1; i < 3 && lines[i]; i++)
        expect_at(2, &l2.unit, MESSAGE_READ, lines[i]);
    mock_answer(&l2.unit, first, MESSAGE_FILL, SHARED);
    run_to(4);
    ck_assert_int_eq(look_up(lines[3], L1_READ, 0), L1_BLOCKED);
    ck_assert_uint_eq(stats[STAT_l1_lookups], lines[2] ? 3 : 2);
    run_to(5);
    ck_assert_int_eq(look_up(lines[3], L1_READ, 0), L1_WAIT);
    if (!lines[2])
        expect_at(7, &l2.unit, MESSAGE_EVICT, A);
    expect_at(7, &l2.unit, MESSAGE_READ, lines[3]);
}
END_TEST

START_TEST(the_least_recent_line_is_evicted_ahead_of_the_request)
{
    bring(A, EXCLUSIVE);
    bring(B, MODIFIED);
    ck_assert_int_eq(look_up(A, L1_READ, 0), L1_HIT);
    run_to(100);
    look_up(C, L1_READ, 0);
    ck_assert_uint_eq(expect_at(102, &l2.unit, MESSAGE_EVICT, B).state, MODIFIED);
    expect_at(102, &l2.unit, MESSAGE_READ, C);
    ck_assert_uint_eq(stats[STAT_l1_writebacks], 1);
}
END_TEST

START_TEST(a_write_to_an_exclusive_line_tells_no_one)
{
    bring(A, EXCLUSIVE);
    ck_assert_int_eq(look_up(A, L1_WRITE, 0), L1_HIT);
    ck_assert_uint_eq(probe(MESSAGE_PROBE_INVALIDATE, A), MODIFIED);
}
END_TEST

START_TEST(a_shared_line_may_be_read_while_a_write_upgrades_it)
{
    bring(A, SHARED);
    run_to(100);
    ck_assert_int_eq(look_up(A, L1_WRITE, 0), L1_WAIT);
    mock_answer(&l2.unit, expect(MESSAGE_READ_EXCLUSIVE, A), MESSAGE_FILL, MODIFIED);
    run_to(104);
    ck_assert_int_eq(look_up(A, L1_READ, 0), L1_HIT);
    ck_assert(!l1_is_writable(&l1, A));
    run_to(105);
    ck_assert(l1_is_writable(&l1, A));
    ck_assert_uint_eq(stats[STAT_l1_upgrades], 1);
    ck_assert_uint_eq(stats[STAT_l1_fills], 1);
}
END_TEST

START_TEST(a_claimed_line_is_clean_until_it_is_written)
{
    look_up(A, L1_CLAIM, 0);
    grant(expect(MESSAGE_READ_EXCLUSIVE, A), MODIFIED);
    ck_assert_uint_eq(probe(MESSAGE_PROBE_INVALIDATE, A), EXCLUSIVE);
    ck_assert_int_eq(l1_finish_write(&l1, A), L1_BLOCKED);
}
END_TEST

START_TEST(a_line_hits_until_its_invalidation_arrives)
{
    bring(A, SHARED);
    run_to(100);
    unit_send(&l2.unit, &core, &(struct message){ .kind = MESSAGE_PROBE_INVALIDATE, .address = A },
              0);
    run_to(102);
    ck_assert_int_eq(look_up(A, L1_READ, 0), L1_HIT);
    run_to(103);
    ck_assert_int_eq(look_up(A, L1_READ, 0), L1_WAIT);
    expect_at(105, &l2.unit, MESSAGE_PROBE_REPLY, A);
    expect_at(105, &l2.unit, MESSAGE_READ, A);
}
END_TEST

START_TEST(sharing_leaves_a_dirty_line_owned_under_moesi_and_shared_under_mesi)
{
    settings.machine.coherence = _i ? COHERENCE_MESI : COHERENCE_MOESI;
    build_l1();
    bring(A, MODIFIED);
    ck_assert_uint_eq(probe(MESSAGE_PROBE_SHARE, A), MODIFIED);
    ck_assert_uint_eq(stats[STAT_l1_writebacks], _i ? 1 : 0);
    ck_assert_uint_eq(probe(MESSAGE_PROBE_SHARE, A), _i ? SHARED : OWNED);
}
END_TEST

START_TEST(a_line_is_lost_from_a_rivals_write_until_it_comes_back)
{
    bring(A, MODIFIED);
    bring(B, MODIFIED);
    probe(MESSAGE_PROBE_INVALIDATE, B); /* the L2 evicts it */
    ck_assert(!l1_has_lost(&l1, A) && !l1_has_lost(&l1, B));
    unit_send(&l2.unit, &core,
              &(struct message){
                  .kind = MESSAGE_PROBE_INVALIDATE, .address = A, .cause = CAUSE_INVALIDATION },
              0);
    expect_at(mock_now() + DOWN + UP, &l2.unit, MESSAGE_PROBE_REPLY, A);
    look_up(A, L1_WRITE, 0);
    ck_assert(l1_has_lost(&l1, A + 8));
    grant(expect(MESSAGE_READ_EXCLUSIVE, A), MODIFIED);
    ck_assert(!l1_has_lost(&l1, A));
    probe(MESSAGE_PROBE_INVALIDATE, A);
    ck_assert(!l1_has_lost(&l1, A));
}
END_TEST

START_TEST(a_miss_prefetches_the_next_lines_of_its_page)
{
    settings.l1d_prefetch.prefetch = true;
    settings.l1d_prefetch.prefetch_lines = 2;
    build_l1();
    look_up(0x1f80, L1_READ, 0);
    expect_at(2, &l2.unit, MESSAGE_READ, 0x1f80);
    ck_assert_uint_eq(expect_at(2, &l2.unit, MESSAGE_READ, 0x1fc0).cause, CAUSE_L1_PREFETCH);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_miss_asks_the_l2_and_wakes_its_waiter_with_the_fill);
    tcase_add_test(tests, a_second_miss_to_a_line_joins_the_first);
    add_row_tests(tests, a_miss_with_no_room_is_blocked_until_a_fill, crowds);
    tcase_add_test(tests, the_least_recent_line_is_evicted_ahead_of_the_request);
    tcase_add_test(tests, a_write_to_an_exclusive_line_tells_no_one);
    tcase_add_test(tests, a_shared_line_may_be_read_while_a_write_upgrades_it);
    tcase_add_test(tests, a_claimed_line_is_clean_until_it_is_written);
    tcase_add_test(tests, a_line_hits_until_its_invalidation_arrives);
    tcase_add_loop_test(tests, sharing_leaves_a_dirty_line_owned_under_moesi_and_shared_under_mesi,
                        0, 2);
    tcase_add_test(tests, a_line_is_lost_from_a_rivals_write_until_it_comes_back);
    tcase_add_test(tests, a_miss_prefetches_the_next_lines_of_its_page);
}
