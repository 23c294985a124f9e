#include "profile/counting/stacks.h"

#include "base/host_thread.h"
#include "profile/counting/thinning.h"

#include <stdlib.h>
#include <string.h>

/* How far back a count is carried that does not fit the stretch at its position. */
enum { NEARBY_STRETCHES = 4 };

static struct stacks *stacks_following(const struct call_follower *follower)
{
    return CONTAINER_OF(follower, struct stacks, follower);
}

static uint64_t cycle_weight(const struct outbox *outbox)
{
    return !outbox->measuring ? 0 : outbox->set->is_weighted ? outbox->set->cycle_weight : 1;
}

/* NULL when out of memory. */
static struct shadow_stack *stack_of(struct stacks *stacks, uint32_t thread)
{
    struct pool *pool = stacks->space.pool;

    while (stacks->threads.count <= thread) {
        struct shadow_stack *stack = POOL_NEW(pool, struct shadow_stack, 1);

        if (!stack || !LIST_ADD(stacks->threads, stack)) {
            pool->exhausted = true;
            return NULL;
        }
        stack->space = &stacks->space;
    }
    return stacks->threads.items[thread];
}

static struct shadow_stack *running_stack(struct stacks *stacks, const struct outbox *outbox)
{
    struct shadow_stack *stack = stack_of(stacks, outbox->thread);

    if (stack) {
        stack->process = stacks->sites->alike[outbox->process];
        stack->call_weight = outbox_weigh(outbox, 1);
    }
    return stack;
}

/* A fetch down a wrong path may fit none. It is shared out among its routine's contexts later. */
static uint32_t context_at(struct stacks *stacks, struct timeline *timeline, uint32_t position,
                           uint64_t pc)
{
    const struct contexts *contexts = &stacks->space.contexts;
    uint64_t at = find_stretch(timeline, position);
    const struct timeline_stretch *stretch = stretch_at(timeline, at);

    if (!timeline->is_timed || LIKELY((uint32_t)pc - stretch->start < stretch->size))
        return stretch->context;
    for (uint64_t back = 0; back <= min_u64(NEARBY_STRETCHES, at - first_kept(timeline)); back++) {
        uint32_t context = stretch_at(timeline, at - back)->context;

        if (routine_may_hold(&stacks->space.routines, contexts->items[context].routine, pc))
            return context;
    }
    return ROOT_CONTEXT;
}

static void settle_charge(struct stacks *stacks, struct timeline *timeline, struct charge charge)
{
    const uint32_t context = context_at(stacks, timeline, charge.position, charge.pc);

    if (context != ROOT_CONTEXT)
        stacks->space.contexts.counts[charge.count][context] += charge.amount;
}

bool stacks_find_context(struct stacks *stacks, unsigned core, uint32_t position, uint64_t pc,
                         uint32_t *context)
{
    struct timeline *timeline = &stacks->timelines[core];

    if (timeline->is_timed && !comes_before(position, timeline->retired))
        return false;
    *context = timeline->end ? context_at(stacks, timeline, position, pc) : ROOT_CONTEXT;
    return true;
}

static void charge(struct stacks *stacks, unsigned core, struct charge charge)
{
    struct timeline *timeline = &stacks->timelines[core];

    if (timeline->is_timed && !comes_before(charge.position, timeline->retired))
        stacks->space.pool->exhausted |= !LIST_ADD(timeline->early, charge);
    else if (timeline->end)
        settle_charge(stacks, timeline, charge);
}

static void settle_early_charges(struct stacks *stacks, struct timeline *timeline)
{
    size_t kept = 0;

    for (size_t i = 0; i < timeline->early.count; i++) {
        if (comes_before(timeline->early.items[i].position, timeline->retired))
            settle_charge(stacks, timeline, timeline->early.items[i]);
        else
            timeline->early.items[kept++] = timeline->early.items[i];
    }
    timeline->early.count = kept;
}

static void on_misses(struct observer *self, const struct outbox *outbox,
                      const struct miss_record *misses, size_t count, uint64_t weight)
{
    struct stacks *stacks = CONTAINER_OF(self, struct stacks, observer);

    (void)outbox;
    for (const struct miss_record *miss = misses; miss < misses + count; miss++) {
        struct timeline *timeline = &stacks->timelines[miss->core];

        if (timeline->is_timed)
            charge(stacks, miss->core,
                   (struct charge){ miss->pc, weight, miss->position,
                                    site_count_of_miss[miss->kind] });
        else if (timeline->end)
            stacks->space.contexts
                .counts[site_count_of_miss[miss->kind]]
                       [stretch_at(timeline, find_stretch(timeline, miss->position))->context] +=
                weight;
    }
}

