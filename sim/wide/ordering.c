/*
 * A load among older stores. It may take a store's register without going to memory (renaming),
 * take its data (forwarding), or have to wait until it is written. A load passes stores whose
 * addresses are unknown, unless it has been caught doing so before; being caught costs a flush.
 * With core.alias_wait, a load that often meets a store passes none.
 */
#include "wide/rules.h"

static bool covers(const struct store *store, const struct op *load)
{
    return load->address - store->address < store->size &&
           load->address - store->address + load->size <= store->size &&
           !(store->flags & OP_NON_TEMPORAL);
}

/* Only whole integer registers. A load that also computes must have an index, or be a store too. */
static bool suits_renaming(const struct wide *self, const struct store *store,
                           const struct op *load)
{
    enum { NOT_RENAMED = OP_LOCK | OP_X87 | OP_MMX | OP_SSE | OP_JOINED | OP_NON_TEMPORAL };
    bool modifies = (load->flags & OP_STORE) || (store->flags & OP_LOAD);

    return store->address == load->address && load->size >= sizeof(uint32_t) &&
           load->size <= store->size && store->size <= sizeof(uint64_t) &&
           !((load->flags | store->flags) & NOT_RENAMED) &&
           (load->op_class == CLASS_NONE || (load->flags & OP_STORE) || load->sources[1]) &&
           (self->core.settings.core.memory_renaming &
            bit(modifies ? RENAMING_RMW : RENAMING_MOVES));
}

/* From now on the load waits for the address of that store's latest run. */
static void fear(struct wide *self, uint64_t load_pc, uint16_t hash)
{
    struct dependence *dependence = dependence_of(self, load_pc);

    dependence->load_pc = (uint32_t)load_pc;
    dependence->store_hash = hash;
    dependence->patience = (uint16_t)self->core.settings.core.dependence_patience;
}

enum { STEADY = 31 }; /* meetings in a row, after which the next is predicted */

/* Whether the load has lately always needed the latest run of one store, and does again. */
static bool meets_steadily(struct wide *self, const struct op *load, uint64_t older_store)
{
    struct dependence *dependence = dependence_of(self, load->pc);
    uint16_t hash = store_hash(store_at(self, older_store)->pc);

    if (dependence->partner_hash != hash || self->store_queue.by_pc[hash] != older_store)
        dependence->steadiness = 0;
    dependence->partner_hash = hash;
    dependence->steadiness += dependence->steadiness < STEADY;
    return dependence->steadiness == STEADY;
}

static bool is_steady_pair(struct wide *self, const struct op *load, uint64_t older_store)
{
    if (!meets_steadily(self, load, older_store))
        return false;
    fear(self, load->pc, store_hash(store_at(self, older_store)->pc));
    return true;
}

/* Through one base register, with no index, which nothing has written since the store. */
static bool names_place_alike(const struct store *store, const struct op *load, uint64_t base_at)
{
    return load->sources[0] && !load->sources[1] &&
           store->address_registers == address_registers(load) &&
           (base_at < NEVER ? base_at <= store->address_at : base_at - NEVER <= store->op_number);
}

/* The renamer knows no addresses. The two name their place alike, or are predicted to meet. */
static bool can_rename(struct wide *self, const struct op *load, const struct slot *slot)
{
    const struct store *store = store_at(self, slot->older_store);
    bool predicts = self->core.settings.core.memory_renaming & bit(RENAMING_PREDICTED);

    return suits_renaming(self, store, load) &&
           (names_place_alike(store, load, predicts ? slot->sources[0] : 0) ||
            (predicts && is_steady_pair(self, load, slot->older_store)));
}

/* Whether the load is predicted to meet a store that has yet to retire, and does not. */
static bool breaks_pair(struct wide *self, const struct op *load, uint64_t older_store)
{
    struct dependence *dependence = dependence_of(self, load->pc);
    uint64_t partner = self->store_queue.by_pc[dependence->partner_hash];
    bool was_steady = dependence->steadiness == STEADY;

    if (partner == older_store || partner < self->store_queue.oldest ||
        !fears_a_store(self, load->pc))
        return false;
    dependence->steadiness = 0;
    return was_steady && store_at(self, partner)->op_number >= self->retired;
}

