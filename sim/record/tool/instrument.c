/*
 * Walks a superblock before Valgrind optimises it, while loads whose result is never used are still
 * there. Chasing is off, so only the last instruction can branch.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/encoding.h"
#include "record/tool/refusal.h"

#include <valgrind.h>

enum { MOST_LANES = 8 };

/* Valgrind loads every lane of a gather, and those that are masked off from the stack. */
struct gather {
    IRExpr *lane_is_on; /* of the lane that is being loaded */
    IRExpr *lanes_on;   /* so far */
    UInt lanes, lane_size;
};

struct instruction {
    Addr pc, next;
    struct encoding encoding;
    Bool is_rep, is_atomic, is_gather;
    struct gather gather;
    UInt exits; /* seen so far */
};

static IRSB *out;
static ULong gathered[MOST_LANES]; /* the addresses of the lanes that are on */

static struct instruction read_instruction(const IRSB *in, Int mark)
{
    struct instruction instruction = { .pc = in->stmts[mark]->Ist.IMark.addr };

    instruction.next = instruction.pc + in->stmts[mark]->Ist.IMark.len;
    instruction.encoding = encoding_read(instruction.pc);
    instruction.is_gather = (instruction.encoding.opcode & ~3u) == (MAP_0F38 | 0x90);
    instruction.is_rep = encoding_is_rep_string(&instruction.encoding);
    for (Int i = mark + 1; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++)
        instruction.is_atomic |= in->stmts[i]->tag == Ist_CAS;
    return instruction;
}

/* Valgrind treats a prefetch as a nop, so its address is worked out here. */
static void add_prefetch(const struct instruction *instruction)
{
    const struct encoding *encoding = &instruction->encoding;

    if ((encoding->opcode == (MAP_0F | 0x18) || encoding->opcode == (MAP_0F | 0x0d)) &&
        encoding_has_memory(encoding))
        segment_add_access(ACCESS_PREFETCH, encoding_address(encoding, instruction->next), 1);
}

static IRExpr *widen(IRExpr *atom)
{
    switch (typeOfIRExpr(out->tyenv, atom)) {
    case Ity_I1:
        return compute(IRExpr_Unop(Iop_1Uto64, atom));
    case Ity_I8:
        return compute(IRExpr_Unop(Iop_8Uto64, atom));
    case Ity_I16:
        return compute(IRExpr_Unop(Iop_16Uto64, atom));
    case Ity_I32:
        return compute(IRExpr_Unop(Iop_32Uto64, atom));
    default:
        return atom;
    }
}

static UInt size_of(const IRExpr *expression)
{
    return sizeofIRType(typeOfIRExpr(out->tyenv, expression));
}

/* Ends the time slice and starts the instruction again, if the thread is ahead of the others. */
static void add_pacing(const struct instruction *instruction, IRExpr **arguments)
{
    IRTemp answer = newIRTemp(out->tyenv, Ity_I64);
    IRDirty *ask = unsafeIRDirty_1_N(answer, 0, "must_yield", threads_must_yield, arguments);
    IRExpr *yield, *slice;

    addStmtToIRSB(out, IRStmt_Dirty(ask));
    yield = compute(IRExpr_Binop(Iop_CmpNE64, IRExpr_RdTmp(answer), constant(0)));
    slice = compute(IRExpr_Get(GUEST(host_EvC_COUNTER), Ity_I32));
    slice = compute(IRExpr_ITE(yield, IRExpr_Const(IRConst_U32(0)), slice));
    addStmtToIRSB(out, IRStmt_Put(GUEST(host_EvC_COUNTER), slice));
    addStmtToIRSB(out, IRStmt_Exit(yield, Ijk_Boring, IRConst_U64(instruction->pc), out->offsIP));
}

static void add_atomic(const struct instruction *instruction, IRStmt *statement)
{
    const IRCAS *cas = statement->Ist.CAS.details;
    UInt pair = instruction->encoding.opcode & ~1u;
    Bool exchanges = pair == 0x86 || pair == (MAP_0F | 0xb0) || cas->dataHi;
    UInt way = exchanges ? BY_EXCHANGE : pair == 0x00 ? BY_BLIND_ADDITION : BY_ARITHMETIC;
    IRExpr *arithmetic = constant(way), *value = widen(cas->dataLo);
    IRExpr **report;

    add_pacing(instruction, mkIRExprVec_3(cas->addr, value, arithmetic));
    addStmtToIRSB(out, statement);
    report = mkIRExprVec_5(cas->addr, widen(cas->expdLo), widen(IRExpr_RdTmp(cas->oldLo)), value,
                           arithmetic);
    addStmtToIRSB(out,
                  IRStmt_Dirty(unsafeIRDirty_0_N(0, "did_atomic", threads_did_atomic, report)));
    segment_add_access(ACCESS_MODIFY, cas->addr, size_of(cas->dataLo) * (cas->dataHi ? 2 : 1));
}

