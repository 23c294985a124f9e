#include "profile/profile.h"

#include "trace/heap_log.h"

#include <stdlib.h>
#include <string.h>

static struct profile *profile_with(struct observer *observer)
{
    return CONTAINER_OF(observer, struct profile, heap.observer);
}

/* That of 0 and n is n. */
static inline uint64_t common_divisor(uint64_t divisor, uint64_t number)
{
    while (divisor) {
        const uint64_t rest = is_power_of_two(divisor) ? number & (divisor - 1) : number % divisor;

        number = divisor;
        divisor = rest;
    }
    return number;
}

static uint32_t owner_for(struct profile *profile, struct owner owner)
{
    struct heap *heap = &profile->heap;
    const uint64_t key = hash_add_word(scramble(owner.number), owner.process << 8 | owner.kind);
    const uint64_t *known = map_find(&heap->owners_by_key, key);
    uint64_t *added;

    if (known || heap->owners.count >> OWNER_BITS)
        return known ? (uint32_t)*known : NO_OWNER;
    if (!LIST_ADD(heap->owners, owner) || !(added = map_at(&heap->owners_by_key, key))) {
        profile->pool->exhausted = true;
        return NO_OWNER;
    }
    *added = heap->owners.count - 1;
    return (uint32_t)*added;
}

static void on_heap(struct observer *self, const struct outbox *outbox, uint32_t thread,
                    const struct heap_event *event)
{
    static const enum owner_kind kinds[HEAP_CHANGE_COUNT] = {
        [HEAP_ALLOCATE] = OWNER_heap, [HEAP_MAP] = OWNER_mapping, [HEAP_STACK] = OWNER_stack
    };
    struct profile *profile = profile_with(self);
    const enum owner_kind kind = kinds[event->change];
    struct heap_event tagged = *event;
    uint32_t number = NO_OWNER;

    if (event->is_past_first_pass)
        return;
    tagged.address = tagged_address(outbox->process, event->address);
    tagged.size = min_u64(event->size, bit(ADDRESS_BITS) - tagged_address(0, event->address));
    if (kind != OWNER_other) {
        struct owner *owner;

        number = owner_for(
            profile, (struct owner){ kind, (uint32_t)outbox->process,
                                     .number = kind == OWNER_stack ? thread : event->origin });
        if (number == NO_OWNER)
            return;
        owner = &profile->heap.owners.items[number];
        owner->blocks++;
        owner->bytes += event->size;
        if (owner->unit != event->size)
            owner->unit = common_divisor(owner->unit, event->size);
    }
    block_map_apply(&profile->heap.blocks, &tagged, number);
    profile->pool->exhausted |= profile->heap.blocks.exhausted;
}

static inline uint64_t hash_of(uint64_t pc, uint32_t owner, uint32_t context)
{
    return pc + scramble((uint64_t)owner << 32 | context);
}

/* Past the bound, a new use counts for its owner alone. NULL when out of memory. */
static NEVER_INLINE struct heap_use *find_or_add_use(struct profile *profile, uint64_t pc,
                                                     uint32_t owner, uint32_t context,
                                                     uint64_t offset)
{
    struct heap *heap = &profile->heap;
    struct heap_use use = { pc, owner, context, .offset = offset };
    uint64_t *place = map_find(&heap->uses_by_hash, hash_of(pc, owner, context));

    if (place)
        return &heap->uses.items[*place - 1];
    if (heap->uses.count >= profile->settings.sites) {
        use.pc = use.context = 0;
        if ((place = map_find(&heap->uses_by_hash, hash_of(use.pc, use.owner, use.context))))
            return &heap->uses.items[*place - 1];
    }
    if (!LIST_ADD(heap->uses, use) ||
        !(place = map_at(&heap->uses_by_hash, hash_of(use.pc, use.owner, use.context)))) {
        profile->pool->exhausted = true;
        return NULL;
    }
    *place = heap->uses.count;
    return &heap->uses.items[*place - 1];
}

