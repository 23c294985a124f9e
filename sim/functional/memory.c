/* The back half of functional mode: takes queued accesses through the TLBs and caches. */
#include "core/access.h"
#include "core/observed.h"
#include "core/op_counts.h"
#include "functional/access_queue.h"

#include <string.h>

enum { ALIGNMENT = 8 }; /* an access within this many bytes is counted as no kind of misaligned */

enum { USUAL_LINE_SHIFT = 6 };

static uint64_t translate(struct core *core, struct tlb *tlb, uint64_t address, const struct op *op)
{
    uint64_t physical = 0;
    enum tlb_result result = tlb_translate(tlb, core_address(core, address), op->pc, &physical);

    if (UNLIKELY(result != TLB_HIT)) {
        if (tlb == &core->dtlb && (op->flags & OP_ACCESS) == OP_STORE)
            count_store_translation(core, result);
        fabric_settle(core->unit.fabric);
    }
    return physical;
}

/* `flags` are the op's if this is the access that loads, and otherwise 0. */
ALWAYS_INLINE void count_if_load(struct core *core, unsigned flags, bool hit)
{
    if (flags & OP_LOAD)
        count_loads(core, hit ? STAT_load_hits : STAT_load_misses, flags & OP_LOCK, 1);
}

ALWAYS_INLINE void look_up(struct core *core, struct l1 *l1, struct access access, bool write,
                           unsigned flags)
{
    bool hit = l1 == &core->l1i ? l1_fetch_now(l1, &access)
               : write          ? l1_store_now(l1, &access)
                                : l1_load_now(l1, &access);

    count_if_load(core, flags, hit);
    if (UNLIKELY(!fabric_is_settled(core->unit.fabric)))
        fabric_settle(core->unit.fabric);
}

static inline void access_line(struct core *core, struct l1 *l1, struct access access, bool write,
                               unsigned flags)
{
    if (UNLIKELY(!l1_quick_hit(l1, access.address, write)))
        look_up(core, l1, access, write, flags);
    else
        count_if_load(core, flags, true);
}

static void stream(struct core *core, struct access access)
{
    while (!write_buffers_add(core, access))
        fabric_settle(core->unit.fabric);
    fabric_settle(core->unit.fabric);
}

static void access_in_pieces(struct core *core, const struct op *op)
{
    bool load = op->flags & OP_LOAD, store = op->flags & OP_STORE, locked = op->flags & OP_LOCK;
    uint64_t physical = 0, piece;

    for (uint64_t done = 0; done < op->size; done += piece, physical += piece) {
        uint64_t address = op->address + done, left = op->size - done;
        bool new_line = !done || !(address & core->line_mask);

        piece = min_u64(left, core->piece_mask + 1 - (address & core->piece_mask));
        if (!done || !(address & core->page_mask))
            physical = translate(core, &core->dtlb, address, op);
        core->stats[STAT_l1d_accesses] += (uint64_t)load + store;
        core->stats[STAT_l1d_further_writes] += store && done && new_line;
        if (load && new_line)
            access_line(core, &core->l1d, (struct access){ physical, op->pc, (uint16_t)left },
                        store, op->flags);
        if (locked && piece == left) {
            core_note_atomic(core, physical);
            fabric_settle(core->unit.fabric);
        }
        if (store && (op->flags & OP_NON_TEMPORAL))
            stream(core, (struct access){ physical, op->pc, (uint16_t)piece });
        else if (store && new_line && !locked)
            access_line(core, &core->l1d, (struct access){ physical, op->pc, (uint16_t)left }, true,
                        0);
    }
    core->stats[STAT_streaming_stores] += store && (op->flags & OP_NON_TEMPORAL);
}

static void access_data(struct core *core, const struct op *op)
{
    if (UNLIKELY(op->flags & OP_PREFETCH)) {
        core_prefetch(core, op, translate(core, &core->dtlb, op->address, op));
        fabric_settle(core->unit.fabric);
        return;
    }
    count_access(core->stats, op);
    access_in_pieces(core, op);
}

static struct access block_at(const struct core *core, uint64_t physical, uint64_t address)
{
    return (struct access){ physical, address, (uint16_t)(core->block_mask + 1) };
}

static void fetch(struct core *core, const struct op *op)
{
    struct access block =
        block_at(core, translate(core, &core->itlb, op->address, op), op->address);

    core->stats[STAT_fetches]++;
    access_line(core, &core->l1i, block, false, 0);
}

