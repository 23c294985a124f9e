/*
 * The records that Linux writes to an event's ring, and that a perf.data holds, laid out as in
 * perf_event_open(2). The event's attributes decide which fields each has.
 */
#ifndef PMUSIM_PERF_RECORDS_RECORDS_H
#define PMUSIM_PERF_RECORDS_RECORDS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a sample can hold. A trace has no registers, stack contents or branch stacks. */
#define PERF_SAMPLE_FIELDS                                                             \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |    \
     PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |     \
     PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | \
     PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR |          \
     PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

enum { PERF_MOST_READ_VALUES = 2048, PERF_MOST_RAW_BYTES = 68, PERF_LONGEST_BUILD_ID = 20 };

/* It takes `header.size` bytes. */
union perf_record {
    struct perf_event_header header;
    uint64_t words[PERF_MOST_READ_VALUES + 1024];
};

/* Whose a record is, and when. The time is in nanoseconds. */
struct perf_origin {
    uint32_t pid, tid, cpu;
    uint64_t time;
    uint64_t id, stream_id; /* of the event that was opened, and of its heir in this thread */
};

/* Addresses are the program's own. Zeros say that a sample has no such part. */
struct perf_sample {
    uint64_t ip, period;
    bool is_exact;
    const uint64_t *returns; /* the return addresses on the stack, innermost first */
    size_t return_count;
    const uint64_t *values; /* as read() would give them */
    size_t value_count;
    uint64_t address, physical, data_source, page_size;
    uint32_t latency;        /* the weight: cycles from a load's miss to its data */
    uint16_t retire_latency; /* from its dispatch to its retirement */
    uint32_t raw_size;
    uint8_t raw[PERF_MOST_RAW_BYTES];
};

struct perf_mapping {
    uint64_t start, size, offset;
    uint32_t protection, flags; /* as for mmap() */
    uint64_t device, inode;
    const uint8_t *build_id; /* stands in for those two, if the event asks for it; or NULL */
    size_t build_id_size;
    const char *path; /* or "//anon", "[heap]" or "[stack]" */
};

/* For a new thread, the parent is the thread that made it. At an end, it is the parent process. */
struct perf_kinship {
    uint32_t pid, parent_pid, tid, parent_tid;
};

/* Where a record goes, the event that it is for, and its origin. */
struct perf_draft {
    union perf_record *record;
    const struct perf_event_attr *attr;
    struct perf_origin origin;
};

void perf_record_sample(const struct perf_draft *draft, const struct perf_sample *sample);

/* MMAP2, or MMAP for an event that does not ask for that. */
void perf_record_mapping(const struct perf_draft *draft, const struct perf_mapping *mapping);

/* COMM. */
void perf_record_name(const struct perf_draft *draft, const char *name, bool is_exec);

/* `type` is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void perf_record_task(const struct perf_draft *draft, uint32_t type, struct perf_kinship kinship);

/* `misc` is 0 for coming in, or has PERF_RECORD_MISC_SWITCH_OUT. */
void perf_record_switch(const struct perf_draft *draft, uint16_t misc);

void perf_record_lost(const struct perf_draft *draft, uint64_t count);

/* READ. */
void perf_record_values(const struct perf_draft *draft, const uint64_t *values, size_t count);

#endif
