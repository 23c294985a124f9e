/*
 * Dispatch, wake-up, issue and retirement. An op waits for a mask of slots. When an op issues, its
 * slot goes on a timing wheel; on that cycle it finishes, and the ops that waited for it look at
 * their masks again. One that lacks nothing competes for a pipe, oldest first.
 */
#include "core/retirement.h"
#include "core/stages.h"

#include <string.h>

enum {
    BOTH_ALUS = 3,
    LONG_AGO = MAX_WINDOW + 1, /* an op this many back has left the window */
    AGEING_PERIOD = RING_SIZE / 2,
};

_Static_assert(RING_SIZE == UINT8_MAX + 1 && LONG_AGO + AGEING_PERIOD < RING_SIZE,
               "a register's writer is a byte, and must not wrap");

static unsigned access_kind(unsigned flags)
{
    return flags / OP_LOAD % 16;
}

static bool serialises(unsigned op_class)
{
    return op_class >= CLASS_LFENCE && op_class != CLASS_MICROCODE;
}

static enum pace_of_op pace_of(const struct op_settings *op, bool fp)
{
    if (!op->latency)
        return TAKES_NO_TIME;
    return op->latency == 1 && op->busy == 1 && op->pipes == BOTH_ALUS && !fp ? PLAIN_ALU : PIPED;
}

void window_init(struct core *core)
{
    const struct core_settings *sizes = &core->settings.core;
    struct window *window = &core->window;

    window->free = window->all_free =
        RESOURCE_GUARDS + sizes->window * WINDOW_ENTRY + sizes->alu_scheduler * ALU_ENTRY +
        sizes->agu_scheduler * AGU_ENTRY + sizes->fp_scheduler * FP_ENTRY +
        sizes->load_queue * LOAD_ENTRY + sizes->store_queue * STORE_ENTRY;
    for (unsigned op_class = 0; op_class < CLASS_COUNT; op_class++) {
        const struct op_settings *op = &core->settings.op[op_class];
        bool fp = is_floating_point(op_class);

        window->classes[op_class] = (struct class_timing){
            .needs = WINDOW_ENTRY | (op->pipes ? fp ? FP_ENTRY : ALU_ENTRY : 0) |
                     (serialises(op_class) ? EMPTY_PIPELINE : 0),
            .latency = (uint8_t)op->latency,
            .busy = (uint8_t)op->busy,
            .pipes = (uint8_t)op->pipes,
            .load_latency = (uint8_t)(fp ? sizes->fp_load_latency : 0),
            .pace = pace_of(op, fp),
        };
    }
    for (unsigned flags = OP_LOAD; flags < 16 * OP_LOAD; flags += OP_LOAD)
        window->access_needs[access_kind(flags)] = AGU_ENTRY | (flags & OP_LOAD ? LOAD_ENTRY : 0) |
                                                   (flags & OP_LOCK    ? EMPTY_PIPELINE
                                                    : flags & OP_STORE ? STORE_ENTRY
                                                                       : 0);
    for (size_t reg = 0; reg < ARRAY_LEN(window->writers); reg++)
        window->writers[reg] = (uint8_t)-LONG_AGO;
}

/* Keeps the writers of registers that have long been left alone from passing for recent ones. */
static NEVER_INLINE void age_writers(struct window *window, uint8_t place)
{
    for (size_t reg = 0; reg < ARRAY_LEN(window->writers); reg++) {
        uint8_t age = (uint8_t)(place - window->writers[reg]);

        window->writers[reg] = (uint8_t)(place - (age < LONG_AGO ? age : LONG_AGO));
    }
}

/* Joins the waiters of three registers' writers, and returns the slots of the unfinished. */
ALWAYS_INLINE uint64_t wait_for(const struct window *window, const uint8_t *sources,
                                uint64_t *waiters, uint64_t self)
{
    size_t a = window->writers[sources[0]], b = window->writers[sources[1]];
    size_t c = window->writers[sources[2]];

    waiters[a] |= self;
    waiters[b] |= self;
    waiters[c] |= self;
    return (window->slot_bits[a] | window->slot_bits[b] | window->slot_bits[c]) &
           window->unfinished;
}

/* Makes the op the writer of its registers, which others can then wait for. */
ALWAYS_INLINE void open_place(struct window *window, const struct op *op, size_t place)
{
    window->unfinished |= bit(place % MAX_WINDOW);
    window->data_waiters[place] = window->address_waiters[place] = 0;
    window->slot_bits[place] = bit(place % MAX_WINDOW);
    window->slot_bits[(place - MAX_WINDOW) % RING_SIZE] = 0;
    window->places[place % MAX_WINDOW] = (uint8_t)place;
    window->writers[op->destinations[0]] = (uint8_t)place;
    window->writers[op->destinations[1]] = (uint8_t)place;
    window->writers[0] = (uint8_t)(place + 1); /* an op that is yet to come holds nothing up */
}

static inline bool has_more_sources(const struct op *op)
{
    uint32_t last_four;

    memcpy(&last_four, op->sources + OP_SOURCES - sizeof last_four, sizeof last_four);
    return last_four >> 8;
}

