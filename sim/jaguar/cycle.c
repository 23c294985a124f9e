/*
 * The cycle loop. A cycle in which no stage acts would repeat until a message or a known deadline,
 * so those cycles are accounted for in one go. Lockstep mode runs every one of them instead.
 */
#include "core/waking.h"
#include "jaguar/losses.h"

static NEVER_INLINE void step_counters(struct jaguar *self, uint64_t first_cycle, uint64_t cycles)
{
    count_ops(self);
    if (self->core.counters.watching)
        watched_step(self, cycles);
    if (self->core.passages)
        watch_passages(self, first_cycle);
    counters_step(&self->core, first_cycle, cycles);
}

/* Counts `cycles` cycles like the last one that ran. */
ALWAYS_INLINE void account(struct jaguar *self, uint64_t cycles)
{
    const struct window *window = &self->window;
    uint64_t *stats = self->core.stats, first = self->core.accounted;

    self->core.accounted += cycles;
    if (LIKELY(self->core.state != CORE_HALTED)) {
        uint64_t fp_entries = (window->free ^ window->all_free) & UINT8_MAX * FP_ENTRY;

        stats[STAT_cycles] += cycles;
        stats[self->stall_cause] += cycles;
        stats[STAT_slots_used] += cycles * self->slots_used;
        if (window->stalled) {
            stats[STAT_dispatch_stall_cycles] += cycles;
            stats[STAT_drain_cycles] += cycles * window->draining_stores;
        }
        stats[STAT_l1d_miss_cycles] += cycles * self->core.l1d.misses_in_flight;
        if (UNLIKELY(self->front_end.stage | self->core.l1i.misses_in_flight)) {
            stats[STAT_fetch_stall_cycles] += cycles * (self->front_end.stage != FETCH_IDLE);
            stats[STAT_itlb_stall_cycles] += cycles * self->front_end.in_itlb;
            stats[STAT_l1i_miss_cycles] += cycles * self->core.l1i.misses_in_flight;
            if (self->front_end.stage != FETCH_IDLE)
                core_note_late_fetch(&self->core, self->fetched, self->front_end.in_itlb);
        }
        if (self->slots_used != self->core.settings.core.width)
            count_losses(self, first, cycles * (self->core.settings.core.width - self->slots_used));
        if (UNLIKELY(fp_entries))
            stats[STAT_fp_scheduler_cycles] += cycles;
        if (UNLIKELY(first < window->divider_until))
            stats[STAT_divider_cycles] += cycles;
    }
    if (UNLIKELY(self->core.counters.every_cycle))
        step_counters(self, first, cycles);
}

static void pass_cycles(struct core *core, uint64_t cycles)
{
    account(jaguar_of(core), cycles);
}

void pipeline_catch_up(struct core *core, uint64_t cycle)
{
    core_pass_to(core, cycle, pass_cycles);
}

static unsigned why_nothing_retired(const struct jaguar *self)
{
    const struct load_store *unit = &self->load_store;
    const struct window *window = &self->window;
    uint64_t head = bit(self->retired % MAX_WINDOW);
    bool waits_for_stores = head & (unit->behind_store | unit->held_back);

    if (head & (unit->filling | unit->lack_buffer | unit->walking | unit->lack_walker) ||
        oldest_was_filled(self))
        return STAT_cycles_memory;
    if (self->retired == self->core.dispatched) {
        bool is_stopped =
            self->core.state != CORE_RUNNING && self->core.dispatched == self->fetched;

        if (!window->stalled && !is_stopped && self->core.held_until <= self->core.unit.now)
            return was_mispredicted(last_retired(self)) ? STAT_cycles_bad_speculation
                                                        : STAT_cycles_front_end;
        waits_for_stores = is_stopped || window->stalled;
    }
    if (waits_for_stores && (unit->write_blocked || (self->core.write_buffers.in_flight &&
                                                     unit->written == unit->dispatched)))
        return STAT_cycles_memory;
    return STAT_cycles_core;
}

