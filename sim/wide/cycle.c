/*
 * The cycle loop. Once no stage acts, the same cycle would repeat until a message or a known
 * deadline, so those cycles are accounted for in one go. Only their bookings differ.
 */
#include "core/waking.h"
#include "wide/dispatch.h"
#include "wide/losses.h"
#include "wide/retire.h"
#include "wide/signals.h"

static NEVER_INLINE void step_counters(struct wide *self, uint64_t first_cycle, uint64_t cycles)
{
    wide_count_ops(self);
    if (self->core.counters.watching)
        wide_watch_cycles(self, first_cycle, cycles);
    if (self->core.passages)
        wide_watch_passages(self, first_cycle);
    counters_step(&self->core, first_cycle, cycles);
}

_Static_assert(STAT_slots_front_end + SHORT_BAD_SPECULATION == STAT_slots_bad_speculation &&
                   STAT_slots_front_end + SHORT_BACK_END == STAT_slots_back_end,
               "a shortfall is an offset among the statistics");

static inline bool has_fp_entries(const struct wide *self)
{
    return (self->issue_free ^ self->all_issue_free) & LANE_COUNT_BITS(LANE_FP);
}

static inline void open_day(struct wide *self)
{
    self->issue_free += self->calendar.just_freed;
}

/* Once a cycle has run, its bookings are spent. */
static inline void close_day(struct wide *self, uint64_t cycle)
{
    struct calendar *calendar = &self->calendar;
    struct day *day = day_of(calendar, cycle);

    if (UNLIKELY(day->dividers))
        self->core.stats[STAT_divider_cycles]++;
    if (has_fp_entries(self))
        self->core.stats[STAT_fp_scheduler_cycles]++;
    *day = (struct day){ 0 };
    calendar->just_freed = calendar->freed[cycle % CALENDAR_SIZE];
    calendar->freed[cycle % CALENDAR_SIZE] = 0;
}

/* For cycles that did not run. After the last booking, all are alike. */
static inline void pass_days(struct wide *self, uint64_t cycle, uint64_t end)
{
    for (uint64_t booked_end = min_u64(end, self->calendar.last + 2); cycle < booked_end; cycle++) {
        open_day(self);
        close_day(self, cycle);
    }
    self->core.stats[STAT_fp_scheduler_cycles] += has_fp_entries(self) ? end - cycle : 0;
}

/* Counts `cycles` cycles like the last one that ran. */
ALWAYS_INLINE void account(struct wide *self, uint64_t cycles)
{
    const struct fetch_stage *fetch = &self->fetch;
    uint64_t *stats = self->core.stats, first = self->core.accounted;

    self->core.accounted += cycles;
    if (LIKELY(self->core.state != CORE_HALTED)) {
        uint64_t lost = cycles * (self->core.settings.core.width - self->slots_used);

        stats[STAT_cycles] += cycles;
        stats[self->stall_cause] += cycles;
        stats[STAT_slots_used] += cycles * self->slots_used;
        stats[STAT_slots_front_end + self->shortfall] += lost;
        stats[STAT_empty_queue_cycles] +=
            self->shortfall != SHORT_BACK_END && !self->slots_used ? cycles : 0;
        stats[STAT_dispatch_stall_cycles] += cycles * self->stalled;
        if (UNLIKELY(self->draining_stores))
            stats[STAT_drain_cycles] += cycles;
        stats[STAT_l1d_miss_cycles] += cycles * self->core.l1d.misses_in_flight;
        if (UNLIKELY(fetch->resume_at > first || self->core.l1i.misses_in_flight)) {
            stats[STAT_fetch_stall_cycles] += cycles * (fetch->resume_at > first);
            stats[STAT_itlb_stall_cycles] += cycles * fetch->in_itlb;
            stats[STAT_l1i_miss_cycles] += cycles * self->core.l1i.misses_in_flight;
            if (fetch->resume_at > first)
                core_note_late_fetch(&self->core, self->fetched, fetch->in_itlb);
        }
        if (lost)
            wide_count_losses(self, lost);
    }
    if (UNLIKELY(self->core.counters.every_cycle))
        step_counters(self, first, cycles);
}

static void pass_cycles(struct core *core, uint64_t cycles)
{
    pass_days(wide_of(core), core->accounted, core->accounted + cycles);
    account(wide_of(core), cycles);
}

void wide_catch_up(struct core *core, uint64_t cycle)
{
    core_pass_to(core, cycle, pass_cycles);
}

static bool stores_wait_for_memory(const struct wide *self)
{
    return self->store_queue.write_blocked || (self->core.write_buffers.in_flight &&
                                               self->store_queue.oldest == self->store_queue.end);
}

static inline unsigned why_nothing_retired(struct wide *self)
{
    bool waits_for_stores;

    if (self->retired != self->core.dispatched) {
        if (oldest_has_missed(self))
            return STAT_cycles_memory;
        waits_for_stores = self->behind_store.has_any && *done_at(self, self->retired) >= NEVER;
    } else if (self->shortfall != SHORT_BACK_END) {
        return self->shortfall == SHORT_FRONT_END ? STAT_cycles_front_end
                                                  : STAT_cycles_bad_speculation;
    } else {
        waits_for_stores = true;
    }
    return waits_for_stores && stores_wait_for_memory(self) ? STAT_cycles_memory : STAT_cycles_core;
}

