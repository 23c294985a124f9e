/*
 * Has a block cracked into ops the first time that it runs. Templates live in an arena of fixed
 * size; a program with more hot code than that makes it start afresh.
 */
#include "formats/native/reader.h"
#include "trace/op_names.h"
#include "x86/cracker.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { ARENA_BYTES = 16 << 20, MAX_BLOCK_OPS = UINT8_MAX * X86_MAX_OPS, NO_OP = UINT16_MAX };

struct builder {
    struct x86_translator *translator;
    struct block_template *template; /* under construction, at the top of the arena */
    unsigned slots_advanced;
    const struct x86_access *access_of_op[MAX_BLOCK_OPS];
    uint16_t next_op_of_access[MAX_BLOCK_OPS];
    struct patch patches[MAX_BLOCK_OPS + BLOCK_MAX_ACCESSES];
    size_t used;
    _Alignas(struct block_template) uint8_t arena[ARENA_BYTES];
};

enum {
    LARGEST_TEMPLATE = sizeof(struct block_template) +
                       (MAX_BLOCK_OPS + COPY_OPS) * sizeof(struct op) +
                       sizeof((struct builder *)NULL)->patches,
    SPARE_PLACE = UINT32_MAX / 2, /* stands for a field of the op just past the block's last */
};

static const uint16_t access_flags[] = {
    [ACCESS_LOAD] = OP_LOAD,
    [ACCESS_STORE] = OP_STORE,
    [ACCESS_MODIFY] = OP_LOAD | OP_STORE,
    [ACCESS_PREFETCH] = OP_PREFETCH,
};

/* `field` already holds any further offset. With NULL, the slot only moves on. */
static void bind(struct builder *builder, const struct native_access *access, uint64_t *field)
{
    struct block_template *template = builder->template;
    struct patch patch = { .slot = access->slot, .place = SPARE_PLACE };

    if (field) {
        patch.offset = *field += access->offset;
        patch.place = (uint32_t)((uint8_t *)field - (uint8_t *)template->ops);
    }
    if (access->slot == NO_SLOT)
        return;
    if (access->slot == builder->slots_advanced) {
        patch.advances = -1;
        builder->slots_advanced++;
    }
    if (field || patch.advances)
        builder->patches[template->patch_count++] = patch;
}

static bool is_indirect(const struct op *op)
{
    return op->branch == BRANCH_INDIRECT || op->branch == BRANCH_INDIRECT_CALL ||
           op->branch == BRANCH_RETURN;
}

/* Slots advance in the order of the accesses, which need not be that of their ops. */
static void bind_ops(struct builder *builder, const struct native_access *accesses,
                     const struct x86_access *seen, unsigned access_count)
{
    struct op *ops = builder->template->ops, *last = &ops[builder->template->op_count - 1];
    uint16_t first_op[BLOCK_MAX_ACCESSES];

    for (unsigned i = 0; i < access_count; i++)
        first_op[i] = NO_OP;
    for (uint32_t op = builder->template->op_count; op--;) {
        if (builder->access_of_op[op]) {
            uint16_t *first = &first_op[builder->access_of_op[op] - seen];

            builder->next_op_of_access[op] = *first;
            *first = (uint16_t)op;
        }
    }
    for (unsigned i = 0; i < access_count; i++) {
        for (unsigned op = first_op[i]; op != NO_OP; op = builder->next_op_of_access[op])
            bind(builder, &accesses[i], &ops[op].address);
        bind(builder, &accesses[i],
             accesses[i].kind == ACCESS_TARGET && is_indirect(last) ? &last->target : NULL);
    }
}

static void list_instructions(const struct native_block *block,
                              const struct native_access *accesses, enum x86_part part,
                              struct x86_traced *traced, struct x86_access *seen)
{
    unsigned access = 0, offset = 0;

    for (unsigned i = 0; i < block->instruction_count; i++) {
        traced[i] = (struct x86_traced){ .pc = block->pc + offset,
                                         .bytes = block_code(block) + offset,
                                         .length = block_lengths(block)[i],
                                         .part = part,
                                         .accesses = &seen[access] };
        for (; access < block->access_count && accesses[access].instruction == i; access++) {
            unsigned kind = accesses[access].kind;

            seen[access] = kind == ACCESS_TARGET
                               ? (struct x86_access){ 0 }
                               : (struct x86_access){ access_flags[kind], accesses[access].size };
            traced[i].access_count++;
        }
        offset += traced[i].length;
    }
}

