/* Sampled runs with lengths small enough for short traces. */
#include "coherence_checker.h"
#include "formats/open.h"
#include "random_trace.h"
#include "sampling/plan.h"
#include "stats/tables.h"
#include "unit.h"

static const struct sampling_lengths tiny = {
    .whole = 40, .lead_in = 5, .window = 10, .spacing = 1, .memory = 100, .never_skip = UINT64_MAX
};

static const struct sampling_lengths small = { .whole = 2000,
                                               .lead_in = 200,
                                               .window = 800,
                                               .spacing = 20,
                                               .memory = 10000,
                                               .never_skip = UINT64_MAX };

static uint64_t of_core(const struct harness *harness, unsigned core, unsigned stat)
{
    return monitor_measure(&harness->machine->cores[core]->monitor)[stat];
}

static uint64_t total(const struct harness *harness, unsigned stat)
{
    uint64_t sum = 0;

    for (unsigned i = 0; i < harness->machine->wiring.core_count; i++)
        sum += of_core(harness, i, stat);
    return sum;
}

static void run(struct harness *harness, enum replay_mode mode,
                const struct sampling_lengths *lengths)
{
    harness->options.sampling = lengths;
    harness_build(harness, mode);
    harness_run(harness);
}

#define assert_near(got, want, share) \
    ck_assert_double_eq_tol((double)(got), (double)(want), (share) * (double)(want))

START_TEST(counts_are_exact_and_cycles_add_up)
{
    static const unsigned stats[] = { STAT_instructions, STAT_uops, STAT_loads, STAT_stores,
                                      STAT_branches };
    uint64_t whole[ARRAY_LEN(stats)], causes = 0;
    struct harness harness;

    open_tiny_machine(&harness, (unsigned)_i);
    write_random_trace(harness.text, harness.settings.machine.cores, (uint64_t)_i);
    run(&harness, MODE_TIMED, NULL);
    for (size_t i = 0; i < ARRAY_LEN(stats); i++)
        whole[i] = total(&harness, stats[i]);
    run(&harness, MODE_SAMPLED, &tiny);
    for (size_t i = 0; i < ARRAY_LEN(stats); i++)
        ck_assert_uint_eq(total(&harness, stats[i]), whole[i]);
    for (unsigned stat = STAT_cycles_retiring; stat <= STAT_cycles_memory; stat++)
        causes += total(&harness, stat);
    ck_assert_uint_eq(total(&harness, STAT_cycles), causes);
    ck_assert_uint_eq(total(&harness, STAT_l1d_lookups),
                      total(&harness, STAT_l1d_hits) + total(&harness, STAT_l1d_misses) +
                          total(&harness, STAT_l1d_joins) + total(&harness, STAT_l1d_upgrades));
    ck_assert_pstr_eq(find_incoherence(harness.machine), NULL);
    harness_close(&harness);
}
END_TEST

/* Filling and emptying the pipeline would add 2%. */
START_TEST(the_edges_of_a_window_are_not_measured)
{
    struct harness harness;

    harness_open(&harness, _i ? "zen3" : "jaguar");
    fputs("repeat 300000\nop src=r1 dst=r1\nend\n", harness.text);
    run(&harness, MODE_SAMPLED, &small);
    ck_assert_uint_lt(harness.machine->cores[0]->stats[STAT_cycles], 100000);
    assert_near(total(&harness, STAT_cycles), 300000, 0.002);
    assert_near(harness.outcome.cycles, 300000, 0.002);
    harness_close(&harness);
}
END_TEST

/* With equal turns the two would end together, after 300,000 cycles. */
START_TEST(a_slow_thread_outlasts_a_fast_one)
{
    struct harness harness;

    harness_open(&harness, "jaguar");
    harness_set(&harness, "op.mul.latency=3");
    fputs("core 0\nrepeat 200000\nop src=r1 dst=r1\nend\n"
          "core 1\nrepeat 200000\nop class=mul src=r1 dst=r1\nend\n",
          harness.text);
    run(&harness, MODE_SAMPLED, &small);
    assert_near(of_core(&harness, 0, STAT_cycles), 200000, 0.03);
    assert_near(of_core(&harness, 1, STAT_cycles), 600000, 0.03);
    assert_near(harness.outcome.cycles, 600000, 0.03);
    harness_close(&harness);
}
END_TEST

