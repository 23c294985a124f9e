#include "mem/northbridge.h"

#include "cache/protocol.h"

static const struct stat_info northbridge_stats[] = { NORTHBRIDGE_STATS(STAT_INFO) };
const struct stat_set northbridge_stat_set = { "nb", northbridge_stats, NORTHBRIDGE_STAT_COUNT };

static uint64_t line_of(const struct northbridge *nb, const struct message *message)
{
    return message->address >> nb->line_shift;
}

static unsigned sender_l2(const struct northbridge *nb, const struct message *message)
{
    return (unsigned)(message->sender - nb->l2s[0]->id);
}

static struct directory_entry *entry_of(struct northbridge *nb, const struct message *message)
{
    return nb->folds ? directory_unfold(&nb->directory, &nb->runs, line_of(nb, message))
                     : directory_get(&nb->directory, line_of(nb, message));
}

static void put_away(struct northbridge *nb, struct directory_entry *entry)
{
    if (nb->folds)
        directory_fold(&nb->directory, &nb->runs, entry);
    else
        directory_tidy(&nb->directory, entry);
}

static void expect(const struct unit *unit, uint64_t address)
{
    const struct northbridge *nb = CONTAINER_OF(unit, struct northbridge, unit);

    directory_expect(&nb->directory, address >> nb->line_shift);
    directory_expect(&nb->runs, (address >> nb->line_shift) / RUN_LINES);
}

static struct controller *controller_of(const struct northbridge *nb, uint64_t address)
{
    return &nb->controllers[address >> nb->interleave_shift & (nb->controller_count - 1)];
}

/* A controller sees an address without the bits that chose it, so that its own have no gaps. */
static bool access_memory(struct northbridge *nb, const struct message *request, uint16_t tag)
{
    uint64_t address = request->address, chunk = address >> nb->interleave_shift;
    uint64_t offset = chunk >> lowest_bit(nb->controller_count) << nb->interleave_shift |
                      (address & low_bits(nb->interleave_shift));

    return controller_access(controller_of(nb, address), request, offset, tag);
}

static uint64_t use_crossbar(struct northbridge *nb)
{
    return unit_reserve_time(&nb->unit, &nb->crossbar_free_at, 0, nb->crossbar_line_time);
}

/* An answer waits for its data's turn on the crossbar: a write's was booked when it arrived. */
static uint64_t answer_delay(struct northbridge *nb, const struct home_transaction *transaction)
{
    if (transaction->with_data)
        return use_crossbar(nb);
    return max_u64(transaction->crosses_at, nb->unit.now) - nb->unit.now;
}

static void send_to_l2(struct northbridge *nb, unsigned l2, const struct message *message,
                       uint64_t delay, bool with_data)
{
    delay = unit_reserve_time(&nb->unit, &nb->link_free_at[l2], delay,
                              with_data ? nb->link_line_time : 0);
    unit_send(&nb->unit, nb->l2s[l2], message, delay);
}

static void start_memory(struct northbridge *nb, uint16_t tag)
{
    struct home_transaction *transaction = &nb->transactions[tag];

    transaction->needs_memory = false;
    transaction->used_memory = true;
    transaction->steps_due++;
    if (access_memory(nb, &transaction->request, tag))
        transaction->stats[STAT_l3_shared_hits] += transaction->was_shared;
}

static void drop_sharer(struct directory_entry *entry, unsigned l2)
{
    entry->sharers &= ~bit(l2);
    if (entry->owner == l2 + 1)
        entry->owner = 0;
}

static void answer(struct northbridge *nb, const struct home_transaction *transaction,
                   struct directory_entry *entry)
{
    struct message reply = transaction->request;
    unsigned l2 = sender_l2(nb, &reply);
    uint64_t delay = answer_delay(nb, transaction);

