/* An observer of the test's own, attached to whole machines. */
#include "harness.h"
#include "unit.h"

/* More than two batches of misses. Each pass loads a new line, and adds. */
enum { PASSES = 300, LINE = 64, DATA = 0x100000, LOAD_PC = 0x400000, ADD_PC = LOAD_PC + 4 };
_Static_assert(PASSES > 2 * MISS_BATCH, "full batches and a part of one");

static const enum replay_mode modes[] = { MODE_TIMED, MODE_LOCKSTEP, MODE_FUNCTIONAL };

static struct seen {
    uint64_t misses[MISS_BRANCH + 1], miss_batches, next_line;
    uint64_t loads, adds, cycles, stalls[STALL_CAUSE_COUNT];
    uint64_t samples[SAMPLE_IBS_OP + 1];
    uint64_t losses[2], watched_hits;
} seen;

static void on_misses(struct observer *self, const struct outbox *outbox,
                      const struct miss_record *misses, size_t count, uint64_t weight)
{
    (void)self;
    ck_assert_uint_eq(weight, 1);
    ck_assert_uint_eq(outbox->unit, 0);
    seen.miss_batches++;
    for (const struct miss_record *miss = misses; miss < misses + count; miss++) {
        seen.misses[miss->kind]++;
        if (miss->kind == MISS_L1D) {
            ck_assert_uint_eq(miss->pc, LOAD_PC);
            ck_assert_uint_eq(miss->address, DATA + LINE * seen.next_line++);
        }
    }
}

static void on_retired(struct observer *self, const struct outbox *outbox,
                       const struct retired_ops *ops)
{
    (void)self, (void)outbox;
    for (size_t i = 0; i < ops->count; i++) {
        const struct op *op = &ops->first[i].op;

        ck_assert_uint_eq(op->pc, seen.loads == seen.adds ? LOAD_PC : ADD_PC);
        ++*(op->pc == LOAD_PC ? &seen.loads : &seen.adds);
        seen.cycles += ops->first[i].record.ends_cycle + ops->first[i].record.core_stall;
    }
}

static void on_stalls(struct observer *self, const struct outbox *outbox,
                      const struct stall_record *stalls, size_t count)
{
    (void)self, (void)outbox;
    for (const struct stall_record *stall = stalls; stall < stalls + count; stall++) {
        if (stall->cause == STALL_dram && stall->cycles)
            ck_assert_uint_eq(stall->pc, LOAD_PC);
        seen.stalls[stall->cause] += stall->cycles;
        seen.cycles += stall->cycles;
    }
}

static void on_executed(struct observer *self, uint64_t process, const uint64_t *pcs, size_t count,
                        uint64_t times)
{
    (void)self;
    ck_assert_uint_eq(process, 0);
    for (size_t i = 0; i < count; i++)
        *(pcs[i] == LOAD_PC ? &seen.loads : &seen.adds) += times;
}

static void on_sample(struct observer *self, const struct outbox *outbox,
                      const struct sample *sample)
{
    (void)self, (void)outbox;
    seen.samples[sample->kind]++;
    if (sample->kind == SAMPLE_IBS_OP)
        ck_assert_int_eq(sample->missed_l1, sample->pc == LOAD_PC);
    else if (sample->kind == SAMPLE_OVERFLOW)
        ck_assert_uint_eq(sample->pc, ADD_PC); /* every hundredth instruction is one */
}

static struct observer observer = { .on_misses = on_misses,
                                    .on_sample = on_sample,
                                    .on_retired = on_retired,
                                    .on_stalls = on_stalls,
                                    .on_executed = on_executed };

static void open_machine(struct harness *harness)
{
    seen = (struct seen){ 0 };
    harness_open(harness, "jaguar");
    harness_set(harness, "page.translation=off l1i.prefetch=off l1d.prefetch=off l2.prefetch=off");
    harness->options.observer = &observer;
}

static void write_loop(struct harness *harness, unsigned first_line)
{
    fprintf(harness->text, "repeat %d stride=%d\nload %u pc=%d\nop pc=%d\nend\n", PASSES, LINE,
            DATA + LINE * first_line, LOAD_PC, ADD_PC);
}

static void assert_saw_one_loop(void)
{
    ck_assert_uint_eq(seen.loads, PASSES);
    ck_assert_uint_eq(seen.adds, PASSES);
    ck_assert_uint_eq(seen.misses[MISS_L1D], PASSES);
    ck_assert_uint_eq(seen.misses[MISS_L2_DATA], PASSES);
}

