/* The C API. tests/regress/commands/library.sh compares its numbers with the command line's. */
#include "unit.h"

#include <pmusim/pmusim.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TSC 0x10
#define P6_COUNTER0 0xc1
#define P6_SELECT0 0x186
#define P6_COUNT_INSTRUCTIONS 0x4300c0
#define P6_COUNT_L2_FILLS 0x430024
#define P6_INTERRUPT 0x100000
#define ZEN_SELECT0 0xc0010200
#define ZEN_COUNTER0 0xc0010201
#define ZEN_COUNT_DRAM_FILLS 0x430843
#define L2I_COUNTER3 0xc0010237
#define IBS_FETCH_CTL 0xc0011030
#define IBS_FETCH_EVERY_64 (UINT64_C(1) << 48 | 64 >> 4)
#define IBS_OP_CTL 0xc0011033
#define IBS_OP_EVERY_256 (1 << 19 | 1 << 17 | 256 >> 4)

#define assert_done(machine, call) ck_assert_msg((call) == PMUSIM_OK, "%s", pmusim_error(machine))
#define assert_refused(machine, call, status, part)   \
    do {                                              \
        ck_assert_int_eq(call, status);               \
        assert_contains(pmusim_error(machine), part); \
    } while (0)

static const char *const modes[] = { "timed", "lockstep", "functional" };

static struct pmusim *textbook(const char *mode)
{
    struct pmusim *machine = pmusim_new();

    assert_done(machine, pmusim_option(machine, "--machine", "textbook"));
    assert_done(machine, pmusim_option(machine, "--mode", mode));
    return machine;
}

static uint64_t statistic(struct pmusim *machine, const char *unit, const char *name)
{
    uint64_t value = 0;

    assert_done(machine, pmusim_statistic(machine, unit, name, &value));
    return value;
}

static uint64_t msr(struct pmusim *machine, unsigned core, uint32_t number)
{
    uint64_t value = 0;

    assert_done(machine, pmusim_read_msr(machine, core, number, &value));
    return value;
}

/* Each of a line of its own. */
static void feed_loads(struct pmusim *machine, unsigned core, uint64_t first_line, uint64_t count)
{
    for (uint64_t line = first_line; line < first_line + count; line++) {
        const struct pmusim_instruction load = { .flags = PMUSIM_LOAD, .address = 64 * line };

        assert_done(machine, pmusim_feed(machine, core, &load, 1, sizeof load));
    }
}

/* Straight-line code from 0x1000, at 4 bytes an instruction. */
static void feed_code(struct pmusim *machine, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        const struct pmusim_instruction op = { .pc = 0x1000 + 4 * i };

        assert_done(machine, pmusim_feed(machine, 0, &op, 1, sizeof op));
    }
}

START_TEST(counters_see_what_ran_between_drains)
{
    struct pmusim *machine = textbook(modes[_i]);

    feed_loads(machine, 0, 0, 100);
    assert_done(machine, pmusim_drain(machine));
    assert_done(machine, pmusim_configure_l2i(machine, 2, 4, 5, 7));
    assert_done(machine, pmusim_write_msr(machine, 5, P6_SELECT0, P6_COUNT_L2_FILLS));
    feed_loads(machine, 0, 50, 80);
    feed_loads(machine, 5, 1000, 7);
    assert_done(machine, pmusim_drain(machine));
    ck_assert_uint_eq(msr(machine, 3, L2I_COUNTER3), 30);
    ck_assert_uint_eq(msr(machine, 4, L2I_COUNTER3), 7);
    ck_assert_uint_eq(msr(machine, 5, P6_COUNTER0), 7);
    ck_assert_uint_eq(statistic(machine, "core0", "instructions"), 180);
    assert_done(machine, pmusim_finish(machine));
    ck_assert_uint_eq(statistic(machine, NULL, "l2_misses"), 137);
    assert_refused(machine, pmusim_drain(machine), PMUSIM_BAD_INPUT, "has finished");
    pmusim_free(machine);
}
END_TEST

