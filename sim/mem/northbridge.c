#include "mem/northbridge.h"

enum { NO_TRANSACTION = UINT16_MAX };
enum timer { TIMER_CONTROLLER, TIMER_DRAM_DONE }; /* in a timer's `cause` */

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

static bool is_from_gpu(unsigned kind)
{
    return kind >= MESSAGE_SNOOPED_READ && kind <= MESSAGE_UNSNOOPED_WRITE;
}

static bool is_unsnooped(unsigned kind)
{
    return kind == MESSAGE_UNSNOOPED_READ || kind == MESSAGE_UNSNOOPED_WRITE;
}

static bool writes_dram(unsigned kind)
{
    return kind == MESSAGE_WRITE_UNCACHED || kind == MESSAGE_SNOOPED_WRITE ||
           kind == MESSAGE_UNSNOOPED_WRITE || kind == MESSAGE_EVICT;
}

static void set_timer(struct northbridge *nb, enum timer timer, unsigned tag, uint64_t time)
{
    struct message note = { .kind = MESSAGE_TIMER, .cause = timer, .tag = (uint16_t)tag };

    unit_post(&nb->unit, &note, cycle_at_time(&nb->unit.clock, time));
}

static void run_controller(struct northbridge *nb, unsigned index)
{
    struct controller *controller = &nb->controllers[index];
    uint64_t now = time_of_cycle(&nb->unit.clock, nb->unit.now);

    while (dram_has_work(&controller->dram) && controller->dram.next_choice <= now) {
        struct dram_access access = dram_issue(&controller->dram, now);

        if (access.tag != NO_TRANSACTION)
            set_timer(nb, TIMER_DRAM_DONE, access.tag, access.done_at);
    }
    controller->has_timer = dram_has_work(&controller->dram);
    if (controller->has_timer)
        set_timer(nb, TIMER_CONTROLLER, index, controller->dram.next_choice);
}

static void access_dram(struct northbridge *nb, const struct message *request, uint16_t tag)
{
    uint64_t address = request->address;
    bool write = writes_dram(request->kind);
    uint64_t chunk = address >> nb->interleave_shift;
    unsigned index = chunk & (nb->controller_count - 1);
    uint64_t offset = chunk >> lowest_bit(nb->controller_count) << nb->interleave_shift |
                      (address & low_bits(nb->interleave_shift));
    struct controller *controller = &nb->controllers[index];

    controller->dram.stats[write ? STAT_dram_writes : STAT_dram_reads]++;
    if (is_unsnooped(request->kind))
        controller->dram.stats[write ? STAT_dram_garlic_writes : STAT_dram_garlic_reads]++;
    else if (is_from_gpu(request->kind))
        controller->dram.stats[write ? STAT_dram_onion_writes : STAT_dram_onion_reads]++;
    if (nb->unit.fabric->pace == PACE_INSTANT) {
        if (tag != NO_TRANSACTION)
            set_timer(nb, TIMER_DRAM_DONE, tag, 0);
    } else if (!dram_enqueue(&controller->dram, offset, write, tag)) {
        (void)out_of_memory(&nb->unit.fabric->error);
    } else if (!controller->has_timer) {
        run_controller(nb, index);
    }
}

static uint64_t use_crossbar(struct northbridge *nb)
{
    return unit_reserve_time(&nb->unit, &nb->crossbar_free_at, 0, nb->crossbar_line_time);
}

static void send_to_l2(struct northbridge *nb, unsigned l2, const struct message *message,
                       bool with_data)
{
    uint64_t delay = with_data ? use_crossbar(nb) : 0;

    delay = unit_reserve_time(&nb->unit, &nb->link_free_at[l2], delay,
                              with_data ? nb->link_line_time : 0);
    unit_send(&nb->unit, nb->l2s[l2], message, delay);
}

static void start_dram(struct northbridge *nb, uint16_t tag)
{
    struct home_transaction *transaction = &nb->transactions[tag];

    transaction->needs_dram = false;
    transaction->used_dram = true;
    transaction->steps_due++;
    access_dram(nb, &transaction->request, tag);
}

static void drop_sharer(struct directory_entry *entry, unsigned l2)
{
    entry->sharers &= (uint16_t)~bit(l2);
    if (entry->owner == l2 + 1)
        entry->owner = 0;
}

static void answer(struct northbridge *nb, const struct home_transaction *transaction,
                   struct directory_entry *entry)
{
    struct message reply = transaction->request;
    unsigned l2 = sender_l2(nb, &reply);

