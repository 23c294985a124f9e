/*
 * An access's way through the DTLB and the L1D, one aligned piece after another. A store only
 * translates its address here; store_queue.c writes it after it retires.
 */
#include "wide/rules.h"

/* Whatever is not a hit happens in the op's own cycle. */
static bool has_reached_its_cycle(struct wide *self, uint64_t number)
{
    uint64_t cycle = slot_at(self, number)->at;

    if (cycle > self->core.unit.now)
        wide_wait_until(self, cycle, number);
    return cycle <= self->core.unit.now;
}

static void note_miss(struct wide *self, uint64_t number)
{
    self->missed[number & self->ring_mask] = number + 1;
}

/* Moves past the bytes up to the next multiple of mask + 1. False if that was all of them. */
static bool pass_bytes(struct slot *slot, const struct op *op, uint64_t mask)
{
    uint64_t step = mask + 1 - ((op->address + slot->progress.offset) & mask);

    if (LIKELY(slot->progress.offset + step >= op->size))
        return false;
    slot->progress.offset += (uint16_t)step;
    slot->physical += step;
    slot->at++;
    slot->progress.step = STEP_ADDRESS;
    return true;
}

static void end_translation(struct wide *self, uint64_t number)
{
    const struct op *op = op_at(self, number);
    struct slot *slot = slot_at(self, number);
    struct ibs_op_facts *facts = facts_for(self, number);

    if (op->flags & OP_STORE)
        store_at(self, slot->own_store)->physical[slot->progress.offset != 0] = slot->physical;
    if (facts && !slot->progress.offset)
        facts->physical = slot->physical;
    if (op->flags & (OP_LOAD | OP_PREFETCH))
        slot->progress.step = slot->progress.offset ? STEP_READ : STEP_ORDER;
    else if (!pass_bytes(slot, op, self->core.page_mask))
        slot->progress.step = STEP_COMPUTE;
}

/* For a look-up that has just hit in the second level. Returns when it has the entry. */
static uint64_t refill(struct wide *self, uint64_t page, uint64_t cycle)
{
    enum { CYCLES = 10 }; /* that the rate is for */
    struct refills *refills = &self->refills;
    uint64_t rate = self->core.settings.core.tlb_refills;

    if (rate) {
        uint64_t start = max_u64(refills->free_at, cycle * rate);

        refills->free_at = start + CYCLES;
        cycle = start / rate;
    }
    cycle += self->core.dtlb.l2_latency;
    refills->last_arrival = max_u64(refills->last_arrival, cycle);
    refills->recent[page % RECENT_REFILLS] = (struct refill){ page, cycle };
    return cycle;
}

static NEVER_INLINE bool translate_now(struct wide *self, uint64_t number)
{
    const struct op *op = op_at(self, number);
    struct slot *slot = slot_at(self, number);
    struct ibs_op_facts *facts = facts_for(self, number);
    enum tlb_result result;

    uplink_set_position(&self->core.uplink, number);
    result = tlb_translate(&self->core.dtlb,
                           core_address(&self->core, op->address + slot->progress.offset), op->pc,
                           &slot->physical);

    if (result != TLB_HIT)
        self->translated_late[number & self->ring_mask] = number + 1;
    if ((op->flags & OP_ACCESS) == OP_STORE)
        count_store_translation(&self->core, result);
    if (facts && !facts->l1_tlb_miss && result != TLB_HIT) {
        facts->l1_tlb_miss = true;
        facts->l2_tlb_miss = result != TLB_L2_HIT;
        facts->tlb_missed_at = slot->at;
    }
    if (result == TLB_L2_HIT)
        slot->at = refill(self, page_of(self, op->address + slot->progress.offset), slot->at);
    if (facts && !slot->progress.offset)
        facts->translated_at = slot->at;
    if (result != TLB_BUSY)
        end_translation(self, number);
    if (result == TLB_HIT || result == TLB_L2_HIT)
        return true;
    note_miss(self, number);
    if (result == TLB_BUSY)
        wide_wait_in(self, &self->lack_walker, number);
    else
        wide_wait_on(self, &self->walk_waiters[self->core.dtlb.walker], number);
    return false;
}

bool wide_translate(struct wide *self, uint64_t number)
{
    const struct op *op = op_at(self, number);
    struct slot *slot = slot_at(self, number);
    uint64_t address = op->address + slot->progress.offset;

    if (slot->progress.offset && (address & self->core.page_mask)) {
        slot->progress.step = STEP_READ;
        return true;
    }
    if (!translates_at_once(self, address, op->pc, &slot->physical))
        return has_reached_its_cycle(self, number) && translate_now(self, number);
    slot->at = after_refill(self, address, slot->at);
    if (facts_for(self, number) && !slot->progress.offset)
        self->tagged.translated_at = slot->at;
    end_translation(self, number);
    return true;
}