/* Takes any entry but a NOTE_CORE, and returns the next. */
static NEVER_INLINE const struct queued *take_entry(struct core *core, const struct queued *entry)
{
    uint64_t kind = REG_GET(entry->packed, PACKED_KIND);
    struct op op = { .pc = REG_GET(entry->packed, PACKED_PC),
                     .address = entry->address,
                     .flags = (uint16_t)(kind * OP_LOAD),
                     .size = (uint16_t)(REG_GET(entry->packed, PACKED_SIZE_LESS_1) + 1) };

    uplink_set_position(&core->uplink, queued_position(entry));
    if (LIKELY(op.size != NOTE_SIZE)) {
        if (kind == QUEUED_FETCH)
            fetch(core, &op);
        else
            access_data(core, &op);
    } else if (kind == NOTE_OP) {
        memcpy(&op, entry + 1, sizeof op);
        access_data(core, &op);
        entry += OP_ENTRIES;
    } else if (kind == NOTE_INSTRUCTIONS) {
        outbox_executed(core->uplink.outbox, &(uint64_t){ op.pc }, 1, entry->address);
    } else {
        core_tell_misprediction(core, op.pc);
    }
    return entry + 1;
}

static bool names_core(const struct queued *entry)
{
    return entry->packed == queued_note(NOTE_CORE, 0, 0).packed;
}

/* Where one kind of access looks first, so that the kinds need no branch to part them. */
struct route {
    _Alignas(1 << PACKED_KIND_LSB) const way_hint *page_hints;
    const way_hint *line_hints;
    struct way *pages, *lines;
    uint32_t page_hint_mask, line_hint_mask;
    uint64_t one_hit; /* the kinds' counts of hits share a word, and so a register */
    struct status_test plain_hit;
    uint64_t look_ups;
};

_Static_assert(sizeof(struct route) == 1 << PACKED_KIND_LSB, "an entry's kind is an offset");

enum { HIT_COUNT_BITS = 64 / QUEUED_KINDS };

_Static_assert(BATCH_ENTRIES < 1 << HIT_COUNT_BITS, "a count of hits must not overflow");

static struct route route_for(const struct core *core, enum queued_kind kind)
{
    const struct tags *pages = kind == QUEUED_FETCH ? &core->itlb.first : &core->dtlb.first;
    const struct tags *lines = kind == QUEUED_FETCH ? &core->l1i.tags : &core->l1d.tags;

    return (struct route){ .page_hints = pages->hints,
                           .line_hints = lines->hints,
                           .pages = pages->ways,
                           .lines = lines->ways,
                           .page_hint_mask = (uint32_t)pages->hint_mask,
                           .line_hint_mask = (uint32_t)lines->hint_mask,
                           .one_hit = bit((uint64_t)kind * HIT_COUNT_BITS),
                           .plain_hit =
                               plain_hit_test(kind == QUEUED_STORE || kind == QUEUED_MODIFY) };
}

/* A load that also stores makes two accesses, and take_look_up() has counted its own hits. */
static void count_routes(struct core *core, const struct route *routes, uint64_t hit_counts)
{
    uint64_t *stats = core->stats;

#pragma GCC unroll 4
    for (unsigned kind = 0; kind < QUEUED_KINDS; kind++, hit_counts >>= HIT_COUNT_BITS) {
        uint64_t hits = hit_counts & low_bits(HIT_COUNT_BITS), all = hits + routes[kind].look_ups;
        uint64_t accesses = kind == QUEUED_MODIFY ? 2 : 1;

        if (kind == QUEUED_FETCH) {
            stats[STAT_fetches] += all;
            tlb_count_hits(&core->itlb, all);
            l1_count_look_ups(&core->l1i, STAT_l1_hits, hits);
            continue;
        }
        stats[STAT_dispatched_loads + kind - QUEUED_LOAD] += all;
        tlb_count_hits(&core->dtlb, all);
        stats[STAT_l1d_accesses] += all * accesses;
        l1_count_look_ups(&core->l1d, STAT_l1_hits, hits * accesses);
        count_loads(core, STAT_load_hits, false, kind == QUEUED_STORE ? 0 : hits);
    }
}

/* For an access that take_translated() has found no plain hit for. */
ALWAYS_INLINE void take_look_up(struct core *core, const struct queued *entry, uint64_t physical)
{
    uint64_t kind = REG_GET(entry->packed, PACKED_KIND);
    struct access access = { physical, REG_GET(entry->packed, PACKED_PC),
                             (uint16_t)(REG_GET(entry->packed, PACKED_SIZE_LESS_1) + 1) };

    uplink_set_position(&core->uplink, queued_position(entry));
    if (kind == QUEUED_LOAD) {
        look_up(core, &core->l1d, access, false, OP_LOAD);
    } else if (kind == QUEUED_FETCH) {
        look_up(core, &core->l1i, block_at(core, physical, entry->address), false, 0);
    } else if (LIKELY(kind == QUEUED_STORE)) {
        look_up(core, &core->l1d, access, true, 0);
    } else {
        look_up(core, &core->l1d, access, true, OP_LOAD);
        access_line(core, &core->l1d, access, true, 0);
    }
}

