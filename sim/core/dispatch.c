/*
 * Dispatch: gives an op its slot and its entries in the queues, and works out the mask of slots
 * that it waits for.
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

static uint64_t needs_of_flags(unsigned flags)
{
    uint64_t needs = flags & OP_NOT_LAST ? DECODERS : 0;

    if (flags & OP_ACCESS)
        needs |= AGU_ENTRY | (flags & OP_LOAD ? LOAD_ENTRY : 0);
    return needs | (flags & OP_LOCK ? EMPTY_PIPELINE : flags & OP_STORE ? STORE_ENTRY : 0);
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
    for (unsigned flags = 0; flags < ARRAY_LEN(window->flag_needs); flags++)
        window->flag_needs[flags] = needs_of_flags(flags);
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

static void depend_on_store(struct core *core, const struct slot *slot, uint64_t index)
{
    uint64_t sequence = core->load_store.stores[(slot->older_store - 1) % MAX_STORE_QUEUE].sequence;

    if (sequence < core->retired)
        return;
    core->window.address_waiters[sequence % RING_SIZE] |= bit(index);
    core->window.address_needs[index] |= core->window.unfinished & bit(sequence % MAX_WINDOW);
}

static inline bool is_plain(const struct core *core, const struct op *op, unsigned kind,
                            uint64_t index)
{
    return (op->flags & (OP_ACCESS | OP_NON_TEMPORAL)) == kind &&
           (op->address & core->load_store.plain_mask) + op->size <=
               core->load_store.plain_mask + 1 &&
           core->observers.tagged_slot != bit(index);
}

static NEVER_INLINE void dispatch_in_full(struct core *core, const struct op *op, uint64_t number,
                                          uint64_t resources)
{
    uint64_t index = number % MAX_WINDOW;
    struct slot *slot = open_slot(core, op, index, resources);

    if ((op->flags & OP_LOAD) && (slot->older_store = store_queue_find(core, op)))
        depend_on_store(core, slot, index);
    if (resources & STORE_ENTRY)
        store_queue_add(core, op, number, slot);
    if ((op->flags & OP_ACCESS) == OP_STORE)
        core->window.store_only |= bit(index);
    if (is_plain(core, op, OP_STORE, index))
        core->load_store.plain |= bit(index);
    if (LIKELY(!(op->flags & OP_PREFETCH)))
        count_access(core->stats, op);
}

/* A plain load's slot is left unopened until the load fails to hit. */
static void dispatch_access(struct core *core, const struct op *op, uint64_t number,
                            uint64_t resources)
{
    struct load_store *unit = &core->load_store;
    uint64_t index = number % MAX_WINDOW;

    if (is_plain(core, op, OP_LOAD, index) &&
        unit->youngest_store[store_filter_index(op, 0)] <= unit->written) {
        unit->plain |= bit(index);
        core->stats[STAT_dispatched_loads]++;
        core->stats[STAT_misaligned_8] += op->address % 8 + op->size > 8;
    } else {
        dispatch_in_full(core, op, number, resources);
    }
    core->window.ready_accesses |= core->window.address_needs[index] ? 0 : bit(index);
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
    return last_four >> 8; /* the first of the four is not among them */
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
        dispatch_access(core, op, number, resources);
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
    return window->classes[op->op_class].needs | window->flag_needs[(uint8_t)op->flags];
}

/* Dispatches one op, whatever is unusual about it. False if no other may follow in this cycle. */
static NEVER_INLINE bool dispatch_with_care(struct core *core, const struct op *op, bool is_first)
{
    struct window *window = &core->window;
    uint64_t resources = resources_of(window, op) & ~DECODERS;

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
        if (UNLIKELY(!fits(window, resources)) && !(resources & (EMPTY_PIPELINE | DECODERS))) {
            window->stalled = true;
            break;
        }
        if (UNLIKELY(!fits(window, resources) || number % AGEING_PERIOD == 0 ||
                     *core->ibs.op.clock >= core->ibs.op.tag_at)) {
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
