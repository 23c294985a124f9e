/* What the files of this folder call in each other. A stage returns whether it acted. */
#ifndef PMUSIM_WIDE_STAGES_H
#define PMUSIM_WIDE_STAGES_H

#include "core/access.h"
#include "core/retired.h"
#include "wide/pipeline.h"

static inline struct wide *wide_of(const struct core *core)
{
    return CONTAINER_OF(core, struct wide, core);
}

static inline struct prepared *prepared_at(const struct wide *self, uint64_t number)
{
    return cursor_at(&self->cursor, number);
}

static inline struct op *op_at(const struct wide *self, uint64_t number)
{
    return &prepared_at(self, number)->op;
}

static inline const struct op *oldest_op(const struct wide *self)
{
    return self->retired < self->core.dispatched ? op_at(self, self->retired) : NULL;
}

static inline uint64_t *done_at(struct wide *self, uint64_t number)
{
    return &self->done[number & self->ring_mask];
}

static inline bool oldest_has_missed(const struct wide *self)
{
    return self->missed[self->retired & self->ring_mask] == self->retired + 1;
}

static inline struct slot *slot_at(const struct wide *self, uint64_t number)
{
    return &self->slots[number & self->ring_mask];
}

static inline struct arrival *arrival_at(const struct wide *self, uint64_t number)
{
    return &self->arrivals[number & self->ring_mask];
}

static inline struct store *store_at(struct wide *self, uint64_t number)
{
    return &self->store_queue.stores[number % STORE_RING];
}

static inline struct ibs_op_facts *facts_for(struct wide *self, uint64_t number)
{
    return UNLIKELY(self->tagged_op == number) ? &self->tagged : NULL;
}

static inline bool stores_are_done(const struct wide *self)
{
    return self->store_queue.oldest == self->store_queue.end && !self->core.write_buffers.open &&
           !self->core.write_buffers.in_flight;
}

static inline bool store_has_retired(struct wide *self, uint64_t number)
{
    return number < self->store_queue.end && store_at(self, number)->op_number < self->retired;
}

static inline bool fetch_queue_is_full(const struct wide *self)
{
    return self->fetch.group_end - self->fetch.first_group == self->core.settings.fetch.queue;
}

static inline bool fetch_may_deliver(const struct wide *self)
{
    return self->fetch.first_group != self->fetch.group_end &&
           self->fetched - self->core.dispatched < self->fetch.room;
}

static inline void wide_wait_in(struct wide *self, struct op_set *set, uint64_t number)
{
    uint64_t place = number & self->ring_mask;

    set->words[place / 64] |= bit(place % 64);
    set->has_any = true;
}

static inline void wide_wake_list(struct wide *self, uint16_t *list)
{
    for (; *list; *list = self->slots[*list - 1].next_waiter)
        wide_wait_in(self, &self->woken, *list - 1U);
}

static inline void wide_wait_on(struct wide *self, uint16_t *list, uint64_t number)
{
    slot_at(self, number)->next_waiter = *list;
    *list = (uint16_t)((number & self->ring_mask) + 1);
}

/* Until the older op knows when it will finish, or a store knows its address. */
static inline void await_op(struct wide *self, uint64_t number, uint64_t older)
{
    wide_wait_on(self, &slot_at(self, older)->progress.first_waiter, number);
}

/* predict.c */
void wide_prediction_init(struct wide *self, struct pool *pool);
bool wide_predict(struct wide *self);
void wide_restart(struct wide *self);
const struct op *wide_peek(struct wide *self); /* as thread_peek() */

/* fetch.c */
void wide_fetch_init(struct wide *self, struct pool *pool);
void wide_fetch(struct wide *self);       /* if fetch_may_deliver(), and it is not waiting */
bool wide_fetch_ahead(struct wide *self); /* while it is */
void wide_fetch_take_fill(struct wide *self, const struct message *fill);
void wide_fetch_drop_wrong_path(struct wide *self);

/* parking.c */
void wide_wait_until(struct wide *self, uint64_t cycle, uint64_t number);
void wide_wake_set(struct wide *self, struct op_set *set);
void wide_offer_buffer(struct wide *self, uint64_t from);
bool wide_run_woken(struct wide *self);

/* issue.c: takes an op through as many steps as it can. None is before `earliest`. */
void wide_advance_op(struct wide *self, uint64_t number, uint64_t earliest);

/* accesses.c: the steps of an access. Each is false if it has parked the op. */
bool wide_translate(struct wide *self, uint64_t number);
bool wide_read(struct wide *self, uint64_t number);
void wide_end_piece(struct wide *self, uint64_t number, uint64_t latency);
void wide_take_data_fill(struct wide *self, const struct message *fill);

/* ordering.c */
void wide_find_older_stores(struct wide *self, const struct prepared *in, struct slot *slot);
bool wide_order(struct wide *self, uint64_t number);

/* store_queue.c: once the oldest store has retired. */
bool wide_write_stores(struct wide *self);

/* retire.c */
void wide_count_ops(struct wide *self);

/* watched.c */
void wide_watch_cycles(struct wide *self, uint64_t first_cycle, uint64_t cycles);
void wide_watch_delivery(struct wide *self, uint64_t end); /* of the ops from `fetched` */

/* passages.c */
void wide_watch_passages(struct wide *self, uint64_t cycle);

/* cycle.c */
void wide_advance(struct unit *unit);
void wide_receive(struct unit *unit, const struct message *message);
void wide_catch_up(struct core *core, uint64_t cycle);

#endif
