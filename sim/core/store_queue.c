/*
 * Stores from dispatch until they are written, in order, after retirement. While the oldest waits
 * for its line, the ones behind it ask for theirs, so that store misses overlap.
 */
#include "core/stages.h"

static void send_buffer(struct core *core, unsigned index)
{
    struct load_store *unit = &core->load_store;
    const struct access *buffer = &unit->buffers[index];

    uplink_send(&core->uplink, &(struct message){ .kind = MESSAGE_WRITE_UNCACHED,
                                                  .address = buffer->address,
                                                  .pc = buffer->pc,
                                                  .size = buffer->size });
    unit->buffers_in_flight++;
    for (unit->open_buffers--; index < unit->open_buffers; index++)
        unit->buffers[index] = unit->buffers[index + 1];
}

NEVER_INLINE void write_buffers_flush(struct core *core)
{
    while (core->load_store.open_buffers)
        send_buffer(core, 0);
}

NEVER_INLINE bool write_buffers_add(struct core *core, struct access access)
{
    struct load_store *unit = &core->load_store;
    unsigned index = 0;

    while (index < unit->open_buffers &&
           (unit->buffers[index].address ^ access.address) > unit->line_mask)
        index++;
    if (index < unit->open_buffers) {
        unit->buffers[index].size += access.size;
    } else if (index + unit->buffers_in_flight < core->settings.core.write_buffers) {
        unit->buffers[unit->open_buffers++] = access;
    } else {
        if (!unit->buffers_in_flight)
            send_buffer(core, 0);
        return false;
    }
    if (unit->buffers[index].size > unit->line_mask)
        send_buffer(core, index);
    return true;
}

static uint64_t physical_at(const struct load_store *unit, const struct store *store,
                            uint64_t offset)
{
    uint64_t in_first_page = unit->page_mask + 1 - (store->address & unit->page_mask);

    return LIKELY(offset < in_first_page) ? store->physical[0] + offset
                                          : store->physical[1] + offset - in_first_page;
}

static bool write_line(struct core *core, struct store *store, struct access access)
{
    enum l1_result result = L1_BLOCKED;

    if (UNLIKELY(store->looked_up))
        result = l1_finish_write(&core->l1d, access.address);
    if (LIKELY(result == L1_BLOCKED))
        result = l1_access(&core->l1d, access, true, 0);
    store->looked_up = result == L1_WAIT;
    return result == L1_HIT;
}

/* NEVER for a store that is yet to be dispatched. */
static uint64_t sequence_of(const struct load_store *unit, uint64_t store)
{
    return store < unit->dispatched ? unit->stores[store % MAX_STORE_QUEUE].sequence : NEVER;
}

static inline void free_oldest(struct core *core)
{
    struct load_store *unit = &core->load_store;

    core->stats[STAT_streaming_stores] += unit->stores[unit->written++ % MAX_STORE_QUEUE].streaming;
    unit->oldest_sequence = sequence_of(unit, unit->written);
    unit->bytes_written = 0;
    core->window.free += STORE_ENTRY;
    FOR_EACH_BIT (index, unit->behind_store) {
        if (core->window.slots[index].older_store <= unit->written) {
            unit->behind_store &= ~bit(index);
            retry_access_at(&core->window, index, core->unit.now + 1);
        }
    }
}

static NEVER_INLINE void write_oldest(struct core *core)
{
    struct load_store *unit = &core->load_store;
    struct store *store = &unit->stores[unit->written % MAX_STORE_QUEUE];
    uint64_t physical = physical_at(unit, store, unit->bytes_written);
    uint64_t left = store->size - unit->bytes_written;
    uint64_t piece = min_u64(left, unit->piece_mask + 1 - (physical & unit->piece_mask));
    bool written = true;

    store->is_plain = false;
    if (UNLIKELY(store->streaming))
        written = write_buffers_add(core, (struct access){ physical, store->pc, (uint16_t)piece });
    else if (!unit->bytes_written || !(physical & unit->line_mask))
        written = write_line(core, store, (struct access){ physical, store->pc, (uint16_t)left });
    if (UNLIKELY(!written)) {
        unit->write_blocked = true;
        return;
    }
    core->stats[STAT_l1d_accesses]++;
    unit->bytes_written += (uint32_t)piece;
    if (LIKELY(piece == left))
        free_oldest(core);
}

static NEVER_INLINE bool look_ahead(struct core *core)
{
    struct load_store *unit = &core->load_store;
    struct store *store;

    unit->looked_ahead = max_u64(unit->looked_ahead, unit->written + 1);
    if (unit->look_ahead_blocked || sequence_of(unit, unit->looked_ahead) >= core->retired)
        return false;
    store = &unit->stores[unit->looked_ahead % MAX_STORE_QUEUE];
    if (!store->streaming) {
        struct access access = { store->physical[0], store->pc, store->size };

        store->is_plain = false;
        store->looked_up = l1_access(&core->l1d, access, true, 0) != L1_BLOCKED;
        unit->look_ahead_blocked = !store->looked_up;
    }
    unit->looked_ahead += !unit->look_ahead_blocked;
    return true;
}

bool store_queue_write(struct core *core)
{
    const struct store *store =
        &core->load_store.stores[core->load_store.written % MAX_STORE_QUEUE];

    if (UNLIKELY(core->load_store.write_blocked))
        return look_ahead(core);
    if (LIKELY(store->is_plain && l1_quick_hit(&core->l1d, store->physical[0], true))) {
        core->stats[STAT_l1d_accesses]++;
        free_oldest(core);
    } else {
        write_oldest(core);
    }
    return true;
}
