/*
 * As in the L2, a request is served by taking the next step that its line needs: ask the
 * northbridge, probe other L2s, or grant. When a step ends the request is served afresh.
 *
 * The cluster holds a line while the array or any L2 has it. A line that loses its last copy while
 * a transaction works on it is taken to be in that transaction's buffer.
 */
#include "mem/l3.h"

#include "base/address.h"
#include "cache/lines.h"
#include "cache/protocol.h"

/* In a request's `state`. */
enum { PROBED = 1, GOT_DIRTY_DATA = 2, LACKS_ROOM = 4, OWN_PREFETCH = 8, JOINED = 16 };

/* In an entry's `busy`. Probes from the northbridge pass BUSY_HOME, or two L3s could deadlock. */
enum { BUSY_L2 = 1, BUSY_HOME = 2, BUSY_PREFETCHING = 4, BUSY_AWAITED = 8 };

/* An inclusive L3's note to itself, to take a victim out of the L2s. */
enum { MESSAGE_RECALL = MESSAGE_TIMER };

enum { STAMP_SHIFT = 8 }; /* a stamp counts so many bits of cycles as one */

/* All that the cluster knows of a line, from open_line() until close_line(). */
struct line {
    uint64_t number;
    struct directory_entry *entry;
    struct way *way; /* NULL if it is not in the array */
};

static uint64_t line_of(const struct l3 *l3, const struct message *message)
{
    return message->address >> l3->line_shift;
}

static unsigned sender_l2(const struct l3 *l3, const struct message *message)
{
    return (unsigned)(message->sender - l3->l2s[0]->id);
}

/* Cycles beyond the nearest slice. The messages about one line thus keep their order. */
static uint64_t distance_of(const struct l3 *l3, const struct message *message)
{
    enum { SLICE_BITS = 3 };

    return hash_to_bits(line_of(l3, message), SLICE_BITS) * l3->spread / low_bits(SLICE_BITS);
}

static void send_to_l2(struct l3 *l3, unsigned l2, const struct message *message, uint64_t delay,
                       bool with_data)
{
    delay = unit_reserve(&l3->unit, &l3->link_free_at[l2], delay, with_data ? l3->link_busy : 0);
    unit_send(&l3->unit, l3->l2s[l2], message, delay + distance_of(l3, message));
}

static void send_home(struct l3 *l3, const struct message *message, bool with_data)
{
    uint64_t delay =
        unit_reserve_time(&l3->unit, &l3->home_link_free_at, 0, with_data ? l3->home_line_time : 0);

    unit_send(&l3->unit, l3->homes[message->address >> PROCESS_SHIFT], message, delay);
}

static uint64_t use_array(struct l3 *l3)
{
    return unit_reserve_time(&l3->unit, &l3->array_free_at, 0, l3->array_line_time);
}

static void leave_cluster(struct l3 *l3, uint64_t line, uint8_t state)
{
    struct message notice = { .kind = MESSAGE_EVICT,
                              .address = line << l3->line_shift,
                              .core = (uint8_t)l3->first_core,
                              .state = state };

    l3->stats[CLUSTER_l3_writebacks] += is_dirty(state);
    send_home(l3, &notice, is_dirty(state));
}

static struct line open_line(struct l3 *l3, const struct message *message)
{
    uint64_t number = line_of(l3, message);
    struct line line = { number, directory_get(&l3->directory, number),
                         tags_find(&l3->tags, number) };

    if (line.way)
        line.entry->state = line.way->state;
    return line;
}

static void close_line(struct l3 *l3, const struct line *line)
{
    struct directory_entry *entry = line->entry;

    if (line->way)
        line->way->state = entry->state;
    else if (!entry->sharers && !entry->busy && entry->state != INVALID)
        leave_cluster(l3, line->number, entry->state);
    directory_tidy(&l3->directory, entry);
}

static inline void note_leaving(struct l3 *l3, const struct way *way)
{
    if (LIKELY(!l3->prefetching.observe))
        return;
    if (way->prefetched)
        count_unused_prefetch(l3->stats + CLUSTER_l3_prefetches);
    prefetch_note_leaving(&l3->prefetching, way_key(way), way->prefetched);
}

