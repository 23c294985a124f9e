/*
 * Stores are written in order, after they retire. While the oldest waits for its line, the ones
 * behind it ask for theirs, so that store misses overlap.
 */
#include "wide/stages.h"

static uint64_t physical_at(const struct wide *self, const struct store *store, uint64_t offset)
{
    uint64_t in_first_page = self->core.page_mask + 1 - (store->address & self->core.page_mask);

    return LIKELY(offset < in_first_page) ? store->physical[0] + offset
                                          : store->physical[1] + offset - in_first_page;
}

/* A locked op has written its line already. */
static bool needs_line(const struct store *store)
{
    return !(store->flags & (OP_NON_TEMPORAL | OP_LOCK));
}

static inline enum l1_result look_up_line(struct wide *self, struct store *store, uint32_t offset,
                                          enum l1_use use)
{
    struct access access = { physical_at(self, store, offset), store->pc,
                             (uint16_t)(store->size - offset) };
    enum l1_result result;

    uplink_set_position(&self->core.uplink, store->op_number);
    result = l1_access(&self->core.l1d, access, use, 0);
    if (result != L1_BLOCKED && offset == store->looked_up)
        store->looked_up += (uint32_t)(~access.address & self->core.line_mask) + 1;
    return result;
}

/* A line that has been lost since its look-up needs another. */
static inline bool write_line(struct wide *self, struct store *store, uint64_t physical)
{
    uint32_t offset = self->store_queue.bytes_written;
    enum l1_result result = L1_BLOCKED;

    if (offset < store->looked_up)
        result = l1_finish_write(&self->core.l1d, physical);
    if (result == L1_BLOCKED)
        result = look_up_line(self, store, offset, L1_WRITE);
    self->core.stats[STAT_l1d_further_writes] += offset && result == L1_HIT;
    return result == L1_HIT;
}

ALWAYS_INLINE void free_oldest(struct wide *self)
{
    struct store_queue *queue = &self->store_queue;

    store_at(self, queue->oldest)->recent_until = self->core.unit.now + RECENT_CYCLES;
    self->core.stats[STAT_streaming_stores] +=
        (store_at(self, queue->oldest++)->flags & OP_NON_TEMPORAL) != 0;
    queue->bytes_written = 0;
    queue->look_ahead_blocked = false;
    self->issue_free += ENTRY(LANE_STORES);
    if (UNLIKELY(self->behind_store.has_any))
        wide_wake_set(self, &self->behind_store);
}

static inline bool write_piece(struct wide *self, struct store *store, uint64_t physical)
{
    struct store_queue *queue = &self->store_queue;
    uint64_t left = store->size - queue->bytes_written;
    uint64_t piece = min_u64(left, self->core.piece_mask + 1 - (physical & self->core.piece_mask));

    if (UNLIKELY(store->flags & OP_LOCK)) {
        free_oldest(self);
        return true;
    }
    if (UNLIKELY(store->flags & OP_NON_TEMPORAL)
            ? !write_buffers_add(&self->core,
                                 (struct access){ physical, store->pc, (uint16_t)piece })
            : (!queue->bytes_written || !(physical & self->core.line_mask)) &&
                  !write_line(self, store, physical))
        return false;
    self->core.stats[STAT_l1d_accesses]++;
    queue->bytes_written += (uint32_t)piece;
    if (LIKELY(piece == left))
        free_oldest(self);
    return true;
}

/* False if it cannot yet, or would push out a line that an older store has claimed and needs. */
static bool claim_line(struct wide *self, struct store *store)
{
    struct store_queue *queue = &self->store_queue;
    const struct l1 *l1 = &self->core.l1d;
    uint64_t line = physical_at(self, store, store->looked_up) >> l1->line_shift;
    uint64_t ways = (self->core.settings.l1d_cache.ways + 1) / 2;
    uint64_t *claims = queue->claims + (line & l1->tags.set_mask) * ways;

    if (tags_find(&l1->tags, line))
        return look_up_line(self, store, store->looked_up, L1_CLAIM) != L1_BLOCKED;
    if (*claims >= queue->oldest ||
        look_up_line(self, store, store->looked_up, L1_CLAIM) == L1_BLOCKED)
        return false;
    memmove(claims, claims + 1, (ways - 1) * sizeof *claims);
    claims[ways - 1] = queue->looked_ahead;
    return true;
}