/* The common losses are shared among a routine's contexts later, by their instructions. */
static void on_stalls(struct observer *self, const struct outbox *outbox,
                      const struct stall_record *stalls, size_t count)
{
    struct stacks *stacks = CONTAINER_OF(self, struct stacks, observer);
    struct timeline *timeline = &stacks->timelines[outbox->unit];
    uint64_t *const *counts = stacks->space.contexts.counts;

    for (const struct stall_record *stall = stalls; stall < stalls + count; stall++) {
        enum site_count cause = site_count_of_stall[stall->cause];
        enum site_count loss = SITE_lost_speculation + stall->loss;
        uint64_t slots = stall->loss < COMMON_LOSS_COUNT ? 0 : stall->slots;

        if (LIKELY(comes_before(stall->position, timeline->retired) && timeline->end)) {
            uint32_t context =
                stretch_at(timeline, find_stretch(timeline, stall->position))->context;

            counts[cause][context] += stall->cycles;
            counts[loss][context] += slots;
        } else {
            charge(stacks, outbox->unit,
                   (struct charge){ stall->pc, stall->cycles, stall->position, cause });
            charge(stacks, outbox->unit,
                   (struct charge){ stall->pc, slots, stall->position, loss });
        }
    }
}

static void count_kernel_work(struct stacks *stacks, uint32_t context, uint64_t syscalls,
                              uint64_t page_faults)
{
    uint64_t *const *counts = stacks->space.contexts.counts;

    counts[SITE_syscalls][context] += syscalls;
    counts[SITE_page_faults][context] += page_faults;
    counts[SITE_kernel_cycles][context] +=
        syscalls * stacks->prices.syscall + page_faults * stacks->prices.page_fault;
}

/* Without time, the work comes with the transfers. */
static void on_kernel(struct observer *self, const struct outbox *outbox,
                      const struct kernel_record *record)
{
    struct stacks *stacks = CONTAINER_OF(self, struct stacks, observer);
    struct timeline *timeline = &stacks->timelines[outbox->unit];
    uint32_t instruction = timeline->instructions - 1 - (uint32_t)record->instructions_since;
    uint64_t at = timeline->end - 1;

    if (!timeline->is_timed || !timeline->end)
        return;
    while (at > first_kept(timeline) &&
           comes_before(instruction, stretch_at(timeline, at)->instruction))
        at--;
    count_kernel_work(stacks, stretch_at(timeline, at)->context, record->syscalls,
                      record->page_faults);
}

static void hold(uint32_t *context, void *is_held)
{
    ((bool *)is_held)[*context] = true;
}

static void renumber(uint32_t *context, void *numbers)
{
    *context = ((const uint32_t *)numbers)[*context];
}

/* Those that an outbox may yet have a miss or a stall for. Without time, it has none by now. */
static void hold_recent(struct timeline *timeline, bool *is_held)
{
    const uint32_t oldest = timeline->retired - 2 * LONGEST_HOLD;

    for (uint64_t at = timeline->end; timeline->is_timed && at-- > first_kept(timeline);) {
        hold(&stretch_at(timeline, at)->context, is_held);
        if (comes_before(timeline->positions[at % TIMELINE_STRETCHES], oldest))
            break;
    }
}

static NEVER_INLINE void thin_contexts(struct stacks *stacks)
{
    struct contexts *contexts = &stacks->space.contexts;
    bool *is_held = calloc(contexts->count, sizeof *is_held);
    uint32_t *numbers;

    for (size_t i = 0; is_held && i < stacks->threads.count; i++)
        shadow_stack_visit(stacks->threads.items[i], hold, is_held);
    for (unsigned core = 0; is_held && core < stacks->core_count; core++)
        hold_recent(&stacks->timelines[core], is_held);
    numbers = is_held ? contexts_thin(contexts, is_held) : NULL;
    free(is_held);
    if (!numbers) {
        stacks->space.pool->exhausted = contexts->is_beyond_thinning = true;
        return;
    }
    for (size_t i = 0; i < stacks->threads.count; i++)
        shadow_stack_visit(stacks->threads.items[i], renumber, numbers);
    for (unsigned core = 0; core < stacks->core_count; core++) {
        struct timeline *timeline = &stacks->timelines[core];

        for (uint64_t at = first_kept(timeline); at < timeline->end; at++)
            renumber(&stretch_at(timeline, at)->context, numbers);
    }
    stacks->on_renumbering(stacks->owner, numbers);
    free(numbers);
}

