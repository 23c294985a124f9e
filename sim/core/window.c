/*
 * Wake-up, issue and retirement. When an op issues, its slot goes on a timing wheel. On that cycle
 * it finishes, and the ops that waited for it look at their masks again. One that lacks nothing
 * competes for a pipe, oldest first.
 */
#include "core/retirement.h"
#include "core/stages.h"

/* `accessed` are the slots whose own access has just ended. */
ALWAYS_INLINE void finish(struct core *core, uint64_t finished, uint64_t accessed)
{
    struct window *window = &core->window;
    uint64_t unfinished = window->unfinished &= ~finished, for_data = accessed, for_address = 0;

    if (UNLIKELY(finished & core->observers.tagged_slot))
        core->observers.tagged.done_at = core->unit.now;
    FOR_EACH_BIT (index, finished) {
        for_data |= window->data_waiters[window->places[index]];
        for_address |= window->address_waiters[window->places[index]];
    }
    FOR_EACH_BIT (index, for_address)
        window->ready_accesses |= (uint64_t) !(window->address_needs[index] &= unfinished) << index;
    FOR_EACH_BIT (index, for_data) {
        uint64_t needs = window->data_needs[index] &= unfinished ^ (accessed & bit(index));

        window->ready[window->paces[index]] |= (uint64_t)!needs << index;
    }
}

void window_wake(struct core *core)
{
    struct window *window = &core->window;
    struct spoke *spoke = &window->wheel[core->unit.now % WHEEL_SIZE];
    uint64_t finished = window->ready[TAKES_NO_TIME] | spoke->slots[SPOKE_FINISHED];
    uint64_t accessed = spoke->slots[SPOKE_ACCESSED];

    window->ready_accesses |= spoke->slots[SPOKE_RETRY];
    *spoke = (struct spoke){ { 0 } };
    while (finished | accessed) {
        window->ready[TAKES_NO_TIME] = 0;
        finish(core, finished, accessed);
        finished = window->ready[TAKES_NO_TIME];
        accessed = 0;
    }
}

static bool is_division(unsigned op_class)
{
    return op_class == CLASS_DIV || op_class == CLASS_DIV64 ||
           (op_class >= CLASS_FDIV && op_class <= CLASS_FSQRT64);
}

/* The floating-point multiplier also divides. */
static const uint8_t long_units[CLASS_COUNT] = {
    [CLASS_MUL] = LONG_MULTIPLIER,     [CLASS_MUL64] = LONG_MULTIPLIER,
    [CLASS_DIV] = LONG_DIVIDER,        [CLASS_DIV64] = LONG_DIVIDER,
    [CLASS_FMUL] = LONG_MULTIPLIER,    [CLASS_FMUL64] = LONG_MULTIPLIER,
    [CLASS_FDIV] = LONG_MULTIPLIER,    [CLASS_FSQRT] = LONG_MULTIPLIER,
    [CLASS_FSQRT64] = LONG_MULTIPLIER, [CLASS_FDIVSS] = LONG_MULTIPLIER,
    [CLASS_FSQRTSS] = LONG_MULTIPLIER,
};

/* A busy multiplier or divider holds up only the ops that need it. */
static unsigned book_long_op(struct core *core, const struct op *op, unsigned pipes)
{
    struct window *window = &core->window;
    uint64_t until = core->unit.now + window->classes[op->op_class].busy;
    uint64_t *busy_until = window->long_op_until[long_units[op->op_class]];

    FOR_EACH_BIT (pipe, pipes) {
        if (busy_until[pipe] > core->unit.now)
            continue;
        busy_until[pipe] = until;
        if (is_division(op->op_class))
            window->divider_until = max_u64(window->divider_until, until);
        return (unsigned)bit(pipe);
    }
    return 0;
}

static NEVER_INLINE void issue_by_pipe(struct core *core)
{
    struct window *window = &core->window;
    unsigned free_pipes = (unsigned)low_bits(PIPE_COUNT);

    FOR_EACH_BIT (age, by_age(core, window->ready[PLAIN_ALU] | window->ready[PIPED])) {
        uint64_t index = (core->retired + age) % MAX_WINDOW;
        const struct op *op = &core->ring[window->places[index]];
        const struct class_timing *timing = &window->classes[op->op_class];

        if (LIKELY(timing->pipes)) {
            unsigned pipes = timing->pipes & free_pipes;

            if (UNLIKELY((timing->latency | timing->busy) > 1))
                pipes = book_long_op(core, op, pipes);
            if (!pipes)
                continue;
            free_pipes &= ~(pipes & -pipes);
            core->stats[STAT_alu0_ops + lowest_bit(pipes)]++;
        }
        window->ready[timing->pace] &= ~bit(index);
        window->free += timing->needs & (ALU_ENTRY | FP_ENTRY);
        schedule(core, SPOKE_FINISHED, index, core->unit.now + timing->latency);
    }
}

bool window_issue(struct core *core)
{
    struct window *window = &core->window;
    uint64_t ready = window->ready[PLAIN_ALU], first = by_age(core, ready);
    uint64_t second = first & (first - 1), left = from_age(core, second & (second - 1));

    if (UNLIKELY(window->ready[PIPED])) {
        issue_by_pipe(core);
        return true;
    }
    if (!ready)
        return false;
    /* In the usual case the two oldest go, and finish as the next cycle starts. */
    window->ready[PLAIN_ALU] = left;
    window->ready[TAKES_NO_TIME] = ready ^ left;
    window->free += second ? 2 * ALU_ENTRY : ALU_ENTRY;
    core->stats[STAT_alu0_ops]++;
    core->stats[STAT_alu1_ops] += second != 0;
    return true;
}

/* All of retiring but to move `core->retired` on. */
ALWAYS_INLINE void begin_retiring(struct core *core, uint64_t count)
{
    profiler_note_stalls(&core->profiler, &core->ring[core->retired % RING_SIZE],
                         last_retired(core), core->stats);
    core->window.free += count * WINDOW_ENTRY;
    core->window.running_alone = false;
    core->ends_cycle[(core->retired + count - 1) % RING_SIZE] = true;
}

/* Retires `count` ops, of which at least one was filled or is tagged. */
static NEVER_INLINE void retire_notable(struct core *core, uint64_t count)
{
    uint64_t slots = from_age(core, low_bits((unsigned)count)), end = core->retired + count;
    uint64_t tagged = slots & core->observers.tagged_slot;

    if (oldest_was_filled(core))
        attribute_stall(core, core->window.slots[core->retired % MAX_WINDOW].source);
    core->load_store.filled &= ~slots;
    begin_retiring(core, count);
    if (tagged) {
        /* An interrupt handler may read the counts, which must end with the sampled op. */
        core->retired += lowest_bit(by_age(core, tagged)) + 1;
        observers_retire_tagged(core, last_retired(core));
    }
    core->retired = end;
}

/* Most of what follows from retiring is left for core_count_ops(). */
bool window_retire(struct core *core)
{
    uint64_t most = min_u64(core->dispatched - core->retired, core->settings.core.retire_width);
    uint64_t held_up = by_age(core, core->window.unfinished) | bit(most); /* by age */
    uint64_t count = lowest_bit(held_up), retiring = (held_up - 1) & ~held_up;

    if (held_up % 2)
        return false;
    if (UNLIKELY(by_age(core, core->load_store.filled | core->observers.tagged_slot) & retiring)) {
        retire_notable(core, count);
    } else {
        begin_retiring(core, count);
        core->retired += count;
    }
    return true;
}