    if (reply.kind == MESSAGE_WRITE_UNCACHED) {
        reply.kind = MESSAGE_WRITE_DONE;
        send_to_l2(nb, l2, &reply, delay, false);
        return;
    }
    if (reply.kind == MESSAGE_READ)
        reply.state = entry->sharers ? SHARED : EXCLUSIVE;
    else
        reply.state = transaction->dirty || entry->owner == l2 + 1 ? MODIFIED : EXCLUSIVE;
    reply.kind = MESSAGE_FILL;
    reply.source = transaction->used_memory ? SOURCE_DRAM : SOURCE_OTHER_MODULE;
    reply.was_modified = transaction->dirty;
    entry->sharers |= bit(l2);
    if (reply.state != SHARED)
        entry->owner = (uint8_t)(l2 + 1);
    send_to_l2(nb, l2, &reply, delay, transaction->with_data);
}

static void answer_gpu(struct northbridge *nb, const struct home_transaction *transaction)
{
    struct message reply = transaction->request;
    uint64_t delay = answer_delay(nb, transaction);

    reply.kind = writes_memory(reply.kind) ? MESSAGE_WRITE_DONE : MESSAGE_FILL;
    unit_send(&nb->unit, nb->unit.fabric->units[reply.sender], &reply, delay);
}

static void finish(struct northbridge *nb, uint16_t tag)
{
    const struct message *request = &nb->transactions[tag].request;
    struct directory_entry *entry;

    nb->free_list[nb->free_count++] = tag;
    if (is_from_gpu(request->kind))
        answer_gpu(nb, &nb->transactions[tag]);
    if (is_unsnooped(request->kind))
        return;
    entry = entry_of(nb, request);
    if (!is_from_gpu(request->kind) && !nb->transactions[tag].is_answered)
        answer(nb, &nb->transactions[tag], entry);
    entry->busy = false;
    put_away(nb, entry);
}

ASSERT_RUN_OF_3(CAUSE_SHARED_FORWARD, CAUSE_FORWARD, CAUSE_FLUSH);
ASSERT_RUN_OF_3(STAT_home_shared_forwards, STAT_home_forwards, STAT_home_flushes);
ASSERT_RUN_OF_4(STAT_home_invalidations1, STAT_home_invalidations2, STAT_home_invalidations3,
                STAT_home_invalidations4);

static unsigned probe_stat(enum cause cause, uint64_t l2s)
{
    if (cause == CAUSE_INVALIDATION)
        return STAT_home_invalidations1 + (unsigned)min_u64(count_bits(l2s), MOST_INVALIDATED) - 1;
    return STAT_home_shared_forwards + cause - CAUSE_SHARED_FORWARD;
}

static void probe(struct northbridge *nb, uint16_t tag, uint64_t l2s, enum cause cause)
{
    struct home_transaction *transaction = &nb->transactions[tag];
    struct message message = { .kind = cause == CAUSE_SHARED_FORWARD ? MESSAGE_PROBE_SHARE
                                                                     : MESSAGE_PROBE_INVALIDATE,
                               .address = transaction->request.address,
                               .tag = tag,
                               .cause = cause };

    transaction->stats[probe_stat(cause, l2s)]++;
    FOR_EACH_BIT (l2, l2s) {
        transaction->steps_due++;
        send_to_l2(nb, (unsigned)l2, &message, 0, false);
    }
}

/* An owner is asked for its data if that is needed. Any other rival just loses its copy. */
static void probe_rivals(struct northbridge *nb, uint16_t tag, const struct directory_entry *entry,
                         uint64_t rivals, enum cause for_owner)
{
    uint64_t owner = nb->transactions[tag].needs_memory ? owner_mask(entry->owner) : 0;

    if (owner)
        probe(nb, tag, owner, for_owner);
    if (rivals & ~owner)
        probe(nb, tag, rivals & ~owner, CAUSE_INVALIDATION);
}

ASSERT_RUN_OF_4(STAT_home_port0, STAT_home_port1, STAT_home_port2, STAT_home_port3);

