/*
 * Fetch takes the predicted groups through the ITLB and the L1I, and then out of the op cache or
 * through the decoders. While it waits, it asks for the lines of the groups behind. The stages from
 * here to dispatch are a delay, sized to give the misprediction penalty.
 */
#include "wide/stages.h"

enum { OFFSET_IN_KEY = 58 }; /* an entry's key has its block below this, and its offset above */

void wide_fetch_init(struct wide *self, struct pool *pool)
{
    const struct settings *settings = &self->core.settings;
    struct fetch_stage *fetch = &self->fetch;

    fetch->block_shift = lowest_bit(self->core.block_mask + 1);
    fetch->depth = settings->branch.penalty - 2;
    fetch->room = settings->fetch.op_queue + fetch->depth * settings->core.width;
    if (!settings->fetch.op_cache_entries)
        return;
    tags_init(&fetch->op_cache, pool, settings->fetch.op_cache_entries,
              settings->fetch.op_cache_ways);
    tags_add_hints(&fetch->op_cache, pool);
}

static inline uint64_t entry_key(const struct wide *self, uint64_t pc)
{
    uint64_t address = core_address(&self->core, pc), mask = self->core.block_mask;
    uint64_t block = (address >> self->fetch.block_shift) % bit(OFFSET_IN_KEY);

    return (address & mask) << OFFSET_IN_KEY | block;
}

/* Whether the group, whose block has just been fetched, is about to go through the decoders. */
static bool misses_op_cache(const struct wide *self, const struct group *group)
{
    uint64_t pc = group->end > self->fetched ? op_at(self, self->fetched)->pc : group->address;

    return !self->fetch.op_cache.ways || self->fetch.in_decoders ||
           !tags_find(&self->fetch.op_cache, entry_key(self, pc));
}

static NEVER_INLINE void report_attempt(struct wide *self, bool completed)
{
    struct fetch_stage *fetch = &self->fetch;

    fetch->attempt.completed = completed;
    fetch->attempt.translated = fetch->step > FETCH_TRANSLATING && !fetch->in_itlb;
    fetch->attempt.physical = fetch->physical;
    fetch->tagged = false;
    if (ibs_fetch_finish(&self->core.ibs, &fetch->attempt))
        counters_interrupt(&self->core);
}

static void begin_attempt(struct wide *self, uint64_t address)
{
    struct fetch_stage *fetch = &self->fetch;

    fetch->step = FETCH_TRANSLATING;
    fetch->attempt = (struct ibs_fetch_facts){ .linear = address, .started = self->core.unit.now };
    fetch->tagged = self->core.stats[STAT_fetches] >= self->core.ibs.fetch.tag_at;
}

static inline bool translate(struct wide *self, uint64_t address)
{
    struct fetch_stage *fetch = &self->fetch;
    enum tlb_result result = tlb_translate(&self->core.itlb, core_address(&self->core, address),
                                           address, &fetch->physical);

    if (LIKELY(result != TLB_BUSY))
        fetch->step = FETCH_READING;
    if (LIKELY(result == TLB_HIT))
        return true;
    fetch->in_itlb = fetch->attempt.l1_tlb_miss = true;
    fetch->attempt.l2_tlb_miss |= result != TLB_L2_HIT;
    fetch->resume_at =
        result == TLB_L2_HIT ? self->core.unit.now + self->core.itlb.l2_latency : NEVER;
    return false;
}

static inline void count_fetch(struct wide *self, const struct group *group)
{
    self->core.stats[STAT_fetches]++;
    self->core.stats[STAT_wrong_path_fetches] += group->is_wrong;
}

/* A whole fetch that hits and is not due to be sampled. If false, nothing happened. */
ALWAYS_INLINE bool quick_fetch(struct wide *self, const struct group *group)
{
    struct core *core = &self->core;

    if (self->fetch.step != FETCH_IDLE || core->stats[STAT_fetches] >= core->ibs.fetch.tag_at ||
        !core_quick_access(core, &core->itlb, &core->l1i, group->address, false))
        return false;
    count_fetch(self, group);
    return true;
}

