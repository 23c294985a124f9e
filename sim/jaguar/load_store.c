/*
 * The load and store pipes. Each takes one aligned piece of an access in a cycle. A store only
 * translates its address here; store_queue.c writes it after it retires.
 */
#include "jaguar/stages.h"

void load_store_init(struct jaguar *self)
{
    self->load_store.oldest_sequence = NEVER;
}

static struct ibs_op_facts *facts_for(struct jaguar *self, uint64_t index)
{
    return UNLIKELY(self->tagged_slot == bit(index)) ? &self->tagged : NULL;
}

static NEVER_INLINE void wait_for_translation(struct jaguar *self, uint64_t index,
                                              enum tlb_result result)
{
    struct load_store *unit = &self->load_store;
    struct ibs_op_facts *facts = facts_for(self, index);

    if (self->window.store_only & bit(index))
        count_store_translation(&self->core, result);
    if (facts && !facts->l1_tlb_miss) {
        facts->l1_tlb_miss = true;
        facts->l2_tlb_miss = result != TLB_L2_HIT;
        facts->tlb_missed_at = self->core.unit.now;
    }
    unit->translated_late |= result == TLB_L2_HIT ? bit(index) : 0;
    if (result == TLB_L2_HIT)
        retry_access_at(&self->window, index, self->core.unit.now + self->core.dtlb.l2_latency);
    else if (result == TLB_BUSY)
        unit->lack_walker |= bit(index);
    else
        unit->walking |= bit(index);
}

/* False if the slot has to wait. */
static inline bool translate(struct jaguar *self, uint64_t index, const struct op *op)
{
    struct load_store *unit = &self->load_store;
    struct slot *slot = &self->window.slots[index];
    struct ibs_op_facts *facts = facts_for(self, index);

    self->window.pending[STEP_ACCESS] &= ~bit(index);
    unit->translated_late &= ~bit(index);
    release(self, slot, AGU_ENTRY);
    uplink_set_position(&self->core.uplink, self->retired + (index - self->retired) % MAX_WINDOW);
    if (LIKELY(!(unit->translated & bit(index)))) {
        enum tlb_result result = tlb_translate(
            &self->core.dtlb, core_address(&self->core, slot->cursor), op->pc, &slot->physical);

        if (LIKELY(result != TLB_BUSY)) {
            unit->translated |= bit(index);
            if (slot->held & STORE_ENTRY)
                unit->stores[self->window.own_stores[index]].physical[slot->cursor != op->address] =
                    slot->physical;
        }
        if (UNLIKELY(result != TLB_HIT)) {
            wait_for_translation(self, index, result);
            return false;
        }
    }
    if (facts && !facts->translated_at) {
        facts->translated_at = self->core.unit.now;
        facts->physical = slot->physical;
    }
    return true;
}

/* Moves past the bytes up to the next multiple of mask + 1. False if that was all of them. */
static inline bool advance(struct jaguar *self, uint64_t index, uint64_t mask)
{
    struct slot *slot = &self->window.slots[index];
    uint64_t step = mask + 1 - (slot->cursor & mask);

    if (LIKELY(step >= slot->bytes_left))
        return false;
    slot->bytes_left -= (uint32_t)step;
    slot->cursor += step;
    slot->physical += step;
    if (!(slot->cursor & self->core.page_mask))
        self->load_store.translated &= ~bit(index);
    retry_access_at(&self->window, index, self->core.unit.now + 1);
    return true;
}

/* Its address takes as long as a load's to pass through the pipe. */
static inline void finish_store(struct jaguar *self, uint64_t index)
{
    self->window.store_only &= ~bit(index);
    finish_access(self, index, self->core.unit.now + self->core.settings.l1d.latency);
}

static NEVER_INLINE void issue_store(struct jaguar *self, uint64_t index)
{
    if (translate(self, index, op_in_slot(self, index)) &&
        !advance(self, index, self->core.page_mask))
        finish_store(self, index);
}

/* Whether the slot's access is plain. It will not be on a second try. */
static inline bool take_plain(struct jaguar *self, uint64_t index)
{
    bool plain = self->load_store.plain & bit(index);

    self->load_store.plain &= ~bit(index);
    return plain;
}

/* The same as issue_store() for a plain store that hits the TLB. If false, nothing happened. */
static inline bool issue_quick_store(struct jaguar *self, uint64_t index)
{
    struct store *store = &self->load_store.stores[self->window.own_stores[index]];

    if (UNLIKELY(!take_plain(self, index)))
        return false;
    if (UNLIKELY(!tlb_quick_hit(&self->core.dtlb, core_address(&self->core, store->address),
                                store->physical))) {
        open_slot(self, index);
        return false;
    }
    self->window.pending[STEP_ACCESS] ^= bit(index);
    self->window.free += AGU_ENTRY;
    finish_store(self, index);
    return true;
}