static unsigned port_stat(const struct message *message)
{
    return STAT_home_port0 + message->core % CONTROLLER_PORTS;
}

static void count_request(const struct home_transaction *transaction,
                          const struct directory_entry *entry)
{
    uint64_t *stats = transaction->stats;

    stats[port_stat(&transaction->request)]++;
    stats[STAT_home_reads] += transaction->with_data;
    if (transaction->with_data && !entry->owner)
        stats[entry->sharers ? STAT_home_shared_reads : STAT_home_uncached_reads]++;
}

static uint16_t open_transaction(struct northbridge *nb, const struct message *request)
{
    uint16_t tag = nb->free_list[--nb->free_count];

    nb->transactions[tag] =
        (struct home_transaction){ .request = *request,
                                   .stats = controller_of(nb, request->address)->stats };
    return tag;
}

/* False if the request must wait. */
static bool serve(struct northbridge *nb, const struct message *request)
{
    struct directory_entry *entry;
    struct home_transaction *transaction;
    uint16_t tag;

    if (!nb->free_count)
        return false;
    if (is_unsnooped(request->kind)) {
        start_memory(nb, open_transaction(nb, request));
        return true;
    }
    entry = entry_of(nb, request);
    if (entry->busy)
        return false;
    entry->busy = true;
    tag = open_transaction(nb, request);
    transaction = &nb->transactions[tag];
    transaction->was_shared = entry->sharers;
    if (request->kind == MESSAGE_READ || request->kind == MESSAGE_SNOOPED_READ) {
        nb->stats[STAT_nb_reads] += request->kind == MESSAGE_READ;
        nb->stats[STAT_nb_code_reads] += request->port == PORT_CODE;
        transaction->needs_memory = transaction->with_data = true;
        if (nb->snooping == SNOOPING_BUS && entry->sharers)
            probe(nb, tag, entry->sharers, CAUSE_SHARED_FORWARD);
        else
            probe_rivals(nb, tag, entry, 0, CAUSE_SHARED_FORWARD);
    } else if (request->kind == MESSAGE_READ_EXCLUSIVE) {
        uint64_t self = bit(sender_l2(nb, request));

        transaction->needs_memory = transaction->with_data = !(entry->sharers & self);
        nb->stats[transaction->with_data ? STAT_nb_exclusive_reads : STAT_nb_upgrades]++;
        probe_rivals(nb, tag, entry, entry->sharers & ~self, CAUSE_FORWARD);
    } else {
        nb->stats[STAT_nb_streaming_writes] += request->kind == MESSAGE_WRITE_UNCACHED;
        transaction->crosses_at = nb->unit.now + use_crossbar(nb);
        transaction->needs_memory = true;
        probe_rivals(nb, tag, entry, entry->sharers, CAUSE_FLUSH);
    }
    if (!is_from_gpu(request->kind))
        count_request(transaction, entry);
    if (transaction->needs_memory && !entry->owner)
        start_memory(nb, tag);
    if (!transaction->steps_due)
        finish(nb, tag);
    return true;
}

/* The new owner of a line has it to itself for about the time that its reply takes. */
static bool await_acknowledgement(struct northbridge *nb, uint16_t tag)
{
    struct home_transaction *transaction = &nb->transactions[tag];
    const struct message *request = &transaction->request;

    if (!nb->acknowledges || request->kind != MESSAGE_READ_EXCLUSIVE || !transaction->was_shared ||
        transaction->is_answered || nb->unit.fabric->pace == PACE_INSTANT)
        return false;
    answer(nb, transaction, entry_of(nb, request));
    transaction->is_answered = true;
    transaction->steps_due++;
    unit_post(&nb->unit,
              &(struct message){ .kind = MESSAGE_TIMER, .cause = TIMER_MEMORY_DONE, .tag = tag },
              nb->unit.now + UINT64_C(2) * nb->unit.links[request->sender].latency);
    return true;
}

