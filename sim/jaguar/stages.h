/* What the stages of the pipeline call in each other. Each stage returns whether it did anything.
 */
#ifndef PMUSIM_JAGUAR_STAGES_H
#define PMUSIM_JAGUAR_STAGES_H

#include "core/access.h"
#include "core/observed.h"
#include "core/op_counts.h"
#include "core/retired.h"
#include "jaguar/pipeline.h"

static inline struct jaguar *jaguar_of(const struct core *core)
{
    return CONTAINER_OF(core, struct jaguar, core);
}

/*
 * The queues that dispatch fills are the bytes of one word, so one subtraction tests them all.
 * The top bit of each byte of `window.free` stays set unless that byte has been overdrawn.
 */
#define ENTRY(resource) (UINT64_C(1) << 8 * (resource))
#define WINDOW_ENTRY ENTRY(RESOURCE_WINDOW)
#define ALU_ENTRY ENTRY(RESOURCE_ALU)
#define AGU_ENTRY ENTRY(RESOURCE_AGU)
#define FP_ENTRY ENTRY(RESOURCE_FP)
#define LOAD_ENTRY ENTRY(RESOURCE_LOAD)
#define STORE_ENTRY ENTRY(RESOURCE_STORE)
#define EMPTY_PIPELINE ENTRY(RESOURCE_EMPTY_PIPELINE)
#define DECODERS ENTRY(RESOURCE_DECODERS)
#define RESOURCE_GUARDS UINT64_C(0x8080808080808080)

static inline struct prepared_op *op_numbered(const struct jaguar *self, uint64_t number)
{
    return cursor_at(&self->cursor, number);
}

static inline const struct op *op_in_slot(const struct jaguar *self, uint64_t index)
{
    return &self->window.ops[index]->op;
}

/* Turns a set of slots so that bit 0 is the oldest op. from_age() turns it back. */
static inline uint64_t by_age(const struct jaguar *self, uint64_t slots)
{
    return rotate_left(slots, -self->retired);
}

static inline uint64_t from_age(const struct jaguar *self, uint64_t ages)
{
    return rotate_left(ages, self->retired);
}

static inline unsigned oldest_slot(const struct jaguar *self, uint64_t slots)
{
    return (unsigned)(self->retired + lowest_bit(by_age(self, slots))) % MAX_WINDOW;
}

/* From `first` up to but not `end`, going round. The borrow of a wrap sets the high bits. */
static inline uint64_t slots_from_to(uint64_t first, uint64_t end)
{
    return bit(end) - bit(first) - (end < first);
}

static inline uint64_t ready_for(const struct window *window, enum step step)
{
    return window->pending[step] & ~(window->blocked | window->delayed);
}

/* `needs` are the slots that must finish first. */
static inline void await_step(struct window *window, uint64_t index, enum step step, uint64_t needs)
{
    window->pending[step] |= bit(index);
    window->needs[index] = needs;
    window->blocked |= needs ? bit(index) : 0;
}

static inline struct slot *open_slot(struct jaguar *self, uint64_t index)
{
    const struct prepared_op *op = self->window.ops[index];
    struct slot *slot = &self->window.slots[index];

    slot->held = self->window.entries[op->traits.resources];
    slot->cursor = op->op.address;
    slot->bytes_left = op->op.size;
    slot->older_store = 0;
    self->load_store.translated &= ~bit(index);
    return slot;
}

static inline void release(struct jaguar *self, struct slot *slot, uint64_t resources)
{
    self->window.free += slot->held & resources;
    slot->held &= ~resources;
}

static inline bool oldest_was_filled(const struct jaguar *self)
{
    return self->load_store.filled & bit(self->retired % MAX_WINDOW);
}

static inline void delay_until(struct window *window, uint64_t index, uint64_t cycle)
{
    window->wheel[cycle % WHEEL_SIZE] |= bit(index);
    window->delayed |= bit(index);
}

static inline void retry_access_at(struct window *window, uint64_t index, uint64_t cycle)
{
    window->pending[STEP_ACCESS] |= bit(index);
    delay_until(window, index, cycle);
}

