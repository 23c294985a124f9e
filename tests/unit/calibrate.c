/* Calibration's analysis, fed with made-up samples and with curves recorded on a Zen 3. No timing.
 */
#include "calibrate/machine_file.h"
#include "settings/presets.h"
#include "settings/setting_table.h"
#include "settings/settings.h"
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

#define HERTZ 3e9
#define AMD "AuthenticAMD"
#define INTEL "GenuineIntel"

enum { ROUNDS = 40, WIDTH = 6, QUIET_WIDTH = 5, SHARED_WIDTH = 3 };

static struct calibration host;
static struct pool pool;
static struct error error;

static void start(void)
{
    host = (struct calibration){ .preset = "zen3",
                                 .cpu_share = 1,
                                 .bypasses_stores = true,
                                 .conditions = { HERTZ, QUIET_WIDTH, 0 } };
    assert_ok(settings_load(&host.base, "zen3", &error), error);
    assert_ok(settings_assign(&host.base, "page.nested=on", &error), error);
    host.settings = host.base;
    host.settings.machine.clock = (uint64_t)HERTZ;
    questions_plan(&host.questions, &host.settings, (struct means){ true, true, true }, &pool);
}

static void finish(void)
{
    pool_free(&pool);
}

static struct question *question_for(const char *key)
{
    for (size_t i = 0; i < host.questions.count; i++)
        if (!strcmp(host.questions.items[i].key, key))
            return &host.questions.items[i];
    ck_abort_msg("nothing asks for %s", key);
}

static void add_sample(struct point *point, double cycles, double width)
{
    point->samples.items[point->samples.count++] = (struct sample){ cycles / HERTZ, HERTZ, width };
}

static void add_curve(const char *key, const double *cycles)
{
    struct question *question = question_for(key);

    for (size_t i = 0; i < question->point_count; i++)
        for (int round = 0; round < ROUNDS; round++)
            add_sample(&question->points[i], cycles[i], WIDTH);
}

static enum verdict answer(const char *key)
{
    struct question *question = question_for(key);
    struct answer *given = &host.answers[question - host.questions.items];

    assert_ok(answer_question(question, &host.conditions, &host.settings, given, &error), error);
    return given->verdict;
}

static size_t setting_of(const char *key)
{
    size_t setting;

    assert_ok(setting_find(key, &setting, &error), error);
    return setting;
}

#define assert_value(key, want) \
    ck_assert_str_eq(setting_value(&host.settings, setting_of(key)).text, want)

static const struct {
    struct host_facts facts;
    const char *preset;
} processors[] = {
    { { AMD, 0x16, 0x00, .is_virtual = false }, "kabini" },
    { { AMD, 0x17, 0x31, .is_virtual = false }, "zen2" },      /* Rome */
    { { AMD, 0x19, 0x01, .is_virtual = true }, "zen3" },       /* Milan */
    { { AMD, 0x19, 0x50, .is_virtual = false }, "zen3" },      /* Cezanne */
    { { AMD, 0x19, 0x11, .is_virtual = false }, "zen4" },      /* Genoa */
    { { AMD, 0x19, 0x61, .is_virtual = false }, "zen4" },      /* Raphael */
    { { AMD, 0x1a, 0x02, .is_virtual = false }, "zen5" },      /* Turin */
    { { INTEL, 6, 0x55, .is_virtual = false }, "skylake" },    /* Skylake-SP */
    { { INTEL, 6, 0x8f, .is_virtual = false }, "goldencove" }, /* Sapphire Rapids */
    { { INTEL, 6, 0xbe, .is_virtual = false }, NULL },         /* an Atom, the N100 */
    { { AMD, 0x15, 0x02, .is_virtual = false }, NULL },        /* Piledriver */
    { { "", 0, 0, .is_virtual = false }, NULL },
};

START_TEST(a_processor_gets_its_preset_or_a_list_of_them)
{
    const char *name = NULL, *want = processors[_i].preset;
    enum status status = host_nearest_preset(&processors[_i].facts, &name, &error);

    if (want) {
        ck_assert(!find_preset(want) || !strcmp(name, want));
        return;
    }
    ck_assert_int_eq(status, STATUS_BAD_INPUT);
    assert_contains(error.message, "the presets are jaguar, ");
}
END_TEST

START_TEST(the_host_lends_its_caches_as_far_as_they_can_be_built)
{
    const struct host_facts facts = { .caches = { [SHOWN_L1D] = { 48 * KIB, 12, 2 },
                                                  [SHOWN_L1I] = { 1024 * MIB, 8, 2 },
                                                  [SHOWN_L2] = { 1280 * KIB, 10, 2 },
                                                  [SHOWN_L3] = { 36608 * KIB, 11, 52 } } };

    host_take_caches(&facts, &host.settings);
    assert_value("l1d.size", "48K");
    assert_value("l1d.ways", "12");
    assert_value("l1i.size", "32K");
    assert_value("l2.size", "1280K");
    assert_value("l2.ways", "10");
    assert_value("l3.size", "36M");
    assert_value("l3.ways", "9");
}
END_TEST

