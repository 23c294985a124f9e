#include "cache/l1.h"

#include "cache/l1_miss.h"
#include "cache/protocol.h"

/* Aligned, so that none lies across two of the host's lines. */
static struct shortcut *new_shortcuts(struct pool *pool)
{
    char *bytes = pool_alloc(pool, 2 * SHORTCUTS + 1, sizeof(struct shortcut));

    return bytes ? (void *)(bytes + -(uintptr_t)bytes % sizeof(struct shortcut)) : NULL;
}

void l1_init(struct l1 *l1, enum port port, const struct settings *settings, struct pool *pool,
             struct random random, const struct uplink *uplink, uint64_t *stats)
{
    bool data = port == PORT_DATA;

    tags_init_cache(&l1->tags, pool, data ? &settings->l1d_cache : &settings->l1i_cache,
                    settings->machine.line, random);
    tags_add_hints(&l1->tags, pool);
    l1->shortcuts = new_shortcuts(pool);
    l1->line_shift = lowest_bit(settings->machine.line);
    l1->stats = stats;
    l1->free_buffers =
        low_bits((unsigned)(data ? settings->l1d.miss_buffers : settings->l1i.miss_buffers));
    l1->port = port;
    l1->coherence = (enum coherence)settings->machine.coherence;
    l1->in_program_order = data && settings->l1d.program_order;
    l1->uplink = uplink;
    if (data)
        prefetcher_init(&l1->prefetcher, &settings->l1d_prefetch, settings->machine.line, pool);
    else
        prefetcher_init_next_lines(&l1->prefetcher,
                                   settings->l1i.prefetch ? settings->l1i.prefetch_lines : 0,
                                   settings->machine.line);
    l1_note_policies(l1);
}

void l1_note_policies(struct l1 *l1)
{
    const struct replacement *replacement = &l1->tags.replacement;

    if (prefetcher_sees_plain_hits(&l1->prefetcher))
        l1->hit_effect = HIT_CALLS_HOOKS;
    else if (replacement_is_lru(replacement) || replacement->policy.ignores_repeats)
        l1->hit_effect = HIT_RENEWS;
    else
        l1->hit_effect = replacement->policy.hit ? HIT_CALLS_HOOKS : HIT_DOES_NOTHING;
}

bool l1_oldest_is_filling(const struct l1 *l1, uint64_t line)
{
    return replacement_oldest_is_busy(&l1->tags.replacement, tags_set(&l1->tags, line));
}

static struct way *request(struct l1 *l1, struct way *way, const struct access *access,
                           enum l1_use use, enum cause cause, uint64_t waiter)
{
    return start_fill(l1, l1->port, BY_MESSAGE, way, access, use, cause, waiter);
}

/* Only a look-up's own prefetch may be filled at once, since the look-up frees its miss buffer. */
ALWAYS_INLINE enum l1_result prefetch(struct l1 *l1, enum port port, const struct access *access,
                                      bool write, enum cause cause, bool in_look_up)
{
    struct way *way = tags_find(&l1->tags, access->address >> l1->line_shift);
    enum l1_use use = write ? L1_CLAIM : L1_READ;

    if (way) {
        if (way->busy && cause == CAUSE_L1_PREFETCH && port == PORT_DATA)
            l1->stats[STAT_l1_prefetch_joins]++;
        return L1_HIT;
    }
    if (in_look_up && may_call_l2(l1))
        way = start_fill(l1, port, AT_ONCE, NULL, access, use, cause, 0);
    if (!way && !(way = request(l1, NULL, access, use, cause, 0)))
        return L1_BLOCKED;
    if (l1->uplink->outbox && port == PORT_DATA)
        way->watch = outbox_prefetch(l1->uplink->outbox, way_key(way));
    way->prefetched = cause == CAUSE_L1_PREFETCH ? BY_HARDWARE : BY_SOFTWARE;
    count_prefetch(prefetch_stats(l1->stats, way->prefetched));
    return L1_WAIT;
}

enum l1_result l1_prefetch(struct l1 *l1, const struct access *access, bool write)
{
    return prefetch(l1, PORT_DATA, access, write, CAUSE_SOFTWARE_PREFETCH, false);
}