/* Carries the fetch of a block as far as it can go in this cycle. True once it has the bytes. */
static NEVER_INLINE bool fetch_block(struct wide *self, const struct group *group)
{
    struct fetch_stage *fetch = &self->fetch;

    uplink_set_position(&self->core.uplink, self->fetched);
    if (fetch->step == FETCH_IDLE)
        begin_attempt(self, group->address);
    if (fetch->step == FETCH_TRANSLATING && !translate(self, group->address))
        return false;
    if (fetch->step == FETCH_READING) {
        struct access access = { fetch->physical, group->address,
                                 (uint16_t)(self->core.block_mask + 1) };
        enum l1_result result = l1_access(&self->core.l1i, access, L1_READ, 1);

        fetch->in_itlb = false;
        if (UNLIKELY(result != L1_HIT)) {
            fetch->attempt.cache_miss = true;
            fetch->step = result == L1_WAIT ? FETCH_FILLING : FETCH_READING;
            fetch->resume_at = NEVER;
            return false;
        }
    }
    count_fetch(self, group);
    if (UNLIKELY(fetch->tagged)) {
        fetch->attempt.op_cache_miss = misses_op_cache(self, group);
        report_attempt(self, true);
    }
    return true;
}

void wide_fetch_take_fill(struct wide *self, const struct message *fill)
{
    struct fetch_stage *fetch = &self->fetch;
    bool is_awaited;

    if (fill->port == PORT_CODE_WALK)
        is_awaited =
            tlb_continue_walk(&self->core.itlb, fill) && fetch->in_itlb &&
            !tlb_is_walking(&self->core.itlb, core_address(&self->core, fetch->attempt.linear));
    else
        is_awaited = l1_fill(&self->core.l1i, fill)
                         ? fetch->step == FETCH_FILLING
                         : fetch->step == FETCH_READING && !fetch->in_itlb;
    if (is_awaited && fill->port == PORT_CODE && fetch->step == FETCH_FILLING)
        fetch->attempt.source = fill->source;
    if (is_awaited && fetch->resume_at == NEVER)
        fetch->resume_at = self->core.unit.now;
}

/* A fetch that is waiting is aborted. */
void wide_fetch_drop_wrong_path(struct wide *self)
{
    struct fetch_stage *fetch = &self->fetch;

    if (fetch->step == FETCH_FILLING)
        l1_forget_waiters(&self->core.l1i);
    if (fetch->tagged)
        report_attempt(self, false);
    fetch->first_group = fetch->group_end;
    fetch->step = FETCH_IDLE;
    fetch->in_itlb = false;
    fetch->resume_at = 0;
}

/* Asks for the line of one more group, if its page is at hand. */
NEVER_INLINE bool wide_fetch_ahead(struct wide *self)
{
    struct fetch_stage *fetch = &self->fetch;
    const struct tlb *itlb = &self->core.itlb;
    const struct group *group;
    uint64_t address;

    if (fetch->first_group == fetch->group_end)
        return false;
    fetch->prefetched_end = max_u64(fetch->prefetched_end, fetch->first_group + 1);
    if (fetch->prefetched_end >= fetch->group_end || !self->core.settings.fetch.ahead ||
        !self->core.l1i.free_buffers || fetch->step != FETCH_FILLING)
        return false;
    group = &fetch->groups[fetch->prefetched_end++ % MAX_FETCH_QUEUE];
    address = core_address(&self->core, group->address);
    if (group->needs_block &&
        (!itlb->map.translating || tags_find(&itlb->first, address >> itlb->map.page_shift)))
        l1_prefetch_code(&self->core.l1i, &(struct access){ physical_address(&itlb->map, address),
                                                            group->address, 0 });
    return true;
}

/* A core goes back to its op cache only at a taken branch. An entry that misses is filled. */
static inline void open_entry(struct wide *self, const struct group *group)
{
    const struct fetch_settings *settings = &self->core.settings.fetch;
    struct fetch_stage *fetch = &self->fetch;
    const struct op *first = op_at(self, self->fetched);
    uint64_t key = entry_key(self, first->pc);
    struct way *way;

    if (fetch->entry_room) {
        fetch->entry_end = min_u64(group->end, self->fetched + fetch->entry_room);
        fetch->entry_room = 0;
        return;
    }
    fetch->entry_end = min_u64(group->end, self->fetched + settings->op_cache_entry);
    if (settings->op_cache_spans && !group->is_taken)
        fetch->entry_room = self->fetched + settings->op_cache_entry - fetch->entry_end;
    if (!fetch->op_cache.ways || !(first->flags & OP_HAS_PC)) {
        fetch->in_decoders = !fetch->op_cache.ways;
        return;
    }
    if (UNLIKELY(!(way = tags_guess(&fetch->op_cache, key))) &&
        (way = tags_find(&fetch->op_cache, key)))
        tags_hint(&fetch->op_cache, way);
    if (LIKELY(way)) {
        lru_renew(&fetch->op_cache.replacement, way);
    } else {
        tags_install(&fetch->op_cache, tags_victim(&fetch->op_cache, key), key, 0);
        fetch->in_decoders = true;
    }
    self->core.stats[fetch->in_decoders ? STAT_op_cache_misses : STAT_op_cache_hits]++;
}