START_TEST(the_series_x_has_zens_bank_and_an_l2i_for_each_cluster)
{
    static const char *const settings[] = { "page.translation=off", "l1d.prefetch=off",
                                            "l2.prefetch=off" };
    struct pmusim *machine = pmusim_new();

    assert_done(machine, pmusim_option(machine, "--machine", "xboxseries"));
    assert_done(machine, pmusim_option(machine, "--mode", modes[_i]));
    for (size_t i = 0; i < ARRAY_LEN(settings); i++)
        assert_done(machine, pmusim_option(machine, "--set", settings[i]));
    assert_done(machine, pmusim_configure_l2i(machine, 2, 4, 5, 7));
    assert_done(machine, pmusim_write_msr(machine, 5, ZEN_SELECT0, ZEN_COUNT_DRAM_FILLS));
    feed_loads(machine, 0, 0, 100);
    feed_loads(machine, 2, 500, 20);
    feed_loads(machine, 5, 1000, 7);
    assert_done(machine, pmusim_drain(machine));
    ck_assert_uint_eq(msr(machine, 3, L2I_COUNTER3), 120);
    ck_assert_uint_eq(msr(machine, 4, L2I_COUNTER3), 7);
    ck_assert_uint_eq(msr(machine, 5, ZEN_COUNTER0), 7);
    assert_done(machine, pmusim_write_msr(machine, 1, L2I_COUNTER3, 9));
    ck_assert_uint_eq(msr(machine, 3, L2I_COUNTER3), 9);
    pmusim_free(machine);
}
END_TEST

START_TEST(advancing_says_why_it_stopped)
{
    struct pmusim *machine = textbook(modes[_i]);
    enum pmusim_stop why = PMUSIM_STARVED;
    unsigned core = 0;

    assert_done(machine, pmusim_advance(machine, 10, &why, &core));
    ck_assert_int_eq(why, PMUSIM_IDLE);
    feed_loads(machine, 6, 0, 2000);
    assert_done(machine, pmusim_advance(machine, 1000, NULL, NULL));
    for (uint64_t start = msr(machine, 6, TSC), step = 1; step <= 20; step++) {
        uint64_t cycles = statistic(machine, "core6", "cycles");

        assert_done(machine, pmusim_advance(machine, 7, &why, &core));
        ck_assert_int_eq(why, PMUSIM_TIME_IS_UP);
        ck_assert_uint_eq(msr(machine, 6, TSC), start + 7 * step);
        ck_assert_uint_eq(statistic(machine, "core6", "cycles"), cycles + 7);
    }
    assert_done(machine, pmusim_advance(machine, UINT64_MAX, &why, &core));
    ck_assert(why == PMUSIM_STARVED && core == 6);
    ck_assert_uint_lt(statistic(machine, NULL, "instructions"), 2000);
    assert_done(machine, pmusim_end_feed(machine, 6));
    assert_done(machine, pmusim_advance(machine, UINT64_MAX, &why, &core));
    ck_assert_int_eq(why, PMUSIM_IDLE);
    ck_assert_uint_eq(statistic(machine, NULL, "instructions"), 2000);
    pmusim_free(machine);
}
END_TEST

struct seen {
    pthread_t thread;
    unsigned count;
    struct pmusim_interrupt last;
};

static void reload(struct pmusim *machine, const struct pmusim_interrupt *interrupt, void *context)
{
    struct seen *seen = context;

    ck_assert(pthread_equal(pthread_self(), seen->thread));
    assert_refused(machine, pmusim_finish(machine), PMUSIM_BAD_INPUT, "handler");
    seen->count++;
    seen->last = *interrupt;
    /* As a driver does, it keeps what was counted after the overflow. */
    assert_done(machine, pmusim_write_msr(machine, interrupt->core, interrupt->msr,
                                          interrupt->msr == IBS_FETCH_CTL
                                              ? IBS_FETCH_EVERY_64
                                              : msr(machine, 0, interrupt->msr) - 100));
}