/* Claims the next line that a retired store will write. */
static NEVER_INLINE bool look_ahead(struct wide *self)
{
    struct store_queue *queue = &self->store_queue;
    const struct store *oldest = store_at(self, queue->oldest);
    struct store *store;

    /* The oldest may wait for a miss buffer, and none may then pass it. */
    if (queue->look_ahead_blocked ||
        (needs_line(oldest) && oldest->looked_up <= queue->bytes_written))
        return false;
    queue->looked_ahead = max_u64(queue->looked_ahead, queue->oldest);
    if (!store_has_retired(self, queue->looked_ahead))
        return false;
    store = store_at(self, queue->looked_ahead);
    if (needs_line(store) && store->looked_up < store->size)
        queue->look_ahead_blocked = !claim_line(self, store);
    queue->looked_ahead += !needs_line(store) || store->looked_up >= store->size;
    return true;
}

/* A set of 4-byte words is a set of bytes that has only the first of each. */
static inline uint64_t words_touched(uint64_t bytes)
{
    return (bytes | bytes >> 1 | bytes >> 2 | bytes >> 3) & UINT64_C(0x1111111111111111);
}

static inline uint64_t words_part_written(uint64_t bytes)
{
    return words_touched(bytes) & words_touched(~bytes);
}

/*
 * The L1D has an error code for each word, so to write part of one it must read it and merge. A
 * later run of stores that comes back to that word too soon has to wait.
 */
static bool meets_merge(struct wide *self, uint64_t physical, uint64_t size)
{
    struct store_queue *queue = &self->store_queue;
    struct store_run *run = &queue->run;
    uint64_t now = self->core.unit.now, piece = physical | self->core.piece_mask;
    uint64_t bytes = low_bits((unsigned)min_u64(size, self->core.piece_mask + 1))
                     << (physical & self->core.piece_mask);

    if (piece != run->piece) {
        if (UNLIKELY(words_part_written(run->bytes))) {
            queue->merging[run->cycle % MERGE_CYCLES] = *run;
            queue->merging_until = run->cycle + MERGE_CYCLES;
        }
        *run = (struct store_run){ piece, now, 0 };
    }
    for (unsigned i = 0; UNLIKELY(now <= queue->merging_until) && i < MERGE_CYCLES; i++) {
        struct store_run *old = &queue->merging[i];

        if (old->piece == piece && now <= old->cycle + MERGE_CYCLES &&
            (words_touched(bytes) & words_part_written(old->bytes))) {
            old->piece = 0;
            queue->stalled_until = now + self->core.settings.core.merge_stall;
            return true;
        }
    }
    run->cycle = now;
    run->bytes |= bytes;
    return false;
}

/* Each piece of a store takes a pipe. One that goes on with the last piece opens no new one. */
bool wide_write_stores(struct wide *self)
{
    const struct core_settings *settings = &self->core.settings.core;
    struct store_queue *queue = &self->store_queue;
    uint64_t pipes = settings->store_pipes, lines = settings->store_lines;

    if (UNLIKELY(queue->write_blocked))
        return look_ahead(self);
    if (UNLIKELY(self->core.unit.now < queue->stalled_until))
        return true;
    do {
        struct store *store = store_at(self, queue->oldest);
        uint64_t physical = physical_at(self, store, queue->bytes_written);

        if ((physical ^ queue->last_written) > self->core.piece_mask && !lines--)
            break;
        if (settings->merge_stall && needs_line(store) &&
            meets_merge(self, physical, store->size - queue->bytes_written))
            break;
        queue->last_written = physical;
        queue->write_blocked = !write_piece(self, store, physical);
    } while (--pipes && !queue->write_blocked && store_has_retired(self, queue->oldest));
    return true;
}
