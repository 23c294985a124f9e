#include "mem/controller.h"

static const struct stat_info controller_stats[] = { DRAM_STATS(STAT_INFO) L3_STATS(STAT_INFO)
                                                         HOME_STATS(STAT_INFO) };
const struct stat_set controller_stat_set = { "mem", controller_stats, CONTROLLER_STAT_COUNT };

#define UNLISTED_INFO(name, unit, needs, meaning) STAT_INFO(name, unit, (needs) | UNLISTED, meaning)
static const struct stat_info sliceless_stats[] = { DRAM_STATS(STAT_INFO) L3_STATS(UNLISTED_INFO)
                                                        HOME_STATS(STAT_INFO) };
const struct stat_set sliceless_stat_set = { "mem", sliceless_stats, CONTROLLER_STAT_COUNT };

void controller_init(struct controller *controller, const struct settings *settings,
                     struct pool *pool, struct random random)
{
    const struct l3_settings *l3 = &settings->l3;
    struct cache_settings slice = { l3->size, l3->ways, l3->replacement };

    dram_init(&controller->dram, settings, controller->stats);
    if (has_memory_l3(settings))
        tags_init_cache(&controller->l3, pool, &slice, settings->machine.line, random);
    controller->line_shift = lowest_bit(settings->machine.line);
    controller->l3_latency = l3->latency;
    controller->l3_line_time = transfer_time(settings->machine.line, l3->bandwidth);
}

static inline void set_timer(struct unit *unit, enum home_timer timer, unsigned tag, uint64_t time)
{
    struct message note = { .kind = MESSAGE_TIMER, .cause = timer, .tag = (uint16_t)tag };

    unit_post(unit, &note, cycle_at_time(&unit->clock, time));
}

static uint64_t time_now(const struct controller *controller)
{
    return time_of_cycle(&controller->unit->clock, controller->unit->now);
}

void controller_run(struct controller *controller)
{
    uint64_t now = time_now(controller);

    while (dram_has_work(&controller->dram) && controller->dram.next_choice <= now) {
        struct dram_access access = dram_issue(&controller->dram, now);

        if (access.tag != NO_TRANSACTION)
            set_timer(controller->unit, TIMER_MEMORY_DONE, access.tag, access.done_at);
    }
    controller->has_timer = dram_has_work(&controller->dram);
    if (controller->has_timer)
        set_timer(controller->unit, TIMER_CONTROLLER, controller->index,
                  controller->dram.next_choice);
}

static uint64_t line_address(const struct controller *controller, uint64_t offset)
{
    const unsigned shift = controller->interleave_shift;

    return (offset >> shift << controller->index_bits | controller->index) << shift |
           (offset & low_bits(shift) & ~low_bits(controller->line_shift));
}

static inline void access_dram(struct controller *controller, enum message_kind kind,
                               uint64_t offset, uint16_t tag)
{
    bool write = writes_memory(kind);

    controller->stats[write ? STAT_dram_writes : STAT_dram_reads]++;
    if (is_unsnooped(kind))
        controller->stats[write ? STAT_dram_garlic_writes : STAT_dram_garlic_reads]++;
    else if (is_from_gpu(kind))
        controller->stats[write ? STAT_dram_onion_writes : STAT_dram_onion_reads]++;
    if (controller->unit->fabric->pace == PACE_INSTANT) {
        controller->stats[STAT_dram_untimed]++;
        if (tag != NO_TRANSACTION)
            set_timer(controller->unit, TIMER_MEMORY_DONE, tag, 0);
    } else if (controller->outside) {
        controller->stats[STAT_dram_untimed]++;
        outside_ask(controller->outside, controller->unit, line_address(controller, offset), write,
                    tag);
    } else if (!dram_enqueue(&controller->dram, offset, write, tag)) {
        fabric_fail_for_memory(controller->unit->fabric);
    } else if (!controller->has_timer) {
        controller_run(controller);
    }
}

/* NULL if the line bypasses the slice. */
static struct way *allocate(struct controller *controller, uint64_t line, struct requester by)
{
    struct way *way = cache_victim(&controller->l3, line, by);

    if (!way) {
        controller->stats[STAT_l3_bypasses]++;
        return NULL;
    }
    controller->stats[STAT_l3_evictions] += way->state != INVALID;
    if (is_dirty(way->state))
        access_dram(controller, MESSAGE_EVICT, way_key(way) << controller->line_shift,
                    NO_TRANSACTION);
    cache_install(&controller->l3, way, line, by);
    way->state = EXCLUSIVE;
    return way;
}

/* Returns when the line has been moved. */
static uint64_t use_slice(struct controller *controller)
{
    uint64_t start = max_u64(time_now(controller), controller->l3_free_at);

    if (controller->unit->fabric->pace != PACE_INSTANT)
        controller->l3_free_at = start + controller->l3_line_time;
    return controller->l3_free_at + controller->l3_latency;
}

static NEVER_INLINE bool access_slice(struct controller *controller, const struct message *request,
                                      uint64_t offset, uint16_t tag)
{
    enum message_kind kind = request->kind;
    struct requester by = requester_of(request);
    uint64_t line = offset >> controller->line_shift;
    struct way *way = tags_find(&controller->l3, line);
    bool is_fill = kind == MESSAGE_READ || kind == MESSAGE_READ_EXCLUSIVE;

    if (kind == MESSAGE_EVICT) {
        if (way) {
            cache_touch(&controller->l3, way, by);
        } else if (!(way = allocate(controller, line, by))) {
            access_dram(controller, kind, offset, NO_TRANSACTION);
            return false;
        }
        way->state = MODIFIED;
        use_slice(controller);
        return false;
    }
    if (way && !writes_memory(kind)) {
        cache_touch(&controller->l3, way, by);
        controller->stats[STAT_l3_hits] += is_fill;
        set_timer(controller->unit, TIMER_MEMORY_DONE, tag, use_slice(controller));
        return is_fill;
    }
    access_dram(controller, kind, offset, tag);
    controller->stats[STAT_l3_misses] += is_fill;
    if (is_fill) {
        if (allocate(controller, line, by))
            use_slice(controller);
    } else if (way) { /* the write has carried any dirty bytes to DRAM */
        way_clear(way);
    }
    return false;
}

bool controller_access(struct controller *controller, const struct message *request,
                       uint64_t offset, uint16_t tag)
{
    if (controller->l3.ways)
        return access_slice(controller, request, offset, tag);
    access_dram(controller, request->kind, offset, tag);
    return false;
}

enum status controller_check_identities(const struct controller *controller, struct error *error)
{
    const uint64_t *n = controller->stats;
    const char *unit = controller->monitor.name;

    CHECK_IDENTITY(unit, n[STAT_dram_reads] + n[STAT_dram_writes],
                   n[STAT_dram_row_hits] + n[STAT_dram_row_misses] + n[STAT_dram_row_conflicts] +
                       n[STAT_dram_untimed],
                   error);
    if (controller->l3.ways)
        CHECK_IDENTITY(unit, n[STAT_dram_reads],
                       n[STAT_l3_misses] + n[STAT_dram_onion_reads] + n[STAT_dram_garlic_reads],
                       error);
    return STATUS_OK;
}
