/*
 * The layout of a native trace, as docs/native-format.md specifies it. The recording tool writes
 * blocks in this form too, so this header needs nothing but the compiler's own.
 */
#ifndef PMUSIM_FORMATS_NATIVE_FORMAT_H
#define PMUSIM_FORMATS_NATIVE_FORMAT_H

#include "base/native_magic.h"

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the structs here are the file's bytes");

enum {
    NATIVE_VERSION = 2,
    NATIVE_OLDEST_VERSION = 1,
    NATIVE_MAX_RECORD = 1 << 22, /* bytes, packed or unpacked */
    NATIVE_MAX_SLOTS = 1 << 16,  /* in one chunk */
};

struct native_file_header {
    char magic[12];
    uint32_t version;
};

enum native_record_kind {
    RECORD_DEFINITIONS = 1,
    RECORD_CHUNK,
    RECORD_END,
    RECORD_KERNEL_LOG,
    RECORD_OUTLINE, /* of the chunk that follows */
    RECORD_HEAP_LOG,
};

/* One zstd frame follows. */
struct native_record {
    uint32_t kind;
    uint32_t thread; /* of a chunk, an outline or a log */
    uint32_t packed_size;
    uint32_t check; /* see native_record_check() */
};

struct native_end {
    uint32_t features; /* see stored_features() */
    uint32_t thread_count;
};

enum native_entry_kind {
    ENTRY_BLOCK = 1,
    ENTRY_NAME,        /* text */
    ENTRY_MODULE,      /* struct native_module, the build id, the path */
    ENTRY_NOTICE,      /* text; if it tells of a gap, then the name of that too */
    ENTRY_FINGERPRINT, /* text */
    ENTRY_COMMAND,     /* text */
    ENTRY_CORE,        /* two 32-bit numbers: a thread and the core that it asks for */
    ENTRY_BARRIER,     /* 32-bit numbers: a name, then the member threads */
    ENTRY_EXIT_STATUS, /* a 32-bit number */
    ENTRY_STOP_SIGNAL, /* a 32-bit number */
    ENTRY_PROCESS,     /* struct native_process, the program's path */
    ENTRY_COPY,        /* struct native_copy */
    ENTRY_SYMBOL,      /* struct native_symbol, the name */
    ENTRY_MACHINE,     /* text */
    ENTRY_SIGNALS,     /* two 64-bit numbers: a thread, and its signals that were left out */
    ENTRY_ORIGIN,      /* 64-bit numbers: the return addresses of the calls behind an allocation */
    ENTRY_SIBLING, /* two 32-bit numbers: a thread, and one of its process; itself if it is new */
};

/* `size` bytes follow, then zeros up to a multiple of 8. Text includes its closing zero. */
struct native_entry {
    uint32_t kind;
    uint32_t size;
};

struct native_module {
    uint64_t start, end, bias;
};

struct native_process {
    uint32_t parent, thread;
    uint32_t exit_status; /* all ones if it is unknown */
};

/* A process's own copy of a module's variables, which lie from `original` on in the module. */
struct native_copy {
    uint64_t start, end, original;
};

struct native_symbol {
    uint64_t start, end;
};

/* All but the first program of a recording have their addresses moved into zones. */
enum { ZONE_BITS = 40, FIRST_ZONE = 1 << 7, ZONE_COUNT = 1 << 15 };

enum native_block_kind {
    BLOCK_X86,      /* instructions that run one after the other; only the last may branch */
    BLOCK_REP_PASS, /* one pass of a rep instruction */
    BLOCK_REP_END,  /* what a rep instruction does after its passes, however many */
    BLOCK_OP,       /* one op, spelt out */
};

/* Its accesses follow, then a length for each instruction, then the code. */
struct native_block {
    uint64_t pc;
    uint8_t kind;
    uint8_t instruction_count;
    uint16_t access_count;
    uint16_t slot_count; /* the values that each execution supplies */
    uint16_t code_size;
};

enum native_access_kind {
    ACCESS_LOAD = 1,
    ACCESS_STORE = 2,
    ACCESS_MODIFY = ACCESS_LOAD | ACCESS_STORE,
    ACCESS_PREFETCH = 4,
    ACCESS_TARGET = 8, /* not data: where the block's branch went */
};

enum { NO_SLOT = 0xffff };

/* The address is the slot's value plus the offset. Slots are first used in ascending order. */
struct native_access {
    uint64_t offset;
    uint16_t slot;
    uint16_t size;
    uint8_t instruction;
    uint8_t kind;
    uint16_t zero;
};

/* The code of a BLOCK_OP. The name of its class follows. */
struct native_op {
    uint16_t flags;
    uint8_t branch;
    uint8_t detail;
    uint8_t registers[8];
};

/* Its 16-bit tokens follow, then the numbers that they call for. */
struct native_chunk {
    uint32_t token_count;
    uint32_t block_count; /* of distinct blocks */
    uint32_t slot_count;  /* of those blocks together */
};

/* Numbers follow: for each directive, the instructions since the last one, and then its own. */
struct native_outline {
    uint32_t instructions, directives;
};

/* Any other token runs the chunk's block number token / 2 - 1; its low bit is the block's flag. */
enum { TOKEN_DIRECTIVE, TOKEN_NEW_BLOCK, TOKEN_FIRST_BLOCK, NATIVE_MAX_BLOCKS = 0x7fff };

static inline const struct native_access *block_accesses(const struct native_block *block)
{
    return (const struct native_access *)(block + 1);
}

static inline const uint8_t *block_lengths(const struct native_block *block)
{
    return (const uint8_t *)(block_accesses(block) + block->access_count);
}

static inline const uint8_t *block_code(const struct native_block *block)
{
    return block_lengths(block) + block->instruction_count;
}

static inline uint32_t block_size(const struct native_block *block)
{
    return (uint32_t)(sizeof *block + block->access_count * sizeof(struct native_access)) +
           block->instruction_count + block->code_size;
}

#endif