    if (reply.kind == MESSAGE_WRITE_UNCACHED) {
        reply.kind = MESSAGE_WRITE_DONE;
        send_to_l2(nb, l2, &reply, false);
        return;
    }
    if (reply.kind == MESSAGE_READ)
        reply.state = entry->sharers ? SHARED : EXCLUSIVE;
    else
        reply.state = transaction->dirty || entry->owner == l2 + 1 ? MODIFIED : EXCLUSIVE;
    reply.kind = MESSAGE_FILL;
    reply.source = transaction->used_dram ? SOURCE_DRAM : SOURCE_OTHER_MODULE;
    entry->sharers |= (uint16_t)bit(l2);
    if (reply.state != SHARED)
        entry->owner = (uint8_t)(l2 + 1);
    send_to_l2(nb, l2, &reply, transaction->with_data);
}

static void answer_gpu(struct northbridge *nb, struct message reply)
{
    uint64_t delay = reply.kind == MESSAGE_SNOOPED_READ ? use_crossbar(nb) : 0;

    reply.kind = writes_dram(reply.kind) ? MESSAGE_WRITE_DONE : MESSAGE_FILL;
    unit_send(&nb->unit, nb->unit.fabric->units[reply.sender], &reply, delay);
}

static void finish(struct northbridge *nb, uint16_t tag)
{
    const struct message *request = &nb->transactions[tag].request;
    struct directory_entry *entry;

    nb->free_list[nb->free_count++] = tag;
    if (is_from_gpu(request->kind))
        answer_gpu(nb, *request);
    if (is_unsnooped(request->kind))
        return;
    entry = directory_get(&nb->directory, line_of(nb, request));
    if (!is_from_gpu(request->kind))
        answer(nb, &nb->transactions[tag], entry);
    entry->busy = false;
    directory_tidy(&nb->directory, entry);
}

static void probe(struct northbridge *nb, uint16_t tag, uint64_t l2s, enum message_kind kind)
{
    struct home_transaction *transaction = &nb->transactions[tag];
    struct message message = { .kind = kind, .address = transaction->request.address, .tag = tag };

    FOR_EACH_BIT (l2, l2s) {
        transaction->steps_due++;
        send_to_l2(nb, (unsigned)l2, &message, false);
    }
}

static uint16_t open_transaction(struct northbridge *nb, const struct message *request)
{
    uint16_t tag = nb->free_list[--nb->free_count];

    nb->transactions[tag] = (struct home_transaction){ .request = *request };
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
        start_dram(nb, open_transaction(nb, request));
        return true;
    }
    entry = directory_get(&nb->directory, line_of(nb, request));
    if (entry->busy)
        return false;
    entry->busy = true;
    tag = open_transaction(nb, request);
    transaction = &nb->transactions[tag];
    if (request->kind == MESSAGE_READ || request->kind == MESSAGE_SNOOPED_READ) {
        nb->stats[STAT_nb_reads] += request->kind == MESSAGE_READ;
        nb->stats[STAT_nb_code_reads] += request->port == PORT_CODE;
        transaction->needs_dram = transaction->with_data = true;
        probe(nb, tag, bit(entry->owner) >> 1, MESSAGE_PROBE_SHARE);
    } else if (request->kind == MESSAGE_READ_EXCLUSIVE) {
        uint64_t self = bit(sender_l2(nb, request));

        transaction->needs_dram = transaction->with_data = !(entry->sharers & self);
        nb->stats[transaction->with_data ? STAT_nb_exclusive_reads : STAT_nb_upgrades]++;
        probe(nb, tag, entry->sharers & ~self, MESSAGE_PROBE_INVALIDATE);
    } else {
        nb->stats[STAT_nb_streaming_writes] += request->kind == MESSAGE_WRITE_UNCACHED;
        use_crossbar(nb);
        transaction->needs_dram = true;
        probe(nb, tag, entry->sharers, MESSAGE_PROBE_INVALIDATE);
    }
    if (transaction->needs_dram && !entry->owner)
        start_dram(nb, tag);
    if (!transaction->steps_due)
        finish(nb, tag);
    return true;
}

