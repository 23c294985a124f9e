/*
 * The forms file says which ops an instruction takes. This file adds what a decoder and a renamer
 * do to them: idioms, move elimination, the stack engine and fusion.
 *
 * Not modelled: each block starts with rsp up to date, and only instructions of one block fuse.
 */
#include "wide/cracker/cracker.h"

#include "base/bits.h"
#include "base/random.h"
#include "wide/cracker/bypass.h"
#include "wide/cracker/traits.h"
#include "wide/cracker/wiring.h"

#include <string.h>

enum { ACCESS_BYTES = 64, KNOWN_FORM_BITS = 12 };

struct wide_cracker {
    struct cracker cracker;
    struct forms forms;
    struct form_settings settings;
    struct step alu, vector_load, vector_store;
    uint16_t fused_result_pipes; /* where a pipe only branches, an ALU beside it does the work */
    bool binds;
};

/* What the file says of one form. */
struct known_form {
    uint64_t key;
    const struct recipe *recipe;
    uint8_t idiom, domain;
    bool fuses;
};

struct memory {
    const struct wide_cracker *self;
    struct block_state block;
    bool has_stack_offset; /* the stack engine has moved rsp, and the register does not know */
    struct bypass_span spans[UINT8_MAX];
    struct known_form known[1 << KNOWN_FORM_BITS];
};

static unsigned choice_for(const struct wide_cracker *self, enum form_section section,
                           const char *name, uint32_t traits)
{
    const struct form_row *row = forms_find(&self->forms, section, name, traits);

    return row ? row->choice : 0;
}

static enum idiom idiom_if_on(const struct form_settings *settings, enum idiom idiom)
{
    if (idiom == IDIOM_ZERO || idiom == IDIOM_INDEPENDENT)
        return settings->zero_idioms ? idiom : IDIOM_NONE;
    return idiom != IDIOM_ELIMINATED || settings->move_elimination ? idiom : IDIOM_NONE;
}

static struct known_form look_up(const struct wide_cracker *self, const char *name, uint32_t traits)
{
    const struct form_row *row = forms_find(&self->forms, SECTION_OPS, name, traits);

    if (!row) /* forms_load() has made sure of a row for all but the string instructions */
        row = forms_find(&self->forms, SECTION_OPS, name, traits & ~TRAIT(STRING));
    return (struct known_form){
        .recipe = &row->recipe,
        .idiom = idiom_if_on(&self->settings, choice_for(self, SECTION_IDIOMS, name, traits)),
        .domain = (uint8_t)choice_for(self, SECTION_DOMAINS, name, traits),
        .fuses = self->settings.fusion << 1 & bit(choice_for(self, SECTION_FUSION, name, traits)),
    };
}

static struct known_form form_of(struct memory *memory, const struct x86_instruction *x86)
{
    uint32_t traits = traits_of(x86);
    uint64_t key = (uint64_t)x86->mnemonic << 32 | traits;
    struct known_form *form = &memory->known[hash_to_bits(key, KNOWN_FORM_BITS)];

    if (!form->recipe || form->key != key) {
        *form = look_up(memory->self, x86->name, traits);
        form->key = key;
    }
    return *form;
}

static void add_register_step(struct cracked *result, const struct step *step, uint8_t from,
                              uint8_t to)
{
    struct op *op = add_step(result, step);

    op->sources[0] = from;
    op->destinations[0] = to;
}

static bool includes(const struct registers *set, unsigned number)
{
    return memchr(set->numbers, (int)number, set->count);
}

static void remove_register(struct registers *set, unsigned number)
{
    struct registers kept = { 0 };

    for (unsigned i = 0; i < set->count; i++)
        registers_include(&kept, set->numbers[i] == number ? 0 : set->numbers[i]);
    *set = kept;
}

/* A pointer is stepped by an op of its own, so that nothing waits for the access to get it. */
static void step_pointer(const struct wide_cracker *self, struct cracked *result,
                         struct operands *operands, uint8_t from, uint8_t to)
{
    if (includes(&operands->results, to))
        add_register_step(result, &self->alu, from, to);
    remove_register(&operands->sources, from);
    remove_register(&operands->sources, to);
    remove_register(&operands->results, to);
}

static void sync_stack(struct memory *memory, struct cracked *result,
                       const struct operands *operands)
{
    const struct form_row *row;

    if (!includes(&operands->sources, REGISTER_RSP))
        return;
    memory->has_stack_offset = false;
    row = forms_find(&memory->self->forms, SECTION_OPS, STACK_SYNC, 0);
    if (row->recipe.steps->op_class != CLASS_NONE)
        add_register_step(result, row->recipe.steps, REGISTER_RSP, REGISTER_RSP);
}

