/*
 * A request is served by looking at its line and taking the next step that it needs: clear a
 * victim out of the L1s, ask the northbridge, probe other L1s, or grant. When a step ends the
 * request is served afresh, so the only state that it carries is a few flags.
 */
#include "cache/l2_holders.h"
#include "cache/protocol.h"

/* In a request's `state`. */
enum { COUNTED = 1, JOINED = 2, PROBED = 4, LACKS_ROOM = 8 };

/* In a way's `busy`. Probes from the northbridge pass BUSY_HOME, or two L2s could deadlock. */
enum { BUSY_L1 = 1, BUSY_HOME = 2 };

static bool is_probe(const struct message *message)
{
    return message->kind == MESSAGE_PROBE_SHARE || message->kind == MESSAGE_PROBE_INVALIDATE;
}

static bool has_room(const struct l2 *l2, const struct message *request)
{
    return is_probe(request) ? l2->snoops_in_flight < l2->settings.snoops
                             : l2->requests_in_flight < l2->settings.transactions;
}

static uint16_t begin(struct l2 *l2, const struct message *request, struct way *way, uint8_t busy)
{
    uint16_t tag = l2->free_list[--l2->free_count];

    ++*(is_probe(request) ? &l2->snoops_in_flight : &l2->requests_in_flight);
    l2->transactions[tag] =
        (struct l2_transaction){ .request = *request, .way = way, .started = l2->unit.now };
    way->busy |= busy;
    return tag;
}

static void probe_l1s(struct l2 *l2, const struct message *request, struct way *way,
                      uint64_t holders, enum message_kind kind)
{
    uint16_t tag = begin(l2, request, way, BUSY_L1);

    l2->transactions[tag].sharing = kind == MESSAGE_PROBE_SHARE;
    FOR_EACH_BIT (holder, holders) {
        struct message probe = { .kind = kind,
                                 .address = way_key(way) << l2->line_shift,
                                 .tag = tag,
                                 .core = (uint8_t)l2_core_of(l2, (unsigned)holder),
                                 .port = holder % HOLDERS_PER_CORE };

        if (way_key(way) == line_of(l2, request))
            probe.cause = request->kind == MESSAGE_READ_EXCLUSIVE && request->core == probe.core
                              ? CAUSE_OWN_STORE
                              : CAUSE_INVALIDATION;
        l2->transactions[tag].replies_due++;
        l2_count(l2, request, STAT_l2_l1_probes);
        if (kind == MESSAGE_PROBE_INVALIDATE && probe.port == PORT_DATA)
            l2_add(l2, request, STAT_l2_l1d_invalidations, 1);
        send_to_core(l2, &probe, 0, 1);
    }
}

static bool is_data_read(const struct message *request)
{
    return request->kind == MESSAGE_READ && request->port != PORT_CODE;
}

static void ask_home(struct l2 *l2, const struct message *request, struct way *way)
{
    struct message ask = *request;

    ask.tag = begin(l2, request, way, BUSY_HOME);
    if (is_data_read(request))
        l2_change_level(l2, request, STAT_l2_read_wait_cycles, 1, 0);
    send_home(l2, &ask, false);
}

static inline void use_if_prefetched(struct l2 *l2, struct way *way, bool is_late)
{
    if (way->prefetched)
        count_prefetch_hit(l2->stats + STAT_l2_prefetches, is_late);
    way->prefetched = NOT_PREFETCHED;
}

static void drop_line(struct l2 *l2, struct way *way)
{
    if (way->prefetched)
        count_unused_prefetch(l2->stats + STAT_l2_prefetches);
    prefetch_note_leaving(&l2->prefetcher.policy, way_key(way), way->prefetched);
    way_clear(way);
}

static void evict(struct l2 *l2, const struct message *cause, struct way *way)
{
    struct message notice = { .kind = MESSAGE_EVICT,
                              .address = way_key(way) << l2->line_shift,
                              .core = cause->core,
                              .state = way->state };

    l2_count(l2, &notice, is_dirty(way->state) ? STAT_l2_writebacks : STAT_l2_clean_evictions);
    send_home(l2, &notice, is_dirty(way->state) || l2->sends_clean_victims);
    drop_line(l2, way);
}

