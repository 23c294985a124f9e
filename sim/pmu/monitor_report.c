/* Turns what a monitor has measured into rows. */
#include "pmu/monitor.h"
#include "stats/tables.h"

#include <string.h>

struct reading {
    struct value value;
    const char *note;
};

static const uint64_t *sums_of(const struct monitor *monitor, const uint64_t *values,
                               unsigned tally)
{
    return values + monitor->set->count + (size_t)tally * TALLY_SUMS;
}

/* Once the trace has a bank, the default events go, and so does an event that it asks for anew. */
static bool is_reported(const struct monitor *monitor, const struct tally *tally)
{
    if (tally->origin == TALLY_DEFAULT)
        return !tally->bank->taken_over && !tally->bank->drops_defaults;
    if (tally->origin == TALLY_TRACE || !tally->bank->taken_over)
        return true;
    for (const struct tally *other = tally + 1; other < monitor->tallies + monitor->tally_count;
         other++)
        if (other->bank == tally->bank && !strcmp(other->name.text, tally->name.text))
            return false;
    return true;
}

void monitor_drop_defaults(struct monitor *monitor, const struct monitor *other)
{
    for (const struct bank *bank = other->banks; bank < other->banks + other->bank_count; bank++)
        if (bank->taken_over && monitor_bank(monitor, bank->type))
            monitor_bank(monitor, bank->type)->drops_defaults = true;
}

static const char *why_tally_is_unknown(const struct tally *tally)
{
    return tally->unmodelled ? tally->unmodelled : bank_why_unknown(tally->bank, tally->needs);
}

static struct reading read_tally(const struct monitor *monitor, const struct tally *tally,
                                 const uint64_t *sums)
{
    uint64_t raw = sums[TALLY_RAW], enabled = sums[TALLY_ENABLED], running = sums[TALLY_RUNNING];
    struct reading reading = { .note = why_tally_is_unknown(tally) };

    if (reading.note)
        return reading;
    if (tally->origin == TALLY_TRACE)
        return (struct reading){ integer_value(raw), "programmed by the trace" };
    if (tally->bank->taken_over)
        reading.note = "not counted: the trace took the bank over";
    else if (!(monitor->has & TIMING) && !tally->ever_ran && !tally->twin)
        reading.note = "not counted: no counter was free, and functional mode cannot multiplex";
    else if (enabled && !running)
        reading.note = "not counted: its turn on a counter never came, for pinned events or a long "
                       "pmu.mux_interval";
    else if (running < enabled)
        reading.value = integer_value((uint64_t)((double)raw * (double)enabled / (double)running));
    else
        reading.value = integer_value(raw);
    return reading;
}

static void add_row(const struct monitor *monitor, const struct table *table,
                    const struct value *row)
{
    monitor->measurement->sink->add_row(monitor->measurement->sink, table, row);
}

/* `intervals` and `regions` have the same shape. */
static void add_part(const struct monitor *monitor, const struct table *table, struct value part,
                     const char *pmu, const char *name, struct value value)
{
    add_row(monitor, table,
            (struct value[]){ part, text_value(monitor->name), text_value(pmu), text_value(name),
                              value });
}

void monitor_report_change(struct monitor *monitor, const uint64_t *values)
{
    uint64_t *change = monitor->interval_base;
    struct value interval = integer_value(monitor->interval_index++);

    for (size_t i = 0; i < monitor_width(monitor); i++)
        change[i] = values[i] - change[i];
    for (unsigned i = 0; i < monitor->set->count; i++)
        if (change[i] && !(monitor->set->stats[i].needs & UNLISTED))
            add_part(monitor, &interval_values_table, interval, NULL, monitor->set->stats[i].name,
                     integer_value(change[i]));
    for (unsigned i = 0; i < monitor->tally_count; i++) {
        const struct tally *tally = &monitor->tallies[i];
        const uint64_t *sums = sums_of(monitor, change, i);
        bool is_counted = sums[TALLY_RAW] || sums[TALLY_RUNNING] || !sums[TALLY_ENABLED];

        if ((sums[TALLY_RAW] || !is_counted) && is_reported(monitor, tally))
            add_part(monitor, &interval_values_table, interval, tally->bank->type->name,
                     tally->name.text, integer_or_null(is_counted, sums[TALLY_RAW]));
    }
}