/* A rep instruction first leaves if its count is zero. repe and repne go round by a second exit. */
static void before_rep_exit(const struct instruction *instruction, IRExpr *guard)
{
    UInt length = instruction->next - instruction->pc;

    if (instruction->exits == 0) {
        segment_finish(BLOCK_REP_END, NULL, guard);
        segment_add_instruction(instruction->pc, length);
        return;
    }
    segment_finish(BLOCK_REP_PASS, NULL, NULL);
    segment_add_instruction(instruction->pc, length);
}

static void before_exit(const struct instruction *instruction, const IRStmt *exit)
{
    IRExpr *guard = exit->Ist.Exit.guard;
    Bool is_jcc = (instruction->encoding.opcode & ~15u) == 0x70 ||
                  (instruction->encoding.opcode & ~15u) == (MAP_0F | 0x80);

    if (exit->Ist.Exit.jk == Ijk_EmWarn) {
        segment_finish(BLOCK_X86, NULL, NULL);
    } else if (exit->Ist.Exit.jk != Ijk_Boring || instruction->is_atomic) {
        /* A fault, or another try at an atomic: either way the instruction has not run. */
    } else if (instruction->is_rep) {
        before_rep_exit(instruction, guard);
    } else {
        /* Valgrind turns the odd conditions round, and leaves when they are not taken. */
        if (is_jcc && instruction->encoding.opcode & 1)
            guard = compute(IRExpr_Unop(Iop_Not1, guard));
        segment_finish(BLOCK_X86, widen(guard), NULL);
    }
}

static void note_accesses(const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_WrTmp: {
        const IRExpr *value = statement->Ist.WrTmp.data;

        if (value->tag == Iex_Load)
            segment_add_access(ACCESS_LOAD, value->Iex.Load.addr, size_of(value));
        break;
    }
    case Ist_Store:
        segment_add_access(ACCESS_STORE, statement->Ist.Store.addr,
                           size_of(statement->Ist.Store.data));
        break;
    /* A masked access reaches the cache whatever its mask. */
    case Ist_LoadG: {
        const IRLoadG *load = statement->Ist.LoadG.details;
        IRType widened, loaded;

        typeOfIRLoadGOp(load->cvt, &widened, &loaded);
        segment_add_access(ACCESS_LOAD, load->addr, sizeofIRType(loaded));
        break;
    }
    case Ist_StoreG:
        segment_add_access(ACCESS_STORE, statement->Ist.StoreG.details->addr,
                           size_of(statement->Ist.StoreG.details->data));
        break;
    case Ist_Dirty: {
        const IRDirty *call = statement->Ist.Dirty.details;

        if (call->mFx != Ifx_None)
            segment_add_access(call->mFx == Ifx_Read ? ACCESS_LOAD : ACCESS_STORE, call->mAddr,
                               call->mSize);
        break;
    }
    default:
        break;
    }
}

/* Each lane chooses its address and then loads. One that is off is overwritten by the next. */
static void note_lane(struct gather *gather, const IRExpr *value)
{
    IRExpr *place;

    if (value->tag == Iex_ITE)
        gather->lane_is_on = value->Iex.ITE.cond;
    if (value->tag != Iex_Load)
        return;
    tl_assert(gather->lane_is_on && gather->lanes < MOST_LANES);
    if (!gather->lanes++)
        gather->lanes_on = constant(0);
    gather->lane_size = size_of(value);
    place = compute(IRExpr_Binop(Iop_Mul64, gather->lanes_on, constant(sizeof *gathered)));
    place = compute(IRExpr_Binop(Iop_Add64, place, constant((Addr)gathered)));
    addStmtToIRSB(out, IRStmt_Store(Iend_LE, place, value->Iex.Load.addr));
    gather->lanes_on =
        compute(IRExpr_Binop(Iop_Add64, gather->lanes_on, widen(gather->lane_is_on)));
}

