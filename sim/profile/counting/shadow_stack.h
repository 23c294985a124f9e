/*
 * A thread's call stack, kept from its calls and returns. Each frame knows where its return address
 * lies, so the stack pointer sets it right after longjmp, an exception or a change of stack.
 */
#ifndef PMUSIM_PROFILE_COUNTING_SHADOW_STACK_H
#define PMUSIM_PROFILE_COUNTING_SHADOW_STACK_H

#include "profile/counting/contexts.h"
#include "symbols/routines.h"

enum { ROUTINE_MEMO_BITS = 13, MOST_SUSPENDED = 16 };

/* What all threads share. */
struct call_space {
    struct contexts contexts;
    struct routines routines;
    struct routine_memo {
        uint64_t key; /* a tagged pc */
        struct routine_span span;
    } memos[1 << ROUTINE_MEMO_BITS];
    struct pool *pool;
};

enum frame_kind {
    FRAME_CALL,
    FRAME_TAIL,     /* reached by a jump. It has the slot of the frame below, and returns with it */
    FRAME_BASE,     /* whose caller is not known */
    FRAME_SIGNAL,   /* a handler */
    FRAME_RESTORER, /* the code that a handler returns to */
};

struct frame {
    uint64_t slot; /* of its return address; NO_SLOT_KNOWN if it was not called */
    uint64_t pc;   /* of the instruction that led to it */
    uint32_t context, routine;
    uint8_t length; /* of that instruction */
    uint8_t kind;
};

#define NO_SLOT_KNOWN UINT64_MAX

typedef LIST(struct frame) frame_list;

/* A stack as it was in fork(), for the child that waits for that signal. */
struct forked_stack {
    frame_list frames;
    uint64_t signal;
};

struct shadow_stack {
    struct call_space *space;
    uint64_t process;
    frame_list frames;     /* empty until the thread has run */
    struct departure last; /* which has yet to take effect */
    struct frame returned; /* the latest to have */
    uint64_t call_weight;  /* what each call counts for now */

    bool has_gap;    /* instructions were skipped since `last` */
    bool may_resume; /* the base frame is new, and may be part of a suspended stack */
    uint32_t anchor; /* the base frame's parent, if its callers are still to be found */
    unsigned callers_found;
    frame_list suspended[MOST_SUSPENDED]; /* such as those of coroutines; the latest first */

    uint64_t signals;
    LIST(struct forked_stack) forks;
    struct shadow_stack *creator; /* the thread that it waited for before it first ran, or NULL */
    uint64_t creating_signal;
};

static inline struct routine_span call_space_find(struct call_space *space, uint64_t process,
                                                  uint64_t pc)
{
    uint64_t key = tagged_address(process, pc);
    struct routine_memo *memo = &space->memos[hash_to_bits(key, ROUTINE_MEMO_BITS)];

    if (UNLIKELY(memo->key != key || !memo->span.routine))
        *memo = (struct routine_memo){ key, routines_find(&space->routines, process, pc) };
    return memo->span;
}

/* Lets `last` take effect, given where the thread has arrived. Returns its context. */
uint32_t shadow_stack_arrive(struct shadow_stack *stack, uint64_t pc, uint32_t routine);

void shadow_stack_signal(struct shadow_stack *stack);

/* As outbox_callers(). */
size_t shadow_stack_callers(const struct shadow_stack *stack, uint64_t pc, uint64_t *addresses,
                            size_t room);

/* Calls `visit` on each number of a context that it keeps. */
void shadow_stack_visit(struct shadow_stack *stack, void (*visit)(uint32_t *context, void *state),
                        void *state);

void shadow_stack_free(struct shadow_stack *stack);

static inline uint32_t shadow_stack_context(const struct shadow_stack *stack)
{
    return stack->frames.count ? stack->frames.items[stack->frames.count - 1].context
                               : ROOT_CONTEXT;
}

#endif
