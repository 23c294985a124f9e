#include "cache/l1.h"

#include "cache/l2_holders.h"
#include "profile/profiler.h"

void l1_init(struct l1 *l1, enum port port, const struct settings *settings, struct pool *pool,
             struct random random, const struct uplink *uplink, uint64_t *stats)
{
    bool data = port == PORT_DATA;

    tags_init_cache(&l1->tags, pool, data ? &settings->l1d_cache : &settings->l1i_cache,
                    settings->machine.line, random);
    tags_add_hints(&l1->tags, pool);
    l1->line_shift = lowest_bit(settings->machine.line);
    l1->stats = stats;
    l1->free_buffers =
        low_bits((unsigned)(data ? settings->l1d.miss_buffers : settings->l1i.miss_buffers));
    l1->port = port;
    l1->uplink = uplink;
    if (data)
        prefetcher_init(&l1->prefetcher, &settings->l1d_prefetch, settings->machine.line, pool);
    else if (settings->l1i.prefetch)
        l1->next_lines = (unsigned)settings->l1i.prefetch_lines;
}

/* The L2, if messages take no time and a call to it would overtake none. Otherwise NULL. */
static struct l2 *within_call(const struct l1 *l1)
{
    return fabric_is_settled(l1->uplink->to->fabric) ? CONTAINER_OF(l1->uplink->to, struct l2, unit)
                                                     : NULL;
}

static void evict(struct l1 *l1, const struct way *way)
{
    struct l2 *l2 = within_call(l1);
    struct message notice = { .kind = MESSAGE_EVICT,
                              .address = way_key(way) << l1->line_shift,
                              .port = l1->port,
                              .state = way->state };

    l1->stats[STAT_l1_evictions]++;
    if (l1->port == PORT_DATA) {
        l1->stats[STAT_l1_evicted_s + way->state - SHARED]++;
        l1->stats[STAT_l1_writebacks] += is_dirty(way->state);
    }
    uplink_sign(l1->uplink, &notice);
    if (l2)
        l2_take_eviction(l2, &notice);
    else
        uplink_send(l1->uplink, &notice);
}

/* The core counts a software prefetch when its fill arrives, so that must be a message. */
ALWAYS_INLINE void ask_l2(struct l1 *l1, struct message *request)
{
    struct l2 *l2 = within_call(l1);
    struct miss_buffer *buffer = &l1->buffers[request->tag];

    uplink_sign(l1->uplink, request);
    if (l2 && request->cause != CAUSE_SOFTWARE_PREFETCH)
        buffer->granted_state = l2_grant_at_once(l2, request);
    if (buffer->granted_state)
        l1->granted_buffers |= bit(request->tag);
    else
        uplink_send(l1->uplink, request);
}

ALWAYS_INLINE uint64_t fill_buffer(struct l1 *l1, unsigned index, uint8_t state, enum source source)
{
    const struct miss_buffer *buffer = &l1->buffers[index];
    struct way *way = buffer->way;
    unsigned granted = state == MODIFIED ? 2 : state - SHARED;
    bool is_new = way->state == INVALID;
    uint64_t *stats = l1->stats;

    stats[STAT_l1_fills] += is_new;
    stats[STAT_l1_from_l2 + source]++;
    if (l1->port == PORT_DATA) {
        stats[STAT_l1_granted_s + granted]++;
        stats[STAT_l1_far_granted_s + granted] += source != SOURCE_L2;
        stats[STAT_l1_prefetch_fills] += buffer->cause == CAUSE_L1_PREFETCH;
        stats[STAT_l1_fills_m] += is_new && state == MODIFIED;
    }
    way->state = state;
    way->busy = 0;
    l1->free_buffers |= bit(index);
    l1->misses_in_flight--;
    return buffer->waiters;
}

/* `way` is the line's own for an upgrade, or NULL. Returns NULL if the request must wait. */
static struct way *request(struct l1 *l1, struct way *way, const struct access *access, bool write,
                           enum cause cause)
{
    uint64_t line = access->address >> l1->line_shift;
    unsigned buffer;

    if (!l1->free_buffers)
        return NULL;
    if (!way) {
        way = tags_victim(&l1->tags, line);
        if (!way)
            return NULL;
        if (way->state != INVALID)
            evict(l1, way);
        tags_install(&l1->tags, way, line, 0);
    }
    buffer = lowest_bit(l1->free_buffers);
    l1->free_buffers &= ~bit(buffer);
    l1->misses_in_flight++;
    l1->buffers[buffer] = (struct miss_buffer){ .way = way, .cause = cause };
    way->busy = (uint8_t)(buffer + 1);
    ask_l2(l1, &(struct message){ .kind = write ? MESSAGE_READ_EXCLUSIVE : MESSAGE_READ,
                                  .address = access->address,
                                  .pc = access->pc,
                                  .size = access->size,
                                  .tag = (uint16_t)buffer,
                                  .port = l1->port,
                                  .cause = cause });
    return way;
}

enum l1_result l1_prefetch(struct l1 *l1, const struct access *access, bool write, enum cause cause)
{
    struct way *way = tags_find(&l1->tags, access->address >> l1->line_shift);

    if (way) {
        if (way->busy && cause == CAUSE_L1_PREFETCH && l1->port == PORT_DATA)
            l1->stats[STAT_l1_prefetch_joins]++;
        return L1_HIT;
    }
    way = request(l1, NULL, access, write, cause);
    if (!way)
        return L1_BLOCKED;
    if (l1->uplink->profiler && l1->port == PORT_DATA)
        way->watch = profiler_note_prefetch(l1->uplink->profiler, way_key(way));
    if (cause == CAUSE_L1_PREFETCH) {
        way->prefetched = true;
        l1->stats[STAT_l1_prefetches]++;
    }
    return L1_WAIT;
}