static void grant(struct l2 *l2, const struct message *request, struct way *way)
{
    struct message fill = *request;
    uint64_t delay = use_l1d_set(l2, request, use_bank(l2, request, STAT_l2_read_cycles));

    fill.kind = MESSAGE_FILL;
    fill.state = add_holder(way, request);
    send_to_core(l2, &fill, delay, port_holds_lines(request->port) ? l2->settings.link_busy : 1);
}

ALWAYS_INLINE void count_lookup(struct l2 *l2, struct message *request, struct way *way)
{
    unsigned outcome = way->state == INVALID         ? STAT_l2_misses
                       : needs_upgrade(way, request) ? STAT_l2_upgrades
                       : request->state & JOINED     ? STAT_l2_joins
                                                     : STAT_l2_hits;

    if (request->state & COUNTED)
        return;
    request->state |= COUNTED;
    if (outcome != STAT_l2_misses)
        cache_touch(&l2->tags, way, requester_of(request));
    if (request->cause == CAUSE_L2_PREFETCH) {
        way->prefetched = BY_HARDWARE;
        l2_count(l2, request, STAT_l2_prefetches);
        l2->stats[STAT_l2_prefetch_resident]++;
        return;
    }
    use_if_prefetched(l2, way, request->state & JOINED); /* after the request had to queue */
    count_found(l2, request, way, outcome);
    if (outcome == STAT_l2_misses && request->cause == CAUSE_DEMAND) {
        if (l2->monitor.outbox && monitor_is_measuring(&l2->monitor)) {
            outbox_take_position(l2->monitor.outbox, request->core, request->port, request->tag);
            outbox_miss(l2->monitor.outbox,
                        request->port == PORT_DATA ? MISS_L2_DATA : MISS_L2_OTHER, request->pc,
                        request->address);
        }
        if (!port_holds_lines(request->port))
            l2_count(l2, request, STAT_l2_walk_misses);
    }
}

static bool lacks_room(struct message *request)
{
    request->state |= LACKS_ROOM;
    return false;
}

static bool serve_miss(struct l2 *l2, struct message *request)
{
    struct way *way, victim;

    warn_home(l2, request->address);
    if (!has_room(l2, request) ||
        !(way = cache_victim(&l2->tags, line_of(l2, request), requester_of(request))))
        return lacks_room(request);
    if (way->state != INVALID)
        warn_home(l2, way_key(way) << l2->line_shift);
    if (way->holders) {
        l2_count(l2, request, STAT_l2_back_invalidations);
        probe_l1s(l2, request, way, way->holders, MESSAGE_PROBE_INVALIDATE);
        return true;
    }
    victim = *way;
    way_clear(way);
    if (victim.state != INVALID && !l2->l3)
        evict(l2, request, &victim);
    cache_install(&l2->tags, way, line_of(l2, request), requester_of(request));
    count_lookup(l2, request, way);
    ask_home(l2, request, way);
    if (victim.state != INVALID && l2->l3) /* second, or every hit there would wait for its data */
        evict(l2, request, &victim);
    return true;
}

static bool serve_request(struct l2 *l2, struct message *request, struct way *way)
{
    bool write = request->kind == MESSAGE_READ_EXCLUSIVE, needs_home;
    uint64_t rivals;

    if (!way)
        return serve_miss(l2, request);
    if (request->cause == CAUSE_L2_PREFETCH)
        return true;
    if (way->busy) {
        request->state |= way->state == INVALID ? JOINED : 0;
        return false;
    }
    needs_home = needs_upgrade(way, request);
    rivals = request->state & PROBED ? 0 : rivals_of(way, request);
    if ((needs_home || rivals) && !has_room(l2, request))
        return lacks_room(request);
    if (needs_home || !rivals) /* or else a probe is yet to say whether the line is dirty */
        count_lookup(l2, request, way);
    if (needs_home)
        ask_home(l2, request, way);
    else if (rivals)
        probe_l1s(l2, request, way, rivals, write ? MESSAGE_PROBE_INVALIDATE : MESSAGE_PROBE_SHARE);
    else
        grant(l2, request, way);
    return true;
}

