/* The parts of a data access that are the same with and without time. */
#ifndef PMUSIM_CORE_ACCESS_H
#define PMUSIM_CORE_ACCESS_H

#include "base/enum_order.h"
#include "core/losses.h"

void count_store_translation(struct core *core, enum tlb_result result);
void core_prefetch(struct core *core, const struct op *op, uint64_t physical);
void core_note_atomic(struct core *core, uint64_t physical);

/* Counts a locked op that has its line, in an engine that keeps time. Returns its extra cycles. */
uint64_t core_finish_lock(struct core *core, const struct op *op, uint64_t physical);

/* Puts the line in the L1D, and returns what waited for it. */
uint64_t core_take_line(struct core *core, const struct message *fill);

/* Streaming stores gather in write buffers. False if none is free. */
bool write_buffers_add(struct core *core, struct access access);
void write_buffers_flush(struct core *core);

/* Of loads that found their data, or did not. `outcome` is STAT_load_hits, joins or misses. */
ALWAYS_INLINE void count_loads(struct core *core, unsigned outcome, bool locked, uint64_t count)
{
    core->stats[outcome] += count;
    if (locked && outcome != STAT_load_hits)
        core->stats[STAT_locked_misses] += count;
}

ASSERT_RUN_OF_3(STAT_cycles_l2, STAT_cycles_l3, STAT_cycles_same_cluster);
ASSERT_RUN_OF_3(STAT_cycles_same_cluster, STAT_cycles_other_module, STAT_cycles_dram);

/* Says where the data came from that the core has lately waited for. */
static inline void core_attribute_stall(struct core *core, enum source source)
{
    uint64_t *stats = core->stats;

    stats[STAT_cycles_l2 + source] += stats[STAT_cycles_memory] - attributed_memory_cycles(stats);
    core_place_losses(core, source);
}

static inline uint64_t access_piece_mask(const struct settings *settings)
{
    return min_u64(settings->core.access_width, settings->machine.line) - 1;
}

static inline uint64_t core_address(const struct core *core, uint64_t address)
{
    return core->process_tag | (address & low_bits(ADDRESS_BITS));
}

/* A hit in both the TLB and the L1, which is nearly every access. If false, nothing happened. */
ALWAYS_INLINE bool core_quick_access(const struct core *core, struct tlb *tlb, struct l1 *l1,
                                     uint64_t address, bool write)
{
    uint64_t tagged = core_address(core, address);
    struct way *page;

    if (!tlb->map.translating)
        return l1_quick_hit(l1, tagged, write);
    page = tags_guess(&tlb->first, tagged >> tlb->map.page_shift);
    if (UNLIKELY(!page || !l1_quick_hit(l1, translate_by(page, tagged), write)))
        return false;
    tlb_take_hit(tlb, page);
    return true;
}

#endif