void wide_end_piece(struct wide *self, uint64_t number, uint64_t latency)
{
    const struct op *op = op_at(self, number);
    struct slot *slot = slot_at(self, number);

    if (pass_bytes(slot, op, load_piece_mask(self, op)))
        return;
    count_pieces(self, op);
    slot->at +=
        latency + (op->flags & OP_LOCK ? core_finish_lock(&self->core, op, slot->physical) : 0);
    slot->progress.step = STEP_COMPUTE;
}

static NEVER_INLINE bool look_up_now(struct wide *self, uint64_t number,
                                     const struct access *access, enum l1_use use)
{
    struct l1 *l1 = &self->core.l1d;
    struct ibs_op_facts *facts = facts_for(self, number);
    uint64_t open_misses = l1->misses_in_flight, joins = self->core.stats[STAT_l1d_joins];
    enum l1_result result;
    bool joined;

    uplink_set_position(&self->core.uplink, number);
    result = l1_look_up(l1, access, use, 0);
    joined = self->core.stats[STAT_l1d_joins] != joins;
    if (result != L1_BLOCKED)
        count_loads(&self->core,
                    result == L1_HIT ? STAT_load_hits
                    : joined         ? STAT_load_joins
                                     : STAT_load_misses,
                    use == L1_WRITE, 1);
    if (result == L1_HIT)
        return true;
    note_miss(self, number);
    self->translated_late[number & self->ring_mask] = 0;
    if (facts && !facts->missed_at) {
        facts->missed_at = self->core.unit.now;
        facts->open_misses = open_misses;
        facts->joined = joined;
    }
    if (result == L1_BLOCKED)
        wide_wait_in(self, &self->lack_buffer, number);
    else
        wide_wait_on(
            self,
            &self->fill_waiters[tags_find(&l1->tags, access->address >> l1->line_shift)->busy - 1],
            number);
    return false;
}

bool wide_read(struct wide *self, uint64_t number)
{
    const struct op *op = op_at(self, number);
    struct slot *slot = slot_at(self, number);
    struct access access = { slot->physical, op->pc, (uint16_t)(op->size - slot->progress.offset) };
    enum l1_use use = !(op->flags & OP_STORE) ? L1_READ : op->flags & OP_LOCK ? L1_WRITE : L1_CLAIM;

    if (UNLIKELY(op->flags & OP_PREFETCH)) {
        if (!has_reached_its_cycle(self, number))
            return false;
        core_prefetch(&self->core, op, slot->physical);
        slot->progress.step = STEP_COMPUTE;
        return true;
    }
    if (!slot->progress.offset || !(slot->physical & self->core.line_mask)) {
        if (hits_at_once(self, &access, use))
            count_loads(&self->core, STAT_load_hits, false, 1);
        else if (!has_reached_its_cycle(self, number) || !look_up_now(self, number, &access, use))
            return false;
    }
    wide_end_piece(self, number, slot_load_latency(self, number));
    return true;
}

static void take_line(struct wide *self, const struct message *fill, uint64_t place)
{
    uint64_t number = self->retired + ((place - self->retired) & self->ring_mask);
    const struct op *op = op_at(self, number);
    struct ibs_op_facts *facts = facts_for(self, number);
    struct slot *slot = slot_at(self, number);

    slot->source = fill->source;
    slot->at = self->core.unit.now;
    if (facts && !facts->filled_at) {
        facts->filled_at = self->core.unit.now;
        facts->source = fill->source;
        facts->was_modified = fill->was_modified;
    }
    /* A locked op that joined a mere read still needs the right to write. */
    if (!(op->flags & OP_LOCK) || l1_finish_write(&self->core.l1d, fill->address) == L1_HIT)
        wide_end_piece(self, number, slot_load_latency(self, number));
}

void wide_take_data_fill(struct wide *self, const struct message *fill)
{
    self->last_source = fill->source;
    if (fill->port == PORT_DATA_WALK) {
        if (self->walk_waiters[fill->tag] || self->lack_walker.has_any)
            slot_at(self, self->retired)->source = fill->source;
        if (tlb_continue_walk(&self->core.dtlb, fill)) {
            wide_wake_list(self, &self->walk_waiters[fill->tag]);
            wide_wake_set(self, &self->lack_walker);
        }
        return;
    }
    (void)core_take_line(&self->core, fill);
    for (uint16_t waiter = self->fill_waiters[fill->tag]; waiter;
         waiter = self->slots[waiter - 1].next_waiter)
        take_line(self, fill, waiter - 1U);
    wide_wake_list(self, &self->fill_waiters[fill->tag]);
    wide_offer_buffer(self, self->retired);
    self->store_queue.write_blocked = self->store_queue.look_ahead_blocked = false;
}