/* Two threads share a core for 600,000 cycles, in slices of 16,000. */
START_TEST(slices_go_on_across_the_windows)
{
    struct harness harness;

    harness_open(&harness, "jaguar");
    harness_set(&harness, "cores=1 cores_per_l2=1 sched.slice=10us");
    fputs("thread 0\nrepeat 300000\nop src=r1 dst=r1\nend\n"
          "thread 1\nrepeat 300000\nop src=r1 dst=r1\nend\n",
          harness.text);
    run(&harness, MODE_SAMPLED, &small);
    assert_near(monitor_measure(&harness.machine->scheduler.monitor)[STAT_preemptions], 37, 0.1);
    assert_near(harness.outcome.cycles, 600000, 0.02);
    harness_close(&harness);
}
END_TEST

/* In turns of 100 instructions the line moves 4,000 times. With timing it moves far more often. */
START_TEST(misses_that_timing_adds_are_estimated)
{
    struct harness harness;
    uint64_t misses;

    harness_open(&harness, "jaguar");
    fputs("repeat 20000\ncore 0\nrmw 0x1000\nrepeat 9\nop class=mul src=r1 dst=r1\nend\n"
          "core 1\nrmw 0x1008\nrepeat 9\nop class=mul src=r1 dst=r1\nend\nend\n",
          harness.text);
    run(&harness, MODE_TIMED, NULL);
    misses = total(&harness, STAT_l1d_misses);
    ck_assert_uint_gt(misses, 8000);
    run(&harness, MODE_SAMPLED, &(struct sampling_lengths){ 1000, 400, 400, 1, 0, 0, UINT64_MAX });
    assert_near(total(&harness, STAT_l1d_misses), misses, 0.2);
    harness_close(&harness);
}
END_TEST

/*
 * Most windows miss the burst, whose square roots and prefetches then give more weight to those
 * that met a division or a miss. That is no sign that timing adds to either.
 */
START_TEST(weights_do_not_overrule_what_was_counted)
{
    struct harness harness;

    harness_open(&harness, "jaguar");
    fputs("repeat 100 stride=8256\nrepeat 3000\nop\nend\n"
          "op class=div64\nload 0x10000000 pc=0x100\nend\n"
          "repeat 100 stride=64\nload 0x100000 pc=0x200\nop class=fsqrt\nend\n"
          "repeat 9000\nop\nend\n",
          harness.text);
    harness.options.seed = (uint64_t)_i;
    run(&harness, MODE_SAMPLED,
        &(struct sampling_lengths){ 2000, 100, 300, 1, 0, 10000, UINT64_MAX });
    ck_assert_uint_eq(total(&harness, uops_stat(CLASS_DIV64)), 100);
    ck_assert_uint_eq(total(&harness, STAT_l1d_misses),
                      harness.machine->cores[0]->stats[STAT_l1d_misses]);
    harness_close(&harness);
}
END_TEST

/* A stream outruns the L2's prefetches only if there is time, and its lines then come from DRAM. */
START_TEST(the_sources_of_fills_add_up)
{
    struct harness harness;
    uint64_t counted;

    harness_open(&harness, "jaguar");
    fputs("repeat 40000 stride=64\nload 0x100000 pc=0x100\nrepeat 4\nop\nend\nend\n", harness.text);
    run(&harness, MODE_FUNCTIONAL, NULL);
    counted = total(&harness, STAT_l1d_from_dram);
    run(&harness, MODE_SAMPLED, &small);
    ck_assert_uint_gt(total(&harness, STAT_l1d_from_dram), 2 * counted);
    assert_near(total(&harness, STAT_l1d_from_l2) + total(&harness, STAT_l1d_from_dram), 40000,
                0.001);
    harness_close(&harness);
}
END_TEST

