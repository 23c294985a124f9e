/* Numbers go from an outbox, through a backlog, to an observer that checks their order. */
#include "stats/backlog.h"
#include "trace/heap_event.h"
#include "unit.h"

#include <sched.h>
#include <stdatomic.h>

/* A round takes over 400 words, so these are several rings of pages. */
enum { ROUNDS = 3000, MISSES = MISS_BATCH + 3, PROCESS = 5, THREAD = 7, WEIGHT = 3 };
enum { TRANSFER_RING = BACKLOG_PAGES + 1, OPS_AT_ONCE = 128 };

static struct pool pool;
static struct observer_set set;
static struct backlog *backlog;
static struct outbox *outbox;
static struct transfer transfers[TRANSFER_RING];
static uint64_t sent, told, wrong, ops_told, ops_told_elsewhere;
static pthread_t first_thread;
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

static void on_stalls(struct observer *self, const struct outbox *from,
                      const struct stall_record *stalls, size_t count)
{
    (void)self;
    take(stalls->pc, from == outbox && count == 1 && stalls->cycles == WEIGHT);
}

static void on_sample(struct observer *self, const struct outbox *from, const struct sample *sample)
{
    (void)self;
    take(sample->pc, from == outbox);
}

static void on_kernel(struct observer *self, const struct outbox *from,
                      const struct kernel_record *record)
{
    (void)self;
    take(record->pc, from == outbox && record->instructions_since == 1);
}

static void on_line(struct observer *self, const struct outbox *from, const struct line_note *note)
{
    (void)self;
    take(note->lookup.address, from == outbox && note->is_contended);
}

static void on_retired(struct call_follower *self, const struct outbox *from,
                       const struct retired_ops *ops)
{
    (void)self;
    ops_told_elsewhere += pthread_equal(pthread_self(), first_thread) ? 0 : ops->count;
    for (size_t i = 0; i < ops->count; i++)
        take(ops->first[i].op.pc, from == outbox && ops->position + i == ops_told++ &&
                                      ops->first[i].op.address == from->thread &&
                                      ops->first[i].op.target == from->process &&
                                      ops->first[i].record.core_stall == i);
}

static void on_take_thread(struct call_follower *self, const struct outbox *from,
                           const struct thread_taking *taking)
{
    (void)self;
    take(told, from == outbox && taking->skips);
}

static void on_signal(struct call_follower *self, const struct outbox *from)
{
    (void)self;
    take(told, from == outbox);
}

static void on_wait(struct call_follower *self, const struct outbox *from, uint32_t other,
                    uint64_t signals)
{
    (void)self;
    take(signals, from == outbox && other == THREAD);
}

static size_t list_callers(struct call_follower *self, const struct outbox *from, uint64_t pc,
                           uint64_t *addresses, size_t room)
{
    (void)self, (void)from, (void)pc, (void)room;
    *addresses = told;
    return 1;
}

static void start(void)
{
    static struct observer observer = { .on_misses = on_misses,
                                        .on_stalls = on_stalls,
                                        .on_sample = on_sample,
                                        .on_kernel = on_kernel,
                                        .on_line = on_line,
                                        .on_executed = on_executed,
                                        .on_heap = on_heap };
    static struct call_follower calls = { .on_transfers = on_transfers,
                                          .on_retired = on_retired,
                                          .on_take_thread = on_take_thread,
                                          .on_signal = on_signal,
                                          .on_wait = on_wait,
                                          .list_callers = list_callers };

    sent = told = wrong = ops_told = ops_told_elsewhere = 0;
    overlaps = pages_helped = 0;
    is_over = false;
    first_thread = pthread_self();
    set = (struct observer_set){ .calls = &calls };
    set.backlog = backlog = backlog_new(&set, &pool);
    observer_set_attach(&set, &observer);
    outbox = outbox_open(&set, 0, &pool);
    outbox_switch(outbox, PROCESS, true);
    observer_set_weigh(&set, WEIGHT, WEIGHT);
}

static void send_each_kind(void)
{
    for (unsigned i = 0; i < MISSES; i++)
        outbox_miss(outbox, MISS_L1D, 0, sent++);
    outbox_stall(outbox, (struct stall_record){ .pc = sent++, .cycles = 1 });
    outbox_heap(outbox, THREAD,
                &(struct heap_event){ .address = sent++, .is_past_first_pass = true });
    outbox_executed(outbox, sent++, 2);
    outbox_sample(outbox, &(struct sample){ .kind = SAMPLE_IBS_FETCH, .pc = sent++ });
    outbox_kernel(outbox, &(struct kernel_record){ .pc = sent++, .instructions_since = 1 });
    outbox_note_line(outbox, &(struct line_note){ .lookup.address = sent++, .is_contended = true });
    outbox_wait(outbox, THREAD, sent++);
    outbox_signal(outbox);
    outbox_take_thread(outbox, outbox->thread, (struct thread_taking){ .skips = true });
    sent += 2;
}