static void evict(struct l3 *l3, const struct way *victim)
{
    const struct directory_entry *entry = directory_find(&l3->directory, way_key(victim));

    note_leaving(l3, victim);
    l3->stats[CLUSTER_l3_evictions]++;
    if (!entry)
        leave_cluster(l3, way_key(victim), victim->state);
    else if (l3->is_inclusive && entry->sharers)
        unit_post(&l3->unit,
                  &(struct message){ .kind = MESSAGE_RECALL,
                                     .address = way_key(victim) << l3->line_shift },
                  l3->unit.now + 1);
}

static uint32_t stamp_now(const struct l3 *l3)
{
    return (uint32_t)(l3->unit.now >> STAMP_SHIFT);
}

/*
 * Other tenants' lines are not simulated. An idle line is found to have been pushed out by them
 * after a time of its own, which lies evenly between a quarter and seven quarters of the mean.
 */
static bool was_pushed_out(const struct l3 *l3, const struct line *line)
{
    enum { GRAIN = 256 };
    uint64_t idle, share;

    if (!l3->lifetime || !line->way || line->entry->sharers || line->entry->busy)
        return false;
    idle = (uint64_t)(uint32_t)(stamp_now(l3) - line->way->holders) << STAMP_SHIFT;
    share = GRAIN / 4 + scramble(line->number + line->way->holders) % (GRAIN * 6 / 4);
    return idle * GRAIN > l3->lifetime * share;
}

/* The replacement policy may keep it out. */
static void put_in_array(struct l3 *l3, struct line *line, const struct message *cause)
{
    if (line->way) {
        line->way->holders = stamp_now(l3);
        cache_touch(&l3->tags, line->way, requester_of(cause));
        return;
    }
    line->way = cache_victim(&l3->tags, line->number, requester_of(cause));
    if (UNLIKELY(!line->way)) {
        l3->stats[CLUSTER_l3_bypasses]++;
        return;
    }
    if (line->way->state != INVALID)
        evict(l3, line->way);
    cache_install(&l3->tags, line->way, line->number, requester_of(cause));
    line->way->holders = stamp_now(l3);
    l3->used_sets[line->number & l3->tags.set_mask] = true;
    l3->stats[CLUSTER_l3_fills]++;
    use_array(l3);
}

static void remove_from_array(struct l3 *l3, struct line *line)
{
    if (!line->way)
        return;
    l3->stats[CLUSTER_l3_removals]++;
    note_leaving(l3, line->way);
    way_clear(line->way);
    line->way = NULL;
}

static enum l3_work work_of(const struct message *message)
{
    return message->kind == MESSAGE_READ || message->kind == MESSAGE_READ_EXCLUSIVE ? L3_REQUEST
                                                                                    : L3_PROBE;
}

static bool has_room(const struct l3 *l3, const struct message *request)
{
    return l3->in_flight[work_of(request)] < l3->most_in_flight;
}

static bool lacks_room(struct message *request)
{
    request->state |= LACKS_ROOM;
    return false;
}

static uint16_t begin(struct l3 *l3, const struct message *request, const struct line *line,
                      uint8_t busy)
{
    uint16_t tag = l3->free_list[--l3->free_count];

    l3->in_flight[work_of(request)]++;
    l3->transactions[tag] = (struct l3_transaction){ .request = *request };
    line->entry->busy |= busy;
    return tag;
}

static bool ask_home(struct l3 *l3, struct message *request, const struct line *line)
{
    struct message ask = *request;

    if (!has_room(l3, request))
        return lacks_room(request);
    ask.tag = begin(l3, request, line, BUSY_HOME);
    send_home(l3, &ask, false);
    return true;
}

static bool probe_l2s(struct l3 *l3, struct message *request, const struct line *line, uint64_t l2s,
                      enum message_kind kind)
{
    struct message probe = { .kind = kind, .address = line->number << l3->line_shift };

    if (!has_room(l3, request))
        return lacks_room(request);
    probe.tag = begin(l3, request, line, BUSY_L2);
    l3->transactions[probe.tag].sharing = kind == MESSAGE_PROBE_SHARE;
    l3->transactions[probe.tag].replies_due = count_bits(l2s);
    l3->stats[CLUSTER_l3_l2_probes] += count_bits(l2s);
    FOR_EACH_BIT (l2, l2s) {
        probe.cause = kind == MESSAGE_PROBE_SHARE    ? CAUSE_SHARED_FORWARD
                      : line->entry->owner == l2 + 1 ? CAUSE_FORWARD
                                                     : CAUSE_INVALIDATION;
        send_to_l2(l3, (unsigned)l2, &probe, 0, false);
    }
    return true;
}