void stacks_make_room(struct stacks *stacks)
{
    if (UNLIKELY(contexts_need_thinning(&stacks->space.contexts)))
        thin_contexts(stacks);
}

/* Keeps the address of the last access, if the instruction of op `last` has one in this batch. */
static inline void note_slot(struct timeline *timeline, const struct retired_ops *ops, size_t last)
{
    const struct op *op = &ops->first[last].op;

    while (!(op->flags & OP_ACCESS) && (op->flags & OP_NOT_FIRST) && last)
        op = &ops->first[--last].op;
    timeline->slot = op->flags & OP_ACCESS ? op->address : timeline->slot;
}

/*
 * Counts the ops from `first`, which is in the timeline's span, until one leaves that or follows a
 * call or a return. Returns its index.
 */
ALWAYS_INLINE size_t count_stretch(struct stacks *stacks, struct timeline *timeline,
                                   const struct retired_ops *ops, size_t first)
{
    uint64_t *const *counts = stacks->space.contexts.counts;
    uint64_t start = timeline->span.start, size = timeline->span.size, unfinished = 0, weight;
    const struct retired_op *next = ops->first + first, *end = ops->first + ops->count;
    const struct op *last;
    uint32_t context = shadow_stack_context(timeline->stack);
    uint64_t retiring = 0, stalled = 0;
    size_t count;

    do {
        last = &next->op;
        unfinished += last->flags & OP_NOT_LAST;
        retiring += next->record.ends_cycle;
        stalled += next->record.core_stall;
        fetch_ahead(next++);
    } while (!is_call_or_return(last->branch) && next < end && next->op.pc - start < size);
    count = (size_t)(next - ops->first) - first;
    timeline->span.size = is_call_or_return(last->branch) ? 0 : size;
    note_slot(timeline, ops, first + count - 1);
    timeline->stack->last = departure_of(last, timeline->slot);
    timeline->instructions += (uint32_t)(count - unfinished / OP_NOT_LAST);
    counts[SITE_instructions][context] +=
        (count - unfinished / OP_NOT_LAST) * timeline->stack->call_weight;
    weight = cycle_weight(timeline->outbox);
    counts[SITE_cycles_retiring][context] += retiring * weight;
    counts[SITE_cycles_core][context] += stalled * weight;
    return first + count;
}

static void on_retired(struct call_follower *self, const struct outbox *outbox,
                       const struct retired_ops *ops)
{
    struct stacks *stacks = stacks_following(self);
    struct timeline *timeline = &stacks->timelines[outbox->unit];
    struct shadow_stack *stack = running_stack(stacks, outbox);

    if (!stack)
        return;
    stacks_make_room(stacks);
    if (timeline->stack != stack)
        timeline->span.size = 0;
    timeline->stack = stack;
    for (size_t index = 0; index < ops->count;
         index = count_stretch(stacks, timeline, ops, index)) {
        uint64_t pc = ops->first[index].op.pc;
        struct timeline_stretch *stretch;

        if (pc - timeline->span.start < timeline->span.size)
            continue;
        timeline->span = call_space_find(&stacks->space, stack->process, pc);
        stretch = add_stretch(timeline, ops->position + (uint32_t)index,
                              shadow_stack_arrive(stack, pc, timeline->span.routine));
        stretch->instruction = timeline->instructions;
        stretch->start = (uint32_t)timeline->span.start;
        stretch->size = (uint32_t)min_u64(timeline->span.size, UINT32_MAX);
    }
    timeline->retired = ops->position + (uint32_t)ops->count;
    settle_early_charges(stacks, timeline);
}

static void take_transfer(struct stacks *stacks, struct timeline *timeline,
                          const struct transfer *transfer)
{
    struct shadow_stack *stack = timeline->stack;
    uint32_t context = shadow_stack_context(stack);

    stacks->space.contexts.counts[SITE_instructions][context] +=
        transfer->instructions * stack->call_weight;
    if (UNLIKELY(transfer->syscalls || transfer->page_faults) && timeline->outbox->measuring)
        count_kernel_work(stacks, context, transfer->syscalls, transfer->page_faults);
    if (transfer->from.length)
        stack->last = transfer->from;
    if (transfer->routine)
        add_stretch(timeline, transfer->position,
                    shadow_stack_arrive(stack, transfer->pc, transfer->routine));
}