START_TEST(a_handler_reloads_a_counter)
{
    struct pmusim *machine = textbook(modes[_i]);
    struct seen seen = { .thread = pthread_self() };

    assert_done(machine, pmusim_option(machine, "--set", "pmu.skid=0"));
    pmusim_on_interrupt(machine, reload, &seen);
    assert_done(machine, pmusim_write_msr(machine, 0, P6_COUNTER0, (uint64_t)-100));
    assert_done(machine,
                pmusim_write_msr(machine, 0, P6_SELECT0, P6_COUNT_INSTRUCTIONS | P6_INTERRUPT));
    feed_code(machine, 1050);
    assert_done(machine, pmusim_finish(machine));
    ck_assert_uint_eq(seen.count, 10);
    ck_assert_uint_eq(seen.last.msr, P6_COUNTER0);
    ck_assert_uint_eq(seen.last.pc, 0x1000 + 4 * 999);
    pmusim_free(machine);
}
END_TEST

START_TEST(a_handler_samples_as_the_events_own_driver_does)
{
    struct pmusim *by_hand = textbook("timed"), *by_event = textbook("timed");
    struct seen seen = { .thread = pthread_self() }, unseen = seen;

    assert_done(by_hand, pmusim_option(by_hand, "--set", "pmu.interrupt_cycles=900"));
    assert_done(by_event, pmusim_option(by_event, "--set", "pmu.interrupt_cycles=900"));
    assert_done(by_event, pmusim_option(by_event, "--event", "ibs_fetch/period=64,rand_en=0/"));
    assert_done(by_hand, pmusim_write_msr(by_hand, 0, IBS_FETCH_CTL, IBS_FETCH_EVERY_64));
    pmusim_on_interrupt(by_hand, reload, &seen);
    pmusim_on_interrupt(by_event, reload, &unseen);
    feed_code(by_hand, 8000);
    feed_code(by_event, 8000);
    assert_done(by_hand, pmusim_finish(by_hand));
    assert_done(by_event, pmusim_finish(by_event));
    ck_assert_uint_eq(seen.count, 8000 * 4 / 32 / 65);
    ck_assert_uint_eq(statistic(by_hand, NULL, "cycles"), statistic(by_event, NULL, "cycles"));
    ck_assert_uint_eq(unseen.count, 0);
    pmusim_free(by_hand);
    pmusim_free(by_event);
}
END_TEST

static void add_text_trace(struct pmusim *machine, const char *text)
{
    char path[] = "/tmp/pmusim-library-XXXXXX";
    int fd = mkstemp(path);
    enum pmusim_status status;

    ck_assert_int_gt(dprintf(fd, "%s", text), 0);
    close(fd);
    status = pmusim_add_trace(machine, path, NULL);
    unlink(path);
    assert_done(machine, status);
}

#define OVERFLOWING_TRACE "wrmsr 0xc1 0xffffff00\nwrmsr 0x186 0x5300c0\nrepeat 300\nop\nend\n"

static void feed_core1(struct pmusim *machine, const struct pmusim_interrupt *interrupt,
                       void *context)
{
    (void)interrupt, (void)context;
    feed_loads(machine, 1, 0, 7);
}

START_TEST(a_handler_may_feed_a_machine_that_had_only_traces)
{
    struct pmusim *machine = textbook(modes[_i]);

    add_text_trace(machine, OVERFLOWING_TRACE);
    pmusim_on_interrupt(machine, feed_core1, NULL);
    assert_done(machine, pmusim_finish(machine));
    ck_assert_uint_eq(statistic(machine, "core1", "loads"), 7);
    pmusim_free(machine);
}
END_TEST

static void jump_out(struct pmusim *machine, const struct pmusim_interrupt *interrupt, void *place)
{
    (void)machine, (void)interrupt;
    longjmp(*(jmp_buf *)place, 1);
}

/* As it does when one of a test framework's assertions fails. */
START_TEST(a_machine_may_be_freed_after_its_handler_has_jumped_out)
{
    struct pmusim *machine = textbook(modes[_i]);
    jmp_buf place;

    add_text_trace(machine, OVERFLOWING_TRACE);
    pmusim_on_interrupt(machine, jump_out, &place);
    if (!setjmp(place))
        ck_abort_msg("no interrupt: %d", pmusim_finish(machine));
    assert_refused(machine, pmusim_drain(machine), PMUSIM_BAD_INPUT, "handler has returned");
    pmusim_free(machine);
}
END_TEST

