/*
 * The one kind of record that every reader yields. An op is what takes one entry of a core's
 * window: at most one data access, one computation and one branch. An instruction that needs more
 * is a run of ops. Ops hold no pointers, so they can be spooled and passed between host threads.
 */
#ifndef PMUSIM_OP_OP_H
#define PMUSIM_OP_OP_H

#include "op/op_class.h"

#include <stdbool.h>
#include <stdint.h>

enum op_flag {
    OP_HAS_PC = 1 << 0,
    OP_NOT_FIRST = 1 << 1, /* continues the instruction before it, whose pc and length it repeats */
    OP_NOT_LAST = 1 << 2,  /* the instruction goes on, and is counted when its last op retires */
    OP_REPEAT = 1 << 3,    /* with OP_NOT_FIRST: starts a further pass of a rep instruction */
    OP_LOAD = 1 << 4,
    OP_STORE = 1 << 5, /* with OP_LOAD: reads and writes the same bytes */
    OP_PREFETCH = 1 << 6,
    OP_LOCK = 1 << 7,         /* with OP_LOAD and OP_STORE */
    OP_NON_TEMPORAL = 1 << 8, /* a streaming store, or PREFETCHNTA */
    OP_FOR_WRITE = 1 << 9,    /* PREFETCHW */
    OP_TAKEN = 1 << 10,
    OP_X87 = 1 << 11,
    OP_MMX = 1 << 12,
    OP_SSE = 1 << 13,    /* SSE or AVX */
    OP_DOUBLE = 1 << 14, /* double precision */
    OP_DIRECTIVE = 1 << 15,

    /* With a load or store: it counts as `detail` of them, which the tracer saw one by one. */
    OP_JOINED = OP_FOR_WRITE,
    OP_ACCESS = OP_LOAD | OP_STORE | OP_PREFETCH,
};

/* A branch is the last op of its instruction. */
enum branch_kind {
    BRANCH_NONE,
    BRANCH_CONDITIONAL,
    BRANCH_JUMP,
    BRANCH_INDIRECT,
    BRANCH_CALL,
    BRANCH_INDIRECT_CALL,
    BRANCH_RETURN,
    BRANCH_KIND_COUNT
};

/* Directives stand between instructions and retire nothing. */
enum directive_kind {
    DIRECTIVE_BARRIER,   /* operand: index in the trace's barriers */
    DIRECTIVE_SIGNAL,    /* this thread's signal count goes up by one */
    DIRECTIVE_WAIT,      /* until thread index `operand` has signalled `value` times or has ended */
    DIRECTIVE_REGION,    /* name */
    DIRECTIVE_ENDREGION, /* name */
    DIRECTIVE_RING,      /* operand: 0 to 3 */
    DIRECTIVE_WRMSR,     /* operand: the register; value */
    DIRECTIVE_RDMSR,     /* operand: the register; name */
    DIRECTIVE_RDPMC,     /* operand: the counter; name */
    DIRECTIVE_PMCS,      /* four 32-bit event indexes: operand low, high, value low, high; name */
    DIRECTIVE_NBPMCS,    /* likewise */
    DIRECTIVE_L2IPMCS,   /* likewise */
    DIRECTIVE_GPU,       /* detail: which one */
    DIRECTIVE_AFFINITY,  /* operand: a bit for each core that the thread may run on, not 0 */
    DIRECTIVE_KIND_COUNT,
    DIRECTIVE_SYSTEM = 0xff /* a live program's next call on its system. No file has these */
};

/* A wait's `detail`. A thread that waits for work joins the regions that the work came from. */
enum wait_kind { WAIT_FOR_WORK, WAIT_FOR_LOCK };

enum {
    OP_ADDRESS_SOURCES = 3,
    OP_SOURCES = 6,
    OP_DESTINATIONS = 2,
    OP_MAX_SIZE = 4096,
    OP_MAX_LENGTH = 32,
};

struct op {
    union {
        uint64_t pc;
        uint64_t line; /* directive: its line in a text trace, or 0 */
    };
    union {
        uint64_t address;
        uint64_t operand; /* directive */
    };
    union {
        uint64_t target; /* where a taken branch went */
        uint64_t value;  /* directive */
    };
    uint16_t flags; /* enum op_flag */
    uint16_t size;  /* bytes accessed, 1 to OP_MAX_SIZE; 0 with no access */
    uint8_t length; /* of the instruction; 0 if the format does not tell */
    union {
        uint8_t op_class;  /* enum op_class */
        uint8_t directive; /* enum directive_kind */
    };
    uint8_t branch; /* enum branch_kind */
    uint8_t detail; /* floating point: lanes, where 0 is scalar. Prefetch: n of PREFETCHTn */
    union {
        /* Registers are 1 to 255; 0 is none. An access's first sources form its address. */
        struct {
            uint8_t sources[OP_SOURCES];
            uint8_t destinations[OP_DESTINATIONS];
        };
        uint32_t name; /* directive: its label or region, for trace_name(); 0 is none */
    };
};

_Static_assert(sizeof(struct op) == 40, "ops are copied on the hot path");

static inline bool op_is_joined(const struct op *op)
{
    return (op->flags & (OP_JOINED | OP_PREFETCH)) == OP_JOINED && !op->branch && op->detail;
}

/* What the op adds to the count of loads or of stores, as `kind` says. */
static inline unsigned op_access_count(const struct op *op, enum op_flag kind)
{
    return !(op->flags & kind) ? 0 : op_is_joined(op) ? op->detail : 1;
}

#endif
