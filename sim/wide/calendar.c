#include "wide/calendar.h"

void calendar_init(struct calendar *calendar, const struct core_settings *settings)
{
    const uint64_t limits[ACCESS_FIELDS] = {
        [FIELD_LOADS] = settings->load_pipes,
        [FIELD_STORES] = settings->store_pipes,
        [FIELD_ACCESSES] = settings->access_pipes,
        [FIELD_VECTOR_LOADS] = settings->vector_load_pipes,
        [FIELD_VECTOR_STORES] = settings->vector_store_pipes,
    };

    for (unsigned field = 0; field < ACCESS_FIELDS; field++)
        calendar->access_bias += IN_FIELD(field, FULL_FIELD - 1 - limits[field]);
    for (unsigned pipes = 1; pipes < ARRAY_LEN(calendar->choices); pipes++)
        calendar->choices[pipes] = (uint8_t)choose_pipe(pipes);
}

/*
 * A real pipe does not stand idle for an older op that is not ready yet. So an op may start in a
 * gap that is too short for it, and takes the rest of its cycles after those that are booked
 * already.
 */
unsigned calendar_book_long(struct calendar *calendar, uint64_t *cycle, uint64_t limit,
                            struct op_timing timing)
{
    unsigned pipe = calendar_book_pipe(calendar, cycle, limit, timing.pipes);
    uint64_t left = min_u64(timing.busy, LONGEST_BUSY) - 1, end = *cycle + 1;

    if (pipe == PIPE_COUNT)
        return pipe;
    for (; left && end < limit + LONGEST_BUSY; end++) {
        left -= !(day_of(calendar, end)->pipes & bit(pipe));
        day_of(calendar, end)->pipes |= (uint16_t)bit(pipe);
    }
    calendar->last = max_u64(calendar->last, end);
    return pipe;
}

unsigned calendar_book_with_ports(struct calendar *calendar, uint64_t *cycle, uint64_t limit,
                                  struct op_timing timing, unsigned ports)
{
    uint64_t delay = min_u64(max_u64(timing.latency, 1), LONGEST_BUSY) - 1;

    for (; *cycle <= limit; ++*cycle) {
        struct day *last = day_of(calendar, *cycle + delay);
        unsigned pipe;

        if ((last->pipes & ports) || !(timing.pipes & ~(unsigned)day_of(calendar, *cycle)->pipes))
            continue;
        pipe = calendar_book_pipe(calendar, cycle, limit, timing.pipes);
        last->pipes |= (uint16_t)ports;
        calendar->last = max_u64(calendar->last, *cycle + delay);
        return pipe;
    }
    return PIPE_COUNT;
}

/* A younger op that has booked the pipe would yield it, and have the next free cycle instead. */
unsigned calendar_start_divide(struct calendar *calendar, uint64_t *cycle, uint64_t now,
                               struct op_timing timing)
{
    uint64_t end = now + min_u64(timing.busy, LONGEST_BUSY), displaced = now;
    unsigned pipe;

    if (*cycle > now)
        return PIPE_COUNT;
    while (!(timing.pipes & ~(unsigned)day_of(calendar, *cycle)->dividers))
        ++*cycle;
    if (*cycle > now)
        return PIPE_COUNT;
    pipe = choose_pipe(timing.pipes & ~(unsigned)day_of(calendar, now)->dividers);
    (void)calendar_book_pipe(calendar, &displaced, now + MAX_BOOKING, (unsigned)bit(pipe));
    for (uint64_t busy = now; busy < end; busy++)
        day_of(calendar, busy)->dividers |= (uint16_t)bit(pipe);
    calendar->last = max_u64(calendar->last, max_u64(end, displaced));
    return pipe;
}