START_TEST(a_pin_cannot_move_what_is_fed)
{
    struct pmusim *machine = textbook("timed");

    add_text_trace(machine, "op\n");
    assert_done(machine, pmusim_option(machine, "--pin", "0=2,1=3"));
    assert_refused(machine, pmusim_drain(machine), PMUSIM_BAD_INPUT, "--pin 1=3");
    pmusim_free(machine);
}
END_TEST

START_TEST(a_refused_option_leaves_the_earlier_value)
{
    struct pmusim *machine = textbook("functional");
    char path[] = "/tmp/pmusim-library-XXXXXX";
    int fd = mkstemp(path);

    add_text_trace(machine, "repeat 9\nop\nend\n");
    assert_done(machine, pmusim_option(machine, "--limit", "5"));
    assert_refused(machine, pmusim_option(machine, "--limit", "0"), PMUSIM_BAD_INPUT, "at least");
    assert_done(machine, pmusim_option(machine, "--db", path));
    assert_refused(machine, pmusim_option(machine, "--db", "/no/such"), PMUSIM_BAD_INPUT, "/no/");
    assert_done(machine, pmusim_finish(machine));
    ck_assert_uint_eq(statistic(machine, NULL, "instructions"), 5);
    pmusim_free(machine);
    unlink(path);
    ck_assert_int_gt(lseek(fd, 0, SEEK_END), 0);
    close(fd);
}
END_TEST

START_TEST(a_relative_database_stays_where_it_was_named)
{
    struct pmusim *machine = textbook("functional");
    char folder[] = "/tmp/pmusim-library-XXXXXX";

    ck_assert(mkdtemp(folder) && !chdir(folder) && !mkdir("later", 0700));
    add_text_trace(machine, "op\n");
    assert_done(machine, pmusim_option(machine, "--db", "runs.db"));
    ck_assert(!chdir("later"));
    assert_done(machine, pmusim_finish(machine));
    pmusim_free(machine);
    ck_assert(!chdir(folder) && !unlink("runs.db") && !rmdir("later"));
    ck_assert(!chdir("/") && !rmdir(folder));
}
END_TEST

static void check_instructions(struct pmusim *machine, const struct pmusim_interrupt *interrupt,
                               void *context)
{
    ++*(unsigned *)context;
    ck_assert_uint_eq(statistic(machine, NULL, "instructions"), (interrupt->pc - 0x1000) / 4 + 1);
    assert_done(machine, pmusim_write_msr(machine, 0, IBS_OP_CTL, IBS_OP_EVERY_256));
}

START_TEST(an_ibs_handler_sees_counts_that_end_with_its_op)
{
    struct pmusim *machine = textbook("timed");
    unsigned samples = 0;

    pmusim_on_interrupt(machine, check_instructions, &samples);
    assert_done(machine, pmusim_write_msr(machine, 0, IBS_OP_CTL, IBS_OP_EVERY_256));
    feed_code(machine, 4000);
    assert_done(machine, pmusim_finish(machine));
    ck_assert_uint_ge(samples, 10);
    pmusim_free(machine);
}
END_TEST

START_TEST(a_batch_runs_and_writes_memory)
{
    /* MI_STORE_DATA_IMM, then MI_BATCH_BUFFER_END. */
    static const uint32_t batch[] = { 0x10400002, 0, 0x30000, 0xfeed, 0x05000000 };
    struct pmusim *machine = textbook(modes[_i]);
    uint32_t dword = 1;

    assert_done(machine, pmusim_gpu_write(machine, 2, 0x10000, batch, ARRAY_LEN(batch)));
    assert_done(machine, pmusim_submit_batch(machine, 2, 0x10000));
    assert_done(machine, pmusim_gpu_read(machine, 0x30000, &dword));
    ck_assert_uint_eq(dword, 0);
    assert_done(machine, pmusim_drain(machine));
    assert_done(machine, pmusim_gpu_read(machine, 0x30000, &dword));
    ck_assert_uint_eq(dword, 0xfeed);
    ck_assert_uint_eq(statistic(machine, "gpu", "gpu_batches"), 1);

    assert_refused(machine, pmusim_submit_batch(machine, 2, 2), PMUSIM_BAD_INPUT, "multiple of 4");
    assert_done(machine, pmusim_submit_batch(machine, 2, 0x50000));
    assert_refused(machine, pmusim_drain(machine), PMUSIM_BAD_INPUT, "gpu exec 0x50000");
    assert_refused(machine, pmusim_end_feed(machine, 2), PMUSIM_BAD_INPUT, "gpu exec 0x50000");
    pmusim_free(machine);
}
END_TEST

