/*
 * Everything that watches one unit: its banks, the events asked of them, and the totals of its
 * statistics and counters by interval and by region. A monitor only ever reads the statistics.
 */
#ifndef PMUSIM_PMU_MONITOR_H
#define PMUSIM_PMU_MONITOR_H

#include "base/pool.h"
#include "base/sink.h"
#include "kernel/fabric.h"
#include "pmu/bank.h"
#include "pmu/request.h"
#include "stats/observer.h"

enum { MAX_REGIONS = 1024, MAX_TALLIES = 192, MAX_BANKS = 4 };

/* What all of a run's monitors share. */
struct measurement {
    struct sink *sink;
    struct pool *pool;
    struct observer_set *observers;
    struct bank_set banks;
    struct clock core_clock;
    uint64_t interval, mux_interval; /* core cycles */
    unsigned has;                    /* the stat_needs that the mode and every trace meet */
    bool live;                       /* false until --skip and --warmup are over */
    bool gated;                      /* measure only inside region 0 */
    bool has_untimed, has_uncounted; /* a sampled run has had such a stretch, and is not over */
    const char *regions[MAX_REGIONS];
    unsigned region_count;
    void (*on_interrupt)(void *context, unsigned core, uint32_t msr, uint64_t pc); /* may be NULL */
    void *context;
};

/* NULL unless sampling keeps a count with these needs from being read while the run goes on. */
static inline const char *why_unreadable(const struct measurement *measurement, unsigned needs)
{
    if (measurement->has_uncounted)
        return "not counted: sampled mode had skipped part of the run";
    if (measurement->has_untimed && (needs & (TIMING | OVERLAP)))
        return "not counted: sampled mode estimates this only when the run is over";
    return NULL;
}

/* For an interrupt that the driver behind -e does not handle. The handler may access any MSR. */
static inline void measurement_interrupt(const struct measurement *measurement, unsigned core,
                                         uint32_t msr, uint64_t pc)
{
    if (measurement->on_interrupt)
        measurement->on_interrupt(measurement->context, core, msr, pc);
}

enum tally_origin { TALLY_DEFAULT, TALLY_ASKED, TALLY_TRACE };
enum { TALLY_RAW, TALLY_ENABLED, TALLY_RUNNING, TALLY_SUMS };

/* One row of `counters`: a full-width count kept by software, as perf keeps it. */
struct tally {
    struct event_name name;
    struct bank *bank;
    enum tally_origin origin;
    uint64_t selector, period, until_sample;
    unsigned group, needs;
    bool pinned, ever_ran;
    bool counts_while_halted; /* so its times are elapsed ones, even on a core */
    const char *unmodelled;
    const struct tally *twin; /* an earlier one whose counter it shares, or NULL */
    uint64_t sums[TALLY_SUMS];
};

/* A total over the times for which it was open. */
struct region_total {
    int32_t depth;  /* below 0 if a thread moved, and its leaving overtook its entering */
    bool measured;  /* open at some time after --skip and --warmup */
    uint64_t *sums; /* the statistics, then each tally's sums; NULL until first opened */
};

struct monitor {
    char name[16];
    const struct measurement *measurement;
    struct unit *unit;
    struct outbox *outbox; /* to the observers, or NULL */
    struct monitor *next;  /* another that watches part of the same unit */
    unsigned chip;         /* a memory controller's place in its node */
    const struct stat_set *set;
    uint64_t *stats;
    uint64_t **added; /* where the set's last `added_count` are kept, in place of `stats` */
    unsigned added_count;
    const uint64_t *elapsed; /* core cycles; the time base, unless the unit can halt */
    struct signal_map signals;
    unsigned has;
    unsigned ring;

    struct bank banks[MAX_BANKS];
    unsigned bank_count;
    const struct bank_type *last_written; /* by the trace, of those that RDPMC reaches; or NULL */
    bool stepping;                        /* some counter must see every cycle */
    struct tally *tallies;
    unsigned tally_count;