static void count_outcome(struct l3 *l3, const struct message *request, bool with_data)
{
    unsigned outcome = !with_data                               ? CLUSTER_l3_upgrades
                       : request->source == SOURCE_L3           ? CLUSTER_l3_hits
                       : request->source == SOURCE_SAME_CLUSTER ? CLUSTER_l3_forwards
                                                                : CLUSTER_l3_misses;

    l3->stats[outcome]++;
    l3->stats[CLUSTER_l3_demand_misses] +=
        outcome == CLUSTER_l3_misses && request->cause == CAUSE_DEMAND;
}

static uint8_t state_to_grant(const struct directory_entry *entry, const struct message *request,
                              unsigned l2)
{
    if (request->kind == MESSAGE_READ_EXCLUSIVE)
        return request->state & GOT_DIRTY_DATA || entry->owner == l2 + 1 ? MODIFIED : EXCLUSIVE;
    return is_writable(entry->state) && !entry->sharers && request->port != PORT_CODE ? EXCLUSIVE
                                                                                      : SHARED;
}

static void grant(struct l3 *l3, const struct message *request, struct line *line)
{
    struct directory_entry *entry = line->entry;
    struct message fill = *request;
    unsigned l2 = sender_l2(l3, request);
    bool with_data = !(entry->sharers & bit(l2));
    uint64_t delay = with_data && request->source == SOURCE_L3 ? use_array(l3) : 0;

    if (request->source == SOURCE_SAME_CLUSTER)
        delay = l3->forward_latency;
    count_outcome(l3, request, with_data);
    if (line->way && UNLIKELY(line->way->prefetched)) {
        count_prefetch_hit(l3->stats + CLUSTER_l3_prefetches, request->state & JOINED);
        line->way->prefetched = NOT_PREFETCHED;
    }
    fill.kind = MESSAGE_FILL;
    fill.state = state_to_grant(entry, request, l2);
    if (l3->is_inclusive ||
        (fill.state == SHARED && !entry->owner && (entry->sharers || line->way)))
        put_in_array(l3, line, request);
    else if (fill.state != SHARED)
        remove_from_array(l3, line);
    if (fill.state != SHARED)
        entry->owner = (uint8_t)(l2 + 1);
    entry->sharers |= bit(l2);
    send_to_l2(l3, l2, &fill, delay, with_data);
}

/* The L2 that a reader must get the line from, if any. */
static uint64_t supplier_of(const struct line *line)
{
    uint64_t sharers = line->entry->sharers;

    return line->entry->owner ? owner_mask(line->entry->owner) : line->way ? 0 : sharers & -sharers;
}

/* Its line has come. */
static void end_prefetch(struct l3 *l3, const struct message *request, struct line *line)
{
    put_in_array(l3, line, request);
    count_prefetch(l3->stats + CLUSTER_l3_prefetches);
    if (line->way)
        line->way->prefetched = BY_HARDWARE;
    else
        count_unused_prefetch(l3->stats + CLUSTER_l3_prefetches);
}

static bool serve_request(struct l3 *l3, struct message *request, struct line *line)
{
    const struct directory_entry *entry = line->entry;
    bool write = request->kind == MESSAGE_READ_EXCLUSIVE;
    uint64_t rivals = write ? entry->sharers & ~bit(sender_l2(l3, request)) : supplier_of(line);

    if (entry->busy)
        return false;
    if (write ? !is_writable(entry->state) : entry->state == INVALID)
        return ask_home(l3, request, line);
    if (rivals && !(request->state & PROBED))
        return probe_l2s(l3, request, line, rivals,
                         write ? MESSAGE_PROBE_INVALIDATE : MESSAGE_PROBE_SHARE);
    if (UNLIKELY(request->state & OWN_PREFETCH))
        end_prefetch(l3, request, line);
    else
        grant(l3, request, line);
    return true;
}