/* The slot's own access will have given it all that it needed at `cycle`. */
static inline void finish_access(struct jaguar *self, uint64_t index, uint64_t cycle)
{
    struct window *window = &self->window;
    const struct prepared_op *op = window->ops[index];
    uint64_t older = slots_from_to(self->retired % MAX_WINDOW, index);

    await_step(window, index, op->traits.step_after_access,
               rotate_left(op->data_needs, index) & older & window->unfinished);
    delay_until(window, index, cycle);
}

static inline bool is_one_piece(const struct jaguar *self, const struct op *op)
{
    uint64_t mask = self->core.piece_mask;

    return (op->address & mask) + op->size <= mask + 1;
}

static inline const struct op *last_retired(const struct jaguar *self)
{
    return &op_numbered(self, self->retired - 1)->op;
}

/* front_end.c */
void front_end_init(struct jaguar *self);
void front_end_restart(struct jaguar *self);

/* With the pipeline empty: fetch is to go on from the ring's op numbered `position`. */
const struct op *front_end_peek(struct jaguar *self);
bool front_end_fetch(struct jaguar *self);
void front_end_redirect(struct jaguar *self);
void front_end_take_fill(struct jaguar *self, const struct message *fill);

/* dispatch.c */
void window_init(struct jaguar *self);
bool window_dispatch(struct jaguar *self);

/* window.c */
bool window_issue(struct jaguar *self);
void window_wake(struct jaguar *self);
bool window_retire(struct jaguar *self);

/* load_store.c */
void load_store_init(struct jaguar *self);
bool load_store_issue(struct jaguar *self);
void load_store_take_fill(struct jaguar *self, const struct message *fill);

/* access_order.c */
bool access_order_holds_back(struct jaguar *self, uint64_t index);

static inline void release_held_loads(struct jaguar *self)
{
    self->window.pending[STEP_ACCESS] |= self->load_store.held_back;
    self->load_store.held_back = 0;
}

/* store_queue.c */
static inline void store_queue_add(struct jaguar *self, const struct op *op, uint64_t number,
                                   bool fits_one_piece)
{
    struct load_store *unit = &self->load_store;
    size_t place = unit->dispatched++ % MAX_STORE_QUEUE;
    struct store *store = &unit->stores[place];

    unit->oldest_sequence = min_u64(unit->oldest_sequence, number);
    self->window.own_stores[number % MAX_WINDOW] = (uint8_t)place;
    store->address = op->address;
    store->pc = op->pc;
    store->sequence = number;
    store->size = op->size;
    store->op_class = op->op_class;
    store->streaming = op->flags & OP_NON_TEMPORAL;
    store->looked_up = 0;
    store->is_awaited = false;
    store->is_plain = FAST_PATHS && !store->streaming && fits_one_piece;
}

bool store_queue_write(struct jaguar *self);

/*
 * The L1D's `must_keep`. A load that it holds back is tried again when a store has moved. A store
 * or the oldest load also waits for a fill, if that line is its proper victim.
 */
bool store_queue_keeps_line(struct l1 *l1d, uint64_t line, uint64_t waiter);

/* NEVER for a store that is yet to be dispatched. */
static inline uint64_t store_sequence(const struct load_store *unit, uint64_t store)
{
    return store < unit->dispatched ? unit->stores[store % MAX_STORE_QUEUE].sequence : NEVER;
}

/* Sends the store down the slow path, which releases the loads that are held back. */
static inline void await_store(struct store *store)
{
    store->is_awaited = true;
    store->is_plain = false;
}

static inline bool stores_are_done(const struct jaguar *self)
{
    const struct load_store *unit = &self->load_store;

    return unit->written == unit->dispatched && !self->core.write_buffers.open &&
           !self->core.write_buffers.in_flight;
}

/* cycle.c */
void pipeline_advance(struct unit *unit);
void pipeline_receive(struct unit *unit, const struct message *message);
void pipeline_catch_up(struct core *core, uint64_t cycle);

/* retired.c */
void count_ops(struct jaguar *self);

/* watched.c */
void watched_step(struct jaguar *self, uint64_t cycles);

/* passages.c */
void watch_passages(struct jaguar *self, uint64_t cycle);

/* tagged_op.c */
void tag_op(struct jaguar *self, uint64_t slot);
void retire_tagged_op(struct jaguar *self, const struct op *op);

#endif