void monitor_report_interval(struct monitor *monitor)
{
    const uint64_t *values = monitor_measure(monitor);

    monitor_report_change(monitor, values);
    memcpy(monitor->interval_base, values, monitor_width(monitor) * sizeof *values);
    if (monitor_is_measuring(monitor))
        monitor_carry_levels(monitor, monitor->interval_base, -1);
}

/* `region` is NULL for the whole run. */
static void report_stats(const struct monitor *monitor, const char *region, const uint64_t *values)
{
    for (unsigned i = 0; i < monitor->set->count; i++) {
        const struct stat_info *stat = &monitor->set->stats[i];
        const char *note = why_not_modelled(stat->needs, monitor->has);
        struct value value = integer_or_null(!note, values[i]);

        if (!stat_is_stored(stat->needs, monitor->has))
            continue;
        if (region)
            add_part(monitor, &regions_table, text_value(region), NULL, stat->name, value);
        else
            add_row(monitor, &stats_table,
                    (struct value[]){ text_value(monitor->name), text_value(stat->name), value,
                                      text_value(note) });
    }
}

static void report_tallies(const struct monitor *monitor, const char *region,
                           const uint64_t *values)
{
    bool timed = monitor->has & TIMING;

    for (unsigned i = 0; i < monitor->tally_count; i++) {
        const struct tally *tally = &monitor->tallies[i];
        const uint64_t *sums = sums_of(monitor, values, i);
        struct reading reading = read_tally(monitor, tally, sums);

        if (!is_reported(monitor, tally))
            continue;
        if (timed && (region || monitor->measurement->gated) && values[0] &&
            tally->origin == TALLY_TRACE && !sums[TALLY_RUNNING] && !sums[TALLY_RAW])
            reading = (struct reading){ .note = "not counted: it was not selected in the region" };
        if (region)
            add_part(monitor, &regions_table, text_value(region), tally->bank->type->name,
                     tally->name.text, reading.value);
        else
            add_row(monitor, &counters_table,
                    (struct value[]){
                        text_value(tally->bank->type->name), text_value(monitor->name),
                        text_value(tally->name.text), reading.value,
                        integer_or_null(!why_tally_is_unknown(tally), sums[TALLY_RAW]),
                        integer_or_null(timed, sums[TALLY_ENABLED]),
                        integer_or_null(timed, sums[TALLY_RUNNING]), text_value(reading.note) });
    }
}

void monitor_report_uncounted(const struct monitor *monitor, const char *pmu, const char *event,
                              const char *why)
{
    const struct value null = text_value(NULL);

    add_row(monitor, &counters_table,
            (struct value[]){ text_value(pmu), text_value(monitor->name), text_value(event), null,
                              null, null, null, text_value(why) });
}

void monitor_report_missing_chips(const struct monitor *monitor, const struct requests *requests,
                                  unsigned chips)
{
    for (unsigned i = 0; i < requests->count; i++) {
        const struct request *request = &requests->counters[i];

        if (request->chips >> chips)
            monitor_report_uncounted(monitor, request->type->name, request->name.text,
                                     NO_SUCH_CHIP);
    }
}

void monitor_report(struct monitor *monitor)
{
    const struct measurement *measurement = monitor->measurement;
    const uint64_t *values;

    if (measurement->interval)
        monitor_report_interval(monitor);
    values = monitor_measure(monitor);
    report_stats(monitor, NULL, values);
    report_tallies(monitor, NULL, values);
    for (unsigned region = 0; region < measurement->region_count; region++) {
        if (monitor->regions[region].measured) {
            report_stats(monitor, measurement->regions[region], monitor->regions[region].sums);
            report_tallies(monitor, measurement->regions[region], monitor->regions[region].sums);
        }
    }
}