static void end_step(struct northbridge *nb, uint16_t tag)
{
    struct home_transaction *transaction = &nb->transactions[tag];
    uint64_t line = line_of(nb, &transaction->request);
    bool was_full = !nb->free_count;

    if (--transaction->steps_due)
        return;
    if (transaction->needs_memory) {
        start_memory(nb, tag);
        return;
    }
    if (await_acknowledgement(nb, tag))
        return;
    finish(nb, tag);
    for (uint32_t i = nb->waiting.head; i < nb->waiting.tail; i++) {
        const struct message *request = &nb->waiting.items[i];

        if ((was_full || line_of(nb, request) == line) && serve(nb, request))
            queue_remove(&nb->waiting, i);
    }
}

static void take_probe_reply(struct northbridge *nb, const struct message *reply)
{
    struct home_transaction *transaction = &nb->transactions[reply->tag];
    struct directory_entry *entry = entry_of(nb, reply);
    bool has_data = supplies_data(nb->snooping, reply->state);
    unsigned l2 = sender_l2(nb, reply);

    nb->stats[reply->state == INVALID  ? STAT_nb_probe_misses
              : is_dirty(reply->state) ? STAT_nb_dirty_probes
                                       : STAT_nb_clean_probes]++;
    if (has_data && !writes_memory(transaction->request.kind))
        transaction->needs_memory = false;
    if (has_data && reply->cause == CAUSE_SHARED_FORWARD)
        transaction->stats[STAT_home_shared_supplies]++;
    else if (has_data && reply->cause != CAUSE_INVALIDATION)
        transaction->stats[STAT_home_final_supplies]++;
    transaction->dirty |= is_dirty(reply->state);
    if (reply->cause != CAUSE_SHARED_FORWARD)
        drop_sharer(entry, l2);
    else if (entry->owner == l2 + 1 && !is_dirty(state_after_sharing(nb->coherence, reply->state)))
        entry->owner = 0;
    if (reply->cause == CAUSE_SHARED_FORWARD && sharing_writes_back(nb->coherence, reply->state))
        access_memory(nb, &(struct message){ .kind = MESSAGE_EVICT, .address = reply->address },
                      NO_TRANSACTION);
    end_step(nb, reply->tag);
}

static void take_eviction(struct northbridge *nb, const struct message *notice)
{
    struct directory_entry *entry = entry_of(nb, notice);

    drop_sharer(entry, sender_l2(nb, notice));
    put_away(nb, entry);
    if (is_dirty(notice->state)) {
        nb->stats[STAT_nb_writebacks]++;
        use_crossbar(nb);
        controller_of(nb, notice->address)->stats[port_stat(notice)]++;
        access_memory(nb, notice, NO_TRANSACTION);
    }
}

static void receive(struct unit *unit, const struct message *message)
{
    struct northbridge *nb = CONTAINER_OF(unit, struct northbridge, unit);

    monitor_note_work(&nb->monitor);
    if (!directory_make_room(&nb->directory) || (nb->folds && !directory_make_room(&nb->runs))) {
        fabric_fail_for_memory(unit->fabric);
        return;
    }
    switch (message->kind) {
    case MESSAGE_READ:
    case MESSAGE_READ_EXCLUSIVE:
    case MESSAGE_WRITE_UNCACHED:
    case MESSAGE_SNOOPED_READ:
    case MESSAGE_SNOOPED_WRITE:
    case MESSAGE_UNSNOOPED_READ:
    case MESSAGE_UNSNOOPED_WRITE:
        if (!serve(nb, message))
            unit_enqueue(unit, &nb->waiting, message);
        break;
    case MESSAGE_EVICT:
        take_eviction(nb, message);
        break;
    case MESSAGE_PROBE_REPLY:
        take_probe_reply(nb, message);
        break;
    case MESSAGE_TIMER:
        if (message->cause == TIMER_MEMORY_DONE)
            end_step(nb, message->tag);
        else
            controller_run(&nb->controllers[message->tag]);
        break;
    case MESSAGE_ATOMIC:
        controller_of(nb, message->address)->stats[STAT_home_atomics]++;
        break;
    default:
        monitor_receive(&nb->monitor, message);
    }
}