static bool serve_probe(struct l2 *l2, struct message *probe, struct way *way)
{
    bool invalidate = probe->kind == MESSAGE_PROBE_INVALIDATE;
    struct message reply = *probe;

    if (way && (way->busy & BUSY_L1))
        return false;
    if (way && !(probe->state & PROBED) && (invalidate ? way->holders : way->owner)) {
        if (!has_room(l2, probe))
            return lacks_room(probe);
        probe_l1s(l2, probe, way, invalidate ? way->holders : owner_mask(way->owner), probe->kind);
        return true;
    }
    reply.kind = MESSAGE_PROBE_REPLY;
    reply.state = way ? way->state : INVALID;
    l2_count(l2, probe, STAT_l2_probes);
    send_home(l2, &reply, supplies_data(l2->snooping, reply.state));
    if (reply.state == INVALID)
        return true;
    l2_count(l2, probe, is_dirty(way->state) ? STAT_l2_dirty_probes : STAT_l2_clean_probes);
    if (!invalidate) {
        if (sharing_writes_back(l2->coherence, way->state))
            l2_count(l2, probe, STAT_l2_sharing_writebacks);
        way->state = state_after_sharing(l2->coherence, way->state);
        return true;
    }
    l2_count(l2, probe, STAT_l2_invalidations);
    if (is_dirty(way->state))
        l2_count(l2, probe, STAT_l2_dirty_invalidations);
    if (way->busy) /* its upgrade has become a fill */
        way->state = INVALID;
    else
        drop_line(l2, way);
    return true;
}

/* False if the request must wait. */
static bool serve(struct l2 *l2, struct message *request, struct way *way)
{
    request->state &= ~LACKS_ROOM;
    return is_probe(request) ? serve_probe(l2, request, way) : serve_request(l2, request, way);
}

static void serve_or_queue(struct l2 *l2, struct message *request, struct way *way)
{
    if (serve(l2, request, way) || request->cause == CAUSE_L2_PREFETCH)
        return;
    l2_add(l2, request, STAT_l2_parked, 1);
    if (is_probe(request))
        l2_add(l2, request, STAT_l2_parked_probes, 1);
    else if ((request->state & LACKS_ROOM) && has_room(l2, request))
        l2_add(l2, request, STAT_l2_parked_for_way, 1);
    unit_enqueue(&l2->unit, &l2->waiting, request);
}

static void retry_waiting(struct l2 *l2, uint64_t freed_line)
{
    for (uint32_t i = l2->waiting.head; i < l2->waiting.tail; i++) {
        struct message *request = &l2->waiting.items[i];
        bool may_go = request->state & LACKS_ROOM ? has_room(l2, request)
                                                  : line_of(l2, request) == freed_line;

        if (may_go && serve(l2, request, way_of(l2, request)))
            queue_remove(&l2->waiting, i);
    }
}

static void end_step(struct l2 *l2, uint16_t tag, uint8_t busy)
{
    struct message request = l2->transactions[tag].request;
    struct way *way = l2->transactions[tag].way;
    uint64_t line = way_key(way);

    l2->free_list[l2->free_count++] = tag;
    --*(is_probe(&request) ? &l2->snoops_in_flight : &l2->requests_in_flight);
    way->busy &= ~busy;
    if (line != line_of(l2, &request)) {
        evict(l2, &request, way);
        way = way_of(l2, &request);
    } else if (busy == BUSY_L1) {
        request.state |= PROBED;
    }
    serve_or_queue(l2, &request, way);
    retry_waiting(l2, line);
}

static void take_probe_reply(struct l2 *l2, const struct message *reply)
{
    struct l2_transaction *transaction = &l2->transactions[reply->tag];

    transaction->request.was_modified |= is_dirty(reply->state);
    note_release(transaction->way, reply,
                 transaction->sharing ? state_after_sharing(l2->coherence, reply->state) : INVALID);
    if (--transaction->replies_due == 0)
        end_step(l2, reply->tag, BUSY_L1);
}

static void count_origin(struct l2 *l2, const struct message *request, const struct message *fill)
{
    bool is_outside = fill->source >= SOURCE_OTHER_MODULE;

    if (request->cause == CAUSE_L2_PREFETCH)
        l2_count(l2, request,
                 is_outside ? STAT_l2_outside_prefetch_fills : STAT_l2_cluster_prefetch_fills);
    else if (is_outside)
        l2_count(l2, request, STAT_l2_outside_demand_fills);
}

