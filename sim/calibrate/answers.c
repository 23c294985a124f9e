#include "calibrate/answers.h"

#include "base/bits.h"
#include "base/quantity.h"
#include "base/text.h"
#include "calibrate/model.h"
#include "settings/host.h"
#include "settings/setting_table.h"
#include "settings/settings.h"

#include <inttypes.h>
#include <math.h>

#define STEADY 1.12       /* the most that two halves of the samples may differ by */
#define CLOSE_ENOUGH 1.03 /* a model that is this near keeps its value */
#define CLEAR_GAIN 0.7    /* as does one whose error would not fall to this share */
#define LEAST_STEP 1.4    /* from a curve's first figure to its last */
#define SAME_SIZE 1.55    /* replacement and the placing of pages blur a knee by this much */
#define SAME_WINDOW 1.15
#define OTHER_CLUSTER 4 /* L3 hits, which no load from within the cluster takes as long as */

struct inquiry {
    const struct question *question;
    struct settings *settings;
    struct answer *answer;
    struct error *error;
    size_t setting;
    struct figure figures[MOST_POINTS];
};

static double ratio(double a, double b)
{
    return fmax(a, b) / fmin(a, b);
}

static uint64_t *value_in(struct settings *settings, size_t setting)
{
    return (uint64_t *)settings + setting;
}

static enum status keep(struct inquiry *inquiry, enum verdict verdict)
{
    inquiry->answer->verdict = verdict;
    return STATUS_OK;
}

/* The last point before the curve passes halfway up; -1 if it does not step. */
static int knee_of(const struct inquiry *inquiry, int half)
{
    const struct figure *figures = inquiry->figures;
    double low = figures[0].halves[half];
    double high = figures[inquiry->question->point_count - 1].halves[half];
    int knee = 0;

    if (high < LEAST_STEP * low)
        return -1;
    while (figures[knee + 1].halves[half] < (low + high) / 2)
        knee++;
    return knee;
}

/* Pages fall on a large cache's sets at random, so half of a set that just fits it misses. */
static uint64_t halfway_size(const struct inquiry *inquiry, int knee)
{
    const struct point *points = inquiry->question->points + knee;
    const struct figure *figures = inquiry->figures;
    double low = figure_cycles(figures[0]);
    double high = figure_cycles(figures[inquiry->question->point_count - 1]);
    double before = figure_cycles(figures[knee]), after = figure_cycles(figures[knee + 1]);
    double share = fmin(fmax(((low + high) / 2 - before) / (after - before), 0), 1);

    return points[0].size + (uint64_t)(share * (double)(points[1].size - points[0].size));
}

/* What must have a power of two of sets changes its ways too. */
static void resize(struct settings *settings, uint64_t *value, uint64_t size)
{
    const struct {
        uint64_t *size, *ways, unit;
    } shaped[] = {
        { &settings->l1d_cache.size, &settings->l1d_cache.ways, settings->machine.line },
        { &settings->l2_cache.size, &settings->l2_cache.ways, settings->machine.line },
        { &settings->l3.size, &settings->l3.ways, settings->machine.line },
        { &settings->dtlb.l2_entries, &settings->dtlb.l2_ways, 1 },
    };

    *value = size;
    for (size_t i = 0; i < ARRAY_LEN(shaped); i++)
        if (shaped[i].size == value) {
            struct shown_cache built = buildable_cache(size, *shaped[i].ways, shaped[i].unit);

            *value = built.size;
            *shaped[i].ways = built.ways;
        }
}

/* False if no such machine can be built. */
static bool is_valid(const struct settings *settings, size_t setting)
{
    struct settings copy = *settings;
    struct error ignored;

    return setting_set(&copy, setting_key(setting).text, setting_value(settings, setting).text,
                       &ignored) == STATUS_OK &&
           settings_check(settings, &ignored) == STATUS_OK;
}

static enum status adopt(struct inquiry *inquiry, const struct settings *changed)
{
    if (!is_valid(changed, inquiry->setting))
        return keep(inquiry, VERDICT_UNCLEAR);
    *inquiry->settings = *changed;
    return STATUS_OK;
}

static enum status by_knee(struct inquiry *inquiry)
{
    const struct question *question = inquiry->question;
    const struct point *points = question->points;
    const bool is_window = points->probe.kind == PROBE_WINDOW;
    const bool is_bytes = !is_window && points->probe.spacing == PROBE_LINE;
    const enum quantity unit = points->probe.rest ? QUANTITY_TIME
                               : is_bytes         ? QUANTITY_BYTES
                                                  : QUANTITY_COUNT;
    int even = knee_of(inquiry, 0), odd = knee_of(inquiry, 1), knee;
    struct settings resized = *inquiry->settings;
    uint64_t *value = value_in(&resized, inquiry->setting), size;

    TEXT_APPEND(inquiry->answer->evidence, "cycles for %s:", question->subject);
    for (size_t i = 0; i < question->point_count; i++)
        TEXT_APPEND(inquiry->answer->evidence, " %s=%.0f",
                    quantity_format(unit, points[i].size).text, figure_cycles(inquiry->figures[i]));
    if (even < 0 || odd < 0)
        return keep(inquiry, VERDICT_UNCLEAR);
    if (even > odd + 1 || odd > even + 1)
        return keep(inquiry, VERDICT_UNSTEADY);
    knee = even > odd ? even : odd;
    size = question->is_gradual ? halfway_size(inquiry, knee) : points[knee].size;
    if (ratio((double)size, (double)*value) < (is_window ? SAME_WINDOW : SAME_SIZE))
        return STATUS_OK;
    resize(&resized, value, size);
    return adopt(inquiry, &resized);
}