void l1_prefetch_code(struct l1 *l1, const struct access *access)
{
    (void)prefetch(l1, PORT_CODE, access, false, CAUSE_L1_PREFETCH, false);
}

static void prefetch_after_walk(void *l1, const struct access *access)
{
    (void)prefetch(l1, PORT_DATA, access, false, CAUSE_L1_PREFETCH, false);
}

void l1_use_tlb(struct l1 *l1, struct tlb *tlb)
{
    l1->tlb = tlb;
    tlb->prefetch = prefetch_after_walk;
    tlb->prefetching_cache = l1;
}

struct trigger {
    struct l1 *l1;
    uint64_t pc;
    uint64_t virtual, physical; /* for a prefetcher that crosses pages */
};

ALWAYS_INLINE bool issue_prefetch(const struct trigger *trigger, enum port port, uint64_t line)
{
    struct access access = { .address = line << trigger->l1->line_shift, .pc = trigger->pc };

    return prefetch(trigger->l1, port, &access, false, CAUSE_L1_PREFETCH, true) != L1_BLOCKED;
}

static bool prefetch_data(void *trigger, uint64_t line)
{
    return issue_prefetch(trigger, PORT_DATA, line);
}

static bool prefetch_code(void *trigger, uint64_t line)
{
    return issue_prefetch(trigger, PORT_CODE, line);
}

static bool prefetch_virtual(void *context, uint64_t line)
{
    const struct trigger *trigger = context;
    struct l1 *l1 = trigger->l1;
    uint64_t address = line << l1->line_shift;
    uint64_t physical = address ^ trigger->virtual ^ trigger->physical;
    enum tlb_result result = TLB_HIT;

    if (l1->tlb->map.translating && (address ^ trigger->virtual) >> l1->tlb->map.page_shift)
        result = tlb_translate_prefetch(l1->tlb, address, trigger->pc, &physical);
    return result == TLB_HIT ? prefetch_data(context, physical >> l1->line_shift)
                             : result == TLB_WALK;
}

static NEVER_INLINE void run_virtual_prefetcher(struct l1 *l1, struct prefetch_event event)
{
    struct trigger trigger = { l1, event.pc,
                               memo_virtual_address(&l1->frames, &l1->tlb->map, event.address),
                               event.address };

    event.address = trigger.virtual;
    prefetcher_observe(&l1->prefetcher, event, prefetch_virtual, &trigger);
}

ALWAYS_INLINE void run_prefetcher(struct l1 *l1, enum port port, struct prefetch_event event)
{
    struct trigger trigger = { .l1 = l1, .pc = event.pc };

    if (port == PORT_DATA && prefetcher_is_virtual(&l1->prefetcher, event))
        run_virtual_prefetcher(l1, event);
    else if (port == PORT_DATA)
        prefetcher_observe(&l1->prefetcher, event, prefetch_data, &trigger);
    else
        prefetcher_observe(&l1->prefetcher, event, prefetch_code, &trigger);
}

static NEVER_INLINE void follow_line(const struct l1 *l1, struct way *way,
                                     const struct access *access, bool write, unsigned outcome)
{
    struct line_lookup lookup = { .address = access->address,
                                  .pc = access->pc,
                                  .thread = l1->uplink->thread,
                                  .size = access->size,
                                  .write = write,
                                  .missed = outcome == STAT_l1_misses,
                                  .upgraded = outcome == STAT_l1_upgrades };

    way->watch = outbox_lookup(l1->uplink->outbox, &lookup, way->watch);
    l1_drop_shortcuts(l1, way);
}

ALWAYS_INLINE void count_look_up(struct l1 *l1, enum port port, struct way *way,
                                 const struct access *access, bool write, unsigned outcome)
{
    struct outbox *outbox = l1->uplink->outbox;
    bool missed = outcome == STAT_l1_misses;

    l1_count_look_ups(l1, outcome, 1);
    if (!outbox)
        return;
    if (missed)
        outbox_miss(outbox, port == PORT_DATA ? MISS_L1D : MISS_L1I, access->pc, access->address);
    if (port == PORT_DATA &&
        UNLIKELY(missed ? outbox->follows_misses : way->watch || outcome == STAT_l1_upgrades))
        follow_line(l1, way, access, write, outcome);
}

