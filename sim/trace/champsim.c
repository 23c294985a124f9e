/*
 * ChampSim's standard trace: bare 64-byte records, one for each instruction. They tell neither
 * lengths, sizes nor operations, and a branch's kind shows only in the registers that it uses.
 */
#include "base/bits.h"
#include "base/random.h"
#include "trace/pump.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

enum { WRITTEN = 2, READ = 4, STORES = 2, LOADS = 4 };

struct record {
    uint64_t pc;
    uint8_t is_branch, taken; /* both are 0 for calls and returns */
    uint8_t written[WRITTEN], read[READ];
    uint64_t stores[STORES], loads[LOADS];
};

enum {
    RECORD_BYTES = 64,
    CLOUDSUITE_BYTES = 96,
    LARGEST_FORK_BYTES = 256,
    FEWEST_TO_TELL_A_SIZE = 3,
    LONGEST_INSTRUCTION = 15,
    SHAPE_BITS = 10,

    REG_STACK = 6,
    REG_FLAGS = 25,
    REG_PC = 26,
    REG_LOADED = REG_PC, /* that number is free, so it links the ops of one instruction */
};

_Static_assert(sizeof(struct record) == RECORD_BYTES, "a record is copied from the file whole");

/* The op for one combination of flag bytes, registers and kind of access, without its addresses. */
struct shape {
    uint64_t key;
    struct op op;
};

struct champsim {
    struct parser parser;
    struct shape shapes[1 << SHAPE_BITS];
};

static uint64_t read_u64(const uint8_t *bytes)
{
    uint64_t value;

    memcpy(&value, bytes, sizeof value);
    return le64toh(value);
}

static bool is_plausible(const uint8_t *bytes)
{
    return read_u64(bytes) &&
           (bytes[offsetof(struct record, is_branch)] | bytes[offsetof(struct record, taken)]) <= 1;
}

static bool lists(const uint8_t *registers, size_t count, uint8_t wanted)
{
    return memchr(registers, wanted, count);
}

static enum branch_kind branch_kind(const struct record *record)
{
    bool stack = lists(record->read, READ, REG_STACK), pc = lists(record->read, READ, REG_PC);
    bool flags = lists(record->read, READ, REG_FLAGS), other = false;
    bool moves_stack = stack && lists(record->written, WRITTEN, REG_STACK);

    if (!lists(record->written, WRITTEN, REG_PC))
        return BRANCH_NONE;
    for (size_t i = 0; i < READ; i++) {
        uint8_t reg = record->read[i];

        other |= reg && reg != REG_STACK && reg != REG_FLAGS && reg != REG_PC;
    }
    if (!stack && !flags && !other)
        return BRANCH_JUMP;
    if (!stack && !flags && !pc)
        return BRANCH_INDIRECT;
    if (moves_stack && !pc)
        return BRANCH_RETURN;
    if (moves_stack && !flags)
        return other ? BRANCH_INDIRECT_CALL : BRANCH_CALL;
    return BRANCH_CONDITIONAL; /* also whatever fits no kind, since the record has its outcome */
}

static struct op work_out_shape(const struct record *record, unsigned access)
{
    struct op op = { .flags = (uint16_t)(OP_HAS_PC | access),
                     .size = access ? 1 : 0,
                     .branch = (uint8_t)branch_kind(record) };
    /* A stack engine adjusts the pointer for a push, pop, call or return, so they do not chain. */
    bool engine = (access || op.branch) && lists(record->read, READ, REG_STACK);
    size_t address = 0, data = access ? OP_ADDRESS_SOURCES : 0, destinations = 0;
    bool plain;

    for (size_t i = 0; i < READ; i++) {
        uint8_t reg = record->read[i];

        if (!reg || reg == REG_PC || lists(op.sources, OP_SOURCES, reg))
            continue;
        if (access && reg != REG_FLAGS && address < OP_ADDRESS_SOURCES)
            op.sources[address++] = reg;
        else
            op.sources[data++] = reg;
    }
    for (size_t i = 0; i < WRITTEN; i++) {
        uint8_t reg = record->written[i];

        if (reg && reg != REG_PC && !(reg == REG_STACK && engine))
            op.destinations[destinations++] = reg;
    }
    if (op.branch && (op.branch != BRANCH_CONDITIONAL || record->taken))
        op.flags |= OP_TAKEN;
    if (access == OP_LOAD)
        plain =
            !lists(record->read, READ, REG_FLAGS) && !lists(record->written, WRITTEN, REG_FLAGS);
    else
        plain = access == OP_STORE && !destinations;
    op.op_class = plain && !op.branch ? CLASS_NONE : CLASS_ALU;
    return op;
}