static bool serve_probe(struct l3 *l3, struct message *probe, struct line *line)
{
    struct directory_entry *entry = line->entry;
    bool invalidate = probe->kind == MESSAGE_PROBE_INVALIDATE;
    uint64_t rivals = invalidate ? entry->sharers : owner_mask(entry->owner);
    struct message reply = *probe;

    if (entry->busy & BUSY_L2)
        return false;
    if (rivals && !(probe->state & PROBED))
        return probe_l2s(l3, probe, line, rivals, probe->kind);
    reply.kind = MESSAGE_PROBE_REPLY;
    reply.state = entry->state;
    l3->stats[CLUSTER_l3_probes]++;
    send_home(l3, &reply, supplies_data(l3->snooping, reply.state));
    entry->state = invalidate ? INVALID : state_after_sharing(l3->coherence, entry->state);
    if (invalidate)
        remove_from_array(l3, line);
    return true;
}

/* The line may have come back, or left the L2s, since it was evicted. */
static bool serve_recall(struct l3 *l3, struct message *recall, const struct line *line)
{
    if (line->way || !line->entry->sharers)
        return true;
    if (line->entry->busy ||
        !probe_l2s(l3, recall, line, line->entry->sharers, MESSAGE_PROBE_INVALIDATE))
        return false;
    l3->stats[CLUSTER_l3_back_invalidations]++;
    return true;
}

/* Closes the line. False if the request must wait. */
static bool serve(struct l3 *l3, struct message *request, struct line line)
{
    bool served;

    request->state &= ~LACKS_ROOM;
    served = work_of(request) == L3_REQUEST    ? serve_request(l3, request, &line)
             : request->kind == MESSAGE_RECALL ? serve_recall(l3, request, &line)
                                               : serve_probe(l3, request, &line);
    close_line(l3, &line);
    return served;
}

static void serve_or_queue(struct l3 *l3, struct message request, struct line line)
{
    if (!serve(l3, &request, line))
        unit_enqueue(&l3->unit, &l3->waiting, &request);
}

static void end_step(struct l3 *l3, uint16_t tag, struct line line, uint8_t busy)
{
    struct message *ended = &l3->transactions[tag].request;

    l3->free_list[l3->free_count++] = tag;
    l3->in_flight[work_of(ended)]--;
    line.entry->busy &= ~busy;
    serve_or_queue(l3, *ended, line);
    for (uint32_t i = l3->waiting.head; i < l3->waiting.tail; i++) {
        struct message *request = &l3->waiting.items[i];
        bool may_go = request->state & LACKS_ROOM ? has_room(l3, request)
                                                  : line_of(l3, request) == line.number;

        if (may_go && serve(l3, request, open_line(l3, request)))
            queue_remove(&l3->waiting, i);
    }
}

/* An L2 says that it has given up a line, or the right to write it. */
static void note_release(struct l3 *l3, struct directory_entry *entry,
                         const struct message *message, uint8_t kept)
{
    unsigned l2 = sender_l2(l3, message);

    if (is_dirty(message->state) && entry->state == EXCLUSIVE)
        entry->state = MODIFIED;
    if (kept == INVALID)
        entry->sharers &= ~bit(l2);
    if (entry->owner == l2 + 1 && !is_dirty(kept))
        entry->owner = 0;
}

static void take_probe_reply(struct l3 *l3, const struct message *reply)
{
    struct l3_transaction *transaction = &l3->transactions[reply->tag];
    struct message *request = &transaction->request;
    struct line line = open_line(l3, reply);

    if (reply->state != INVALID && request->source == SOURCE_L3)
        request->source = SOURCE_SAME_CLUSTER;
    request->state |= PROBED | (is_dirty(reply->state) ? GOT_DIRTY_DATA : 0);
    request->was_modified |= is_dirty(reply->state);
    note_release(l3, line.entry, reply,
                 transaction->sharing ? state_after_sharing(l3->coherence, reply->state) : INVALID);
    if (--transaction->replies_due)
        close_line(l3, &line);
    else
        end_step(l3, reply->tag, line, BUSY_L2);
}

static void take_fill(struct l3 *l3, const struct message *fill)
{
    struct line line = open_line(l3, fill);

    if (UNLIKELY(l3->prefetching.arrived) && line.entry->state == INVALID)
        prefetch_note_arrival(&l3->prefetching, line.number, line.entry->busy & BUSY_PREFETCHING);
    line.entry->state = fill->state;
    l3->transactions[fill->tag].request.source = fill->source;
    l3->transactions[fill->tag].request.was_modified |= fill->was_modified;
    end_step(l3, fill->tag, line, BUSY_HOME | BUSY_PREFETCHING | BUSY_AWAITED);
}

