/* Numbers go from an outbox, through a backlog, to an observer that checks their order. */
#include "stats/backlog.h"
#include "trace/heap_event.h"
#include "unit.h"

#include <sched.h>
#include <stdatomic.h>

/* A round takes over 400 words, so these are several rings of pages. */
enum { ROUNDS = 3000, MISSES = MISS_BATCH + 3, PROCESS = 5, THREAD = 7, WEIGHT = 3 };
enum { TRANSFER_RING = BACKLOG_PAGES + 1 };

static struct pool pool;
static struct observer_set set;
static struct backlog backlog;
static struct outbox *outbox;
static struct transfer transfers[TRANSFER_RING];
static uint64_t sent, told, wrong, told_at_lookup;
static atomic_uint at_work, overlaps, pages_helped;
static atomic_bool is_over;

static void take(uint64_t number, bool has_the_rest)
{
    overlaps += at_work++ > 0;
    wrong += number != told++ || !has_the_rest;
    at_work--;
}

static void on_misses(struct observer *self, const struct outbox *from,
                      const struct miss_record *misses, size_t count, uint64_t weight)
{
    (void)self;
    for (size_t i = 0; i < count; i++)
        take(misses[i].address, from == outbox && weight == WEIGHT);
}

static void on_executed(struct observer *self, uint64_t process, const uint64_t *pcs, size_t count,
                        uint64_t times)
{
    (void)self;
    take(*pcs, process == PROCESS && count == 1 && times == UINT64_C(2) * WEIGHT);
}

static void on_heap(struct observer *self, const struct outbox *from, uint32_t thread,
                    const struct heap_event *event)
{
    (void)self;
    take(event->address, from == outbox && thread == THREAD && event->is_past_first_pass);
}

static void on_transfers(struct call_follower *self, const struct transfer *list, size_t count)
{
    (void)self;
    take(list->pc, count == 1);
}

static uint8_t on_lookup(struct line_follower *self, const struct outbox *from,
                         const struct line_lookup *lookup, uint8_t watch)
{
    (void)self, (void)from, (void)lookup;
    told_at_lookup = told;
    return watch;
}

static void start(void)
{
    static struct observer observer = { .on_misses = on_misses,
                                        .on_executed = on_executed,
                                        .on_heap = on_heap };
    static struct call_follower calls = { .on_transfers = on_transfers };
    static struct line_follower follower = { .on_lookup = on_lookup };

    sent = told = wrong = 0;
    overlaps = pages_helped = 0;
    is_over = false;
    set = (struct observer_set){ .calls = &calls, .follower = &follower, .backlog = &backlog };
    observer_set_attach(&set, &observer);
    backlog_init(&backlog, &set, &pool);
    outbox = outbox_open(&set, 0, &pool);
    outbox_switch(outbox, PROCESS, true);
    observer_set_weigh(&set, WEIGHT, 0);
}

static void send_each_kind(void)
{
    for (unsigned i = 0; i < MISSES; i++)
        outbox_miss(outbox, MISS_L1D, 0, sent++);
    outbox_heap(outbox, THREAD,
                &(struct heap_event){ .address = sent++, .is_past_first_pass = true });
    outbox_executed(outbox, sent++, 2);
}

static void finish(void)
{
    backlog_catch_up(&backlog);
    ck_assert_uint_eq(told, sent);
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(overlaps, 0);
    pool_free(&pool);
}

START_TEST(a_page_waits_until_it_is_closed_and_asked_for)
{
    start();
    backlog_open(&backlog, true);
    send_each_kind();
    ck_assert(!backlog_help(&backlog));
    backlog_close(&backlog);
    ck_assert_uint_eq(told, 0);
    ck_assert(backlog_help(&backlog));
    ck_assert_uint_eq(told, sent);
    ck_assert(!backlog_help(&backlog));
    finish();
}
END_TEST

START_TEST(a_full_ring_is_told_by_its_writer)
{
    start();
    backlog_open(&backlog, true);
    for (unsigned round = 0; round < ROUNDS; round++)
        send_each_kind();
    ck_assert(told > 0 && told < sent);
    finish();
}
END_TEST

START_TEST(the_follower_of_lines_overtakes_nothing)
{
    start();
    backlog_open(&backlog, true);
    send_each_kind();
    outbox_lookup(outbox, &(struct line_lookup){ 0 }, 0);
    ck_assert_uint_eq(told_at_lookup, sent);
    /* It may well be busy in the next batch too, but that one shows that it is not. */
    for (unsigned batch = 0; batch < 2; batch++) {
        backlog_close(&backlog);
        backlog_open(&backlog, true);
        send_each_kind();
        ck_assert_int_eq(told < sent, batch == 1);
    }
    finish();
}
END_TEST

static void *help(void *unused)
{
    while (!is_over) {
        if (backlog_help(&backlog))
            pages_helped++;
        else
            sched_yield();
    }
    return unused;
}

static void send_batch(unsigned batch, bool may_lag)
{
    struct transfer *transfer = &transfers[batch % TRANSFER_RING];

    transfer->pc = sent++;
    backlog_open(&backlog, may_lag);
    if (is_lagging(&set))
        backlog_add_transfers(&backlog, transfer, 1);
    else
        on_transfers(set.calls, transfer, 1);
    send_each_kind();
    if (batch % 97 == 96)
        outbox_lookup(outbox, &(struct line_lookup){ 0 }, 0);
    backlog_close(&backlog);
}

/* Each transfer's place is used again as soon as backlog.h allows. */
START_TEST(the_order_holds_whoever_tells)
{
    const bool has_helper = _i;
    pthread_t helper;

    start();
    send_batch(0, true);
    if (has_helper)
        ck_assert_int_eq(pthread_create(&helper, NULL, help, NULL), 0);
    while (has_helper && !pages_helped)
        sched_yield();
    for (unsigned batch = 1; batch < ROUNDS; batch++)
        send_batch(batch, batch % 41 != 0);
    backlog_catch_up(&backlog);
    is_over = true;
    if (has_helper)
        pthread_join(helper, NULL);
    finish();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_page_waits_until_it_is_closed_and_asked_for);
    tcase_add_test(tests, a_full_ring_is_told_by_its_writer);
    tcase_add_test(tests, the_follower_of_lines_overtakes_nothing);
    tcase_add_loop_test(tests, the_order_holds_whoever_tells, 0, 2);
}