/* Finds or adds it, and narrows its stride to fit the offset. NULL when out of memory. */
ALWAYS_INLINE struct heap_use *use_like(struct profile *profile, uint64_t pc, uint32_t owner,
                                        uint32_t context, uint64_t offset)
{
    struct heap *heap = &profile->heap;
    const uint64_t known = map_guess(&heap->uses_by_hash, hash_of(pc, owner, context));
    struct heap_use *use = LIKELY(known) ? &heap->uses.items[known - 1]
                                         : find_or_add_use(profile, pc, owner, context, offset);

    if (use && use->stride != 1 && offset != use->offset)
        use->stride = common_divisor(use->stride,
                                     max_u64(offset, use->offset) - min_u64(offset, use->offset));
    return use;
}

ALWAYS_INLINE void settle(struct profile *profile, const struct heap_charge *charge,
                          uint32_t context)
{
    struct heap_use *use =
        use_like(profile, charge->pc, charge->byte.owner, context, charge->byte.offset);

    if (use)
        use->counts[charge->count] += charge->amount;
}

void heap_take_in_use(struct profile *profile, const struct heap_use *other)
{
    struct heap_use *use =
        use_like(profile, other->pc, other->owner, other->context, other->offset);

    if (!use)
        return;
    use->stride = common_divisor(use->stride, other->stride);
    for (unsigned count = 0; count < HEAP_COUNT; count++)
        use->counts[count] += other->counts[count];
}

static void on_renumbering(void *profile, const uint32_t *numbers)
{
    struct heap *heap = &((struct profile *)profile)->heap;
    struct heap_use *old = heap->uses.items;
    const size_t count = heap->uses.count;

    memset(&heap->uses, 0, sizeof heap->uses);
    map_free(&heap->uses_by_hash);
    for (size_t i = 0; i < count; i++) {
        old[i].context = numbers[old[i].context];
        heap_take_in_use(profile, &old[i]);
    }
    free(old);
}

/* False if the op has yet to retire. */
ALWAYS_INLINE bool try_to_settle(struct profile *profile, unsigned core,
                                 const struct heap_charge *charge)
{
    uint32_t context = ROOT_CONTEXT;

    if (profile->stacks && charge->pc &&
        !stacks_find_context(profile->stacks, core, charge->position, untagged_address(charge->pc),
                             &context))
        return false;
    settle(profile, charge, context);
    return true;
}

/* Only a block's or a mapping's users are told apart. */
ALWAYS_INLINE void count(struct profile *profile, unsigned core, struct heap_charge charge)
{
    const struct owner *owner = &profile->heap.owners.items[charge.byte.owner];

    charge.pc = has_origin(owner) ? tagged_address(owner->process, charge.pc) : 0;
    if (!try_to_settle(profile, core, &charge))
        profile->pool->exhausted |= !LIST_ADD(profile->heap.early[core], charge);
}

static inline uint64_t virtual_of(struct profile *profile, uint64_t physical)
{
    const uint64_t byte = physical % STRETCH_PAGE, end = physical - byte + STRETCH_PAGE - 1;
    struct frame_page *recent =
        &profile->heap.recent_frames[physical / STRETCH_PAGE % RECENT_FRAMES];

    if (recent->end != end) {
        recent->end = end;
        recent->page = virtual_address(&profile->pages, physical - byte);
    }
    return recent->page + byte;
}

static inline bool is_in_variable(struct profile *profile, uint64_t address)
{
    return variables_at(&profile->variables, address) != &profile->variables.elsewhere;
}

static inline bool is_of_data(const struct miss_record *miss)
{
    return miss->kind == MISS_L1D || miss->kind == MISS_L2_DATA || miss->kind == MISS_DTLB;
}

/* A miss of the model is often one of the host's too, so a first pass lets those overlap. */
static void on_misses(struct observer *self, const struct outbox *outbox,
                      const struct miss_record *misses, size_t miss_count, uint64_t weight)
{
    struct profile *profile = profile_with(self);
    uint64_t addresses[MISS_BATCH];

    (void)outbox;
    for (size_t i = 0; i < miss_count; i++) {
        if (!is_of_data(&misses[i]))
            continue;
        addresses[i] = misses[i].kind == MISS_DTLB ? misses[i].address
                                                   : virtual_of(profile, misses[i].address);
        block_map_prefetch(&profile->heap.blocks, addresses[i]);
    }
    for (size_t i = 0; i < miss_count; i++) {
        const struct miss_record *miss = &misses[i];
        struct heap_charge charge = { .pc = miss->pc,
                                      .amount = weight,
                                      .position = miss->position };

        if (is_of_data(miss) ? is_in_variable(profile, addresses[i]) : miss->kind != MISS_L2_OTHER)
            continue;
        if (is_of_data(miss))
            charge.byte = block_map_recall(&profile->heap.blocks, addresses[i]);
        charge.count = miss->kind == MISS_L1D    ? HEAP_l1d_misses
                       : miss->kind == MISS_DTLB ? HEAP_dtlb_misses
                                                 : HEAP_l2_misses;
        count(profile, miss->core, charge);
    }
}

