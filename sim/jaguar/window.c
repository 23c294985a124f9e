/*
 * Wake-up, issue and retirement. When an op issues, its slot goes on a timing wheel. On that cycle
 * it finishes, and the ops that waited for it look at their masks again. One that lacks nothing
 * competes for a pipe, oldest first.
 */
#include "jaguar/stages.h"

void window_wake(struct jaguar *self)
{
    struct window *window = &self->window;
    uint64_t *spoke = &window->wheel[self->core.unit.now % WHEEL_SIZE];
    uint64_t blocked = window->blocked, unfinished = window->unfinished, due, finished;

    window->delayed &= ~*spoke;
    *spoke = 0;
    due = window->pending[STEP_FINISH] & ~window->delayed;
    if (!(finished = due & ~blocked))
        return;
    do {
        uint64_t waiters = 0;

        unfinished ^= finished;
        FOR_EACH_BIT (index, finished)
            waiters |= rotate_left(window->ops[index]->waiters, index);
        FOR_EACH_BIT (index, waiters & blocked)
            blocked ^= (uint64_t) !(window->needs[index] &= unfinished) << index;
    } while ((finished = due & unfinished & ~blocked));
    if (UNLIKELY((window->unfinished ^ unfinished) & self->tagged_slot))
        self->tagged.done_at = self->core.unit.now;
    window->pending[STEP_FINISH] &= unfinished;
    window->unfinished = unfinished;
    window->blocked = blocked;
}

/* The floating-point multiplier also divides. */
static enum long_unit long_unit_of(unsigned op_class)
{
    if (!class_is(op_class, IS_MULTIPLY | IS_DIVIDE))
        return LONG_OTHER;
    return class_is(op_class, IS_MULTIPLY | IS_FLOATING) ? LONG_MULTIPLIER : LONG_DIVIDER;
}

/* A busy multiplier or divider holds up only the ops that need it. */
static unsigned book_long_op(struct jaguar *self, const struct op *op, unsigned pipes)
{
    struct window *window = &self->window;
    uint64_t until = self->core.unit.now + self->core.settings.op[op->op_class].busy;
    uint64_t *busy_until = window->long_op_until[long_unit_of(op->op_class)];

    FOR_EACH_BIT (pipe, pipes) {
        if (busy_until[pipe] > self->core.unit.now)
            continue;
        busy_until[pipe] = until;
        if (class_is(op->op_class, IS_DIVIDE))
            window->divider_until = max_u64(window->divider_until, until);
        return (unsigned)bit(pipe);
    }
    return 0;
}

_Static_assert(STAT_alu0_ops + PIPE_FP0 == STAT_fp0_ops &&
                   STAT_alu0_ops + PIPE_COUNT == STAT_fp5_ops + 1,
               "a pipe is an offset among the statistics");

static NEVER_INLINE void issue_by_pipe(struct jaguar *self)
{
    struct window *window = &self->window;
    unsigned free_pipes = (unsigned)low_bits(PIPE_COUNT);

    FOR_EACH_BIT (age,
                  by_age(self, ready_for(window, STEP_PLAIN_ALU) | ready_for(window, STEP_PIPED))) {
        uint64_t index = (self->retired + age) % MAX_WINDOW;
        const struct op *op = op_in_slot(self, index);
        const struct op_settings *timing = &self->core.settings.op[op->op_class];

        if (LIKELY(timing->pipes)) {
            unsigned pipes = (unsigned)timing->pipes & free_pipes;

            if (UNLIKELY((timing->latency | timing->busy) > 1))
                pipes = book_long_op(self, op, pipes);
            if (!pipes)
                continue;
            free_pipes &= ~(unsigned)bit(lowest_bit(pipes));
            self->core.stats[STAT_alu0_ops + lowest_bit(pipes)]++;
        }
        window->pending[STEP_PLAIN_ALU] &= ~bit(index);
        window->pending[STEP_PIPED] &= ~bit(index);
        window->pending[STEP_FINISH] |= bit(index);
        window->free +=
            window->entries[window->ops[index]->traits.resources] & (ALU_ENTRY | FP_ENTRY);
        delay_until(window, index, self->core.unit.now + timing->latency);
    }
}

static inline uint64_t without_oldest(uint64_t ages)
{
    return ages & (ages - 1);
}

bool window_issue(struct jaguar *self)
{
    struct window *window = &self->window;
    uint64_t ready = ready_for(window, STEP_PLAIN_ALU), first = by_age(self, ready);
    uint64_t second = without_oldest(first),
             issued = ready ^ from_age(self, without_oldest(second));

    if (UNLIKELY(ready_for(window, STEP_PIPED))) {
        issue_by_pipe(self);
        return true;
    }
    if (!ready)
        return false;
    /* In the usual case the two oldest go, and finish as the next cycle starts. */
    window->pending[STEP_PLAIN_ALU] ^= issued;
    window->pending[STEP_FINISH] |= issued;
    window->free += second ? 2 * ALU_ENTRY : ALU_ENTRY;
    self->core.stats[STAT_alu0_ops]++;
    self->core.stats[STAT_alu1_ops] += second != 0;
    return true;
}

/* All of retiring but to move `self->retired` on. */
ALWAYS_INLINE void begin_retiring(struct jaguar *self, uint64_t count)
{
    if (self->stall_cause != STAT_cycles_retiring)
        core_end_stall(&self->core, self->retired, op_in_slot(self, self->retired % MAX_WINDOW),
                       last_retired(self), &self->retire_records[self->retired % OPS_KEPT]);
    self->window.free += count * WINDOW_ENTRY;
    self->window.running_alone = false;
    self->retire_records[(self->retired + count - 1) % OPS_KEPT].ends_cycle = true;
}

/* Retires `count` ops, of which at least one was filled or is tagged. */
static NEVER_INLINE void retire_notable(struct jaguar *self, uint64_t count)
{
    uint64_t slots = from_age(self, low_bits((unsigned)count)), end = self->retired + count;
    uint64_t tagged = slots & self->tagged_slot;

    if (oldest_was_filled(self))
        core_attribute_stall(&self->core, self->window.slots[self->retired % MAX_WINDOW].source);
    self->load_store.filled &= ~slots;
    begin_retiring(self, count);
    if (tagged) {
        /* An interrupt handler may read the counts, which must end with the sampled op. */
        self->retired += lowest_bit(by_age(self, tagged)) + 1;
        retire_tagged_op(self, last_retired(self));
    }
    self->retired = end;
}

/* Most of what follows from retiring is left for count_ops(). */
bool window_retire(struct jaguar *self)
{
    uint64_t most =
        min_u64(self->core.dispatched - self->retired, self->core.settings.core.retire_width);
    uint64_t held_up = by_age(self, self->window.unfinished) | bit(most);      /* by age */
    uint64_t count = lowest_bit(held_up), retiring = (held_up - 1) & ~held_up; /* below it */

    if (held_up % 2)
        return false;
    if (UNLIKELY(by_age(self, self->load_store.filled | self->tagged_slot) & retiring)) {
        retire_notable(self, count);
    } else {
        begin_retiring(self, count);
        self->retired += count;
    }
    if (UNLIKELY(self->retired - self->retirements_counted >= self->core.ops_to_heap_event))
        count_ops(self);
    return true;
}