static bool misprediction_has_resolved(const struct jaguar *self)
{
    return self->front_end.path == FETCH_WRONG && self->core.dispatched == self->fetched &&
           !(self->window.unfinished & bit((self->fetched - 1) % MAX_WINDOW));
}

static NEVER_INLINE bool drain(struct jaguar *self)
{
    if (self->retired != self->fetched || self->load_store.written != self->load_store.dispatched)
        return false;
    write_buffers_flush(&self->core);
    if (!stores_are_done(self))
        return false;
    count_ops(self);
    directive_act(&self->core);
    return true;
}

/* The stages run from the back of the pipeline to the front. True if any acted. */
static inline bool run_cycle(struct jaguar *self)
{
    struct window *window = &self->window;
    uint64_t now = self->core.unit.now, first;
    bool acted = false, retired = false;

    if (UNLIKELY(self->core.state == CORE_DRAINING))
        acted = drain(self);
    for (uint64_t pipe = 0; self->load_store.oldest_sequence < self->retired;) {
        acted |= store_queue_write(self);
        if (LIKELY(++pipe == self->core.settings.core.store_pipes))
            break;
    }
    if (LIKELY(self->retired != self->core.dispatched)) {
        window_wake(self);
        retired = window_retire(self);
        if (ready_for(window, STEP_ACCESS))
            acted |= load_store_issue(self);
        acted |= window_issue(self);
    }

    window->stalled = window->draining_stores = false;
    first = self->core.dispatched;
    if (LIKELY(now >= self->core.held_until && !window->running_alone))
        acted |= window_dispatch(self);
    self->slots_used = self->core.dispatched - first;
    if (UNLIKELY(misprediction_has_resolved(self)))
        front_end_redirect(self);
    if (now >= self->front_end.resume_at)
        acted |= front_end_fetch(self);

    self->stall_cause = retired ? STAT_cycles_retiring : why_nothing_retired(self);
    return acted || retired;
}

/* After a cycle in which nothing acted. */
static uint64_t next_deadline(struct core *core)
{
    const struct jaguar *self = jaguar_of(core);
    const struct window *window = &self->window;
    uint64_t now = self->core.unit.now, next = NEVER;

    if (self->core.state == CORE_HALTED)
        return NEVER;
    next = sooner(next, self->arrives_at[self->core.dispatched % OPS_KEPT], now);
    next = sooner(next, self->front_end.resume_at, now);
    next = sooner(next, self->core.held_until, now);
    next = sooner(next, window->divider_until, now);
    for (uint64_t cycle = now + 1; cycle < next && window->delayed; cycle++)
        if (window->wheel[cycle % WHEEL_SIZE])
            return cycle;
    return next;
}

static inline bool step(struct core *core)
{
    bool acted = run_cycle(jaguar_of(core));

    account(jaguar_of(core), 1);
    return acted;
}

void pipeline_advance(struct unit *unit)
{
    core_advance(CONTAINER_OF(unit, struct core, unit), step, next_deadline, pipeline_catch_up);
}

void pipeline_receive(struct unit *unit, const struct message *message)
{
    struct jaguar *self = CONTAINER_OF(unit, struct jaguar, core.unit);

    if (message->kind == MESSAGE_FILL) {
        unit->busy_until = unit->now + 1;
        if (message->port == PORT_DATA || message->port == PORT_DATA_WALK) {
            self->last_source = message->source;
            load_store_take_fill(self, message);
        } else {
            front_end_take_fill(self, message);
        }
        return;
    }
    if (is_region_edge(message))
        core_attribute_stall(&self->core, self->last_source);
    core_receive(unit, message);
    if (message->kind == MESSAGE_WRITE_DONE) {
        self->load_store.write_blocked = false;
        core_attribute_stall(&self->core, SOURCE_DRAM);
    }
}
