/* From an instruction's bytes to what it does. */
#ifndef PMUSIM_X86_DECODER_H
#define PMUSIM_X86_DECODER_H

#include "x86/instruction.h"

enum x86_mode { X86_64_BIT, X86_32_BIT };

void x86_decode(enum x86_mode mode, const struct x86_traced *traced,
                struct x86_instruction *instruction);

/* 64-bit code at that address, in AT&T's syntax. False if the bytes are no instruction. */
bool x86_disassemble(const uint8_t *bytes, size_t length, uint64_t address, char *text,
                     size_t room);

/* NULL past the last. */
const char *x86_mnemonic_name(unsigned mnemonic);

/* Of bytes that are known to be a string instruction. It is far quicker than decoding them. */
enum x86_string x86_string_of(const uint8_t *bytes, size_t length);

#endif