/* What every look-up does once its line has a way. A miss's way has only just been installed. */
ALWAYS_INLINE void end_look_up(struct l1 *l1, enum port port, struct way *way,
                               const struct access *access, bool write, unsigned outcome)
{
    struct requester by = { .pc = access->pc,
                            .port = port,
                            .kind = write ? MESSAGE_READ_EXCLUSIVE : MESSAGE_READ };
    struct prefetch_event event =
        prefetch_event_of(by, access->address, outcome != STAT_l1_misses, false);

    count_look_up(l1, port, way, access, write, outcome);
    if (event.hit) {
        cache_touch(&l1->tags, way, by);
        tags_hint(&l1->tags, way);
        event.was_prefetched = way->prefetched == BY_HARDWARE;
        if (way->prefetched)
            count_prefetch_hit(prefetch_stats(l1->stats, way->prefetched),
                               outcome == STAT_l1_joins);
        way->prefetched = NOT_PREFETCHED;
    }
    run_prefetcher(l1, port, event);
    release_buffers(l1, l1->held_buffers);
    l1->held_buffers = 0;
}

/* With --ideal: whether a look-up that is no hit counts as one, and leaves the cache as it is. */
static NEVER_INLINE bool hits_ideally(struct l1 *l1, const struct way *way,
                                      const struct access *access)
{
    bool hits = (way && way->state != INVALID && is_shared_ideally(l1->uplink, access)) ||
                ideal_gives_line(l1->uplink, l1->port, access, access->address >> l1->line_shift,
                                 l1->stats[STAT_l1_fills]);

    l1_count_look_ups(l1, STAT_l1_hits, hits);
    return hits;
}

/* `way` is the line's, or NULL. */
static NEVER_INLINE enum l1_result look_up_in(struct l1 *l1, struct way *way,
                                              const struct access *access, enum l1_use use,
                                              uint64_t waiter)
{
    unsigned outcome;
    bool write = use != L1_READ;

    if (way && (write ? is_writable(way->state) : way->state != INVALID))
        outcome = STAT_l1_hits;
    else if (UNLIKELY(l1->uplink->ideal) && hits_ideally(l1, way, access))
        return L1_HIT;
    else if (way && way->busy)
        outcome = STAT_l1_joins;
    else
        outcome = way ? STAT_l1_upgrades : STAT_l1_misses;
    if (outcome == STAT_l1_upgrades || outcome == STAT_l1_misses) {
        way = request(l1, way, access, use, CAUSE_DEMAND, waiter);
        if (!way)
            return L1_BLOCKED;
    }
    if (outcome != STAT_l1_hits)
        l1->buffers[way->busy - 1].waiters |= waiter;
    else if (use == L1_WRITE)
        way->state = MODIFIED;
    end_look_up(l1, l1->port, way, access, write, outcome);
    return outcome == STAT_l1_hits ? L1_HIT : L1_WAIT;
}

enum l1_result l1_look_up(struct l1 *l1, const struct access *access, enum l1_use use,
                          uint64_t waiter)
{
    return look_up_in(l1, tags_find(&l1->tags, access->address >> l1->line_shift), access, use,
                      waiter);
}

ALWAYS_INLINE bool look_up_now(struct l1 *l1, enum port port, const struct access *access,
                               bool write)
{
    struct way *way = tags_find(&l1->tags, access->address >> l1->line_shift);
    enum l1_use use = write ? L1_WRITE : L1_READ;

    if (way || !FAST_PATHS || UNLIKELY(l1->uplink->ideal) ||
        !(way = start_fill(l1, port, AT_ONCE, NULL, access, use, CAUSE_DEMAND, 0)))
        return look_up_in(l1, way, access, use, 0) == L1_HIT;
    end_look_up(l1, port, way, access, write, STAT_l1_misses);
    return false;
}

bool l1_fetch_now(struct l1 *l1, const struct access *access)
{
    return look_up_now(l1, PORT_CODE, access, false);
}

bool l1_load_now(struct l1 *l1, const struct access *access)
{
    return look_up_now(l1, PORT_DATA, access, false);
}

