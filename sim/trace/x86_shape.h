/* How many macro-ops an instruction takes, and of what class. */
#ifndef PMUSIM_TRACE_X86_SHAPE_H
#define PMUSIM_TRACE_X86_SHAPE_H

#include "trace/op_class.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdint.h>

enum idiom {
    IDIOM_NONE,
    IDIOM_COPY,        /* with a memory operand, it is a plain load or store */
    IDIOM_BROADCAST,   /* each half of a 256-bit one loads the element for itself */
    IDIOM_ZERO,        /* of a register with itself: gives zero, and needs no pipe */
    IDIOM_INDEPENDENT, /* of a register with itself: does not wait for that register */
    IDIOM_MASKED,      /* the shape is that of its store; its load is one op */
    IDIOM_NOP,         /* its operands mean nothing */
};

/* The first `chain` ops each wait for the one before. Fillers only take up room. */
struct shape {
    uint8_t first, rest, filler; /* enum op_class */
    uint8_t chain, count;
    uint8_t idiom;
};

/* Which rule each mnemonic follows, without and with an immediate, plus one; 0 until it is met. */
struct shape_cache {
    uint8_t rules[ZYDIS_MNEMONIC_MAX_VALUE + 1][2];
};

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint16_t unit; /* OP_SSE, OP_MMX, OP_X87 or 0 */
    bool is_double, has_memory;
};

struct shape shape_of(struct shape_cache *cache, const struct decoded *decoded);
bool jaguar_has(ZydisISAExt extension);

#endif
