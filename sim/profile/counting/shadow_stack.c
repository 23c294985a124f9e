#include "profile/counting/shadow_stack.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_STACK = 1 << 20, MOST_CALLERS_FOUND = 128, MOST_FORKS = 256 };

/* The base frame is always there, so this is too. */
static struct frame *top_of(const struct shadow_stack *stack)
{
    return &stack->frames.items[stack->frames.count - 1];
}

static const struct routine *routine_numbered(const struct shadow_stack *stack, uint32_t routine)
{
    return &stack->space->routines.list.items[routine];
}

static bool is_start(const struct shadow_stack *stack, uint64_t pc, uint32_t routine)
{
    return routine_numbered(stack, routine)->start == pc;
}

/* Without its zone, so that a forked child's slots are its parent's. */
static uint64_t slot_of(const struct departure *departure)
{
    return departure->slot & low_bits(ZONE_BITS);
}

/* Puts the frame on top. Its context is filled in. */
ALWAYS_INLINE void push(struct shadow_stack *stack, struct frame frame, bool is_call)
{
    struct contexts *contexts = &stack->space->contexts;
    frame_list *frames = &stack->frames;

    frame.context = contexts_child(contexts, frames->count ? top_of(stack)->context : stack->anchor,
                                   frame.pc, frame.routine);
    contexts->items[frame.context].calls += is_call ? stack->call_weight : 0;
    if (LIKELY(frames->count < frames->room))
        frames->items[frames->count++] = frame;
    else
        stack->space->pool->exhausted |= !LIST_ADD(*frames, frame);
}

static void start_afresh(struct shadow_stack *stack, uint32_t routine, uint32_t anchor)
{
    stack->frames.count = 0;
    stack->anchor = anchor;
    stack->may_resume = true;
    push(stack, (struct frame){ .slot = NO_SLOT_KNOWN, .routine = routine, .kind = FRAME_BASE },
         false);
}

/* Exchanges the stack for a suspended one. It becomes the latest of those itself. */
static void exchange(struct shadow_stack *stack, size_t which)
{
    frame_list resumed = stack->suspended[which];

    memmove(stack->suspended + 1, stack->suspended, which * sizeof *stack->suspended);
    stack->suspended[0] = stack->frames;
    stack->frames = resumed;
    stack->anchor = ROOT_CONTEXT;
}

/* The thread is somewhere that its stack does not explain. It may come back to that stack. */
static void lose_stack(struct shadow_stack *stack, uint32_t routine)
{
    size_t spare = 0;

    while (spare < MOST_SUSPENDED - 1 && stack->suspended[spare].count > 1)
        spare++;
    exchange(stack, spare);
    start_afresh(stack, routine, ROOT_CONTEXT);
}

/* How many frames are left once the stack pointer has risen above the slot. */
static size_t depth_above(const frame_list *frames, uint64_t slot)
{
    size_t depth = frames->count;

    while (frames->items[depth - 1].slot <= slot)
        depth--;
    return depth;
}

/* Goes back to a suspended stack on which the routine made a call with that slot. */
static bool resume(struct shadow_stack *stack, uint64_t slot, uint32_t routine)
{
    for (size_t which = 0; which < MOST_SUSPENDED; which++) {
        const frame_list *frames = &stack->suspended[which];
        size_t depth = frames->count ? depth_above(frames, slot) : 0;

        if (depth < frames->count && frames->items[depth].slot == slot &&
            frames->items[depth - 1].routine == routine) {
            exchange(stack, which);
            stack->frames.count = depth;
            stack->may_resume = false;
            return true;
        }
    }
    return false;
}

/* The index of the frame that the top one was reached from by jumps alone. */
static size_t first_of_tails(const struct shadow_stack *stack)
{
    size_t index = stack->frames.count - 1;

    while (stack->frames.items[index].kind == FRAME_TAIL)
        index--;
    return index;
}