/* Leaves the machine starved in the middle of a cycle after each piece. */
static void feed_piece(struct pmusim *machine, uint64_t piece)
{
    feed_loads(machine, 0, piece * 10, 10);
    assert_done(machine, pmusim_advance(machine, UINT64_MAX, NULL, NULL));
}

static uint64_t cycles_at_end(struct pmusim *machine)
{
    uint64_t cycles;

    assert_done(machine, pmusim_finish(machine));
    cycles = statistic(machine, "soc", "elapsed_cycles");
    pmusim_free(machine);
    return cycles;
}

static void *run_three_in_turn(void *cycles)
{
    struct pmusim *machines[] = { textbook("timed"), textbook("lockstep"), textbook("timed") };

    for (unsigned turn = 0; turn < 30 * ARRAY_LEN(machines); turn++)
        feed_piece(machines[turn % ARRAY_LEN(machines)], turn / ARRAY_LEN(machines));
    for (size_t i = 0; i < ARRAY_LEN(machines); i++)
        ((uint64_t *)cycles)[i] = cycles_at_end(machines[i]);
    return NULL;
}

START_TEST(machines_do_not_disturb_each_other)
{
    struct pmusim *alone = textbook("timed");
    uint64_t cycles[6], wanted;
    pthread_t other;

    feed_loads(alone, 0, 0, 300);
    wanted = cycles_at_end(alone);
    ck_assert_int_eq(pthread_create(&other, NULL, run_three_in_turn, cycles + 3), 0);
    run_three_in_turn(cycles);
    pthread_join(other, NULL);
    for (size_t i = 0; i < ARRAY_LEN(cycles); i++)
        ck_assert_uint_eq(cycles[i], wanted);
}
END_TEST

START_TEST(a_machine_may_be_freed_at_any_point)
{
    static const uint64_t stops[] = { 0, 1, 500, UINT64_MAX };

    for (size_t i = 0; i < ARRAY_LEN(stops); i++) {
        struct pmusim *machine = textbook(modes[_i]);

        feed_loads(machine, 0, 0, 200);
        feed_loads(machine, 4, 0, 100);
        assert_done(machine, pmusim_advance(machine, stops[i], NULL, NULL));
        pmusim_free(machine);
    }
    pmusim_free(pmusim_new());
    pmusim_free(NULL);
}
END_TEST

static const struct {
    struct pmusim_instruction instruction;
    const char *message;
} bad_instructions[] = {
    { { .flags = 1 << 20 }, "instruction 1: flags 0x100000 are unknown" },
    { { .flags = PMUSIM_LOAD | PMUSIM_LOCK }, "PMUSIM_LOCK needs" },
    { { .flags = PMUSIM_LOAD | PMUSIM_PREFETCH }, "a prefetch cannot" },
    { { .flags = PMUSIM_LOAD | PMUSIM_NON_TEMPORAL }, "PMUSIM_NON_TEMPORAL" },
    { { .flags = PMUSIM_TAKEN }, "needs a kind of branch" },
    { { .flags = PMUSIM_LOAD, .size = 5000 }, "at most 4096" },
    { { .flags = PMUSIM_LOAD, .address = UINT64_MAX }, "outside" },
    { { .address = 64 }, "an address needs" },
    { { .op_class = "mull" }, "the nearest is mul" },
    { { .branch = 9 }, "branch 9" },
    { { .branch = PMUSIM_CALL, .pc = 4 }, "needs a target" },
    { { .length = 33 }, "at most 32" },
};