static void add_pointer_steps(struct memory *memory, struct cracked *result,
                              const struct x86_instruction *x86, struct operands *operands)
{
    const struct wide_cracker *self = memory->self;

    if (x86->string) {
        if (x86_is_pass(x86)) /* it leaves the registers to the end */
            operands->results = (struct registers){ 0 };
        step_pointer(self, result, operands, REGISTER_RSI, REGISTER_RSI);
        step_pointer(self, result, operands, REGISTER_RDI, REGISTER_RDI);
    } else if (!strcmp(x86->name, "leave")) {
        step_pointer(self, result, operands, REGISTER_RBP, REGISTER_RSP);
    }
    if (memory->has_stack_offset)
        sync_stack(memory, result, operands);
    if (x86->pushes_or_pops && !self->settings.stack_engine)
        add_register_step(result, &self->alu, REGISTER_RSP, REGISTER_RSP);
    else if (x86->pushes_or_pops)
        memory->has_stack_offset = true;
}

static void apply_idiom(struct recipe *recipe, enum idiom idiom)
{
    struct step last = recipe->steps[recipe->sides + recipe->chain - 1];

    if (idiom == IDIOM_MULTIPLY_ADD)
        recipe->steps[recipe->sides].timing.flags |= TIMING_ALSO_ADDS;
    if (idiom != IDIOM_ZERO && idiom != IDIOM_ELIMINATED)
        return;
    last.timing = (struct op_timing){ .busy = 1, .flags = TIMING_NO_REGISTER };
    last.count = 1;
    *recipe = (struct recipe){ .steps = { idiom == IDIOM_ZERO ? free_step : last }, .chain = 1 };
}

/* A vector that is wider than the pipes goes through them in parts. */
static void narrow_to_pipes(struct recipe *recipe, unsigned parts)
{
    for (struct step *step = recipe->steps; step < recipe->steps + FORM_MAX_STEPS; step++)
        if (step->timing.pipes && parts > 1)
            step->timing.busy = (uint16_t)(step->timing.busy * parts);
}

/* The branch does the work in its own pipe. A comparison is made as the branch is decided. */
static void fuse(const struct wide_cracker *self, struct wiring *wiring)
{
    struct op_timing *timing = &wiring->recipe.steps[0].timing;
    bool has_result = wiring->operands.results.count;

    if (wiring->recipe.sides || wiring->recipe.chain > 1 || wiring->recipe.steps[0].count > 1 ||
        wiring->piece_count > 1)
        return;
    *timing = (struct op_timing){ .pipes = has_result ? self->fused_result_pipes : 0,
                                  .latency = has_result ? timing->latency : 0,
                                  .busy = 1,
                                  .flags = TIMING_FUSED };
}

/* Of two named results, as mulx has, the first is the one that comes late. */
static void order_results(struct operands *operands, const struct x86_instruction *x86)
{
    uint8_t *results = operands->results.numbers, first = results[0];

    if (operands->results.count == 2 && x86->named_operand_count > 1 && x86->operands[1].writes) {
        results[0] = results[1];
        results[1] = first;
    }
}

static bool can_end_fusion(struct memory *memory, const struct x86_instruction *x86)
{
    return x86->branch == BRANCH_CONDITIONAL && x86->reads_flags &&
           choice_for(memory->self, SECTION_FUSION, x86->name, 0) &&
           form_of(memory, x86).recipe->sides == 0;
}

/* `next` is NULL at the end of a block. */
static void add_known(struct memory *memory, const struct x86_instruction *x86,
                      const struct x86_instruction *next, struct cracked *result)
{
    const struct wide_cracker *self = memory->self;
    const struct known_form form = form_of(memory, x86);
    struct wiring wiring;
    unsigned first_class = form.recipe->steps[form.recipe->sides].op_class;

    wiring.recipe = *form.recipe;
    wiring.operands = operands_of(&memory->block, x86, form.idiom);
    wiring.load = x86->unit ? self->vector_load : free_step;
    wiring.store = x86->unit ? self->vector_store : free_step;
    wiring.piece_count =
        x86->has_memory && form.idiom != IDIOM_NOP
            ? cut_into_pieces(&x86->traced, ACCESS_BYTES, wiring.pieces, MAX_PIECES)
            : 0;
    /* Nothing overtakes these, and a branch must be the last op. */
    if (first_class == CLASS_SYSCALL || first_class == CLASS_CPUID ||
        (x86->branch && wiring.operands.results.count + wiring.operands.flags.count > 1))
        wiring.operands.results = (struct registers){ 0 };
    add_pointer_steps(memory, result, x86, &wiring.operands);
    if (wiring.recipe.has_late_step)
        order_results(&wiring.operands, x86);
    apply_idiom(&wiring.recipe, form.idiom);
    narrow_to_pipes(&wiring.recipe, (unsigned)(x86->vector_bits / self->forms.pipe_bits));
    if (form.fuses && !x86->branch && next && can_end_fusion(memory, next))
        fuse(self, &wiring);
    add_wired(result, &wiring);
}

/* Bytes that are not one instruction give a nop, or the bare accesses. */
static void add_unknown(const struct x86_traced *traced, struct cracked *result)
{
    struct wiring wiring = { .recipe = { .steps = { free_step }, .chain = 1 },
                             .load = free_step,
                             .store = free_step };

    wiring.piece_count = cut_into_pieces(traced, ACCESS_BYTES, wiring.pieces, MAX_PIECES);
    add_wired(result, &wiring);
}