struct trigger {
    struct l1 *l1;
    uint64_t pc;
};

static bool issue_prefetch(void *context, uint64_t line)
{
    const struct trigger *trigger = context;
    struct access access = { .address = line << trigger->l1->line_shift, .pc = trigger->pc };

    return l1_prefetch(trigger->l1, &access, false, CAUSE_L1_PREFETCH) != L1_BLOCKED;
}

static void run_prefetchers(struct l1 *l1, const struct access *access, bool missed)
{
    struct trigger trigger = { l1, access->pc };
    uint64_t line = access->address >> l1->line_shift;

    if (l1->prefetcher.settings.prefetch)
        prefetcher_train(&l1->prefetcher, line, missed, issue_prefetch, &trigger);
    for (uint64_t next = line + 1; missed && next <= line + l1->next_lines; next++)
        if ((next << l1->line_shift) % 4096 == 0 || !issue_prefetch(&trigger, next))
            break;
}

enum l1_result l1_look_up(struct l1 *l1, const struct access *access, bool write, uint64_t waiter)
{
    struct way *way = tags_find(&l1->tags, access->address >> l1->line_shift);
    unsigned outcome;
    bool was_prefetched;

    if (way && (write ? is_writable(way->state) : way->state != INVALID))
        outcome = STAT_l1_hits;
    else if (way && way->busy)
        outcome = STAT_l1_joins;
    else
        outcome = way ? STAT_l1_upgrades : STAT_l1_misses;
    if (outcome == STAT_l1_upgrades || outcome == STAT_l1_misses) {
        way = request(l1, way, access, write, CAUSE_DEMAND);
        if (!way)
            return L1_BLOCKED;
    }
    l1->stats[STAT_l1_lookups]++;
    l1->stats[outcome]++;
    if (l1->uplink->profiler && (outcome != STAT_l1_hits || way->watch))
        way->watch = profiler_note_lookup(l1->uplink->profiler, l1->port, access, write, outcome,
                                          way->watch);
    tags_touch(&l1->tags, way);
    tags_hint(&l1->tags, way);
    if (outcome != STAT_l1_hits)
        l1->buffers[way->busy - 1].waiters |= waiter;
    else if (write)
        way->state = MODIFIED;

    was_prefetched = way->prefetched;
    way->prefetched = false;
    l1->stats[STAT_l1_prefetch_hits] += was_prefetched;
    if (was_prefetched || outcome == STAT_l1_misses)
        run_prefetchers(l1, access, outcome == STAT_l1_misses);
    FOR_EACH_BIT (index, l1->granted_buffers)
        fill_buffer(l1, (unsigned)index, l1->buffers[index].granted_state, SOURCE_L2);
    l1->granted_buffers = 0;
    return outcome == STAT_l1_hits ? L1_HIT : L1_WAIT;
}

enum l1_result l1_finish_write(struct l1 *l1, uint64_t address)
{
    struct way *way = tags_find(&l1->tags, address >> l1->line_shift);

    if (way && is_writable(way->state)) {
        way->state = MODIFIED;
        return L1_HIT;
    }
    return way && way->busy ? L1_WAIT : L1_BLOCKED;
}

bool l1_is_filling(const struct l1 *l1, uint64_t address)
{
    const struct way *way = tags_find(&l1->tags, address >> l1->line_shift);

    return way && way->busy;
}

bool l1_is_writable(const struct l1 *l1, uint64_t address)
{
    const struct way *way = tags_find(&l1->tags, address >> l1->line_shift);

    return way && is_writable(way->state);
}

uint64_t l1_fill(struct l1 *l1, const struct message *fill)
{
    return fill_buffer(l1, fill->tag, fill->state, fill->source);
}

bool l1_probe(struct l1 *l1, const struct message *probe)
{
    struct way *way = tags_find(&l1->tags, probe->address >> l1->line_shift);
    struct message reply = *probe;

    reply.kind = MESSAGE_PROBE_REPLY;
    reply.state = way ? way->state : INVALID;
    uplink_send(l1->uplink, &reply);
    if (reply.state == INVALID)
        return false;
    if (probe->kind == MESSAGE_PROBE_SHARE) {
        way->state = state_after_sharing(way->state);
        return false;
    }
    l1->stats[STAT_l1_invalidations]++;
    if (l1->uplink->profiler && l1->port == PORT_DATA && probe->cause == CAUSE_INVALIDATION &&
        !way->busy)
        profiler_note_loss(l1->uplink->profiler, way_key(way));
    if (is_dirty(way->state))
        l1->stats[STAT_l1_writebacks]++;
    if (way->busy) /* its upgrade has become a fill */
        way->state = INVALID;
    else
        way_clear(way);
    return true;
}

void l1_forget_waiters(struct l1 *l1)
{
    for (unsigned buffer = 0; buffer < MAX_MISS_BUFFERS; buffer++)
        l1->buffers[buffer].waiters = 0;
}

enum status l1_check_identities(const struct l1 *l1, const char *unit, struct error *error)
{
    const uint64_t *n = l1->stats;

    CHECK_IDENTITY(unit, n[STAT_l1_lookups],
                   n[STAT_l1_hits] + n[STAT_l1_misses] + n[STAT_l1_joins] + n[STAT_l1_upgrades],
                   error);
    CHECK_IDENTITY(
        unit, n[STAT_l1_fills] + l1->resident_at_start,
        n[STAT_l1_evictions] + n[STAT_l1_invalidations] + tags_count_valid_lines(&l1->tags), error);
    CHECK_IDENTITY(unit, l1->misses_in_flight, 0, error);
    return STATUS_OK;
}
