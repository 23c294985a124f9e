/*
 * Latencies are those measured on silicon, and macro-op counts those of llvm-mca for btver2, as
 * nearly as the classes allow. The counts for x87, rep and system instructions are assumed.
 */
#include "trace/x86_shape.h"

#include "base/bits.h"
#include "trace/op.h"

#include <string.h>

/* clang-format off */
#define SHAPE(first, rest, filler, chain, count, idiom) \
    { CLASS_##first, CLASS_##rest, CLASS_##filler, chain, count, IDIOM_##idiom }
#define ONE(class) SHAPE(class, class, class, 1, 1, NONE)
#define MANY(first, rest, chain, count) SHAPE(first, rest, rest, chain, count, NONE)
#define IDIOM(class, idiom) SHAPE(class, class, class, 1, 1, idiom)

/*
 * The first match wins. AVX mnemonics match without their v, * matches any ending, and # asks for
 * the form with an immediate operand.
 */
static const struct rule {
    const char *mnemonics;
    struct shape shape;
} rules[] = {
    { "nop endbr* fnop fwait",                            IDIOM(NONE, NOP) },
    { "prefetch*",                                        ONE(NONE) },
    { "mov movnti push pop",                              IDIOM(ALU, COPY) },
    { "xor sub",                                          IDIOM(ALU, ZERO) },
    { "sbb cmp",                                          IDIOM(ALU, INDEPENDENT) },
    { "imul mul mulx",                                    ONE(MUL) },
    { "div idiv",                                         MANY(DIV, NONE, 1, 2) },
    { "bsf",                                              MANY(ALU, ALU, 4, 7) },
    { "bsr",                                              MANY(ALU, ALU, 4, 8) },
    { "tzcnt blsi blsr blsmsk btc btr bts",               MANY(ALU, ALU, 2, 2) },
    { "pdep pext",                                        ONE(BITSCAN) },
    { "shld shrd",                                        MANY(ALU, ALU, 3, 6) },
    { "xchg leave",                                       MANY(ALU, ALU, 1, 2) },
    { "xadd",                                             MANY(ALU, ALU, 2, 3) },
    { "cmpxchg8b",                                        MANY(ALU, NONE, 1, 18) },
    { "cmpxchg16b",                                       MANY(ALU, NONE, 1, 28) },
    { "cmpxchg",                                          MANY(ALU, NONE, 1, 5) },
    { "crc32",                                            MANY(ALU, ALU, 3, 3) },
    { "lfence",                                           ONE(LFENCE) },
    { "mfence sfence",                                    ONE(FENCE) },
    { "pause",                                            ONE(PAUSE) },
    { "cpuid",                                            ONE(CPUID) },
    { "syscall sysenter int int3",                        ONE(SYSCALL) },
    { "rdtsc* rdrand rdseed xgetbv xsave* xrstor* fxsave* fxrstor* clflush* enter "
      "fsin* fcos fptan fpatan f2xm1 fyl2x* fscale fprem* fxtract fbld fbstp "
      "fnstenv fldenv fnsave frstor fninit",              ONE(MICROCODE) },

    { "zeroupper",                                        MANY(NONE, NONE, 1, 37) },
    { "zeroall",                                          MANY(NONE, NONE, 1, 73) },
    { "movmsk* pmovmskb pextr* extractps comis* ucomis* ptest testp* fnstsw",
                                                          ONE(TO_INT) },
    { "maskmovps",                                        SHAPE(FSTORE, VEC, VEC, 1, 19, MASKED) },
    { "maskmovpd",                                        SHAPE(FSTORE, VEC, VEC, 1, 10, MASKED) },
    { "maskmovdqu",                                       MANY(FSTORE, VEC, 1, 63) },
    { "movlp* movhp* movlhps movhlps movddup pinsr*",     ONE(SHUFFLE) },
    { "broadcasts* pbroadcast*",                          IDIOM(VEC, BROADCAST) },
    { "mov* lddqu broadcast* extractf128 extracti128 fld fst fstp",
                                                          IDIOM(VEC, COPY) },
    { "pxor xorp* pandn andnp* psub* pcmpgt*",            IDIOM(VEC, ZERO) },
    { "pcmpeq*",                                          IDIOM(VEC, INDEPENDENT) },
    { "permilps# permilpd#",                              ONE(SHUFFLE) },
    { "pshufb permilp*",                                  MANY(SHUFFLE, VEC, 3, 3) },
    { "pblendvb blendvp*",                                MANY(VEC, VEC, 3, 3) },
    { "shufp* unpck* pshufd punpck* pack* palignr pslldq psrldq insertps pmovsx* pmovzx* "
      "phadd* phsub* psadbw",                             ONE(SHUFFLE) },
    { "psllw# pslld# psllq# psrlw# psrld# psrlq# psraw# psrad#",
                                                          ONE(VEC) },
    { "psll* psrl* psra*",                                ONE(SHUFFLE) },
    { "pmulld",                                           SHAPE(VECMUL, VECMUL, NONE, 2, 3, NONE) },
    { "mpsadbw",                                          MANY(VEC, VECMUL, 3, 3) },
    { "pmul* pmadd* phminposuw",                          ONE(VECMUL) },
    { "pcmpistr*",                                        MANY(TO_INT, VECMUL, 3, 3) },
    { "pcmpestr*",                                        MANY(TO_INT, VECMUL, 6, 9) },
    { "aesenc* aesdec*",                                  MANY(CRYPTO, NONE, 1, 2) },
    { "aes* pclmul*",                                     ONE(VECMUL) },
    { "sha1* sha256*",                                    ONE(CRYPTO) },
    { "addp* adds* subp* subs* fadd* fsub* fiadd fisub*", ONE(FADD) },
    { "hadd* hsub*",                                      ONE(FHADD) },
    { "cmpp* cmpss cmpsd min* max* fcom* fucom* ficom* ftst fcmov*",
                                                          ONE(FCMP) },
    { "mulp* muls* rcp* rsqrt* fmul* fimul",              ONE(FMUL) },
    { "fmadd* fmsub* fnmadd* fnmsub*",                    MANY(FMUL, FADD, 2, 2) },
    { "dpps",                                             MANY(FMUL, FADD, 4, 4) },
    { "dppd",                                             MANY(FMUL, FADD, 3, 3) },
    { "divss",                                            ONE(FDIVSS) },
    { "sqrtss",                                           ONE(FSQRTSS) },
    { "divp* divs* fdiv* fidiv*",                         ONE(FDIV) },
    { "sqrt* fsqrt",                                      ONE(FSQRT) },
    { "cvtss2si cvtsd2si cvttss2si cvttsd2si",            MANY(FCVT, TO_INT, 2, 2) },
    { "cvtss2sd cvtsd2ss",                                MANY(FCVT, FCVT, 2, 2) },
    { "cvt* round* frndint fild fist*",                   ONE(FCVT) },
    { "*",                                                ONE(ALU) },
};
/* clang-format on */

static bool matches(const char *patterns, const char *name, bool has_immediate)
{
    while (*patterns) {
        size_t length = strcspn(patterns, " *#");
        char mark = patterns[length];

        if (!strncmp(patterns, name, length) && (mark == '*' || !name[length]) &&
            (mark != '#' || has_immediate))
            return true;
        patterns += length + strspn(patterns + length, " *#");
    }
    return false;
}

static struct shape shape_by_name(struct shape_cache *cache, const ZydisDecodedInstruction *x86)
{
    bool has_immediate = x86->raw.imm[0].size > 0;
    uint8_t *rule = &cache->rules[x86->mnemonic][has_immediate];

    if (!*rule) {
        const char *name = ZydisMnemonicGetString(x86->mnemonic);

        while (!matches(rules[(*rule)++].mnemonics, name + (name[0] == 'v'), has_immediate))
            continue;
    }
    return rules[*rule - 1].shape;
}

static bool is_general(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operand->reg.value >= ZYDIS_REGISTER_AL && operand->reg.value <= ZYDIS_REGISTER_R15;
}

static bool is_slow_lea(const ZydisDecodedOperandMem *address)
{
    return address->index && (address->scale > 1 || (address->base && address->disp.value));
}

static uint8_t wide_class(uint8_t op_class)
{
    switch (op_class) {
    case CLASS_MUL:
        return CLASS_MUL64;
    case CLASS_DIV:
        return CLASS_DIV64;
    case CLASS_FMUL:
        return CLASS_FMUL64;
    case CLASS_FSQRT:
        return CLASS_FSQRT64;
    default:
        return op_class;
    }
}

static struct shape after_move_from_integer(uint8_t op_class)
{
    struct shape shape = MANY(FROM_INT, NONE, 2, 2);

    shape.rest = op_class == CLASS_ALU ? CLASS_VEC : op_class;
    return shape;
}

/* Moves between the integer and vector registers are slow, whatever they are called. */
static struct shape vector_shape(struct shape shape, const struct decoded *decoded)
{
    const ZydisDecodedOperand *target = &decoded->operands[0];
    bool stores = target->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                  target->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    bool from_general = false;

    for (unsigned i = 1; i < decoded->instruction.operand_count_visible; i++)
        from_general |= is_general(&decoded->operands[i]);
    if (from_general)
        return shape.idiom == IDIOM_COPY ? (struct shape)MANY(FROM_INT, NONE, 1, 2)
                                         : after_move_from_integer(shape.first);
    if (shape.idiom == IDIOM_COPY && is_general(target))
        return (struct shape)ONE(TO_INT);
    if (shape.idiom == IDIOM_MASKED && !stores)
        return (struct shape)ONE(VEC);
    if (stores &&
        (shape.first == CLASS_VEC || shape.first == CLASS_SHUFFLE || shape.first == CLASS_TO_INT))
        return (struct shape)ONE(FSTORE);
    if (decoded->has_memory && shape.idiom == IDIOM_COPY)
        return (struct shape)ONE(FMOVE);
    if (shape.first == CLASS_ALU)
        shape.first = shape.rest = shape.filler = CLASS_VEC;
    if (decoded->is_double || decoded->unit == OP_X87)
        shape.first = wide_class(shape.first);
    return shape;
}

static bool is_bit_test(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
           mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS;
}

/* A bit's number in a register may reach beyond the operand, so microcode finds its address. */
static struct shape bit_test_in_memory(struct shape shape, const struct decoded *decoded)
{
    bool writes = decoded->instruction.mnemonic != ZYDIS_MNEMONIC_BT;

    shape.count = (uint8_t)((writes ? 4 : 1) + (is_general(&decoded->operands[1]) ? 4 : 0));
    return shape;
}

struct shape shape_of(struct shape_cache *cache, const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const ZydisDecodedOperand *operands = decoded->operands;
    struct shape shape = shape_by_name(cache, instruction);

    if (decoded->unit)
        return vector_shape(shape, decoded);
    /* Two string instructions share their names with SSE ones, and movbe starts like them. */
    if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP || shape.first == CLASS_VEC)
        return (struct shape)ONE(ALU);
    if (instruction->mnemonic == ZYDIS_MNEMONIC_LEA && is_slow_lea(&operands[1].mem))
        return (struct shape)ONE(LEA);
    if ((instruction->mnemonic == ZYDIS_MNEMONIC_SHLD ||
         instruction->mnemonic == ZYDIS_MNEMONIC_SHRD) &&
        is_general(&operands[2])) /* the count is in cl */
        return (struct shape)MANY(ALU, ALU, 4, 7);
    if (instruction->mnemonic == ZYDIS_MNEMONIC_XCHG && decoded->has_memory)
        return (struct shape)ONE(NONE);
    if (is_bit_test(instruction->mnemonic) && decoded->has_memory)
        return bit_test_in_memory(shape, decoded);
    /* A load of 8 or 16 bits has to be merged into its register. */
    if (shape.idiom == IDIOM_COPY && decoded->has_memory &&
        !(is_general(&operands[0]) && operands[0].size < 32))
        return (struct shape)ONE(NONE);
    if (instruction->operand_width < 32 && shape.idiom == IDIOM_ZERO)
        shape.idiom = IDIOM_NONE;
    if (instruction->operand_width == 64)
        shape.first = wide_class(shape.first);
    return shape;
}

bool jaguar_has(ZydisISAExt extension)
{
    /* The CET and MPX instructions that programs use are nops on a processor without them. */
    return matches("BASE LONGMODE X87 MMX SSE* SSSE3 AVX AES AVXAES PCLMULQDQ F16C BMI1 LZCNT "
                   "MOVBE XSAVE XSAVEOPT RDTSCP PAUSE CLFSH MONITOR AMD3DNOW_PREFETCH CET MPX",
                   ZydisISAExtGetString(extension), false);
}
