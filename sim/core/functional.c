/*
 * Functional mode: ops in program order through the same TLBs, caches, protocol and predictor as
 * the timed modes, with every message delivered at once.
 */
#include "core/retirement.h"
#include "core/stages.h"

static inline uint64_t translate(struct core *core, struct tlb *tlb, uint64_t address,
                                 const struct op *op)
{
    uint64_t physical = 0;
    enum tlb_result result = tlb_translate(tlb, core_address(core, address), op->pc, &physical);

    if (UNLIKELY(result != TLB_HIT)) {
        if (tlb == &core->dtlb && (op->flags & OP_ACCESS) == OP_STORE)
            count_store_translation(core, result);
        fabric_settle(core->unit.fabric);
    }
    return physical;
}

/* `flags` are the op's if this is the access that loads, and otherwise 0. */
static void look_up(struct core *core, struct l1 *l1, struct access access, bool write,
                    unsigned flags)
{
    enum l1_result result = l1_look_up(l1, &access, write, 0);

    core->stats[STAT_locked_misses] += (flags & OP_LOCK) && result != L1_HIT;
    core->stats[result == L1_HIT ? STAT_load_hits : STAT_load_misses] += (flags & OP_LOAD) != 0;
    fabric_settle(core->unit.fabric);
}

static inline void touch(struct core *core, struct l1 *l1, struct access access, bool write,
                         unsigned flags)
{
    if (UNLIKELY(!l1_quick_hit(l1, access.address, write)))
        look_up(core, l1, access, write, flags);
    else
        core->stats[STAT_load_hits] += (flags & OP_LOAD) != 0;
}

static void stream(struct core *core, struct access access)
{
    while (!write_buffers_add(core, access))
        fabric_settle(core->unit.fabric);
    fabric_settle(core->unit.fabric);
}

static void access_in_pieces(struct core *core, const struct op *op)
{
    const struct load_store *unit = &core->load_store;
    bool load = op->flags & OP_LOAD, store = op->flags & OP_STORE, locked = op->flags & OP_LOCK;
    uint64_t physical = 0, piece;

    for (uint64_t done = 0; done < op->size; done += piece, physical += piece) {
        uint64_t address = op->address + done, left = op->size - done;
        bool new_line = !done || !(address & unit->line_mask);

        piece = min_u64(left, unit->piece_mask + 1 - (address & unit->piece_mask));
        if (!done || !(address & unit->page_mask))
            physical = translate(core, &core->dtlb, address, op);
        core->stats[STAT_l1d_accesses] += (uint64_t)load + store;
        if (load && new_line)
            touch(core, &core->l1d, (struct access){ physical, op->pc, (uint16_t)left }, store,
                  op->flags);
        if (locked && piece == left)
            watched_note_atomic(core, physical);
        if (store && (op->flags & OP_NON_TEMPORAL))
            stream(core, (struct access){ physical, op->pc, (uint16_t)piece });
        else if (store && new_line && !locked)
            touch(core, &core->l1d, (struct access){ physical, op->pc, (uint16_t)left }, true, 0);
    }
    core->stats[STAT_streaming_stores] += store && (op->flags & OP_NON_TEMPORAL);
}

static inline void access_data(struct core *core, const struct op *op)
{
    unsigned kind = op->flags & (OP_ACCESS | OP_NON_TEMPORAL);

    if (UNLIKELY(kind & OP_PREFETCH)) {
        load_store_prefetch(core, op, translate(core, &core->dtlb, op->address, op));
        fabric_settle(core->unit.fabric);
        return;
    }
    count_access(core->stats, op);
    if (LIKELY(kind <= OP_STORE && is_one_piece(core, op) &&
               quick_access(core, &core->dtlb, &core->l1d, op->address, kind == OP_STORE))) {
        core->stats[STAT_l1d_accesses]++;
        core->stats[STAT_load_hits] += kind == OP_LOAD;
    } else {
        access_in_pieces(core, op);
    }
}

static void fetch_slowly(struct core *core, const struct op *op, uint64_t address)
{
    struct access block = { translate(core, &core->itlb, address, op), address,
                            (uint16_t)(core->front_end.block_mask + 1) };

    touch(core, &core->l1i, block, false, 0);
}

static inline void follow_branch(struct core *core, const struct op *op)
{
    uint64_t wrong_path;
    bool mispredicted = predictor_run(&core->predictor, op, &wrong_path) == MISPREDICTED;

    core->front_end.fetched_end *= !mispredicted && !(op->flags & OP_TAKEN);
    count_branch(core, op, mispredicted);
}

/* Runs `op`, and at most `room` plain instructions after it in its block. Returns the last op. */
static inline const struct op *execute_run(struct core *core, const struct op *op, uint64_t room)
{
    struct front_end *front_end = &core->front_end;
    const struct op *end = core->thread->stream->end;
    uint64_t address, fetched_end;

    while (needs_fetch(front_end, op, &address)) {
        if (UNLIKELY(!quick_access(core, &core->itlb, &core->l1i, address, false)))
            fetch_slowly(core, op, address);
        note_fetched(core, op, address);
    }
    for (fetched_end = front_end->fetched_end;; op++, room--) {
        if (op->flags & OP_ACCESS)
            access_data(core, op);
        count_retired(core->stats, op);
        profiler_note_op(&core->profiler, op, false);
        if (op->branch || op + 1 == end || !room || !follows_in_block(op + 1, op->pc, fetched_end))
            break;
    }
    note_delivered(front_end, op);
    if (op->branch)
        follow_branch(core, op);
    return op;
}

/* Samples look for their instruction in the ring. */
static void show_observers(struct core *core, const struct op *op)
{
    core->ring[core->retired++ % RING_SIZE] = *op;
    core->fetched = core->dispatched = core->retired;
    core->stats[STAT_dispatched_instructions] = core->stats[STAT_instructions];
    observers_step(core, 0, 1);
}

/* Returns what is left of the turn, plus one; or 0 if it ran out. */
static uint64_t run_instructions(struct core *core, uint64_t turn)
{
    struct thread *thread = core->thread;
    enum phase phase = thread->workload->phase;
    bool observed = core->observers.every_cycle && phase == PHASE_MEASURE;
    uint64_t allowed = min_u64(turn, thread->budget), left = allowed;
    const struct op *op;

    while ((op = thread_peek(thread)) && !(op->flags & OP_DIRECTIVE)) {
        const struct op *last = op;

        if (LIKELY(!(op->flags & OP_NOT_FIRST))) {
            if (!left)
                break;
            left--;
        }
        if (LIKELY(phase != PHASE_SKIP))
            last = execute_run(core, op, observed ? 0 : left);
        left -= (uint64_t)(last - op);
        thread->stream->next = last + 1;
        if (UNLIKELY(observed))
            show_observers(core, op);
    }
    thread->budget -= allowed - left;
    core->stats[STAT_dispatched_instructions] = core->stats[STAT_instructions];
    return thread_may_run(thread, op) ? 0 : turn - (allowed - left) + 1;
}

void core_run_functionally(struct core *core, uint64_t instructions)
{
    uint64_t turn = instructions;

    while (turn && core->state == CORE_RUNNING) {
        turn = run_instructions(core, turn);
        if (!turn && !core->preempted)
            return;
        write_buffers_flush(core);
        fabric_settle(core->unit.fabric);
        directive_act(core);
        fabric_settle(core->unit.fabric);
        turn -= min_u64(turn, 2); /* a directive counts as one, so that a turn always ends */
    }
}
