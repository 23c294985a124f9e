/*
 * Tells of the blocks, mappings and stacks that a program makes, and of the calls that led to each.
 * Its allocator runs as it is. Generated code keeps a stack of the calls under way, and an
 * allocator's frame is marked there so that its return fails the quick test.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/allocators.h"
#include "record/tool/encoding.h"
#include "trace/heap_event.h"

#include <pub_tool_mallocfree.h>
#include <pub_tool_threadstate.h>

enum { FRAMES = 512, MOST_FRAMES_READ = 2 * MOST_ORIGIN_CALLS };
enum { MAP_DENYWRITE = 0x800, MREMAP_DONTUNMAP = 4 };
enum { LARGEST_STACK = 1 << 30 };

/* `stack` is where the return address lies, less one if marked. It falls from frame to frame. */
struct frame {
    Addr stack, return_address;
};

struct calls {
    struct frame *top;       /* while another thread runs */
    struct frame *allocator; /* the outermost one's; it may have been left since */
    Addr marked;             /* its `stack` */
    Addr freed, result;
    ULong size;
    Bool allocates, has_told_stack;
    struct frame frames[FRAMES]; /* the first is above all others */
};

Bool heap_is_followed = True;

static struct calls *all_calls[WIRE_MAX_THREADS + 1], *calls;
static struct frame *top, *last_frame;

static Bool is_in_allocator(void)
{
    return calls->allocator && calls->allocator <= top && calls->allocator->stack == calls->marked;
}

/* A recursion of one or two calls is folded, so that its depth makes no new origin. */
static void send_with_origin(enum heap_change change, Addr address, ULong size, Addr pc)
{
    ULong words[SENT_HEAP_WORDS + MOST_ORIGIN_CALLS] = { change, address, size, pc };
    const struct frame *frame = top;
    UInt count = SENT_HEAP_WORDS + 1;

    for (UInt read = 0; frame > calls->frames && read < MOST_FRAMES_READ && count < COUNT_OF(words);
         frame--, read++)
        if (frame->return_address != words[count - 1] && frame->return_address != words[count - 2])
            words[count++] = frame->return_address;
    output_event(WIRE_HEAP, words, count, NULL, 0);
}

/* Drops the frames that a longjmp or an exception has left, and the middle ones if there is no
 * room. */
static void make_room(Addr stack)
{
    enum { KEPT = FRAMES / 4, DROPPED = FRAMES / 2 };
    struct frame *const gap = calls->frames + KEPT;

    while (top->stack <= stack)
        top--;
    if (top < last_frame)
        return;
    VG_(memmove)(gap, gap + DROPPED, (FRAMES - KEPT - DROPPED) * sizeof *top);
    top -= DROPPED;
    if (calls->allocator && calls->allocator >= gap)
        calls->allocator = calls->allocator >= gap + DROPPED ? calls->allocator - DROPPED : NULL;
}

static void return_oddly(Addr stack, Addr value)
{
    Addr return_address;

    while (top->stack < stack - 1)
        top--;
    if (top->stack > stack)
        return;
    return_address = top->return_address;
    if (top-- != calls->allocator || calls->marked != stack - 1)
        return;
    calls->allocator = NULL;
    if (calls->result && ((UInt)value || !read_guest(&value, calls->result, sizeof value)))
        return;
    if (calls->allocates && value)
        send_with_origin(HEAP_ALLOCATE, value, calls->size, return_address);
}

/* One allocator may call another, which then goes untold; or jump to it, which takes its place. */
static void enter_allocator(const struct allocator *allocator, Addr stack, ULong first,
                            ULong second, ULong third, ULong fourth)
{
    const ULong arguments[] = { 0, first, second, third, fourth };
    const Addr freed = arguments[allocator->freed];

    if (!is_in_allocator()) {
        make_room(stack);
        *++top = (struct frame){ .stack = stack - 1 };
        VG_(memcpy)(&top->return_address, guest_memory(stack), sizeof top->return_address);
        calls->allocator = top;
        calls->marked = top->stack;
        calls->freed = 0;
    } else if (calls->marked != stack - 1) {
        return;
    }
    calls->allocates = allocator->size != 0;
    calls->size = arguments[allocator->size] * (allocator->count ? arguments[allocator->count] : 1);
    calls->result = arguments[allocator->result];
    /* Now, since another thread may be given the same address before this call returns. */
    if (freed && freed != calls->freed)
        SEND(WIRE_HEAP, HEAP_FREE, calls->freed = freed, 0);
}

static IRExpr *load_word(IRExpr *address)
{
    return compute(IRExpr_Load(Iend_LE, Ity_I64, address));
}

static IRExpr *plus(IRExpr *atom, Long amount)
{
    return compute(IRExpr_Binop(Iop_Add64, atom, constant(amount)));
}

static void call_if(IRExpr *guard, const HChar *name, void *function, IRExpr **arguments)
{
    IRDirty *call = unsafeIRDirty_0_N(0, name, function, arguments);

    call->guard = guard;
    emit(IRStmt_Dirty(call));
}