static void end_step(struct northbridge *nb, uint16_t tag)
{
    struct home_transaction *transaction = &nb->transactions[tag];
    uint64_t line = line_of(nb, &transaction->request);
    bool was_full = !nb->free_count;

    if (--transaction->steps_due)
        return;
    if (transaction->needs_dram) {
        start_dram(nb, tag);
        return;
    }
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
    struct directory_entry *entry = directory_get(&nb->directory, line_of(nb, reply));

    nb->stats[reply->state == INVALID  ? STAT_nb_probe_misses
              : is_dirty(reply->state) ? STAT_nb_dirty_probes
                                       : STAT_nb_clean_probes]++;
    if (reply->state > SHARED && !writes_dram(transaction->request.kind))
        transaction->needs_dram = false;
    transaction->dirty |= is_dirty(reply->state);
    if (transaction->request.kind != MESSAGE_READ &&
        transaction->request.kind != MESSAGE_SNOOPED_READ)
        drop_sharer(entry, sender_l2(nb, reply));
    else if (!is_dirty(reply->state))
        entry->owner = 0;
    end_step(nb, reply->tag);
}

static void take_eviction(struct northbridge *nb, const struct message *notice)
{
    struct directory_entry *entry = directory_get(&nb->directory, line_of(nb, notice));

    drop_sharer(entry, sender_l2(nb, notice));
    directory_tidy(&nb->directory, entry);
    if (is_dirty(notice->state)) {
        nb->stats[STAT_nb_writebacks]++;
        use_crossbar(nb);
        access_dram(nb, notice, NO_TRANSACTION);
    }
}

static void receive(struct unit *unit, const struct message *message)
{
    struct northbridge *nb = CONTAINER_OF(unit, struct northbridge, unit);

    monitor_note_work(&nb->monitor);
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
        if (message->cause == TIMER_DRAM_DONE)
            end_step(nb, message->tag);
        else
            run_controller(nb, message->tag);
        break;
    default:
        monitor_receive(&nb->monitor, message);
    }
}

void northbridge_init(struct northbridge *nb, const struct settings *settings, unsigned l2_count,
                      struct pool *pool, const struct observatory *observatory)
{
    uint64_t line = settings->machine.line;
    struct monitor *last = &nb->monitor;

    nb->unit.receive = receive;
    nb->line_shift = lowest_bit(line);
    nb->interleave_shift = lowest_bit(max_u64(settings->mem.interleave, line));
    directory_init(&nb->directory, pool,
                   l2_count * (settings->l2_cache.size / line) + HOME_TRANSACTIONS);
    for (; nb->free_count < HOME_TRANSACTIONS; nb->free_count++)
        nb->free_list[nb->free_count] = (uint16_t)nb->free_count;
    nb->crossbar_line_time = transfer_time(line, settings->nb.bandwidth);
    nb->link_line_time = transfer_time(line, settings->nb.module_bandwidth);
    monitor_init(&nb->monitor, observatory, &nb->unit, &northbridge_stat_set, nb->stats, "nb%u", 0);

    nb->controllers = POOL_NEW(pool, struct controller, settings->mem.controllers);
    nb->controller_count = nb->controllers ? (unsigned)settings->mem.controllers : 0;
    for (size_t i = 0; i < nb->controller_count; i++) {
        struct controller *controller = &nb->controllers[i];
        uint64_t *stats = nb->stats + NORTHBRIDGE_STAT_COUNT + i * DRAM_STAT_COUNT;

        dram_init(&controller->dram, settings, stats);
        monitor_init(&controller->monitor, observatory, &nb->unit, &dram_stat_set, stats, "mem%u",
                     (unsigned)i);
        last = last->next = &controller->monitor;
    }
    monitor_add_signals(&nb->monitor,
                        (struct signal_group){ .prefix = "", .set = &northbridge_stat_set });
    monitor_add_signals(&nb->monitor, (struct signal_group){ .prefix = "",
                                                             .set = &dram_stat_set,
                                                             .first = NORTHBRIDGE_STAT_COUNT,
                                                             .slices = nb->controller_count });
}

void northbridge_free(struct northbridge *nb)
{
    queue_free(&nb->waiting);
    for (unsigned i = 0; i < nb->controller_count; i++)
        dram_free(&nb->controllers[i].dram);
}

enum status northbridge_check_identities(const struct northbridge *nb, struct error *error)
{
    CHECK_IDENTITY(nb->monitor.name, nb->free_count, HOME_TRANSACTIONS, error);
    CHECK_IDENTITY(nb->monitor.name, queue_length(&nb->waiting), 0, error);
    for (unsigned i = 0; i < nb->controller_count && nb->unit.fabric->pace != PACE_INSTANT; i++) {
        const uint64_t *n = nb->controllers[i].dram.stats;

        CHECK_IDENTITY(nb->controllers[i].monitor.name, n[STAT_dram_reads] + n[STAT_dram_writes],
                       n[STAT_dram_row_hits] + n[STAT_dram_row_misses] + n[STAT_dram_row_conflicts],
                       error);
    }
    return STATUS_OK;
}