ASSERT_RUN_OF_3(STAT_l2_granted_s, STAT_l2_granted_e, STAT_l2_granted_m);

static void take_fill(struct l2 *l2, const struct message *fill)
{
    struct l2_transaction *transaction = &l2->transactions[fill->tag];
    struct message *request = &transaction->request;

    if (transaction->way->state != INVALID) {
        l2_count(l2, request, STAT_l2_granted_upgrades);
    } else {
        l2_count(l2, request, STAT_l2_fills);
        l2_count(l2, request, STAT_l2_granted_s + (unsigned)shared_exclusive_or_dirty(fill->state));
        if (request->kind == MESSAGE_READ_EXCLUSIVE)
            l2_count(l2, request, STAT_l2_fills_m);
        if (fill->source == SOURCE_SAME_CLUSTER || fill->source == SOURCE_OTHER_MODULE)
            l2_count(l2, request, STAT_l2_from_other_module);
        count_origin(l2, request, fill);
        prefetch_note_arrival(&l2->prefetcher.policy, way_key(transaction->way),
                              request->cause == CAUSE_L2_PREFETCH);
        l2_count_span(l2, request, STAT_l2_transfer_cycles, 0, l2->receiving.cycles);
        l2_count_many(l2, request, STAT_l2_receive_clocks, l2->receiving.home_clocks);
    }
    if (is_data_read(request)) {
        l2_add(l2, request, STAT_l2_read_wait_cycles, l2->unit.now - transaction->started);
        l2_change_level(l2, request, STAT_l2_read_wait_cycles, -1, 0);
    }
    transaction->way->state = fill->state;
    request->source = fill->source;
    request->was_modified = fill->was_modified;
    for (uint32_t i = l2->waiting.head; i < l2->waiting.tail; i++)
        if (line_of(l2, &l2->waiting.items[i]) == line_of(l2, request))
            l2->waiting.items[i].source = fill->source;
    end_step(l2, fill->tag, BUSY_HOME);
}

struct trigger {
    struct l2 *l2;
    const struct message *request;
    uint64_t virtual; /* its address, for a prefetcher that crosses pages */
};

static bool issue_prefetch(void *context, uint64_t line)
{
    const struct trigger *trigger = context;
    struct message request = { .kind = MESSAGE_READ,
                               .address = line << trigger->l2->line_shift,
                               .pc = trigger->request->pc,
                               .thread = trigger->request->thread,
                               .core = trigger->request->core,
                               .cause = CAUSE_L2_PREFETCH };

    if (serve(trigger->l2, &request, way_of(trigger->l2, &request)))
        return true;
    l2_add(trigger->l2, &request, STAT_l2_prefetch_refusals, 1);
    return false;
}

/* It is taken to have the core's translations at no cost. */
static bool issue_virtual_prefetch(void *context, uint64_t line)
{
    const struct trigger *trigger = context;
    const struct l2 *l2 = trigger->l2;
    uint64_t address = line << l2->line_shift;
    uint64_t physical = (address ^ trigger->virtual) >> l2->pages.page_shift
                            ? physical_address(&l2->pages, address)
                            : address ^ trigger->virtual ^ trigger->request->address;

    return issue_prefetch(context, physical >> l2->line_shift);
}

static void take_request(struct l2 *l2, struct message request)
{
    struct way *way = way_of(l2, &request);
    struct trigger trigger = { .l2 = l2, .request = &request };
    struct prefetch_event event = prefetch_event_of(requester_of(&request), request.address,
                                                    way != NULL, way && way->prefetched);

    if (way)
        use_if_prefetched(l2, way, way->state == INVALID);
    serve_or_queue(l2, &request, way);
    if (request.port != PORT_DATA)
        return;
    if (prefetcher_is_virtual(&l2->prefetcher, event)) {
        event.address = trigger.virtual = virtual_address(&l2->pages, request.address);
        prefetcher_observe(&l2->prefetcher, event, issue_virtual_prefetch, &trigger);
    } else {
        prefetcher_observe(&l2->prefetcher, event, issue_prefetch, &trigger);
    }
}