/* Each meeting with a store makes the next two runs expect one. */
static bool expects_a_store(struct wide *self, const struct prepared *in)
{
    enum { RISE = 2, MOST = 15 };
    struct dependence *dependence = dependence_of(self, in->op.pc);
    bool is_known = dependence->load_pc == (uint32_t)in->op.pc;
    unsigned count = is_known ? dependence->aliasing : 0;

    if (meets_recent_store(self, in)) {
        dependence->load_pc = (uint32_t)in->op.pc;
        dependence->patience = is_known ? dependence->patience : 0;
        dependence->aliasing = (uint8_t)min_u64(count + RISE, MOST);
    } else if (count) {
        dependence->aliasing--;
    }
    return count;
}

/* A load that is renamed, or always needs the latest run of one store, knows where to look. */
static bool must_await_addresses(struct wide *self, const struct prepared *in,
                                 const struct slot *slot)
{
    if (!self->core.settings.core.alias_wait || slot->progress.is_renamed ||
        !expects_a_store(self, in))
        return false;
    return !slot->older_store || suits_renaming(self, store_at(self, slot->older_store), &in->op) ||
           !meets_steadily(self, &in->op, slot->older_store);
}

void wide_find_older_stores(struct wide *self, const struct prepared *in, struct slot *slot)
{
    const struct store_queue *queue = &self->store_queue;
    const struct op *load = &in->op;

    if (has_older_store(self, in))
        slot->older_store = queue->end - in->store_distance;
    slot->progress.is_misrenamed = breaks_pair(self, load, slot->older_store);
    slot->progress.is_renamed = slot->older_store && can_rename(self, load, slot);
    slot->progress.awaits_addresses = must_await_addresses(self, in, slot);
    if (fears_a_store(self, load->pc)) {
        struct dependence *dependence = dependence_of(self, load->pc);

        slot->feared_store = queue->by_pc[dependence->store_hash];
        if (slot->older_store)
            dependence->patience = (uint16_t)self->core.settings.core.dependence_patience;
        else
            dependence->patience--;
    }
}

static bool await_store(struct wide *self, uint64_t number, const struct store *store)
{
    await_op(self, number, store->op_number);
    return false;
}

/* The load and all after it run again, from the cycle in which its mistake is seen. */
static void flush(struct wide *self, struct slot *slot, uint64_t seen_at)
{
    self->core.stats[STAT_order_flushes]++;
    slot->at = seen_at + self->core.settings.branch.penalty;
    self->flushed_until = max_u64(self->flushed_until, slot->at);
}

/* Once for each store, and not to a read-modify-write. */
static void book_forwarding(struct wide *self, struct store *store, const struct op *load,
                            uint64_t cycle)
{
    if (store->has_forwarded || (load->flags & OP_STORE))
        return;
    store->has_forwarded = true;
    if (calendar_book_access(&self->calendar, &cycle, booking_limit(self),
                             IN_FIELD(FIELD_STORES, 1) + IN_FIELD(FIELD_ACCESSES, 1)))
        calendar_free_after(&self->calendar, cycle, 0);
}

static void take_from_store(struct wide *self, uint64_t number, struct store *store)
{
    const struct settings *settings = &self->core.settings;
    const struct op *op = op_at(self, number);
    struct slot *slot = slot_at(self, number);
    uint64_t latency = slot_load_latency(self, number);

    if (settings->core.forward_pipe)
        book_forwarding(self, store, op, slot->at);
    self->core.stats[STAT_store_forwards]++;
    self->core.stats[STAT_renamed_loads] += slot->progress.is_renamed;
    count_pieces(self, op);
    count_loads(&self->core, STAT_load_hits, false, 1);
    if (facts_for(self, number))
        self->tagged.forwarded = true;
    if (slot->progress.is_renamed)
        slot->at = max_u64(slot->at, store->data_at);
    else
        slot->at = max_u64(slot->at + latency, store->data_at + settings->core.forward_latency +
                                                   latency - settings->l1d.latency);
    slot->progress.step = STEP_COMPUTE;
}