static const struct {
    const char *key;
    double cycles[MOST_POINTS];
    enum verdict verdict;
    const char *value;
} curves[] = {
    /* As recorded. */
    { "l1d.size", { 4, 4, 4, 4.3, 11.9, 12, 12, 12.1 }, VERDICT_MEASURED, "32K" },
    { "l2.size", { 12.6, 13, 21, 27, 33, 39, 49, 59 }, VERDICT_MEASURED, "512K" },
    { "dtlb.l2_entries", { 20, 20, 21, 30, 53, 75, 100, 121 }, VERDICT_MEASURED, "2048" },
    { "core.window", { 430, 440, 455, 473, 486, 833, 838, 860, 914 }, VERDICT_MEASURED, "256" },
    /* Neighbours that take most of the L3, and cores that are not what CPUID says. */
    { "l3.size", { 54, 56, 90, 380, 470, 500, 520, 520, 530 }, VERDICT_MEASURED, "7680K" },
    { "l1d.size", { 4, 4, 4, 4, 4, 4, 4.2, 14 }, VERDICT_MEASURED, "64K" },
    { "dtlb.entries", { 4, 4, 11, 11, 11, 11, 11, 11 }, VERDICT_MEASURED, "32" },
    { "core.window", { 430, 440, 455, 460, 470, 480, 490, 860, 914 }, VERDICT_MEASURED, "320" },
    { "core.window", { 430, 435, 440, 445, 450, 455, 460, 470, 490 }, VERDICT_UNCLEAR, "256" },
    /* A chain's time is its latency, and a chase's that of its level and of the TLBs. */
    { "op.fadd.latency", { 5.02 }, VERDICT_MEASURED, "5" },
    { "op.fdiv.busy", { 2.03 }, VERDICT_MEASURED, "4" }, /* on each of two dividers */
    { "l1d.latency", { 5.01 }, VERDICT_MEASURED, "5" },
    { "l2.latency", { 16.2 }, VERDICT_MEASURED, "16" },
    { "dtlb.l2_latency", { 13 }, VERDICT_MEASURED, "9" },
    { "l1d.latency", { 40 }, VERDICT_UNCLEAR, "4" },
    /* 64 bytes in 24 cycles of 3 GHz. */
    { "nb.write_bandwidth", { 24 }, VERDICT_MEASURED, "8GB/s" },
    { "page.host_size", { 4.1 }, VERDICT_MEASURED, "2M" },
    { "page.host_size", { 11 }, VERDICT_MEASURED, "4K" },
    { "op.fdivss.latency", { 10.52 }, VERDICT_MEASURED, "10" },
    { "kernel.syscall", { 1331.2 }, VERDICT_MEASURED, "1331" },
};

START_TEST(figures_become_settings)
{
    add_curve(curves[_i].key, curves[_i].cycles);
    ck_assert_int_eq(answer(curves[_i].key), curves[_i].verdict);
    assert_value(curves[_i].key, curves[_i].value);
    assert_ok(settings_check(&host.settings, &error), error);
}
END_TEST

/* 60 cycles more at 3 GHz are 20 ns. */
START_TEST(slower_memory_is_that_much_more_latency)
{
    uint64_t latencies[2];

    for (int i = 0; i < 2; i++) {
        question_for("mem.latency")->points->samples.count = 0;
        add_curve("mem.latency", (double[]){ 600 + 60 * i });
        ck_assert_int_eq(answer("mem.latency"), VERDICT_MEASURED);
        latencies[i] = host.settings.mem.latency;
    }
    ck_assert_double_eq_tol((double)(latencies[1] - latencies[0]), 20 * NS, 2 * NS);
}
END_TEST

/* Eight L3s of 32M are all the lines that one level may have. */
START_TEST(cpus_that_lie_apart_get_an_l3_each_if_that_can_be_built)
{
    host.settings.machine.cores = 8 + (uint64_t)_i;
    questions_plan(&host.questions, &host.settings, (struct means){ true, false, true }, &pool);
    add_curve("cores_per_l3", (double[]){ 400 });
    ck_assert_int_eq(answer("cores_per_l3"), _i ? VERDICT_UNCLEAR : VERDICT_MEASURED);
    assert_value("cores_per_l3", _i ? "8" : "1");
    assert_ok(settings_check(&host.settings, &error), error);
}
END_TEST

