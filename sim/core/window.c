/*
 * Dispatch, issue and retirement. When an op issues, the cycle of its result is known and passes to
 * the ops that wait for it. An op with nothing left unknown goes on a timing wheel, and from that
 * cycle competes for a pipe, oldest first.
 */
#include "core/retirement.h"
#include "core/stages.h"

static unsigned access_kind(unsigned flags)
{
    return flags / OP_LOAD % 16;
}

static bool serialises(unsigned op_class)
{
    return op_class >= CLASS_LFENCE && op_class != CLASS_MICROCODE;
}

void window_init(struct core *core)
{
    const struct core_settings *sizes = &core->settings.core;
    struct window *window = &core->window;

    window->free = RESOURCE_GUARDS + sizes->window * WINDOW_ENTRY +
                   sizes->alu_scheduler * ALU_ENTRY + sizes->agu_scheduler * AGU_ENTRY +
                   sizes->fp_scheduler * FP_ENTRY + sizes->load_queue * LOAD_ENTRY +
                   sizes->store_queue * STORE_ENTRY;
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
        };
    }
    for (unsigned flags = OP_LOAD; flags < 16 * OP_LOAD; flags += OP_LOAD)
        window->access_needs[access_kind(flags)] = AGU_ENTRY | (flags & OP_LOAD ? LOAD_ENTRY : 0) |
                                                   (flags & OP_LOCK    ? EMPTY_PIPELINE
                                                    : flags & OP_STORE ? STORE_ENTRY
                                                                       : 0);
}

static void pass_through(struct core *core, uint64_t index);

static inline void data_is_known(struct core *core, uint64_t index, uint64_t cycle)
{
    struct window *window = &core->window;

    if (window->slots[index].takes_no_time) {
        pass_through(core, index);
        return;
    }
    window->wheel[cycle % WHEEL_SIZE].ops |= bit(index);
    window->last_scheduled = max_u64(window->last_scheduled, cycle);
}

/* Makes it known that the op's result will be ready at `cycle`. */
static inline void publish(struct core *core, uint64_t index, uint64_t cycle)
{
    struct window *window = &core->window;
    struct slot *slot = &window->slots[index];
    uint64_t self = bit(index);

    slot->done_at = cycle;
    for (unsigned i = 0; i < OP_DESTINATIONS; i++) {
        struct reg *reg = &window->registers[slot->op->destinations[i]];

        *(reg->pending == self ? reg : &window->discarded) = (struct reg){ 0, cycle };
    }
    FOR_EACH_BIT (other, slot->address_waiters) {
        struct slot *waiter = &window->slots[other];

        waiter->address_at = max_u64(waiter->address_at, cycle);
        if (!(waiter->address_needs ^= self))
            schedule_access(core, other, waiter->address_at);
    }
    FOR_EACH_BIT (other, slot->data_waiters) {
        struct slot *waiter = &window->slots[other];

        waiter->data_at = max_u64(waiter->data_at, cycle);
        if (!(waiter->data_needs ^= self))
            data_is_known(core, other, waiter->data_at);
    }
}

static void pass_through(struct core *core, uint64_t index)
{
    publish(core, index, core->window.slots[index].data_at);
}

void window_finish_access(struct core *core, uint64_t index, uint64_t cycle)
{
    struct slot *slot = &core->window.slots[index];

    slot->data_at = max_u64(slot->data_at, cycle);
    if (!(slot->data_needs ^= bit(index)))
        data_is_known(core, index, slot->data_at);
}

static inline struct reg merge_sources(const struct window *window, const uint8_t *sources)
{
    const struct reg *a = &window->registers[sources[0]], *b = &window->registers[sources[1]],
                     *c = &window->registers[sources[2]];

    return (struct reg){ a->pending | b->pending | c->pending,
                         max_u64(max_u64(a->ready_at, b->ready_at), c->ready_at) };
}

