/*
 * One Jaguar core, driven through its ports: ops come from a stream, and the L2 and the scheduler
 * are mocks. Each deadline is probed a cycle early and on time. The figures are those of AMD's
 * optimisation guide, LLVM's model and measurements on silicon: see docs/accuracy.md.
 */
#include "mock_unit.h"
#include "unit.h"

#include "cache/l2.h"
#include "core/core.h"
#include "jaguar/jaguar.h"

enum {
    L1_LOAD_TO_USE = 3,
    L2_LOAD_TO_USE = 26,
    WINDOW = 64,
    WIDTH = 2,
    MISS_BUFFERS = 8,
    MISPREDICTION_PENALTY = 14,

    LINK = 1,        /* cycles to each neighbour */
    LONG_WAIT = 500, /* cycles, after which the core has done all that it can */
    MOST_OPS = 128,
    CODE = 0x400000,
    DATA = 0x800000,
    LINE = 64,
};

static struct rig {
    struct pool pool;
    struct measurement measurement;
    struct observer_set observers;
    struct wiring wiring;
    struct trace trace;
    struct workload workload;
    struct thread thread;
    struct stream stream;
    struct op ops[MOST_OPS];
    struct l2 l2; /* only a unit, and tags for the L1s to prefetch on the host */
    struct unit scheduler;
    struct core *core;
    struct engine *engine;
    uint64_t now; /* the last cycle that has run */
} rig;

static void send_fill(struct message request, uint64_t cycle)
{
    request.kind = MESSAGE_FILL;
    request.state = request.port == PORT_CODE ? SHARED : EXCLUSIVE;
    request.source = SOURCE_L2;
    unit_post(&rig.core->unit, &request, cycle);
}

/* It answers only requests for code; the test sends the other answers. */
static void l2_receive_as_mock(struct unit *unit, const struct message *message)
{
    if (message->kind == MESSAGE_READ && message->port == PORT_CODE)
        send_fill(*message, unit->now + LINK);
    else
        mock_keep(unit, message);
}

static struct unit *add_neighbour(struct unit *unit)
{
    mock_add(unit);
    mock_link(&rig.core->unit, unit, LINK, LINK);
    return unit;
}

static enum status end_of_ops(struct stream *stream, struct error *error)
{
    (void)stream, (void)error;
    return STATUS_OK;
}

static void make_workload(void)
{
    rig.stream = (struct stream){ .next = rig.ops, .end = rig.ops, .refill = end_of_ops };
    rig.trace.features = TRACE_EVERYTHING;
    rig.thread = (struct thread){ .stream = &rig.stream,
                                  .budget = UINT64_MAX,
                                  .workload = &rig.workload,
                                  .trace = &rig.trace,
                                  .ring = 3 };
    rig.workload = (struct workload){
        .threads = &rig.thread, .thread_count = 1, .thread_room = 1, .fabric = &test_fabric
    };
}

static void resume_thread(void)
{
    jaguar_engine.resume(rig.engine);
    unit_post(&rig.core->unit, &(struct message){ .kind = MESSAGE_THREAD_RUN }, rig.now + 1);
}

static void set_up(void)
{
    struct settings settings = mock_settings();
    struct page_map pages;

    settings.page.translation = false; /* so each request that the L2 gets is an op's own */
    test_fabric.pace = PACE_AHEAD;
    make_workload();
    pages = page_map_make(&settings.page, 1);
    rig.measurement = (struct measurement){ .pool = &rig.pool,
                                            .observers = &rig.observers,
                                            .core_clock = clock_at(settings.machine.clock),
                                            .has = TRACE_EVERYTHING | TIMING,
                                            .live = true };
    rig.wiring = (struct wiring){
        .core_count = 1, .l2_count = 1, .workload = &rig.workload, .measurement = &rig.measurement
    };
    rig.core = pool_alloc(&rig.pool, 1, jaguar_engine.core_size);
    ck_assert_ptr_nonnull(rig.core);
    mock_add(&rig.core->unit);
    rig.wiring.cores[0] = &rig.core->unit;
    rig.l2.unit.receive = l2_receive_as_mock;
    rig.wiring.l2s[0] = add_neighbour(&rig.l2.unit);
    rig.wiring.scheduler = add_neighbour(&rig.scheduler);
    tags_init(&rig.l2.tags, &rig.pool, 1, 1);
    core_init(rig.core, 0, &settings, &pages, &rig.pool, (struct random){ 1 }, &rig.wiring);
    core_program_counters(rig.core, &(struct requests){ 0 });
    rig.engine = jaguar_engine.start(&rig.wiring, &rig.pool);
    ck_assert(!rig.pool.exhausted);
    resume_thread();
}

static void tear_down(void)
{
    jaguar_engine.stop(rig.engine);
    core_free(rig.core);
    mock_free();
    pool_free(&rig.pool);
}

/* An op with no pc needs no fetch from the L1I. */
static void feed(struct op op, unsigned count)
{
    for (; count; count--) {
        size_t index = (size_t)(rig.stream.end++ - rig.ops);

        ck_assert_uint_lt(index, MOST_OPS);
        rig.ops[index] = op;
    }
}