/* The TLBs and the L1s age by one clock in the hot loop. */
static inline uint64_t latest_time(const struct tags *one, const struct tags *other)
{
    return max_u64(lru_time(&one->replacement), lru_time(&other->replacement));
}

static inline void set_time(struct tags *one, struct tags *other, uint64_t time)
{
    lru_set_time(&one->replacement, time);
    lru_set_time(&other->replacement, time);
}

/* A tag, from its address inverted. That has its top bit set, which gcc and clang shift in. */
static inline uint64_t tag_at(uint64_t inverted_address, unsigned shift)
{
    return (uint64_t)((int64_t)inverted_address >> shift);
}

/* Whether its first and last bytes differ above ALIGNMENT. The kind adds only bits masked off. */
static inline bool is_misaligned(uint64_t address, uint64_t kind_and_size)
{
    return ((address + kind_and_size) ^ address) & (REG_MASK(PACKED_SIZE_LESS_1) & -ALIGNMENT);
}

/* The hot loop. Returns the first entry that is not an aligned access to a page in the TLB. */
static NEVER_INLINE const struct queued *take_translated(struct core *core, struct route *routes,
                                                         uint64_t *hit_counts,
                                                         const struct queued *entry)
{
    uint64_t clock = max_u64(latest_time(&core->itlb.first, &core->dtlb.first),
                             latest_time(&core->l1i.tags, &core->l1d.tags));
    uint64_t inverter = ~core->process_tag, hits = 0;

    for (;; entry++) {
        uint64_t kind_and_size = (uint8_t)entry->packed, address = entry->address, tag;
        struct route *route = (void *)((char *)routes + (kind_and_size & REG_MASK(PACKED_KIND)));
        struct way *page, *line;

        if (UNLIKELY(is_misaligned(address, kind_and_size)))
            break;
        address = (address & low_bits(ADDRESS_BITS)) ^ inverter;
        tag = tag_at(address, SMALL_PAGE_SHIFT);
        page = &route->pages[route->page_hints[tag & route->page_hint_mask]];
        if (UNLIKELY(page->tag != tag))
            break;
        fetch_ahead(entry);
        lru_renew_at(page, ++clock);
        address = translate_by(page, address);
        tag = tag_at(address, USUAL_LINE_SHIFT);
        line = &route->lines[route->line_hints[tag & route->line_hint_mask]];
        if (LIKELY(line->tag == tag && way_passes(line, route->plain_hit))) {
            lru_renew_at(line, clock);
            hits += route->one_hit;
            continue;
        }
        route->look_ups++;
        set_time(&core->l1i.tags, &core->l1d.tags, clock);
        take_look_up(core, entry, ~address);
        clock = latest_time(&core->l1i.tags, &core->l1d.tags);
    }
    *hit_counts += hits;
    set_time(&core->itlb.first, &core->dtlb.first, clock);
    set_time(&core->l1i.tags, &core->l1d.tags, clock);
    return entry;
}

/* take_translated() is written for the usual machine. */
static bool is_usual(const struct core *core)
{
    return FAST_PATHS && core->l1d.line_shift == USUAL_LINE_SHIFT && core->dtlb.map.translating &&
           core->dtlb.map.page_shift == SMALL_PAGE_SHIFT && core->l1i.hit_effect == HIT_RENEWS &&
           core->l1d.hit_effect == HIT_RENEWS && core->piece_mask >= ALIGNMENT - 1;
}

/* Returns the end of the core's entries. */
static const struct queued *take_entries(struct core *core, const struct queued *entry)
{
    struct route routes[QUEUED_KINDS];
    uint64_t hit_counts = 0;
    bool usual = is_usual(core);

#pragma GCC unroll 4
    for (unsigned kind = 0; kind < QUEUED_KINDS; kind++)
        routes[kind] = route_for(core, kind);
    for (;; entry = take_entry(core, entry)) {
        if (LIKELY(usual))
            entry = take_translated(core, routes, &hit_counts, entry);
        if (names_core(entry))
            break;
    }
    count_routes(core, routes, hit_counts);
    return entry;
}

void functional_memory_run(const struct wiring *wiring, const struct queued *entry,
                           const struct queued *last)
{
    while (entry < last)
        entry = take_entries(core_at(wiring, entry->address), entry + 1);
}