START_TEST(one_bad_instruction_refuses_the_whole_call)
{
    const struct pmusim_instruction pair[] = { { 0 }, bad_instructions[_i].instruction };
    struct pmusim *machine = textbook("timed");

    assert_refused(machine, pmusim_feed(machine, 0, pair, 2, sizeof *pair), PMUSIM_BAD_INPUT,
                   bad_instructions[_i].message);
    assert_done(machine, pmusim_finish(machine));
    ck_assert_uint_eq(statistic(machine, NULL, "instructions"), 0);
    pmusim_free(machine);
}
END_TEST

START_TEST(a_later_headers_instructions_are_taken_unless_they_use_what_is_new)
{
    struct {
        struct pmusim_instruction known;
        uint64_t added;
    } later[2] = { [1].known.flags = PMUSIM_STORE };
    struct pmusim *machine = textbook("timed");

    assert_done(machine, pmusim_feed(machine, 0, &later->known, 2, sizeof *later));
    later[1].added = 1;
    assert_refused(machine, pmusim_feed(machine, 0, &later->known, 2, sizeof *later),
                   PMUSIM_BAD_INPUT, "unknown to this version");
    assert_refused(machine, pmusim_feed(machine, 0, &later->known, 1, 8), PMUSIM_BAD_INPUT,
                   "sizeof");
    assert_done(machine, pmusim_drain(machine));
    ck_assert_uint_eq(statistic(machine, NULL, "stores"), 1);
    pmusim_free(machine);
}
END_TEST

START_TEST(mistakes_are_explained_and_leave_the_machine_usable)
{
    struct pmusim *machine = textbook("functional");
    const enum pmusim_status bad = PMUSIM_BAD_INPUT;
    uint64_t value;

    ck_assert_str_eq(pmusim_error(NULL), "out of memory");
    assert_refused(machine, pmusim_option(machine, "warmup", "1"), bad, "nearest is --warmup");
    assert_refused(machine, pmusim_option(machine, "--machine", "p6"), bad, "once");
    assert_refused(machine, pmusim_option(machine, "--set", "l2.sise=1M"), bad, "l2.size");
    assert_refused(machine, pmusim_add_trace(machine, "/no/such", NULL), bad, "/no/such");
    assert_refused(machine, pmusim_read_msr(machine, 8, TSC, &value), bad, "no core 8");
    assert_refused(machine, pmusim_option(machine, "--seed", "2"), bad, "too late");
    assert_refused(machine, pmusim_read_msr(machine, 0, 0x188, &value), PMUSIM_FAULT, "0x188");
    assert_refused(machine, pmusim_write_msr(machine, 0, P6_SELECT0, 1 << 21), PMUSIM_FAULT,
                   "value");
    assert_refused(machine, pmusim_configure_l2i(machine, 9, 0, 0, 0), bad, "1 to 8");
    assert_refused(machine, pmusim_statistic(machine, NULL, "cycles", &value), PMUSIM_NOT_MODELLED,
                   "functional");
    assert_refused(machine, pmusim_statistic(machine, NULL, "lods", &value), bad, "is loads");
    assert_refused(machine, pmusim_statistic(machine, "l2_1", "loads", &value), bad, "is l2.1");
    assert_done(machine, pmusim_end_feed(machine, 1));
    assert_refused(machine, pmusim_submit_batch(machine, 1, 0), bad, "has been ended");
    feed_loads(machine, 0, 0, 3);
    assert_done(machine, pmusim_finish(machine));
    ck_assert_uint_eq(statistic(machine, NULL, "loads"), 3);
    assert_refused(machine, pmusim_statistic(machine, NULL, "fetches", &value), PMUSIM_NOT_MODELLED,
                   "not modelled");
    pmusim_free(machine);
}
END_TEST