/* A locked op reads and writes in one pass. */
static inline void count_piece(struct jaguar *self, bool locked)
{
    self->core.stats[STAT_l1d_accesses] += locked ? 2 : 1;
}

static inline void finish_load(struct jaguar *self, uint64_t index, const struct prepared_op *op,
                               uint64_t latency)
{
    finish_access(self, index, self->core.unit.now + latency + op->traits.load_latency);
}

static inline void finish_piece(struct jaguar *self, uint64_t index, const struct op *op,
                                uint64_t latency)
{
    count_piece(self, op->flags & OP_LOCK);
    if (advance(self, index, self->core.piece_mask))
        return;
    if (UNLIKELY(op->flags & OP_LOCK))
        latency += core_finish_lock(&self->core, op, self->window.slots[index].physical);
    release(self, &self->window.slots[index], LOAD_ENTRY);
    finish_load(self, index, self->window.ops[index], latency);
}

/* A vector store's cycle in its pipe is also the first of forwarding. */
static uint64_t forward_latency(const struct jaguar *self, const struct store *store)
{
    uint64_t latency = self->core.settings.core.forward_latency;

    return latency - (store->op_class == CLASS_FSTORE && latency > 1);
}

/* The rule is the optimisation guide's: same start, at least as wide, and aligned. */
static void forward(struct jaguar *self, uint64_t index, const struct op *op)
{
    struct load_store *unit = &self->load_store;
    const struct store *store =
        &unit->stores[(self->window.slots[index].older_store - 1) % MAX_STORE_QUEUE];
    struct ibs_op_facts *facts = facts_for(self, index);
    unsigned outcome = STAT_store_forwards;

    if (store->address != op->address)
        outcome = STAT_forward_blocks_start;
    else if (store->size < op->size)
        outcome = STAT_forward_blocks_size;
    else if ((store->address & self->core.piece_mask) + store->size > self->core.piece_mask + 1)
        outcome = STAT_forward_blocks_misaligned;
    self->core.stats[outcome]++;
    if (outcome != STAT_store_forwards) {
        unit->behind_store |= bit(index);
        return;
    }
    count_loads(&self->core, STAT_load_hits, false, 1);
    if (store->looked_up) /* or else the store's own look-up is the later use */
        l1_touch(&self->core.l1d, self->window.slots[index].physical, op->pc);
    if (facts)
        facts->forwarded = true;
    finish_piece(self, index, op, forward_latency(self, store));
}

static void look_up(struct jaguar *self, uint64_t index, const struct op *op)
{
    struct load_store *unit = &self->load_store;
    const struct slot *slot = &self->window.slots[index];
    struct access access = { slot->physical, op->pc, (uint16_t)slot->bytes_left };
    struct ibs_op_facts *facts = facts_for(self, index);
    uint64_t open_misses = self->core.l1d.misses_in_flight,
             joins = self->core.stats[STAT_l1d_joins];
    enum l1_use use = !(op->flags & OP_STORE) ? L1_READ : op->flags & OP_LOCK ? L1_WRITE : L1_CLAIM;
    enum l1_result result = l1_look_up(&self->core.l1d, &access, use, bit(index));
    bool joined = self->core.stats[STAT_l1d_joins] != joins;

    if (result != L1_BLOCKED)
        count_loads(&self->core,
                    result == L1_HIT ? STAT_load_hits
                    : joined         ? STAT_load_joins
                                     : STAT_load_misses,
                    op->flags & OP_LOCK, 1);
    if (result == L1_HIT) {
        finish_piece(self, index, op, self->core.settings.l1d.latency);
        return;
    }
    *(result == L1_WAIT ? &unit->filling : &unit->lack_buffer) |= bit(index) & ~unit->held_back;
    if (facts && !facts->missed_at) {
        facts->missed_at = self->core.unit.now;
        facts->open_misses = open_misses;
        facts->joined = joined;
    }
}

static inline bool load_hits_quickly(struct jaguar *self, uint64_t physical, const struct op *op)
{
    if (!l1_quick_hit(&self->core.l1d, physical, op->flags & OP_STORE))
        return false;
    count_loads(&self->core, STAT_load_hits, false, 1);
    return true;
}

static NEVER_INLINE void issue_load(struct jaguar *self, uint64_t index)
{
    struct load_store *unit = &self->load_store;
    const struct slot *slot = &self->window.slots[index];
    const struct op *op = op_in_slot(self, index);

    if (!translate(self, index, op))
        return;
    if (UNLIKELY(op->flags & OP_PREFETCH)) {
        core_prefetch(&self->core, op, slot->physical);
        finish_access(self, index, self->core.unit.now + 1);
    } else if (slot->older_store > unit->written) {
        forward(self, index, op);
    } else if ((slot->cursor != op->address && (slot->cursor & self->core.line_mask)) ||
               load_hits_quickly(self, slot->physical, op)) {
        finish_piece(self, index, op, self->core.settings.l1d.latency);
    } else {
        look_up(self, index, op);
    }
}