void northbridge_init(struct northbridge *nb, unsigned node, const struct settings *settings,
                      struct pool *pool, struct random random,
                      const struct measurement *measurement)
{
    uint64_t line = settings->machine.line;
    struct monitor *last = &nb->monitor;

    nb->unit.receive = receive;
    nb->unit.expect = expect;
    nb->coherence = (enum coherence)settings->machine.coherence;
    nb->snooping = (enum snooping)settings->nb.snooping;
    nb->acknowledges = settings->nb.acknowledge;
    nb->folds = FAST_PATHS && cluster_count(settings);
    nb->line_shift = lowest_bit(line);
    nb->interleave_shift = lowest_bit(max_u64(settings->mem.interleave, line));
    for (; nb->free_count < HOME_TRANSACTIONS; nb->free_count++)
        nb->free_list[nb->free_count] = (uint16_t)nb->free_count;
    nb->crossbar_line_time = transfer_time(line, settings->nb.bandwidth);
    nb->link_line_time = transfer_time(line, settings->nb.read_bandwidth);
    monitor_init(&nb->monitor, measurement, &nb->unit, &northbridge_stat_set, nb->stats, "nb%u",
                 node);

    nb->controllers = POOL_NEW(pool, struct controller, settings->mem.controllers);
    nb->controller_count = nb->controllers ? (unsigned)settings->mem.controllers : 0;
    for (size_t i = 0; i < nb->controller_count; i++) {
        struct controller *controller = &nb->controllers[i];
        uint64_t *stats = nb->stats + NORTHBRIDGE_STAT_COUNT + i * CONTROLLER_STAT_COUNT;

        controller->unit = &nb->unit;
        controller->index = (unsigned)i;
        controller->stats = stats;
        controller->interleave_shift = nb->interleave_shift;
        controller->index_bits = lowest_bit(nb->controller_count);
        controller_init(controller, settings, pool, random_split(&random));
        monitor_init(&controller->monitor, measurement, &nb->unit,
                     cluster_count(settings) ? &sliceless_stat_set : &controller_stat_set, stats,
                     "mem%u", node * nb->controller_count + (unsigned)i);
        controller->monitor.chip = (unsigned)i;
        monitor_add_signals(&controller->monitor,
                            (struct signal_group){ .prefix = "", .set = &controller_stat_set });
        monitor_add_banks(&controller->monitor, HOME_CONTROLLER);
        last = last->next = &controller->monitor;
    }
    monitor_add_signals(&nb->monitor,
                        (struct signal_group){ .prefix = "", .set = &northbridge_stat_set });
    monitor_add_signals(&nb->monitor, (struct signal_group){ .prefix = "",
                                                             .set = &controller_stat_set,
                                                             .first = NORTHBRIDGE_STAT_COUNT,
                                                             .slices = nb->controller_count });
}

void northbridge_free(struct northbridge *nb)
{
    queue_free(&nb->waiting);
    directory_free(&nb->directory);
    directory_free(&nb->runs);
    for (unsigned i = 0; i < nb->controller_count; i++)
        dram_free(&nb->controllers[i].dram);
}

enum status northbridge_check_identities(const struct northbridge *nb, struct error *error)
{
    CHECK_IDENTITY(nb->monitor.name, nb->free_count, HOME_TRANSACTIONS, error);
    CHECK_IDENTITY(nb->monitor.name, queue_length(&nb->waiting), 0, error);
    for (unsigned i = 0; i < nb->controller_count; i++)
        TRY(controller_check_identities(&nb->controllers[i], error));
    return STATUS_OK;
}