static inline const struct op *shape_of(struct champsim *champsim, const uint8_t *bytes,
                                        unsigned access)
{
    /* The low byte is a flag, 0 or 1, which leaves room for the access and for a mark of use. */
    uint64_t key = read_u64(bytes + offsetof(struct record, is_branch)) | access | 2;
    struct shape *shape = &champsim->shapes[key * GOLDEN_RATIO_64 >> (64 - SHAPE_BITS)];

    if (UNLIKELY(shape->key != key)) {
        struct record record;

        memcpy(&record, bytes, sizeof record);
        *shape = (struct shape){ key, work_out_shape(&record, access) };
    }
    return &shape->op;
}

static uint64_t store_address(const uint8_t *bytes, size_t slot)
{
    return read_u64(bytes + offsetof(struct record, stores) + slot * sizeof(uint64_t));
}

static uint64_t load_address(const uint8_t *bytes, size_t slot)
{
    return read_u64(bytes + offsetof(struct record, loads) + slot * sizeof(uint64_t));
}

static inline void place(struct op *op, const struct op *shape, uint64_t address, uint64_t pc,
                         uint64_t next_pc)
{
    bool taken = shape->flags & OP_TAKEN;

    *op = *shape;
    op->pc = pc;
    op->address = address;
    op->target = taken ? next_pc : 0;
    op->length = !taken && next_pc - pc <= LONGEST_INSTRUCTION ? (uint8_t)(next_pc - pc) : 0;
}

struct access {
    uint64_t address;
    unsigned kind;
};

/* Loads first. A store to an address that is also loaded joins that load. */
static size_t list_accesses(const uint8_t *bytes, struct access *accesses)
{
    size_t count = 0;

    for (size_t slot = 0; slot < LOADS; slot++) {
        if (load_address(bytes, slot))
            accesses[count++] = (struct access){ load_address(bytes, slot), OP_LOAD };
    }
    for (size_t slot = 0; slot < STORES; slot++) {
        uint64_t address = store_address(bytes, slot);
        size_t i = 0;

        if (!address)
            continue;
        while (i < count && (accesses[i].address != address || accesses[i].kind != OP_LOAD))
            i++;
        if (i < count)
            accesses[i].kind |= OP_STORE;
        else
            accesses[count++] = (struct access){ address, OP_STORE };
    }
    return count;
}

/* An op for each access. The last has the results and the branch, and waits for earlier loads. */
static struct op *split(struct champsim *champsim, const uint8_t *bytes, uint64_t next_pc,
                        struct op *op)
{
    struct access accesses[LOADS + STORES];
    size_t count = list_accesses(bytes, accesses);

    for (size_t i = 0; i < count; i++, op++) {
        unsigned kind = accesses[i].kind;

        place(op, shape_of(champsim, bytes, kind), accesses[i].address, read_u64(bytes), next_pc);
        if (i > 0) {
            op->flags |= OP_NOT_FIRST;
            op->sources[OP_SOURCES - 1] = accesses[0].kind & OP_LOAD ? REG_LOADED : 0;
        }
        if (i + 1 < count) {
            op->flags = (uint16_t)((op->flags & ~OP_TAKEN) | OP_NOT_LAST);
            op->target = 0;
            op->branch = BRANCH_NONE;
            op->op_class = kind == (OP_LOAD | OP_STORE) ? CLASS_ALU : CLASS_NONE;
            op->destinations[0] = kind & OP_LOAD ? REG_LOADED : 0;
            op->destinations[1] = 0;
        }
    }
    return op;
}

static inline struct op *convert(struct champsim *champsim, const uint8_t *bytes, uint64_t next_pc,
                                 struct op *op)
{
    uint64_t load = load_address(bytes, 0), store = store_address(bytes, 0);
    uint64_t further = store_address(bytes, 1) | load_address(bytes, 1) | load_address(bytes, 2) |
                       load_address(bytes, 3);
    unsigned access = (load ? OP_LOAD : 0) | (store ? OP_STORE : 0);

    if (UNLIKELY(further | ((access == (OP_LOAD | OP_STORE)) & (load != store))))
        return split(champsim, bytes, next_pc, op);
    place(op, shape_of(champsim, bytes, access), load | store, read_u64(bytes), next_pc);
    return op + 1;
}