/* Drops the frames above the routine's innermost, if it has one from `lowest` up. */
static bool unwind_to(struct shadow_stack *stack, uint32_t routine, size_t lowest)
{
    for (size_t depth = stack->frames.count; depth > lowest; depth--) {
        if (stack->frames.items[depth - 1].routine == routine) {
            stack->frames.count = depth;
            return true;
        }
    }
    return false;
}

/* Before a call that finds frames beneath its slot, or that is the first after the stack was lost.
 */
static NEVER_INLINE void settle_caller(struct shadow_stack *stack, uint64_t slot)
{
    uint32_t caller = top_of(stack)->routine;
    size_t depth = depth_above(&stack->frames, slot);

    if (stack->frames.items[depth - 1].routine == caller && depth < DEEPEST_STACK)
        stack->frames.count = depth;
    else
        lose_stack(stack, caller);
    if (stack->may_resume && !stack->anchor)
        (void)resume(stack, slot, caller);
    stack->may_resume = false;
}

ALWAYS_INLINE void follow_call(struct shadow_stack *stack, uint32_t routine)
{
    const struct departure *call = &stack->last;

    if (UNLIKELY(top_of(stack)->slot <= slot_of(call) || stack->may_resume ||
                 stack->frames.count >= DEEPEST_STACK))
        settle_caller(stack, slot_of(call));
    push(stack,
         (struct frame){
             .slot = slot_of(call), .pc = call->pc, .routine = routine, .length = call->length },
         true);
}

static bool only_passes_on(const struct shadow_stack *stack, const struct frame *frame)
{
    enum routine_kind kind = routine_numbered(stack, frame->routine)->kind;

    return frame->kind != FRAME_BASE && (kind == ROUTINE_STUBS || kind == ROUTINE_RESOLVER);
}

static NEVER_INLINE void follow_any_jump(struct shadow_stack *stack, uint32_t routine)
{
    enum routine_kind kind = routine_numbered(stack, routine)->kind;
    bool enters = kind != ROUTINE_COLD &&
                  (kind == ROUTINE_STUBS || is_start(stack, stack->last.next, routine));
    struct frame frame = { .slot = top_of(stack)->slot, .pc = stack->last.pc, .kind = FRAME_TAIL };
    uint32_t from;

    if (enters && kind == ROUTINE_START) {
        start_afresh(stack, routine, ROOT_CONTEXT);
        return;
    }
    if (only_passes_on(stack, top_of(stack))) {
        frame = stack->frames.items[--stack->frames.count];
        enters = true;
    }
    frame.routine = routine;
    from = top_of(stack)->context;
    if (frame.kind == FRAME_TAIL && unwind_to(stack, routine, first_of_tails(stack))) {
        if (enters) { /* a ring of tail calls is recursion that takes no frames */
            top_of(stack)->context =
                contexts_child(&stack->space->contexts, from, frame.pc, routine);
            stack->space->contexts.items[top_of(stack)->context].calls += stack->call_weight;
        }
        return;
    }
    /* longjmp and exceptions land in the middle of a caller. The next slot tells which one. */
    if (enters || stack->last.branch != BRANCH_INDIRECT || !unwind_to(stack, routine, 0))
        push(stack, frame, enters);
}

/* Most jumps between routines are those of stubs, whose frames pass to the functions behind them.
 */
ALWAYS_INLINE void follow_jump(struct shadow_stack *stack, uint32_t routine)
{
    struct contexts *contexts = &stack->space->contexts;
    struct frame *top = top_of(stack);

    if (top->kind != FRAME_CALL || !only_passes_on(stack, top)) {
        follow_any_jump(stack, routine);
        return;
    }
    top->routine = routine;
    top->context = contexts_child(contexts, top[-1].context, top->pc, routine);
    contexts->items[top->context].calls += stack->call_weight;
}

/* The base frame has returned, which shows its caller. What it counted moves under that. */
static void find_caller(struct shadow_stack *stack, uint32_t routine)
{
    struct contexts *contexts = &stack->space->contexts;
    uint32_t anchor = stack->callers_found++ < MOST_CALLERS_FOUND ? stack->anchor : ROOT_CONTEXT;

    start_afresh(stack, routine, anchor ? contexts_new_anchor(contexts) : ROOT_CONTEXT);
    if (anchor) {
        contexts->items[anchor].parent = shadow_stack_context(stack);
        contexts->items[anchor].pc = stack->last.next - 1;
    }
}

