#include "core/passage.h"

#include "core/retired.h"

enum { SMALLEST_RING = 1024 };

/* An engine has at most half of this in flight, and a producer lies within the other half. */
static uint64_t ring_size(const struct core *core)
{
    uint64_t size = SMALLEST_RING;

    while (size < 8 * core->settings.core.window)
        size *= 2;
    return size;
}

struct passage_watch *passage_watch_start(struct core *core, struct passage_listener *listener,
                                          struct pool *pool)
{
    uint64_t size = ring_size(core);
    struct passage_watch *watch = pool_alloc(pool, 1, sizeof *watch + size * sizeof *watch->ring);

    if (!watch)
        return NULL;
    watch->core = core;
    watch->listener = listener;
    watch->mask = size - 1;
    core->counters.every_cycle = true;
    return core->passages = watch;
}

uint64_t passage_oldest_fetch(const struct passage_watch *watch)
{
    return watch->retired == watch->fetched
               ? NEVER
               : watch->ring[watch->retired & watch->mask].cycles[AT_FETCH];
}

void passage_fetch(struct passage_watch *watch, const struct op *op, uint64_t latency,
                   uint64_t cycle)
{
    *passage_at(watch, watch->fetched) = (struct passage){ .op = *op,
                                                           .number = watch->fetched,
                                                           .cycles[AT_FETCH] = cycle,
                                                           .thread = watch->core->thread->id,
                                                           .process = watch->core->thread->process,
                                                           .latency = (uint16_t)latency,
                                                           .core = (uint8_t)watch->core->index };
    watch->fetched++;
}

/* No op is fetched after a mispredicted branch until the wrong path has been dropped. */
void passage_count_wrong_fetches(struct passage_watch *watch)
{
    uint64_t total = watch->core->stats[STAT_wrong_path_fetches];

    passage_at(watch, watch->fetched - 1)->wrong_fetches +=
        (uint32_t)(total - watch->wrong_fetches);
    watch->wrong_fetches = total;
}

static void tell(const struct passage_watch *watch, const struct passage *passage)
{
    if (monitor_is_measuring(&watch->core->monitor))
        watch->listener->on_passage(watch->listener, passage);
}

static void tell_flush(const struct passage_watch *watch, const struct passage *before,
                       enum passage_kind kind, uint64_t start, uint64_t end)
{
    struct passage flush = *before;

    flush.kind = (uint8_t)kind;
    flush.producer_count = 0;
    flush.cycles[AT_FETCH] = start;
    flush.cycles[AT_RETIREMENT] = end;
    tell(watch, &flush);
}

static uint64_t address_ready_at(struct passage_watch *watch, const struct passage *passage)
{
    uint64_t cycle = passage->cycles[AT_DISPATCH] + 1;

    for (unsigned i = 0; i < passage->address_producer_count; i++)
        cycle = max_u64(
            cycle, passage_at(watch, passage->number - passage->producers[i])->cycles[AT_DONE]);
    return cycle;
}

void passage_retire(struct passage_watch *watch, uint64_t cycle)
{
    struct passage *passage = passage_at(watch, watch->retired);
    uint64_t *cycles = passage->cycles;

    cycles[AT_RETIREMENT] = cycle;
    cycles[AT_ADDRESS] = cycles[AT_ISSUE] = cycles[AT_DONE] - passage->latency;
    /* A load that is renamed to a store's data may be through before its address is known. */
    if (passage->op.flags & OP_ACCESS)
        cycles[AT_ADDRESS] = min_u64(address_ready_at(watch, passage), cycles[AT_ISSUE]);
    tell(watch, passage);
    if (was_mispredicted(&passage->op))
        tell_flush(watch, passage, PASSAGE_WRONG_PATH, cycles[AT_FETCH] + 1, cycles[AT_DONE]);
    watch->retired++;
}

struct passage *passage_dispatch(struct passage_watch *watch, uint64_t cycle)
{
    struct passage *passage = passage_at(watch, watch->dispatched++);

    passage->cycles[AT_DISPATCH] = cycle;
    return passage;
}

void passage_add_producer(const struct passage_watch *watch, struct passage *passage,
                          uint64_t distance)
{
    if (distance > passage->number - watch->retired || passage->producer_count == MOST_PRODUCERS)
        return;
    for (unsigned i = 0; i < passage->producer_count; i++)
        if (passage->producers[i] == distance)
            return;
    passage->producers[passage->producer_count++] = (uint16_t)distance;
}

static void find_overlapping_store(struct passage_watch *watch, struct passage *load)
{
    for (uint64_t distance = 1; distance <= load->number - watch->retired; distance++) {
        const struct op *op = &passage_at(watch, load->number - distance)->op;

        if ((op->flags & OP_STORE) && (load->op.address - op->address < op->size ||
                                       op->address - load->op.address < load->op.size)) {
            passage_add_producer(watch, load, distance);
            return;
        }
    }
}

void passage_find_producers(struct passage_watch *watch, struct passage *passage)
{
    const struct op *op = &passage->op;

    for (unsigned i = 0; i < OP_SOURCES; i++) {
        if (i == OP_ADDRESS_SOURCES)
            passage->address_producer_count = passage->producer_count;
        if (op->sources[i])
            passage_add_producer(watch, passage,
                                 passage->number + 1 - watch->writers[op->sources[i]]);
    }
    if (op->flags & OP_LOAD)
        find_overlapping_store(watch, passage);
    for (unsigned i = 0; i < OP_DESTINATIONS; i++)
        watch->writers[op->destinations[i]] = passage->number + 1;
}

void passage_note_order_flush(struct passage_watch *watch, uint64_t cycle, uint64_t until)
{
    if (until > max_u64(watch->flushed_until, cycle))
        tell_flush(watch, passage_at(watch, watch->fetched - 1), PASSAGE_ORDER_FLUSH, cycle, until);
    watch->flushed_until = until;
}