START_TEST(every_op_miss_and_cycle_is_told_once)
{
    struct harness harness;

    open_machine(&harness);
    harness_set(&harness, "profile.enable=off");
    write_loop(&harness, 0);
    harness_build(&harness, modes[_i]);
    harness_run(&harness);
    assert_saw_one_loop();
    ck_assert_uint_eq(seen.misses[MISS_L1I], 1);
    ck_assert_uint_eq(seen.misses[MISS_L2_OTHER], 1);
    ck_assert_uint_eq(seen.miss_batches, 6); /* 301 records each from the core and the L2 */
    ck_assert_uint_eq(seen.cycles, harness.machine->cores[0]->stats[STAT_cycles]);
    ck_assert_int_eq(seen.stalls[STALL_dram] > 0, modes[_i] != MODE_FUNCTIONAL);
    harness_close(&harness);
}
END_TEST

START_TEST(only_what_is_measured_is_told)
{
    struct harness harness;

    open_machine(&harness);
    harness.options.region = "middle";
    write_loop(&harness, 0);
    fputs("region middle\n", harness.text);
    write_loop(&harness, PASSES);
    fputs("endregion middle\n", harness.text);
    write_loop(&harness, 2 * PASSES);
    seen.next_line = PASSES;
    harness_build(&harness, modes[_i]);
    harness_run(&harness);
    assert_saw_one_loop();
    ck_assert_uint_eq(seen.misses[MISS_L1I], 0);
    harness_close(&harness);
}
END_TEST

START_TEST(a_second_observer_changes_no_row)
{
    struct harness harness;
    uint64_t digest;

    open_machine(&harness);
    write_loop(&harness, 0);
    harness_build(&harness, modes[_i]);
    harness_run(&harness);
    assert_saw_one_loop();
    digest = harness.row_digest;
    harness.options.observer = NULL;
    harness_build(&harness, modes[_i]);
    harness_run(&harness);
    ck_assert_uint_eq(harness.row_digest, digest);
    harness_close(&harness);
}
END_TEST

START_TEST(samples_say_what_was_sampled)
{
    static const char *const events[] = { "instructions/period=100/",
                                          "ibs_op/cnt_ctl=1,period=144/" };
    struct harness harness;

    open_machine(&harness);
    harness_set(&harness, "pmu.skid=0");
    harness.options.events = events;
    harness.options.event_count = ARRAY_LEN(events);
    write_loop(&harness, 0);
    harness_build(&harness, MODE_TIMED);
    harness_run(&harness);
    ck_assert_uint_eq(seen.samples[SAMPLE_OVERFLOW], 2 * PASSES / 100);
    ck_assert_uint_ge(seen.samples[SAMPLE_IBS_OP], 2);
    ck_assert_uint_eq(seen.samples[SAMPLE_IBS_FETCH], 0);
    harness_close(&harness);
}
END_TEST

enum { HITS_WANTED = 3 };

static uint8_t on_lookup(struct line_follower *self, const struct outbox *outbox,
                         const struct line_lookup *lookup, uint8_t watch)
{
    (void)self;
    ck_assert_uint_eq(outbox->unit, 0);
    ck_assert_uint_eq(lookup->address, DATA);
    seen.watched_hits += !lookup->missed;
    return lookup->missed ? HITS_WANTED : watch - 1;
}

static void on_loss(struct line_follower *self, const struct outbox *outbox, uint64_t line)
{
    (void)self;
    ck_assert_uint_eq(line, DATA / LINE);
    seen.losses[outbox->unit]++;
}

/* Core 0 reads a line, loses it to core 1's store, and reads it ten times more. */
START_TEST(a_follower_sees_the_hits_that_it_asks_for)
{
    struct line_follower follower = { .on_lookup = on_lookup, .on_loss = on_loss };
    struct harness harness;

    open_machine(&harness);
    harness_set(&harness, "profile.enable=off");
    harness.options.observer = &(struct observer){ 0 };
    fprintf(
        harness.text,
        "core 0\nload %d\nbarrier read\nbarrier written\nrepeat 10\nload %d dst=r1 src=r1\nend\n"
        "core 1\nbarrier read\nstore %d\nbarrier written\n",
        DATA, DATA, DATA);
    harness_build(&harness, modes[_i]);
    harness.machine->observers.follower = &follower;
    harness_run(&harness);
    ck_assert_uint_eq(seen.losses[0], 1);
    ck_assert_uint_eq(seen.losses[1], 0);
    ck_assert_uint_eq(seen.watched_hits, HITS_WANTED);
    harness_close(&harness);
}
END_TEST

void add_tests(TCase *tests)
{
    add_row_tests(tests, every_op_miss_and_cycle_is_told_once, modes);
    add_row_tests(tests, only_what_is_measured_is_told, modes);
    add_row_tests(tests, a_second_observer_changes_no_row, modes);
    tcase_add_test(tests, samples_say_what_was_sampled);
    add_row_tests(tests, a_follower_sees_the_hits_that_it_asks_for, modes);
}
