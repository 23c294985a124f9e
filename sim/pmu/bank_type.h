/* What makes one kind of counter bank differ from the others. A new bank fills in one of these. */
#ifndef PMUSIM_PMU_BANK_TYPE_H
#define PMUSIM_PMU_BANK_TYPE_H

#include "pmu/event.h"
#include "pmu/selector.h"
#include "settings/setting_list.h"

enum { MAX_BANK_COUNTERS = 32, CONFIGURED_COUNTERS = 4, MAX_BANK_TYPES = 8, METRICS = 8 };

enum bank_home { HOME_CORE, HOME_L2, HOME_NORTHBRIDGE, HOME_CONTROLLER };

struct msr_range {
    uint32_t first, stride, count;
    const uint32_t *list; /* in place of `first` and `stride`, or NULL */
};

/* Which IBS comes with a machine's own bank. */
enum ibs_kind { IBS_FAMILY_16H, IBS_ZEN2, IBS_ZEN4 };

struct bank_type {
    const char *name;
    const char *other_names[4]; /* libpfm's and perf's */
    const char *setting;        /* the pmu.bank that brings it; NULL if every machine has it */
    enum bank_home home;
    unsigned width; /* of a counter */
    struct msr_range controls, counters;
    unsigned
        chips;  /* on controllers: each one's counters follow the last's, and they share controls */
    bool wired; /* the X2's kind: every event has its own counter, and RDPMC reaches none */
    unsigned first_rdpmc;
    unsigned first_metric; /* of METRICS counters that share a register, a byte each; 0 for none */
    const uint64_t *reset_values; /* of the controls; NULL for zeros */
    uint64_t modifiers;           /* the selector bits that -e may set, beyond event and mask */
    uint64_t longest_period;      /* 0: it cannot interrupt */

    const struct event *events;
    unsigned event_count;
    const struct named_event *named; /* with a Configure call, index n is named[n - 1] */
    unsigned named_count;
    const struct named_event *generic; /* perf's names, which need no bank before them */
    unsigned generic_count;
    const char *defaults[2]; /* cycles and instructions, for when it is the machine's own */
    bool has_perfs_names;    /* which are written event.mask */
    bool has_short_codes;    /* of eight bits */
    bool has_pin;
    enum ibs_kind ibs;

    struct selection (*decode)(const uint64_t *controls, unsigned counter);

    /* The rest may be NULL. */
    bool (*accepts)(unsigned control, uint64_t value); /* false is a #GP */
    uint64_t (*count_written)(unsigned counter, uint64_t value);
    uint32_t (*counters_for)(uint64_t selector); /* in place of the event's `only_counters` */
    int (*counter_at)(uint64_t rdpmc);           /* in place of `first_rdpmc`; -1 for none */
    /* From a selector for each counter, 0 if unused, to the control registers. */
    void (*encode)(const uint64_t *selectors, uint64_t *controls);
    /* Mends the selectors that a Configure call's indexes stand for. */
    void (*adjust_configuration)(uint64_t selectors[CONFIGURED_COUNTERS]);
};

/* A machine's banks. Where two have a name or a register, it is the earlier one's. */
struct bank_set {
    const struct bank_type *types[MAX_BANK_TYPES + 1]; /* its own first, and NULL last */
    const struct bank_type *const *choices;            /* every value of pmu.bank, then NULL */
};

static inline const struct bank_type *own_bank(const struct bank_set *banks)
{
    return banks->types[0];
}

static inline uint64_t sign_extend_32(uint64_t value)
{
    return (uint64_t)(int64_t)(int32_t)(uint32_t)value;
}

/* The index of `msr` in the range, or -1. */
int msr_index(const struct msr_range *range, uint64_t msr);

static inline uint32_t msr_at(const struct msr_range *range, unsigned index)
{
    return range->list ? range->list[index] : range->first + index * range->stride;
}

/* The chip whose counter `msr` is, or -1. A bank without chips is chip 0. */
int msr_chip(const struct bank_type *type, uint64_t msr);

/* NULL if no bank has that register. */
const struct bank_type *bank_type_with_msr(const struct bank_set *banks, uint64_t msr);

/* The counter that RDPMC reads by that number, or -1. */
int bank_rdpmc_counter(const struct bank_type *type, uint64_t number);

/* NULL for a code that the bank does not have. */
const struct event *bank_event(const struct bank_type *type, unsigned code);

/* The event whose masks stand in for the generic names that `generic` lacks, or NULL. */
const struct event *bank_stand_in(const struct bank_type *type);

/* For one of perf's generic names, or 0 if the bank has no such event. */
uint64_t bank_generic_selector(const struct bank_type *type, const char *name);

uint8_t default_mask(const struct event *event);
bool mask_is_selected(const struct event *event, const struct event_mask *mask, unsigned bits);

/* The selectors for a pix3 Configure call, whose indexes are in range. */
void bank_configuration(const struct bank_type *type, const uint32_t indexes[CONFIGURED_COUNTERS],
                        uint64_t selectors[CONFIGURED_COUNTERS]);

struct event_name {
    char text[160];
};

/* A spelling of the selection that -e accepts. */
struct event_name selection_name(const struct bank_type *type, const struct selection *selection);

#endif