static bool is_unscaled(const struct x86_operand *operand)
{
    return operand->kind == X86_MEMORY && operand->scale == 1 &&
           !(operand->base.file && operand->encodes_displacement);
}

static bool is_flags(unsigned destination)
{
    return destination == REGISTER_FLAGS || destination == REGISTER_FLAGS_BUT_CARRY;
}

static void finish_op(struct op *op, const struct x86_instruction *x86)
{
    struct op_timing timing = op_timing_of(op);
    unsigned result = op->destinations[0];

    if (!result || is_flags(result))
        timing.flags |= TIMING_NO_REGISTER;
    if (is_flags(result) || is_flags(op->destinations[1]))
        timing.flags |= TIMING_WRITES_FLAGS;
    for (unsigned i = 0; i < x86->operand_count; i++)
        if (is_unscaled(&x86->operands[i]))
            timing.flags |= TIMING_UNSCALED;
    op_set_timing(op, timing);
    if (x86->packed_element_bytes)
        op->detail = (uint8_t)(max_u64(x86->vector_bits, 128) / 8 / x86->packed_element_bytes);
}

/* The ops of a cycle are bound together, so one that can go anywhere makes way for the next two. */
static void make_way(struct op *op, const struct op *end)
{
    struct op_timing timing = op_timing_of(op);

    if (timing.pipes != ALL_ALUS)
        return;
    for (const struct op *next = op + 1; next < end && next <= op + 2; next++) {
        unsigned needed = op_timing_of(next).pipes, left = needed & timing.pipes;

        if (needed < ALL_ALUS)
            timing.pipes &= (uint16_t) ~(left & -left);
    }
    op_set_timing(op, timing);
}

static void crack(void *kept, const struct x86_instruction *block, size_t count,
                  struct cracked *result)
{
    struct memory *memory = kept;

    block_state_start(&memory->block);
    memory->has_stack_offset = false;
    for (const struct x86_instruction *x86 = block; x86 < block + count; x86++) {
        size_t first = result->count;

        if (x86->name)
            add_known(memory, x86, x86 + 1 < block + count ? x86 + 1 : NULL, result);
        else
            add_unknown(&x86->traced, result);
        for (size_t i = first; i < result->count; i++)
            finish_op(&result->ops[i], x86);
        cracked_end_instruction(result, first, x86);
        memory->spans[x86 - block] =
            (struct bypass_span){ result->ops + first, result->ops + result->count,
                                  x86->unit == OP_SSE ? form_of(memory, x86).domain : DOMAIN_NONE };
    }
    for (size_t i = 0; memory->self->binds && i < result->count; i++)
        make_way(&result->ops[i], result->ops + result->count);
    if (count && memory->self->forms.bypass)
        add_bypasses(memory->spans, count, block[count - 1].target == block->traced.pc,
                     (unsigned)memory->self->forms.bypass);
}

static void start(void *kept, const struct cracker *cracker)
{
    ((struct memory *)kept)->self = (const struct wide_cracker *)(const void *)cracker;
}

static struct step step_of_class(const struct settings *settings, enum op_class op_class)
{
    const struct op_settings *op = &settings->op[op_class];

    return (struct step){ { (uint16_t)op->pipes, (uint16_t)op->latency, (uint16_t)op->busy, 0 },
                          (uint8_t)op_class,
                          1 };
}

/* One byte at a time is by elements. */
static uint8_t wide_pass_bytes(uint64_t bytes)
{
    return bytes > 1 ? (uint8_t)bytes : 0;
}

enum status wide_cracker_new(const struct settings *settings, struct pool *pool,
                             const struct cracker **cracker, struct error *error)
{
    struct wide_cracker *self = POOL_NEW(pool, struct wide_cracker, 1);

    if (!self)
        return out_of_memory(error);
    TRY(forms_load(&self->forms, settings, pool, error));
    self->settings = settings->forms;
    self->binds = settings->core.alu_binding;
    self->alu = step_of_class(settings, CLASS_ALU);
    self->vector_load = step_of_class(settings, CLASS_FMOVE);
    self->vector_store = step_of_class(settings, CLASS_FSTORE);
    if (settings->core.branch_pipes & ~settings->op[CLASS_ALU].pipes)
        self->fused_result_pipes =
            (uint16_t)(self->alu.timing.pipes & ~settings->core.branch_pipes);
    self->cracker = (struct cracker){
        .crack = crack,
        .memory_size = sizeof(struct memory),
        .start = start,
        .access_bytes = ACCESS_BYTES,
        .wide_pass_bytes = { [X86_MOVS] = wide_pass_bytes(self->forms.copy_bytes),
                             [X86_STOS] = wide_pass_bytes(self->forms.fill_bytes) },
    };
    *cracker = &self->cracker;
    return STATUS_OK;
}