START_TEST(what_needs_addresses_is_unknown_until_one_is_fed)
{
    struct pmusim *machine = textbook(modes[_i]);
    const enum pmusim_status unknown = PMUSIM_NOT_MODELLED;
    uint64_t value;

    assert_done(machine, pmusim_configure_l2i(machine, 0, 0, 0, 1)); /* L2MissICFill */
    feed_loads(machine, 0, 0, 3);
    assert_done(machine, pmusim_drain(machine));
    assert_refused(machine, pmusim_read_msr(machine, 0, L2I_COUNTER3, &value), unknown,
                   "addresses");
    assert_refused(machine, pmusim_statistic(machine, "core5", "fetches", &value), unknown,
                   "addresses");
    assert_refused(machine, pmusim_statistic(machine, NULL, "nb_code_reads", &value), unknown,
                   "addresses");
    feed_code(machine, 32);
    assert_done(machine, pmusim_drain(machine));
    ck_assert_uint_eq(msr(machine, 0, L2I_COUNTER3), 2);
    ck_assert_uint_eq(statistic(machine, NULL, "l1i_misses"), 2);
    pmusim_free(machine);
}
END_TEST

START_TEST(a_setting_that_did_nothing_gets_a_notice)
{
    struct pmusim *machine = textbook("timed");

    assert_done(machine, pmusim_option(machine, "--set", "l3.ways=2"));
    feed_loads(machine, 0, 0, 3);
    assert_done(machine, pmusim_finish(machine));
    assert_contains(pmusim_notice(machine, 0), "l3.ways did nothing");
    ck_assert_ptr_null(pmusim_notice(machine, 1));
    pmusim_free(machine);
}
END_TEST

START_TEST(a_trace_that_changes_is_not_opened_again)
{
    char paths[2][32] = { "/tmp/pmusim-test-XXXXXX", "/tmp/pmusim-test-XXXXXX" };
    struct pmusim *machine = textbook("timed");
    FILE *files[2];

    assert_done(machine, pmusim_option(machine, "--set", "cores=2"));
    assert_done(machine, pmusim_option(machine, "--loop", "on"));
    for (unsigned i = 0; i < 2; i++) {
        ck_assert_ptr_nonnull(files[i] = fdopen(mkstemp(paths[i]), "w"));
        fprintf(files[i], "repeat %u\nop\nend\n", i ? 10000 : 10);
        fflush(files[i]);
        assert_done(machine, pmusim_add_trace(machine, paths[i], NULL));
    }
    fputs("op\n", files[0]);
    for (unsigned i = 0; i < 2; i++)
        fclose(files[i]);
    assert_refused(machine, pmusim_finish(machine), PMUSIM_FAILED, "changed while");
    pmusim_free(machine);
    for (unsigned i = 0; i < 2; i++)
        unlink(paths[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    add_row_tests(tests, what_needs_addresses_is_unknown_until_one_is_fed, modes);
    tcase_add_test(tests, a_setting_that_did_nothing_gets_a_notice);
    add_row_tests(tests, counters_see_what_ran_between_drains, modes);
    add_row_tests(tests, the_series_x_has_zens_bank_and_an_l2i_for_each_cluster, modes);
    tcase_add_test(tests, a_trace_that_changes_is_not_opened_again);
    tcase_add_loop_test(tests, advancing_says_why_it_stopped, 0, 2); /* the modes with cycles */
    add_row_tests(tests, a_handler_reloads_a_counter, modes);
    tcase_add_test(tests, a_handler_samples_as_the_events_own_driver_does);
    add_row_tests(tests, a_handler_may_feed_a_machine_that_had_only_traces, modes);
    add_row_tests(tests, a_machine_may_be_freed_after_its_handler_has_jumped_out, modes);
    tcase_add_test(tests, a_pin_cannot_move_what_is_fed);
    tcase_add_test(tests, a_refused_option_leaves_the_earlier_value);
    tcase_add_test(tests, an_ibs_handler_sees_counts_that_end_with_its_op);
    add_row_tests(tests, a_batch_runs_and_writes_memory, modes);
    tcase_add_test(tests, a_relative_database_stays_where_it_was_named);
    tcase_add_test(tests, machines_do_not_disturb_each_other);
    add_row_tests(tests, a_machine_may_be_freed_at_any_point, modes);
    add_row_tests(tests, one_bad_instruction_refuses_the_whole_call, bad_instructions);
    tcase_add_test(tests, a_later_headers_instructions_are_taken_unless_they_use_what_is_new);
    tcase_add_test(tests, mistakes_are_explained_and_leave_the_machine_usable);
}