static void add_call(Addr return_address)
{
    IRExpr *stack = get_word(GUEST(guest_RSP)), *frame = load_word(constant((Addr)&top));
    IRExpr *is_full =
        compute(IRExpr_Binop(Iop_CmpEQ64, frame, load_word(constant((Addr)&last_frame))));
    IRExpr *above = compute(IRExpr_ITE(is_full, constant(0), load_word(frame)));

    call_if(compute(IRExpr_Binop(Iop_CmpLE64U, above, stack)), "make_room", make_room,
            mkIRExprVec_1(stack));
    frame = plus(load_word(constant((Addr)&top)), sizeof *top);
    emit(IRStmt_Store(Iend_LE, frame, stack));
    emit(IRStmt_Store(Iend_LE, plus(frame, offsetof(struct frame, return_address)),
                      constant(return_address)));
    emit(IRStmt_Store(Iend_LE, constant((Addr)&top), frame));
}

static void add_return(void)
{
    IRExpr *stack = plus(get_word(GUEST(guest_RSP)), -(Long)sizeof(Addr));
    IRExpr *frame = load_word(constant((Addr)&top));
    IRExpr *is_odd = compute(IRExpr_Binop(Iop_CmpNE64, load_word(frame), stack));

    emit(IRStmt_Store(Iend_LE, constant((Addr)&top),
                      compute(IRExpr_ITE(is_odd, frame, plus(frame, -(Long)sizeof *top)))));
    call_if(is_odd, "return_oddly", return_oddly, mkIRExprVec_2(stack, get_word(GUEST(guest_RAX))));
}

static IRSB *with_entry(IRSB *in, const struct allocator *allocator)
{
    IRSB *out = deepCopyIRSBExceptStmts(in);

    emit_into(out);
    emit(IRStmt_Dirty(
        unsafeIRDirty_0_N(0, "enter_allocator", enter_allocator,
                          mkIRExprVec_6(constant((Addr)allocator), get_word(GUEST(guest_RSP)),
                                        get_word(GUEST(guest_RDI)), get_word(GUEST(guest_RSI)),
                                        get_word(GUEST(guest_RDX)), get_word(GUEST(guest_RCX))))));
    for (Int i = 0; i < in->stmts_used; i++)
        emit(in->stmts[i]);
    return out;
}

/* A function starts a superblock, and a call or a return ends one. */
IRSB *heap_instrument(IRSB *block, Addr pc)
{
    const struct allocator *allocator = allocator_at(pc);
    Int last = block->stmts_used;

    if (!heap_is_followed)
        return block;
    emit_into(block);
    if (block->jumpkind == Ijk_Call) {
        while (block->stmts[--last]->tag != Ist_IMark)
            continue;
        add_call(block->stmts[last]->Ist.IMark.addr + block->stmts[last]->Ist.IMark.len);
    } else if (block->jumpkind == Ijk_Ret) {
        add_return();
    }
    return allocator ? with_entry(block, allocator) : block;
}

/* The first thread's stack grows into a reservation. Another's lies below where it starts. */
static void tell_stack(ThreadId thread)
{
    const Addr pointer = VG_(get_SP)(thread);
    const NSegment *segment = VG_(am_find_nsegment)(pointer - 1);
    const NSegment *below = segment ? VG_(am_find_nsegment)(segment->start - 1) : NULL;
    Addr start, end;

    if (!below)
        return;
    if (below->kind == SkResvn && below->smode == SmUpper) {
        start = below->start;
        end = segment->end + 1;
    } else {
        start = VG_MAX(segment->start, pointer - VG_MIN(pointer, (Addr)LARGEST_STACK));
        end = pointer;
    }
    SEND(WIRE_HEAP, HEAP_STACK, start, end - start);
}

static struct calls *start_calls(ThreadId thread)
{
    struct calls *own = all_calls[thread];

    if (!own)
        own = all_calls[thread] = VG_(malloc)("pmusim.calls", sizeof *own);
    VG_(memset)(own, 0, offsetof(struct calls, frames));
    own->top = own->frames;
    own->top->stack = ~0ULL;
    return own;
}

void heap_run_thread(ThreadId thread)
{
    if (!heap_is_followed)
        return;
    if (calls)
        calls->top = top;
    calls = all_calls[thread] ? all_calls[thread] : start_calls(thread);
    top = calls->top;
    last_frame = &calls->frames[FRAMES - 1];
    if (!calls->has_told_stack)
        tell_stack(thread);
    calls->has_told_stack = True;
}

void heap_create_thread(ThreadId thread)
{
    if (start_calls(thread) == calls)
        calls = NULL;
}

/* The loader maps libraries with MAP_DENYWRITE, and their variables have names of their own. */
void heap_leave_kernel(ThreadId thread, UInt call, const UWord *arguments, SysRes result)
{
    if (!heap_is_followed || sr_isError(result) ||
        (call != __NR_mmap && call != __NR_mremap && call != __NR_munmap))
        return;
    heap_run_thread(thread);
    if (is_in_allocator())
        return;
    if (call == __NR_munmap || (call == __NR_mremap && !(arguments[3] & MREMAP_DONTUNMAP)))
        SEND(WIRE_HEAP, HEAP_UNMAP, arguments[0], VG_PGROUNDUP(arguments[1]));
    if (call == __NR_mremap)
        send_with_origin(HEAP_MAP, sr_Res(result), arguments[2], VG_(get_IP)(thread));
    else if (call == __NR_mmap && !(arguments[3] & MAP_DENYWRITE))
        send_with_origin(HEAP_MAP, sr_Res(result), arguments[1], VG_(get_IP)(thread));
}