static inline void enter_window(struct core *core, const struct op *op, uint64_t index,
                                uint64_t needs, uint64_t soonest)
{
    struct window *window = &core->window;
    struct slot *slot = &window->slots[index];
    struct reg data = merge_sources(window, op->sources);
    const uint8_t *more = op->sources + OP_ADDRESS_SOURCES;
    uint64_t self = bit(index), own_access = 0;

    slot->op = op;
    slot->done_at = NEVER;
    slot->held = needs;
    slot->was_filled = false;
    slot->takes_no_time = !window->classes[op->op_class].latency;
    slot->address_waiters = slot->data_waiters = 0;
    data.ready_at = max_u64(data.ready_at, soonest);
    if (op->flags & OP_ACCESS) {
        slot->address_needs = data.pending;
        slot->address_at = data.ready_at;
        load_store_dispatch(core, op, index);
        data = merge_sources(window, more);
        own_access = self;
    } else if (UNLIKELY(more[0] | more[1] | more[2])) {
        struct reg rest = merge_sources(window, more);

        data = (struct reg){ data.pending | rest.pending, max_u64(data.ready_at, rest.ready_at) };
    }
    window->registers[op->destinations[0]] = (struct reg){ self, 0 };
    window->registers[op->destinations[1]] = (struct reg){ self, 0 };
    window->registers[0].pending = 0;
    slot->data_at = data.ready_at;
    slot->data_needs = data.pending | own_access;
    if (!slot->data_needs)
        data_is_known(core, index, data.ready_at);
    FOR_EACH_BIT (producer, data.pending)
        window->slots[producer].data_waiters |= self;
}

static bool fits(const struct window *window, uint64_t needs)
{
    return ((window->free - needs) & RESOURCE_GUARDS) == RESOURCE_GUARDS;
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

bool window_dispatch(struct core *core)
{
    struct window *window = &core->window;
    uint64_t first = core->dispatched, now = core->unit.now;
    uint64_t end = min_u64(core->fetched, first + core->settings.core.width);

    while (core->dispatched < end && core->arrives_at[core->dispatched % RING_SIZE] <= now) {
        const struct op *op = &core->ring[core->dispatched % RING_SIZE];
        uint64_t needs =
            window->classes[op->op_class].needs | window->access_needs[access_kind(op->flags)];

        if (UNLIKELY(!fits(window, needs))) {
            if (!(needs & EMPTY_PIPELINE) || !may_run_alone(core)) {
                window->stalled = true;
                break;
            }
            needs -= EMPTY_PIPELINE;
            window->running_alone = true;
            end = 0;
        }
        /* An instruction of several ops needs the decoders from the start of a cycle. */
        if (LIKELY(!(op->flags & OP_NOT_LAST)))
            core->stats[STAT_dispatched_instructions]++;
        else if (!(op->flags & OP_NOT_FIRST) && core->dispatched != first)
            break;
        if (UNLIKELY(*core->ibs.op.clock >= core->ibs.op.tag_at))
            observers_tag_op(core, core->dispatched % MAX_WINDOW);
        window->free -= needs;
        enter_window(core, op, core->dispatched++ % MAX_WINDOW, needs, now + 1);
    }
    return core->dispatched != first;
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

bool window_issue(struct core *core)
{
    struct window *window = &core->window;
    unsigned free_pipes = (unsigned)low_bits(PIPE_COUNT);
    uint64_t head = core->retired;

    FOR_EACH_BIT (age, by_age(core, window->ready_ops)) {
        uint64_t index = (head + age) % MAX_WINDOW;
        const struct op *op = window->slots[index].op;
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
        window->ready_ops &= ~bit(index);
        release(core, &window->slots[index], ALU_ENTRY | FP_ENTRY);
        publish(core, index, core->unit.now + timing->latency);
    }
    return true;
}

void window_retire(struct core *core)
{
    struct window *window = &core->window;
    uint64_t retired = core->retired, now = core->unit.now, stores = 0;
    uint64_t end = min_u64(core->dispatched, retired + core->settings.core.retire_width);
    const struct slot *slot = &window->slots[retired % MAX_WINDOW];
    bool more;

    if (UNLIKELY(slot->was_filled))
        attribute_stall(core, slot->source);
    profiler_note_stalls(&core->profiler, slot->op, last_retired(core), core->stats);
    do {
        const struct op *op = slot->op;

        stores += slot->held / STORE_ENTRY % 2;
        count_retired(core->stats, op);
        if (op->branch)
            count_branch(core->stats, op);
        if (UNLIKELY(was_mispredicted(op))) {
            count_misprediction(core->stats, op);
            profiler_note_misprediction(&core->profiler, op->pc);
        }
        if (UNLIKELY(core->observers.tagged_slot == bit(retired % MAX_WINDOW)))
            observers_retire_tagged(core, op, slot->done_at);
        slot = &window->slots[++retired % MAX_WINDOW];
        more = retired < end && slot->done_at <= now;
        profiler_note_op(&core->profiler, op, !more);
    } while (more);
    window->free += (retired - core->retired) * WINDOW_ENTRY;
    window->running_alone = false;
    core->load_store.retired += stores;
    core->retired = retired;
}