static const struct op nop = { .op_class = CLASS_NONE };

static struct op load(unsigned line)
{
    return (struct op){ .flags = OP_LOAD, .address = DATA + line * LINE, .size = 8 };
}

/* It reads and writes one register, which for an access is also its address. */
static struct op chained(struct op op)
{
    op.sources[0] = op.destinations[0] = 1;
    return op;
}

static void run_through(uint64_t cycle)
{
    struct error error;
    bool idle;

    ck_assert_uint_ge(cycle, rig.now);
    test_fabric.until = time_of_cycle(&rig.core->unit.clock, cycle + 1);
    assert_ok(jaguar_engine.run(rig.engine, &idle, &error), error);
    rig.now = cycle;
}

static uint64_t retired(void)
{
    core_count_ops(rig.core);
    return rig.core->stats[STAT_instructions];
}

#define assert_changes_at(cycle, value, before, after) \
    do {                                               \
        run_through((cycle)-1);                        \
        ck_assert_uint_eq(value, before);              \
        run_through(cycle);                            \
        ck_assert_uint_eq(value, after);               \
    } while (0)

static uint64_t await_retirement(uint64_t count)
{
    while (retired() < count) {
        ck_assert_uint_lt(rig.now, (uint64_t)4 * LONG_WAIT);
        run_through(rig.now + 1);
    }
    return rig.now;
}

/* Lets the core stall, and then answers its first request. Gives the cycle of the fill. */
static uint64_t fill_after_a_long_wait(void)
{
    run_through(LONG_WAIT);
    ck_assert_uint_eq(retired(), 0);
    send_fill(mail_at(&rig.l2.unit, 0), LONG_WAIT + 1);
    return LONG_WAIT + 1;
}

static const struct {
    enum op_class op_class;
    unsigned latency;
} latencies[] = {
    { CLASS_ALU, 1 },  { CLASS_MUL, 3 },    { CLASS_MUL64, 6 }, { CLASS_FADD, 3 },
    { CLASS_FMUL, 2 }, { CLASS_FMUL64, 4 }, { CLASS_FDIV, 19 }, { CLASS_FSQRT, 21 },
};

START_TEST(an_op_waits_for_the_result_that_it_needs)
{
    uint64_t first;

    feed(chained((struct op){ .op_class = latencies[_i].op_class }), 2);
    first = await_retirement(1);
    assert_changes_at(first + latencies[_i].latency, retired(), 1, 2);
}
END_TEST

START_TEST(independent_ops_retire_two_a_cycle)
{
    const unsigned count = 10 * WIDTH;
    uint64_t first;

    feed((struct op){ .op_class = CLASS_ALU }, count);
    first = await_retirement(1);
    assert_changes_at(first + 9, retired(), count - WIDTH, count);
}
END_TEST

START_TEST(a_load_that_hits_takes_three_cycles)
{
    uint64_t first;

    feed(chained(load(0)), 2);
    fill_after_a_long_wait();
    first = await_retirement(1);
    assert_changes_at(first + L1_LOAD_TO_USE, retired(), 1, 2);
    ck_assert_uint_eq(mail_count(&rig.l2.unit), 1);
}
END_TEST

START_TEST(a_floating_point_load_takes_five)
{
    struct op vector = chained(load(0));
    uint64_t first;

    vector.op_class = CLASS_FMOVE;
    feed(chained(load(0)), 1);
    feed(vector, 1);
    fill_after_a_long_wait();
    first = await_retirement(1);
    assert_changes_at(first + 5, retired(), 1, 2);
}
END_TEST

START_TEST(a_miss_waits_for_its_fill)
{
    uint64_t fill;

    feed(load(0), 1);
    fill = fill_after_a_long_wait();
    ck_assert_uint_eq(mail_at(&rig.l2.unit, 0).kind, MESSAGE_READ);
    ck_assert_uint_eq(mail_at(&rig.l2.unit, 0).address, DATA);
    assert_changes_at(fill + L1_LOAD_TO_USE, retired(), 0, 1);
}
END_TEST

START_TEST(the_core_adds_only_the_l1s_latency_to_the_l2s)
{
    uint64_t asked;

    feed(chained(load(0)), 1);
    feed(chained(load(1)), 1);
    while (!mail_count(&rig.l2.unit) && rig.now < LONG_WAIT)
        run_through(rig.now + 1);
    asked = rig.now;
    send_fill(mail_at(&rig.l2.unit, 0), asked - LINK + L2_LOAD_TO_USE - L1_LOAD_TO_USE);
    assert_changes_at(asked + L2_LOAD_TO_USE, mail_count(&rig.l2.unit), 1, 2);
}
END_TEST

START_TEST(a_ninth_miss_waits_for_a_buffer)
{
    uint64_t fill;

    for (unsigned line = 0; line <= MISS_BUFFERS; line++)
        feed(load(line), 1);
    fill = fill_after_a_long_wait();
    assert_changes_at(fill + LINK, mail_count(&rig.l2.unit), MISS_BUFFERS, MISS_BUFFERS + 1);
}
END_TEST

