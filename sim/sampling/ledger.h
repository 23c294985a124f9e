/*
 * What a sampled run has seen. The run is a series of spans, each of one kind. After each, the
 * ledger books the change in every monitor's values to the account of the run, and to that of each
 * region that was open. All monitors' values are laid side by side, as columns.
 */
#ifndef PMUSIM_SAMPLING_LEDGER_H
#define PMUSIM_SAMPLING_LEDGER_H

#include "base/list.h"
#include "pmu/monitor.h"
#include "settings/settings.h"

/*
 * What warming counts, and time mostly follows from. Windows are weighted to agree with them, so
 * both engines must count them alike. Misses do not qualify: timing turns some into late
 * prefetches, and how often threads take lines from each other depends on it too.
 */
#define FEATURES(X)  \
    X(instructions)  \
    X(branch_misses) \
    X(uops)          \
    X(l1d_evictions) X(dram_reads) X(loads) X(stores) X(taken_branches) X(btb_misses) X(locked_ops)

#define X(name) FEATURE_##name,
enum feature {
    FEATURES(X) FEATURE_BUSY, /* the cycles for which slow ops hold their units */
    FEATURE_LATENCY,          /* the cycles that other ops take beyond the first */
    FEATURE_COUNT,
    NO_FEATURE = FEATURE_COUNT
};
#undef X

enum span_kind {
    SPAN_WINDOW,
    SPAN_TIMED, /* but no sample of anything else */
    SPAN_COUNTED,
    SPAN_WARMED,
    SPAN_SKIPPED,
};

enum column_kind {
    COLUMN_COUNT,
    COLUMN_TIMING, /* only timed spans have it */
    COLUMN_EXACT,  /* even a skipped span has it */
};

struct ledger_column {
    uint8_t kind, feature;
    bool is_in_windows;
    uint16_t factor; /* with which it goes into its feature */
    bool may_depend_on_time;
};

struct entry {
    uint32_t column;
    int64_t value;
};

/* A window's or a stretch's entries in one account. */
struct slice {
    size_t first, end;
    size_t stretch;
    double weight; /* a window's, within its stretch */
};

typedef LIST(struct slice) slice_list;

struct account {
    bool is_whole; /* all of it has been timed so far */
    bool is_open;
    uint64_t age;     /* the instructions of all spans in which it was open */
    uint64_t *last;   /* by column, as it was last read */
    uint64_t *known;  /* what needs no weight: the part that was timed whole, and exact columns */
    int64_t *pending; /* the counted part of the present stretch */
    LIST(struct entry) entries;
    slice_list windows, stretches;
    /* Of the part that was timed whole: how often it took over a state that warming had left. */
    uint64_t resumptions, last_pause;
    uint64_t least_since_gap;
};

struct stretch_total {
    uint64_t counted, covered; /* instructions */
    uint64_t rewarmed;         /* those just before it, if a gap came before them; else 0 */
    bool is_of_cold_part;      /* its machine did not see the start of the run */
};

struct ledger_part {
    struct monitor *monitor;
    size_t first; /* column */
    unsigned tallies_seen;
};

struct ledger {
    struct measurement *measurement;
    LIST(struct ledger_part) parts; /* the cores' first */
    unsigned core_count;
    uint64_t core_width, largest_cache; /* slots, and lines */
    bool has_threads;                   /* more than one */
    struct ledger_column *columns;
    size_t width;
    int64_t *change;
    /* The run's, and then one for each region that has been entered. With --region, 0 is that. */
    struct account *accounts[MAX_REGIONS + 1];
    LIST(struct stretch_total) stretches;
    struct stretch_total present;
    uint64_t rewarmed;  /* instructions, since the last that were counted */
    uint64_t since_gap; /* instructions, since the last that were skipped; NEVER if none were */
    uint64_t pauses;    /* the untimed spans so far */
    uint64_t *head;     /* the run's values when it stopped being whole, if it has intervals */
};

/* These note a lack of memory in the measurement's pool. */
void ledger_init(struct ledger *ledger, struct measurement *measurement,
                 struct monitor *const *monitors, unsigned monitor_count,
                 const struct settings *settings);
void ledger_free(struct ledger *ledger);

/* NULL when out of memory. */
struct account *ledger_enter_region(struct ledger *ledger, unsigned region);

/* Books the span that has just ended. The monitors must have caught up. */
void ledger_book(struct ledger *ledger, enum span_kind kind, uint64_t instructions, double weight);

/* What was counted since the last such call stands for all that was booked since. */
void ledger_close_stretch(struct ledger *ledger);

/*
 * Adds the closed ledger of a later part of the run, whose machine was warmed by `rewarmed`
 * instructions, or saw all that came before if that is 0. The kernel's work is known already.
 */
void ledger_take_in(struct ledger *ledger, const struct ledger *later, uint64_t rewarmed);

/* From now on everything is timed, and stands for itself. */
void ledger_make_whole(struct ledger *ledger);

static inline bool is_as_if_timed(const struct account *account)
{
    return !account->stretches.count && !account->resumptions;
}

static inline unsigned account_of_region(const struct ledger *ledger, unsigned region)
{
    return ledger->measurement->gated && !region ? 0 : region + 1;
}

static inline unsigned account_count(const struct ledger *ledger)
{
    return ledger->measurement->region_count + 1;
}

static inline double stretch_weight(const struct ledger *ledger, size_t stretch)
{
    const struct stretch_total *total = &ledger->stretches.items[stretch];

    return total->counted ? (double)total->covered / (double)total->counted : 1;
}

#define FOR_EACH_PART(part, ledger)                        \
    for (struct ledger_part *part = (ledger)->parts.items; \
         part < (ledger)->parts.items + (ledger)->parts.count; part++)

#define FOR_EACH_ENTRY(entry, account, slice)                                   \
    for (const struct entry *entry = (account)->entries.items + (slice)->first; \
         entry < (account)->entries.items + (slice)->end; entry++)

#endif
