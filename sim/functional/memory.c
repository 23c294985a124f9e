/* The back half of functional mode: takes queued accesses through the TLBs and caches. */
#include "core/access.h"
#include "core/observed.h"
#include "core/op_counts.h"
#include "functional/routes.h"

#include <string.h>

ALWAYS_INLINE uint64_t translate(struct core *core, struct tlb *tlb, uint64_t address,
                                 const struct op *op)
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

ALWAYS_INLINE void access_line(struct core *core, struct l1 *l1, struct access access, bool write,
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
    } else if (kind == NOTE_OP && entry->address == HOLDS_HEAP_EVENT) {
        struct heap_event event;

        outbox_heap(core->uplink.outbox, (uint32_t)op.pc, memcpy(&event, entry + 1, sizeof event));
        entry += HEAP_EVENT_ENTRIES;
    } else if (kind == NOTE_OP) {
        memcpy(&op, entry + 1, sizeof op);
        access_data(core, &op);
        entry += OP_ENTRIES;
    } else if (kind == NOTE_INSTRUCTIONS) {
        outbox_executed(core->uplink.outbox, op.pc, entry->address);
    } else {
        core_tell_misprediction(core, op.pc);
    }
    return entry + 1;
}

static bool names_core(const struct queued *entry)
{
    return entry->packed == queued_note(NOTE_CORE, 0, 0).packed;
}

ALWAYS_INLINE void make_shortcut(struct l1 *l1, struct shortcut shortcut, uint64_t physical,
                                 bool write)
{
    shortcut.line = tags_guess(&l1->tags, physical / SHORTCUT_LINE);
    if (shortcut.line && way_passes(shortcut.line, plain_hit_test(write)))
        l1_add_shortcut(l1, shortcut_place(shortcut.key), shortcut, write);
}

/* For an access that fits its route, and has no shortcut. If false, nothing has happened. */
ALWAYS_INLINE bool take_look_up(struct core *core, struct routes *routes,
                                const struct queued *entry, uint64_t key, enum queued_kind kind)
{
    struct tlb *tlb = kind == QUEUED_FETCH ? &core->itlb : &core->dtlb;
    struct l1 *l1 = kind == QUEUED_FETCH ? &core->l1i : &core->l1d;
    struct way *page = tags_guess(&tlb->first, key >> tlb->map.page_shift);
    struct shortcut shortcut = { .key = key, .page = page };
    struct access access = { 0, REG_GET(entry->packed, PACKED_PC),
                             (uint16_t)(REG_GET(entry->packed, PACKED_SIZE_LESS_1) + 1) };

    if (UNLIKELY(!page))
        return false;
    uplink_set_position(&core->uplink, queued_position(entry));
    lru_renew(&tlb->first.replacement, page);
    routes->look_ups[route_of(entry)]++;
    shortcut.page_tag = page->tag;
    access.address = translate_by(page, core_address(core, entry->address));
    if (kind == QUEUED_FETCH)
        access = block_at(core, access.address, entry->address);
    access_line(core, l1, access, kind >= QUEUED_STORE, kind * OP_LOAD);
    if (kind == QUEUED_MODIFY)
        access_line(core, l1, access, true, 0);
    if (LIKELY(routes->allow_shortcuts[kind]))
        make_shortcut(l1, shortcut, access.address, kind >= QUEUED_STORE);
    return true;
}

ALWAYS_INLINE bool take_by_kind(struct core *core, struct routes *routes,
                                const struct queued *entry, uint64_t key)
{
    uint64_t kind = REG_GET(entry->packed, PACKED_KIND);

    return kind == QUEUED_LOAD    ? take_look_up(core, routes, entry, key, QUEUED_LOAD)
           : kind == QUEUED_FETCH ? take_look_up(core, routes, entry, key, QUEUED_FETCH)
           : kind == QUEUED_STORE ? take_look_up(core, routes, entry, key, QUEUED_STORE)
                                  : take_look_up(core, routes, entry, key, QUEUED_MODIFY);
}

/* The TLBs and the L1s age by one clock in the hot loop. */
static inline uint64_t latest_time(const struct core *core)
{
    return max_u64(
        max_u64(lru_time(&core->itlb.first.replacement), lru_time(&core->dtlb.first.replacement)),
        max_u64(lru_time(&core->l1i.tags.replacement), lru_time(&core->l1d.tags.replacement)));
}

static inline void set_time(struct core *core, uint64_t time)
{
    lru_set_time(&core->itlb.first.replacement, time);
    lru_set_time(&core->dtlb.first.replacement, time);
    lru_set_time(&core->l1i.tags.replacement, time);
    lru_set_time(&core->l1d.tags.replacement, time);
}

/* The hot loop. Returns the first entry that has no shortcut. */
ALWAYS_INLINE const struct queued *take_shortcuts(struct core *core, struct routes *routes,
                                                  const struct queued *entry, uint64_t *key)
{
    for (uint64_t clock = latest_time(core);; entry++) {
        unsigned route = route_of(entry);
        const struct shortcut *shortcut = &routes->shortcuts[route][shortcut_place(entry->address)];

        *key = route_key(routes, route, entry->address);
        if (UNLIKELY(shortcut->key != *key || shortcut->page->tag != shortcut->page_tag)) {
            set_time(core, clock);
            return entry;
        }
        fetch_ahead(entry);
        lru_renew_at(shortcut->page, ++clock);
        lru_renew_at(shortcut->line, clock);
        routes->hits[route]++;
    }
}

/* Returns the end of the core's entries. */
static NEVER_INLINE const struct queued *take_entries(struct core *core, struct routes *routes,
                                                      const struct queued *entry)
{
    for (;;) {
        uint64_t key;

        entry = take_shortcuts(core, routes, entry, &key);
        if (fits_route(key) && take_by_kind(core, routes, entry, key))
            entry++;
        else if (names_core(entry))
            return entry;
        else
            entry = take_entry(core, entry);
    }
}

void functional_memory_run(const struct wiring *wiring, struct routes *routes,
                           const struct queued *entry, const struct queued *last)
{
    uint64_t cores_used = 0;

    while (entry < last) {
        struct core *core = core_at(wiring, entry->address);
        struct routes *own = &routes[entry->address];

        if (UNLIKELY(!own->are_laid || own->process_tag != core->process_tag))
            routes_lay(own, core);
        cores_used |= bit(entry->address);
        entry = take_entries(core, own, entry + 1);
    }
    FOR_EACH_BIT (index, cores_used)
        routes_count(&routes[index], core_at(wiring, index));
}