static void on_stalls(struct observer *self, const struct outbox *outbox,
                      const struct stall_record *stalls, size_t stall_count)
{
    static const enum heap_count counts[STALL_CAUSE_COUNT] = {
        [STALL_l2] = HEAP_cycles_l2,
        [STALL_l3] = HEAP_cycles_l3,
        [STALL_same_cluster] = HEAP_cycles_same_cluster,
        [STALL_other_module] = HEAP_cycles_other_module,
        [STALL_dram] = HEAP_cycles_dram,
    };
    struct profile *profile = profile_with(self);

    for (const struct stall_record *stall = stalls; stall < stalls + stall_count; stall++) {
        const uint64_t address = tagged_address(outbox->process, stall->address);

        if (stall->cycles && counts[stall->cause] && !is_in_variable(profile, address))
            count(profile, outbox->unit,
                  (struct heap_charge){ block_map_recall(&profile->heap.blocks, address), stall->pc,
                                        stall->cycles, stall->position, counts[stall->cause] });
    }
}

static void on_retired(struct observer *self, const struct outbox *outbox,
                       const struct retired_ops *ops)
{
    struct profile *profile = profile_with(self);
    charge_list *early = &profile->heap.early[outbox->unit];
    size_t kept = 0;

    (void)ops;
    for (size_t i = 0; i < early->count; i++)
        if (!try_to_settle(profile, outbox->unit, &early->items[i]))
            early->items[kept++] = early->items[i];
    early->count = kept;
}

struct block_byte heap_note_contention(struct profile *profile, const struct outbox *outbox,
                                       const struct line_note *note, bool is_transfer)
{
    const uint64_t address = virtual_of(profile, note->lookup.address);
    struct block_byte byte = { 0, NO_OWNER };

    if (!profile->heap.owners.count || is_in_variable(profile, address))
        return byte;
    byte = block_map_recall(&profile->heap.blocks, address);
    if (is_transfer)
        count(profile, outbox->unit,
              (struct heap_charge){ byte, note->lookup.pc, 1, note->position, HEAP_transfers });
    return byte;
}

void heap_settle(struct profile *profile)
{
    for (unsigned core = 0; core < profile->core_count; core++) {
        charge_list *early = &profile->heap.early[core];

        for (size_t i = 0; i < early->count; i++)
            if (!try_to_settle(profile, core, &early->items[i]))
                settle(profile, &early->items[i], ROOT_CONTEXT);
        early->count = 0;
    }
}

static bool tells_of_heap(const struct trace *trace)
{
    bool tells = trace->live && !trace->is_fed;

    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const struct heap_log *log = trace->threads[i].stream->heap;

        tells |= log && (log->load || log->queue.end);
    }
    return tells;
}

void heap_start(struct profile *profile)
{
    struct heap *heap = &profile->heap;
    bool is_wanted = false;

    for (size_t i = 0; i < profile->trace_count; i++)
        is_wanted |= tells_of_heap(profile->traces[i]);
    if (profile->stacks) {
        profile->stacks->on_renumbering = on_renumbering;
        profile->stacks->owner = profile;
    }
    if (!is_wanted)
        return;
    profile->pool->exhausted |= !LIST_ADD(heap->owners, (struct owner){ 0 });
    heap->observer = (struct observer){
        .on_heap = on_heap, .on_misses = on_misses, .on_stalls = on_stalls, .on_retired = on_retired
    };
}

void heap_free(struct heap *heap)
{
    block_map_free(&heap->blocks);
    free(heap->owners.items);
    free(heap->uses.items);
    map_free(&heap->owners_by_key);
    map_free(&heap->uses_by_hash);
    for (size_t core = 0; core < ARRAY_LEN(heap->early); core++)
        free(heap->early[core].items);
}
