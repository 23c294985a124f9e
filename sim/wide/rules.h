/* The rules of issue that dispatch's short cuts share with the full steps. */
#ifndef PMUSIM_WIDE_RULES_H
#define PMUSIM_WIDE_RULES_H

#include "wide/stages.h"

/* The last cycle that may be booked now. */
static inline uint64_t booking_limit(const struct wide *self)
{
    return self->core.unit.now + self->core.settings.core.booking;
}

static inline uint64_t load_latency(const struct wide *self, const struct prepared *load)
{
    bool is_scaled = (load->op.sources[1] != 0) & !(load->timing.flags & TIMING_UNSCALED);

    return load->plan->load_latency + (is_scaled ? self->core.settings.core.index_latency : 0);
}

static inline uint64_t slot_load_latency(const struct wide *self, uint64_t number)
{
    return load_latency(self, prepared_at(self, number));
}

/* A load is cut at the end of a line, and into aligned pieces only if it is wider than one. */
static inline uint64_t load_piece_mask(const struct wide *self, const struct op *op)
{
    return op->size > self->core.piece_mask + 1 ? self->core.piece_mask : self->core.line_mask;
}

/* A locked op reads and writes in one pass. */
static inline void count_pieces(struct wide *self, const struct op *op)
{
    uint64_t mask = self->core.piece_mask;
    uint64_t pieces = (((op->address & mask) + op->size - 1) >> lowest_bit(mask + 1)) + 1;

    self->core.stats[STAT_l1d_accesses] += op->flags & OP_LOCK ? 2 * pieces : pieces;
}

/* A load that issues before the older stores have their addresses must stay to be checked. */
ALWAYS_INLINE void end_pending(struct wide *self, uint64_t issued, uint64_t addresses_at)
{
    const struct core_settings *settings = &self->core.settings.core;
    uint64_t cycle = issued;

    if (UNLIKELY(issued < addresses_at) && settings->passing_hold)
        cycle = addresses_at + settings->passing_hold;
    calendar_free_after(
        &self->calendar,
        min_u64(cycle + settings->load_hold, self->core.unit.now + MAX_BOOKING + LONGEST_BUSY),
        ENTRY(LANE_PENDING_LOADS));
}

/* A load counts as issued when its data sets out. */
static inline void end_load(struct wide *self, const struct prepared *load, struct slot *slot)
{
    uint64_t latency = min_u64(load_latency(self, load), slot->at - self->core.unit.now);

    end_pending(self, slot->at - latency, slot->addresses_at);
    slot->progress.lacks_data = false;
}

/* When a store's data can be forwarded. A plain move passes it on as it issues. */
static inline uint64_t store_data_time(const struct op *op, uint64_t issued, uint64_t done)
{
    return class_is(op->op_class, IS_MOVE) ? issued : done;
}

_Static_assert(STAT_alu0_ops + PIPE_COUNT == STAT_fp5_ops + 1, "a pipe is an offset among these");

ALWAYS_INLINE bool take_pipe(struct wide *self, const struct prepared *in, unsigned pipe,
                             uint64_t cycle)
{
    if (UNLIKELY(pipe == PIPE_COUNT))
        return false;
    self->core.stats[STAT_alu0_ops + (size_t)pipe]++;
    calendar_free_after(&self->calendar, cycle, in->plan->compute_entry);
    return true;
}

/* Books the computation from `*cycle` on, as calendar_book_pipe() does. It keeps no pipe busy. */
ALWAYS_INLINE bool book_on_pipes(struct wide *self, const struct prepared *in, unsigned pipes,
                                 uint64_t *cycle)
{
    unsigned pipe = calendar_book_pipe(&self->calendar, cycle, booking_limit(self), pipes);

    return take_pipe(self, in, pipe, *cycle);
}

ALWAYS_INLINE bool book_short_computation(struct wide *self, const struct prepared *in,
                                          uint64_t *cycle)
{
    return in->timing.pipes ? book_on_pipes(self, in, in->timing.pipes, cycle) : *cycle < NEVER;
}

ALWAYS_INLINE bool book_access(struct wide *self, const struct plan *plan, uint64_t entry,
                               uint64_t *cycle)
{
    if (UNLIKELY(!calendar_book_access(&self->calendar, cycle, booking_limit(self),
                                       plan->access_fields)))
        return false;
    calendar_free_after(&self->calendar, *cycle, entry);
    return true;
}