/* Both were seen on one virtual machine, whose guest is told that its CPUs share an L3. */
START_TEST(cpus_that_are_mostly_apart_get_an_l3_each)
{
    const bool are_apart = _i;
    const char *const keys[] = { "cores_per_l3", "l3.forward_latency", "nb.latency" };

    questions_plan(&host.questions, &host.settings, (struct means){ .has_near_core = true }, &pool);
    for (size_t key = 0; key < ARRAY_LEN(keys); key++)
        for (int round = 0; round < ROUNDS; round++)
            add_sample(question_for(keys[key])->points, (round % 5 != 0) == are_apart ? 425 : 100,
                       WIDTH);
    ck_assert_int_eq(answer("cores_per_l3"), VERDICT_MEASURED);
    assert_value("cores_per_l3", are_apart ? "1" : "8");
    ck_assert_int_eq(answer("l3.forward_latency"), are_apart ? VERDICT_IDLE : VERDICT_MEASURED);
    ck_assert_int_eq(answer("nb.latency"), are_apart ? VERDICT_MEASURED : VERDICT_IDLE);
    assert_ok(settings_check(&host.settings, &error), error);
}
END_TEST

START_TEST(every_question_is_of_a_setting)
{
    ck_assert_uint_gt(host.questions.count, 30);
    for (size_t i = 0; i < host.questions.count; i++)
        ck_assert_int_eq(answer(host.questions.items[i].key), VERDICT_BUSY);
}
END_TEST

START_TEST(samples_with_a_busy_sibling_are_left_out)
{
    struct point *point = question_for("kernel.syscall")->points;
    const struct samples *all = &point->samples;

    for (int round = 0; round < 100; round++)
        add_sample(point, round < 80 ? 900 : 500, round < 80 ? SHARED_WIDTH : WIDTH);
    host.conditions = samples_conditions(&all, 1, WIDTH);
    ck_assert_double_eq_tol(host.conditions.busy_share, 0.8, 1e-9);
    ck_assert_int_eq(answer("kernel.syscall"), VERDICT_MEASURED);
    assert_value("kernel.syscall", "500");

    point->samples.count = 80;
    host.conditions = samples_conditions(&all, 1, WIDTH);
    ck_assert_double_eq(host.conditions.busy_share, 1);
    ck_assert_int_eq(answer("kernel.syscall"), VERDICT_BUSY);
}
END_TEST

static void write_and_load(char *text, size_t size, struct settings *loaded)
{
    FILE *file = tmpfile();
    char path[32];

    calibration_write_file(&host, file);
    rewind(file);
    text[fread(text, 1, size - 1, file)] = '\0';
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    assert_ok(settings_load(loaded, path, &error), error);
    fclose(file);
}

START_TEST(the_file_has_what_was_measured_and_keeps_what_was_unsteady)
{
    static char text[16384];
    struct settings loaded;

    for (int round = 0; round < ROUNDS; round++)
        add_sample(question_for("l2.latency")->points, round % 2 ? 20 : 30, WIDTH);
    add_curve("l3.size", (double[]){ 54, 56, 90, 380, 470, 500, 520, 520, 530 });
    for (size_t i = 0; i < host.questions.count; i++)
        answer(host.questions.items[i].key);
    host.conditions.busy_share = 0.5;
    write_and_load(text, sizeof text, &loaded);
    assert_contains(text, "# l2.latency = 12 ");
    assert_contains(text,
                    "kept, as the timings were unsteady: a load from the L2 takes 30.0 or 20.0");
    assert_contains(text, "The host is busy");
    ck_assert_uint_eq(loaded.l3.size, 7680 * KIB);
    ck_assert_uint_eq(loaded.l3.ways, 15);
    ck_assert_uint_eq(loaded.machine.clock, 3000 * MHZ);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start, finish);
    add_row_tests(tests, a_processor_gets_its_preset_or_a_list_of_them, processors);
    tcase_add_test(tests, the_host_lends_its_caches_as_far_as_they_can_be_built);
    add_row_tests(tests, figures_become_settings, curves);
    tcase_add_test(tests, slower_memory_is_that_much_more_latency);
    tcase_add_loop_test(tests, cpus_that_lie_apart_get_an_l3_each_if_that_can_be_built, 0, 2);
    tcase_add_loop_test(tests, cpus_that_are_mostly_apart_get_an_l3_each, 0, 2);
    tcase_add_test(tests, every_question_is_of_a_setting);
    tcase_add_test(tests, samples_with_a_busy_sibling_are_left_out);
    tcase_add_test(tests, the_file_has_what_was_measured_and_keeps_what_was_unsteady);
}
