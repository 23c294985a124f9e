/* Zydis reads the bytes. No other file knows its types. */
#include "x86/decoder.h"

#include <Zydis/Zydis.h>
#include <string.h>

_Static_assert(ZYDIS_MAX_OPERAND_COUNT <= X86_MAX_OPERANDS, "every operand has a place");
_Static_assert((int)ZYDIS_MNEMONIC_MAX_VALUE < X86_MNEMONICS, "every mnemonic has a number");

static enum x86_string string_with_opcode(uint8_t opcode)
{
    enum { ELEMENT_SIZE_BIT = 1 };

    switch (opcode & ~ELEMENT_SIZE_BIT) {
    case 0xa4:
        return X86_MOVS;
    case 0xa6:
        return X86_CMPS;
    case 0xaa:
        return X86_STOS;
    case 0xac:
        return X86_LODS;
    case 0xae:
        return X86_SCAS;
    default:
        return X86_NO_STRING;
    }
}

/* A string instruction ends with its opcode. */
enum x86_string x86_string_of(const uint8_t *bytes, size_t length)
{
    return length ? string_with_opcode(bytes[length - 1]) : X86_NO_STRING;
}

static struct x86_register numbered(enum x86_register_file file, ZydisRegister name)
{
    return (struct x86_register){ (uint8_t)file, (uint8_t)ZydisRegisterGetId(name) };
}

static struct x86_register register_named(ZydisRegister name)
{
    if (name == ZYDIS_REGISTER_NONE)
        return (struct x86_register){ X86_NO_REGISTER, 0 };
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
        return numbered(X86_GENERAL,
                        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name));
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return numbered(X86_GENERAL, name);
    case ZYDIS_REGCLASS_X87:
        return numbered(X86_X87, name);
    case ZYDIS_REGCLASS_MMX:
        return numbered(X86_MMX, name);
    case ZYDIS_REGCLASS_XMM:
        return numbered(X86_XMM, name);
    case ZYDIS_REGCLASS_YMM:
        return numbered(X86_YMM, name);
    case ZYDIS_REGCLASS_ZMM:
        return numbered(X86_ZMM, name);
    case ZYDIS_REGCLASS_MASK:
        return numbered(X86_MASK, name);
    default:
        return (struct x86_register){ name == ZYDIS_REGISTER_X87STATUS ? X86_X87_STATUS
                                                                       : X86_OTHER_REGISTER,
                                      0 };
    }
}

static bool merges(const ZydisDecodedOperand *operand)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);

    return operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE || class == ZYDIS_REGCLASS_GPR8 ||
           class == ZYDIS_REGCLASS_GPR16 || (class == ZYDIS_REGCLASS_XMM && operand->size < 128);
}

static void take_operand(struct x86_operand *operand, const ZydisDecodedOperand *zydis)
{
    operand->reads = zydis->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    operand->writes = zydis->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    operand->is_hidden = zydis->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    operand->bits = zydis->size;
    if (zydis->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        operand->kind = X86_REGISTER;
        operand->reg = register_named(zydis->reg.value);
        operand->merges = merges(zydis);
    } else if (zydis->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        operand->kind = zydis->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? X86_ADDRESS : X86_MEMORY;
        operand->base = register_named(zydis->mem.base);
        operand->index = register_named(zydis->mem.index);
        operand->scale = zydis->mem.scale;
        operand->has_displacement = zydis->mem.disp.value != 0;
        operand->encodes_displacement = zydis->mem.disp.has_displacement;
        operand->is_from_pc = zydis->mem.base == ZYDIS_REGISTER_RIP;
    }
}