static uint64_t misprediction_resolves_at(struct wide *self)
{
    return self->core.dispatched == self->predicted && self->prediction.path == PATH_WRONG
               ? *done_at(self, self->predicted - 1)
               : NEVER;
}

static NEVER_INLINE bool drain(struct wide *self)
{
    if (self->retired != self->predicted || self->store_queue.oldest != self->store_queue.end ||
        self->fetch.first_group != self->fetch.group_end)
        return false;
    write_buffers_flush(&self->core);
    if (!stores_are_done(self))
        return false;
    core_attribute_stall(&self->core, self->last_source);
    wide_count_ops(self);
    directive_act(&self->core);
    return true;
}

/* Whether a booking may change what a counter sees in the next cycle. */
static inline bool awaits_calendar(const struct wide *self)
{
    return self->core.unit.now <= self->calendar.last + 1 &&
           (!FAST_PATHS || self->core.counters.every_cycle || self->core.state != CORE_RUNNING);
}

/* The stages run from the back of the pipeline to the front. True if the next cycle may differ. */
static inline bool run_cycle(struct wide *self)
{
    uint64_t now = self->core.unit.now;
    bool acted = false, retired;

    open_day(self);
    if (UNLIKELY(self->core.state == CORE_DRAINING))
        acted |= drain(self);
    if (store_has_retired(self, self->store_queue.oldest))
        acted |= wide_write_stores(self);
    if (self->woken.has_any || (self->alarm_count && self->alarms[0].cycle <= now))
        acted |= wide_run_woken(self);
    retired = wide_retire(self);
    if (UNLIKELY(self->signals.count))
        wide_send_signals(self);
    acted |= wide_dispatch(self);
    if (UNLIKELY(misprediction_resolves_at(self) <= now)) {
        wide_fetch_drop_wrong_path(self);
        wide_restart(self);
    }
    if (now >= self->prediction.resume_at && !fetch_queue_is_full(self))
        acted |= wide_predict(self);
    if (UNLIKELY(now < self->fetch.resume_at)) {
        acted |= wide_fetch_ahead(self);
    } else if (fetch_may_deliver(self)) {
        wide_fetch(self);
        acted = true;
    }
    close_day(self, now);

    if (retired) {
        self->stall_cause = STAT_cycles_retiring;
        return true;
    }
    self->stall_cause = why_nothing_retired(self);
    self->has_waited_for_memory |= self->stall_cause == STAT_cycles_memory;
    return acted || awaits_calendar(self);
}

/* When the calendar has freed the entries that dispatch waits for, if that is before `end`. */
static uint64_t entries_free_at(const struct wide *self, uint64_t end)
{
    const struct calendar *calendar = &self->calendar;
    uint64_t free = self->issue_free + calendar->just_freed - self->awaited->issue;
    uint64_t cycle = self->core.unit.now + 1, last = min_u64(end, calendar->last);

    while (is_overdrawn(free) && cycle <= last)
        free += calendar->freed[cycle++ % CALENDAR_SIZE];
    return is_overdrawn(free) ? end : min_u64(cycle, end);
}

/* After a cycle in which nothing acted. */
static uint64_t next_deadline(struct core *core)
{
    struct wide *self = wide_of(core);
    uint64_t now = self->core.unit.now, next = NEVER;

    if (self->core.state == CORE_HALTED)
        return NEVER;
    if (self->alarm_count)
        next = self->alarms[0].cycle;
    next = sooner(next, *done_at(self, self->retired), now);
    if (self->arrived == self->core.dispatched && self->arrived != self->fetched)
        next = sooner(next, arrival_at(self, self->arrived)->cycle, now);
    next = sooner(next, misprediction_resolves_at(self), now);
    next = sooner(next, self->prediction.resume_at, now);
    next = sooner(next, self->fetch.resume_at, now);
    next = sooner(next, self->flushed_until, now);
    next = sooner(next, self->core.held_until, now);
    if (self->awaited && !is_overdrawn(self->retire_free - self->awaited->retire))
        return entries_free_at(self, next);
    return next;
}

static inline bool step(struct core *core)
{
    bool acted = run_cycle(wide_of(core));

    account(wide_of(core), 1);
    return acted;
}

void wide_advance(struct unit *unit)
{
    core_advance(CONTAINER_OF(unit, struct core, unit), step, next_deadline, wide_catch_up);
}

void wide_receive(struct unit *unit, const struct message *message)
{
    struct wide *self = CONTAINER_OF(unit, struct wide, core.unit);

    if (message->kind == MESSAGE_FILL) {
        unit->busy_until = unit->now + 1;
        if (message->port == PORT_DATA || message->port == PORT_DATA_WALK)
            wide_take_data_fill(self, message);
        else
            wide_fetch_take_fill(self, message);
        return;
    }
    if (is_region_edge(message))
        core_attribute_stall(&self->core, self->last_source);
    core_receive(unit, message);
    if (message->kind == MESSAGE_WRITE_DONE) {
        self->store_queue.write_blocked = false;
        self->last_source = SOURCE_DRAM;
        wide_wake_set(self, &self->behind_store);
    }
}