/*
 * An access that hits need not wait for its own cycle to find that out. One that would start a
 * walk, a fill or a prefetch must. If either of these is false, nothing has happened.
 */
ALWAYS_INLINE bool translates_at_once(struct wide *self, uint64_t address, uint64_t pc,
                                      uint64_t *physical)
{
    struct tlb *tlb = &self->core.dtlb;
    uint64_t found; /* so that only the slow path needs it in memory */

    address = core_address(&self->core, address);
    if (LIKELY(tlb_quick_hit(tlb, address, physical)))
        return true;
    if (!tags_find(&tlb->first, address >> tlb->map.page_shift))
        return false;
    (void)tlb_translate(tlb, address, pc, &found);
    *physical = found;
    return true;
}

static inline uint64_t page_of(const struct wide *self, uint64_t address)
{
    return core_address(&self->core, address) >> self->core.dtlb.map.page_shift;
}

/* When an access that has hit the DTLB goes on. One that follows another's refill waits for it. */
ALWAYS_INLINE uint64_t after_refill(const struct wide *self, uint64_t address, uint64_t cycle)
{
    const struct refill *refill;

    if (LIKELY(cycle >= self->refills.last_arrival))
        return cycle;
    refill = &self->refills.recent[page_of(self, address) % RECENT_REFILLS];
    return refill->page == page_of(self, address) ? max_u64(cycle, refill->arrives_at) : cycle;
}

ALWAYS_INLINE bool hits_at_once(struct wide *self, const struct access *access, enum l1_use use)
{
    struct l1 *l1 = &self->core.l1d;
    const struct way *way;

    if (LIKELY(l1_quick_hit(l1, access->address, use != L1_READ)))
        return true;
    way = tags_find(&l1->tags, access->address >> l1->line_shift);
    return way && !way->busy && !way->prefetched && (use == L1_READ || is_writable(way->state)) &&
           l1_look_up(l1, access, use, 0) == L1_HIT;
}

/* Whether the youngest store that the load overlaps is in the queue, as the load is dispatched. */
static inline bool has_older_store(const struct wide *self, const struct prepared *load)
{
    return load->store_distance <= self->store_queue.end - self->store_queue.oldest;
}

/* The same, or it has only just left. */
static inline bool meets_recent_store(struct wide *self, const struct prepared *load)
{
    return load->store_distance != NO_STORE &&
           store_at(self, self->store_queue.end - load->store_distance)->recent_until >
               self->core.unit.now;
}

static inline uint16_t store_hash(uint64_t pc)
{
    return (uint16_t)((pc ^ pc >> 8) % STORE_PCS);
}

static inline struct dependence *dependence_of(const struct wide *self, uint64_t pc)
{
    return &self->dependences[pc & (self->core.settings.core.dependence_entries - 1)];
}

/* Whether the load has something to learn from a run that meets no store. */
static inline bool has_met_stores(const struct wide *self, uint64_t pc)
{
    const struct dependence *dependence = dependence_of(self, pc);

    return (dependence->patience | dependence->aliasing) && dependence->load_pc == (uint32_t)pc;
}

static inline bool fears_a_store(const struct wide *self, uint64_t pc)
{
    const struct dependence *dependence = dependence_of(self, pc);

    return dependence->patience && dependence->load_pc == (uint32_t)pc;
}

/* The base and index registers, to tell whether two accesses name their place alike. */
static inline uint64_t address_registers(const struct op *op)
{
    return (uint64_t)op->sources[1] << 8 | op->sources[0];
}

ALWAYS_INLINE struct store *add_store(struct wide *self, const struct op *op, uint64_t number,
                                      uint64_t address_at)
{
    struct store_queue *queue = &self->store_queue;
    struct store *store = store_at(self, queue->end);

    *store = (struct store){ .address = op->address,
                             .pc = op->pc,
                             .op_number = number,
                             .address_at = NEVER,
                             .data_at = NEVER,
                             .recent_until = NEVER,
                             .address_registers = address_registers(op),
                             .size = op->size,
                             .flags = op->flags };
    queue->addresses_at = max_u64(queue->addresses_at, address_at < NEVER ? address_at : 0);
    queue->by_pc[store_hash(op->pc)] = queue->end++;
    return store;
}

#endif