/* A block's accesses are fixed, so there is a block for each number of lanes, and one is run. */
static void finish_gather(const struct instruction *instruction)
{
    const struct gather *gather = &instruction->gather;
    IRExpr *addresses[MOST_LANES];

    if (!gather->lanes)
        return;
    for (UInt i = 0; i < gather->lanes; i++)
        addresses[i] = compute(IRExpr_Load(Iend_LE, Ity_I64, constant((Addr)&gathered[i])));
    for (UInt count = 0; count <= gather->lanes; count++) {
        segment_add_instruction(instruction->pc, instruction->next - instruction->pc);
        for (UInt i = 0; i < count; i++)
            segment_add_access(ACCESS_LOAD, addresses[i], gather->lane_size);
        segment_finish(BLOCK_X86, NULL,
                       compute(IRExpr_Binop(Iop_CmpEQ64, gather->lanes_on, constant(count))));
    }
}

static void add_statement(struct instruction *instruction, IRStmt *statement)
{
    if (statement->tag == Ist_CAS) {
        add_atomic(instruction, statement);
        return;
    }
    if (statement->tag == Ist_Put)
        exceptions_note_result(&instruction->encoding, statement->Ist.Put.data);
    if (statement->tag == Ist_WrTmp)
        segment_follow_arithmetic(statement->Ist.WrTmp.tmp, statement->Ist.WrTmp.data);
    if (statement->tag == Ist_Exit) {
        before_exit(instruction, statement);
        instruction->exits++;
    } else if (instruction->is_gather && statement->tag == Ist_WrTmp) {
        note_lane(&instruction->gather, statement->Ist.WrTmp.data);
    } else if (!instruction->is_atomic) {
        note_accesses(statement);
    }
    addStmtToIRSB(out, statement);
}

/* An atomic, a gather or a rep instruction is a block to itself. */
static void start_instruction(struct instruction *instruction, const IRSB *in, Int mark)
{
    Bool follows_atomic = instruction->is_atomic;

    finish_gather(instruction);
    *instruction = read_instruction(in, mark);
    if (follows_atomic || instruction->is_atomic || instruction->is_gather || instruction->is_rep)
        segment_finish(BLOCK_X86, NULL, NULL);
    if (!instruction->is_gather)
        segment_add_instruction(instruction->pc, instruction->next - instruction->pc);
    add_prefetch(instruction);
}

static void add_call(const HChar *name, void *function, IRExpr **arguments)
{
    addStmtToIRSB(out, IRStmt_Dirty(unsafeIRDirty_0_N(0, name, function, arguments)));
}

/* Allocators and runtimes take other paths if they find Valgrind. The answer "no" is in place. */
static void hide_valgrind(Addr next)
{
    IRExpr *request = compute(IRExpr_Load(Iend_LE, Ity_I64, get_word(GUEST(guest_RAX))));
    IRExpr *asks =
        compute(IRExpr_Binop(Iop_CmpEQ64, request, constant(VG_USERREQ__RUNNING_ON_VALGRIND)));

    emit(IRStmt_Exit(asks, Ijk_Boring, IRConst_U64(next), out->offsIP));
}

static void finish(const struct instruction *last, const IRSB *in)
{
    finish_gather(last);
    if (last->is_rep && in->jumpkind == Ijk_Boring) {
        segment_finish(last->exits == 1 ? BLOCK_REP_PASS : BLOCK_REP_END, NULL, NULL);
        return;
    }
    if (in->next->tag != Iex_Const || last->encoding.opcode == 0xff)
        segment_add_access(ACCESS_TARGET, in->next, 0);
    segment_finish(BLOCK_X86, NULL, NULL);
    if (in->jumpkind == Ijk_Yield)
        add_call("spin", threads_spin, mkIRExprVec_0());
    if (in->jumpkind == Ijk_NoDecode)
        add_call("undecoded", undecoded_check, mkIRExprVec_1(in->next));
    if (in->jumpkind == Ijk_ClientReq)
        hide_valgrind(last->next);
}

IRSB *instrument(IRSB *in)
{
    struct instruction instruction = { 0 };
    Int i = 0;

    out = deepCopyIRSBExceptStmts(in);
    for (; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++)
        addStmtToIRSB(out, in->stmts[i]);
    segment_start(out, in->tyenv->types_used);
    for (; i < in->stmts_used; i++) {
        IRStmt *statement = in->stmts[i];

        if (statement->tag != Ist_IMark) {
            add_statement(&instruction, statement);
            continue;
        }
        addStmtToIRSB(out, statement);
        if (statement->Ist.IMark.len > 0)
            start_instruction(&instruction, in, i);
    }
    finish(&instruction, in);
    exceptions_keep_results(out);
    return out;
}
