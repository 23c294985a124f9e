/* Stacks that are found again after a gap, and branches that no C program is sure to make. */
#include "unit.h"

#include "profile/counting/shadow_stack.h"

/* Routine n is the letter 'a' + n - 1, and starts at n * SIZE. */
enum { ROUTINES = 8, SIZE = 0x100, MIDDLE = 0x40, CALL_LENGTH = 5, TOP = 0x8000, FRAME = 0x20 };

/*
 * Each step is a kind, the routine that it reaches, and a digit: how deep the return address lies.
 * > calls, < returns, ^ returns to a routine's start, = jumps to one, and ? ends a gap.
 */
static const struct {
    const char *why, *steps, *wanted;
} cases[] = {
    { "calls and returns", ">b1>c2<b2>d2", "abd" },
    { "a gap that ends in a caller", ">b1>c2>d3?b0>e2", "abe" },
    { "a gap that ends elsewhere", ">b1>c2?e0>f3", "ef" },
    { "and then a return to the old stack", ">b1>c2?e0<b2>f2", "abf" },
    { "the same routine, at another depth", ">b1>c2?e0<b5>f5", "bf" },
    { "the same routine, from another caller", ">b1>c2?c0<e2>f2", "ef" },
    { "a retpoline", ">b1>c2>c3^d3", "abcd" },
    { "a return from that", ">b1>c2>c3^d3<b2", "ab" },
    { "a ring of tail calls", ">b1=c0=d0=b0=c0=d0=b0=c0", "abc" },
    { "a return from that", ">b1=c0=d0=b0=c0<a1", "a" },
};

static void take_step(struct shadow_stack *stack, const char *step)
{
    uint32_t from = stack->frames.items[stack->frames.count - 1].routine;
    uint32_t routine = (uint32_t)(step[1] - 'a' + 1);
    bool is_in_middle = step[0] == '<' || step[0] == '?';
    uint64_t pc = (uint64_t)routine * SIZE + (is_in_middle ? MIDDLE + CALL_LENGTH : 0);

    stack->has_gap = step[0] == '?';
    if (!stack->has_gap)
        stack->last = (struct departure){ .pc = (uint64_t)from * SIZE + MIDDLE,
                                          .next = pc,
                                          .slot = TOP - FRAME * (uint64_t)(step[2] - '0'),
                                          .length = CALL_LENGTH,
                                          .branch = step[0] == '>'   ? BRANCH_CALL
                                                    : step[0] == '=' ? BRANCH_JUMP
                                                                     : BRANCH_RETURN };
    (void)shadow_stack_arrive(stack, pc, routine);
}

START_TEST(the_stack_pointer_sets_a_stack_right)
{
    struct pool pool = { 0 };
    struct call_space *space = POOL_NEW(&pool, struct call_space, 1);
    struct shadow_stack stack = { .space = space };
    char frames[ROUTINES + 1] = "";

    ck_assert_ptr_nonnull(space);
    space->pool = &pool;
    contexts_init(&space->contexts, SIZE, &pool);
    for (uint64_t i = 0; i <= ROUTINES; i++)
        ck_assert(
            LIST_ADD(space->routines.list, ((struct routine){ .start = i * SIZE, .size = SIZE })));
    ck_assert(
        LIST_ADD(space->routines.ranges,
                 ((struct routine_range){ .end = UINT64_MAX, .first = 1, .count = ROUTINES })));
    (void)shadow_stack_arrive(&stack, SIZE, 1);
    for (const char *step = cases[_i].steps; *step; step += 3)
        take_step(&stack, step);
    ck_assert_uint_le(stack.frames.count, ROUTINES);
    for (size_t i = 0; i < stack.frames.count; i++)
        frames[i] = (char)('a' + stack.frames.items[i].routine - 1);
    ck_assert_msg(!strcmp(frames, cases[_i].wanted), "%s: got %s", cases[_i].why, frames);
    shadow_stack_free(&stack);
    routines_free(&space->routines);
    pool_free(&pool);
}
END_TEST

void add_tests(TCase *tests)
{
    add_row_tests(tests, the_stack_pointer_sets_a_stack_right, cases);
}