static void take_operands(struct x86_instruction *instruction, const ZydisDecodedInstruction *zydis,
                          const ZydisDecodedOperand *operands)
{
    instruction->operand_count = zydis->operand_count;
    instruction->named_operand_count = zydis->operand_count_visible;
    for (unsigned i = 0; i < zydis->operand_count; i++) {
        struct x86_operand *operand = &instruction->operands[i];
        enum x86_register_file file;

        take_operand(operand, &operands[i]);
        file = operand->reg.file;
        instruction->has_memory |= operand->kind == X86_MEMORY;
        instruction->is_double |= operands[i].element_type == ZYDIS_ELEMENT_TYPE_FLOAT64;
        if (file == X86_XMM || file == X86_YMM || file == X86_ZMM)
            instruction->unit = OP_SSE;
        else if (file == X86_MMX && !instruction->unit)
            instruction->unit = OP_MMX;
    }
    if (zydis->meta.isa_ext == ZYDIS_ISA_EXT_X87 || zydis->meta.category == ZYDIS_CATEGORY_X87_ALU)
        instruction->unit = OP_X87;
}

static ZydisRegister register_in(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value : ZYDIS_REGISTER_NONE;
}

static void take_form(struct x86_instruction *instruction, const ZydisDecodedInstruction *zydis,
                      const ZydisDecodedOperand *operands)
{
    unsigned count = zydis->operand_count_visible;
    ZydisRegister last = count ? register_in(&operands[count - 1]) : ZYDIS_REGISTER_NONE;

    instruction->form = zydis->raw.imm[0].size      ? X86_WITH_IMMEDIATE
                        : last == ZYDIS_REGISTER_CL ? X86_BY_CL
                                                    : X86_PLAIN;
    instruction->is_with_itself = count >= 2 && last && last == register_in(&operands[count - 2]);
    if (zydis->meta.category == ZYDIS_CATEGORY_STRINGOP)
        instruction->string = string_with_opcode(zydis->opcode);
}

static uint8_t flags_among(ZydisAccessedFlagsMask flags)
{
    const ZydisAccessedFlagsMask others =
        ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;

    return (flags & ZYDIS_CPUFLAG_CF ? X86_CARRY : 0) | (flags & others ? X86_OTHER_FLAGS : 0);
}

