/* What the pipes will be doing in the cycles ahead. Ops book them, oldest first. */
#ifndef PMUSIM_WIDE_CALENDAR_H
#define PMUSIM_WIDE_CALENDAR_H

#include "base/bits.h"
#include "op/timing.h"
#include "settings/setting_list.h"

enum { CALENDAR_SIZE = 1024 };

_Static_assert(MAX_BOOKING + LONGEST_BUSY + 2 <= CALENDAR_SIZE, "no booking may wrap round");
_Static_assert(PIPE_COUNT <= 16, "a cycle has a bit for each");

/* Accesses are counted in fields of one word. A field whose limit is passed sets its top bit. */
enum access_field {
    FIELD_LOADS,
    FIELD_STORES,
    FIELD_ACCESSES,
    FIELD_VECTOR_LOADS,
    FIELD_VECTOR_STORES,
    ACCESS_FIELDS
};
enum { ACCESS_FIELD_BITS = 6, FULL_FIELD = 1 << (ACCESS_FIELD_BITS - 1) };

#define IN_FIELD(field, count) ((uint32_t)(count) << (field)*ACCESS_FIELD_BITS)
#define FULL_FIELDS UINT32_C(0x20820820)

_Static_assert(ACCESS_FIELDS == 5 && FULL_FIELD == 0x20, "FULL_FIELDS has the top bit of each");

struct day {
    uint16_t pipes, dividers; /* in use */
    uint32_t accesses;
};

struct calendar {
    uint64_t last;        /* the last cycle with anything in it */
    uint32_t access_bias; /* what each field lacks of FULL_FIELD - 1 when at its limit */
    uint64_t just_freed;  /* by the cycle before the next to run */
    struct day days[CALENDAR_SIZE];
    uint64_t freed[CALENDAR_SIZE];    /* entries that are free again after each cycle */
    uint8_t choices[1 << PIPE_COUNT]; /* which of each set of free pipes an op takes */
};

static inline struct day *day_of(struct calendar *calendar, uint64_t cycle)
{
    return &calendar->days[cycle % CALENDAR_SIZE];
}

/* An op that issues in `cycle` gives these back. */
ALWAYS_INLINE void calendar_free_after(struct calendar *calendar, uint64_t cycle, uint64_t entries)
{
    calendar->freed[cycle % CALENDAR_SIZE] += entries;
    calendar->last = max_u64(calendar->last, cycle);
}

/*
 * Each of these books the first cycle that it can from `*cycle` on, and sets that. If there is none
 * up to `limit`, it books nothing, and `*cycle` is the first that is still worth trying.
 */
ALWAYS_INLINE bool calendar_book_access(struct calendar *calendar, uint64_t *cycle, uint64_t limit,
                                        uint32_t fields)
{
    for (; LIKELY(*cycle <= limit); ++*cycle) {
        struct day *day = day_of(calendar, *cycle);

        if (LIKELY(!((day->accesses + fields + calendar->access_bias) & FULL_FIELDS))) {
            day->accesses += fields;
            return true;
        }
    }
    return false;
}

/* The pipes that do least else have the highest numbers. The multiplier's is the last resort. */
static inline unsigned choose_pipe(unsigned pipes)
{
    unsigned others = pipes & ~(unsigned)bit(PIPE_ALU1);

    return 31 - (unsigned)__builtin_clz(others ? others : pipes);
}

/* These three return the pipe, or PIPE_COUNT. This one is for an op that keeps it for a cycle. */
ALWAYS_INLINE unsigned calendar_book_pipe(struct calendar *calendar, uint64_t *cycle,
                                          uint64_t limit, unsigned pipes)
{
    for (; LIKELY(*cycle <= limit); ++*cycle) {
        struct day *day = day_of(calendar, *cycle);
        unsigned free = pipes & ~(unsigned)day->pipes;

        if (LIKELY(free)) {
            unsigned pipe = calendar->choices[free];

            if (pipe >= PIPE_COUNT)
                __builtin_unreachable();
            day->pipes |= (uint16_t)(1U << pipe);
            return pipe;
        }
    }
    return PIPE_COUNT;
}

unsigned calendar_book_long(struct calendar *calendar, uint64_t *cycle, uint64_t limit,
                            struct op_timing timing);

/* For an op whose result comes through the ports of other pipes, which must be free by then. */
unsigned calendar_book_with_ports(struct calendar *calendar, uint64_t *cycle, uint64_t limit,
                                  struct op_timing timing, unsigned ports);

/*
 * A divide keeps only its pipe's divider after the first cycle. It is never booked ahead, since a
 * younger one that is ready sooner holds it up for long.
 */
unsigned calendar_start_divide(struct calendar *calendar, uint64_t *cycle, uint64_t now,
                               struct op_timing timing);

void calendar_init(struct calendar *calendar, const struct core_settings *settings);

#endif