ASSERT_RUN_OF_4(CAUSE_SHARED_FORWARD, CAUSE_FORWARD, CAUSE_FLUSH, CAUSE_INVALIDATION);
ASSERT_RUN_OF_4(STAT_l2_shared_forwards, STAT_l2_forwards, STAT_l2_flushes,
                STAT_l2_plain_invalidations);

static void take_probe(struct l2 *l2, struct message probe)
{
    probe.core = (uint8_t)l2->first_core;
    l2_add(l2, &probe, STAT_l2_shared_forwards + probe.cause - CAUSE_SHARED_FORWARD, 1);
    serve_or_queue(l2, &probe, way_of(l2, &probe));
}

static void take_streaming_write(struct l2 *l2, const struct message *write)
{
    l2_count(l2, write,
             write->size < bit(l2->line_shift) ? STAT_l2_partial_writes : STAT_l2_full_writes);
    send_home(l2, write, true);
}

static void receive(struct unit *unit, const struct message *message)
{
    struct l2 *l2 = CONTAINER_OF(unit, struct l2, unit);

    if (message->kind == MESSAGE_SUBSCRIBE) {
        l2_subscribe(l2, message);
        return;
    }
    monitor_note_work(&l2->monitor);
    switch (message->kind) {
    case MESSAGE_READ:
    case MESSAGE_READ_EXCLUSIVE:
        take_request(l2, *message);
        break;
    case MESSAGE_EVICT:
        l2_take_eviction(l2, message);
        break;
    case MESSAGE_PROBE_REPLY:
        take_probe_reply(l2, message);
        break;
    case MESSAGE_FILL:
        take_fill(l2, message);
        break;
    case MESSAGE_PROBE_SHARE:
    case MESSAGE_PROBE_INVALIDATE:
        take_probe(l2, *message);
        break;
    case MESSAGE_WRITE_UNCACHED:
        take_streaming_write(l2, message);
        break;
    case MESSAGE_BUS_LOCK:
        l2_count_span(l2, message, STAT_l2_bus_lock_cycles, 0, message->value);
        break;
    case MESSAGE_WRITE_DONE:
        send_to_core(l2, message, 0, 1);
        break;
    default:
        monitor_receive(&l2->monitor, message);
    }
}

void l2_init(struct l2 *l2, unsigned index, const struct settings *settings, struct pool *pool,
             struct random random, const struct measurement *measurement)
{
    l2->unit.receive = receive;
    l2->settings = settings->l2;
    l2->coherence = (enum coherence)settings->machine.coherence;
    l2->snooping = (enum snooping)settings->nb.snooping;
    tags_init_cache(&l2->tags, pool, &settings->l2_cache, settings->machine.line, random);
    l2->line_shift = lowest_bit(settings->machine.line);
    l2->bank_mask = (unsigned)settings->l2.banks - 1;
    l2->l1d_set_mask =
        settings->l1d_cache.size / settings->l1d_cache.ways / settings->machine.line - 1;
    if (settings->l2.set_busy)
        l2->set_free_at =
            POOL_NEW(pool, uint64_t, settings->machine.cores_per_l2 * (l2->l1d_set_mask + 1));
    l2->first_core = index * (unsigned)settings->machine.cores_per_l2;
    l2->first_counted_core = l2->first_core - l2->first_core % cores_per_l2i(settings);
    for (; l2->free_count < settings->l2.transactions + settings->l2.snoops; l2->free_count++)
        l2->free_list[l2->free_count] = (uint16_t)l2->free_count;
    l2->sending = transfer_at(settings, settings->nb.write_bandwidth);
    l2->receiving = transfer_at(settings, settings->nb.read_bandwidth);
    if (cluster_count(settings)) {
        l2->sending = l2->receiving = transfer_at(
            settings,
            settings->machine.line * settings->machine.clock / settings->l3.link_busy + 1);
        l2->sends_clean_victims = settings->l3.inclusion == L3_VICTIM;
    }
    prefetcher_init(&l2->prefetcher, &settings->l2_prefetch, settings->machine.line, pool);
    l2_init_monitor(l2, index, measurement);
}

void l2_free(struct l2 *l2)
{
    queue_free(&l2->waiting);
}