/* The 64th op overlaps the first's miss. The 65th enters as the first retires, and then issues. */
START_TEST(a_full_window_holds_dispatch_up)
{
    uint64_t first_retires;

    feed(load(0), 1);
    feed(nop, WINDOW - 2);
    feed(load(1), 1);
    feed(load(2), 1);
    first_retires = fill_after_a_long_wait() + L1_LOAD_TO_USE;
    assert_changes_at(first_retires, rig.core->dispatched, WINDOW, WINDOW + 1);
    assert_changes_at(first_retires + 1 + LINK, mail_count(&rig.l2.unit), 2, 3);
}
END_TEST

/* A branch that has never been seen is taken to fall through. */
static void feed_new_branch(bool taken)
{
    const struct op add = { .flags = OP_HAS_PC, .length = 2, .op_class = CLASS_ALU };
    struct op branch = add, next = add;

    branch.pc = CODE;
    branch.branch = BRANCH_CONDITIONAL;
    branch.flags |= taken ? OP_TAKEN : 0;
    next.pc = branch.target = CODE + (taken ? 16 : branch.length);
    feed(branch, 1);
    feed(next, 1);
}

START_TEST(a_misprediction_costs_fourteen_cycles)
{
    uint64_t branch;

    feed_new_branch(true);
    branch = await_retirement(1);
    assert_changes_at(branch + MISPREDICTION_PENALTY, retired(), 1, 2);
}
END_TEST

START_TEST(a_right_prediction_costs_nothing)
{
    feed_new_branch(false);
    await_retirement(1);
    ck_assert_uint_eq(retired(), 2);
}
END_TEST

static const struct op signal_directive = { .flags = OP_DIRECTIVE, .directive = DIRECTIVE_SIGNAL };

START_TEST(a_directive_acts_in_the_cycle_after_the_last_older_op_retires)
{
    uint64_t load_retires;

    feed(load(0), 1);
    feed(signal_directive, 1);
    feed(load(1), 1);
    load_retires = fill_after_a_long_wait() + L1_LOAD_TO_USE;
    assert_changes_at(load_retires + 1 + LINK, mail_count(&rig.scheduler), 0, 1);
    ck_assert_uint_eq(mail_at(&rig.scheduler, 0).kind, MESSAGE_THREAD_SIGNAL);
    ck_assert_uint_eq(rig.core->dispatched, 1);
}
END_TEST

START_TEST(a_directive_waits_for_a_retired_store_to_be_written)
{
    const uint64_t fill = LONG_WAIT + 1;

    feed((struct op){ .flags = OP_STORE, .address = DATA, .size = 8 }, 1);
    feed(signal_directive, 1);
    feed(load(1), 1);
    run_through(fill - 1);
    ck_assert_uint_eq(retired(), 1);
    ck_assert_uint_eq(mail_at(&rig.l2.unit, 0).kind, MESSAGE_READ_EXCLUSIVE);
    send_fill(mail_at(&rig.l2.unit, 0), fill);
    assert_changes_at(fill + 1 + LINK, mail_count(&rig.scheduler), 0, 1);
}
END_TEST

START_TEST(a_drained_engine_gives_back_what_it_read_ahead)
{
    feed(nop, 10);
    rig.thread.budget = 4;
    run_through(LONG_WAIT);
    ck_assert_uint_eq(mail_at(&rig.scheduler, 0).kind, MESSAGE_THREAD_PAUSED);
    jaguar_engine.drain(rig.engine);
    ck_assert_uint_eq(retired(), 4);
    ck_assert_ptr_eq(rig.stream.next, rig.ops + 4);

    rig.thread.budget = UINT64_MAX;
    resume_thread();
    run_through(rig.now + LONG_WAIT);
    ck_assert_uint_eq(mail_at(&rig.scheduler, 1).kind, MESSAGE_THREAD_ENDED);
    ck_assert_uint_eq(retired(), 10);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    add_row_tests(tests, an_op_waits_for_the_result_that_it_needs, latencies);
    tcase_add_test(tests, independent_ops_retire_two_a_cycle);
    tcase_add_test(tests, a_load_that_hits_takes_three_cycles);
    tcase_add_test(tests, a_floating_point_load_takes_five);
    tcase_add_test(tests, a_miss_waits_for_its_fill);
    tcase_add_test(tests, the_core_adds_only_the_l1s_latency_to_the_l2s);
    tcase_add_test(tests, a_ninth_miss_waits_for_a_buffer);
    tcase_add_test(tests, a_full_window_holds_dispatch_up);
    tcase_add_test(tests, a_misprediction_costs_fourteen_cycles);
    tcase_add_test(tests, a_right_prediction_costs_nothing);
    tcase_add_test(tests, a_directive_acts_in_the_cycle_after_the_last_older_op_retires);
    tcase_add_test(tests, a_directive_waits_for_a_retired_store_to_be_written);
    tcase_add_test(tests, a_drained_engine_gives_back_what_it_read_ahead);
}