/* It may start in a gap, a lead-in, a window or the timed start of a region. */
START_TEST(the_first_work_of_the_gpu_counts_once)
{
    struct harness harness;
    uint64_t cycles;

    harness_open(&harness, "jaguar");
    fprintf(harness.text,
            "repeat %d\nop src=r1 dst=r1\nend\n%s"
            "gpu write 0x20000 210.0 200.0 10.0 200.0 10.0 20.0\n"
            "gpu write 0x10000 0x79000002 0 0x01ff01ff 0 0x78080003 8 0x20000 0x20017 0\n"
            "gpu write 0x10024 0x78090001 0x04850000 0x11230000 0x7b003c04 3 0 1 0 0 0x05000000\n"
            "gpu exec 0x10000\ngpu wait\nop\n",
            20000 + 500 * _i, _i ? "" : "region draw\nop\n");
    run(&harness, MODE_TIMED, NULL);
    cycles = harness.outcome.cycles;
    ck_assert_uint_gt(cycles, 40000);
    run(&harness, MODE_SAMPLED, &small);
    assert_near(harness.outcome.cycles, cycles, 0.01);
    harness_close(&harness);
}
END_TEST

START_TEST(what_is_counted_stands_for_what_is_skipped)
{
    struct sampling_lengths lengths = small;
    struct harness harness;

    lengths.never_skip = 50000;
    harness_open(&harness, "jaguar");
    fputs("repeat 500000\nop src=r1 dst=r1\nop src=r1 dst=r1\nload 0x1000\nend\n", harness.text);
    run(&harness, MODE_SAMPLED, &lengths);
    ck_assert_uint_lt(harness.machine->cores[0]->stats[STAT_instructions], 500000);
    ck_assert_uint_eq(harness.outcome.instructions, 1500000);
    assert_near(total(&harness, STAT_loads), 500000, 0.001);
    assert_near(total(&harness, STAT_cycles), 1000000, 0.005);
    harness_close(&harness);
}
END_TEST

static enum status open_again(void *context, uint32_t process, struct trace **trace,
                              struct error *error)
{
    (void)process;
    return trace_open(((struct harness *)context)->path, &(struct trace_options){ 0 }, trace,
                      error);
}

static void allow_cuts(struct harness *harness)
{
    harness->options.may_be_cut = true;
    harness->options.reopen = open_again;
    harness->options.context = harness;
}

/* The region is the whole run, so it finds no line, and leaves those that the run does. */
START_TEST(a_region_inherits_no_prefetches_from_its_own_pauses)
{
    struct harness harness;
    const uint64_t *sums;

    harness_open(&harness, "jaguar");
    fputs("region all\nrepeat 100000 stride=64\nload 0x100000 pc=0x100\nend\nendregion all\n",
          harness.text);
    run(&harness, MODE_SAMPLED, &small);
    sums = harness.machine->cores[0]->monitor.regions[0].sums;
    ck_assert_uint_gt(sums[STAT_l1d_prefetches], 10000);
    ck_assert_uint_eq(sums[STAT_l1d_prefetch_inherited], 0);
    ck_assert_uint_eq(sums[STAT_l1d_prefetch_resident],
                      harness.machine->cores[0]->stats[STAT_l1d_prefetch_resident]);
    harness_close(&harness);
}
END_TEST

