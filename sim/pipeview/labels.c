#include "pipeview/labels.h"

#include "base/text.h"
#include "core/retired.h"
#include "formats/native/native.h"
#include "trace/op_names.h"
#include "x86/decoder.h"

#include <inttypes.h>
#include <string.h>

/* A pc leads to one more than this sum: its block's number, shifted, and its place in the block. */
enum { PLACE_BITS = 8 };
#define REWRITTEN UINT64_MAX /* the pc has had other code too, and an op does not say which ran */

struct code {
    const uint8_t *bytes;
    uint8_t length;
};

static struct code code_of(const struct trace_origin *origin, uint64_t entry)
{
    const struct native_block *block = origin->blocks[(entry - 1) >> PLACE_BITS];
    uint64_t place = (entry - 1) & low_bits(PLACE_BITS);
    const uint8_t *bytes = block_code(block);

    for (uint64_t i = 0; i < place; i++)
        bytes += block_lengths(block)[i];
    return (struct code){ bytes, block_lengths(block)[place] };
}

static bool is_same_code(struct code a, struct code b)
{
    return a.length == b.length && !memcmp(a.bytes, b.bytes, a.length);
}

/* A live program gains blocks as it runs. */
static bool take_new_blocks(struct labeller *self, const struct trace_origin *origin)
{
    for (; self->blocks_seen < origin->block_count; self->blocks_seen++) {
        const struct native_block *block = origin->blocks[self->blocks_seen];
        uint64_t pc = block->pc;

        for (unsigned i = 0; block->kind != BLOCK_OP && i < block->instruction_count; i++) {
            uint64_t *known = map_at(&self->code, pc);
            uint64_t entry = ((uint64_t)self->blocks_seen << PLACE_BITS) + i + 1;

            if (!known)
                return false;
            if (!*known)
                *known = entry;
            else if (*known != REWRITTEN &&
                     !is_same_code(code_of(origin, *known), code_of(origin, entry)))
                *known = REWRITTEN;
            pc += block_lengths(block)[i];
        }
    }
    return true;
}

static bool disassemble(const struct labeller *self, const struct trace_origin *origin, uint64_t pc,
                        char *text)
{
    const uint64_t *entry = map_find(&self->code, pc);
    struct code code;

    if (!entry || *entry == REWRITTEN)
        return false;
    code = code_of(origin, *entry);
    return x86_disassemble(code.bytes, code.length, trace_own_address(self->trace, pc), text,
                           LABEL_SIZE);
}

static const char *access_name(const struct op *op)
{
    if (op->flags & OP_PREFETCH)
        return "prefetch";
    return !(op->flags & OP_STORE) ? "load" : op->flags & OP_LOAD ? "rmw" : "store";
}

/* In the words of a text trace. */
static void describe_work(const struct trace *trace, const struct op *op, char *text)
{
    bool has_access = op->flags & OP_ACCESS;

    *text = '\0';
    if (has_access)
        text_append(text, LABEL_SIZE, "%s %#" PRIx64 " %u", access_name(op),
                    trace_own_address(trace, op->address), op->size);
    if (op->branch)
        text_append(text, LABEL_SIZE, "%s%s %s", has_access ? ", " : "",
                    branch_kind_name(op->branch), op->flags & OP_TAKEN ? "taken" : "not-taken");
    else if (!has_access || op->op_class != CLASS_NONE)
        text_append(text, LABEL_SIZE, "%s%s", has_access ? ", " : "", op_class_names[op->op_class]);
}

static bool describe_op(struct labeller *self, const struct op *op, struct label *label)
{
    const struct trace_origin origin = trace_origin(self->trace);
    char work[LABEL_SIZE], assembly[LABEL_SIZE];
    bool has_assembly = false;

    if (!take_new_blocks(self, &origin))
        return false;
    describe_work(self->trace, op, work);
    if (op->flags & OP_HAS_PC) {
        TEXT_APPEND(label->name, "%" PRIx64 ": ", trace_own_address(self->trace, op->pc));
        has_assembly = disassemble(self, &origin, op->pc, assembly);
    }
    TEXT_APPEND(label->name, "%s%s%s", has_assembly ? assembly : work,
                op->flags & OP_NOT_FIRST ? " (continued)" : "",
                was_mispredicted(op) ? " (mispredicted)" : "");
    TEXT_APPEND(label->detail, ": %s", work);
    return true;
}

bool labeller_describe(struct labeller *self, const struct passage *passage, struct label *label)
{
    label->name[0] = label->detail[0] = '\0';
    TEXT_APPEND(label->detail, "core %u", passage->core);
    if (passage->kind == PASSAGE_OP)
        return describe_op(self, &passage->op, label);
    if (passage->kind == PASSAGE_WRONG_PATH)
        TEXT_APPEND(label->name, "wrong path: %" PRIu32 " fetch%s", passage->wrong_fetches,
                    passage->wrong_fetches == 1 ? "" : "es");
    else
        TEXT_APPEND(label->name, "order flush: a load went before its store");
    return true;
}

void labeller_free(struct labeller *self)
{
    map_free(&self->code);
}