/* Each op says whose it was when it retired. */
static void retire(uint64_t count)
{
    struct op ops[OPS_AT_ONCE];
    struct retire_record records[OPS_AT_ONCE];

    for (; count; count -= OPS_AT_ONCE) {
        for (unsigned i = 0; i < OPS_AT_ONCE; i++) {
            ops[i] =
                (struct op){ .pc = sent++, .address = outbox->thread, .target = outbox->process };
            records[i] = (struct retire_record){ .core_stall = (uint8_t)i };
        }
        outbox_retired(outbox, ops, sizeof *ops, records, OPS_AT_ONCE);
    }
}

static void finish(void)
{
    observer_set_settle(&set);
    ck_assert_uint_eq(told, sent);
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(overlaps, 0);
    pool_free(&pool);
}

START_TEST(a_page_waits_until_it_is_closed_and_asked_for)
{
    start();
    backlog_open(backlog, true);
    send_each_kind();
    ck_assert(!backlog_help(backlog));
    backlog_close(backlog);
    ck_assert_uint_eq(told, 0);
    ck_assert(backlog_help(backlog));
    ck_assert_uint_eq(told, sent);
    ck_assert(!backlog_help(backlog));
    finish();
}
END_TEST

START_TEST(a_full_ring_is_told_by_its_writer)
{
    start();
    backlog_open(backlog, true);
    for (unsigned round = 0; round < ROUNDS; round++)
        send_each_kind();
    ck_assert(told > 0 && told < sent);
    finish();
}
END_TEST

static void ask_for_callers(void)
{
    uint64_t told_by_then;

    outbox_callers(outbox, 0, &told_by_then, 1);
    ck_assert_uint_eq(told_by_then, sent);
}

static void change_process(void)
{
    outbox_switch(outbox, outbox->process + 1, true);
}

static void change_thread(void)
{
    outbox_take_thread(outbox, outbox->thread + 1, (struct thread_taking){ .skips = true });
    sent++;
}

static void overflow(void)
{
    outbox_sample(outbox, &(struct sample){ .kind = SAMPLE_OVERFLOW, .pc = sent++ });
}

static void (*const urgent[])(void) = { ask_for_callers, change_process, change_thread, overflow };

START_TEST(what_cannot_wait_overtakes_nothing)
{
    start();
    backlog_open(backlog, true);
    retire(OPS_AT_ONCE);
    ck_assert_uint_eq(told, 0);
    urgent[_i]();
    ck_assert_uint_eq(told, sent);
    finish();
}
END_TEST

/* It is started here, so that a host with one CPU has it too. */
static void start_with_worker(struct workers *workers)
{
    start();
    workers_init(workers, QUEUES_SHARE_STATE);
    ck_assert(workers_start(workers, 1));
    backlog_give_to(backlog, workers);
}

START_TEST(a_worker_tells_long_stretches)
{
    struct workers workers;

    start_with_worker(&workers);
    retire(OPS_WORTH_A_WAIT - OPS_AT_ONCE);
    ck_assert_uint_eq(told, sent);
    for (unsigned round = 1; round <= ROUNDS; round++) {
        retire(OPS_AT_ONCE);
        send_each_kind();
        if (round % (OPS_WORTH_A_WAIT / OPS_AT_ONCE) == 0)
            ask_for_callers();
    }
    observer_set_settle(&set);
    workers_end(&workers);
    ck_assert_uint_eq(ops_told_elsewhere, (uint64_t)ROUNDS * OPS_AT_ONCE);
    finish();
}
END_TEST

START_TEST(short_stretches_wait_for_no_worker)
{
    struct workers workers;

    start_with_worker(&workers);
    retire(OPS_WORTH_A_WAIT);
    for (unsigned round = 0; round < ROUNDS; round++) {
        ask_for_callers();
        retire(OPS_AT_ONCE);
    }
    workers_end(&workers);
    /* The last ops of the long stretch, and the short one that showed that it was over. */
    ck_assert_uint_eq(ops_told_elsewhere, UINT64_C(2) * OPS_AT_ONCE);
    finish();
}
END_TEST

static void *help(void *unused)
{
    while (!is_over) {
        if (backlog_help(backlog))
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
    backlog_open(backlog, may_lag);
    observer_set_transfers(&set, transfer, 1);
    send_each_kind();
    if (batch % 97 == 96)
        ask_for_callers();
    backlog_close(backlog);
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
    observer_set_settle(&set);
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
    add_row_tests(tests, what_cannot_wait_overtakes_nothing, urgent);
    tcase_add_test(tests, a_worker_tells_long_stretches);
    tcase_add_test(tests, short_stretches_wait_for_no_worker);
    tcase_add_loop_test(tests, the_order_holds_whoever_tells, 0, 2);
}