/* Each store that is written wakes it to look again. */
static bool await_write(struct wide *self, uint64_t number, const struct store *store)
{
    const struct op *op = op_at(self, number);
    struct slot *slot = slot_at(self, number);

    if (slot->at > self->core.unit.now) {
        wide_wait_until(self, slot->at, number);
        return false;
    }
    if (!slot->progress.is_blocked)
        self->core.stats[store->address == op->address ? STAT_forward_blocks_size
                                                       : STAT_forward_blocks_start]++;
    slot->progress.is_blocked = true;
    wide_wait_in(self, &self->behind_store, number);
    return false;
}

/* A load that has its own address waits in the load queue, and is no longer among the pending. */
static void start_waiting(struct wide *self, struct slot *slot)
{
    if (slot->progress.lacks_data)
        end_pending(self, slot->at, 0);
    slot->progress.lacks_data = false;
    slot->progress.has_awaited = true;
}

/* False if it is parked, on a store whose address is not known yet. */
static bool await_addresses(struct wide *self, uint64_t number, struct slot *slot)
{
    struct store_queue *queue = &self->store_queue;
    uint64_t latest;

    if (slot->own_store <= queue->oldest)
        return true;
    queue->addressed = max_u64(queue->addressed, queue->oldest);
    for (; queue->addressed < slot->own_store; queue->addressed++) {
        struct store *store = store_at(self, queue->addressed);

        if (store->address_at == NEVER) {
            start_waiting(self, slot);
            return await_store(self, number, store);
        }
        store->all_addressed_at =
            max_u64(store->address_at, store_at(self, queue->addressed - 1)->all_addressed_at);
    }
    latest = store_at(self, slot->own_store - 1)->all_addressed_at;
    if (latest > slot->at)
        start_waiting(self, slot);
    if (slot->progress.has_awaited)
        slot->at = max_u64(slot->at, latest + self->core.settings.core.alias_wait);
    return true;
}

bool wide_order(struct wide *self, uint64_t number)
{
    struct slot *slot = slot_at(self, number);
    const struct store *feared = store_at(self, slot->feared_store);
    struct store *store = store_at(self, slot->older_store);

    if (slot->progress.awaits_addresses && !await_addresses(self, number, slot))
        return false;
    slot->progress.awaits_addresses = false;
    if (slot->feared_store >= self->store_queue.oldest && !slot->progress.is_renamed) {
        if (feared->address_at == NEVER) {
            return await_store(self, number, feared);
        }
        slot->at = max_u64(slot->at, feared->address_at);
    }
    if (UNLIKELY(slot->progress.is_misrenamed))
        flush(self, slot, slot->at + slot_load_latency(self, number));
    slot->progress.is_misrenamed = false;
    if (slot->older_store < self->store_queue.oldest) {
        slot->at += slot->progress.is_blocked ? self->core.settings.core.reissue_latency : 0;
        slot->progress.step = STEP_READ;
        return true;
    }
    if (store->address_at > slot->at && !slot->progress.is_renamed && !slot->feared_store)
        slot->progress.has_passed = true;
    if (store->address_at == NEVER)
        return await_store(self, number, store);
    if (slot->progress.has_passed) {
        flush(self, slot, store->address_at);
        fear(self, op_at(self, number)->pc, store_hash(store->pc));
    }
    slot->progress.has_passed = false;
    if (!covers(store, op_at(self, number)))
        return await_write(self, number, store);
    if (store->data_at == NEVER)
        return await_store(self, number, store);
    take_from_store(self, number, store);
    return true;
}