ALWAYS_INLINE void enter_window(struct core *core, const struct op *op, uint64_t number,
                                uint64_t resources)
{
    struct window *window = &core->window;
    const uint8_t *more = op->sources + OP_ADDRESS_SOURCES;
    size_t index = number % MAX_WINDOW, pace = window->classes[op->op_class].pace;
    uint64_t self = bit(index), needs;

    window->paces[index] = (uint8_t)pace;
    if (op->flags & OP_ACCESS) {
        window->address_needs[index] = wait_for(window, op->sources, window->address_waiters, self);
        window->data_needs[index] = wait_for(window, more, window->data_waiters, self) | self;
        open_place(window, op, number % RING_SIZE);
        load_store_dispatch(core, op, number, resources);
        return;
    }
    needs = wait_for(window, op->sources, window->data_waiters, self);
    if (UNLIKELY(has_more_sources(op)))
        needs |= wait_for(window, more, window->data_waiters, self);
    window->data_needs[index] = needs;
    window->ready[pace] |= needs ? 0 : self;
    open_place(window, op, number % RING_SIZE);
}

static bool fits(const struct window *window, uint64_t resources)
{
    return !(~(window->free - resources) & RESOURCE_GUARDS);
}

/* A fence or a locked op runs alone, once every older store has been written. */
static bool may_run_alone(struct core *core)
{
    if (core->retired != core->dispatched)
        return false;
    if (core->load_store.written == core->load_store.dispatched)
        write_buffers_flush(core);
    core->window.draining_stores = !stores_are_done(core);
    return !core->window.draining_stores;
}

static inline uint64_t resources_of(const struct window *window, const struct op *op)
{
    return window->classes[op->op_class].needs | window->access_needs[access_kind(op->flags)];
}

/* Dispatches one op, whatever is unusual about it. False if no other may follow in this cycle. */
static NEVER_INLINE bool dispatch_with_care(struct core *core, const struct op *op, bool is_first)
{
    struct window *window = &core->window;
    uint64_t resources = resources_of(window, op);

    if (!fits(window, resources)) {
        window->stalled = !(resources & EMPTY_PIPELINE) || !may_run_alone(core);
        if (window->stalled)
            return false;
        resources -= EMPTY_PIPELINE;
        window->running_alone = true;
    }
    if (op->flags & OP_NOT_LAST) {
        /* An instruction of several ops needs the decoders from the start of a cycle. */
        if (!(op->flags & OP_NOT_FIRST) && !is_first)
            return false;
        core->dispatches_counted++;
    }
    if (*core->ibs.op.clock >= core->ibs.op.tag_at)
        observers_tag_op(core, core->dispatched % MAX_WINDOW);
    if (core->dispatched % AGEING_PERIOD == 0)
        age_writers(window, (uint8_t)core->dispatched);
    window->free -= resources;
    enter_window(core, op, core->dispatched++, resources);
    return !window->running_alone;
}

bool window_dispatch(struct core *core)
{
    struct window *window = &core->window;
    uint64_t first = core->dispatched;
    uint64_t end = min_u64(core->fetched, first + core->settings.core.width);

    for (uint64_t number = first; number < end; number++) {
        const struct op *op = &core->ring[number % RING_SIZE];
        uint64_t resources;

        if (core->arrives_at[number % RING_SIZE] > core->unit.now)
            break;
        resources = resources_of(window, op);
        if (UNLIKELY(!fits(window, resources)) && !(resources & EMPTY_PIPELINE)) {
            window->stalled = true;
            break;
        }
        if (UNLIKELY(!fits(window, resources) || (op->flags & OP_NOT_LAST) ||
                     number % AGEING_PERIOD == 0 || *core->ibs.op.clock >= core->ibs.op.tag_at)) {
            if (dispatch_with_care(core, op, number == first))
                continue;
            break;
        }
        window->free -= resources;
        core->dispatched = number + 1;
        enter_window(core, op, number, resources);
    }
    return core->dispatched != first;
}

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
    /* The usual case needs no branch: the two oldest go, and finish as the next cycle starts. */
    window->ready[PLAIN_ALU] = left;
    window->ready[TAKES_NO_TIME] = ready ^ left;
    window->free += ((uint64_t)(first != 0) + (second != 0)) * ALU_ENTRY;
    core->stats[STAT_alu0_ops] += first != 0;
    core->stats[STAT_alu1_ops] += second != 0;
    return ready;
}

/* Of `count` ops that retire, at least one was filled or is tagged. */
static NEVER_INLINE void retire_notable(struct core *core, uint64_t count)
{
    uint64_t slots = from_age(core, low_bits((unsigned)count)),
             tagged = core->observers.tagged_slot;

    if (oldest_was_filled(core))
        attribute_stall(core, core->window.slots[core->retired % MAX_WINDOW].source);
    core->load_store.filled &= ~slots;
    if (slots & tagged)
        observers_retire_tagged(core, &core->ring[core->window.places[lowest_bit(tagged)]]);
}

/* Most of what follows from retiring is left for core_count_ops(). */
bool window_retire(struct core *core)
{
    struct window *window = &core->window;
    uint64_t most = min_u64(core->dispatched - core->retired, core->settings.core.retire_width);
    uint64_t held_up = by_age(core, window->unfinished) | bit(most), count = lowest_bit(held_up);

    if (held_up % 2)
        return false;
    if (UNLIKELY(by_age(core, core->load_store.filled | core->observers.tagged_slot) &
                 (held_up - 1) & ~held_up))
        retire_notable(core, count);
    profiler_note_stalls(&core->profiler, &core->ring[core->retired % RING_SIZE],
                         last_retired(core), core->stats);
    window->free += count * WINDOW_ENTRY;
    window->running_alone = false;
    core->retired += count;
    core->ends_cycle[(core->retired - 1) % RING_SIZE] = true;
    return true;
}