/* For a return that does not go to where the top frame was called from. */
static NEVER_INLINE void follow_stray_return(struct shadow_stack *stack, uint32_t routine)
{
    uint64_t slot = slot_of(&stack->last);
    size_t depth = depth_above(&stack->frames, slot), first = first_of_tails(stack);
    struct frame *frames = stack->frames.items, returning = frames[first];
    bool has_slot = depth < stack->frames.count && frames[depth].slot == slot;
    bool has_caller = depth < stack->frames.count && frames[depth - 1].routine == routine;

    stack->returned = returning;
    stack->returned.routine = top_of(stack)->routine;
    if (returning.kind == FRAME_SIGNAL) {
        stack->frames.count = first;
        returning.kind = FRAME_RESTORER;
        returning.routine = routine;
        push(stack, returning, true);
    } else if (has_slot && !has_caller && is_start(stack, stack->last.next, routine)) {
        stack->frames.count = depth; /* a retpoline: an indirect jump in disguise */
        follow_jump(stack, routine);
    } else if ((has_slot && has_caller) || !resume(stack, slot, routine)) {
        if (has_caller)
            stack->frames.count = depth;
        else if (returning.kind == FRAME_BASE)
            find_caller(stack, routine);
        else
            lose_stack(stack, routine);
    }
}

ALWAYS_INLINE void follow_return(struct shadow_stack *stack, uint32_t routine)
{
    const struct frame *top = top_of(stack), *call = top - (top->kind == FRAME_TAIL);

    if (LIKELY(call->slot == slot_of(&stack->last) && call->kind == FRAME_CALL &&
               call[-1].routine == routine)) {
        stack->returned = *call;
        stack->returned.routine = top->routine;
        stack->frames.count = (size_t)(call - stack->frames.items);
    } else {
        follow_stray_return(stack, routine);
    }
}

/* No instruction led here: it is a signal, the end of one, a new program, or the end of a gap. */
static void follow_interruption(struct shadow_stack *stack, uint64_t pc, uint32_t routine)
{
    size_t first = first_of_tails(stack);
    struct frame handler = { .slot = NO_SLOT_KNOWN,
                             .pc = stack->last.pc,
                             .routine = routine,
                             .length = stack->last.length,
                             .kind = FRAME_SIGNAL };

    if (stack->frames.items[first].kind == FRAME_RESTORER) {
        handler.pc = stack->frames.items[first].pc;
        stack->frames.count = first;
    }
    if (is_start(stack, pc, routine) && routine_numbered(stack, routine)->kind == ROUTINE_START)
        start_afresh(stack, routine, ROOT_CONTEXT);
    else if (top_of(stack)->routine == routine)
        return;
    else if (is_start(stack, pc, routine) && !stack->has_gap && stack->frames.count < DEEPEST_STACK)
        push(stack, handler, true);
    else if (!unwind_to(stack, routine, 0))
        lose_stack(stack, routine);
}

static bool inherit(struct shadow_stack *stack, uint32_t routine)
{
    struct shadow_stack *creator = stack->creator;

    for (size_t i = 0; creator && i < creator->forks.count; i++) {
        frame_list *frames = &creator->forks.items[i].frames;

        if (creator->forks.items[i].signal == stack->creating_signal && frames->count &&
            frames->items[frames->count - 1].routine == routine) {
            stack->frames = *frames;
            *frames = (frame_list){ 0 };
            return true;
        }
    }
    return false;
}