static enum status refuse_record(const struct input *input, struct error *error)
{
    uint64_t offset = input_offset(input), number = offset / RECORD_BYTES + 1;

    if (input_available(input) < RECORD_BYTES)
        error_set(error, STATUS_BAD_INPUT,
                  "the trace is truncated: record %" PRIu64 " has only %zu of its %d bytes", number,
                  input_available(input), RECORD_BYTES);
    else
        error_set(error, STATUS_BAD_INPUT, "record %" PRIu64 " is not a ChampSim record: %s",
                  number,
                  read_u64(input->next) ? "its branch flags are neither 0 nor 1"
                                        : "its instruction address is 0");
    return input_locate(input, offset, error);
}

static enum status parse(struct parser *parser, struct input *input, struct op *ops, size_t *count,
                         struct error *error)
{
    struct champsim *champsim = CONTAINER_OF(parser, struct champsim, parser);
    const struct op *full = ops + SPAN_OPS - (LOADS + STORES);
    const ptrdiff_t two_records = (ptrdiff_t)2 * RECORD_BYTES; /* the second gives the target */
    struct op *op = ops;

    while (op < full) {
        const uint8_t *bytes, *end;

        TRY(input_fill(input, two_records, error));
        bytes = input->next;
        end = input->end;
        if (bytes == end)
            break;
        if (end - bytes < RECORD_BYTES || !is_plausible(bytes))
            return refuse_record(input, error);
        if (end - bytes < two_records) {
            op = convert(champsim, bytes, 0, op);
            bytes += RECORD_BYTES;
        }
        for (; end - bytes >= two_records && op < full && is_plausible(bytes);
             bytes += RECORD_BYTES)
            op = convert(champsim, bytes, read_u64(bytes + RECORD_BYTES), op);
        input->next = bytes;
        *count = (size_t)(op - ops);
    }
    return STATUS_OK;
}

/* To tell this format from others, an instruction's address must also be one of 48 bits. */
static size_t count_misfits(const uint8_t *head, size_t size, size_t record_bytes)
{
    size_t misfits = 0;

    for (size_t offset = 0; offset + record_bytes <= size; offset += record_bytes) {
        uint64_t top = read_u64(head + offset) >> 48;

        misfits += !is_plausible(head + offset) || (top && top != UINT16_MAX);
    }
    return misfits;
}

static bool mostly_fits(const uint8_t *head, size_t size)
{
    return count_misfits(head, size, RECORD_BYTES) * 4 < size / RECORD_BYTES;
}

/* Forks of ChampSim add fields to the record and keep the file's name. 0 if no size fits. */
static size_t fork_record_bytes(const uint8_t *head, size_t size)
{
    for (size_t bytes = RECORD_BYTES + 1;
         bytes <= LARGEST_FORK_BYTES && size / bytes >= FEWEST_TO_TELL_A_SIZE; bytes++) {
        if (!count_misfits(head, size, bytes))
            return bytes;
    }
    return 0;
}

static enum fit probe(const uint8_t *head, size_t size)
{
    if (mostly_fits(head, size))
        return FIT_LIKELY;
    return fork_record_bytes(head, size) ? FIT_POSSIBLE : FIT_NONE;
}

static enum status open_champsim(struct trace_reader *reader, struct error *error)
{
    const uint8_t *head = reader->input.next;
    size_t size = reader_head_size(reader);
    size_t fork_bytes = mostly_fits(head, size) ? 0 : fork_record_bytes(head, size);
    struct champsim *champsim = POOL_NEW(&reader->pool, struct champsim, 1);

    if (!champsim)
        return out_of_memory(error);
    if (fork_bytes) {
        error_set(error, STATUS_BAD_INPUT,
                  "it has %zu-byte records, as %s, but only ChampSim's standard %d-byte records "
                  "can be read",
                  fork_bytes,
                  fork_bytes == CLOUDSUITE_BYTES ? "CloudSuite traces do"
                                                 : "some fork of ChampSim writes",
                  RECORD_BYTES);
        return input_locate(&reader->input, RECORD_BYTES, error);
    }
    champsim->parser.parse = parse;
    reader->trace.features = TRACE_PCS | TRACE_BRANCHES | TRACE_REGISTERS | TRACE_INSTRUCTIONS;
    return pump_start(reader, &champsim->parser, error);
}

const struct format champsim_format = { "champsim", probe, open_champsim, NULL };