bool l1_store_now(struct l1 *l1, const struct access *access)
{
    return look_up_now(l1, PORT_DATA, access, true);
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

void l1_touch(struct l1 *l1, uint64_t address, uint64_t pc)
{
    struct way *way = tags_find(&l1->tags, address >> l1->line_shift);

    if (way)
        cache_touch(&l1->tags, way, (struct requester){ .pc = pc });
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

bool l1_has_lost(const struct l1 *l1, uint64_t address)
{
    const uint64_t line = address >> l1->line_shift;
    const struct way *way = tags_find(&l1->tags, line);

    return l1->lost_lines[line % L1_LOSSES] == line + 1 && (!way || way->state == INVALID);
}

uint64_t l1_fill(struct l1 *l1, const struct message *fill)
{
    const struct miss_buffer *buffer = &l1->buffers[fill->tag];
    const uint64_t line = way_key(buffer->way);

    if (UNLIKELY(l1->lost_lines[line % L1_LOSSES] == line + 1))
        l1->lost_lines[line % L1_LOSSES] = 0;
    if (UNLIKELY(l1->prefetcher.policy.arrived) && buffer->way->state == INVALID)
        prefetch_note_arrival(&l1->prefetcher.policy, line, fill->cause == CAUSE_L1_PREFETCH);
    buffer->way->state = accept_fill(l1, fill, buffer->way->state, buffer->writes);
    release_buffers(l1, bit(fill->tag));
    l1->misses_in_flight--;
    return buffer->waiters;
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
    l1_drop_shortcuts(l1, way);
    if (probe->kind == MESSAGE_PROBE_SHARE) {
        if (sharing_writes_back(l1->coherence, way->state))
            l1->stats[STAT_l1_writebacks]++;
        way->state = state_after_sharing(l1->coherence, way->state);
        return false;
    }
    l1->stats[STAT_l1_invalidations]++;
    count_if_unused(l1->stats, way);
    prefetch_note_leaving(&l1->prefetcher.policy, way_key(way), way->prefetched == BY_HARDWARE);
    if (probe->cause == CAUSE_INVALIDATION)
        l1->lost_lines[way_key(way) % L1_LOSSES] = way_key(way) + 1;
    if (l1->uplink->outbox && l1->port == PORT_DATA && probe->cause == CAUSE_INVALIDATION &&
        !way->busy)
        outbox_loss(l1->uplink->outbox, way_key(way));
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

void l1_start_measuring(struct l1 *l1)
{
    struct line_counts lines = count_lines(&l1->tags);

    l1->resident_at_start = lines.valid;
    l1->dirty_at_start = lines.dirty;
    inherit_prefetches(prefetch_stats(l1->stats, BY_HARDWARE), lines.prefetched[BY_HARDWARE]);
    if (l1->port == PORT_DATA)
        inherit_prefetches(prefetch_stats(l1->stats, BY_SOFTWARE), lines.prefetched[BY_SOFTWARE]);
}

enum status l1_check_writebacks(const struct l1 *l1, uint64_t stores, const char *unit,
                                struct error *error)
{
    const uint64_t *n = l1->stats;
    uint64_t still_dirty = count_lines(&l1->tags).dirty;

    CHECK_AT_MOST(unit, n[STAT_l1_writebacks] + still_dirty,
                  stores + n[STAT_l1_further_writes] + l1->dirty_at_start, error);
    return STATUS_OK;
}

enum status l1_check_identities(const struct l1 *l1, const char *unit, struct error *error)
{
    const uint64_t *n = l1->stats;
    struct line_counts lines = count_lines(&l1->tags);

    CHECK_IDENTITY(unit, n[STAT_l1_lookups],
                   n[STAT_l1_hits] + n[STAT_l1_misses] + n[STAT_l1_joins] + n[STAT_l1_upgrades],
                   error);
    CHECK_IDENTITY(unit, n[STAT_l1_fills] + l1->resident_at_start,
                   n[STAT_l1_evictions] + n[STAT_l1_invalidations] + lines.valid, error);
    TRY(check_prefetches(n + STAT_l1_prefetches, lines.prefetched[BY_HARDWARE], unit, error));
    if (l1->port == PORT_DATA)
        TRY(check_prefetches(n + STAT_l1_software_prefetches, lines.prefetched[BY_SOFTWARE], unit,
                             error));
    CHECK_IDENTITY(unit, l1->misses_in_flight, 0, error);
    return STATUS_OK;
}