static NEVER_INLINE void arrive_unusually(struct shadow_stack *stack, uint64_t pc, uint32_t routine)
{
    const struct departure *last = &stack->last;
    uint32_t reached;

    if (!stack->frames.count) {
        if (!inherit(stack, routine))
            start_afresh(stack, routine,
                         stack->has_gap ? contexts_new_anchor(&stack->space->contexts)
                                        : ROOT_CONTEXT);
        return;
    }
    if (last->length && (last->branch || last->next == pc)) {
        reached = call_space_find(stack->space, stack->process, last->next).routine;
        if (last->branch == BRANCH_RETURN)
            follow_return(stack, reached);
        else if (is_call_or_return(last->branch))
            follow_call(stack, reached);
        else if (reached != top_of(stack)->routine)
            follow_jump(stack, reached);
    }
    if (stack->frames.count && top_of(stack)->routine != routine)
        follow_interruption(stack, pc, routine);
}

uint32_t shadow_stack_arrive(struct shadow_stack *stack, uint64_t pc, uint32_t routine)
{
    const struct departure *last = &stack->last;

    if (UNLIKELY(last->next != pc || !last->branch || !stack->frames.count))
        arrive_unusually(stack, pc, routine);
    else if (last->branch == BRANCH_RETURN)
        follow_return(stack, routine);
    else if (is_call_or_return(last->branch))
        follow_call(stack, routine);
    else if (top_of(stack)->routine != routine)
        follow_jump(stack, routine);
    stack->last.length = stack->last.branch = 0;
    stack->has_gap = false;
    return shadow_stack_context(stack);
}

void shadow_stack_signal(struct shadow_stack *stack)
{
    struct forked_stack fork = { .signal = ++stack->signals };
    bool has_room = true;

    if (!stack->frames.count ||
        routine_numbered(stack, top_of(stack)->routine)->kind != ROUTINE_FORK)
        return;
    if (stack->forks.count == MOST_FORKS) {
        free(stack->forks.items->frames.items);
        memmove(stack->forks.items, stack->forks.items + 1, --stack->forks.count * sizeof fork);
    }
    for (size_t i = 0; i < stack->frames.count; i++)
        has_room &= LIST_ADD(fork.frames, stack->frames.items[i]);
    if (!has_room || !LIST_ADD(stack->forks, fork)) {
        free(fork.frames.items);
        stack->space->pool->exhausted = true;
    }
}

size_t shadow_stack_callers(const struct shadow_stack *stack, uint64_t pc, uint64_t *addresses,
                            size_t room)
{
    uint32_t routine = routines_find(&stack->space->routines, stack->process, pc).routine;
    const struct frame *frames = stack->frames.items;
    size_t depth = stack->frames.count, count = 0;

    /* A call or a return may have retired in the same cycle. */
    if (depth && frames[depth - 1].routine != routine) {
        if (stack->returned.routine == routine && room &&
            (depth == 1 || frames[depth - 2].routine != routine))
            addresses[count++] = stack->returned.pc + stack->returned.length;
        else if (depth > 1)
            depth--;
    }
    for (; depth > 1 && count < room; depth--)
        if (frames[depth - 1].kind != FRAME_TAIL)
            addresses[count++] = frames[depth - 1].pc + frames[depth - 1].length;
    return count;
}

static void visit_frames(frame_list frames, void (*visit)(uint32_t *context, void *state),
                         void *state)
{
    for (size_t i = 0; i < frames.count; i++)
        visit(&frames.items[i].context, state);
}

void shadow_stack_visit(struct shadow_stack *stack, void (*visit)(uint32_t *context, void *state),
                        void *state)
{
    visit(&stack->anchor, state);
    visit_frames(stack->frames, visit, state);
    for (size_t i = 0; i < MOST_SUSPENDED; i++)
        visit_frames(stack->suspended[i], visit, state);
    for (size_t i = 0; i < stack->forks.count; i++)
        visit_frames(stack->forks.items[i].frames, visit, state);
}

void shadow_stack_free(struct shadow_stack *stack)
{
    free(stack->frames.items);
    for (size_t i = 0; i < MOST_SUSPENDED; i++)
        free(stack->suspended[i].items);
    for (size_t i = 0; i < stack->forks.count; i++)
        free(stack->forks.items[i].frames.items);
    free(stack->forks.items);
}