/* 12 parts of 50,000 instructions. The 100 lines miss once, since each part warms its caches. */
START_TEST(parts_add_up_alike_on_any_number_of_host_threads)
{
    struct harness harness;
    uint64_t digest = 0;

    harness_open(&harness, "textbook");
    fputs("repeat 1500\nregion loads\nrepeat 100 stride=64\nload 0x10000 pc=0x100\nend\n"
          "endregion loads\nrepeat 300\nop pc=0x104 src=r1 dst=r1\nend\nend\n",
          harness.text);
    run(&harness, MODE_TIMED, NULL);
    const uint64_t cycles = total(&harness, STAT_cycles);

    allow_cuts(&harness);
    for (harness.options.jobs = 1; harness.options.jobs <= 5; harness.options.jobs += 2) {
        run(&harness, MODE_SAMPLED, &small);
        ck_assert_uint_eq(harness.machine->cores[0]->stats[STAT_instructions], 0);
        ck_assert_uint_eq(harness.outcome.instructions, 600000);
        ck_assert_uint_eq(harness.machine->cores[0]->monitor.regions[0].sums[STAT_loads], 150000);
        ck_assert_uint_eq(total(&harness, STAT_l1d_misses), 100);
        assert_near(total(&harness, STAT_cycles), cycles, 0.02);
        ck_assert_uint_eq(harness.row_digest, digest ? digest : harness.row_digest);
        digest = harness.row_digest;
    }
    harness_close(&harness);
}
END_TEST

/* The rows of `estimates`, for the cores' statistics. */
static struct bounds {
    uint64_t low, high;
    bool is_stored;
} bounds[CORE_STAT_COUNT];

static void note_bounds(struct sink *sink, const struct table *table, const struct value *row)
{
    (void)sink;
    for (unsigned stat = 0; table == &estimates_table && stat < CORE_STAT_COUNT; stat++)
        if (!strcmp(row[0].text, core_stat_set.stats[stat].name))
            bounds[stat] = (struct bounds){ row[2].integer, row[3].integer, true };
}

static void run_for_bounds(struct harness *harness, const struct sampling_lengths *lengths)
{
    memset(bounds, 0, sizeof bounds);
    harness->sink.add_row = note_bounds;
    run(harness, MODE_SAMPLED, lengths);
}

#define assert_within_bounds(stat, truth)            \
    do {                                             \
        ck_assert_uint_le(bounds[stat].low, truth);  \
        ck_assert_uint_ge(bounds[stat].high, truth); \
    } while (0)

/* The 200 lines come round every 40,000 instructions, and a part is warmed by only 10,000. */
START_TEST(intervals_allow_for_the_cold_caches_of_parts)
{
    struct harness harness;

    harness_open(&harness, "textbook");
    fputs("repeat 10\nrepeat 200 stride=64\nload 0x10000 pc=0x100\n"
          "repeat 199\nop pc=0x104\nend\nend\nend\n",
          harness.text);
    allow_cuts(&harness);
    harness.options.jobs = 1;
    run_for_bounds(&harness, &small);
    ck_assert_uint_gt(total(&harness, STAT_l1d_misses), 1000);
    assert_within_bounds(STAT_l1d_misses, 200);
    ck_assert(!bounds[STAT_loads].is_stored);
    harness_close(&harness);
}
END_TEST

START_TEST(a_count_without_an_interval_is_exact)
{
    uint64_t timed[CORE_STAT_COUNT];
    struct harness harness;

    open_tiny_machine(&harness, (unsigned)_i);
    write_random_trace(harness.text, _i % 2 ? 1 : harness.settings.machine.cores, (uint64_t)_i);
    run(&harness, MODE_TIMED, NULL);
    for (unsigned stat = 0; stat < CORE_STAT_COUNT; stat++)
        timed[stat] = total(&harness, stat);
    run_for_bounds(&harness, &tiny);
    const bool was_sampled = bounds[STAT_cycles].low < bounds[STAT_cycles].high;

    for (unsigned stat = 0; was_sampled && stat < CORE_STAT_COUNT; stat++) {
        const struct stat_info *info = &core_stat_set.stats[stat];
        unsigned has = harness.machine->cores[0]->monitor.has;

        if (stat_is_stored(info->needs, has) && !why_not_modelled(info->needs, has) &&
            bounds[stat].low == bounds[stat].high)
            ck_assert_msg(total(&harness, stat) == timed[stat], "%s is not exact", info->name);
    }
    ck_assert(!bounds[STAT_loads].is_stored && !bounds[STAT_l1d_accesses].is_stored);
    ck_assert(harness.machine->workload.thread_count > 1 || !bounds[STAT_branch_misses].is_stored);
    harness_close(&harness);
}
END_TEST