static void take_flags(struct x86_instruction *instruction, const ZydisAccessedFlags *flags)
{
    instruction->reads_flags = flags_among(flags->tested);
    instruction->writes_flags =
        flags_among(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
}

static int8_t x87_pushes(ZydisMnemonic mnemonic, const char *name)
{
    const char *end = name + strlen(name);

    switch (mnemonic) {
    case ZYDIS_MNEMONIC_FLDCW:
    case ZYDIS_MNEMONIC_FLDENV:
    case ZYDIS_MNEMONIC_FNOP:
        return 0;
    case ZYDIS_MNEMONIC_FILD:
    case ZYDIS_MNEMONIC_FBLD:
    case ZYDIS_MNEMONIC_FDECSTP:
    case ZYDIS_MNEMONIC_FPTAN:
    case ZYDIS_MNEMONIC_FSINCOS:
    case ZYDIS_MNEMONIC_FXTRACT:
        return 1;
    case ZYDIS_MNEMONIC_FPATAN:
    case ZYDIS_MNEMONIC_FYL2X:
    case ZYDIS_MNEMONIC_FYL2XP1:
        return -1;
    default: /* the names spell the rest: fld1, faddp, fcompp */
        if (!strncmp(name, "fld", strlen("fld")))
            return 1;
        return (int8_t)(end[-1] != 'p' ? 0 : end[-2] == 'p' ? -2 : -1);
    }
}

static void take_branch(struct x86_instruction *instruction, ZydisInstructionCategory category,
                        const ZydisDecodedOperand *target)
{
    bool direct = target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && target->imm.is_relative;

    switch (category) {
    case ZYDIS_CATEGORY_COND_BR:
        instruction->branch = BRANCH_CONDITIONAL;
        break;
    case ZYDIS_CATEGORY_UNCOND_BR:
        instruction->branch = direct ? BRANCH_JUMP : BRANCH_INDIRECT;
        break;
    case ZYDIS_CATEGORY_CALL:
        instruction->branch = direct ? BRANCH_CALL : BRANCH_INDIRECT_CALL;
        break;
    case ZYDIS_CATEGORY_RET:
        instruction->branch = BRANCH_RETURN;
        break;
    default:
        return;
    }
    if (direct)
        instruction->target =
            instruction->traced.pc + instruction->traced.length + target->imm.value.u;
}

/* Zydis has no field for these, but the names spell them: prefetchnta, prefetcht2, movntdq. */
static void take_cache_hints(struct x86_instruction *instruction)
{
    const char *name = instruction->name;

    if (!strncmp(name, "prefetch", strlen("prefetch"))) {
        const char *hint = name + strlen("prefetch");

        instruction->prefetch_flags = *hint == 'n'   ? OP_NON_TEMPORAL
                                      : *hint == 'w' ? OP_FOR_WRITE
                                                     : 0;
        instruction->prefetch_level = *hint == 't' ? (uint8_t)(hint[1] - '0') : 0;
    }
    instruction->is_streaming = strstr(name, "movnt");
}

static uint8_t packed_element_bytes(const char *name)
{
    const char *suffix = name + strlen(name) - 2;

    return !strcmp(suffix, "ps") ? sizeof(float) : !strcmp(suffix, "pd") ? sizeof(double) : 0;
}

static void take_instruction(struct x86_instruction *instruction,
                             const ZydisDecodedInstruction *zydis,
                             const ZydisDecodedOperand *operands)
{
    ZydisInstructionCategory category = zydis->meta.category;

    instruction->name = ZydisMnemonicGetString(zydis->mnemonic);
    instruction->extension = ZydisISAExtGetString(zydis->meta.isa_ext);
    instruction->mnemonic = (uint16_t)zydis->mnemonic;
    instruction->operand_bits = zydis->operand_width;
    instruction->vector_bits = zydis->avx.vector_length;
    instruction->is_vex = zydis->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
    instruction->is_evex = zydis->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    instruction->immediate_bits = zydis->raw.imm[0].size;
    instruction->is_locked =
        zydis->attributes & ZYDIS_ATTRIB_HAS_LOCK || zydis->mnemonic == ZYDIS_MNEMONIC_XCHG;
    instruction->pushes_or_pops = category == ZYDIS_CATEGORY_PUSH ||
                                  category == ZYDIS_CATEGORY_POP ||
                                  category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET;
    take_operands(instruction, zydis, operands);
    take_form(instruction, zydis, operands);
    take_branch(instruction, category, &operands[0]);
    if (zydis->cpu_flags)
        take_flags(instruction, zydis->cpu_flags);
    if (instruction->has_memory)
        take_cache_hints(instruction);
    if (instruction->unit == OP_SSE)
        instruction->packed_element_bytes = packed_element_bytes(instruction->name);
    if (instruction->unit == OP_X87)
        instruction->x87_pushes = x87_pushes(zydis->mnemonic, instruction->name);
}

const char *x86_mnemonic_name(unsigned mnemonic)
{
    return mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE ? ZydisMnemonicGetString((ZydisMnemonic)mnemonic)
                                                : NULL;
}

bool x86_disassemble(const uint8_t *bytes, size_t length, uint64_t address, char *text, size_t room)
{
    static const ZydisFormatterProperty paddings[] = { ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                       ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                       ZYDIS_FORMATTER_PROP_IMM_PADDING };
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecodedInstruction zydis;
    ZydisFormatter formatter;
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (size_t i = 0; i < sizeof paddings / sizeof *paddings; i++)
        ZydisFormatterSetProperty(&formatter, paddings[i], ZYDIS_PADDING_DISABLED);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, length, &zydis, operands)) &&
           ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &zydis, operands,
                                                        zydis.operand_count_visible, text, room,
                                                        address, NULL));
}

void x86_decode(enum x86_mode mode, const struct x86_traced *traced,
                struct x86_instruction *instruction)
{
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecodedInstruction zydis;
    ZydisDecoder decoder;

    if (mode == X86_32_BIT)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    *instruction = (struct x86_instruction){ .traced = *traced };
    operands[0].type = ZYDIS_OPERAND_TYPE_UNUSED;
    if (ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, traced->bytes, traced->length, &zydis, operands)) &&
        zydis.length == traced->length)
        take_instruction(instruction, &zydis, operands);
}
