/*
 * Stores from dispatch until they are written, in order, after retirement. While the oldest waits
 * for its line, the ones behind it ask for theirs, so that store misses overlap. A line that
 * is claimed so stays clean until it is written, and no younger access may evict it before then.
 */
#include "jaguar/stages.h"

static uint64_t physical_at(const struct jaguar *self, const struct store *store, uint64_t offset)
{
    uint64_t in_first_page = self->core.page_mask + 1 - (store->address & self->core.page_mask);

    return LIKELY(offset < in_first_page) ? store->physical[0] + offset
                                          : store->physical[1] + offset - in_first_page;
}

/* Of the store's first byte in the next line, or beyond its end. */
static uint32_t next_line_offset(const struct jaguar *self, const struct store *store,
                                 uint32_t offset)
{
    return offset + (uint32_t)(self->core.line_mask + 1 -
                               ((store->address + offset) & self->core.line_mask));
}

static enum l1_result look_up_line(struct jaguar *self, struct store *store, uint32_t offset,
                                   enum l1_use use)
{
    struct access access = { physical_at(self, store, offset), store->pc,
                             (uint16_t)(store->size - offset) };
    enum l1_result result;

    uplink_set_position(&self->core.uplink, store->sequence);
    result = l1_access(&self->core.l1d, access, use, 0);
    if (result != L1_BLOCKED && offset == store->looked_up)
        store->looked_up = next_line_offset(self, store, offset);
    return result;
}

/* A line that a probe has taken since its look-up needs another. */
static bool write_line(struct jaguar *self, struct store *store, uint64_t physical)
{
    uint32_t offset = self->load_store.bytes_written;
    enum l1_result result = L1_BLOCKED;

    if (offset < store->looked_up)
        result = l1_finish_write(&self->core.l1d, physical);
    if (result == L1_BLOCKED)
        result = look_up_line(self, store, offset, L1_WRITE);
    self->core.stats[STAT_l1d_further_writes] += offset && result == L1_HIT;
    return result == L1_HIT;
}

/* Whether any of the store's bytes `from` to `to` is in the line. */
static bool meets_line(const struct jaguar *self, const struct store *store, uint32_t from,
                       uint32_t to, uint64_t line)
{
    for (; from < to && !store->streaming; from = next_line_offset(self, store, from))
        if (physical_at(self, store, from) >> self->core.l1d.line_shift == line)
            return true;
    return false;
}

/* A load yields to a store that has retired, or whose own load has claimed its line. */
static uint32_t bytes_claimed(const struct jaguar *self, const struct store *store)
{
    uint64_t index = store->sequence % MAX_WINDOW;
    bool is_located =
        store->sequence < self->retired ||
        ((op_in_slot(self, index)->flags & OP_LOAD) && (self->load_store.translated & bit(index)));

    return is_located ? store->size : 0;
}

static NEVER_INLINE bool keeps_line(struct jaguar *self, uint64_t line, uint64_t waiter)
{
    struct load_store *unit = &self->load_store;
    uint64_t asker = self->retired + (waiter ? lowest_bit(by_age(self, waiter)) : 0);
    uint32_t done = unit->bytes_written;

    for (uint64_t number = unit->written; store_sequence(unit, number) < asker;
         number++, done = 0) {
        struct store *store = &unit->stores[number % MAX_STORE_QUEUE];

        if (meets_line(self, store, done, waiter ? bytes_claimed(self, store) : store->looked_up,
                       line)) {
            await_store(store);
            unit->held_back |= waiter;
            return true;
        }
    }
    return asker == self->retired && l1_oldest_is_filling(&self->core.l1d, line);
}

bool store_queue_keeps_line(struct l1 *l1d, uint64_t line, uint64_t waiter)
{
    struct jaguar *self = CONTAINER_OF(l1d, struct jaguar, core.l1d);

    return self->load_store.oldest_sequence != NEVER && keeps_line(self, line, waiter);
}

static inline void free_oldest(struct jaguar *self)
{
    struct load_store *unit = &self->load_store;

    self->core.stats[STAT_streaming_stores] +=
        unit->stores[unit->written++ % MAX_STORE_QUEUE].streaming;
    unit->oldest_sequence = store_sequence(unit, unit->written);
    unit->bytes_written = 0;
    unit->look_ahead_blocked = false;
    self->window.free += STORE_ENTRY;
    FOR_EACH_BIT (index, unit->behind_store) {
        if (self->window.slots[index].older_store <= unit->written) {
            unit->behind_store &= ~bit(index);
            retry_access_at(&self->window, index,
                            self->core.unit.now + self->core.settings.core.reissue_latency);
        }
    }
}

static NEVER_INLINE void write_oldest(struct jaguar *self)
{
    struct load_store *unit = &self->load_store;
    struct store *store = &unit->stores[unit->written % MAX_STORE_QUEUE];
    uint64_t physical = physical_at(self, store, unit->bytes_written);
    uint64_t left = store->size - unit->bytes_written;
    uint64_t piece = min_u64(left, self->core.piece_mask + 1 - (physical & self->core.piece_mask));
    bool written = true;

    store->is_plain = false;
    if (UNLIKELY(store->streaming))
        written =
            write_buffers_add(&self->core, (struct access){ physical, store->pc, (uint16_t)piece });
    else if (!unit->bytes_written || !(physical & self->core.line_mask))
        written = write_line(self, store, physical);
    if (store->is_awaited)
        release_held_loads(self);
    if (UNLIKELY(!written)) {
        unit->write_blocked = true;
        return;
    }
    self->core.stats[STAT_l1d_accesses]++;
    unit->look_ahead_blocked = false;
    unit->bytes_written += (uint32_t)piece;
    if (LIKELY(piece == left))
        free_oldest(self);
}

/* Claims the next line that a retired store will write. */
static NEVER_INLINE bool look_ahead(struct jaguar *self)
{
    struct load_store *unit = &self->load_store;
    const struct store *oldest = &unit->stores[unit->written % MAX_STORE_QUEUE];
    struct store *store;

    /* The oldest may wait for a miss buffer, and none may then pass it. */
    if (unit->look_ahead_blocked ||
        (!oldest->streaming && oldest->looked_up <= unit->bytes_written))
        return false;
    unit->looked_ahead =
        max_u64(unit->looked_ahead,
                unit->written + (oldest->streaming || oldest->looked_up >= oldest->size));
    if (store_sequence(unit, unit->looked_ahead) >= self->retired)
        return false;
    store = &unit->stores[unit->looked_ahead % MAX_STORE_QUEUE];
    if (!store->streaming) {
        store->is_plain = false;
        unit->look_ahead_blocked =
            look_up_line(self, store, store->looked_up, L1_CLAIM) == L1_BLOCKED;
    }
    unit->looked_ahead += store->streaming || store->looked_up >= store->size;
    release_held_loads(self);
    return true;
}

bool store_queue_write(struct jaguar *self)
{
    const struct store *store =
        &self->load_store.stores[self->load_store.written % MAX_STORE_QUEUE];

    if (UNLIKELY(self->load_store.write_blocked))
        return look_ahead(self);
    if (LIKELY(store->is_plain && l1_quick_hit(&self->core.l1d, store->physical[0], true))) {
        self->core.stats[STAT_l1d_accesses]++;
        free_oldest(self);
    } else {
        write_oldest(self);
    }
    return true;
}