/* What is left of one cycle's delivery. */
struct allowance {
    uint64_t ops, instructions, bytes;
};

static inline void deliver_up_to(struct wide *self, uint64_t end, uint64_t extra_cycles)
{
    if (UNLIKELY(self->core.counters.watching))
        wide_watch_delivery(self, end);
    *arrival_at(self, self->fetched) =
        (struct arrival){ self->core.unit.now + self->fetch.depth + extra_cycles, end };
    self->fetched = end;
}

static NEVER_INLINE struct allowance decode(struct wide *self, struct allowance left)
{
    const struct fetch_settings *settings = &self->core.settings.fetch;
    uint64_t end = self->fetched;

    for (; end < self->fetch.entry_end && left.ops && left.instructions; end++, left.ops--) {
        const struct op *op = op_at(self, end);
        bool is_first = !(op->flags & OP_NOT_FIRST);

        if (is_first && op->length > left.bytes && left.instructions < settings->decoders)
            break;
        left.bytes -= is_first ? min_u64(op->length, left.bytes) : 0;
        left.instructions -= !(op->flags & OP_NOT_LAST);
    }
    self->core.stats[STAT_decoded_ops] += end - self->fetched;
    deliver_up_to(self, end, settings->decode_latency);
    return left;
}

static inline void read_entry(struct wide *self, const struct group *group, struct allowance *left)
{
    uint64_t count = min_u64(self->fetch.entry_end - self->fetched, left->ops);
    uint64_t end = self->fetched + count;

    left->ops -= count;
    /* A fused pair is never cut, so it takes one place if it takes the last. */
    if (end != group->end && UNLIKELY(prepared_at(self, end - 1)->timing.flags & TIMING_FUSED))
        self->fetch.entry_end = max_u64(self->fetch.entry_end, ++end);
    deliver_up_to(self, end, 0);
}

/* Delivers one entry of the op cache, or what the decoders can. True if that ends the group. */
static inline bool deliver(struct wide *self, const struct group *group, struct allowance *left)
{
    struct fetch_stage *fetch = &self->fetch;

    while (self->fetched < group->end) {
        if (self->fetched == fetch->entry_end)
            open_entry(self, group);
        if (LIKELY(!fetch->in_decoders)) {
            read_entry(self, group, left);
            break;
        }
        *left = decode(self, *left);
        if (self->fetched < fetch->entry_end || !left->instructions)
            break;
    }
    return self->fetched == group->end;
}

static inline void end_group(struct wide *self, const struct group *group)
{
    struct fetch_stage *fetch = &self->fetch;

    if (UNLIKELY(group->is_redirected))
        self->prediction.resume_at =
            self->core.unit.now + 1 + self->core.settings.branch.decode_penalty;
    fetch->in_decoders &= !group->is_taken;
    fetch->step = FETCH_IDLE;
    fetch->first_group++;
}

void wide_fetch(struct wide *self)
{
    const struct fetch_settings *settings = &self->core.settings.fetch;
    struct fetch_stage *fetch = &self->fetch;
    struct allowance left = { settings->width, settings->decoders, settings->decode_bytes };
    uint64_t count = 0;

    do {
        const struct group *group = &fetch->groups[fetch->first_group % MAX_FETCH_QUEUE];

        count++;
        if (fetch->step != FETCH_DELIVERING && group->needs_block && !quick_fetch(self, group) &&
            !fetch_block(self, group))
            break;
        fetch->step = FETCH_DELIVERING;
        if (deliver(self, group, &left))
            end_group(self, group);
    } while ((count < settings->groups || (fetch->entry_room && !fetch->in_decoders)) &&
             left.instructions == settings->decoders && left.ops && fetch_may_deliver(self));
}