static void add_x86(struct native *native, const struct native_block *block,
                    const struct native_access *accesses, enum x86_part part)
{
    struct builder *builder = native->builder;
    struct block_template *template = builder->template;
    struct cracked cracked = { .ops = template->ops,
                               .accesses = builder->access_of_op,
                               .notify = reader_notify,
                               .listener = native->reader };
    struct x86_access seen[BLOCK_MAX_ACCESSES];
    struct x86_traced traced[UINT8_MAX];

    list_instructions(block, accesses, part, traced, seen);
    x86_translate(builder->translator, traced, block->instruction_count, &cracked);
    template->op_count = (uint32_t)cracked.count;
    bind_ops(builder, accesses, seen, block->access_count);
    if (part != X86_WHOLE)
        template->flags = OP_NOT_FIRST | (part != X86_REP_END ? OP_REPEAT : 0);
    if (template->ops[template->op_count - 1].branch == BRANCH_CONDITIONAL) {
        template->flagged_op = template->op_count - 1;
        template->flags = OP_TAKEN;
    }
}

/* A core has no queue for any other mixture, and would wait for ever. */
static bool access_is_sound(const struct op *op)
{
    unsigned access = op->flags & OP_ACCESS;

    return !access == !op->size && (access == OP_PREFETCH || !(access & OP_PREFETCH)) &&
           (!(op->flags & OP_LOCK) || access == (OP_LOAD | OP_STORE));
}

static enum status add_spelt_op(struct builder *builder, const struct native_block *block,
                                struct error *error)
{
    const char *class_name = (const char *)block_code(block) + sizeof(struct native_op);
    struct op *op = &builder->template->ops[builder->template->op_count++];
    struct native_op stored;

    memcpy(&stored, block_code(block), sizeof stored);
    *op = (struct op){ .pc = block->pc, .flags = stored.flags, .length = block_lengths(block)[0] };
    op->branch = stored.branch;
    op->detail = stored.detail;
    memcpy(op->sources, stored.registers, OP_SOURCES);
    memcpy(op->destinations, stored.registers + OP_SOURCES, OP_DESTINATIONS);
    while (op->op_class < CLASS_COUNT && strcmp(op_class_names[op->op_class], class_name) != 0)
        op->op_class++;
    for (unsigned i = 0; i < block->access_count; i++) {
        const struct native_access *access = &block_accesses(block)[i];

        if (access->kind != ACCESS_TARGET)
            op->size = access->size;
        bind(builder, access, access->kind == ACCESS_TARGET ? &op->target : &op->address);
    }
    if (op->op_class == CLASS_COUNT || op->flags & OP_DIRECTIVE ||
        op->branch >= BRANCH_KIND_COUNT || !access_is_sound(op))
        return bad_input(error, "an op is malformed, or of a class that this pmusim lacks");
    return STATUS_OK;
}

static void forget_templates(struct native *native)
{
    for (size_t i = 0; i < native->blocks.count; i++)
        native->templates[i] = NULL;
    for (const struct native *user = native; user; user = user->next_borrower)
        for (uint32_t i = 0; i < user->threads_named; i++)
            native_stream_forget_templates(user->streams[i]);
    native->builder->used = 0;
}

static bool make_room(struct native *native)
{
    const struct cracker *cracker = native->reader->cracker;
    struct builder *builder = native->builder;

    if (!builder && !(builder = native->builder = calloc(1, sizeof *builder)))
        return false;
    if (cracker && !builder->translator &&
        !(builder->translator = x86_translator_new(cracker, X86_64_BIT)))
        return false;
    if (builder->used > ARENA_BYTES - LARGEST_TEMPLATE)
        forget_templates(native);
    return true;
}

static void start_template(struct builder *builder, uint16_t slot_count)
{
    builder->template = (struct block_template *)(void *)(builder->arena + builder->used);
    *builder->template = (struct block_template){ .slot_count = slot_count };
    builder->slots_advanced = 0;
}

static const struct block_template *finish_template(struct builder *builder)
{
    struct block_template *template = builder->template;
    struct patch *patches = (struct patch *)(void *)(template->ops + template->op_count);

    for (uint32_t i = 0; i < template->patch_count; i++) {
        patches[i] = builder->patches[i];
        if (patches[i].place == SPARE_PLACE)
            patches[i].place = template->op_count * sizeof(struct op);
    }
    builder->used = (size_t)((uint8_t *)(patches + template->patch_count) - builder->arena);
    return template;
}