static void take_eviction(struct l3 *l3, const struct message *notice)
{
    struct line line = open_line(l3, notice);

    note_release(l3, line.entry, notice, INVALID);
    if (!l3->is_inclusive)
        put_in_array(l3, &line, notice);
    close_line(l3, &line);
}

struct trigger {
    struct l3 *l3;
    const struct message *request;
};

static bool issue_prefetch(void *context, uint64_t number)
{
    const struct trigger *trigger = context;
    struct l3 *l3 = trigger->l3;
    struct message request = { .kind = MESSAGE_READ,
                               .address = number << l3->line_shift,
                               .pc = trigger->request->pc,
                               .thread = trigger->request->thread,
                               .core = trigger->request->core,
                               .sender = trigger->request->sender,
                               .cause = CAUSE_L2_PREFETCH,
                               .state = OWN_PREFETCH };
    struct line line;

    if (tags_find(&l3->tags, number) || directory_find(&l3->directory, number))
        return true;
    if (!has_room(l3, &request) || !directory_make_room(&l3->directory))
        return false;
    line = open_line(l3, &request);
    (void)ask_home(l3, &request, &line);
    line.entry->busy |= BUSY_PREFETCHING;
    close_line(l3, &line);
    return true;
}

static NEVER_INLINE void serve_and_prefetch(struct l3 *l3, struct message request, struct line line)
{
    struct directory_entry *entry = line.entry;
    bool is_late = (entry->busy & (BUSY_PREFETCHING | BUSY_AWAITED)) == BUSY_PREFETCHING;
    struct prefetch_event event = prefetch_event_of(
        requester_of(&request), request.address, entry->state != INVALID || entry->busy & BUSY_HOME,
        is_late || (line.way && line.way->prefetched));

    if (is_late) {
        entry->busy |= BUSY_AWAITED;
        request.state |= JOINED;
    }
    serve_or_queue(l3, request, line);
    l3->prefetching.observe(l3->prefetching.state, &event, issue_prefetch,
                            &(struct trigger){ l3, &request });
}

static void take_request(struct l3 *l3, struct message request)
{
    struct line line = open_line(l3, &request);

    if (UNLIKELY(was_pushed_out(l3, &line))) {
        l3->stats[CLUSTER_l3_evictions]++;
        note_leaving(l3, line.way);
        way_clear(line.way);
        line.way = NULL;
        close_line(l3, &line);
        line = open_line(l3, &request);
    }
    if (work_of(&request) == L3_REQUEST) {
        l3->stats[CLUSTER_l3_lookups]++;
        l3->stats[CLUSTER_l3_demand_lookups] += request.cause == CAUSE_DEMAND;
    }
    request.state = 0;
    request.source = SOURCE_L3;
    if (UNLIKELY(l3->prefetching.observe) && work_of(&request) == L3_REQUEST)
        serve_and_prefetch(l3, request, line);
    else
        serve_or_queue(l3, request, line);
}

void l3_receive(struct unit *unit, const struct message *message)
{
    struct l3 *l3 = CONTAINER_OF(unit, struct l3, unit);

    monitor_note_work(&l3->monitor);
    if (!directory_make_room(&l3->directory)) {
        fabric_fail_for_memory(unit->fabric);
        return;
    }
    switch (message->kind) {
    case MESSAGE_READ:
    case MESSAGE_READ_EXCLUSIVE:
    case MESSAGE_PROBE_SHARE:
    case MESSAGE_PROBE_INVALIDATE:
    case MESSAGE_RECALL:
        take_request(l3, *message);
        break;
    case MESSAGE_EVICT:
        take_eviction(l3, message);
        break;
    case MESSAGE_PROBE_REPLY:
        take_probe_reply(l3, message);
        break;
    case MESSAGE_FILL:
        take_fill(l3, message);
        break;
    case MESSAGE_WRITE_UNCACHED:
        send_home(l3, message, true);
        break;
    case MESSAGE_WRITE_DONE:
        send_to_l2(l3, (message->core - l3->first_core) / l3->cores_per_l2, message, 0, false);
        break;
    default:
        monitor_receive(&l3->monitor, message);
    }
}