/* The same as issue_load() for a plain load that hits. If false, nothing happened. */
static inline bool issue_quick_load(struct jaguar *self, uint64_t index)
{
    struct window *window = &self->window;
    const struct prepared_op *op = window->ops[index];

    if (UNLIKELY(!take_plain(self, index)))
        return false;
    if (UNLIKELY(!core_quick_access(&self->core, &self->core.dtlb, &self->core.l1d, op->op.address,
                                    false))) {
        open_slot(self, index);
        return false;
    }
    count_piece(self, false);
    count_loads(&self->core, STAT_load_hits, false, 1);
    window->pending[STEP_ACCESS] ^= bit(index);
    window->free += AGU_ENTRY + LOAD_ENTRY;
    finish_load(self, index, op, self->core.settings.l1d.latency);
    return true;
}

static inline void issue_oldest_load(struct jaguar *self, uint64_t loads)
{
    uint64_t index = oldest_slot(self, loads);
    uint64_t is_oldest_op = by_age(self, loads) & 1;
    uint64_t follows_retired_store =
        is_oldest_op & (self->load_store.oldest_sequence < self->retired);

    if (UNLIKELY(follows_retired_store | self->core.l1d.in_program_order) &&
        access_order_holds_back(self, index))
        return;
    if (!issue_quick_load(self, index))
        issue_load(self, index);
}

bool load_store_issue(struct jaguar *self)
{
    uint64_t ready = ready_for(&self->window, STEP_ACCESS);
    uint64_t stores = ready & self->window.store_only, loads = ready ^ stores;

    for (uint64_t pipes = self->core.settings.core.load_pipes; loads;) {
        issue_oldest_load(self, loads);
        if (LIKELY(!--pipes))
            break;
        loads ^= bit(oldest_slot(self, loads));
    }
    for (uint64_t pipes = self->core.settings.core.store_pipes; stores;) {
        uint64_t index = oldest_slot(self, stores);

        if (!issue_quick_store(self, index))
            issue_store(self, index);
        if (LIKELY(!--pipes))
            break;
        stores ^= bit(index);
    }
    return true;
}

static void retry(struct jaguar *self, uint64_t *slots)
{
    self->window.pending[STEP_ACCESS] |= *slots;
    *slots = 0;
}

static void retry_after_walk(struct jaguar *self)
{
    struct load_store *unit = &self->load_store;
    uint64_t walked = 0;

    FOR_EACH_BIT (index, unit->walking)
        if (!tlb_is_walking(&self->core.dtlb,
                            core_address(&self->core, self->window.slots[index].cursor)))
            walked |= bit(index);
    unit->walking ^= walked;
    retry(self, &walked);
    retry(self, &unit->lack_walker);
}

static void take_line(struct jaguar *self, const struct message *fill, uint64_t index)
{
    const struct op *op = op_in_slot(self, index);
    struct ibs_op_facts *facts = facts_for(self, index);

    self->load_store.filled |= bit(index);
    self->window.slots[index].source = fill->source;
    if (facts && !facts->filled_at) {
        facts->filled_at = self->core.unit.now;
        facts->source = fill->source;
        facts->was_modified = fill->was_modified;
    }
    /* A locked op that joined a mere read still needs the right to write. */
    if ((op->flags & OP_LOCK) && l1_finish_write(&self->core.l1d, fill->address) != L1_HIT)
        self->window.pending[STEP_ACCESS] |= bit(index);
    else
        finish_piece(self, index, op, self->core.settings.l1d.latency);
}

void load_store_take_fill(struct jaguar *self, const struct message *fill)
{
    struct load_store *unit = &self->load_store;
    uint64_t head = bit(self->retired % MAX_WINDOW), waiters;

    if (fill->port == PORT_DATA_WALK) {
        if (head & (unit->walking | unit->lack_walker))
            core_attribute_stall(&self->core, fill->source);
        if (tlb_continue_walk(&self->core.dtlb, fill))
            retry_after_walk(self);
        return;
    }
    waiters = core_take_line(&self->core, fill);
    if (!(head & ((unit->filling & ~waiters) | unit->walking | unit->lack_walker)) &&
        !oldest_was_filled(self))
        core_attribute_stall(&self->core, fill->source);
    unit->filling &= ~waiters;
    FOR_EACH_BIT (index, waiters)
        take_line(self, fill, index);
    retry(self, &unit->lack_buffer);
    unit->write_blocked = unit->look_ahead_blocked = false;
}