unsigned wide_pass_bytes(const struct native *native, const struct native_block *block)
{
    const struct cracker *cracker = native->reader->cracker;
    const struct native_access *accesses = block_accesses(block);
    unsigned bytes, size;

    if (block->kind != BLOCK_REP_PASS || !cracker || !block->access_count ||
        block->access_count > STRING_ACCESSES || block->slot_count > STRING_ACCESSES)
        return 0;
    bytes = cracker_wide_pass_bytes(cracker, block_code(block), block->code_size);
    size = accesses[block->access_count - 1].size;
    return size && size == accesses->size && size < bytes && bytes % size == 0 ? bytes : 0;
}

/* Its runs give the address of each access, whatever slots the block has. */
static const struct block_template *add_string_pass(struct native *native,
                                                    const struct native_block *block, unsigned size,
                                                    enum x86_part part)
{
    struct native_access accesses[STRING_ACCESSES] = { 0 };

    for (uint16_t i = 0; i < block->access_count; i++)
        accesses[i] = (struct native_access){ .slot = i,
                                              .size = (uint16_t)size,
                                              .kind = block_accesses(block)[i].kind };
    start_template(native->builder, block->access_count);
    add_x86(native, block, accesses, part);
    return finish_template(native->builder);
}

/* The template of a fast string's pass is followed by those of its first and later wide passes. */
static enum status decode_block(struct native *native, size_t number, struct error *error)
{
    static const enum x86_part parts[] = {
        [BLOCK_X86] = X86_WHOLE, [BLOCK_REP_PASS] = X86_REP_PASS, [BLOCK_REP_END] = X86_REP_END
    };
    const struct native_block *block = native->blocks.items[number];
    unsigned wide_bytes = wide_pass_bytes(native, block);

    if (block->kind != BLOCK_OP)
        TRY(reader_require_cracker(native->reader, error));
    if (!make_room(native))
        return out_of_memory(error);
    if (wide_bytes) {
        native->templates[number] =
            add_string_pass(native, block, block_accesses(block)->size, X86_REP_PASS);
        add_string_pass(native, block, wide_bytes, X86_REP_FIRST_WIDE_PASS);
        add_string_pass(native, block, wide_bytes, X86_REP_PASS);
        return STATUS_OK;
    }
    start_template(native->builder, block->slot_count);
    if (block->kind == BLOCK_OP)
        TRY(add_spelt_op(native->builder, block, error));
    else
        add_x86(native, block, block_accesses(block), parts[block->kind]);
    native->templates[number] = finish_template(native->builder);
    return STATUS_OK;
}

static const struct block_template *template_after(const struct block_template *template)
{
    return (const void *)(block_patches(template) + template->patch_count);
}

enum status native_template(struct native *native, uint64_t token,
                            const struct block_template **template, struct error *error)
{
    size_t block = token / RUN_TOKENS_PER_BLOCK;

    native = native->lender ? native->lender : native;
    if (!native->templates[block])
        TRY(decode_block(native, block, error));
    *template = native->templates[block];
    if (token & RUN_TOKEN_WIDE)
        *template = template_after(token & RUN_TOKEN_FLAG ? template_after(*template) : *template);
    return STATUS_OK;
}

void native_free_templates(struct native *native)
{
    if (native->builder)
        free(native->builder->translator);
    free(native->builder);
    native->builder = NULL;
}

static struct native *recording_of(const struct trace *trace)
{
    return trace->reader->format == &native_format && !trace->live ? trace->reader->state : NULL;
}

bool trace_borrow_templates(const struct trace *trace, const struct trace *earlier)
{
    struct native *own = recording_of(trace), *other = recording_of(earlier);
    struct stat file, other_file;

    if (!own || !other || other->lender || fstat(own->fd, &file) || fstat(other->fd, &other_file) ||
        file.st_dev != other_file.st_dev || file.st_ino != other_file.st_ino ||
        own->blocks.count != other->blocks.count || own->chunk_bytes != other->chunk_bytes)
        return false;
    own->lender = other;
    own->templates = other->templates;
    own->next_borrower = other->next_borrower;
    other->next_borrower = own;
    return true;
}

void trace_drop_templates(const struct trace *trace)
{
    struct native *native = recording_of(trace);

    if (native && native->builder) {
        forget_templates(native);
        native_free_templates(native);
    }
}