struct trial {
    uint64_t value;
    double cycles;
};

static enum status try_value(struct inquiry *inquiry, uint64_t value, struct trial *trial)
{
    struct settings settings = *inquiry->settings;

    *value_in(&settings, inquiry->setting) = trial->value = value;
    return model_figure(&settings, &inquiry->question->points->probe, &trial->cycles,
                        inquiry->error);
}

/* As far towards `limit` as the other settings allow. */
static uint64_t furthest(const struct inquiry *inquiry, uint64_t limit)
{
    struct settings settings = *inquiry->settings;
    uint64_t *value = value_in(&settings, inquiry->setting), start = *value;

    for (*value = limit; *value != start && !is_valid(&settings, inquiry->setting);)
        *value += *value < start ? 1 : -1;
    return *value;
}

/* Two trials lie on either side of the host's figure. This brings them to within a step. */
static enum status bisect(struct inquiry *inquiry, double wanted, struct trial *near,
                          struct trial *far)
{
    const uint64_t step = inquiry->question->step;

    for (;;) {
        uint64_t middle = (near->value + far->value) / 2 / step * step;
        struct trial trial;

        if (middle <= min_u64(near->value, far->value))
            return STATUS_OK;
        TRY(try_value(inquiry, middle, &trial));
        *((trial.cycles < wanted) == (near->cycles < wanted) ? near : far) = trial;
    }
}

static enum status by_fit(struct inquiry *inquiry, double wanted)
{
    const struct question *question = inquiry->question;
    uint64_t *value = value_in(inquiry->settings, inquiry->setting);
    struct trial first, near, far;

    TRY(try_value(inquiry, *value, &first));
    near = first;
    if (ratio(near.cycles, wanted) > CLOSE_ENOUGH) {
        bool must_rise = (near.cycles < wanted) != question->is_rate;

        TRY(try_value(inquiry, furthest(inquiry, must_rise ? question->most : question->least),
                      &far));
        if ((far.cycles < wanted) != (near.cycles < wanted)) {
            TRY(bisect(inquiry, wanted, &near, &far));
            near = ratio(far.cycles, wanted) < ratio(near.cycles, wanted) ? far : near;
        } else if (ratio(far.cycles, wanted) <= CLOSE_ENOUGH) {
            near = far;
        } else {
            inquiry->answer->verdict = VERDICT_UNCLEAR;
        }
    }
    if (fabs(near.cycles - wanted) > CLEAR_GAIN * fabs(first.cycles - wanted))
        near = first;
    *value = near.value;
    TEXT_APPEND(inquiry->answer->evidence, ", and %.1f in the model", near.cycles);
    return STATUS_OK;
}

static enum status by_host_page(struct inquiry *inquiry, double cycles)
{
    struct settings *settings = inquiry->settings;
    bool misses = cycles > (double)settings->l1d.latency + (double)settings->dtlb.l2_latency / 2;

    settings->page.host_size = misses ? PAGE_4K : PAGE_2M;
    return STATUS_OK;
}

static enum status by_cluster(struct inquiry *inquiry, double cycles)
{
    struct settings apart = *inquiry->settings;

    if (cycles <= OTHER_CLUSTER * (double)apart.l3.hit_latency)
        return STATUS_OK;
    apart.machine.cores_per_l3 = 1;
    return adopt(inquiry, &apart); /* an L3 for each of many cores may be too many lines */
}

static enum status by_one_figure(struct inquiry *inquiry)
{
    const struct question *question = inquiry->question;
    const double *halves = inquiry->figures->halves;
    double cycles = figure_cycles(*inquiry->figures);

    TEXT_APPEND(inquiry->answer->evidence, "%s takes ", question->subject);
    if (ratio(halves[0], halves[1]) > STEADY) {
        TEXT_APPEND(inquiry->answer->evidence, "%.1f or %.1f cycles", halves[0], halves[1]);
        return keep(inquiry, VERDICT_UNSTEADY);
    }
    TEXT_APPEND(inquiry->answer->evidence, "%.1f cycles", cycles);
    if (question->method == BY_FIT)
        return by_fit(inquiry, cycles);
    if (question->method == BY_CLUSTER)
        return by_cluster(inquiry, cycles);
    if (question->method == BY_HOST_PAGE)
        return by_host_page(inquiry, cycles);
    *value_in(inquiry->settings, inquiry->setting) = (uint64_t)llround(cycles);
    return STATUS_OK;
}

enum status answer_question(const struct question *question, const struct conditions *conditions,
                            struct settings *settings, struct answer *answer, struct error *error)
{
    struct inquiry inquiry = { question, settings, answer, .error = error };

    *answer = (struct answer){ .verdict = VERDICT_MEASURED };
    TRY(setting_find(question->key, &inquiry.setting, error));
    if (question->clusters == (settings->machine.cores_per_l3 == 1 ? ONE_CLUSTER : OWN_CLUSTERS)) {
        TEXT_APPEND(answer->evidence, "%s is rare", question->subject);
        return keep(&inquiry, VERDICT_IDLE);
    }
    for (size_t i = 0; i < question->point_count; i++) {
        inquiry.figures[i] = samples_figure(&question->points[i].samples, conditions,
                                            question->basis, question->least_cycles);
        if (!figure_cycles(inquiry.figures[i])) {
            TEXT_APPEND(answer->evidence, "too few quiet timings of %s", question->subject);
            return keep(&inquiry, VERDICT_BUSY);
        }
    }
    return question->method == BY_KNEE ? by_knee(&inquiry) : by_one_figure(&inquiry);
}
