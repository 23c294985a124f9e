/* A clock over the picosecond time base. Each edge is computed afresh, so clocks never drift. */
#ifndef PMUSIM_KERNEL_CLOCK_H
#define PMUSIM_KERNEL_CLOCK_H

#include <stdint.h>

#define PICOSECONDS_PER_SECOND UINT64_C(1000000000000)

/* Later than any cycle or time, and small enough to add to itself. */
#define NEVER (UINT64_C(1) << 62)

struct clock {
    uint64_t period, period_fraction; /* picoseconds, and 2^-64ths of one */
    uint64_t rate_fraction;           /* 2^-64ths of a cycle in a picosecond */
};

static inline uint64_t multiply_high(uint64_t a, uint64_t b)
{
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

static inline struct clock clock_at(uint64_t hertz)
{
    /* Rounded up, so that an edge on a whole picosecond does not land just before it. */
    unsigned __int128 period =
        (((unsigned __int128)PICOSECONDS_PER_SECOND << 64) + hertz - 1) / hertz;

    return (struct clock){
        .period = (uint64_t)(period >> 64),
        .period_fraction = (uint64_t)period,
        .rate_fraction = (uint64_t)(((unsigned __int128)hertz << 64) / PICOSECONDS_PER_SECOND),
    };
}

static inline uint64_t time_of_cycle(const struct clock *clock, uint64_t cycle)
{
    return cycle * clock->period + multiply_high(cycle, clock->period_fraction);
}

/* The first cycle that starts at or after `time`. */
static inline uint64_t cycle_at_time(const struct clock *clock, uint64_t time)
{
    uint64_t cycle = multiply_high(time, clock->rate_fraction);

    cycle += time_of_cycle(clock, cycle) < time;
    return cycle + (time_of_cycle(clock, cycle) < time);
}

/* Picoseconds. */
static inline uint64_t transfer_time(uint64_t bytes, uint64_t bytes_per_second)
{
    return (bytes * PICOSECONDS_PER_SECOND + bytes_per_second - 1) / bytes_per_second;
}

#endif
