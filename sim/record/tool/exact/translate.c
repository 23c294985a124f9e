/*
 * Stands before Valgrind's decoder, and takes from it the instructions that it would not run as a
 * processor does. They become ordinary statements, so they are recorded like any others.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/exact/translate.h"

/* What Valgrind's decoder returns. Its headers for tools leave this out. */
struct decoded {
    UInt length;
    enum { BLOCK_ENDS = 0x10, BLOCK_GOES_ON } then;
    enum { NO_HINT = 0x20 } hint;
    IRJumpKind jump;
};

enum { FXRSTOR = 1, LDMXCSR = 2, XRSTOR = 5 };

/* Valgrind has a fixed room to translate a block in, which two dozen gathers overflow. */
enum { MOST_VECTOR_STATEMENTS = 300 };

/* NOLINTBEGIN(bugprone-reserved-identifier) */
struct decoded __real_disInstr_AMD64(IRSB *block, const UChar *code, Long offset, Addr pc,
                                     VexArch architecture, const VexArchInfo *host,
                                     const VexAbiInfo *abi, VexEndness order, Bool complains);
__typeof__(__real_disInstr_AMD64) __wrap_disInstr_AMD64;
/* NOLINTEND(bugprone-reserved-identifier) */

/* The optimiser would reuse, after one of these, a result that was rounded before it. */
static Bool changes_sse_modes(const struct encoding *encoding)
{
    return encoding->opcode == STATE_GROUP && encoding_has_memory(encoding) &&
           (1 << FXRSTOR | 1 << LDMXCSR | 1 << XRSTOR) >> encoding_extension(encoding) & 1;
}

/* hlt, cli, sti, ins, outs, clts, invd, wbinvd, moves of control registers, wrmsr and rdmsr. */
static Bool is_privileged(UInt opcode)
{
    return opcode == 0xf4 || (opcode & ~1u) == 0xfa || (opcode & ~3u) == 0x6c ||
           opcode == (MAP_0F | 0x06) || (opcode & ~1u) == (MAP_0F | 0x08) ||
           (opcode & ~3u) == (MAP_0F | 0x20) || (opcode & ~2u) == (MAP_0F | 0x30);
}

static struct decoded end_block(struct decoded decoded, IRJumpKind jump)
{
    decoded.then = BLOCK_ENDS;
    decoded.jump = jump;
    return decoded;
}

/* The length is 0 if the instruction is left to Valgrind. */
static struct decoded translate(const struct encoding *encoding)
{
    struct decoded decoded = { 0, BLOCK_GOES_ON, NO_HINT, Ijk_INVALID };
    Addr next = 0;

    if (encoding->is_locked)
        return decoded;
    if ((decoded.length = perf_translate(encoding))) {
        emit(IRStmt_Put(GUEST(guest_RIP), constant(encoding->pc + decoded.length)));
        return end_block(decoded, Ijk_InvalICache); /* of no code: it only leaves the block */
    }
    if (!(decoded.length = host_code_translate(encoding)) &&
        !(decoded.length = integers_translate(encoding)) &&
        !(decoded.length = sse4a_translate(encoding)) &&
        !(decoded.length = strings_translate(encoding, &next)))
        return decoded;
    emit(IRStmt_Put(GUEST(guest_RIP), constant(next ? next : encoding->pc + decoded.length)));
    return next ? end_block(decoded, Ijk_Boring) : decoded;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
struct decoded __wrap_disInstr_AMD64(IRSB *block, const UChar *code, Long offset, Addr pc,
                                     VexArch architecture, const VexArchInfo *host,
                                     const VexAbiInfo *abi, VexEndness order, Bool complains)
{
    struct encoding encoding = encoding_read(pc);
    Int first = block->stmts_used;
    struct decoded decoded;

    (void)complains;
    emit_into(block);
    decoded = translate(&encoding);
    if (!decoded.length) {
        decoded =
            __real_disInstr_AMD64(block, code, offset, pc, architecture, host, abi, order, False);
        for (Int i = first; i < block->stmts_used; i++)
            float_state_amend(&block->stmts[i]);
    }
    if (!decoded.length && !encoding.is_vex && is_privileged(encoding.opcode))
        return end_block(decoded, Ijk_SigSEGV);
    if (decoded.then == BLOCK_GOES_ON &&
        (changes_sse_modes(&encoding) ||
         (encoding.is_vex && block->stmts_used > MOST_VECTOR_STATEMENTS)))
        return end_block(decoded, Ijk_Boring);
    return decoded;
}