static void on_transfers(struct call_follower *self, const struct transfer *transfers, size_t count)
{
    struct stacks *stacks = stacks_following(self);

    for (unsigned core = 0; core < stacks->core_count; core++)
        if (stacks->timelines[core].outbox && !stacks->timelines[core].is_timed)
            restart_timeline(&stacks->timelines[core], false);
    stacks_make_room(stacks);
    for (const struct transfer *transfer = transfers; transfer < transfers + count; transfer++) {
        struct timeline *timeline = &stacks->timelines[transfer->core];

        fetch_ahead(transfer);
        if (LIKELY(timeline->stack) || (timeline->stack = running_stack(stacks, timeline->outbox)))
            take_transfer(stacks, timeline, transfer);
    }
}

static void on_take_thread(struct call_follower *self, const struct outbox *outbox,
                           const struct thread_taking *taking)
{
    struct timeline *timeline = &stacks_following(self)->timelines[outbox->unit];
    struct shadow_stack *stack = running_stack(stacks_following(self), outbox);

    if (timeline->is_timed != taking->is_timed)
        restart_timeline(timeline, taking->is_timed);
    timeline->outbox = outbox;
    timeline->stack = NULL;
    if (stack && taking->skips) {
        stack->has_gap = true;
        stack->last = (struct departure){ 0 };
    }
}

static void on_signal(struct call_follower *self, const struct outbox *outbox)
{
    struct shadow_stack *stack = running_stack(stacks_following(self), outbox);

    if (stack)
        shadow_stack_signal(stack);
}

static void on_wait(struct call_follower *self, const struct outbox *outbox, uint32_t other,
                    uint64_t signals)
{
    struct shadow_stack *stack = running_stack(stacks_following(self), outbox);

    if (stack && !stack->creator) {
        stack->creator = stack_of(stacks_following(self), other);
        stack->creating_signal = signals;
    }
}

static size_t list_callers(struct call_follower *self, const struct outbox *outbox, uint64_t pc,
                           uint64_t *addresses, size_t room)
{
    const struct shadow_stack *stack = running_stack(stacks_following(self), outbox);

    return stack ? shadow_stack_callers(stack, pc, addresses, room) : 0;
}

static struct routine_span find(const struct call_follower *self, uint64_t process, uint64_t pc)
{
    const struct stacks *stacks = stacks_following(self);

    return routines_find(&stacks->space.routines, stacks->sites->alike[process], pc);
}

struct stacks *stacks_new(const struct settings *settings, const struct sites *sites,
                          struct trace *const *traces, size_t trace_count, struct pool *pool)
{
    bool has_recording = false;
    struct stacks *stacks;

    for (size_t i = 0; i < trace_count; i++)
        has_recording |=
            trace_origin(traces[i]).module_count || (traces[i]->live && !traces[i]->is_fed);
    if (!has_recording || !(stacks = POOL_NEW(pool, struct stacks, 1)))
        return NULL;
    stacks->observer =
        (struct observer){ .on_misses = on_misses, .on_stalls = on_stalls, .on_kernel = on_kernel };
    stacks->follower = (struct call_follower){ .find = find,
                                               .on_retired = on_retired,
                                               .on_transfers = on_transfers,
                                               .on_take_thread = on_take_thread,
                                               .on_signal = on_signal,
                                               .on_wait = on_wait,
                                               .list_callers = list_callers };
    stacks->sites = sites;
    stacks->prices = settings->kernel;
    stacks->space.pool = pool;
    stacks->timelines = POOL_NEW(pool, struct timeline, settings->machine.cores);
    stacks->core_count = stacks->timelines ? (unsigned)settings->machine.cores : 0;
    contexts_init(&stacks->space.contexts, settings->profile.sites / 2, pool);
    return stacks;
}

void stacks_load_modules(struct stacks *stacks, struct trace *const *traces, size_t trace_count)
{
    struct call_space *space = &stacks->space;
    size_t before = space->routines.list.count;

    for (size_t process = 0; process < trace_count; process++)
        if (stacks->sites->alike[process] == process)
            space->pool->exhausted |= !routines_load(&space->routines, traces[process], process);
    if (!before || space->routines.list.count == before)
        return;
    memset(space->memos, 0, sizeof space->memos);
    for (unsigned core = 0; core < stacks->core_count; core++)
        stacks->timelines[core].span.size = 0;
}

void stacks_free(struct stacks *stacks)
{
    if (!stacks)
        return;
    for (size_t i = 0; i < stacks->threads.count; i++)
        shadow_stack_free(stacks->threads.items[i]);
    for (unsigned core = 0; core < stacks->core_count; core++)
        free(stacks->timelines[core].early.items);
    free(stacks->threads.items);
    routines_free(&stacks->space.routines);
}
