/* What an event's attributes ask to be counted, and whether this machine can. */
#ifndef PMUSIM_PERF_SOURCES_H
#define PMUSIM_PERF_SOURCES_H

#include "core/core.h"
#include "perf/client/files.h"
#include "perf/records/ibs_sample.h"

enum { PERF_FORMAT_LOST_RECORDS = 1 << 4 };

/* In config2 of a raw event: perf's mem-loads and mem-stores, which IBS serves on every machine. */
enum { MEMORY_LOADS = 1, MEMORY_STORES = 2 };

enum source_unit { UNIT_IBS_OP, UNIT_IBS_FETCH, UNIT_BANK, UNIT_CLOCK, UNIT_SOFTWARE };
enum { IBS_UNITS = UNIT_IBS_FETCH + 1 };

struct perf_source {
    enum source_unit unit;
    uint64_t selector;          /* or the flags of IBS's control, or a software event's number */
    uint32_t counters;          /* of the bank, on which it can be counted */
    uint64_t shortest, longest; /* period that the hardware takes */
    bool counts_cycles;
    uint64_t only_accesses, least_latency; /* which of IBS's ops are sampled; 0 for all */
};

/* It outlasts the machine that it was taken from, but for `bank`. */
struct perf_hardware {
    const struct bank *bank; /* one core's */
    const struct bank_type *type;
    enum ibs_kind ibs;
    unsigned cores;
    uint64_t hertz, page_size, rotation;
    struct clock clock;
    bool is_timed;
};

struct perf_hardware perf_hardware_of(const struct wiring *wiring);

/* Whether the model counts what the selector chooses, in this mode. */
bool perf_can_count(const struct perf_hardware *hardware, uint64_t selector);

/* 0, or minus the error that Linux gives. IBS may set the period from its config. */
int perf_find_source(const struct perf_hardware *hardware, struct perf_event_attr *attr,
                     struct perf_source *source);

#endif