/* Warming looks up both accesses of each turn, and a timed core only the store. */
START_TEST(loads_that_stores_forward_to_make_no_look_ups)
{
    struct harness harness;

    harness_open(&harness, "jaguar");
    fputs("repeat 150000\nstore 0x1000 pc=0x100 data=r1\nload 0x1000 pc=0x104 dst=r1\nend\n",
          harness.text);
    run_for_bounds(
        &harness,
        &(struct sampling_lengths){
            .whole = 2000, .lead_in = 100, .window = 400, .spacing = 1, .never_skip = UINT64_MAX });
    assert_near(total(&harness, STAT_l1d_lookups), 150000, 0.01);
    assert_within_bounds(STAT_l1d_lookups, 150000);
    harness_close(&harness);
}
END_TEST

START_TEST(a_stall_that_no_window_met_has_an_interval)
{
    struct harness harness;
    uint64_t truth;

    harness_open(&harness, "jaguar");
    fputs("repeat 100000\nop\nend\nop class=div\nrepeat 100000\nop\nend\n", harness.text);
    run(&harness, MODE_TIMED, NULL);
    truth = total(&harness, STAT_divider_cycles);
    ck_assert_uint_gt(truth, 0);
    run_for_bounds(&harness, &small);
    ck_assert_uint_eq(total(&harness, STAT_divider_cycles), 0);
    assert_within_bounds(STAT_divider_cycles, truth);
    harness_close(&harness);
}
END_TEST

/* From docs/sampling.md: 30 times the root of the age, and at least a 400th of it. */
static const struct {
    uint64_t age, weight, period;
} periods[] = {
    { 0, 1, 40000 },
    { 100000000, 1, 300000 },
    { 1600000000, 1, 4000000 },
    { 1600000000, 4, 1000000 },
};

START_TEST(periods_grow_with_the_run)
{
    enum { DRAWS = 4000 };
    struct random random = { 1 };
    struct sampling_lengths lengths;
    struct harness harness;
    uint64_t sum = 0;

    harness_open(&harness, "jaguar");
    lengths = usual_lengths(&harness.settings);
    for (unsigned i = 0; i < DRAWS; i++) {
        struct period period =
            plan_period(&lengths, periods[_i].age, 1, periods[_i].weight, &random);

        sum += period_length(&period);
    }
    assert_near(sum, DRAWS * periods[_i].period, 0.02);
    harness_close(&harness);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, counts_are_exact_and_cycles_add_up, 0, seed_count());
    tcase_add_loop_test(tests, the_edges_of_a_window_are_not_measured, 0, 2);
    tcase_add_test(tests, a_slow_thread_outlasts_a_fast_one);
    tcase_add_test(tests, slices_go_on_across_the_windows);
    tcase_add_test(tests, misses_that_timing_adds_are_estimated);
    tcase_add_loop_test(tests, weights_do_not_overrule_what_was_counted, 0, 4);
    tcase_add_test(tests, the_sources_of_fills_add_up);
    tcase_add_loop_test(tests, the_first_work_of_the_gpu_counts_once, 0, 12);
    tcase_add_test(tests, what_is_counted_stands_for_what_is_skipped);
    tcase_add_test(tests, a_region_inherits_no_prefetches_from_its_own_pauses);
    tcase_add_test(tests, parts_add_up_alike_on_any_number_of_host_threads);
    tcase_add_test(tests, intervals_allow_for_the_cold_caches_of_parts);
    tcase_add_loop_test(tests, a_count_without_an_interval_is_exact, 0, seed_count());
    tcase_add_test(tests, loads_that_stores_forward_to_make_no_look_ups);
    tcase_add_test(tests, a_stall_that_no_window_met_has_an_interval);
    add_row_tests(tests, periods_grow_with_the_run, periods);
}
