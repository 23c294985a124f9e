/*
 * The Cray X2's counters: 32 on a processor, 16 on its L2 and 28 on each of a node's 16 memory
 * chips. Each counter is wired to four events, its slots, and counts one of them.
 */
#ifndef PMUSIM_PMU_CRAYX2_H
#define PMUSIM_PMU_CRAYX2_H

#include "pmu/request.h"

#define CRAYX2_NAME "crayx2"

enum {
    CRAYX2_SLOTS = 4,
    CRAYX2_PROCESSOR_COUNTERS = 32,
    CRAYX2_CACHE_COUNTERS = 16,
    CRAYX2_MEMORY_COUNTERS = 28,
    CRAYX2_MEMORY_CHIPS = 16,
};

/* libpfm's code for the nth event of a kind of chip. A memory event's is that of chip 0. */
#define CRAYX2_CODE(kind, n) CRAYX2_CODE_OF(kind, n)
#define CRAYX2_CODE_OF(kind, n) CRAYX2_##kind##_CODE(n)
#define CRAYX2_PROCESSOR_CODE(n) (n)
#define CRAYX2_CACHE_CODE(n) (128 + (n))
#define CRAYX2_MEMORY_CODE(n) (192 + CRAYX2_MEMORY_CHIPS * (n))

/* In order of counter and slot. */
extern const struct event crayx2_processor_events[CRAYX2_PROCESSOR_COUNTERS * CRAYX2_SLOTS],
    crayx2_cache_events[CRAYX2_CACHE_COUNTERS * CRAYX2_SLOTS],
    crayx2_memory_events[CRAYX2_MEMORY_COUNTERS * CRAYX2_SLOTS];

extern const struct bank_type crayx2_processor_bank, crayx2_cache_bank, crayx2_memory_bank;

/* Whether the text, which has no bank's name before it, starts with an X2 event. */
bool crayx2_has_event(const char *text);

/* Takes NAME, NAME@CHIP or NAME:u and so on, and refuses a clash with the earlier requests. */
enum status crayx2_parse_event(struct requests *requests, const char *text, struct error *error);

#endif