    uint64_t next_interval, next_rotation, next_alarm, next_timer; /* core cycles */
    uint64_t
        attention; /* the unit's first cycle at which monitor_note_work() has work of its own */
    uint64_t interval_index;
    uint64_t *scratch, *interval_base;
    struct region_total *regions;
    const uint64_t *estimate; /* once a sampled run is over, what it is taken to have measured */

    /* A core's. `surplus` is the number of events in the step that came after the overflow. */
    void (*on_overflow)(struct monitor *monitor, const struct counter *counter, uint64_t cycle,
                        uint64_t surplus);
    void (*on_reprogram)(struct monitor *monitor);
    void (*on_alarm)(struct monitor *monitor);
};

void monitor_init(struct monitor *monitor, const struct measurement *measurement, struct unit *unit,
                  const struct stat_set *set, uint64_t *stats, const char *name_format,
                  unsigned index);
void monitor_add_signals(struct monitor *monitor, struct signal_group group);
void monitor_add_banks(struct monitor *monitor, enum bank_home home);

/* A plug-in's, before anything is measured. `values` must last. Check the pool afterwards. */
void monitor_add_statistics(struct monitor *monitor, const struct stat_info *rows, uint64_t *values,
                            unsigned count);

/* Of the whole chain. */
void monitor_clear_added(struct monitor *monitor);

/* NULL if the monitor has no such bank. */
struct bank *monitor_bank(struct monitor *monitor, const struct bank_type *type);

/* Call it after a change to what the banks count or to the timers. */
void monitor_reconsider(struct monitor *monitor);

/* For a core's software: on_alarm() is called at that cycle, or never for NEVER. */
void monitor_set_alarm(struct monitor *monitor, uint64_t cycle);

void monitor_set_ring(struct monitor *monitor, unsigned ring);
void monitor_step(struct monitor *monitor, uint64_t first_cycle, uint64_t cycles, bool halted);

/* Call it once all that came before `next_timer` has been counted, and nothing after. */
void monitor_fire_timer(struct monitor *monitor);

void monitor_enter_region(struct monitor *monitor, unsigned region);
/* After a pause that a timed run would not have had. The region has its LEVELs already. */
void monitor_resume_region(struct monitor *monitor, unsigned region);
void monitor_leave_region(struct monitor *monitor, unsigned region);

/* Whether what happens now is part of the result. */
bool monitor_is_measuring(const struct monitor *monitor);

/* The statistics and tallies so far, leaving out what fell outside --region. */
const uint64_t *monitor_measure(struct monitor *monitor);

/* Adds each LEVEL, times `sign`, to its own sum and to that of its value at the start. */
void monitor_carry_levels(const struct monitor *monitor, uint64_t *sums, int sign);

/* The default events of a bank are no use once the trace has taken over any bank of its kind. */
void monitor_drop_defaults(struct monitor *monitor, const struct monitor *other);

/* Stores the last interval, the totals and the regions. */
void monitor_report(struct monitor *monitor);
void monitor_report_interval(struct monitor *monitor);

/* Stores the next interval, as the change from `interval_base` to `values`. That base is lost. */
void monitor_report_change(struct monitor *monitor, const uint64_t *values);

/* A row of `counters` that has only a reason. */
void monitor_report_uncounted(const struct monitor *monitor, const char *pmu, const char *event,
                              const char *why);

/* A northbridge's rows for the requests that name a chip past its `chips` controllers. */
void monitor_report_missing_chips(const struct monitor *monitor, const struct requests *requests,
                                  unsigned chips);

/* The rest is for a shared unit, whose time base is the elapsed time. It covers the whole chain. */
void monitor_advance(struct monitor *monitor, uint64_t core_cycle);
void monitor_catch_up(struct monitor *monitor);

/* Handles the region and register messages. */
void monitor_receive(struct monitor *monitor, const struct message *message);

/* Call it before counting anything at the unit's present cycle. */
static inline void monitor_note_work(struct monitor *monitor)
{
    monitor->unit->busy_until = monitor->unit->now + 1;
    if (UNLIKELY(monitor->unit->now >= monitor->attention))
        monitor_catch_up(monitor);
}

static inline size_t monitor_width(const struct monitor *monitor)
{
    return monitor->set->count + (size_t)monitor->tally_count * TALLY_SUMS;
}

#endif
