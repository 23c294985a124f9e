/* The encodings that the native reader and writer share. */
#ifndef PMUSIM_FORMATS_NATIVE_CODING_H
#define PMUSIM_FORMATS_NATIVE_CODING_H

#include "base/bits.h"
#include "formats/native/format.h"
#include "trace/byte_queue.h"
#include "trace/trace.h"

#include <string.h>
#include <zlib.h>

_Static_assert(OP_LOAD == 1 << 4 && OP_TAKEN == 1 << 10 && OP_DOUBLE == 1 << 14 &&
                   BRANCH_RETURN == 6 && DIRECTIVE_GPU == 12 && TRACE_ACCESSES == 1 << 6,
               "native traces hold these numbers: add new ones at the end");

enum { NUMBER_MAX_BYTES = 9, BLOCK_MAX_ACCESSES = 1024, DIRECTIVE_NUMBERS = 5 };

/* From enum trace_feature to the end record's bits, and back: there, one bit marks a lack. */
static inline uint32_t stored_features(unsigned features)
{
    return features ^ TRACE_ACCESSES;
}

/* More than one token can call for, so that neither side checks its bounds number by number. */
static inline size_t token_max_bytes(size_t most_slots)
{
    return (most_slots + DIRECTIVE_NUMBERS) * NUMBER_MAX_BYTES;
}

/* The instructions that start in a run of the block. */
static inline unsigned instructions_of_run(const struct native_block *block, unsigned flag)
{
    struct native_op op;

    if (block->kind != BLOCK_OP)
        return block->kind == BLOCK_X86 ? block->instruction_count : !flag;
    memcpy(&op, block_code(block), sizeof op);
    return !(op.flags & OP_NOT_FIRST);
}

/* With the record's place in the file, so that one which was lost or moved is noticed. */
static inline uint32_t native_record_check(const struct native_record *record, uint64_t offset)
{
    uLong check = crc32(0, (const Bytef *)record, offsetof(struct native_record, check));

    return (uint32_t)crc32(check, (const Bytef *)&offset, sizeof offset);
}

/* The zero bits at the bottom of a number's first byte count the bytes that follow it. */
static inline uint8_t *put_number(uint8_t *bytes, uint64_t number)
{
    unsigned extra;

    if (number < 0x80) {
        *bytes = (uint8_t)(2 * number + 1);
        return bytes + 1;
    }
    extra = (63 - (unsigned)__builtin_clzll(number)) / 7;
    if (UNLIKELY(extra >= 8)) {
        bytes[0] = 0;
        memcpy(bytes + 1, &number, sizeof number);
        return bytes + NUMBER_MAX_BYTES;
    }
    number = (2 * number + 1) << extra;
    memcpy(bytes, &number, sizeof number);
    return bytes + extra + 1;
}

/* Looks at NUMBER_MAX_BYTES, whatever the number's size. Returns that size. */
static inline size_t get_number(const uint8_t *bytes, uint64_t *number)
{
#define MASK(size) ((UINT64_C(1) << 7 * (size)) - 1)
    static const uint64_t masks[] = { 0,       MASK(1), MASK(2), MASK(3), MASK(4),
                                      MASK(5), MASK(6), MASK(7), MASK(8) };
#undef MASK
    uint64_t word;
    size_t size;

    memcpy(&word, bytes, sizeof word);
    if (UNLIKELY(!(uint8_t)word)) {
        memcpy(number, bytes + 1, sizeof *number);
        return NUMBER_MAX_BYTES;
    }
    size = lowest_bit(word) + 1;
    *number = word >> size & masks[size];
    return size;
}

#endif
